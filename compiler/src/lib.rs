//! Python source to register bytecode. This crate never sees a heap object.
//!
//! ```text
//! source → parse → scope (which variable does each name mean?) → codegen → bytecode
//! ```

#![forbid(unsafe_code)]

pub mod bytecode;
mod codegen;
mod error;
mod options;
mod parse;
mod scope;
mod source;

use std::rc::Rc;

use bytecode::Code;
pub use error::{ErrorKind, SyntaxError, Warning};
pub use options::{CompileFlags, Mode, Options};
pub use source::Source;

/// How deeply statements and expressions may nest.
pub const MAX_NESTING: usize = 5000;
/// More native stack than any pass uses for one level of nesting.
const STACK_PER_LEVEL: usize = 4096;

#[derive(Clone, Debug)]
pub struct Compiled {
    pub code: Rc<Code>,
    pub warnings: Vec<Warning>,
}

/// The syntax tree alone, for Python's `ast`.
pub fn parse(source: &Source, mode: Mode) -> Result<ruff_python_ast::Mod, SyntaxError> {
    let (tree, outcome) = parse::parse(
        source,
        &Options {
            mode,
            ..Options::default()
        },
    );
    outcome.map(|()| tree)
}

pub fn compile(text: &str, options: &Options) -> Result<Compiled, SyntaxError> {
    let stack = (text.len().min(MAX_NESTING) + 64) * STACK_PER_LEVEL;
    stacker::maybe_grow(stack, stack, || {
        let source = Source::new(text);
        let (tree, outcome) = parse::parse(&source, options);
        let compiled = outcome.and_then(|()| {
            let options = Options {
                flags: options.flags | parse::future_flags(&source, &tree)?,
                ..*options
            };
            let scopes = scope::analyze(&source, &tree, &options)?;
            codegen::generate(&source, &tree, &scopes, &options)
        });
        if compiled.is_err() && text.len() > MAX_NESTING {
            // Nothing has bounded this tree's depth, and dropping it recurses.
            std::mem::forget(tree);
        }
        compiled
    })
}
