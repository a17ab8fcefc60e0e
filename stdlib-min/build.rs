//! Compiles the modules that `library.txt` lists, from `python` or else from CPython's library.

use std::fmt::Write;
use std::path::Path;
use std::{env, error, fs};

use minipy_compiler::{Options, bytecode, compile};

fn main() -> Result<(), Box<dyn error::Error>> {
    println!("cargo::rerun-if-changed=library.txt\ncargo::rerun-if-changed=python");
    let (out, library) = (env::var("OUT_DIR")?, Path::new(rustpython_pylib::LIB_PATH));
    let mut table = String::from("&[");
    for name in fs::read_to_string("library.txt")?.split_whitespace() {
        let own = Path::new("python").join(name);
        let path = if own.with_extension("py").is_file() && !name.contains('.') {
            own
        } else {
            library.join(name.replace('.', "/"))
        };
        let is_package = path.is_dir();
        let source = fs::read_to_string(if is_package { path.join("__init__.py") } else { path.with_extension("py") })?;
        let code = compile(&source, &Options::default()).map_err(|error| format!("{name}: {error:?}"))?.code;
        fs::write(Path::new(&out).join(name), bytecode::store(&code))?;
        writeln!(
            table,
            "FrozenModule {{ name: {name:?}, is_package: {is_package}, code: include_bytes!({name:?}) }},"
        )?;
    }
    Ok(fs::write(Path::new(&out).join("library.rs"), table + "]")?)
}
