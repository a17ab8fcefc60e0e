//! `_threads`: the locks, the starting of threads and their own storage, under `_thread`.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use minipy_vm::prelude::*;
use minipy_vm::{Global, runtime::lock, runtime::poll, runtime::report};

pub fn module() -> Namespace {
    Namespace::new("_thread")
        .functions(Threads::NATIVES)
        .classes([Lock::class(), RLock::class(), Local::class()])
        .value("TIMEOUT_MAX", MAX_TIMEOUT)
}

const MAX_TIMEOUT: f64 = 9_223_372_036.0;
/// How long a wait may keep a signal from being seen.
const NAP: Duration = Duration::from_millis(50);
/// Room that a thread's stacks have whatever is asked for. It is reserved, not used.
const LEAST_STACK: usize = 16 << 20;

#[derive(Default)]
struct Lock {
    is_held: Mutex<bool>,
    released: Condvar,
}

#[derive(Default)]
struct RLock {
    lock: Lock,
    owner: Cell<u64>,
    depth: Cell<u64>,
}

/// Its number among all locals, and the arguments that it was made with.
struct Local(u64, Value, Value);

class!(Lock, "_thread.lock", [], natives: &[Lock::NATIVES]);
class!(RLock, "_thread.RLock", [], natives: &[RLock::NATIVES], subclassable: true);
class!(Local, "_thread._local", [1, 2], natives: &[Local::NATIVES], subclassable: true, has_dict: true);

impl Lock {
    fn take(&self, patience: Duration) -> bool {
        let mut is_held = self.is_held.lock().unwrap_or_else(PoisonError::into_inner);
        if !patience.is_zero() {
            is_held = self
                .released
                .wait_timeout_while(is_held, patience, |is_held| *is_held)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        !std::mem::replace(&mut is_held, true)
    }

    fn set_free(&self) -> bool {
        std::mem::replace(
            &mut *self.is_held.lock().unwrap_or_else(PoisonError::into_inner),
            false,
        )
    }
}

#[natives]
impl Lock {
    fn __new__(class: Subclass<Self>) -> Ref<Self> {
        class.make(Self::default())
    }

    #[named]
    fn acquire(
        thread: &mut Thread,
        this: &Self,
        blocking: Option<bool>,
        timeout: Option<f64>,
    ) -> PyResult<bool> {
        let limit = match (blocking, timeout.filter(|&timeout| timeout != -1.0)) {
            (Some(false), None) => 0.0,
            (Some(false), _) => raise!(
                ValueError,
                "can't specify a timeout for a non-blocking call"
            ),
            (_, Some(timeout)) if timeout > MAX_TIMEOUT => {
                raise!(OverflowError, "timeout value is too large")
            }
            (_, timeout) => timeout.unwrap_or(MAX_TIMEOUT),
        };
        let Ok(limit) = Duration::try_from_secs_f64(limit) else {
            raise!(ValueError, "timeout value must be a non-negative number")
        };
        if this.take(Duration::ZERO) {
            return Ok(true);
        }
        let start = Instant::now();
        while let Some(rest) = limit.checked_sub(start.elapsed()) {
            if thread.blocking(|| this.take(rest.min(NAP))) {
                return Ok(true);
            }
            poll::service(thread)?;
        }
        Ok(false)
    }

    fn release(&self) -> PyResult<()> {
        if !self.set_free() {
            raise!(RuntimeError, "release unlocked lock");
        }
        self.released.notify_one();
        Ok(())
    }

    fn locked(&self) -> bool {
        *self.is_held.lock().unwrap_or_else(PoisonError::into_inner)
    }
    fn __enter__(&self, thread: &mut Thread) -> PyResult<bool> {
        Self::acquire(thread, self, None, None)
    }
    fn __exit__(&self, _details: &[Value]) -> PyResult<()> {
        self.release()
    }
    fn _at_fork_reinit(&self) {
        self.set_free();
    }
    fn __repr__(this: &Obj<Self>) -> String {
        format!(
            "<{}locked _thread.lock object at {:#x}>",
            if this.locked() { "" } else { "un" },
            this.address()
        )
    }
}

#[natives]
impl RLock {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    #[named]
    fn acquire(
        thread: &mut Thread,
        this: &Self,
        blocking: Option<bool>,
        timeout: Option<f64>,
    ) -> PyResult<bool> {
        let is_ours = this._is_owned() || Lock::acquire(thread, &this.lock, blocking, timeout)?;
        if is_ours {
            this.owner.set(lock::current_id());
            this.depth.update(|depth| depth + 1);
        }
        Ok(is_ours)
    }

    fn release(&self) -> PyResult<()> {
        if self._recursion_count() > 1 {
            Ok(()).inspect(|()| self.depth.update(|depth| depth - 1))
        } else {
            self._release_save().map(drop)
        }
    }

