//! Reads an X.509 certificate of any version (RFC 5280, 4.1). rustls reads only version 3, and shows few fields.

use std::ops::RangeInclusive;
use std::time::Duration;

use der::asn1::{AnyRef, BitStringRef, GeneralizedTime, ObjectIdentifier, UtcTime};
use der::{Decode, Encode, Reader, SliceReader, Tag, TagNumber, Tagged};
use rustls::pki_types::SignatureVerificationAlgorithm;

const COMMON_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.3");
const ALTERNATIVE_NAMES: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.29.17");
const BASIC_CONSTRAINTS: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.29.19");
const PURPOSES: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.29.37");
const SERVER_PURPOSE: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.3.1");

const VERSION: Tag = Tag::ContextSpecific { constructed: true, number: TagNumber(0) };
const EXTENSIONS: Tag = Tag::ContextSpecific { constructed: true, number: TagNumber(3) };
const DNS_NAME: Tag = Tag::ContextSpecific { constructed: false, number: TagNumber(2) };
const IP_ADDRESS: Tag = Tag::ContextSpecific { constructed: false, number: TagNumber(7) };

pub struct Certificate<'a> {
    /// What the issuer signed.
    pub body: Vec<u8>,
    pub signature_algorithm: &'a [u8],
    pub signature: &'a [u8],
    pub issuer: &'a [u8],
    /// Since 1970.
    pub validity: RangeInclusive<Duration>,
    /// A SubjectPublicKeyInfo.
    pub key: Vec<u8>,
    pub common_name: Option<&'a [u8]>,
    pub has_extensions: bool,
    /// Whether any of its alternative names is a host's.
    pub lists_hosts: bool,
    /// `None` if the certificate has no basic constraints.
    pub is_authority: Option<bool>,
    pub is_for_servers: bool,
}

impl<'a> Certificate<'a> {
    pub fn read(der: &'a [u8]) -> Option<Certificate<'a>> {
        let [body, algorithm, signature] = sequence(der)?[..] else { return None };
        let mut fields = parts(body.value())?;
        fields.retain(|field| field.tag() != VERSION);
        let [_serial, _algorithm, issuer, validity, subject, key, ref optional @ ..] = fields[..] else { return None };
        let [start, end] = parts(validity.value())?[..] else { return None };
        let mut certificate = Certificate {
            body: body.to_der().ok()?,
            signature_algorithm: algorithm.value(),
            signature: bits(signature)?,
            issuer: issuer.value(),
            validity: time(start)?..=time(end)?,
            key: key.to_der().ok()?,
            common_name: common_name(subject),
            has_extensions: false,
            lists_hosts: false,
            is_authority: None,
            is_for_servers: true,
        };
        for list in optional.iter().filter(|field| field.tag() == EXTENSIONS) {
            for extension in sequence(list.value())? {
                certificate.read_extension(extension)?;
            }
        }
        Some(certificate)
    }

    fn read_extension(&mut self, extension: AnyRef) -> Option<()> {
        let [id, .., value] = parts(extension.value())?[..] else { return None };
        let items = || Some(sequence(value.value())?.into_iter());
        self.has_extensions = true;
        match id.decode_as().ok() {
            Some(ALTERNATIVE_NAMES) => {
                self.lists_hosts |= items()?.any(|name| [DNS_NAME, IP_ADDRESS].contains(&name.tag()));
            }
            Some(BASIC_CONSTRAINTS) => self.is_authority = Some(items()?.any(|item| item.decode_as() == Ok(true))),
            Some(PURPOSES) => self.is_for_servers &= items()?.any(|purpose| purpose.decode_as() == Ok(SERVER_PURPOSE)),
            _ => {}
        }
        Some(())
    }
}

/// Whether `key`, the contents of a SubjectPublicKeyInfo, made `signature`. `None` if no algorithm fits the key.
pub fn is_signed_by<'a>(
    key: &[u8],
    mut algorithms: impl Iterator<Item = &'a &'static dyn SignatureVerificationAlgorithm>,
    message: &[u8],
    signature: &[u8],
) -> Option<bool> {
    let [kind, key] = parts(key)?[..] else { return None };
    let algorithm = algorithms.find(|algorithm| algorithm.public_key_alg_id().as_ref() == kind.value())?;
    Some(algorithm.verify_signature(bits(key)?, message, signature).is_ok())
}

pub fn contents(der: &[u8]) -> Option<&[u8]> {
    Some(AnyRef::from_der(der).ok()?.value())
}

/// Of several common names, the last is the most specific.
fn common_name(subject: AnyRef<'_>) -> Option<&[u8]> {
    let attributes = parts(subject.value())?.into_iter().filter_map(|set| parts(set.value())).flatten();
    attributes.rev().find_map(|attribute| match parts(attribute.value())?[..] {
        [id, name] if id.decode_as() == Ok(COMMON_NAME) => Some(name.value()),
        _ => None,
    })
}

fn time(value: AnyRef) -> Option<Duration> {
    match value.tag() {
        Tag::UtcTime => Some(value.decode_as::<UtcTime>().ok()?.to_unix_duration()),
        _ => Some(value.decode_as::<GeneralizedTime>().ok()?.to_unix_duration()),
    }
}

fn bits(value: AnyRef<'_>) -> Option<&[u8]> {
    value.decode_as::<BitStringRef>().ok()?.as_bytes()
}

fn sequence(der: &[u8]) -> Option<Vec<AnyRef<'_>>> {
    parts(contents(der)?)
}

/// The values that follow one another in `bytes`.
fn parts(bytes: &[u8]) -> Option<Vec<AnyRef<'_>>> {
    let mut reader = SliceReader::new(bytes).ok()?;
    std::iter::from_fn(|| (!reader.is_finished()).then(|| reader.decode().ok())).collect()
}
