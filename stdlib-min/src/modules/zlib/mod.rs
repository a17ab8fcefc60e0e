//! `zlib`: deflate, with the zlib and gzip wrappers.

mod compressor;
mod decompressor;
mod error;
#[expect(unsafe_code, reason = "it calls the zlib library")]
mod ffi;

use std::cell::Cell;

use compressor::{Compressor, deflate};
use decompressor::{BufferingDecompressor, Decompressor, Inflater};
use error::error_class;
use ffi::{DeflateOptions, Failure, MAX_WINDOW_BITS, Stream};
use libz_sys as z;
use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::support::compression::{UNLIMITED, drive};

const CONSTANTS: [(&str, i32); 20] = [
    ("MAX_WBITS", MAX_WINDOW_BITS),
    ("DEFLATED", z::Z_DEFLATED),
    ("DEF_MEM_LEVEL", ffi::DEFAULT_MEMORY_LEVEL),
    ("DEF_BUF_SIZE", 16 << 10),
    ("Z_NO_COMPRESSION", z::Z_NO_COMPRESSION),
    ("Z_BEST_SPEED", z::Z_BEST_SPEED),
    ("Z_BEST_COMPRESSION", z::Z_BEST_COMPRESSION),
    ("Z_DEFAULT_COMPRESSION", z::Z_DEFAULT_COMPRESSION),
    ("Z_DEFAULT_STRATEGY", z::Z_DEFAULT_STRATEGY),
    ("Z_FILTERED", z::Z_FILTERED),
    ("Z_HUFFMAN_ONLY", z::Z_HUFFMAN_ONLY),
    ("Z_RLE", z::Z_RLE),
    ("Z_FIXED", z::Z_FIXED),
    ("Z_NO_FLUSH", z::Z_NO_FLUSH),
    ("Z_PARTIAL_FLUSH", z::Z_PARTIAL_FLUSH),
    ("Z_SYNC_FLUSH", z::Z_SYNC_FLUSH),
    ("Z_FULL_FLUSH", z::Z_FULL_FLUSH),
    ("Z_FINISH", z::Z_FINISH),
    ("Z_BLOCK", z::Z_BLOCK),
    ("Z_TREES", z::Z_TREES),
];

pub fn module() -> Namespace {
    Namespace::new("zlib")
        .functions(Zlib::NATIVES)
        .classes([error_class(), BufferingDecompressor::class()])
        .values(CONSTANTS)
        .value("ZLIB_VERSION", ffi::version())
        .value("ZLIB_RUNTIME_VERSION", ffi::version())
        .value("__version__", "1.0")
}

/// Undoes what the build script does to the library's sources.
pub fn expand_source(compressed: &[u8]) -> Option<Vec<u8>> {
    Stream::inflating(MAX_WINDOW_BITS)
        .ok()?
        .finish(compressed)
        .ok()
}

/// Up to this size, getting a stream's memory from the system takes longer than compressing.
const SMALL_INPUT: usize = 16 << 10;

thread_local! {
    /// The stream with which `compress` last did a small input.
    static SPARE_STREAM: Cell<Option<(DeflateOptions, Stream)>> = const { Cell::new(None) };
}

fn fresh_stream(options: &DeflateOptions) -> Result<Stream, Failure> {
    match SPARE_STREAM.take() {
        Some((its_options, mut stream)) if its_options == *options => {
            stream.reset()?;
            Ok(stream)
        }
        _ => Stream::deflating(options),
    }
}

/// A checksum so far: the low 32 bits of any integer.
pub struct Checksum(u32);

impl FromArg<'_> for Checksum {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        if let Some(small) = value.small_int() {
            return Ok(Self(small as u32));
        }
        let low_bits = protocol::number::to_integer(thread, value)? & IBig::from(u32::MAX);
        Ok(Self(low_bits.try_into().unwrap_or_default()))
    }
}

pub struct Zlib;

