//! Asynchronous generators: generators whose every step is something to await.

use std::cell::Cell;

use super::attributes::Named;
use super::coroutine::awaitable;
use super::throw::{exception_of, warn_of_old_signature};
use crate::prelude::*;
use crate::runtime::shapes;
use crate::seams::interpreter::State;

pub(super) struct AsyncGenerator;

#[natives]
impl AsyncGenerator {
    fn __aiter__(this: &Value) -> Value {
        this.clone()
    }

    fn __anext__(thread: &mut Thread, this: &Obj<Generator>) -> PyResult<Ref<Advance>> {
        Advance::new(thread, this, Purpose::Send, Value::NONE)
    }

    /// Return an awaitable that sends the value in, and gives the next item.
    fn asend(thread: &mut Thread, this: &Obj<Generator>, value: &Value) -> PyResult<Ref<Advance>> {
        Advance::new(thread, this, Purpose::Send, value.clone())
    }

    /// Return an awaitable that raises the exception inside, and gives the next item.
    fn athrow(
        thread: &mut Thread,
        this: &Obj<Generator>,
        exception: &Value,
        value: Option<&Value>,
        traceback: Option<&Value>,
    ) -> PyResult<Ref<Advance>> {
        warn_of_old_signature(thread, "athrow", value)?;
        let args = (exception.clone(), value.cloned(), traceback.cloned());
        Advance::new(thread, this, Purpose::Throw, args.into())
    }

    /// Return an awaitable that raises GeneratorExit inside.
    fn aclose(thread: &mut Thread, this: &Obj<Generator>) -> PyResult<Ref<Advance>> {
        let args = (Exc::GeneratorExit.class(), (), ());
        Advance::new(thread, this, Purpose::Close, args.into())
    }
}

