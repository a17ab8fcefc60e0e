//! Binary data.

pub mod compression;
pub mod digests;
pub mod structs;

use minipy_vm::prelude::*;

pub fn array_module() -> Namespace {
    Namespace::new("array")
        .classes([Array::class()])
        .value("ArrayType", Array::class())
        .value("typecodes", "bBuwhHiIlLqQfd")
        .functions(in_python!("views", "Functions", Plain: _array_reconstructor))
}
