//! A connection, as Python sees it.

use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::ptr::{null, null_mut};
use std::rc::Rc;

use libsqlite3_sys as ffi;
use minipy_vm::prelude::*;

use super::handle::Handle;
use super::statement::{self, Statement};
use super::{backup, bare_failure, blob, c_string, callbacks, made_by};
use crate::support::foreign_calls::call_out;

pub struct Database {
    pub handle: Rc<Handle>,
    /// Keeps alive the functions that SQLite has been given.
    pub callbacks: Ref<Dict>,
}

class!(Database, "_sql.Database", [callbacks], natives: &[
    Database::NATIVES, callbacks::Callbacks::NATIVES, blob::Blobs::NATIVES, backup::Backups::NATIVES,
]);

impl Drop for Database {
    fn drop(&mut self) {
        self.handle.close_silently();
    }
}

fn open(thread: &mut Thread, path: CString, is_uri: bool) -> PyResult<Handle> {
    let mut flags = ffi::SQLITE_OPEN_READWRITE | ffi::SQLITE_OPEN_CREATE;
    if is_uri {
        flags |= ffi::SQLITE_OPEN_URI;
    }
    let mut raw = null_mut();
    // SAFETY: the path is terminated. Unless memory ran out, there is a connection to close.
    let (code, handle) = unsafe {
        let code = call_out(thread, || {
            ffi::sqlite3_open_v2(path.as_ptr(), &mut raw, flags, null())
        });
        if raw.is_null() {
            return Err(bare_failure(thread, code));
        }
        (code, Handle::new(raw))
    };

    if let Err(error) = handle.enter(thread, |thread, session| session.check(thread, code)) {
        handle.close(thread);
        return Err(error);
    }
    Ok(handle)
}

#[natives]
impl Database {
    /// Open a database. It waits for so many milliseconds for another connection's lock.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        path: &Value,
        is_uri: bool,
        patience: i32,
    ) -> PyResult<Ref<Self>> {
        let path = c_string(protocol::os_path(thread, path)?.into_vec())?;
        let database = class.make(Self {
            handle: Rc::new(open(thread, path, is_uri)?),
            callbacks: Dict::new(),
        });
        // SAFETY: the connection is open.
        unsafe { ffi::sqlite3_busy_timeout(database.handle.unlocked(thread)?, patience) };
        // The crate's build has them on, and SQLite's own has not.
        database.configure(thread, ffi::SQLITE_DBCONFIG_ENABLE_FKEY, 0)?;
        Ok(database)
    }

    /// Close it, and undo any transaction.
    fn close(&self, thread: &mut Thread) {
        self.handle.close(thread);
    }

    /// Compile one statement.
    fn prepare(thread: &mut Thread, this: &Obj<Self>, sql: &str) -> PyResult<Ref<Statement>> {
        Statement::prepare(thread, this, sql)
    }

    /// Run any number of statements, and ignore their rows.
    fn run(&self, thread: &mut Thread, script: &str) -> PyResult<()> {
        let terminated = c_string(script)?;
        self.handle.enter(thread, |thread, session| {
            statement::check_length(thread, session, script)?;
            let mut rest = terminated.as_bytes_with_nul();
            while rest.len() > 1 {
                let raw;
                (raw, rest) = statement::compile(thread, session, rest)?;
                // SAFETY: the statement is live or null until it is finalized.
                unsafe {
                    session.run(thread, || {
                        while !raw.is_null() && ffi::sqlite3_step(raw) == ffi::SQLITE_ROW {}
                        ffi::sqlite3_finalize(raw)
                    })?;
                }
            }
            Ok(())
        })
    }

    /// Make whatever it is running fail, from any thread.
    fn interrupt(&self, thread: &mut Thread) -> PyResult<()> {
        // SAFETY: the connection is open, and this needs no mutex.
        unsafe { ffi::sqlite3_interrupt(self.handle.unlocked(thread)?) };
        Ok(())
    }

    /// Return whether a transaction is open.
    fn in_transaction(&self, thread: &mut Thread) -> PyResult<bool> {
        // SAFETY: the connection is open.
        self.handle.enter(thread, |_, session| unsafe {
            Ok(ffi::sqlite3_get_autocommit(session.raw) == 0)
        })
    }

    /// Return how many rows have been changed since it was opened.
    fn total_changes(&self, thread: &mut Thread) -> PyResult<i64> {
        // SAFETY: the connection is open.
        self.handle.enter(thread, |_, session| unsafe {
            Ok(ffi::sqlite3_total_changes64(session.raw))
        })
    }

    /// Return the id of the row that was last inserted.
    fn last_row_id(&self, thread: &mut Thread) -> PyResult<i64> {
        // SAFETY: the connection is open.
        self.handle.enter(thread, |_, session| unsafe {
            Ok(ffi::sqlite3_last_insert_rowid(session.raw))
        })
    }

    /// Return a limit, or -1 if there is no such one. Set it too, unless `limit` is negative.
    fn limit(&self, thread: &mut Thread, category: i32, limit: i32) -> PyResult<i32> {
        // SAFETY: the connection is open.
        self.handle.enter(thread, |_, session| unsafe {
            Ok(ffi::sqlite3_limit(session.raw, category, limit))
        })
    }

    /// Set a switch, unless `setting` is negative, and return it.
    fn configure(&self, thread: &mut Thread, switch: i32, setting: i32) -> PyResult<bool> {
        if !(ffi::SQLITE_DBCONFIG_ENABLE_FKEY..=ffi::SQLITE_DBCONFIG_TRUSTED_SCHEMA)
            .contains(&switch)
        {
            raise!(ValueError, "unknown config 'op': {switch}");
        }
        self.handle.enter(thread, |thread, session| {
            let mut now = 0;
            // SAFETY: each of those switches takes a number and a place for one.
            let code =
                unsafe { ffi::sqlite3_db_config(session.raw, switch, setting, &raw mut now) };
            session.check(thread, code)?;
            Ok(now != 0)
        })
    }

    /// Allow or forbid the loading of extensions.
    fn allow_extensions(&self, thread: &mut Thread, is_allowed: bool) -> PyResult<()> {
        // SAFETY: the connection is open.
        self.handle.enter(thread, |thread, session| unsafe {
            session.run(thread, || {
                ffi::sqlite3_enable_load_extension(session.raw, is_allowed.into())
            })
        })
    }

    /// Load an extension from a shared library.
    fn load_extension(&self, thread: &mut Thread, path: &str, entry: Maybe<&str>) -> PyResult<()> {
        let path = c_string(path)?;
        let entry = entry.map(c_string).transpose()?;
        let entry = entry.as_ref().map_or(null(), |entry| entry.as_ptr());
        // SAFETY: the strings are terminated, and the complaint is ours to free.
        self.handle.enter(thread, |thread, session| unsafe {
            let mut complaint = null_mut();
            let load =
                || ffi::sqlite3_load_extension(session.raw, path.as_ptr(), entry, &mut complaint);
            if call_out(thread, load) == ffi::SQLITE_OK {
                return Ok(());
            }
            let message = super::optional_text(complaint);
            ffi::sqlite3_free(complaint.cast());
            Err(made_by(thread, "OperationalError", &[message]))
        })
    }
}
