//! Where an attribute is. Each answer must agree with `protocol::get_attr` or `protocol::set_attr`.

use super::{constant, inherits, plain_method};
use crate::prelude::*;
use crate::runtime::watch::{Binding, WatchedSlot, is_plain_data};
use crate::runtime::{Place, Shape, ShapeId, Traits};

/// An attribute's word, by its offset.
#[derive(Clone, Copy)]
pub struct Word {
    /// The offset of the object's word that holds its overflow, if the attribute is in that.
    pub overflow: Option<usize>,
    pub offset: usize,
}

impl Word {
    fn at(object: &Value, place: Place) -> Option<Self> {
        Some(match place {
            Place::Inline(index) => Self {
                overflow: None,
                offset: object.attribute_offset(index)?,
            },
            Place::Overflow(index) => Self {
                overflow: Some(object.attribute_offset(object.shape().capacity - 1)?),
                offset: Overflow::offset_of_word(index),
            },
        })
    }
}

/// All but the first four name an entry of a class or a module.
#[derive(Clone)]
pub enum Load {
    Field(Word),
    /// One that `__slots__` declares, and that may be empty.
    Member(Word),
    /// An item of a named tuple, which may be too short to have it.
    Item(usize),
    /// An entry of the object's dict.
    InDict,
    /// A class attribute that is no descriptor. If it is a variable, it has plain data just now.
    Shared(Binding),
    /// A function to call with the object.
    Method(WatchedSlot),
    /// A `classmethod`, to call with the object's class.
    ClassMethod(WatchedSlot),
    StaticMethod(WatchedSlot),
    Property(WatchedSlot),
    /// A native getter that applies to the object.
    Getter(WatchedSlot),
    /// An attribute of this one module.
    InModule(Binding),
    /// As `Shared`, of this one class.
    Own(Binding),
    /// A `classmethod`, to call with this one class.
    OwnClassMethod(WatchedSlot),
    OwnStaticMethod(WatchedSlot),
}

#[derive(Clone, Copy)]
pub struct Store {
    pub word: Word,
    /// The shape afterwards. If it differs, the word was empty.
    pub shape: ShapeId,
}

/// The class of a class attribute, which the dependent that is asking takes to stay so.
fn kind_of(attribute: &Value) -> &Obj<Class> {
    let class = attribute.class();
    if !class.is_sealed.get() || class.has_payload::<Module>() {
        class.keeps_instances.rely();
    }
    class
}

/// Whether the class of this class attribute has no such method, and that stays so.
fn attribute_lacks(thread: &Thread, attribute: &Value, method: Name) -> bool {
    is_plain_data(attribute) || kind_of(attribute).surely_lacks(thread, method)
}

/// Whether an instance's own attribute of the same name comes first.
fn yields_to_instances(thread: &Thread, attribute: &Value) -> bool {
    attribute_lacks(thread, attribute, intern!("__set__"))
        && attribute_lacks(thread, attribute, intern!("__delete__"))
}

/// A class attribute and its `__get__` in Python, if calling that is all there is to getting the
/// attribute from any object of this shape.
pub fn descriptor(thread: &Thread, object: &Value, name: Name) -> Option<(Value, Ref<Function>)> {
    let class = object.class();
    if class.is_built_in || !class.has(thread, Traits::GETS_PLAINLY) {
        return None;
    }
    let found = class.constant(thread, name)?;
    let kind = kind_of(&found);
    if kind.is_built_in {
        return None;
    }
    let get = plain_method(thread, kind, intern!("__get__"))?;
    if may_have_own(object, name) {
        kind.constant(thread, intern!("__set__"))?;
    }
    let has_no_fallback = class.surely_lacks(thread, intern!("__getattr__"));
    has_no_fallback.then_some((found, get))
}

/// Whether some object of this shape may have the name among its own.
fn may_have_own(object: &Value, name: Name) -> bool {
    let shape = object.shape();
    let has_names_elsewhere =
        object.is_a::<Class>() || object.is_a::<Module>() || object.is_a::<Function>();
    has_names_elsewhere || shape.in_dict || shape.find(name).is_some()
}

