//! Items, displays and unpacking.

use minipy_compiler::bytecode::{Reg, Src};

use crate::interp::calls::call_inline;
use crate::interp::{Flow, Frame, Return, plan};
use crate::prelude::*;

#[inline]
pub(super) fn load_item(
    thread: &mut Thread,
    frame: Frame,
    dst: Reg,
    object: Src,
    key: Src,
) -> PyResult<Flow> {
    let args = [frame.fetch(object), frame.fetch(key)];
    let [object, key] = &args;
    if let Some((dict, missing)) = plan::missing(thread, object) {
        return match dict.get(thread, key)? {
            Some(found) => frame.finish(dst, found),
            None => call_inline(thread, &missing, &args, Return::Store),
        };
    }
    match protocol::python_method(thread, object, intern!("__getitem__")) {
        Some(method) => call_inline(thread, &method, &args, Return::Store),
        None => frame.finish(dst, protocol::get_item(thread, object, key)?),
    }
}

#[inline]
pub(super) fn store_item(
    thread: &mut Thread,
    frame: Frame,
    object: Src,
    key: Src,
    src: Src,
) -> PyResult<Flow> {
    let [object, key, value] = [object, key, src].map(|operand| frame.fetch(operand));
    if let Some(method) = protocol::python_method(thread, &object, intern!("__setitem__")) {
        return call_inline(thread, &method, &[object, key, value], Return::Discard);
    }
    protocol::set_item(thread, &object, &key, Some(value))?;
    frame.proceed()
}

#[inline]
pub(super) fn delete_item(
    thread: &mut Thread,
    frame: Frame,
    object: Src,
    key: Src,
) -> PyResult<Flow> {
    protocol::set_item(thread, &frame.fetch(object), &frame.fetch(key), None)?;
    frame.proceed()
}

impl Frame {
    #[inline(always)]
    pub(in crate::interp) fn build_slice(self, [start, stop, step]: [Src; 3]) -> Value {
        let slice = Slice {
            start: self.fetch(start),
            stop: self.fetch(stop),
            step: self.fetch(step),
        };
        Ref::new(slice).into()
    }
}

/// The container that a display or a comprehension is building.
fn unfinished<T: Payload>(frame: Frame, reg: Reg) -> Ref<T> {
    frame
        .register(reg)
        .to_ref()
        .expect("the compiler put it there")
}

#[inline]
pub(super) fn append(thread: &mut Thread, frame: Frame, list: Reg, src: Src) -> PyResult<Flow> {
    unfinished::<List>(frame, list).push(thread, frame.fetch(src))?;
    frame.proceed()
}

#[inline]
pub(super) fn add(thread: &mut Thread, frame: Frame, set: Reg, src: Src) -> PyResult<Flow> {
    unfinished::<Set>(frame, set).insert(thread, &frame.fetch(src))?;
    frame.proceed()
}

#[inline]
pub(super) fn insert(
    thread: &mut Thread,
    frame: Frame,
    dict: Reg,
    key: Src,
    src: Src,
) -> PyResult<Flow> {
    unfinished::<Dict>(frame, dict).set(thread, &frame.fetch(key), frame.fetch(src))?;
    frame.proceed()
}

#[inline]
pub(super) fn unpack(
    thread: &mut Thread,
    frame: Frame,
    src: Src,
    targets: u32,
    count: u16,
    star: Option<u16>,
) -> PyResult<Flow> {
    let items = protocol::unpack(
        thread,
        &frame.fetch(src),
        count.into(),
        star.map(usize::from),
    )?;
    let targets = &frame.unit().code.body().unpack_targets[targets as usize..];
    for (item, &target) in items.into_iter().zip(targets) {
        frame.register(target).set(item);
    }
    frame.proceed()
}
