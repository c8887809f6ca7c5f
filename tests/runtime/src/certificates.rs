//! Certificates of exactly the shape that Crossplane makes, which common tools refuse to write.
//!
//! The authority and its leaves share one subject and one serial number, the country is `Earth`,
//! leaves have no key identifiers, and keys are RSA in PKCS#1 form.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_SHA256};
use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};

/// The name that Crossplane asks a function's certificate for.
pub(crate) const SERVER_NAME: &str = "function.crossplane-system";

/// A certificate authority with one server and one client, all in PEM form.
pub struct Authority {
    certificate: String,
    server: Leaf,
    client: Leaf,
}

struct Leaf {
    certificate: String,
    key: String,
}

impl Authority {
    /// The authority that servers start with.
    pub fn usual() -> &'static Self {
        static USUAL: LazyLock<Authority> = LazyLock::new(Authority::generate);
        &USUAL
    }

    /// An unrelated one, though it has the same name.
    pub fn other() -> &'static Self {
        static OTHER: LazyLock<Authority> = LazyLock::new(Authority::generate);
        &OTHER
    }

    /// Fills or updates a folder as the kubelet does a Secret's volume: by swapping a symbolic link.
    pub fn mount_for_server(&self, folder: &Path) {
        let version = format!("..{}", fastrand::u64(..));
        self.write(&self.server, &folder.join(&version));
        std::os::unix::fs::symlink(version, folder.join("..data_tmp")).unwrap();
        std::fs::rename(folder.join("..data_tmp"), folder.join("..data")).unwrap();
        for name in ["tls.crt", "tls.key", "ca.crt"] {
            if !folder.join(name).is_symlink() {
                std::os::unix::fs::symlink(format!("..data/{name}"), folder.join(name)).unwrap();
            }
        }
    }

    /// Writes the client's `tls.crt`, `tls.key` and `ca.crt`.
    pub fn write_for_client(&self, folder: &Path) {
        self.write(&self.client, folder);
    }

    /// Trusts this authority's server and presents the client of `identity`, if any.
    pub fn client_config(&self, identity: Option<&Authority>) -> Arc<ClientConfig> {
        let parse = |pem: &str| CertificateDer::from_pem_slice(pem.as_bytes()).unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(parse(&self.certificate)).unwrap();
        let mut provider = rustls::crypto::aws_lc_rs::default_provider();
        // Go, and so Crossplane, prefers this one.
        let preferred = rustls::CipherSuite::TLS13_AES_128_GCM_SHA256;
        provider.cipher_suites.sort_by_key(|suite| suite.suite() != preferred);
        let config = ClientConfig::builder_with_provider(Arc::new(provider));
        let config = config.with_safe_default_protocol_versions().unwrap();
        let config = config.with_root_certificates(roots);
        let mut config = match identity {
            None => config.with_no_client_auth(),
            Some(Authority { client, .. }) => {
                let key = PrivateKeyDer::from_pem_slice(client.key.as_bytes()).unwrap();
                config.with_client_auth_cert(vec![parse(&client.certificate)], key).unwrap()
            }
        };
        config.alpn_protocols = vec![b"h2".to_vec()];
        Arc::new(config)
    }

    fn write(&self, leaf: &Leaf, folder: &Path) {
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(folder.join("tls.crt"), &leaf.certificate).unwrap();
        std::fs::write(folder.join("tls.key"), &leaf.key).unwrap();
        std::fs::write(folder.join("ca.crt"), &self.certificate).unwrap();
    }

    fn generate() -> Self {
        const SERVER_AUTH: u8 = 1;
        const CLIENT_AUTH: u8 = 2;
        let signer = KeyPair::generate(KeySize::Rsa2048).unwrap();
        let leaf = |purpose, names: &[&str]| {
            let key = KeyPair::generate(KeySize::Rsa2048).unwrap();
            let names: Vec<_> = names.iter().map(|name| der(DNS_NAME, name.as_bytes())).collect();
            let purpose = der(OID, &[0x2b, 6, 1, 5, 5, 7, 3, purpose]);
            let extensions = [
                extension(KEY_USAGE, true, &der(BITS, &[4, 0b1011_0000])),
                extension(EXTENDED_KEY_USAGE, false, &sequence(&[purpose])),
                extension(BASIC_CONSTRAINTS, true, &sequence(&[])),
                extension(ALTERNATIVE_NAMES, false, &sequence(&names)),
            ];
            // PKCS#8 ends with the PKCS#1 form, after a header of fixed length.
            let pkcs1 = pem("RSA PRIVATE KEY", &key.as_der().unwrap().as_ref()[26..]);
            Leaf { certificate: certificate(&key, &signer, &extensions), key: pkcs1 }
        };
        let identifier = digest(&SHA1_FOR_LEGACY_USE_ONLY, signer.public_key().as_ref());
        let extensions = [
            extension(KEY_USAGE, true, &der(BITS, &[1, 0b0000_0110])),
            extension(BASIC_CONSTRAINTS, true, &sequence(&[der(BOOLEAN, &[0xff])])),
            extension(KEY_IDENTIFIER, false, &der(BYTES, identifier.as_ref())),
        ];
        Self {
            certificate: certificate(&signer, &signer, &extensions),
            server: leaf(SERVER_AUTH, &["function", SERVER_NAME, "function.crossplane-system.svc"]),
            client: leaf(CLIENT_AUTH, &["crossplane.crossplane-system"]),
        }
    }
}

