//! The errors that every kind of stream raises, and those that it catches.

use std::cell::OnceCell;

use minipy_vm::Global;
use minipy_vm::prelude::*;
use minipy_vm::runtime::ClassRef;

pub fn unsupported_class() -> ClassRef {
    static MADE: Global<OnceCell<ClassRef>> = Global::new(OnceCell::new());
    MADE.get_or_init(|| {
        let bases = [Exc::OSError.class(), Exc::ValueError.class()];
        Class::built_in("io.UnsupportedOperation", &bases, &[], &[])
    })
}

pub fn unsupported(message: &str) -> PyErr {
    PyErr::of(unsupported_class(), message)
}

pub fn closed_file() -> PyErr {
    Exc::ValueError.error("I/O operation on closed file.")
}

pub fn uninitialized() -> PyErr {
    Exc::ValueError.error("I/O operation on uninitialized object")
}

pub fn cannot_pickle(stream: &Value) -> PyErr {
    let name = stream.class().name();
    Exc::TypeError.error(text!("cannot pickle '{name}' instances"))
}

/// A `BlockingIOError` for a write of which only `accepted` bytes were taken.
pub fn write_would_block(thread: &mut Thread, accepted: usize) -> PyErr {
    let details = [
        libc::EAGAIN.into(),
        "write could not complete without blocking".into(),
        accepted.into(),
    ];
    match protocol::call(thread, &Exc::BlockingIOError.class().view(), &details) {
        Ok(error) => PyErr(error.to_ref().expect("a built-in exception makes its own")),
        Err(error) => error,
    }
}

/// Calls a method of a stream, and again for as long as it raises `InterruptedError`.
pub fn call_uninterrupted(
    thread: &mut Thread,
    stream: &Value,
    method: Name,
    args: &[Value],
) -> PyResult {
    loop {
        match protocol::call_method(thread, stream, method, args) {
            Err(error) if is_interruption(thread, &error) => {}
            outcome => return outcome,
        }
    }
}

fn is_interruption(thread: &mut Thread, error: &PyErr) -> bool {
    error.is(Exc::OSError)
        && protocol::get_attr(thread, error.0.as_value(), intern!("errno"))
            .is_ok_and(|number| number.as_i64() == Some(libc::EINTR.into()))
}
