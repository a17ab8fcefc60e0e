//! HMAC, under the interfaces of both `_hashlib` and `_hmac`.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::algorithms::{Algorithm, unsupported};
use super::hash::{Hash, Message};
use super::{GIL_MINSIZE, unsupported_class};

pub fn module() -> Namespace {
    Namespace::new("_hmac")
        .classes([Hmac::class()])
        .functions(BuiltInKeyed::NATIVES)
        .functions(Shortcuts::NATIVES)
        .value("UnknownHashError", unsupported_class())
        .value("_GIL_MINSIZE", GIL_MINSIZE)
}

pub struct Hmac(Hash);

class!(Hmac, "_hashlib.HMAC", [], natives: &[Hmac::NATIVES]);

/// A name, or one of the functions that start a hash.
fn algorithm_of(thread: &mut Thread, digestmod: &Value) -> PyResult<&'static Algorithm> {
    if let Some(name) = digestmod.downcast::<Str>() {
        return Algorithm::named(name.utf8()?);
    }
    if digestmod.is_a::<Native>() {
        let name = protocol::get_attr(thread, digestmod, intern!("__name__"))?;
        let name = <&str>::from_arg(thread, &name, "new")?;
        if let Some(algorithm) = Algorithm::find(name.trim_start_matches("openssl_")) {
            return Ok(algorithm);
        }
    }
    let shown = protocol::repr(thread, digestmod)?;
    Err(PyErr::of(
        unsupported_class(),
        text!("Unsupported digestmod {}", shown.as_text()),
    ))
}

fn start(
    thread: &mut Thread,
    key: &[u8],
    message: Option<Message>,
    algorithm: &Algorithm,
) -> PyResult<Hash> {
    let keyed = algorithm.keyed.ok_or_else(|| unsupported(algorithm.name))?;
    let hash = Hash::of(algorithm, (keyed.start)(key));
    if let Some(message) = message {
        hash.update(thread, message);
    }
    Ok(hash)
}

#[natives]
impl Hmac {
    /// Add more bytes to the message.
    fn update(&self, thread: &mut Thread, #[named] msg: Message) {
        self.0.update(thread, msg);
    }

    /// Return the code for the message so far.
    fn digest(&self, thread: &Thread) -> Vec<u8> {
        self.0.digest(thread)
    }

    /// Return the code for the message so far, in hexadecimal.
    fn hexdigest(&self, thread: &Thread) -> Value {
        self.0.hexdigest(thread)
    }

    /// Return an object that goes on from the same state.
    fn copy(&self, thread: &Thread) -> Ref<Self> {
        Ref::new(Self(self.0.duplicate(thread)))
    }

    /// Return the algorithm's name and the object's address.
    fn __repr__(this: &Obj<Self>) -> String {
        format!("<{} HMAC object @ {:#x}>", this.0.name, this.address())
    }

    /// The name of the algorithm.
    #[getter]
    fn name(&self) -> String {
        format!("hmac-{}", self.0.name)
    }

    /// How many bytes the algorithm works on at a time.
    #[getter]
    fn block_size(&self) -> usize {
        self.0.block_size
    }

    /// How many bytes the code has.
    #[getter]
    fn digest_size(&self) -> usize {
        self.0.digest_size
    }
}

pub struct OpensslKeyed;

#[natives]
impl OpensslKeyed {
    /// Return an object that authenticates a message with this key.
    #[named]
    #[defaults = "msg=b''"]
    fn hmac_new(
        thread: &mut Thread,
        key: Data,
        msg: Maybe<Message>,
        digestmod: Option<&Value>,
    ) -> PyResult<Ref<Hmac>> {
        let Some(digestmod) = digestmod else {
            raise!(TypeError, "Missing required parameter 'digestmod'.");
        };
        let algorithm = algorithm_of(thread, digestmod)?;
        Ok(Ref::new(Hmac(start(thread, &key, msg, algorithm)?)))
    }

    /// Return the code that authenticates a message with this key.
    #[named]
    fn hmac_digest(thread: &mut Thread, key: Data, msg: Data, digest: &Value) -> PyResult<Vec<u8>> {
        let algorithm = algorithm_of(thread, digest)?;
        Ok(start(thread, &key, Some(Message(msg)), algorithm)?.digest(thread))
    }
}

struct BuiltInKeyed;

#[natives]
impl BuiltInKeyed {
    /// Return an object that authenticates a message with this key.
    #[named]
    #[name = "new"]
    fn start(
        thread: &mut Thread,
        key: Data,
        msg: Maybe<Message>,
        digestmod: Option<&Value>,
    ) -> PyResult<Ref<Hmac>> {
        OpensslKeyed::hmac_new(thread, key, msg, digestmod)
    }

    /// Return the code that authenticates a message with this key.
    #[named]
    fn compute_digest(
        thread: &mut Thread,
        key: Data,
        msg: Data,
        digest: &Value,
    ) -> PyResult<Vec<u8>> {
        OpensslKeyed::hmac_digest(thread, key, msg, digest)
    }
}

macro_rules! shortcuts {
    ($($name:ident)+) => {
        struct Shortcuts;

        #[natives]
        impl Shortcuts {$(
            /// Return the code that authenticates a message with this key.
            fn $name(thread: &mut Thread, key: Message, msg: Message) -> PyResult<Vec<u8>> {
                let algorithm = Algorithm::named(stringify!($name).trim_start_matches("compute_"))?;
                Ok(start(thread, &key.0, Some(msg), algorithm)?.digest(thread))
            }
        )+}
    };
}

shortcuts!(compute_md5 compute_sha1 compute_sha224 compute_sha256 compute_sha384 compute_sha512
    compute_sha3_224 compute_sha3_256 compute_sha3_384 compute_sha3_512);
