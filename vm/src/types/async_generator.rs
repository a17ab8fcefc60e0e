//! Asynchronous generators: generators whose every step is something to await.

use std::cell::Cell;

use super::coroutine::awaitable;
use super::generator::thrown;
use crate::interp::State;
use crate::prelude::*;
use crate::runtime::shapes;

pub(super) struct AsyncGenerator;

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Send,
    Throw,
    Close,
}

/// Runs the generator to its next `yield`, passing on whatever it awaits before that.
pub(super) struct Advance {
    generator: Ref<Generator>,
    /// What to send or to raise first. Empty once it has started.
    opening: Slot,
    purpose: Purpose,
    is_done: Cell<bool>,
}

class!(Advance, "async_generator_asend", [generator, opening], natives: &[Advance::NATIVES]);

fn advance(
    thread: &mut Thread,
    generator: &Obj<Generator>,
    opening: Value,
    purpose: Purpose,
) -> PyResult<Ref<Advance>> {
    if let Some(hook) = thread.async_hooks[0]
        .given()
        .cloned()
        .filter(|_| generator.0.state.get() == State::Created)
    {
        protocol::call(thread, &hook, &[generator.into()])?;
    }
    Ok(Ref::new(Advance {
        generator: generator.to_ref(),
        opening: Slot::new(opening),
        purpose,
        is_done: Cell::new(false),
    }))
}

/// What `async for` awaits for its next item.
pub(crate) fn async_next(thread: &mut Thread, iterator: &Value) -> PyResult {
    if iterator.shape_id() == shapes::ASYNC_GENERATOR
        && let Some(generator) = iterator.downcast()
    {
        return AsyncGenerator::__anext__(thread, generator).map(Value::from);
    }
    let next = protocol::call_method(thread, iterator, intern!("__anext__"), &[])?;
    let complaint = || {
        format!(
            "'async for' received an invalid object from __anext__: {}",
            next.type_name()
        )
    };
    awaitable(thread, next.clone(), None)
        .map_err(|cause| Exc::TypeError.error(complaint()).caused_by(cause))
}

#[natives]
impl AsyncGenerator {
    fn __aiter__(this: &Value) -> Value {
        this.clone()
    }

    fn __anext__(thread: &mut Thread, this: &Obj<Generator>) -> PyResult<Ref<Advance>> {
        advance(thread, this, Value::NONE, Purpose::Send)
    }

    fn asend(thread: &mut Thread, this: &Obj<Generator>, value: &Value) -> PyResult<Ref<Advance>> {
        advance(thread, this, value.clone(), Purpose::Send)
    }

    fn athrow(
        thread: &mut Thread,
        this: &Obj<Generator>,
        exception: &Value,
        value: Option<&Value>,
        traceback: Maybe<&Value>,
    ) -> PyResult<Ref<Advance>> {
        let error = thrown(thread, exception, value, traceback)?;
        advance(thread, this, error.0.into(), Purpose::Throw)
    }

    fn aclose(thread: &mut Thread, this: &Obj<Generator>) -> PyResult<Ref<Advance>> {
        advance(
            thread,
            this,
            Exc::GeneratorExit.with_args([]).0.into(),
            Purpose::Close,
        )
    }
}

impl Advance {
    /// Gives the opening, if this is the first step.
    fn begin(&self) -> PyResult<Option<Value>> {
        let (opening, names) = (
            self.opening.take().filled(),
            [
                "__anext__()/asend()",
                "aclose()/athrow()",
                "aclose()/athrow()",
            ],
        );
        if self.is_done.get() {
            raise!(
                RuntimeError,
                "cannot reuse already awaited {}",
                names[self.purpose as usize]
            );
        } else if opening.is_some() && self.generator.0.is_advancing.replace(true) {
            self.is_done.set(true);
            raise!(
                RuntimeError,
                "{}asynchronous generator is already running",
                ["", "athrow(): ", "aclose(): "][self.purpose as usize]
            );
        }
        Ok(opening)
    }

    /// To whoever awaits this, the generator's item is a result, and only what the generator awaits is yielded.
    fn settle(&self, outcome: PyResult<Resumed>) -> PyResult<Resumed> {
        let is_closing = self.purpose == Purpose::Close;
        self.end(match outcome {
            Ok(Resumed::Yielded(_)) if self.generator.delegate().is_some() => return outcome,
            Ok(Resumed::Yielded(_)) if is_closing => {
                Err(Exc::RuntimeError.error("async generator ignored GeneratorExit"))
            }
            Ok(Resumed::Yielded(item)) => Ok(item),
            Ok(Resumed::Returned(_)) if is_closing => Err(Exc::StopIteration.with_args([])),
            Ok(Resumed::Returned(_)) => Err(Exc::StopAsyncIteration.with_args([])),
            Err(error) if is_closing && error.is(Exc::GeneratorExit) => {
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
        let opening = self.begin()?;
        match opening
            .as_ref()
            .and_then(Value::to_ref)
            .filter(|_| self.purpose != Purpose::Send)
        {
            Some(_) if self.generator.is_finished() => {
                self.end(Err(Exc::StopIteration.with_args([])))
            }
            Some(_) if !sent.is_none() => {
                self.end(Err(Exc::RuntimeError
                    .error("can't send non-None value to a just-started coroutine")))
            }
            Some(exception) => self.settle(self.generator.inject(thread, PyErr(exception), false)),
            None => self.settle(
                self.generator
                    .resume(thread, opening.filter(|_| sent.is_none()).unwrap_or(sent)),
            ),
        }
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
        self.resume(thread, value.clone()).and_then(signal)
    }

    fn throw(
        &self,
        thread: &mut Thread,
        exception: &Value,
        value: Option<&Value>,
        traceback: Maybe<&Value>,
    ) -> PyResult {
        let error = thrown(thread, exception, value, traceback)?;
        self.begin()
            .and_then(|_| self.settle(self.generator.inject(thread, error, true)))
            .and_then(signal)
    }

    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        if self.is_done.get() {
            return Ok(());
        }
        match self.throw(thread, &Exc::GeneratorExit.class().view(), None, None) {
            Ok(_) => raise!(RuntimeError, "coroutine ignored GeneratorExit"),
            Err(error)
                if [
                    Exc::StopIteration,
                    Exc::StopAsyncIteration,
                    Exc::GeneratorExit,
                ]
                .into_iter()
                .any(|end| error.is(end)) =>
            {
                Ok(())
            }
            Err(error) => Err(error),
        }
    }
}
