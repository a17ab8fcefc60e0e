//! The entries of the tables.

pub struct Record {
    /// These three are indices of `LABELS`.
    pub category: u8,
    pub bidirectional: u8,
    pub east_asian_width: u8,
    pub combining: u8,
    pub is_mirrored: bool,
    pub decimal: Option<u8>,
    pub numeric: Option<f64>,
}

impl Record {
    pub const fn new(
        [category, bidirectional, east_asian_width]: [u8; 3],
        combining: u8,
        is_mirrored: bool,
        decimal: Option<u8>,
        numeric: Option<f64>,
    ) -> Self {
        Self {
            category,
            bidirectional,
            east_asian_width,
            combining,
            is_mirrored,
            decimal,
            numeric,
        }
    }
}

pub struct Decomposition {
    pub character: u32,
    /// An index of `TAGS`.
    pub tag: u8,
    /// Where its parts are in `PARTS`.
    pub start: u16,
    pub length: u8,
}

impl Decomposition {
    pub const fn new(character: u32, tag: u8, start: u16, length: u8) -> Self {
        Self {
            character,
            tag,
            start,
            length,
        }
    }
}
