//! `struct.error`.

use minipy_vm::prelude::*;

derived_class!(pub class, "struct.error", Exc::Exception.class());

pub fn error(message: impl Into<Value>) -> PyErr {
    PyErr::of(class(), message)
}
