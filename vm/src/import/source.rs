//! From source text to running code.

use std::rc::Rc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use minipy_compiler::Options;
use minipy_compiler::bytecode::Code;
use minipy_compiler::tree::Arena;

use super::diagnostics::{as_file, report_parsing};
use crate::interp;
use crate::prelude::*;
use crate::runtime::profiling::Chore;

/// The level that `-O` sets.
pub static OPTIMIZE: AtomicU8 = AtomicU8::new(0);

pub fn default_options() -> Options {
    Options {
        optimize: OPTIMIZE.load(Relaxed),
        max_int_digits: MAX_DIGITS.load(Relaxed),
        ..Options::default()
    }
}

pub fn compile(
    thread: &mut Thread,
    text: &str,
    filename: &Text,
    options: Options,
) -> PyResult<Rc<Code>> {
    let mut warnings = Vec::new();
    let mut outcome = Chore::Parsing.doing(|| {
        let arena = Arena::default();
        let root = minipy_compiler::parse(&arena, text, &options, &mut warnings)?;
        minipy_compiler::compile_tree(&arena, &root, &options, &mut warnings)
    });
    // The file may have another encoding, which has been undone here.
    if let Err(error) = &mut outcome
        && error.text.is_none()
        && as_file(filename).is_some()
    {
        let line = text.lines().nth(error.line.max(1) as usize - 1);
        error.text = line.map(|line| format!("{line}\n"));
    }
    report_parsing(thread, outcome, warnings, text, filename)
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
    let unit = Unit::new(code, Str::new(filename));
    let function = Function::new(thread, unit, globals, Captures::default());
    interp::run_body(thread, &function, namespace)
}
