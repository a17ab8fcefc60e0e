//! Generators and coroutines: objects that own a frame, and run it in place.

use minipy_compiler::bytecode::{CodeFlags, Instr};

use crate::eval::{self, Frame, Return, State};
use crate::object::{Kind, shapes};
use crate::prelude::*;

/// A coroutine has the same payload under another class.
pub struct Generator(pub Frame);

iterator!(Generator = GENERATOR, "generator", [0], natives: &[Generator::NATIVES],
    kind: Kind { needs_finalizer: Some(Generator::needs_closing), ..Kind::of::<Generator>(true) });

const BATCH_SIZE: usize = 96;

pub enum Resumed {
    Yielded(Value),
    Returned(Value),
}

impl Resumed {
    /// From the outcome of a method that signals its end by `StopIteration`.
    fn of(outcome: PyResult) -> PyResult<Self> {
        match outcome {
            Err(error) if error.is(Exc::StopIteration) => Ok(Self::Returned(error.0.carried())),
            other => other.map(Self::Yielded),
        }
    }

    fn into_result(self) -> PyResult {
        match self {
            Self::Yielded(item) => Ok(item),
            Self::Returned(result) if result.is_none() => Err(Exc::StopIteration.with_args([])),
            Self::Returned(result) => Err(Exc::StopIteration.with_args([result])),
        }
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        // SAFETY: the frame is this object's, and whoever runs it holds a reference.
        unsafe { self.0.free() };
    }
}

impl Generator {
    #[inline]
    pub(crate) fn owning(frame: Frame) -> Value {
        let shape = match frame.unit().code.flags & Unit::SUSPENDS {
            CodeFlags::COROUTINE => shapes::COROUTINE,
            CodeFlags::ASYNC_GENERATOR => shapes::ASYNC_GENERATOR,
            _ => shapes::GENERATOR,
        };
        Ref::allocate(shape, 0, Self(frame)).into()
    }

    /// The quick way to call a generator function, for arguments that match its parameters.
    #[inline]
    pub fn start(thread: &Thread, function: &Obj<Function>, args: &[Value]) -> Value {
        Self::owning(Frame::on_heap(thread, function.to_ref(), args))
    }

    fn kind(&self) -> &'static str {
        if self.0.unit().code.flags.contains(CodeFlags::COROUTINE) { "coroutine" } else { "generator" }
    }

    pub fn is_finished(&self) -> bool {
        self.0.state.get() == State::Finished
    }

    /// Without a handler or a delegate, closing would only release the frame.
    fn needs_closing(this: &Value) -> bool {
        let frame =
            this.downcast::<Self>().map(|generator| generator.0).filter(|frame| frame.state.get() == State::Suspended);
        frame.is_some_and(|frame| {
            frame.unit().code.body().handler(frame.index() as u32).is_some() || frame.instr() != Instr::Resume
        })
    }

    /// Makes the frame, which has not finished, the running one.
    pub(crate) fn activate(&self, thread: &mut Thread, sent: Value, returns: Return) -> PyResult<()> {
        let (frame, state, is_ready) = (self.0, self.0.state.get(), self.0.is_ready());
        match state {
            State::Running => raise!(ValueError, "{} already executing", self.kind()),
            State::Created if !sent.is_none() => {
                raise!(TypeError, "can't send non-None value to a just-started {}", self.kind())
            }
            _ => frame.link(thread, returns)?,
        }
        if state == State::Suspended && !is_ready {
            match frame.unit().code.body().instrs[frame.index() - 1..] {
                [_, Instr::YieldFrom { .. }, ..] => thread.sent.set(sent),
                [Instr::Yield { dst: Some(dst), .. }, ..] => frame.register(dst).set(sent),
                _ => {}
            }
        }
        Ok(())
    }

    fn run(&self, thread: &mut Thread) -> PyResult<Resumed> {
        eval::eval_frame(thread)
            .map(|value| if self.is_finished() { Resumed::Returned(value) } else { Resumed::Yielded(value) })
    }

    fn resume(&self, thread: &mut Thread, sent: Value) -> PyResult<Resumed> {
        thread.leave_leaf()?;
        match self.is_finished() {
            true if self.kind() == "coroutine" => raise!(RuntimeError, "cannot reuse already awaited coroutine"),
            true => Ok(Resumed::Returned(Value::NONE)),
            false => self.activate(thread, sent, Return::Entry).and_then(|()| self.run(thread)),
        }
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(if let Resumed::Yielded(item) = self.resume(thread, Value::NONE)? { Some(item) } else { None })
    }

    /// Visits every item. The generator may run ahead of `visit`, which must not be observable.
    pub(crate) fn drain(
        &self,
        thread: &mut Thread,
        batching: Return,
        mut visit: impl FnMut(&mut Thread, Value) -> PyResult<()>,
    ) -> PyResult<()> {
        thread.leave_leaf()?;
        let (batch, mut items) = (Ref::new(List::payload(Vec::new())), Vec::with_capacity(BATCH_SIZE));
        while !self.is_finished() {
            self.activate(thread, Value::NONE, batching)?;
            batch.edit(thread, |room| std::mem::swap(room, &mut items));
            self.0.namespace.set(batch.to_value());
            let last = self.run(thread);
            self.0.namespace.set(Value::EMPTY);
            batch.edit(thread, |filled| std::mem::swap(filled, &mut items));
            items.drain(..).try_for_each(|item| visit(thread, item))?;
            if let Resumed::Yielded(item) = last? {
                visit(thread, item)?;
            }
        }
        Ok(())
    }

    /// Raises `error` where the frame is suspended, which may be inside a delegate.
    fn inject(&self, thread: &mut Thread, mut error: PyErr) -> PyResult<Resumed> {
        thread.check_stack()?;
        let frame = self.0;
        if self.is_finished() {
            return Err(error);
        } else if let (State::Suspended, Instr::YieldFrom { dst, iter }) = (frame.state.get(), frame.instr()) {
            let (delegate, closing) = (frame.register(iter).get(), error.is(Exc::GeneratorExit));
            if let Some(method) =
                ops::find_attr(thread, &delegate, if closing { intern!("close") } else { intern!("throw") })?
            {
                frame.state.set(State::Running);
                let args = std::slice::from_ref(error.0.as_value());
                let outcome = Resumed::of(ops::call(thread, &method, if closing { &[] } else { args }));
                frame.state.set(State::Suspended);
                match outcome {
                    Err(raised) => error = raised,
                    Ok(_) if closing => {}
                    Ok(Resumed::Returned(result)) => {
                        frame.link(thread, Return::Entry)?;
                        frame.register(iter).set(Value::EMPTY);
                        frame.register(dst).set(result);
                        frame.advance();
                        return self.run(thread);
                    }
                    yielded => return yielded,
                }
            }
        }
        self.activate(thread, Value::NONE, Return::Entry)?;
        eval::unwind(thread, error, true).and_then(|()| self.run(thread))
    }
}

