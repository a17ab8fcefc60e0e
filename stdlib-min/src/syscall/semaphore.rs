//! Named semaphores, which processes share.

use std::ffi::{CStr, c_uint};
use std::ptr::NonNull;
use std::time::{Duration, SystemTime};

use rustix::io::Result;

use super::{checked, last_error};

pub struct Semaphore(NonNull<libc::sem_t>);

// SAFETY: a semaphore is made for use by many threads at once.
unsafe impl Sync for Semaphore {}

impl Semaphore {
    /// Only its owner may open it. Fails if the name is taken.
    pub fn create(name: &CStr, value: c_uint) -> Result<Self> {
        const PERMISSIONS: libc::mode_t = 0o600;
        let flags = libc::O_CREAT | libc::O_EXCL;
        // SAFETY: the name ends with a zero, and `O_CREAT` asks for these two further arguments.
        Self::opened(unsafe { libc::sem_open(name.as_ptr(), flags, PERMISSIONS, value) })
    }

    pub fn open(name: &CStr) -> Result<Self> {
        // SAFETY: the name ends with a zero.
        Self::opened(unsafe { libc::sem_open(name.as_ptr(), 0) })
    }

    fn opened(pointer: *mut libc::sem_t) -> Result<Self> {
        NonNull::new(pointer).map(Self).ok_or_else(last_error)
    }

    pub fn unlink(name: &CStr) -> Result<()> {
        // SAFETY: the name ends with a zero.
        checked(unsafe { libc::sem_unlink(name.as_ptr()) }).map(drop)
    }

    pub fn address(&self) -> usize {
        self.0.addr().get()
    }

    pub fn value(&self) -> Result<i32> {
        let mut value = 0;
        // SAFETY: the semaphore is open, and the call only fills in the value.
        checked(unsafe { libc::sem_getvalue(self.0.as_ptr(), &mut value) })?;
        Ok(value)
    }

    pub fn post(&self) -> Result<()> {
        // SAFETY: the semaphore is open.
        checked(unsafe { libc::sem_post(self.0.as_ptr()) }).map(drop)
    }

    pub fn try_wait(&self) -> bool {
        // SAFETY: the semaphore is open.
        unsafe { libc::sem_trywait(self.0.as_ptr()) == 0 }
    }

    /// Gives `ETIMEDOUT` if time runs out.
    pub fn wait(&self, timeout: Option<Duration>) -> Result<()> {
        let Some(timeout) = timeout else {
            // SAFETY: the semaphore is open.
            return checked(unsafe { libc::sem_wait(self.0.as_ptr()) }).map(drop);
        };
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let end = super::timespec(now.saturating_add(timeout));
        let end = libc::timespec {
            tv_sec: end.tv_sec,
            tv_nsec: end.tv_nsec,
        };
        // SAFETY: the semaphore is open, and the call only reads the time.
        checked(unsafe { libc::sem_timedwait(self.0.as_ptr(), &end) }).map(drop)
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // SAFETY: the semaphore is open, and this handle is not used again.
        unsafe { libc::sem_close(self.0.as_ptr()) };
    }
}
