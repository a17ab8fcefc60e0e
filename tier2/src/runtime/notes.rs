//! What tier 2 keeps with a code object, so that it goes when that does.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use minipy_vm::prelude::*;
use minipy_vm::runtime::assumption::Change;

/// After this many deaths, a place is compiled without guarding on the program's classes and code.
const MAX_DEATHS: u8 = 4;

/// How the traces that start at one place have fared.
#[derive(Clone, Copy, Default)]
pub(super) struct Setbacks {
    /// One for each recording that was lost, and two for each compiled trace.
    weight: u8,
    /// A name stops being assumed by itself, but a class or a function can be made anew for ever.
    deaths: u8,
}

impl Setbacks {
    pub fn after(self, change: Change, was_compiled: bool) -> Self {
        let can_recur = matches!(change, Change::Death | Change::ClassAssigned | Change::Code);
        Self {
            weight: self.weight.saturating_add(1 + u8::from(was_compiled)),
            deaths: self.deaths.saturating_add(can_recur.into()),
        }
    }

    /// How often the place must run before the next try. It doubles with each trace that is lost.
    pub fn delay(self, threshold: u16) -> u16 {
        let factor = 2u16.saturating_pow((self.weight / 2).into());
        threshold.max(1).saturating_mul(factor)
    }

    pub fn calls_for_caution(self) -> bool {
        self.deaths >= MAX_DEATHS
    }
}

/// The objects whose addresses are in one trace.
struct Kept {
    trace: usize,
    values: Vec<Value>,
}

traverse!(Kept, [values]);

/// An instruction is named by its index.
#[derive(Default)]
pub(super) struct Notes {
    setbacks: RefCell<HashMap<usize, Rc<Cell<Setbacks>>>>,
    /// Where traces were cut short. Those that start there have no budget of their own.
    joins: RefCell<HashSet<usize>>,
    /// How many runs each place has been made to wait, past the first threshold.
    waits: RefCell<HashMap<usize, u16>>,
    /// Compiled code that called it has too often had to write the callers out after all.
    pub gives_up_calls: Cell<bool>,
    /// Being here, and not with the traces, they keep no cycle from the collector.
    kept: RefCell<Vec<Kept>>,
}

class!(Notes, "trace_notes", [kept], weakly_referable: false);

impl Notes {
    pub fn of(unit: &Unit) -> Ref<Self> {
        unit.notes.to_ref().unwrap_or_else(|| {
            let notes = Ref::new(Self::default());
            unit.notes.set(notes.to_value());
            notes
        })
    }

    /// A trace shares this, since it may be revoked while the collector is dropping these notes.
    pub fn setbacks(&self, index: usize) -> Rc<Cell<Setbacks>> {
        self.setbacks.borrow_mut().entry(index).or_default().clone()
    }

    /// Gives how much of this wait the place has yet to serve, and takes it as served.
    pub fn serve(&self, index: usize, wait: u16) -> u16 {
        if wait == 0 {
            return 0;
        }
        let served = self.waits.borrow_mut().insert(index, wait);
        wait.saturating_sub(served.unwrap_or(0))
    }

    pub fn is_join(&self, index: usize) -> bool {
        self.joins.borrow().contains(&index)
    }

    pub fn note_join(&self, index: usize) {
        self.joins.borrow_mut().insert(index);
    }

    pub fn keep(&self, trace: usize, values: Vec<Value>) {
        if !values.is_empty() {
            self.kept.borrow_mut().push(Kept { trace, values });
        }
    }

    pub fn release(&self, trace: usize) {
        let position = self
            .kept
            .borrow()
            .iter()
            .rposition(|kept| kept.trace == trace);
        let released = position.map(|position| self.kept.borrow_mut().swap_remove(position));
        drop(released);
    }
}
