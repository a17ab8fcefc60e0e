//! Each thread's running loop, each loop's running task, and the tasks that are alive.

use std::rc::Rc;

use hashbrown::HashMap;
use minipy_vm::heap::Link;
use minipy_vm::prelude::*;
use minipy_vm::{Late, import};

use super::ask;
use super::future::Future;
use super::task::Task;
use crate::support::library::Kept;

/// By the bits of a loop, the task that it is running, and the loop so that its bits are not reused.
static CURRENT: Late<HashMap<u64, (Value, Value)>> = Late::new();

/// Leads to each registered `Task`, and to others that have yet to be swept out.
static TASKS: Late<Vec<Rc<Link<Future>>>> = Late::new();

fn is_wanted(future: &Future) -> bool {
    future.is_pending() && Task::of(future).is_ok_and(|task| task.is_registered.get())
}

pub fn register(future: &Obj<Future>) -> PyResult<()> {
    Task::of(future)?.is_registered.set(true);
    let mut tasks = TASKS.borrow_mut();
    // The list is about to grow, so sweeping it adds only a constant to each insertion.
    if tasks.len() == tasks.capacity() {
        tasks.retain(|link| link.get().is_some_and(|task| is_wanted(&task)));
        let room = tasks.len() + 1;
        tasks.try_reserve(room)?;
    }
    tasks.push(future.anchor.link(future).clone());
    Ok(())
}

/// A `WeakSet` of the registered tasks that are of a program's own kind.
fn foreign_tasks(thread: &mut Thread) -> PyResult {
    static SET: Kept = Kept::new();
    SET.get_or_make(thread, |thread| {
        import::call_in(thread, "weakref", "WeakSet", &[])
    })
}

/// The set of those that are in their eager start.
fn eager_tasks() -> Value {
    static SET: Kept = Kept::new();
    SET.get_or_init(|| Ref::new(Set::empty()).into()).clone()
}

fn set_registered(thread: &mut Thread, task: &Value, set: Value, is_in: bool) -> PyResult<()> {
    let native = task.downcast::<Future>();
    match native.and_then(|future| Some((future, future.task.as_ref()?))) {
        Some((future, _)) if is_in => register(future)?,
        Some((_, task)) => task.is_registered.set(false),
        None => {
            let method = if is_in {
                intern!("add")
            } else {
                intern!("discard")
            };
            protocol::call_method(thread, &set, method, std::slice::from_ref(task))?;
        }
    }
    Ok(())
}

/// The loop of any kind of future.
pub fn loop_of(thread: &mut Thread, future: &Value) -> PyResult {
    if let Some(future) = Future::plain(future) {
        return future.get_loop();
    }
    match protocol::find_attr(thread, future, intern!("get_loop"))? {
        Some(get_loop) => protocol::call(thread, &get_loop, &[]),
        None => protocol::get_attr(thread, future, intern!("_loop")),
    }
}

fn current_task_of(event_loop: &Value) -> Value {
    let current = CURRENT.borrow();
    current
        .get(&event_loop.bits())
        .map(|(task, _)| task.clone())
        .into()
}

/// Gives the task that was current.
#[inline]
fn replace_current_task(event_loop: &Value, task: &Value) -> Value {
    let mut current = CURRENT.borrow_mut();
    let old = match task.given() {
        Some(task) => current.insert(event_loop.bits(), (task.clone(), event_loop.clone())),
        None => current.remove(&event_loop.bits()),
    };
    old.map(|(task, _)| task).into()
}

#[inline]
fn expect_running(thread: &mut Thread, event_loop: &Value) -> PyResult<()> {
    if !thread.event_loop.is(event_loop) {
        let event_loop = protocol::repr(thread, event_loop)?;
        raise!(RuntimeError, "{event_loop} is not the running loop");
    }
    Ok(())
}

fn or_running(thread: &Thread, event_loop: Option<&Value>) -> PyResult {
    event_loop.map_or_else(
        || Running::get_running_loop(thread),
        |given| Ok(given.clone()),
    )
}

pub struct Running;

#[natives]
impl Running {
    /// Return the event loop that this thread is running, or None.
    #[leaf]
    fn _get_running_loop(thread: &Thread) -> Value {
        thread.event_loop.clone()
    }

    /// Record which event loop this thread is running, or with None that it runs none.
    fn _set_running_loop(thread: &mut Thread, r#loop: &Value) {
        thread.event_loop = r#loop.clone();
    }

