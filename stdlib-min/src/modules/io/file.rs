//! `FileIO`: a file descriptor.

use std::cell::Cell;
use std::ffi::CString;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use minipy_vm::runtime::report;
use rustix::fs::{FileType, Mode};
use rustix::io::{Errno, FdFlags};

use super::any_stream::{both, is_abandoned, labelled, unless_overridden};
use super::base::{IoBase, raw_base};
use super::errors::{cannot_pickle, closed_file, unsupported};
use super::mode::{Purpose, RawMode};
use super::size::{BUFFER_SIZE, Size};
use crate::support::library_files;
use crate::support::path::{self, Path};
use crate::support::resource_warning::warn_unclosed;
use crate::syscall::{self, Fd, Readable, Writable};

/// Those of a new file, before the umask.
const PERMISSIONS: Mode = Mode::from_raw_mode(0o666);

#[derive(Default)]
pub struct FileIo {
    /// `None` before `__init__` and after `close`.
    descriptor: Cell<Option<Fd>>,
    mode: Cell<RawMode>,
    is_borrowed: Cell<bool>,
    /// As they were when it was opened.
    facts: Cell<FileFacts>,
    is_seekable: Cell<Option<bool>>,
}

#[derive(Clone, Copy, Default)]
struct FileFacts {
    size: usize,
    block_size: usize,
    is_device: bool,
}

class!(FileIo, "_io.FileIO", [], base: Some(raw_base), natives: &[FileIo::NATIVES], subclassable: true, has_dict: true);