#[natives]
impl Generator {
    pub(super) fn send(&self, thread: &mut Thread, value: &Value) -> PyResult {
        self.resume(thread, value.clone())?.into_result()
    }

    pub(super) fn throw(&self, thread: &mut Thread, exception: &Value) -> PyResult {
        let error = PyErr(eval::instantiate(thread, exception, "exceptions")?);
        self.inject(thread, error)?.into_result()
    }

    pub fn close(&self, thread: &mut Thread) -> PyResult {
        match self.inject(thread, Exc::GeneratorExit.with_args([])) {
            Ok(Resumed::Yielded(_)) => raise!(RuntimeError, "{} ignored GeneratorExit", self.kind()),
            Ok(Resumed::Returned(result)) => Ok(result),
            Err(error) => {
                if error.is(Exc::GeneratorExit) {
                    Ok(Value::NONE)
                } else {
                    Err(error)
                }
            }
        }
    }

    fn __repr__(this: &Obj<Self>) -> String {
        format!("<{} object {} at {:#x}>", this.kind(), this.0.unit().code.qualname, this.address())
    }

    #[getter]
    fn __name__(&self) -> Value {
        self.0.function.__name__()
    }
}

pub(super) struct Coroutine;

#[natives]
impl Coroutine {
    /// Delegating to a coroutine needs no wrapper.
    fn __await__(this: &Value) -> Value {
        this.clone()
    }
}

/// One exchange of `yield from` with any iterator.
pub(crate) fn send_to(thread: &mut Thread, iterator: &Value, sent: Value) -> PyResult<Resumed> {
    match iterator.downcast::<Generator>() {
        Some(generator) => generator.resume(thread, sent),
        None if sent.is_none() => Resumed::of(ops::call_method(thread, iterator, intern!("__next__"), &[])),
        None => Resumed::of(ops::call_method(thread, iterator, intern!("send"), &[sent])),
    }
}

/// The iterator behind `await value`.
pub(crate) fn awaitable(thread: &mut Thread, value: Value) -> PyResult {
    if value.shape_id() == shapes::COROUTINE {
        return Ok(value);
    }
    let iterator = ops::call_special(thread, &value, intern!("__await__"), &[])?;
    iterator.ok_or_else(|| Exc::TypeError.error(format!("'{}' object can't be awaited", value.type_name())))
}
