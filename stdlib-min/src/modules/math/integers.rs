//! The functions of `math` that take and give integers.

use dashu_int::UBig;
use dashu_int::ops::{Gcd, SquareRoot, UnsignedAbs};
use minipy_vm::prelude::*;
use minipy_vm::protocol::number::to_integer;

use crate::support::interrupts;

/// The product of `count` integers from `low` up. It goes by halves, so that the factors have similar sizes.
fn rising_product(thread: &mut Thread, low: &IBig, count: u64) -> PyResult {
    const FEW: u64 = 32;
    if count <= FEW {
        let product = match u64::try_from(&(low + count)) {
            Ok(end) => product_of_words(end - count..end).into(),
            Err(_) => (0..count).map(|step| low + step).product::<IBig>(),
        };
        return Ok(product.into());
    }

    interrupts::allow(thread)?;
    let half = count / 2;
    let lower = rising_product(thread, low, half)?;
    let upper = rising_product(thread, &(low + half), count - half)?;
    protocol::binary(thread, BinaryOp::Mul, false, &lower, &upper)
}

/// As many factors as fit are multiplied in a word first.
fn product_of_words(factors: std::ops::Range<u64>) -> UBig {
    let mut product = UBig::ONE;
    let mut word = 1u64;
    for factor in factors {
        word = word.checked_mul(factor).unwrap_or_else(|| {
            product *= word;
            factor
        });
    }
    product * word
}

/// The binomial coefficient, if no step to it outgrows a word.
fn small_binomial(n: u64, k: u64) -> Option<u64> {
    (1..=k).try_fold(1u64, |ways, chosen| {
        Some(ways.checked_mul(n - k + chosen)? / chosen)
    })
}

/// The product of `count` integers from `high` down.
fn falling_product(thread: &mut Thread, high: &IBig, count: u64) -> PyResult {
    // Nearly every factor adds a bit or more, so this refuses what could never be held.
    minipy_vm::heap::ensure_room(count as usize / 8)?;
    rising_product(thread, &(high - count + 1), count)
}

/// `number` is not negative.
fn factor_count(number: &IBig, complaint: &str) -> PyResult<u64> {
    match i64::try_from(number) {
        Ok(count) => Ok(count as u64),
        Err(_) => raise!(OverflowError, "{complaint} not exceed {}", i64::MAX),
    }
}

fn refuse_negative(n: &IBig, k: &IBig) -> PyResult<()> {
    if *n < IBig::ZERO {
        raise!(ValueError, "n must be a non-negative integer");
    }
    if *k < IBig::ZERO {
        raise!(ValueError, "k must be a non-negative integer");
    }
    Ok(())
}

fn gcd(a: UBig, b: &UBig) -> UBig {
    if b.is_zero() { a } else { a.gcd(b) }
}

fn word_gcd(a: u64, b: u64) -> u64 {
    if a == 0 || b == 0 { a | b } else { a.gcd(b) }
}

pub struct Integers;

#[natives(leaf(pure))]
impl Integers {
    /// Return the greatest common divisor.
    #[leaf]
    fn gcd(thread: &mut Thread, integers: &[Value]) -> PyResult {
        let small_gcd =
            |divisor, int: &Value| Some(word_gcd(divisor, int.small_int()?.unsigned_abs()));
        if let Some(divisor) = integers.iter().try_fold(0, small_gcd) {
            return Ok(divisor.into());
        }

        let mut divisor = UBig::ZERO;
        for int in integers {
            divisor = gcd(divisor, &to_integer(thread, int)?.unsigned_abs());
        }
        Ok(IBig::from(divisor).into())
    }

    /// Return the least common multiple.
    #[leaf]
    fn lcm(thread: &mut Thread, integers: &[Value]) -> PyResult<IBig> {
        let small_lcm = |multiple: u64, int: &Value| {
            let int = int.small_int()?.unsigned_abs();
            (multiple / word_gcd(multiple, int).max(1)).checked_mul(int)
        };
        if let Some(multiple) = integers.iter().try_fold(1, small_lcm) {
            return Ok(multiple.into());
        }

        let mut multiple = UBig::ONE;
        for int in integers {
            let int = to_integer(thread, int)?.unsigned_abs();
            let product = &multiple * &int;
            multiple = product / gcd(multiple, &int).max(UBig::ONE);
        }
        Ok(multiple.into())
    }

    /// Return the square root of n, rounded down.
    #[leaf]
    fn isqrt(thread: &mut Thread, n: &Value) -> PyResult {
        if let Some(small @ 0..) = n.small_int() {
            return Ok(small.isqrt().into());
        }
        let Ok(n) = UBig::try_from(protocol::number::to_integer(thread, n)?) else {
            raise!(ValueError, "isqrt() argument must be nonnegative")
        };
        Ok(IBig::from(n.sqrt()).into())
    }

    /// Return n!.
    #[leaf]
    fn factorial(thread: &mut Thread, n: IBig) -> PyResult {
        if let Ok(small @ ..64) = u64::try_from(&n) {
            return Ok(IBig::from(product_of_words(1..small + 1)).into());
        }
        if n < IBig::ZERO {
            raise!(ValueError, "factorial() not defined for negative values");
        }
        let count = factor_count(&n, "factorial() argument should")?;
        falling_product(thread, &n, count)
    }

    /// Return the number of ways to choose k of n items in order, or to order all n.
    #[leaf]
    fn perm(thread: &mut Thread, n: IBig, k: Maybe<IBig>) -> PyResult {
        let Some(k) = k else {
            return Self::factorial(thread, n);
        };
        refuse_negative(&n, &k)?;
        if k > n {
            return Ok(0.into());
        }
        falling_product(thread, &n, factor_count(&k, "k must")?)
    }

    /// Return the number of ways to choose k of n items, in no order.
    #[leaf]
    fn comb(thread: &mut Thread, n: IBig, k: IBig) -> PyResult {
        refuse_negative(&n, &k)?;
        if k > n {
            return Ok(0.into());
        }

        let k = (&n - &k).min(k);
        let count = factor_count(&k, "min(n - k, k) must")?;
        if let Some(ways) = u64::try_from(&n)
            .ok()
            .and_then(|n| small_binomial(n, count))
        {
            return Ok(ways.into());
        }
        let ordered = falling_product(thread, &n, count)?;
        let orders = falling_product(thread, &k, count)?;
        protocol::binary(thread, BinaryOp::FloorDiv, false, &ordered, &orders)
    }
}