/// Whether no object of this shape has the attribute.
pub fn lacks(thread: &Thread, object: &Value, name: Name) -> bool {
    !may_have_own(object, name) && class_lacks(thread, object.class(), name)
}

/// Whether only an instance's own attribute can answer to the name.
pub(in crate::interp) fn class_lacks(thread: &Thread, class: &Class, name: Name) -> bool {
    class.has(thread, Traits::GETS_PLAINLY)
        && class.surely_lacks(thread, name)
        && class.surely_lacks(thread, intern!("__getattr__"))
}

/// If the object's attributes are in a dict, a plan that does not use it holds only while it lacks the name.
pub fn load(thread: &Thread, object: &Value, name: Name) -> Option<Load> {
    if let Some(module) = object.downcast::<Module>() {
        if !looks_in_namespace(thread, object, name) {
            return None;
        }
        let binding = module.0.watch(thread, name);
        return binding.slot().is_some().then_some(Load::InModule(binding));
    }
    if let Some(class) = object.downcast::<Class>() {
        return load_from_class(thread, class, name);
    }
    let own = if object.shape().in_dict {
        object.own_attribute(thread, name).map(|_| Load::InDict)
    } else {
        own_field(object, name)?
    };
    load_from_instance(thread, object, name, own)
}

/// `Some(None)` if objects of this shape have no such word.
pub(in crate::interp) fn own_field(object: &Value, name: Name) -> Option<Option<Load>> {
    match object.shape().find(name) {
        Some(place) => Some(Some(Load::Field(Word::at(object, place)?))),
        None => Some(None),
    }
}

/// Whether, for a module or a class of this one's class, an entry of its own decides.
pub(in crate::interp) fn looks_in_namespace(thread: &Thread, object: &Value, name: Name) -> bool {
    let class = object.class();
    class.has(thread, Traits::GETS_PLAINLY)
        && match constant(thread, class, name) {
            Some(Some(shared)) => yields_to_instances(thread, &shared),
            Some(None) => true,
            None => false,
        }
}

fn native_getter(object: &Value, slot: WatchedSlot) -> Option<Load> {
    let applies = object.is_instance(&slot.get().downcast::<GetSet>()?.owner);
    applies.then_some(Load::Getter(slot))
}

/// What a class's metaclass makes of the name, if that is a native getter.
pub(in crate::interp) fn getter_of_class(
    thread: &Thread,
    class: &Value,
    name: Name,
) -> Option<Load> {
    match class.class().watch(thread, name) {
        Binding::Constant(slot) if class.class().has(thread, Traits::GETS_PLAINLY) => {
            native_getter(class, slot)
        }
        _ => None,
    }
}

/// What a class attribute is, as far as reading it goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::interp) enum Nature {
    /// It is bound to an instance, and is read from the class as it is.
    Method,
    ClassMethod,
    StaticMethod,
    /// It is always read as it is.
    Inert,
    Descriptor,
}

#[inline(always)]
pub(in crate::interp) fn nature(thread: &Thread, attribute: &Value) -> Nature {
    if is_plain_data(attribute) {
        return Nature::Inert;
    }
    if protocol::binds_receiver(attribute) {
        return Nature::Method;
    }
    let class = attribute.class();
    if class.is_built_in && class.has_payload::<ClassMethod>() {
        Nature::ClassMethod
    } else if class.is_built_in && class.has_payload::<StaticMethod>() {
        Nature::StaticMethod
    } else if kind_of(attribute).has(thread, Traits::NO_DESCRIPTOR) {
        Nature::Inert
    } else {
        Nature::Descriptor
    }
}

fn load_from_class(thread: &Thread, class: &Obj<Class>, name: Name) -> Option<Load> {
    if !looks_in_namespace(thread, &class.view(), name) {
        return getter_of_class(thread, &class.view(), name);
    }
    let binding = class.watch(thread, name);
    let slot = binding.slot()?.clone();
    if let Binding::Variable(_) = binding {
        return is_plain_data(&slot.get()).then_some(Load::Own(binding));
    }
    match nature(thread, &slot.get()) {
        Nature::Method | Nature::Inert => Some(Load::Own(binding)),
        Nature::ClassMethod => Some(Load::OwnClassMethod(slot)),
        Nature::StaticMethod => Some(Load::OwnStaticMethod(slot)),
        Nature::Descriptor => None,
    }
}

