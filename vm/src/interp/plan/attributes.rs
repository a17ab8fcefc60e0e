//! Where an attribute is. Each answer must agree with `protocol::get_attr` or `protocol::set_attr`.

use super::{constant, inherits, plain_method};
use crate::prelude::*;
use crate::runtime::watch::{Binding, WatchedSlot};
use crate::runtime::{ShapeId, Traits};

#[derive(Clone)]
pub enum Load {
    /// A word of the object. With `checked`, it may be empty.
    Field {
        offset: usize,
        checked: bool,
    },
    /// An item of a named tuple, which may be too short to have it.
    Item(usize),
    /// A class attribute that is no descriptor.
    Shared(WatchedSlot),
    /// A function to call with the object.
    Method(WatchedSlot),
    Property(WatchedSlot),
    /// A native getter that applies to the object.
    Getter(WatchedSlot),
    /// An entry of the object's dict.
    InDict,
    /// An attribute of this one module or class.
    Own(Binding),
    /// A function to call with this one class, which keeps it until the next invalidation.
    ClassMethod(Ref<Function>),
    /// A function of this one class, to call as it is.
    StaticMethod(Ref<Function>),
}

#[derive(Clone, Copy)]
pub struct Store {
    pub offset: usize,
    /// The shape afterwards. If it differs, the word was empty.
    pub shape: ShapeId,
}

/// Whether the class of this class attribute has no such method, and that stays so.
fn attribute_lacks(thread: &Thread, attribute: &Value, method: Name) -> bool {
    let class = attribute.class();
    class.is_assumed_of_attribute.set(true);
    class.surely_lacks(thread, method)
}

fn has_no_getter(thread: &Thread, attribute: &Value) -> bool {
    attribute_lacks(thread, attribute, intern!("__get__"))
}

/// Whether an instance's own attribute of the same name comes first.
fn yields_to_instances(thread: &Thread, attribute: &Value) -> bool {
    attribute_lacks(thread, attribute, intern!("__set__"))
        && attribute_lacks(thread, attribute, intern!("__delete__"))
}

/// A class attribute that overrides the object's own, and its `__get__` in Python, if calling that
/// is all there is to getting the attribute.
pub fn descriptor(thread: &Thread, object: &Value, name: Name) -> Option<(Value, Ref<Function>)> {
    let class = object.class();
    if class.is_built_in || !class.has(thread, Traits::GETS_PLAINLY) {
        return None;
    }
    let found = class.constant(thread, name)?;
    let kind = found.class();
    if kind.is_built_in {
        return None;
    }
    kind.is_assumed_of_attribute.set(true);
    let get = plain_method(thread, kind, intern!("__get__"))?;
    kind.constant(thread, intern!("__set__"))?;
    let has_no_fallback = class.surely_lacks(thread, intern!("__getattr__"));
    has_no_fallback.then_some((found, get))
}

/// Whether no object of this shape has the attribute.
pub fn lacks(thread: &Thread, object: &Value, name: Name) -> bool {
    let shape = object.shape();
    let class = object.class();
    let has_names_elsewhere =
        object.is_a::<Class>() || object.is_a::<Module>() || object.is_a::<Function>();
    !has_names_elsewhere
        && class.has(thread, Traits::GETS_PLAINLY)
        && !shape.in_dict
        && shape.find(name).is_none()
        && class.surely_lacks(thread, name)
        && class.surely_lacks(thread, intern!("__getattr__"))
}

/// If the object's attributes are in a dict, a plan that does not use it holds only while it lacks the name.
pub fn load(thread: &Thread, object: &Value, name: Name) -> Option<Load> {
    if let Some(module) = object.downcast::<Module>() {
        load_from_module(thread, module, name)
    } else if let Some(class) = object.downcast::<Class>() {
        load_from_class(thread, class, name)
    } else {
        load_from_instance(thread, object, name)
    }
}

fn load_from_module(thread: &Thread, module: &Obj<Module>, name: Name) -> Option<Load> {
    let class = module.view().class();
    if !class.is_built_in {
        return None;
    }
    if let Some(shared) = constant(thread, class, name)?
        && !yields_to_instances(thread, &shared)
    {
        return None;
    }
    let binding = module.0.watch(thread, name);
    binding.slot().map(|_| Load::Own(binding))
}

