//! What caches and traces may assume about namespaces: globals, builtins and class dicts.
//!
//! A cache never checks that it is still right. Instead a dict remembers what has been assumed of
//! it, and a change that breaks any assumption [`invalidate`]s every cache and trace at once. That
//! is affordable because each name can cause it only a few times: once reassigned it is no longer
//! offered as a constant, and once deleted or newly shadowed it is not offered at all.

#![expect(unsafe_code, reason = "it owns the pointers into watched dicts")]

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use hashbrown::HashMap;

use crate::heap::{Global, Slot, Value};
use crate::seams::interpreter::reset_instructions;

/// Changes with each invalidation.
pub(crate) static EPOCH: Global<Cell<u64>> = Global::new(Cell::new(1));

/// How many invalidations there have been, and one.
#[inline(always)]
pub fn epoch() -> u64 {
    EPOCH.get()
}

/// Where machine code finds [`epoch`].
pub fn epoch_address() -> usize {
    EPOCH.as_ptr() as usize
}

#[cold]
pub fn invalidate() {
    EPOCH.set(EPOCH.get() + 1);
    reset_instructions();
}

/// The value of an entry in a watched dict. It stays where it is until the next invalidation.
#[derive(Clone, Copy)]
pub struct WatchedSlot {
    slot: NonNull<Slot>,
    epoch: u64,
}

impl WatchedSlot {
    /// Panics if there has been an invalidation since the name was looked up.
    #[inline(always)]
    pub fn get(self) -> Value {
        #[cold]
        extern "C" fn kept_too_long() -> ! {
            panic!("a binding has been kept too long");
        }
        if self.epoch != EPOCH.get() {
            kept_too_long();
        }
        // SAFETY: a dict invalidates before its entries move or die.
        unsafe { self.slot.as_ref() }.get()
    }

    pub fn address(self) -> usize {
        self.slot.as_ptr() as usize
    }
}

/// How a name stands until the next invalidation.
#[derive(Clone, Copy)]
pub enum Binding {
    /// The slot keeps its value.
    Constant(WatchedSlot),
    /// The slot stays where it is, and may be written directly.
    Variable(WatchedSlot),
    Absent,
    /// Nothing may be assumed.
    Unstable,
}

impl Binding {
    pub fn slot(self) -> Option<WatchedSlot> {
        match self {
            Self::Constant(slot) | Self::Variable(slot) => Some(slot),
            Self::Absent | Self::Unstable => None,
        }
    }

    /// This, unless the name is absent here and is to be looked up elsewhere.
    pub fn or_else(self, next: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Absent => next(),
            _ => self,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct History {
    /// The epoch in which something was last assumed.
    assumed_in: u64,
    is_reassigned: bool,
    /// How often its appearing or disappearing has broken an assumption.
    comings_and_goings: u8,
}

const UNSTABLE_AFTER: u8 = 3;

/// What has been assumed of one dict, which tells it of every change, and before it is dropped.
#[derive(Default)]
pub(crate) struct Watch {
    /// Keyed by the names' hashes. A collision only causes a needless invalidation.
    names: RefCell<HashMap<u64, History>>,
    assumed_in: Cell<u64>,
    /// Any change at all breaks an assumption.
    is_whole: Cell<bool>,
}

impl Watch {
    /// For a dict that is not expected to change. `slot` is the name's in that dict, if it has one.
    pub fn assume_everything(&self, slot: Option<&Slot>) -> Binding {
        self.is_whole.set(true);
        self.watched(slot)
            .map_or(Binding::Absent, Binding::Constant)
    }

    /// `slot` is the name's in the watched dict, if it has one.
    pub fn assume(&self, hash: u64, slot: Option<&Slot>) -> Binding {
        let mut names = self.names.borrow_mut();
        let history = names.entry(hash).or_default();
        if history.comings_and_goings >= UNSTABLE_AFTER {
            return Binding::Unstable;
        }
        history.assumed_in = EPOCH.get();
        match self.watched(slot) {
            None => Binding::Absent,
            Some(slot) if history.is_reassigned => Binding::Variable(slot),
            Some(slot) => Binding::Constant(slot),
        }
    }

    fn watched(&self, slot: Option<&Slot>) -> Option<WatchedSlot> {
        self.assumed_in.set(EPOCH.get());
        Some(WatchedSlot {
            slot: slot?.into(),
            epoch: EPOCH.get(),
        })
    }

    pub fn reassigning(&self, hash: u64) {
        if self.is_whole.get() {
            return self.moving();
        }
        let mut names = self.names.borrow_mut();
        let Some(history) = names.get_mut(&hash) else {
            return;
        };
        let was_constant = !history.is_reassigned && history.assumed_in == EPOCH.get();
        history.is_reassigned = true;
        drop(names);
        if was_constant {
            invalidate();
        }
    }

    pub fn adding_or_removing(&self, hash: u64) {
        if self.is_whole.get() {
            return self.moving();
        }
        let mut names = self.names.borrow_mut();
        if let Some(history) = names.get_mut(&hash)
            && history.assumed_in == EPOCH.get()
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
