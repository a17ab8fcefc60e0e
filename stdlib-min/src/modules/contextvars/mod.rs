//! `_contextvars`: variables that have their own value in each thread and task.

mod context;
mod map;
mod variable;

pub use context::Context;
use minipy_vm::prelude::*;
pub use variable::Variable;

use variable::Token;

pub fn module() -> Namespace {
    Namespace::new("_contextvars")
        .functions(ContextVars::NATIVES)
        .classes([Context::class(), Variable::class(), Token::class()])
        .finished_by(Token::add_missing)
}

struct ContextVars;

#[natives]
impl ContextVars {
    /// Return a copy of the current context.
    #[leaf]
    fn copy_context(thread: &mut Thread) -> Ref<Context> {
        Context::copy_of_current(thread)
    }
}
