//! Writing constants, numbers, strings and bytes.

use std::io::Write;

use minipy_vm::codec;
use minipy_vm::prelude::*;

use super::Writer;
use crate::modules::pickle::buffer::{PickleBuffer, view_is};
use crate::modules::pickle::cannot_pickle;
use crate::modules::pickle::format::op;
use crate::support::library;

/// Drops the last bytes of a little-endian number, while they only repeat its sign.
fn shortest_twos_complement(mut bytes: &[u8]) -> &[u8] {
    while let [.., 0..0x80, 0] | [.., 0x80..=0xff, 0xff] = bytes {
        bytes = &bytes[..bytes.len() - 1];
    }
    bytes
}

/// Protocol 0's form of a string: Latin-1, with escapes for the rest and for what could end a line.
fn raw_escaped(text: &Text) -> PyResult<Vec<u8>> {
    let mut escaped = Vec::new();
    for character in text.code_points() {
        escaped.try_reserve(10)?;
        match u32::from(character) {
            code @ 0x1_0000.. => write!(escaped, "\\U{code:08x}")?,
            code @ (0x100.. | 0 | 0x0a | 0x0d | 0x1a | 0x5c) => write!(escaped, "\\u{code:04x}")?,
            code => escaped.push(code as u8),
        }
    }
    Ok(escaped)
}

