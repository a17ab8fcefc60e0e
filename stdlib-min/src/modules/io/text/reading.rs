//! Reading text. A chunk is decoded and translated whole, and lines are then only cut out of it.

use minipy_vm::prelude::*;

use super::decoder::Decoder;
use super::state::{Snapshot, TextFile};
use crate::modules::io::any_stream::invoke;
use crate::modules::io::errors::{call_uninterrupted, unsupported};
use crate::modules::io::newline::Newline;
use crate::modules::io::size::UNLIMITED;

/// Whether a line comes with its ending.
#[derive(Clone, Copy)]
pub enum Ending {
    Kept,
    Dropped,
}

/// The pieces of one result, which may come from several chunks.
struct Gathered {
    pieces: Vec<Value>,
    /// How many more characters it may have.
    room: usize,
}

impl Gathered {
    fn new(room: usize) -> Self {
        Self {
            pieces: Vec::new(),
            room,
        }
    }

    fn ends_with_return(&self) -> bool {
        let last = self.pieces.last().and_then(Value::downcast::<Str>);
        last.is_some_and(|piece| piece.ends_with('\r'))
    }

    fn finish(mut self) -> PyResult {
        match self.pieces.len() {
            1 => Ok(self.pieces.remove(0)),
            _ => Str::concatenate(&self.pieces),
        }
    }
}

/// The size in bytes of the first `count` characters from `start`, or of all that there are.
#[inline]
fn size_of_characters(text: &Str, start: usize, count: usize) -> usize {
    let rest = &text[start..];
    if text.is_narrow() || count >= rest.len() {
        rest.len().min(count)
    } else {
        rest.truncated(count).len()
    }
}

impl TextFile {
    /// The next line, if it has been decoded and the file is known to be open.
    #[inline]
    pub fn decoded_line(&self, ending: Ending) -> Option<Value> {
        let decoded = self.decoded.get();
        let text = decoded
            .downcast::<Str>()
            .filter(|_| self.is_surely_open())?;
        let start = self.taken.get();
        let end = start + self.newline.get().line_size(&text.as_bytes()[start..])?;

        self.taken.set(end);
        match ending {
            Ending::Dropped if text.as_bytes()[end - 1] == b'\n' => Some(text.part(start..end - 1)),
            _ => Some(text.part(start..end)),
        }
    }

    /// The next `count` characters, if they and more have been decoded and the file is known to be open.
    #[inline]
    pub(super) fn decoded_characters(&self, count: usize) -> Option<Value> {
        let decoded = self.decoded.get();
        let text = decoded
            .downcast::<Str>()
            .filter(|_| self.is_surely_open())?;
        let start = self.taken.get();
        let end = start + size_of_characters(text, start, count);
        if end == text.len() {
            return None;
        }
        self.taken.set(end);
        Some(text.part(start..end))
    }

    /// The decoded chunk, if some of it has not been given out.
    fn unfinished_chunk(&self) -> Option<Ref<Str>> {
        let text = self.decoded.get().to_ref::<Str>()?;
        (self.taken.get() < text.len()).then_some(text)
    }

    /// Moves at most `most` bytes of the decoded chunk to the result, as far as that has room.
    fn gather(&self, result: &mut Gathered, most: usize) {
        let Some(text) = self.unfinished_chunk() else {
            return;
        };
        let start = self.taken.get();
        let end = start + size_of_characters(&text, start, result.room.min(most)).min(most);
        self.taken.set(end);

        let piece = if start == 0 && end == text.len() && text.as_value().exact::<Str>().is_some() {
            text.to_value()
        } else {
            text.part(start..end)
        };
        result.room -= piece.downcast::<Str>().map_or(0, |piece| piece.length());
        result.pieces.push(piece);
    }

    fn start_reading(&self, thread: &mut Thread) -> PyResult<Ref<Decoder>> {
        self.open_buffer(thread)?;
        let decoder = self.decoder().ok_or_else(|| unsupported("not readable"))?;
        self.write_out(thread)?;
        Ok(decoder)
    }

    /// Decodes another chunk, of about `wanted` characters if that is more than usual. False at the end.
    fn read_chunk(&self, thread: &mut Thread, decoder: &Decoder, wanted: usize) -> PyResult<bool> {
        let mut state = None;
        if self.is_telling.get() {
            state = Some(decoder.state(thread)?);
        }

        let estimate = wanted as f64 * self.bytes_per_character.get().max(1.0);
        let size = self.chunk_size.get().max(estimate as usize);
        let method = if self.has_read1.get() {
            intern!("read1")
        } else {
            intern!("read")
        };
        let chunk = call_uninterrupted(thread, &self.attached_buffer()?, method, &[size.into()])?;
        if !is_bytes_like(&chunk) {
            let kind = chunk.type_name();
            raise!(
                TypeError,
                "underlying {method}() should have returned a bytes-like object, not '{kind}'"
            );
        }

        let size = as_bytes(thread, &chunk)?.len();
        self.has_decoded.set(true);
        let text = decoder.feed(thread, &chunk, size == 0)?;
        let has_more = size > 0 || !text.is_empty();
        self.bytes_per_character.set(match text.length() {
            0 => 0.0,
            length => size as f64 / length as f64,
        });

        if let Some(state) = state {
            let input = [&state.undecoded[..], &as_bytes(thread, &chunk)?].concat();
            self.snapshot.replace(Some(Snapshot {
                flags: state.flags,
                input,
            }));
        }
        match self.unfinished_chunk() {
            // Another thread has read a chunk meanwhile.
            Some(other) => {
                self.set_decoded(Str::new(text!("{}{text}", &other[self.taken.get()..])), 0)
            }
            None => self.set_decoded(text, 0),
        }
        Ok(has_more)
    }

    pub(super) fn read_characters(&self, thread: &mut Thread, count: usize) -> PyResult {
        let decoder = self.start_reading(thread)?;
        let mut result = Gathered::new(count);
        self.gather(&mut result, UNLIMITED);
        while result.room > 0 && self.read_chunk(thread, &decoder, result.room)? {
            self.gather(&mut result, UNLIMITED);
        }
        result.finish()
    }

    pub(super) fn read_rest(&self, thread: &mut Thread) -> PyResult {
        let decoder = self.start_reading(thread)?;
        let bytes = invoke(thread, &self.attached_buffer()?, intern!("read"))?;
        if bytes.is_none() {
            raise!(BlockingIOError, "Read returned None.");
        }
        self.has_decoded.set(true);
        let text = decoder.feed(thread, &bytes, true)?;
        drop(bytes);

        let mut result = Gathered::new(UNLIMITED);
        self.gather(&mut result, UNLIMITED);
        result.pieces.push(text.into());
        if self.snapshot.borrow().is_some() {
            self.forget_input();
        }
        result.finish()
    }

    pub(super) fn read_line(&self, thread: &mut Thread, limit: usize) -> PyResult {
        let decoder = self.start_reading(thread)?;
        let mut line = Gathered::new(limit);
        while line.room > 0 {
            let Some(text) = self.unfinished_chunk() else {
                if self.read_chunk(thread, &decoder, 0)? {
                    continue;
                }
                self.forget_input();
                break;
            };

            let newline = self.newline.get();
            let rest = &text.as_bytes()[self.taken.get()..];
            let size =
                if newline == Newline::CrLf && line.ends_with_return() && rest.starts_with(b"\n") {
                    Some(1)
                } else {
                    newline.line_size(rest)
                };
            self.gather(&mut line, size.unwrap_or(UNLIMITED));
            if size.is_some() {
                break;
            }
        }
        line.finish()
    }
}
