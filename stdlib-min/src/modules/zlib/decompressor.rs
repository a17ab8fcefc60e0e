//! What `decompressobj` returns, and the `_ZlibDecompressor` that `gzip` reads with.

use libz_sys::{Z_NEED_DICT, Z_SYNC_FLUSH};
use minipy_vm::prelude::*;

use super::error::finished;
use super::ffi::{MAX_WINDOW_BITS, Stream};
use crate::support::compression::{Backlog, UNLIMITED, drive};

const ACTION: &str = "decompressing data";

pub struct Inflater {
    pub stream: Stream,
    /// It is given to the stream if the data asks for one.
    pub dictionary: Option<Vec<u8>>,
}

impl Inflater {
    pub fn new(
        thread: &Thread,
        window_bits: Option<i32>,
        dictionary: Option<&Value>,
    ) -> PyResult<Self> {
        let dictionary = match dictionary {
            Some(given) if is_bytes_like(given) => Some(as_bytes(thread, given)?.into_owned()),
            Some(_) => raise!(TypeError, "zdict argument must support the buffer protocol"),
            None => None,
        };
        let window_bits = window_bits.unwrap_or(MAX_WINDOW_BITS);
        let stream = Stream::inflating(window_bits).map_err(|failure| {
            failure.or_misuse(
                "creating decompression object",
                "Invalid initialization option",
            )
        })?;

        let mut inflater = Self { stream, dictionary };
        // Raw data has no header to ask with.
        if window_bits < 0 {
            inflater.give_dictionary()?;
        }
        Ok(inflater)
    }

    fn give_dictionary(&mut self) -> PyResult<()> {
        let Some(dictionary) = &self.dictionary else {
            return Ok(());
        };
        self.stream
            .set_dictionary(dictionary)
            .map_err(|failure| failure.during("setting zdict"))
    }

    pub fn step(&mut self, input: &mut &[u8], output: &mut Vec<u8>, room: usize) -> PyResult<bool> {
        let mut outcome = self.stream.step(input, output, room, Z_SYNC_FLUSH);
        // It asks before it has written anything.
        if self.dictionary.is_some()
            && outcome
                .as_ref()
                .is_err_and(|failure| failure.code == Z_NEED_DICT)
        {
            self.give_dictionary()?;
            outcome = self.stream.step(input, output, room, Z_SYNC_FLUSH);
        }
        outcome.map_err(|failure| failure.during(ACTION))
    }
}

/// It hands back the input that it has not used.
pub struct Decompressor(Guarded<Progress>);

struct Progress {
    /// `None` once the stream has ended and been flushed.
    inflater: Option<Inflater>,
    unconsumed_tail: Vec<u8>,
    unused_data: Vec<u8>,
    has_ended: bool,
}

class!(Decompressor, "zlib.Decompress", [], natives: &[Decompressor::NATIVES]);

impl Progress {
    fn keep_rest(&mut self, rest: &[u8], has_ended: bool) {
        self.unconsumed_tail.clear();
        if has_ended {
            self.has_ended = true;
            self.unused_data.extend_from_slice(rest);
        } else {
            self.unconsumed_tail.extend_from_slice(rest);
        }
    }
}

impl Decompressor {
    pub fn new(inflater: Inflater) -> Ref<Self> {
        Ref::new(Self(Guarded::new(Progress {
            inflater: Some(inflater),
            unconsumed_tail: Vec::new(),
            unused_data: Vec::new(),
            has_ended: false,
        })))
    }
}

#[natives]
impl Decompressor {
    /// Take more data, and return what it holds, or at most `max_length` bytes if that is not zero.
    #[defaults = "max_length=-1"]
    fn decompress(
        &self,
        thread: &mut Thread,
        data: Data,
        #[named] max_length: Option<i64>,
    ) -> PyResult<Vec<u8>> {
        let limit = match max_length {
            Some(..0) => raise!(ValueError, "max_length must be non-negative"),
            None | Some(0) => UNLIMITED,
            Some(most) => most as usize,
        };
        let progress = self.0.get_mut(thread);
        let inflater = progress.inflater.as_mut().ok_or_else(|| finished(ACTION))?;

        let mut rest = &data[..];
        let output = drive(&mut rest, limit, |input, output, room| {
            inflater.step(input, output, room)
        });
        progress.keep_rest(rest, output.as_ref().is_ok_and(|output| output.has_ended));
        Ok(output?.bytes)
    }

