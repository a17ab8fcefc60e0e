//! Reading the fields of an X.509 certificate.

use minipy_vm::prelude::*;
use rustls::pki_types::{SubjectPublicKeyInfoDer, UnixTime};
use x509_cert::certificate::{CertificateInner, Raw, Version};
use x509_cert::der::asn1::{Any, ObjectIdentifier};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode, Tag, Tagged};
use x509_cert::ext::pkix::name::{DistributionPointName, GeneralName};
use x509_cert::ext::pkix::{
    AuthorityInfoAccessSyntax, AuthorityKeyIdentifier, BasicConstraints, CrlDistributionPoints,
    ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName, SubjectKeyIdentifier,
};
use x509_cert::name::Name;

use super::error::Refusal;

pub struct Certificate(CertificateInner<Raw>);

impl Certificate {
    pub fn parse(der: &[u8]) -> Option<Self> {
        CertificateInner::from_der(der).ok().map(Self)
    }

    fn raw_extension(&self, id: ObjectIdentifier) -> Option<&[u8]> {
        let extensions = self.0.tbs_certificate.extensions.as_ref()?;
        let extension = extensions.iter().find(|it| it.extn_id == id)?;
        Some(extension.extn_value.as_bytes())
    }

    fn extension<'a, T: AssociatedOid + Decode<'a>>(&'a self) -> Option<T> {
        T::from_der(self.raw_extension(T::OID)?).ok()
    }

    pub fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'static>> {
        let key = &self.0.tbs_certificate.subject_public_key_info;
        key.to_der().ok().map(Into::into)
    }

    pub fn is_self_issued(&self) -> bool {
        self.0.tbs_certificate.subject == self.0.tbs_certificate.issuer
    }

    /// Whether it may sign others. The first version of the format had no way to say so.
    pub fn is_authority(&self) -> bool {
        match self.extension::<BasicConstraints>() {
            Some(constraints) => constraints.ca,
            None => self.0.tbs_certificate.version == Version::V1 && self.is_self_issued(),
        }
    }

    /// Whether its key may sign certificates, if it says what its key is for.
    pub fn may_sign_certificates(&self) -> bool {
        let usage = self.raw_extension(KeyUsage::OID).map(KeyUsage::from_der);
        usage.is_none_or(|usage| usage.is_ok_and(|usage| usage.key_cert_sign()))
    }

    /// The extensions that RFC 5280 demands, and `VERIFY_X509_STRICT` with it.
    pub fn check_strictly(&self, is_root: bool) -> Result<(), Refusal> {
        let Some(extensions) = &self.0.tbs_certificate.extensions else {
            return Ok(());
        };
        let find = |id| extensions.iter().find(|it| it.extn_id == id);
        if !is_root && find(AuthorityKeyIdentifier::OID).is_none() {
            return Err(Refusal::NoAuthorityKeyId);
        }
        if !self.is_authority() {
            return Ok(());
        }
        if find(BasicConstraints::OID).is_some_and(|it| !it.critical) {
            return Err(Refusal::ConstraintsNotCritical);
        }
        find(KeyUsage::OID).ok_or(Refusal::NoKeyUsage)?;
        find(SubjectKeyIdentifier::OID).ok_or(Refusal::NoSubjectKeyId)?;
        Ok(())
    }

    pub fn constrains_names(&self) -> bool {
        self.raw_extension(NameConstraints::OID).is_some()
    }

    pub fn allows(&self, purpose: ObjectIdentifier) -> bool {
        match self.raw_extension(ExtendedKeyUsage::OID) {
            Some(usage) => {
                ExtendedKeyUsage::from_der(usage).is_ok_and(|it| it.0.contains(&purpose))
            }
            None => true,
        }
    }

    pub fn check_dates(&self, time: UnixTime) -> Result<(), webpki::Error> {
        let validity = &self.0.tbs_certificate.validity;
        let not_before = UnixTime::since_unix_epoch(validity.not_before.to_unix_duration());
        let not_after = UnixTime::since_unix_epoch(validity.not_after.to_unix_duration());
        if time < not_before {
            return Err(webpki::Error::CertNotValidYet { time, not_before });
        }
        if time > not_after {
            return Err(webpki::Error::CertExpired { time, not_after });
        }
        Ok(())
    }

    /// The common names, which stand for hosts only if it lists none in the proper place.
    pub fn fallback_host_names(&self) -> Vec<String> {
        if let Some(listed) = self.raw_extension(SubjectAltName::OID) {
            let is_host = |name: &GeneralName| matches!(name, GeneralName::DnsName(_));
            if !SubjectAltName::from_der(listed).is_ok_and(|names| !names.0.iter().any(is_host)) {
                return Vec::new();
            }
        }
        let parts = self.0.tbs_certificate.subject.0.iter();
        parts
            .flat_map(|part| part.0.iter())
            .filter(|attribute| attribute.oid == COMMON_NAME)
            .map(|attribute| text_of(&attribute.value))
            .collect()
    }

    fn alternative_names(&self) -> Option<Vec<Value>> {
        let names = self.extension::<SubjectAltName>()?.0;
        Some(names.iter().map(describe_general_name).collect())
    }

    /// Pairs of a method's OID and a name.
    fn issuer_access(&self) -> Vec<Value> {
        let entries = self.extension::<AuthorityInfoAccessSyntax>();
        let mut described = Vec::new();
        for entry in entries.unwrap_or_default().0 {
            let location = describe_general_name(&entry.access_location);
            described.push((entry.access_method.to_string(), location).into());
        }
        described
    }

    fn revocation_lists(&self) -> Vec<Value> {
        let points = self.extension::<CrlDistributionPoints>();
        let mut described = Vec::new();
        for point in points.unwrap_or_default().0 {
            if let Some(DistributionPointName::FullName(names)) = point.distribution_point {
                described.extend(names.iter().map(describe_general_name));
            }
        }
        described
    }
}

