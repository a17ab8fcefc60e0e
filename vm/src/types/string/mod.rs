//! `str`: its representation, its methods, formatting, and what it knows of Unicode and encodings.

#![deny(unsafe_code)]

mod code_point;
pub mod codec;
pub mod format;
mod methods;
#[expect(unsafe_code, reason = "it owns the layout, and the validity of text")]
mod representation;
pub(crate) mod search;
mod text;
pub mod unicode;

pub use code_point::{CodePoint, CodePoints};
pub use representation::{Interned, Name, OwnedName, Str, Text, TextBuf};
pub use search::same_bytes;
pub use text::Needle;