    /// Return the event loop that this thread is running, or raise RuntimeError.
    #[leaf]
    fn get_running_loop(thread: &Thread) -> PyResult {
        match thread.event_loop.given() {
            Some(event_loop) => Ok(event_loop.clone()),
            None => raise!(RuntimeError, "no running event loop"),
        }
    }

    /// Return the event loop that this thread is running, or else the one that has been set for it.
    #[leaf]
    pub fn get_event_loop(thread: &mut Thread) -> PyResult {
        if let Some(event_loop) = thread.event_loop.given() {
            return Ok(event_loop.clone());
        }
        thread.leave_leaf()?;
        let policy = import::call_in(thread, "asyncio.events", "_get_event_loop_policy", &[])?;
        protocol::call_method(thread, &policy, intern!("get_event_loop"), &[])
    }

    /// Return the task that a loop is running, or None. The default is this thread's loop.
    #[leaf]
    fn current_task(thread: &Thread, #[named] r#loop: Maybe<&Value>) -> PyResult {
        Ok(current_task_of(&or_running(thread, r#loop)?))
    }

    /// Return the set of a loop's unfinished tasks. The default is this thread's loop.
    fn all_tasks(thread: &mut Thread, #[named] r#loop: Maybe<&Value>) -> PyResult {
        let event_loop = or_running(thread, r#loop)?;
        let mut candidates = protocol::collect(thread, &eager_tasks())?;
        let foreign = foreign_tasks(thread)?;
        candidates.extend(protocol::collect(thread, &foreign)?);
        let native = Vec::from_iter(TASKS.borrow().iter().filter_map(|link| link.get()));
        candidates.extend(
            native
                .into_iter()
                .filter(|task| is_wanted(task))
                .map(Value::from),
        );

        let tasks = Ref::new(Set::empty());
        for task in candidates {
            if !ask(thread, &task, intern!("done"))? && loop_of(thread, &task)?.is(&event_loop) {
                tasks.insert(thread, &task)?;
            }
        }
        Ok(tasks.into())
    }

    /// Make a task the running loop's current one. There must be no other.
    #[named]
    pub fn _enter_task(thread: &mut Thread, r#loop: &Value, task: &Value) -> PyResult<()> {
        expect_running(thread, r#loop)?;
        let other = replace_current_task(r#loop, task);
        if !other.is_none() {
            replace_current_task(r#loop, &other);
            let task = protocol::repr(thread, task)?;
            let other = protocol::repr(thread, &other)?;
            raise!(
                RuntimeError,
                "Cannot enter into task {task} while another task {other} is being executed."
            );
        }
        Ok(())
    }

    /// Leave the running loop without a current task. This must be the one that it has.
    #[named]
    pub fn _leave_task(thread: &mut Thread, r#loop: &Value, task: &Value) -> PyResult<()> {
        expect_running(thread, r#loop)?;
        let entered = replace_current_task(r#loop, &Value::NONE);
        if !entered.is(task) {
            replace_current_task(r#loop, &entered);
            let task = protocol::repr(thread, task)?;
            let entered = protocol::repr(thread, &entered)?;
            raise!(
                RuntimeError,
                "Invalid attempt to leave task {task} while task {entered} is entered."
            );
        }
        Ok(())
    }

    /// Make a task or None the running loop's current one, and return what was.
    #[named]
    pub fn _swap_current_task(thread: &mut Thread, r#loop: &Value, task: &Value) -> PyResult {
        expect_running(thread, r#loop)?;
        Ok(replace_current_task(r#loop, task))
    }

    /// Let all_tasks() find a task for as long as it lives.
    fn _register_task(thread: &mut Thread, #[named] task: &Value) -> PyResult<()> {
        let set = foreign_tasks(thread)?;
        set_registered(thread, task, set, true)
    }

    /// Undo _register_task().
    fn _unregister_task(thread: &mut Thread, #[named] task: &Value) -> PyResult<()> {
        let set = foreign_tasks(thread)?;
        set_registered(thread, task, set, false)
    }

    /// Let all_tasks() find a task during its eager start.
    fn _register_eager_task(thread: &mut Thread, #[named] task: &Value) -> PyResult<()> {
        set_registered(thread, task, eager_tasks(), true)
    }

    /// Undo _register_eager_task().
    fn _unregister_eager_task(thread: &mut Thread, #[named] task: &Value) -> PyResult<()> {
        set_registered(thread, task, eager_tasks(), false)
    }
}
