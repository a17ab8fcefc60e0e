//! The functions that traces call.

use std::ptr::NonNull;

use minipy_vm::memory::{self, cells};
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
                let $args = args else { unreachable!("the recorder passes what the helper takes") };
                $body
            };
            thread.in_leaf = true;
            let result = body(thread, args);
            thread.in_leaf = false;
            result.map_or(0, Value::into_bits)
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

/// An uninitialized cell.
pub extern "C" fn allocate(size: usize) -> usize {
    cells::allocate(size).as_ptr() as usize
}

/// # Safety
/// The object's count has just reached zero.
pub const DESTROY: unsafe extern "C" fn(NonNull<minipy_vm::object::Header>) = memory::destroy;
