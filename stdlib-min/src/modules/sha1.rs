//! `_sha1`, for `hashlib`.

use minipy_vm::prelude::*;

use crate::support::digest::{Algorithm, Hash, digest_module};

digest_module! {
    "_sha1",
    sha1: 64, Algorithm::fixed::<sha1::Sha1>(),
}
