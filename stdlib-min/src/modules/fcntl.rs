//! `fcntl`: controlling and locking open files.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::support::c_types::{FileLike, Mask};
use crate::support::constants::constants;
use crate::syscall::files::{self, Control, Wait};
use crate::syscall::{self, Fd, Writable, numeric};

/// The longest argument that is copied, and not changed in place.
const MOST_COPIED_BYTES: usize = 1024;

pub fn module() -> Namespace {
    let numbers = constants! {
        DN_ACCESS = 1 DN_ATTRIB = 32 DN_CREATE = 4 DN_DELETE = 8 DN_MODIFY = 2
        DN_MULTISHOT = 0x80000000 DN_RENAME = 16 FASYNC = 0x2000 FD_CLOEXEC FICLONE FICLONERANGE
        F_DUPFD F_DUPFD_CLOEXEC F_EXLCK = 4 F_GETFD F_GETFL F_GETLEASE F_GETLK F_GETLK64 = 5
        F_GETOWN F_GETOWN_EX = 16 F_GETPIPE_SZ F_GETSIG = 11 F_NOTIFY F_OFD_GETLK F_OFD_SETLK
        F_OFD_SETLKW F_OWNER_PGRP = 2 F_OWNER_PID = 1 F_OWNER_TID = 0 F_RDLCK F_SETFD F_SETFL
        F_SETLEASE F_SETLK F_SETLK64 = 6 F_SETLKW F_SETLKW64 = 7 F_SETOWN F_SETOWN_EX = 15
        F_SETPIPE_SZ F_SETSIG = 10 F_SHLCK = 8 F_UNLCK F_WRLCK LOCK_EX LOCK_MAND = 32 LOCK_NB
        LOCK_READ = 64 LOCK_RW = 192 LOCK_SH LOCK_UN LOCK_WRITE = 128
        F_ADD_SEALS F_GET_SEALS F_SEAL_GROW F_SEAL_SEAL F_SEAL_SHRINK F_SEAL_WRITE F_SEAL_FUTURE_WRITE
    };
    Namespace::new("fcntl")
        .functions(Fcntl::NATIVES)
        .values(numbers)
}

struct Fcntl;

#[natives]
impl Fcntl {
    /// Give a descriptor a command. Return its result, or what it left in a copy of arg if that is bytes.
    #[defaults = "arg=0"]
    fn fcntl(thread: &mut Thread, fd: FileLike, cmd: i32, arg: Option<&Value>) -> PyResult {
        control(thread, fd.0, Control::Fcntl(cmd), arg, "fcntl")
    }

    /// Make a request of a device. A writable arg is changed in place, unless mutate_flag is false.
    #[defaults = "arg=0, mutate_flag=True"]
    fn ioctl(
        thread: &mut Thread,
        fd: FileLike,
        request: Mask,
        arg: Option<&Value>,
        mutate_flag: Option<bool>,
    ) -> PyResult {
        let request = Control::Ioctl(request.0);
        if let Some(arg) = arg
            && mutate_flag.unwrap_or(true)
            && !protocol::has_index(thread, arg)
            && let Ok(pinned) = Writable::from_arg(thread, arg, "ioctl")
        {
            let room = pinned.room();
            return Ok(syscall::call(thread, || request.with_buffer(fd.0, room))?.into());
        }
        control(thread, fd.0, request, arg, "ioctl")
    }

    /// Lock or unlock a whole file.
    fn flock(thread: &mut Thread, fd: FileLike, operation: i32) -> PyResult<()> {
        syscall::call(thread, || numeric::flock(fd.0.0, operation).map(drop))
    }

    /// Lock or unlock len bytes of a file, or all the rest, from start.
    #[defaults = "len=0, start=0, whence=0"]
    fn lockf(
        thread: &mut Thread,
        fd: FileLike,
        cmd: i32,
        len: Option<i64>,
        start: Option<i64>,
        whence: Option<i32>,
    ) -> PyResult<()> {
        let kind = if cmd == libc::LOCK_UN {
            libc::F_UNLCK
        } else if cmd & libc::LOCK_SH != 0 {
            libc::F_RDLCK
        } else if cmd & libc::LOCK_EX != 0 {
            libc::F_WRLCK
        } else {
            raise!(ValueError, "unrecognized lockf argument");
        };
        let range = libc::flock {
            l_type: kind as i16,
            l_whence: whence.unwrap_or(libc::SEEK_SET) as i16,
            l_start: start.unwrap_or(0),
            l_len: len.unwrap_or(0),
            l_pid: 0,
        };
        let wait = if cmd & libc::LOCK_NB == 0 {
            Wait::Yes
        } else {
            Wait::No
        };
        syscall::call(thread, || files::lock_range(fd.0, wait, &range))
    }
}

/// Gives the kernel a number, or a copy of some bytes.
fn control(
    thread: &mut Thread,
    fd: Fd,
    command: Control,
    argument: Option<&Value>,
    function: &str,
) -> PyResult {
    let zero = Value::from(0);
    let argument = argument.unwrap_or(&zero);
    if protocol::has_index(thread, argument) {
        let number = Mask::from_arg(thread, argument, function)?.0 as i32;
        return Ok(syscall::call(thread, || command.with_number(fd, number))?.into());
    }

    let mut bytes = if let Some(text) = argument.downcast::<Str>() {
        text.utf8()?.as_bytes().to_vec()
    } else if has_buffer(thread, argument) {
        Data::from_arg(thread, argument, function)?.into_owned()
    } else {
        let found = argument.type_name();
        raise!(
            TypeError,
            "{function}() argument 3 must be an integer, a bytes-like object, or a string, not {found}"
        );
    };
    if bytes.len() > MOST_COPIED_BYTES {
        raise!(ValueError, "{function} argument 3 is too long");
    }
    syscall::call(thread, || {
        command.with_buffer(fd, bytes.as_mut_slice().into())
    })?;
    Ok(bytes.into())
}
