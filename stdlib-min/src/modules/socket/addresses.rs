//! Addresses, between Python's forms and the kernel's.

use std::net::{IpAddr, SocketAddr, SocketAddrV6};

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::conversions::{interface_index, interface_name};
use super::lookup::{HostName, MOST_FLOW, internet_value, resolve};
use crate::support::c_types::Mask;
use crate::support::path;
use crate::syscall::network::Address;

const UNIX_PATH_BYTES: usize = 108;
const HARDWARE_ADDRESS_BYTES: usize = 8;

pub fn from_value(
    thread: &mut Thread,
    family: i32,
    address: &Value,
    function: &str,
) -> PyResult<Address> {
    let parts = |name: &str| match address.downcast::<Tuple>() {
        Some(parts) => Ok(parts.items()),
        None => raise!(
            TypeError,
            "{function}(): {name} address must be tuple, not {}",
            address.type_name()
        ),
    };
    match family {
        libc::AF_UNIX => unix(thread, address, function),
        libc::AF_INET => ipv4(thread, parts("AF_INET")?, function),
        libc::AF_INET6 => ipv6(thread, parts("AF_INET6")?, function),
        libc::AF_NETLINK => netlink(thread, parts("AF_NETLINK")?, function),
        libc::AF_PACKET => packet(thread, parts("AF_PACKET")?, function),
        libc::AF_VSOCK => vsock(thread, parts("AF_VSOCK")?, function),
        _ => raise!(OSError, "{function}(): bad family"),
    }
}

fn unix(thread: &mut Thread, address: &Value, function: &str) -> PyResult<Address> {
    let mut name = match address.downcast::<Str>() {
        Some(_) => path::encode(thread, address)?,
        None => Data::from_arg(thread, address, function)?.into_owned(),
    };
    // A path ends with a zero. A name in the abstract namespace starts with one instead.
    if name.first().is_some_and(|&first| first != 0) {
        name.push(0);
    }
    if name.len() > UNIX_PATH_BYTES {
        raise!(OSError, "AF_UNIX path too long");
    }
    Ok(Address::new(libc::AF_UNIX, &[&name]))
}

fn sixteen_bits(thread: &mut Thread, value: &Value, function: &str, name: &str) -> PyResult<u16> {
    match protocol::number::to_integer(thread, value)?.try_into() {
        Ok(number) => Ok(number),
        Err(_) => raise!(OverflowError, "{function}(): {name} must be 0-65535."),
    }
}

fn low_bits(thread: &mut Thread, value: Option<&Value>, function: &str) -> PyResult<u32> {
    match value {
        Some(value) => Ok(Mask::from_arg(thread, value, function)?.0 as u32),
        None => Ok(0),
    }
}

fn ipv4(thread: &mut Thread, parts: &[Value], function: &str) -> PyResult<Address> {
    let [host, port] = parts else {
        raise!(TypeError, "AF_INET address must be a pair (host, port)");
    };
    let host = HostName::from_arg(thread, host, function)?;
    let port = sixteen_bits(thread, port, function, "port")?;
    Ok(SocketAddr::new(resolve(thread, &host, libc::AF_INET)?, port).into())
}

fn ipv6(thread: &mut Thread, parts: &[Value], function: &str) -> PyResult<Address> {
    let (host, port, extras) = match parts {
        [host, port, extras @ ..] if extras.len() <= 2 => (host, port, extras),
        _ => raise!(
            TypeError,
            "AF_INET6 address must be a tuple (host, port[, flowinfo[, scopeid]])"
        ),
    };
    let host = HostName::from_arg(thread, host, function)?;
    let port = sixteen_bits(thread, port, function, "port")?;
    let flow = low_bits(thread, extras.first(), function)?;
    let scope = low_bits(thread, extras.get(1), function)?;

    let IpAddr::V6(host) = resolve(thread, &host, libc::AF_INET6)? else {
        raise!(OSError, "address family mismatched");
    };
    if flow > MOST_FLOW {
        raise!(OverflowError, "{function}(): flowinfo must be 0-1048575.");
    }
    Ok(SocketAddr::V6(SocketAddrV6::new(host, port, flow, scope)).into())
}

