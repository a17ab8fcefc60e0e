//! Judging the peer during a handshake, as `verify_mode` and `check_hostname` say.

use std::fmt::Write;
use std::sync::{Arc, Mutex, MutexGuard};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, KeyLog, SignatureScheme,
};
use webpki::{EndEntityCert, RawPublicKeyEntity};

use super::certificate::Certificate;
use super::error::Refusal;
use super::trust::{Chain, Claim, Peer, Trusted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    None,
    /// A client may have no certificate. One that is sent is verified.
    Optional,
    Required,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostCheck {
    None,
    AlternativeNames,
    OrCommonName,
}

/// What `rustls` has no way to pass on. The connection takes it before another can run.
#[derive(Default)]
pub struct Findings {
    pub verdict: Option<Result<Chain, Refusal>>,
    pub key_log: String,
}

pub struct Verifier {
    pub trusted: Arc<Trusted>,
    pub demand: Demand,
    pub host_check: HostCheck,
    pub flags: i64,
    pub algorithms: WebPkiSupportedAlgorithms,
    pub findings: Mutex<Findings>,
}

impl std::fmt::Debug for Verifier {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Verifier")
    }
}

impl Verifier {
    pub fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().expect("no holder panics")
    }

    fn find_path(
        &self,
        peer: Peer,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        time: UnixTime,
    ) -> Result<Chain, Refusal> {
        self.trusted.verify(&Claim {
            peer,
            leaf,
            intermediates,
            time,
            flags: self.flags,
            algorithms: self.algorithms.all,
        })
    }

    fn check_host(&self, chain: Chain, host: &ServerName) -> Result<Chain, Refusal> {
        let is_listed = || {
            let leaf = EndEntityCert::try_from(&chain[0]);
            leaf.is_ok_and(|leaf| leaf.verify_is_valid_for_subject_name(host).is_ok())
        };
        if self.host_check == HostCheck::None || is_listed() {
            return Ok(chain);
        }

        let ServerName::DnsName(host) = host else {
            return Err(Refusal::WrongAddress);
        };
        if self.host_check == HostCheck::OrCommonName && has_common_name(&chain, host.as_ref()) {
            return Ok(chain);
        }
        Err(Refusal::WrongHost)
    }

    fn pronounce(&self, verdict: Result<Chain, Refusal>) -> Result<(), Error> {
        let refusal = verdict.as_ref().err().copied();
        self.findings().verdict = Some(verdict);
        refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    /// `rustls` has a function for this, but it refuses certificates of the first version.
    fn check_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = public_key(leaf)?;
        let key = RawPublicKeyEntity::try_from(&key).map_err(|_| CertificateError::BadEncoding)?;

        let is_valid = (self.algorithms.mapping.iter())
            .filter(|(scheme, _)| *scheme == signed.scheme)
            .flat_map(|(_, algorithms)| algorithms.iter())
            .any(|&algorithm| {
                key.verify_signature(algorithm, message, signed.signature())
                    .is_ok()
            });
        if !is_valid {
            return Err(CertificateError::BadSignature.into());
        }
        Ok(HandshakeSignatureValid::assertion())
    }
}

fn public_key(der: &CertificateDer) -> Result<SubjectPublicKeyInfoDer<'static>, Error> {
    let key = Certificate::parse(der).and_then(|certificate| certificate.public_key());
    key.ok_or(CertificateError::BadEncoding.into())
}

fn has_common_name(chain: &Chain, host: &str) -> bool {
    let parsed: Option<Vec<_>> = chain.iter().map(|der| Certificate::parse(der)).collect();
    // `webpki` has not held the common name to its issuers' constraints.
    let Some(chain) = parsed.filter(|chain| !chain.iter().any(Certificate::constrains_names))
    else {
        return false;
    };

    let domain = host.split_once('.').map(|(_, domain)| domain);
    let matches = |name: &String| match (name.strip_prefix("*."), domain) {
        (Some(wanted), Some(domain)) => wanted.contains('.') && wanted.eq_ignore_ascii_case(domain),
        _ => name.eq_ignore_ascii_case(host),
    };
    chain[0].fallback_host_names().iter().any(matches)
}

/// The methods that the two traits have in common. Signatures are checked whatever the demand.
macro_rules! signature_checks {
    () => {
        fn verify_tls12_signature(
            &self,
            message: &[u8],
            leaf: &CertificateDer,
            signed: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            self.check_tls12_signature(message, leaf, signed)
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            leaf: &CertificateDer,
            signed: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            let key = public_key(leaf)?;
            verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.algorithms.supported_schemes()
        }
    };
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        host: &ServerName,
        _ocsp_response: &[u8],
        time: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.demand != Demand::None {
            let path = self.find_path(Peer::Server, leaf, intermediates, time);
            self.pronounce(path.and_then(|chain| self.check_host(chain, host)))?;
        }
        Ok(ServerCertVerified::assertion())
    }

    signature_checks!();
}

impl ClientCertVerifier for Verifier {
    fn offer_client_auth(&self) -> bool {
        self.demand != Demand::None
    }

    fn client_auth_mandatory(&self) -> bool {
        self.demand == Demand::Required
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        time: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.pronounce(self.find_path(Peer::Client, leaf, intermediates, time))?;
        Ok(ClientCertVerified::assertion())
    }

    signature_checks!();
}

/// Lines in the format of `SSLKEYLOGFILE`.
impl KeyLog for Verifier {
    fn log(&self, label: &str, client_random: &[u8], secret: &[u8]) {
        let log = &mut self.findings().key_log;
        log.push_str(label);
        for field in [client_random, secret] {
            log.push(' ');
            for byte in field {
                write!(log, "{byte:02x}").expect("a string takes anything");
            }
        }
        log.push('\n');
    }
}
