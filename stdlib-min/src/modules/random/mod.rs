//! `_random`.

mod twister;

use dashu_int::UBig;
use dashu_int::ops::UnsignedAbs;
use minipy_vm::prelude::*;

use twister::{LENGTH, Twister};

pub fn module() -> Namespace {
    Namespace::new("_random").classes([Random::class()])
}

const WORD_BYTES: usize = size_of::<u32>();
const WORD_BITS: u64 = u32::BITS as u64;

struct Random(Guarded<Twister>);

class!(Random, "_random.Random", [], natives: &[Random::NATIVES], subclassable: true);

/// The words of a little-endian number. There is at least one.
fn key_of(mut bytes: Vec<u8>) -> Vec<u32> {
    bytes.resize(bytes.len().max(1).next_multiple_of(WORD_BYTES), 0);
    let (words, _) = bytes.as_chunks();
    words.iter().copied().map(u32::from_le_bytes).collect()
}

#[cold]
fn unusual_count(thread: &mut Thread, count: &Value) -> PyResult<u64> {
    let count = protocol::number::to_integer(thread, count)?;
    if count < IBig::ZERO {
        raise!(ValueError, "Cannot convert negative int");
    }
    let Ok(count) = u64::try_from(count) else {
        raise!(OverflowError, "Python int too large for C uint64_t")
    };
    Ok(count)
}

fn state_number(item: &Value) -> PyResult<u64> {
    let Some(int) = item.as_int() else {
        raise!(TypeError, "an integer is required")
    };
    let Ok(number) = u64::try_from(&*int) else {
        raise!(OverflowError, "state word out of range")
    };
    Ok(number)
}

#[natives]
impl Random {
    /// Make a generator of pseudo-random numbers.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self(Guarded::default()))
    }

    /// Seed it.
    fn __init__(&self, thread: &mut Thread, seed: Maybe<&Value>) -> PyResult<()> {
        self.seed(thread, seed)
    }

    /// Start afresh from an integer, from another object's hash, or from the system's randomness.
    fn seed(&self, thread: &mut Thread, n: Maybe<&Value>) -> PyResult<()> {
        let bytes = match n {
            Some(seed) if let Some(int) = seed.as_int() => {
                (&*int).unsigned_abs().to_le_bytes().into()
            }
            Some(seed) => UBig::from(protocol::hash(thread, seed)?)
                .to_le_bytes()
                .into(),
            None => crate::syscall::random_bytes(thread, LENGTH * WORD_BYTES)?,
        };
        *self.0.get_mut(thread) = Twister::seeded(&key_of(bytes));
        Ok(())
    }

    /// Return a float from 0 up to but not including 1.
    #[leaf(changes_receiver)]
    fn random(&self, thread: &mut Thread) -> f64 {
        const HIGH_BITS: u32 = 27;
        const LOW_BITS: u32 = f64::MANTISSA_DIGITS - HIGH_BITS;

        let twister = self.0.get_mut(thread);
        let high = i64::from(twister.bits(HIGH_BITS));
        let low = i64::from(twister.bits(LOW_BITS));
        ((high << LOW_BITS) | low) as f64 / (1u64 << f64::MANTISSA_DIGITS) as f64
    }

    /// Return an integer of k random bits.
    #[leaf(changes_receiver)]
    fn getrandbits(&self, thread: &mut Thread, k: &Value) -> PyResult {
        /// No integer can be longer.
        const MOST_BITS: u64 = 1 << 33;

        let count = match k.small_int() {
            Some(count @ 0..) => count as u64,
            _ => unusual_count(thread, k)?,
        };
        let twister = self.0.get_mut(thread);
        match count {
            1..=WORD_BITS => return Ok(twister.bits(count as u32).into()),
            ..=64 if count > 0 => {
                let low = u64::from(twister.bits(u32::BITS));
                let high = u64::from(twister.bits((count - WORD_BITS) as u32));
                return Ok((high << WORD_BITS | low).into());
            }
            MOST_BITS.. => return Err(Exc::MemoryError.with_args([])),
            _ => {}
        }

        let mut bytes = Vec::new();
        bytes.try_reserve_exact(count.div_ceil(WORD_BITS) as usize * WORD_BYTES)?;
        for done in (0..count).step_by(WORD_BITS as usize) {
            let word = twister.bits((count - done).min(WORD_BITS) as u32);
            bytes.extend(word.to_le_bytes());
        }
        Ok(IBig::from(UBig::from_le_bytes(&bytes)).into())
    }

    /// Return the state, as a tuple.
    fn getstate(&self, thread: &Thread) -> Ref<Tuple> {
        let twister = self.0.get(thread);
        let mut state: Vec<Value> = twister.words.iter().map(|&word| word.into()).collect();
        state.push(twister.next.into());
        Tuple::new(state)
    }

    /// Go back to a state that getstate() returned.
    fn setstate(&self, thread: &mut Thread, state: &Value) -> PyResult<()> {
        let Some(state) = state.downcast::<Tuple>() else {
            raise!(TypeError, "state vector must be a tuple")
        };
        let Some((words, [next])) = state.split_at_checked(LENGTH) else {
            raise!(ValueError, "state vector is the wrong size")
        };

        let mut twister = Twister::default();
        for (place, word) in twister.words.iter_mut().zip(words) {
            *place = state_number(word)? as u32;
        }
        twister.next = match usize::try_from(protocol::index(thread, next)?) {
            Ok(next @ ..=LENGTH) => next,
            _ => raise!(ValueError, "invalid state"),
        };
        *self.0.get_mut(thread) = twister;
        Ok(())
    }
}
