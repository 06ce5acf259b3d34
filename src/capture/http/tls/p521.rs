//! The curve P-521, which ring lacks, and which etcd uses for the certificates that it makes itself.

use std::sync::{Arc, LazyLock};

use p521::ecdsa::signature::{Signer as _, hazmat::PrehashVerifier};
use p521::ecdsa::{self, Signature, VerifyingKey};
use p521::elliptic_curve::sec1::ToSec1Point;
use p521::pkcs8::DecodePrivateKey;
use p521::{FieldBytes, PublicKey, SecretKey};
use ring::digest::{self, SHA256, SHA384, SHA512};
use ring::rand::{SecureRandom, SystemRandom};
use rustls::crypto::{
    ActiveKeyExchange, CryptoProvider, KeyProvider, SharedSecret, SupportedKxGroup, WebPkiSupportedAlgorithms,
};
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, PrivateKeyDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer,
    alg_id,
};
use rustls::sign::{Signer, SigningKey, public_key_to_spki};
use rustls::{Error, NamedGroup, PeerMisbehaved, SignatureAlgorithm, SignatureScheme};

const SCHEME: SignatureScheme = SignatureScheme::ECDSA_NISTP521_SHA512;

/// ring's algorithms, and after them P-521.
pub static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| {
    let mut provider = ring_provider();
    let known = provider.signature_verification_algorithms;
    provider.signature_verification_algorithms = WebPkiSupportedAlgorithms {
        all: [known.all, &VERIFIERS].concat().leak(),
        mapping: [known.mapping, &[(SCHEME, &VERIFIERS[..1])]].concat().leak(),
    };
    provider.kx_groups.push(&P521Group);
    provider.key_provider = &Keys;
    Arc::new(provider)
});

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is far easier to build for every platform")]
fn ring_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// A handshake uses the first. Certificates may use any: Go signs with SHA-512, and OpenSSL with SHA-256.
static VERIFIERS: [&dyn SignatureVerificationAlgorithm; 3] = [
    &Verifier(alg_id::ECDSA_SHA512, &SHA512),
    &Verifier(alg_id::ECDSA_SHA384, &SHA384),
    &Verifier(alg_id::ECDSA_SHA256, &SHA256),
];

#[derive(Debug)]
struct Verifier(AlgorithmIdentifier, &'static digest::Algorithm);

impl SignatureVerificationAlgorithm for Verifier {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let key = VerifyingKey::from_sec1_bytes(key).map_err(|_| InvalidSignature)?;
        let signature = Signature::from_der(signature).map_err(|_| InvalidSignature)?;
        key.verify_prehash(digest::digest(self.1, message).as_ref(), &signature).map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.0
    }
}

#[derive(Debug)]
struct Keys;

impl KeyProvider for Keys {
    fn load_private_key(&self, der: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, Error> {
        let secret = match &der {
            PrivateKeyDer::Sec1(key) => SecretKey::from_sec1_der(key.secret_sec1_der()).ok(),
            other => SecretKey::from_pkcs8_der(other.secret_der()).ok(),
        };
        match secret {
            Some(secret) => Ok(Arc::new(P521Key(secret))),
            None => ring_provider().key_provider.load_private_key(der),
        }
    }
}

#[derive(Clone, Debug)]
struct P521Key(SecretKey);

impl SigningKey for P521Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        offered.contains(&SCHEME).then(|| Box::new(self.clone()) as _)
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        Some(public_key_to_spki(&alg_id::ECDSA_P521, public_point(&self.0)))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ECDSA
    }
}

impl Signer for P521Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let signature: Signature =
            ecdsa::SigningKey::from(&self.0).try_sign(message).map_err(|cause| Error::General(cause.to_string()))?;
        Ok(signature.to_der().as_bytes().to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SCHEME
    }
}

/// In TLS 1.2 a server may show a certificate only on a curve that the client offers for key exchange.
#[derive(Debug)]
struct P521Group;

impl SupportedKxGroup for P521Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let mut bytes = FieldBytes::default();
        SystemRandom::new().fill(&mut bytes).map_err(|_| Error::FailedToGetRandomBytes)?;
        // 521 bits are 65 bytes and one bit.
        bytes[0] &= 1;
        let secret = SecretKey::from_bytes(&bytes).map_err(|_| Error::FailedToGetRandomBytes)?;
        Ok(Box::new(Exchange { public: public_point(&secret), secret }))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

struct Exchange {
    secret: SecretKey,
    public: Vec<u8>,
}

impl ActiveKeyExchange for Exchange {
    fn complete(self: Box<Self>, peer: &[u8]) -> Result<SharedSecret, Error> {
        let peer = PublicKey::from_sec1_bytes(peer).map_err(|_| PeerMisbehaved::InvalidKeyShare)?;
        Ok(self.secret.diffie_hellman(&peer).raw_secret_bytes().as_slice().into())
    }

    fn pub_key(&self) -> &[u8] {
        &self.public
    }

    fn group(&self) -> NamedGroup {
        P521Group.name()
    }
}

fn public_point(secret: &SecretKey) -> Vec<u8> {
    secret.public_key().to_sec1_point(false).as_bytes().to_vec()
}
