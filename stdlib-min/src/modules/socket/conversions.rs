//! Addresses between text and bytes, numbers between byte orders, and interfaces between names and indices.

use std::ffi::CString;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use minipy_vm::prelude::*;
use rustix::io::{Errno, Result};

use crate::support::c_types::Unsigned;
use crate::support::path::{self, Encoded};
use crate::syscall::resolver;

pub fn host_text(host: IpAddr) -> String {
    match host {
        IpAddr::V4(host) => host.to_string(),
        IpAddr::V6(host) => resolver::ipv6_text(host),
    }
}

pub fn interface_index(name: &[u8]) -> Result<u32> {
    let found = resolver::interfaces()?
        .into_iter()
        .find(|(_, known)| known == name);
    found.map(|(index, _)| index).ok_or(Errno::NODEV)
}

pub fn interface_name(index: u32) -> Result<Vec<u8>> {
    let found = resolver::interfaces()?
        .into_iter()
        .find(|&(known, _)| known == index);
    found.map(|(_, name)| name).ok_or(Errno::NXIO)
}

pub struct Conversions;

#[natives]
impl Conversions {
    /// Return the four bytes of an IPv4 address, which may be in a short form such as 127.1.
    fn inet_aton(ip_addr: &str) -> PyResult<Vec<u8>> {
        let Ok(text) = CString::new(ip_addr) else {
            raise!(ValueError, "embedded null character");
        };
        match resolver::parse_loosely(&text) {
            Some(address) => Ok(address.octets().into()),
            None => raise!(OSError, "illegal IP address string passed to inet_aton"),
        }
    }

    /// Return the text of an IPv4 address, from its four bytes.
    fn inet_ntoa(packed_ip: Data) -> PyResult<String> {
        match <[u8; 4]>::try_from(&*packed_ip) {
            Ok(octets) => Ok(host_text(octets.into())),
            Err(_) => raise!(OSError, "packed IP wrong length"),
        }
    }

    /// Return the bytes of an address of this family, from its text.
    fn inet_pton(af: i32, ip: &str) -> PyResult<Vec<u8>> {
        let packed = match af {
            libc::AF_INET => ip.parse().map(|address: Ipv4Addr| address.octets().into()),
            libc::AF_INET6 => ip.parse().map(|address: Ipv6Addr| address.octets().into()),
            _ => return Err(Errno::AFNOSUPPORT.into()),
        };
        packed.map_err(|_| Exc::OSError.error("illegal IP address string passed to inet_pton"))
    }

    /// Return the text of an address of this family, from its bytes.
    fn inet_ntop(af: i32, packed_ip: Data) -> PyResult<String> {
        let address = match af {
            libc::AF_INET => <[u8; 4]>::try_from(&*packed_ip).map(IpAddr::from),
            libc::AF_INET6 => <[u8; 16]>::try_from(&*packed_ip).map(IpAddr::from),
            _ => raise!(ValueError, "unknown address family {af}"),
        };
        match address {
            Ok(address) => Ok(host_text(address)),
            Err(_) => raise!(ValueError, "invalid length of packed IP address string"),
        }
    }

    /// Convert a 16-bit integer from the host's byte order to the network's.
    fn htons(integer: Unsigned<u16>) -> u16 {
        integer.0.to_be()
    }

    /// Convert a 16-bit integer from the network's byte order to the host's.
    fn ntohs(integer: Unsigned<u16>) -> u16 {
        u16::from_be(integer.0)
    }

    /// Convert a 32-bit integer from the host's byte order to the network's.
    fn htonl(integer: Unsigned<u32>) -> u32 {
        integer.0.to_be()
    }

    /// Convert a 32-bit integer from the network's byte order to the host's.
    fn ntohl(integer: Unsigned<u32>) -> u32 {
        u32::from_be(integer.0)
    }

    /// Return the index and name of each network interface.
    fn if_nameindex() -> PyResult<Vec<Value>> {
        let interfaces = resolver::interfaces()?.into_iter();
        Ok(interfaces
            .map(|(index, name)| (index, path::decode(&name)).into())
            .collect())
    }

    /// Return the index of a network interface.
    fn if_nametoindex(oname: Encoded) -> PyResult<u32> {
        Ok(interface_index(oname.0.as_bytes())?)
    }

    /// Return the name of a network interface.
    fn if_indextoname(if_index: Unsigned<u32>) -> PyResult {
        Ok(path::decode(&interface_name(if_index.0)?))
    }
}
