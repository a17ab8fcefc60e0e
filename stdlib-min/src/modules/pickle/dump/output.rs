//! Where a pickle goes, and its division into frames.
//!
//! From protocol 4 on, opcodes are grouped in frames of known size, so that a reader needs few calls.
//! Only the current frame is held back from a file.

use minipy_vm::prelude::*;

use crate::modules::pickle::format::op;
use crate::support::interrupts;

/// A frame ends at the first object that starts past this size. Data as long as this goes between frames.
const FRAME_TARGET: usize = 64 * 1024;
/// A shorter frame is not worth its header.
const SHORTEST_FRAME: usize = 4;
const FRAME_HEADER: usize = 9;

/// Room for whatever one object writes before its contents, or after them.
const SLACK: usize = 64;

pub struct Output {
    bytes: Vec<u8>,
    /// The file's `write`.
    write: Option<Value>,
    /// Where the current frame's header is, if there are frames.
    frame_start: Option<usize>,
    /// The length at which [`Self::between_objects`] next has work to do.
    checkpoint: usize,
}

impl Output {
    pub fn new(write: Option<Value>) -> Self {
        Self {
            bytes: Vec::with_capacity(4 * SLACK),
            write,
            frame_start: None,
            checkpoint: FRAME_TARGET,
        }
    }

    #[inline]
    pub fn op(&mut self, op: u8) {
        self.bytes.push(op);
    }

    #[inline]
    pub fn op_with<const N: usize>(&mut self, op: u8, argument: [u8; N]) {
        self.bytes.push(op);
        self.bytes.extend_from_slice(&argument);
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) -> PyResult<()> {
        self.bytes.try_reserve(bytes.len() + SLACK)?;
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// Writes an opcode whose argument is a line of text.
    pub fn line(&mut self, op: u8, text: &[u8]) -> PyResult<()> {
        self.op(op);
        self.raw(text)?;
        self.raw(b"\n")
    }

    pub fn start_frame(&mut self) {
        self.frame_start = Some(self.bytes.len());
        self.op_with(op::FRAME, [0; FRAME_HEADER - 1]);
        self.checkpoint = self.bytes.len() + FRAME_TARGET;
    }

    /// Tells whether there was a frame.
    fn end_frame(&mut self) -> bool {
        let Some(start) = self.frame_start.take() else {
            return false;
        };
        let header = start..start + FRAME_HEADER;
        let size = self.bytes.len() - header.end;
        if size < SHORTEST_FRAME {
            self.bytes.drain(header);
        } else {
            self.bytes[header][1..].copy_from_slice(&size.to_le_bytes());
        }
        true
    }

    fn flush(&mut self, thread: &mut Thread) -> PyResult<()> {
        if let Some(write) = &self.write {
            let bytes = std::mem::take(&mut self.bytes);
            protocol::call(thread, write, &[bytes.into()])?;
        }
        Ok(())
    }

    /// Call before each object, since that is where a frame may end.
    #[inline]
    pub fn between_objects(&mut self, thread: &mut Thread) -> PyResult<()> {
        if self.bytes.len() >= self.checkpoint {
            self.pass_checkpoint(thread)?;
        }
        Ok(())
    }

    #[cold]
    fn pass_checkpoint(&mut self, thread: &mut Thread) -> PyResult<()> {
        let had_frame = self.end_frame();
        if had_frame {
            self.flush(thread)?;
        }
        self.bytes.try_reserve(FRAME_TARGET + SLACK)?;
        self.checkpoint = self.bytes.len() + FRAME_TARGET;
        if had_frame {
            self.start_frame();
        }
        interrupts::allow(thread)
    }

    /// Writes a header and then the contents of a string or a bytes-like object, of this size.
    pub fn data(
        &mut self,
        thread: &mut Thread,
        header: &[u8],
        source: &Value,
        size: usize,
    ) -> PyResult<()> {
        let is_large = size >= FRAME_TARGET;
        let had_frame = is_large && self.end_frame();
        self.raw(header)?;

        let text = source.downcast::<Str>();
        match (self.write.clone(), text) {
            (Some(write), _) if is_large => {
                let bytes = text.map_or_else(|| source.clone(), |text| text.as_bytes().into());
                self.flush(thread)?;
                protocol::call(thread, &write, &[bytes])?;
            }
            (_, Some(text)) => self.raw(text.as_bytes())?,
            (_, None) => self.raw(&as_bytes(thread, source)?)?,
        }

        if had_frame {
            self.start_frame();
        }
        Ok(())
    }

    /// Gives the pickle, unless it has gone to a file.
    pub fn finish(mut self, thread: &mut Thread) -> PyResult<Vec<u8>> {
        self.end_frame();
        self.bytes.shrink_to_fit();
        self.flush(thread)?;
        Ok(self.bytes)
    }
}
