//! `list[int]` and `int | str`.

#![forbid(unsafe_code)]

mod generic;
mod parameters;
mod text;
mod union;

pub use generic::GenericAlias;
pub use union::Union;
