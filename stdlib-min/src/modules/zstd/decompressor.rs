//! Reading one frame.

use std::cell::OnceCell;
use std::ptr::NonNull;

use minipy_vm::prelude::*;
use zstd_sys::*;

use super::dictionary::{Dictionary, Use};
use super::{allocated, checked, transfer};
use crate::support::compression::Backlog;

pub const WINDOW_LOG_MAX: ZSTD_dParameter = ZSTD_dParameter::ZSTD_d_windowLogMax;

pub fn parameter(number: i32) -> Option<ZSTD_dParameter> {
    (number == WINDOW_LOG_MAX as i32).then_some(WINDOW_LOG_MAX)
}

pub struct Decompressor {
    raw: NonNull<ZSTD_DCtx>,
    backlog: Guarded<Backlog>,
    /// The library refers to its bytes.
    dictionary: OnceCell<Ref<Dictionary>>,
}

class!(Decompressor, "_zstandard.Decompressor", [dictionary], natives: &[Decompressor::NATIVES]);

impl Drop for Decompressor {
    fn drop(&mut self) {
        // SAFETY: it is freed once, and before the dictionary.
        unsafe { ZSTD_freeDCtx(self.raw.as_ptr()) };
    }
}

#[natives]
impl Decompressor {
    /// Make one with the default parameters.
    fn __new__(class: Subclass<Self>) -> PyResult<Ref<Self>> {
        Ok(class.make(Self {
            // SAFETY: it has no preconditions.
            raw: allocated(unsafe { ZSTD_createDCtx() })?,
            backlog: Guarded::new(Backlog::default()),
            dictionary: OnceCell::new(),
        }))
    }

    /// Set a parameter, and return whether that was allowed.
    fn set(&self, number: i32, value: i32) -> bool {
        // SAFETY: the context is live.
        parameter(number).is_some_and(|parameter| unsafe {
            ZSTD_isError(ZSTD_DCtx_setParameter(self.raw.as_ptr(), parameter, value)) == 0
        })
    }

    /// Use a dictionary.
    fn load(&self, dictionary: &Obj<Dictionary>, way: Use) -> PyResult<()> {
        let dictionary = self.dictionary.get_or_init(|| dictionary.to_ref());
        let context = self.raw.as_ptr();
        let (start, size) = dictionary.bytes();
        // SAFETY: the context is live, and the dictionary outlives it.
        let result = unsafe {
            match way {
                Use::Digested => ZSTD_DCtx_refDDict(context, dictionary.for_decompression()?),
                Use::Undigested => ZSTD_DCtx_loadDictionary(context, start, size),
                Use::Prefix => ZSTD_DCtx_refPrefix(context, start, size),
            }
        };
        checked(
            result,
            "load Zstandard dictionary or prefix for decompression",
        )
        .map(drop)
    }

    /// Take more data, and return what it holds, or at most `max_length` bytes if that is not negative.
    fn decompress(&self, thread: &mut Thread, data: Data, max_length: i64) -> PyResult<Vec<u8>> {
        let context = self.raw.as_ptr();
        let backlog = self.backlog.get_mut(thread);
        let outcome = backlog.decompress(&data, Some(max_length), |input, output, room| {
            // SAFETY: the context is live, and keeps to the buffers.
            let result = unsafe {
                transfer(input, output, room, |target, source| {
                    ZSTD_decompressStream(context, target, source)
                })
            };
            Ok(checked(result, "decompress Zstandard data")? == 0)
        });

        if outcome.is_err() {
            *backlog = Backlog::default();
            // SAFETY: the context is live.
            unsafe { ZSTD_DCtx_reset(context, ZSTD_ResetDirective::ZSTD_reset_session_only) };
        }
        outcome
    }

    /// Whether it needs more input, and whether the frame has ended.
    #[getter]
    fn state(&self, thread: &Thread) -> (bool, bool) {
        let backlog = self.backlog.get(thread);
        (backlog.needs_input(), backlog.has_ended)
    }

    /// Return the data that came after the end of the frame.
    fn unused_data(&self, thread: &Thread) -> Vec<u8> {
        self.backlog.get(thread).unused_data().to_vec()
    }
}
