//! The life of one trace: it is recorded, linked, and in the end revoked and freed.
//!
//! A trace is a dependent of all that it assumes, its code objects and classes among them. Revoking it
//! unlinks it at once, with the traces that have grown from it and those that enter one of these. Its machine code may be running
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
use crate::optimize::Context;

/// Where a trace is entered from.
pub(super) enum Start {
    /// The bytecode instruction with this index.
    Root(usize, Rc<Cell<Setbacks>>),
    /// The exit of the parent that has this index.
    Side(Weak<Compiled>, usize),
    /// The ends of other traces, which come to the instruction with this index and this address.
    Version {
        index: usize,
        position: usize,
        /// From one, among those of its instruction. It is for listings.
        number: usize,
        context: Rc<Context>,
    },
}

pub(super) struct Compiled {
    /// The code that its root starts in.
    pub unit: Rc<Link<Unit>>,
    pub start: Start,
    pub entry: Cell<Option<Entry>>,
    pub exits: OnceCell<Box<[ExitState]>>,
    /// The side traces and the versions that have grown from its exits.
    children: RefCell<Vec<Weak<Compiled>>>,
    /// The traces that enter it, if it is a version.
    entrants: RefCell<Vec<Weak<Compiled>>>,
    is_revoked: Cell<bool>,
}

fn add_weakly(list: &RefCell<Vec<Weak<Compiled>>>, trace: &Rc<Compiled>) {
    let mut list = list.borrow_mut();
    list.retain(|other| other.strong_count() > 0);
    list.push(Rc::downgrade(trace));
}

impl Compiled {
    pub fn new(unit: Rc<Link<Unit>>, start: Start) -> Rc<Self> {
        Rc::new(Self {
            unit,
            start,
            entry: Cell::new(None),
            exits: OnceCell::new(),
            children: RefCell::default(),
            entrants: RefCell::default(),
            is_revoked: Cell::new(false),
        })
    }

    /// A trace that is to continue one of its exits.
    pub fn side_trace(self: &Rc<Self>, exit: &ExitState) -> Rc<Self> {
        let index = self
            .exits()
            .element_offset(exit)
            .expect("it is this trace's");
        let side = Self::new(self.unit.clone(), Start::Side(Rc::downgrade(self), index));
        self.adopt(&side);
        side
    }

    pub fn adopt(&self, child: &Rc<Self>) {
        add_weakly(&self.children, child);
    }

    pub fn add_entrant(&self, entrant: &Rc<Self>) {
        add_weakly(&self.entrants, entrant);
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
        let place = |index: usize| match self.unit.get() {
            Some(unit) => format!("{} line {}", unit.code.qualname, unit.line(index)),
            None => "code that is gone".into(),
        };
        match &self.start {
            &Start::Root(index, _) => place(index),
            &Start::Version { index, number, .. } => {
                format!("version {number} of {}", place(index))
            }
            Start::Side(..) => {
                let parent = |trace: &Self| match &trace.start {
                    Start::Side(parent, _) => parent.upgrade(),
                    _ => None,
                };
                let first = std::iter::successors(parent(self), |trace| parent(trace)).last();
                format!(
                    "a side exit of {}",
                    first.map(|it| it.title()).unwrap_or_default()
                )
            }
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
            Start::Version { .. } => {}
        }
        Some(())
    }

    /// Hands it and its descendants over to be freed, and adds the traces that enter any of them.
    fn retire(&self, entrants: &mut Vec<Weak<Self>>) {
        let mut pending = self.children.take();
        entrants.append(&mut self.entrants.borrow_mut());
        runtime().retire(self);
        while let Some(next) = pending.pop() {
            if let Some(child) = next.upgrade()
                && !child.is_revoked.replace(true)
            {
                pending.append(&mut child.children.borrow_mut());
                entrants.append(&mut child.entrants.borrow_mut());
                runtime().retire(&child);
            }
        }
    }
}

impl Dependent for Compiled {
    fn revoke(&self, change: Change) {
        if self.is_revoked.replace(true) {
            return;
        }
        let mut entrants = Vec::new();
        self.unlink(change);
        self.retire(&mut entrants);
        while let Some(next) = entrants.pop() {
            if let Some(entrant) = next.upgrade()
                && !entrant.is_revoked.replace(true)
            {
                entrant.unlink(change);
                entrant.retire(&mut entrants);
            }
        }

        if self.entry.get().is_some() {
            REVOCATIONS.update(|count| count + 1);
            if let Some(observer) = OBSERVER.get() {
                observer.revoked(change);
            }
        }
    }
}
