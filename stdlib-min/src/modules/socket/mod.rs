//! `_socket`: sockets, their addresses, and the names of hosts.

mod addresses;
mod ancillary;
mod connection;
mod conversions;
mod lookup;
mod numbers;
mod object;
mod transfers;

use minipy_vm::prelude::*;

use crate::syscall::Fd;
use object::Socket;

class!(Socket, "_socket.socket", [], subclassable: true, weakly_referable: false,
    natives: &[Socket::NATIVES, connection::Connection::NATIVES, transfers::Transfers::NATIVES]);

pub fn module() -> Namespace {
    Namespace::new("_socket")
        .functions(Sockets::NATIVES)
        .functions(ancillary::Ancillary::NATIVES)
        .functions(conversions::Conversions::NATIVES)
        .functions(lookup::Lookup::NATIVES)
        .classes([Socket::class(), lookup::gaierror(), lookup::herror()])
        .values(numbers::all())
        .value("SocketType", Socket::class())
        .value("error", Exc::OSError.class())
        .value("timeout", Exc::TimeoutError.class())
        .value("has_ipv6", true)
}

struct Sockets;

#[natives]
impl Sockets {
    /// Return two sockets that are connected to each other.
    fn socketpair(
        family: Option<i32>,
        r#type: Option<i32>,
        proto: Option<i32>,
    ) -> PyResult<(Ref<Socket>, Ref<Socket>)> {
        Socket::pair(
            family.unwrap_or(libc::AF_UNIX),
            r#type.unwrap_or(libc::SOCK_STREAM),
            proto.unwrap_or(0),
        )
    }

    /// Return a copy of a socket's descriptor.
    fn dup(fd: Fd) -> PyResult<Fd> {
        Ok(rustix::io::fcntl_dupfd_cloexec(fd, 0)?.into())
    }

    /// Close a socket's descriptor.
    fn close(thread: &mut Thread, fd: Fd) -> PyResult<()> {
        object::close(thread, fd)
    }

    /// Return the timeout that new sockets get, in seconds, or None.
    fn getdefaulttimeout() -> Option<f64> {
        object::DEFAULT_TIMEOUT.get().map(object::in_seconds)
    }

    /// Set the timeout that new sockets get, in seconds, or None.
    fn setdefaulttimeout(timeout: object::Timeout) {
        object::DEFAULT_TIMEOUT.set(timeout.0);
    }
}
