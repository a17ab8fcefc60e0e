//! Hashing. Numbers and tuples hash as in CPython, because that decides the order of a set.

use std::convert::Infallible;
use std::hash::{BuildHasher, Hasher};
use std::sync::{LazyLock, OnceLock};

use dashu_int::Sign;
use siphasher::sip::SipHasher13;

use super::number::decompose;
use super::prelude::*;

/// A number's hash is its value modulo this prime, so equal numbers of any types agree.
pub const MODULUS: u64 = (1 << MODULUS_BITS) - 1;
const MODULUS_BITS: i32 = 61;
/// Integers within this of zero are their own residues.
pub const OWN_RESIDUE: i64 = 1 << (MODULUS_BITS - 1);
/// The low bits of an address say little, so its hash is rotated to the right by this many.
pub const ADDRESS_ROTATION: u32 = 4;
const INFINITY_HASH: u64 = 314_159;
const NONE_HASH: u64 = 0xFCA8_6420;
/// Nothing hashes to -1, which tables may use as a mark.
pub(crate) const NO_HASH: u64 = u64::MAX;

static RANDOM_HASHER: LazyLock<foldhash::fast::RandomState> = LazyLock::new(Default::default);
/// With a seed, strings hash as in CPython, so that their sets come out in its order.
static SEEDED_HASHER: OnceLock<SipHasher13> = OnceLock::new();

/// Applies `PYTHONHASHSEED`, before anything is hashed.
pub fn seed_hashes(seed: u32) {
    let mut key = [0; 16];
    if seed != 0 {
        // CPython stretches the seed with this linear congruential generator.
        let mut state = seed;
        for byte in &mut key {
            state = state.wrapping_mul(214_013).wrapping_add(2_531_011);
            *byte = (state >> 16) as u8;
        }
    }
    SEEDED_HASHER.get_or_init(|| SipHasher13::new_with_key(&key));
}

pub fn are_hashes_seeded() -> bool {
    SEEDED_HASHER.get().is_some()
}

#[inline]
pub fn bytes_hash(bytes: &[u8]) -> u64 {
    if bytes.is_empty() {
        return 0;
    }
    if let Some(hasher) = SEEDED_HASHER.get() {
        return hasher.hash(bytes).min(NO_HASH - 1);
    }
    let mut hasher = RANDOM_HASHER.build_hasher();
    hasher.write(bytes);
    hasher.finish() >> 1
}

pub(crate) fn text_hash(text: &Text) -> u64 {
    if !are_hashes_seeded() || text.is_ascii() {
        return bytes_hash(text.as_bytes());
    }
    // CPython hashes a string's characters at the width of the widest.
    let points = || text.code_points().map(u32::from);
    let width = match points().max().unwrap_or(0) {
        ..0x100 => 1,
        0x100..0x1_0000 => 2,
        _ => 4,
    };
    let units = points().flat_map(|point| point.to_le_bytes().into_iter().take(width));
    bytes_hash(&Vec::from_iter(units))
}

/// Gives a residue its number's sign. That would make -1, so -2 stands for it.
fn signed(residue: u64, is_negative: bool) -> u64 {
    if is_negative && residue != 0 {
        residue.max(2).wrapping_neg()
    } else {
        residue
    }
}

/// The hash of a number or a string, whatever its class.
#[inline]
pub fn scalar_hash(value: &Value) -> Option<u64> {
    if let Some(int) = value.small_int() {
        return Some(signed(int.unsigned_abs() % MODULUS, int < 0));
    }
    if let Some(text) = value.downcast::<Str>() {
        return Some(text.hash());
    }
    if let Some(float) = value.as_float() {
        return Some(float_hash(float, value));
    }
    let int = value.as_int()?;
    let (sign, words) = int.as_sign_words();
    let residue = words.iter().rev().fold(0, append_word) % MODULUS;
    Some(signed(residue, sign == Sign::Negative))
}

/// Something congruent to `residue * 2**64 + word`. It is below `2**62`, as the residue must be.
fn append_word(residue: u64, word: &u64) -> u64 {
    // Two to the power of `MODULUS_BITS` is one, so the high bits can be added to the low.
    let wide = (u128::from(residue) << (u64::BITS as i32 - MODULUS_BITS)) + u128::from(*word);
    (wide as u64 & MODULUS) + (wide >> MODULUS_BITS) as u64
}

/// A NaN equals nothing, so it hashes by the identity of the object that it is part of.
pub(crate) fn float_hash(float: f64, owner: &Value) -> u64 {
    if float.is_nan() {
        return identity_hash(owner);
    }
    if float.is_infinite() {
        return signed(INFINITY_HASH, float < 0.0);
    }
    // Two to the power of `MODULUS_BITS` is one, modulo the prime.
    let (mantissa, exponent) = decompose(float);
    let scaled = u128::from(mantissa.unsigned_abs()) << exponent.rem_euclid(MODULUS_BITS);
    signed((scaled % u128::from(MODULUS)) as u64, mantissa < 0)
}

pub fn identity_hash(value: &Value) -> u64 {
    if value.is_none() {
        return NONE_HASH;
    }
    value.bits().rotate_right(ADDRESS_ROTATION) & MODULUS
}