const BOOLEAN: u8 = 0x01;
const INTEGER: u8 = 0x02;
const BITS: u8 = 0x03;
const BYTES: u8 = 0x04;
const NULL: u8 = 0x05;
const OID: u8 = 0x06;
const PRINTABLE: u8 = 0x13;
const UTC_TIME: u8 = 0x17;
const SEQUENCE: u8 = 0x30;
const SET: u8 = 0x31;
const DNS_NAME: u8 = 0x82;
const VERSION: u8 = 0xa0;
const EXTENSIONS: u8 = 0xa3;

const KEY_IDENTIFIER: u8 = 14;
const KEY_USAGE: u8 = 15;
const ALTERNATIVE_NAMES: u8 = 17;
const BASIC_CONSTRAINTS: u8 = 19;
const EXTENDED_KEY_USAGE: u8 = 37;

fn certificate(key: &KeyPair, signer: &KeyPair, extensions: &[Vec<u8>]) -> String {
    let algorithm =
        |id| sequence(&[der(OID, &[0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 1, id]), der(NULL, &[])]);
    let (rsa, sha256_with_rsa) = (algorithm(1), algorithm(11));
    let bits = |bytes: &[u8]| der(BITS, &[&[0], bytes].concat());
    // Country, state, locality, organisation and common name.
    let parts = [(6, "Earth"), (8, "Earth"), (7, "Earth"), (10, "Crossplane"), (3, "Crossplane")];
    let name = sequence(&parts.map(|(id, text)| {
        der(SET, &sequence(&[der(OID, &[0x55, 4, id]), der(PRINTABLE, text.as_bytes())]))
    }));
    let body = sequence(&[
        der(VERSION, &der(INTEGER, &[2])),
        der(INTEGER, &2022_u16.to_be_bytes()),
        sha256_with_rsa.clone(),
        name.clone(),
        sequence(&[der(UTC_TIME, b"250101000000Z"), der(UTC_TIME, b"491231000000Z")]),
        name,
        sequence(&[rsa, bits(key.public_key().as_ref())]),
        der(EXTENSIONS, &sequence(extensions)),
    ]);
    let mut signature = vec![0; signer.public_modulus_len()];
    signer.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), &body, &mut signature).unwrap();
    pem("CERTIFICATE", &sequence(&[body, sha256_with_rsa, bits(&signature)]))
}

fn extension(id: u8, critical: bool, value: &[u8]) -> Vec<u8> {
    let critical = if critical { der(BOOLEAN, &[0xff]) } else { Vec::new() };
    sequence(&[der(OID, &[0x55, 0x1d, id]), critical, der(BYTES, value)])
}

fn sequence(items: &[Vec<u8>]) -> Vec<u8> {
    der(SEQUENCE, &items.concat())
}

fn der(tag: u8, content: &[u8]) -> Vec<u8> {
    let header = match u16::try_from(content.len()).unwrap().to_be_bytes() {
        [0, length @ ..0x80] => vec![tag, length],
        [0, length] => vec![tag, 0x81, length],
        [high, low] => vec![tag, 0x82, high, low],
    };
    [&header, content].concat()
}

fn pem(label: &str, der: &[u8]) -> String {
    let lines: String = der.chunks(48).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}
