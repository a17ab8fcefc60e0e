//! The methods of `bytes` and `bytearray`.

#![forbid(unsafe_code)]

mod common;
mod compare;
mod convert;
mod find;
mod hex;
mod immutable;
mod layout;
mod mutable;
mod percent;

pub(crate) use common::AnyBytes;
pub use compare::BYTES_WARNING;
pub(crate) use compare::BytesOrder;
pub use convert::{buffer_of, has_buffer};
pub(crate) use convert::{bytes_from_object, own_conversion_to_bytes};
pub use hex::{hex_separator, read_hex, spell_hex, to_hex};
