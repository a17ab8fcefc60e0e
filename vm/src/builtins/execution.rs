//! `compile`, `exec`, `eval` and `__import__`.

use minipy_compiler::bytecode::CodeFlags;
use minipy_compiler::{CompileFlags, Mode, Options};

use crate::prelude::*;
use crate::{codec, import, interp};

pub(super) struct Execution;

const ONLY_AST: i32 = 0x400;
/// Every flag that CPython's `compile` accepts.
const KNOWN_FLAGS: i32 = 0x1FE_F610;

fn source_text(
    thread: &mut Thread,
    source: &Value,
    filename: &Text,
    function: &str,
) -> PyResult<String> {
    if let Some(text) = source.downcast::<Str>() {
        return Ok(import::with_plain_newlines(text.utf8()?));
    }
    let Ok(bytes) = as_bytes(thread, source).map(Vec::from) else {
        raise!(
            TypeError,
            "{function}() arg 1 must be a string, bytes or {} object",
            if function == "compile" { "AST" } else { "code" }
        )
    };
    import::decode_source(thread, &bytes, filename)
}

fn inherited_flags(thread: &Thread) -> CompileFlags {
    let flags = thread
        .visible_frames()
        .next()
        .map(|frame| frame.unit().code.flags & CodeFlags::FUTURE_ANNOTATIONS);
    CompileFlags::from_bits_truncate(flags.unwrap_or_default().bits())
}

fn run(
    thread: &mut Thread,
    source: &Value,
    mode: Mode,
    globals: Option<&Value>,
    locals: Option<&Value>,
    closure: Option<&Value>,
) -> PyResult {
    let (function, caller) = (
        if mode == Mode::Eval { "eval" } else { "exec" },
        thread.visible_frames().next(),
    );
    let locals = locals.cloned().or_else(|| {
        caller
            .filter(|_| globals.is_none())
            .map(|frame| frame.locals(thread))
    });
    let Some(globals) = globals.map_or_else(
        || caller.map(|frame| frame.unit().globals.clone()),
        Value::to_ref,
    ) else {
        raise!(
            TypeError,
            "{function}() globals must be a dict, not {}",
            Value::from(globals.cloned()).type_name()
        )
    };
    if let Some(other) = locals.as_ref().filter(|locals| {
        locals
            .class()
            .lookup(thread, intern!("__getitem__"))
            .is_none()
    }) {
        raise!(
            TypeError,
            "locals must be a mapping or None, not {}",
            other.type_name()
        );
    }
    let (code, filename) = match source.exact::<Unit>() {
        Some(unit) => (unit.code.clone(), unit.filename.clone()),
        None if closure.is_some() => raise!(
            TypeError,
            "closure can only be used when source is a code object"
        ),
        None => {
            let text = source_text(thread, source, Text::new("<string>"), function)?;
            let text = if mode == Mode::Eval {
                text.trim_start_matches([' ', '\t'])
            } else {
                &text
            };
            let options = Options {
                mode,
                flags: inherited_flags(thread),
                ..import::default_options()
            };
            (
                import::compile(thread, text, Text::new("<string>"), options)?,
                Str::new("<string>"),
            )
        }
    };
    let cells = closure.and_then(Value::exact::<Tuple>).filter(|cells| {
        cells
            .iter()
            .all(|cell| cell.exact::<CellObject>().is_some())
    });
    match (code.body().free_names.len(), closure) {
        (0, Some(_)) => raise!(TypeError, "cannot use a closure with this code object"),
        (wanted, _) if wanted != cells.map_or(0, |cells| cells.len()) => {
            raise!(
                TypeError,
                "code object requires a closure of exactly length {wanted}"
            )
        }
        _ => {}
    }
    if globals.get_str(thread, intern!("__builtins__")).is_none() {
        let builtins = caller.map_or(super::namespace().to_value(), |frame| {
            frame.unit().builtins.clone()
        });
        globals.set_str(thread, intern!("__builtins__"), builtins);
    }
    let namespace = locals
        .or(Some(globals.to_value()))
        .filter(|locals| !locals.is(globals.as_value()) || !locals.class().is_built_in);
    let body = Function::new(
        Unit::new(thread, code, filename, globals),
        Captures {
            closure: cells.into(),
            ..Captures::default()
        },
    );
    interp::run_body(thread, &body, namespace)
}

#[natives]
impl Execution {
    fn exec(
        thread: &mut Thread,
        source: &Value,
        #[named] globals: Maybe<&Value>,
        #[named] locals: Maybe<&Value>,
        #[keyword] closure: Maybe<&Value>,
    ) -> PyResult<()> {
        run(thread, source, Mode::Exec, globals, locals, closure).map(drop)
    }

    fn eval(
        thread: &mut Thread,
        source: &Value,
        #[named] globals: Maybe<&Value>,
        #[named] locals: Maybe<&Value>,
    ) -> PyResult {
        run(thread, source, Mode::Eval, globals, locals, None)
    }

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
        _feature_version: Option<i32>,
    ) -> PyResult {
        let (filename, flags) = (
            codec::from_os(&protocol::os_path(thread, filename)?),
            flags.unwrap_or(0),
        );
        let mode = match mode {
            _ if flags & !KNOWN_FLAGS != 0 => raise!(ValueError, "compile(): unrecognised flags"),
            "exec" => Mode::Exec,
            "eval" => Mode::Eval,
            "single" => Mode::Single,
            _ => raise!(
                ValueError,
                "compile() mode must be 'exec', 'eval' or 'single'"
            ),
        };
        let optimize = match optimize.unwrap_or(-1) {
            -1 => import::default_options().optimize,
            level @ 0..=2 => level as u8,
            _ => raise!(ValueError, "compile(): invalid optimize value"),
        };
        let inherited = if dont_inherit == Some(true) {
            CompileFlags::empty()
        } else {
            inherited_flags(thread)
        };
        let options = Options {
            mode,
            optimize,
            flags: CompileFlags::from_bits_truncate(flags as u32) | inherited,
        };
        let is_tree = source.class().lookup(thread, intern!("_fields")).is_some();
        let (text, positions) = match (is_tree, flags & ONLY_AST != 0) {
            (true, true) => return Ok(source.clone()),
            (true, false) => tree_source(thread, source, mode)?,
            (false, false) => (
                source_text(thread, source, &filename, "compile")?,
                Vec::new(),
            ),
            (false, true) => {
                let text = source_text(thread, source, &filename, "compile")?;
                return import::call_in(
                    thread,
                    "_syntax",
                    "parse",
                    &[text.into(), filename.into(), (mode as usize).into()],
                );
            }
        };
        let mut code = import::compile(thread, &text, &filename, options)?;
        if is_tree {
            code = code.relocated(&positions).into();
        }
        Ok(Unit::new(thread, code, Str::new(filename), Dict::new()).into())
    }

    #[named]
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

/// A syntax tree is compiled by way of its text. The numbers are the lines that the text's stand for.
fn tree_source(thread: &mut Thread, tree: &Value, mode: Mode) -> PyResult<(String, Vec<u32>)> {
    let answer = import::call_in(
        thread,
        "_ast",
        "_source_of",
        &[tree.clone(), (mode as usize).into()],
    )?;
    let parts = protocol::unpack(thread, &answer, 2, None)?;
    Ok((
        protocol::plain_str(&parts[0]).utf8()?.into(),
        protocol::collect(thread, &parts[1])?
            .iter()
            .map(|line| line.as_i64().unwrap_or(0) as u32)
            .collect(),
    ))
}
