//! What the tables say about one character.

pub const LETTER: u16 = 1 << 0;
pub const DECIMAL: u16 = 1 << 1;
pub const DIGIT: u16 = 1 << 2;
pub const NUMERIC: u16 = 1 << 3;
pub const SPACE: u16 = 1 << 4;
pub const PRINTABLE: u16 = 1 << 5;
pub const LOWER: u16 = 1 << 6;
pub const UPPER: u16 = 1 << 7;
pub const TITLE: u16 = 1 << 8;
pub const CASE_IGNORABLE: u16 = 1 << 9;
pub const IDENTIFIER_START: u16 = 1 << 10;
pub const IDENTIFIER_REST: u16 = 1 << 11;
/// In some case it becomes several characters, as `ß` becomes `SS`.
pub const EXPANDS: u16 = 1 << 12;

pub struct Record {
    pub flags: u16,
    /// Its value, if it is a [`DIGIT`].
    pub digit: u8,
    /// For each `Case`, how far away its counterpart is. If it [`EXPANDS`], these index `EXPANSIONS`.
    pub cases: [i32; 4],
}

impl Record {
    pub const fn new(flags: u16, digit: u8, cases: [i32; 4]) -> Self {
        Self {
            flags,
            digit,
            cases,
        }
    }
}
