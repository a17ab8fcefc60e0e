//! Compiles CPython's Python library, and the modules in `python`, for embedding.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, error, fs, io};

use minipy_compiler::{Options, bytecode, compile};

/// These need native code that minipy lacks, or are no part of CPython's library.
const LEFT_OUT: &str = "test idlelib tkinter turtle turtledemo ctypes sqlite3 ensurepip venv dbm.sqlite3 dbm.gnu dbm.ndbm ssl lzma compression.lzma \
    compression.zstd symtable tracemalloc _dummy_os _dummy_thread dummy_threading _aix_support _android_support \
    _apple_support _ios_support _osx_support antigravity pydoc_data.topics";

fn find_modules(folder: &Path, prefix: &str, found: &mut BTreeMap<String, PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = format!("{prefix}{}", path.file_stem().unwrap_or_default().display());
        if LEFT_OUT.split_whitespace().any(|unwanted| unwanted == name) || name.ends_with("__init__") {
            continue;
        } else if path.join("__init__.py").is_file() {
            find_modules(&path, &format!("{name}."), found)?;
            found.insert(name, path.join("__init__.py"));
        } else if path.extension().is_some_and(|extension| extension == "py") {
            found.insert(name, path);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn error::Error>> {
    println!("cargo::rerun-if-changed=python");
    let mut modules = BTreeMap::new();
    find_modules(Path::new(rustpython_pylib::LIB_PATH), "", &mut modules)?;
    find_modules(Path::new("python"), "", &mut modules)?;
    // Each build of this script has a folder of its own, so its outputs last as long as the compiler is the same.
    let (out, built) = (PathBuf::from(env::var("OUT_DIR")?), env::current_exe()?.metadata()?.modified()?);
    let mut table = String::from("&[");
    for (name, path) in modules {
        let (is_package, is_built_in, stored) =
            (path.ends_with("__init__.py"), path.is_relative(), out.join(format!("{name}.code")));
        if is_built_in || !stored.metadata().and_then(|file| file.modified()).is_ok_and(|made| made > built) {
            let source = fs::read_to_string(path)?;
            let code = compile(&source, &Options::default()).map_err(|error| format!("{name}: {error:?}"))?.code;
            fs::write(out.join(format!("{name}.source")), miniz_oxide::deflate::compress_to_vec(source.as_bytes(), 6))?;
            fs::write(stored, bytecode::store(&code))?;
        }
        let files = format!("code: include_bytes!(\"{name}.code\"), source: include_bytes!(\"{name}.source\")");
        writeln!(
            table,
            "FrozenModule {{ name: {name:?}, is_package: {is_package}, is_built_in: {is_built_in}, {files} }},"
        )?;
    }
    Ok(fs::write(out.join("library.rs"), table + "]")?)
}
