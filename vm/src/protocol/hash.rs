//! Hashing. Numbers and tuples hash as in CPython, because that decides the order of a set.

use std::hash::{BuildHasher, Hasher};
use std::sync::{LazyLock, OnceLock};

use dashu_int::ops::UnsignedAbs;
use siphasher::sip::SipHasher13;

use crate::prelude::*;
use crate::runtime::{Traits, shapes};

const MODULUS: u64 = (1 << 61) - 1;

static RANDOM_HASHER: LazyLock<foldhash::fast::RandomState> = LazyLock::new(Default::default);
/// With a seed, strings hash as in CPython, so that their sets come out in its order.
static SEEDED_HASHER: OnceLock<SipHasher13> = OnceLock::new();

/// Applies `PYTHONHASHSEED`, before anything is hashed.
pub fn seed_hashes(seed: u32) {
    let mut state = seed;
    let key = std::array::from_fn(|_| {
        state = state.wrapping_mul(214_013).wrapping_add(2_531_011);
        if seed == 0 { 0 } else { (state >> 16) as u8 }
    });
    SEEDED_HASHER.get_or_init(|| SipHasher13::new_with_key(&key));
}

pub fn are_hashes_seeded() -> bool {
    SEEDED_HASHER.get().is_some()
}

#[inline]
pub fn bytes_hash(bytes: &[u8]) -> u64 {
    match SEEDED_HASHER.get() {
        _ if bytes.is_empty() => 0,
        Some(hasher) => hasher.hash(bytes).min(u64::MAX - 1),
        None => {
            let mut hasher = RANDOM_HASHER.build_hasher();
            hasher.write(bytes);
            hasher.finish() >> 1
        }
    }
}

/// CPython hashes a string's characters at the width of the widest.
pub(crate) fn text_hash(text: &Text) -> u64 {
    if !are_hashes_seeded() {
        return bytes_hash(text.as_bytes());
    }
    let width = match text.code_points().map(u32::from).max().unwrap_or(0) {
        ..0x100 => 1,
        0x100..0x1_0000 => 2,
        _ => 4,
    };
    bytes_hash(
        &text
            .code_points()
            .flat_map(|c| u32::from(c).to_le_bytes().into_iter().take(width))
            .collect::<Vec<_>>(),
    )
}

/// -1 is not a hash.
fn signed(magnitude: u64, is_negative: bool) -> u64 {
    if is_negative && magnitude != 0 {
        magnitude.max(2).wrapping_neg()
    } else {
        magnitude
    }
}

/// The hash of a number or a string, whatever its class.
#[inline]
pub fn scalar_hash(value: &Value) -> Option<u64> {
    if let Some(int) = value.small_int() {
        return Some(if (0..MODULUS as i64).contains(&int) {
            int as u64
        } else {
            signed(int.unsigned_abs() % MODULUS, int < 0)
        });
    }
    value
        .downcast::<Str>()
        .map(|text| text.hash())
        .or_else(|| match value.as_float() {
            Some(float) if float.is_nan() => Some(identity_hash(value)),
            Some(float) if float.is_infinite() => Some(signed(314_159, float < 0.0)),
            Some(float) => {
                let (mantissa, exponent) = protocol::number::decompose(float);
                let scaled = u128::from(mantissa.unsigned_abs()) << exponent.rem_euclid(61);
                Some(signed((scaled % u128::from(MODULUS)) as u64, mantissa < 0))
            }
            None => value
                .as_int()
                .map(|int| signed((&*int).unsigned_abs() % MODULUS, *int < IBig::ZERO)),
        })
}

pub fn identity_hash(value: &Value) -> u64 {
    if value.is_none() {
        0xFCA8_6420
    } else {
        value.bits().rotate_right(4) & MODULUS
    }
}

