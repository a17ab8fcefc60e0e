//! How an operation on objects of one shape can be done quickly. Tier 1's caches and tier 2's traces are
//! both made from these answers, each of which holds until the dependent that asked is revoked.

mod attributes;
mod calls;

pub use attributes::*;
pub use calls::*;

use super::Return;
use crate::prelude::*;
use crate::runtime::Traits;
use crate::runtime::watch::Binding;

/// The function's globals, if they are a plain dict in which every run of its code looks first.
fn fixed_globals(function: &Function) -> Option<&Obj<Dict>> {
    let globals = function.globals.as_value().exact();
    globals.filter(|_| function.unit.has_fixed_globals())
}

pub fn global(thread: &Thread, function: &Function, name: Name) -> Binding {
    let watch = |names: Option<&Obj<Dict>>| {
        names.map_or(Binding::Unstable, |names| names.watch(thread, name))
    };
    watch(fixed_globals(function)).or_else(|| watch(function.builtins.exact()))
}

/// The address at which a global may be written.
pub fn global_variable(thread: &Thread, function: &Function, name: Name) -> Option<usize> {
    let binding = fixed_globals(function)?.watch_variable(thread, name);
    Some(binding.slot()?.address())
}

/// A class attribute that stays as it is: `Some(None)` if there is none.
pub fn constant(thread: &Thread, class: &Class, name: Name) -> Option<Option<Value>> {
    match class.watch(thread, name) {
        Binding::Constant(slot) => Some(Some(slot.get())),
        Binding::Absent => Some(None),
        Binding::Variable(_) | Binding::Unstable => None,
    }
}

/// A method that stays as it is, and is a Python function that can run on the frame stack.
fn plain_method(thread: &Thread, class: &Class, name: Name) -> Option<Ref<Function>> {
    let method = class.constant(thread, name)?.to_ref::<Function>()?;
    method.unit.is_plain().then_some(method)
}

/// The Python function that decides the object's truth, and which of the two methods it is.
#[inline]
pub fn truth_method(thread: &Thread, object: &Value) -> Option<(Ref<Function>, Return)> {
    let class = object.class();
    if class.is_built_in {
        return None;
    }
    let (name, returns) = if class.defines(thread, intern!("__bool__")) {
        (intern!("__bool__"), Return::Truth)
    } else {
        (intern!("__len__"), Return::Length)
    };
    Some((protocol::python_method(thread, object, name)?, returns))
}

/// Whether `class` still has `object`'s own version of this method.
pub fn inherits(thread: &Thread, class: &Class, name: Name) -> bool {
    class.surely_inherits(thread, name, Object::class())
}

/// Whether the object's class derives from a built-in one, and leaves alone its length and its truth.
pub fn measures_as<T: Payload>(thread: &Thread, object: &Value) -> bool {
    let class = object.class();
    object.is_a::<T>()
        && class.surely_inherits(thread, intern!("__len__"), T::class())
        && class.surely_lacks(thread, intern!("__bool__"))
}

/// Whether it [`measures_as`] the built-in class, and also leaves alone how its items are read.
pub fn reads_as<T: Payload>(thread: &Thread, object: &Value) -> bool {
    let inherits = |name| object.class().surely_inherits(thread, name, T::class());
    measures_as::<T>(thread, object)
        && inherits(intern!("__iter__"))
        && inherits(intern!("__getitem__"))
}

pub fn equals_by_identity(thread: &Thread, object: &Value) -> bool {
    object.class().has(thread, Traits::EQUALS_BY_IDENTITY)
}

pub fn hashes_by_identity(thread: &Thread, object: &Value) -> bool {
    object.class().has(thread, Traits::HASHES_BY_IDENTITY)
}

/// Whether the object's class derives from a built-in one, and leaves alone this method.
pub fn keeps_method<T: Payload>(thread: &Thread, object: &Value, name: Name) -> bool {
    object.is_a::<T>() && object.class().surely_inherits(thread, name, T::class())
}

/// A dict whose class has `__missing__` in Python, and is otherwise read as any other.
#[inline]
pub fn missing<'a>(thread: &Thread, object: &'a Value) -> Option<(&'a Obj<Dict>, Ref<Function>)> {
    let dict = object.downcast::<Dict>()?;
    let class = object.class();
    if class.is_built_in || !class.surely_inherits(thread, intern!("__getitem__"), Dict::class()) {
        return None;
    }
    Some((dict, plain_method(thread, class, intern!("__missing__"))?))
}
