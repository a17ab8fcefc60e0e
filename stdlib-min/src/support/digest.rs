//! The hash objects of `hashlib`, which looks for each family of algorithms in a module of its own.

use digest::{DynDigest, ExtendableOutput, Update};
use minipy_vm::FromArg;
use minipy_vm::prelude::*;

/// CPython refuses to make a SHAKE digest of this many bytes.
const TOO_LONG: i64 = 1 << 29;

#[derive(Clone)]
pub enum Algorithm {
    Fixed(Box<dyn DynDigest>),
    Shake128(sha3::Shake128),
    Shake256(sha3::Shake256),
    Blake2b(blake2b_simd::State),
    Blake2s(blake2s_simd::State),
}

impl Algorithm {
    pub fn fixed<T: DynDigest + Default + 'static>() -> Self {
        Self::Fixed(Box::new(T::default()))
    }
}

pub struct Hash {
    name: &'static str,
    block_size: usize,
    state: Guarded<Box<Algorithm>>,
}

class!(Hash, "_hashlib.HASH", [], natives: &[Hash::NATIVES]);

/// Defines a module of functions that start a hash, given the name, block size and state of each.
macro_rules! digest_module {
    ($module:literal $(, $name:ident: $block_size:literal, $algorithm:expr)+ $(,)?) => {
        pub fn module() -> Namespace {
            Namespace::new($module).functions(Constructors::NATIVES)
        }

        struct Constructors;

        #[natives]
        impl Constructors {$(
            /// Return a new hash object, which has been given `data`.
            #[leaf]
            fn $name(
                thread: &mut Thread,
                #[named] data: Option<&Value>,
                #[keyword] _usedforsecurity: Option<bool>,
                #[keyword] string: Option<&Value>,
            ) -> PyResult<Ref<Hash>> {
                Hash::start(thread, stringify!($name), $block_size, $algorithm, data.or(string))
            }
        )+}
    };
}
pub(crate) use digest_module;

impl Hash {
    pub fn start(
        thread: &mut Thread,
        name: &'static str,
        block_size: usize,
        algorithm: Algorithm,
        data: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let state = Guarded::new(Box::new(algorithm));
        let hash = Ref::new(Self {
            name,
            block_size,
            state,
        });
        if let Some(data) = data {
            hash.update(thread, data)?;
        }
        Ok(hash)
    }
}

#[natives]
impl Hash {
    /// Add more bytes to what is hashed.
    #[leaf]
    fn update(&self, thread: &mut Thread, data: &Value) -> PyResult<()> {
        if data.downcast::<Str>().is_some() {
            raise!(TypeError, "Strings must be encoded before hashing");
        }
        let data = Data::from_arg(thread, data, "update")?;
        match &mut **self.state.get_mut(thread) {
            Algorithm::Fixed(state) => state.update(&data),
            Algorithm::Shake128(state) => state.update(&data),
            Algorithm::Shake256(state) => state.update(&data),
            Algorithm::Blake2b(state) => {
                state.update(&data);
            }
            Algorithm::Blake2s(state) => {
                state.update(&data);
            }
        }
        Ok(())
    }

    /// Return the digest of the bytes so far. SHAKE needs to be told its length.
    #[leaf]
    fn digest(&self, thread: &Thread, #[named] length: Option<i64>) -> PyResult<Vec<u8>> {
        let state = *self.state.get(thread).clone();
        Ok(match (state, length) {
            (Algorithm::Fixed(state), None) => state.finalize().into(),
            (Algorithm::Blake2b(state), None) => state.finalize().as_bytes().into(),
            (Algorithm::Blake2s(state), None) => state.finalize().as_bytes().into(),
            (_, Some(..0 | TOO_LONG..)) => raise!(ValueError, "digest length is out of range"),
            (Algorithm::Shake128(state), Some(length)) => {
                state.finalize_boxed(length as usize).into()
            }
            (Algorithm::Shake256(state), Some(length)) => {
                state.finalize_boxed(length as usize).into()
            }
            _ => raise!(
                TypeError,
                "digest() takes a length for SHAKE, and only then"
            ),
        })
    }

    /// Return the digest of the bytes so far, in hexadecimal.
    #[leaf]
    fn hexdigest(&self, thread: &mut Thread, #[named] length: Option<i64>) -> PyResult {
        let digest = self.digest(thread, length)?.into();
        protocol::call_method(thread, &digest, intern!("hex"), &[])
    }

    /// Return a hash object that goes on from the same state.
    fn copy(&self, thread: &Thread) -> Ref<Self> {
        let state = Guarded::new(self.state.get(thread).clone());
        Ref::new(Self { state, ..*self })
    }

    /// The name of the algorithm.
    #[getter]
    fn name(&self) -> &'static str {
        self.name
    }

    /// How many bytes the algorithm works on at a time.
    #[getter]
    fn block_size(&self) -> usize {
        self.block_size
    }

    /// How many bytes the digest has, or zero if that is the caller's choice.
    #[getter]
    fn digest_size(&self, thread: &Thread) -> usize {
        self.digest(thread, None).map_or(0, |digest| digest.len())
    }
}
