//! Looking up hosts, services and protocols.

use std::ffi::CString;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::conversions::host_text;
use crate::support::c_types::Mask;
use crate::support::module_error;
use crate::support::path::{self, Encoded};
use crate::syscall::resolver::{self, Endpoint, Hints, HostQuery, LookupError};

/// A flow label of IPv6 has 20 bits.
pub const MOST_FLOW: u32 = 0xfffff;
const MOST_LABEL_BYTES: usize = 63;

derived_class!(pub gaierror, "socket.gaierror", Exc::OSError.class());
derived_class!(pub herror, "socket.herror", Exc::OSError.class());

/// Makes a look-up while other threads run.
fn look_up<T>(
    thread: &mut Thread,
    query: impl FnOnce() -> Result<T, LookupError> + Send,
) -> PyResult<T> {
    let (class, code, message) = match thread.blocking(query) {
        Ok(found) => return Ok(found),
        Err(LookupError::System(error)) => return Err(error.into()),
        Err(LookupError::Address(code, message)) => (gaierror(), code, message),
        Err(LookupError::Host(code, message)) => (herror(), code, message),
    };
    Err(module_error::construct(
        thread,
        class,
        &[code.into(), message.into()],
    ))
}

/// An argument that names a host, as `str` or as bytes.
pub struct HostName(CString);

impl FromArg<'_> for HostName {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        let name = match value.downcast::<Str>() {
            Some(text) if text.is_ascii() => text.as_bytes().to_vec(),
            Some(_) => idna(thread, value)
                .map_err(|_| Exc::TypeError.error("encoding of hostname failed"))?,
            None if value.downcast::<Bytes>().is_some()
                || value.downcast::<ByteArray>().is_some() =>
            {
                as_bytes(thread, value)?.into_owned()
            }
            None => raise!(
                TypeError,
                "str, bytes or bytearray expected, not {}",
                value.type_name()
            ),
        };
        match CString::new(name) {
            Ok(name) => Ok(Self(name)),
            Err(_) => raise!(TypeError, "host name must not contain null character"),
        }
    }
}

/// The `idna` codec leaves a well-formed ASCII name as it is, so it need not be loaded for one.
fn idna(thread: &mut Thread, name: &Value) -> PyResult<Vec<u8>> {
    if let Some(text) = name.downcast::<Str>().filter(|text| text.is_ascii()) {
        let name = text.as_bytes();
        let mut labels = name
            .strip_suffix(b".")
            .unwrap_or(name)
            .split(|&byte| byte == b'.');
        if name.is_empty() || labels.all(|label| (1..=MOST_LABEL_BYTES).contains(&label.len())) {
            return Ok(name.to_vec());
        }
    }
    let encode = protocol::get_attr(thread, &Str::class().to_value(), intern!("encode"))?;
    let encoded = protocol::call(thread, &encode, &[name.clone(), "idna".into()])?;
    Ok(as_bytes(thread, &encoded)?.into_owned())
}

/// The first address of a host. An empty name stands for every local address.
pub fn resolve(thread: &mut Thread, host: &HostName, family: i32) -> PyResult<IpAddr> {
    let name = host.0.as_c_str();
    let literal = match (name.to_str(), family) {
        (Ok(""), libc::AF_INET) => Some(Ipv4Addr::UNSPECIFIED.into()),
        (Ok(""), libc::AF_INET6) => Some(Ipv6Addr::UNSPECIFIED.into()),
        (Ok(""), _) => raise!(OSError, "wildcard resolved to multiple address"),
        (Ok("<broadcast>" | "255.255.255.255"), libc::AF_INET6) => {
            raise!(OSError, "address family mismatched")
        }
        (Ok("<broadcast>"), _) => Some(Ipv4Addr::BROADCAST.into()),
        (Ok(text), libc::AF_INET) => text.parse().ok().map(IpAddr::V4),
        (Ok(text), libc::AF_INET6) => text.parse().ok().map(IpAddr::V6),
        (Ok(text), _) => text.parse().ok(),
        (Err(_), _) => None,
    };
    if let Some(address) = literal {
        return Ok(address);
    }

    let hints = Hints {
        family,
        ..Hints::default()
    };
    let found = look_up(thread, || resolver::endpoints(Some(name), None, hints))?;
    Ok(first_address(&found)?.ip())
}

