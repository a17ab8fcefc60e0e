//! One folder or file for each Python module, named for it without a leading underscore.
//!
//! A `.py` file here is the module of that name. One in a folder `_minipy` is part of that package,
//! which holds the helpers that native code loads on first use.

pub mod binascii;
pub mod codecs;
pub mod csv;
pub mod json;
pub mod sre;
pub mod string;
pub mod unicodedata;