/// The accumulator of xxHash, after it has taken the items' hashes.
#[inline]
pub(crate) fn mix_hashes<E>(
    items: &[Value],
    mut hash: impl FnMut(&Value) -> Result<u64, E>,
) -> Result<u64, E> {
    let mut state = xxhash::SEED;
    for item in items {
        state = state.wrapping_add(hash(item)?.wrapping_mul(xxhash::PRIME_2));
        state = state
            .rotate_left(xxhash::ROTATION)
            .wrapping_mul(xxhash::PRIME_1);
    }
    Ok(state)
}

/// The constants of a tuple's hash, which compiled code computes too.
pub mod xxhash {
    pub const SEED: u64 = 2_870_177_450_012_600_261;
    pub const PRIME_1: u64 = 11_400_714_785_074_694_791;
    pub const PRIME_2: u64 = 14_029_467_366_897_019_727;
    pub const ROTATION: u32 = 31;
    /// Keeps the hash of `()` what it was before CPython used xxHash.
    pub const LENGTH_MASK: u64 = SEED ^ 3_527_539;
}

/// The hash that an accumulator ends as.
pub(crate) fn finish_mixing(state: u64) -> u64 {
    const STAND_IN: u64 = 1_546_275_796;
    if state == NO_HASH { STAND_IN } else { state }
}

#[inline]
pub fn tuple_hash<E>(
    items: &[Value],
    hash: impl FnMut(&Value) -> Result<u64, E>,
) -> Result<u64, E> {
    let state = mix_hashes(items, hash)?;
    Ok(finish_mixing(
        state.wrapping_add(items.len() as u64 ^ xxhash::LENGTH_MASK),
    ))
}

/// The hash of anything that can be a constant in a set or a dict.
pub(crate) fn constant_hash(value: &Value) -> u64 {
    if let Some(tuple) = value.exact::<Tuple>() {
        let Ok(hash) = tuple_hash(tuple, |item| Ok::<_, Infallible>(constant_hash(item)));
        hash
    } else if let Some(bytes) = value.downcast::<Bytes>() {
        bytes.hash()
    } else if let Some(complex) = value.downcast::<Complex>() {
        Complex::__hash__(complex) as u64
    } else if let Some(set) = value.downcast::<FrozenSet>() {
        set.constant_hash()
    } else {
        scalar_hash(value).unwrap_or_else(|| identity_hash(value))
    }
}

#[inline(always)]
pub fn hash(thread: &mut Thread, value: &Value) -> PyResult<u64> {
    if let Some(int) = value.small_int()
        && (-OWN_RESIDUE..OWN_RESIDUE).contains(&int)
    {
        return Ok((int - i64::from(int == -1)) as u64);
    }
    match value.exact::<Str>() {
        Some(text) => Ok(text.hash()),
        None => hash_object(thread, value),
    }
}

fn hash_object(thread: &mut Thread, value: &Value) -> PyResult<u64> {
    if let Some(tuple) = value.exact::<Tuple>() {
        return tuple.hash(thread);
    }
    if let Some(bytes) = value.exact::<Bytes>() {
        return Ok(bytes.hash());
    }
    if let Some(set) = value.exact::<FrozenSet>() {
        return Ok(set.hash(thread));
    }
    match value.shape_id() {
        shapes::BOOL => return Ok(value.is(&Value::TRUE).into()),
        shapes::NONE => return Ok(NONE_HASH),
        shape if shapes::is_scalar(shape) => {
            return Ok(scalar_hash(value).unwrap_or_else(|| identity_hash(value)));
        }
        _ => {}
    }
    let class = value.class();
    if class.has(thread, Traits::HASHES_BY_IDENTITY) {
        return Ok(identity_hash(value));
    }
    if class.has(thread, Traits::HASHES_AS_CORE) {
        return match value.downcast::<Tuple>() {
            Some(tuple) => tuple.hash(thread),
            None => Ok(constant_hash(value)),
        };
    }

    let method = class.lookup(thread, intern!("__hash__"));
    let Some(method) = method.filter(|method| !method.is_none()) else {
        raise!(TypeError, "unhashable type: '{}'", value.type_name())
    };
    let result = protocol::call_found(thread, intern!("__hash__"), method, value, Args::new(&[]))?;
    match result.as_i64() {
        Some(hash) if hash as u64 != NO_HASH => Ok(hash as u64),
        _ if result.as_int().is_some() => Ok(constant_hash(&result)),
        _ => raise!(TypeError, "__hash__ method should return an integer"),
    }
}

/// As [`hash`], with a message that says what the value was to be: a "dict key" or a "set element".
#[inline(always)]
pub fn hash_key(thread: &mut Thread, key: &Value, role: &str) -> PyResult<u64> {
    match hash(thread, key) {
        Ok(hash) => Ok(hash),
        Err(error) => Err(unhashable_key(thread, error, key, role)),
    }
}

#[cold]
fn unhashable_key(thread: &mut Thread, error: PyErr, key: &Value, role: &str) -> PyErr {
    if !error.0.as_value().class().is(Exc::TypeError.class()) {
        return error;
    }
    let class = key.class().name_for_message(thread);
    match protocol::str(thread, error.0.as_value()) {
        Ok(reason) => Exc::TypeError.error(text!("cannot use '{class}' as a {role} ({reason})")),
        Err(other) => other,
    }
}
