//! An object's own attributes: inline while they fit its shape, and otherwise in a dict.

use super::{Class, Shape};
use crate::Thread;
use crate::heap::Visit;
use crate::heap::{Obj, Ref, Slot, Value};
use crate::types::{Dict, Name};

impl Value {
    /// The words after the payload.
    #[inline]
    pub fn attribute_slots(&self) -> &[Slot] {
        let Some(header) = self.header() else {
            return &[];
        };
        let shape = header.shape();
        // SAFETY: `Ref::allocate` put `capacity` values there, and no change of shape alters that.
        unsafe {
            std::slice::from_raw_parts(
                (self.bits() as usize + (shape.kind.end)(header)) as *const Slot,
                shape.capacity,
            )
        }
    }

    /// How far an attribute's word is from the start of any object with this one's shape.
    pub fn attribute_offset(&self, index: usize) -> Option<usize> {
        let is_fixed = self.downcast::<crate::types::Tuple>().is_none();
        is_fixed.then(|| {
            std::ptr::from_ref(&self.attribute_slots()[index]) as usize - self.bits() as usize
        })
    }

    pub(crate) fn trace_contents(&self, visit: Visit) {
        let Some(header) = self.header() else { return };
        // SAFETY: the shape's kind is the payload's.
        unsafe { (header.shape().kind.trace)(header, visit) };
        self.attribute_slots()
            .iter()
            .for_each(|slot| visit(&slot.peek()));
    }

    fn reshape(&self, shape: &Shape) {
        self.header()
            .expect("only objects have attributes")
            .shape
            .set(shape.id);
    }

    #[inline]
    pub fn own_attribute(&self, thread: &Thread, name: Name) -> Option<Value> {
        match self.shape() {
            shape if shape.in_dict => self
                .dict_slot()
                .peek()
                .downcast::<Dict>()?
                .get_str(thread, name),
            shape => shape
                .find(name)
                .map(|index| self.attribute_slots()[index].get()),
        }
    }

    /// The class must give its instances a `__dict__`.
    pub fn set_own_attribute(&self, thread: &mut Thread, name: Name, value: Value) {
        let shape = self.shape();
        if let Some(index) = shape.find(name) {
            self.attribute_slots()[index].set(value);
        } else if let Some(next) = shape.with(name) {
            self.attribute_slots()[shape.class().slot_count + shape.names.len()].set(value);
            self.reshape(next);
        } else {
            shape.class().note_overflow(shape);
            self.attribute_dict(thread).set_str(thread, name, value);
        }
    }

    /// Tells whether there was one. The attributes stay inline if a shape can be had for the rest.
    pub fn remove_own_attribute(&self, thread: &mut Thread, name: Name) -> bool {
        let shape = self.shape();
        let mut others = shape.names.iter().filter(|other| !other.is(name));
        match shape.find(name).and_then(|index| {
            Some((
                index,
                others.try_fold(shape.without_names(), |rest, it| rest.with(it))?,
            ))
        }) {
            Some((index, rest)) => {
                let slots = &self.attribute_slots()[index..];
                slots[0].take();
                slots
                    .windows(2)
                    .for_each(|pair| pair[0].set(pair[1].take()));
                self.reshape(rest);
                true
            }
            None => self
                .attribute_dict(thread)
                .remove_str(thread, name)
                .is_some(),
        }
    }

    fn dict_slot(&self) -> &Slot {
        assert!(self.class().has_dict);
        &self.attribute_slots()[self.class().slot_count]
    }

    /// `__dict__`. From then on, the attributes live in it.
    pub fn attribute_dict(&self, thread: &mut Thread) -> Ref<Dict> {
        let shape = self.shape();
        if !shape.in_dict {
            let dict = Dict::new();
            for (name, slot) in shape
                .names
                .iter()
                .zip(&self.attribute_slots()[shape.class().slot_count..])
            {
                dict.set_str(thread, name, slot.take());
            }
            self.set_attribute_dict(dict);
        }
        self.dict_slot()
            .peek()
            .to_ref()
            .expect("the shape says that it is a dict")
    }

    pub fn set_attribute_dict(&self, dict: Ref<Dict>) {
        self.attribute_slots()[self.class().slot_count..]
            .iter()
            .for_each(|slot| slot.set(Value::EMPTY));
        self.dict_slot().set(dict.into());
        if !self.shape().in_dict {
            self.reshape(self.shape().dict_form());
        }
    }

    /// Assigns `__class__`, if the layouts agree.
    pub fn set_class(&self, thread: &mut Thread, class: &'static Obj<Class>) -> bool {
        let old = self.class();
        let fits = std::ptr::eq(old.layout, class.layout)
            && (old.slot_count, old.has_dict) == (class.slot_count, class.has_dict);
        if fits && old.has_weak_references.get() {
            class.watch_deaths();
        }
        if fits {
            old.has_dict.then(|| self.attribute_dict(thread));
            self.reshape(self.shape().of_class(class));
        }
        fits
    }
}
