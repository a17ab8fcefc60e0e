//! A chain of certificates with its private key.

use std::sync::Arc;

use minipy_vm::prelude::*;
use pkcs8::EncryptedPrivateKeyInfo;
use rustls::SignatureScheme;
use rustls::client::ResolvesClientCert;
use rustls::crypto::ring::sign::any_supported_type;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use super::byte_strings;
use super::certificate::Certificate;
use super::error::failure;

pub struct Identity(pub Arc<CertifiedKey>);

class!(Identity, "_tls.Identity", [], natives: &[Identity::NATIVES]);

fn read_key(bytes: &[u8], password: Option<&[u8]>) -> Option<PrivateKeyDer<'static>> {
    let Some(password) = password else {
        return PrivateKeyDer::try_from(bytes.to_vec()).ok();
    };
    let encrypted = EncryptedPrivateKeyInfo::try_from(bytes).ok()?;
    read_key(encrypted.decrypt(password).ok()?.as_bytes(), None)
}

#[natives]
impl Identity {
    /// Pair certificates with the first one's key, all in DER. An encrypted key needs its password.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        chain: &Value,
        key: Data,
        password: Maybe<Data>,
    ) -> PyResult<Ref<Self>> {
        let chain: Vec<CertificateDer> = byte_strings(thread, chain)?;
        let leaf = chain.first().and_then(|der| Certificate::parse(der));
        let (Some(leaf), Some(key)) = (leaf, read_key(&key, password.as_deref())) else {
            return Err(failure(thread, "SSL", "PEM_LIB"));
        };

        let Ok(key) = any_supported_type(&key) else {
            return Err(failure(thread, "SSL", "UNKNOWN_KEY_TYPE"));
        };
        if key.public_key() != leaf.public_key() {
            return Err(failure(thread, "X509", "KEY_VALUES_MISMATCH"));
        }
        Ok(class.make(Self(Arc::new(CertifiedKey::new(chain, key)))))
    }

    /// A number for the kind of key. A context has one identity of each kind.
    #[getter]
    fn algorithm(&self) -> i64 {
        u8::from(self.0.key.algorithm()).into()
    }
}

/// Offers the first identity whose signatures the peer can check.
#[derive(Debug)]
pub struct Identities(pub Vec<Arc<CertifiedKey>>);

impl Identities {
    fn choose(&self, schemes: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        let mut all = self.0.iter();
        all.find(|it| it.key.choose_scheme(schemes).is_some())
            .cloned()
    }
}

impl ResolvesServerCert for Identities {
    fn resolve(&self, hello: ClientHello) -> Option<Arc<CertifiedKey>> {
        self.choose(hello.signature_schemes())
    }
}

impl ResolvesClientCert for Identities {
    fn resolve(
        &self,
        _issuers: &[&[u8]],
        schemes: &[SignatureScheme],
    ) -> Option<Arc<CertifiedKey>> {
        self.choose(schemes)
    }

    fn has_certs(&self) -> bool {
        !self.0.is_empty()
    }
}
