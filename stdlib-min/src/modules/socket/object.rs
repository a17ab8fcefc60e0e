//! A socket's state: its descriptor, its kind and its timeout.
//!
//! A socket with a timeout is non-blocking for the kernel, and waits in `poll` before each call.

use std::cell::Cell;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::Duration;

use minipy_vm::prelude::*;
use minipy_vm::{FromArg, Global};
use rustix::event::{PollFd, PollFlags};
use rustix::io::{Errno, Result, ioctl_fionbio};
use rustix::net::{AddressFamily, Protocol, SocketFlags, SocketType};

use crate::support::resource_warning::warn_unclosed;
use crate::support::seconds::Seconds;
use crate::syscall::files::close_quietly;
use crate::syscall::network::{self, OptionValue};
use crate::syscall::{self, Deadline, Fd, timespec};

const CLOSED: i32 = -1;
/// What `socket.socket` passes for a family, type or protocol that was left out.
const UNSPECIFIED: i32 = -1;
const MOST_OPTION_BYTES: i32 = 1024;

pub static DEFAULT_TIMEOUT: Global<Cell<Option<Duration>>> = Global::new(Cell::new(None));

pub struct Socket {
    /// Each attempt at a call reads it anew, since a signal handler may have closed the socket.
    fd: AtomicI32,
    family: Cell<i32>,
    kind: Cell<i32>,
    protocol: Cell<i32>,
    /// `None` waits for ever, and zero not at all.
    timeout: Cell<Option<Duration>>,
}

/// An argument that is a socket's timeout.
pub struct Timeout(pub Option<Duration>);

impl FromArg<'_> for Timeout {
    fn from_arg(thread: &mut Thread, value: &Value, function: &str) -> PyResult<Self> {
        if value.is_none() {
            return Ok(Self(None));
        }
        let seconds = Seconds::from_arg(thread, value, function)?;
        Ok(Self(Some(
            seconds.non_negative("Timeout value out of range")?,
        )))
    }
}

pub fn in_seconds(timeout: Duration) -> f64 {
    timeout.as_nanos() as f64 / 1e9
}

pub fn timed_out() -> PyErr {
    Exc::TimeoutError.error("timed out")
}

/// That the peer has already reset the connection is no failure to close it.
pub fn close(thread: &mut Thread, fd: Fd) -> PyResult<()> {
    match fd.close(thread) {
        Err(error) if error.is(Exc::ConnectionResetError) => Ok(()),
        outcome => outcome,
    }
}

/// Gives `false` if time ran out.
pub fn wait_until_ready(fd: Fd, event: PollFlags, deadline: Deadline) -> Result<bool> {
    if fd.0 == CLOSED {
        return Err(Errno::BADF);
    }
    let timeout = deadline.time_left().map(timespec);
    Ok(rustix::event::poll(&mut [PollFd::new(&fd, event)], timeout.as_ref())? > 0)
}

fn kernel_terms(
    family: i32,
    kind: i32,
    protocol: i32,
) -> Result<(AddressFamily, SocketType, Option<Protocol>)> {
    let family = AddressFamily::from_raw(family.try_into().map_err(|_| Errno::AFNOSUPPORT)?);
    let protocol = NonZeroU32::new(protocol as u32).map(Protocol::from_raw);
    Ok((family, SocketType::from_raw(kind as u32), protocol))
}

impl Socket {
    fn closed() -> Self {
        Self {
            fd: AtomicI32::new(CLOSED),
            family: Cell::new(0),
            kind: Cell::new(0),
            protocol: Cell::new(0),
            timeout: Cell::new(None),
        }
    }

    pub fn pair(family: i32, kind: i32, protocol: i32) -> PyResult<(Ref<Self>, Ref<Self>)> {
        let (domain, style, number) = kernel_terms(family, kind, protocol)?;
        let (one, other) = rustix::net::socketpair(domain, style, SocketFlags::CLOEXEC, number)?;
        let sockets = (Ref::new(Self::closed()), Ref::new(Self::closed()));
        sockets.0.adopt(one.into(), family, kind, protocol)?;
        sockets.1.adopt(other.into(), family, kind, protocol)?;
        Ok(sockets)
    }

