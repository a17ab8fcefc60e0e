//! `Task`: the future of a coroutine, which it runs a [step](super::step) at a time.

use std::cell::Cell;

use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;
use minipy_vm::{Global, import};

use super::future::Future;
use super::{ask, assigned, running, step};
use crate::modules::contextvars::Context;

derived_class!(pub class, "_asyncio.Task", Future::class(), Methods::NATIVES);

/// What a task has beyond a future.
#[derive(Default)]
pub struct Task {
    pub coroutine: Slot,
    pub context: Slot,
    /// A string, or until that is asked for the number in "Task-N".
    name: Slot,
    /// The future that it waits for. While there is none, its next step is scheduled or running.
    pub awaited: Slot,
    /// Its next step throws `CancelledError` into the coroutine.
    pub must_cancel: Cell<bool>,
    cancel_requests: Cell<usize>,
    reports_abandonment: Cell<bool>,
    /// `all_tasks` finds it.
    pub is_registered: Cell<bool>,
}

traverse!(Task, [coroutine, context, name, awaited]);

impl Task {
    #[inline]
    pub fn of(future: &Future) -> PyResult<&Self> {
        match &future.task {
            Some(task) => Ok(task),
            None => raise!(TypeError, "a Task was expected, got a Future"),
        }
    }

    /// Passes a cancellation on to the future that it waits for, and tells whether that took it.
    pub fn cancel_awaited(&self, thread: &mut Thread, message: Value) -> PyResult<bool> {
        let Some(awaited) = self.awaited.filled() else {
            return Ok(false);
        };
        let answer = protocol::call_method(thread, &awaited, intern!("cancel"), &[message])?;
        protocol::truth(thread, &answer)
    }
}

/// Whether this is a task whose death would be worth a complaint.
pub fn is_abandoned(future: &Future) -> bool {
    let reports = |task: &Task| task.reports_abandonment.get();
    future.is_pending() && future.task.as_deref().is_some_and(reports)
}

fn is_coroutine(thread: &mut Thread, value: &Value) -> PyResult<bool> {
    if value.shape_id() == shapes::COROUTINE {
        return Ok(true);
    }
    let alone = std::slice::from_ref(value);
    let answer = import::call_in(thread, "asyncio.coroutines", "iscoroutine", alone)?;
    protocol::truth(thread, &answer)
}

fn next_number() -> Value {
    static UNNAMED: Global<Cell<u64>> = Global::new(Cell::new(0));
    UNNAMED.update(|count| count + 1);
    UNNAMED.get().into()
}

struct Methods;

