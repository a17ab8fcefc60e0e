//! The calls that come down to entering a Python function or a generator.

use crate::NativeId;
use crate::prelude::*;
use crate::runtime::Traits;
use crate::runtime::watch::Binding;

/// The `__len__` in Python that this call comes down to.
#[inline]
pub fn length_method(thread: &Thread, callee: &Value, args: &[Value]) -> Option<Ref<Function>> {
    match (callee.exact::<Native>()?.def.id?, args) {
        (NativeId::Len, [object]) => protocol::python_method(thread, object, intern!("__len__")),
        _ => None,
    }
}

/// If the call is `next` or `send` on a generator that has not finished, the index of what it sends, if anything.
#[inline]
pub fn resumption(callee: &Value, args: &[Value]) -> Option<Option<usize>> {
    let id = callee.exact::<Native>()?.def.id?;
    if args.first()?.exact::<Generator>()?.is_finished() {
        return None;
    }
    match (id, args.len()) {
        (NativeId::Next, 1 | 2) => Some(None),
        (NativeId::GeneratorSend, 2) => Some(Some(1)),
        _ => None,
    }
}

/// Whether the class is the program's own, and has no abstract methods.
pub fn is_concrete(class: &Class) -> bool {
    class.rely_on_structure();
    !class.is_abstract.get() && !class.is_built_in
}

/// A class of the program's own, if its metaclass leaves calling it alone.
#[inline]
fn usually_called<'a>(thread: &Thread, callee: &'a Value) -> Option<&'a Obj<Class>> {
    let class = callee.downcast::<Class>()?;
    let is_usual = !class.is_built_in
        && (callee.is_exactly::<Class>() || callee.class().has(thread, Traits::CALLS_AS_TYPE));
    is_usual.then_some(class)
}

/// The `__init__` of a class whose instances are plain objects made in the usual way.
#[inline]
pub fn constructor<'a>(
    thread: &Thread,
    callee: &'a Value,
) -> Option<(&'a Obj<Class>, Ref<Function>)> {
    let class = usually_called(thread, callee)?;
    if !class.has(thread, Traits::ALLOCATES_PLAINLY) || !is_concrete(class) {
        return None;
    }
    Some((class, initializer(thread, class)?))
}

/// As [`constructor`], for a class of exceptions.
#[inline]
pub fn exception_constructor<'a>(
    thread: &Thread,
    callee: &'a Value,
) -> Option<(&'a Obj<Class>, Ref<Function>)> {
    let class = usually_called(thread, callee).filter(|class| class.has_payload::<Exception>())?;
    let is_usual = class.surely_inherits(thread, intern!("__new__"), Exception::class());
    is_usual.then_some((class, initializer(thread, class)?))
}

#[inline]
fn initializer(thread: &Thread, class: &Class) -> Option<Ref<Function>> {
    let init = class.constant(thread, intern!("__init__"))?;
    init.to_ref::<Function>()
        .filter(|init| !init.unit.suspends())
}

/// The `__new__` of a class that has one in Python, and is called in the usual way.
#[inline]
pub fn allocator(thread: &Thread, callee: &Value) -> Option<Ref<Function>> {
    let wrapper = usually_called(thread, callee)?.constant(thread, intern!("__new__"))?;
    let new = wrapper.downcast::<StaticMethod>()?.0.to_ref::<Function>()?;
    (wrapper.class().is_built_in && !new.unit.suspends()).then_some(new)
}

/// The `__call__` of an object whose class has one in Python.
#[inline]
pub fn call_method(thread: &Thread, callee: &Value) -> Option<Ref<Function>> {
    let class = callee.class();
    if class.is_built_in {
        return None;
    }
    class.constant(thread, intern!("__call__"))?.to_ref()
}

/// What `callee(after, …)` finds along the bases of `start`, if that is `super` and it stays so.
fn inherited(
    thread: &Thread,
    callee: &Value,
    after: &Value,
    start: &Obj<Class>,
    name: Name,
) -> Option<Value> {
    let after = after.downcast::<Class>()?;
    if !callee.is(&Super::class().view()) || !start.is_subclass(after) {
        return None;
    }
    match start.watch_from(thread, Super::first_searched(after, start), name) {
        Binding::Constant(slot) => Some(slot.get()),
        _ => None,
    }
}

/// What `super(class, subclass).name` is, if that is a native that does not bind, such as `object.__new__`.
pub fn super_static(
    thread: &Thread,
    callee: &Value,
    class: &Value,
    subclass: &Value,
    name: Name,
) -> Option<Value> {
    let start = subclass.downcast::<Class>()?;
    let found = inherited(thread, callee, class, start, name)?;
    let is_method = found.exact::<Native>()?.is_method();
    (!is_method).then_some(found)
}

/// The function that `super(class, object).name` binds to `object`.
pub fn super_method(
    thread: &Thread,
    callee: &Value,
    class: &Value,
    object: &Value,
    name: Name,
) -> Option<Value> {
    if object.is_a::<Class>() {
        return None;
    }
    inherited(thread, callee, class, object.class(), name).filter(protocol::binds_receiver)
}
