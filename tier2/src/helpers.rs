//! The functions that traces call.

use std::ptr::NonNull;

use minipy_vm::heap::{self, cells};
use minipy_vm::prelude::*;

pub use crate::runtime::step;

/// Takes borrowed values and gives an owned one, or zero if it failed, before any effect.
pub type Leaf = unsafe extern "C" fn(thread: *mut Thread, args: *const Value, count: usize) -> u64;

/// How many values a back end must have room to pass to one.
pub const MAX_LEAF_ARGUMENTS: usize = 34;

/// The address of a [`Leaf`] with this body.
macro_rules! leaf {
    (|$thread:pat_param, $args:pat_param| $body:expr) => {{
        unsafe extern "C" fn entry(thread: *mut Thread, args: *const Value, count: usize) -> u64 {
            // SAFETY: a trace passes its thread, and that many values that outlive the call.
            let (thread, args) = unsafe { (&mut *thread, std::slice::from_raw_parts(args, count)) };
            let body = |$thread: &mut Thread, args: &[Value]| -> PyResult {
                #[allow(irrefutable_let_patterns)]
                let $args = args else {
                    unreachable!("the recorder passes what the helper takes")
                };
                $body
            };
            thread
                .as_leaf(|thread| body(thread, args))
                .map_or(0, Value::into_bits)
        }
        entry as $crate::helpers::Leaf as usize
    }};
}

pub(crate) use leaf;

pub extern "C" fn box_int(int: i64) -> u64 {
    Value::from(int).into_bits()
}

pub extern "C" fn box_float(bits: u64) -> u64 {
    Value::from(f64::from_bits(bits)).into_bits()
}

pub extern "C" fn box_wide(low: u64, high: u64) -> u64 {
    Value::from(u128::from(high) << 64 | u128::from(low)).into_bits()
}

/// A word of an integer, unless that does not fit.
#[repr(C)]
pub struct Unboxed {
    pub word: u64,
    pub fits: u64,
}

/// Gives word `WORD` of an integer of at most `WORDS` words that is not negative.
///
/// # Safety
/// `bits` are those of a live value.
pub unsafe extern "C" fn unbox_word<const WORD: u32, const WORDS: u32>(bits: u64) -> Unboxed {
    // SAFETY: the caller's promise.
    let int = protocol::number::double_word(&*unsafe { Value::view(bits) })
        .filter(|int| int.leading_zeros() >= 128 - 64 * WORDS);
    Unboxed {
        word: (int.unwrap_or(0) >> (64 * WORD)) as u64,
        fits: int.is_some().into(),
    }
}

/// An uninitialized cell.
pub extern "C" fn allocate(size: usize) -> usize {
    cells::allocate(size).as_ptr() as usize
}

/// # Safety
/// The object's count has just reached zero.
pub const DESTROY: unsafe extern "C" fn(NonNull<minipy_vm::heap::Header>) = heap::destroy;
