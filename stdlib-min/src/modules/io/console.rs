//! `print` and `input`.

use minipy_vm::codec::Encoding;
use minipy_vm::format::float_repr;
use minipy_vm::prelude::*;
use minipy_vm::runtime::stream;

use super::any_stream::{invoke, unless_overridden};
use super::text::{Ending, TextFile};

/// A longer string is cheaper to write by itself than to copy into a line.
const LONGEST_COPIED: usize = 1024;

/// What one call of `print` shows.
struct Line<'a> {
    values: &'a [Value],
    separator: &'a Value,
    end: &'a Value,
}

/// Adds the encoded text of a value, if that is known without a call.
#[inline]
fn encode_plainly(encoding: Encoding, bytes: &mut Vec<u8>, value: &Value) -> Option<()> {
    if let Some(int) = value.small_int() {
        bytes.extend_from_slice(itoa::Buffer::new().format(int).as_bytes());
    } else if let Some(float) = value.exact_float() {
        bytes.extend_from_slice(float_repr(float).as_bytes());
    } else {
        let text = value
            .exact::<Str>()
            .filter(|text| text.len() < LONGEST_COPIED)?;
        bytes.extend_from_slice(encoding.verbatim(text)?);
    }
    Some(())
}

impl Line<'_> {
    #[inline]
    fn encode_plainly(&self, encoding: Encoding, bytes: &mut Vec<u8>) -> Option<()> {
        for (index, value) in self.values.iter().enumerate() {
            if index > 0 {
                encode_plainly(encoding, bytes, self.separator)?;
            }
            encode_plainly(encoding, bytes, value)?;
        }
        encode_plainly(encoding, bytes, self.end)
    }

    /// The line as one string, if the file cannot tell that from its pieces. An unbuffered file then
    /// makes one system call.
    fn joined_for(&self, file: &TextFile) -> Option<TextBuf> {
        let mut bytes = Vec::new();
        self.encode_plainly(file.plain_encoding()?, &mut bytes)?;
        TextBuf::from_bytes(bytes)
    }

    fn write_in_pieces(&self, thread: &mut Thread, file: &Value) -> PyResult<()> {
        for (index, value) in self.values.iter().enumerate() {
            if index > 0 {
                stream::write(thread, file, self.separator)?;
            }
            let text = protocol::str(thread, value)?;
            stream::write(thread, file, text.as_value())?;
        }
        stream::write(thread, file, self.end)
    }
}

/// One of the streams in `sys`, which `input` cannot do without.
fn required_stream(thread: &mut Thread, name: Name) -> PyResult {
    let file = stream::current(thread, name)?;
    if file.is_none() {
        raise!(RuntimeError, "lost sys.{name}");
    }
    Ok(file)
}

fn is_flushed(thread: &Thread, file: &Value) -> bool {
    unless_overridden::<TextFile>(thread, file, intern!("flush"))
        .is_some_and(|file| file.is_flushed(thread))
}

fn without_ending(line: &Value) -> PyResult {
    if let Some(text) = line.downcast::<Str>().filter(|text| !text.is_empty()) {
        return Ok(text.strip_suffix('\n').unwrap_or(text).into());
    }
    match line.downcast::<Bytes>().map(|bytes| &bytes.0[..]) {
        Some(bytes @ [_, ..]) => Ok(bytes.strip_suffix(b"\n").unwrap_or(bytes).into()),
        None if line.downcast::<Str>().is_none() => {
            raise!(TypeError, "object.readline() returned non-string")
        }
        _ => raise!(EOFError, "EOF when reading a line"),
    }
}

pub struct Console;

#[natives(leaf(io))]
impl Console {
    /// Write the values to a stream, by default sys.stdout, with `sep` between them and `end` after.
    #[leaf]
    #[defaults = "sep=' ', end='\\n', flush=False"]
    fn print(
        thread: &mut Thread,
        #[name = "args"] values: &[Value],
        #[keyword] sep: Maybe<&Value>,
        #[keyword] end: Maybe<&Value>,
        #[keyword] file: Maybe<&Value>,
        #[keyword] flush: Option<bool>,
    ) -> PyResult<()> {
        let file = match file {
            Some(file) => file.clone(),
            None => stream::current(thread, intern!("stdout"))?,
        };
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

        let space = intern!(" ").view();
        let newline = intern!("\n").view();
        let line = Line {
            values,
            separator: sep.unwrap_or(&space),
            end: end.unwrap_or(&newline),
        };
        let flushes = flush == Some(true);
        let native = unless_overridden::<TextFile>(thread, &file, intern!("write"));
        if !flushes
            && let Some(native) = native
            && native.hold_back(thread, |encoding, bytes| {
                line.encode_plainly(encoding, bytes)
            })
        {
            return Ok(());
        }

        thread.leave_leaf()?;
        match native.and_then(|native| line.joined_for(native)) {
            Some(whole) => stream::write(thread, &file, &whole.into())?,
            None => line.write_in_pieces(thread, &file)?,
        }
        if flushes {
            invoke(thread, &file, intern!("flush"))?;
        }
        Ok(())
    }

    /// Show the prompt, and return a line of sys.stdin without its ending.
    #[leaf]
    fn input(thread: &mut Thread, prompt: Option<&Value>) -> PyResult {
        let source = required_stream(thread, intern!("stdin"))?;
        let output = required_stream(thread, intern!("stdout"))?;
        let errors = required_stream(thread, intern!("stderr"))?;
        if prompt.is_none()
            && is_flushed(thread, &output)
            && is_flushed(thread, &errors)
            && let Some(source) =
                unless_overridden::<TextFile>(thread, &source, intern!("readline"))
            && let Some(line) = source.decoded_line(Ending::Dropped)
        {
            return Ok(line);
        }

        // As in CPython, a stream that cannot be flushed does not stop the reading.
        thread.leave_leaf()?;
        invoke(thread, &errors, intern!("flush")).ok();
        if let Some(prompt) = prompt {
            let prompt = protocol::str(thread, prompt)?;
            stream::write(thread, &output, prompt.as_value())?;
        }
        invoke(thread, &output, intern!("flush")).ok();
        without_ending(&invoke(thread, &source, intern!("readline"))?)
    }
}
