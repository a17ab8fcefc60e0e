//! `math`.

use std::f64::consts;

use dashu_int::UBig;
use dashu_int::ops::{BitTest, Gcd, SquareRoot, UnsignedAbs};
use minipy_vm::builtins::{self, float_repr};
use minipy_vm::ops::number::{self, float_to_int};
use minipy_vm::prelude::*;

pub fn module() -> DictTable {
    let mut table = builtins::module_dict("math", Math::NATIVES);
    for (name, value) in
        [("pi", consts::PI), ("e", consts::E), ("tau", consts::TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)]
    {
        table.set_str(Str::intern(name), value.into());
    }
    table
}

/// A NaN from a number is a domain error, and an infinity from a finite one an overflow.
#[inline]
fn checked(x: f64, result: f64, domain: &str) -> PyResult<f64> {
    if result.is_nan() && !x.is_nan() {
        raise!(ValueError, "expected {domain}, got {}", float_repr(x));
    } else if result.is_infinite() && x.is_finite() {
        raise!(OverflowError, "math range error");
    }
    Ok(result)
}

fn logarithm(thread: &mut Thread, x: &Value, log: fn(f64) -> f64) -> PyResult<f64> {
    match x.as_int() {
        Some(int) if *int <= IBig::ZERO => raise!(ValueError, "expected a positive input"),
        Some(int) if int.bit_len() > 1023 => {
            let mantissa = number::int_to_float(&(&*int >> (int.bit_len() - 64)))? / 2f64.powi(64);
            Ok(log(mantissa) + log(2.0) * int.bit_len() as f64)
        }
        _ => {
            ops::real(thread, x).and_then(|x| checked(x, if x == 0.0 { f64::NAN } else { log(x) }, "a positive input"))
        }
    }
}

fn rounded(thread: &mut Thread, x: &Value, method: Name, round: fn(f64) -> f64) -> PyResult {
    let custom = if x.exact_float().is_some() { None } else { ops::call_special(thread, x, method, &[])? };
    custom
        .or_else(|| x.as_int().map(|int| int.into_owned().into()))
        .map_or_else(|| float_to_int(round(ops::real(thread, x)?)), Ok)
}

/// `low * (low + 1) * … * high`, by halves, so that the factors have similar sizes.
fn product(low: &IBig, count: u64) -> IBig {
    if count <= 8 {
        (0..count).map(|step| low + step).product()
    } else {
        product(low, count / 2) * product(&(low + count / 2), count - count / 2)
    }
}

fn natural(int: &IBig, name: &str) -> PyResult<u64> {
    if *int < IBig::ZERO {
        raise!(ValueError, "{name} must be a non-negative integer");
    }
    u32::try_from(int).map(u64::from).map_err(|_| Exc::OverflowError.error(format!("{name} is too large")))
}

fn gcd(a: UBig, b: &UBig) -> UBig {
    if b.is_zero() { a } else { a.gcd(b) }
}

fn reals(thread: &mut Thread, values: &[Value]) -> PyResult<Vec<f64>> {
    values.iter().map(|value| ops::real(thread, value)).collect()
}

/// The sum, rounded once. Every double is a whole number of 2⁻¹⁰⁷⁴.
fn exact_sum(terms: &[f64]) -> PyResult<f64> {
    if terms.iter().any(|term| !term.is_finite()) {
        let sum: f64 = terms.iter().filter(|term| !term.is_finite()).sum();
        return if sum.is_nan() && !terms.iter().any(|term| term.is_nan()) {
            Err(Exc::ValueError.error("-inf + inf in fsum"))
        } else {
            Ok(sum)
        };
    }
    let scaled = terms
        .iter()
        .map(|&term| number::decompose(term))
        .map(|(mantissa, exponent)| IBig::from(mantissa) << (exponent + 1074) as usize);
    let quotient = number::binary(BinaryOp::TrueDiv, &scaled.sum::<IBig>().into(), &(IBig::ONE << 1074).into())?;
    Ok(quotient.and_then(|sum| sum.as_float()).unwrap_or_default())
}

/// The Euclidean norm. One correction, from the exact residual, makes it as accurate as CPython's.
fn norm(parts: &[f64]) -> f64 {
    let estimate = parts.iter().fold(0f64, |norm, part| norm.hypot(*part));
    if parts.len() <= 1 || !(1e-150..1e150).contains(&estimate) {
        return estimate;
    }
    let square = |x: f64| (x * x, x.mul_add(x, -(x * x)));
    let (mut high, mut low) = square(estimate);
    for (term, error) in parts.iter().map(|&part| square(part)) {
        let difference = high - term;
        low += (high - (difference - (difference - high))) - (term + (difference - high)) - error;
        high = difference;
    }
    estimate - (high + low) / (2.0 * estimate)
}

