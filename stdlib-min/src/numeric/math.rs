//! `math`.

use std::f64::consts;

use dashu_int::UBig;
use dashu_int::ops::{BitTest, Gcd, SquareRoot, UnsignedAbs};
use minipy_vm::builtins::float_repr;
use minipy_vm::prelude::*;
use minipy_vm::protocol::number::{self, float_to_int};

use super::exact::{self, norm};
use super::gamma;
use crate::system::c_math;

pub fn module() -> Namespace {
    Namespace::new("math").functions(Math::NATIVES).values([
        ("pi", consts::PI),
        ("e", consts::E),
        ("tau", consts::TAU),
        ("inf", f64::INFINITY),
        ("nan", f64::NAN),
    ])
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
        _ => protocol::real(thread, x).and_then(|x| {
            checked(
                x,
                if x == 0.0 { f64::NAN } else { log(x) },
                "a positive input",
            )
        }),
    }
}

fn rounded(thread: &mut Thread, x: &Value, method: Name, round: fn(f64) -> f64) -> PyResult {
    let custom = if x.exact_float().is_some() {
        None
    } else {
        protocol::call_special(thread, x, method, &[])?
    };
    custom
        .or_else(|| x.as_int().map(|int| int.into_owned().into()))
        .map_or_else(|| float_to_int(round(protocol::real(thread, x)?)), Ok)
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
    u32::try_from(int)
        .map(u64::from)
        .map_err(|_| Exc::OverflowError.error(format!("{name} is too large")))
}

fn gcd(a: UBig, b: &UBig) -> UBig {
    if b.is_zero() { a } else { a.gcd(b) }
}

fn reals(thread: &mut Thread, values: &[Value]) -> PyResult<Vec<f64>> {
    values
        .iter()
        .map(|value| protocol::real(thread, value))
        .collect()
}

struct Math;

#[natives(leaf(pure))]
impl Math {
    #[leaf]
    #[id(Sqrt)]
    fn sqrt(x: f64) -> PyResult<f64> {
        checked(x, x.sqrt(), "a nonnegative input")
    }
    #[leaf]
    #[id(Sin)]
    fn sin(x: f64) -> PyResult<f64> {
        checked(x, x.sin(), "a finite input")
    }
    #[leaf]
    #[id(Cos)]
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
    #[id(Exp)]
    fn exp(x: f64) -> PyResult<f64> {
        checked(x, x.exp(), "")
    }
    #[leaf]
    fn expm1(x: f64) -> PyResult<f64> {
        checked(x, x.exp_m1(), "")
    }
    #[leaf]
    fn lgamma(x: f64) -> PyResult<f64> {
        checked(x, gamma::log_gamma(x), "a noninteger or positive integer")
    }
    #[leaf]
    fn gamma(x: f64) -> PyResult<f64> {
        checked(x, gamma::gamma(x), "a noninteger or positive integer")
    }
    #[leaf]
    fn asinh(x: f64) -> f64 {
        c_math::asinh(x)
    }
    #[leaf]
    fn acosh(x: f64) -> PyResult<f64> {
        checked(x, c_math::acosh(x), "argument value not less than 1")
    }
    #[leaf]
    fn atanh(x: f64) -> PyResult<f64> {
        checked(
            x,
            if x.abs() == 1.0 {
                f64::NAN
            } else {
                c_math::atanh(x)
            },
            "a number between -1 and 1",
        )
    }
    #[leaf]
    fn erf(x: f64) -> f64 {
        c_math::erf(x)
    }
    #[leaf]
    fn erfc(x: f64) -> f64 {
        c_math::erfc(x)
    }
    #[leaf]
    fn cbrt(x: f64) -> f64 {
        c_math::cbrt(x)
    }
    #[leaf]
    fn exp2(x: f64) -> PyResult<f64> {
        checked(x, x.exp2(), "")
    }
    #[leaf]
    fn frexp(x: f64) -> (f64, i32) {
        libm::frexp(x)
    }
    #[leaf]
    fn ulp(x: f64) -> f64 {
        if !x.is_finite() {
            x.abs()
        } else if x.abs() == f64::MAX {
            f64::MAX - f64::MAX.next_down()
        } else {
            x.abs().next_up() - x.abs()
        }
    }
    #[leaf]
    fn remainder(x: f64, y: f64) -> PyResult<f64> {
        Self::fmod(x, y).map(|_| libm::remainder(x, y))
    }

