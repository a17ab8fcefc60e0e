//! The zlib library behind a safe interface. The build script uses this too, so it knows nothing of Python.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;

use libz_sys::{self as z, z_stream};

const STREAM_SIZE: c_int = size_of::<z_stream>() as c_int;
/// zlib counts bytes in 32 bits.
const LARGEST_PIECE: usize = u32::MAX as usize;

pub const MAX_WINDOW_BITS: c_int = 15;
pub const DEFAULT_MEMORY_LEVEL: c_int = 8;

/// One of zlib's status codes, with its own explanation if it gave one.
#[derive(Debug)]
pub struct Failure {
    pub code: c_int,
    pub message: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Deflate,
    Inflate,
}

/// It is boxed because zlib's own state points back to it.
pub struct Stream {
    raw: Box<z_stream>,
    direction: Direction,
}

// SAFETY: zlib keeps nothing by thread, and the stream owns all that it points to between calls.
unsafe impl Send for Stream {}

#[derive(PartialEq, Eq)]
pub struct DeflateOptions {
    pub level: c_int,
    pub method: c_int,
    pub window_bits: c_int,
    pub memory_level: c_int,
    pub strategy: c_int,
}

impl Default for DeflateOptions {
    fn default() -> Self {
        Self {
            level: z::Z_DEFAULT_COMPRESSION,
            method: z::Z_DEFLATED,
            window_bits: MAX_WINDOW_BITS,
            memory_level: DEFAULT_MEMORY_LEVEL,
            strategy: z::Z_DEFAULT_STRATEGY,
        }
    }
}

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
}

extern "C" fn allocate(_context: *mut c_void, count: u32, size: u32) -> *mut c_void {
    malloc(count as usize * size as usize)
}

/// # Safety
/// The block is from `allocate`.
unsafe extern "C" fn release(_context: *mut c_void, block: *mut c_void) {
    // SAFETY: the caller's promise.
    unsafe { free(block) }
}

impl Stream {
    /// A stream with no state, which every function of zlib refuses until it is initialized.
    fn blank(direction: Direction) -> Self {
        let raw = Box::new(z_stream {
            next_in: null_mut(),
            avail_in: 0,
            total_in: 0,
            next_out: null_mut(),
            avail_out: 0,
            total_out: 0,
            msg: null_mut(),
            state: null_mut(),
            zalloc: allocate,
            zfree: release,
            opaque: null_mut(),
            data_type: 0,
            adler: 0,
            reserved: 0,
        });
        Self { raw, direction }
    }

    pub fn deflating(options: &DeflateOptions) -> Result<Self, Failure> {
        let mut stream = Self::blank(Direction::Deflate);
        // SAFETY: the stream is blank, and zlib checks the options.
        let code = unsafe {
            z::deflateInit2_(
                &mut *stream.raw,
                options.level,
                options.method,
                options.window_bits,
                options.memory_level,
                options.strategy,
                z::zlibVersion(),
                STREAM_SIZE,
            )
        };
        stream.check(code)?;
        Ok(stream)
    }

    pub fn inflating(window_bits: c_int) -> Result<Self, Failure> {
        let mut stream = Self::blank(Direction::Inflate);
        // SAFETY: the stream is blank, and zlib checks the option.
        let code = unsafe {
            z::inflateInit2_(&mut *stream.raw, window_bits, z::zlibVersion(), STREAM_SIZE)
        };
        stream.check(code)?;
        Ok(stream)
    }

    /// Starts another stream with the same options and the same memory.
    pub fn reset(&mut self) -> Result<(), Failure> {
        // SAFETY: the stream was initialized for this direction.
        let code = unsafe {
            match self.direction {
                Direction::Deflate => z::deflateReset(&mut *self.raw),
                Direction::Inflate => z::inflateReset(&mut *self.raw),
            }
        };
        self.check(code)
    }

    pub fn duplicate(&mut self) -> Result<Self, Failure> {
        let mut copy = Self::blank(self.direction);
        // SAFETY: the source was initialized for this direction, and the copy gets a state of its own.
        let code = unsafe {
            match self.direction {
                Direction::Deflate => z::deflateCopy(&mut *copy.raw, &mut *self.raw),
                Direction::Inflate => z::inflateCopy(&mut *copy.raw, &mut *self.raw),
            }
        };
        if code != z::Z_OK {
            // A copy that failed may be left pointing at the source's state.
            copy.raw.state = null_mut();
        }
        self.check(code)?;
        Ok(copy)
    }

