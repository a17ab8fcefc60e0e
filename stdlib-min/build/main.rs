//! Compiles CPython's Python library, and minipy's own Python modules, for embedding.
//!
//! Cargo runs this after any change under `src/modules`, to Rust too. So each module's bytecode is kept
//! beside the source that it was made from, and only what has changed is compiled again.

mod data_files;
mod libffi;
mod overlay;
#[path = "../src/modules/zlib/ffi.rs"]
#[expect(dead_code, reason = "this only compresses")]
mod zlib;

use std::collections::BTreeMap;
use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use minipy_compiler::{Options, bytecode, compile};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// These need native code that minipy lacks, or are no part of CPython's library.
const LEFT_OUT: &str = "test idlelib tkinter turtle turtledemo \
    ctypes.macholib dbm.gnu dbm.ndbm \
    _dummy_os _dummy_thread dummy_threading _aix_support _android_support _apple_support \
    _ios_support _osx_support antigravity pydoc_data.topics";

/// The modules that many programs import, the most usual first. The system maps the executable in large
/// pieces and counts them all as a process's memory, so these are stored side by side.
const USUAL: &str = "abc _collections_abc collections keyword operator reprlib functools types enum \
    re copyreg os stat posixpath genericpath io codecs random bisect heapq __future__ weakref \
    _weakrefset copy contextlib string json typing annotationlib ast dataclasses inspect dis opcode \
    _opcode_metadata linecache tokenize token importlib._bootstrap importlib._bootstrap_external \
    importlib.machinery importlib warnings _py_warnings argparse gettext pathlib ntpath glob fnmatch \
    struct textwrap numbers fractions decimal locale datetime tempfile shutil \
    threading traceback logging pprint csv statistics";

/// Where minipy's own Python is.
const OWN_FOLDERS: [&str; 2] = ["src/modules", "src/support"];
const OVERLAY_FOLDER: &str = "overlay";

struct Module {
    path: PathBuf,
    /// It is minipy's own, and stands for what CPython has in C.
    is_built_in: bool,
}

type Modules = BTreeMap<String, Module>;

fn main() -> Result<()> {
    let mut modules = Modules::new();
    find_library(Path::new(rustpython_pylib::LIB_PATH), "", &mut modules)?;
    for folder in OWN_FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
        find_own(Path::new(folder), &mut modules)?;
    }
    println!("cargo::rerun-if-changed={OVERLAY_FOLDER}");
    find_library(Path::new(OVERLAY_FOLDER), "", &mut modules)?;
    let overlays = read_overlays(&modules)?;

    let mut modules = Vec::from_iter(modules);
    modules.sort_by_cached_key(|(name, module)| (!module.is_built_in, usual_rank(name)));

    let out = PathBuf::from(env::var("OUT_DIR")?);
    libffi::build(&out)?;

    let mut rows = BTreeMap::new();
    let mut codes = Vec::new();
    let mut sources = Vec::new();
    for (name, Module { path, is_built_in }) in modules {
        let mut source = fs::read_to_string(&path)?;
        if let Some(overlay) = overlays.get(&name) {
            source = overlay::apply(overlay, &source)
                .map_err(|error| format!("{OVERLAY_FOLDER}/{name}.diff: {error}"))?;
        }

        let files = Compiled::of(&name, &out);
        if !files.is_made_from(&source) {
            files.make(&name, &source, is_built_in)?;
        }

        let code = append(&mut codes, &files.code)?;
        let source = append(&mut sources, &files.compressed_source)?;
        let is_package = path.ends_with("__init__.py");
        let row = format!(
            "FrozenModule {{ name: {name:?}, is_package: {is_package}, is_built_in: {is_built_in}, \
             code: part(CODES, {code:?}), source: part(SOURCES, {source:?}) }},\n"
        );
        rows.insert(name, row);
    }

    let mut data_rows = String::new();
    for (name, path) in data_files::find(Path::new(rustpython_pylib::LIB_PATH))? {
        let start = sources.len();
        sources.extend(compress(&fs::read(path)?)?);
        data_rows += &format!("({name:?}, part(SOURCES, {:?})),\n", start..sources.len());
    }
    write_if_changed(
        &out.join("data_files.rs"),
        format!("&[{data_rows}]").as_bytes(),
    )?;

    let mut digest = DefaultHasher::new();
    digest.write(&sources);
    println!("cargo::rustc-env=LIBRARY_DIGEST={:x}", digest.finish());

    let table = format!("&[{}]", String::from_iter(rows.into_values()));
    write_if_changed(&out.join("codes"), &codes)?;
    write_if_changed(&out.join("sources"), &sources)?;
    write_if_changed(&out.join("library.rs"), table.as_bytes())?;
    Ok(())
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|it| it == wanted)
}

