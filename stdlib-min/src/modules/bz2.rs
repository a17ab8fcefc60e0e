//! `_bz2`: bzip2, a piece at a time.

use bzip2::{Action, Compress, Compression, Decompress, Status};
use minipy_vm::prelude::*;

use crate::support::compression::{Backlog, UNLIMITED, drive};
use crate::support::exclusive::Exclusive;

const DEFAULT_LEVEL: i32 = 9;
/// The library chooses for itself.
const WORK_FACTOR: u32 = 0;

pub fn module() -> Namespace {
    Namespace::new("_bz2").classes([Compressor::class(), Decompressor::class()])
}

fn has_ended(outcome: Result<Status, bzip2::Error>) -> PyResult<bool> {
    match outcome {
        Ok(status) => Ok(status == Status::StreamEnd),
        Err(_) => raise!(OSError, "Invalid data stream"),
    }
}

/// It has no stream once it has been flushed.
struct Compressor(Exclusive<Option<Compress>>);

class!(Compressor, "_bz2.BZ2Compressor", [], natives: &[Compressor::NATIVES]);

fn compress(
    thread: &mut Thread,
    stream: &mut Compress,
    mut data: &[u8],
    action: Action,
) -> PyResult<Vec<u8>> {
    let output = drive(&mut data, UNLIMITED, |input, output, _room| {
        let before = stream.total_in();
        let outcome = thread.blocking(|| stream.compress_vec(input, output, action));
        *input = &input[(stream.total_in() - before) as usize..];
        has_ended(outcome)
    })?;
    Ok(output.bytes)
}

#[natives]
impl Compressor {
    /// Start compressing one stream, at a level from 1 to 9.
    #[defaults = "compresslevel=9"]
    fn __new__(class: Subclass<Self>, compresslevel: Option<i32>) -> PyResult<Ref<Self>> {
        let Some(level) = Compression::try_new(compresslevel.unwrap_or(DEFAULT_LEVEL) as u32)
        else {
            raise!(ValueError, "compresslevel must be between 1 and 9")
        };
        Ok(class.make(Self(Exclusive::new(Some(Compress::new(
            level,
            WORK_FACTOR,
        ))))))
    }

    /// Take more data, and return whatever compressed bytes are ready.
    fn compress(&self, thread: &mut Thread, data: Data) -> PyResult<Vec<u8>> {
        self.0.with(thread, |thread, place| {
            let Some(stream) = place else {
                raise!(ValueError, "Compressor has been flushed")
            };
            compress(thread, stream, &data, Action::Run)
        })
    }

    /// End the stream, and return the compressed bytes that are held back.
    fn flush(&self, thread: &mut Thread) -> PyResult<Vec<u8>> {
        let Some(mut stream) = self.0.with(thread, |_, place| place.take()) else {
            raise!(ValueError, "Repeated call to flush()")
        };
        compress(thread, &mut stream, &[], Action::Finish)
    }
}

struct Decompressor(Guarded<Progress>);

struct Progress {
    /// `None` after an error.
    stream: Option<Decompress>,
    backlog: Backlog,
}

class!(Decompressor, "_bz2.BZ2Decompressor", [], natives: &[Decompressor::NATIVES]);

fn decompress_step(
    stream: &mut Decompress,
    input: &mut &[u8],
    output: &mut Vec<u8>,
    room: usize,
) -> PyResult<bool> {
    let start = output.len();
    let taken_before = stream.total_in();
    let given_before = stream.total_out();

    output.resize(start + room, 0);
    let outcome = stream.decompress(input, &mut output[start..]);
    output.truncate(start + (stream.total_out() - given_before) as usize);
    *input = &input[(stream.total_in() - taken_before) as usize..];
    has_ended(outcome)
}

#[natives]
impl Decompressor {
    /// Start decompressing one stream.
    fn __new__(class: Subclass<Self>) -> Ref<Self> {
        let saves_memory = false;
        class.make(Self(Guarded::new(Progress {
            stream: Some(Decompress::new(saves_memory)),
            backlog: Backlog::default(),
        })))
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
        let Progress {
            stream: place,
            backlog,
        } = self.0.get_mut(thread);
        let Some(stream) = place else {
            raise!(
                ValueError,
                "Decompressor is unusable after a previous error"
            )
        };
        let outcome = backlog.decompress(&data, max_length, |input, output, room| {
            decompress_step(stream, input, output, room)
        });

        if outcome.is_err() && !backlog.has_ended {
            *place = None;
        }
        outcome
    }

    /// Whether there can be no more output without more data.
    #[getter]
    fn needs_input(&self, thread: &Thread) -> bool {
        let progress = self.0.get(thread);
        progress.stream.is_some() && progress.backlog.needs_input()
    }

    /// The data that came after the end of the stream.
    #[getter]
    fn unused_data(&self, thread: &Thread) -> Vec<u8> {
        self.0.get(thread).backlog.unused_data().to_vec()
    }

    /// Whether the end of the stream has been reached.
    #[getter]
    fn eof(&self, thread: &Thread) -> bool {
        self.0.get(thread).backlog.has_ended
    }
}
