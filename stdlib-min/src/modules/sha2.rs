//! `_sha2`, for `hashlib`.

use minipy_vm::prelude::*;

use crate::support::digest::{Algorithm, Hash, digest_module};

digest_module! {
    "_sha2",
    sha224: 64, Algorithm::fixed::<sha2::Sha224>(),
    sha256: 64, Algorithm::fixed::<sha2::Sha256>(),
    sha384: 128, Algorithm::fixed::<sha2::Sha384>(),
    sha512: 128, Algorithm::fixed::<sha2::Sha512>(),
}