fn first_address(found: &[Endpoint]) -> PyResult<SocketAddr> {
    let first = found
        .first()
        .and_then(|endpoint| endpoint.address.to_internet());
    first.ok_or_else(|| Exc::OSError.error("unknown address family"))
}

pub fn internet_value(address: SocketAddr) -> Value {
    let host = Value::from(host_text(address.ip()));
    match address {
        SocketAddr::V4(address) => (host, address.port()).into(),
        SocketAddr::V6(address) => Tuple::new([
            host,
            address.port().into(),
            address.flowinfo().into(),
            address.scope_id().into(),
        ])
        .into(),
    }
}

fn host_entry(thread: &mut Thread, query: HostQuery) -> PyResult<(String, Vec<Value>, Vec<Value>)> {
    let host = look_up(thread, || resolver::host(query))?;
    let aliases = host.aliases.into_iter().map(Value::from).collect();
    let addresses = host
        .addresses
        .into_iter()
        .map(|address| host_text(address).into())
        .collect();
    Ok((host.name, aliases, addresses))
}

fn c_string(text: &str) -> PyResult<CString> {
    CString::new(text).map_err(|_| Exc::ValueError.error("embedded null character"))
}

/// `getaddrinfo` reads no further than a zero.
fn up_to_zero(mut bytes: Vec<u8>) -> CString {
    if let Some(end) = bytes.iter().position(|&byte| byte == 0) {
        bytes.truncate(end);
    }
    CString::new(bytes).expect("it has been cut at the first zero")
}

fn host_to_query(thread: &mut Thread, host: &Value) -> PyResult<Option<CString>> {
    let name = if host.is_none() {
        return Ok(None);
    } else if host.downcast::<Str>().is_some() {
        idna(thread, host)?
    } else if host.downcast::<Bytes>().is_some() {
        as_bytes(thread, host)?.into_owned()
    } else {
        raise!(TypeError, "getaddrinfo() argument 1 must be string or None");
    };
    Ok(Some(up_to_zero(name)))
}

fn service_to_query(thread: &mut Thread, port: &Value) -> PyResult<Option<CString>> {
    let name = if port.is_none() {
        return Ok(None);
    } else if protocol::has_index(thread, port) {
        protocol::number::to_integer(thread, port)?
            .to_string()
            .into_bytes()
    } else if let Some(text) = port.downcast::<Str>() {
        text.utf8()?.into()
    } else if port.downcast::<Bytes>().is_some() {
        as_bytes(thread, port)?.into_owned()
    } else {
        raise!(OSError, "Int or String expected");
    };
    Ok(Some(up_to_zero(name)))
}

pub struct Lookup;

#[natives]
impl Lookup {
    /// Return the family, type, protocol, canonical name and address of each way to reach a service.
    #[named]
    fn getaddrinfo(
        thread: &mut Thread,
        host: &Value,
        port: &Value,
        family: Option<i32>,
        r#type: Option<i32>,
        proto: Option<i32>,
        flags: Option<i32>,
    ) -> PyResult<Vec<Value>> {
        audit!(
            thread,
            "socket.getaddrinfo",
            host.clone(),
            port.clone(),
            family.unwrap_or(0),
            r#type.unwrap_or(0),
            proto.unwrap_or(0)
        );
        let host = host_to_query(thread, host)?;
        let service = service_to_query(thread, port)?;
        let hints = Hints {
            family: family.unwrap_or(libc::AF_UNSPEC),
            kind: r#type.unwrap_or(0),
            protocol: proto.unwrap_or(0),
            flags: flags.unwrap_or(0),
        };
        let found = look_up(thread, || {
            resolver::endpoints(host.as_deref(), service.as_deref(), hints)
        })?;

        let describe = |endpoint: Endpoint| {
            Value::from(Tuple::new([
                endpoint.address.family().into(),
                endpoint.kind.into(),
                endpoint.protocol.into(),
                endpoint.canonical_name.into(),
                endpoint.address.to_internet().map(internet_value).into(),
            ]))
        };
        Ok(found.into_iter().map(describe).collect())
    }

