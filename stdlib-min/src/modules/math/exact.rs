//! Sums of floats that are rounded only once, or nearly so. The steps are CPython's, so that the last bits are too.

use minipy_vm::prelude::*;
use smallvec::SmallVec;

/// The rounded sum, and what rounding lost.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

/// As [`two_sum`], where `a` is known to be the larger. It cannot overflow unless the sum does.
fn ordered_two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    (sum, b - (sum - a))
}

/// The rounded product, and what rounding lost.
fn two_product(a: f64, b: f64) -> (f64, f64) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}

/// An exact sum, by Shewchuk's method.
#[derive(Default)]
pub struct Sum {
    /// Floats that do not overlap, from the smallest up. They add up to the finite terms.
    parts: SmallVec<[f64; 8]>,
    /// The sum of the terms that are infinite or NaN.
    not_finite: f64,
    /// The sum of those that are infinite.
    infinite: f64,
}

impl Sum {
    #[inline]
    pub fn add(&mut self, mut term: f64) -> PyResult<()> {
        if !term.is_finite() {
            self.not_finite += term;
            if term.is_infinite() {
                self.infinite += term;
            }
            self.parts.clear();
            return Ok(());
        }

        let parts = &mut self.parts[..];
        let mut kept = 0;
        for index in 0..parts.len() {
            let mut part = parts[index];
            if term.abs() < part.abs() {
                std::mem::swap(&mut term, &mut part);
            }
            (term, parts[kept]) = ordered_two_sum(term, part);
            kept += usize::from(parts[kept] != 0.0);
        }
        self.parts.truncate(kept);
        if !term.is_finite() {
            raise!(OverflowError, "intermediate overflow in fsum");
        }
        if term != 0.0 {
            self.parts.push(term);
        }
        Ok(())
    }

    pub fn rounded(mut self) -> PyResult<f64> {
        if self.infinite.is_nan() {
            raise!(ValueError, "-inf + inf in fsum");
        }
        if self.not_finite != 0.0 {
            return Ok(self.not_finite);
        }

        let mut high = self.parts.pop().unwrap_or(0.0);
        let mut low = 0.0;
        while low == 0.0
            && let Some(part) = self.parts.pop()
        {
            (high, low) = ordered_two_sum(high, part);
        }

        // What looked like a tie is not one if a smaller part leans the same way.
        let leans = |next: &f64| next.signum() == low.signum();
        let other_way = high + 2.0 * low;
        if self.parts.last().is_some_and(leans) && other_way - high == 2.0 * low {
            return Ok(other_way);
        }
        Ok(high)
    }
}

/// A sum of products, in triple precision.
#[derive(Clone, Copy, Default)]
pub struct DotProduct {
    high: f64,
    low: f64,
    tiny: f64,
}

impl DotProduct {
    /// `None` if the new sum is not finite.
    pub fn plus(self, a: f64, b: f64) -> Option<Self> {
        let (product, product_error) = two_product(a, b);
        let (high, high_error) = two_sum(self.high, product);
        let (low, first_error) = two_sum(self.low, product_error);
        let (low, second_error) = two_sum(low, high_error);
        let tiny = self.tiny + first_error + second_error;
        high.is_finite().then_some(Self { high, low, tiny })
    }

    pub fn rounded(self) -> f64 {
        let (sum, error) = two_sum(self.low, self.high);
        self.tiny + error + sum
    }
}

/// A sum of products that are less than one, kept on top of 1.0 so that it is always the larger operand.
struct Squares {
    biased_sum: f64,
    product_errors: f64,
    sum_errors: f64,
}

impl Squares {
    fn add(&mut self, a: f64, b: f64) {
        let (product, product_error) = two_product(a, b);
        let (sum, sum_error) = ordered_two_sum(self.biased_sum, product);
        self.biased_sum = sum;
        self.product_errors += product_error;
        self.sum_errors += sum_error;
    }

    fn total(&self) -> f64 {
        self.biased_sum - 1.0 + (self.product_errors + self.sum_errors)
    }
}

/// The Euclidean norm.
pub fn norm(parts: &[f64]) -> f64 {
    let largest = parts.iter().map(|part| part.abs()).fold(0.0, f64::max);
    if largest.is_finite() && parts.iter().any(|part| part.is_nan()) {
        return f64::NAN;
    }
    if largest == 0.0 || largest.is_infinite() || parts.len() == 1 {
        return largest;
    }

    let (_, exponent) = libm::frexp(largest);
    if -exponent >= f64::MAX_EXP {
        // The scale would overflow, so subnormal parts are made normal first.
        let normal: Vec<f64> = parts.iter().map(|part| part / f64::MIN_POSITIVE).collect();
        return f64::MIN_POSITIVE * norm(&normal);
    }

    let scale = libm::ldexp(1.0, -exponent);
    let mut squares = Squares {
        biased_sum: 1.0,
        product_errors: 0.0,
        sum_errors: 0.0,
    };
    for part in parts {
        squares.add(part * scale, part * scale);
    }

    // One step of Newton's method, from the exact residual.
    let estimate = squares.total().sqrt();
    squares.add(-estimate, estimate);
    (estimate + squares.total() / (2.0 * estimate)) / scale
}
