//! When new code may first run.
//!
//! The back end makes system calls to publish code, however much there is. So once a program has proved
//! wide, a trace of the light effort waits until its start has run some more. By then others have joined it.

use std::rc::{Rc, Weak};

use minipy_vm::interp::Quick;

use super::Runtime;
use super::compiled::{Compiled, Start};
use super::exits::ExitState;
use crate::params::Effort;

/// A trace waits for this part of the runs that the budget has added to its threshold.
const WAIT_DIVISOR: u16 = 4;

impl Runtime {
    fn wait_after(&self, threshold: u16) -> u16 {
        self.thrift.surcharge(&self.params, threshold) / WAIT_DIVISOR
    }

    /// `start` is the root's instruction.
    pub(super) fn publish_root_soon(&self, root: &Rc<Compiled>, start: &Quick) {
        self.waiting_roots.borrow_mut().push(Rc::downgrade(root));
        match self.wait_after(self.params.threshold) {
            0 => self.publish(),
            wait => start.heat.set(wait),
        }
    }

    /// The exit has just been given a side trace.
    pub(super) fn publish_side_trace_soon(&self, exit: &ExitState) {
        let wait = self.wait_after(self.params.exit_threshold());
        if wait == 0 || exit.budget.effort() == Effort::Full {
            self.publish();
        } else {
            exit.heat.set(wait);
        }
    }

    pub(super) fn is_waiting(&self, instruction: &Quick) -> bool {
        let roots = self.waiting_roots.borrow();
        let mut roots = roots.iter().filter_map(Weak::upgrade);
        roots.any(|root| with_start(&root, |start| std::ptr::eq(start, instruction)) == Some(true))
    }

    pub(super) fn publish(&self) {
        if !self.backend.publish() {
            return;
        }
        for root in self.waiting_roots.take().iter().filter_map(Weak::upgrade) {
            let entry = root.entry.get().map_or(0, usize::from);
            with_start(&root, |start| start.entry.set(entry));
        }
    }
}

/// Lends the instruction at which a root starts, unless that has been revoked.
fn with_start<R>(root: &Compiled, look: impl FnOnce(&Quick) -> R) -> Option<R> {
    match root.start {
        Start::Root(index, _) if !root.is_revoked() => {
            Some(look(&root.unit.get()?.instructions()[index]))
        }
        _ => None,
    }
}
