//! Sums of floats that are rounded only once, or nearly so.

use minipy_vm::prelude::*;

/// The rounded sum, and what it lost.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    (sum, (a - (sum - (sum - a))) + (b - (sum - a)))
}

/// Shewchuk's method: the sum so far is kept as floats that do not overlap.
pub fn sum(terms: &[f64]) -> PyResult<f64> {
    if terms.iter().any(|term| !term.is_finite()) {
        let sum: f64 = terms.iter().filter(|term| !term.is_finite()).sum();
        return if terms.contains(&f64::INFINITY) && terms.contains(&f64::NEG_INFINITY) {
            Err(Exc::ValueError.error("-inf + inf in fsum"))
        } else {
            Ok(sum)
        };
    }
    let mut parts = Vec::new();
    for &(mut term) in terms {
        parts.retain_mut(|part| {
            (term, *part) = two_sum(term, *part);
            *part != 0.0
        });
        if !term.is_finite() {
            raise!(OverflowError, "intermediate overflow in fsum");
        }
        parts.extend((term != 0.0).then_some(term));
    }
    let (mut high, mut low) = (parts.pop().unwrap_or(0.0), 0.0);
    while low == 0.0
        && let Some(part) = parts.pop()
    {
        (high, low) = two_sum(high, part);
    }
    // What looked like a tie is not one if a smaller part leans the same way.
    let leans = parts
        .last()
        .is_some_and(|next| next.signum() == low.signum());
    Ok(if leans && high + 2.0 * low - high == 2.0 * low {
        high + 2.0 * low
    } else {
        high
    })
}

/// The dot product, in triple precision.
pub fn dot(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (high, low, tiny) = pairs.fold((0.0, 0.0, 0.0), |(high, low, tiny), (a, b)| {
        let (high, lost) = two_sum(high, a * b);
        let (low, first) = two_sum(low, a.mul_add(b, -(a * b)));
        let (low, second) = two_sum(low, lost);
        (high, low, tiny + first + second)
    });
    let (sum, lost) = two_sum(low, high);
    tiny + lost + sum
}

/// The Euclidean norm. One correction, from the exact residual, makes it as accurate as CPython's.
pub fn norm(parts: &[f64]) -> f64 {
    let largest = parts
        .iter()
        .fold(0f64, |largest, part| largest.max(part.abs()));
    if parts.iter().any(|part| part.is_nan()) && largest.is_finite() {
        return f64::NAN;
    } else if largest == 0.0 || largest.is_infinite() || parts.len() == 1 {
        return largest;
    }
    let scale = if largest > 1e100 {
        2f64.powi(-600)
    } else if largest < 1e-100 {
        2f64.powi(600)
    } else {
        1.0
    };
    let squares = || parts.iter().map(|part| (part * scale, part * scale));
    let estimate = dot(squares()).sqrt();
    (estimate + dot(squares().chain([(estimate, -estimate)])) / (2.0 * estimate)) / scale
}
