//! What caches and traces may assume about namespaces: globals, builtins and class dicts.
//!
//! A cache never checks that it is still right. Instead a dict remembers what has been assumed of
//! it, and a change that breaks any assumption [`invalidate`]s every cache and trace at once. That
//! is affordable because each name can cause it only a few times: once reassigned it is no longer
//! offered as a constant, and once deleted or newly shadowed it is not offered at all.

use std::cell::{Cell, RefCell};

use hashbrown::HashMap;

use crate::Global;
use crate::prelude::*;

/// Changes with each invalidation.
pub static EPOCH: Global<Cell<u64>> = Global::new(Cell::new(1));

#[cold]
pub fn invalidate() {
    EPOCH.set(EPOCH.get() + 1);
    crate::interp::reset_instructions();
}

/// How a name stands until the next invalidation.
#[derive(Clone, Copy)]
pub enum Binding {
    /// The slot keeps its value.
    Constant(&'static Slot),
    /// The slot stays where it is, and may be written directly.
    Variable(&'static Slot),
    Absent,
    /// Nothing may be assumed.
    Unstable,
}

impl Binding {
    pub fn slot(self) -> Option<&'static Slot> {
        if let Self::Constant(slot) | Self::Variable(slot) = self {
            Some(slot)
        } else {
            None
        }
    }

    /// This, unless the name is absent here and is to be looked up elsewhere.
    pub fn or_else(self, next: impl FnOnce() -> Self) -> Self {
        if matches!(self, Self::Absent) {
            next()
        } else {
            self
        }
    }
}

#[derive(Clone, Copy, Default)]
struct History {
    /// When something was last assumed.
    assumed_in: u64,
    reassigned: bool,
    /// How often its appearing or disappearing has broken an assumption.
    comings_and_goings: u8,
}

const UNSTABLE_AFTER: u8 = 3;

/// Keyed by the names' hashes. A collision only causes a needless invalidation.
#[derive(Default)]
pub(crate) struct Watch {
    names: RefCell<HashMap<u64, History>>,
    assumed_in: Cell<u64>,
    /// Any change at all breaks an assumption.
    is_whole: Cell<bool>,
}

impl Watch {
    pub fn assume_everything(&self) {
        self.is_whole.set(true);
        self.assumed_in.set(EPOCH.get());
    }

    pub fn assume(&self, hash: u64, slot: Option<&'static Slot>) -> Binding {
        let mut names = self.names.borrow_mut();
        let history = names.entry(hash).or_default();
        if history.comings_and_goings >= UNSTABLE_AFTER {
            return Binding::Unstable;
        }
        history.assumed_in = EPOCH.get();
        self.assumed_in.set(EPOCH.get());
        slot.map_or(
            Binding::Absent,
            if history.reassigned {
                Binding::Variable
            } else {
                Binding::Constant
            },
        )
    }

    pub fn reassigning(&self, hash: u64) {
        if self.is_whole.get() {
            return self.moving();
        }
        let before = self.names.borrow_mut().get_mut(&hash).map(|history| {
            std::mem::replace(
                history,
                History {
                    reassigned: true,
                    ..*history
                },
            )
        });
        if before.is_some_and(|history| !history.reassigned && history.assumed_in == EPOCH.get()) {
            invalidate();
        }
    }

    pub fn adding_or_removing(&self, hash: u64) {
        if self.is_whole.get() {
            return self.moving();
        }
        let mut names = self.names.borrow_mut();
        if let Some(history) = names
            .get_mut(&hash)
            .filter(|history| history.assumed_in == EPOCH.get())
        {
            history.comings_and_goings += 1;
            drop(names);
            invalidate();
        }
    }

    /// The dict's slots are about to move or die.
    pub fn moving(&self) {
        if self.assumed_in.get() == EPOCH.get() {
            invalidate();
        }
    }
}
