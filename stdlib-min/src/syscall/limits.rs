//! What a process may use, and what it has used.

use rustix::io::Result;

use super::checked;

/// Sets a limit if one is given, and gives the limit as it was. A `pid` of 0 is this process.
pub fn prlimit(pid: i32, resource: u32, new: Option<&libc::rlimit>) -> Result<libc::rlimit> {
    let new = new.map_or(std::ptr::null(), std::ptr::from_ref);
    let mut old = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the call reads any new limit, and fills in the old.
    checked(unsafe { libc::prlimit(pid, resource, new, &mut old) })?;
    Ok(old)
}

pub fn usage(who: i32) -> Result<libc::rusage> {
    // SAFETY: all zeros is a valid `rusage`, and the call only fills it in.
    unsafe {
        let mut usage = std::mem::zeroed();
        checked(libc::getrusage(who, &mut usage))?;
        Ok(usage)
    }
}

/// Processor times, and the time since some fixed moment, all in clock ticks.
pub fn times() -> (libc::tms, i64) {
    let mut used = libc::tms {
        tms_utime: 0,
        tms_stime: 0,
        tms_cutime: 0,
        tms_cstime: 0,
    };
    // SAFETY: the call only fills in the times.
    let elapsed = unsafe { libc::times(&mut used) };
    (used, elapsed)
}
