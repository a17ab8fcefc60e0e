//! `_TextIOBase`.

use minipy_vm::prelude::*;

use crate::modules::io::errors::unsupported;

pub struct TextBase;

#[natives]
impl TextBase {
    /// Read `size` characters, or all that are left.
    #[defaults = "size=-1"]
    fn read(_this: &Value, _size: Option<i32>) -> PyResult<()> {
        Err(unsupported("read"))
    }

    /// Read one line with its ending, or at most `size` characters of it.
    #[defaults = "size=-1"]
    fn readline(_this: &Value, _size: Option<i32>) -> PyResult<()> {
        Err(unsupported("readline"))
    }

    /// Write the text, and return its length.
    fn write(_this: &Value, _text: &Obj<Str>) -> PyResult<()> {
        Err(unsupported("write"))
    }

    /// Give up the binary stream, and return it.
    fn detach(_this: &Value) -> PyResult<()> {
        Err(unsupported("detach"))
    }

    /// The name of the stream's encoding.
    #[getter]
    fn encoding(_this: &Value) {}

    /// The name of the handler of encoding errors.
    #[getter]
    fn errors(_this: &Value) {}

    /// The line endings that have been read so far.
    #[getter]
    fn newlines(_this: &Value) {}
}
