//! Failures, under the names and numbers that OpenSSL gives them, since programs test for those.

use minipy_vm::import;
use minipy_vm::prelude::*;
use rustls::{CertificateError, Error, InvalidMessage, PeerIncompatible};

/// Why a certificate was refused. The numbers are OpenSSL's `X509_V_ERR_…`.
#[derive(Clone, Copy)]
pub enum Refusal {
    NoRevocationList = 3,
    BadSignature = 7,
    NotYetValid = 9,
    Expired = 10,
    RevocationListExpired = 12,
    SelfSigned = 18,
    SelfSignedInChain = 19,
    UnknownIssuer = 20,
    Revoked = 23,
    PathTooLong = 25,
    WrongPurpose = 26,
    Rejected = 28,
    UnhandledExtension = 34,
    ForbiddenName = 47,
    WrongHost = 62,
    WrongAddress = 64,
    UnsupportedAlgorithm = 76,
    InvalidAuthority = 79,
    NoAuthorityKeyId = 85,
    NoSubjectKeyId = 86,
    ConstraintsNotCritical = 89,
    NoKeyUsage = 92,
}

impl From<webpki::Error> for Refusal {
    fn from(error: webpki::Error) -> Self {
        use webpki::Error::*;

        match error {
            UnknownRevocationStatus => Self::NoRevocationList,
            InvalidSignatureForPublicKey => Self::BadSignature,
            CertNotValidYet { .. } => Self::NotYetValid,
            CertExpired { .. } => Self::Expired,
            CrlExpired { .. } => Self::RevocationListExpired,
            UnknownIssuer => Self::UnknownIssuer,
            CertRevoked => Self::Revoked,
            PathLenConstraintViolated => Self::PathTooLong,
            RequiredEkuNotFoundContext(_) | CaUsedAsEndEntity => Self::WrongPurpose,
            UnsupportedCriticalExtension => Self::UnhandledExtension,
            NameConstraintViolation => Self::ForbiddenName,
            UnsupportedSignatureAlgorithmContext(_)
            | UnsupportedSignatureAlgorithmForPublicKeyContext(_) => Self::UnsupportedAlgorithm,
            EndEntityUsedAsCa => Self::InvalidAuthority,
            _ => Self::Rejected,
        }
    }
}

/// This chooses the alert that the peer is sent.
impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::InvalidCertificate(match refusal {
            Refusal::SelfSigned | Refusal::SelfSignedInChain | Refusal::UnknownIssuer => {
                CertificateError::UnknownIssuer
            }
            Refusal::Expired => CertificateError::Expired,
            Refusal::Revoked => CertificateError::Revoked,
            Refusal::WrongPurpose => CertificateError::InvalidPurpose,
            _ => CertificateError::NotValidForName,
        })
    }
}

/// What a function of `_minipy.tls_errors` makes.
fn made_by(thread: &mut Thread, function: &str, args: &[Value]) -> PyErr {
    match import::call_in(thread, "_minipy.tls_errors", function, args) {
        Ok(error) => PyErr(error.to_ref().expect("it makes an exception")),
        Err(error) => error,
    }
}

pub fn failure(thread: &mut Thread, library: &str, reason: &str) -> PyErr {
    made_by(thread, "failure", &[library.into(), reason.into()])
}

pub fn refused(thread: &mut Thread, refusal: Refusal, host: Option<&str>) -> PyErr {
    made_by(thread, "refused", &[(refusal as i64).into(), host.into()])
}

pub fn protocol_failure(thread: &mut Thread, error: &Error) -> PyErr {
    use PeerIncompatible::*;

    let reason = match error {
        Error::AlertReceived(alert) => {
            return made_by(thread, "alert", &[i64::from(u8::from(*alert)).into()]);
        }
        Error::InvalidMessage(
            InvalidMessage::InvalidContentType | InvalidMessage::UnknownProtocolVersion,
        ) => "WRONG_VERSION_NUMBER",
        Error::InvalidCertificate(_) => "BAD_SIGNATURE",
        Error::InappropriateMessage { .. } | Error::InappropriateHandshakeMessage { .. } => {
            "UNEXPECTED_MESSAGE"
        }
        Error::NoCertificatesPresented => "PEER_DID_NOT_RETURN_A_CERTIFICATE",
        Error::DecryptError => "DECRYPTION_FAILED_OR_BAD_RECORD_MAC",
        // `rustls` has no variant of its own for a server without a certificate that suits.
        Error::PeerIncompatible(NoCipherSuitesInCommon | NoSignatureSchemesInCommon)
        | Error::General(_) => "NO_SHARED_CIPHER",
        Error::PeerIncompatible(NoKxGroupsInCommon) => "NO_SUITABLE_KEY_SHARE",
        Error::PeerIncompatible(
            ServerDoesNotSupportTls12Or13
            | ServerTlsVersionIsDisabledByOurConfig
            | SupportedVersionsExtensionRequired
            | Tls12NotOffered
            | Tls12NotOfferedOrEnabled,
        ) => "UNSUPPORTED_PROTOCOL",
        _ => {
            let detail = error.to_string().into();
            return made_by(
                thread,
                "failure",
                &["SSL".into(), "BAD_PACKET".into(), detail],
            );
        }
    };
    failure(thread, "SSL", reason)
}
