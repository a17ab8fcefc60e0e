//! The names of hosts, services, protocols and interfaces, as the C library finds them.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ptr::{null, null_mut};

use minipy_vm::prelude::*;
use rustix::io::Errno;

use super::network::Address;
use super::{copy_string, last_error, until_null};

unsafe extern "C" {
    fn inet_aton(text: *const c_char, address: *mut [u8; 4]) -> c_int;
    fn inet_ntop(
        family: c_int,
        address: *const c_void,
        text: *mut c_char,
        size: u32,
    ) -> *const c_char;
    fn gethostbyname_r(
        name: *const c_char,
        entry: *mut libc::hostent,
        buffer: *mut c_char,
        size: usize,
        result: *mut *mut libc::hostent,
        error: *mut c_int,
    ) -> c_int;
    fn gethostbyaddr_r(
        address: *const c_void,
        length: u32,
        family: c_int,
        entry: *mut libc::hostent,
        buffer: *mut c_char,
        size: usize,
        result: *mut *mut libc::hostent,
        error: *mut c_int,
    ) -> c_int;
}

pub enum LookupError {
    System(Errno),
    /// One of the `EAI_` codes, and its description.
    Address(i32, String),
    /// A value of `h_errno`, and its description.
    Host(i32, String),
}

/// # Safety
/// The pointer is null, or points to a string that ends with a zero.
unsafe fn copy_text(string: *const c_char) -> String {
    // SAFETY: the caller's promise.
    let bytes = unsafe { copy_string(string) }.unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

fn address_status(code: i32) -> Result<(), LookupError> {
    match code {
        0 => Ok(()),
        libc::EAI_SYSTEM => Err(LookupError::System(last_error())),
        // SAFETY: the call gives a static string.
        _ => Err(LookupError::Address(code, unsafe {
            copy_text(libc::gai_strerror(code))
        })),
    }
}

/// Zero in any field allows anything.
#[derive(Clone, Copy, Default)]
pub struct Hints {
    pub family: i32,
    pub kind: i32,
    pub protocol: i32,
    pub flags: i32,
}

/// One way to reach a service.
pub struct Endpoint {
    pub kind: i32,
    pub protocol: i32,
    pub canonical_name: String,
    pub address: Address,
}

pub fn endpoints(
    host: Option<&CStr>,
    service: Option<&CStr>,
    hints: Hints,
) -> Result<Vec<Endpoint>, LookupError> {
    let hints = libc::addrinfo {
        ai_flags: hints.flags,
        ai_family: hints.family,
        ai_socktype: hints.kind,
        ai_protocol: hints.protocol,
        ai_addrlen: 0,
        ai_addr: null_mut(),
        ai_canonname: null_mut(),
        ai_next: null_mut(),
    };
    let host = host.map_or(null(), CStr::as_ptr);
    let service = service.map_or(null(), CStr::as_ptr);
    let mut first = null_mut();
    // SAFETY: each name is null or ends with a zero, and the call only sets `first`.
    address_status(unsafe { libc::getaddrinfo(host, service, &hints, &mut first) })?;

    let mut found = Vec::new();
    // SAFETY: the call has made a list of valid entries, which is copied and then freed once.
    unsafe {
        let mut next = first;
        while let Some(entry) = next.as_ref() {
            let address =
                std::slice::from_raw_parts(entry.ai_addr.cast(), entry.ai_addrlen as usize);
            found.push(Endpoint {
                kind: entry.ai_socktype,
                protocol: entry.ai_protocol,
                canonical_name: copy_text(entry.ai_canonname),
                address: Address::from_bytes(address),
            });
            next = entry.ai_next;
        }
        libc::freeaddrinfo(first);
    }
    Ok(found)
}

/// The names of an address's host and service.
pub fn names_of(address: &Address, flags: i32) -> Result<(String, String), LookupError> {
    const MOST_SERVICE_BYTES: u32 = 32;

    let address = address.as_bytes();
    let mut host = [0; libc::NI_MAXHOST as usize];
    let mut service = [0; MOST_SERVICE_BYTES as usize];
    // SAFETY: the address and the buffers have these lengths, and on success both buffers hold strings.
    unsafe {
        address_status(libc::getnameinfo(
            address.as_ptr().cast(),
            address.len() as u32,
            host.as_mut_ptr(),
            libc::NI_MAXHOST,
            service.as_mut_ptr(),
            MOST_SERVICE_BYTES,
            flags,
        ))?;
        Ok((copy_text(host.as_ptr()), copy_text(service.as_ptr())))
    }
}

pub struct Host {
    pub name: String,
    pub aliases: Vec<String>,
    pub addresses: Vec<IpAddr>,
}

#[derive(Clone, Copy)]
pub enum HostQuery<'a> {
    Name(&'a CStr),
    Address(IpAddr),
}

pub fn host(query: HostQuery) -> Result<Host, LookupError> {
    // SAFETY: all zeros is a valid `hostent`.
    let mut entry: libc::hostent = unsafe { std::mem::zeroed() };
    let mut storage = vec![0u64; 2048];
    let mut result = null_mut();
    let mut error = 0;
    loop {
        let size = size_of_val(&storage[..]);
        let buffer = storage.as_mut_ptr().cast();
        // SAFETY: the name ends with a zero, the address and the buffer have these sizes, and the
        // calls write only to the buffer and the three variables.
        let status = unsafe {
            match query {
                HostQuery::Name(name) => gethostbyname_r(
                    name.as_ptr(),
                    &mut entry,
                    buffer,
                    size,
                    &mut result,
                    &mut error,
                ),
                HostQuery::Address(address) => {
                    let (family, octets) = packed(address);
                    let start = octets.as_ptr().cast();
                    let length = octets.len() as u32;
                    gethostbyaddr_r(
                        start,
                        length,
                        family,
                        &mut entry,
                        buffer,
                        size,
                        &mut result,
                        &mut error,
                    )
                }
            }
        };
        if status != libc::ERANGE {
            break;
        }
        storage.resize(2 * storage.len(), 0);
    }
    if result.is_null() {
        // SAFETY: the call gives a static string.
        return Err(LookupError::Host(error, unsafe {
            copy_text(libc::hstrerror(error))
        }));
    }

    // SAFETY: the entry points into the storage: at a string, an array of strings, and an array of
    // addresses of its family. Both arrays end with null pointers.
    unsafe {
        let read_address = |start: *const c_char| match entry.h_addrtype {
            libc::AF_INET6 => IpAddr::from(start.cast::<[u8; 16]>().read()),
            _ => IpAddr::from(start.cast::<[u8; 4]>().read()),
        };
        Ok(Host {
            name: copy_text(entry.h_name),
            aliases: until_null(entry.h_aliases)
                .map(|alias| copy_text(alias))
                .collect(),
            addresses: until_null(entry.h_addr_list).map(read_address).collect(),
        })
    }
}

fn packed(address: IpAddr) -> (i32, Vec<u8>) {
    match address {
        IpAddr::V4(address) => (libc::AF_INET, address.octets().into()),
        IpAddr::V6(address) => (libc::AF_INET6, address.octets().into()),
    }
}

/// Accepts the old forms too, such as `127.1` and `0x7f000001`.
pub fn parse_loosely(text: &CStr) -> Option<Ipv4Addr> {
    let mut octets = 0u32;
    // SAFETY: the text ends with a zero, and there is room for an address.
    let is_valid = unsafe { inet_aton(text.as_ptr(), (&raw mut octets).cast()) } != 0;
    is_valid.then(|| octets.to_ne_bytes().into())
}

/// Rust's own text differs for the addresses that embed one of IPv4.
pub fn ipv6_text(address: Ipv6Addr) -> String {
    const MOST_BYTES: u32 = 46;

    let octets = address.octets();
    let mut text = [0; MOST_BYTES as usize];
    // SAFETY: the address is whole, the buffer has this size, and the call gives it back or null.
    unsafe {
        copy_text(inet_ntop(
            libc::AF_INET6,
            octets.as_ptr().cast(),
            text.as_mut_ptr(),
            MOST_BYTES,
        ))
    }
}

pub fn port_of_service(_thread: &Thread, name: &CStr, protocol: Option<&CStr>) -> Option<u16> {
    let protocol = protocol.map_or(null(), CStr::as_ptr);
    // SAFETY: the names end with zeros, and the global lock keeps the answer from being reused.
    let entry = unsafe { libc::getservbyname(name.as_ptr(), protocol).as_ref() }?;
    Some(u16::from_be(entry.s_port as u16))
}

pub fn service_of_port(_thread: &Thread, port: u16, protocol: Option<&CStr>) -> Option<String> {
    let protocol = protocol.map_or(null(), CStr::as_ptr);
    // SAFETY: the name ends with a zero, and the global lock keeps the answer from being reused.
    unsafe {
        let entry = libc::getservbyport(port.to_be().into(), protocol).as_ref()?;
        Some(copy_text(entry.s_name))
    }
}

pub fn protocol_number(_thread: &Thread, name: &CStr) -> Option<i32> {
    // SAFETY: the name ends with a zero, and the global lock keeps the answer from being reused.
    let entry = unsafe { libc::getprotobyname(name.as_ptr()).as_ref() }?;
    Some(entry.p_proto)
}

/// The index and name of each network interface.
pub fn interfaces() -> Result<Vec<(u32, Vec<u8>)>, Errno> {
    // SAFETY: the call gives null, or an array that ends with index 0, which is copied and then freed once.
    unsafe {
        let first = libc::if_nameindex();
        if first.is_null() {
            return Err(last_error());
        }
        let entries = (0..).map(|position| &*first.add(position));
        let found = entries
            .take_while(|entry| entry.if_index != 0)
            .map(|entry| {
                (
                    entry.if_index,
                    copy_string(entry.if_name).unwrap_or_default(),
                )
            })
            .collect();
        libc::if_freenameindex(first);
        Ok(found)
    }
}