fn netlink(thread: &mut Thread, parts: &[Value], function: &str) -> PyResult<Address> {
    let [pid, groups] = parts else {
        raise!(TypeError, "AF_NETLINK address must be a pair (pid, groups)");
    };
    let pid = low_bits(thread, Some(pid), function)?.to_ne_bytes();
    let groups = low_bits(thread, Some(groups), function)?.to_ne_bytes();
    let padding = [0; 2];
    Ok(Address::new(libc::AF_NETLINK, &[&padding, &pid, &groups]))
}

fn vsock(thread: &mut Thread, parts: &[Value], function: &str) -> PyResult<Address> {
    let [context, port] = parts else {
        raise!(TypeError, "AF_VSOCK address must be a pair (cid, port)");
    };
    let context = low_bits(thread, Some(context), function)?.to_ne_bytes();
    let port = low_bits(thread, Some(port), function)?.to_ne_bytes();
    let reserved = [0; 2];
    let padding = [0; 4];
    Ok(Address::new(
        libc::AF_VSOCK,
        &[&reserved, &port, &context, &padding],
    ))
}

fn packet(thread: &mut Thread, parts: &[Value], function: &str) -> PyResult<Address> {
    let (interface, protocol, extras) = match parts {
        [interface, protocol, extras @ ..] if extras.len() <= 3 => (interface, protocol, extras),
        _ => raise!(
            TypeError,
            "AF_PACKET address must be a tuple of two to five elements"
        ),
    };
    let interface = interface_index(<&str>::from_arg(thread, interface, function)?.as_bytes())?;
    let protocol = sixteen_bits(thread, protocol, function, "proto")?;
    let packet_type = low_bits(thread, extras.first(), function)? as u8;
    let hardware_type = low_bits(thread, extras.get(1), function)? as u16;
    let mut hardware = match extras.get(2) {
        Some(hardware) => Data::from_arg(thread, hardware, function)?.into_owned(),
        None => Vec::new(),
    };
    if hardware.len() > HARDWARE_ADDRESS_BYTES {
        raise!(ValueError, "Hardware address must be 8 bytes or less");
    }

    let length = hardware.len() as u8;
    hardware.resize(HARDWARE_ADDRESS_BYTES, 0);
    let fields: [&[u8]; _] = [
        &protocol.to_be_bytes(),
        &interface.to_ne_bytes(),
        &hardware_type.to_ne_bytes(),
        &[packet_type, length],
        &hardware,
    ];
    Ok(Address::new(libc::AF_PACKET, &fields))
}

/// `None` if the kernel gave no address.
pub fn to_value(address: Option<Address>) -> Value {
    let Some(address) = address else {
        return Value::NONE;
    };
    if let Some(address) = address.to_internet() {
        return internet_value(address);
    }

    let mut fields = address.fields();
    match address.family() {
        libc::AF_UNIX => match address.body() {
            name @ [0, ..] => name.into(),
            name => path::decode(name.split(|&byte| byte == 0).next().unwrap_or_default()),
        },
        libc::AF_NETLINK => {
            let _padding: [u8; 2] = fields.take();
            let pid = u32::from_ne_bytes(fields.take());
            let groups = u32::from_ne_bytes(fields.take());
            (pid, groups).into()
        }
        libc::AF_VSOCK => {
            let _reserved: [u8; 2] = fields.take();
            let port = u32::from_ne_bytes(fields.take());
            let context = u32::from_ne_bytes(fields.take());
            (context, port).into()
        }
        libc::AF_PACKET => {
            let protocol = u16::from_be_bytes(fields.take());
            let interface = interface_name(u32::from_ne_bytes(fields.take())).unwrap_or_default();
            let hardware_type = u16::from_ne_bytes(fields.take());
            let [packet_type, length] = fields.take();
            let hardware = &fields.0[..fields.0.len().min(length.into())];
            let parts = [
                path::decode(&interface),
                protocol.into(),
                u16::from(packet_type).into(),
                hardware_type.into(),
                hardware.into(),
            ];
            Tuple::new(parts).into()
        }
        family => (family, &fields.take::<14>()[..]).into(),
    }
}
