//! `_current_context`: the one thing that `_contextvars` keeps in each thread.

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_current_context").functions(CurrentContext::NATIVES)
}

struct CurrentContext;

#[natives]
impl CurrentContext {
    /// Return the thread's context, or None if it has had none yet.
    #[leaf]
    fn current_context(thread: &Thread) -> Value {
        thread.context.clone()
    }

    /// Make this the thread's context, and return the one that was.
    fn swap_context(thread: &mut Thread, context: &Value) -> Value {
        std::mem::replace(&mut thread.context, context.clone())
    }
}
