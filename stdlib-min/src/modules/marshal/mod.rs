//! `marshal`: CPython's serialization of plain values. Code objects are in minipy's own format.

mod format;
mod read;
mod write;

use minipy_vm::prelude::*;

use read::Source;

pub fn module() -> Namespace {
    Namespace::new("marshal")
        .functions(Marshal::NATIVES)
        .value("version", format::VERSION)
}

struct Marshal;

#[natives]
impl Marshal {
    /// Return the value as bytes.
    #[defaults = "version=5, allow_code=True"]
    fn dumps(
        thread: &mut Thread,
        value: &Value,
        version: Option<i32>,
        #[keyword] allow_code: Option<bool>,
    ) -> PyResult<Vec<u8>> {
        let options = write::Options {
            version: version.unwrap_or(format::VERSION),
            allows_code: allow_code.unwrap_or(true),
        };
        write::to_bytes(thread, value, options)
    }

    /// Write the value to a binary file.
    #[defaults = "version=5, allow_code=True"]
    fn dump(
        thread: &mut Thread,
        value: &Value,
        file: &Value,
        version: Option<i32>,
        #[keyword] allow_code: Option<bool>,
    ) -> PyResult {
        let bytes = Self::dumps(thread, value, version, allow_code)?;
        protocol::call_method(thread, file, intern!("write"), &[bytes.into()])
    }

    /// Return the value that the bytes begin with.
    #[defaults = "allow_code=True"]
    fn loads(thread: &mut Thread, bytes: Data, #[keyword] allow_code: Option<bool>) -> PyResult {
        read::from_source(thread, Source::Bytes(&bytes), allow_code.unwrap_or(true))
    }

    /// Read one value from a binary file.
    #[defaults = "allow_code=True"]
    fn load(thread: &mut Thread, file: &Value, #[keyword] allow_code: Option<bool>) -> PyResult {
        read::from_source(thread, Source::File(file), allow_code.unwrap_or(true))
    }
}
