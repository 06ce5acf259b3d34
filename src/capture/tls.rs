//! Whom to trust, and which certificate to show.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustls::CertificateError;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

use super::error::Failure;
use super::{Error, Options};

pub struct Tls {
    provider: Arc<CryptoProvider>,
    /// The system's are slow to load, so that waits for the first request that needs them.
    roots: OnceLock<RootCerts>,
    identity: Option<ClientCert>,
}

impl Tls {
    pub fn new(options: &Options) -> Result<Tls, Error> {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but is far easier to build for every platform"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let roots = match &options.cacert {
            Some(path) => OnceLock::from(RootCerts::from(for_ureq(&certificates("--cacert", path)?))),
            None => OnceLock::new(),
        };
        let identity = options.cert.as_ref().map(|cert| identity(cert, options.key.as_deref(), &provider));
        Ok(Tls { identity: identity.transpose()?, provider, roots })
    }

    pub fn config(&self, with_identity: bool) -> TlsConfig {
        let roots = self.roots.get_or_init(|| for_ureq(&rustls_native_certs::load_native_certs().certs).into());
        TlsConfig::builder()
            .unversioned_rustls_crypto_provider(self.provider.clone())
            .root_certs(roots.clone())
            .client_cert(self.identity.clone().filter(|_| with_identity))
            .build()
    }
}

/// rustls's own messages list host names, which must stay out of a report.
pub fn failure(error: &rustls::Error) -> Failure {
    use CertificateError::*;
    match error {
        rustls::Error::InvalidCertificate(problem) => Failure::ServerCertificate(match problem {
            UnknownIssuer | BadSignature => "is not signed by a trusted authority",
            NotValidForName | NotValidForNameContext { .. } => "is for another name",
            Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. } => "is out of date",
            _ => "is not valid for a server",
        }),
        rustls::Error::AlertReceived(_) => Failure::ClientCertificate,
        _ => Failure::Handshake,
    }
}

fn identity(cert: &Path, key: Option<&Path>, provider: &CryptoProvider) -> Result<ClientCert, Error> {
    let chain = certificates("--cert", cert)?;
    let (flag, path) = key.map_or(("--cert", cert), |key| ("--key", key));
    let unusable = |cause: &str| Error::Pem { flag, cause: cause.to_owned() };
    let text = read(flag, path)?;
    let (Ok(der), Ok(key)) = (PrivateKeyDer::from_pem_slice(&text), PrivateKey::from_pem(&text)) else {
        return Err(unusable("it holds no unencrypted private key in PEM form; name one with --key"));
    };
    // ureq panics on a pair that rustls rejects.
    CertifiedKey::from_der(chain.clone(), der, provider).map_err(|_| {
        unusable("the key does not belong to the certificate, or one of them is of an unsupported kind")
    })?;
    Ok(ClientCert::new_with_certs(&for_ureq(&chain), key))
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

fn for_ureq(certificates: &[CertificateDer]) -> Vec<Certificate<'static>> {
    certificates.iter().map(|der| Certificate::from_der(der).to_owned()).collect()
}
