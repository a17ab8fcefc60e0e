//! `_blake2`, for `hashlib`.

use minipy_vm::prelude::*;

use crate::support::digest::{Algorithm, Hash};

pub fn module() -> Namespace {
    Namespace::new("_blake2").functions(Blake2::NATIVES)
}

struct Blake2;

/// The two libraries have the same interface, and no trait for it.
macro_rules! constructors {
    ($($name:ident: $library:ident, $variant:ident;)+) => {
        #[natives]
        impl Blake2 {$(
            /// Return a new hash object, which has been given `data`.
            fn $name(
                thread: &mut Thread,
                #[named] data: Option<&Value>,
                #[keyword] digest_size: Option<i64>,
                #[keyword] key: Option<Data>,
                #[keyword] salt: Option<Data>,
                #[keyword] person: Option<Data>,
                #[keyword] _usedforsecurity: Option<bool>,
            ) -> PyResult<Ref<Hash>> {
                use $library::{BLOCKBYTES, KEYBYTES, OUTBYTES, PERSONALBYTES, Params, SALTBYTES};

                let size = digest_size.map_or(OUTBYTES, |size| size as usize);
                if !(1..=OUTBYTES).contains(&size) {
                    raise!(ValueError, "digest_size must be between 1 and {OUTBYTES} bytes");
                }
                let state = Params::new()
                    .hash_length(size)
                    .salt(&at_most(SALTBYTES, "salt", salt)?)
                    .personal(&at_most(PERSONALBYTES, "person", person)?)
                    .key(&at_most(KEYBYTES, "key", key)?)
                    .to_state();
                Hash::start(thread, stringify!($name), BLOCKBYTES, Algorithm::$variant(state), data)
            }
        )+}
    };
}

constructors! {
    blake2b: blake2b_simd, Blake2b;
    blake2s: blake2s_simd, Blake2s;
}

fn at_most<'a>(size: usize, parameter: &str, given: Option<Data<'a>>) -> PyResult<Data<'a>> {
    let bytes = given.unwrap_or_default();
    if bytes.len() > size {
        raise!(ValueError, "maximum {parameter} length is {size} bytes");
    }
    Ok(bytes)
}