    fn adopt(&self, fd: Fd, family: i32, kind: i32, protocol: i32) -> PyResult<()> {
        self.fd.store(fd.0, Relaxed);
        self.family.set(family);
        self.kind
            .set(kind & !(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC));
        self.protocol.set(protocol);

        if kind & libc::SOCK_NONBLOCK != 0 {
            self.timeout.set(Some(Duration::ZERO));
        } else if let Some(timeout) = DEFAULT_TIMEOUT.get() {
            self.settimeout(Timeout(Some(timeout)))?;
        } else {
            self.timeout.set(None);
        }
        Ok(())
    }

    /// Whatever was left out is asked of the kernel.
    fn adopt_existing(&self, fd: Fd, family: i32, kind: i32, protocol: i32) -> PyResult<()> {
        if fd.0 < 0 {
            raise!(ValueError, "negative file descriptor");
        }
        let ask = |name| network::integer_option(fd, libc::SOL_SOCKET, name);
        let given_or_asked = |given, name| {
            if given == UNSPECIFIED {
                ask(name)
            } else {
                Ok(given)
            }
        };

        // This is asked in any case, to refuse what is not a socket.
        let actual_family = ask(libc::SO_DOMAIN)?;
        let family = if family == UNSPECIFIED {
            actual_family
        } else {
            family
        };
        let kind = given_or_asked(kind, libc::SO_TYPE)?;
        let protocol = given_or_asked(protocol, libc::SO_PROTOCOL)?;
        self.adopt(fd, family, kind, protocol)
    }

    pub fn time_limit(&self) -> Option<Duration> {
        self.timeout.get()
    }

    /// Whether it has a timeout other than zero.
    pub fn is_timed(&self) -> bool {
        self.timeout.get().is_some_and(|timeout| !timeout.is_zero())
    }

    /// For a call that starts now.
    pub fn deadline(&self) -> Deadline {
        if self.is_timed() {
            Deadline::after(self.timeout.get())
        } else {
            Deadline::NEVER
        }
    }

    /// Makes a call within the socket's timeout, once `event` says that it can go on.
    pub fn call<T>(
        &self,
        thread: &mut Thread,
        event: PollFlags,
        attempt: impl FnMut(Fd) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.call_until(thread, event, self.deadline(), attempt)
    }

    /// Makes one of several calls that share a deadline.
    pub fn call_until<T>(
        &self,
        thread: &mut Thread,
        event: PollFlags,
        deadline: Deadline,
        mut attempt: impl FnMut(Fd) -> Result<T> + Send,
    ) -> PyResult<T> {
        let fd = &self.fd;
        let fd = || Fd(fd.load(Relaxed));
        if !self.is_timed() {
            return syscall::call(thread, || attempt(fd()));
        }

        let outcome = syscall::call(thread, || {
            while wait_until_ready(fd(), event, deadline)? {
                match attempt(fd()) {
                    // Another thread got there first, or the kernel dropped a damaged packet.
                    Err(Errno::AGAIN) if deadline.has_passed() => break,
                    Err(Errno::AGAIN) => {}
                    outcome => return outcome.map(Some),
                }
            }
            Ok(None)
        });
        outcome?.ok_or_else(timed_out)
    }
}

