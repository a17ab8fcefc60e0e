//! Showing exceptions that nothing caught.

use crate::prelude::*;
use crate::stream;

/// How often the same line is shown before the repeats are only counted.
const MAX_REPEATS: usize = 3;

/// As in `[Errno 2] No such file or directory`.
pub fn describe_os_error(error: &std::io::Error) -> String {
    let text = error.to_string();
    error
        .raw_os_error()
        .map_or(text.clone(), |code| format!("[Errno {code}] {}", text.split(" (os error").next().unwrap_or_default()))
}

pub fn print_exception(thread: &mut Thread, exception: &Obj<Exception>) {
    let mut chain = vec![(exception.to_ref(), "")];
    while let Some((last, _)) = chain.last() {
        let earlier = match last.cause.get().to_ref() {
            Some(cause) => Some((cause, "\nThe above exception was the direct cause of the following exception:\n\n")),
            None if last.suppress_context.get() => None,
            None => {
                last.context.get().to_ref().map(|context| {
                    (context, "\nDuring handling of the above exception, another exception occurred:\n\n")
                })
            }
        };
        let Some(earlier) = earlier.filter(|(earlier, _)| !chain.iter().any(|(shown, _)| shown.is(earlier))) else {
            break;
        };
        chain.push(earlier);
    }
    let text: String =
        chain.iter().rev().map(|(exception, link)| traceback(exception) + &summary(thread, exception) + link).collect();
    _ = stream::flush_output();
    eprint!("{text}");
}

pub(crate) fn unraisable(thread: &mut Thread, object: &Value, error: PyErr) {
    eprintln!(
        "Exception ignored while finalizing {}:",
        ops::repr(thread, object).map_or_else(|_| object.type_name(), |text| text.to_string())
    );
    print_exception(thread, &error.0);
}

fn traceback(exception: &Exception) -> String {
    let entries: Vec<_> =
        std::iter::successors(exception.traceback.get().to_ref::<Traceback>(), |entry| entry.next.to_ref()).collect();
    let mut text = String::from(if entries.is_empty() { "" } else { "Traceback (most recent call last):\n" });
    for run in entries.chunk_by(|a, b| a.unit.is(&b.unit) && a.tb_lineno() == b.tb_lineno()) {
        text.extend(run.iter().take(MAX_REPEATS).map(|entry| frame_lines(entry)));
        if let repeats @ 1.. = run.len().saturating_sub(MAX_REPEATS) {
            text += &format!("  [Previous line repeated {repeats} more time{}]\n", if repeats == 1 { "" } else { "s" });
        }
    }
    text
}

fn frame_lines(entry: &Traceback) -> String {
    let (file, number) = (&entry.unit.filename, entry.tb_lineno() as usize);
    let source = std::fs::read(file.as_str()).unwrap_or_default();
    let line = String::from_utf8_lossy(&source)
        .trim_start_matches('\u{feff}')
        .lines()
        .nth(number - 1)
        .map(|line| format!("    {}\n", line.trim()));
    format!("  File \"{file}\", line {number}, in {}\n{}", entry.unit.code.name, line.unwrap_or_default())
}

fn summary(thread: &mut Thread, exception: &Obj<Exception>) -> String {
    let exception = exception.to_value();
    let (place, message) = syntax_details(thread, &exception).unwrap_or_else(|| {
        (
            String::new(),
            ops::str(thread, &exception).map_or_else(|_| "<exception str() failed>".into(), |text| text.to_string()),
        )
    });
    let name = exception.class().full_name(thread);
    let notes = exception
        .own_attribute(thread, intern!("__notes__"))
        .and_then(|notes| ops::collect(thread, &notes).ok())
        .unwrap_or_default();
    let notes: String = notes.iter().map(|note| ops::plain_str(note) + "\n").collect();
    format!(
        "{place}{}{}{message}\n{notes}",
        name.trim_start_matches("__main__."),
        if message.is_empty() { "" } else { ": " }
    )
}

fn syntax_details(thread: &Thread, error: &Value) -> Option<(String, String)> {
    let detail =
        |name| error.own_attribute(thread, Str::intern(name)).filter(|_| error.is_instance(Exc::SyntaxError.class()));
    let [message, file, line] = ["msg", "filename", "text"].map(|name| detail(name).map(|text| ops::plain_str(&text)));
    let [number, start, end] = ["lineno", "offset", "end_offset"].map(|name| detail(name)?.as_i64());
    let (line, start) = (line?, start? as usize);
    let indent = line.len() - line.trim_start().len();
    let carets = start.checked_sub(indent + 1).map(|spaces| {
        format!("    {}{}\n", " ".repeat(spaces), "^".repeat((end.unwrap_or(0) as usize).saturating_sub(start).max(1)))
    });
    Some((
        format!("  File \"{}\", line {}\n    {}\n{}", file?, number?, line.trim(), carets.unwrap_or_default()),
        message?,
    ))
}
