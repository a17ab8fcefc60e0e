//! Globals, the names of modules and class bodies, and cells.

use minipy_compiler::bytecode::{CellRef, Reg, Src};

use crate::interp::{Flow, Frame};
use crate::prelude::*;

#[inline]
pub(super) fn check_bound(frame: Frame, reg: Reg) -> PyResult<Flow> {
    if frame.register(reg).is_empty() {
        return Err(unbound(frame.unit(), CellRef::Local(reg)));
    }
    frame.proceed()
}

pub fn load_global(thread: &mut Thread, function: &Function, name: Name) -> PyResult {
    for namespace in [function.globals.as_value(), &function.builtins] {
        let found = match namespace.exact::<Dict>() {
            Some(dict) => dict.get_str(thread, name),
            None => protocol::find_item(thread, namespace, &name.view())?,
        };
        if let Some(found) = found {
            return Ok(found);
        }
    }
    Err(undefined(name))
}

#[inline]
pub(super) fn store_global(
    thread: &mut Thread,
    frame: Frame,
    name: Name,
    src: Src,
) -> PyResult<Flow> {
    frame
        .function
        .globals
        .set_str(thread, name, frame.fetch(src));
    frame.proceed()
}

#[inline]
pub(super) fn delete_global(thread: &mut Thread, frame: Frame, name: Name) -> PyResult<Flow> {
    match frame.function.globals.remove_str(thread, name) {
        Some(_) => frame.proceed(),
        None => Err(undefined(name)),
    }
}

#[inline]
pub(super) fn load_name(thread: &mut Thread, frame: Frame, dst: Reg, name: Name) -> PyResult<Flow> {
    if let Some(namespace) = frame.namespace.filled()
        && let Some(found) = protocol::find_item(thread, &namespace, &name.view())?
    {
        return frame.finish(dst, found);
    }
    frame.finish(dst, load_global(thread, &frame.function, name)?)
}

#[inline]
pub(super) fn store_name(
    thread: &mut Thread,
    frame: Frame,
    name: Name,
    src: Src,
) -> PyResult<Flow> {
    let Some(namespace) = frame.namespace.filled() else {
        return store_global(thread, frame, name, src);
    };
    protocol::set_item(thread, &namespace, &name.view(), Some(frame.fetch(src)))?;
    frame.proceed()
}

#[inline]
pub(super) fn delete_name(thread: &mut Thread, frame: Frame, name: Name) -> PyResult<Flow> {
    let Some(namespace) = frame.namespace.filled() else {
        return delete_global(thread, frame, name);
    };
    match protocol::set_item(thread, &namespace, &name.view(), None) {
        Ok(()) => frame.proceed(),
        Err(_) => Err(undefined(name)),
    }
}

#[inline]
pub(super) fn make_cell(frame: Frame, reg: Reg) -> PyResult<Flow> {
    frame.finish(reg, CellObject::holding(frame.register(reg).take()))
}

#[inline]
pub(super) fn load_cell(frame: Frame, dst: Reg, cell: CellRef) -> PyResult<Flow> {
    match frame.cell(cell).0.filled() {
        Some(contents) => frame.finish(dst, contents),
        None => Err(unbound(frame.unit(), cell)),
    }
}

#[inline]
pub(super) fn store_cell(frame: Frame, cell: CellRef, src: Src) -> PyResult<Flow> {
    frame.cell(cell).0.set(frame.fetch(src));
    frame.proceed()
}

#[inline]
pub(super) fn delete_cell(frame: Frame, cell: CellRef) -> PyResult<Flow> {
    if frame.cell(cell).0.take().is_empty() {
        return Err(unbound(frame.unit(), cell));
    }
    frame.proceed()
}

pub(in crate::interp) fn undefined(name: &Obj<Str>) -> PyErr {
    let error = Exc::NameError.error(text!("name '{name}' is not defined"));
    error.with("name", name)
}

fn unbound(unit: &Unit, variable: CellRef) -> PyErr {
    const PROBLEM: &str = "where it is not associated with a value";
    let body = unit.code.body();
    match variable {
        CellRef::Local(reg) => {
            let name = &body.locals[usize::from(reg)].name;
            Exc::UnboundLocalError.error(format!("cannot access local variable '{name}' {PROBLEM}"))
        }
        CellRef::Free(index) => {
            let name = &*body.free_names[usize::from(index)];
            let message =
                format!("cannot access free variable '{name}' {PROBLEM} in enclosing scope");
            Exc::NameError.error(message).with("name", name)
        }
    }
}
