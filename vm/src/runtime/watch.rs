//! What may be assumed of a namespace: globals, builtins or a class's dict.
//!
//! A dict that something has asked about gets a [`Watch`], and tells it of every change. A name that
//! keeps breaking assumptions stops being offered: once reassigned it is no constant, and after it
//! has come and gone a few times it is looked up afresh.

use std::cell::{Cell, RefCell};

use hashbrown::HashMap;

use super::assumption::{self, Assumption, Change, Grain};
use super::shapes;
use crate::heap::{Slot, Value};
use crate::seams::representations::Str;

/// An entry of a watched dict, as it was when it was looked up.
#[derive(Clone)]
pub struct WatchedSlot {
    value: Value,
    address: usize,
}

impl WatchedSlot {
    pub(super) fn of(slot: &Slot) -> Self {
        Self {
            value: slot.get(),
            address: std::ptr::from_ref(slot).addr(),
        }
    }

    pub fn get(&self) -> Value {
        self.value.clone()
    }

    /// A cache may keep this, and a trace if the name is a variable.
    pub fn address(&self) -> usize {
        self.address
    }
}

/// How a name stands until the dependent that asked is revoked.
#[derive(Clone)]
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
    pub fn slot(&self) -> Option<&WatchedSlot> {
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

const UNSTABLE_AFTER: u8 = 3;
const SPECIAL_METHODS_UNSTABLE_AFTER: u8 = 8;

/// What is known and assumed of one name.
#[derive(Default)]
struct Facts {
    /// The name stays present, or stays absent.
    presence: Assumption,
    value: Assumption,
    /// An instruction has cached its address, or its absence.
    is_cached: bool,
    is_variable: bool,
    /// How often its appearing or disappearing has broken an assumption.
    comings_and_goings: u8,
}

impl Facts {
    fn is_in_use(&self) -> bool {
        self.is_cached || self.presence.is_relied_on()
    }
}

#[derive(Default)]
pub(crate) struct Watch {
    /// Keyed by the names' hashes. A collision only revokes more than it need.
    names: RefCell<HashMap<u64, Facts>>,
    /// No entry moves.
    places: Assumption,
    /// No entry moves, and no name that is cached comes or goes.
    cached_names: Assumption,
    /// Nothing changes, but that plain data is replaced by plain data.
    contents: Assumption,
    /// No special method changes.
    special_methods: Assumption,
    special_method_changes: Cell<u8>,
    is_of_class: Cell<bool>,
    is_compiled_against: Cell<bool>,
}

/// Whether a class attribute is read as it is, and always will be.
pub fn is_plain_data(value: &Value) -> bool {
    value.shape_id() <= shapes::SLICE
}

fn is_special(key: &Value) -> bool {
    let name = key.downcast::<Str>();
    name.is_some_and(|name| name.starts_with("__") && name.ends_with("__"))
}

/// Questions.
impl Watch {
    /// `slot` is the name's in the watched dict, if it has one.
    pub fn assume(&self, hash: u64, slot: Option<&Slot>) -> Binding {
        let mut names = self.names.borrow_mut();
        let facts = facts_of(&mut names, hash);
        if facts.comings_and_goings >= UNSTABLE_AFTER {
            return Binding::Unstable;
        }
        if assumption::grain() == Some(Grain::Fine) {
            self.is_compiled_against.set(true);
            facts.presence.rely();
            match slot {
                Some(_) if facts.is_variable => self.places.rely(),
                Some(_) => facts.value.rely(),
                None => {}
            }
        } else {
            facts.is_cached = true;
            self.cached_names.rely();
        }
        match slot.map(WatchedSlot::of) {
            Some(slot) if facts.is_variable => Binding::Variable(slot),
            Some(slot) => Binding::Constant(slot),
            None => Binding::Absent,
        }
    }

    /// As [`Self::assume`], for a name that is to be written directly.
    pub fn assume_variable(&self, key: &Value, hash: u64, slot: &Slot) -> Binding {
        if self.is_of_class.get() {
            return Binding::Unstable;
        }
        let mut names = self.names.borrow_mut();
        let facts = facts_of(&mut names, hash);
        facts.is_variable = true;
        let value = facts.value.take();
        drop(names);
        value.revoke(Change::Reassigned(key));
        self.assume(hash, Some(slot))
    }

    pub fn rely_on_contents(&self) {
        if !self.is_of_class.replace(true) {
            // From now on, no write may go unseen.
            self.moving();
        }
        self.contents.rely();
    }

    /// Tells whether they may be relied on.
    pub fn rely_on_special_methods(&self) -> bool {
        let are_stable = self.special_method_changes.get() < SPECIAL_METHODS_UNSTABLE_AFTER;
        if are_stable {
            self.special_methods.rely();
        }
        are_stable
    }

    pub fn is_compiled_against(&self) -> bool {
        self.is_compiled_against.get()
    }
}

fn facts_of(names: &mut HashMap<u64, Facts>, hash: u64) -> &mut Facts {
    /// A table with fewer names keeps what it has learned of all of them.
    const WORTH_PRUNING: usize = 256;

    if names.len() >= WORTH_PRUNING && names.len() == names.capacity() {
        names.retain(|_, facts| facts.is_in_use());
        names.reserve(names.len());
    }
    names.entry(hash).or_default()
}

/// Changes, each told before any value is dropped.
impl Watch {
    pub fn reassigning(&self, key: &Value, hash: u64, old: &Value, new: &Value) {
        let change = Change::Reassigned(key);
        if self.is_of_class.get() && !(is_plain_data(old) && is_plain_data(new)) {
            self.changing_class(key, change);
        }
        let mut names = self.names.borrow_mut();
        if let Some(facts) = names.get_mut(&hash)
            && facts.value.is_relied_on()
        {
            facts.is_variable = true;
            let value = facts.value.take();
            drop(names);
            value.revoke(change);
        }
    }

    pub fn adding_or_removing(&self, key: &Value, hash: u64) {
        let change = Change::AddedOrRemoved(key);
        if self.is_of_class.get() {
            self.changing_class(key, change);
        }
        let mut names = self.names.borrow_mut();
        let Some(facts) = names.get_mut(&hash).filter(|facts| facts.is_in_use()) else {
            return;
        };
        facts.comings_and_goings += 1;
        let was_cached = std::mem::take(&mut facts.is_cached);
        let presence = facts.presence.take();
        drop(names);
        presence.revoke(change);
        if was_cached {
            self.cached_names.revoke(change);
        }
    }

    fn changing_class(&self, key: &Value, change: Change) {
        self.contents.revoke(change);
        if is_special(key) && self.special_methods.is_relied_on() {
            self.special_method_changes.update(|count| count + 1);
            self.special_methods.revoke(change);
        }
    }

    /// The dict's slots are about to move.
    pub fn moving(&self) {
        self.places.revoke(Change::Growth);
        self.cached_names.revoke(Change::Growth);
        self.contents.revoke(Change::Growth);
    }
}
