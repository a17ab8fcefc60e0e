//! What each instruction does, in every case.

use minipy_compiler::bytecode::{
    BinaryOp, CellRef, Conversion, Instr, Operand, Special, Src, UnaryOp,
};

use super::calls::{self, call_inline, finish};
use super::unwind::{HANDLERS, chain_context, instantiate};
use super::{Frame, Return, handled_exception, intrinsics, plan, unwind};
use crate::prelude::*;
use crate::runtime::poll;

pub enum Flow {
    /// Go on with the thread's current frame, which may be another one.
    Continue,
    /// A frame that native code entered has returned or yielded this.
    Exit(Value),
}

/// Runs the thread's next instruction. An error has already ended a frame that native code entered.
pub fn step(thread: &mut Thread) -> PyResult<Flow> {
    let frame = thread.frame.expect("a frame is running");
    let outcome = match *frame.instr_in_place() {
        Instr::Reraise { src } => Err((
            frame
                .fetch(src)
                .to_ref()
                .map(PyErr)
                .expect("only what was caught is raised again"),
            false,
        )),
        Instr::Raise { count: 0, .. } => Err(handled_exception(thread).map_or_else(
            || {
                (
                    Exc::RuntimeError.error("No active exception to reraise"),
                    true,
                )
            },
            |handled| (PyErr(handled), false),
        )),
        _ => match execute(thread, frame) {
            Ok(Flow::Continue) if poll::is_pending() => {
                poll::service(thread).map(|()| Flow::Continue)
            }
            other => other,
        }
        .map_err(|error| (error, true)),
    };
    outcome.or_else(|(error, is_new)| unwind(thread, error, is_new).map(|()| Flow::Continue))
}

pub(super) fn branch(frame: Frame, taken: bool, target: u32) -> PyResult<Flow> {
    if taken {
        frame.jump(target)
    } else {
        frame.advance()
    }
    Ok(Flow::Continue)
}

fn finish_method(frame: Frame, dst: u16, (callable, receiver): (Value, Value)) -> PyResult<Flow> {
    frame.register(dst + 1).set(receiver);
    finish(frame, dst, callable)
}

