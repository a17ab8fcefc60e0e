//! All that the runtime does for a sampling profiler.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::Thread;
use super::poll::{POLL_WORD, Request};
use crate::heap::Global;

pub trait Profiler {
    /// The calling thread is about to run Python code, in `thread`, which stays where it is until `thread_ends`.
    fn thread_starts(&self, thread: &Thread);
    fn thread_ends(&self);
    /// Answers [`Request::SAMPLE`], with the frames up to date.
    fn collect_samples(&self, thread: &Thread);
}

pub static PROFILER: Global<OnceCell<&'static dyn Profiler>> = Global::new(OnceCell::new());

pub fn is_sample_waiting() -> bool {
    POLL_WORD.load(Relaxed) & Request::SAMPLE.bits() != 0
}

/// The work that is not the program's own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chore {
    Collecting = 1,
    /// Recording and compiling a trace.
    Compiling,
    /// Compiling source to bytecode.
    Parsing,
}

static CHORE: AtomicU8 = AtomicU8::new(0);

impl Chore {
    /// `work` runs no Python code.
    #[inline]
    pub fn doing<R>(self, work: impl FnOnce() -> R) -> R {
        CHORE.store(self as u8, Relaxed);
        let result = work();
        CHORE.store(0, Relaxed);
        result
    }

    /// A signal handler may ask this.
    pub fn in_progress() -> Option<Self> {
        [Self::Collecting, Self::Compiling, Self::Parsing]
            .into_iter()
            .find(|&chore| chore as u8 == CHORE.load(Relaxed))
    }
}

/// The address of the running frame's instruction, as last written to it, or zero. A signal handler may ask this.
pub fn last_instruction(thread: &Thread) -> usize {
    thread.frame.map_or(0, |frame| frame.ip.get().addr())
}
