//! Terminals and pseudo-terminals.

use std::os::fd::OwnedFd;

use minipy_vm::prelude::*;
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, Result};
use rustix::pty::{self, OpenptFlags};
use rustix::termios;

use crate::support::c_types::FileLike;
use crate::support::path;
use crate::support::record_class::record_class;
use crate::syscall::{self, Fd, numeric};

record_class! { pub fn terminal_size = "os.terminal_size" [columns lines] }

/// The master and the slave of a new pseudo-terminal.
pub fn open_pair() -> Result<(OwnedFd, OwnedFd)> {
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
    pty::unlockpt(&master)?;
    let name = pty::ptsname(&master, Vec::new())?;
    let slave = rustix::fs::open(
        name,
        OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
        Mode::empty(),
    )?;
    Ok((master, slave))
}

pub struct Terminals;

#[natives]
impl Terminals {
    /// Return whether the descriptor is open and is a terminal.
    fn isatty(fd: Fd) -> bool {
        termios::isatty(fd)
    }

    /// Return the encoding of a terminal, or None if the descriptor is not one.
    #[named]
    fn device_encoding(fd: Fd) -> Option<&'static str> {
        termios::isatty(fd).then_some("utf-8")
    }

    /// Return the columns and lines of a terminal, by default that of standard output.
    fn get_terminal_size(fd: Option<Fd>) -> PyResult {
        let size = termios::tcgetwinsize(fd.unwrap_or(Fd(libc::STDOUT_FILENO)))?;
        Ok(Record::of(
            terminal_size(),
            [size.ws_col.into(), size.ws_row.into()],
        ))
    }

    /// Return the path of the terminal that a descriptor has open.
    fn ttyname(fd: Fd) -> PyResult {
        Ok(path::decode(termios::ttyname(fd, Vec::new())?.as_bytes()))
    }

    /// Return the path that stands for this process's controlling terminal.
    fn ctermid() -> &'static str {
        "/dev/tty"
    }

    /// Return the process group that is in a terminal's foreground.
    fn tcgetpgrp(fd: Fd) -> PyResult<i32> {
        Ok(numeric::tcgetpgrp(fd.0)?)
    }

    /// Put a process group in a terminal's foreground.
    fn tcsetpgrp(thread: &mut Thread, fd: Fd, pgid: i32) -> PyResult<()> {
        syscall::call(thread, || numeric::tcsetpgrp(fd.0, pgid).map(drop))
    }

    /// Start a session with this terminal as its own, and as its three standard streams.
    fn login_tty(fd: FileLike) -> PyResult<()> {
        numeric::login_tty(fd.0.0)?;
        Ok(())
    }

    /// Make a pseudo-terminal, and return the descriptors of its master and its slave.
    fn openpty() -> PyResult<(Fd, Fd)> {
        let (master, slave) = open_pair()?;
        Ok((master.into(), slave.into()))
    }

    /// Make a pseudo-terminal, and return the descriptor of its master.
    fn posix_openpt(oflag: i32) -> PyResult<Fd> {
        let flags = OpenptFlags::from_bits_retain(oflag as u32) | OpenptFlags::CLOEXEC;
        Ok(pty::openpt(flags)?.into())
    }

    /// Let this user open the slave of a pseudo-terminal.
    fn grantpt(fd: FileLike) -> PyResult<()> {
        // Linux grants it from the start, so all that is left to do is to check the descriptor.
        match pty::ptsname(fd.0, Vec::new()) {
            Ok(_) => Ok(()),
            Err(Errno::NOTTY) => Err(Errno::INVAL.into()),
            Err(error) => Err(error.into()),
        }
    }

    /// Let the slave of a pseudo-terminal be opened.
    fn unlockpt(fd: FileLike) -> PyResult<()> {
        Ok(pty::unlockpt(fd.0)?)
    }

    /// Return the path of the slave of a pseudo-terminal.
    fn ptsname(fd: FileLike) -> PyResult {
        Ok(path::decode(pty::ptsname(fd.0, Vec::new())?.as_bytes()))
    }
}
