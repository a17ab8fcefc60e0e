//! `code.replace`. The bytecode is not CPython's, so only what it does not depend on can change.

use std::rc::Rc;

use minipy_compiler::bytecode::{Body, Code, CodeFlags, Constant, Instr, Lazy};

use super::trees::to_constant;
use crate::FromArg;
use crate::prelude::*;

const FUNCTION: &str = "replace";

pub(super) fn replace(
    thread: &mut Thread,
    unit: &Obj<Unit>,
    changes: Keywords,
) -> PyResult<Ref<Unit>> {
    let mut code = Code::clone(&unit.code);
    let mut filename = unit.filename.clone();
    for (name, value) in changes.iter() {
        match name.as_bytes() {
            b"co_name" => code.name = <&str>::from_arg(thread, value, FUNCTION)?.into(),
            b"co_qualname" => code.qualname = <&str>::from_arg(thread, value, FUNCTION)?.into(),
            b"co_filename" => filename = <&Obj<Str>>::from_arg(thread, value, FUNCTION)?.to_ref(),
            b"co_firstlineno" => move_to_line(&mut code, i32::from_arg(thread, value, FUNCTION)?)?,
            b"co_flags" => set_flags(&mut code, i32::from_arg(thread, value, FUNCTION)?)?,
            b"co_consts" => {
                let values = <&Obj<Tuple>>::from_arg(thread, value, FUNCTION)?;
                set_constants(thread, &mut code, unit, values)?;
            }
            b"co_names" => {
                let names = names_like(thread, &code.body().names, value)?;
                edit_body(&mut code, |body| body.names = names);
            }
            b"co_freevars" => {
                let names = names_like(thread, &code.body().free_names, value)?;
                edit_body(&mut code, |body| body.free_names = names);
            }
            _ => refuse_change(thread, unit, name, value)?,
        }
    }
    Ok(Unit::new(code.into(), filename))
}

fn cannot_change(what: &str) -> PyErr {
    Exc::NotImplementedError.error(format!(
        "minipy cannot change {what} that the bytecode depends on"
    ))
}

/// Any other attribute may be given the value that it has.
fn refuse_change(
    thread: &mut Thread,
    unit: &Obj<Unit>,
    name: &Obj<Str>,
    value: &Value,
) -> PyResult<()> {
    if !name.starts_with("co_") {
        raise!(
            TypeError,
            "replace() got an unexpected keyword argument '{name}'"
        );
    }
    let present = protocol::find_attr(thread, &unit.to_value(), &Str::interned(name.as_text()))?;
    match present {
        Some(present) if protocol::equal(thread, &present, value)? => Ok(()),
        _ => Err(cannot_change(&format!("a {name}"))),
    }
}

fn edit_body(code: &mut Code, edit: impl FnOnce(&mut Body)) {
    let mut body = code.body().clone();
    edit(&mut body);
    code.body = Rc::new(Lazy::new(body));
}

/// The other lines keep their distance from the first.
fn move_to_line(code: &mut Code, first_line: i32) -> PyResult<()> {
    let Ok(first_line) = u32::try_from(first_line) else {
        raise!(ValueError, "co_firstlineno must be a positive integer")
    };
    let old = std::mem::replace(&mut code.first_line, first_line);
    let shift = |line: &mut u32| *line = line.saturating_add(first_line).saturating_sub(old);
    edit_body(code, |body| {
        let mut positions = body.positions.get().clone();
        for position in &mut positions {
            shift(&mut position.line);
            shift(&mut position.end_line);
        }
        let mut lines = body.lines.get().clone();
        for passed in &mut lines.passed {
            shift(&mut passed.line);
        }
        body.positions = Lazy::new(positions);
        body.lines = Lazy::new(lines);
    });
    Ok(())
}

fn set_flags(code: &mut Code, flags: i32) -> PyResult<()> {
    let flags = CodeFlags::from_bits_retain(flags as u32);
    let structural =
        CodeFlags::OPTIMIZED | CodeFlags::VAR_ARGS | CodeFlags::VAR_KEYWORDS | Unit::SUSPENDS;
    if (flags ^ code.flags).intersects(structural) {
        return Err(cannot_change("the flags"));
    }
    code.flags = flags;
    Ok(())
}

fn names_like(thread: &mut Thread, old: &[Rc<str>], new: &Value) -> PyResult<Vec<Rc<str>>> {
    let new = <&Obj<Tuple>>::from_arg(thread, new, FUNCTION)?;
    if new.len() != old.len() {
        return Err(cannot_change("a number of names"));
    }
    new.iter()
        .map(|name| Ok(<&str>::from_arg(thread, name, FUNCTION)?.into()))
        .collect()
}

fn set_constants(
    thread: &mut Thread,
    code: &mut Code,
    unit: &Unit,
    values: &[Value],
) -> PyResult<()> {
    let body = unit.code.body();
    if values.len() < body.constants.len() {
        return Err(cannot_change("a number of constants"));
    }
    let mut constants = Vec::new();
    for (index, value) in values.iter().enumerate() {
        let old = body.constants.get(index);
        if let Some(old) = old
            && value.is(unit.constant(index as u32))
        {
            constants.push(old.clone());
            continue;
        }
        let new = match value.exact::<Unit>() {
            Some(inner) => Constant::Code(inner.code.clone()),
            None => to_constant(thread, value, 0)?,
        };
        if old.is_some_and(|old| !can_stand_for(body, old, &new)) {
            return Err(cannot_change("a constant"));
        }
        constants.push(new);
    }
    if code.doc.is_some() {
        code.doc = constants.first().filter(|first| first.is_string()).cloned();
    }
    edit_body(code, |body| body.constants = constants);
    Ok(())
}

/// Some instructions take the kinds of their constants on trust.
fn can_stand_for(body: &Body, old: &Constant, new: &Constant) -> bool {
    let is_trusting = |instr: &Instr| {
        matches!(
            instr,
            Instr::Intrinsic { .. }
                | Instr::BuildString { .. }
                | Instr::MakeFunction { .. }
                | Instr::Call {
                    keywords: Some(_),
                    ..
                }
        )
    };
    match (old, new) {
        (Constant::Code(old), Constant::Code(new)) => {
            old.body().free_names.len() == new.body().free_names.len()
        }
        (Constant::Code(_), _) => false,
        (Constant::Tuple(old), Constant::Tuple(new))
            if old
                .iter()
                .map(Constant::type_name)
                .eq(new.iter().map(Constant::type_name)) =>
        {
            true
        }
        (Constant::Tuple(_), _) => !body.instrs.iter().any(is_trusting),
        _ => old.type_name() == new.type_name() || !body.instrs.iter().any(is_trusting),
    }
}
