//! Finding, compiling and running modules.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use minipy_compiler::bytecode::{Code, Position};
use minipy_compiler::{ErrorKind, Mode, Options};

use crate::builtins::module_dict;
use crate::prelude::*;
use crate::{Late, eval};

/// Makes the namespace of a module written in Rust.
pub type NativeModule = (&'static str, fn() -> DictTable);

/// A module that was compiled when minipy was built.
pub struct FrozenModule {
    pub name: &'static str,
    pub is_package: bool,
    pub code: &'static [u8],
}

struct Registry {
    sys: Ref<Dict>,
    modules: Ref<Dict>,
    natives: &'static [NativeModule],
    frozen: &'static [FrozenModule],
}

static REGISTRY: Late<Option<Registry>> = Late::new();

/// Sets up importing, around the namespace of `sys`.
pub fn start(thread: &mut Thread, sys: Ref<Dict>, natives: &'static [NativeModule], frozen: &'static [FrozenModule]) {
    let modules = Dict::new();
    sys.set_str(thread, intern!("modules"), modules.clone().into());
    modules.set_str(thread, intern!("sys"), Ref::new(Module(sys.clone())).into());
    modules.set_str(thread, intern!("builtins"), Ref::new(Module(crate::builtins::namespace().to_ref())).into());
    *REGISTRY.borrow_mut() = Some(Registry { sys, modules, natives, frozen });
}

fn registry<T>(read: impl FnOnce(&Registry) -> T) -> T {
    read(REGISTRY.borrow().as_ref().expect("importing has been set up"))
}

pub(crate) fn sys_attribute(thread: &Thread, name: Name) -> Option<Value> {
    registry(|registry| registry.sys.get_str(thread, name))
}

fn syntax_error(thread: &mut Thread, class: Exc, message: String, filename: &str, text: &str, at: Position) -> PyErr {
    let line = text.lines().nth(at.line.saturating_sub(1) as usize).unwrap_or_default();
    let column = |offset: u32| line.get(..offset as usize).unwrap_or(line).chars().count() + 1;
    let end = if at.end_line == at.line { at.end_column } else { u32::MAX };
    let error =
        class.error(format!("{message} ({}, line {})", filename.rsplit('/').next().unwrap_or_default(), at.line));
    let details = [
        ("msg", message.into()),
        ("filename", filename.into()),
        ("lineno", Value::from(at.line as usize)),
        ("text", format!("{line}\n").into()),
        ("offset", column(at.column).into()),
        ("end_offset", column(end).into()),
    ];
    details
        .into_iter()
        .for_each(|(name, value)| error.0.as_value().set_own_attribute(thread, Str::intern(name), value));
    error
}

pub fn compile(thread: &mut Thread, text: &str, filename: &str, mode: Mode) -> PyResult<Rc<Code>> {
    let compiled = minipy_compiler::compile(text, &Options { mode, ..Options::default() }).map_err(|error| {
        let class = match error.kind {
            ErrorKind::Recursion => return Exc::RecursionError.error(error.message),
            ErrorKind::Indentation => Exc::IndentationError,
            ErrorKind::Tab => Exc::TabError,
            ErrorKind::Syntax | ErrorKind::IncompleteInput => Exc::SyntaxError,
        };
        syntax_error(thread, class, error.message, filename, text, error.position)
    })?;
    if let Some((feature, line)) = Unit::find_unsupported(&compiled.code) {
        let at = Position { line, ..Position::default() };
        return Err(syntax_error(
            thread,
            Exc::SyntaxError,
            format!("{feature} are not supported yet"),
            filename,
            text,
            at,
        ));
    }
    for warning in &compiled.warnings {
        eprintln!("{filename}:{}: SyntaxWarning: {}", warning.position.line, warning.message);
    }
    Ok(compiled.code)
}

/// Source files are UTF-8, or Latin-1 where a coding line says so.
pub fn decode_source(thread: &mut Thread, bytes: &[u8], filename: &str) -> PyResult<String> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    let comments = bytes
        .split(|&byte| byte == b'\n')
        .take(2)
        .map(String::from_utf8_lossy)
        .filter(|line| line.trim_start().starts_with('#'));
    let declared = comments.into_iter().find_map(|line| {
        let name = line.split_once("coding")?.1.strip_prefix([':', '='])?.trim_start();
        name.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next().map(str::to_ascii_lowercase)
    });
    let (message, line) =
        match (declared.unwrap_or("utf8".into()).replace(['-', '_'], "").as_str(), str::from_utf8(bytes)) {
            ("latin1" | "iso88591", _) => {
                return Ok(bytes.iter().copied().map(char::from).collect::<String>().replace("\r\n", "\n"));
            }
            ("utf8" | "utf8sig" | "ascii" | "usascii", Ok(text)) => {
                return Ok(text.replace("\r\n", "\n").replace('\r', "\n"));
            }
            ("utf8" | "utf8sig" | "ascii" | "usascii", Err(error)) => {
                let (byte, line) =
                    (bytes[error.valid_up_to()], bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count());
                let advice = "but no encoding declared; see https://peps.python.org/pep-0263/ for details";
                (format!("Non-UTF-8 code starting with '\\x{byte:02x}' on line {line}, {advice}"), line as u32)
            }
            (other, _) => (format!("the source encoding '{other}' is not supported yet; save the file as UTF-8"), 1),
        };
    Err(syntax_error(
        thread,
        Exc::SyntaxError,
        message,
        filename,
        &String::from_utf8_lossy(bytes),
        Position { line, ..Position::default() },
    ))
}

