//! An object's own attributes.
//!
//! They are in the object's words, where its shape says. When those run out, the last one holds an
//! *overflow*: a hidden object that has nothing but more words.
//!
//! ```text
//! [header][payload][a][b][·]
//!                         └─→ [header][c][d][ ]
//! ```
//!
//! `__dict__` moves them to a dict. Once nothing else holds that, they move back, and the empty dict
//! is parked among them so that it keeps its identity. Only an object with very many names, or one
//! of a class whose instances have them in very many orders, needs a dict for good.

use std::cell::{Cell, OnceCell};

use super::assumption::Change;
use super::shape::MAX_NAMES;
use super::{Class, Place, Shape, Thread};
use crate::heap::{Global, Obj, Payload, Ref, Slot, Value};
use crate::seams::representations::{
    Dict, DictTable, Interned, Module, Name, Overflow, Str, Tuple,
};

/// Each fills a cell of a power of two bytes.
const OVERFLOW_CAPACITIES: [usize; 6] = [3, 7, 15, 31, 63, 127];

/// How many more accesses through dicts there are to be before one tries to move the attributes back.
/// Each move is paid for by so many, and so costs little where `__dict__` is asked for again and again.
pub static ACCESSES_TO_RECLAIMING: Global<Cell<usize>> = Global::new(Cell::new(LEAST_ACCESSES));
const LEAST_ACCESSES: usize = 13;
const ACCESSES_PER_MOVED_ATTRIBUTE: usize = 8;

fn overflow_capacity(length: usize) -> Option<usize> {
    let mut capacities = OVERFLOW_CAPACITIES.into_iter();
    capacities.find(|&capacity| length > 0 && capacity >= length)
}

/// The name that a parked dict has. No program can spell it.
fn parked_dict() -> Name<'static> {
    static NAME: Global<OnceCell<Name>> = Global::new(OnceCell::new());
    NAME.get_or_init(|| Interned::unique("__dict__"))
}

impl Shape {
    /// Whether an object can take this successor with no more than a store.
    pub fn has_room_for(&self, next: &Self) -> bool {
        overflow_capacity(self.overflow_length()) == overflow_capacity(next.overflow_length())
    }
}

impl Value {
    /// How far an attribute's word is from the start of any object with this one's shape. `None` if
    /// that differs from object to object.
    pub fn attribute_offset(&self, index: usize) -> Option<usize> {
        if self.is_a::<Tuple>() {
            return None;
        }
        let word = std::ptr::from_ref(&self.attribute_slots()[index]);
        Some(word as usize - self.bits() as usize)
    }

    fn last_word(&self) -> &Slot {
        self.attribute_slots().last().expect("it takes attributes")
    }

    #[inline(always)]
    fn with_word<R>(&self, place: Place, access: impl FnOnce(&Slot) -> R) -> R {
        match place {
            Place::Inline(index) => access(&self.attribute_slots()[index]),
            Place::Overflow(index) => access(&self.last_word().get().attribute_slots()[index]),
        }
    }

    #[inline]
    pub fn own_attribute(&self, thread: &Thread, name: Name) -> Option<Value> {
        let shape = self.shape();
        if shape.in_dict {
            return self.dict_slot().to_ref::<Dict>()?.get_str(thread, name);
        }
        Some(self.with_word(shape.find(name)?, Slot::get))
    }

    /// The class must give its instances a `__dict__`.
    pub fn set_own_attribute(&self, thread: &mut Thread, name: Name, value: Value) {
        let shape = self.shape();
        if let Some(place) = shape.find(name) {
            self.with_word(place, |word| word.set(value));
        } else if let Some(next) = shape.with(name) {
            self.append_attribute(next, value);
        } else {
            self.attribute_dict(thread).set_str(thread, name, value);
        }
    }

    /// `next` is a successor of the object's shape.
    fn append_attribute(&self, next: &Shape, value: Value) {
        let shape = self.shape();
        if !shape.has_room_for(next) {
            self.enlarge_overflow(next.overflow_length());
        }
        let place = next.place(shape.names().len());
        self.with_word(place, |word| word.set(value));
        self.reshape(next);
    }

    #[cold]
    fn enlarge_overflow(&self, length: usize) {
        let capacity = overflow_capacity(length).expect("shapes have fewer names");
        let shape = Shape::bare(Overflow::class(), capacity, false);
        let larger = Ref::allocate(shape.id, capacity, Overflow);
        let last = self.last_word().replace(larger.to_value());
        if self.shape().overflow_length() == 0 {
            larger.attribute_slots()[0].set(last);
            self.class().note_overflow(self.shape());
            return;
        }
        for (new, old) in larger.attribute_slots().iter().zip(last.attribute_slots()) {
            new.set(old.take());
        }
    }

