//! The modules that are about the runtime itself.

pub mod syntax;
