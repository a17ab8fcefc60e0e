//! The methods that give a socket its address and its peer.

use minipy_vm::prelude::*;
use minipy_vm::runtime::signals;
use rustix::event::PollFlags;
use rustix::io::Errno;
use rustix::net::{self, SocketFlags};

use super::addresses;
use super::object::{Socket, timed_out, wait_until_ready};
use crate::syscall::network::{self, Address};
use crate::syscall::{self, Fd, numeric};

const DEFAULT_BACKLOG: i32 = 128;

enum Attempt {
    Connected,
    Failed(Errno),
    TimedOut,
}

/// An interrupted `connect` goes on in the kernel, so it is waited for and not made again.
fn connect(thread: &mut Thread, socket: &Socket, address: &Address) -> PyResult<Attempt> {
    let fd = socket.fileno();
    let deadline = socket.deadline();
    match thread.blocking(|| net::connect(fd, address)) {
        Ok(()) => return Ok(Attempt::Connected),
        Err(Errno::INTR) => {
            signals::run_handlers(thread)?;
            if socket.time_limit().is_some_and(|limit| limit.is_zero()) {
                return Ok(Attempt::Failed(Errno::INTR));
            }
        }
        Err(Errno::INPROGRESS) if socket.is_timed() => {}
        Err(error) => return Ok(Attempt::Failed(error)),
    }

    let fd = socket.fileno();
    if !syscall::call(thread, || wait_until_ready(fd, PollFlags::OUT, deadline))? {
        return Ok(Attempt::TimedOut);
    }
    Ok(
        match network::integer_option(fd, libc::SOL_SOCKET, libc::SO_ERROR) {
            Ok(0 | libc::EISCONN) => Attempt::Connected,
            Ok(number) => Attempt::Failed(Errno::from_raw_os_error(number)),
            Err(error) => Attempt::Failed(error),
        },
    )
}

pub struct Connection;

#[natives]
impl Connection {
    /// Give the socket this local address.
    fn bind(thread: &mut Thread, this: &Obj<Socket>, address: &Value) -> PyResult<()> {
        audit!(thread, "socket.bind", this, address.clone());
        let address = addresses::from_value(thread, this.family(), address, "bind")?;
        let fd = this.fileno();
        syscall::call(thread, || net::bind(fd, &address))
    }

    /// Start to take connections, of which up to backlog may be waiting to be accepted.
    fn listen(this: &Socket, backlog: Option<i32>) -> PyResult<()> {
        Ok(net::listen(
            this.fileno(),
            backlog.unwrap_or(DEFAULT_BACKLOG).max(0),
        )?)
    }

    /// Wait for a connection, and return its descriptor and the peer's address.
    fn _accept(thread: &mut Thread, this: &Socket) -> PyResult<(Fd, Value)> {
        let (fd, peer) = this.call(thread, PollFlags::IN, |fd| {
            net::acceptfrom_with(fd, SocketFlags::CLOEXEC)
        })?;
        Ok((fd.into(), addresses::to_value(peer.map(Address::from))))
    }

    /// Connect to an address.
    fn connect(thread: &mut Thread, this: &Obj<Socket>, address: &Value) -> PyResult<()> {
        audit!(thread, "socket.connect", this, address.clone());
        let address = addresses::from_value(thread, this.family(), address, "connect")?;
        match connect(thread, this, &address)? {
            Attempt::Connected => Ok(()),
            Attempt::Failed(error) => Err(error.into()),
            Attempt::TimedOut => Err(timed_out()),
        }
    }

    /// Connect to an address, and return 0 or the number of the error.
    fn connect_ex(thread: &mut Thread, this: &Obj<Socket>, address: &Value) -> PyResult<i32> {
        audit!(thread, "socket.connect", this, address.clone());
        let address = addresses::from_value(thread, this.family(), address, "connect_ex")?;
        Ok(match connect(thread, this, &address)? {
            Attempt::Connected => 0,
            Attempt::Failed(error) => error.raw_os_error(),
            Attempt::TimedOut => libc::EWOULDBLOCK,
        })
    }

    /// Stop reading, writing, or both.
    fn shutdown(this: &Socket, how: i32) -> PyResult<()> {
        numeric::shutdown(this.fileno().0, how)?;
        Ok(())
    }

    /// Return the socket's own address.
    fn getsockname(this: &Socket) -> PyResult {
        Ok(addresses::to_value(Some(
            net::getsockname(this.fileno())?.into(),
        )))
    }

    /// Return the address that the socket is connected to.
    fn getpeername(this: &Socket) -> PyResult {
        Ok(addresses::to_value(
            net::getpeername(this.fileno())?.map(Address::from),
        ))
    }
}