    /// Leaves the object with no attributes, and with a shape of `class`. They are not in a dict.
    fn take_attributes<'a>(&'a self, class: &Obj<Class>) -> Vec<(Name<'a>, Value)> {
        let shape = self.shape();
        let take = |(position, name)| (name, self.with_word(shape.place(position), Slot::take));
        let attributes = shape.names().enumerate().map(take).collect();
        if shape.overflow_length() > 0 {
            self.last_word().clear();
        }
        self.reshape(Shape::bare(class, shape.capacity, false));
        attributes
    }

    /// Undoes [`Self::take_attributes`].
    fn restore_attributes(&self, thread: &mut Thread, attributes: Vec<(Name, Value)>) {
        let mut shape = Some(self.shape());
        for (name, _) in &attributes {
            shape = shape.and_then(|shape| shape.with(name));
        }
        if shape.is_none() {
            return self.set_attribute_dict(dict_of(thread, attributes));
        }
        for (name, value) in attributes {
            self.set_own_attribute(thread, name, value);
        }
    }

    /// Tells whether there was one.
    pub fn remove_own_attribute(&self, thread: &mut Thread, name: Name) -> bool {
        if self.shape().in_dict {
            return self
                .attribute_dict(thread)
                .remove_str(thread, name)
                .is_some();
        }
        if self.shape().find(name).is_none() {
            return false;
        }
        let mut attributes = self.take_attributes(self.class());
        attributes.retain(|(other, _)| !other.is(name));
        self.restore_attributes(thread, attributes);
        true
    }

    /// The words after those of `__slots__`.
    fn inline_slots(&self) -> &[Slot] {
        assert!(self.class().has_dict);
        &self.attribute_slots()[self.class().slot_count..]
    }

    fn dict_slot(&self) -> &Slot {
        &self.inline_slots()[0]
    }

    /// `__dict__`.
    pub fn attribute_dict(&self, thread: &mut Thread) -> Ref<Dict> {
        if self.shape().in_dict {
            let dict = self.dict_slot().to_ref();
            return dict.expect("the shape says that it is a dict");
        }
        let dict = dict_of(thread, self.take_attributes(self.class()));
        self.set_attribute_dict(dict.clone());
        dict
    }

    pub fn set_attribute_dict(&self, dict: Ref<Dict>) {
        for slot in self.inline_slots() {
            slot.clear();
        }
        self.dict_slot().set(dict.into());
        let shape = self.shape();
        if !shape.in_dict {
            self.reshape(Shape::bare(shape.class(), shape.capacity, true));
        }
    }

    /// Whether the attributes are in a dict that nothing else can see.
    pub fn may_reclaim_attributes(&self, thread: &Thread) -> bool {
        /// The object's, and the one taken here.
        const OWN_REFERENCES: u32 = 2;

        if !self.shape().in_dict || self.class().is_built_in {
            return false;
        }
        let dict = self.dict_slot().get();
        dict.reference_count() == Some(OWN_REFERENCES)
            && dict
                .exact::<Dict>()
                .is_some_and(|dict| dict.length(thread) < MAX_NAMES && !dict.is_watched(thread))
    }

    /// Call before an access to an object whose attributes are in a dict. It may change the shape.
    #[inline]
    pub fn reclaim_attributes_sometimes(&self, thread: &mut Thread) {
        ACCESSES_TO_RECLAIMING.update(|accesses| accesses - 1);
        if ACCESSES_TO_RECLAIMING.get() == 0 {
            ACCESSES_TO_RECLAIMING.set(LEAST_ACCESSES);
            self.reclaim_attributes(thread);
        }
    }

    #[cold]
    fn reclaim_attributes(&self, thread: &mut Thread) -> Option<()> {
        if !self.may_reclaim_attributes(thread) {
            return None;
        }
        let dict = self.attribute_dict(thread);
        let cost = ACCESSES_PER_MOVED_ATTRIBUTE * dict.length(thread);
        ACCESSES_TO_RECLAIMING.update(|accesses| accesses + cost);

        let bare = Shape::bare(self.class(), self.shape().capacity, false);
        let mut attributes = Vec::new();
        let mut shape = bare;
        for (key, value) in dict.snapshot(thread) {
            shape = shape.with(&Str::intern_object(key.exact::<Str>()?))?;
            attributes.push((shape, value));
        }
        attributes.push((shape.with(parked_dict())?, dict.to_value()));

        dict.clear(thread);
        self.dict_slot().clear();
        self.reshape(bare);
        for (next, value) in attributes {
            self.append_attribute(next, value);
        }
        Some(())
    }

    /// Assigns `__class__`, and tells whether the layouts agree so that it could.
    pub fn set_class(&self, thread: &mut Thread, class: &Obj<Class>) -> bool {
        let old = self.class();
        if !old.shares_layout_with(class) || old.has_dict != class.has_dict {
            return false;
        }
        class.succeed(old);
        if self.shape().in_dict {
            self.reshape(Shape::bare(class, self.shape().capacity, true));
        } else {
            let attributes = self.take_attributes(class);
            self.restore_attributes(thread, attributes);
        }

        // Traces know these by identity, and so do not look at their shapes.
        if let Some(this) = self.downcast::<Class>() {
            this.restructure(Change::ClassAssigned);
        } else if let Some(module) = self.downcast::<Module>() {
            module.0.revoke_assumptions(thread);
        }
        old.keeps_instances.revoke(Change::ClassAssigned);
        true
    }
}

/// In the parked dict, if one is among them.
fn dict_of(thread: &mut Thread, mut attributes: Vec<(Name, Value)>) -> Ref<Dict> {
    let parked = attributes
        .iter()
        .position(|(name, _)| name.is(parked_dict()));
    let parked = parked.and_then(|position| attributes.remove(position).1.to_ref());
    let dict =
        parked.unwrap_or_else(|| Dict::from_table(DictTable::with_capacity(attributes.len())));
    for (name, value) in attributes {
        dict.set_str(thread, name, value);
    }
    dict
}
