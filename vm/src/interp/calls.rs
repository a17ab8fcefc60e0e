//! Passing control between frames without recursing: calls, returns, and generators.

use minipy_compiler::bytecode::{FunctionParts, Instr, Intrinsic, Reg};

use super::{Flow, Frame, Return, State, bind, fold, plan};
use crate::NativeId;
use crate::prelude::*;
use crate::runtime::shapes;

/// Writes the result of the frame's instruction, and moves on.
#[inline]
pub(super) fn finish(frame: Frame, dst: Reg, result: Value) -> PyResult<Flow> {
    frame.register(dst).set(result);
    frame.advance();
    Ok(Flow::Continue)
}

fn deliver(caller: Frame, result: Value) -> PyResult<Flow> {
    caller
        .result_register()
        .expect("the instruction has a result")
        .set(result);
    caller.advance();
    Ok(Flow::Continue)
}

#[inline]
pub(super) fn make_function(frame: Frame, code: u32, base: Reg, parts: FunctionParts) -> Value {
    let mut given = frame.take_window(base, parts.bits().count_ones() as u16);
    let parts = [1, 2, 4, 8].map(|part| {
        (parts.bits() & part != 0)
            .then(|| given.next())
            .flatten()
            .into()
    });
    Function::new(
        frame
            .unit()
            .constant(code)
            .to_ref()
            .expect("the constant is code"),
        parts,
    )
    .into()
}

pub(super) fn call(thread: &mut Thread, frame: Frame) -> PyResult<Flow> {
    let Instr::Call {
        dst,
        base,
        argc,
        method,
        keywords,
    } = *frame.instr_in_place()
    else {
        unreachable!("the frame is at a call")
    };
    let names = keywords.and_then(|names| frame.unit().constant(names).exact());
    let end = base + 1 + u16::from(method) + argc;
    let mut first = end - argc - u16::from(method && !frame.register(base + 1).peek().is_empty());
    let args = Args {
        values: frame.window(first, end - first),
        names,
    };
    if may_fold(args.values) && enter_generator(thread, &frame.register(base).peek(), args, first)?
    {
        return Ok(Flow::Continue);
    } else if let Some(method) =
        plan::length_method(thread, &frame.register(base).peek(), args.values)
            .filter(|_| names.is_none())
    {
        let entered = call_inline(thread, &method, args.values, Return::Length);
        frame.take_window(base, end - base).for_each(drop);
        return entered;
    }
    if let Some(new) = plan::allocator(thread, &frame.register(base).peek()) {
        return args
            .with_first(&frame.register(base).peek(), |args| {
                bind::start(thread, &new, args, Return::New)
            })
            .map(|_| Flow::Continue);
    }
    let (mut callee, mut returns) = (frame.register(base).take(), Return::Store);
    // A receiver goes in the free temporary before the arguments.
    if let Some(bound) = callee.downcast::<Method>().map(Obj::to_ref) {
        first -= 1;
        frame.register(first).set(bound.receiver.clone());
        callee = bound.function.clone();
    } else if let Some((class, init)) = plan::constructor(thread, &callee) {
        first -= 1;
        frame
            .register(first)
            .set(Ref::of_class(class, Object).into());
        (callee, returns) = (init.into(), Return::Init);
    } else if let Some(method) = plan::call_method(thread, &callee) {
        first -= 1;
        frame
            .register(first)
            .set(std::mem::replace(&mut callee, method.into()));
    }
    let args = Args {
        values: frame.window(first, end - first),
        names,
    };
    let result = match callee.downcast() {
        Some(function) => bind::start(thread, function, args, returns)?,
        None => Some(protocol::call_with(thread, &callee, args)?),
    };
    let instance = if returns == Return::Init {
        frame.register(first).take()
    } else {
        Value::EMPTY
    };
    frame.take_window(first, end - first).for_each(drop);
    frame.register(base).set(instance);
    result.map_or(Ok(Flow::Continue), |result| finish(frame, dst, result))
}

