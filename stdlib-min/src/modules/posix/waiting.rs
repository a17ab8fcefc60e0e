//! Waiting for children, and reading their statuses.

use minipy_vm::prelude::*;

use crate::modules::resource::usage_value;
use crate::support::c_types::{Mask, id_value};
use crate::support::record_class::record_class;
use crate::syscall::{self, process};

record_class! { pub fn waitid_result = "posix.waitid_result" [si_pid si_uid si_signo si_status si_code] }

const ANY_CHILD: i32 = -1;

pub struct Waiting;

#[natives]
impl Waiting {
    /// Wait for any child to end, and return its id and status.
    fn wait(thread: &mut Thread) -> PyResult<(i32, i32)> {
        Self::waitpid(thread, ANY_CHILD, 0)
    }

    /// Wait for a child, and return its id and status.
    fn waitpid(thread: &mut Thread, pid: i32, options: i32) -> PyResult<(i32, i32)> {
        let child = syscall::call(thread, || process::wait4(pid, options))?;
        Ok((child.pid, child.status))
    }

    /// Wait for any child, and return its id, its status and the resources that it used.
    #[named]
    fn wait3(thread: &mut Thread, options: i32) -> PyResult<(i32, i32, Value)> {
        Self::wait4(thread, ANY_CHILD, options)
    }

    /// Wait for a child, and return its id, its status and the resources that it used.
    #[named]
    fn wait4(thread: &mut Thread, pid: i32, options: i32) -> PyResult<(i32, i32, Value)> {
        let child = syscall::call(thread, || process::wait4(pid, options))?;
        Ok((child.pid, child.status, usage_value(&child.usage)))
    }

    /// Wait for a child to change state. Return a waitid_result, or None if none has yet.
    fn waitid(thread: &mut Thread, idtype: Mask, id: i32, options: i32) -> PyResult<Option<Value>> {
        let found = syscall::call(thread, || {
            process::waitid(idtype.0 as u32, id as u32, options)
        })?;
        let Some(child) = found else {
            return Ok(None);
        };
        let fields = [
            child.pid.into(),
            id_value(child.uid),
            child.signal.into(),
            child.status.into(),
            child.code.into(),
        ];
        Ok(Some(Record::of(waitid_result(), fields)))
    }

    /// Return the exit code in a status, or minus the signal that ended the process.
    #[named]
    fn waitstatus_to_exitcode(status: i32) -> PyResult<i32> {
        if libc::WIFEXITED(status) {
            Ok(libc::WEXITSTATUS(status))
        } else if libc::WIFSIGNALED(status) {
            Ok(-libc::WTERMSIG(status))
        } else if libc::WIFSTOPPED(status) {
            raise!(
                ValueError,
                "process stopped by delivery of signal {}",
                libc::WSTOPSIG(status)
            )
        } else {
            raise!(ValueError, "unknown wait status: {status}")
        }
    }

    /// Return whether the status is of a process that exited.
    #[name = "WIFEXITED"]
    #[named]
    fn has_exited(status: i32) -> bool {
        libc::WIFEXITED(status)
    }

    /// Return the exit code in a status.
    #[name = "WEXITSTATUS"]
    #[named]
    fn exit_code(status: i32) -> i32 {
        libc::WEXITSTATUS(status)
    }

    /// Return whether the status is of a process that a signal ended.
    #[name = "WIFSIGNALED"]
    #[named]
    fn was_killed(status: i32) -> bool {
        libc::WIFSIGNALED(status)
    }

    /// Return the signal that ended a process, from its status.
    #[name = "WTERMSIG"]
    #[named]
    fn killing_signal(status: i32) -> i32 {
        libc::WTERMSIG(status)
    }

    /// Return whether the status is of a process that dumped core.
    #[name = "WCOREDUMP"]
    fn dumped_core(status: i32) -> bool {
        libc::WCOREDUMP(status)
    }

    /// Return whether the status is of a process that was stopped.
    #[name = "WIFSTOPPED"]
    #[named]
    fn was_stopped(status: i32) -> bool {
        libc::WIFSTOPPED(status)
    }

    /// Return the signal that stopped a process, from its status.
    #[name = "WSTOPSIG"]
    #[named]
    fn stopping_signal(status: i32) -> i32 {
        libc::WSTOPSIG(status)
    }

    /// Return whether the status is of a process that was continued.
    #[name = "WIFCONTINUED"]
    #[named]
    fn was_continued(status: i32) -> bool {
        libc::WIFCONTINUED(status)
    }
}
