//! What is kept for each exit of a compiled trace.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use super::compiled::Compiled;
use super::notes::Setbacks;
use crate::backend::ExitLink;
use crate::ir::Exit;
use crate::params::Effort;
use crate::restore::Continuation;

/// What may still be spent on one tree of traces. All of its exits share it.
#[derive(Clone)]
pub(super) struct Budget(Rc<Account>);

struct Account {
    effort: Effort,
    side_traces: Cell<u32>,
}

impl Budget {
    pub fn full(effort: Effort) -> Self {
        let side_traces = Cell::new(0);
        Self(Rc::new(Account {
            effort,
            side_traces,
        }))
    }

    /// One that the first side trace overdraws.
    pub fn empty(effort: Effort) -> Self {
        let side_traces = Cell::new(effort.side_traces());
        Self(Rc::new(Account {
            effort,
            side_traces,
        }))
    }

    pub fn effort(&self) -> Effort {
        self.0.effort
    }

    pub fn spend(&self) {
        self.0.side_traces.update(|count| count + 1);
    }

    pub fn is_overdrawn(&self) -> bool {
        self.0.side_traces.get() > self.effort().side_traces()
    }
}

/// What is to be done about an exit that has become hot.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ExitKind {
    /// It gets a side trace.
    Guard,
    /// It gets a bridge to a version.
    Countdown,
    /// Compiled code no longer calls the function that keeps giving up here.
    GiveUp,
}

/// A run stops with the address of `link`, which is therefore first.
#[repr(C)]
pub(super) struct ExitState {
    pub link: ExitLink,
    /// Counts down to a side trace.
    pub heat: Cell<u16>,
    pub setbacks: Cell<Setbacks>,
    pub owner: Weak<Compiled>,
    /// How many earlier versions of this bytecode instruction have been tried on the way here.
    pub version: u32,
    pub budget: Budget,
    pub kind: Cell<ExitKind>,
    /// To its next needless failure, in that stress mode.
    pub countdown: Cell<i64>,
    pub continuation: Continuation,
}

impl ExitState {
    pub fn new(
        owner: &Rc<Compiled>,
        exit: &Exit,
        heat: u16,
        budget: &Budget,
        parent: Option<&Self>,
    ) -> Self {
        let version = match parent {
            Some(parent) if parent.continuation.position() == exit.position() => parent.version + 1,
            _ => 1,
        };
        Self {
            link: ExitLink::default(),
            heat: Cell::new(heat),
            setbacks: Cell::default(),
            owner: Rc::downgrade(owner),
            version,
            budget: budget.clone(),
            kind: Cell::new(ExitKind::Guard),
            countdown: Cell::new(0),
            continuation: Continuation::of(exit),
        }
    }
}
