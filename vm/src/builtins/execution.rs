//! `compile`, `exec`, `eval` and `__import__`.

use minipy_compiler::bytecode::{Code, CodeFlags};
use minipy_compiler::tree::{self, Arena};
use minipy_compiler::{CompileFlags, Mode, Options};

use super::trees::{Nodes, is_node};
use crate::import::embedded::Embedded;
use crate::prelude::*;
use crate::{codec, import, interp};

pub(super) struct Execution;

const ONLY_AST: i32 = 0x400;
const OPTIMIZED_AST: i32 = 0x8000;
/// Every flag that CPython's `compile` accepts.
const KNOWN_FLAGS: i32 = 0x1FE_F610;

/// `expected` says what else the function would have taken.
fn source_text(
    thread: &mut Thread,
    source: &Value,
    filename: &Text,
    function: &str,
    expected: &str,
) -> PyResult<String> {
    let refuse_nulls = |bytes: &[u8]| {
        const MESSAGE: &str = "source code string cannot contain null bytes";
        if bytes.contains(&0) {
            Err(Exc::SyntaxError.error(MESSAGE).with("msg", MESSAGE))
        } else {
            Ok(())
        }
    };
    if let Some(text) = source.downcast::<Str>() {
        refuse_nulls(text.as_bytes())?;
        return Ok(text.utf8()?.into());
    }
    let Ok(bytes) = as_bytes(thread, source).map(Vec::from) else {
        raise!(
            TypeError,
            "{function}() arg 1 must be a string, bytes or {expected} object"
        )
    };
    refuse_nulls(&bytes)?;
    import::decode_source(thread, &bytes, filename)
}

/// The `from __future__` imports of the calling code.
fn inherited_flags(thread: &Thread) -> CompileFlags {
    let Some(caller) = thread.visible_frames().next() else {
        return CompileFlags::empty();
    };
    let futures = CodeFlags::FUTURE_ANNOTATIONS | CodeFlags::FUTURE_BARRY_AS_BDFL;
    CompileFlags::from_bits_truncate((caller.unit().code.flags & futures).bits())
}

/// Where `exec` or `eval` runs its code.
struct Namespaces {
    globals: Ref<Dict>,
    locals: Option<Value>,
}

impl Namespaces {
    /// The arguments, with the caller's in place of those that were left out.
    fn new(
        thread: &mut Thread,
        mode: Mode,
        globals: Option<&Value>,
        locals: Option<&Value>,
    ) -> PyResult<Self> {
        let is_mapping = |value: &Value| {
            value
                .class()
                .lookup(thread, intern!("__getitem__"))
                .is_some()
        };
        if let Some(globals) = globals
            && globals.downcast::<Dict>().is_none()
        {
            match mode {
                Mode::Exec => raise!(
                    TypeError,
                    "exec() globals must be a dict, not {}",
                    globals.type_name()
                ),
                _ if is_mapping(globals) => raise!(
                    TypeError,
                    "globals must be a real dict; try eval(expr, {{}}, mapping)"
                ),
                _ => raise!(TypeError, "globals must be a dict"),
            }
        }
        if let Some(locals) = locals
            && !is_mapping(locals)
        {
            match mode {
                Mode::Exec => raise!(
                    TypeError,
                    "locals must be a mapping or None, not {}",
                    locals.type_name()
                ),
                _ => raise!(TypeError, "locals must be a mapping"),
            }
        }

        let caller = thread.visible_frames().next();
        let namespaces = match (globals.and_then(Value::to_ref), caller) {
            (Some(globals), _) => Self {
                globals,
                locals: locals.cloned(),
            },
            (None, Some(caller)) => Self {
                globals: caller.function.globals.clone(),
                locals: Some(locals.cloned().unwrap_or_else(|| caller.locals(thread))),
            },
            (None, None) => raise!(
                TypeError,
                "globals must be given when there is no calling frame"
            ),
        };
        if namespaces
            .globals
            .get_str(thread, intern!("__builtins__"))
            .is_none()
        {
            let builtins = match caller {
                Some(caller) => caller.function.builtins.clone(),
                None => super::namespace().to_value(),
            };
            namespaces
                .globals
                .set_str(thread, intern!("__builtins__"), builtins);
        }
        Ok(namespaces)
    }

