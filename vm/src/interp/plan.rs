//! How an operation on objects of one shape can be done quickly, until the next invalidation.
//! Tier 1's caches and tier 2's traces are both made from these answers.

use super::Return;
use crate::NativeId;
use crate::prelude::*;
use crate::runtime::watch::Binding;
use crate::runtime::{ClassRef, ShapeId, Traits};

#[derive(Clone, Copy)]
pub enum Load {
    /// A word of the object. With `checked`, it may be empty.
    Field {
        offset: usize,
        checked: bool,
    },
    /// An item of a named tuple, which may be too short to have it.
    Item(usize),
    /// A class attribute that is no descriptor.
    Shared(&'static Slot),
    /// A function to call with the object.
    Method(&'static Slot),
    Property(&'static Slot),
    /// A native getter that applies to the object.
    Getter(&'static Slot),
    /// An entry of the object's dict.
    InDict,
    /// An attribute of this one module or class.
    Own(Binding),
    /// A function to call with this one class.
    ClassMethod(&'static Obj<Function>),
    /// A function of this one class, to call as it is.
    StaticMethod(&'static Obj<Function>),
}

#[derive(Clone, Copy)]
pub struct Store {
    pub offset: usize,
    /// The shape afterwards. If it differs, the word was empty.
    pub shape: ShapeId,
}

pub fn global(thread: &Thread, unit: &Unit, name: Name) -> Binding {
    unit.globals
        .watch(thread, name)
        .or_else(|| unit.builtins.watch(thread, name))
}

/// A class attribute that stays as it is: `Some(None)` if there is none.
pub fn constant(thread: &Thread, class: &Class, name: Name) -> Option<Option<Value>> {
    match class.watch(thread, name) {
        Binding::Constant(slot) => Some(Some(slot.get())),
        Binding::Absent => Some(None),
        _ => None,
    }
}

/// A special method, if it is a Python function that can run on the frame stack. To rely on the
/// answer later, check that it is [`constant`].
#[inline(always)]
pub fn special(thread: &Thread, object: &Value, name: Name) -> Option<Ref<Function>> {
    let class = Some(object.class()).filter(|class| !class.is_built_in)?;
    class
        .lookup(thread, name)?
        .to_ref::<Function>()
        .filter(|function| function.unit.is_plain())
}

/// The Python function that decides the object's truth, and which of the two methods it is.
#[inline]
pub fn truth_method(thread: &Thread, object: &Value) -> Option<(Ref<Function>, Return)> {
    let class = Some(object.class()).filter(|class| !class.is_built_in)?;
    match class.lookup(thread, intern!("__bool__")) {
        Some(_) => special(thread, object, intern!("__bool__")).zip(Some(Return::Truth)),
        None => special(thread, object, intern!("__len__")).zip(Some(Return::Length)),
    }
}

pub fn unary_name(op: protocol::UnaryOp) -> Option<Name> {
    match op {
        protocol::UnaryOp::Neg => Some(intern!("__neg__")),
        protocol::UnaryOp::Pos => Some(intern!("__pos__")),
        protocol::UnaryOp::Invert => Some(intern!("__invert__")),
        protocol::UnaryOp::Not => None,
    }
}

/// The `__len__` in Python that this call comes down to.
#[inline]
pub fn length_method(thread: &Thread, callee: &Value, args: &[Value]) -> Option<Ref<Function>> {
    let ([object], def) = (args, callee.exact::<Native>()?.def) else {
        return None;
    };
    if def.id != Some(NativeId::Len) {
        return None;
    }
    special(thread, object, intern!("__len__"))
}

/// If the call is `next` or `send` on a generator that has not finished, the index of what it sends, if anything.
#[inline]
pub fn resumption(callee: &Value, args: &[Value]) -> Option<Option<usize>> {
    let def = callee.exact::<Native>()?.def;
    args.first()?
        .exact::<Generator>()
        .filter(|generator| !generator.is_finished())?;
    match (def.id?, args.len()) {
        (NativeId::Next, 1 | 2) => Some(None),
        (NativeId::GeneratorSend, 2) => Some(Some(1)),
        _ => None,
    }
}

/// A class attribute that overrides the object's own, and its `__get__` in Python, if calling that
/// is all there is to getting the attribute.
pub fn descriptor(thread: &Thread, object: &Value, name: Name) -> Option<(Value, Ref<Function>)> {
    let class = Some(object.class())
        .filter(|class| !class.is_built_in && class.has(thread, Traits::GETS_PLAINLY))?;
    let found = constant(thread, class, name)?.filter(|found| !found.class().is_built_in)?;
    let get = constant(thread, found.class(), intern!("__get__"))??
        .to_ref::<Function>()
        .filter(|get| get.unit.is_plain())?;
    constant(thread, found.class(), intern!("__set__"))??;
    constant(thread, class, intern!("__getattr__"))?
        .is_none()
        .then_some((found, get))
}

/// Whether `class` still has `object`'s own version of this method.
pub fn inherits(thread: &Thread, class: &Class, name: Name) -> bool {
    constant(thread, class, name)
        .flatten()
        .is_some_and(|method| protocol::is_native_of(&method, Object::class()))
}

/// Whether the object's class derives from a built-in one, and leaves alone how that is read.
pub fn reads_as<T: Payload>(thread: &Thread, object: &Value) -> bool {
    let is_inherited = |name| {
        constant(thread, object.class(), name).is_some_and(|method| {
            method.is_none_or(|method| protocol::is_native_of(&method, T::class()))
        })
    };
    let names = [
        intern!("__len__"),
        intern!("__bool__"),
        intern!("__iter__"),
        intern!("__getitem__"),
    ];
    object.downcast::<T>().is_some() && names.into_iter().all(is_inherited)
}

/// The same for its length and its truth alone.
pub fn measures_as<T: Payload>(thread: &Thread, object: &Value) -> bool {
    let own = |name| constant(thread, object.class(), name);
    object.downcast::<T>().is_some()
        && own(intern!("__len__"))
            .flatten()
            .is_some_and(|method| protocol::is_native_of(&method, T::class()))
        && matches!(own(intern!("__bool__")), Some(None))
}

pub fn equals_by_identity(thread: &Thread, object: &Value) -> bool {
    object.class().has(thread, Traits::EQUALS_BY_IDENTITY)
}

fn is_plain(thread: &Thread, value: &Value) -> bool {
    matches!(
        constant(thread, value.class(), intern!("__get__")),
        Some(None)
    )
}

fn getter(object: &Value, slot: &'static Slot) -> Option<Load> {
    slot.peek()
        .downcast::<GetSet>()
        .filter(|field| object.is_instance(field.owner))
        .map(|_| Load::Getter(slot))
}

/// Whether no object of this shape has the attribute.
pub fn lacks(thread: &Thread, object: &Value, name: Name) -> bool {
    let (shape, is_absent) = (object.shape(), |name| {
        matches!(constant(thread, object.class(), name), Some(None))
    });
    object.downcast::<Class>().is_none()
        && object.downcast::<Module>().is_none()
        && object.downcast::<Function>().is_none()
        && object.class().has(thread, Traits::GETS_PLAINLY)
        && !shape.in_dict
        && shape.find(name).is_none()
        && is_absent(name)
        && is_absent(intern!("__getattr__"))
}

/// If the object's attributes are in a dict, a plan that does not use it holds only while it lacks the name.
pub fn load(thread: &Thread, object: &Value, name: Name) -> Option<Load> {
    if let Some(module) = object.downcast::<Module>() {
        return Some(module.0.watch(thread, name))
            .filter(|binding| binding.slot().is_some() && object.class().is_built_in)
            .map(Load::Own);
    } else if let Some(class) = object.downcast::<Class>() {
        constant(thread, object.class(), intern!("__getattribute__"))??.exact::<Native>()?;
        if let Binding::Constant(slot) = object.class().watch(thread, name) {
            return getter(object, slot);
        }
        let (binding, is_ordinary) = (
            class.watch(thread, name),
            matches!(constant(thread, object.class(), name), Some(None)),
        );
        let Binding::Constant(slot) = binding else {
            return None;
        };
        let found = slot.get();
        let lasting = |wrapped: &Slot| {
            // SAFETY: the class keeps the wrapper, and so the function, until the next invalidation.
            wrapped
                .peek()
                .downcast::<Function>()
                .map(|function| unsafe { &*std::ptr::from_ref(function) })
        };
        return match (
            found.downcast::<ClassMethod>(),
            found.downcast::<StaticMethod>(),
        ) {
            _ if !is_ordinary => None,
            (Some(method), _) if found.class().is_built_in => {
                lasting(&method.0).map(Load::ClassMethod)
            }
            (_, Some(method)) if found.class().is_built_in => {
                lasting(&method.0).map(Load::StaticMethod)
            }
            _ => (found.downcast::<Function>().is_some() || is_plain(thread, &found))
                .then_some(Load::Own(binding)),
        };
    }
    let shape = object.shape();
    if !inherits(thread, shape.class(), intern!("__getattribute__")) {
        return None;
    }
    let own = match shape.in_dict {
        true => object
            .own_attribute(thread, name)
            .map(|_| Some(Load::InDict)),
        false => shape.find(name).map(|index| {
            Some(Load::Field {
                offset: object.attribute_offset(index)?,
                checked: false,
            })
        }),
    };
    let slot = match shape.class().watch(thread, name) {
        Binding::Constant(slot) => slot,
        Binding::Absent => return own?,
        _ => return None,
    };
    let found = slot.get();
    if let Some(member) = found
        .downcast::<Member>()
        .filter(|member| object.is_instance(member.owner))
    {
        Some(Load::Field {
            offset: object.attribute_offset(member.index)?,
            checked: true,
        })
    } else if let Some(field) = found.downcast::<TupleField>().filter(|_| own.is_none()) {
        (field.index < object.downcast::<Tuple>()?.len()).then_some(Load::Item(field.index))
    } else if let Some(property) = found
        .downcast::<Property>()
        .filter(|_| found.class().is_built_in)
    {
        property
            .getter
            .get()
            .downcast::<Function>()
            .filter(|getter| getter.unit.plain_arity == Some(1))
            .map(|_| Load::Property(slot))
    } else if let getter @ Some(_) = getter(object, slot) {
        getter
    } else if protocol::binds_receiver(&found) {
        own.unwrap_or(Some(Load::Method(slot)))
    } else if is_plain(thread, &found) {
        own.unwrap_or(Some(Load::Shared(slot)))
    } else {
        let lacks = |name| matches!(constant(thread, found.class(), name), Some(None));
        own.filter(|_| lacks(intern!("__set__")) && lacks(intern!("__delete__")))?
    }
}

pub fn store(thread: &Thread, object: &Value, name: Name) -> Option<Store> {
    let (shape, class) = (object.shape(), object.class());
    let has_own_dict =
        object.downcast::<Class>().is_some() || object.downcast::<Module>().is_some();
    if shape.in_dict
        || class.is_built_in
        || has_own_dict
        || !inherits(thread, class, intern!("__setattr__"))
    {
        return None;
    }
    let found = constant(thread, class, name)?;
    let (index, after) = match (
        found.as_ref().and_then(Value::downcast::<Member>),
        shape.find(name),
    ) {
        (Some(member), _) if object.is_instance(member.owner) => (member.index, shape),
        _ if !class.has_dict || found.as_ref().is_some_and(|found| !is_plain(thread, found)) => {
            return None;
        }
        (_, Some(index)) => (index, shape),
        (_, None) => (class.slot_count + shape.names.len(), shape.with(name)?),
    };
    Some(Store {
        offset: object.attribute_offset(index)?,
        shape: after.id,
    })
}

/// Whether the class is the program's own, and has no abstract methods.
pub fn is_concrete(class: &Class) -> bool {
    class.has_been_planned.set(true);
    !class.is_abstract.get() && !class.is_built_in
}

/// The `__init__` of a class whose instances are plain objects made in the usual way.
#[inline]
pub fn constructor(thread: &Thread, callee: &Value) -> Option<(ClassRef, Ref<Function>)> {
    let class = callee
        .downcast::<Class>()
        .filter(|class| !class.is_built_in && std::ptr::eq(class.layout, Object::native()))?
        .forever();
    constant(thread, callee.class(), intern!("__call__"))?
        .filter(|call| protocol::is_native_of(call, Class::class()))?;
    let init = constant(thread, class, intern!("__init__"))??.to_ref::<Function>()?;
    (is_concrete(class)
        && inherits(thread, class, intern!("__new__"))
        && !init.unit.code.flags.intersects(Unit::SUSPENDS))
    .then_some((class, init))
}

/// The `__new__` of a class that has one in Python, and is called in the usual way.
#[inline]
pub fn allocator(thread: &Thread, callee: &Value) -> Option<Ref<Function>> {
    let class = callee
        .downcast::<Class>()
        .filter(|class| !class.is_built_in)?;
    let new = constant(thread, class, intern!("__new__"))??;
    let new = new
        .downcast::<StaticMethod>()
        .filter(|_| new.class().is_built_in)?
        .0
        .get()
        .to_ref::<Function>()?;
    constant(thread, callee.class(), intern!("__call__"))?
        .filter(|call| protocol::is_native_of(call, Class::class()))?;
    (!new.unit.code.flags.intersects(Unit::SUSPENDS)).then_some(new)
}

/// A dict whose class has `__missing__` in Python, and is otherwise read as any other.
#[inline]
pub fn missing<'a>(thread: &Thread, object: &'a Value) -> Option<(&'a Obj<Dict>, Ref<Function>)> {
    let dict = object
        .downcast::<Dict>()
        .filter(|_| !object.class().is_built_in)?;
    constant(thread, object.class(), intern!("__getitem__"))?
        .filter(|method| protocol::is_native_of(method, Dict::class()))?;
    let method = constant(thread, object.class(), intern!("__missing__"))??.to_ref::<Function>()?;
    method.unit.is_plain().then_some((dict, method))
}

/// The `__call__` of an object whose class has one in Python.
#[inline]
pub fn call_method(thread: &Thread, callee: &Value) -> Option<Ref<Function>> {
    constant(
        thread,
        Some(callee.class()).filter(|class| !class.is_built_in)?,
        intern!("__call__"),
    )??
    .to_ref()
}

/// What `super(class, subclass).name` is, if that is a native that does not bind, such as `object.__new__`.
pub fn super_static(
    thread: &Thread,
    callee: &Value,
    class: &Value,
    subclass: &Value,
    name: Name,
) -> Option<Value> {
    let class = class
        .downcast::<Class>()
        .filter(|_| callee.is(&Super::class().view()))?;
    subclass
        .downcast::<Class>()
        .filter(|subclass| subclass.is_subclass(class))?;
    let Binding::Constant(slot) =
        Class::watch_among(thread, Super::search_path(class, subclass)?.1, name)
    else {
        return None;
    };
    Some(slot.get()).filter(|found| {
        found
            .exact::<Native>()
            .is_some_and(|native| !native.is_method())
    })
}

/// The function that `super(class, object).name` binds to `object`.
pub fn super_method(
    thread: &Thread,
    callee: &Value,
    class: &Value,
    object: &Value,
    name: Name,
) -> Option<Value> {
    let class = class
        .downcast::<Class>()
        .filter(|_| callee.is(&Super::class().view()) && object.downcast::<Class>().is_none())?;
    let Binding::Constant(slot) =
        Class::watch_among(thread, Super::search_path(class, object)?.1, name)
    else {
        return None;
    };
    Some(slot.get()).filter(protocol::binds_receiver)
}
