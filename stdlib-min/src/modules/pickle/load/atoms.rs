//! Reading numbers, strings and bytes.

use minipy_vm::prelude::*;
use minipy_vm::{codec, import};

use super::Machine;
use crate::modules::pickle::buffer::view_is;
use crate::modules::pickle::cannot_unpickle;
use crate::modules::pickle::format::op;

fn parse_int(thread: &mut Thread, line: &[u8]) -> PyResult {
    // CPython reads it as a C string.
    let digits = &line[..memchr::memchr(0, line).unwrap_or(line.len())];
    match str::from_utf8(digits).map(str::parse::<i64>) {
        Ok(Ok(int)) => Ok(int.into()),
        _ => protocol::call(thread, &Int::class().view(), &[digits.into()]),
    }
}

impl Machine<'_> {
    /// The next line, which must not be empty.
    pub(super) fn word(&mut self, thread: &mut Thread) -> PyResult<&[u8]> {
        match self.input.line(thread)? {
            [] => cannot_unpickle!("pickle data was truncated"),
            line => Ok(line),
        }
    }

    pub(super) fn decimal(&mut self, thread: &mut Thread, opcode: u8) -> PyResult {
        match (opcode, self.word(thread)?) {
            (op::INT, b"00") => Ok(Value::FALSE),
            (op::INT, b"01") => Ok(Value::TRUE),
            (op::LONG, [digits @ .., b'L']) | (_, digits) => parse_int(thread, digits),
        }
    }

    pub(super) fn decimal_index(&mut self, thread: &mut Thread) -> PyResult<i64> {
        let digits = self.word(thread)?;
        let int = parse_int(thread, digits)?;
        protocol::index(thread, &int)
    }

    /// Reads a size of four bytes that has a sign.
    fn signed_size(&mut self, thread: &mut Thread, subject: &str) -> PyResult<usize> {
        match i32::from_le_bytes(self.input.array(thread)?).try_into() {
            Ok(size) => Ok(size),
            Err(_) => cannot_unpickle!("{subject} pickle has negative byte count"),
        }
    }

    pub(super) fn long(&mut self, thread: &mut Thread, opcode: u8) -> PyResult {
        let size = match opcode {
            op::LONG1 => self.size::<1>(thread, "LONG")?,
            _ => self.signed_size(thread, "LONG")?,
        };
        Ok(IBig::from_le_bytes(self.input.bytes(thread, size)?).into())
    }

    pub(super) fn text_float(&mut self, thread: &mut Thread) -> PyResult {
        let text = codec::from_latin1(self.word(thread)?);
        let Ok(float) = text.parse::<f64>() else {
            raise!(ValueError, "could not convert string to float")
        };
        if float.is_infinite() && text.contains(|character: char| character.is_ascii_digit()) {
            raise!(
                OverflowError,
                "value too large to convert to float: '{text}'"
            );
        }
        Ok(float.into())
    }

    #[inline]
    pub(super) fn text<const N: usize>(&mut self, thread: &mut Thread) -> PyResult {
        let size = self.size::<N>(thread, "BINUNICODE")?;
        let bytes = self.input.bytes(thread, size)?;
        match Text::from_bytes(bytes) {
            Some(text) => Ok(text.into()),
            None => codec::decode(thread, bytes, Some("utf-8"), Some("surrogatepass")),
        }
    }

    pub(super) fn escaped_text(&mut self, thread: &mut Thread) -> PyResult {
        let line = self.input.line(thread)?;
        if !line.contains(&b'\\') {
            return Ok(codec::from_latin1(line).into());
        }
        codec::decode(thread, line, Some("raw-unicode-escape"), None)
    }

    pub(super) fn python2_string(&mut self, thread: &mut Thread, opcode: u8) -> PyResult {
        let bytes = match opcode {
            op::SHORT_BINSTRING => self.bytes::<1>(thread)?,
            op::BINSTRING => {
                let size = self.signed_size(thread, "BINSTRING")?;
                self.input.bytes_object(thread, size)?
            }
            _ => self.quoted_bytes(thread)?,
        };
        let options = self.options;
        if options.encoding == "bytes" {
            return Ok(bytes);
        }
        let bytes = as_bytes(thread, &bytes)?.into_owned();
        codec::decode(
            thread,
            &bytes,
            Some(&options.encoding),
            Some(&options.errors),
        )
    }

    fn quoted_bytes(&mut self, thread: &mut Thread) -> PyResult {
        let ([b'"', escaped @ .., b'"'] | [b'\'', escaped @ .., b'\'']) =
            self.input.line(thread)?
        else {
            cannot_unpickle!("the STRING opcode argument must be quoted")
        };
        let bytes_and_size =
            import::call_in(thread, "_codecs", "escape_decode", &[escaped.into()])?;
        protocol::get_item(thread, &bytes_and_size, &0.into())
    }

    pub(super) fn bytes<const N: usize>(&mut self, thread: &mut Thread) -> PyResult {
        let size = self.size::<N>(thread, "BINBYTES")?;
        self.input.bytes_object(thread, size)
    }

    pub(super) fn byte_array(&mut self, thread: &mut Thread) -> PyResult {
        let size = self.size::<8>(thread, "BYTEARRAY8")?;
        let bytes = self.input.bytes(thread, size)?.to_vec();
        Ok(Ref::new(ByteArray(Storage::new(bytes))).into())
    }

    pub(super) fn next_buffer(&mut self, thread: &mut Thread) -> PyResult {
        let Some(buffers) = &self.options.buffers else {
            cannot_unpickle!(
                "pickle stream refers to out-of-band data but no *buffers* argument was given"
            )
        };
        match protocol::next(thread, buffers)? {
            Some(buffer) => Ok(buffer),
            None => cannot_unpickle!("not enough out-of-band buffers"),
        }
    }

    pub(super) fn read_only_buffer(&mut self, thread: &mut Thread) -> PyResult {
        let buffer = self.stack.pop()?;
        let view = MemoryView::of(thread, &buffer)?.into();
        if view_is(thread, &view, intern!("readonly"))? {
            return Ok(buffer);
        }
        protocol::call_method(thread, &view, intern!("toreadonly"), &[])
    }
}
