//! When and where a process runs.

use rustix::io::{Errno, Result};

use super::checked;

pub fn priority(pid: i32) -> Result<i32> {
    let mut parameters = libc::sched_param { sched_priority: 0 };
    // SAFETY: the call only fills in the parameters.
    checked(unsafe { libc::sched_getparam(pid, &mut parameters) })?;
    Ok(parameters.sched_priority)
}

/// Without a policy, the process keeps the one that it has.
pub fn set_priority(pid: i32, policy: Option<i32>, sched_priority: i32) -> Result<()> {
    let parameters = libc::sched_param { sched_priority };
    // SAFETY: the calls only read the parameters.
    checked(unsafe {
        match policy {
            Some(policy) => libc::sched_setscheduler(pid, policy, &parameters),
            None => libc::sched_setparam(pid, &parameters),
        }
    })
    .map(drop)
}

pub fn time_slice(pid: i32) -> Result<libc::timespec> {
    let mut slice = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the call only fills in the time.
    checked(unsafe { libc::sched_rr_get_interval(pid, &mut slice) })?;
    Ok(slice)
}

/// A set of processors. Unlike that of `rustix`, it has room for any machine's.
#[derive(Default)]
pub struct Processors(Vec<u64>);

impl Processors {
    const WORD_BITS: usize = u64::BITS as usize;

    pub fn of_process(pid: i32) -> Result<Self> {
        const MOST_WORDS: usize = 1 << 16;

        let mut words = vec![0u64; 16];
        loop {
            let size = size_of_val(&words[..]);
            // SAFETY: the set has this size.
            match checked(unsafe { libc::sched_getaffinity(pid, size, words.as_mut_ptr().cast()) })
            {
                Err(Errno::INVAL) if words.len() < MOST_WORDS => words.resize(2 * words.len(), 0),
                outcome => return outcome.map(|_| Self(words)),
            }
        }
    }

    pub fn insert(&mut self, processor: usize) {
        let index = processor / Self::WORD_BITS;
        if index >= self.0.len() {
            self.0.resize(index + 1, 0);
        }
        self.0[index] |= 1 << (processor % Self::WORD_BITS);
    }

    pub fn members(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len() * Self::WORD_BITS)
            .filter(|bit| self.0[bit / Self::WORD_BITS] & (1 << (bit % Self::WORD_BITS)) != 0)
    }

    pub fn confine(&self, pid: i32) -> Result<()> {
        let size = size_of_val(&self.0[..]);
        // SAFETY: the set has this size.
        checked(unsafe { libc::sched_setaffinity(pid, size, self.0.as_ptr().cast()) }).map(drop)
    }
}
