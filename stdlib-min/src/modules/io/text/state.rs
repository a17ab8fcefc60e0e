//! What a `TextIOWrapper` holds.

use std::cell::{Cell, RefCell};

use minipy_vm::codec::Encoding;
use minipy_vm::prelude::*;

use super::decoder::Decoder;
use crate::modules::io::any_stream::is_closed;
use crate::modules::io::base::text_base;
use crate::modules::io::bytes_io::BytesIo;
use crate::modules::io::errors::{closed_file, uninitialized};
use crate::modules::io::file::FileIo;
use crate::modules::io::newline::Newline;

#[derive(Default)]
pub struct TextFile {
    pub(super) phase: Cell<Phase>,
    pub(super) buffer: Slot,
    /// The `FileIO` under the buffer, if both are of the built-in classes.
    pub(super) file: Slot,
    pub(super) has_read1: Cell<bool>,
    pub(super) is_seekable: Cell<bool>,

    pub(super) encoding: Slot,
    pub(super) errors: Slot,
    pub(super) newline: Cell<Newline>,
    /// How many bytes are read, or held back from writing, at a time.
    pub(super) chunk_size: Cell<usize>,

    /// The encoding, if the file is writable and that is built in.
    pub(super) native_encoder: Cell<Option<Encoding>>,
    /// A codec's incremental encoder, if the file is writable in any other encoding.
    pub(super) encoder: Slot,
    pub(super) unwritten: Guarded<Vec<u8>>,
    pub(super) is_line_buffered: Cell<bool>,
    pub(super) writes_through: Cell<bool>,

    /// A [`Decoder`], if the file is readable.
    pub(super) decoder: Slot,
    /// The decoder has been used since the last write, and the next one must reset it.
    pub(super) has_decoded: Cell<bool>,
    /// The text of the last chunk, of which `taken` bytes have been given out.
    pub(super) decoded: Slot,
    pub(super) taken: Cell<usize>,
    pub(super) bytes_per_character: Cell<f64>,
    /// Iterating switches `tell` off, so that it need not take snapshots.
    pub(super) is_telling: Cell<bool>,
    pub(super) snapshot: RefCell<Option<Snapshot>>,
}

class!(TextFile, "_io.TextIOWrapper", [buffer, file, encoding, errors, encoder, decoder, decoded], base: Some(text_base),
    natives: &[TextFile::NATIVES], subclassable: true, has_dict: true);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Uninitialized,
    Ready,
    Detached,
}

/// How to decode the last chunk again: a decoder with these flags and nothing waiting is fed this input.
#[derive(Clone)]
pub struct Snapshot {
    pub flags: i64,
    pub input: Vec<u8>,
}

impl TextFile {
    pub(super) fn check_initialized(&self) -> PyResult<()> {
        if self.phase.get() == Phase::Uninitialized {
            return Err(uninitialized());
        }
        Ok(())
    }

    pub(super) fn attached_buffer(&self) -> PyResult {
        self.check_initialized()?;
        if self.phase.get() == Phase::Detached {
            raise!(ValueError, "underlying buffer has been detached");
        }
        Ok(self.buffer.get())
    }

    /// Whether the stream is known to be open without a call.
    #[inline]
    pub(super) fn is_open_file(&self) -> bool {
        self.plain_file().is_some_and(|file| !file.closed())
    }

    /// As [`Self::is_open_file`], for a buffer that may also be in memory.
    #[inline]
    pub(super) fn is_surely_open(&self) -> bool {
        let is_open = |bytes: Ref<BytesIo>| bytes.as_value().class().is_built_in && !bytes.closed();
        self.is_open_file() || self.buffer.to_ref().is_some_and(is_open)
    }

    #[inline]
    pub fn plain_file(&self) -> Option<Ref<FileIo>> {
        self.file.get().to_ref()
    }

    pub(super) fn open_buffer(&self, thread: &mut Thread) -> PyResult {
        let buffer = self.attached_buffer()?;
        if !self.is_surely_open() && is_closed(thread, &buffer)? {
            return Err(closed_file());
        }
        Ok(buffer)
    }

    pub(super) fn decoder(&self) -> Option<Ref<Decoder>> {
        self.decoder.get().to_ref()
    }

    pub(super) fn set_decoded(&self, text: Ref<Str>, taken: usize) {
        self.decoded.set(text.into());
        self.taken.set(taken);
    }

    pub(super) fn forget_input(&self) {
        self.decoded.take();
        self.taken.set(0);
        self.snapshot.take();
    }
}
