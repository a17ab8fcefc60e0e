//! `_runtime`: what lets a module in Python make classes and report errors as a native one would.

use minipy_vm::import;
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_runtime").functions(Runtime::NATIVES)
}

struct Runtime;

#[natives]
impl Runtime {
    /// Return show(container), or "..." if that is already being worked out in this thread.
    fn guarded_repr(thread: &mut Thread, container: &Value, show: &Value) -> PyResult<TextBuf> {
        protocol::container_repr(thread, container, ["", ""], |thread| {
            let shown = protocol::call(thread, show, std::slice::from_ref(container))?;
            Ok(protocol::plain_str(&shown))
        })
    }

    fn compiled_runs(thread: &Thread) -> usize {
        thread.tier2.map_or(0, |tier2| tier2.runs())
    }
    fn are_hashes_seeded() -> bool {
        protocol::are_hashes_seeded()
    }
    #[leaf]
    fn current_context(thread: &Thread) -> Value {
        thread.context.clone()
    }
    fn swap_context(thread: &mut Thread, context: &Value) -> Value {
        std::mem::replace(&mut thread.context, context.clone())
    }
    fn report_unraisable(
        thread: &mut Thread,
        error: &Obj<Exception>,
        message: &str,
        object: &Value,
    ) {
        minipy_vm::runtime::report::unraisable(
            thread,
            message,
            object.clone(),
            PyErr(error.to_ref()),
        )
    }

    /// Makes a class of tuples with named items. Its names are kept for good, as the class is.
    fn record(name: &str, length: i64, names: &str) -> Value {
        let names: Vec<&'static str> = Str::intern(names)
            .to_str()
            .unwrap_or_default()
            .split_whitespace()
            .collect();
        let length = names.len().min(length as usize);
        Class::record(
            Str::intern(name).to_str().unwrap_or_default(),
            names.leak(),
            length,
        )
        .into()
    }

    /// Makes a class that stands for a native one refuse changes, and perhaps subclasses.
    fn seal(class: &Obj<Class>, is_final: bool) {
        class.seal(is_final);
    }

    /// Whether the library has the module, and if so whether it is a package.
    fn find_embedded(name: &str) -> Option<bool> {
        import::frozen(name).map(|module| module.is_package)
    }
    fn load_embedded(thread: &mut Thread, name: &str, namespace: &Obj<Dict>) -> PyResult<()> {
        import::load_embedded(thread, name, namespace)
    }
    fn embedded_source(name: &str) -> Option<Vec<u8>> {
        super::zlib::expand_source(import::frozen(name)?.source)
    }
    fn embedded_names() -> Vec<Value> {
        crate::LIBRARY
            .iter()
            .map(|module| module.name.into())
            .collect()
    }
}