fn native_getter(object: &Value, slot: WatchedSlot) -> Option<Load> {
    let owner = slot.get().downcast::<GetSet>()?.owner;
    object.is_instance(owner).then_some(Load::Getter(slot))
}

fn load_from_class(thread: &Thread, class: &Obj<Class>, name: Name) -> Option<Load> {
    let metaclass = class.view().class();
    if !inherits(thread, metaclass, intern!("__getattribute__")) {
        return None;
    }
    match metaclass.watch(thread, name) {
        Binding::Constant(slot) => return native_getter(&class.view(), slot),
        Binding::Absent => {}
        Binding::Variable(_) | Binding::Unstable => return None,
    }

    let binding = class.watch(thread, name);
    let Binding::Constant(slot) = binding else {
        return None;
    };
    let found = slot.get();
    if found.class().is_built_in {
        if let Some(wrapper) = found.downcast::<ClassMethod>() {
            return wrapper.0.to_ref().map(Load::ClassMethod);
        }
        if let Some(wrapper) = found.downcast::<StaticMethod>() {
            return wrapper.0.to_ref().map(Load::StaticMethod);
        }
    }
    let is_given_as_it_is = found.is_a::<Function>() || has_no_getter(thread, &found);
    is_given_as_it_is.then_some(Load::Own(binding))
}

fn load_from_instance(thread: &Thread, object: &Value, name: Name) -> Option<Load> {
    let shape = object.shape();
    if !inherits(thread, shape.class(), intern!("__getattribute__")) {
        return None;
    }
    let own = if shape.in_dict {
        object.own_attribute(thread, name).map(|_| Load::InDict)
    } else if let Some(index) = shape.find(name) {
        let offset = object.attribute_offset(index)?;
        Some(Load::Field {
            offset,
            checked: false,
        })
    } else {
        None
    };
    let slot = match shape.class().watch(thread, name) {
        Binding::Constant(slot) => slot,
        Binding::Absent => return own,
        Binding::Variable(_) | Binding::Unstable => return None,
    };

    let found = slot.get();
    if !yields_to_instances(thread, &found) && !has_no_getter(thread, &found) {
        return load_by_data_descriptor(object, slot);
    }
    if own.is_some() {
        // What has `__set__` but no `__get__` yields too, when it is read.
        own
    } else if protocol::binds_receiver(&found) {
        Some(Load::Method(slot))
    } else {
        has_no_getter(thread, &found).then_some(Load::Shared(slot))
    }
}

fn load_by_data_descriptor(object: &Value, slot: WatchedSlot) -> Option<Load> {
    let found = slot.get();
    if !found.class().is_built_in {
        return None;
    }
    if let Some(member) = found.downcast::<Member>() {
        if !object.is_instance(member.owner) {
            return None;
        }
        let offset = object.attribute_offset(member.index)?;
        return Some(Load::Field {
            offset,
            checked: true,
        });
    }
    if let Some(field) = found.downcast::<TupleField>() {
        let length = object.downcast::<Tuple>()?.len();
        return (field.index < length).then_some(Load::Item(field.index));
    }
    if let Some(property) = found.downcast::<Property>() {
        let getter = property.getter.to_ref::<Function>()?;
        return (getter.unit.plain_arity == Some(1)).then_some(Load::Property(slot));
    }
    native_getter(object, slot)
}

pub fn store(thread: &Thread, object: &Value, name: Name) -> Option<Store> {
    let shape = object.shape();
    let class = object.class();
    let has_names_elsewhere = shape.in_dict || object.is_a::<Class>() || object.is_a::<Module>();
    if has_names_elsewhere || class.is_built_in || !inherits(thread, class, intern!("__setattr__"))
    {
        return None;
    }

    if let Some(shared) = constant(thread, class, name)? {
        if let Some(member) = shared.downcast::<Member>()
            && object.is_instance(member.owner)
        {
            let offset = object.attribute_offset(member.index)?;
            return Some(Store {
                offset,
                shape: shape.id,
            });
        }
        if !yields_to_instances(thread, &shared) {
            return None;
        }
    }
    if !class.has_dict {
        return None;
    }
    let (index, after) = match shape.find(name) {
        Some(index) => (index, shape),
        None => (shape.next_word(), shape.with(name)?),
    };
    let offset = object.attribute_offset(index)?;
    Some(Store {
        offset,
        shape: after.id,
    })
}
