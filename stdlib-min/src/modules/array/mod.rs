//! `_array`. The class is in the vm, where compiled code can reach its items.

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("array")
        .classes([Array::class()])
        .value("ArrayType", Array::class())
        .value("typecodes", "bBuwhHiIlLqQfd")
        .functions(in_python!("arrays", "Functions", Plain: _array_reconstructor))
}
