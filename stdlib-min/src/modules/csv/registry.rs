//! The settings of the whole module: the dialects that have names, and the limit on a field's length.

use std::cell::{Cell, OnceCell};

use minipy_vm::Global;
use minipy_vm::prelude::*;

use super::dialect::{Dialect, fail};

pub static FIELD_LIMIT: Global<Cell<i64>> = Global::new(Cell::new(128 << 10));

pub fn dialects() -> &'static Obj<Dict> {
    static BY_NAME: Global<OnceCell<&Obj<Dict>>> = Global::new(OnceCell::new());
    BY_NAME.get_or_init(|| Dict::new().leak())
}

pub struct Registry;

#[natives]
impl Registry {
    /// Give a name to a dialect.
    #[defaults = "dialect='excel'"]
    fn register_dialect(
        thread: &mut Thread,
        name: &Value,
        dialect: Option<&Value>,
        options: Keywords,
    ) -> PyResult<()> {
        if !name.is_a::<Str>() {
            raise!(TypeError, "dialect name must be a string");
        }
        let dialect = Dialect::chosen(thread, dialect, options)?;
        dialects().set(thread, name, dialect.into())
    }

    /// Return the dialect that has this name.
    pub fn get_dialect(thread: &mut Thread, #[named] name: &Value) -> PyResult {
        match dialects().get(thread, name)? {
            Some(dialect) => Ok(dialect),
            None => fail("unknown dialect"),
        }
    }

    /// Forget the dialect that has this name.
    fn unregister_dialect(thread: &mut Thread, #[named] name: &Value) -> PyResult<()> {
        match dialects().remove(thread, name)? {
            Some(_) => Ok(()),
            None => fail("unknown dialect"),
        }
    }

    /// Return the names of all dialects.
    fn list_dialects(thread: &mut Thread) -> PyResult<Vec<Value>> {
        protocol::collect(thread, &dialects().view())
    }

    /// Return the length of the longest field that may be read, and set it if one is given.
    fn field_size_limit(thread: &mut Thread, #[named] new_limit: Option<&Value>) -> PyResult<i64> {
        match new_limit {
            None => Ok(FIELD_LIMIT.get()),
            Some(limit) if limit.class().is(Int::class()) => {
                Ok(FIELD_LIMIT.replace(protocol::index(thread, limit)?))
            }
            Some(_) => raise!(TypeError, "limit must be an integer"),
        }
    }
}
