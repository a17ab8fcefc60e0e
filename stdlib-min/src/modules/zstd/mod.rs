//! `_zstandard`: the part of `_zstd` that wraps the Zstandard library. `_zstd.py` checks the options.

#![expect(unsafe_code, reason = "it calls the Zstandard library")]

mod compressor;
mod decompressor;
mod dictionary;

use std::ffi::CStr;
use std::ptr::NonNull;

use minipy_vm::prelude::*;
use zstd_sys::*;

derived_class!(
    error_class,
    "compression.zstd.ZstdError",
    Exc::Exception.class()
);

pub fn module() -> Namespace {
    let compression =
        compressor::PARAMETERS.map(|it| (format!("{it:?}").into(), (it as i32).into()));
    // SAFETY: these have no preconditions.
    let (lowest, highest, block) =
        unsafe { (ZSTD_minCLevel(), ZSTD_maxCLevel(), ZSTD_DStreamOutSize()) };
    Namespace::new("_zstandard")
        .classes([
            error_class(),
            compressor::Compressor::class(),
            decompressor::Decompressor::class(),
            dictionary::Dictionary::class(),
        ])
        .functions(Frames::NATIVES)
        .functions(dictionary::Training::NATIVES)
        .value(
            "VERSION",
            (ZSTD_VERSION_MAJOR, ZSTD_VERSION_MINOR, ZSTD_VERSION_RELEASE),
        )
        .value("LEVELS", (lowest, highest))
        .value("BLOCK_SIZE", block)
        .value("COMPRESSION_PARAMETERS", Dict::of_constants(compression))
        .value("WINDOW_LOG_MAX", decompressor::WINDOW_LOG_MAX as i32)
}

/// Most of the library's functions give either a size or an error. `action` is as in "compress data".
fn checked(result: usize, action: &str) -> PyResult<usize> {
    // SAFETY: both take any number, and the name is static.
    let reason = unsafe {
        if ZSTD_isError(result) == 0 {
            return Ok(result);
        }
        CStr::from_ptr(ZSTD_getErrorName(result)).to_string_lossy()
    };
    Err(PyErr::of(
        error_class(),
        format!("Unable to {action}: {reason}"),
    ))
}

fn allocated<T>(pointer: *mut T) -> PyResult<NonNull<T>> {
    NonNull::new(pointer).ok_or_else(|| Exc::MemoryError.with_args([]))
}

/// Lets `code` take bytes from the front of the input, and add at most `room` to the output.
///
/// # Safety
/// `code` stays within the buffers, and sets their positions truly.
unsafe fn transfer(
    input: &mut &[u8],
    output: &mut Vec<u8>,
    room: usize,
    code: impl FnOnce(&mut ZSTD_outBuffer, &mut ZSTD_inBuffer) -> usize,
) -> usize {
    let mut source = ZSTD_inBuffer {
        src: input.as_ptr().cast(),
        size: input.len(),
        pos: 0,
    };
    let dst = output.spare_capacity_mut()[..room].as_mut_ptr().cast();
    let mut target = ZSTD_outBuffer {
        dst,
        size: room,
        pos: 0,
    };
    let result = code(&mut target, &mut source);
    *input = &input[source.pos..];
    // SAFETY: the caller's promise.
    unsafe { output.set_len(output.len() + target.pos) };
    result
}

struct Frames;

#[natives]
impl Frames {
    /// Return the size of the frame that some bytes start with.
    fn frame_size(frame: Data) -> PyResult<usize> {
        // SAFETY: it reads only these bytes.
        let size = unsafe { ZSTD_findFrameCompressedSize(frame.as_ptr().cast(), frame.len()) };
        let action = "find the size of a frame. The data must start with one, \
            and be not less than this complete frame";
        checked(size, action)
    }

    /// Return the size of a frame's contents, or None if it does not say, and its dictionary's id.
    fn frame_info(frame: Data) -> PyResult<(Option<u64>, u32)> {
        const UNKNOWN: u64 = u64::MAX;
        const DAMAGED: u64 = u64::MAX - 1;

        let start = frame.as_ptr().cast();
        // SAFETY: they read only these bytes.
        let (size, dictionary) = unsafe {
            (
                ZSTD_getFrameContentSize(start, frame.len()),
                ZSTD_getDictID_fromFrame(start, frame.len()),
            )
        };
        if size == DAMAGED {
            let complaint = "Unable to read the header of a frame. The data must start with one, \
                and be not less than the frame header (6 to 18 bytes).";
            return Err(PyErr::of(error_class(), complaint));
        }
        Ok(((size != UNKNOWN).then_some(size), dictionary))
    }

    /// Return the least and the greatest value of a parameter, or None if there is no such one.
    fn bounds(number: i32, is_for_compression: bool) -> Option<(i32, i32)> {
        // SAFETY: they take any parameter.
        let bounds = unsafe {
            match is_for_compression {
                true => ZSTD_cParam_getBounds(compressor::parameter(number)?),
                false => ZSTD_dParam_getBounds(decompressor::parameter(number)?),
            }
        };
        Some((bounds.lowerBound, bounds.upperBound))
    }
}