impl Writer<'_> {
    /// Tells whether the object is one. They are never memoized.
    #[inline]
    pub(super) fn save_number_or_constant(
        &mut self,
        thread: &mut Thread,
        object: &Value,
    ) -> PyResult<bool> {
        if let Some(int) = object.small_int() {
            match i32::try_from(int) {
                Ok(int) => self.save_short_int(int)?,
                Err(_) if self.protocol >= 2 => self.save_long(&int.to_le_bytes())?,
                Err(_) => self.save_long_as_text(thread, object)?,
            }
        } else if let Some(float) = object.exact_float() {
            self.save_float(thread, float)?;
        } else if object.is_none() {
            self.output.op(op::NONE);
        } else if let Some(truth) = object.as_bool() {
            self.save_bool(truth)?;
        } else if let Some(int) = object.exact::<Int>() {
            match self.protocol {
                2.. => self.save_long(&int.0.to_le_bytes())?,
                _ => self.save_long_as_text(thread, object)?,
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn save_bool(&mut self, truth: bool) -> PyResult<()> {
        if self.protocol < 2 {
            return self.output.line(op::INT, if truth { b"01" } else { b"00" });
        }
        self.output
            .op(if truth { op::NEWTRUE } else { op::NEWFALSE });
        Ok(())
    }

    #[inline]
    fn save_short_int(&mut self, int: i32) -> PyResult<()> {
        if !self.is_binary() {
            return self
                .output
                .line(op::INT, itoa::Buffer::new().format(int).as_bytes());
        }
        match int {
            0..=0xff => self.output.op_with(op::BININT1, [int as u8]),
            0x100..=0xffff => self.output.op_with(op::BININT2, (int as u16).to_le_bytes()),
            _ => self.output.op_with(op::BININT, int.to_le_bytes()),
        }
        Ok(())
    }

    fn save_long(&mut self, bytes: &[u8]) -> PyResult<()> {
        let bytes = shortest_twos_complement(bytes);
        if let Ok(size) = u8::try_from(bytes.len()) {
            self.output.op_with(op::LONG1, [size]);
        } else if let Ok(size) = i32::try_from(bytes.len()) {
            self.output.op_with(op::LONG4, size.to_le_bytes());
        } else {
            raise!(OverflowError, "int too large to pickle");
        }
        self.output.raw(bytes)
    }

    fn save_long_as_text(&mut self, thread: &mut Thread, int: &Value) -> PyResult<()> {
        let digits = protocol::repr(thread, int)?;
        self.output
            .line(op::LONG, &[digits.as_bytes(), b"L"].concat())
    }

    #[inline]
    fn save_float(&mut self, thread: &mut Thread, float: f64) -> PyResult<()> {
        if !self.is_binary() {
            let digits = protocol::repr(thread, &float.into())?;
            return self.output.line(op::FLOAT, digits.as_bytes());
        }
        self.output.op_with(op::BINFLOAT, float.to_be_bytes());
        Ok(())
    }

    pub(super) fn save_str(&mut self, thread: &mut Thread, text: &Obj<Str>) -> PyResult<()> {
        let size = text.as_bytes().len();
        if let (4.., Ok(size)) = (self.protocol, u8::try_from(size)) {
            self.output.op_with(op::SHORT_BINUNICODE, [size]);
            self.output.raw(text.as_bytes())?;
        } else if self.is_binary() {
            self.save_long_data(
                thread,
                [op::BINUNICODE, op::BINUNICODE8],
                &text.view(),
                size,
            )?;
        } else {
            self.output.line(op::UNICODE, &raw_escaped(text)?)?;
        }
        self.memoize(thread, &text.view())
    }

    /// Writes data after a size of four bytes if that will do, and otherwise of eight.
    fn save_long_data(
        &mut self,
        thread: &mut Thread,
        [narrow, wide]: [u8; 2],
        source: &Value,
        size: usize,
    ) -> PyResult<()> {
        let header = match u32::try_from(size) {
            Ok(size) => [&[narrow][..], &size.to_le_bytes()].concat(),
            Err(_) if self.protocol >= 4 => [&[wide][..], &size.to_le_bytes()].concat(),
            Err(_) => {
                let kind = if source.is_a::<Str>() {
                    "string"
                } else {
                    "bytes object"
                };
                raise!(
                    OverflowError,
                    "serializing a {kind} larger than 4 GiB requires pickle protocol 4 or higher"
                )
            }
        };
        self.output.data(thread, &header, source, size)
    }

    pub(super) fn save_bytes(&mut self, thread: &mut Thread, bytes: &Obj<Bytes>) -> PyResult<()> {
        let object = bytes.view();
        if self.protocol >= 3 {
            self.write_as_bytes(thread, &object)?;
            return self.memoize(thread, &object);
        }

        // Python 2 has no such type, and reads this as a `str`.
        if bytes.0.is_empty() {
            return self.save_call(thread, &object, Bytes::class().into(), []);
        }
        let encode = library::attribute(thread, "codecs", "encode")?;
        let text = codec::from_latin1(&bytes.0);
        self.save_call(
            thread,
            &object,
            encode,
            [text.into(), intern!("latin1").into()],
        )
    }

    fn write_as_bytes(&mut self, thread: &mut Thread, source: &Value) -> PyResult<()> {
        let size = as_bytes(thread, source)?.len();
        match u8::try_from(size) {
            Ok(short) => self
                .output
                .data(thread, &[op::SHORT_BINBYTES, short], source, size),
            Err(_) => self.save_long_data(thread, [op::BINBYTES, op::BINBYTES8], source, size),
        }
    }

    fn write_as_byte_array(&mut self, thread: &mut Thread, source: &Value) -> PyResult<()> {
        // The file's `write` must not change the size that has been announced.
        let _lease = Lease::new(source);
        let size = as_bytes(thread, source)?.len();
        let header = [&[op::BYTEARRAY8][..], &size.to_le_bytes()].concat();
        self.output.data(thread, &header, source, size)
    }

    pub(super) fn save_byte_array(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        if self.protocol >= 5 {
            self.write_as_byte_array(thread, object)?;
            return self.memoize(thread, object);
        }
        let class = ByteArray::class().into();
        match as_bytes(thread, object)?.into_owned() {
            bytes if bytes.is_empty() => self.save_call(thread, object, class, []),
            bytes => self.save_call(thread, object, class, [bytes.into()]),
        }
    }

    pub(super) fn save_buffer(
        &mut self,
        thread: &mut Thread,
        buffer: &Obj<PickleBuffer>,
    ) -> PyResult<()> {
        if self.protocol < 5 {
            cannot_pickle!("PickleBuffer can only be pickled with protocol >= 5");
        }
        let Some(bytes) = buffer.raw(thread).catch(Exc::BufferError)? else {
            cannot_pickle!(
                "PickleBuffer can not be pickled when pointing to a non-contiguous buffer"
            )
        };
        let is_read_only = view_is(thread, &bytes, intern!("readonly"))?;

        if let Some(callback) = &self.options.buffer_callback {
            let is_in_band = protocol::call(thread, callback, &[buffer.into()])?;
            if !protocol::truth(thread, &is_in_band)? {
                self.output.op(op::NEXT_BUFFER);
                if is_read_only {
                    self.output.op(op::READONLY_BUFFER);
                }
                return Ok(());
            }
        }

        if is_read_only {
            self.write_as_bytes(thread, &bytes)?;
        } else {
            self.write_as_byte_array(thread, &bytes)?;
        }
        self.memoize(thread, &buffer.view())
    }
}
