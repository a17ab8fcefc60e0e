//! What is asked of source that is typed at a prompt.

use ruff_python_ast::{Mod, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::source::Source;
use crate::{CompileFlags, ErrorKind, Mode, Options, SyntaxError};

/// Tells input that more lines could complete from input that is wrong, if the options ask for that.
pub(super) fn check(
    source: &Source,
    tree: &Mod,
    options: &Options,
    outcome: Result<(), SyntaxError>,
) -> Result<(), SyntaxError> {
    let statements = tree.as_module().map_or(&[][..], |module| &module.body);
    let is_unfinished = || match &outcome {
        Ok(()) => {
            options.flags.contains(CompileFlags::DONT_IMPLY_DEDENT)
                && is_in_block(source, statements, options.mode)
        }
        Err(error) => has_run_out(source, error),
    };
    if options.flags.contains(CompileFlags::ALLOW_INCOMPLETE_INPUT) && is_unfinished() {
        return Err(source.error_of(ErrorKind::IncompleteInput, end(source), "incomplete input"));
    }
    outcome?;
    let is_on_new_line =
        |pair: &&[Stmt]| !source.text[TextRange::new(pair[0].end(), pair[1].start())].contains(';');
    match statements
        .windows(2)
        .filter(|_| options.mode == Mode::Single)
        .find(is_on_new_line)
    {
        Some(pair) => Err(source.error(
            TextRange::empty(pair[0].end()),
            "multiple statements found while compiling a single statement",
        )),
        None => Ok(()),
    }
}

fn end(source: &Source) -> TextRange {
    TextRange::empty(TextSize::of(source.text))
}

/// Only an empty line ends a block.
fn is_in_block(source: &Source, statements: &[Stmt], mode: Mode) -> bool {
    let last_line = source.text.rsplit('\n').next().unwrap_or_default();
    let is_compound = statements.last().is_some_and(|last| {
        use Stmt::{ClassDef, For, FunctionDef, If, Match, Try, While, With};
        matches!(
            last,
            ClassDef(_) | For(_) | FunctionDef(_) | If(_) | Match(_) | Try(_) | While(_) | With(_)
        )
    });
    is_compound
        && !last_line.is_empty()
        && (mode == Mode::Single || last_line.starts_with([' ', '\t']))
}

fn has_run_out(source: &Source, error: &SyntaxError) -> bool {
    let is_blank = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
    let mut rest = source
        .text
        .split('\n')
        .skip((error.position.line as usize).saturating_sub(1));
    let is_at_end = rest.next().is_none_or(|line| {
        line.get(error.position.column as usize..)
            .is_none_or(is_blank)
    }) && rest.all(is_blank);
    let says = |words: &[&str]| words.iter().any(|words| error.message.contains(words));
    let (at, end) = (error.position, source.position(end(source)));
    says(&[
        "was never closed",
        "unterminated triple-quoted",
        "unexpected EOF",
    ]) || says(&[
        "expected an indented block",
        "expected 'except' or 'finally'",
    ]) && is_at_end
        || (at.line, at.column) == (end.line, end.column)
}