    fn run(self, thread: &mut Thread, unit: Ref<Unit>, closure: Option<&Value>) -> PyResult {
        let Self { globals, locals } = self;
        let locals = locals.unwrap_or_else(|| globals.to_value());
        // A plain dict that is also the globals needs no looking in of its own.
        let is_separate = !locals.is(globals.as_value()) || !locals.class().is_built_in;
        audit!(thread, "exec", unit.clone());
        let captures = Captures {
            closure: closure.cloned().into(),
            ..Captures::default()
        };
        let body = Function::new(thread, unit, globals, captures);
        interp::run_body(thread, &body, is_separate.then_some(locals))
    }
}

fn program(thread: &mut Thread, source: &Value, mode: Mode) -> PyResult<Ref<Unit>> {
    if let Some(unit) = source.exact::<Unit>() {
        return Ok(unit.to_ref());
    }
    let filename = Text::new("<string>");
    let function = if mode == Mode::Eval { "eval" } else { "exec" };
    let text = source_text(thread, source, filename, function, "code")?;
    let text = if mode == Mode::Eval {
        text.trim_start_matches([' ', '\t'])
    } else {
        &text
    };
    audit!(thread, "compile", text.as_bytes(), filename);
    let options = Options {
        mode,
        flags: inherited_flags(thread),
        ..import::default_options()
    };
    let code = import::compile(thread, text, filename, options)?;
    Ok(Unit::new(code, Str::new(filename)))
}

fn check_closure(code: &Code, closure: Option<&Value>) -> PyResult<()> {
    let wanted = code.body().free_names.len();
    let fits = |cells: &Obj<Tuple>| {
        cells.len() == wanted
            && cells
                .iter()
                .all(|cell| cell.exact::<CellObject>().is_some())
    };
    if wanted == 0 && closure.is_some() {
        raise!(TypeError, "cannot use a closure with this code object");
    }
    if wanted > 0 && !closure.and_then(Value::exact).is_some_and(fits) {
        raise!(
            TypeError,
            "code object requires a closure of exactly length {wanted}"
        );
    }
    Ok(())
}

fn parse_mode(mode: &str, flags: i32) -> PyResult<Mode> {
    let wants_tree = flags & ONLY_AST != 0;
    Ok(match mode {
        "exec" => Mode::Exec,
        "eval" => Mode::Eval,
        "single" => Mode::Single,
        "func_type" if wants_tree => Mode::FunctionType,
        "func_type" => raise!(
            ValueError,
            "compile() mode 'func_type' requires flag PyCF_ONLY_AST"
        ),
        _ if wants_tree => raise!(
            ValueError,
            "compile() mode must be 'exec', 'eval', 'single' or 'func_type'"
        ),
        _ => raise!(
            ValueError,
            "compile() mode must be 'exec', 'eval' or 'single'"
        ),
    })
}

/// The compiler's tree for text or for a tree of Python's.
fn read_tree<'a>(
    thread: &mut Thread,
    arena: &'a Arena,
    source: &Value,
    filename: &Text,
    options: &Options,
) -> PyResult<tree::Root<'a>> {
    if is_node(source) {
        audit!(thread, "compile", source.clone(), ());
        let mut nodes = Nodes::new(thread)?;
        nodes.check_root(source, options.mode)?;
        return tree::import(arena, &mut nodes, source);
    }
    let text = arena.text(&source_text(thread, source, filename, "compile", "AST")?);
    audit!(thread, "compile", text.as_bytes(), filename);
    let mut warnings = Vec::new();
    let outcome = minipy_compiler::parse(arena, text, options, &mut warnings);
    import::report_parsing(thread, outcome, warnings, text, filename)
}

/// For `symtable`: the kind, name, line, parent's index and symbols of each scope of the source.
pub fn symbol_tables(
    thread: &mut Thread,
    source: &Value,
    filename: &Text,
    mode: &str,
) -> PyResult<Vec<Value>> {
    let options = Options {
        mode: parse_mode(mode, 0)?,
        ..import::default_options()
    };
    let arena = Arena::default();
    let root = read_tree(thread, &arena, source, filename, &options)?;
    let outcome = minipy_compiler::symbol_tables(&arena, &root);

    let mut rows = Vec::new();
    for table in import::report(thread, outcome, Vec::new(), filename)? {
        let symbols = table.symbols.iter();
        let symbols = symbols.map(|(&name, &flags)| (name.into(), flags.into()));
        let row = [
            (table.kind as u32).into(),
            table.name.into(),
            table.line.into(),
            table.parent.into(),
            Dict::of_constants(symbols).into(),
        ];
        rows.push(Tuple::new(row).into());
    }
    Ok(rows)
}

