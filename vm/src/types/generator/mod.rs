//! Generators, coroutines and asynchronous generators: objects that own a frame, and run it in place.

#![forbid(unsafe_code)]

mod async_generator;
mod attributes;
mod coroutine;
mod throw;

pub(crate) use async_generator::async_next;
pub use coroutine::ORIGIN_DEPTH;
pub(crate) use coroutine::awaitable;
use minipy_compiler::bytecode::{CodeFlags, Instr};

use self::async_generator::{Advance, AsyncGenerator};
use self::attributes::{AsyncState, CoroutineState, GeneratorState, Named};
use self::coroutine::Coroutine;
use crate::NativeDef;
use crate::prelude::*;
use crate::runtime::shapes;
use crate::seams::interpreter::{Frame, OwnedFrame, Return, State, run_frame};

/// The three kinds have this one payload, under three classes.
pub struct Generator(OwnedFrame);

iterator!(Generator = GENERATOR, "generator", [0], weakly_referable: true, needs_finalizer: Generator::needs_closing,
    natives: &[Generator::NATIVES, Named::NATIVES, GeneratorState::NATIVES, Subscriptable::NATIVES]);

pub(super) fn make_sibling_classes() {
    const COROUTINE: &[&[NativeDef]] = &[
        Coroutine::NATIVES,
        Named::NATIVES,
        CoroutineState::NATIVES,
        Subscriptable::NATIVES,
    ];
    const ASYNC_GENERATOR: &[&[NativeDef]] = &[
        AsyncGenerator::NATIVES,
        Named::NATIVES,
        AsyncState::NATIVES,
        Subscriptable::NATIVES,
    ];
    for (name, natives, shape) in [
        ("coroutine", COROUTINE, shapes::COROUTINE),
        ("async_generator", ASYNC_GENERATOR, shapes::ASYNC_GENERATOR),
    ] {
        Class::sibling(
            name,
            Object::class(),
            Generator::native(),
            natives,
            Some(shape),
        );
    }
}

pub enum Resumed {
    Yielded(Value),
    Returned(Value),
}

impl Resumed {
    /// From the outcome of a method that signals its end by `StopIteration`.
    pub fn of(outcome: PyResult) -> PyResult<Self> {
        match outcome {
            Ok(item) => Ok(Self::Yielded(item)),
            Err(error) if error.is(Exc::StopIteration) => Ok(Self::Returned(error.0.carried())),
            Err(error) => Err(error),
        }
    }

    fn into_result(self) -> PyResult {
        match self {
            Self::Yielded(item) => Ok(item),
            Self::Returned(result) => Err(PyErr::end_of_generator(result)),
        }
    }
}

impl PyErr {
    /// The `StopIteration` that carries a generator's result.
    pub fn end_of_generator(result: Value) -> Self {
        if result.is_none() {
            Exc::StopIteration.with_args([])
        } else {
            Exc::StopIteration.with_args([result])
        }
    }
}

impl Generator {
    /// Where the payload keeps the address of its frame.
    pub const FRAME_OFFSET: usize = std::mem::offset_of!(Self, 0);

    #[inline]
    pub(crate) fn owning(thread: &Thread, frame: OwnedFrame) -> Value {
        let shape = match frame.unit().flags() & Unit::SUSPENDS {
            CodeFlags::COROUTINE => shapes::COROUTINE,
            CodeFlags::ASYNC_GENERATOR => shapes::ASYNC_GENERATOR,
            _ => shapes::GENERATOR,
        };
        if shape == shapes::COROUTINE && ORIGIN_DEPTH.get() > 0 {
            coroutine::record_origin(thread, *frame);
        }
        Ref::of_sibling(shape, Self(frame)).into()
    }

    /// The quick way to call a generator function, for arguments that match its parameters.
    #[inline]
    pub fn start(thread: &Thread, function: &Obj<Function>, args: &[Value]) -> Value {
        Self::owning(thread, OwnedFrame::new(thread, function.to_ref(), args))
    }

    #[inline(always)]
    pub(crate) fn frame(&self) -> Frame {
        *self.0
    }

    #[inline(always)]
    pub fn state(&self) -> State {
        self.0.state.get()
    }

    #[inline(always)]
    pub fn is_finished(&self) -> bool {
        self.state() == State::Finished
    }

    fn is_coroutine(&self) -> bool {
        self.0.unit().code.flags.contains(CodeFlags::COROUTINE)
    }

    /// What it is delegating to.
    fn delegate(&self) -> Option<Value> {
        match (self.state(), self.0.instr()) {
            (State::Suspended, Instr::YieldFrom { iter, .. }) => Some(self.0.register(iter).get()),
            _ => None,
        }
    }

    /// Whether closing it would do more than release its frame.
    fn needs_closing(this: &Value) -> bool {
        let Some(generator) = this.downcast::<Self>() else {
            return false;
        };
        let frame = generator.frame();
        match generator.state() {
            State::Running | State::Finished => false,
            // Its variables must pass to its frame object.
            _ if !frame.object.is_empty() => true,
            State::Created => generator.is_coroutine(),
            State::Suspended => frame.handler().is_some() || frame.instr() != Instr::Resume,
        }
    }

