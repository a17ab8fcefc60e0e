//! `_runtime`: what lets a module in Python behave as a native one would, and ask how the runtime is set.

use minipy_vm::prelude::*;
use minipy_vm::runtime::report;

pub fn module() -> Namespace {
    Namespace::new("_runtime").functions(Runtime::NATIVES)
}

/// Classes are never freed, and so neither are their names.
fn forever(text: &str) -> &'static str {
    String::from(text).leak()
}

struct Runtime;

#[natives]
impl Runtime {
    /// Make a class of tuples with named items. The names past the first `length` are of other attributes.
    fn record(name: &str, length: i64, names: &str) -> Value {
        let names: Vec<_> = forever(names).split_whitespace().collect();
        let length = names.len().min(length as usize);
        Class::record(forever(name), names.leak(), length).into()
    }

    /// Make a class refuse changes, as a native one does, and subclasses too if it is final.
    fn seal(class: &Obj<Class>, is_final: bool) {
        class.seal(is_final);
    }

    /// Return show(container), or "..." if that is already being worked out in this thread.
    fn guarded_repr(thread: &mut Thread, container: &Value, show: &Value) -> PyResult<TextBuf> {
        protocol::container_repr(thread, container, ["", ""], |thread| {
            let shown = protocol::call(thread, show, std::slice::from_ref(container))?;
            Ok(protocol::plain_str(&shown))
        })
    }

    /// Pass an exception that cannot be raised to `sys.unraisablehook`.
    fn report_unraisable(thread: &mut Thread, error: &Obj<Exception>, message: &Value) {
        report::unraisable(thread, message.clone(), Value::NONE, PyErr(error.to_ref()));
    }

    /// Return the kind, name, line, parent's index and symbols of each scope of the source.
    fn symbol_tables(
        thread: &mut Thread,
        source: &Value,
        filename: &Value,
        mode: &str,
    ) -> PyResult<Vec<Value>> {
        let filename = minipy_vm::codec::from_os(&protocol::os_path(thread, filename)?);
        minipy_vm::builtins::symbol_tables(thread, source, &filename, mode)
    }

    /// Return whether strings hash as in CPython.
    fn are_hashes_seeded() -> bool {
        protocol::are_hashes_seeded()
    }

    /// Return how many times compiled code has been entered.
    fn compiled_runs(thread: &Thread) -> usize {
        thread.tier2.map_or(0, |tier2| tier2.runs())
    }
}
