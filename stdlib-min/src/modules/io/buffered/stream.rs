//! The state of a buffered stream, and the way to its lock.

use std::cell::{Cell, RefCell};

use minipy_vm::heap::ensure_room;
use minipy_vm::prelude::*;

use super::lock::StreamLock;
use super::raw::Raw;
use super::transfer::Transfer;
use super::window::Window;
use crate::modules::io::any_stream::{is_closed, require};
use crate::modules::io::errors::uninitialized;
use crate::modules::io::file::FileIo;
use crate::modules::io::size::BUFFER_SIZE;

#[derive(Default)]
pub struct BufferedState {
    pub window: RefCell<Window>,
    pub lock: StreamLock,
    /// The window's capacity. It is zero before `__init__`.
    size: Cell<usize>,
    is_detached: Cell<bool>,
}

/// A buffered stream of any of the three classes.
#[derive(Clone, Copy)]
pub struct Buffered<'a> {
    pub object: &'a Value,
    /// Empty before `__init__` and after `detach`.
    pub raw: &'a Slot,
    pub state: &'a BufferedState,
}

impl<'a> Buffered<'a> {
    pub fn initialize(
        self,
        thread: &mut Thread,
        raw: &Value,
        size: Option<i64>,
        abilities: &[Name],
    ) -> PyResult<()> {
        self.wait_for_lock(thread)?;
        self.raw.take();
        self.state.is_detached.set(false);
        self.state.window.take();
        self.state.lock.release();

        for &ability in abilities {
            require(thread, raw, ability)?;
        }
        let size @ 1.. = size.unwrap_or(BUFFER_SIZE as i64) else {
            raise!(ValueError, "buffer size must be strictly positive")
        };
        ensure_room(size as usize)?;

        self.state.size.set(size as usize);
        self.raw.set(raw.clone());
        if raw.downcast::<FileIo>().is_none() {
            // Only a stream that can seek has a position.
            self.lock(thread)?.tell(thread).ok();
        }
        Ok(())
    }

    pub fn size(self) -> usize {
        self.state.size.get()
    }

    pub fn raw(self) -> PyResult {
        match self.raw.get().filled() {
            Some(raw) => Ok(raw),
            None if self.state.is_detached.get() => {
                raise!(ValueError, "raw stream has been detached")
            }
            None => Err(uninitialized()),
        }
    }

    pub fn detach(self) -> PyResult {
        let raw = self.raw()?;
        self.raw.take();
        self.state.is_detached.set(true);
        self.state.window.take();
        Ok(raw)
    }

    /// The raw stream, if it is a `FileIO` and not of a subclass.
    #[inline]
    pub fn plain_file(self) -> Option<Ref<FileIo>> {
        let raw = self.raw.get();
        raw.to_ref().filter(|_| raw.class().is_built_in)
    }

    pub fn is_closed(self, thread: &mut Thread) -> PyResult<bool> {
        match self.plain_file() {
            Some(file) => Ok(file.closed()),
            None => is_closed(thread, &self.raw()?),
        }
    }

    /// Whether the window is empty, so that flushing would do nothing.
    pub fn is_flushed(self) -> bool {
        self.state.window.borrow().bytes.is_empty() && !self.state.lock.is_held()
    }

    fn wait_for_lock(self, thread: &mut Thread) -> PyResult<()> {
        thread.leave_leaf()?;
        if self.state.lock.is_held_by_caller() {
            let shown = protocol::repr(thread, self.object)?;
            raise!(RuntimeError, "reentrant call inside {shown}");
        }
        self.state.lock.acquire(thread);
        Ok(())
    }

    pub fn lock(self, thread: &mut Thread) -> PyResult<Transfer<'a>> {
        let raw = Raw(self.raw()?);
        self.wait_for_lock(thread)?;
        Ok(Transfer::new(
            &self.state.lock,
            &self.state.window,
            raw,
            self.size(),
        ))
    }

    /// Locks a stream that is open, or that still has bytes to read. `action` is as in "read of".
    pub fn lock_for(self, thread: &mut Thread, action: &str) -> PyResult<Transfer<'a>> {
        let transfer = self.lock(thread)?;
        if transfer.window.unread().is_empty() && self.is_closed(thread)? {
            raise!(ValueError, "{action} closed file");
        }
        Ok(transfer)
    }

    /// Adds `data` to the window, if that is all there is to do.
    #[inline]
    pub fn write_to_window(self, data: &[u8]) -> bool {
        let mut window = self.state.window.borrow_mut();
        let is_enough =
            window.accepts(data.len()) && self.plain_file().is_some_and(|file| !file.closed());
        if is_enough {
            window.put(data);
        }
        is_enough
    }

    /// Writes after every thread that is already waiting to.
    pub fn write_in_turn(self, thread: &mut Thread, data: &[u8]) -> PyResult<()> {
        let mut transfer = self.lock(thread)?;
        if self.is_closed(thread)? {
            raise!(ValueError, "write to closed file");
        }
        transfer.write(thread, data)
    }
}