    /// Runs as it dies unfinished, and reports any error.
    pub(crate) fn finalize(thread: &mut Thread, this: &Obj<Self>) {
        let hook = thread.async_hooks[1].clone();
        let (action, outcome) = match (this.view().shape_id(), this.state()) {
            (shapes::COROUTINE, State::Created) => {
                let warned = coroutine::warn_never_awaited(thread, this);
                this.0.abandon();
                ("finalizing coroutine", warned)
            }
            (shapes::ASYNC_GENERATOR, State::Suspended) if !hook.is_none() => (
                "finalizing generator",
                protocol::call(thread, &hook, &[this.into()]),
            ),
            _ => ("closing generator", this.close(thread)),
        };
        if let Err(error) = outcome {
            throw::report(thread, action, &this.view(), error);
        }
    }

    /// Makes the frame, which has not finished, the running one.
    fn link(&self, thread: &mut Thread, returns: Return) -> PyResult<()> {
        if self.state() == State::Running {
            raise!(ValueError, "{} already executing", self.0.unit().kind());
        }
        self.0.link(thread, returns)
    }

    /// Sends a value to the frame, or to the innermost of those that it delegates to.
    pub(crate) fn activate(
        &self,
        thread: &mut Thread,
        sent: Value,
        returns: Return,
    ) -> PyResult<()> {
        if self.state() == State::Created {
            if !sent.is_none() {
                let kind = self.0.unit().kind();
                raise!(
                    TypeError,
                    "can't send non-None value to a just-started {kind}"
                );
            }
            return self.link(thread, returns);
        }
        let delegate = self.0.suspended_delegate();
        self.link(thread, returns)?;
        let frame = self.0.link_delegates(thread, delegate);
        if let Instr::YieldFrom { .. } = frame.instr_in_place() {
            thread.sent.set(sent);
        } else if let Some(register) = frame.sent_register() {
            register.set(sent);
        }
        Ok(())
    }

    fn run(&self, thread: &mut Thread) -> PyResult<Resumed> {
        let value = run_frame(thread)?;
        Ok(if self.is_finished() {
            Resumed::Returned(value)
        } else {
            Resumed::Yielded(value)
        })
    }

    /// What to raise for the arguments of a `throw` method.
    pub fn thrown(
        thread: &mut Thread,
        exception: &Value,
        value: Option<&Value>,
        traceback: Option<&Value>,
    ) -> PyResult<PyErr> {
        throw::warn_of_old_signature(thread, "throw", value)?;
        throw::exception_of(thread, exception, value, traceback)
    }

    fn check_reusable(&self) -> PyResult<()> {
        if self.is_coroutine() {
            raise!(RuntimeError, "cannot reuse already awaited coroutine");
        }
        Ok(())
    }

    pub fn resume(&self, thread: &mut Thread, sent: Value) -> PyResult<Resumed> {
        thread.leave_leaf()?;
        if self.is_finished() {
            self.check_reusable()?;
            return Ok(Resumed::Returned(Value::NONE));
        }
        self.activate(thread, sent, Return::Entry)?;
        self.run(thread)
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if self.0.is_ready() {
            thread.leave_leaf()?;
            self.0.link(thread, Return::Entry)?;
            let value = run_frame(thread)?;
            return Ok((!self.is_finished()).then_some(value));
        }
        Ok(match self.resume(thread, Value::NONE)? {
            Resumed::Yielded(item) => Some(item),
            Resumed::Returned(_) => None,
        })
    }
}

#[natives]
impl Generator {
    fn __next__(&self, thread: &mut Thread) -> PyResult {
        self.send(thread, &Value::NONE)
    }

    /// Send a value into generator, and return the next item or raise StopIteration.
    #[id(GeneratorSend)]
    pub(crate) fn send(&self, thread: &mut Thread, value: &Value) -> PyResult {
        self.resume(thread, value.clone())?.into_result()
    }

    /// Raise an exception in generator, and return the next item or raise StopIteration.
    fn throw(
        &self,
        thread: &mut Thread,
        exception: &Value,
        value: Option<&Value>,
        traceback: Maybe<&Value>,
    ) -> PyResult {
        let error = Self::thrown(thread, exception, value, traceback)?;
        self.inject(thread, error, true)?.into_result()
    }

    /// Raise GeneratorExit inside generator.
    pub fn close(&self, thread: &mut Thread) -> PyResult {
        if matches!(self.state(), State::Created | State::Finished) {
            self.0.abandon();
            return Ok(Value::NONE);
        }
        let outcome = self.inject(thread, Exc::GeneratorExit.with_args([]), true);
        match outcome.catch(Exc::GeneratorExit)? {
            None => Ok(Value::NONE),
            Some(Resumed::Returned(result)) => Ok(result),
            Some(Resumed::Yielded(_)) => {
                raise!(
                    RuntimeError,
                    "{} ignored GeneratorExit",
                    self.0.unit().kind()
                )
            }
        }
    }
}

/// One exchange of `yield from` with any iterator.
pub(crate) fn send_to(thread: &mut Thread, iterator: &Value, sent: Value) -> PyResult<Resumed> {
    if let Some(generator) = iterator.downcast::<Generator>() {
        return generator.resume(thread, sent);
    }
    if let Some(advance) = iterator.downcast::<Advance>() {
        return advance
            .resume(thread, sent)
            .or_else(|error| Resumed::of(Err(error)));
    }
    Resumed::of(if sent.is_none() {
        protocol::call_method(thread, iterator, intern!("__next__"), &[])
    } else {
        protocol::call_method(thread, iterator, intern!("send"), &[sent])
    })
}