/// Runs a generator in place of the call, if that would do nothing else.
fn enter_generator(thread: &mut Thread, callee: &Value, args: Args, first: Reg) -> PyResult<bool> {
    let resumption = plan::resumption(callee, args.values).filter(|_| args.names.is_none());
    let Some((sent, generator)) = resumption.zip(args.values[0].exact::<Generator>()) else {
        return fold::start(thread, callee, args, first);
    };
    generator
        .activate(
            thread,
            sent.map(|index| args.values[index].clone()).into(),
            Return::Send,
        )
        .map(|()| true)
}

/// Completes a call whose temporaries are not yet consumed.
pub(super) fn end_call(caller: Frame, result: Value) -> PyResult<Flow> {
    let Instr::Call {
        dst,
        base,
        argc,
        method,
        ..
    } = *caller.instr_in_place()
    else {
        unreachable!("it is at a call")
    };
    caller
        .take_window(base, 1 + u16::from(method) + argc)
        .for_each(drop);
    finish(caller, dst, result)
}

pub(super) fn end_loop(frame: Frame, iter: Reg, target: u32) {
    frame.register(iter).set(Value::EMPTY);
    frame.jump(target);
}

/// Completes an instruction that asked a special method for something's truth or length.
fn answer(thread: &mut Thread, caller: Frame, returns: Return, result: &Value) -> PyResult<Flow> {
    let truth = match (returns, *caller.instr_in_place()) {
        (_, Instr::Call { .. }) => {
            return deliver(caller, protocol::checked_length(thread, result)?.into());
        }
        (Return::Length, _) => protocol::checked_length(thread, result)? != 0,
        (_, Instr::Compare { op, .. } | Instr::JumpIfCompare { op, .. }) => {
            protocol::truth(thread, result)? == (op == CompareOp::In)
        }
        _ => protocol::checked_truth(result)?,
    };
    match *caller.instr_in_place() {
        Instr::JumpIf { when, target, .. } | Instr::JumpIfCompare { when, target, .. } => {
            super::execute::branch(caller, truth == when, target)
        }
        instr => deliver(
            caller,
            (truth != matches!(instr, Instr::Unary { .. })).into(),
        ),
    }
}

#[inline(always)]
pub(super) fn may_fold(args: &[Value]) -> bool {
    args.iter()
        .take(2)
        .any(|arg| arg.exact::<Generator>().is_some())
}

/// `callee(*positional, **keywords)`.
pub(super) fn call_star(
    thread: &mut Thread,
    frame: Frame,
    dst: Reg,
    base: Reg,
    keywords: bool,
) -> PyResult<Flow> {
    let [callee, positional] = [base, base + 1].map(|reg| frame.register(reg).take());
    let mut keywords = keywords.then(|| frame.register(base + 2).take());
    if let Some(mapping) = keywords.take_if(|mapping| mapping.exact::<Dict>().is_none()) {
        let args = [Dict::new().into(), mapping, callee.clone()];
        keywords = Some(super::intrinsics::run(
            thread,
            frame,
            Intrinsic::MergeKeywords,
            &args,
        )?);
    }
    let result = protocol::unpacking(
        thread,
        &callee,
        &positional,
        keywords.as_ref(),
        |thread, args| match (callee.downcast(), callee.downcast::<Method>()) {
            (Some(function), _) => bind::start(thread, function, args, Return::Store),
            (_, Some(bound)) if let Some(function) = bound.function.downcast() => args
                .with_first(&bound.receiver, |args| {
                    bind::start(thread, function, args, Return::Store)
                }),
            _ => protocol::call_with(thread, &callee, args).map(Some),
        },
    )?;
    result.map_or(Ok(Flow::Continue), |result| finish(frame, dst, result))
}

