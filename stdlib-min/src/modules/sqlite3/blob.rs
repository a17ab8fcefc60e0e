//! Reading and writing a part of one value in a table.

use std::cell::Cell;
use std::ptr::null_mut;
use std::rc::Rc;

use libsqlite3_sys as ffi;
use minipy_vm::prelude::*;

use super::database::Database;
use super::handle::{Child, Handle, Session};
use super::{c_string, programming_error};
use crate::support::foreign_calls::call_out;

pub struct Blob {
    _database: Ref<Database>,
    handle: Rc<Handle>,
    /// Null once it is closed.
    raw: Cell<*mut ffi::sqlite3_blob>,
}

class!(Blob, "_sql.Blob", [_database], natives: &[Blob::NATIVES]);

impl Drop for Blob {
    fn drop(&mut self) {
        self.handle.disown(Child::Blob(self.raw.get()));
    }
}

impl Blob {
    /// Inside `body` the blob is open.
    fn enter<R>(
        &self,
        thread: &mut Thread,
        body: impl FnOnce(&mut Thread, Session, *mut ffi::sqlite3_blob) -> PyResult<R>,
    ) -> PyResult<R> {
        self.handle.enter(thread, |thread, session| {
            if self.raw.get().is_null() {
                return Err(programming_error(
                    thread,
                    "Cannot operate on a closed blob.",
                ));
            }
            body(thread, session, self.raw.get())
        })
    }
}

#[natives]
impl Blob {
    /// Return how many bytes it has.
    fn size(&self, thread: &mut Thread) -> PyResult<i32> {
        self.enter(thread, |_, _, raw| {
            // SAFETY: the blob is open.
            Ok(unsafe { ffi::sqlite3_blob_bytes(raw) })
        })
    }

    /// Return `count` bytes from an offset.
    fn read(&self, thread: &mut Thread, offset: i32, count: i32) -> PyResult<Vec<u8>> {
        let mut bytes = zeroed(count.max(0) as usize)?;
        let start = bytes.as_mut_ptr().cast();
        // SAFETY: the blob is open, and there is room. SQLite refuses a range outside it.
        self.enter(thread, |thread, session, raw| unsafe {
            session.run(thread, || ffi::sqlite3_blob_read(raw, start, count, offset))
        })?;
        Ok(bytes)
    }

    /// Overwrite the bytes at an offset.
    fn write(&self, thread: &mut Thread, offset: i32, data: Data) -> PyResult<()> {
        let count = data.len().try_into().unwrap_or(-1);
        let start = data.as_ptr().cast();
        // SAFETY: the blob is open. SQLite refuses a range outside it.
        self.enter(thread, |thread, session, raw| unsafe {
            session.run(thread, || {
                ffi::sqlite3_blob_write(raw, start, count, offset)
            })
        })
    }

    /// Close it, if it is open.
    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        self.handle.enter(thread, |thread, session| {
            let raw = self.raw.replace(null_mut());
            session.forget(Child::Blob(raw));
            // SAFETY: it is open or null, and nothing has it any more.
            match unsafe { call_out(thread, || ffi::sqlite3_blob_close(raw)) } {
                // It repeats the error of a write that has been refused already.
                ffi::SQLITE_READONLY => Ok(()),
                code => session.check(thread, code),
            }
        })
    }
}

pub struct Blobs;

#[natives]
impl Blobs {
    /// Open the value in one column of one row.
    fn open_blob(
        thread: &mut Thread,
        this: &Obj<Database>,
        name: &str,
        table: &str,
        column: &str,
        row: i64,
        is_writable: bool,
    ) -> PyResult<Ref<Blob>> {
        let names = [c_string(name)?, c_string(table)?, c_string(column)?];
        let [name, table, column] = names.each_ref().map(|name| name.as_ptr());
        this.handle.enter(thread, |thread, session| {
            let mut raw = null_mut();
            // SAFETY: the connection is open, and the strings are terminated.
            unsafe {
                session.run(thread, || {
                    ffi::sqlite3_blob_open(
                        session.raw,
                        name,
                        table,
                        column,
                        row,
                        is_writable.into(),
                        &mut raw,
                    )
                })?;
            }
            session.adopt(Child::Blob(raw));
            Ok(Ref::new(Blob {
                _database: this.to_ref(),
                handle: this.handle.clone(),
                raw: Cell::new(raw),
            }))
        })
    }
}
