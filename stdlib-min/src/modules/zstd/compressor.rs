//! Writing frames.

use std::cell::OnceCell;
use std::ptr::NonNull;

use minipy_vm::prelude::*;
use zstd_sys::ZSTD_EndDirective::*;
use zstd_sys::ZSTD_cParameter::*;
use zstd_sys::*;

use super::dictionary::{Dictionary, Use};
use super::{allocated, checked, transfer};
use crate::support::c_types::Unsigned;
use crate::support::exclusive::{Exclusive, blocking_if_long};

pub const PARAMETERS: [ZSTD_cParameter; 20] = [
    ZSTD_c_compressionLevel,
    ZSTD_c_windowLog,
    ZSTD_c_hashLog,
    ZSTD_c_chainLog,
    ZSTD_c_searchLog,
    ZSTD_c_minMatch,
    ZSTD_c_targetLength,
    ZSTD_c_strategy,
    ZSTD_c_targetCBlockSize,
    ZSTD_c_enableLongDistanceMatching,
    ZSTD_c_ldmHashLog,
    ZSTD_c_ldmMinMatch,
    ZSTD_c_ldmBucketSizeLog,
    ZSTD_c_ldmHashRateLog,
    ZSTD_c_contentSizeFlag,
    ZSTD_c_checksumFlag,
    ZSTD_c_dictIDFlag,
    ZSTD_c_nbWorkers,
    ZSTD_c_jobSize,
    ZSTD_c_overlapLog,
];

pub fn parameter(number: i32) -> Option<ZSTD_cParameter> {
    PARAMETERS.into_iter().find(|&it| it as i32 == number)
}

struct Context(NonNull<ZSTD_CCtx>);

// SAFETY: any one thread at a time may use it.
unsafe impl Send for Context {}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it is freed once.
        unsafe { ZSTD_freeCCtx(self.0.as_ptr()) };
    }
}

impl Context {
    /// Gives how many bytes are held back, or an error's code.
    fn step(
        &mut self,
        input: &mut &[u8],
        output: &mut Vec<u8>,
        room: usize,
        directive: ZSTD_EndDirective,
    ) -> usize {
        // SAFETY: the context is live, and keeps to the buffers.
        unsafe {
            transfer(input, output, room, |target, source| {
                ZSTD_compressStream2(self.0.as_ptr(), target, source, directive)
            })
        }
    }

    fn run(
        &mut self,
        thread: &mut Thread,
        mut input: &[u8],
        directive: ZSTD_EndDirective,
    ) -> PyResult<Vec<u8>> {
        // With room for the worst case, the library compresses a whole frame in one pass.
        // SAFETY: they have no preconditions.
        let (mut room, least_room) =
            unsafe { (ZSTD_compressBound(input.len()), ZSTD_CStreamOutSize()) };
        let mut output = Vec::new();
        loop {
            output.try_reserve(room)?;
            let result = blocking_if_long(thread, input.len(), || {
                self.step(&mut input, &mut output, room, directive)
            });
            let unflushed = checked(result, "compress Zstandard data")?;
            if input.is_empty() && (unflushed == 0 || directive == ZSTD_e_continue) {
                output.shrink_to_fit();
                return Ok(output);
            }
            room = least_room;
        }
    }
}

pub struct Compressor {
    /// It refers to the dictionary's bytes, and so is dropped first.
    context: Exclusive<Context>,
    dictionary: OnceCell<Ref<Dictionary>>,
}

class!(Compressor, "_zstandard.Compressor", [dictionary], natives: &[Compressor::NATIVES]);

#[natives]
impl Compressor {
    /// Make one with the default parameters.
    fn __new__(class: Subclass<Self>) -> PyResult<Ref<Self>> {
        // SAFETY: it has no preconditions.
        let context = Context(allocated(unsafe { ZSTD_createCCtx() })?);
        Ok(class.make(Self {
            context: Exclusive::new(context),
            dictionary: OnceCell::new(),
        }))
    }

    /// Set a parameter, and return whether that was allowed.
    fn set(&self, thread: &mut Thread, number: i32, value: i32) -> bool {
        let Some(parameter) = parameter(number) else {
            return false;
        };
        // SAFETY: the context is live.
        self.context.with(thread, |_, context| unsafe {
            ZSTD_isError(ZSTD_CCtx_setParameter(context.0.as_ptr(), parameter, value)) == 0
        })
    }

    /// Use a dictionary. One that is digested is digested for a level.
    fn load(
        &self,
        thread: &mut Thread,
        dictionary: &Obj<Dictionary>,
        way: Use,
        level: i32,
    ) -> PyResult<()> {
        let dictionary = self.dictionary.get_or_init(|| dictionary.to_ref());
        let (start, size) = dictionary.bytes();
        self.context.with(thread, |_, context| {
            let context = context.0.as_ptr();
            // SAFETY: the context is live, and the dictionary outlives it.
            let result = unsafe {
                match way {
                    Use::Digested => {
                        ZSTD_CCtx_refCDict(context, dictionary.for_compression(level)?)
                    }
                    Use::Undigested => ZSTD_CCtx_loadDictionary(context, start, size),
                    Use::Prefix => ZSTD_CCtx_refPrefix(context, start, size),
                }
            };
            checked(
                result,
                "load Zstandard dictionary or prefix for compression",
            )
            .map(drop)
        })
    }

    /// Say how many bytes the next frame will hold.
    fn pledge(&self, thread: &mut Thread, size: Unsigned<u64>) -> PyResult<()> {
        // SAFETY: the context is live.
        let result = self.context.with(thread, |_, context| unsafe {
            ZSTD_CCtx_setPledgedSrcSize(context.0.as_ptr(), size.0)
        });
        checked(result, "set pledged uncompressed content size").map(drop)
    }

    /// Take more data, and end nothing, a block or the frame, as `mode` is 0, 1 or 2.
    fn compress(&self, thread: &mut Thread, data: Data, mode: i64) -> PyResult<Vec<u8>> {
        let Some(&directive) = [ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end].get(mode as usize)
        else {
            raise!(ValueError, "there is no mode {mode}");
        };
        self.context.with(thread, |thread, context| {
            let outcome = context.run(thread, &data, directive);
            if outcome.is_err() {
                let session = ZSTD_ResetDirective::ZSTD_reset_session_only;
                // SAFETY: the context is live.
                unsafe { ZSTD_CCtx_reset(context.0.as_ptr(), session) };
            }
            outcome
        })
    }
}
