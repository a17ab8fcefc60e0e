//! The global lock itself: numbered tickets, served in order of arrival.
//!
//! A thread that has waited a whole [`SWITCH_INTERVAL`] for the same holder asks for the lock
//! through the poll word. The state is two words and the waiters sleep in the kernel, so whatever
//! they were doing at a `fork`, the child can start afresh.

use std::num::NonZeroU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

use rustix::io::Errno;
use rustix::thread::futex;
use rustix::time::{ClockId, Timespec, clock_gettime};

use crate::runtime::poll::{self, Request};

/// In microseconds.
pub static SWITCH_INTERVAL: AtomicU64 = AtomicU64::new(5000);

/// The holder's ticket. The main thread starts with 0.
static SERVING: AtomicU32 = AtomicU32::new(0);
static NEXT_TICKET: AtomicU32 = AtomicU32::new(1);

/// Waiters sleep on different bits of the futex, so that a release wakes few but the next.
fn wake_bit(ticket: u32) -> NonZeroU32 {
    NonZeroU32::new(1 << (ticket % u32::BITS)).expect("one bit is set")
}

fn end_of_patience() -> Option<Timespec> {
    let interval = Duration::from_micros(SWITCH_INTERVAL.load(Relaxed));
    clock_gettime(ClockId::Monotonic).checked_add(interval.try_into().ok()?)
}

pub(super) fn acquire() {
    let ticket = NEXT_TICKET.fetch_add(1, SeqCst);
    loop {
        let holder = SERVING.load(SeqCst);
        if holder == ticket {
            return;
        }

        let waited = futex::wait_bitset(
            &SERVING,
            futex::Flags::PRIVATE,
            holder,
            end_of_patience().as_ref(),
            wake_bit(ticket),
        );
        if waited == Err(Errno::TIMEDOUT) && SERVING.load(SeqCst) == holder {
            poll::request(Request::SWITCH);
        }
    }
}

pub(super) fn release() {
    let successor = SERVING.fetch_add(1, SeqCst).wrapping_add(1);
    if NEXT_TICKET.load(SeqCst) != successor {
        let everyone = i32::MAX as u32;
        futex::wake_bitset(
            &SERVING,
            futex::Flags::PRIVATE,
            everyone,
            wake_bit(successor),
        )
        .expect("the word is valid");
    }
}

/// For the holder to call in the child of a `fork`, where the waiters are gone.
pub(super) fn forget_waiters() {
    NEXT_TICKET.store(SERVING.load(SeqCst).wrapping_add(1), SeqCst);
}
