//! The certificates that a context trusts, and finding a path from a peer's certificate to one of them.
//!
//! `webpki` builds and checks the path. It takes whatever is trusted for an authority, and never trusts
//! a peer's certificate directly, so OpenSSL's rules for both are added here.

use std::sync::Arc;

use minipy_vm::prelude::*;
use rustls::pki_types::{CertificateDer, SignatureVerificationAlgorithm, TrustAnchor, UnixTime};
use webpki::{
    CertRevocationList, EndEntityCert, ExpirationPolicy, KeyUsage, OwnedCertRevocationList,
    RevocationCheckDepth, RevocationOptionsBuilder, VerifiedPath,
};
use x509_cert::der::oid::db::rfc5280::{ID_KP_CLIENT_AUTH, ID_KP_SERVER_AUTH};

use super::byte_strings;
use super::certificate::Certificate;
use super::error::{Refusal, failure};

/// The bits of `SSLContext.verify_flags`.
const CHECK_REVOCATION: i64 = 0x4;
const CHECK_REVOCATION_OF_ISSUERS: i64 = 0x8;
const STRICT: i64 = 0x20;
const PARTIAL_CHAIN: i64 = 0x80000;

pub type Chain = Vec<CertificateDer<'static>>;

pub struct TrustStore(pub Arc<Trusted>);

class!(TrustStore, "_tls.TrustStore", [], natives: &[TrustStore::NATIVES]);

#[natives]
impl TrustStore {
    /// Gather certificates and revocation lists, all in DER.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        certificates: &Value,
        revocation_lists: &Value,
    ) -> PyResult<Ref<Self>> {
        let mut trusted = Trusted::default();
        for certificate in byte_strings::<CertificateDer>(thread, certificates)? {
            // One that `webpki` cannot use vouches for nothing, and should not spoil the rest.
            if let Ok(anchor) = webpki::anchor_from_trusted_cert(&certificate) {
                trusted.anchors.push(anchor.to_owned());
                trusted.certificates.push(certificate);
            }
        }
        for der in byte_strings::<Vec<u8>>(thread, revocation_lists)? {
            let Ok(list) = OwnedCertRevocationList::from_der(&der) else {
                return Err(failure(thread, "X509", "UNSUPPORTED_CRL"));
            };
            trusted.revocation_lists.push(list.into());
        }
        Ok(class.make(Self(Arc::new(trusted))))
    }
}

#[derive(Debug, Default)]
pub struct Trusted {
    certificates: Chain,
    /// One for each certificate.
    anchors: Vec<TrustAnchor<'static>>,
    revocation_lists: Vec<CertRevocationList<'static>>,
}

#[derive(Clone, Copy)]
pub enum Peer {
    Client,
    Server,
}

/// What a peer has sent, and how to judge it.
pub struct Claim<'a> {
    pub peer: Peer,
    pub leaf: &'a CertificateDer<'a>,
    pub intermediates: &'a [CertificateDer<'a>],
    pub time: UnixTime,
    pub flags: i64,
    pub algorithms: &'a [&'a dyn SignatureVerificationAlgorithm],
}

impl Claim<'_> {
    fn has(&self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    fn may_end_at(&self, trusted: &Certificate) -> bool {
        trusted.is_self_issued() || self.has(PARTIAL_CHAIN)
    }

    /// The checks that `webpki` leaves out for each link of a path.
    fn check_extensions(&self, chain: &Chain) -> Result<(), Refusal> {
        for (depth, der) in chain.iter().enumerate() {
            let link = Certificate::parse(der).ok_or(Refusal::Rejected)?;
            if depth > 0 && !link.may_sign_certificates() {
                return Err(Refusal::InvalidAuthority);
            }
            if self.has(STRICT) {
                link.check_strictly(depth + 1 == chain.len())?;
            }
        }
        Ok(())
    }

    /// The checks that `webpki` leaves out for a certificate that is trusted.
    fn check_trusted(&self, trusted: &Certificate) -> Result<(), Refusal> {
        trusted.check_dates(self.time)?;
        let purpose = match self.peer {
            Peer::Client => ID_KP_CLIENT_AUTH,
            Peer::Server => ID_KP_SERVER_AUTH,
        };
        if !trusted.allows(purpose) {
            return Err(Refusal::WrongPurpose);
        }
        Ok(())
    }
}

