//! The compiler's errors and warnings, as Python's.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use minipy_compiler::{CompileError, ErrorKind, Stage, Warning};

use super::embedded::Embedded;
use crate::prelude::*;

/// The attributes that place a `SyntaxError`, in the order of its second argument.
const PLACE: [&str; 6] = [
    "filename",
    "lineno",
    "offset",
    "text",
    "end_lineno",
    "end_offset",
];

pub fn syntax_error(error: &CompileError, filename: &Text) -> PyErr {
    let message = error.message.as_str();
    let class = match error.kind {
        ErrorKind::Recursion => return Exc::RecursionError.error(message),
        ErrorKind::Value => return Exc::ValueError.error(message),
        ErrorKind::Type => return Exc::TypeError.error(message),
        ErrorKind::Indentation => Exc::IndentationError,
        ErrorKind::Tab => Exc::TabError,
        ErrorKind::IncompleteInput => Exc::_IncompleteInputError,
        ErrorKind::Syntax => Exc::SyntaxError,
    };
    let text = match (error.stage, &error.text) {
        (Stage::Lexer, text) => text.clone(),
        (_, Some(text)) if text.ends_with('\n') => Some(text.clone()),
        (_, text) => line_of_file(filename, error.line).or(text.clone()),
    };
    let place = [
        filename.into(),
        error.line.into(),
        error.offset.into(),
        text.into(),
        error.end_line.into(),
        error.end_offset.into(),
    ];
    match error.stage {
        // CPython adds their place only after making these.
        Stage::Analysis => with_place(class.error(message), message, place),
        _ => placed_error(class, message, place),
    }
}

/// A `SyntaxError` as its constructor makes it from a message and a place.
pub fn placed_error(class: Exc, message: &str, place: [Value; 6]) -> PyErr {
    let error = class.with_args([message.into(), Tuple::new(place.clone()).into()]);
    with_place(error, message, place)
}

fn with_place(mut error: PyErr, message: &str, place: [Value; 6]) -> PyErr {
    for (name, value) in PLACE.into_iter().zip(place) {
        error = error.with(name, value);
    }
    error.with("msg", message)
}

/// The path, if the name is that of a plain file and not one such as `<string>`.
pub(super) fn as_file(filename: &Text) -> Option<&Path> {
    let path = Path::new(OsStr::from_bytes(filename.as_bytes()));
    path.is_file().then_some(path)
}

fn line_of_file(filename: &Text, line: i32) -> Option<String> {
    let contents = std::fs::read(as_file(filename)?).ok()?;
    let line = contents
        .split_inclusive(|&byte| byte == b'\n')
        .nth(usize::try_from(line).ok()?.checked_sub(1)?)?;
    let line = String::from_utf8_lossy(line);
    Some(line.trim_start_matches('\u{FEFF}').replace("\r\n", "\n"))
}

/// Issues the warnings of a compilation, and then gives its outcome.
pub(crate) fn report<T>(
    thread: &mut Thread,
    outcome: Result<T, Box<CompileError>>,
    warnings: Vec<Warning>,
    filename: &Text,
) -> PyResult<T> {
    for warning in warnings {
        let category = if warning.is_deprecation {
            Exc::DeprecationWarning
        } else {
            Exc::SyntaxWarning
        };
        let args = [
            warning.message.into(),
            category.class().into(),
            filename.into(),
            warning.as_error.line.into(),
        ];
        match Embedded::WarnExplicit.call(thread, &args) {
            Err(error) if error.is(category) => {
                return Err(syntax_error(&warning.as_error, filename));
            }
            issued => issued?,
        };
    }
    outcome.map_err(|error| syntax_error(&error, filename))
}

/// As [`report`], but lets `traceback` try the source with keywords in place of names like them.
pub(crate) fn report_parsing<T>(
    thread: &mut Thread,
    outcome: Result<T, Box<CompileError>>,
    warnings: Vec<Warning>,
    text: &str,
    filename: &Text,
) -> PyResult<T> {
    let is_unparsed = matches!(&outcome, Err(error) if error.stage == Stage::Parser);
    match report(thread, outcome, warnings, filename) {
        Err(error) if is_unparsed && error.is(Exc::SyntaxError) => {
            // It reads a file for itself.
            let source = match as_file(filename) {
                Some(_) => Value::NONE,
                None => format!("{}\n", text.trim_end_matches('\n')).into(),
            };
            Err(error.with("_metadata", Tuple::new([0.into(), 0.into(), source])))
        }
        reported => reported,
    }
}
