//! Setting the hooks, which switches a thread into tracing and out of it.

use std::cell::Cell;

use super::{late_reads, monitor};
use crate::heap::ledger;
use crate::prelude::*;
use crate::runtime::lock;
use crate::runtime::poll::{self, Request};
use crate::{Global, Late};

#[derive(Clone, Copy)]
pub enum Hook {
    Tracer,
    Profiler,
}

/// Those of one thread.
#[derive(Default)]
pub struct Hooks {
    set: [Option<Value>; 2],
    /// One of them is running, and is not itself traced.
    is_busy: bool,
    /// Tells the present spell of tracing from all others, in any thread.
    pub(super) spell: u64,
}

impl Hooks {
    pub(super) fn has(&self, hook: Hook) -> bool {
        self.set[hook as usize].is_some()
    }

    pub(super) fn are_set(&self) -> bool {
        self.set.iter().any(Option::is_some)
    }
}

/// Hooks for the threads with these ids, which each sets for itself when it next runs.
static MAIL: Late<Vec<(u64, Hook, Option<Value>)>> = Late::new();

static SPELLS: Global<Cell<u64>> = Global::new(Cell::new(0));

pub fn hook(thread: &Thread, which: Hook) -> Option<Value> {
    thread.hooks.set[which as usize].clone()
}

pub fn set_hook(thread: &mut Thread, which: Hook, hook: Option<&Value>) {
    thread.hooks.set[which as usize] = hook.cloned();
    refresh(thread);
}

pub fn set_hook_everywhere(thread: &mut Thread, which: Hook, hook: Option<&Value>) {
    for (id, _) in lock::innermost_frames(thread) {
        MAIL.borrow_mut().push((id, which, hook.cloned()));
    }
    refresh(thread);
}

/// Whether anyone wants to hear more of this code than that it starts.
pub(super) fn follow_inside(thread: &Thread, unit: &Unit) -> bool {
    thread.hooks.are_set() || monitor::looks_inside(unit)
}

/// Traces a call that a hook makes.
pub fn call_traced(thread: &mut Thread, function: &Value, args: &[Value]) -> PyResult {
    let was_busy = std::mem::take(&mut thread.hooks.is_busy);
    refresh(thread);
    let outcome = protocol::call(thread, function, args);
    thread.hooks.is_busy = was_busy;
    refresh(thread);
    outcome
}

pub(super) fn untraced<R>(thread: &mut Thread, call_hooks: impl FnOnce(&mut Thread) -> R) -> R {
    thread.hooks.is_busy = true;
    thread.is_traced = false;
    poll::withdraw(Request::TRACE);
    let outcome = call_hooks(thread);
    thread.hooks.is_busy = false;
    thread.is_traced = true;
    refresh(thread);
    outcome
}

/// Call when the thread's hooks may have changed, as they may while another thread runs.
pub(crate) fn refresh(thread: &mut Thread) {
    for (_, which, hook) in MAIL
        .borrow_mut()
        .extract_if(.., |mail| mail.0 == lock::current_id())
    {
        thread.hooks.set[which as usize] = hook;
    }
    let has_hooks = thread.hooks.are_set() || monitor::is_on();
    let must_step = has_hooks || late_reads::are_pending() || ledger::is_open();
    let was_traced = std::mem::replace(&mut thread.is_traced, must_step && !thread.hooks.is_busy);
    if thread.is_traced {
        poll::request(Request::TRACE);
    }
    if thread.is_traced && !was_traced {
        SPELLS.update(|count| count + 1);
        thread.hooks.spell = SPELLS.get();
        for frame in thread.visible_frames() {
            FrameObject::of(frame).progress().begin(thread, frame);
        }
    }
}