impl Trusted {
    /// Gives the path, from the peer's certificate to the trusted one.
    pub fn verify(&self, claim: &Claim) -> Result<Chain, Refusal> {
        let leaf = Certificate::parse(claim.leaf).ok_or(Refusal::Rejected)?;
        let is_trusted = self.certificates.contains(claim.leaf);
        if is_trusted && claim.may_end_at(&leaf) && !claim.has(CHECK_REVOCATION) {
            claim.check_trusted(&leaf)?;
            return Ok(vec![claim.leaf.clone().into_owned()]);
        }

        let is_root = |der: &CertificateDer| {
            Certificate::parse(der).is_some_and(|issuer| issuer.is_self_issued())
        };
        match self.find_path(claim) {
            Err(_) if leaf.is_self_issued() && !is_trusted => Err(Refusal::SelfSigned),
            Err(Refusal::UnknownIssuer) if claim.intermediates.iter().any(is_root) => {
                Err(Refusal::SelfSignedInChain)
            }
            outcome => outcome,
        }
    }

    fn find_path(&self, claim: &Claim) -> Result<Chain, Refusal> {
        let usage = match claim.peer {
            Peer::Client => KeyUsage::client_auth(),
            Peer::Server => KeyUsage::server_auth(),
        };
        let depth = if claim.has(CHECK_REVOCATION_OF_ISSUERS) {
            RevocationCheckDepth::Chain
        } else {
            RevocationCheckDepth::EndEntity
        };
        let lists = Vec::from_iter(&self.revocation_lists);
        let mut revocation = None;
        if claim.has(CHECK_REVOCATION) {
            let options = RevocationOptionsBuilder::new(&lists)
                .map_err(|_| Refusal::NoRevocationList)?
                .with_depth(depth)
                .with_expiration_policy(ExpirationPolicy::Enforce);
            revocation = Some(options.build());
        }

        // A trusted certificate at which a path may not end can still be a link in one.
        let links = [claim.intermediates, &self.certificates].concat();
        let links = if claim.has(PARTIAL_CHAIN) {
            claim.intermediates
        } else {
            &links
        };
        let leaf = EndEntityCert::try_from(claim.leaf)?;
        let path = leaf.verify_for_usage(
            claim.algorithms,
            &self.anchors,
            links,
            claim.time,
            usage,
            revocation,
            Some(&|path| self.check_end(claim, path)),
        )?;

        let between = path.intermediate_certificates();
        let mut chain = vec![claim.leaf.clone().into_owned()];
        chain.extend(between.map(|link| link.der().into_owned()));
        chain.push(self.end_of(&path).clone());
        claim.check_extensions(&chain)?;
        Ok(chain)
    }

    fn end_of(&self, path: &VerifiedPath) -> &CertificateDer<'static> {
        let mut anchors = self.anchors.iter();
        let index = anchors.position(|anchor| std::ptr::eq(anchor, path.anchor()));
        &self.certificates[index.expect("a path ends at one of the anchors")]
    }

    /// After an error, `webpki` looks for another path.
    fn check_end(&self, claim: &Claim, path: &VerifiedPath) -> Result<(), webpki::Error> {
        let end = Certificate::parse(self.end_of(path)).ok_or(webpki::Error::BadDer)?;
        if !claim.may_end_at(&end) {
            return Err(webpki::Error::UnknownIssuer);
        }
        if !end.is_authority() {
            return Err(webpki::Error::EndEntityUsedAsCa);
        }
        end.check_dates(claim.time)?;
        claim
            .check_trusted(&end)
            .map_err(|_| webpki::Error::CertDistrusted)
    }
}
