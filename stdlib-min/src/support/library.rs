//! Reaching the library's Python modules from native ones, and keeping what is made from them.

use std::cell::OnceCell;

use minipy_vm::prelude::*;
use minipy_vm::{Global, heap, import};

/// Gives what `from module import name` would.
pub fn attribute(thread: &mut Thread, module: &str, name: &'static str) -> PyResult {
    thread.leave_leaf()?;
    let module = import::import_module(thread, module)?;
    protocol::get_attr(thread, &module, Str::intern(name))
}

/// An object that a module makes on first use, and keeps until the process ends.
pub struct Kept(Global<OnceCell<Value>>);

impl Kept {
    pub const fn new() -> Self {
        Self(Global::new(OnceCell::new()))
    }

    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> Value) -> &Value {
        self.0.get_or_init(|| {
            let made = make();
            heap::note_permanent(&made);
            made
        })
    }

    /// `make` may run Python code, and so may run twice. The result that comes first is kept.
    #[inline]
    pub fn get_or_make(
        &self,
        thread: &mut Thread,
        make: impl FnOnce(&mut Thread) -> PyResult,
    ) -> PyResult {
        if let Some(known) = self.0.get() {
            return Ok(known.clone());
        }
        let made = make(thread)?;
        Ok(self.get_or_init(|| made).clone())
    }
}