fn export_tree(thread: &mut Thread, root: &tree::Root, flags: i32, optimize: u8) -> PyResult {
    let tree = tree::export(root, &mut Nodes::new(thread)?)?;
    if optimize == 2 {
        Embedded::DropDocstrings.call(thread, std::slice::from_ref(&tree))?;
    }
    if flags & OPTIMIZED_AST != 0 {
        Embedded::FoldTree.call(thread, &[tree.clone(), u32::from(optimize).into()])?;
    }
    Ok(tree)
}

#[natives]
impl Execution {
    /// Run source or a code object, in the given namespaces or else in the caller's.
    fn exec(
        thread: &mut Thread,
        source: &Value,
        #[named] globals: Maybe<&Value>,
        #[named] locals: Maybe<&Value>,
        #[keyword] closure: Maybe<&Value>,
    ) -> PyResult<()> {
        let namespaces = Namespaces::new(thread, Mode::Exec, globals, locals)?;
        if closure.is_some() && source.exact::<Unit>().is_none() {
            raise!(
                TypeError,
                "closure can only be used when source is a code object"
            );
        }
        let unit = program(thread, source, Mode::Exec)?;
        check_closure(&unit.code, closure)?;
        namespaces.run(thread, unit, closure)?;
        Ok(())
    }

    /// Return the value of an expression, in the given namespaces or else in the caller's.
    fn eval(
        thread: &mut Thread,
        source: &Value,
        #[named] globals: Maybe<&Value>,
        #[named] locals: Maybe<&Value>,
    ) -> PyResult {
        let namespaces = Namespaces::new(thread, Mode::Eval, globals, locals)?;
        let unit = program(thread, source, Mode::Eval)?;
        if !unit.code.body().free_names.is_empty() {
            raise!(
                TypeError,
                "code object passed to eval() may not contain free variables"
            );
        }
        namespaces.run(thread, unit, None)
    }

    /// Compile source or a syntax tree to a code object, or with PyCF_ONLY_AST to a tree.
    #[named]
    #[expect(clippy::too_many_arguments, reason = "this is Python's signature")]
    fn compile(
        thread: &mut Thread,
        source: &Value,
        filename: &Value,
        mode: &str,
        flags: Option<i32>,
        dont_inherit: Option<bool>,
        optimize: Option<i32>,
        #[keyword]
        #[name = "_feature_version"]
        feature_version: Option<i32>,
    ) -> PyResult {
        let filename = codec::from_os(&protocol::os_path(thread, filename)?);
        let flags = flags.unwrap_or(0);
        if flags & !KNOWN_FLAGS != 0 {
            raise!(ValueError, "compile(): unrecognised flags");
        }
        let mut options = import::default_options();
        match optimize.unwrap_or(-1) {
            -1 => {}
            level @ 0..=2 => options.optimize = level as u8,
            _ => raise!(ValueError, "compile(): invalid optimize value"),
        }
        options.mode = parse_mode(mode, flags)?;
        options.flags = CompileFlags::from_bits_truncate(flags as u32);
        if dont_inherit != Some(true) {
            options.flags |= inherited_flags(thread);
        }
        let wants_tree = flags & ONLY_AST != 0;
        options.feature_version = feature_version.filter(|&minor| wants_tree && minor >= 0);

        let arena = Arena::default();
        let root = read_tree(thread, &arena, source, &filename, &options)?;
        if wants_tree {
            return export_tree(thread, &root, flags, options.optimize);
        }
        let mut warnings = Vec::new();
        let outcome = minipy_compiler::compile_tree(&arena, &root, &options, &mut warnings);
        let code = import::report(thread, outcome, warnings, &filename)?;
        Ok(Unit::new(code, Str::new(filename)).into())
    }

    /// Import a module, as the import statement does.
    #[named]
    #[defaults = "fromlist=(), level=0"]
    fn __import__(
        thread: &mut Thread,
        name: &Text,
        globals: Maybe<&Value>,
        _locals: Option<&Value>,
        fromlist: Maybe<&Value>,
        level: Option<i64>,
    ) -> PyResult {
        let Ok(level) = level.unwrap_or(0).try_into() else {
            raise!(ValueError, "level must be >= 0")
        };
        import::import(thread, name, globals, fromlist, level)
    }
}
