//! `_sha3`, for `hashlib`.

use minipy_vm::prelude::*;

use crate::support::digest::{Algorithm, Hash, digest_module};

digest_module! {
    "_sha3",
    sha3_224: 144, Algorithm::fixed::<sha3::Sha3_224>(),
    sha3_256: 136, Algorithm::fixed::<sha3::Sha3_256>(),
    sha3_384: 104, Algorithm::fixed::<sha3::Sha3_384>(),
    sha3_512: 72, Algorithm::fixed::<sha3::Sha3_512>(),
    shake_128: 168, Algorithm::Shake128(Default::default()),
    shake_256: 136, Algorithm::Shake256(Default::default()),
}