#[natives]
impl Zlib {
    /// Return the data compressed, at a level from 0 to 9.
    #[defaults = "level=-1, wbits=15"]
    fn compress(
        thread: &mut Thread,
        data: Data,
        #[named] level: Option<i32>,
        #[named] wbits: Option<i32>,
    ) -> PyResult<Vec<u8>> {
        let usual = DeflateOptions::default();
        let options = DeflateOptions {
            level: level.unwrap_or(usual.level),
            window_bits: wbits.unwrap_or(usual.window_bits),
            ..usual
        };
        let mut stream = fresh_stream(&options).map_err(|failure| match failure.code {
            z::Z_STREAM_ERROR => PyErr::of(error_class(), "Bad compression level"),
            _ => failure.during("compressing data"),
        })?;
        let output = deflate(thread, &mut stream, &data, z::Z_FINISH, "compressing data")?;
        if data.len() <= SMALL_INPUT {
            SPARE_STREAM.set(Some((options, stream)));
        }
        Ok(output.bytes)
    }

    /// Return what the compressed data holds.
    #[defaults = "wbits=15, bufsize=16384"]
    fn decompress(
        data: Data,
        #[named] wbits: Option<i32>,
        #[named] bufsize: Option<i64>,
    ) -> PyResult<Vec<u8>> {
        if let Some(..0) = bufsize {
            raise!(ValueError, "bufsize must be non-negative");
        }
        let stream = Stream::inflating(wbits.unwrap_or(MAX_WINDOW_BITS))
            .map_err(|failure| failure.during("preparing to decompress data"))?;
        let mut inflater = Inflater {
            stream,
            dictionary: None,
        };

        let output = drive(&mut &data[..], UNLIMITED, |input, output, room| {
            inflater.step(input, output, room)
        })?;
        if !output.has_ended {
            return Err(Failure::of(z::Z_BUF_ERROR).during("decompressing data"));
        }
        Ok(output.bytes)
    }

    /// Return an object that compresses data a piece at a time.
    #[named]
    fn compressobj(
        level: Option<i32>,
        method: Option<i32>,
        wbits: Option<i32>,
        #[name = "memLevel"] memory_level: Option<i32>,
        strategy: Option<i32>,
        zdict: Option<Data>,
    ) -> PyResult<Ref<Compressor>> {
        let usual = DeflateOptions::default();
        let options = DeflateOptions {
            level: level.unwrap_or(usual.level),
            method: method.unwrap_or(usual.method),
            window_bits: wbits.unwrap_or(usual.window_bits),
            memory_level: memory_level.unwrap_or(usual.memory_level),
            strategy: strategy.unwrap_or(usual.strategy),
        };
        let action = "creating compression object";
        let mut stream = Stream::deflating(&options)
            .map_err(|failure| failure.or_misuse(action, "Invalid initialization option"))?;
        if let Some(dictionary) = zdict {
            stream
                .set_dictionary(&dictionary)
                .map_err(|failure| failure.or_misuse(action, "Invalid dictionary"))?;
        }
        Ok(Compressor::new(stream))
    }

    /// Return an object that decompresses data a piece at a time.
    #[named]
    #[defaults = "wbits=15, zdict=b''"]
    fn decompressobj(
        thread: &Thread,
        wbits: Option<i32>,
        zdict: Option<&Value>,
    ) -> PyResult<Ref<Decompressor>> {
        Ok(Decompressor::new(Inflater::new(thread, wbits, zdict)?))
    }

    /// Return the CRC-32 of the data, going on from `value` if that is given.
    #[leaf]
    #[defaults = "value=0"]
    pub fn crc32(data: Data, value: Option<Checksum>) -> u32 {
        let Checksum(start) = value.unwrap_or(Checksum(0));
        ffi::crc32(start, &data)
    }

    /// Return the Adler-32 checksum of the data, going on from `value` if that is given.
    #[leaf]
    #[defaults = "value=1"]
    fn adler32(data: Data, value: Option<Checksum>) -> u32 {
        let Checksum(start) = value.unwrap_or(Checksum(1));
        ffi::adler32(start, &data)
    }
}