pub fn run_code(
    thread: &mut Thread,
    code: Rc<Code>,
    filename: &str,
    globals: Ref<Dict>,
    namespace: Option<Value>,
) -> PyResult {
    let function = Function::new(Unit::new(code, Str::new(filename), globals), [Value::NONE; 4]);
    eval::run_body(thread, &function, namespace)
}

/// Makes an empty module and lists it in `sys.modules`.
pub fn add_module(thread: &mut Thread, name: &str, file: Option<&str>) -> Ref<Dict> {
    let globals = Dict::from_table(module_dict(name, &[]));
    file.into_iter().for_each(|file| globals.set_str(thread, intern!("__file__"), file.into()));
    registry(|registry| registry.modules.set_str(thread, &Str::new(name), Ref::new(Module(globals.clone())).into()));
    globals
}

/// The module's source, if it has any, and its folder, if it is a package.
fn locate(folders: &[Value], leaf: &str) -> Option<(Option<PathBuf>, Option<PathBuf>)> {
    let candidates =
        || folders.iter().filter_map(Value::downcast::<Str>).map(|folder| Path::new(folder.as_str()).join(leaf));
    let with_source = candidates().find_map(|path| {
        [(path.join("__init__.py"), Some(path.clone())), (path.with_extension("py"), None)]
            .into_iter()
            .find(|(source, _)| source.is_file())
    });
    with_source
        .map(|(source, folder)| (Some(source), folder))
        .or_else(|| Some((None, Some(candidates().find(|path| path.is_dir())?))))
}

fn find_module(thread: &mut Thread, name: &str) -> PyResult<Option<Value>> {
    let (modules, key) = (registry(|registry| registry.modules.clone()), Str::new(name));
    if let Some(module) = modules.get_str(thread, &key) {
        return Ok(Some(module));
    } else if let Some((_, make)) = registry(|registry| registry.natives.iter().find(|(known, _)| *known == name)) {
        modules.set_str(thread, &key, Ref::new(Module(Dict::from_table(make()))).into());
        return Ok(modules.get_str(thread, &key));
    }
    thread.check_stack()?;
    let (parent, leaf) = name.rsplit_once('.').map_or((None, name), |(parent, leaf)| (Some(parent), leaf));
    let parent = parent.map(|parent| import_module(thread, parent)).transpose()?;
    let folders = match &parent {
        Some(_) if modules.get_str(thread, &key).is_some() => return Ok(modules.get_str(thread, &key)),
        Some(parent) => ops::find_attr(thread, parent, intern!("__path__"))?,
        None => sys_attribute(thread, intern!("path")),
    };
    let folders = folders.map(|folders| ops::collect(thread, &folders)).transpose()?.unwrap_or_default();
    // A folder without `__init__.py` counts only if there is no module of that name at all.
    let (source, folder) = locate(&folders, leaf).unwrap_or_default();
    let frozen = registry(|registry| registry.frozen).iter().find(|module| module.name == name && source.is_none());
    if source.is_none() && folder.is_none() && frozen.is_none() {
        return Ok(None);
    }
    let file = source.as_ref().map(|path| path.to_string_lossy());
    let code = match source.as_ref().zip(file.as_ref()) {
        Some((path, file)) => Some(
            decode_source(thread, &std::fs::read(path)?, file)
                .and_then(|text| compile(thread, &text, file, Mode::Exec))?,
        ),
        None => frozen.and_then(|module| minipy_compiler::bytecode::load(module.code)),
    };
    let globals = add_module(thread, name, file.as_deref());
    if frozen.map_or(folder.is_some(), |module| module.is_package) {
        globals.set_str(
            thread,
            intern!("__path__"),
            folder.iter().map(|folder| Value::from(&*folder.to_string_lossy())).collect::<Vec<_>>().into(),
        );
    }
    let filename = file.map_or_else(|| format!("<frozen {name}>"), String::from);
    code.map(|code| run_code(thread, code, &filename, globals, None))
        .transpose()
        .inspect_err(|_| drop(modules.remove_str(thread, &key)))?;
    let module = modules.get_str(thread, &key);
    parent.map(|parent| ops::set_attr(thread, &parent, Str::intern(leaf), module.clone())).transpose()?;
    Ok(module)
}

