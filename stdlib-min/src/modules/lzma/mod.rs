//! `_xz`: the part of `_lzma` that wraps liblzma. `_lzma.py` checks the options.

mod ffi;

use liblzma_sys as lzma;
use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::support::c_types::Unsigned;
use crate::support::compression::{Backlog, UNLIMITED, drive};
use crate::support::exclusive::Exclusive;
use ffi::{Failure, Filter, Options, Setup, Stream};

derived_class!(error_class, "_lzma.LZMAError", Exc::Exception.class());

pub fn module() -> Namespace {
    Namespace::new("_xz")
        .classes([Encoder::class(), Decoder::class(), error_class()])
        .functions(Functions::NATIVES)
}

impl From<Failure> for PyErr {
    fn from(Failure(code): Failure) -> Self {
        let message = match code {
            lzma::LZMA_MEM_ERROR => return Exc::MemoryError.with_args([]),
            lzma::LZMA_UNSUPPORTED_CHECK => "Unsupported integrity check",
            lzma::LZMA_MEMLIMIT_ERROR => "Memory usage limit exceeded",
            lzma::LZMA_FORMAT_ERROR => "Input format not supported by decoder",
            lzma::LZMA_OPTIONS_ERROR => "Invalid or unsupported options",
            lzma::LZMA_DATA_ERROR => "Corrupt input data",
            lzma::LZMA_BUF_ERROR => "Insufficient buffer space",
            _ => "Internal error",
        };
        Self::of(error_class(), message)
    }
}

/// A tuple of an id and the numbers of all of its options.
impl FromArg<'_> for Filter {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        let items = protocol::collect(thread, value)?;
        let Some((id, rest)) = items.split_first() else {
            raise!(ValueError, "a filter needs an id");
        };
        let Unsigned(id) = Unsigned::convert(thread, id, "lzma_vli")?;
        let mut options = Options::default();
        for (option, number) in options.iter_mut().zip(rest) {
            Unsigned(*option) = Unsigned::convert(thread, number, "uint32_t")?;
        }
        Ok(Self { id, options })
    }
}

fn chain(thread: &mut Thread, filters: &Value) -> PyResult<Vec<Filter>> {
    let filters = protocol::collect(thread, filters)?;
    filters
        .iter()
        .map(|filter| Filter::from_arg(thread, filter, "filter"))
        .collect()
}

fn listed(options: Options) -> Vec<Value> {
    options.map(Value::from).into()
}

struct Functions;

#[natives]
impl Functions {
    /// Return whether this kind of integrity check can be made.
    fn is_check_supported(check_id: i32) -> bool {
        ffi::is_check_supported(check_id as u32)
    }

    /// Return the options that a preset stands for, or None if there is no such preset.
    fn preset_options(preset: Unsigned<u32>) -> Option<Vec<Value>> {
        ffi::preset_options(preset.0).map(listed)
    }

    /// Return a filter's options as they are stored in a file.
    fn encode_properties(filter: Filter) -> PyResult<Vec<u8>> {
        Ok(filter.encode()?)
    }

    /// Return the options that were stored for a filter, or None if it has none.
    fn decode_properties(id: Unsigned<u64>, stored: Data) -> PyResult<Option<Vec<Value>>> {
        Ok(ffi::decode_options(id.0, &stored)?.map(listed))
    }
}

struct Encoder(Exclusive<Box<Stream>>);

class!(Encoder, "_xz.Encoder", [], natives: &[Encoder::NATIVES]);

impl Encoder {
    fn start(setup: Setup) -> PyResult<Ref<Self>> {
        Ok(Ref::new(Self(Exclusive::new(Box::new(Stream::new(
            setup,
        )?)))))
    }
}

#[natives]
impl Encoder {
    /// Start writing the `.xz` format.
    #[staticmethod]
    fn xz_encoder(thread: &mut Thread, filters: &Value, check: i32) -> PyResult<Ref<Self>> {
        Self::start(Setup::XzEncoder(&chain(thread, filters)?, check as u32))
    }

    /// Start writing the `.lzma` format.
    #[staticmethod]
    fn alone_encoder(filter: Filter) -> PyResult<Ref<Self>> {
        Self::start(Setup::AloneEncoder(filter.options))
    }

    /// Start writing with no container.
    #[staticmethod]
    fn raw_encoder(thread: &mut Thread, filters: &Value) -> PyResult<Ref<Self>> {
        Self::start(Setup::RawEncoder(&chain(thread, filters)?))
    }

    /// Take more data, and return whatever compressed bytes are ready.
    fn compress(&self, thread: &mut Thread, data: Data, is_last: bool) -> PyResult<Vec<u8>> {
        self.0.with(thread, |thread, stream| {
            let output = drive(&mut &data[..], UNLIMITED, |input, output, room| {
                Ok(thread.blocking(|| stream.step(input, output, room, is_last))?)
            })?;
            Ok(output.bytes)
        })
    }
}

struct Progress {
    stream: Stream,
    backlog: Backlog,
}

struct Decoder(Guarded<Box<Progress>>);

class!(Decoder, "_xz.Decoder", [], natives: &[Decoder::NATIVES]);

impl Decoder {
    fn start(setup: Setup) -> PyResult<Ref<Self>> {
        Ok(Ref::new(Self(Guarded::new(Box::new(Progress {
            stream: Stream::new(setup)?,
            backlog: Backlog::default(),
        })))))
    }
}

#[natives]
impl Decoder {
    /// Start reading either format.
    #[staticmethod]
    fn any_decoder(memory: Unsigned<u64>) -> PyResult<Ref<Self>> {
        Self::start(Setup::AnyDecoder(memory.0))
    }

    /// Start reading the `.xz` format.
    #[staticmethod]
    fn xz_decoder(memory: Unsigned<u64>) -> PyResult<Ref<Self>> {
        Self::start(Setup::XzDecoder(memory.0))
    }

    /// Start reading the `.lzma` format.
    #[staticmethod]
    fn alone_decoder(memory: Unsigned<u64>) -> PyResult<Ref<Self>> {
        Self::start(Setup::AloneDecoder(memory.0))
    }

    /// Start reading with no container.
    #[staticmethod]
    fn raw_decoder(thread: &mut Thread, filters: &Value) -> PyResult<Ref<Self>> {
        Self::start(Setup::RawDecoder(&chain(thread, filters)?))
    }

    /// Take more data, and return what it holds, or at most `max_length` bytes if that is not negative.
    fn decompress(&self, thread: &mut Thread, data: Data, max_length: i64) -> PyResult<Vec<u8>> {
        let Progress { stream, backlog } = &mut **self.0.get_mut(thread);
        backlog.decompress(&data, Some(max_length), |input, output, room| {
            Ok(stream.step(input, output, room, false)?)
        })
    }

    /// The kind of integrity check that the stream has, once that has been read.
    #[getter]
    fn check(&self, thread: &Thread) -> Option<u32> {
        self.0.get(thread).stream.check()
    }

    /// Whether there can be no more output without more data.
    #[getter]
    fn needs_input(&self, thread: &Thread) -> bool {
        self.0.get(thread).backlog.needs_input()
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
