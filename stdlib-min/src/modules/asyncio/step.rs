//! A task's step: running its coroutine until that waits or ends, and arranging for the next step.

use minipy_vm::prelude::*;

use super::awaiting::Awaiters;
use super::future::Future;
use super::running::{self, Running};
use super::task::{self, Task};
use super::{call_in_context, invalid_state, is_cancellation};
use crate::modules::contextvars::Context;
use crate::support::library::Kept;

/// The callback that the loop runs a step by.
struct Step {
    task: Ref<Future>,
    /// What to throw into the coroutine.
    exception: Option<Ref<Exception>>,
}

class!(Step, "_asyncio.TaskStepMethWrapper", [task, exception], natives: &[Step::NATIVES]);

#[natives]
impl Step {
    /// Run the step.
    fn __call__(&self, thread: &mut Thread) -> PyResult<()> {
        run(thread, &self.task, self.exception.clone().map(PyErr))
    }

    /// The task.
    #[getter]
    fn __self__(&self) -> Ref<Future> {
        self.task.clone()
    }
}

struct Wakeup;

#[natives]
impl Wakeup {
    /// Run the task's next step, now that the future which it waits for is done.
    fn task_wakeup(thread: &mut Thread, this: &Obj<Future>, future: &Value) -> PyResult<()> {
        Awaiters::future_discard_from_awaited_by(thread, future, &this.view())?;
        let outcome = match Future::plain(future) {
            Some(future) => future.result(thread),
            None => protocol::call_method(thread, future, intern!("result"), &[]),
        };
        run(thread, this, outcome.err())
    }
}

fn wakeup_of(task: &Obj<Future>) -> Value {
    static METHOD: Kept = Kept::new();
    let method = METHOD.get_or_init(|| Native::method(&Wakeup::NATIVES[0], task::class()).into());
    Method::bind(method.clone(), task.into())
}

pub fn schedule(thread: &mut Thread, this: &Obj<Future>, error: Option<PyErr>) -> PyResult<()> {
    let step = Ref::new(Step {
        task: this.to_ref(),
        exception: error.map(|error| error.0),
    });
    let context = Task::of(this)?.context.filled().into();
    this.call_soon(thread, &[step.into(), context])
}

fn run(thread: &mut Thread, this: &Obj<Future>, error: Option<PyErr>) -> PyResult<()> {
    let event_loop = this.get_loop()?;
    Running::_enter_task(thread, &event_loop, &this.view())?;
    let outcome = advance(thread, this, error);
    match Running::_leave_task(thread, &event_loop, &this.view()) {
        Ok(()) => outcome,
        Err(error) => Err(error.after(outcome)),
    }
}

/// Runs the first step inside the step of whichever task is making this one.
pub fn start_eagerly(thread: &mut Thread, this: &Obj<Future>) -> PyResult<()> {
    let task = Task::of(this)?;
    let Some(context) = task.context.to_ref::<Context>() else {
        raise!(TypeError, "an instance of Context was expected")
    };
    let event_loop = this.get_loop()?;
    running::register(this)?;

    let outer = Running::_swap_current_task(thread, &event_loop, &this.view())?;
    let outcome = Context::within(thread, &context, |thread| advance(thread, this, None));
    Running::_swap_current_task(thread, &event_loop, &outer)?;

    if !this.is_pending() {
        task.coroutine.clear();
    }
    outcome
}

fn advance(thread: &mut Thread, this: &Obj<Future>, mut error: Option<PyErr>) -> PyResult<()> {
    let task = Task::of(this)?;
    if !this.is_pending() {
        let task = protocol::repr(thread, &this.view())?;
        let error = protocol::repr(thread, &error.map(|error| error.0).into())?;
        return invalid_state(thread, text!("__step(): already done: {task} {error}"));
    }
    if task.must_cancel.replace(false) {
        error = match error {
            Some(error) if is_cancellation(thread, &error)? => Some(error),
            _ => Some(this.cancelled_error(thread)?),
        };
    }
    task.awaited.clear();

    let Some(coroutine) = task.coroutine.filled() else {
        raise!(RuntimeError, "uninitialized Task object")
    };
    match resume(thread, &coroutine, error) {
        Ok(Resumed::Yielded(awaited)) => wait_for(thread, this, &awaited),
        Ok(Resumed::Returned(_)) if task.must_cancel.replace(false) => {
            Future::cancel(thread, this, Some(&this._cancel_message())).map(drop)
        }
        Ok(Resumed::Returned(result)) => Future::set_result(thread, this, &result),
        Err(error) => fail(thread, this, error),
    }
}