/// `own` is the way to the object's own attribute, if it has one.
pub(in crate::interp) fn load_from_instance(
    thread: &Thread,
    object: &Value,
    name: Name,
    own: Option<Load>,
) -> Option<Load> {
    let class = object.class();
    if !class.has(thread, Traits::GETS_PLAINLY) {
        return None;
    }
    let binding = class.watch(thread, name);
    let slot = match &binding {
        Binding::Constant(slot) => slot.clone(),
        Binding::Absent => return own,
        Binding::Variable(slot) if own.is_none() && is_plain_data(&slot.get()) => {
            return Some(Load::Shared(binding));
        }
        Binding::Variable(_) | Binding::Unstable => return None,
    };
    let found = slot.get();
    let nature = nature(thread, &found);
    if nature == Nature::Descriptor && !yields_to_instances(thread, &found) {
        return load_by_data_descriptor(thread, object, slot);
    }
    // What has `__set__` but no `__get__` yields too, when it is read.
    own.or(match nature {
        Nature::Method => Some(Load::Method(slot)),
        Nature::ClassMethod => Some(Load::ClassMethod(slot)),
        Nature::StaticMethod => Some(Load::StaticMethod(slot)),
        Nature::Inert => Some(Load::Shared(binding)),
        Nature::Descriptor => None,
    })
}

fn member_word(object: &Value, member: &Member) -> Option<Word> {
    if !object.is_instance(&member.owner) {
        return None;
    }
    Word::at(object, Place::Inline(member.index))
}

fn load_by_data_descriptor(thread: &Thread, object: &Value, slot: WatchedSlot) -> Option<Load> {
    let found = slot.get();
    if !found.class().is_built_in {
        return None;
    }
    if let Some(member) = found.downcast::<Member>() {
        return member_word(object, member).map(Load::Member);
    }
    if let Some(field) = found.downcast::<TupleField>() {
        let length = object.downcast::<Tuple>()?.len();
        return (field.index < length).then_some(Load::Item(field.index));
    }
    if found.is_a::<Property>() {
        // A `__getattr__` would catch what the getter raises.
        let has_no_fallback = object.class().surely_lacks(thread, intern!("__getattr__"));
        return has_no_fallback.then_some(Load::Property(slot));
    }
    native_getter(object, slot)
}

/// What setting an attribute comes down to.
pub enum Assignment {
    Word(Store),
    InDict,
    Property(Ref<Property>),
    /// The class's `__setattr__`.
    Hook(Ref<Function>),
}

pub fn store(thread: &Thread, object: &Value, name: Name) -> Option<Assignment> {
    let shape = object.shape();
    let class = object.class();
    if !inherits(thread, class, intern!("__setattr__")) {
        return plain_method(thread, class, intern!("__setattr__")).map(Assignment::Hook);
    }
    if object.is_a::<Class>() || object.is_a::<Module>() {
        return None;
    }
    if let Some(shared) = constant(thread, class, name)?
        && !yields_to_instances(thread, &shared)
    {
        return store_by_descriptor(object, &shared);
    }
    if !class.has_dict {
        return None;
    }
    if shape.in_dict {
        return Some(Assignment::InDict);
    }
    let after: &Shape = match shape.find(name) {
        Some(_) => shape,
        None => shape.with(name).filter(|next| shape.has_room_for(next))?,
    };
    Some(Assignment::Word(Store {
        word: Word::at(object, after.find(name)?)?,
        shape: after.id,
    }))
}

fn store_by_descriptor(object: &Value, descriptor: &Value) -> Option<Assignment> {
    if !descriptor.class().is_built_in {
        return None;
    }
    if let Some(member) = descriptor.downcast::<Member>() {
        let word = member_word(object, member).filter(|_| !member.is_read_only())?;
        let shape = object.shape_id();
        return Some(Assignment::Word(Store { word, shape }));
    }
    descriptor.to_ref().map(Assignment::Property)
}