    /// Return all that the data taken so far still holds.
    fn flush(&self, thread: &mut Thread, length: Option<i64>) -> PyResult<Vec<u8>> {
        if let Some(..=0) = length {
            raise!(ValueError, "length must be greater than zero");
        }
        let progress = self.0.get_mut(thread);
        let Some(inflater) = &mut progress.inflater else {
            return Ok(Vec::new());
        };

        let tail = std::mem::take(&mut progress.unconsumed_tail);
        let mut rest = &tail[..];
        // As in CPython, damaged data only ends the output, and leaves `eof` false.
        let output = drive(&mut rest, UNLIMITED, |input, output, room| {
            Ok(inflater.step(input, output, room).unwrap_or(false))
        })?;
        progress.keep_rest(rest, output.has_ended);
        if output.has_ended {
            progress.inflater = None;
        }
        Ok(output.bytes)
    }

    /// Return a decompressor that goes on from the same state.
    fn copy(&self, thread: &mut Thread) -> PyResult<Ref<Self>> {
        let progress = self.0.get_mut(thread);
        let Some(inflater) = &mut progress.inflater else {
            raise!(ValueError, "Inconsistent stream state")
        };
        let inflater = Inflater {
            stream: inflater
                .stream
                .duplicate()
                .map_err(|failure| failure.during("copying decompression object"))?,
            dictionary: inflater.dictionary.clone(),
        };
        Ok(Ref::new(Self(Guarded::new(Progress {
            inflater: Some(inflater),
            unconsumed_tail: progress.unconsumed_tail.clone(),
            unused_data: progress.unused_data.clone(),
            has_ended: progress.has_ended,
        }))))
    }

    /// Return a decompressor that goes on from the same state.
    fn __copy__(&self, thread: &mut Thread) -> PyResult<Ref<Self>> {
        self.copy(thread)
    }

    /// Return a decompressor that goes on from the same state.
    fn __deepcopy__(&self, thread: &mut Thread, _memo: &Value) -> PyResult<Ref<Self>> {
        self.copy(thread)
    }

    /// The data that the last call had no room to use, and that the next must be given.
    #[getter]
    fn unconsumed_tail(&self, thread: &Thread) -> Vec<u8> {
        self.0.get(thread).unconsumed_tail.clone()
    }

    /// The data that came after the end of the stream.
    #[getter]
    fn unused_data(&self, thread: &Thread) -> Vec<u8> {
        self.0.get(thread).unused_data.clone()
    }

    /// Whether the end of the stream has been reached.
    #[getter]
    fn eof(&self, thread: &Thread) -> bool {
        self.0.get(thread).has_ended
    }
}

/// It keeps the input that it has not used.
pub struct BufferingDecompressor(Guarded<(Inflater, Backlog)>);

class!(BufferingDecompressor, "zlib._ZlibDecompressor", [], natives: &[BufferingDecompressor::NATIVES]);

impl BufferingDecompressor {
    fn backlog<'a>(&'a self, thread: &'a Thread) -> &'a Backlog {
        let (_, backlog) = self.0.get(thread);
        backlog
    }
}

#[natives]
impl BufferingDecompressor {
    /// Start decompressing one stream.
    #[named]
    #[defaults = "wbits=15, zdict=b''"]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        wbits: Option<i32>,
        zdict: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let inflater = Inflater::new(thread, wbits, zdict)?;
        Ok(class.make(Self(Guarded::new((inflater, Backlog::default())))))
    }

    /// Take more data, and return what it holds, or at most `max_length` bytes if that is not negative.
    #[named]
    #[defaults = "max_length=-1"]
    fn decompress(
        &self,
        thread: &mut Thread,
        data: Data,
        max_length: Option<i64>,
    ) -> PyResult<Vec<u8>> {
        let (inflater, backlog) = self.0.get_mut(thread);
        backlog.decompress(&data, max_length, |input, output, room| {
            inflater.step(input, output, room)
        })
    }

    /// Whether all of the data that was given has been used.
    #[getter]
    fn needs_input(&self, thread: &Thread) -> bool {
        !self.eof(thread) && self.backlog(thread).waiting().is_empty()
    }

    /// The data that came after the end of the stream.
    #[getter]
    fn unused_data(&self, thread: &Thread) -> Vec<u8> {
        self.backlog(thread).unused_data().to_vec()
    }

    /// Whether the end of the stream has been reached.
    #[getter]
    fn eof(&self, thread: &Thread) -> bool {
        self.backlog(thread).has_ended
    }
}
