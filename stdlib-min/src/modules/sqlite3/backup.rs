//! Copying a whole database: to another, to bytes, and from them.

use libsqlite3_sys as ffi;
use minipy_vm::prelude::*;

use super::database::Database;
use super::{bare_failure, c_string};
use crate::support::foreign_calls::call_out;

/// # Safety
/// The backup has begun, and the caller holds both of its connections.
unsafe fn copy_pages(
    thread: &mut Thread,
    backup: *mut ffi::sqlite3_backup,
    pages: i32,
    after_step: &Value,
) -> PyResult<()> {
    loop {
        // SAFETY: the caller's promise.
        let (code, left, total) = unsafe {
            let code = call_out(thread, || ffi::sqlite3_backup_step(backup, pages));
            (
                code,
                ffi::sqlite3_backup_remaining(backup),
                ffi::sqlite3_backup_pagecount(backup),
            )
        };
        protocol::call(
            thread,
            after_step,
            &[code.into(), left.into(), total.into()],
        )?;
        if !matches!(code, ffi::SQLITE_OK | ffi::SQLITE_BUSY | ffi::SQLITE_LOCKED) {
            return Ok(());
        }
    }
}

pub struct Backups;

#[natives]
impl Backups {
    /// Copy it to another, so many pages at a step. `after_step` gets the result, the pages left and their total.
    fn backup(
        thread: &mut Thread,
        this: &Database,
        target: &Database,
        name: &str,
        pages: i32,
        after_step: &Value,
    ) -> PyResult<()> {
        let name = c_string(name)?;
        this.handle.enter(thread, |thread, source| {
            // SAFETY: both connections are held until the backup is finished.
            target.handle.enter(thread, |thread, target| unsafe {
                let begin = || {
                    ffi::sqlite3_backup_init(
                        target.raw,
                        c"main".as_ptr(),
                        source.raw,
                        name.as_ptr(),
                    )
                };
                let backup = call_out(thread, begin);
                if backup.is_null() {
                    return Err(target.failure(thread, ffi::SQLITE_ERROR));
                }
                let copied = copy_pages(thread, backup, pages, after_step);
                let finished = target.run(thread, || ffi::sqlite3_backup_finish(backup));
                copied.and(finished)
            })
        })
    }

    /// Return the bytes that its file would have, or None.
    fn serialize(thread: &mut Thread, this: &Database, name: &str) -> PyResult<Option<Vec<u8>>> {
        let name = c_string(name)?;
        // SAFETY: the connection is open, and the image is ours to free.
        this.handle.enter(thread, |thread, session| unsafe {
            let mut size = 0;
            let image = call_out(thread, || {
                ffi::sqlite3_serialize(session.raw, name.as_ptr(), &mut size, 0)
            });
            if image.is_null() {
                return Ok(None);
            }
            let copy = minipy_vm::heap::ensure_room(size as usize)
                .map(|()| std::slice::from_raw_parts(image, size as usize).to_vec());
            ffi::sqlite3_free(image.cast());
            copy.map(Some)
        })
    }

    /// Make it a database in memory, which starts as these bytes.
    fn deserialize(thread: &mut Thread, this: &Database, name: &str, image: Data) -> PyResult<()> {
        let name = c_string(name)?;
        let size = image.len() as i64;
        let flags = ffi::SQLITE_DESERIALIZE_FREEONCLOSE | ffi::SQLITE_DESERIALIZE_RESIZEABLE;
        // SAFETY: the copy has room for the image, and SQLite frees it whatever happens.
        this.handle.enter(thread, |thread, session| unsafe {
            // A statement that is reading would be left with freed pages.
            if ffi::sqlite3_txn_state(session.raw, name.as_ptr()) > ffi::SQLITE_TXN_NONE {
                return Err(bare_failure(thread, ffi::SQLITE_BUSY));
            }
            let copy = ffi::sqlite3_malloc64(size.max(1) as u64).cast::<u8>();
            if copy.is_null() {
                return Err(Exc::MemoryError.with_args([]));
            }
            copy.copy_from(image.as_ptr(), image.len());
            session.run(thread, || {
                ffi::sqlite3_deserialize(session.raw, name.as_ptr(), copy, size, size, flags)
            })
        })
    }
}
