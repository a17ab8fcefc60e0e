//! `_multiprocessing`: the semaphore beneath all of the locks and queues of `multiprocessing`.

use std::cell::Cell;
use std::ffi::CString;
use std::time::Duration;

use minipy_vm::prelude::*;
use minipy_vm::runtime::lock::current_id;
use rustix::io::Errno;

use crate::syscall::semaphore::Semaphore;
use crate::syscall::{self, Deadline};

/// The kind of lock that its owner may take again. The other kind is a plain semaphore.
const RECURSIVE: i32 = 0;
const PLAIN: i32 = 1;

pub fn module() -> Namespace {
    Namespace::new("_multiprocessing")
        .functions(Multiprocessing::NATIVES)
        .classes([SemLock::class()])
        .value("SEM_VALUE_MAX", i32::MAX)
        .value("flags", Dict::new())
}

fn c_name(name: &str) -> PyResult<CString> {
    CString::new(name).map_err(|_| Exc::ValueError.error("embedded null character"))
}

struct Multiprocessing;

#[natives]
impl Multiprocessing {
    /// Remove the name of a semaphore.
    fn sem_unlink(name: &str) -> PyResult<()> {
        Ok(Semaphore::unlink(&c_name(name)?)?)
    }
}

pub struct SemLock {
    semaphore: Semaphore,
    kind: i32,
    highest_value: i32,
    /// Absent once it has been unlinked.
    name: Option<String>,
    /// How many more times this process has acquired it than released it.
    count: Cell<i64>,
    last_taker: Cell<u64>,
}

class!(SemLock, "_multiprocessing.SemLock", [], natives: &[SemLock::NATIVES], subclassable: true);

impl SemLock {
    fn new(semaphore: Semaphore, kind: i32, highest_value: i32, name: Option<&str>) -> Self {
        Self {
            semaphore,
            kind,
            highest_value,
            name: name.map(String::from),
            count: Cell::new(0),
            last_taker: Cell::new(0),
        }
    }

    fn wait(&self, thread: &mut Thread, seconds: Option<f64>) -> PyResult<bool> {
        let to_duration = |seconds: f64| Duration::try_from_secs_f64(seconds.max(0.0)).ok();
        let deadline = Deadline::after(seconds.and_then(to_duration));
        let semaphore = &self.semaphore;
        match syscall::try_call(thread, || semaphore.wait(deadline.time_left()))? {
            Ok(()) => Ok(true),
            Err(Errno::TIMEDOUT) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}

#[natives]
impl SemLock {
    /// Make a semaphore that has a name, which `unlink` removes at once.
    #[named]
    fn __new__(
        class: Subclass<Self>,
        kind: i32,
        value: i32,
        maxvalue: i32,
        name: &str,
        unlink: bool,
    ) -> PyResult<Ref<Self>> {
        if kind != RECURSIVE && kind != PLAIN {
            raise!(ValueError, "unrecognized kind");
        }
        let c_name = c_name(name)?;
        let semaphore = Semaphore::create(&c_name, value.cast_unsigned())?;
        if unlink {
            Semaphore::unlink(&c_name)?;
        }
        let name = (!unlink).then_some(name);
        Ok(class.make(Self::new(semaphore, kind, maxvalue, name)))
    }

    /// Open the semaphore that another process has made.
    #[classmethod]
    fn _rebuild(
        class: Subclass<Self>,
        _handle: &Value,
        kind: i32,
        maxvalue: i32,
        name: &str,
    ) -> PyResult<Ref<Self>> {
        let semaphore = Semaphore::open(&c_name(name)?)?;
        Ok(class.make(Self::new(semaphore, kind, maxvalue, Some(name))))
    }

    /// Take it, waiting as long as the arguments allow, and return whether that worked.
    #[named]
    #[defaults = "block=True"]
    fn acquire(
        &self,
        thread: &mut Thread,
        block: Option<bool>,
        timeout: Maybe<f64>,
    ) -> PyResult<bool> {
        let is_taken = (self.kind == RECURSIVE && self._is_mine())
            || self.semaphore.try_wait()
            || (block != Some(false) && self.wait(thread, timeout)?);
        if is_taken {
            self.count.update(|count| count + 1);
            self.last_taker.set(current_id());
        }
        Ok(is_taken)
    }

    /// Give it back.
    fn release(&self) -> PyResult<()> {
        if self.kind == RECURSIVE && !self._is_mine() {
            raise!(
                AssertionError,
                "attempt to release recursive lock not owned by thread"
            );
        }
        if self.kind != RECURSIVE && self.semaphore.value()? >= self.highest_value {
            raise!(ValueError, "semaphore or lock released too many times");
        }

        if self.kind != RECURSIVE || self.count.get() == 1 {
            self.semaphore.post()?;
        }
        self.count.update(|count| count - 1);
        Ok(())
    }

    /// Take it.
    fn __enter__(&self, thread: &mut Thread) -> PyResult<bool> {
        self.acquire(thread, None, None)
    }

    /// Give it back.
    fn __exit__(&self, _details: &[Value]) -> PyResult<()> {
        self.release()
    }

    /// Return how many more times this process has acquired it than released it.
    fn _count(&self) -> i64 {
        self.count.get()
    }

    /// Return whether this thread holds it.
    fn _is_mine(&self) -> bool {
        self.count.get() > 0 && self.last_taker.get() == current_id()
    }

    /// Return the semaphore's value.
    fn _get_value(&self) -> PyResult<i32> {
        Ok(self.semaphore.value()?.max(0))
    }

    /// Return whether acquiring it would have to wait.
    fn _is_zero(&self) -> PyResult<bool> {
        Ok(self._get_value()? == 0)
    }

    /// Forget that the parent process held it.
    fn _after_fork(&self) {
        self.count.set(0);
    }

    /// The semaphore's address in this process.
    #[getter]
    fn handle(&self) -> usize {
        self.semaphore.address()
    }

    /// 0 for a recursive lock, and 1 for a semaphore.
    #[getter]
    fn kind(&self) -> i32 {
        self.kind
    }

    /// The highest value that releasing may give it.
    #[getter]
    fn maxvalue(&self) -> i32 {
        self.highest_value
    }

    /// The name that other processes open it by, or None.
    #[getter]
    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }
}
