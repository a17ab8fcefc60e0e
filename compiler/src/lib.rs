//! Python source to register bytecode. This crate never sees a heap object.
//!
//! ```text
//! source → lexer → parser → tree → scope (which variable does each name mean?) → codegen → bytecode
//!            ↓               ⇅
//!        `tokenize`        `ast`
//! ```
//!
//! Each module uses only those to its left, and `bytecode`. Every recursion checks a `StackBudget`.

#![forbid(unsafe_code)]

pub mod bytecode;
mod codegen;
mod error;
pub mod lexer;
mod options;
mod parser;
mod scope;
mod span;
mod stack;
pub mod tree;

use std::rc::Rc;

use bytecode::Code;
use error::Result;
pub use error::{CompileError, ErrorKind, Stage, Warning};
pub use options::{CompileFlags, Mode, Options};
pub use parser::{character_named, parse};
pub use scope::symbols::{Table, TableKind, symbol_tables};
pub use span::Span;
use tree::{Arena, Root};

#[derive(Clone, Debug)]
pub struct Compiled {
    pub code: Rc<Code>,
    pub warnings: Vec<Warning>,
}

/// [`parse`] and [`compile_tree`] in one step.
pub fn compile(text: &str, options: &Options) -> Result<Compiled> {
    let arena = Arena::default();
    let mut warnings = Vec::new();
    let root = parse(&arena, text, options, &mut warnings)?;
    let code = compile_tree(&arena, &root, options, &mut warnings)?;
    Ok(Compiled { code, warnings })
}

/// Compiles what [`parse`] or [`tree::import`] made.
pub fn compile_tree<'a>(
    arena: &'a Arena,
    root: &Root<'a>,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<Rc<Code>> {
    let scopes = scope::analyze(arena, root, options.flags, warnings)?;
    codegen::generate(root, &scopes, options)
}
