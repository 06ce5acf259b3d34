//! HTTPS with a private authority and client certificates, as etcd has it.

use std::sync::Arc;

use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

use crate::mock::{Mock, Reply, pprof, redirect};
use crate::{Outcome, capture};

const ALL_FLAGS: [&str; 3] = ["--cacert=ca.pem", "--cert=client.pem", "--key=client.key"];

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new() -> Authority {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "authority");
        Authority(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    fn issue(&self, name: &str) -> (Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        (CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &self.0).unwrap(), key)
    }

    /// Starts a server that demands a client certificate, and gives its URL.
    fn serve(&self, name: &str, answer: impl FnMut(&str) -> Reply + Send + 'static) -> String {
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        let (certificate, key) = self.issue(name);
        #[allow(deprecated, reason = "ring is the provider that gdiff is built with")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap();
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(verifier)
            .with_single_cert(vec![certificate.der().clone()], key.serialize_der().try_into().unwrap());
        Mock::with_tls(Some(Arc::new(config.unwrap())), answer).url().replace("http", "https")
    }

    fn capture(&self, url: &str, flags: &[&str]) -> Outcome {
        let (certificate, key) = self.issue("client");
        capture(&[&[url], flags].concat())
            .file("ca.pem", &self.0.pem())
            .file("client.pem", &certificate.pem())
            .file("client.key", &key.serialize_pem())
            .file("both.pem", &(certificate.pem() + &key.serialize_pem()))
            .file("other.key", &self.issue("other").1.serialize_pem())
            .run()
    }
}

#[test]
fn shows_a_client_certificate() {
    let authority = Authority::new();
    let url = authority.serve("127.0.0.1", pprof("/debug/pprof"));
    authority.capture(&url, &ALL_FLAGS).assert_found_the_hang();
    authority.capture(&url, &["--cacert=ca.pem", "--cert=both.pem"]).assert_found_the_hang();
}

#[test]
fn says_which_part_is_missing_or_wrong() {
    let authority = Authority::new();
    let url = authority.serve("127.0.0.1", pprof("/debug/pprof"));
    for (flags, words) in [
        (&[][..], "trusted authority"),
        (&["--cacert=ca.pem"], "client certificate"),
        (&["--cacert=client.key"], "no certificate"),
        (&["--cert=client.pem"], "no unencrypted private key"),
        (&["--cert=client.pem", "--key=other.key"], "does not belong"),
    ] {
        authority.capture(&url, flags).assert_failed(&[words]);
    }
    let misnamed = authority.serve("other.invalid", pprof("/debug/pprof"));
    authority.capture(&misnamed, &ALL_FLAGS).assert_failed(&["another name"]);
}

#[test]
fn shows_no_certificate_to_another_origin() {
    let authority = Authority::new();
    let other = authority.serve("127.0.0.1", pprof("/debug/pprof"));
    let url = authority.serve("127.0.0.1", move |target| redirect(&format!("{other}{target}")));
    authority.capture(&url, &ALL_FLAGS).assert_failed(&["another origin", "client certificate"]);
}
