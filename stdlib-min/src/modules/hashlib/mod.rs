//! The modules behind `hashlib` and `hmac`. CPython has two of most digests, and here they are one.

mod algorithms;
mod blake2;
mod derivation;
mod hash;
mod keyed;

use minipy_vm::prelude::*;

use algorithms::{ALGORITHMS, Algorithm};
pub use blake2::module as blake2_module;
use hash::Hash;
pub use keyed::module as hmac_module;

/// The size of data from which CPython lets other threads run while it hashes. Its tests ask.
const GIL_MINSIZE: usize = 2048;

derived_class!(
    unsupported_class,
    "_hashlib.UnsupportedDigestmodError",
    Exc::ValueError.class()
);

pub fn module() -> Namespace {
    let names = ALGORITHMS
        .iter()
        .map(|algorithm| Value::from(algorithm.name));
    let constructors = Openssl::NATIVES.iter();
    let constructors = Vec::from_iter(
        constructors.map(|def| (def.name, Value::from(Native::function(def, "_hashlib")))),
    );
    let algorithms = constructors
        .iter()
        .map(|(name, function)| (function.clone(), name.trim_start_matches("openssl_").into()));
    Namespace::new("_hashlib")
        .value("_constructors", Dict::of_constants(algorithms))
        .values(constructors)
        .classes([
            Hash::class(),
            hash::extendable_class(),
            keyed::Hmac::class(),
            unsupported_class(),
        ])
        .functions(Functions::NATIVES)
        .functions(derivation::Derivation::NATIVES)
        .functions(keyed::OpensslKeyed::NATIVES)
        .value("openssl_md_meth_names", Tuple::new(names))
        .value("_GIL_MINSIZE", GIL_MINSIZE)
}

struct Functions;

#[natives]
impl Functions {
    /// Return a new hash object of the algorithm with this name, which has been given `data`.
    #[defaults = "data=b'', usedforsecurity=True"]
    #[name = "new"]
    fn start(
        thread: &mut Thread,
        #[named] name: &str,
        #[named] data: Option<&Value>,
        #[keyword] _usedforsecurity: Option<bool>,
        #[keyword] string: Option<&Value>,
    ) -> PyResult<Ref<Hash>> {
        Hash::start(thread, Algorithm::named(name)?, data, string)
    }

    /// Return 0, since no algorithm is forbidden.
    fn get_fips_mode() -> i64 {
        0
    }

    /// Return a == b, in a time that does not depend on where they differ.
    fn compare_digest(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
        minipy_vm::import::call_in(
            thread,
            "_operator",
            "_compare_digest",
            &[a.clone(), b.clone()],
        )
    }
}

/// Declares functions that start a hash. Each is named for its algorithm, after any `openssl_`.
macro_rules! constructors {
    ($owner:ident: $($name:ident)+) => {
        struct $owner;

        #[natives]
        impl $owner {$(
            /// Return a new hash object, which has been given `data`.
            #[leaf]
            fn $name(
                thread: &mut Thread,
                #[named] data: Option<&Value>,
                #[keyword] _usedforsecurity: Option<bool>,
                #[keyword] string: Option<&Value>,
            ) -> PyResult<Ref<Hash>> {
                let name = stringify!($name).trim_start_matches("openssl_");
                Hash::start(thread, Algorithm::named(name)?, data, string)
            }
        )+}
    };
}

constructors!(Openssl: openssl_md5 openssl_sha1 openssl_sha224 openssl_sha256 openssl_sha384
    openssl_sha512 openssl_sha3_224 openssl_sha3_256 openssl_sha3_384 openssl_sha3_512
    openssl_shake_128 openssl_shake_256);
constructors!(Md5: md5);
constructors!(Sha1: sha1);
constructors!(Sha2: sha224 sha256 sha384 sha512);
constructors!(Sha3: sha3_224 sha3_256 sha3_384 sha3_512 shake_128 shake_256);

fn family(name: &'static str, constructors: &'static [minipy_vm::NativeDef]) -> Namespace {
    Namespace::new(name)
        .functions(constructors)
        .value("_GIL_MINSIZE", GIL_MINSIZE)
}

pub fn md5_module() -> Namespace {
    family("_md5", Md5::NATIVES)
}

pub fn sha1_module() -> Namespace {
    family("_sha1", Sha1::NATIVES)
}

pub fn sha2_module() -> Namespace {
    family("_sha2", Sha2::NATIVES)
}

pub fn sha3_module() -> Namespace {
    family("_sha3", Sha3::NATIVES)
}
