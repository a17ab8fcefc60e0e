//! Hashing. Numbers and tuples hash as in CPython, because that decides the order of a set.

use dashu_int::ops::UnsignedAbs;

use crate::object::shapes;
use crate::prelude::*;

const MODULUS: u64 = (1 << 61) - 1;

/// -1 is not a hash.
fn signed(magnitude: u64, is_negative: bool) -> u64 {
    if is_negative && magnitude != 0 { magnitude.max(2).wrapping_neg() } else { magnitude }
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
    value.downcast::<Str>().map(|text| text.hash()).or_else(|| match value.as_float() {
        Some(float) if float.is_nan() => Some(identity_hash(value)),
        Some(float) if float.is_infinite() => Some(signed(314_159, float < 0.0)),
        Some(float) => {
            let (mantissa, exponent) = ops::number::decompose(float);
            let scaled = u128::from(mantissa.unsigned_abs()) << exponent.rem_euclid(61);
            Some(signed((scaled % u128::from(MODULUS)) as u64, mantissa < 0))
        }
        None => value.as_int().map(|int| signed((&*int).unsigned_abs() % MODULUS, *int < IBig::ZERO)),
    })
}

pub fn identity_hash(value: &Value) -> u64 {
    if value.is_none() { 0xFCA8_6420 } else { value.bits().rotate_right(4) & MODULUS }
}

/// xxHash over the items' hashes.
#[inline]
pub fn tuple_hash<E>(items: &[Value], mut hash: impl FnMut(&Value) -> Result<u64, E>) -> Result<u64, E> {
    const PRIMES: [u64; 3] = [11_400_714_785_074_694_791, 14_029_467_366_897_019_727, 2_870_177_450_012_600_261];
    let mix = |state: u64, lane: u64| {
        state.wrapping_add(lane.wrapping_mul(PRIMES[1])).rotate_left(31).wrapping_mul(PRIMES[0])
    };
    let state = items.iter().try_fold(PRIMES[2], |state, item| hash(item).map(|lane| mix(state, lane)))?;
    Ok(Some(state.wrapping_add(items.len() as u64 ^ PRIMES[2] ^ 3_527_539))
        .filter(|&hash| hash != u64::MAX)
        .unwrap_or(1_546_275_796))
}

/// The hash of anything that can be a constant.
pub(crate) fn plain_hash(value: &Value) -> Option<u64> {
    match value.exact::<Tuple>() {
        Some(tuple) => tuple_hash(tuple, |item| plain_hash(item).ok_or(())).ok(),
        None => scalar_hash(value).or_else(|| Some(identity_hash(value))),
    }
}

#[inline(always)]
pub fn hash(thread: &mut Thread, value: &Value) -> PyResult<u64> {
    match (value.small_int(), value.exact::<Str>()) {
        (Some(int @ 0..0x1000_0000_0000_0000), _) => Ok(int as u64),
        (_, Some(text)) => Ok(text.hash()),
        _ => hash_object(thread, value),
    }
}

fn hash_object(thread: &mut Thread, value: &Value) -> PyResult<u64> {
    if value.shape_id() <= shapes::STR {
        return Ok(scalar_hash(value).unwrap_or_else(|| identity_hash(value)));
    } else if let Some(tuple) = value.exact::<Tuple>() {
        thread.check_stack()?;
        return tuple_hash(tuple, |item| hash(thread, item));
    }
    let result = match value.class().lookup(thread, intern!("__hash__")).filter(|method| !method.is_none()) {
        Some(method) if ops::is_native_of(&method, Object::class()) => return Ok(identity_hash(value)),
        Some(method) => ops::call_found(thread, method, value, Args::new(&[]))?,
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
    hash(thread, key).map_err(|error| match error.0.as_value().class().is(Exc::TypeError.class()) {
        true => Exc::TypeError.error(format!(
            "cannot use '{}' as a {role} ({})",
            key.type_name(),
            ops::plain_str(&error.0.carried())
        )),
        false => error,
    })
}
