//! The life of one trace: it is recorded, linked, and in the end revoked and freed.
//!
//! A trace is a dependent of all that it assumes, its code objects and classes among them. Revoking it
//! unlinks it at once, with the side traces that have grown from it. Its machine code may be running
//! just then, so that is freed later, when the next trace is compiled.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use minipy_vm::heap::Link;
use minipy_vm::prelude::*;
use minipy_vm::runtime::assumption::{Change, Dependent};

use super::exits::ExitState;
use super::notes::Setbacks;
use super::runtime;
use crate::backend::Entry;
use crate::helpers::REVOCATIONS;
use crate::observer::OBSERVER;

/// Where a trace is entered from.
pub(super) enum Start {
    /// The bytecode instruction with this index.
    Root(usize, Rc<Cell<Setbacks>>),
    /// The exit of the parent that has this index.
    Side(Weak<Compiled>, usize),
}

pub(super) struct Compiled {
    /// The code that its root starts in.
    pub unit: Rc<Link<Unit>>,
    pub start: Start,
    pub entry: Cell<Option<Entry>>,
    pub exits: OnceCell<Box<[ExitState]>>,
    pub side_traces: RefCell<Vec<Weak<Compiled>>>,
    is_revoked: Cell<bool>,
}

impl Compiled {
    pub fn new(unit: Rc<Link<Unit>>, start: Start) -> Rc<Self> {
        Rc::new(Self {
            unit,
            start,
            entry: Cell::new(None),
            exits: OnceCell::new(),
            side_traces: RefCell::default(),
            is_revoked: Cell::new(false),
        })
    }

    pub fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn is_revoked(&self) -> bool {
        self.is_revoked.get()
    }

    pub fn exits(&self) -> &[ExitState] {
        self.exits.get().map_or(&[], |exits| exits)
    }

    pub fn title(&self) -> String {
        match (&self.start, self.unit.get()) {
            (&Start::Root(index, _), Some(unit)) => {
                format!("{} line {}", unit.code.qualname, unit.line(index))
            }
            _ => "a side exit".into(),
        }
    }

    /// Has its start count down again, for longer each time.
    fn unlink(&self, change: Change) -> Option<()> {
        let is_linked = self.entry.get().is_some();
        let params = &runtime().params;
        match &self.start {
            Start::Root(index, setbacks) => {
                let unit = self.unit.get()?;
                let quick = &unit.instructions()[*index];
                setbacks.update(|before| before.after(change, is_linked));
                quick.heat.set(setbacks.get().delay(params.threshold));
                if is_linked {
                    quick.entry.set(0);
                }
            }
            Start::Side(parent, index) => {
                let parent = parent.upgrade()?;
                let exit = &parent.exits()[*index];
                exit.setbacks
                    .update(|before| before.after(change, is_linked));
                exit.heat
                    .set(exit.setbacks.get().delay(params.exit_threshold()));
                if is_linked {
                    exit.link.set(0);
                    runtime().backend.unlink(&exit.link);
                }
            }
        }
        Some(())
    }

    /// Hands it and its descendants over to be freed.
    fn retire(&self) {
        let mut pending = self.side_traces.take();
        runtime().retire(self);
        while let Some(next) = pending.pop() {
            if let Some(side) = next.upgrade()
                && !side.is_revoked.replace(true)
            {
                pending.append(&mut side.side_traces.borrow_mut());
                runtime().retire(&side);
            }
        }
    }
}

impl Dependent for Compiled {
    fn revoke(&self, change: Change) {
        if self.is_revoked.replace(true) {
            return;
        }
        self.unlink(change);
        self.retire();
        if self.entry.get().is_some() {
            REVOCATIONS.update(|count| count + 1);
            if let Some(observer) = OBSERVER.get() {
                observer.revoked(change);
            }
        }
    }
}
