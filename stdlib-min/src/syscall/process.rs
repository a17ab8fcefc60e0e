//! Starting, replacing, awaiting and ending processes, and their environment.

use std::ffi::{CStr, CString, c_char};

use minipy_vm::prelude::*;
use minipy_vm::runtime::lock;
use rustix::io::{Errno, Result};

use super::signal::SignalInfo;
use super::{Fd, checked, copy_string, last_error, until_null};

/// Strings, and the array of pointers to them that `execve` takes.
pub struct StringArray {
    _strings: Vec<CString>,
    pointers: Vec<*const c_char>,
}

// SAFETY: the pointers lead only to the strings that it owns, and neither is ever changed.
unsafe impl Sync for StringArray {}

impl StringArray {
    pub fn new(strings: Vec<CString>) -> Self {
        let mut pointers: Vec<_> = strings.iter().map(|string| string.as_ptr()).collect();
        pointers.push(std::ptr::null());
        Self {
            _strings: strings,
            pointers,
        }
    }

    /// A copy of this process's environment, which stays whole whatever other threads do.
    pub fn of_environment(thread: &Thread) -> Self {
        let entries = environment(thread).into_iter();
        Self::new(
            entries
                .filter_map(|entry| CString::new(entry).ok())
                .collect(),
        )
    }

    pub(super) fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}

/// Each entry is `name=value`.
pub fn environment(_thread: &Thread) -> Vec<Vec<u8>> {
    unsafe extern "C" {
        static environ: *const *mut c_char;
    }
    // SAFETY: it is such an array of strings, and is changed only under the global lock.
    unsafe {
        until_null(environ)
            .filter_map(|entry| copy_string(entry))
            .collect()
    }
}

/// Without a value, removes the variable.
pub fn set_variable(_thread: &mut Thread, name: &CStr, value: Option<&CStr>) -> Result<()> {
    // SAFETY: the strings end with zeros, and we read the environment only under the global lock.
    checked(unsafe {
        match value {
            Some(value) => libc::setenv(name.as_ptr(), value.as_ptr(), 1),
            None => libc::unsetenv(name.as_ptr()),
        }
    })
    .map(drop)
}

/// Which of the two processes this is.
#[derive(Clone, Copy)]
pub enum Forked {
    Parent { child: i32 },
    Child,
}

pub fn fork(thread: &mut Thread) -> Result<Forked> {
    lock::prepare_fork(thread);
    // SAFETY: this thread holds the global lock, so no other is changing what the child uses.
    match checked(unsafe { libc::fork() })? {
        0 => {
            lock::forget_others(thread);
            Ok(Forked::Child)
        }
        child => Ok(Forked::Parent { child }),
    }
}

/// Returns only if it fails.
pub fn execv(program: &CStr, arguments: &StringArray) -> Errno {
    // SAFETY: the strings end with zeros, and the array with a null pointer.
    unsafe { libc::execv(program.as_ptr(), arguments.as_ptr()) };
    last_error()
}

/// Returns only if it fails.
pub fn execve(program: &CStr, arguments: &StringArray, environment: &StringArray) -> Errno {
    // SAFETY: the strings end with zeros, and the arrays with null pointers.
    unsafe { libc::execve(program.as_ptr(), arguments.as_ptr(), environment.as_ptr()) };
    last_error()
}

/// Returns only if it fails.
pub fn fexecve(program: Fd, arguments: &StringArray, environment: &StringArray) -> Errno {
    // SAFETY: the strings end with zeros, and the arrays with null pointers.
    unsafe { libc::fexecve(program.0, arguments.as_ptr(), environment.as_ptr()) };
    last_error()
}

/// Runs a shell's command, and gives its wait status, or -1.
pub fn system(command: &CStr) -> i32 {
    // SAFETY: the command ends with a zero.
    unsafe { libc::system(command.as_ptr()) }
}

/// Ends the process with no cleaning up.
pub fn exit(status: i32) -> ! {
    // SAFETY: the call has no preconditions.
    unsafe { libc::_exit(status) }
}

/// What became of a child.
pub struct Waited {
    /// Zero if there was nothing to report yet.
    pub pid: i32,
    pub status: i32,
    pub usage: libc::rusage,
}

pub fn wait4(pid: i32, options: i32) -> Result<Waited> {
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`, and the call only fills in that and the status.
    unsafe {
        let mut usage = std::mem::zeroed();
        let pid = checked(libc::wait4(pid, &mut status, options, &mut usage))?;
        Ok(Waited { pid, status, usage })
    }
}

/// Gives nothing if there was nothing to report yet.
pub fn waitid(kind: u32, id: u32, options: i32) -> Result<Option<SignalInfo>> {
    // SAFETY: the call only fills in the details.
    let details = SignalInfo::filled_by(|info| unsafe { libc::waitid(kind, id, info, options) })?;
    Ok((details.pid != 0).then_some(details))
}
