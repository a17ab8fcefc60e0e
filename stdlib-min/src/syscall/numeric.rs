//! The functions of the C library that take and give only numbers.

use rustix::io::Result;

use super::{checked, checked_by_errno, status};

macro_rules! numeric_calls {
    ($($name:ident($($parameter:ident: $kind:ty),*);)*) => {$(
        pub fn $name($($parameter: $kind),*) -> Result<i32> {
            // SAFETY: the call touches no memory of ours.
            checked(unsafe { libc::$name($($parameter),*) })
        }
    )*};
}

numeric_calls! {
    dup2(fd: i32, target: i32);
    dup3(fd: i32, target: i32, flags: i32);
    flock(fd: i32, operation: i32);
    lockf(fd: i32, command: i32, length: i64);
    shutdown(fd: i32, how: i32);
    timerfd_create(clock: i32, flags: i32);

    kill(pid: i32, signal: i32);
    killpg(group: i32, signal: i32);
    raise(signal: i32);

    getpgid(pid: i32);
    getsid(pid: i32);
    setpgid(pid: i32, group: i32);
    setpriority(which: u32, who: u32, priority: i32);
    sched_get_priority_max(policy: i32);
    sched_get_priority_min(policy: i32);
    sched_getscheduler(pid: i32);
    setns(fd: i32, kind: i32);
    unshare(flags: i32);

    login_tty(fd: i32);
    tcflow(fd: i32, action: i32);
    tcflush(fd: i32, queue: i32);
    tcgetpgrp(fd: i32);
    tcsendbreak(fd: i32, duration: i32);
    tcsetpgrp(fd: i32, group: i32);

    // The C library makes these apply to every thread, which the bare system calls do not.
    setuid(user: u32);
    seteuid(user: u32);
    setreuid(real: u32, effective: u32);
    setresuid(real: u32, effective: u32, saved: u32);
    setgid(group: u32);
    setegid(group: u32);
    setregid(real: u32, effective: u32);
    setresgid(real: u32, effective: u32, saved: u32);
}

pub fn alarm(seconds: u32) -> u32 {
    // SAFETY: the call touches no memory of ours.
    unsafe { libc::alarm(seconds) }
}

pub fn getpriority(which: u32, who: u32) -> Result<i32> {
    // SAFETY: the call touches no memory of ours.
    checked_by_errno(|| unsafe { libc::getpriority(which, who) })
}

pub fn posix_fadvise(fd: i32, offset: i64, length: i64, advice: i32) -> Result<()> {
    // SAFETY: the call touches no memory of ours.
    status(unsafe { libc::posix_fadvise(fd, offset, length, advice) })
}

/// Where the file system cannot reserve space, the C library writes to each block.
pub fn posix_fallocate(fd: i32, offset: i64, length: i64) -> Result<()> {
    // SAFETY: the call touches no memory of ours.
    status(unsafe { libc::posix_fallocate(fd, offset, length) })
}

pub fn pidfd_open(pid: i32, flags: u32) -> Result<i64> {
    // SAFETY: the call touches no memory of ours.
    checked(unsafe { libc::syscall(libc::SYS_pidfd_open, pid, flags) })
}

pub fn pidfd_send_signal(fd: i32, signal: i32, flags: i32) -> Result<i64> {
    let no_details = std::ptr::null::<libc::siginfo_t>();
    // SAFETY: without details, the call touches no memory of ours.
    checked(unsafe { libc::syscall(libc::SYS_pidfd_send_signal, fd, signal, no_details, flags) })
}
