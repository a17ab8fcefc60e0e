//! The object that `select.poll` gives.

use std::cell::Cell;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;

use crate::support::c_types::{FileLike, Unsigned};
use crate::support::seconds::{Seconds, reworded};
use crate::syscall::{self, Deadline, Fd, timespec};

pub struct Poll {
    /// The events that are wanted of each descriptor, in the order that results come in.
    wanted: Ref<Dict>,
    is_waiting: Cell<bool>,
}

// The dict holds only integers, so it can be in no cycle.
class!(Poll, "select.poll", [wanted], natives: &[Poll::NATIVES], weakly_referable: false);

/// An argument that is a mask of events.
struct Events(u16);

impl FromArg<'_> for Events {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        Ok(Self(Unsigned::convert(thread, value, "unsigned short")?.0))
    }
}

impl Poll {
    pub fn new() -> Ref<Self> {
        Ref::new(Self {
            wanted: Dict::new(),
            is_waiting: Cell::new(false),
        })
    }

    fn registered(&self, thread: &Thread) -> Vec<(Fd, PollFlags)> {
        let mut registered = Vec::new();
        let mut position = 0;
        while let Some((fd, events)) = self.wanted.next_item(thread, &mut position) {
            if let (Some(fd), Some(events)) = (fd.as_i64(), events.as_i64()) {
                registered.push((Fd(fd as i32), PollFlags::from_bits_retain(events as u16)));
            }
        }
        registered
    }
}

#[natives]
impl Poll {
    /// Watch a descriptor for these events, by default those of reading, writing and urgent data.
    fn register(
        &self,
        thread: &mut Thread,
        fd: FileLike,
        eventmask: Option<Events>,
    ) -> PyResult<()> {
        let usual = PollFlags::IN | PollFlags::PRI | PollFlags::OUT;
        let events = eventmask.map_or(usual.bits(), |events| events.0);
        self.wanted.set(thread, &fd.0.into(), events.into())
    }

    /// Change the events that a registered descriptor is watched for.
    fn modify(&self, thread: &mut Thread, fd: FileLike, eventmask: Events) -> PyResult<()> {
        if self.wanted.get(thread, &fd.0.into())?.is_none() {
            return Err(Errno::NOENT.into());
        }
        self.register(thread, fd, Some(eventmask))
    }

    /// Stop watching a descriptor.
    fn unregister(&self, thread: &mut Thread, fd: FileLike) -> PyResult<()> {
        match self.wanted.remove(thread, &fd.0.into())? {
            Some(_) => Ok(()),
            None => Err(Exc::KeyError.error(fd.0)),
        }
    }

    /// Wait up to timeout milliseconds, and return each ready descriptor with its events.
    fn poll(&self, thread: &mut Thread, timeout: Maybe<&Value>) -> PyResult<Vec<Value>> {
        let timeout = match timeout {
            Some(timeout) => Seconds::from_milliseconds(thread, timeout)
                .map_err(|error| reworded(error, "timeout must be an integer or None"))?
                .for_polling()?,
            None => None,
        };
        if self.is_waiting.replace(true) {
            raise!(RuntimeError, "concurrent poll() invocation");
        }

        let registered = self.registered(thread);
        let mut entries: Vec<_> = registered
            .iter()
            .map(|(fd, events)| PollFd::new(fd, *events))
            .collect();
        let outcome = syscall::call_until(thread, Deadline::after(timeout), |left| {
            rustix::event::poll(&mut entries, left.map(timespec).as_ref())
        });
        self.is_waiting.set(false);
        outcome?;

        let mut ready = Vec::new();
        for (&(fd, _), entry) in registered.iter().zip(&entries) {
            if !entry.revents().is_empty() {
                ready.push((fd, entry.revents().bits()).into());
            }
        }
        Ok(ready)
    }
}
