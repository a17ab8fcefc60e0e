//! What is kept for each exit of a compiled trace.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use minipy_vm::Thread;

use super::compiled::Compiled;
use super::notes::Setbacks;
use crate::backend::ExitLink;
use crate::ir::{Exit, Op, PackedTrace, Trace};
use crate::params::{Passes, SIDE_TRACE_BUDGET};
use crate::{interpreter, optimize};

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
    /// The address of the bytecode instruction to go on at, or zero if the frame already says.
    pub position: usize,
    /// To its next needless failure, in that stress mode.
    pub countdown: Cell<i64>,
    prefix: PackedTrace,
    /// The prefix alone, lowered. It is made when the exit is first taken.
    restorer: Cell<Option<PackedTrace>>,
}

impl ExitState {
    pub fn new(
        owner: &Rc<Compiled>,
        exit: &Exit,
        heat: u16,
        budget: &Budget,
        parent: Option<&Self>,
    ) -> Self {
        let position = exit.position();
        let version = match parent {
            Some(parent) if parent.position == position => parent.version + 1,
            _ => 1,
        };
        Self {
            link: ExitLink::default(),
            heat: Cell::new(heat),
            setbacks: Cell::default(),
            owner: Rc::downgrade(owner),
            version,
            budget: budget.clone(),
            position,
            countdown: Cell::new(0),
            prefix: PackedTrace::new(&exit.continuation()),
            restorer: Cell::new(None),
        }
    }

    /// The start of any trace from here.
    pub fn prefix(&self) -> Trace {
        self.prefix.unpack()
    }

    /// Brings the frames up to date, directly after the exit was taken.
    pub fn restore(&self, thread: &mut Thread) {
        let packed = self.restorer.take().unwrap_or_else(|| self.make_restorer());
        let restorer = packed.unpack();
        // An exit that has become hot is about to get a side trace, and then needs no restorer.
        if self.heat.get() > 0 {
            self.restorer.set(Some(packed));
        }
        // SAFETY: the exit has just written its values, and the restorer has no guards.
        unsafe { interpreter::execute(&restorer, std::ptr::from_mut(thread) as usize) };
    }

    fn make_restorer(&self) -> PackedTrace {
        let mut trace = self.prefix();
        trace.emit_with(Op::Sync, &[], self.position);
        // Executing one trace ends at its jump, which is not followed.
        let unused = trace.int(0);
        trace.emit(Op::Jump, &[unused]);

        let residual = optimize::optimize(&trace, Passes::SPECIALIZE | Passes::PEEL);
        PackedTrace::new(&optimize::insert_counts(&residual))
    }
}
