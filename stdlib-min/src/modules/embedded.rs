//! `_embedded`: the library inside the executable, as `importlib` sees it.

use minipy_vm::import;
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_embedded")
        .functions(Embedded::NATIVES)
        .value("LIBRARY_FOLDER", import::library_folder())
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

    /// Return the rest of a path that is in the library, or None.
    fn within_library(path: &Text) -> Option<Value> {
        import::within_library(&path.to_str_lossy()).map(Value::from)
    }

    /// Write the library's files into a folder.
    fn write_library(thread: &mut Thread, folder: &Value) -> PyResult<()> {
        let path = protocol::os_path(thread, folder)?;
        let outcome = thread.blocking(|| crate::write_library(path.as_ref()));
        outcome.map_err(|error| PyErr::from(error).with("filename", folder.clone()))
    }

    /// Return the names of all the modules.
    fn embedded_names() -> Vec<Value> {
        let names = crate::library::LIBRARY.iter().map(|module| module.name);
        names.map(Value::from).collect()
    }
}