    /// Return the names of the host and the service at an address.
    fn getnameinfo(
        thread: &mut Thread,
        sockaddr: &Value,
        flags: i32,
    ) -> PyResult<(String, String)> {
        audit!(thread, "socket.getnameinfo", sockaddr.clone());
        const FUNCTION: &str = "getnameinfo";

        let Some(parts) = sockaddr.downcast::<Tuple>() else {
            raise!(TypeError, "getnameinfo() argument 1 must be a tuple");
        };
        let (host, port, extras) = match parts.items() {
            [host, port, extras @ ..] if extras.len() <= 2 && host.downcast::<Str>().is_some() => {
                (host, port, extras)
            }
            _ => raise!(TypeError, "getnameinfo(): illegal sockaddr argument"),
        };
        let host = c_string(<&str>::from_arg(thread, host, FUNCTION)?)?;
        let port = c_string(&i32::from_arg(thread, port, FUNCTION)?.to_string())?;
        let mut flow_and_scope = [0; 2];
        for (number, given) in flow_and_scope.iter_mut().zip(extras) {
            *number = Mask::from_arg(thread, given, FUNCTION)?.0 as u32;
        }
        let [flow, scope] = flow_and_scope;
        if flow > MOST_FLOW {
            raise!(OverflowError, "getnameinfo(): flowinfo must be 0-1048575.");
        }

        let hints = Hints {
            kind: libc::SOCK_DGRAM,
            flags: libc::AI_NUMERICHOST,
            ..Hints::default()
        };
        let found = look_up(thread, || {
            resolver::endpoints(Some(&host), Some(&port), hints)
        })?;
        let mut address = first_address(&found)?;
        match &mut address {
            SocketAddr::V4(_) if !extras.is_empty() => {
                raise!(OSError, "IPv4 sockaddr must be 2 tuple")
            }
            SocketAddr::V4(_) => {}
            SocketAddr::V6(address) => {
                address.set_flowinfo(flow);
                address.set_scope_id(scope);
            }
        }
        look_up(thread, || resolver::names_of(&address.into(), flags))
    }

    /// Return the IPv4 address of a host.
    fn gethostbyname(thread: &mut Thread, host: HostName) -> PyResult<String> {
        audit!(
            thread,
            "socket.gethostbyname",
            path::decode(host.0.as_bytes())
        );
        resolve(thread, &host, libc::AF_INET).map(host_text)
    }

    /// Return the name, aliases and IPv4 addresses of a host.
    fn gethostbyname_ex(
        thread: &mut Thread,
        host: HostName,
    ) -> PyResult<(String, Vec<Value>, Vec<Value>)> {
        audit!(
            thread,
            "socket.gethostbyname",
            path::decode(host.0.as_bytes())
        );
        // An unknown host is a `gaierror`, as it is for `gethostbyname`.
        resolve(thread, &host, libc::AF_INET)?;
        host_entry(thread, HostQuery::Name(&host.0))
    }

    /// Return the name, aliases and addresses of the host at an address.
    fn gethostbyaddr(
        thread: &mut Thread,
        host: HostName,
    ) -> PyResult<(String, Vec<Value>, Vec<Value>)> {
        audit!(
            thread,
            "socket.gethostbyaddr",
            path::decode(host.0.as_bytes())
        );
        let address = resolve(thread, &host, libc::AF_UNSPEC)?;
        host_entry(thread, HostQuery::Address(address))
    }

    /// Return the name of this host.
    fn gethostname() -> Value {
        path::decode(rustix::system::uname().nodename().to_bytes())
    }

    /// Set the name of this host.
    fn sethostname(name: Encoded) -> PyResult<()> {
        Ok(rustix::system::sethostname(name.0.as_bytes())?)
    }

    /// Return the port of a service.
    fn getservbyname(
        thread: &Thread,
        servicename: &str,
        protocolname: Option<&str>,
    ) -> PyResult<u16> {
        let protocol = protocolname.map(c_string).transpose()?;
        let port = resolver::port_of_service(thread, &c_string(servicename)?, protocol.as_deref());
        port.ok_or_else(|| Exc::OSError.error("service/proto not found"))
    }

    /// Return the name of the service at a port.
    fn getservbyport(thread: &Thread, port: i32, protocolname: Option<&str>) -> PyResult<String> {
        let Ok(port) = port.try_into() else {
            raise!(OverflowError, "getservbyport: port must be 0-65535.");
        };
        let protocol = protocolname.map(c_string).transpose()?;
        let name = resolver::service_of_port(thread, port, protocol.as_deref());
        name.ok_or_else(|| Exc::OSError.error("port/proto not found"))
    }

    /// Return the number of a protocol.
    fn getprotobyname(thread: &Thread, name: &str) -> PyResult<i32> {
        let number = resolver::protocol_number(thread, &c_string(name)?);
        number.ok_or_else(|| Exc::OSError.error("protocol not found"))
    }
}