/// xxHash over the items' hashes.
#[inline]
pub fn tuple_hash<E>(
    items: &[Value],
    mut hash: impl FnMut(&Value) -> Result<u64, E>,
) -> Result<u64, E> {
    const PRIMES: [u64; 3] = [
        11_400_714_785_074_694_791,
        14_029_467_366_897_019_727,
        2_870_177_450_012_600_261,
    ];
    let mix = |state: u64, lane: u64| {
        state
            .wrapping_add(lane.wrapping_mul(PRIMES[1]))
            .rotate_left(31)
            .wrapping_mul(PRIMES[0])
    };
    let state = items.iter().try_fold(PRIMES[2], |state, item| {
        hash(item).map(|lane| mix(state, lane))
    })?;
    Ok(
        Some(state.wrapping_add(items.len() as u64 ^ PRIMES[2] ^ 3_527_539))
            .filter(|&hash| hash != u64::MAX)
            .unwrap_or(1_546_275_796),
    )
}

/// The hash of anything that can be a constant.
pub(crate) fn plain_hash(value: &Value) -> Option<u64> {
    match value.exact::<Tuple>() {
        Some(tuple) => tuple_hash(tuple, |item| plain_hash(item).ok_or(())).ok(),
        None if let Some(bytes) = value.downcast::<Bytes>() => Some(bytes_hash(&bytes.0)),
        None if let Some(complex) = value.downcast::<Complex>() => {
            Some(Complex::__hash__(complex) as u64)
        }
        None => scalar_hash(value).or_else(|| Some(identity_hash(value))),
    }
}

#[inline(always)]
pub fn hash(thread: &mut Thread, value: &Value) -> PyResult<u64> {
    match (value.small_int(), value.exact::<Str>()) {
        (Some(int @ -0x1000_0000_0000_0000..0x1000_0000_0000_0000), _) => {
            Ok((int - i64::from(int == -1)) as u64)
        }
        (_, Some(text)) => Ok(text.hash()),
        _ => hash_object(thread, value),
    }
}

fn hash_object(thread: &mut Thread, value: &Value) -> PyResult<u64> {
    if let Some(tuple) = value.exact::<Tuple>() {
        return tuple.hash(thread);
    } else if value.shape_id() <= shapes::STR {
        return Ok(scalar_hash(value).unwrap_or_else(|| identity_hash(value)));
    } else if value.class().has(thread, Traits::HASHES_BY_IDENTITY) {
        return Ok(identity_hash(value));
    } else if value.class().has(thread, Traits::HASHES_AS_CORE) {
        return value.downcast::<Tuple>().map_or_else(
            || Ok(scalar_hash(value).unwrap_or_default()),
            |tuple| tuple.hash(thread),
        );
    } else if let Some(bytes) = value.exact::<Bytes>() {
        return Ok(bytes_hash(&bytes.0));
    }
    let result = match value
        .class()
        .lookup(thread, intern!("__hash__"))
        .filter(|method| !method.is_none())
    {
        Some(method) if protocol::is_native_of(&method, Object::class()) => {
            return Ok(identity_hash(value));
        }
        Some(method) => protocol::call_found(thread, method, value, Args::new(&[]))?,
        None => raise!(TypeError, "unhashable type: '{}'", value.type_name()),
    };
    let hash = result
        .as_i64()
        .filter(|&hash| hash != -1)
        .map(|hash| hash as u64)
        .or_else(|| result.as_int().and(scalar_hash(&result)));
    hash.ok_or_else(|| Exc::TypeError.error("__hash__ method should return an integer"))
}

#[inline(always)]
pub fn hash_key(thread: &mut Thread, key: &Value, role: &str) -> PyResult<u64> {
    #[cold]
    fn reword(error: PyErr, key: &Value, role: &str) -> PyErr {
        if !error.0.as_value().class().is(Exc::TypeError.class()) {
            return error;
        }
        let reason = protocol::plain_str(&error.0.carried());
        Exc::TypeError.error(format!(
            "cannot use '{}' as a {role} ({reason})",
            key.type_name()
        ))
    }
    match hash(thread, key) {
        Ok(hash) => Ok(hash),
        Err(error) => Err(reword(error, key, role)),
    }
}
