//! Making many instances of a plain class that all have the same attributes.

use super::{Class, Shape, ShapeId};
use crate::heap::{Ref, Value};
use crate::seams::representations::{Name, Object};

pub struct Mould {
    /// It keeps the shape alive.
    _class: Ref<Class>,
    shape: ShapeId,
    capacity: usize,
    length: usize,
}

impl Mould {
    /// Instances have room for `spare` more attributes. `None` if the class has slots or a payload, or
    /// has too many shapes already.
    pub fn new(class: Ref<Class>, names: &[Name], spare: usize) -> Option<Self> {
        if !class.has_dict || class.slot_count > 0 || !class.has_payload::<Object>() {
            return None;
        }
        let capacity = class.instance_shape().capacity.max(names.len() + spare);
        let mut shape = Shape::bare(&class, capacity, false);
        for &name in names {
            shape = shape.with(name)?;
        }
        Some(Self {
            shape: shape.id,
            _class: class,
            capacity,
            length: names.len(),
        })
    }

    /// There is a value for each name.
    #[inline]
    pub fn cast(&self, values: impl Iterator<Item = Value>) -> Value {
        let object = Ref::allocate(self.shape, self.capacity, Object);
        for (slot, value) in object.attribute_slots()[..self.length].iter().zip(values) {
            slot.set(value);
        }
        object.into()
    }
}
