//! From the bytes of a source file to running code.

use std::rc::Rc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use minipy_compiler::bytecode::{Code, Position};
use minipy_compiler::{ErrorKind, Options, SyntaxError};

use crate::prelude::*;
use crate::{codec, interp};

pub fn syntax_error(error: SyntaxError, filename: &Text, text: &str) -> PyErr {
    let class = match error.kind {
        ErrorKind::Recursion => return Exc::RecursionError.error(error.message),
        ErrorKind::Indentation => Exc::IndentationError,
        ErrorKind::Tab => Exc::TabError,
        ErrorKind::IncompleteInput => Exc::_IncompleteInputError,
        ErrorKind::Syntax => Exc::SyntaxError,
    };
    let (at, line) = (error.position, |number: u32| {
        text.lines()
            .nth(number.saturating_sub(1) as usize)
            .unwrap_or_default()
    });
    let column = |number, offset: u32| {
        Value::from(
            line(number)
                .get(..offset as usize)
                .unwrap_or(line(number))
                .chars()
                .count()
                + 1,
        )
    };
    let details = [
        ("filename", filename.into()),
        ("lineno", at.line.into()),
        ("offset", column(at.line, at.column)),
        ("text", format!("{}\n", line(at.line)).into()),
        ("end_lineno", at.end_line.into()),
        ("end_offset", column(at.end_line, at.end_column)),
    ];
    let (message, place) = (
        Value::from(error.message),
        Tuple::new(details.iter().map(|(_, value)| value.clone())),
    );
    details.into_iter().fold(
        class
            .with_args([message.clone(), place.into()])
            .with("msg", message),
        |error, (name, value)| error.with(name, value),
    )
}

/// The level that `-O` sets.
pub static OPTIMIZE: AtomicU8 = AtomicU8::new(0);

pub fn default_options() -> Options {
    Options {
        optimize: OPTIMIZE.load(Relaxed),
        ..Options::default()
    }
}

pub fn compile(
    thread: &mut Thread,
    text: &str,
    filename: &Text,
    options: Options,
) -> PyResult<Rc<Code>> {
    let compiled = crate::runtime::profiling::Chore::Compiling
        .doing(|| minipy_compiler::compile(text, &options));
    let compiled = compiled.map_err(|error| syntax_error(error, filename, text))?;
    for warning in compiled.warnings {
        let args = [
            warning.message.as_str().into(),
            Exc::SyntaxWarning.class().into(),
            filename.into(),
            warning.position.line.into(),
        ];
        super::call_in(thread, "warnings", "warn_explicit", &args).map_err(|error| match error
            .is(Exc::SyntaxWarning)
        {
            true => syntax_error(
                SyntaxError {
                    kind: ErrorKind::Syntax,
                    message: warning.message,
                    position: warning.position,
                },
                filename,
                text,
            ),
            false => error,
        })?;
    }
    Ok(compiled.code)
}

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// The name in a comment such as `# coding: latin-1`, which must come before any code and the third line.
fn declared_encoding(bytes: &[u8]) -> Option<String> {
    let head = &bytes[..memchr::memchr_iter(b'\n', bytes)
        .nth(1)
        .unwrap_or(bytes.len())];
    let head = with_plain_newlines(&String::from_utf8_lossy(head));
    let lines = head
        .lines()
        .take(2)
        .map(|line| line.trim_start_matches([' ', '\t', '\x0C']));
    let comments = lines.take_while(|line| line.is_empty() || line.starts_with('#'));
    comments
        .flat_map(|line| {
            line.match_indices("coding")
                .map(|(at, word)| &line[at + word.len()..])
        })
        .find_map(|rest| {
            let rest = rest
                .strip_prefix([':', '='])?
                .trim_start_matches([' ', '\t']);
            let name = rest
                .split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c))
                .next()?;
            (!name.is_empty()).then(|| name.into())
        })
}

/// Source is UTF-8, unless a coding line says otherwise.
pub fn decode_source(thread: &mut Thread, whole: &[u8], filename: &Text) -> PyResult<String> {
    let bytes = whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(whole);
    // Editors add to the name, as in `utf-8-unix`.
    let is_utf8 =
        |name: &String| (name.to_ascii_lowercase().replace('_', "-") + "-").starts_with("utf-8-");
    let declared =
        declared_encoding(bytes).map(|name| if is_utf8(&name) { "utf-8".into() } else { name });
    let (message, line) = match (declared, str::from_utf8(bytes)) {
        _ if bytes.starts_with(BYTE_ORDER_MARK) => {
            ("invalid non-printable character U+FEFF".into(), 1)
        }
        (Some(encoding), _) if encoding != "utf-8" && bytes.len() < whole.len() => {
            (format!("encoding problem: {encoding} with BOM"), 1)
        }
        (None, Ok(text)) => return Ok(with_plain_newlines(text)),
        (None, Err(error)) => {
            let (byte, line) = (
                bytes[error.valid_up_to()],
                bytes[..error.valid_up_to()]
                    .split(|&byte| byte == b'\n')
                    .count(),
            );
            let advice =
                "but no encoding declared; see https://peps.python.org/pep-0263/ for details";
            (
                format!("Non-UTF-8 code starting with '\\x{byte:02x}' on line {line}, {advice}"),
                line as u32,
            )
        }
        (Some(encoding), _) => match codec::decode(thread, bytes, Some(&encoding), None) {
            Ok(text) => return Ok(with_plain_newlines(protocol::plain_str(&text).utf8()?)),
            Err(error) => (protocol::str(thread, error.0.as_value())?.to_string(), 1),
        },
    };
    let error = SyntaxError {
        kind: ErrorKind::Syntax,
        message,
        position: Position {
            line,
            end_line: line,
            ..Position::default()
        },
    };
    Err(syntax_error(
        error,
        filename,
        &String::from_utf8_lossy(bytes),
    ))
}

pub(crate) fn with_plain_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

pub fn run_code(
    thread: &mut Thread,
    code: Rc<Code>,
    filename: &Text,
    globals: Ref<Dict>,
    namespace: Option<Value>,
) -> PyResult {
    if globals.get_str(thread, intern!("__builtins__")).is_none() {
        globals.set_str(
            thread,
            intern!("__builtins__"),
            crate::seams::library::builtins().into(),
        );
    }
    let function = Function::new(
        Unit::new(thread, code, Str::new(filename), globals),
        Captures::default(),
    );
    interp::run_body(thread, &function, namespace)
}
