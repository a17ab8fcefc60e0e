//! Python source to register bytecode. This crate never sees a heap object.

#![forbid(unsafe_code)]

pub mod bytecode;
mod error;
mod options;

use std::rc::Rc;

use bytecode::Code;
pub use error::{ErrorKind, SyntaxError, Warning};
pub use options::{CompileFlags, Mode, Options};

#[derive(Clone, Debug)]
pub struct Compiled {
    pub code: Rc<Code>,
    pub warnings: Vec<Warning>,
}

pub fn compile(_source: &str, _options: &Options) -> Result<Compiled, SyntaxError> {
    let message = "code generation is not built yet".into();
    Err(SyntaxError { kind: ErrorKind::Syntax, message, position: bytecode::Position::default() })
}