/// Runs a special method or a property in a frame of its own.
pub(super) fn call_inline(
    thread: &mut Thread,
    function: &Obj<Function>,
    args: &[Value],
    returns: Return,
) -> PyResult<Flow> {
    bind::start(thread, function, Args::new(args), returns).map(|_| Flow::Continue)
}

fn take_instance(caller: Frame) -> Value {
    let Instr::Call { base, .. } = caller.instr() else {
        unreachable!("only calls construct")
    };
    caller.register(base).take()
}

/// Unlinks the running frame for good, and tells how it was called.
pub(super) fn end_frame(thread: &mut Thread, frame: Frame) -> Return {
    let returns = frame.returns.get();
    FrameObject::outlive(frame);
    thread.frame = frame.caller();
    frame.namespace.set(Value::EMPTY);
    if frame.unit().code.flags.intersects(Unit::SUSPENDS) {
        frame.state.set(State::Finished);
        frame.clear_from(0);
    } else {
        frame.pop(thread, frame.unit().register_count().into());
    }
    returns
}

pub(super) fn return_value(thread: &mut Thread, frame: Frame, result: Value) -> PyResult<Flow> {
    let held = frame.fold();
    let returns = end_frame(thread, frame);
    let Some(caller) = thread.frame.filter(|_| !returns.is_native()) else {
        return Ok(Flow::Exit(result));
    };
    match (returns, *caller.instr_in_place()) {
        (Return::Init, Instr::Call { dst, .. }) => protocol::check_init_result(&result)
            .and_then(|()| finish(caller, dst, take_instance(caller))),
        (
            Return::New,
            Instr::Call {
                dst,
                base,
                argc,
                method,
                keywords,
            },
        ) => {
            let (class, end) = (
                caller.register(base).get(),
                base + 1 + u16::from(method) + argc,
            );
            let first =
                end - argc - u16::from(method && !caller.register(base + 1).peek().is_empty());
            let names = keywords.and_then(|names| caller.unit().constant(names).exact());
            let args = Args {
                values: caller.window(first, end - first),
                names,
            };
            class
                .downcast()
                .map(|class| protocol::initialize(thread, class, &result, args))
                .transpose()?;
            caller.take_window(base, end - base).for_each(drop);
            finish(caller, dst, result)
        }
        (
            Return::Operator,
            Instr::Binary {
                op,
                in_place,
                dst,
                lhs,
                rhs,
            },
        ) => {
            let (lhs, rhs) = (caller.fetch(lhs), caller.fetch(rhs));
            let declined = result.is(&Value::NOT_IMPLEMENTED);
            finish(
                caller,
                dst,
                if declined {
                    protocol::binary_reflected(thread, op, in_place, &lhs, &rhs)?
                } else {
                    result
                },
            )
        }
        (
            Return::Comparison,
            Instr::Compare { op, lhs, rhs, .. } | Instr::JumpIfCompare { op, lhs, rhs, .. },
        ) => {
            let (lhs, rhs) = (caller.fetch(lhs), caller.fetch(rhs));
            let declined = result.is(&Value::NOT_IMPLEMENTED);
            let result = if declined {
                protocol::compare_reflected(thread, op, &lhs, &rhs)?
            } else {
                result
            };
            let Instr::JumpIfCompare { when, target, .. } = *caller.instr_in_place() else {
                return deliver(caller, result);
            };
            super::execute::branch(caller, protocol::truth(thread, &result)? == when, target)
        }
        (Return::Fold, _) if let Some(held) = held => fold::ended(thread, caller, held.as_value()),
        (Return::Truth | Return::Length, _) => answer(thread, caller, returns, &result),
        (
            Return::Send,
            Instr::Call {
                base, argc, method, ..
            },
        ) => match caller.register(base).peek().exact::<Native>() {
            Some(native) if native.def.id == Some(NativeId::Next) && argc == 2 => {
                end_call(caller, caller.register(base + u16::from(method) + 2).get())
            }
            _ => Resumed::Returned(result).into_result().map(Flow::Exit),
        },
        (Return::Iterate, Instr::ForIter { iter, target, .. }) => {
            end_loop(caller, iter, target);
            Ok(Flow::Continue)
        }
        (Return::Delegate, Instr::YieldFrom { dst, iter }) => {
            caller.register(iter).set(Value::EMPTY);
            finish(caller, dst, result)
        }
        (Return::Discard, _) => Ok(Flow::Continue).inspect(|_| caller.advance()),
        _ => deliver(caller, result),
    }
}

