//! A safe interface to liblzma.

#![expect(unsafe_code, reason = "it calls liblzma")]

use std::mem::zeroed;
use std::ptr::{null, null_mut};

use liblzma_sys::*;

pub struct Failure(pub lzma_ret);

fn checked(code: lzma_ret) -> Result<(), Failure> {
    match code {
        LZMA_OK => Ok(()),
        _ => Err(Failure(code)),
    }
}

/// For LZMA: `dict_size`, `lc`, `lp`, `pb`, `mode`, `nice_len`, `mf` and `depth`. Other filters have only the first.
pub type Options = [u32; 8];

pub struct Filter {
    pub id: u64,
    pub options: Options,
}

/// `lzma_options_delta`, which the crate does not declare.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct DeltaOptions {
    kind: u32,
    distance: u32,
    reserved: [u64; 4],
}

#[repr(C)]
union RawOptions {
    lzma: lzma_options_lzma,
    delta: DeltaOptions,
    /// All that `lzma_options_bcj` has.
    start_offset: u32,
}

fn lzma_options(options: Options) -> lzma_options_lzma {
    // SAFETY: it has only numbers and pointers.
    let mut raw: lzma_options_lzma = unsafe { zeroed() };
    [
        raw.dict_size,
        raw.lc,
        raw.lp,
        raw.pb,
        raw.mode,
        raw.nice_len,
        raw.mf,
        raw.depth,
    ] = options;
    raw
}

fn numbers_of(raw: &lzma_options_lzma) -> Options {
    [
        raw.dict_size,
        raw.lc,
        raw.lp,
        raw.pb,
        raw.mode,
        raw.nice_len,
        raw.mf,
        raw.depth,
    ]
}

/// Lends the filters in liblzma's form, which ends with an unknown one.
fn with_chain<R>(filters: &[Filter], work: impl FnOnce(*const lzma_filter) -> R) -> R {
    let mut options = Vec::from_iter(filters.iter().map(Filter::raw_options));
    let mut chain = Vec::new();
    for (filter, options) in filters.iter().zip(&mut options) {
        let options = std::ptr::from_mut(options).cast();
        chain.push(lzma_filter {
            id: filter.id,
            options,
        });
    }
    chain.push(lzma_filter {
        id: LZMA_VLI_UNKNOWN,
        options: null_mut(),
    });
    work(chain.as_ptr())
}

impl Filter {
    fn raw_options(&self) -> RawOptions {
        // SAFETY: each kind has only numbers and pointers.
        let mut raw: RawOptions = unsafe { zeroed() };
        match self.id {
            LZMA_FILTER_LZMA1 | LZMA_FILTER_LZMA2 => raw.lzma = lzma_options(self.options),
            LZMA_FILTER_DELTA => raw.delta.distance = self.options[0],
            _ => raw.start_offset = self.options[0],
        }
        raw
    }

    pub fn encode(self) -> Result<Vec<u8>, Failure> {
        // SAFETY: the filter is valid, and the bytes are as many as liblzma asks for.
        with_chain(&[self], |filter| unsafe {
            let mut size = 0;
            checked(lzma_properties_size(&mut size, filter))?;
            let mut stored = vec![0; size as usize];
            checked(lzma_properties_encode(filter, stored.as_mut_ptr()))?;
            Ok(stored)
        })
    }
}

/// Only the options that are stored mean anything.
pub fn decode_options(id: u64, stored: &[u8]) -> Result<Option<Options>, Failure> {
    let mut filter = lzma_filter {
        id,
        options: null_mut(),
    };
    let mut options = Options::default();
    // SAFETY: liblzma gives null, or options of this filter's kind from `malloc`.
    unsafe {
        checked(lzma_properties_decode(
            &mut filter,
            null(),
            stored.as_ptr(),
            stored.len(),
        ))?;
        let lzma = filter.options.cast::<lzma_options_lzma>();
        match id {
            _ if filter.options.is_null() => return Ok(None),
            LZMA_FILTER_LZMA1 => {
                options[..4].copy_from_slice(&[
                    (*lzma).dict_size,
                    (*lzma).lc,
                    (*lzma).lp,
                    (*lzma).pb,
                ]);
            }
            LZMA_FILTER_LZMA2 => options[0] = (*lzma).dict_size,
            LZMA_FILTER_DELTA => options[0] = (*filter.options.cast::<DeltaOptions>()).distance,
            _ => options[0] = (*filter.options.cast::<lzma_options_bcj>()).start_offset,
        }
        libc::free(filter.options);
    }
    Ok(Some(options))
}