#[inline(always)]
fn execute(thread: &mut Thread, frame: Frame) -> PyResult<Flow> {
    let unit = frame.unit();
    let result = match *frame.instr_in_place() {
        Instr::Resume => None,
        Instr::Move { src, .. } => Some(frame.fetch(src)),
        Instr::Clear { reg } => return finish(frame, reg, Value::EMPTY),
        Instr::CheckBound { reg } if frame.register(reg).peek().is_empty() => {
            return Err(unbound(unit, CellRef::Local(reg)));
        }
        Instr::CheckBound { .. } => None,

        Instr::LoadGlobal { name, .. } => Some(load_global(thread, unit, unit.name(name))?),
        Instr::LoadName { name, .. } => match frame.namespace.get().filled() {
            Some(namespace) => Some(
                protocol::find_item(thread, &namespace, &unit.name(name).view())?
                    .map_or_else(|| load_global(thread, unit, unit.name(name)), Ok)?,
            ),
            None => Some(load_global(thread, unit, unit.name(name))?),
        },
        Instr::StoreName { name, src } if frame.has_namespace() => protocol::set_item(
            thread,
            &frame.namespace.get(),
            &unit.name(name).view(),
            Some(frame.fetch(src)),
        )
        .map(|()| None)?,
        Instr::StoreGlobal { name, src } | Instr::StoreName { name, src } => {
            unit.globals
                .set_str(thread, unit.name(name), frame.fetch(src));
            None
        }
        Instr::DeleteName { name } if frame.has_namespace() => protocol::set_item(
            thread,
            &frame.namespace.get(),
            &unit.name(name).view(),
            None,
        )
        .map_err(|_| undefined(unit.name(name)))
        .map(|()| None)?,
        Instr::DeleteGlobal { name } | Instr::DeleteName { name } => unit
            .globals
            .remove_str(thread, unit.name(name))
            .ok_or_else(|| undefined(unit.name(name)))
            .map(|_| None)?,

        Instr::MakeCell { reg } => {
            Some(Ref::new(CellObject(Slot::new(frame.register(reg).take()))).into())
        }
        Instr::LoadCell { cell, .. } => Some(
            frame
                .cell(cell)
                .0
                .get()
                .filled()
                .ok_or_else(|| unbound(unit, cell))?,
        ),
        Instr::StoreCell { cell, src } => {
            frame.cell(cell).0.set(frame.fetch(src));
            None
        }
        Instr::DeleteCell { cell } => frame
            .cell(cell)
            .0
            .take()
            .filled()
            .ok_or_else(|| unbound(unit, cell))
            .map(|_| None)?,
        Instr::LoadClosure { cell, .. } => Some(frame.cell(cell).into()),

        Instr::Unary {
            op: UnaryOp::Not,
            src,
            ..
        }
        | Instr::JumpIf { src, .. }
            if let Some((method, returns)) = plan::truth_method(thread, &frame.peek(src)) =>
        {
            return call_inline(thread, &method, &[frame.fetch(src)], returns);
        }
        Instr::Unary { op, src, .. }
            if let Some(method) = plan::unary_name(op)
                .and_then(|name| plan::special(thread, &frame.peek(src), name)) =>
        {
            return call_inline(thread, &method, &[frame.fetch(src)], Return::Store);
        }
        Instr::Unary { op, src, .. } => Some(protocol::unary(thread, op, &frame.fetch(src))?),
        Instr::Binary {
            op,
            in_place,
            dst,
            lhs,
            rhs,
        } => {
            let (left, right) = (frame.peek(lhs), frame.peek(rhs));
            if let Some(method) = protocol::leading_operator(thread, op, in_place, &left, &right) {
                return call_inline(
                    thread,
                    &method,
                    &[frame.read(lhs), frame.read(rhs)],
                    Return::Operator,
                );
            }
            Some(match concatenate(frame, op, dst, lhs, rhs) {
                Some(joined) => joined?,
                None => {
                    protocol::binary(thread, op, in_place, &frame.fetch(lhs), &frame.fetch(rhs))?
                }
            })
        }
        Instr::Compare { op, lhs, rhs, .. } | Instr::JumpIfCompare { op, lhs, rhs, .. }
            if let Some(method) =
                protocol::leading_comparison(thread, op, &frame.peek(lhs), &frame.peek(rhs)) =>
        {
            return call_inline(
                thread,
                &method,
                &[frame.read(lhs), frame.read(rhs)],
                Return::Comparison,
            );
        }
        Instr::Compare {
            op: CompareOp::In | CompareOp::NotIn,
            lhs,
            rhs,
            ..
        }
        | Instr::JumpIfCompare {
            op: CompareOp::In | CompareOp::NotIn,
            lhs,
            rhs,
            ..
        } if let Some(method) =
            plan::special(thread, &frame.peek(rhs), intern!("__contains__")) =>
        {
            return call_inline(
                thread,
                &method,
                &[frame.fetch(rhs), frame.fetch(lhs)],
                Return::Truth,
            );
        }
        Instr::Compare { op, lhs, rhs, .. } => Some(protocol::compare(
            thread,
            op,
            &frame.fetch(lhs),
            &frame.fetch(rhs),
        )?),

        Instr::Jump { target } | Instr::Loop { target } => return branch(frame, true, target),
        Instr::JumpIf { when, src, target } => {
            return branch(
                frame,
                protocol::truth(thread, &frame.fetch(src))? == when,
                target,
            );
        }
        Instr::JumpIfCompare {
            op,
            when,
            lhs,
            rhs,
            target,
        } => {
            return branch(
                frame,
                protocol::holds(thread, op, &frame.fetch(lhs), &frame.fetch(rhs))? == when,
                target,
            );
        }

        Instr::LoadAttr { object, name, .. } => {
            let (object, name) = (frame.fetch(object), unit.name(name));
            if let Some(getter) = protocol::property_getter(thread, &object, name) {
                return call_inline(thread, &getter, &[object], Return::Store);
            } else if let Some((descriptor, get)) = plan::descriptor(thread, &object, name) {
                let class = object.class().into();
                return call_inline(thread, &get, &[descriptor, object, class], Return::Store);
            }
            Some(protocol::get_attr(thread, &object, name)?)
        }
        Instr::StoreAttr { object, name, src } => protocol::set_attr(
            thread,
            &frame.fetch(object),
            unit.name(name),
            Some(frame.fetch(src)),
        )
        .map(|()| None)?,
        Instr::DeleteAttr { object, name } => {
            protocol::set_attr(thread, &frame.fetch(object), unit.name(name), None)
                .map(|()| None)?
        }
        Instr::LoadMethod { dst, object, name } => {
            return finish_method(
                frame,
                dst,
                protocol::get_method(thread, frame.fetch(object), unit.name(name))?,
            );
        }
        Instr::LoadSpecial { dst, object, which } => {
            return finish_method(
                frame,
                dst,
                context_method(thread, frame.fetch(object), which)?,
            );
        }
        Instr::LoadSuper {
            dst,
            base,
            name,
            method,
            explicit,
        } => {
            let ([callee, class, object], name) = (
                [0, 1, 2].map(|offset| frame.register(base + offset).take()),
                unit.name(name),
            );
            if let Some(function) =
                plan::super_method(thread, &callee, &class, &object, name).filter(|_| method)
            {
                return finish_method(frame, dst, (function, object));
            }
            if let Some(native) =
                plan::super_static(thread, &callee, &class, &object, name).filter(|_| method)
            {
                return finish_method(frame, dst, (native, Value::EMPTY));
            }
            let args = [class, object];
            let proxy = protocol::call(thread, &callee, if explicit { &args } else { &[] })?;
            let attribute = protocol::get_attr(thread, &proxy, name)?;
            return if method {
                finish_method(frame, dst, (attribute, Value::EMPTY))
            } else {
                finish(frame, dst, attribute)
            };
        }

        Instr::LoadItem { object, key, .. }
            if let Some((dict, method)) = plan::missing(thread, &frame.read(object)) =>
        {
            let args = [frame.fetch(object), frame.fetch(key)];
            let Some(found) = dict.get(thread, &args[1])? else {
                return call_inline(thread, &method, &args, Return::Store);
            };
            Some(found)
        }
        Instr::LoadItem { object, key, .. } => {
            match plan::special(thread, &frame.peek(object), intern!("__getitem__")) {
                Some(method) => {
                    return call_inline(
                        thread,
                        &method,
                        &[frame.fetch(object), frame.fetch(key)],
                        Return::Store,
                    );
                }
                None => Some(protocol::get_item(
                    thread,
                    &frame.fetch(object),
                    &frame.fetch(key),
                )?),
            }
        }
        Instr::StoreItem { object, key, src } => {
            match plan::special(thread, &frame.peek(object), intern!("__setitem__")) {
                Some(method) => {
                    return call_inline(
                        thread,
                        &method,
                        &[frame.fetch(object), frame.fetch(key), frame.fetch(src)],
                        Return::Discard,
                    );
                }
                None => protocol::set_item(
                    thread,
                    &frame.fetch(object),
                    &frame.fetch(key),
                    Some(frame.fetch(src)),
                )
                .map(|()| None)?,
            }
        }
        Instr::DeleteItem { object, key } => {
            protocol::set_item(thread, &frame.fetch(object), &frame.fetch(key), None)
                .map(|()| None)?
        }

        Instr::Call { .. } => return calls::call(thread, frame),
        Instr::CallStar {
            dst,
            base,
            keywords,
        } => return calls::call_star(thread, frame, dst, base, keywords),
        Instr::MakeFunction {
            code, base, parts, ..
        } => Some(calls::make_function(frame, code, base, parts)),
        Instr::Return { src } => return calls::return_value(thread, frame, frame.fetch(src)),

        Instr::BuildTuple { base, count, .. } => {
            Some(Tuple::new(frame.take_window(base, count)).into())
        }
        Instr::BuildList { base, count, .. } => {
            Some(frame.take_window(base, count).collect::<Vec<_>>().into())
        }
        Instr::BuildSet { base, count, .. } => {
            Some(frame.consuming(base, count, |items| Set::of_items(thread, items))?)
        }
        Instr::BuildDict { base, count, .. } => {
            Some(frame.consuming(base, 2 * count, |items| Dict::of_pairs(thread, items))?)
        }
        Instr::BuildSlice {
            start, stop, step, ..
        } => Some(
            Ref::new(Slice {
                start: frame.fetch(start),
                stop: frame.fetch(stop),
                step: frame.fetch(step),
            })
            .into(),
        ),
        Instr::BuildString { base, count, .. } => {
            Some(frame.consuming(base, count, Str::concatenate)?)
        }
        Instr::Format {
            src,
            conversion,
            spec,
            ..
        } => {
            let value = match conversion {
                Conversion::None => frame.fetch(src),
                Conversion::Str => protocol::str(thread, &frame.fetch(src))?.into(),
                Conversion::Repr => protocol::repr(thread, &frame.fetch(src))?.into(),
                Conversion::Ascii => protocol::ascii(thread, &frame.fetch(src))?.into(),
            };
            Some(
                protocol::format(
                    thread,
                    &value,
                    spec.map(|spec| frame.fetch(spec))
                        .as_ref()
                        .and_then(Value::downcast)
                        .unwrap_or(intern!("")),
                )?
                .into(),
            )
        }
        Instr::ListAppend { list, src } => built::<List>(frame, list)
            .push(thread, frame.fetch(src))
            .map(|()| None)?,
        Instr::SetAdd { set, src } => built::<Set>(frame, set)
            .insert(thread, &frame.fetch(src))
            .map(|()| None)?,
        Instr::DictInsert { dict, key, src } => built::<Dict>(frame, dict)
            .set(thread, &frame.fetch(key), frame.fetch(src))
            .map(|()| None)?,
        Instr::Unpack {
            src,
            targets,
            count,
            star,
        } => {
            let mut items = protocol::unpack(
                thread,
                &frame.fetch(src),
                count.into(),
                star.map(usize::from),
            )?;
            let targets = &unit.code.body().unpack_targets[targets as usize..];
            items
                .drain(..)
                .zip(targets)
                .for_each(|(item, &target)| frame.register(target).set(item));
            crate::heap::pool::recycle(items);
            None
        }

        Instr::GetIter { src, .. } => Some(protocol::iter(thread, &frame.fetch(src))?),
        Instr::ForIter { dst, iter, target } => {
            return calls::for_iter(thread, frame, dst, iter, target);
        }
        Instr::Yield { dst: None, src } if frame.absorb(thread, &frame.peek(src)) => {
            Some(frame.fetch(src))
        }
        Instr::Yield { src, .. } => {
            frame.advance();
            return calls::suspend(thread, frame, frame.fetch(src));
        }
        Instr::GetYieldFromIter { src, .. }
            if frame.peek(src).shape_id() == crate::runtime::shapes::COROUTINE =>
        {
            if !unit
                .code
                .flags
                .contains(minipy_compiler::bytecode::CodeFlags::ITERABLE_COROUTINE)
            {
                raise!(
                    TypeError,
                    "cannot 'yield from' a coroutine object in a non-coroutine generator"
                );
            }
            Some(frame.fetch(src))
        }
        Instr::GetYieldFromIter { src, .. } => Some(protocol::iter(thread, &frame.fetch(src))?),
        Instr::GetAwaitable { src, origin, .. } => {
            Some(awaitable(thread, frame.fetch(src), origin)?)
        }
        Instr::YieldFrom { dst, iter } => return calls::yield_from(thread, frame, dst, iter),

        Instr::Raise { base, count } => {
            let exception = instantiate(thread, &frame.register(base).take(), "exceptions")?;
            if count == 2 {
                let cause = frame.register(base + 1).take();
                exception.set___cause__(
                    &cause
                        .given()
                        .map(|cause| instantiate(thread, cause, "exception causes"))
                        .transpose()?
                        .into(),
                )?;
            }
            chain_context(thread, &exception);
            return Err(PyErr(exception));
        }
        Instr::Reraise { .. } => unreachable!("`step` does this"),
        Instr::EnterExcept { exception, .. } => {
            HANDLERS.update(|count| count + 1);
            Some(frame.handled.replace(frame.register(exception).get()))
        }
        Instr::LeaveExcept { saved } => {
            HANDLERS.update(|count| count - 1);
            frame.handled.set(frame.register(saved).take());
            None
        }
        Instr::JumpUnlessMatches {
            exception,
            class,
            target,
        } => {
            return branch(
                frame,
                !exception_matches(&frame.register(exception).get(), &frame.fetch(class))?,
                target,
            );
        }
        Instr::Intrinsic {
            op, base, count, ..
        } => Some(frame.consuming(base, count, |args| intrinsics::run(thread, frame, op, args))?),
    };
    if let Some(result) = result
        && let Some(dst) = frame.result_register()
    {
        dst.set(result);
    }
    branch(frame, false, 0)
}

