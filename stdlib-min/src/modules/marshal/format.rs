//! The format: each value is a tag and then its contents. Sizes and numbers are little-endian.

pub const VERSION: i32 = 5;

/// The versions that brought each feature.
pub const BINARY_FLOATS: i32 = 2;
pub const REFERENCES: i32 = 3;
pub const SHORT_FORMS: i32 = 4;
pub const SLICES: i32 = 5;

pub const MAX_DEPTH: usize = 2000;

/// A long integer is written in digits of so many bits.
pub const DIGIT_BITS: usize = 15;

/// Set in a tag if later values may refer to this one. Those that have it are numbered in order.
pub const SHARED: u8 = 0x80;

pub mod tag {
    pub const END_OF_DICT: u8 = b'0';
    pub const NONE: u8 = b'N';
    pub const FALSE: u8 = b'F';
    pub const TRUE: u8 = b'T';
    pub const STOP_ITERATION: u8 = b'S';
    pub const ELLIPSIS: u8 = b'.';
    pub const INT32: u8 = b'i';
    pub const INT64: u8 = b'I';
    pub const LONG: u8 = b'l';
    pub const TEXT_FLOAT: u8 = b'f';
    pub const FLOAT: u8 = b'g';
    pub const TEXT_COMPLEX: u8 = b'x';
    pub const COMPLEX: u8 = b'y';
    pub const BYTES: u8 = b's';
    pub const STR: u8 = b'u';
    pub const INTERNED: u8 = b't';
    pub const ASCII: u8 = b'a';
    pub const INTERNED_ASCII: u8 = b'A';
    pub const SHORT_ASCII: u8 = b'z';
    pub const SHORT_INTERNED_ASCII: u8 = b'Z';
    pub const TUPLE: u8 = b'(';
    pub const SHORT_TUPLE: u8 = b')';
    pub const LIST: u8 = b'[';
    pub const DICT: u8 = b'{';
    pub const SET: u8 = b'<';
    pub const FROZEN_SET: u8 = b'>';
    pub const SLICE: u8 = b':';
    /// Its file's name, and then minipy's own bytecode.
    pub const CODE: u8 = b'c';
    pub const REFERENCE: u8 = b'r';
}
