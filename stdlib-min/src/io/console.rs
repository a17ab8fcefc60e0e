//! `print` and `input`.

use minipy_vm::prelude::*;
use minipy_vm::runtime::stream;

use super::text::TextFile;

/// The file, if this method of it is `TextIOWrapper`'s own.
fn text_file<'a>(thread: &Thread, file: &'a Value, method: Name) -> Option<&'a Obj<TextFile>> {
    file.downcast()
        .filter(|_| file.class().is_built_in && file.own_attribute(thread, method).is_none())
}

/// Adds the text of a value, if that is known without a call, and is the same in any encoding that extends ASCII.
fn push_plain(bytes: &mut Vec<u8>, value: &Value) -> Option<()> {
    match (value.small_int(), value.exact_float()) {
        (Some(int), _) => bytes.extend_from_slice(itoa::Buffer::new().format(int).as_bytes()),
        (_, Some(float)) => {
            bytes.extend_from_slice(minipy_vm::builtins::float_repr(float).as_bytes())
        }
        _ => bytes.extend_from_slice(
            value
                .exact::<Str>()
                .filter(|text| text.is_narrow() && text.len() < 1024)?
                .as_bytes(),
        ),
    }
    Some(())
}

pub struct Console;

#[natives(leaf(io))]
impl Console {
    #[leaf]
    fn print(
        thread: &mut Thread,
        values: &[Value],
        #[keyword] sep: Maybe<&Value>,
        #[keyword] end: Maybe<&Value>,
        #[keyword] file: Maybe<&Value>,
        #[keyword] flush: Option<bool>,
    ) -> PyResult<()> {
        let file = file
            .cloned()
            .map_or_else(|| stream::current(thread, intern!("stdout")), Ok)?;
        if file.is_none() {
            return Ok(());
        }
        for (name, given) in [("sep", sep), ("end", end)] {
            if let Some(other) = given.filter(|text| text.downcast::<Str>().is_none()) {
                raise!(
                    TypeError,
                    "{name} must be None or a string, not {}",
                    other.type_name()
                );
            }
        }
        let (space, newline) = (intern!(" ").view(), intern!("\n").view());
        let (sep, end, flushes) = (
            sep.unwrap_or(&space),
            end.unwrap_or(&newline),
            flush == Some(true),
        );
        let line = |bytes: &mut Vec<u8>| {
            for (index, value) in values.iter().enumerate() {
                if index > 0 {
                    push_plain(bytes, sep)?;
                }
                push_plain(bytes, value)?;
            }
            push_plain(bytes, end)
        };
        let native = text_file(thread, &file, intern!("write"));
        if !flushes && native.is_some_and(|file| file.buffer_only(thread, line)) {
            return Ok(());
        }
        thread.leave_leaf()?;
        // Nothing can tell one write from several, and an unbuffered file makes one system call of it.
        let mut whole = Vec::new();
        if let Some(whole) = native
            .and_then(|_| line(&mut whole))
            .and_then(|()| str::from_utf8(&whole).ok())
        {
            stream::write(thread, &file, &whole.into())?;
        } else {
            for (index, value) in values.iter().enumerate() {
                (index > 0)
                    .then(|| stream::write(thread, &file, sep))
                    .transpose()?;
                let text = protocol::str(thread, value)?;
                stream::write(thread, &file, text.as_value())?;
            }
            stream::write(thread, &file, end)?;
        }
        if flushes {
            protocol::call_method(thread, &file, intern!("flush"), &[]).map(drop)
        } else {
            Ok(())
        }
    }

    #[leaf]
    fn input(thread: &mut Thread, prompt: Option<&Value>) -> PyResult {
        let (file, output) = (
            stream::current(thread, intern!("stdin"))?,
            stream::current(thread, intern!("stdout"))?,
        );
        if prompt.is_none()
            && text_file(thread, &output, intern!("flush"))
                .is_some_and(|output| output.is_flushed(thread))
            && let Some(line) = text_file(thread, &file, intern!("readline"))
                .and_then(|file| file.buffered_line(thread, false))
        {
            return Ok(line);
        }
        thread.leave_leaf()?;
        prompt
            .map(|prompt| {
                Self::print(
                    thread,
                    std::slice::from_ref(prompt),
                    None,
                    Some(&"".into()),
                    None,
                    None,
                )
            })
            .transpose()?;
        // As in CPython, a stream that cannot be flushed does not stop the reading.
        _ = stream::flush(thread, intern!("stdout"));
        match protocol::plain_str(&protocol::call_method(
            thread,
            &file,
            intern!("readline"),
            &[],
        )?) {
            line if line.is_empty() => raise!(EOFError, "EOF when reading a line"),
            line => Ok(line.strip_suffix('\n').unwrap_or(&line).into()),
        }
    }
}
