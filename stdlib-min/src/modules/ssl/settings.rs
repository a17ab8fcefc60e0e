//! What an `SSLContext` says at one moment, and the configurations of `rustls` that follow from it.

use std::sync::Arc;

use minipy_vm::prelude::*;
use rustls::client::Resumption;
use rustls::crypto::{CryptoProvider, ring};
use rustls::server::{NoServerSessionStorage, ServerSessionMemoryCache, StoresServerSessions};
use rustls::{ClientConfig, Error, ServerConfig, SupportedProtocolVersion};

use super::byte_strings;
use super::identity::{Identities, Identity};
use super::trust::TrustStore;
use super::verifier::{Demand, HostCheck, Verifier};

/// How many clients' sessions a server remembers.
const SERVER_SESSIONS: usize = 1024;
/// A session has a cache of its own, for one server's tickets. `rustls` keeps none in a smaller one.
const CLIENT_TICKETS: usize = 32;

pub struct Settings {
    provider: Arc<CryptoProvider>,
    versions: Vec<&'static SupportedProtocolVersion>,
    protocols: Vec<Vec<u8>>,
    identities: Arc<Identities>,
    pub verifier: Arc<Verifier>,
    /// A session is resumed only under the settings that verified it.
    sessions: Arc<dyn StoresServerSessions>,
    tickets: usize,
    prefers_own_suites: bool,
    logs_keys: bool,
}

class!(Settings, "_tls.Settings", [], natives: &[Settings::NATIVES]);

/// Those of `all` that an iterable names by their numbers in the protocol, in its order.
fn select<T: Copy>(
    thread: &mut Thread,
    numbers: &Value,
    all: &[T],
    number_of: fn(&T) -> u16,
) -> PyResult<Vec<T>> {
    let mut selected = Vec::new();
    for number in protocol::collect(thread, numbers)? {
        let number = protocol::index(thread, &number)?;
        selected.extend(all.iter().find(|it| i64::from(number_of(it)) == number));
    }
    Ok(selected)
}

#[natives]
impl Settings {
    /// Fix the settings. Versions, suites and groups are given by their numbers in the protocol.
    #[expect(clippy::too_many_arguments, reason = "they are keywords")]
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        versions: &Value,
        suites: &Value,
        groups: &Value,
        protocols: &Value,
        identities: &Value,
        trust: &TrustStore,
        verifies: bool,
        requires_certificate: bool,
        verify_flags: i64,
        checks_host: bool,
        checks_common_name: bool,
        tickets: i32,
        prefers_own_suites: bool,
        logs_keys: bool,
    ) -> PyResult<Ref<Self>> {
        let versions = select(thread, versions, rustls::ALL_VERSIONS, |it| {
            it.version.into()
        })?;
        #[expect(
            deprecated,
            reason = "the provider with post-quantum exchange takes minutes to build"
        )]
        let provider = CryptoProvider {
            cipher_suites: select(thread, suites, ring::ALL_CIPHER_SUITES, |it| {
                it.suite().into()
            })?,
            kx_groups: select(thread, groups, ring::ALL_KX_GROUPS, |it| it.name().into())?,
            ..ring::default_provider()
        };

        let verifier = Verifier {
            trusted: trust.0.clone(),
            demand: match (verifies, requires_certificate) {
                (false, _) => Demand::None,
                (true, false) => Demand::Optional,
                (true, true) => Demand::Required,
            },
            host_check: match (checks_host, checks_common_name) {
                (false, _) => HostCheck::None,
                (true, false) => HostCheck::AlternativeNames,
                (true, true) => HostCheck::OrCommonName,
            },
            flags: verify_flags,
            algorithms: provider.signature_verification_algorithms,
            findings: Default::default(),
        };

        let identities = protocol::collect(thread, identities)?;
        let identities = identities.iter().filter_map(Value::downcast::<Identity>);
        let sessions: Arc<dyn StoresServerSessions> = match tickets {
            0 => Arc::new(NoServerSessionStorage {}),
            _ => ServerSessionMemoryCache::new(SERVER_SESSIONS),
        };
        Ok(class.make(Self {
            provider: Arc::new(provider),
            versions,
            protocols: byte_strings(thread, protocols)?,
            identities: Arc::new(Identities(identities.map(|it| it.0.clone()).collect())),
            verifier: Arc::new(verifier),
            sessions,
            tickets: tickets.max(0) as usize,
            prefers_own_suites,
            logs_keys,
        }))
    }
}

impl Settings {
    pub fn for_client(&self) -> Result<ClientConfig, Error> {
        let mut config = ClientConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(&self.versions)?
            .dangerous()
            .with_custom_certificate_verifier(self.verifier.clone())
            .with_client_cert_resolver(self.identities.clone());
        config.alpn_protocols = self.protocols.clone();
        config.resumption = Resumption::in_memory_sessions(CLIENT_TICKETS);
        if self.logs_keys {
            config.key_log = self.verifier.clone();
        }
        Ok(config)
    }

    /// `offered` are the client's application protocols.
    pub fn for_server(&self, offered: &[&[u8]]) -> Result<ServerConfig, Error> {
        let mut config = ServerConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(&self.versions)?
            .with_client_cert_verifier(self.verifier.clone())
            .with_cert_resolver(self.identities.clone());

        // With none in common, `rustls` would end the handshake. CPython goes on without one.
        config.alpn_protocols = self.protocols.clone();
        config
            .alpn_protocols
            .retain(|it| offered.contains(&&it[..]));

        config.session_storage = self.sessions.clone();
        config.send_tls13_tickets = self.tickets;
        config.ignore_client_order = self.prefers_own_suites;
        if self.logs_keys {
            config.key_log = self.verifier.clone();
        }
        Ok(config)
    }
}