fn resume(thread: &mut Thread, coroutine: &Value, error: Option<PyErr>) -> PyResult<Resumed> {
    let (method, argument) = match (error, coroutine.downcast::<Generator>()) {
        (None, Some(generator)) => return generator.resume(thread, Value::NONE),
        (None, None) => (intern!("send"), Value::NONE),
        (Some(error), _) => (intern!("throw"), error.0.into()),
    };
    Resumed::of(protocol::call_method(
        thread,
        coroutine,
        method,
        &[argument],
    ))
}

fn fail(thread: &mut Thread, this: &Obj<Future>, error: PyErr) -> PyResult<()> {
    if is_cancellation(thread, &error)? {
        this.cancellation.set(error.0.into());
        return Future::cancel(thread, this, None).map(drop);
    }
    Future::set_exception(thread, this, error.0.as_value())?;
    if error.is(Exc::KeyboardInterrupt) || error.is(Exc::SystemExit) {
        return Err(error);
    }
    Ok(())
}

/// What a coroutine can do wrong in yielding to its task.
#[derive(Clone, Copy)]
enum Mistake {
    Itself,
    OtherLoop,
    BareFuture,
    BareGenerator,
    NoFuture,
}

/// Arranges for the next step to follow whatever the coroutine has yielded.
fn wait_for(thread: &mut Thread, this: &Obj<Future>, awaited: &Value) -> PyResult<()> {
    if awaited.is_none() {
        return schedule(thread, this, None);
    }
    if let Some(mistake) = find_mistake(thread, this, awaited)? {
        let message = describe(thread, mistake, &this.view(), awaited)?;
        return schedule(thread, this, Some(Exc::RuntimeError.error(message)));
    }

    let task = Task::of(this)?;
    let wakeup = wakeup_of(this);
    let context = task.context.filled().into();
    Awaiters::future_add_to_awaited_by(thread, awaited, &this.view())?;
    if let Some(future) = Future::plain(awaited) {
        future.is_blocking.set(false);
        Future::add_done_callback(thread, future, &wakeup, Some(&context))?;
    } else {
        let flag = intern!("_asyncio_future_blocking");
        protocol::set_attr(thread, awaited, flag, Some(Value::FALSE))?;
        call_in_context(
            thread,
            awaited,
            intern!("add_done_callback"),
            &[wakeup, context],
        )?;
    }

    task.awaited.set(awaited.clone());
    if task.must_cancel.get() && task.cancel_awaited(thread, this._cancel_message())? {
        task.must_cancel.set(false);
    }
    Ok(())
}

fn find_mistake(
    thread: &mut Thread,
    this: &Obj<Future>,
    awaited: &Value,
) -> PyResult<Option<Mistake>> {
    if awaited.is(&this.view()) {
        return Ok(Some(Mistake::Itself));
    }
    let is_blocking = match Future::plain(awaited) {
        Some(future) => future.is_blocking.get(),
        None => match protocol::find_attr(thread, awaited, intern!("_asyncio_future_blocking"))? {
            Some(flag) if !flag.is_none() => protocol::truth(thread, &flag)?,
            _ if awaited.is_exactly::<Generator>() => return Ok(Some(Mistake::BareGenerator)),
            _ => return Ok(Some(Mistake::NoFuture)),
        },
    };
    if !running::loop_of(thread, awaited)?.is(&this.get_loop()?) {
        return Ok(Some(Mistake::OtherLoop));
    }
    Ok((!is_blocking).then_some(Mistake::BareFuture))
}

fn describe(
    thread: &mut Thread,
    mistake: Mistake,
    task: &Value,
    awaited: &Value,
) -> PyResult<TextBuf> {
    let task = protocol::repr(thread, task)?;
    let awaited = protocol::repr(thread, awaited)?;
    let bare = "yield was used instead of yield from";
    Ok(match mistake {
        Mistake::Itself => text!("Task cannot await on itself: {task}"),
        Mistake::OtherLoop => {
            text!("Task {task} got Future {awaited} attached to a different loop")
        }
        Mistake::BareFuture => text!("{bare} in task {task} with {awaited}"),
        Mistake::BareGenerator => text!("{bare} for generator in task {task} with {awaited}"),
        Mistake::NoFuture => text!("Task got bad yield: {awaited}"),
    })
}
