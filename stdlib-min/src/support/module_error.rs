//! Errors of the classes that modules define, such as `socket.gaierror`.

use minipy_vm::prelude::*;
use minipy_vm::runtime::report;
use rustix::io::Errno;

/// What calling the class gives, or raises.
pub fn construct(thread: &mut Thread, class: &Obj<Class>, args: &[Value]) -> PyErr {
    match protocol::call(thread, &class.to_value(), args) {
        Ok(exception) => PyErr(exception.to_ref().expect("the class is one of exceptions")),
        Err(error) => error,
    }
}

/// An error whose arguments are those of an `OSError`.
pub fn from_errno(thread: &mut Thread, class: &Obj<Class>, error: Errno) -> PyErr {
    let number = error.raw_os_error();
    construct(
        thread,
        class,
        &[number.into(), report::describe_errno(number).into()],
    )
}
