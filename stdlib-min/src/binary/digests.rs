//! `_digests`: the hash functions under `hashlib`.

use digest::{DynDigest, ExtendableOutput, Update};
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_digests").functions(Functions::NATIVES)
}

#[derive(Clone)]
enum State {
    Fixed(Box<dyn DynDigest>),
    Shake128(sha3::Shake128),
    Shake256(sha3::Shake256),
    Blake2b(blake2b_simd::State),
    Blake2s(blake2s_simd::State),
}

struct Hash {
    name: Name,
    block_size: usize,
    state: Guarded<Box<State>>,
}

class!(Hash, "_hashlib.HASH", [], natives: &[Hash::NATIVES]);

#[natives]
impl Hash {
    #[leaf]
    fn update(&self, thread: &mut Thread, data: &Value) -> PyResult<()> {
        if data.downcast::<Str>().is_some() {
            raise!(TypeError, "Strings must be encoded before hashing");
        }
        let data = <Data as minipy_vm::FromArg>::from_arg(thread, data, "update")?;
        match &mut **self.state.get_mut(thread) {
            State::Fixed(state) => state.update(&data),
            State::Shake128(state) => state.update(&data),
            State::Shake256(state) => state.update(&data),
            State::Blake2b(state) => _ = state.update(&data),
            State::Blake2s(state) => _ = state.update(&data),
        }
        Ok(())
    }

    #[leaf]
    fn digest(&self, thread: &Thread, #[named] length: Option<i64>) -> PyResult<Vec<u8>> {
        Ok(match (*self.state.get(thread).clone(), length) {
            (State::Fixed(state), None) => state.finalize().into(),
            (State::Blake2b(state), None) => state.finalize().as_bytes().into(),
            (State::Blake2s(state), None) => state.finalize().as_bytes().into(),
            (_, Some(..0 | 0x2000_0000..)) => raise!(ValueError, "digest length is out of range"),
            (State::Shake128(state), Some(length)) => state.finalize_boxed(length as usize).into(),
            (State::Shake256(state), Some(length)) => state.finalize_boxed(length as usize).into(),
            _ => raise!(
                TypeError,
                "digest() takes a length for SHAKE, and only then"
            ),
        })
    }

    #[leaf]
    fn hexdigest(&self, thread: &mut Thread, #[named] length: Option<i64>) -> PyResult {
        protocol::call_method(
            thread,
            &self.digest(thread, length)?.into(),
            intern!("hex"),
            &[],
        )
    }
    fn copy(&self, thread: &Thread) -> Ref<Self> {
        Ref::new(Self {
            state: Guarded::new(self.state.get(thread).clone()),
            ..*self
        })
    }
    #[getter]
    fn name(&self) -> Name {
        self.name
    }
    #[getter]
    fn block_size(&self) -> usize {
        self.block_size
    }
    #[getter]
    fn digest_size(&self, thread: &Thread) -> usize {
        self.digest(thread, None).map_or(0, |digest| digest.len())
    }
}

fn started(
    thread: &mut Thread,
    name: &str,
    block_size: usize,
    state: State,
    data: Option<&Value>,
) -> PyResult<Ref<Hash>> {
    let hash = Ref::new(Hash {
        name: Str::intern(name),
        block_size,
        state: Guarded::new(Box::new(state)),
    });
    data.map_or(Ok(()), |data| hash.update(thread, data))
        .map(|()| hash)
}

fn fixed<T: DynDigest + Default + 'static>() -> State {
    State::Fixed(Box::new(T::default()))
}

struct Functions;

macro_rules! constructors {
    ($($name:ident $block:literal $state:expr,)*; $($keyed:ident $keyed_block:literal $library:ident $variant:ident,)*) => {
        #[natives]
        impl Functions {
            $(#[leaf]
            fn $name(thread: &mut Thread, #[named] data: Option<&Value>, #[keyword] _usedforsecurity: Option<bool>, #[keyword] string: Option<&Value>) -> PyResult<Ref<Hash>> {
                started(thread, stringify!($name), $block, $state, data.or(string))
            })*

            $(fn $keyed(
                thread: &mut Thread, #[named] data: Option<&Value>, #[keyword] digest_size: Option<i64>, #[keyword] key: Option<Data>,
                #[keyword] salt: Option<Data>, #[keyword] person: Option<Data>, #[keyword] _usedforsecurity: Option<bool>,
            ) -> PyResult<Ref<Hash>> {
                use $library::{KEYBYTES, OUTBYTES, PERSONALBYTES, Params, SALTBYTES};
                let (size, [key, salt, person]) = (digest_size.map_or(OUTBYTES, |size| size as usize), [key, salt, person].map(Option::unwrap_or_default));
                if !(1..=OUTBYTES).contains(&size) {
                    raise!(ValueError, "digest_size must be between 1 and {OUTBYTES} bytes");
                } else if key.len() > KEYBYTES || salt.len() > SALTBYTES || person.len() > PERSONALBYTES {
                    raise!(ValueError, "maximum key length is {KEYBYTES} bytes, and salt and person {SALTBYTES}");
                }
                let state = Params::new().hash_length(size).key(&key).salt(&salt).personal(&person).to_state();
                started(thread, stringify!($keyed), $keyed_block, State::$variant(state), data)
            })*
        }
    };
}

constructors! {
    md5 64 fixed::<md5::Md5>(), sha1 64 fixed::<sha1::Sha1>(), sha224 64 fixed::<sha2::Sha224>(), sha256 64 fixed::<sha2::Sha256>(),
    sha384 128 fixed::<sha2::Sha384>(), sha512 128 fixed::<sha2::Sha512>(), sha3_224 144 fixed::<sha3::Sha3_224>(), sha3_256 136 fixed::<sha3::Sha3_256>(),
    sha3_384 104 fixed::<sha3::Sha3_384>(), sha3_512 72 fixed::<sha3::Sha3_512>(),
    shake_128 168 State::Shake128(Default::default()), shake_256 136 State::Shake256(Default::default()),;
    blake2b 128 blake2b_simd Blake2b, blake2s 64 blake2s_simd Blake2s,
}
