//! The abstract classes, which give streams their default behaviour.

mod binary;
mod stream;
mod text;

use std::cell::OnceCell;

use minipy_vm::Global;
use minipy_vm::prelude::*;
use minipy_vm::runtime::ClassRef;
pub use stream::IoBase;

pub fn io_base() -> ClassRef {
    static MADE: Global<OnceCell<ClassRef>> = Global::new(OnceCell::new());
    MADE.get_or_init(|| Class::extensible("_io._IOBase", Object::class(), &[IoBase::NATIVES], &[]))
}

derived_class!(pub raw_base, "_io._RawIOBase", io_base(), binary::RawBase::NATIVES);
derived_class!(pub buffered_base, "_io._BufferedIOBase", io_base(), binary::BufferedBase::NATIVES);
derived_class!(pub text_base, "_io._TextIOBase", io_base(), text::TextBase::NATIVES);
