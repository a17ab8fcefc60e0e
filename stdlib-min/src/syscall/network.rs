//! Sockets: their addresses, transfers and options.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};

use rustix::io::Result;
use rustix::net::addr::{SocketAddrArg, SocketAddrLen, SocketAddrOpaque};
use rustix::net::{RecvFlags, SendFlags, SocketAddrAny};

use super::{Fd, Room, Span, checked};

const ADDRESS_BYTES: usize = size_of::<libc::sockaddr_storage>();
const FAMILY_BYTES: usize = size_of::<libc::sa_family_t>();

/// A `sockaddr` of any family.
#[derive(Clone)]
#[repr(C, align(8))]
pub struct Address {
    /// Those past the length are zeros.
    bytes: [u8; ADDRESS_BYTES],
    length: usize,
}

impl Address {
    /// The fields are those after the family, as the kernel lays them out.
    pub fn new(family: i32, fields: &[&[u8]]) -> Self {
        let mut address = Self::from_bytes(&(family as libc::sa_family_t).to_ne_bytes());
        for field in fields {
            address.bytes[address.length..][..field.len()].copy_from_slice(field);
            address.length += field.len();
        }
        address
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Self {
        let length = bytes.len().min(ADDRESS_BYTES);
        let mut address = Self {
            bytes: [0; ADDRESS_BYTES],
            length,
        };
        address.bytes[..length].copy_from_slice(&bytes[..length]);
        address
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    pub fn family(&self) -> i32 {
        libc::sa_family_t::from_ne_bytes(Fields(&self.bytes).take()).into()
    }

    /// All that follows the family.
    pub fn body(&self) -> &[u8] {
        &self.bytes[FAMILY_BYTES..self.length.max(FAMILY_BYTES)]
    }

    pub fn fields(&self) -> Fields<'_> {
        Fields(&self.bytes[FAMILY_BYTES..])
    }

    pub fn to_internet(&self) -> Option<SocketAddr> {
        let mut fields = self.fields();
        let port = u16::from_be_bytes(fields.take());
        match self.family() {
            libc::AF_INET => Some((Ipv4Addr::from(fields.take::<4>()), port).into()),
            libc::AF_INET6 => {
                let flow = u32::from_be_bytes(fields.take());
                let host = Ipv6Addr::from(fields.take::<16>());
                let scope = u32::from_ne_bytes(fields.take());
                Some(SocketAddrV6::new(host, port, flow, scope).into())
            }
            _ => None,
        }
    }
}

/// Reads the fields of one of the kernel's structures, in order.
pub struct Fields<'a>(pub &'a [u8]);

impl Fields<'_> {
    pub fn take<const N: usize>(&mut self) -> [u8; N] {
        let (field, rest) = self
            .0
            .split_first_chunk()
            .expect("the structure has this field");
        self.0 = rest;
        *field
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        let port = address.port().to_be_bytes();
        match address {
            SocketAddr::V4(address) => {
                let padding = [0; 8];
                Self::new(libc::AF_INET, &[&port, &address.ip().octets(), &padding])
            }
            SocketAddr::V6(address) => {
                let flow = address.flowinfo().to_be_bytes();
                let scope = address.scope_id().to_ne_bytes();
                Self::new(
                    libc::AF_INET6,
                    &[&port, &flow, &address.ip().octets(), &scope],
                )
            }
        }
    }
}

impl From<SocketAddrAny> for Address {
    fn from(address: SocketAddrAny) -> Self {
        let length = address.addr_len() as usize;
        // SAFETY: that many of its bytes are initialized.
        Self::from_bytes(unsafe { std::slice::from_raw_parts(address.as_ptr().cast(), length) })
    }
}

// SAFETY: the pointer is to as many initialized bytes as the length says.
unsafe impl SocketAddrArg for Address {
    unsafe fn with_sockaddr<R>(
        &self,
        call: impl FnOnce(*const SocketAddrOpaque, SocketAddrLen) -> R,
    ) -> R {
        call(self.bytes.as_ptr().cast(), self.length as SocketAddrLen)
    }
}

pub fn send(fd: Fd, data: Span, flags: SendFlags, to: Option<&Address>) -> Result<usize> {
    match to {
        Some(address) => rustix::net::sendto(fd, data.lend(), flags, address),
        None => rustix::net::send(fd, data.lend(), flags),
    }
}