    #[leaf]
    fn ldexp(x: f64, exponent: &Value) -> PyResult<f64> {
        let Some(exponent) = exponent.as_int() else {
            raise!(TypeError, "Expected an int as second argument to ldexp.")
        };
        checked(
            x,
            libm::ldexp(
                x,
                exponent
                    .into_owned()
                    .clamp((-9999).into(), 9999.into())
                    .try_into()
                    .unwrap_or(0),
            ),
            "",
        )
    }

    #[leaf]
    fn fma(x: f64, y: f64, z: f64) -> PyResult<f64> {
        match x.mul_add(y, z) {
            result if result.is_nan() && ![x, y, z].iter().any(|part| part.is_nan()) => {
                raise!(ValueError, "invalid operation in fma")
            }
            result if result.is_infinite() && [x, y, z].iter().all(|part| part.is_finite()) => {
                raise!(OverflowError, "overflow in fma")
            }
            result => Ok(result),
        }
    }

    fn nextafter(x: f64, y: f64, #[keyword] steps: Maybe<IBig>) -> PyResult<f64> {
        let rank = |x: f64| i128::from(x.abs().to_bits()) * x.signum() as i128;
        match steps.map_or(1, |steps| {
            i128::try_from(steps.clamp((-1).into(), u64::MAX.into())).unwrap_or(0)
        }) {
            ..0 => raise!(ValueError, "steps must be a non-negative integer"),
            0 => Ok(x),
            _ if x.is_nan() || y.is_nan() => Ok(f64::NAN),
            steps if steps >= (rank(y) - rank(x)).abs() => Ok(y),
            steps => {
                let rank = rank(x) + steps * (rank(y) - rank(x)).signum();
                Ok(
                    f64::from_bits(rank.unsigned_abs() as u64).copysign(if rank == 0 {
                        x
                    } else {
                        rank as f64
                    }),
                )
            }
        }
    }

