//! `Future`. It shares its payload with `Task`, which is a subclass.

use std::cell::Cell;

use minipy_vm::heap::Anchor;
use minipy_vm::import;
use minipy_vm::prelude::*;

use super::awaiting::{Awaiters, Wait};
use super::running::Running;
use super::task::{self, Task};
use super::{ask, assigned, call_in_context, error_class, invalid_state};
use crate::modules::contextvars::Context;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum State {
    #[default]
    Pending,
    Cancelled,
    Finished,
}

#[derive(Default)]
pub struct Future {
    pub anchor: Anchor<Self>,
    /// Empty until `__init__` has run.
    event_loop: Slot,
    pub state: Cell<State>,
    result: Slot,
    exception: Slot,
    /// The exception's, from before those who wait began adding to it.
    traceback: Slot,
    /// Each has the context that it is to run in.
    callbacks: Guarded<Vec<(Value, Value)>>,
    pub cancel_message: Slot,
    /// The `CancelledError` that ended a task, for the first to ask.
    pub cancellation: Slot,
    /// Where it was made, if the loop is in debug mode.
    source_traceback: Slot,
    pub awaiters: Awaiters,
    /// It has been yielded by `await`, and no task has taken it up yet.
    pub is_blocking: Cell<bool>,
    pub has_unseen_exception: Cell<bool>,
    pub task: Option<Box<Task>>,
}

class!(Future, "_asyncio.Future",
    [event_loop, result, exception, traceback, callbacks, cancel_message, cancellation, source_traceback, awaiters, task],
    natives: &[Future::NATIVES, Subscriptable::NATIVES], subclassable: true, has_dict: true, needs_finalizer: may_complain);

/// Whether `__del__` could have anything to do.
fn may_complain(object: &Value) -> bool {
    let is_troubled =
        |future: &Obj<Future>| future.has_unseen_exception.get() || task::is_abandoned(future);
    !object.class().is_built_in || object.downcast().is_some_and(is_troubled)
}

impl Future {
    /// The value, if it is a `Future` or a `Task` whose methods no subclass can have changed.
    #[inline]
    pub fn plain(value: &Value) -> Option<&Obj<Self>> {
        value.downcast().filter(|_| value.class().is_built_in)
    }

    #[inline]
    pub fn is_pending(&self) -> bool {
        self.state.get() == State::Pending
    }

    fn expect_pending(&self, thread: &mut Thread) -> PyResult<()> {
        self.get_loop()?;
        if !self.is_pending() {
            return invalid_state(thread, "invalid state");
        }
        Ok(())
    }

    /// Leaves the pending state, and has the loop call the callbacks.
    fn settle(thread: &mut Thread, this: &Obj<Self>, state: State) -> PyResult<()> {
        this.state.set(state);
        for (callback, context) in std::mem::take(this.callbacks.get_mut(thread)) {
            this.call_soon(thread, &[callback, this.into(), context])?;
        }
        Ok(())
    }

    /// The values are a callback, its arguments and its context.
    pub fn call_soon(&self, thread: &mut Thread, values: &[Value]) -> PyResult<()> {
        call_in_context(thread, &self.get_loop()?, intern!("call_soon"), values)?;
        Ok(())
    }

    pub fn cancelled_error(&self, thread: &mut Thread) -> PyResult<PyErr> {
        if let Some(original) = self.cancellation.take().to_ref() {
            return Ok(PyErr(original));
        }
        let class = error_class(thread, "CancelledError")?;
        let arguments = match self._cancel_message().given() {
            Some(message) => Tuple::new([message.clone()]),
            None => Tuple::empty(),
        };
        Ok(PyErr(Ref::of_class(&class, Exception::new(arguments))))
    }

    /// Fails unless it has a result or an exception, which then counts as seen.
    #[inline]
    fn expect_outcome(&self, thread: &mut Thread, complaint: &str) -> PyResult<()> {
        match self.state.get() {
            State::Finished => {
                self.has_unseen_exception.set(false);
                Ok(())
            }
            State::Cancelled => Err(self.cancelled_error(thread)?),
            State::Pending if self.event_loop.is_empty() => {
                invalid_state(thread, "Future object is not initialized.")
            }
            State::Pending => invalid_state(thread, complaint),
        }
    }

    /// Gives the loop's exception handler these details, and where the future was made.
    pub fn complain(&self, thread: &mut Thread, details: &[(&str, Value)]) -> PyResult<()> {
        let origin = self.source_traceback.filled();
        let origin = origin.map(|stack| ("source_traceback", stack));
        let context = Dict::new();
        for (key, value) in details.iter().chain(&origin) {
            context.set(thread, &(*key).into(), value.clone())?;
        }
        let handle = intern!("call_exception_handler");
        protocol::call_method(thread, &self.get_loop()?, handle, &[context.into()])?;
        Ok(())
    }
}

