//! `_csv`.

mod dialect;
mod read;
mod registry;
mod write;

use minipy_vm::prelude::*;

use dialect::{Dialect, Quoting};
use read::Reader;
use write::Writer;

pub fn module() -> Namespace {
    let quotings = Quoting::ALL.iter().enumerate();
    Namespace::new("_csv")
        .functions(Streams::NATIVES)
        .functions(registry::Registry::NATIVES)
        .classes([Dialect::class(), dialect::error_class()])
        .values([("Reader", Reader::class()), ("Writer", Writer::class())])
        .values(quotings.map(|(number, &(name, _))| (name, number)))
        .value("_dialects", registry::dialects())
}

struct Streams;

#[natives]
impl Streams {
    /// Return an iterator over the rows in an iterable of lines. Each row is a list of fields.
    #[defaults = "dialect='excel'"]
    fn reader(
        thread: &mut Thread,
        iterable: &Value,
        dialect: Option<&Value>,
        options: Keywords,
    ) -> PyResult<Ref<Reader>> {
        let lines = protocol::iter(thread, iterable)?;
        Ok(Reader::new(
            lines,
            Dialect::chosen(thread, dialect, options)?,
        ))
    }

    /// Return an object that writes rows as lines, to anything that has a write method.
    #[defaults = "dialect='excel'"]
    fn writer(
        thread: &mut Thread,
        fileobj: &Value,
        dialect: Option<&Value>,
        options: Keywords,
    ) -> PyResult<Ref<Writer>> {
        let write = protocol::find_attr(thread, fileobj, intern!("write"))?;
        let Some(write) = write.filter(|write| protocol::is_callable(thread, write)) else {
            raise!(TypeError, "argument 1 must have a \"write\" method");
        };
        let dialect = Dialect::chosen(thread, dialect, options)?;
        Ok(Ref::new(Writer { write, dialect }))
    }
}
