//! The priorities of processes, and the processors that they run on.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::support::seconds;
use crate::syscall::numeric;
use crate::syscall::scheduling::{self, Processors};

derived_class!(pub sched_param, "posix.sched_param", Tuple::class(), SchedParam::NATIVES);

/// A tuple with one named item. Unlike a record, it is made from that item and not from a sequence.
struct SchedParam;

#[natives]
impl SchedParam {
    /// Make the scheduling parameters that have this priority.
    #[named]
    fn __new__(_class: &Value, sched_priority: &Value) -> Value {
        Tuple::of_class(sched_param(), vec![sched_priority.clone()]).into()
    }

    /// The scheduling priority.
    #[getter]
    fn sched_priority(this: &Tuple) -> Option<Value> {
        this.first().cloned()
    }

    /// Return a copy, with another priority if one is given.
    fn __replace__(this: &Tuple, #[keyword] sched_priority: Option<&Value>) -> Value {
        let priority = sched_priority.or(this.first());
        Tuple::of_class(sched_param(), priority.cloned().into_iter().collect()).into()
    }

    /// Return how to pickle it.
    fn __reduce__(this: &Tuple) -> (Value, Ref<Tuple>) {
        (sched_param().into(), Tuple::new(this.to_vec()))
    }

    /// Return the call that would make it.
    fn __repr__(thread: &mut Thread, this: &Tuple) -> PyResult<TextBuf> {
        let priority = protocol::join_reprs(thread, this)?;
        Ok(text!("posix.sched_param(sched_priority={priority})"))
    }
}

/// An argument that is a `sched_param`.
pub struct Priority(pub i32);

impl FromArg<'_> for Priority {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        if !value.is_instance(sched_param()) {
            raise!(TypeError, "must have a sched_param object");
        }
        let priority = protocol::get_attr(thread, value, intern!("sched_priority"))?;
        match protocol::index(thread, &priority)?.try_into() {
            Ok(priority) => Ok(Self(priority)),
            Err(_) => raise!(OverflowError, "sched_priority out of range"),
        }
    }
}

pub struct Scheduling;

#[natives]
impl Scheduling {
    /// Add to this process's niceness, and return the new one.
    fn nice(increment: i32) -> PyResult<i32> {
        let before = Self::getpriority(libc::PRIO_PROCESS as i32, 0)?;
        Self::setpriority(
            libc::PRIO_PROCESS as i32,
            0,
            before.saturating_add(increment),
        )?;
        Self::getpriority(libc::PRIO_PROCESS as i32, 0)
    }

    /// Return the niceness of a process, a group or a user.
    #[named]
    fn getpriority(which: i32, who: i32) -> PyResult<i32> {
        Ok(numeric::getpriority(which as u32, who as u32)?)
    }

    /// Set the niceness of a process, a group or a user.
    #[named]
    fn setpriority(which: i32, who: i32, priority: i32) -> PyResult<()> {
        numeric::setpriority(which as u32, who as u32, priority)?;
        Ok(())
    }

    /// Let other threads and processes run.
    fn sched_yield(thread: &mut Thread) {
        thread.blocking(rustix::thread::sched_yield);
    }

    /// Return the highest priority that a policy has.
    #[named]
    fn sched_get_priority_max(policy: i32) -> PyResult<i32> {
        Ok(numeric::sched_get_priority_max(policy)?)
    }

    /// Return the lowest priority that a policy has.
    #[named]
    fn sched_get_priority_min(policy: i32) -> PyResult<i32> {
        Ok(numeric::sched_get_priority_min(policy)?)
    }

    /// Return the scheduling policy of a process.
    fn sched_getscheduler(pid: i32) -> PyResult<i32> {
        Ok(numeric::sched_getscheduler(pid)?)
    }

    /// Set the scheduling policy and the sched_param of a process.
    fn sched_setscheduler(pid: i32, policy: i32, param: Priority) -> PyResult<()> {
        Ok(scheduling::set_priority(pid, Some(policy), param.0)?)
    }

    /// Return the sched_param of a process.
    fn sched_getparam(pid: i32) -> PyResult {
        Ok(Tuple::of_class(sched_param(), vec![scheduling::priority(pid)?.into()]).into())
    }

    /// Set the sched_param of a process.
    fn sched_setparam(pid: i32, param: Priority) -> PyResult<()> {
        Ok(scheduling::set_priority(pid, None, param.0)?)
    }

    /// Return the seconds of a process's turn under the round-robin policy.
    fn sched_rr_get_interval(pid: i32) -> PyResult<f64> {
        let slice = scheduling::time_slice(pid)?;
        Ok(seconds::of_timespec(slice.tv_sec, slice.tv_nsec))
    }

    /// Return the set of processors that a process may run on.
    fn sched_getaffinity(thread: &mut Thread, pid: i32) -> PyResult {
        let numbers: Vec<_> = Processors::of_process(pid)?
            .members()
            .map(Value::from)
            .collect();
        Set::of_items(thread, &numbers)
    }

    /// Confine a process to these processors.
    fn sched_setaffinity(thread: &mut Thread, pid: i32, mask: &Value) -> PyResult<()> {
        let mut processors = Processors::default();
        let items = protocol::iter(thread, mask)?;
        while let Some(item) = protocol::next(thread, &items)? {
            if item.as_int().is_none() {
                let class = protocol::repr(thread, &item.class().to_value())?;
                raise!(
                    TypeError,
                    "expected an iterator of ints, but iterator yielded {class}"
                );
            }
            let number = protocol::index(thread, &item)?;
            if number < 0 {
                raise!(ValueError, "negative CPU number");
            }
            if number >= i32::MAX.into() {
                raise!(OverflowError, "CPU number too large");
            }
            processors.insert(number as usize);
        }
        Ok(processors.confine(pid)?)
    }
}