    fn sumprod(thread: &mut Thread, p: &Value, q: &Value) -> PyResult {
        let (p, q) = (protocol::collect(thread, p)?, protocol::collect(thread, q)?);
        let is_plain = |value: &Value| {
            value.exact_float().is_some() || value.as_i64().is_some() && value.class().is_built_in
        };
        if p.len() != q.len() {
            raise!(ValueError, "Inputs are not the same length");
        } else if p.iter().chain(&q).all(is_plain)
            && p.iter()
                .chain(&q)
                .any(|value| value.exact_float().is_some())
        {
            let total = exact::dot(reals(thread, &p)?.into_iter().zip(reals(thread, &q)?));
            if total.is_finite() {
                return Ok(total.into());
            }
        }
        p.iter().zip(&q).try_fold(0.into(), |total, (a, b)| {
            protocol::binary(thread, BinaryOp::Mul, false, a, b)
                .and_then(|term| protocol::binary(thread, BinaryOp::Add, false, &total, &term))
        })
    }
    #[leaf]
    fn log1p(x: f64) -> PyResult<f64> {
        checked(
            x,
            if x == -1.0 { f64::NAN } else { x.ln_1p() },
            "argument value > -1",
        )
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
        (
            if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x),
            x.trunc(),
        )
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
        protocol::call_special(thread, x, intern!("__trunc__"), &[])?.ok_or_else(|| {
            Exc::TypeError.error(format!(
                "type {} doesn't define __trunc__ method",
                x.type_name()
            ))
        })
    }
    #[leaf]
    fn hypot(thread: &mut Thread, parts: &[Value]) -> PyResult<f64> {
        Ok(norm(&reals(thread, parts)?))
    }
    fn fsum(thread: &mut Thread, terms: &Value) -> PyResult<f64> {
        exact::sum(&protocol::collect(thread, terms).and_then(|terms| reals(thread, &terms))?)
    }

    #[leaf]
    fn log(thread: &mut Thread, x: &Value, base: Option<&Value>) -> PyResult {
        let log = Value::from(logarithm(thread, x, f64::ln)?);
        base.map_or(Ok(log.clone()), |base| {
            logarithm(thread, base, f64::ln).and_then(|base| {
                protocol::binary(thread, BinaryOp::TrueDiv, false, &log, &base.into())
            })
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
        let [p, q] = [p, q]
            .map(|point| protocol::collect(thread, point).and_then(|point| reals(thread, &point)));
        let (p, q) = (p?, q?);
        if p.len() != q.len() {
            raise!(
                ValueError,
                "both points must have the same number of dimensions"
            );
        }
        Ok(norm(
            &p.iter().zip(q).map(|(p, q)| p - q).collect::<Vec<_>>(),
        ))
    }

    #[leaf]
    fn isclose(
        #[named] a: f64,
        #[named] b: f64,
        #[keyword] rel_tol: Option<f64>,
        #[keyword] abs_tol: Option<f64>,
    ) -> PyResult<bool> {
        if rel_tol
            .into_iter()
            .chain(abs_tol)
            .any(|tolerance| tolerance < 0.0)
        {
            raise!(ValueError, "tolerances must be non-negative");
        }
        let tolerance =
            (rel_tol.unwrap_or(1e-9) * a.abs().max(b.abs())).max(abs_tol.unwrap_or(0.0));
        Ok(a == b || a.is_finite() && b.is_finite() && (a - b).abs() <= tolerance)
    }

    #[leaf]
    fn gcd(thread: &mut Thread, integers: &[Value]) -> PyResult<IBig> {
        if let [a, b] = integers
            && let Some((a, b)) = a.small_int().zip(b.small_int()).filter(|&(_, b)| b != 0)
        {
            return Ok(a.unsigned_abs().gcd(b.unsigned_abs()).into());
        }
        integers
            .iter()
            .try_fold(UBig::ZERO, |so_far, int| {
                Ok(gcd(
                    so_far,
                    &number::to_integer(thread, int)?.unsigned_abs(),
                ))
            })
            .map(IBig::from)
    }

    #[leaf]
    fn lcm(thread: &mut Thread, integers: &[Value]) -> PyResult<IBig> {
        let extend = |so_far: UBig, int: UBig| &so_far * &int / gcd(so_far, &int).max(UBig::ONE);
        integers
            .iter()
            .try_fold(UBig::ONE, |so_far, int| {
                Ok(extend(
                    so_far,
                    number::to_integer(thread, int)?.unsigned_abs(),
                ))
            })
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

    fn perm(n: IBig, k: Maybe<IBig>) -> PyResult<IBig> {
        let k = k.unwrap_or(n.clone());
        natural(&n.clone().min(IBig::ZERO), "n")?;
        Ok(if k > n {
            IBig::ZERO
        } else {
            product(&(n - &k + 1), natural(&k, "k")?)
        })
    }

    fn comb(n: IBig, k: IBig) -> PyResult<IBig> {
        let k = if k > n { k } else { (&n - &k).min(k) };
        let ordered = Self::perm(n, Some(k.clone()))?;
        if ordered.is_zero() {
            Ok(ordered)
        } else {
            Ok(ordered / Self::factorial(k)?)
        }
    }

    fn prod(thread: &mut Thread, factors: &Value, #[keyword] start: Option<&Value>) -> PyResult {
        let start = start.cloned().unwrap_or(1i64.into());
        protocol::collect(thread, factors)?
            .iter()
            .try_fold(start, |product, factor| {
                protocol::binary(thread, BinaryOp::Mul, false, &product, factor)
            })
    }
}
