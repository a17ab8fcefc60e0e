//! Compiles CPython's Python library, and the modules in `python`, for embedding.

mod amendments;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, error, fs, io};

use minipy_compiler::{Options, bytecode, compile};

/// These need native code that minipy lacks, or are no part of CPython's library.
const LEFT_OUT: &str = "test idlelib tkinter turtle turtledemo ctypes sqlite3 ensurepip venv dbm.sqlite3 dbm.gnu dbm.ndbm ssl lzma compression.lzma \
    compression.zstd symtable tracemalloc _dummy_os _dummy_thread dummy_threading _aix_support _android_support \
    _apple_support _ios_support _osx_support antigravity pydoc_data.topics";

/// The modules that many programs import, the most usual first. The system maps the executable in large
/// pieces and counts them all as a process's memory, so these are stored side by side.
const USUAL: &str = "abc _collections_abc collections keyword operator reprlib functools types enum re copyreg os stat posixpath \
    genericpath io codecs random bisect heapq __future__ weakref _weakrefset copy contextlib string json typing annotationlib ast \
    dataclasses inspect dis opcode _opcode_metadata linecache tokenize token importlib._bootstrap importlib._bootstrap_external \
    importlib.machinery importlib warnings _py_warnings argparse gettext pathlib ntpath glob fnmatch struct textwrap numbers \
    fractions decimal _pydecimal locale datetime _pydatetime tempfile shutil threading traceback logging pprint csv statistics";

fn usual_rank(name: &str) -> Option<usize> {
    let package = name
        .split('.')
        .next()
        .filter(|&package| package != "importlib");
    USUAL
        .split_whitespace()
        .position(|usual| usual == name || Some(usual) == package)
}

fn find_modules(
    folder: &Path,
    prefix: &str,
    found: &mut BTreeMap<String, PathBuf>,
) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = format!("{prefix}{}", path.file_stem().unwrap_or_default().display());
        if LEFT_OUT.split_whitespace().any(|unwanted| unwanted == name)
            || name.ends_with("__init__")
        {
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
    let (out, built) = (
        PathBuf::from(env::var("OUT_DIR")?),
        env::current_exe()?.metadata()?.modified()?,
    );
    let mut modules = Vec::from_iter(modules);
    modules
        .sort_by_key(|(name, path)| (!path.is_relative(), usual_rank(name).unwrap_or(usize::MAX)));
    let (mut rows, mut codes, mut sources) = (BTreeMap::new(), Vec::new(), Vec::new());
    for (name, path) in modules {
        let (is_package, is_built_in, stored) = (
            path.ends_with("__init__.py"),
            path.is_relative(),
            out.join(format!("{name}.code")),
        );
        if is_built_in
            || !stored
                .metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|made| made > built)
        {
            let source = amendments::amend(&name, fs::read_to_string(path)?);
            let code = compile(&source, &Options::default())
                .map_err(|error| format!("{name}: {error:?}"))?
                .code;
            fs::write(
                out.join(format!("{name}.source")),
                miniz_oxide::deflate::compress_to_vec(source.as_bytes(), 6),
            )?;
            fs::write(stored, bytecode::store(&code))?;
        }
        let append = |all: &mut Vec<u8>, kind: &str| {
            let start = all.len();
            fs::read(out.join(format!("{name}.{kind}")))
                .map(|bytes| all.extend(bytes))
                .map(|()| start..all.len())
        };
        let (code, source) = (append(&mut codes, "code")?, append(&mut sources, "source")?);
        let parts = format!("code: part(CODES, {code:?}), source: part(SOURCES, {source:?})");
        let row = format!(
            "FrozenModule {{ name: {name:?}, is_package: {is_package}, is_built_in: {is_built_in}, {parts} }},\n"
        );
        rows.insert(name, row);
    }
    fs::write(out.join("codes"), codes)?;
    fs::write(out.join("sources"), sources)?;
    Ok(fs::write(
        out.join("library.rs"),
        format!("&[{}]", rows.into_values().collect::<String>()),
    )?)
}