/// `None` where a descriptor that does not block is not ready.
fn unless_blocked<T>(outcome: PyResult<T>) -> PyResult<Option<T>> {
    match outcome {
        Err(error) if error.is(Exc::BlockingIOError) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The descriptor that `file` is, unless it is a path.
fn given_descriptor(thread: &mut Thread, file: &Value) -> PyResult<Option<Fd>> {
    if file.as_bool().is_some() {
        Exc::RuntimeWarning.warn(thread, "bool is used as a file descriptor")?;
    }
    if !protocol::has_index(thread, file) {
        return Ok(None);
    }
    match protocol::index(thread, file).map(i32::try_from) {
        Ok(Ok(..0)) => raise!(ValueError, "negative file descriptor"),
        Ok(Ok(number)) => Ok(Some(Fd(number))),
        _ => Ok(None),
    }
}

fn call_opener(thread: &mut Thread, opener: &Value, file: &Value, mode: RawMode) -> PyResult<Fd> {
    let number = protocol::call(thread, opener, &[file.clone(), mode.flags().bits().into()])?;
    if number.as_int().is_none() {
        raise!(TypeError, "expected integer from opener");
    }
    let number = i32::from_arg(thread, &number, "opener")?;
    if number < 0 {
        raise!(ValueError, "opener returned {number}");
    }
    let descriptor = Fd(number);
    rustix::io::fcntl_setfd(descriptor, FdFlags::CLOEXEC)?;
    Ok(descriptor)
}

impl FileIo {
    fn descriptor(&self) -> PyResult<Fd> {
        let Some(descriptor) = self.descriptor.get() else {
            raise!(ValueError, "I/O operation on closed file")
        };
        Ok(descriptor)
    }

    fn for_reading(&self) -> PyResult<Fd> {
        if !self.readable()? {
            return Err(unsupported("File not open for reading"));
        }
        self.descriptor()
    }

    fn for_writing(&self) -> PyResult<Fd> {
        if !self.writable()? {
            return Err(unsupported("File not open for writing"));
        }
        self.descriptor()
    }

    /// Appends at most `most` bytes, and tells how many. `None` if that would block.
    pub fn read_onto(
        &self,
        thread: &mut Thread,
        bytes: &mut Vec<u8>,
        most: usize,
    ) -> PyResult<Option<usize>> {
        unless_blocked(self.for_reading()?.read_onto(thread, bytes, most))
    }

    /// Writes some of `data`, and tells how much. `None` if that would block.
    pub fn write_bytes(&self, thread: &mut Thread, data: &[u8]) -> PyResult<Option<usize>> {
        let descriptor = self.for_writing()?;
        unless_blocked(syscall::call(thread, || {
            rustix::io::write(descriptor, data)
        }))
    }

    /// Whether the file is a terminal. Most files can be ruled out without asking.
    pub fn is_interactive(&self) -> PyResult<bool> {
        Ok(self.facts.get().is_device && self.isatty()?)
    }

    fn release(&self, thread: &mut Thread) -> PyResult<()> {
        match self.descriptor.take() {
            Some(descriptor) if !self.is_borrowed.get() => descriptor.close(thread),
            _ => Ok(()),
        }
    }

    /// The rest of `__init__`, once there is a descriptor.
    fn adopt(thread: &mut Thread, this: &Obj<Self>, descriptor: Fd, name: &Value) -> PyResult<()> {
        let status = syscall::call(thread, || rustix::fs::fstat(descriptor))?;
        let kind = FileType::from_raw_mode(status.st_mode);
        if kind.is_dir() {
            return Err(PyErr::from(Errno::ISDIR).with("filename", name.clone()));
        }
        protocol::set_attr(thread, &this.view(), intern!("name"), Some(name.clone()))?;
        // Descriptors are given lowest first, so the number tells how many are open.
        minipy_vm::heap::pacing::note_scarce(descriptor.0 as usize);

        this.facts.set(FileFacts {
            size: status.st_size as usize,
            block_size: status.st_blksize as usize,
            is_device: kind.is_char_device(),
        });
        this.is_seekable.set(None);
        if this.mode.get().purpose == Purpose::Append {
            // A pipe cannot seek, and is at its end anyway.
            descriptor.seek(thread, 0, libc::SEEK_END).ok();
        }
        this.descriptor.set(Some(descriptor));
        Ok(())
    }

    /// One more than what the file is thought to have left, so that the first read can take it all.
    fn estimate_rest(&self, thread: &mut Thread, descriptor: Fd) -> usize {
        let size = self.facts.get().size;
        if size == 0 {
            return BUFFER_SIZE;
        }
        let mut position = 0;
        if size > BUFFER_SIZE {
            position = descriptor.seek(thread, 0, libc::SEEK_CUR).unwrap_or(0) as usize;
        }
        size.saturating_sub(position) + 1
    }
}

#[natives]
impl FileIo {
    /// Make a file that is not yet open.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Open a path, or take over a file descriptor, for bytes and without a buffer.
    #[named]
    #[defaults = "mode='r', closefd=True"]
    fn __init__(
        thread: &mut Thread,
        this: &Obj<Self>,
        file: &Value,
        mode: Option<&str>,
        closefd: Option<bool>,
        opener: Maybe<&Value>,
    ) -> PyResult<()> {
        this.release(thread)?;
        let is_borrowed = closefd == Some(false);
        this.is_borrowed.set(is_borrowed);

        if let Some(descriptor) = given_descriptor(thread, file)? {
            this.mode.set(RawMode::parse(mode.unwrap_or("r"))?);
            return Self::adopt(thread, this, descriptor, file);
        }

        let Ok(name) = CString::new(path::encode(thread, file)?) else {
            raise!(ValueError, "embedded null byte")
        };
        let path = Path {
            name,
            given: file.clone(),
        };
        let written_mode = mode.unwrap_or("r");
        let mode = RawMode::parse(written_mode)?;
        if is_borrowed {
            raise!(ValueError, "Cannot use closefd=False with file name");
        }
        this.mode.set(mode);
        audit!(thread, "open", &path, written_mode, mode.flags().bits());

        let descriptor = match opener {
            Some(opener) => call_opener(thread, opener, file, mode)?,
            None if !mode.flags().intersects(rustix::fs::OFlags::ACCMODE)
                && let Some(copy) = library_files::open(&path)? =>
            {
                copy.into()
            }
            None => path
                .call(thread, |name| {
                    rustix::fs::open(name, mode.flags(), PERMISSIONS)
                })?
                .into(),
        };
        if let Err(error) = Self::adopt(thread, this, descriptor, file) {
            // The first error is the one that explains.
            descriptor.close(thread).ok();
            return Err(error);
        }
        Ok(())
    }

    /// Close the file. Closing it again does nothing.
    fn close(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        let stream = &this.view();
        let mut flushed = Ok(());
        if unless_overridden::<Self>(thread, stream, intern!("flush")).is_none() {
            flushed = IoBase::close(thread, stream);
        }
        if is_abandoned(thread, stream) {
            this._dealloc_warn(thread, stream);
        }
        both(flushed, this.release(thread).map(Value::from))
    }

    /// Warn that `source`, a stream over this file, was never closed.
    fn _dealloc_warn(&self, thread: &mut Thread, source: &Value) {
        if self.closed() || self.is_borrowed.get() {
            return;
        }
        if let Err(error) = warn_unclosed(thread, "unclosed file", source)
            && error.is(Exc::Warning)
        {
            report::unraisable_about(
                thread,
                "Exception ignored while finalizing file",
                source,
                error,
            );
        }
    }

    /// Read at most `size` bytes with one system call. Return None if that would block.
    #[defaults = "size=-1"]
    fn read(&self, thread: &mut Thread, size: Maybe<Size>) -> PyResult<Option<Vec<u8>>> {
        let descriptor = self.for_reading()?;
        let Some(Size(size @ 0..)) = size else {
            return self.readall(thread);
        };
        unless_blocked(descriptor.read(thread, size as usize))
    }

    /// Read to the end of the file, or all that is there without blocking.
    fn readall(&self, thread: &mut Thread) -> PyResult<Option<Vec<u8>>> {
        let descriptor = self.descriptor()?;
        let mut all = Vec::new();
        all.try_reserve_exact(self.estimate_rest(thread, descriptor))?;
        loop {
            if all.len() == all.capacity() {
                all.try_reserve(BUFFER_SIZE)?;
            }
            let room = all.capacity() - all.len();
            match unless_blocked(descriptor.read_onto(thread, &mut all, room))? {
                None if all.is_empty() => return Ok(None),
                None | Some(0) => break,
                Some(_) => {}
            }
        }
        all.shrink_to_fit();
        Ok(Some(all))
    }

    /// Read into a buffer with one system call. Return the count, or None if that would block.
    fn readinto(&self, thread: &mut Thread, buffer: Writable) -> PyResult<Option<usize>> {
        unless_blocked(self.for_reading()?.read_into(thread, &buffer))
    }

    /// Write with one system call. Return how many bytes were taken, or None if that would block.
    fn write(&self, thread: &mut Thread, data: Readable) -> PyResult<Option<usize>> {
        unless_blocked(self.for_writing()?.write(thread, &data))
    }

    /// Move to `position` from the start, the present position or the end, as `whence` is 0, 1 or 2.
    #[defaults = "whence=0"]
    fn seek(&self, thread: &mut Thread, position: i64, whence: Option<i32>) -> PyResult<i64> {
        self.descriptor()?
            .seek(thread, position, whence.unwrap_or(libc::SEEK_SET))
    }

    /// Return the present position.
    fn tell(&self, thread: &mut Thread) -> PyResult<i64> {
        self.seek(thread, 0, Some(libc::SEEK_CUR))
    }

    /// Set the file's size, by default to the present position.
    fn truncate(&self, thread: &mut Thread, size: Maybe<i64>) -> PyResult<i64> {
        let descriptor = self.for_writing()?;
        let size = match size {
            Some(size) => size,
            None => self.tell(thread)?,
        };
        syscall::call(thread, || rustix::fs::ftruncate(descriptor, size as u64))?;
        self.facts.update(|facts| FileFacts { size: 0, ..facts });
        Ok(size)
    }

    /// Do nothing, as nothing is held back.
    fn flush(&self) -> PyResult<()> {
        if self.closed() {
            return Err(closed_file());
        }
        Ok(())
    }

    /// Return the file descriptor.
    fn fileno(&self) -> PyResult<i32> {
        Ok(self.descriptor()?.0)
    }

    /// Return whether the file is a terminal.
    fn isatty(&self) -> PyResult<bool> {
        Ok(rustix::termios::isatty(self.descriptor()?))
    }

    /// Return whether the file was opened for reading.
    fn readable(&self) -> PyResult<bool> {
        self.descriptor()?;
        Ok(self.mode.get().can_read())
    }

    /// Return whether the file was opened for writing.
    fn writable(&self) -> PyResult<bool> {
        self.descriptor()?;
        Ok(self.mode.get().can_write())
    }

    /// Return whether the file's position can be changed.
    fn seekable(&self, thread: &mut Thread) -> PyResult<bool> {
        self.descriptor()?;
        let is_seekable = self
            .is_seekable
            .get()
            .unwrap_or_else(|| self.tell(thread).is_ok());
        self.is_seekable.set(Some(is_seekable));
        Ok(is_seekable)
    }

    /// Whether the file has been closed.
    #[getter]
    pub fn closed(&self) -> bool {
        self.descriptor.get().is_none()
    }

    /// Whether closing the file closes its descriptor.
    #[getter]
    fn closefd(&self) -> bool {
        !self.is_borrowed.get()
    }

    /// What the file was opened for.
    #[getter]
    fn mode(&self) -> &'static str {
        self.mode.get().name()
    }

    /// The size of block that the file system prefers.
    #[getter]
    pub fn _blksize(&self) -> usize {
        match self.facts.get().block_size {
            0 | 1 => BUFFER_SIZE,
            size => size,
        }
    }

    /// Refuse to be pickled.
    fn __getstate__(this: &Value) -> PyResult<()> {
        Err(cannot_pickle(this))
    }

    /// Describe the file.
    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let kind = this.view().type_name();
        let Some(Fd(number)) = this.descriptor.get() else {
            return Ok(text!("<{kind} [closed]>"));
        };
        let mut identity = labelled(thread, &this.view(), intern!("name"))?;
        if identity.is_empty() {
            identity = text!(" fd={number}");
        }
        let mode = this.mode();
        let closes = if this.closefd() { "True" } else { "False" };
        Ok(text!("<{kind}{identity} mode='{mode}' closefd={closes}>"))
    }
}