fn import_module(thread: &mut Thread, name: &str) -> PyResult {
    find_module(thread, name)?.ok_or_else(|| Exc::ModuleNotFoundError.error(format!("No module named '{name}'")))
}

/// Calls a function of the library, for the parts of the language that are written in Python.
pub fn call_in(thread: &mut Thread, module: &str, function: &str, args: &[Value]) -> PyResult {
    import_module(thread, module).and_then(|module| ops::call_method(thread, &module, Str::intern(function), args))
}

/// Whether the object is an instance of one of `collections.abc`, if that is in use at all.
pub(crate) fn is_registered_as(thread: &mut Thread, object: &Value, abstract_class: Name) -> PyResult<bool> {
    let module = registry(|registry| registry.modules.get_str(thread, intern!("_collections_abc")));
    module.map_or(Ok(false), |module| {
        ops::get_attr(thread, &module, abstract_class).and_then(|class| ops::is_instance(thread, object, &class))
    })
}

pub(crate) fn import_statement(
    thread: &mut Thread,
    globals: &Dict,
    name: &str,
    from: &Value,
    level: usize,
) -> PyResult {
    let mut absolute = name.to_owned();
    if level > 0 {
        let importer = ops::plain_str(&globals.get_str(thread, intern!("__name__")).into());
        let mut parts: Vec<_> = importer.split('.').collect();
        parts.truncate(
            (parts.len() + usize::from(globals.get_str(thread, intern!("__path__")).is_some())).saturating_sub(level),
        );
        if parts.is_empty() {
            raise!(ImportError, "attempted relative import with no known parent package");
        }
        absolute = parts.into_iter().chain(Some(name).filter(|name| !name.is_empty())).collect::<Vec<_>>().join(".");
    }
    let module = import_module(thread, &absolute)?;
    if from.is_none() { import_module(thread, name.split('.').next().unwrap_or_default()) } else { Ok(module) }
}

pub(crate) fn import_from(thread: &mut Thread, module: &Value, name: Name) -> PyResult {
    if let Some(value) = ops::find_attr(thread, module, name)? {
        return Ok(value);
    }
    let [owner, file] = [intern!("__name__"), intern!("__file__")]
        .map(|name| ops::find_attr(thread, module, name).ok().flatten().map(|text| ops::plain_str(&text)));
    let (owner, file) = (owner.unwrap_or_default(), file.unwrap_or("unknown location".into()));
    find_module(thread, &format!("{owner}.{name}"))?
        .ok_or_else(|| Exc::ImportError.error(format!("cannot import name '{name}' from '{owner}' ({file})")))
}

pub(crate) fn import_star(thread: &mut Thread, module: &Value, namespace: &Value) -> PyResult<()> {
    let listed = ops::find_attr(thread, module, intern!("__all__"))?;
    let names = listed.clone().map_or_else(|| ops::get_attr(thread, module, intern!("__dict__")), Ok)?;
    for name in
        ops::collect(thread, &names)?.iter().filter(|name| listed.is_some() || !ops::plain_str(name).starts_with('_'))
    {
        let value = import_from(thread, module, ops::attribute_name(name)?)?;
        ops::set_item(thread, namespace, name, Some(value))?;
    }
    Ok(())
}
