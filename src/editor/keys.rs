//! Enter, Tab and Backspace, for a statement of several lines that is edited as one text.

use minipy_compiler::{CompileFlags, ErrorKind, Mode, Options};
use rustyline::{
    Cmd, ConditionalEventHandler, Event, EventContext, KeyCode, KeyEvent, Modifiers, Movement,
    RepeatCount,
};

/// The editor has no prompt for later lines, so theirs is part of the text. Its no-break space tells
/// it from anything that is typed.
const MARGIN: &str = "...\u{A0}";
/// While it is edited, a level is one character, so that one Backspace removes it.
const INDENT: &str = "\t";
pub const SHOWN_INDENT: &str = "    ";

pub fn with_margins(source: &str) -> String {
    source.replace('\n', &format!("\n{MARGIN}"))
}

pub fn without_margins(typed: &str) -> String {
    let spaced = |piece: &str| {
        let rest = piece.trim_start_matches([' ', '\t']);
        piece[..piece.len() - rest.len()].replace(INDENT, SHOWN_INDENT) + rest
    };
    typed.split(MARGIN).map(spaced).collect()
}

/// A line of blanks ends a block, as an empty one does.
fn is_unfinished(source: &str) -> bool {
    let source = source.trim_end_matches([' ', '\t']);
    let flags = CompileFlags::DONT_IMPLY_DEDENT | CompileFlags::ALLOW_INCOMPLETE_INPUT;
    let options = Options {
        mode: Mode::Single,
        flags,
        ..Options::default()
    };
    let problem = |source: &str| {
        minipy_compiler::compile(source, &options)
            .err()
            .map(|error| error.kind)
    };
    problem(source) == Some(ErrorKind::IncompleteInput)
        && matches!(
            problem(&format!("{source}\n")),
            None | Some(ErrorKind::IncompleteInput)
        )
}

pub struct PythonKeys;

impl ConditionalEventHandler for PythonKeys {
    fn handle(
        &self,
        event: &Event,
        _: RepeatCount,
        _: bool,
        context: &EventContext,
    ) -> Option<Cmd> {
        let (before, after) = context.line().split_at(context.pos());
        let whole_line = before.rsplit('\n').next()?;
        let line = whole_line.trim_start_matches(MARGIN);
        let indentation = &line[..line.len() - line.trim_start().len()];
        match *event.get(0)? {
            KeyEvent(KeyCode::Enter, Modifiers::NONE)
            | KeyEvent(KeyCode::Char('J'), Modifiers::CTRL) => {
                if !after.contains('\n') && !is_unfinished(&without_margins(context.line())) {
                    return Some(Cmd::AcceptLine);
                }
                let opens_block = line.trim_end().ends_with(':');
                let deeper = if opens_block { INDENT } else { "" };
                Some(Cmd::Insert(1, format!("\n{MARGIN}{indentation}{deeper}")))
            }
            KeyEvent(KeyCode::Tab, Modifiers::NONE) if line == indentation => {
                Some(Cmd::Insert(1, INDENT.into()))
            }
            KeyEvent(KeyCode::Backspace, Modifiers::NONE) if whole_line == MARGIN => {
                Some(Cmd::Kill(Movement::BeginningOfLine))
            }
            _ => None,
        }
    }
}