/// What `async for` awaits for its next item.
pub(crate) fn async_next(thread: &mut Thread, iterator: &Value) -> PyResult {
    if iterator.shape_id() == shapes::ASYNC_GENERATOR
        && let Some(generator) = iterator.downcast()
    {
        return Ok(AsyncGenerator::__anext__(thread, generator)?.into());
    }
    let next = protocol::call_method(thread, iterator, intern!("__anext__"), &[])?;
    awaitable(thread, next.clone(), None).map_err(|cause| {
        let class = next.type_name();
        let message = format!("'async for' received an invalid object from __anext__: {class}");
        Exc::TypeError.error(message).caused_by(cause)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Send,
    Throw,
    Close,
}

impl Purpose {
    fn method(self) -> &'static str {
        match self {
            Self::Send => "asend",
            Self::Throw => "athrow",
            Self::Close => "aclose",
        }
    }
}

/// Runs the generator to its next `yield`, passing on whatever it awaits before that.
pub(super) struct Advance {
    generator: Ref<Generator>,
    purpose: Purpose,
    /// What to send first, or the three arguments of `athrow`. Empty once it has started.
    opening: Slot,
    is_done: Cell<bool>,
}

class!(Advance, "async_generator_asend", [generator, opening], natives: &[Advance::NATIVES],
    needs_finalizer: Advance::was_never_awaited);

impl Advance {
    fn new(
        thread: &mut Thread,
        generator: &Obj<Generator>,
        purpose: Purpose,
        opening: Value,
    ) -> PyResult<Ref<Self>> {
        let first_iteration_hook = thread.async_hooks[0].clone();
        if generator.state() == State::Created && !first_iteration_hook.is_none() {
            protocol::call(thread, &first_iteration_hook, &[generator.into()])?;
        }
        Ok(Ref::new(Self {
            generator: generator.to_ref(),
            purpose,
            opening: Slot::new(opening),
            is_done: Cell::new(false),
        }))
    }

    fn was_never_awaited(this: &Value) -> bool {
        this.downcast::<Self>()
            .is_some_and(|this| !this.opening.is_empty())
    }

    /// Gives the opening, if this is the first step.
    fn begin(&self) -> PyResult<Option<Value>> {
        let is_sending = self.purpose == Purpose::Send;
        if self.is_done.get() {
            let methods = if is_sending {
                "__anext__()/asend()"
            } else {
                "aclose()/athrow()"
            };
            raise!(RuntimeError, "cannot reuse already awaited {methods}");
        }
        let opening = self.opening.take().filled();
        if opening.is_some() && self.generator.0.is_advancing.replace(true) {
            self.is_done.set(true);
            let method = if is_sending {
                "anext"
            } else {
                self.purpose.method()
            };
            raise!(
                RuntimeError,
                "{method}(): asynchronous generator is already running"
            );
        }
        Ok(opening)
    }

    /// To whoever awaits this, the generator's item is a result, and only what the generator awaits is yielded.
    fn settle(&self, outcome: PyResult<Resumed>) -> PyResult<Resumed> {
        let is_closing = self.purpose == Purpose::Close;
        let ends_closing =
            |error: &PyErr| error.is(Exc::GeneratorExit) || error.is(Exc::StopAsyncIteration);
        self.end(match outcome {
            Ok(Resumed::Yielded(_)) if self.generator.delegate().is_some() => return outcome,
            Ok(Resumed::Yielded(_)) if is_closing => {
                Err(Exc::RuntimeError.error("async generator ignored GeneratorExit"))
            }
            Ok(Resumed::Yielded(item)) => Ok(item),
            Ok(Resumed::Returned(_)) if is_closing => Err(Exc::StopIteration.with_args([])),
            Ok(Resumed::Returned(_)) => Err(Exc::StopAsyncIteration.with_args([])),
            Err(error) if is_closing && ends_closing(&error) => {
                Err(Exc::StopIteration.with_args([]))
            }
            Err(error) => Err(error),
        })
    }

    fn end(&self, outcome: PyResult) -> PyResult<Resumed> {
        self.is_done.set(true);
        self.generator.0.is_advancing.set(false);
        outcome.map(Resumed::Returned)
    }

    pub(super) fn resume(&self, thread: &mut Thread, sent: Value) -> PyResult<Resumed> {
        let outcome = match self.begin()? {
            Some(args) if self.purpose != Purpose::Send => {
                return self.start_throwing(thread, &args, &sent);
            }
            Some(opening) if sent.is_none() => self.generator.resume(thread, opening),
            _ => self.generator.resume(thread, sent),
        };
        self.settle(outcome)
    }

    fn start_throwing(&self, thread: &mut Thread, args: &Value, sent: &Value) -> PyResult<Resumed> {
        if self.generator.is_finished() {
            return self.end(Err(Exc::StopIteration.with_args([])));
        }
        if !sent.is_none() {
            let message = "can't send non-None value to a just-started coroutine";
            return self.end(Err(Exc::RuntimeError.error(message)));
        }
        let args = args
            .exact::<Tuple>()
            .expect("`athrow` and `aclose` give one");
        let error = exception_of(thread, &args[0], args[1].given(), args[2].given());
        self.settle(error.and_then(|error| self.generator.inject(thread, error, false)))
    }
}

/// Unlike a generator's result, an item is the exception's argument even if it is `None`.
fn signal(step: Resumed) -> PyResult {
    match step {
        Resumed::Yielded(awaited) => Ok(awaited),
        Resumed::Returned(item) => Err(Exc::StopIteration.with_args([item])),
    }
}

#[natives]
impl Advance {
    fn __await__(this: &Value) -> Value {
        this.clone()
    }

    fn __iter__(this: &Value) -> Value {
        this.clone()
    }

    fn __next__(&self, thread: &mut Thread) -> PyResult {
        self.send(thread, &Value::NONE)
    }

    fn send(&self, thread: &mut Thread, value: &Value) -> PyResult {
        signal(self.resume(thread, value.clone())?)
    }

    fn throw(
        &self,
        thread: &mut Thread,
        exception: &Value,
        value: Option<&Value>,
        traceback: Maybe<&Value>,
    ) -> PyResult {
        warn_of_old_signature(thread, "throw", value)?;
        self.begin()?;
        let error = exception_of(thread, exception, value, traceback);
        signal(self.settle(error.and_then(|error| self.generator.inject(thread, error, true)))?)
    }

    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        const ENDINGS: [Exc; 3] = [
            Exc::StopIteration,
            Exc::StopAsyncIteration,
            Exc::GeneratorExit,
        ];
        if self.is_done.get() {
            return Ok(());
        }
        match self.throw(thread, &Exc::GeneratorExit.class().view(), None, None) {
            Ok(_) => raise!(RuntimeError, "coroutine ignored GeneratorExit"),
            Err(error) if ENDINGS.into_iter().any(|ending| error.is(ending)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn __del__(&self, thread: &mut Thread) -> PyResult<()> {
        let method = self.purpose.method();
        let name = protocol::repr(thread, &Named::__qualname__(&self.generator))?;
        let message = text!("coroutine method '{method}' of {name} was never awaited");
        Exc::RuntimeWarning.warn(thread, message)
    }
}