/// With `MSG_TRUNC`, the count may be more than there was room for.
pub fn receive_into(fd: Fd, room: Room, flags: RecvFlags) -> Result<(usize, Option<Address>)> {
    let (_, count, sender) = rustix::net::recvfrom(fd, room.lend(), flags)?;
    Ok((count, sender.map(Address::from)))
}

fn message_header(parts: &mut [libc::iovec]) -> libc::msghdr {
    // SAFETY: all zeros is a valid `msghdr`.
    let mut header: libc::msghdr = unsafe { std::mem::zeroed() };
    header.msg_iov = parts.as_mut_ptr();
    header.msg_iovlen = parts.len();
    header
}

/// `control` is a run of `cmsghdr`s of any kinds. `rustix` knows only a few.
pub fn send_message(
    fd: Fd,
    spans: &[Span],
    control: &[u8],
    flags: i32,
    to: Option<&Address>,
) -> Result<usize> {
    let mut parts: Vec<_> = spans.iter().map(|span| span.iovec()).collect();
    let mut header = message_header(&mut parts);
    if !control.is_empty() {
        header.msg_control = control.as_ptr().cast_mut().cast();
        header.msg_controllen = control.len();
    }
    if let Some(address) = to {
        header.msg_name = address.bytes.as_ptr().cast_mut().cast();
        header.msg_namelen = address.length as u32;
    }
    // SAFETY: each pointer in the header is to as many bytes as it says, and the call only reads them.
    let count = checked(unsafe { libc::sendmsg(fd.0, &header, flags) })?;
    Ok(count as usize)
}

pub struct Received {
    pub count: usize,
    pub control_length: usize,
    pub flags: i32,
    pub sender: Option<Address>,
}

pub fn receive_message(fd: Fd, rooms: &[Room], control: &mut [u8], flags: i32) -> Result<Received> {
    let mut parts: Vec<_> = rooms.iter().map(|room| room.iovec()).collect();
    let mut sender = [0u8; ADDRESS_BYTES];
    let mut header = message_header(&mut parts);
    header.msg_name = sender.as_mut_ptr().cast();
    header.msg_namelen = ADDRESS_BYTES as u32;
    if !control.is_empty() {
        header.msg_control = control.as_mut_ptr().cast();
        header.msg_controllen = control.len();
    }
    // SAFETY: each pointer in the header is to as many writable bytes as it says.
    let count = checked(unsafe { libc::recvmsg(fd.0, &mut header, flags) })?;

    let sender = &sender[..ADDRESS_BYTES.min(header.msg_namelen as usize)];
    Ok(Received {
        count: count as usize,
        control_length: header.msg_controllen,
        flags: header.msg_flags,
        sender: (!sender.is_empty()).then(|| Address::from_bytes(sender)),
    })
}

/// Fills in an option's value, and gives its length.
pub fn option(fd: Fd, level: i32, name: i32, value: &mut [u8]) -> Result<usize> {
    let mut length = value.len() as libc::socklen_t;
    // SAFETY: the buffer has this length.
    checked(unsafe {
        libc::getsockopt(fd.0, level, name, value.as_mut_ptr().cast(), &mut length)
    })?;
    Ok(value.len().min(length as usize))
}

pub fn integer_option(fd: Fd, level: i32, name: i32) -> Result<i32> {
    let mut value = [0; size_of::<i32>()];
    option(fd, level, name, &mut value)?;
    Ok(i32::from_ne_bytes(value))
}

pub enum OptionValue<'a> {
    Bytes(&'a [u8]),
    /// A null pointer, for the few options whose length is their value.
    OnlyLength(u32),
}

pub fn set_option(fd: Fd, level: i32, name: i32, value: OptionValue) -> Result<()> {
    let (start, length) = match value {
        OptionValue::Bytes(bytes) => (bytes.as_ptr(), bytes.len() as libc::socklen_t),
        OptionValue::OnlyLength(length) => (std::ptr::null(), length),
    };
    // SAFETY: the kernel only reads the value, and answers `EFAULT` if it needs one and gets null.
    checked(unsafe { libc::setsockopt(fd.0, level, name, start.cast(), length) }).map(drop)
}
