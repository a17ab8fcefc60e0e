//! What is kept for each exit of a compiled trace.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use super::compiled::Compiled;
use super::notes::Setbacks;
use crate::backend::ExitLink;
use crate::ir::Exit;
use crate::params::SIDE_TRACE_BUDGET;
use crate::restore::Continuation;

/// How many side traces have grown under one root trace. All of its exits share the one count.
#[derive(Clone)]
pub(super) struct Budget(Rc<Cell<u32>>);

impl Budget {
    pub fn full() -> Self {
        Self(Rc::new(Cell::new(0)))
    }

    /// One that the first side trace overdraws.
    pub fn empty() -> Self {
        Self(Rc::new(Cell::new(SIDE_TRACE_BUDGET)))
    }

    pub fn spend(&self) {
        self.0.set(self.0.get() + 1);
    }

    pub fn is_overdrawn(&self) -> bool {
        self.0.get() > SIDE_TRACE_BUDGET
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
