//! Processes, their groups and sessions, and ways to end them.

use minipy_vm::prelude::*;
use minipy_vm::runtime::signals;
use rustix::process::Pid;

use crate::support::c_types::{FileLike, Unsigned};
use crate::support::path::Encoded;
use crate::support::record_class::record_class;
use crate::syscall::{self, limits, numeric, process};

record_class! { pub fn times_result = "posix.times_result" [user system children_user children_system elapsed] }

pub struct Processes;

#[natives]
impl Processes {
    /// Return the id of this process.
    #[leaf]
    fn getpid() -> u32 {
        std::process::id()
    }

    /// Return the id of this process's parent.
    fn getppid() -> i32 {
        Pid::as_raw(rustix::process::getppid())
    }

    /// Return the id of this process's group.
    fn getpgrp() -> PyResult<i32> {
        Self::getpgid(0)
    }

    /// Return the id of a process's group.
    #[named]
    fn getpgid(pid: i32) -> PyResult<i32> {
        Ok(numeric::getpgid(pid)?)
    }

    /// Move a process into a group.
    fn setpgid(pid: i32, pgrp: i32) -> PyResult<()> {
        numeric::setpgid(pid, pgrp)?;
        Ok(())
    }

    /// Make this process the leader of a group.
    fn setpgrp() -> PyResult<()> {
        Self::setpgid(0, 0)
    }

    /// Return the id of a process's session.
    fn getsid(pid: i32) -> PyResult<i32> {
        Ok(numeric::getsid(pid)?)
    }

    /// Make this process the leader of a new session.
    fn setsid() -> PyResult<()> {
        rustix::process::setsid()?;
        Ok(())
    }

    /// Send a signal to a process.
    fn kill(thread: &mut Thread, pid: i32, signal: i32) -> PyResult<()> {
        audit!(thread, "os.kill", pid, signal);
        numeric::kill(pid, signal)?;
        signals::run_handlers(thread)
    }

    /// Send a signal to a group of processes.
    fn killpg(thread: &mut Thread, pgid: i32, signal: i32) -> PyResult<()> {
        audit!(thread, "os.killpg", pgid, signal);
        numeric::killpg(pgid, signal)?;
        Ok(())
    }

    /// Return a descriptor that stands for a process.
    #[named]
    fn pidfd_open(pid: i32, flags: Option<Unsigned<u32>>) -> PyResult<i64> {
        Ok(numeric::pidfd_open(pid, flags.map_or(0, |flags| flags.0))?)
    }

    /// Move this thread into the namespace that a descriptor stands for.
    #[named]
    #[defaults = "nstype=0"]
    fn setns(thread: &mut Thread, fd: FileLike, nstype: Option<i32>) -> PyResult<()> {
        syscall::call(thread, || {
            numeric::setns(fd.0.0, nstype.unwrap_or(0)).map(drop)
        })
    }

    /// Stop sharing these parts of the process's context with others.
    #[named]
    fn unshare(thread: &mut Thread, flags: i32) -> PyResult<()> {
        syscall::call(thread, || numeric::unshare(flags).map(drop))
    }

    /// Run a command in a shell, and return its wait status.
    #[named]
    fn system(thread: &mut Thread, command: Encoded) -> PyResult<i32> {
        audit!(thread, "os.system", command.0.as_bytes());
        Ok(thread.blocking(|| process::system(&command.0)))
    }

    /// End the process at once, with no cleaning up and no flushing.
    #[named]
    fn _exit(status: i32) {
        process::exit(status)
    }

    /// End the process at once by SIGABRT.
    fn abort() {
        std::process::abort()
    }

    /// Return the processor time of this process and its children, and the time since a fixed moment.
    fn times() -> Value {
        let (used, elapsed) = limits::times();
        let ticks = [
            used.tms_utime,
            used.tms_stime,
            used.tms_cutime,
            used.tms_cstime,
            elapsed,
        ];
        let per_second = rustix::param::clock_ticks_per_second() as f64;
        Record::of(
            times_result(),
            ticks.map(|ticks| (ticks as f64 / per_second).into()),
        )
    }
}
