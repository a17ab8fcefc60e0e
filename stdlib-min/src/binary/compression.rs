//! `_compressors`: the streams under `zlib` and `_bz2`.

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_compressors")
        .functions(Functions::NATIVES)
        .classes([error_class()])
}

derived_class!(error_class, "zlib.error", Exc::Exception.class());

enum Engine {
    Deflate(Compress),
    /// With the dictionary to give if the data asks for one.
    Inflate(Decompress, Vec<u8>),
    Bzip(bzip2::Compress),
    Bunzip(bzip2::Decompress),
}

struct Stream(Guarded<Box<Engine>>);

class!(Stream, "_compressors.Stream", [], natives: &[Stream::NATIVES]);

fn zlib_error(problem: impl std::fmt::Display) -> PyErr {
    PyErr::of(error_class(), problem.to_string())
}

impl Engine {
    /// How many bytes it has taken and given.
    fn totals(&self) -> (u64, u64) {
        match self {
            Self::Deflate(stream) => (stream.total_in(), stream.total_out()),
            Self::Inflate(stream, _) => (stream.total_in(), stream.total_out()),
            Self::Bzip(stream) => (stream.total_in(), stream.total_out()),
            Self::Bunzip(stream) => (stream.total_in(), stream.total_out()),
        }
    }

    /// Tells whether the stream has ended. `flush` is one of zlib's modes.
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> PyResult<bool> {
        let invalid = |_| Exc::OSError.error("Invalid data stream");
        Ok(match self {
            Self::Deflate(stream) => {
                let modes = [
                    FlushCompress::None,
                    FlushCompress::Partial,
                    FlushCompress::Sync,
                    FlushCompress::Full,
                    FlushCompress::Finish,
                ];
                stream
                    .compress(
                        input,
                        output,
                        *modes.get(flush as usize).unwrap_or(&FlushCompress::Sync),
                    )
                    .map_err(zlib_error)?
                    == Status::StreamEnd
            }
            Self::Inflate(stream, dictionary) => {
                match stream.decompress(input, output, FlushDecompress::Sync) {
                    Err(error) if error.needs_dictionary().is_some() => stream
                        .set_dictionary(dictionary)
                        .map(|_| false)
                        .map_err(zlib_error)?,
                    Err(error) => {
                        return Err(zlib_error(format!(
                            "Error -3 while decompressing data: {}",
                            error.message().unwrap_or("invalid input data")
                        )));
                    }
                    Ok(status) => status == Status::StreamEnd,
                }
            }
            Self::Bzip(stream) => {
                stream
                    .compress(
                        input,
                        output,
                        if flush == 0 {
                            bzip2::Action::Run
                        } else {
                            bzip2::Action::Finish
                        },
                    )
                    .map_err(invalid)?
                    == bzip2::Status::StreamEnd
            }
            Self::Bunzip(stream) => {
                stream.decompress(input, output).map_err(invalid)? == bzip2::Status::StreamEnd
            }
        })
    }
}

#[natives]
impl Stream {
    /// Gives at most `limit` bytes unless that is negative, the input that is left, and whether the stream has ended.
    fn run(
        &self,
        thread: &mut Thread,
        data: Data,
        flush: i32,
        limit: i64,
    ) -> PyResult<(Vec<u8>, Vec<u8>, bool)> {
        let (engine, mut rest, mut output, mut has_ended) =
            (self.0.get_mut(thread), &*data, Vec::new(), false);
        while !has_ended
            && let room @ 1.. = (limit as usize - output.len()).min(output.len() + (16 << 10))
        {
            let (before, start) = (engine.totals(), output.len());
            output.try_reserve(room)?;
            output.resize(start + room, 0);
            has_ended = engine.step(rest, &mut output[start..], flush)?;
            let (taken, given) = (
                (engine.totals().0 - before.0) as usize,
                (engine.totals().1 - before.1) as usize,
            );
            rest = &rest[taken..];
            output.truncate(start + given);
            if given < room && (rest.is_empty() || taken + given == 0) {
                break;
            }
        }
        Ok((output, rest.into(), has_ended))
    }
}

fn stream(engine: Engine) -> Value {
    Ref::new(Stream(Guarded::new(Box::new(engine)))).into()
}

struct Functions;

#[natives]
impl Functions {
    fn deflate(level: i32, bits: i32, dictionary: Data) -> PyResult {
        let level = Compression::new(if level == -1 {
            6
        } else {
            level.clamp(0, 9) as u32
        });
        let mut engine = match bits {
            -15..=-9 | 8..=15 => {
                Compress::new_with_window_bits(level, bits > 0, bits.abs().max(9) as u8)
            }
            25..=31 => Compress::new_gzip(level, bits as u8 - 16),
            _ => raise!(ValueError, "Invalid initialization option"),
        };
        (!dictionary.is_empty())
            .then(|| engine.set_dictionary(&dictionary))
            .transpose()
            .map_err(zlib_error)?;
        Ok(stream(Engine::Deflate(engine)))
    }

    fn inflate(bits: i32, dictionary: Data) -> PyResult {
        let mut engine = match bits {
            -15..=-8 | 0 | 8..=15 => Decompress::new_with_window_bits(
                bits >= 0,
                if bits == 0 {
                    15
                } else {
                    bits.abs().max(9) as u8
                },
            ),
            16 | 24..=31 => Decompress::new_gzip(15),
            _ => raise!(ValueError, "Invalid initialization option"),
        };
        (bits < 0 && !dictionary.is_empty())
            .then(|| engine.set_dictionary(&dictionary))
            .transpose()
            .map_err(zlib_error)?;
        Ok(stream(Engine::Inflate(engine, dictionary.into())))
    }

    fn bzip(level: i32) -> PyResult {
        let Some(level) = bzip2::Compression::try_new(level as u32) else {
            raise!(ValueError, "compresslevel must be between 1 and 9")
        };
        Ok(stream(Engine::Bzip(bzip2::Compress::new(level, 0))))
    }

    #[expect(unsafe_code, reason = "flate2 does not pass this on")]
    fn zlib_version() -> String {
        // SAFETY: zlib gives a constant that ends with a zero.
        unsafe { std::ffi::CStr::from_ptr(libz_sys::zlibVersion()) }
            .to_string_lossy()
            .into()
    }

    fn bunzip() -> Value {
        stream(Engine::Bunzip(bzip2::Decompress::new(false)))
    }

    #[leaf]
    fn adler32(data: Data, value: Option<IBig>) -> u32 {
        let mut sum =
            adler2::Adler32::from_checksum(value.map_or(1, crate::modules::binascii::low_bits));
        sum.write_slice(&data);
        sum.checksum()
    }
}