/// The sum of two strings, made by growing the first if nothing else can see it.
#[inline]
pub(super) fn concatenate(
    frame: Frame,
    op: BinaryOp,
    dst: u16,
    lhs: Src,
    rhs: Src,
) -> Option<PyResult> {
    (op == BinaryOp::Add && frame.peek(lhs).exact::<Str>().is_some())
        .then(|| frame.peek(rhs).exact::<Str>().map(drop))??;
    let right = frame.fetch(rhs);
    // In `s += t`, the variable's reference need not keep the old string.
    let is_reassigned = lhs.operand() == Operand::Read(dst);
    let mut left = if is_reassigned {
        frame.register(dst).take()
    } else {
        frame.fetch(lhs)
    };
    let suffix = right.exact::<Str>()?;
    if Str::append_in_place(&mut left, suffix) {
        return Some(Ok(left));
    }
    let sum = Str::sum(left.exact::<Str>()?, suffix);
    if sum.is_err() && is_reassigned {
        frame.register(dst).set(left);
    }
    Some(sum)
}

fn built<T: Payload>(frame: Frame, reg: u16) -> Ref<T> {
    frame
        .register(reg)
        .peek()
        .to_ref()
        .expect("the compiler put it there")
}

pub(super) fn load_global(thread: &mut Thread, unit: &Unit, name: Name) -> PyResult {
    for namespace in [&unit.globals, &unit.builtins] {
        let found = match namespace.as_value().exact::<Dict>() {
            Some(dict) => dict.get_str(thread, name),
            None => protocol::find_item(thread, namespace.as_value(), &name.view())?,
        };
        if let Some(found) = found {
            return Ok(found);
        }
    }
    Err(undefined(name))
}

