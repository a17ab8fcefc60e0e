//! The prompt on a terminal. This edits the text, and `_minipy.repl` runs it.

mod keys;

use std::borrow::Cow;
use std::cell::RefCell;

use minipy_vm::prelude::*;
use minipy_vm::runtime::lock::Unlocked;
use minipy_vm::{Late, import};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::{ColorMode, CompletionType, Config, Context, Editor, Event, EventHandler, Helper};

const HISTORY_LENGTH: usize = 1000;

/// What ended the conversation. It waits here because no value may pass through code that runs without the lock.
static RAISED: Late<Option<PyErr>> = Late::new();

/// Other threads run while the user types, so the lock is taken only for each call of Python code.
struct Console<'a, 't>(RefCell<&'a mut Unlocked<'t>>);

fn texts_of(thread: &mut Thread, answer: &Value) -> PyResult<Vec<String>> {
    let values = match answer.exact::<List>() {
        Some(_) => protocol::collect(thread, answer)?,
        None if answer.is_none() => Vec::new(),
        None => vec![answer.clone()],
    };
    Ok(values
        .iter()
        .map(|text| protocol::plain_str(text).to_string())
        .collect())
}

impl Console<'_, '_> {
    /// Calls a function that gives a string, a list of them or `None`. `None` here means that it raised.
    fn call(&self, function: &str, argument: Option<&str>) -> Option<Vec<String>> {
        self.0.borrow_mut().locked(|thread| {
            let argument = argument.map(Value::from);
            let answer =
                import::call_internal(thread, "repl", &[function], Args::new(argument.as_slice()));
            match answer.and_then(|answer| texts_of(thread, &answer)) {
                Ok(texts) => Some(texts),
                Err(error) => {
                    RAISED.replace(Some(error));
                    None
                }
            }
        })
    }
}

impl Completer for &Console<'_, '_> {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..cursor]
            .trim_end_matches(|c: char| c.is_alphanumeric() || "._".contains(c))
            .len();
        let choices = self.call("complete", Some(&line[start..cursor]));
        Ok((start, choices.unwrap_or_default()))
    }
}

impl rustyline::hint::Hinter for &Console<'_, '_> {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for &Console<'_, '_> {
    fn highlight<'l>(&self, text: &'l str, _cursor: usize) -> Cow<'l, str> {
        text.replace('\t', keys::SHOWN_INDENT).into()
    }
}

impl rustyline::validate::Validator for &Console<'_, '_> {}
impl Helper for &Console<'_, '_> {}

pub fn converse(thread: &mut Thread) -> PyResult<()> {
    let outcome =
        thread.blocking_between_calls(|unlocked| read_and_run(&Console(RefCell::new(unlocked))));
    outcome.map_err(|error| Exc::OSError.error(error.to_string()))?;
    match RAISED.take() {
        Some(error) => Err(error),
        None => Ok(()),
    }
}

fn read_and_run(console: &Console) -> rustyline::Result<()> {
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .max_history_size(HISTORY_LENGTH)?;
    // The highlighter adds no colour, and must always run.
    let config = config
        .color_mode(ColorMode::Forced)
        .tab_stop(keys::SHOWN_INDENT.len() as u8)
        .build();
    let mut editor = Editor::with_history(config.clone(), MemHistory::with_config(&config))?;
    editor.set_helper(Some(console));
    editor.bind_sequence(
        Event::Any,
        EventHandler::Conditional(Box::new(keys::PythonKeys)),
    );
    for entry in console.call("history", None).unwrap_or_default() {
        editor.add_history_entry(keys::with_margins(&entry))?;
    }
    while let Some(prompt) = console.call("prompt", None) {
        match editor.readline(&prompt.concat()) {
            Ok(typed) => {
                let source = keys::without_margins(&typed);
                editor.add_history_entry(keys::with_margins(source.trim_end()))?;
                if console.call("respond", Some(&source)).is_none() {
                    break;
                }
            }
            Err(ReadlineError::Interrupted) => eprintln!("KeyboardInterrupt"),
            Err(ReadlineError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                eprintln!("The input is not UTF-8.")
            }
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