fn find_library(folder: &Path, prefix: &str, found: &mut Modules) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let mut path = entry?.path();
        let name = format!("{prefix}{}", stem(&path));
        if name.ends_with("__init__") || LEFT_OUT.split_whitespace().any(|it| it == name) {
            continue;
        }

        if path.join("__init__.py").is_file() {
            find_library(&path, &format!("{name}."), found)?;
            path.push("__init__.py");
        }
        if has_extension(&path, "py") {
            let is_built_in = false;
            found.insert(name, Module { path, is_built_in });
        }
    }
    Ok(())
}

/// A file is the module of its own name, wherever it is. Those in a folder `_minipy` make up that package.
fn find_own(folder: &Path, found: &mut Modules) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_own(&path, found)?;
        } else if has_extension(&path, "py") {
            let name = match stem(&path) {
                stem if !folder.ends_with("_minipy") => stem,
                stem if stem == "__init__" => "_minipy".into(),
                stem => format!("_minipy.{stem}"),
            };
            if found.get(&name).is_some_and(|other| other.is_built_in) {
                return Err(format!("two files are the module `{name}`").into());
            }

            let is_built_in = true;
            found.insert(name, Module { path, is_built_in });
        }
    }
    Ok(())
}

/// The text of each overlay, by the name of its module.
fn read_overlays(modules: &Modules) -> Result<BTreeMap<String, String>> {
    let mut overlays = BTreeMap::new();
    for entry in fs::read_dir(OVERLAY_FOLDER)? {
        let path = entry?.path();
        if has_extension(&path, "diff") {
            let name = stem(&path);
            if !modules.contains_key(&name) {
                return Err(format!("{}: the library has no such module", path.display()).into());
            }
            overlays.insert(name, fs::read_to_string(path)?);
        }
    }
    Ok(overlays)
}

fn usual_rank(name: &str) -> usize {
    // Few programs want all of `importlib`, so its modules are listed singly.
    let package = name.split('.').next().filter(|&it| it != "importlib");
    USUAL
        .split_whitespace()
        .position(|usual| usual == name || Some(usual) == package)
        .unwrap_or(usize::MAX)
}

/// The files that are kept for one module, from run to run.
struct Compiled {
    source: PathBuf,
    compressed_source: PathBuf,
    code: PathBuf,
}

impl Compiled {
    fn of(name: &str, out: &Path) -> Self {
        Self {
            source: out.join(format!("{name}.py")),
            compressed_source: out.join(format!("{name}.source")),
            code: out.join(format!("{name}.code")),
        }
    }

    /// Whether they were made from this text, and by this build of the compiler.
    fn is_made_from(&self, source: &str) -> bool {
        let modified = |path: &Path| path.metadata()?.modified();
        let compiler = env::current_exe().and_then(|path| modified(&path));
        let is_recent = match (modified(&self.source), compiler) {
            (Ok(made), Ok(compiler)) => made > compiler,
            _ => false,
        };
        is_recent && holds(&self.source, source.as_bytes())
    }

    fn make(&self, name: &str, source: &str, is_built_in: bool) -> Result<()> {
        // The annotations of our own Python name what only a type checker imports.
        let options = Options {
            drops_annotations: is_built_in,
            ..Options::default()
        };
        let compiled = compile(source, &options).map_err(|error| format!("{name}: {error:?}"))?;
        fs::write(&self.code, bytecode::store(&compiled.code))?;
        fs::write(&self.compressed_source, compress(source.as_bytes())?)?;

        // Last, since it vouches for the other two.
        Ok(fs::write(&self.source, source)?)
    }
}

fn compress(contents: &[u8]) -> Result<Vec<u8>> {
    zlib::Stream::deflating(&zlib::DeflateOptions::default())
        .and_then(|stream| stream.finish(contents))
        .map_err(|failure| format!("cannot compress: {failure:?}").into())
}

/// Adds a file's bytes to the others, and says where they are.
fn append(all: &mut Vec<u8>, file: &Path) -> io::Result<Range<usize>> {
    let start = all.len();
    all.extend_from_slice(&fs::read(file)?);
    Ok(start..all.len())
}

fn holds(file: &Path, contents: &[u8]) -> bool {
    fs::read(file).is_ok_and(|held| held == contents)
}

fn write_if_changed(file: &Path, contents: &[u8]) -> io::Result<()> {
    if holds(file, contents) {
        return Ok(());
    }
    fs::write(file, contents)
}
