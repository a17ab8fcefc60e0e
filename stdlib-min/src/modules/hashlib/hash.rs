//! Hash objects.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::algorithms::{Algorithm, State};

/// CPython refuses to make a SHAKE digest of this many bytes.
const TOO_LONG: i64 = 1 << 29;

pub struct Hash {
    pub name: &'static str,
    pub block_size: usize,
    /// Zero if the caller chooses.
    pub digest_size: usize,
    pub state: Guarded<Box<dyn State>>,
}

class!(Hash, "_hashlib.HASH", [], natives: &[Hash::NATIVES]);
derived_class!(pub extendable_class, "_hashlib.HASHXOF", Hash::class(), Extendable::NATIVES);

/// Bytes to be hashed.
pub struct Message<'a>(pub Data<'a>);

impl<'a> FromArg<'a> for Message<'a> {
    fn from_arg(thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        if value.is_a::<Str>() {
            raise!(TypeError, "Strings must be encoded before hashing");
        }
        let data = Data::from_arg(thread, value, function).map_err(|error| {
            error.replacing(Exc::TypeError, || {
                Exc::TypeError.error("object supporting the buffer API required")
            })
        });
        data.map(Self)
    }
}

pub fn hexadecimal(bytes: &[u8]) -> Value {
    let digit = |index: usize| {
        b"0123456789abcdef"[usize::from(bytes[index / 2] >> (4 - index % 2 * 4) & 15)]
    };
    Str::of_ascii((0..2 * bytes.len()).map(digit))
}

impl Hash {
    pub fn of(algorithm: &Algorithm, state: Box<dyn State>) -> Self {
        Self {
            name: algorithm.name,
            block_size: algorithm.block_size,
            digest_size: algorithm.digest_size,
            state: Guarded::new(state),
        }
    }

    /// `string` is an older name for `data`.
    pub fn start(
        thread: &mut Thread,
        algorithm: &Algorithm,
        data: Option<&Value>,
        string: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let hash = Self::of(algorithm, (algorithm.start)());
        hash.begin(thread, data, string)?;
        Ok(match algorithm.digest_size {
            0 => Ref::of_class(extendable_class(), hash),
            _ => Ref::new(hash),
        })
    }

    pub fn begin(
        &self,
        thread: &mut Thread,
        data: Option<&Value>,
        string: Option<&Value>,
    ) -> PyResult<()> {
        if data.is_some() && string.is_some() {
            raise!(
                TypeError,
                "'data' and 'string' are mutually exclusive and support for 'string' keyword \
                 parameter is slated for removal in a future version."
            );
        }
        if let Some(data) = data.or(string) {
            let message = Message::from_arg(thread, data, "update")?;
            self.update(thread, message);
        }
        Ok(())
    }

    pub fn duplicate(&self, thread: &Thread) -> Self {
        let state = Guarded::new(self.state.get(thread).duplicate());
        Self { state, ..*self }
    }
}

#[natives]
impl Hash {
    /// Add more bytes to what is hashed.
    #[leaf]
    pub fn update(&self, thread: &mut Thread, data: Message) {
        self.state.get_mut(thread).update(&data.0);
    }

    /// Return the digest of the bytes so far.
    #[leaf]
    pub fn digest(&self, thread: &Thread) -> Vec<u8> {
        let mut digest = vec![0; self.digest_size];
        self.state.get(thread).finish(&mut digest);
        digest
    }

    /// Return the digest of the bytes so far, in hexadecimal.
    #[leaf]
    pub fn hexdigest(&self, thread: &Thread) -> Value {
        hexadecimal(&self.digest(thread))
    }

    /// Return a hash object that goes on from the same state.
    fn copy(thread: &Thread, this: &Obj<Self>) -> Ref<Self> {
        Ref::of_class(this.own_class(), this.duplicate(thread))
    }

    /// Return the algorithm's name and the object's address.
    fn __repr__(this: &Obj<Self>) -> String {
        format!(
            "<{} {} object @ {:#x}>",
            this.name,
            this.own_class().display_name(),
            this.address()
        )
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
    fn digest_size(&self) -> usize {
        self.digest_size
    }
}

struct Extendable;

#[natives]
impl Extendable {
    /// Return a digest of this many bytes.
    fn digest(thread: &Thread, this: &Hash, #[named] length: i64) -> PyResult<Vec<u8>> {
        match length {
            _ if this.digest_size != 0 => raise!(TypeError, "the digest's length is fixed"),
            ..0 => raise!(ValueError, "negative digest length"),
            TOO_LONG.. => raise!(OverflowError, "digest length is too large"),
            _ => {}
        }
        let mut digest = zeroed(length as usize)?;
        this.state.get(thread).finish(&mut digest);
        Ok(digest)
    }

    /// Return a digest of this many bytes, in hexadecimal.
    fn hexdigest(thread: &Thread, this: &Hash, #[named] length: i64) -> PyResult {
        Ok(hexadecimal(&Self::digest(thread, this, length)?))
    }
}
