//! Generators and coroutines: objects that own a frame, and run it in place.

use minipy_compiler::bytecode::{CodeFlags, Instr};

use super::async_generator::Advance;
use crate::heap::Kind;
use crate::interp::{self, Frame, Return, State};
use crate::prelude::*;
use crate::runtime::shapes;

/// A coroutine has the same payload under another class.
pub struct Generator(pub Frame);

iterator!(Generator = GENERATOR, "generator", [0], natives: &[Generator::NATIVES, Named::NATIVES, GeneratorState::NATIVES, Generic::NATIVES], weakly_referable: true, kind: Kind { needs_finalizer: Some(Generator::needs_closing), ..Kind::of::<Generator>(true) });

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

    pub(crate) fn into_result(self) -> PyResult {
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
        self.0.unit().kind()
    }

    pub fn is_finished(&self) -> bool {
        self.0.state.get() == State::Finished
    }

    pub(crate) fn finalize(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        match (
            this.view().shape_id(),
            this.0.state.get(),
            thread.async_hooks[1].clone(),
        ) {
            (shapes::COROUTINE, State::Created, _) => {
                let name = protocol::plain_str(&this.0.function.__qualname__());
                Exc::RuntimeWarning
                    .warn(thread, format!("coroutine '{name}' was never awaited"))
                    .map(Value::from)
            }
            (shapes::ASYNC_GENERATOR, _, hook) if !hook.is_none() => {
                protocol::call(thread, &hook, &[this.into()])
            }
            _ => this.close(thread),
        }
    }

    /// What it is delegating to.
    pub(super) fn delegate(&self) -> Option<Value> {
        let (State::Suspended, Instr::YieldFrom { iter, .. }) =
            (self.0.state.get(), self.0.instr())
        else {
            return None;
        };
        Some(self.0.register(iter).get())
    }

    /// Without a handler or a delegate, closing would only release the frame.
    fn needs_closing(this: &Value) -> bool {
        if this.shape_id() == shapes::COROUTINE
            && this
                .downcast::<Self>()
                .is_some_and(|own| own.0.state.get() == State::Created)
        {
            return true;
        }
        let frame = this
            .downcast::<Self>()
            .map(|generator| generator.0)
            .filter(|frame| frame.state.get() == State::Suspended);
        frame.is_some_and(|frame| {
            frame
                .unit()
                .code
                .body()
                .handler(frame.index() as u32)
                .is_some()
                || frame.instr() != Instr::Resume
        })
    }

    /// Makes the frame, which has not finished, the running one.
    fn link(&self, thread: &mut Thread, returns: Return) -> PyResult<()> {
        if self.0.state.get() == State::Running {
            raise!(ValueError, "{} already executing", self.kind());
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
        let (mut frame, is_new) = (self.0, self.0.state.get() == State::Created);
        if is_new && !sent.is_none() {
            raise!(
                TypeError,
                "can't send non-None value to a just-started {}",
                self.kind()
            );
        }
        self.link(thread, returns)?;
        if is_new {
            return Ok(());
        }
        while let Some(inner) = frame.suspended_delegate()
            && inner.link(thread, Return::Delegate).is_ok()
        {
            frame = inner;
        }
        match frame.instr_in_place() {
            Instr::YieldFrom { .. } => thread.sent.set(sent),
            _ => frame
                .sent_register()
                .into_iter()
                .for_each(|register| register.set(sent.clone())),
        }
        Ok(())
    }

    fn run(&self, thread: &mut Thread) -> PyResult<Resumed> {
        interp::run_frame(thread).map(|value| {
            if self.is_finished() {
                Resumed::Returned(value)
            } else {
                Resumed::Yielded(value)
            }
        })
    }

    pub(super) fn resume(&self, thread: &mut Thread, sent: Value) -> PyResult<Resumed> {
        thread.leave_leaf()?;
        match self.is_finished() {
            true if self.kind() == "coroutine" => {
                raise!(RuntimeError, "cannot reuse already awaited coroutine")
            }
            true => Ok(Resumed::Returned(Value::NONE)),
            false => self
                .activate(thread, sent, Return::Entry)
                .and_then(|()| self.run(thread)),
        }
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if self.0.is_ready() {
            thread.leave_leaf()?;
            self.0.link(thread, Return::Entry)?;
            return interp::run_frame(thread).map(|value| (!self.is_finished()).then_some(value));
        }
        Ok(
            if let Resumed::Yielded(item) = self.resume(thread, Value::NONE)? {
                Some(item)
            } else {
                None
            },
        )
    }

    /// Raises `error` where the frame is suspended, which may be inside a delegate.
    pub(super) fn inject(
        &self,
        thread: &mut Thread,
        mut error: PyErr,
        closes_delegate: bool,
    ) -> PyResult<Resumed> {
        thread.check_stack()?;
        let frame = self.0;
        if self.is_finished() && self.kind() == "coroutine" {
            raise!(RuntimeError, "cannot reuse already awaited coroutine");
        } else if self.is_finished() {
            return Err(error);
        } else if let (State::Suspended, Instr::YieldFrom { dst, iter }) =
            (frame.state.get(), frame.instr())
        {
            let (delegate, closing) = (
                frame.register(iter).get(),
                closes_delegate && error.is(Exc::GeneratorExit),
            );
            if let Some(method) = protocol::find_attr(
                thread,
                &delegate,
                if closing {
                    intern!("close")
                } else {
                    intern!("throw")
                },
            )? {
                frame.link(thread, Return::Entry)?;
                let args = std::slice::from_ref(error.0.as_value());
                let outcome = Resumed::of(protocol::call(
                    thread,
                    &method,
                    if closing { &[] } else { args },
                ));
                thread.frame = frame.caller();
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
        self.link(thread, Return::Entry)?;
        interp::unwind(thread, error, true).and_then(|()| self.run(thread))
    }
}

#[natives]
impl Generator {
    #[id(GeneratorSend)]
    pub(super) fn send(&self, thread: &mut Thread, value: &Value) -> PyResult {
        self.resume(thread, value.clone())?.into_result()
    }

    pub(super) fn throw(
        &self,
        thread: &mut Thread,
        exception: &Value,
        value: Option<&Value>,
        traceback: Maybe<&Value>,
    ) -> PyResult {
        let error = thrown(thread, exception, value, traceback)?;
        self.inject(thread, error, true)?.into_result()
    }

    pub fn close(&self, thread: &mut Thread) -> PyResult {
        if matches!(self.0.state.get(), State::Created | State::Finished) {
            self.0.abandon();
            return Ok(Value::NONE);
        }
        match self.inject(thread, Exc::GeneratorExit.with_args([]), true) {
            Ok(Resumed::Yielded(_)) => {
                raise!(RuntimeError, "{} ignored GeneratorExit", self.kind())
            }
            Ok(Resumed::Returned(result)) => Ok(result),
            Err(error) if error.is(Exc::GeneratorExit) => Ok(Value::NONE),
            Err(error) => Err(error),
        }
    }
}

/// The exception that the arguments of `throw` mean.
pub(super) fn thrown(
    thread: &mut Thread,
    exception: &Value,
    value: Option<&Value>,
    traceback: Option<&Value>,
) -> PyResult<PyErr> {
    if value.is_some() {
        let message = "the (type, exc, tb) signature of throw() is deprecated, use the single-arg signature instead.";
        Exc::DeprecationWarning.warn(thread, message)?;
    }
    let class = exception
        .downcast::<Class>()
        .filter(|class| class.is_subclass(Exception::class()));
    let instance = match (class, value.and_then(Value::given)) {
        _ if traceback.is_some_and(|traceback| traceback.downcast::<Traceback>().is_none()) => {
            raise!(
                TypeError,
                "throw() third argument must be a traceback object"
            )
        }
        (Some(class), Some(value)) if value.is_instance(class) => value.clone(),
        (Some(_), Some(value)) => protocol::call(
            thread,
            exception,
            value
                .exact::<Tuple>()
                .map_or(std::slice::from_ref(value), |args| args.items()),
        )?,
        (None, _) if exception.downcast::<Exception>().is_none() => {
            raise!(
                TypeError,
                "exceptions must be classes or instances deriving from BaseException, not {}",
                exception.type_name()
            )
        }
        (None, Some(_)) => raise!(
            TypeError,
            "instance exception may not have a separate value"
        ),
        (_, None) => exception.clone(),
    };
    let instance = interp::instantiate(thread, &instance, "exceptions")?;
    traceback
        .into_iter()
        .for_each(|traceback| instance.traceback.set(traceback.clone()));
    Ok(PyErr(instance))
}

/// What all three kinds of generator have.
pub(super) struct Named;

#[natives]
impl Named {
    fn __repr__(this: &Obj<Generator>) -> TextBuf {
        text!(
            "<{} object {} at {:#x}>",
            this.view().type_name(),
            protocol::plain_str(&Self::__qualname__(this)),
            this.address()
        )
    }

    #[getter]
    fn __name__(this: &Generator) -> Value {
        this.0.function.__name__()
    }

    #[setter]
    fn set___name__(thread: &mut Thread, this: &Generator, name: Option<&Value>) -> PyResult<()> {
        this.0.unshare_function(thread);
        this.0.function.set___name__(name)
    }

    #[getter]
    fn __qualname__(this: &Generator) -> Value {
        this.0.function.__qualname__()
    }

    #[setter]
    fn set___qualname__(
        thread: &mut Thread,
        this: &Generator,
        name: Option<&Value>,
    ) -> PyResult<()> {
        this.0.unshare_function(thread);
        this.0.function.set___qualname__(name)
    }
}

/// The same attributes, under each kind's own prefix.
macro_rules! state_attributes {
    ($($owner:ident: $running:ident $suspended:ident $frame:ident $code:ident $delegate:ident;)*) => {$(
        pub(super) struct $owner;

        #[natives]
        impl $owner {
            #[getter]
            fn $running(this: &Generator) -> bool {
                this.0.state.get() == State::Running || this.0.is_advancing.get()
            }

            #[getter]
            fn $suspended(this: &Generator) -> bool {
                this.0.state.get() == State::Suspended
            }

            #[getter]
            #[frames]
            fn $frame(this: &Generator) -> Option<Ref<FrameObject>> {
                (!this.is_finished()).then(|| FrameObject::of(this.0))
            }

            #[getter]
            fn $code(this: &Generator) -> Ref<Unit> {
                this.0.function.unit.clone()
            }

            #[getter]
            fn $delegate(this: &Generator) -> Option<Value> {
                this.delegate()
            }
        }
    )*};
}

state_attributes! {
    GeneratorState: gi_running gi_suspended gi_frame gi_code gi_yieldfrom;
    CoroutineState: cr_running cr_suspended cr_frame cr_code cr_await;
    AsyncState: ag_running ag_suspended ag_frame ag_code ag_await;
}

/// One exchange of `yield from` with any iterator.
pub(crate) fn send_to(thread: &mut Thread, iterator: &Value, sent: Value) -> PyResult<Resumed> {
    match iterator.downcast::<Generator>() {
        Some(generator) => generator.resume(thread, sent),
        None if let Some(advance) = iterator.downcast::<Advance>() => advance
            .resume(thread, sent)
            .or_else(|error| Resumed::of(Err(error))),
        None if sent.is_none() => Resumed::of(protocol::call_method(
            thread,
            iterator,
            intern!("__next__"),
            &[],
        )),
        None => Resumed::of(protocol::call_method(
            thread,
            iterator,
            intern!("send"),
            &[sent],
        )),
    }
}
