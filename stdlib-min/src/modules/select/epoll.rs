//! `select.epoll`.

use std::cell::Cell;

use minipy_vm::FromArg;
use minipy_vm::heap::ensure_room;
use minipy_vm::prelude::*;
use rustix::buffer::spare_capacity;
use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};

use crate::support::c_types::{FileLike, Mask};
use crate::support::seconds::{Seconds, reworded};
use crate::syscall::files::{FdSet, close_quietly};
use crate::syscall::{self, Deadline, Fd, timespec};

/// What `sizehint` and `maxevents` are when they are left out.
const UNSPECIFIED: i32 = -1;

pub struct Epoll {
    /// `None` once it is closed.
    fd: Cell<Option<Fd>>,
}

class!(Epoll, "select.epoll", [], natives: &[Epoll::NATIVES], weakly_referable: false);

impl Drop for Epoll {
    fn drop(&mut self) {
        self.close();
    }
}

fn event_flags(mask: Mask) -> EventFlags {
    EventFlags::from_bits_retain(mask.0 as u32)
}

fn event_data(fd: Fd) -> EventData {
    EventData::new_u64(fd.0 as u64)
}

#[natives]
impl Epoll {
    /// Make an object that descriptors can be registered with, and then waited for.
    #[named]
    fn __new__(
        class: Subclass<Self>,
        sizehint: Option<i32>,
        flags: Option<i32>,
    ) -> PyResult<Ref<Self>> {
        if !matches!(sizehint, None | Some(UNSPECIFIED | 1..)) {
            raise!(ValueError, "negative sizehint");
        }
        if !matches!(flags, None | Some(0 | libc::EPOLL_CLOEXEC)) {
            raise!(OSError, "invalid flags");
        }
        Ok(Self::fromfd(
            class,
            epoll::create(CreateFlags::CLOEXEC)?.into(),
        ))
    }

    /// Make an object that owns this epoll descriptor.
    #[classmethod]
    fn fromfd(class: Subclass<Self>, fd: Fd) -> Ref<Self> {
        class.make(Self {
            fd: Cell::new(Some(fd)),
        })
    }

    /// Close the descriptor.
    fn close(&self) {
        if let Some(fd) = self.fd.take() {
            close_quietly(fd.0);
        }
    }

    /// Whether the descriptor has been closed.
    #[getter]
    fn closed(&self) -> bool {
        self.fd.get().is_none()
    }

    /// Return the descriptor.
    #[leaf]
    fn fileno(&self) -> PyResult<Fd> {
        match self.fd.get() {
            Some(fd) => Ok(fd),
            None => raise!(ValueError, "I/O operation on closed epoll object"),
        }
    }

    /// Watch a descriptor for these events, by default those of reading, writing and urgent data.
    #[named]
    fn register(&self, fd: FileLike, eventmask: Option<Mask>) -> PyResult<()> {
        let usual = EventFlags::IN | EventFlags::PRI | EventFlags::OUT;
        let events = eventmask.map_or(usual, event_flags);
        Ok(epoll::add(self.fileno()?, fd.0, event_data(fd.0), events)?)
    }

    /// Change the events that a registered descriptor is watched for.
    #[named]
    fn modify(&self, fd: FileLike, eventmask: Mask) -> PyResult<()> {
        Ok(epoll::modify(
            self.fileno()?,
            fd.0,
            event_data(fd.0),
            event_flags(eventmask),
        )?)
    }

    /// Stop watching a descriptor.
    #[named]
    fn unregister(&self, fd: FileLike) -> PyResult<()> {
        Ok(epoll::delete(self.fileno()?, fd.0)?)
    }

    /// Wait up to timeout seconds, and return each ready descriptor with its events.
    #[named]
    fn poll(
        &self,
        thread: &mut Thread,
        timeout: Maybe<&Value>,
        maxevents: Option<i32>,
    ) -> PyResult<Vec<Value>> {
        let fd = self.fileno()?;
        let timeout = match timeout {
            Some(timeout) => Seconds::from_arg(thread, timeout, "poll")
                .map_err(|error| reworded(error, "timeout must be an integer or None"))?
                .for_polling()?,
            None => None,
        };
        let most = match maxevents.unwrap_or(UNSPECIFIED) {
            UNSPECIFIED => FdSet::CAPACITY - 1,
            most @ 1.. => most as usize,
            other => raise!(ValueError, "maxevents must be greater than 0, got {other}"),
        };

        ensure_room(most * size_of::<epoll::Event>())?;
        let events = syscall::call_until(thread, Deadline::after(timeout), |left| {
            let mut events = Vec::with_capacity(most);
            epoll::wait(fd, spare_capacity(&mut events), left.map(timespec).as_ref())?;
            Ok(events)
        })?;
        let describe =
            |epoll::Event { flags, data, .. }| Value::from((data.u64() as i32, flags.bits()));
        Ok(events.into_iter().map(describe).collect())
    }

    /// Return the object itself.
    fn __enter__(this: &Obj<Self>) -> PyResult {
        this.fileno()?;
        Ok(this.to_value())
    }

    /// Close the descriptor.
    fn __exit__(&self, _exception: &[Value]) {
        self.close();
    }
}
