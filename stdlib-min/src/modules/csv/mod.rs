//! `_csv_rows`: reading and writing one row, under `_csv`.

mod dialect;
mod read;
mod write;

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    let classes = [
        read::RowReader::class(),
        write::RowWriter::class(),
        dialect::error_class(),
    ];
    Namespace::new("_csv").classes(classes)
}