#[natives]
impl Future {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        let is_task = class.0.is_subclass(task::class());
        class.make(Self {
            task: is_task.then(Box::default),
            ..Self::default()
        })
    }

    /// Make it a pending future of this event loop, or else of the current one.
    pub fn __init__(&self, thread: &mut Thread, #[keyword] r#loop: Maybe<&Value>) -> PyResult<()> {
        let event_loop = match r#loop {
            Some(given) => given.clone(),
            None => Running::get_event_loop(thread)?,
        };
        self.state.set(State::Pending);
        self.result.clear();
        self.exception.clear();
        self.traceback.clear();
        self.callbacks.get_mut(thread).clear();
        self.cancel_message.clear();
        self.cancellation.clear();
        self.source_traceback.clear();
        self.awaiters.clear();
        self.is_blocking.set(false);
        self.has_unseen_exception.set(false);
        self.event_loop.set(event_loop.clone());

        if ask(thread, &event_loop, intern!("get_debug"))? && !thread.is_ending {
            let stack = import::call_in(thread, "traceback", "extract_stack", &[])?;
            self.source_traceback.set(stack);
        }
        Ok(())
    }

    /// Return the event loop that it belongs to.
    #[leaf(reads)]
    pub fn get_loop(&self) -> PyResult {
        match self.event_loop.filled() {
            Some(event_loop) => Ok(event_loop),
            None => raise!(RuntimeError, "Future object is not initialized."),
        }
    }

    /// Return whether it has a result or an exception, or has been cancelled.
    #[leaf(reads)]
    fn done(&self) -> bool {
        !self.is_pending()
    }

    /// Return whether it has been cancelled.
    #[leaf(reads)]
    fn cancelled(&self) -> bool {
        self.state.get() == State::Cancelled
    }

    /// Return its result, or raise its exception, CancelledError, or InvalidStateError if it is not done.
    pub fn result(&self, thread: &mut Thread) -> PyResult {
        self.expect_outcome(thread, "Result is not set.")?;
        let Some(exception) = self.exception.to_ref::<Exception>() else {
            return Ok(self.result.filled().into());
        };
        exception
            .traceback
            .set(self.traceback.take().filled().into());
        Err(PyErr(exception))
    }

    /// Return its exception or None. Raise CancelledError, or InvalidStateError if it is not done.
    fn exception(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.expect_outcome(thread, "Exception is not set.")?;
        Ok(self.exception.filled())
    }

    /// Finish it with a result.
    pub fn set_result(thread: &mut Thread, this: &Obj<Self>, result: &Value) -> PyResult<()> {
        this.expect_pending(thread)?;
        this.result.set(result.clone());
        Self::settle(thread, this, State::Finished)
    }

    /// Finish it with an exception, or with an instance of an exception class.
    pub fn set_exception(thread: &mut Thread, this: &Obj<Self>, exception: &Value) -> PyResult<()> {
        this.expect_pending(thread)?;
        let mut exception = exception.clone();
        if Exception::is_class(&exception) {
            exception = protocol::call(thread, &exception, &[])?;
            this.expect_pending(thread)?;
        }
        let Some(mut error) = exception.to_ref().map(PyErr) else {
            raise!(TypeError, "invalid exception object")
        };
        if error.is(Exc::StopIteration) {
            let message =
                "StopIteration interacts badly with generators and cannot be raised into a Future";
            error = Exc::RuntimeError.error(message).caused_by(error);
        }

        this.traceback.set(error.0.__traceback__());
        this.exception.set(error.0.into());
        Self::settle(thread, this, State::Finished)?;
        this.has_unseen_exception.set(true);
        Ok(())
    }

    /// Cancel it unless it is done, and return whether that happened.
    pub fn cancel(
        thread: &mut Thread,
        this: &Obj<Self>,
        #[named] msg: Option<&Value>,
    ) -> PyResult<bool> {
        this.get_loop()?;
        this.has_unseen_exception.set(false);
        if !this.is_pending() {
            return Ok(false);
        }
        this.cancel_message.set_or_clear(msg);
        Self::settle(thread, this, State::Cancelled)?;
        Ok(true)
    }

    /// Have the loop call a function with the future once that is done, by default in a copy of the current context.
    #[leaf]
    pub fn add_done_callback(
        thread: &mut Thread,
        this: &Obj<Self>,
        r#fn: &Value,
        #[keyword] context: Option<&Value>,
    ) -> PyResult<()> {
        this.get_loop()?;
        let context = match context {
            Some(given) => given.clone(),
            None => Context::copy_of_current(thread).into(),
        };
        if !this.is_pending() {
            thread.leave_leaf()?;
            return this.call_soon(thread, &[r#fn.clone(), this.into(), context]);
        }

        let callbacks = this.callbacks.get_mut(thread);
        match callbacks.len() {
            // Most never get a second.
            0 => callbacks.try_reserve_exact(1)?,
            _ => callbacks.try_reserve(1)?,
        }
        callbacks.push((r#fn.clone(), context));
        Ok(())
    }

    /// Remove every callback that equals this one, and return how many there were.
    fn remove_done_callback(&self, thread: &mut Thread, r#fn: &Value) -> PyResult<usize> {
        self.get_loop()?;
        let callback_at = |thread: &Thread, index: usize| {
            let entry = self.callbacks.get(thread).get(index);
            entry.map(|(callback, _)| callback.clone())
        };
        let mut removed = 0;
        let mut index = 0;
        while let Some(callback) = callback_at(thread, index) {
            // Comparing may have changed the list.
            if protocol::equal(thread, &callback, r#fn)?
                && callback_at(thread, index).is_some_and(|now| now.is(&callback))
            {
                self.callbacks.get_mut(thread).remove(index);
                removed += 1;
            } else {
                index += 1;
            }
        }
        Ok(removed)
    }

    /// Return the CancelledError that stands for its cancellation.
    fn _make_cancelled_error(&self, thread: &mut Thread) -> PyResult<Ref<Exception>> {
        Ok(self.cancelled_error(thread)?.0)
    }

    #[leaf]
    fn __await__(this: &Obj<Self>) -> PyResult<Ref<Wait>> {
        this.get_loop()?;
        Ok(Wait::on(this))
    }

    #[leaf]
    fn __iter__(this: &Obj<Self>) -> PyResult<Ref<Wait>> {
        Self::__await__(this)
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        this.get_loop()?;
        import::call_in(
            thread,
            "asyncio.base_futures",
            "_future_repr",
            &[this.into()],
        )
    }

    /// Tell the loop of an exception that nobody has asked for.
    pub fn __del__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<()> {
        if !this.has_unseen_exception.replace(false) {
            return Ok(());
        }
        let message = format!("{} exception was never retrieved", this.own_class().name());
        let details = [
            ("message", message.into()),
            ("exception", this.exception.filled().into()),
            ("future", this.into()),
        ];
        this.complain(thread, &details)
    }

    /// 'PENDING', 'CANCELLED' or 'FINISHED'.
    #[getter]
    fn _state(&self) -> PyResult<Name<'static>> {
        self.get_loop()?;
        Ok(match self.state.get() {
            State::Pending => intern!("PENDING"),
            State::Cancelled => intern!("CANCELLED"),
            State::Finished => intern!("FINISHED"),
        })
    }

    /// Its event loop, or None.
    #[getter]
    fn _loop(&self) -> Option<Value> {
        self.event_loop.filled()
    }

    /// A list of its callbacks, each with its context, or None.
    #[getter]
    fn _callbacks(&self, thread: &Thread) -> PyResult<Option<Vec<Value>>> {
        self.get_loop()?;
        let pairs = Vec::from_iter(self.callbacks.get(thread).iter().cloned().map(Value::from));
        Ok((!pairs.is_empty()).then_some(pairs))
    }

    /// Its result, or None.
    #[getter]
    fn _result(&self) -> PyResult<Option<Value>> {
        self.get_loop()?;
        Ok(self.result.filled())
    }

    /// Its exception, or None.
    #[getter]
    fn _exception(&self) -> PyResult<Option<Value>> {
        self.get_loop()?;
        Ok(self.exception.filled())
    }

    /// Where it was made, if the loop was in debug mode.
    #[getter]
    fn _source_traceback(&self) -> Option<Value> {
        self.source_traceback.filled()
    }

    /// A frozenset of the futures that wait for it, or None.
    #[getter]
    fn _asyncio_awaited_by(&self, thread: &mut Thread) -> PyResult {
        self.awaiters.to_frozen_set(thread)
    }

    /// Whether it has been yielded by await, and no task has taken it up yet.
    #[getter]
    fn _asyncio_future_blocking(&self) -> bool {
        self.is_blocking.get()
    }

    #[setter]
    fn set__asyncio_future_blocking(
        &self,
        thread: &mut Thread,
        value: Option<&Value>,
    ) -> PyResult<()> {
        self.get_loop()?;
        self.is_blocking
            .set(protocol::truth(thread, assigned(value)?)?);
        Ok(())
    }

    /// Whether it has an exception that nobody has asked for.
    #[getter]
    fn _log_traceback(&self) -> bool {
        self.has_unseen_exception.get()
    }

    #[setter]
    fn set__log_traceback(&self, thread: &mut Thread, value: Option<&Value>) -> PyResult<()> {
        if protocol::truth(thread, assigned(value)?)? {
            raise!(ValueError, "_log_traceback can only be set to False");
        }
        self.has_unseen_exception.set(false);
        Ok(())
    }

    /// What it was cancelled with, or None.
    #[getter]
    pub fn _cancel_message(&self) -> Value {
        self.cancel_message.filled().into()
    }

    #[setter]
    fn set__cancel_message(&self, value: Option<&Value>) -> PyResult<()> {
        self.cancel_message.set(assigned(value)?.clone());
        Ok(())
    }
}
