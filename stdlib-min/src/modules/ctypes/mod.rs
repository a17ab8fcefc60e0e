//! `_ffi`: the part of `_ctypes` that touches memory and wraps libffi. Its types are in Python.
//!
//! Nothing here is safe: as in CPython, a program that gives a wrong address or signature may crash.

#![expect(unsafe_code, reason = "it does with memory whatever the program says")]

mod calls;
mod libraries;
mod memory;
mod scalar;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::support::c_types::Mask;
use crate::support::constants::constants;

pub fn module() -> Namespace {
    Namespace::new("_ffi")
        .classes([
            memory::Block::class(),
            memory::TerminatedCopy::class(),
            scalar::Scalar::class(),
        ])
        .value("Closure", calls::Closure::class())
        .functions(calls::Calls::NATIVES)
        .functions(libraries::Libraries::NATIVES)
        .functions(memory::Memory::NATIVES)
        .values(constants!(RTLD_LOCAL RTLD_GLOBAL))
        .value("MEMMOVE", libc::memmove as *const () as usize)
        .value("MEMSET", libc::memset as *const () as usize)
}

/// An integer that the program vouches for.
#[derive(Clone, Copy)]
struct Address(*mut u8);

/// The low 64 bits of any integer.
fn low_bits(thread: &mut Thread, value: &Value) -> PyResult<u64> {
    match value.small_int() {
        Some(small) => Ok(small as u64),
        None => Ok(Mask::from_arg(thread, value, "ctypes")?.0),
    }
}

impl FromArg<'_> for Address {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        Ok(Self(low_bits(thread, value)? as *mut u8))
    }
}
