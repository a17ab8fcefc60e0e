//! `_tls`: the part of `_ssl` that wraps `rustls`. It moves no bytes itself.
//!
//! `_ssl.py` and its helpers give it OpenSSL's interface, and connect it to sockets and `MemoryBIO`s.

mod certificate;
mod connection;
mod error;
mod identity;
mod settings;
mod trust;
mod verifier;

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_tls")
        .functions(certificate::Certificates::NATIVES)
        .classes([
            connection::Connection::class(),
            identity::Identity::class(),
            settings::Settings::class(),
            trust::TrustStore::class(),
        ])
}

/// The items of an iterable of bytes.
fn byte_strings<T: From<Vec<u8>>>(thread: &mut Thread, iterable: &Value) -> PyResult<Vec<T>> {
    let items = protocol::collect(thread, iterable)?;
    let copy = |item| Ok(as_bytes(thread, item)?.into_owned().into());
    items.iter().map(copy).collect()
}
