//! Making, copying and closing descriptors, and their flags and locks.

use minipy_vm::prelude::*;
use rustix::fs::{self, MemfdFlags, Mode, OFlags};
use rustix::io::{self, FdFlags};
use rustix::pipe::{PipeFlags, pipe_with};

use crate::support::c_types::{FileLike, Mask};
use crate::support::path::{Encoded, Folder, Path};
use crate::syscall::{self, Fd, files, numeric};

pub struct Descriptors;

#[natives]
impl Descriptors {
    /// Open a file, and return a descriptor that children do not inherit.
    #[named]
    #[defaults = "mode=511"]
    fn open(
        thread: &mut Thread,
        path: Path,
        flags: i32,
        mode: Option<i32>,
        #[keyword] dir_fd: Maybe<Folder>,
    ) -> PyResult<Fd> {
        audit!(thread, "open", &path, (), flags | libc::O_CLOEXEC);
        let folder = Folder::or_current(dir_fd);
        let flags = OFlags::from_bits_retain(flags as u32) | OFlags::CLOEXEC;
        let mode = Mode::from_bits_retain(mode.unwrap_or(0o777) as u32);
        Ok(path
            .call(thread, |name| fs::openat(folder, name, flags, mode))?
            .into())
    }

    /// Close a descriptor.
    #[named]
    fn close(thread: &mut Thread, fd: Fd) -> PyResult<()> {
        fd.close(thread)
    }

    /// Close the descriptors from fd_low up to but not including fd_high, ignoring errors.
    fn closerange(thread: &mut Thread, fd_low: i32, fd_high: i32) {
        thread.blocking(|| files::close_range(fd_low..=fd_high.saturating_sub(1)));
    }

    /// Return a copy of a descriptor, which children do not inherit.
    fn dup(fd: Fd) -> PyResult<Fd> {
        Ok(io::fcntl_dupfd_cloexec(fd, 0)?.into())
    }

    /// Make fd2 a copy of fd, closing it first if need be, and return it.
    #[named]
    #[defaults = "inheritable=True"]
    fn dup2(thread: &mut Thread, fd: Fd, fd2: Fd, inheritable: Option<bool>) -> PyResult<i32> {
        if inheritable.unwrap_or(true) {
            syscall::call(thread, || numeric::dup2(fd.0, fd2.0))
        } else {
            syscall::call(thread, || numeric::dup3(fd.0, fd2.0, libc::O_CLOEXEC))
        }
    }

    /// Make a pipe, and return the descriptors that read and write it.
    fn pipe() -> PyResult<(Fd, Fd)> {
        Self::pipe2(libc::O_CLOEXEC)
    }

    /// Make a pipe with these flags, and return the descriptors that read and write it.
    fn pipe2(flags: i32) -> PyResult<(Fd, Fd)> {
        let (reader, writer) = pipe_with(PipeFlags::from_bits_retain(flags as u32))?;
        Ok((reader.into(), writer.into()))
    }

    /// Make a file that is only in memory, and return its descriptor.
    #[named]
    fn memfd_create(name: Encoded, flags: Option<Mask>) -> PyResult<Fd> {
        let flags = match flags {
            Some(Mask(bits)) => MemfdFlags::from_bits_retain(bits as u32),
            None => MemfdFlags::CLOEXEC,
        };
        Ok(fs::memfd_create(name.0, flags)?.into())
    }

    /// Return whether children inherit the descriptor.
    fn get_inheritable(fd: Fd) -> PyResult<bool> {
        Ok(!io::fcntl_getfd(fd)?.contains(FdFlags::CLOEXEC))
    }

    /// Set whether children inherit the descriptor.
    fn set_inheritable(fd: Fd, inheritable: i32) -> PyResult<()> {
        let mut flags = FdFlags::empty();
        flags.set(FdFlags::CLOEXEC, inheritable == 0);
        Ok(io::fcntl_setfd(fd, flags)?)
    }

    /// Return whether calls on the descriptor wait until they can go on.
    fn get_blocking(fd: Fd) -> PyResult<bool> {
        Ok(!fs::fcntl_getfl(fd)?.contains(OFlags::NONBLOCK))
    }

    /// Set whether calls on the descriptor wait until they can go on.
    fn set_blocking(fd: Fd, blocking: bool) -> PyResult<()> {
        Ok(io::ioctl_fionbio(fd, !blocking)?)
    }

    /// Move the position of an open file, and return the new one.
    fn lseek(thread: &mut Thread, fd: Fd, position: i64, whence: i32) -> PyResult<i64> {
        fd.seek(thread, position, whence)
    }

    /// Lock, unlock or test a part of a file, starting at its position.
    fn lockf(thread: &mut Thread, fd: Fd, command: i32, length: i64) -> PyResult<()> {
        audit!(thread, "os.lockf", fd, command, length);
        syscall::call(thread, || numeric::lockf(fd.0, command, length).map(drop))
    }

    /// Wait until a file's data and metadata are on the disk.
    #[named]
    fn fsync(thread: &mut Thread, fd: FileLike) -> PyResult<()> {
        syscall::call(thread, || fs::fsync(fd.0))
    }

    /// Wait until a file's data is on the disk.
    #[named]
    fn fdatasync(thread: &mut Thread, fd: FileLike) -> PyResult<()> {
        syscall::call(thread, || fs::fdatasync(fd.0))
    }

    /// Write everything that is waiting to the disks.
    fn sync(thread: &mut Thread) {
        thread.blocking(fs::sync);
    }

    /// Tell the kernel how a part of a file will be used.
    fn posix_fadvise(
        thread: &mut Thread,
        fd: Fd,
        offset: i64,
        length: i64,
        advice: i32,
    ) -> PyResult<()> {
        syscall::call(thread, || {
            numeric::posix_fadvise(fd.0, offset, length, advice)
        })
    }

    /// Reserve room on the disk for a part of a file.
    fn posix_fallocate(thread: &mut Thread, fd: Fd, offset: i64, length: i64) -> PyResult<()> {
        syscall::call(thread, || numeric::posix_fallocate(fd.0, offset, length))
    }
}
