//! How words and object headers are encoded, as far as a back end must know.

pub use minipy_vm::word::*;
