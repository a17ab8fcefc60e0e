//! `_cjk`: the tables behind the codecs of Chinese, Japanese and Korean. Shift states and errors are in Python.

mod sources;
mod table;

use minipy_vm::prelude::*;

use table::Table;

pub fn module() -> Namespace {
    Namespace::new("_cjk").classes([Table::class()])
}