fn text_of(string: &Any) -> String {
    let bytes = string.value();
    match string.tag() {
        Tag::BmpString => {
            let units = bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes);
            String::from_utf16_lossy(&Vec::from_iter(units))
        }
        Tag::TeletexString => bytes.iter().copied().map(char::from).collect(),
        _ => String::from_utf8_lossy(bytes).into(),
    }
}

/// A list of lists of pairs, each of an OID and a text.
fn describe_name(name: &Name) -> Value {
    let mut parts = Vec::new();
    for part in &name.0 {
        let attributes = part.0.iter();
        let pairs = attributes.map(|it| Value::from((it.oid.to_string(), text_of(&it.value))));
        parts.push(Value::from(Vec::from_iter(pairs)));
    }
    parts.into()
}

fn describe_general_name(name: &GeneralName) -> Value {
    match name {
        GeneralName::DnsName(host) => ("DNS", host.as_str()).into(),
        GeneralName::Rfc822Name(address) => ("email", address.as_str()).into(),
        GeneralName::UniformResourceIdentifier(uri) => ("URI", uri.as_str()).into(),
        GeneralName::IpAddress(address) => ("IP Address", address.as_bytes()).into(),
        GeneralName::DirectoryName(name) => ("DirName", describe_name(name)).into(),
        GeneralName::RegisteredId(id) => ("Registered ID", id.to_string()).into(),
        GeneralName::OtherName(_) => ("othername", "<unsupported>").into(),
        GeneralName::EdiPartyName(_) => ("EdiPartyName", "<unsupported>").into(),
    }
}

pub struct Certificates;

#[natives]
impl Certificates {
    /// Return a dict of a certificate's fields, or None if these bytes are not one.
    fn certificate_fields(der: Data) -> Option<Ref<Dict>> {
        let certificate = Certificate::parse(&der)?;
        let body = &certificate.0.tbs_certificate;
        let not_before = body.validity.not_before.to_unix_duration();
        let not_after = body.validity.not_after.to_unix_duration();

        let fields = [
            ("subject", describe_name(&body.subject)),
            ("issuer", describe_name(&body.issuer)),
            ("version", (body.version as i64 + 1).into()),
            ("serial", body.serial_number.as_bytes().into()),
            ("not_before", not_before.as_secs().into()),
            ("not_after", not_after.as_secs().into()),
            ("alternative_names", certificate.alternative_names().into()),
            ("issuer_access", certificate.issuer_access().into()),
            ("revocation_lists", certificate.revocation_lists().into()),
        ];
        let items = fields.map(|(name, value)| (name.into(), value));
        Some(Dict::of_constants(items))
    }

    /// Return whether a certificate may sign others, or None if these bytes are not one.
    fn is_authority(der: Data) -> Option<bool> {
        Some(Certificate::parse(&der)?.is_authority())
    }
}