/// Suspends the running frame, and every frame that is delegating to it.
pub(super) fn suspend(thread: &mut Thread, mut frame: Frame, item: Value) -> PyResult<Flow> {
    loop {
        frame.state.set(State::Suspended);
        thread.frame = frame.caller();
        match (frame.returns.get(), thread.frame) {
            (Return::Delegate, Some(caller)) => frame = caller,
            (Return::Iterate, Some(caller)) => return deliver(caller, item),
            (Return::Send, Some(caller)) => return end_call(caller, item),
            (Return::Fold, Some(caller)) => {
                return fold::yielded(thread, caller, frame.namespace.take(), &item);
            }
            _ => return Ok(Flow::Exit(item)),
        }
    }
}

pub(super) fn for_iter(
    thread: &mut Thread,
    frame: Frame,
    dst: Reg,
    iter: Reg,
    target: u32,
) -> PyResult<Flow> {
    let iterator = frame.register(iter).get();
    if let Some(generator) = iterator
        .exact::<Generator>()
        .filter(|generator| !generator.is_finished())
    {
        return generator
            .activate(thread, Value::NONE, Return::Iterate)
            .map(|()| Flow::Continue);
    } else if let Some(method) = plan::special(thread, &iterator, intern!("__next__")) {
        return call_inline(thread, &method, &[iterator], Return::Store);
    }
    let Some(item) = protocol::next(thread, &iterator)? else {
        end_loop(frame, iter, target);
        return Ok(Flow::Continue);
    };
    finish(frame, dst, item)
}

pub(super) fn yield_from(thread: &mut Thread, frame: Frame, dst: Reg, iter: Reg) -> PyResult<Flow> {
    let (iterator, sent) = (frame.register(iter).get(), thread.sent.replace(Value::NONE));
    let is_async = iterator.shape_id() == shapes::ASYNC_GENERATOR;
    if let Some(generator) = iterator
        .downcast::<Generator>()
        .filter(|generator| !generator.is_finished() && !is_async)
    {
        return generator
            .activate(thread, sent, Return::Delegate)
            .map(|()| Flow::Continue);
    }
    match send_to(thread, &iterator, sent)? {
        Resumed::Yielded(item) if thread.is_traced => {
            crate::interp::tracing::yielding(thread, frame, &item)
                .and_then(|()| suspend(thread, frame, item))
        }
        Resumed::Yielded(item) => suspend(thread, frame, item),
        Resumed::Returned(result) => {
            frame.register(iter).set(Value::EMPTY);
            finish(frame, dst, result)
        }
    }
}

impl Frame {
    /// Whether this generator's frame can continue with nothing written to it first.
    #[inline(always)]
    pub(crate) fn is_ready(self) -> bool {
        let ignores_sent =
            || matches!(self.instr_in_place(), Instr::Resume) && self.sent_register().is_none();
        self.state.get() == State::Created || self.state.get() == State::Suspended && ignores_sent()
    }

    /// The suspended generator that this suspended one is delegating to.
    #[inline(always)]
    pub(crate) fn suspended_delegate(self) -> Option<Self> {
        let delegate = self.delegate_register()?.peek();
        let is_generator = matches!(
            delegate.header()?.shape.get(),
            shapes::GENERATOR | shapes::COROUTINE
        );
        let inner = delegate.downcast::<Generator>().filter(|_| is_generator)?.0;
        (inner.state.get() == State::Suspended).then_some(inner)
    }
}
