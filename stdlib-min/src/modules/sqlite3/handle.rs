//! An open connection, which statements and blobs share with the database that made them.
//!
//! SQLite runs without the global lock, and may call back into Python, which may close the
//! connection. So it is used only inside [`Handle::enter`], and is really closed when the last user leaves.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use libsqlite3_sys as ffi;
use minipy_vm::prelude::*;

use super::{bare_failure, made_by, optional_text, programming_error};
use crate::support::foreign_calls::call_out;

unsafe extern "C" {
    /// The crate does not declare it. Unlike `sqlite3_close`, it waits for an unfinished backup.
    fn sqlite3_close_v2(connection: *mut ffi::sqlite3) -> i32;
}

/// Something that must be freed before its connection.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Child {
    Statement(*mut ffi::sqlite3_stmt),
    Blob(*mut ffi::sqlite3_blob),
}

impl Child {
    /// # Safety
    /// It is not used again, and its connection is open.
    unsafe fn free(self) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Statement(statement) => ffi::sqlite3_finalize(statement),
                Self::Blob(blob) => ffi::sqlite3_blob_close(blob),
            };
        }
    }
}

pub struct Handle {
    /// Null once it has really been closed.
    raw: Cell<*mut ffi::sqlite3>,
    is_closed: Cell<bool>,
    users: Cell<usize>,
    children: RefCell<HashSet<Child>>,
    /// Freeing a child may run Python code, which the death of an object must not.
    orphans: RefCell<Vec<Child>>,
}

/// Proof that the connection is open, and that no other thread is using it.
#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub raw: *mut ffi::sqlite3,
    handle: &'a Handle,
}

impl Handle {
    /// # Safety
    /// It is from `sqlite3_open_v2`, and nothing else will close it.
    pub unsafe fn new(raw: *mut ffi::sqlite3) -> Self {
        Self {
            raw: Cell::new(raw),
            is_closed: Cell::new(false),
            users: Cell::new(0),
            children: RefCell::default(),
            orphans: RefCell::default(),
        }
    }

    /// For the few calls that SQLite allows while another thread is using the connection.
    pub fn unlocked(&self, thread: &mut Thread) -> PyResult<*mut ffi::sqlite3> {
        if self.is_closed.get() {
            return Err(programming_error(
                thread,
                "Cannot operate on a closed database.",
            ));
        }
        Ok(self.raw.get())
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.get()
    }

    pub fn enter<R>(
        &self,
        thread: &mut Thread,
        body: impl FnOnce(&mut Thread, Session) -> PyResult<R>,
    ) -> PyResult<R> {
        let raw = self.unlocked(thread)?;
        self.users.update(|count| count + 1);
        // SAFETY: the connection stays open while it has a user. The mutex is recursive, and its
        // holder may be waiting for the global lock.
        let mutex = unsafe {
            let mutex = ffi::sqlite3_db_mutex(raw);
            if ffi::sqlite3_mutex_try(mutex) != ffi::SQLITE_OK {
                call_out(thread, || ffi::sqlite3_mutex_enter(mutex));
            }
            mutex
        };

        for orphan in self.orphans.take() {
            // SAFETY: its owner has died.
            unsafe { call_out(thread, || orphan.free()) };
        }
        let outcome = body(thread, Session { raw, handle: self });

        // SAFETY: it was entered above.
        unsafe { ffi::sqlite3_mutex_leave(mutex) };
        self.users.update(|count| count - 1);
        if self.is_closed.get() {
            self.close(thread);
        }
        outcome
    }

    pub fn close(&self, thread: &mut Thread) {
        self.is_closed.set(true);
        if self.users.get() == 0 {
            let finish = self.take_remains();
            // SAFETY: `finish` only calls SQLite.
            unsafe { call_out(thread, finish) };
        }
    }

    /// As `close`, with no callbacks. It must have no users.
    pub fn close_silently(&self) {
        self.is_closed.set(true);
        self.take_remains()();
    }

    fn take_remains(&self) -> impl FnOnce() + use<> {
        assert!(self.is_closed.get() && self.users.get() == 0);
        let raw = self.raw.replace(std::ptr::null_mut());
        let children = self.children.take().into_iter().chain(self.orphans.take());
        // SAFETY: there are no users, and can be no more. Closing null does nothing.
        move || unsafe {
            for child in children {
                child.free();
            }
            sqlite3_close_v2(raw);
        }
    }

    /// Has a child freed later, unless that has been done.
    pub fn disown(&self, child: Child) {
        if self.children.borrow_mut().remove(&child) {
            self.orphans.borrow_mut().push(child);
        }
    }
}

impl Session<'_> {
    pub fn adopt(self, child: Child) {
        self.handle.children.borrow_mut().insert(child);
    }

    /// Leaves it to the caller to free a child.
    pub fn forget(self, child: Child) {
        self.handle.children.borrow_mut().remove(&child);
    }

    /// The error for a result code that the last call gave.
    pub fn failure(self, thread: &mut Thread, code: i32) -> PyErr {
        // SAFETY: the connection is open.
        let (detailed, message) = unsafe {
            (
                ffi::sqlite3_extended_errcode(self.raw),
                ffi::sqlite3_errmsg(self.raw),
            )
        };
        if detailed == ffi::SQLITE_OK {
            return bare_failure(thread, code);
        }
        // SAFETY: the message lasts until the next call.
        made_by(
            thread,
            "failure",
            &[detailed.into(), unsafe { optional_text(message) }],
        )
    }

    pub fn check(self, thread: &mut Thread, code: i32) -> PyResult<()> {
        match code {
            ffi::SQLITE_OK => Ok(()),
            _ => Err(self.failure(thread, code)),
        }
    }

    /// Makes a call that may wait or call back, and checks its result.
    ///
    /// # Safety
    /// That of [`call_out`].
    pub unsafe fn run(self, thread: &mut Thread, call: impl FnOnce() -> i32) -> PyResult<()> {
        // SAFETY: the caller's promise.
        let code = unsafe { call_out(thread, call) };
        self.check(thread, code)
    }
}