    pub fn set_dictionary(&mut self, dictionary: &[u8]) -> Result<(), Failure> {
        let start = dictionary.as_ptr();
        let length = dictionary.len().min(LARGEST_PIECE) as u32;
        // SAFETY: the stream was initialized for this direction, and zlib copies the bytes.
        let code = unsafe {
            match self.direction {
                Direction::Deflate => z::deflateSetDictionary(&mut *self.raw, start, length),
                Direction::Inflate => z::inflateSetDictionary(&mut *self.raw, start, length),
            }
        };
        self.check(code)
    }

    /// Takes bytes from the front of `input`, and adds at most `room` to the spare capacity of `output`.
    /// Tells whether the stream has ended.
    pub fn step(
        &mut self,
        input: &mut &[u8],
        output: &mut Vec<u8>,
        room: usize,
        flush: c_int,
    ) -> Result<bool, Failure> {
        let offered = input.len().min(LARGEST_PIECE);
        let flush = if offered < input.len() {
            z::Z_NO_FLUSH
        } else {
            flush
        };
        let spare = &mut output.spare_capacity_mut()[..room.min(LARGEST_PIECE)];
        let room = spare.len();

        self.raw.next_in = input.as_ptr().cast_mut();
        self.raw.avail_in = offered as u32;
        self.raw.next_out = spare.as_mut_ptr().cast();
        self.raw.avail_out = room as u32;
        // SAFETY: the stream was initialized for this direction, and both buffers are as long as it is
        // told. It only reads the input, and has written the part of the output that is no longer available.
        let code = unsafe {
            let code = match self.direction {
                Direction::Deflate => z::deflate(&mut *self.raw, flush),
                Direction::Inflate => z::inflate(&mut *self.raw, flush),
            };
            output.set_len(output.len() + room - self.raw.avail_out as usize);
            code
        };
        *input = &input[offered - self.raw.avail_in as usize..];

        match code {
            z::Z_STREAM_END => Ok(true),
            // It could do nothing with what it was given.
            z::Z_BUF_ERROR => Ok(false),
            _ => self.check(code).map(|()| false),
        }
    }

    /// Converts all of a stream that is known to be whole.
    pub fn finish(mut self, mut input: &[u8]) -> Result<Vec<u8>, Failure> {
        const ROOM: usize = 64 << 10;
        let mut output = Vec::new();
        loop {
            output.reserve(ROOM);
            let before = output.len();
            if self.step(&mut input, &mut output, ROOM, z::Z_FINISH)? {
                return Ok(output);
            }
            if output.len() == before {
                self.check(z::Z_BUF_ERROR)?;
            }
        }
    }

    fn check(&self, code: c_int) -> Result<(), Failure> {
        if code == z::Z_OK {
            return Ok(());
        }
        let mut message = None;
        if !self.raw.msg.is_null() {
            // SAFETY: zlib's messages are constants that end with a zero.
            message = Some(
                unsafe { CStr::from_ptr(self.raw.msg) }
                    .to_string_lossy()
                    .into(),
            );
        }
        Err(Failure { code, message })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream was initialized for this direction, or else has no state and is refused.
        unsafe {
            match self.direction {
                Direction::Deflate => z::deflateEnd(&mut *self.raw),
                Direction::Inflate => z::inflateEnd(&mut *self.raw),
            }
        };
    }
}

pub fn version() -> String {
    // SAFETY: zlib gives a constant that ends with a zero.
    unsafe { CStr::from_ptr(z::zlibVersion()) }
        .to_string_lossy()
        .into()
}

pub fn crc32(start: u32, data: &[u8]) -> u32 {
    data.chunks(LARGEST_PIECE).fold(start, |sum, piece| {
        // SAFETY: the piece has this length.
        unsafe { z::crc32(sum.into(), piece.as_ptr(), piece.len() as u32) as u32 }
    })
}

pub fn adler32(start: u32, data: &[u8]) -> u32 {
    // Even with no data, zlib reduces the halves of the sum.
    data.chunks(LARGEST_PIECE)
        .chain([&[][..]])
        .fold(start, |sum, piece| {
            // SAFETY: the piece has this length.
            unsafe { z::adler32(sum.into(), piece.as_ptr(), piece.len() as u32) as u32 }
        })
}
