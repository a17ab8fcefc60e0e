//! What `compressobj` returns.

use libz_sys::{Z_FINISH, Z_NO_FLUSH};
use minipy_vm::prelude::*;

use super::error::finished;
use super::ffi::Stream;
use crate::support::compression::{Output, UNLIMITED, drive};
use crate::support::exclusive::{Exclusive, blocking_if_long};

/// It has no stream once it has been flushed for the last time.
pub struct Compressor(Exclusive<Option<Stream>>);

class!(Compressor, "zlib.Compress", [], natives: &[Compressor::NATIVES]);

pub fn deflate(
    thread: &mut Thread,
    stream: &mut Stream,
    mut data: &[u8],
    flush: i32,
    action: &str,
) -> PyResult<Output> {
    drive(&mut data, UNLIMITED, |input, output, room| {
        blocking_if_long(thread, input.len(), || {
            stream.step(input, output, room, flush)
        })
        .map_err(|failure| failure.during(action))
    })
}

impl Compressor {
    pub fn new(stream: Stream) -> Ref<Self> {
        Ref::new(Self(Exclusive::new(Some(stream))))
    }

    fn run(&self, thread: &mut Thread, data: &[u8], flush: i32, action: &str) -> PyResult<Vec<u8>> {
        self.0.with(thread, |thread, place| {
            let stream = place.as_mut().ok_or_else(|| finished(action))?;
            let output = deflate(thread, stream, data, flush, action)?;
            if output.has_ended {
                *place = None;
            }
            Ok(output.bytes)
        })
    }
}

#[natives]
impl Compressor {
    /// Take more data, and return whatever compressed bytes are ready.
    fn compress(&self, thread: &mut Thread, data: Data) -> PyResult<Vec<u8>> {
        self.run(thread, &data, Z_NO_FLUSH, "compressing data")
    }

    /// Return the compressed bytes that are held back. By default this ends the stream.
    fn flush(&self, thread: &mut Thread, mode: Option<i32>) -> PyResult<Vec<u8>> {
        match mode.unwrap_or(Z_FINISH) {
            Z_NO_FLUSH => Ok(Vec::new()),
            mode => self.run(thread, &[], mode, "flushing"),
        }
    }

    /// Return a compressor that goes on from the same state.
    fn copy(&self, thread: &mut Thread) -> PyResult<Ref<Self>> {
        let Some(copy) = self
            .0
            .with(thread, |_, place| place.as_mut().map(Stream::duplicate))
        else {
            raise!(ValueError, "Inconsistent stream state")
        };
        let copy = copy.map_err(|failure| failure.during("copying compression object"))?;
        Ok(Self::new(copy))
    }

    /// Return a compressor that goes on from the same state.
    fn __copy__(&self, thread: &mut Thread) -> PyResult<Ref<Self>> {
        self.copy(thread)
    }

    /// Return a compressor that goes on from the same state.
    fn __deepcopy__(&self, thread: &mut Thread, _memo: &Value) -> PyResult<Ref<Self>> {
        self.copy(thread)
    }
}
