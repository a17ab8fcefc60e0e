//! `_md5`, for `hashlib`.

use minipy_vm::prelude::*;

use crate::support::digest::{Algorithm, Hash, digest_module};

digest_module! {
    "_md5",
    md5: 64, Algorithm::fixed::<md5::Md5>(),
}
