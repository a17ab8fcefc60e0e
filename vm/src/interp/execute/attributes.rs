//! Attributes and methods. A property or a descriptor in Python is entered, and not called.

use minipy_compiler::bytecode::{Reg, Special, Src};

use crate::interp::calls::call_inline;
use crate::interp::{Flow, Frame, Return, plan};
use crate::prelude::*;

#[inline]
pub(super) fn load(
    thread: &mut Thread,
    frame: Frame,
    dst: Reg,
    object: Src,
    name: Name,
) -> PyResult<Flow> {
    let object = frame.fetch(object);
    if let Some(getter) = protocol::property_getter(thread, &object, name) {
        return call_inline(thread, &getter, &[object], Return::Store);
    }
    if let Some((descriptor, get)) = plan::descriptor(thread, &object, name) {
        let class = object.class().into();
        return call_inline(thread, &get, &[descriptor, object, class], Return::Store);
    }
    frame.finish(dst, protocol::get_attr(thread, &object, name)?)
}

/// Deletes the attribute if there is no value.
#[inline]
pub(super) fn store(
    thread: &mut Thread,
    frame: Frame,
    object: Src,
    name: Name,
    value: Option<Src>,
) -> PyResult<Flow> {
    let object = frame.fetch(object);
    let value = value.map(|value| frame.fetch(value));
    protocol::set_attr(thread, &object, name, value)?;
    frame.proceed()
}

/// The receiver is empty unless the callable is to be given it.
fn finish_method(frame: Frame, dst: Reg, callable: Value, receiver: Value) -> PyResult<Flow> {
    frame.register(dst + 1).set(receiver);
    frame.finish(dst, callable)
}

#[inline]
pub(super) fn load_method(
    thread: &mut Thread,
    frame: Frame,
    dst: Reg,
    object: Src,
    name: Name,
) -> PyResult<Flow> {
    let (callable, receiver) = protocol::get_method(thread, frame.fetch(object), name)?;
    finish_method(frame, dst, callable, receiver)
}

/// A method of a context manager.
#[inline]
pub(super) fn load_special(
    thread: &mut Thread,
    frame: Frame,
    dst: Reg,
    object: Src,
    which: Special,
) -> PyResult<Flow> {
    let object = frame.fetch(object);
    let Some(method) = object.class().lookup(thread, special_name(which)) else {
        return Err(no_context_manager(thread, &object, which));
    };
    if protocol::binds_receiver(&method) {
        return finish_method(frame, dst, method, object);
    }
    let bound = protocol::bind(thread, method, Some(&object), object.class())?;
    finish_method(frame, dst, bound, Value::EMPTY)
}

#[inline]
pub(in crate::interp) fn special_name(which: Special) -> Name<'static> {
    match which {
        Special::Enter => intern!("__enter__"),
        Special::Exit => intern!("__exit__"),
        Special::AsyncEnter => intern!("__aenter__"),
        Special::AsyncExit => intern!("__aexit__"),
    }
}

fn no_context_manager(thread: &Thread, object: &Value, missed: Special) -> PyErr {
    const PLAIN: &str = "context manager protocol";
    const ASYNC: &str = "asynchronous context manager protocol";
    let (protocol, other_protocol, other_statement, other_methods) = match missed {
        Special::Enter | Special::Exit => (
            PLAIN,
            ASYNC,
            "async with",
            [Special::AsyncEnter, Special::AsyncExit],
        ),
        Special::AsyncEnter | Special::AsyncExit => {
            (ASYNC, PLAIN, "with", [Special::Enter, Special::Exit])
        }
    };
    let class = object.type_name();
    let name = special_name(missed);
    let mut message =
        format!("'{class}' object does not support the {protocol} (missed {name} method)");
    let has = |method| object.class().defines(thread, special_name(method));
    if other_methods.into_iter().all(has) {
        message += &format!(
            " but it supports the {other_protocol}. Did you mean to use '{other_statement}'?"
        );
    }
    Exc::TypeError.error(message)
}

/// `super(class, object).name`, where the three temporaries from `base` are `super` and those two.
#[inline]
pub(super) fn load_super(
    thread: &mut Thread,
    frame: Frame,
    dst: Reg,
    base: Reg,
    name: Name,
    is_method: bool,
    has_arguments: bool,
) -> PyResult<Flow> {
    let [callee, class, object] = [base, base + 1, base + 2].map(|reg| frame.register(reg).take());
    if is_method {
        if let Some(function) = plan::super_method(thread, &callee, &class, &object, name) {
            return finish_method(frame, dst, function, object);
        }
        if let Some(native) = plan::super_static(thread, &callee, &class, &object, name) {
            return finish_method(frame, dst, native, Value::EMPTY);
        }
    }
    let args = [class, object];
    let proxy = protocol::call(thread, &callee, if has_arguments { &args } else { &[] })?;
    let attribute = protocol::get_attr(thread, &proxy, name)?;
    if is_method {
        return finish_method(frame, dst, attribute, Value::EMPTY);
    }
    frame.finish(dst, attribute)
}
