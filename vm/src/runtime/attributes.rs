//! An object's own attributes: inline while they fit its shape, and otherwise in a dict.

use super::{Class, ClassRef, Thread, watch};
use crate::heap::{Ref, Slot, Value};
use crate::seams::representations::{Dict, Module, Name, Tuple};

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

    #[inline]
    pub fn own_attribute(&self, thread: &Thread, name: Name) -> Option<Value> {
        let shape = self.shape();
        if shape.in_dict {
            return self.dict_slot().to_ref::<Dict>()?.get_str(thread, name);
        }
        let index = shape.find(name)?;
        Some(self.attribute_slots()[index].get())
    }

    /// The class must give its instances a `__dict__`.
    pub fn set_own_attribute(&self, thread: &mut Thread, name: Name, value: Value) {
        let shape = self.shape();
        if let Some(index) = shape.find(name) {
            self.attribute_slots()[index].set(value);
        } else if let Some(next) = shape.with(name) {
            self.attribute_slots()[shape.next_word()].set(value);
            self.reshape(next);
        } else {
            shape.class().note_overflow(shape);
            self.attribute_dict(thread).set_str(thread, name, value);
        }
    }

    /// Tells whether there was one. The attributes stay inline if a shape can be had for the rest.
    pub fn remove_own_attribute(&self, thread: &mut Thread, name: Name) -> bool {
        let shape = self.shape();
        if let Some(index) = shape.find(name)
            && let Some(rest) = shape.without(name)
        {
            let slots = &self.attribute_slots()[index..];
            slots[0].clear();
            for pair in slots.windows(2) {
                pair[0].set(pair[1].take());
            }
            self.reshape(rest);
            return true;
        }
        if !shape.in_dict && shape.find(name).is_none() {
            return false;
        }
        let dict = self.attribute_dict(thread);
        dict.remove_str(thread, name).is_some()
    }

    /// The words after those of `__slots__`.
    fn inline_slots(&self) -> &[Slot] {
        assert!(self.class().has_dict);
        &self.attribute_slots()[self.class().slot_count..]
    }

    fn dict_slot(&self) -> &Slot {
        &self.inline_slots()[0]
    }

    /// `__dict__`. From then on, the attributes live in it.
    pub fn attribute_dict(&self, thread: &mut Thread) -> Ref<Dict> {
        let shape = self.shape();
        if shape.in_dict {
            let dict = self.dict_slot().to_ref();
            return dict.expect("the shape says that it is a dict");
        }
        let dict = Dict::new();
        for (name, slot) in shape.names.iter().zip(self.inline_slots()) {
            dict.set_str(thread, name, slot.take());
        }
        self.set_attribute_dict(dict.clone());
        dict
    }

    pub fn set_attribute_dict(&self, dict: Ref<Dict>) {
        for slot in self.inline_slots() {
            slot.clear();
        }
        self.dict_slot().set(dict.into());
        if !self.shape().in_dict {
            self.reshape(self.shape().dict_form());
        }
    }

    /// Assigns `__class__`, and tells whether the layouts agree so that it could.
    pub fn set_class(&self, thread: &mut Thread, class: ClassRef) -> bool {
        let old = self.class();
        if !old.shares_layout_with(class) || old.has_dict != class.has_dict {
            return false;
        }
        if old.has_weak_references.get() {
            class.watch_deaths();
        }
        if old.has_dict {
            self.attribute_dict(thread);
        }
        self.reshape(self.shape().bare_of_class(class));

        // Caches know these by identity, and so do not look at their shapes.
        let is_namespace = self.is_a::<Class>() || self.is_a::<Module>();
        if is_namespace || old.is_assumed_of_attribute.replace(false) {
            watch::invalidate();
        }
        true
    }
}
