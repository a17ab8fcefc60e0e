//! The types that an instruction's one immediate word can hold.

use minipy_vm::Value;
use minipy_vm::runtime::ShapeId;

use super::op::Op;

pub trait Immediate {
    fn into_bits(self) -> i64;
}

macro_rules! cast_to_bits {
    ($($source:ty),*) => {$(
        impl Immediate for $source {
            fn into_bits(self) -> i64 {
                self as i64
            }
        }
    )*};
}

cast_to_bits!(i64, u64, usize, u32, u16, Cond, MayBeNan, MayBeTagged);

/// A relation between two words. Of a NaN, none holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cond {
    Eq,
    Lt,
    Le,
    /// Unsigned `<`.
    Below,
    FloatEq,
    FloatLt,
    FloatLe,
}

impl Cond {
    pub const ALL: [Self; 7] = [
        Self::Eq,
        Self::Lt,
        Self::Le,
        Self::Below,
        Self::FloatEq,
        Self::FloatLt,
        Self::FloatLe,
    ];

    pub fn is_on_floats(self) -> bool {
        matches!(self, Self::FloatEq | Self::FloatLt | Self::FloatLe)
    }

    pub fn holds(self, a: i64, b: i64) -> bool {
        let float = |bits: i64| f64::from_bits(bits as u64);
        match self {
            Self::Eq => a == b,
            Self::Lt => a < b,
            Self::Le => a <= b,
            Self::Below => a.cast_unsigned() < b.cast_unsigned(),
            Self::FloatEq => float(a) == float(b),
            Self::FloatLt => float(a) < float(b),
            Self::FloatLe => float(a) <= float(b),
        }
    }
}

/// Whether `UnboxFloat` lets a NaN through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MayBeNan {
    Yes,
    No,
}

/// Whether `Retain` or `Release` must first test that its value is a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MayBeTagged {
    Yes,
    No,
    /// It is most likely a number, so the counting is best kept out of the way.
    Mostly,
}

/// What `New` or `NewItems` makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Allocation {
    pub shape: ShapeId,
    /// Of the cell, in bytes.
    pub size: u32,
}

impl Allocation {
    /// Stands for the shape of a list's items, which have no header.
    pub const ITEMS: ShapeId = ShapeId::MAX;

    pub fn items(count: usize) -> Self {
        Self {
            shape: Self::ITEMS,
            size: (count * size_of::<Value>()) as u32,
        }
    }

    /// The inverse of [`Self::items`].
    pub fn capacity(self) -> usize {
        self.size as usize / size_of::<Value>()
    }

    pub fn is_items(self) -> bool {
        self.shape == Self::ITEMS
    }

    pub fn op(self) -> Op {
        if self.is_items() {
            Op::NewItems
        } else {
            Op::New
        }
    }

    pub fn from_bits(bits: i64) -> Self {
        Self {
            shape: bits as ShapeId,
            size: (bits >> 32) as u32,
        }
    }

    /// The object's first word: its shape, and a count of one.
    pub fn header(self) -> i64 {
        i64::from(self.shape) << 32 | 1
    }
}

impl Immediate for Allocation {
    fn into_bits(self) -> i64 {
        i64::from(self.size) << 32 | i64::from(self.shape)
    }
}

/// The items of an array of raw numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Width {
    pub bytes: usize,
    pub is_signed: bool,
}

impl Width {
    pub const BYTE: Self = Self::unsigned(1);
    pub const DOUBLE: Self = Self::unsigned(8);

    const fn unsigned(bytes: usize) -> Self {
        Self {
            bytes,
            is_signed: false,
        }
    }

    pub fn from_bits(bits: i64) -> Self {
        Self {
            bytes: bits.unsigned_abs() as usize,
            is_signed: bits < 0,
        }
    }

    pub fn bits_per_item(self) -> u32 {
        self.bytes as u32 * u8::BITS
    }
}

impl Immediate for Width {
    fn into_bits(self) -> i64 {
        let bytes = self.bytes as i64;
        if self.is_signed { -bytes } else { bytes }
    }
}
