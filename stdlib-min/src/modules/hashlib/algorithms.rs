//! The algorithms by name, behind one interface.

use digest::{ExtendableOutput, FixedOutput, KeyInit, Update};
use hmac::Hmac;
use minipy_vm::prelude::*;

use super::unsupported_class;

/// A digest, or a keyed one, that is part of the way through its data.
pub trait State {
    fn update(&mut self, data: &[u8]);
    /// Fills the output with the digest of the data so far.
    fn finish(&self, output: &mut [u8]);
    fn duplicate(&self) -> Box<dyn State>;
}

#[derive(Clone)]
struct Fixed<T>(T);

impl<T: FixedOutput + Clone + 'static> State for Fixed<T> {
    fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    fn finish(&self, output: &mut [u8]) {
        output.copy_from_slice(&self.0.clone().finalize_fixed());
    }

    fn duplicate(&self) -> Box<dyn State> {
        Box::new(self.clone())
    }
}

#[derive(Clone)]
struct Extendable<T>(T);

impl<T: ExtendableOutput + Update + Clone + 'static> State for Extendable<T> {
    fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    fn finish(&self, output: &mut [u8]) {
        self.0.clone().finalize_xof_into(output);
    }

    fn duplicate(&self) -> Box<dyn State> {
        Box::new(self.clone())
    }
}

pub struct Algorithm {
    pub name: &'static str,
    pub block_size: usize,
    /// Zero if the caller chooses.
    pub digest_size: usize,
    pub start: fn() -> Box<dyn State>,
    pub keyed: Option<Keyed>,
}

/// What is built on a digest by way of HMAC.
#[derive(Clone, Copy)]
pub struct Keyed {
    pub start: fn(key: &[u8]) -> Box<dyn State>,
    pub derive: fn(password: &[u8], salt: &[u8], rounds: u32, output: &mut [u8]),
}

const ANY_KEY: &str = "HMAC takes a key of any length";

macro_rules! fixed {
    ($name:literal, $digest:ty, $block_size:literal, $digest_size:literal) => {
        Algorithm {
            name: $name,
            block_size: $block_size,
            digest_size: $digest_size,
            start: || Box::new(Fixed(<$digest>::default())),
            keyed: Some(Keyed {
                start: |key| Box::new(Fixed(Hmac::<$digest>::new_from_slice(key).expect(ANY_KEY))),
                derive: pbkdf2::pbkdf2_hmac::<$digest>,
            }),
        }
    };
}

macro_rules! extendable {
    ($name:literal, $digest:ty, $block_size:literal) => {
        Algorithm {
            name: $name,
            block_size: $block_size,
            digest_size: 0,
            start: || Box::new(Extendable(<$digest>::default())),
            keyed: None,
        }
    };
}

/// The most usual are first.
pub static ALGORITHMS: [Algorithm; 16] = [
    fixed!("sha256", sha2::Sha256, 64, 32),
    fixed!("md5", md5::Md5, 64, 16),
    fixed!("sha1", sha1::Sha1, 64, 20),
    fixed!("sha512", sha2::Sha512, 128, 64),
    fixed!("sha224", sha2::Sha224, 64, 28),
    fixed!("sha384", sha2::Sha384, 128, 48),
    fixed!("sha512_224", sha2::Sha512_224, 128, 28),
    fixed!("sha512_256", sha2::Sha512_256, 128, 32),
    fixed!("sha3_224", sha3::Sha3_224, 144, 28),
    fixed!("sha3_256", sha3::Sha3_256, 136, 32),
    fixed!("sha3_384", sha3::Sha3_384, 104, 48),
    fixed!("sha3_512", sha3::Sha3_512, 72, 64),
    fixed!("ripemd160", ripemd::Ripemd160, 64, 20),
    fixed!("sm3", sm3::Sm3, 64, 32),
    extendable!("shake_128", sha3::Shake128, 168),
    extendable!("shake_256", sha3::Shake256, 136),
];

/// OpenSSL ignores case, and has names such as `SHA-256`, `SHA2-512/256` and `SHAKE128`.
fn bare(name: &str) -> String {
    let name = name.to_ascii_lowercase().replace("sha2-", "sha");
    name.replace(['-', '_', '/'], "")
}

impl Algorithm {
    pub fn find(name: &str) -> Option<&'static Self> {
        let exact = ALGORITHMS.iter().find(|it| it.name == name);
        exact.or_else(|| ALGORITHMS.iter().find(|it| bare(it.name) == bare(name)))
    }

    pub fn named(name: &str) -> PyResult<&'static Self> {
        Self::find(name).ok_or_else(|| unsupported(name))
    }
}

pub fn unsupported(name: &str) -> PyErr {
    PyErr::of(unsupported_class(), format!("unsupported hash type {name}"))
}
