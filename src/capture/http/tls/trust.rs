//! Decides whether a server's certificate is to be trusted.
//!
//! rustls keeps the rules of the public web. Private servers often break them in ways that curl allows: the
//! certificate is its own authority, is marked as one, is of version 1, or has its host only as the common name.
//! Such a certificate is accepted if it is itself trusted, or if a trusted authority signed it directly.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::certificate::{Certificate, contents, is_signed_by};
use super::p521::PROVIDER;

/// The certificate breaks the rules of the public web, and no trusted authority signed it directly.
pub const NEEDS_ITS_ISSUER: CertificateError = CertificateError::ApplicationVerificationFailure;
#[allow(deprecated, reason = "its successor only adds details, which no message shows")]
pub const UNSUPPORTED: CertificateError = CertificateError::UnsupportedSignatureAlgorithm;

#[derive(Debug)]
pub struct Trust {
    trusted: Vec<CertificateDer<'static>>,
    authorities: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Trust {
    pub fn new(trusted: Vec<CertificateDer<'static>>) -> Trust {
        // To trust one server's certificate is not to let that server vouch for others.
        let may_sign =
            |der: &&CertificateDer| Certificate::read(der).is_none_or(|read| read.is_authority != Some(false));
        let mut authorities = RootCertStore::empty();
        authorities.add_parsable_certificates(trusted.iter().filter(may_sign).cloned());
        Trust { trusted, authorities, algorithms: PROVIDER.signature_verification_algorithms }
    }

    /// An authority that is limited to some names is left out, since only rustls checks such limits.
    fn check_direct_signature(&self, leaf: &Certificate) -> Result<(), CertificateError> {
        let issuers = self.authorities.roots.iter().filter(|authority| *authority.subject == *leaf.issuer);
        let mut problem = NEEDS_ITS_ISSUER;
        for issuer in issuers.filter(|issuer| issuer.name_constraints.is_none()) {
            let algorithms = self.algorithms.all.iter();
            let named = algorithms.filter(|known| known.signature_alg_id().as_ref() == leaf.signature_algorithm);
            match check(is_signed_by(&issuer.subject_public_key_info, named, &leaf.body, leaf.signature)) {
                Ok(()) => return Ok(()),
                Err(found) => problem = found,
            }
        }
        Err(problem)
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        der: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let leaf = read(der)?;
        // This refuses an extension that is critical and unknown.
        let parsed = leaf.has_extensions.then(|| ParsedCertificate::try_from(der)).transpose()?;
        let parsed = parsed.filter(|_| leaf.lists_hosts);
        match &parsed {
            _ if self.trusted.contains(der) => {}
            Some(parsed) if leaf.is_authority != Some(true) => {
                let algorithms = self.algorithms.all;
                verify_server_cert_signed_by_trust_anchor(parsed, &self.authorities, intermediates, now, algorithms)?;
            }
            _ => self.check_direct_signature(&leaf)?,
        }
        check_use(&leaf, now)?;
        match &parsed {
            Some(parsed) => verify_server_name(parsed, name)?,
            None if leaf.common_name.is_some_and(|common_name| covers(common_name, name)) => {}
            None => return Err(CertificateError::NotValidForName.into()),
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let leaf = read(der)?;
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        // In TLS 1.2 a scheme names the hash, and leaves the curve to the key.
        let ids: Vec<_> = schemes.flat_map(|(_, known)| *known).map(|known| known.signature_alg_id()).collect();
        let named = self.algorithms.all.iter().filter(|known| ids.contains(&known.signature_alg_id()));
        check(contents(&leaf.key).and_then(|key| is_signed_by(key, named, message, signed.signature())))?;
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature_with_raw_key(message, &read(der)?.key.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn read(der: &[u8]) -> Result<Certificate<'_>, CertificateError> {
    Certificate::read(der).ok_or(CertificateError::BadEncoding)
}

fn check(is_signed: Option<bool>) -> Result<(), CertificateError> {
    if is_signed.ok_or(UNSUPPORTED)? { Ok(()) } else { Err(CertificateError::BadSignature) }
}

fn check_use(leaf: &Certificate, now: UnixTime) -> Result<(), CertificateError> {
    if now.as_secs() < leaf.validity.start().as_secs() {
        Err(CertificateError::NotValidYet)
    } else if now.as_secs() > leaf.validity.end().as_secs() {
        Err(CertificateError::Expired)
    } else if !leaf.is_for_servers {
        Err(CertificateError::InvalidPurpose)
    } else {
        Ok(())
    }
}

/// As in curl, a wildcard stands for the first label of a host name, and needs two labels after it.
fn covers(common_name: &[u8], name: &ServerName) -> bool {
    let host = name.to_str();
    match (common_name.strip_prefix(b"*."), name) {
        (Some(domain), ServerName::DnsName(_)) if domain.contains(&b'.') => {
            host.split_once('.').is_some_and(|(_, rest)| domain.eq_ignore_ascii_case(rest.as_bytes()))
        }
        _ => common_name.eq_ignore_ascii_case(host.as_bytes()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_name_covers_its_own_hosts() {
        for (common_name, host, expected) in [
            ("Localhost", "localhost", true),
            ("localhost", "127.0.0.1", false),
            ("*.example.com", "api.example.com", true),
            ("*.example.com", "example.com", false),
            ("*.example.com", "a.api.example.com", false),
            ("*.com", "example.com", false),
            ("*.0.0.1", "127.0.0.1", false),
        ] {
            assert_eq!(covers(common_name.as_bytes(), &host.try_into().unwrap()), expected, "{common_name} {host}");
        }
    }
}