struct Math;

#[natives]
impl Math {
    #[leaf]
    fn sqrt(x: f64) -> PyResult<f64> {
        checked(x, x.sqrt(), "a nonnegative input")
    }
    #[leaf]
    fn sin(x: f64) -> PyResult<f64> {
        checked(x, x.sin(), "a finite input")
    }
    #[leaf]
    fn cos(x: f64) -> PyResult<f64> {
        checked(x, x.cos(), "a finite input")
    }
    #[leaf]
    fn tan(x: f64) -> PyResult<f64> {
        checked(x, x.tan(), "a finite input")
    }
    #[leaf]
    fn asin(x: f64) -> PyResult<f64> {
        checked(x, x.asin(), "a number in range from -1 up to 1")
    }
    #[leaf]
    fn acos(x: f64) -> PyResult<f64> {
        checked(x, x.acos(), "a number in range from -1 up to 1")
    }
    #[leaf]
    fn atan(x: f64) -> f64 {
        x.atan()
    }
    #[leaf]
    fn atan2(y: f64, x: f64) -> f64 {
        y.atan2(x)
    }
    #[leaf]
    fn sinh(x: f64) -> PyResult<f64> {
        checked(x, x.sinh(), "")
    }
    #[leaf]
    fn cosh(x: f64) -> PyResult<f64> {
        checked(x, x.cosh(), "")
    }
    #[leaf]
    fn tanh(x: f64) -> f64 {
        x.tanh()
    }
    #[leaf]
    fn exp(x: f64) -> PyResult<f64> {
        checked(x, x.exp(), "")
    }
    #[leaf]
    fn expm1(x: f64) -> PyResult<f64> {
        checked(x, x.exp_m1(), "")
    }
    #[leaf]
    fn lgamma(x: f64) -> PyResult<f64> {
        checked(
            x,
            if x <= 0.0 && x.fract() == 0.0 { f64::NAN } else { libm::lgamma(x) },
            "a noninteger or positive integer",
        )
    }
    #[leaf]
    fn log1p(x: f64) -> PyResult<f64> {
        checked(x, if x == -1.0 { f64::NAN } else { x.ln_1p() }, "argument value > -1")
    }
    #[leaf]
    fn fabs(x: f64) -> f64 {
        x.abs()
    }
    #[leaf]
    fn copysign(x: f64, y: f64) -> f64 {
        x.copysign(y)
    }
    #[leaf]
    fn degrees(x: f64) -> f64 {
        x * (180.0 / consts::PI)
    }
    #[leaf]
    fn radians(x: f64) -> f64 {
        x * (consts::PI / 180.0)
    }
    #[leaf]
    fn isnan(x: f64) -> bool {
        x.is_nan()
    }
    #[leaf]
    fn isinf(x: f64) -> bool {
        x.is_infinite()
    }
    #[leaf]
    fn isfinite(x: f64) -> bool {
        x.is_finite()
    }
    #[leaf]
    fn modf(x: f64) -> (f64, f64) {
        (if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x), x.trunc())
    }
    #[leaf]
    fn log2(thread: &mut Thread, x: &Value) -> PyResult<f64> {
        logarithm(thread, x, f64::log2)
    }
    #[leaf]
    fn log10(thread: &mut Thread, x: &Value) -> PyResult<f64> {
        logarithm(thread, x, f64::log10)
    }
    #[leaf]
    fn floor(thread: &mut Thread, x: &Value) -> PyResult {
        rounded(thread, x, intern!("__floor__"), f64::floor)
    }
    #[leaf]
    fn ceil(thread: &mut Thread, x: &Value) -> PyResult {
        rounded(thread, x, intern!("__ceil__"), f64::ceil)
    }
    #[leaf]
    fn trunc(thread: &mut Thread, x: &Value) -> PyResult {
        rounded(thread, x, intern!("__trunc__"), f64::trunc)
    }
    #[leaf]
    fn hypot(thread: &mut Thread, parts: &[Value]) -> PyResult<f64> {
        Ok(norm(&reals(thread, parts)?))
    }
    fn fsum(thread: &mut Thread, terms: &Value) -> PyResult<f64> {
        exact_sum(&ops::collect(thread, terms).and_then(|terms| reals(thread, &terms))?)
    }

    #[leaf]
    fn log(thread: &mut Thread, x: &Value, base: Option<&Value>) -> PyResult {
        let log = Value::from(logarithm(thread, x, f64::ln)?);
        base.map_or(Ok(log.clone()), |base| {
            logarithm(thread, base, f64::ln)
                .and_then(|base| ops::binary(thread, BinaryOp::TrueDiv, false, &log, &base.into()))
        })
    }

    #[leaf]
    fn pow(x: f64, y: f64) -> PyResult<f64> {
        match x.powf(y) {
            result if result.is_finite() || !x.is_finite() || !y.is_finite() => Ok(result),
            result if result.is_nan() || x == 0.0 => raise!(ValueError, "math domain error"),
            _ => raise!(OverflowError, "math range error"),
        }
    }

    #[leaf]
    fn fmod(x: f64, y: f64) -> PyResult<f64> {
        if (x % y).is_nan() && !x.is_nan() && !y.is_nan() {
            Err(Exc::ValueError.error("math domain error"))
        } else {
            Ok(x % y)
        }
    }

    fn dist(thread: &mut Thread, p: &Value, q: &Value) -> PyResult<f64> {
        let [p, q] = [p, q].map(|point| ops::collect(thread, point).and_then(|point| reals(thread, &point)));
        let (p, q) = (p?, q?);
        if p.len() != q.len() {
            raise!(ValueError, "both points must have the same number of dimensions");
        }
        Ok(norm(&p.iter().zip(q).map(|(p, q)| p - q).collect::<Vec<_>>()))
    }

    #[leaf]
    fn isclose(
        #[named] a: f64,
        #[named] b: f64,
        #[keyword] rel_tol: Option<f64>,
        #[keyword] abs_tol: Option<f64>,
    ) -> bool {
        let tolerance = (rel_tol.unwrap_or(1e-9) * a.abs().max(b.abs())).max(abs_tol.unwrap_or(0.0));
        a == b || a.is_finite() && b.is_finite() && (a - b).abs() <= tolerance
    }

    #[leaf]
    fn gcd(thread: &mut Thread, integers: &[Value]) -> PyResult<IBig> {
        integers
            .iter()
            .try_fold(UBig::ZERO, |so_far, int| Ok(gcd(so_far, &number::to_integer(thread, int)?.unsigned_abs())))
            .map(IBig::from)
    }

    #[leaf]
    fn lcm(thread: &mut Thread, integers: &[Value]) -> PyResult<IBig> {
        let extend = |so_far: UBig, int: UBig| &so_far * &int / gcd(so_far, &int).max(UBig::ONE);
        integers
            .iter()
            .try_fold(UBig::ONE, |so_far, int| Ok(extend(so_far, number::to_integer(thread, int)?.unsigned_abs())))
            .map(IBig::from)
    }

    #[leaf]
    fn isqrt(n: IBig) -> PyResult<IBig> {
        UBig::try_from(n)
            .map(|n| n.sqrt().into())
            .map_err(|_| Exc::ValueError.error("isqrt() argument must be nonnegative"))
    }

    fn factorial(n: IBig) -> PyResult<IBig> {
        if n < IBig::ZERO {
            raise!(ValueError, "factorial() not defined for negative values");
        }
        Ok(product(&IBig::ONE, natural(&n, "factorial() argument")?))
    }

    fn perm(n: IBig, k: Option<IBig>) -> PyResult<IBig> {
        let k = k.unwrap_or(n.clone());
        natural(&n.clone().min(IBig::ZERO), "n")?;
        Ok(if k > n { IBig::ZERO } else { product(&(n - &k + 1), natural(&k, "k")?) })
    }

    fn comb(n: IBig, k: IBig) -> PyResult<IBig> {
        let k = if k > n { k } else { (&n - &k).min(k) };
        let ordered = Self::perm(n, Some(k.clone()))?;
        if ordered.is_zero() { Ok(ordered) } else { Ok(ordered / Self::factorial(k)?) }
    }

    fn prod(thread: &mut Thread, factors: &Value, #[keyword] start: Option<&Value>) -> PyResult {
        let start = start.cloned().unwrap_or(1i64.into());
        ops::collect(thread, factors)?
            .iter()
            .try_fold(start, |product, factor| ops::binary(thread, BinaryOp::Mul, false, &product, factor))
    }
}