#[natives]
impl Socket {
    /// Make a socket that is not yet open.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::closed())
    }

    /// Open a new socket, or take over the one whose descriptor is fileno.
    #[named]
    fn __init__(
        &self,
        family: Option<i32>,
        r#type: Option<i32>,
        proto: Option<i32>,
        fileno: Maybe<Fd>,
    ) -> PyResult<()> {
        if let Some(fd) = fileno {
            let [family, kind, protocol] =
                [family, r#type, proto].map(|given| given.unwrap_or(UNSPECIFIED));
            return self.adopt_existing(fd, family, kind, protocol);
        }

        let or_default = |given: Option<i32>, default| {
            given
                .filter(|&given| given != UNSPECIFIED)
                .unwrap_or(default)
        };
        let family = or_default(family, libc::AF_INET);
        let kind = or_default(r#type, libc::SOCK_STREAM);
        let protocol = or_default(proto, 0);
        let (domain, style, number) = kernel_terms(family, kind, protocol)?;
        let fd = rustix::net::socket_with(domain, style, SocketFlags::CLOEXEC, number)?;
        self.adopt(fd.into(), family, kind, protocol)
    }

    /// The address family.
    #[getter]
    pub fn family(&self) -> i32 {
        self.family.get()
    }

    /// The type, such as SOCK_STREAM.
    #[getter]
    fn r#type(&self) -> i32 {
        self.kind.get()
    }

    /// The protocol.
    #[getter]
    fn proto(&self) -> i32 {
        self.protocol.get()
    }

    /// The timeout in seconds, or None.
    #[getter]
    fn timeout(&self) -> Option<f64> {
        self.gettimeout()
    }

    /// Return the descriptor, or -1 if the socket is closed.
    #[leaf]
    pub fn fileno(&self) -> Fd {
        Fd(self.fd.load(Relaxed))
    }

    /// Return the descriptor, which stays open, and leave the socket closed.
    fn detach(&self) -> Fd {
        Fd(self.fd.swap(CLOSED, Relaxed))
    }

    /// Close the socket.
    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        match self.detach() {
            Fd(CLOSED) => Ok(()),
            fd => close(thread, fd),
        }
    }

    /// Close the socket, with a warning if the program has not.
    fn __del__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<()> {
        if this.fileno() == Fd(CLOSED) {
            return Ok(());
        }
        // The warning shows the socket's addresses, so it comes first.
        let warned = warn_unclosed(thread, "unclosed", &this.to_value());
        close_quietly(this.detach().0);
        warned
    }

    /// Return the timeout in seconds, or None if calls wait for ever.
    #[leaf]
    fn gettimeout(&self) -> Option<f64> {
        self.timeout.get().map(in_seconds)
    }

    /// Set how many seconds a call may take. None is for ever, and 0 makes the socket non-blocking.
    fn settimeout(&self, timeout: Timeout) -> PyResult<()> {
        self.timeout.set(timeout.0);
        Ok(ioctl_fionbio(self.fileno(), timeout.0.is_some())?)
    }

    /// Return whether calls wait at all.
    #[leaf]
    fn getblocking(&self) -> bool {
        self.timeout.get() != Some(Duration::ZERO)
    }

    /// Make calls wait for ever, or not at all.
    fn setblocking(&self, flag: bool) -> PyResult<()> {
        self.settimeout(Timeout(if flag { None } else { Some(Duration::ZERO) }))
    }

    /// Return an option: as an integer, or as up to buflen bytes.
    fn getsockopt(&self, level: i32, option: i32, buflen: Option<i32>) -> PyResult {
        let mut value = match buflen.unwrap_or(0) {
            0 if self.family() == libc::AF_VSOCK => {
                let mut value = [0; size_of::<u64>()];
                network::option(self.fileno(), level, option, &mut value)?;
                return Ok(u64::from_ne_bytes(value).into());
            }
            0 => return Ok(network::integer_option(self.fileno(), level, option)?.into()),
            size @ 1..=MOST_OPTION_BYTES => vec![0; size as usize],
            _ => raise!(OSError, "getsockopt buflen out of range"),
        };
        let length = network::option(self.fileno(), level, option, &mut value)?;
        value.truncate(length);
        Ok(value.into())
    }

    /// Set an option to an integer, to bytes, or to None with a length.
    fn setsockopt(
        &self,
        thread: &mut Thread,
        level: i32,
        option: i32,
        value: &Value,
        optlen: Option<i32>,
    ) -> PyResult<()> {
        let bytes = match optlen {
            Some(length) if value.is_none() => {
                let value = OptionValue::OnlyLength(length as u32);
                return Ok(network::set_option(self.fileno(), level, option, value)?);
            }
            Some(_) => raise!(
                TypeError,
                "setsockopt() takes exactly 3 arguments (4 given)"
            ),
            None if !protocol::has_index(thread, value) => {
                Data::from_arg(thread, value, "setsockopt")?
            }
            None if self.family() == libc::AF_VSOCK => protocol::index(thread, value)?
                .to_ne_bytes()
                .to_vec()
                .into(),
            None => i32::from_arg(thread, value, "setsockopt")?
                .to_ne_bytes()
                .to_vec()
                .into(),
        };
        Ok(network::set_option(
            self.fileno(),
            level,
            option,
            OptionValue::Bytes(&bytes),
        )?)
    }

    /// Return the descriptor, family, type and protocol.
    fn __repr__(&self) -> String {
        format!(
            "<socket object, fd={}, family={}, type={}, proto={}>",
            self.fileno().0,
            self.family(),
            self.r#type(),
            self.proto()
        )
    }
}
