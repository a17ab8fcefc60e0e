//! The life of a thread, and the `_ThreadHandle` by which others wait for its end.

use std::cell::Cell;
use std::rc::Rc;

use minipy_vm::prelude::*;
use minipy_vm::runtime::{lock, poll, report};
use minipy_vm::{Global, Late};

use super::local;
use crate::support::mutex::Condition;
use crate::support::seconds::Seconds;
use crate::syscall::Deadline;

/// Room that a thread's stacks have whatever is asked for. It is reserved, not used.
fn least_stack() -> usize {
    const WANTED: usize = 16 << 20;
    const NEEDED: usize = 2 << 20;
    /// Under a `ulimit`, this many threads take one share of it.
    const THREADS: usize = 64;

    let share = minipy_vm::heap::share_of_address_space(THREADS * WANTED);
    (share / THREADS).next_multiple_of(NEEDED)
}

/// The threads that are at [`Stage::Running`], oldest first.
static UNFINISHED: Late<Vec<Rc<Life>>> = Late::new();
static RUNNING_COUNT: Global<Cell<usize>> = Global::new(Cell::new(0));

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    NotStarted,
    Running,
    Done,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Daemon,
    /// The program does not end before it does.
    Awaited,
}

#[derive(Default)]
struct Life {
    id: Cell<u64>,
    stage: Cell<Stage>,
    role: Cell<Role>,
    ended: Condition,
}

impl Life {
    fn begin(self: &Rc<Self>, id: u64, role: Role) {
        self.id.set(id);
        self.role.set(role);
        self.stage.set(Stage::Running);
        UNFINISHED.borrow_mut().push(self.clone());
    }

    fn finish(self: &Rc<Self>) {
        self.stage.set(Stage::Done);
        UNFINISHED
            .borrow_mut()
            .retain(|life| !Rc::ptr_eq(life, self));
        self.ended.notify_all();
    }

    fn is_current(&self) -> bool {
        self.id.get() == lock::current_id()
    }

    fn join(&self, thread: &mut Thread, deadline: Deadline) -> PyResult<()> {
        match self.stage.get() {
            Stage::NotStarted => raise!(RuntimeError, "thread not started"),
            Stage::Running if self.is_current() => {
                raise!(RuntimeError, "Cannot join current thread")
            }
            Stage::Running if lock::have_others_stopped() => {
                raise!(
                    PythonFinalizationError,
                    "cannot join thread at interpreter shutdown"
                )
            }
            _ => {}
        }
        while self.stage.get() == Stage::Running {
            if !self.ended.wait(thread, deadline)? {
                return Ok(());
            }
        }
        lock::await_exits();
        Ok(())
    }
}

/// The call that a thread makes.
pub struct Task {
    pub function: Value,
    pub args: Value,
    pub keywords: Option<Value>,
}

impl Task {
    fn run(self, thread: &mut Thread) {
        let outcome =
            protocol::call_unpacking(thread, &self.function, &self.args, self.keywords.as_ref());
        if let Err(error) = outcome
            && !error.is(Exc::SystemExit)
        {
            report::unraisable_about(
                thread,
                "Exception ignored in thread started by",
                &self.function,
                error,
            );
        }
    }
}

/// Whoever joins a thread may count on all that it held having been finalized.
pub fn release_belongings(thread: &mut Thread) {
    loop {
        local::release_all(thread);
        thread.context = Value::NONE;
        thread.event_loop = Value::NONE;
        if !poll::run_finalizers(thread) {
            return;
        }
    }
}

#[derive(Default)]
pub struct ThreadHandle(Rc<Life>);

class!(ThreadHandle, "_thread._ThreadHandle", [], natives: &[ThreadHandle::NATIVES], weakly_referable: false);

impl ThreadHandle {
    pub fn of_running(id: u64) -> Self {
        let handle = Self::default();
        handle.0.begin(id, Role::Daemon);
        handle
    }

    /// Gives the new thread's id.
    pub fn start(&self, parent: &Thread, task: Task, role: Role, stack: usize) -> PyResult<u64> {
        if self.0.stage.get() != Stage::NotStarted {
            raise!(RuntimeError, "thread already started");
        }

        let life = self.0.clone();
        let started = lock::spawn(parent, stack.max(least_stack()), move |thread| {
            RUNNING_COUNT.update(|count| count + 1);
            task.run(thread);
            release_belongings(thread);
            RUNNING_COUNT.update(|count| count - 1);
            life.finish();
        });

        // The new thread cannot run before this one lets go of the global lock.
        match started {
            Ok(id) => self.0.begin(id, role),
            Err(_) => self.0.finish(),
        }
        started
    }
}

#[natives]
impl ThreadHandle {
    /// Make a handle for a thread that has yet to start.
    fn __new__(class: Subclass<Self>) -> Ref<Self> {
        class.make(Self::default())
    }

    /// The thread's id, or 0 before it starts.
    #[getter]
    fn ident(&self) -> u64 {
        self.0.id.get()
    }

    /// Return whether the thread has ended.
    #[leaf]
    fn is_done(&self) -> bool {
        self.0.stage.get() == Stage::Done
    }

    /// Wait until the thread ends, or for at most timeout seconds.
    fn join(&self, thread: &mut Thread, timeout: Maybe<Seconds>) -> PyResult<()> {
        self.0
            .join(thread, Deadline::after(timeout.and_then(Seconds::duration)))
    }

    /// Count the thread as ended.
    fn _set_done(&self) -> PyResult<()> {
        if self.0.stage.get() == Stage::NotStarted {
            raise!(RuntimeError, "thread not started");
        }
        self.0.finish();
        Ok(())
    }

    /// Return the class and the thread's id.
    fn __repr__(&self) -> String {
        format!("<_thread._ThreadHandle object: ident={}>", self.ident())
    }
}

pub fn running_count() -> usize {
    RUNNING_COUNT.get()
}

pub fn join_awaited(thread: &mut Thread) {
    let next_awaited = || {
        let unfinished = UNFINISHED.borrow();
        let found = unfinished
            .iter()
            .find(|life| life.role.get() == Role::Awaited && !life.is_current());
        found.cloned()
    };
    while let Some(life) = next_awaited() {
        if let Err(error) = life.join(thread, Deadline::NEVER) {
            let message = "Exception ignored while joining a thread in _thread._shutdown()";
            report::unraisable(thread, message, Value::NONE, error);
            return;
        }
    }
}

/// For the child of a `fork`.
pub fn finish_others() {
    let unfinished = UNFINISHED.borrow().clone();
    for life in unfinished.iter().filter(|life| !life.is_current()) {
        life.finish();
    }
}
