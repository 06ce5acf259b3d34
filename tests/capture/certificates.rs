//! The certificates of private servers, which curl takes and the public web would not.

#[path = "../../src/capture/http/tls/p521.rs"]
mod curve;

use std::sync::Arc;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, GeneralSubtree, IsCa,
    KeyPair, NameConstraints, date_time_ymd,
};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{
    DigitallySignedStruct, DistinguishedName, Error, ServerConfig, SignatureScheme, SupportedProtocolVersion,
};

use crate::mock::{Mock, pprof};
use crate::{Outcome, capture};
use curve::PROVIDER;

const P521: &str = include_str!("certificates/p521.pem");
const V1: &str = include_str!("certificates/v1.pem");
const IMPOSTOR: &str = include_str!("certificates/impostor.pem");
const AUTHORITY: IsCa = IsCa::Ca(BasicConstraints::Unconstrained);

type Change = fn(&mut CertificateParams);

/// The first key and the first certificate in `pem`, whether they belong together or not.
fn identity(pem: &str) -> CertifiedKey {
    let key = PROVIDER.key_provider.load_private_key(PrivateKeyDer::from_pem_slice(pem.as_bytes()).unwrap());
    CertifiedKey::new(vec![CertificateDer::from_pem_slice(pem.as_bytes()).unwrap()], key.unwrap())
}

fn serve(pem: &str, version: &'static SupportedProtocolVersion, client: Option<&str>) -> String {
    let config = ServerConfig::builder_with_provider(PROVIDER.clone()).with_protocol_versions(&[version]).unwrap();
    let config = match client {
        Some(client) => config.with_client_cert_verifier(Arc::new(OnlyClient(identity(client)))),
        None => config.with_no_client_auth(),
    };
    let config = config.with_cert_resolver(Arc::new(SingleCertAndKey::from(identity(pem))));
    Mock::with_tls(Some(Arc::new(config)), pprof("/debug/pprof")).url().replace("http", "https")
}

fn trusting(trusted: &str, url: &str) -> Outcome {
    capture(&[url, "--cacert=ca.pem"]).file("ca.pem", trusted).run()
}

fn params(change: Change) -> CertificateParams {
    let mut params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    change(&mut params);
    params
}

fn authority(change: Change) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = params(|params| params.is_ca = AUTHORITY);
    params.distinguished_name.push(DnType::CommonName, "authority");
    change(&mut params);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

fn issue(issuer: &CertifiedIssuer<KeyPair>, change: Change) -> String {
    let key = KeyPair::generate().unwrap();
    key.serialize_pem() + &params(change).signed_by(&key, issuer).unwrap().pem()
}

/// As `openssl req -x509` makes it: marked as an authority.
fn self_signed(change: Change) -> String {
    let own = authority(change);
    own.key().serialize_pem() + &own.pem()
}

fn common_name_only(params: &mut CertificateParams) {
    params.subject_alt_names.clear();
    params.distinguished_name.push(DnType::CommonName, "127.0.0.1");
}

#[test]
fn a_servers_own_certificate_can_be_trusted() {
    let issued = issue(&authority(|_| {}), |_| {});
    for pem in [&self_signed(|_| {}), &self_signed(common_name_only), &issued, P521, V1] {
        for version in [&TLS12, &TLS13] {
            trusting(pem, &serve(pem, version, None)).assert_found_the_hang();
        }
    }
}

#[test]
fn its_name_dates_and_purpose_still_count() {
    let changes: [(Change, _); 6] = [
        (|params| params.not_after = date_time_ymd(2001, 1, 1), "has expired"),
        (|params| params.not_before = date_time_ymd(4000, 1, 1), "not valid yet"),
        (|params| params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth], "serverAuth"),
        (|params| params.subject_alt_names.clear(), "another name"),
        (|params| params.custom_extensions.push(unknown_critical_extension()), "cannot check"),
        (
            |params| {
                common_name_only(params);
                params.subject_alt_names = CertificateParams::new(["other.invalid".into()]).unwrap().subject_alt_names;
            },
            "another name",
        ),
    ];
    for (change, words) in changes {
        let pem = self_signed(change);
        trusting(&pem, &serve(&pem, &TLS13, None)).assert_failed(&[words]);
    }
}

fn unknown_critical_extension() -> rcgen::CustomExtension {
    let mut extension = rcgen::CustomExtension::from_oid_content(&[1, 3, 6, 1, 4, 1, 32473, 1], vec![5, 0]);
    extension.set_criticality(true);
    extension
}

#[test]
fn a_copy_of_it_is_no_use_without_its_key() {
    let (genuine, other) = (authority(|_| {}).pem(), KeyPair::generate().unwrap().serialize_pem());
    let p521 = &P521[P521.find("-----BEGIN CERTIFICATE").unwrap()..];
    for (certificate, key) in [(&*genuine, &*other), (p521, IMPOSTOR)] {
        for version in [&TLS12, &TLS13] {
            let url = serve(&format!("{certificate}{key}"), version, None);
            trusting(certificate, &url).assert_failed(&["not signed"]);
        }
    }
}

#[test]
fn an_authority_vouches_for_odd_certificates_that_it_signed() {
    let (issuer, namesake) = (authority(|_| {}), authority(|_| {}).pem());
    let marked = issue(&issuer, |params| params.is_ca = AUTHORITY);
    let unlisted = issue(&issuer, common_name_only);
    let issuer = issuer.pem();
    for (pem, issuer, namesake) in
        [(&*marked, &*issuer, &*namesake), (&unlisted, &issuer, &namesake), (V1, P521, IMPOSTOR)]
    {
        let url = serve(pem, &TLS13, None);
        trusting(issuer, &url).assert_found_the_hang();
        trusting(namesake, &url).assert_failed(&["not signed", "--cacert"]);
    }
}

#[test]
fn an_authority_keeps_its_limits() {
    let limited = authority(|params| {
        let permitted_subtrees = vec![GeneralSubtree::IpAddress("192.0.2.0/24".parse().unwrap())];
        params.name_constraints = Some(NameConstraints { permitted_subtrees, excluded_subtrees: Vec::new() });
    });
    let mere_server = authority(|params| params.is_ca = IsCa::ExplicitNoCa);
    for issuer in [limited, mere_server] {
        for change in [common_name_only, |_: &mut _| {}] {
            let url = serve(&issue(&issuer, change), &TLS13, None);
            trusting(&issuer.pem(), &url).assert_failed(&["the server's certificate"]);
        }
    }
}

#[test]
fn a_client_certificate_may_be_of_version_1_or_on_p521() {
    for client in [V1, P521] {
        let url = serve(P521, &TLS13, Some(client));
        let run = capture(&[&url, "--cacert=ca.pem", "--cert=client.pem"]);
        run.file("ca.pem", P521).file("client.pem", client).run().assert_found_the_hang();
    }
}

/// Demands one client certificate. rustls's own verifier would refuse version 1, where Go's does not.
#[derive(Debug)]
struct OnlyClient(CertifiedKey);

impl ClientCertVerifier for OnlyClient {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        shown: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        (*shown == self.0.cert[0]).then(ClientCertVerified::assertion).ok_or(Error::NoCertificatesPresented)
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(Error::General("this mock is for TLS 1.3".to_owned()))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        _: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = self.0.key.public_key().unwrap();
        rustls::crypto::verify_tls13_signature_with_raw_key(
            message,
            &key,
            signed,
            &PROVIDER.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        PROVIDER.signature_verification_algorithms.supported_schemes()
    }
}