#[natives]
impl Methods {
    /// Schedule a coroutine on an event loop. With eager_start, it runs at once until it first waits.
    #[defaults = "eager_start=False"]
    fn __init__(
        thread: &mut Thread,
        this: &Obj<Future>,
        #[named] coro: &Value,
        #[keyword] r#loop: Maybe<&Value>,
        #[keyword] name: Maybe<&Value>,
        #[keyword] context: Maybe<&Value>,
        #[keyword] eager_start: Option<bool>,
    ) -> PyResult<()> {
        let task = Task::of(this)?;
        this.__init__(thread, r#loop)?;
        if !is_coroutine(thread, coro)? {
            task.reports_abandonment.set(false);
            let found = protocol::repr(thread, coro)?;
            raise!(TypeError, "a coroutine was expected, got {found}");
        }

        task.coroutine.set(coro.clone());
        task.context.set(match context {
            Some(given) => given.clone(),
            None => Context::copy_of_current(thread).into(),
        });
        task.awaited.clear();
        task.must_cancel.set(false);
        task.cancel_requests.set(0);
        task.reports_abandonment.set(true);
        match name {
            Some(name) => Self::set_name(thread, this, name)?,
            None => task.name.set(next_number()),
        }

        if eager_start == Some(true) && ask(thread, &this.get_loop()?, intern!("is_running"))? {
            return step::start_eagerly(thread, this);
        }
        step::schedule(thread, this, None)?;
        running::register(this)
    }

    /// Have CancelledError thrown into the coroutine, which may catch it. Return False if the task is done.
    fn cancel(thread: &mut Thread, this: &Future, #[named] msg: Option<&Value>) -> PyResult<bool> {
        let task = Task::of(this)?;
        this.has_unseen_exception.set(false);
        if !this.is_pending() {
            return Ok(false);
        }
        task.cancel_requests.update(|count| count + 1);
        if !task.cancel_awaited(thread, msg.cloned().into())? {
            task.must_cancel.set(true);
            this.cancel_message.set_or_clear(msg);
        }
        Ok(true)
    }

    /// Return how many calls of cancel() have not been taken back.
    #[leaf(reads)]
    fn cancelling(this: &Future) -> PyResult<usize> {
        Ok(Task::of(this)?.cancel_requests.get())
    }

    /// Take back one call of cancel(), and return how many are left.
    #[leaf]
    fn uncancel(this: &Future) -> PyResult<usize> {
        let task = Task::of(this)?;
        if task.cancel_requests.get() == 1 {
            task.must_cancel.set(false);
        }
        task.cancel_requests.update(|count| count.saturating_sub(1));
        Ok(task.cancel_requests.get())
    }

    /// Raise RuntimeError, since only its coroutine finishes a task.
    fn set_result(_this: &Future, _result: &Value) -> PyResult {
        raise!(RuntimeError, "Task does not support set_result operation")
    }

    /// Raise RuntimeError, since only its coroutine finishes a task.
    fn set_exception(_this: &Future, _exception: &Value) -> PyResult {
        raise!(
            RuntimeError,
            "Task does not support set_exception operation"
        )
    }

    /// Return its coroutine, or None if that ended during an eager start.
    fn get_coro(this: &Future) -> PyResult<Option<Value>> {
        Ok(Task::of(this)?.coroutine.filled())
    }

    /// Return the context that its coroutine runs in.
    fn get_context(this: &Future) -> PyResult<Option<Value>> {
        Ok(Task::of(this)?.context.filled())
    }

    /// Return its name.
    fn get_name(this: &Future) -> PyResult<Option<Value>> {
        let name = &Task::of(this)?.name;
        if let Some(number) = name.get().small_int() {
            name.set(format!("Task-{number}").into());
        }
        Ok(name.filled())
    }

    /// Make str(value) its name.
    fn set_name(thread: &mut Thread, this: &Future, value: &Value) -> PyResult<()> {
        Task::of(this)?
            .name
            .set(protocol::str(thread, value)?.into());
        Ok(())
    }

    /// Return the frames where its coroutine is suspended, or those of the exception that ended it.
    fn get_stack(thread: &mut Thread, this: &Value, #[keyword] limit: Option<&Value>) -> PyResult {
        let arguments = [this.clone(), limit.cloned().into()];
        import::call_in(thread, "asyncio.base_tasks", "_task_get_stack", &arguments)
    }

    /// Print what get_stack() returns, as a traceback.
    fn print_stack(
        thread: &mut Thread,
        this: &Value,
        #[keyword] limit: Option<&Value>,
        #[keyword] file: Option<&Value>,
    ) -> PyResult {
        let arguments = [this.clone(), limit.cloned().into(), file.cloned().into()];
        import::call_in(
            thread,
            "asyncio.base_tasks",
            "_task_print_stack",
            &arguments,
        )
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Future>) -> PyResult {
        this.get_loop()?;
        import::call_in(thread, "asyncio.base_tasks", "_task_repr", &[this.into()])
    }

    /// Tell the loop if it never finished, or of an exception that nobody has asked for.
    fn __del__(thread: &mut Thread, this: &Obj<Future>) -> PyResult<()> {
        if is_abandoned(this) {
            let message = "Task was destroyed but it is pending!";
            this.complain(
                thread,
                &[("message", message.into()), ("task", this.into())],
            )?;
        }
        Future::__del__(thread, this)
    }

    /// Its coroutine, or None.
    #[getter]
    fn _coro(this: &Future) -> PyResult<Option<Value>> {
        Self::get_coro(this)
    }

    /// The future that it waits for, or None.
    #[getter]
    fn _fut_waiter(this: &Future) -> PyResult<Option<Value>> {
        Ok(Task::of(this)?.awaited.filled())
    }

    /// Whether its next step throws CancelledError into the coroutine.
    #[getter]
    fn _must_cancel(this: &Future) -> PyResult<bool> {
        Ok(Task::of(this)?.must_cancel.get())
    }

    /// Whether the loop is told if it dies unfinished.
    #[getter]
    fn _log_destroy_pending(this: &Future) -> PyResult<bool> {
        Ok(Task::of(this)?.reports_abandonment.get())
    }

    #[setter]
    fn set__log_destroy_pending(
        thread: &mut Thread,
        this: &Future,
        value: Option<&Value>,
    ) -> PyResult<()> {
        let reports = protocol::truth(thread, assigned(value)?)?;
        Task::of(this)?.reports_abandonment.set(reports);
        Ok(())
    }
}
