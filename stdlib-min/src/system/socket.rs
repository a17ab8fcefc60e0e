//! `_sockets`: the system calls under `_socket`. Addresses are the bytes of a `sockaddr`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, ToSocketAddrs};

use minipy_vm::prelude::*;

use super::{call, constants};

pub fn module() -> Namespace {
    Namespace::new("_sockets").functions(Sockets::NATIVES).values(constants!(AF_UNSPEC AF_UNIX AF_INET AF_INET6 SOCK_STREAM SOCK_DGRAM SOCK_RAW
        SOCK_SEQPACKET SOCK_NONBLOCK SOCK_CLOEXEC SOL_SOCKET SO_REUSEADDR SO_REUSEPORT SO_KEEPALIVE SO_BROADCAST SO_ERROR SO_TYPE SO_DOMAIN SO_PROTOCOL
        SO_SNDBUF SO_RCVBUF SO_LINGER SOMAXCONN IPPROTO_IP IPPROTO_TCP IPPROTO_UDP IPPROTO_IPV6 IPV6_V6ONLY TCP_NODELAY SHUT_RD SHUT_WR SHUT_RDWR
        MSG_PEEK MSG_OOB MSG_DONTWAIT MSG_WAITALL AI_PASSIVE AI_CANONNAME AI_NUMERICHOST AI_ADDRCONFIG EAI_NONAME INADDR_ANY))
}

/// Makes a call that fills in a buffer of `size` bytes and its length.
fn filling(
    thread: &mut Thread,
    size: usize,
    mut make: impl FnMut(*mut u8, &mut u32) -> i64 + Send,
) -> PyResult<(i64, Vec<u8>)> {
    let (mut buffer, mut length) = (vec![0; size], size as u32);
    let result = call(thread, || make(buffer.as_mut_ptr(), &mut length))?;
    buffer.truncate(length as usize);
    Ok((result, buffer))
}

const ADDRESS: usize = size_of::<libc::sockaddr_storage>();

struct Sockets;

#[natives]
impl Sockets {
    fn _open(thread: &mut Thread, family: i32, kind: i32, protocol: i32) -> PyResult<i64> {
        // SAFETY: the call touches no memory of ours.
        call(thread, || unsafe {
            libc::socket(family, kind | libc::SOCK_CLOEXEC, protocol)
        })
    }

    fn _pair(thread: &mut Thread, family: i32, kind: i32, protocol: i32) -> PyResult<(i32, i32)> {
        let mut ends = [0; 2];
        // SAFETY: there is room for two descriptors.
        call(thread, || unsafe {
            libc::socketpair(
                family,
                kind | libc::SOCK_CLOEXEC,
                protocol,
                ends.as_mut_ptr(),
            )
        })
        .map(|_| ends.into())
    }

    fn _listen(thread: &mut Thread, fd: i32, backlog: i32) -> PyResult<i64> {
        // SAFETY: the call touches no memory of ours.
        call(thread, || unsafe { libc::listen(fd, backlog) })
    }

    fn _shutdown(thread: &mut Thread, fd: i32, how: i32) -> PyResult<i64> {
        // SAFETY: the call touches no memory of ours.
        call(thread, || unsafe { libc::shutdown(fd, how) })
    }

    fn _attach(thread: &mut Thread, fd: i32, address: Data, to_peer: bool) -> PyResult<i64> {
        // SAFETY: the address has this length.
        call(thread, || unsafe {
            (if to_peer { libc::connect } else { libc::bind })(
                fd,
                address.as_ptr().cast(),
                address.len() as u32,
            )
        })
    }

    fn _address(thread: &mut Thread, fd: i32, of_peer: bool) -> PyResult<Vec<u8>> {
        // SAFETY: the buffer has this length.
        Ok(filling(thread, ADDRESS, |buffer, length| unsafe {
            (if of_peer {
                libc::getpeername
            } else {
                libc::getsockname
            })(fd, buffer.cast(), length)
            .into()
        })?
        .1)
    }

    fn _accept(thread: &mut Thread, fd: i32) -> PyResult<(i64, Vec<u8>)> {
        // SAFETY: the buffer has this length.
        filling(thread, ADDRESS, |buffer, length| unsafe {
            libc::accept4(fd, buffer.cast(), length, libc::SOCK_CLOEXEC).into()
        })
    }

    fn _send(thread: &mut Thread, fd: i32, data: Data, flags: i32, address: Data) -> PyResult<i64> {
        let target = || {
            if address.is_empty() {
                std::ptr::null()
            } else {
                address.as_ptr().cast()
            }
        };
        // SAFETY: the data and the address have these lengths.
        call(thread, || unsafe {
            libc::sendto(
                fd,
                data.as_ptr().cast(),
                data.len(),
                flags,
                target(),
                address.len() as u32,
            ) as i64
        })
    }

    fn _receive(
        thread: &mut Thread,
        fd: i32,
        size: i64,
        flags: i32,
    ) -> PyResult<(Vec<u8>, Vec<u8>)> {
        let mut data = zeroed(
            size.try_into()
                .map_err(|_| Exc::ValueError.error("negative buffersize in recv"))?,
        )?;
        // SAFETY: both buffers have these lengths.
        let (count, address) = filling(thread, ADDRESS, |buffer, length| unsafe {
            libc::recvfrom(
                fd,
                data.as_mut_ptr().cast(),
                data.len(),
                flags,
                buffer.cast(),
                length,
            ) as i64
        })?;
        Ok((data[..data.len().min(count as usize)].into(), address))
    }

    fn _get_option(
        thread: &mut Thread,
        fd: i32,
        level: i32,
        name: i32,
        size: i32,
    ) -> PyResult<Vec<u8>> {
        // SAFETY: the buffer has this length.
        Ok(filling(
            thread,
            size.clamp(0, 1024) as usize,
            |buffer, length| unsafe {
                libc::getsockopt(fd, level, name, buffer.cast(), length).into()
            },
        )?
        .1)
    }

    fn _set_option(
        thread: &mut Thread,
        fd: i32,
        level: i32,
        name: i32,
        value: Data,
    ) -> PyResult<i64> {
        // SAFETY: the value has this length.
        call(thread, || unsafe {
            libc::setsockopt(fd, level, name, value.as_ptr().cast(), value.len() as u32)
        })
    }

    fn _resolve(thread: &mut Thread, host: &str) -> Vec<Value> {
        let found = thread.blocking(|| {
            (host, 0)
                .to_socket_addrs()
                .into_iter()
                .flatten()
                .map(|address| address.ip().to_string())
                .collect::<Vec<_>>()
        });
        found.into_iter().map(Value::from).collect()
    }

    fn inet_pton(family: i32, text: &str) -> PyResult<Vec<u8>> {
        match (family, text.parse()) {
            (libc::AF_INET, Ok(IpAddr::V4(address))) => Ok(address.octets().into()),
            (libc::AF_INET6, Ok(IpAddr::V6(address))) => Ok(address.octets().into()),
            _ => raise!(OSError, "illegal IP address string passed to inet_pton"),
        }
    }

    fn inet_ntop(family: i32, packed: Data) -> PyResult<String> {
        match (
            family,
            <[u8; 4]>::try_from(&*packed),
            <[u8; 16]>::try_from(&*packed),
        ) {
            (libc::AF_INET, Ok(octets), _) => Ok(Ipv4Addr::from(octets).to_string()),
            (libc::AF_INET6, _, Ok(octets)) => Ok(Ipv6Addr::from(octets).to_string()),
            _ => raise!(ValueError, "invalid length of packed IP address string"),
        }
    }
}
