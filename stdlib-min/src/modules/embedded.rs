//! `_embedded`: the library inside the executable, as `importlib` sees it.

use minipy_vm::import;
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_embedded").functions(Embedded::NATIVES)
}

struct Embedded;

#[natives]
impl Embedded {
    /// Return whether the module is a package, or None if the library lacks it.
    fn find_embedded(name: &str) -> Option<bool> {
        import::frozen(name).map(|module| module.is_package)
    }

    /// Run the module in this namespace.
    fn load_embedded(thread: &mut Thread, name: &str, namespace: &Obj<Dict>) -> PyResult<()> {
        import::load_embedded(thread, name, namespace)
    }

    /// Return the module's source, or None.
    fn embedded_source(name: &str) -> Option<Vec<u8>> {
        super::zlib::expand_source(import::frozen(name)?.source)
    }

    /// Return the names of all the modules.
    fn embedded_names() -> Vec<Value> {
        let names = crate::library::LIBRARY.iter().map(|module| module.name);
        names.map(Value::from).collect()
    }
}