pub(super) fn undefined(name: &Obj<Str>) -> PyErr {
    Exc::NameError
        .error(format!("name '{name}' is not defined"))
        .with("name", name)
}

fn unbound(unit: &Unit, variable: CellRef) -> PyErr {
    let (body, problem) = (unit.code.body(), "where it is not associated with a value");
    match variable {
        CellRef::Local(reg) => Exc::UnboundLocalError.error(format!(
            "cannot access local variable '{}' {problem}",
            body.locals[usize::from(reg)].name
        )),
        CellRef::Free(index) => Exc::NameError.error(format!(
            "cannot access free variable '{}' {problem} in enclosing scope",
            body.free_names[usize::from(index)]
        )),
    }
}

fn context_method(thread: &mut Thread, object: Value, which: Special) -> PyResult<(Value, Value)> {
    let (name, kind) = match which {
        Special::Enter => (intern!("__enter__"), ""),
        Special::Exit => (intern!("__exit__"), ""),
        Special::AsyncEnter => (intern!("__aenter__"), "asynchronous "),
        Special::AsyncExit => (intern!("__aexit__"), "asynchronous "),
    };
    match object.class().lookup(thread, name) {
        Some(method) if protocol::binds_receiver(&method) => Ok((method, object)),
        Some(other) => Ok((
            protocol::bind(thread, other, Some(&object), object.class())?,
            Value::EMPTY,
        )),
        None => raise!(
            TypeError,
            "'{}' object does not support the {kind}context manager protocol (missed {name} method)",
            object.type_name()
        ),
    }
}

pub fn exception_matches(exception: &Value, expected: &Value) -> PyResult<bool> {
    let classes = expected
        .downcast::<Tuple>()
        .map_or(std::slice::from_ref(expected), |classes| classes.items());
    classes
        .iter()
        .try_fold(false, |found, class| match class.downcast::<Class>() {
            Some(class) if class.is_subclass(Exception::class()) => {
                Ok(found || exception.is_instance(class))
            }
            _ => raise!(
                TypeError,
                "catching classes that do not inherit from BaseException is not allowed"
            ),
        })
}