    fn _release_save(&self) -> PyResult<u64> {
        if !self._is_owned() {
            raise!(RuntimeError, "cannot release un-acquired lock");
        }
        self.owner.set(0);
        self.lock.release().map(|()| self.depth.take())
    }

    fn _acquire_restore(&self, thread: &mut Thread, depth: i64) -> PyResult<()> {
        self.__enter__(thread).map(|_| self.depth.set(depth as u64))
    }
    fn _is_owned(&self) -> bool {
        self.owner.get() == lock::current_id()
    }
    fn _recursion_count(&self) -> u64 {
        if self._is_owned() {
            self.depth.get()
        } else {
            0
        }
    }
    fn locked(&self) -> bool {
        self.lock.locked()
    }
    fn __enter__(&self, thread: &mut Thread) -> PyResult<bool> {
        Self::acquire(thread, self, None, None)
    }
    fn __exit__(&self, _details: &[Value]) -> PyResult<()> {
        self.release()
    }

    fn _at_fork_reinit(&self) {
        self.lock.set_free();
        self.owner.set(0);
        self.depth.set(0);
    }

    fn __repr__(this: &Obj<Self>) -> String {
        let (prefix, name) = (
            if this.locked() { "" } else { "un" },
            this.view().type_name(),
        );
        format!(
            "<{prefix}locked {name} object owner={} count={} at {:#x}>",
            this.owner.get(),
            this.depth.get(),
            this.address()
        )
    }
}

impl Local {
    /// Gives the object this thread's attributes, and tells whether they are new.
    fn attach(thread: &mut Thread, this: &Obj<Self>) -> bool {
        let is_new = !thread.locals.contains_key(&this.0);
        thread
            .locals
            .entry(this.0)
            .or_insert_with(|| Dict::new().into())
            .to_ref()
            .into_iter()
            .for_each(|own| this.view().set_attribute_dict(own));
        is_new
    }

    fn prepare(thread: &mut Thread, this: &Obj<Self>, name: &Value) -> PyResult<Name> {
        if Self::attach(thread, this) && !this.view().class().is_built_in {
            let init = protocol::default_get_attr(thread, &this.view(), intern!("__init__"))?;
            protocol::call_unpacking(thread, &init, &this.1, Some(&this.2))?;
            Self::attach(thread, this);
        }
        protocol::attribute_name(name)
    }
}

#[natives]
impl Local {
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> Ref<Self> {
        static COUNT: Global<Cell<u64>> = Global::new(Cell::new(0));
        let local = class.make(Self(
            COUNT.replace(COUNT.get() + 1),
            Tuple::new(args.to_vec()).into(),
            keywords.to_dict(thread).into(),
        ));
        Self::attach(thread, &local);
        local
    }

    fn __getattribute__(thread: &mut Thread, this: &Obj<Self>, name: &Value) -> PyResult {
        Self::prepare(thread, this, name)
            .and_then(|name| protocol::default_get_attr(thread, &this.view(), name))
    }

    fn __setattr__(
        thread: &mut Thread,
        this: &Obj<Self>,
        name: &Value,
        value: Option<&Value>,
    ) -> PyResult<()> {
        Self::prepare(thread, this, name)
            .and_then(|name| protocol::default_set_attr(thread, &this.view(), name, value.cloned()))
    }

    fn __delattr__(thread: &mut Thread, this: &Obj<Self>, name: &Value) -> PyResult<()> {
        Self::__setattr__(thread, this, name, None)
    }
}

struct Threads;

#[natives]
impl Threads {
    #[leaf]
    fn get_ident() -> u64 {
        lock::current_id()
    }
    fn allocate_lock() -> Ref<Lock> {
        Ref::new(Lock::default())
    }
    fn _count(thread: &Thread) -> usize {
        lock::innermost_frames(thread).len() - 1
    }

    fn get_native_id() -> i32 {
        // SAFETY: the call has no preconditions.
        unsafe { libc::gettid() }
    }

    /// `finish` is called once the thread's own storage has been released.
    fn _start(thread: &Thread, function: &Value, finish: &Value, stack: i64) -> PyResult<u64> {
        let (function, finish) = (function.clone(), finish.clone());
        lock::spawn(thread, (stack as usize).max(LEAST_STACK), move |thread| {
            for step in [function, finish] {
                match protocol::call(thread, &step, &[]) {
                    Err(error) if !error.is(Exc::SystemExit) => report::unraisable(
                        thread,
                        "Exception ignored in thread started by",
                        step,
                        error,
                    ),
                    _ => drop(step),
                }
                drop(std::mem::take(&mut thread.locals));
                poll::run_finalizers(thread);
            }
        })
    }
}
