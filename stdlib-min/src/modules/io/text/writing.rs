//! Writing text. It is encoded at once, and held back until there is a chunk of it.

use minipy_vm::codec::Encoding;
use minipy_vm::prelude::*;

use super::state::TextFile;
use crate::modules::io::any_stream::{append, invoke};
use crate::modules::io::buffered::Buffered;
use crate::modules::io::errors::{call_uninterrupted, unsupported};

impl TextFile {
    /// The encoding, if the file is writable in one in which ASCII stands for itself.
    #[inline]
    pub fn plain_encoding(&self) -> Option<Encoding> {
        self.native_encoder
            .get()
            .filter(|encoding| encoding.extends_ascii())
    }

    /// Holds back the bytes that `encode` adds, if that is all there is to do. Otherwise does nothing.
    #[inline]
    pub fn hold_back(
        &self,
        thread: &mut Thread,
        encode: impl FnOnce(Encoding, &mut Vec<u8>) -> Option<()>,
    ) -> bool {
        let has_more_to_do = self.is_line_buffered.get()
            || self.writes_through.get()
            || self.has_decoded.get()
            || self.newline.get().replacement().is_some();
        let Some(encoding) = self.plain_encoding() else {
            return false;
        };
        if has_more_to_do || !self.is_open_file() {
            return false;
        }

        let unwritten = self.unwritten.get_mut(thread);
        let before = unwritten.len();
        let is_done =
            encode(encoding, unwritten).is_some() && unwritten.len() < self.chunk_size.get();
        if !is_done {
            unwritten.truncate(before);
        }
        is_done
    }

    /// Whether flushing would do nothing.
    pub fn is_flushed(&self, thread: &Thread) -> bool {
        let buffer = self.buffer.get();
        self.unwritten.get(thread).is_empty()
            && buffer.class().is_built_in
            && Buffered::of(&buffer).is_some_and(Buffered::is_flushed)
    }

    pub(super) fn write_text(&self, thread: &mut Thread, text: &Obj<Str>) -> PyResult<()> {
        let buffer = self.open_buffer(thread)?;
        let translated = match self.newline.get().replacement() {
            Some(ending) => Str::new(text.replace('\n', ending)),
            None => text.to_ref(),
        };
        let bytes = self.encode(thread, &translated)?;

        // A long text is not worth copying only to be written out at once.
        if bytes.len() >= self.chunk_size.get() {
            // The buffer may write here in its turn.
            while !self.unwritten.get(thread).is_empty() {
                self.write_out(thread)?;
            }
            write_bytes(thread, &buffer, &bytes)?;
        } else {
            append(self.unwritten.get_mut(thread), &bytes)?;
        }

        let ends_line =
            self.is_line_buffered.get() && memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some();
        let is_full = self.unwritten.get(thread).len() >= self.chunk_size.get();
        if ends_line || is_full || self.writes_through.get() {
            self.write_out(thread)?;
        }
        if ends_line {
            invoke(thread, &buffer, intern!("flush"))?;
        }
        self.abandon_reading(thread)
    }

    fn encode<'a>(&self, thread: &mut Thread, text: &'a Obj<Str>) -> PyResult<Data<'a>> {
        if let Some(encoding) = self.native_encoder.get() {
            if let Some(bytes) = encoding.verbatim(text) {
                return Ok(bytes.into());
            }
            let errors = self.errors.get();
            let errors = errors.downcast::<Str>().and_then(|name| name.to_str());
            return Ok(encoding.encode(thread, text, errors)?.into());
        }

        let Some(encoder) = self.encoder.get().filled() else {
            return Err(unsupported("not writable"));
        };
        let encoded = protocol::call_method(thread, &encoder, intern!("encode"), &[text.into()])?;
        let Some(bytes) = encoded.downcast::<Bytes>() else {
            let kind = encoded.type_name();
            raise!(
                TypeError,
                "encoder should return a bytes object, not '{kind}'"
            )
        };
        Ok(bytes.0.to_vec().into())
    }

    /// After a write, what was read ahead in a file is out of date. That of a socket or a terminal is not.
    fn abandon_reading(&self, thread: &mut Thread) -> PyResult<()> {
        if !self.has_decoded.take() {
            return Ok(());
        }
        if self.snapshot.borrow().is_some() {
            self.forget_input();
        }
        match self.decoder() {
            Some(decoder) => decoder.reset(thread),
            None => Ok(()),
        }
    }

    /// Gives the buffer what has been held back.
    pub(super) fn write_out(&self, thread: &mut Thread) -> PyResult<()> {
        if self.unwritten.get(thread).is_empty() {
            return Ok(());
        }
        let buffer = self.attached_buffer()?;
        let mut bytes = std::mem::take(self.unwritten.get_mut(thread));
        write_bytes(thread, &buffer, &bytes)?;

        // The memory is used again, unless another thread has written meanwhile.
        let unwritten = self.unwritten.get_mut(thread);
        if unwritten.is_empty() {
            bytes.clear();
            *unwritten = bytes;
        }
        Ok(())
    }
}

fn write_bytes(thread: &mut Thread, buffer: &Value, bytes: &[u8]) -> PyResult<()> {
    if let Some(buffered) = Buffered::of(buffer)
        && buffered.can_write()
        && buffer.class().is_built_in
        && buffer.own_attribute(thread, intern!("write")).is_none()
    {
        return buffered.write_in_turn(thread, bytes);
    }
    call_uninterrupted(thread, buffer, intern!("write"), &[bytes.into()]).map(drop)
}
