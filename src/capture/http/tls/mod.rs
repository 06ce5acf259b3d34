//! Whom to trust, and which certificate to show.

mod certificate;
mod connector;
mod p521;
mod trust;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{AlertDescription, CertificateError, ClientConfig};

pub use connector::TlsConnector;

use self::p521::PROVIDER;
use crate::capture::{Error, Failure, Options};
use certificate::Certificate;
use trust::Trust;

pub struct Tls {
    /// The system's authorities are slow to load, so that waits for the first request that needs them.
    trust: OnceLock<Arc<Trust>>,
    identity: Option<Arc<SingleCertAndKey>>,
}

impl Tls {
    pub fn new(options: &Options) -> Result<Tls, Error> {
        let trust = match &options.cacert {
            Some(path) => OnceLock::from(Arc::new(Trust::new(certificates("--cacert", path)?))),
            None => OnceLock::new(),
        };
        let identity = options.cert.as_ref().map(|cert| identity(cert, options.key.as_deref())).transpose()?;
        Ok(Tls { trust, identity: identity.map(|identity| Arc::new(identity.into())) })
    }

    pub fn config(&self, with_identity: bool) -> Arc<ClientConfig> {
        let trust = self.trust.get_or_init(|| Arc::new(Trust::new(rustls_native_certs::load_native_certs().certs)));
        let config = ClientConfig::builder_with_provider(PROVIDER.clone())
            .with_safe_default_protocol_versions()
            .expect("ring has ciphers for both versions")
            .dangerous()
            .with_custom_certificate_verifier(trust.clone());
        Arc::new(match &self.identity {
            Some(identity) if with_identity => config.with_client_cert_resolver(identity.clone()),
            _ => config.with_no_client_auth(),
        })
    }
}

/// rustls's own messages list host names, which must stay out of a report.
pub fn failure(error: &rustls::Error) -> Failure {
    use AlertDescription::*;
    match error {
        rustls::Error::InvalidCertificate(problem) => Failure::ServerCertificate(explain(problem)),
        // Before TLS 1.3 this is also the answer to a missing client certificate.
        rustls::Error::AlertReceived(HandshakeFailure) => Failure::NoAgreement,
        rustls::Error::AlertReceived(ProtocolVersion | InsufficientSecurity) | rustls::Error::PeerIncompatible(_) => {
            Failure::UnsupportedTls
        }
        rustls::Error::AlertReceived(UnrecognisedName | InternalError) => Failure::NoCertificateForName,
        rustls::Error::AlertReceived(_) => Failure::ClientCertificate,
        _ => Failure::Handshake,
    }
}

fn explain(problem: &CertificateError) -> &'static str {
    use CertificateError::*;
    match problem {
        UnknownIssuer | BadSignature => {
            "is not signed by a trusted authority. Give --cacert its authority, or the certificate itself"
        }
        _ if *problem == trust::NEEDS_ITS_ISSUER => {
            "is not signed directly by a trusted authority. Give --cacert the one that signed it, \
             or the certificate itself"
        }
        NotValidForName | NotValidForNameContext { .. } => "is for another name. Use a name or address that it lists",
        Expired | ExpiredContext { .. } => "has expired. Renew it, or check this machine's clock",
        NotValidYet | NotValidYetContext { .. } => "is not valid yet. Check the clocks of both machines",
        InvalidPurpose | InvalidPurposeContext { .. } => "is not meant for a server. Issue one that allows serverAuth",
        _ => "is faulty, or of a kind that gdiff cannot check. If curl takes it, use --exec 'curl ...'",
    }
}

fn identity(cert: &Path, key: Option<&Path>) -> Result<CertifiedKey, Error> {
    let chain = certificates("--cert", cert)?;
    let (flag, path) = key.map_or(("--cert", cert), |key| ("--key", key));
    let unusable = |cause: &str| Error::Pem { flag, cause: cause.to_owned() };
    let key = PrivateKeyDer::from_pem_slice(&read(flag, path)?)
        .map_err(|_| unusable("it holds no unencrypted private key in PEM form; name one with --key"))?;
    let key = PROVIDER.key_provider.load_private_key(key).map_err(|_| {
        unusable(
            "the key is not RSA of 2048 to 4096 bits, P-256, P-384, P-521 or Ed25519. \
             If curl takes it, use --exec 'curl ...'",
        )
    })?;
    // The rest of the certificate is for the server to judge.
    let is_pair = |leaf: Certificate| key.public_key().is_some_and(|public| *public == *leaf.key);
    if !Certificate::read(&chain[0]).is_some_and(is_pair) {
        return Err(unusable("the key does not belong to the first certificate of --cert"));
    }
    Ok(CertifiedKey::new(chain, key))
}

fn certificates(flag: &'static str, path: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    match CertificateDer::pem_slice_iter(&read(flag, path)?).collect::<Result<Vec<_>, pem::Error>>() {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(Error::Pem { flag, cause: "it holds no certificate in PEM form".to_owned() }),
    }
}

fn read(flag: &'static str, path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|cause| Error::Pem { flag, cause: cause.to_string() })
}