pub fn preset_options(preset: u32) -> Option<Options> {
    let mut raw = lzma_options(Options::default());
    // SAFETY: it only fills in the options.
    let has_failed = unsafe { lzma_lzma_preset(&mut raw, preset) } != 0;
    (!has_failed).then(|| numbers_of(&raw))
}

pub fn is_check_supported(check: u32) -> bool {
    // SAFETY: it takes any number.
    unsafe { lzma_check_is_supported(check) != 0 }
}

/// An encoder of `.xz` is given a kind of check, and a decoder the most memory that it may use.
pub enum Setup<'a> {
    XzEncoder(&'a [Filter], u32),
    AloneEncoder(Options),
    RawEncoder(&'a [Filter]),
    AnyDecoder(u64),
    XzDecoder(u64),
    AloneDecoder(u64),
    RawDecoder(&'a [Filter]),
}

pub struct Stream {
    raw: lzma_stream,
    check: Option<u32>,
}

// SAFETY: liblzma keeps nothing by thread, and the stream owns all that it points to between calls.
unsafe impl Send for Stream {}

impl Stream {
    pub fn new(setup: Setup) -> Result<Self, Failure> {
        const TELL_CHECK: u32 = LZMA_TELL_ANY_CHECK | LZMA_TELL_NO_CHECK;

        // SAFETY: a new stream is all zeros, and may be moved. liblzma copies the options.
        unsafe {
            let mut stream = Self {
                raw: zeroed(),
                check: None,
            };
            let raw = &raw mut stream.raw;
            checked(match setup {
                Setup::XzEncoder(filters, check) => {
                    with_chain(filters, |it| lzma_stream_encoder(raw, it, check))
                }
                Setup::AloneEncoder(options) => lzma_alone_encoder(raw, &lzma_options(options)),
                Setup::RawEncoder(filters) => with_chain(filters, |it| lzma_raw_encoder(raw, it)),
                Setup::AnyDecoder(memory) => lzma_auto_decoder(raw, memory, TELL_CHECK),
                Setup::XzDecoder(memory) => lzma_stream_decoder(raw, memory, TELL_CHECK),
                Setup::AloneDecoder(memory) => lzma_alone_decoder(raw, memory),
                Setup::RawDecoder(filters) => with_chain(filters, |it| lzma_raw_decoder(raw, it)),
            })?;
            Ok(stream)
        }
    }

    pub fn check(&self) -> Option<u32> {
        self.check
    }

    /// A step for [`drive`](crate::support::compression::drive).
    pub fn step(
        &mut self,
        input: &mut &[u8],
        output: &mut Vec<u8>,
        room: usize,
        is_last: bool,
    ) -> Result<bool, Failure> {
        let raw = &mut self.raw;
        raw.next_in = input.as_ptr();
        raw.avail_in = input.len();
        raw.next_out = output.spare_capacity_mut()[..room].as_mut_ptr().cast();
        raw.avail_out = room;

        let action = if is_last { LZMA_FINISH } else { LZMA_RUN };
        // SAFETY: it reads and writes only what it has been given, and says how much.
        let code = unsafe {
            let mut code = lzma_code(raw, action);
            if matches!(code, LZMA_GET_CHECK | LZMA_NO_CHECK) {
                self.check = Some(lzma_get_check(raw));
                code = lzma_code(raw, action);
            }
            output.set_len(output.len() + room - raw.avail_out);
            code
        };
        *input = &input[input.len() - raw.avail_in..];

        match code {
            LZMA_STREAM_END => Ok(true),
            // The second means only that it could do nothing.
            LZMA_OK | LZMA_BUF_ERROR => Ok(false),
            _ => Err(Failure(code)),
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: it is ended once, which is allowed even if it failed to start.
        unsafe { lzma_end(&mut self.raw) };
    }
}
