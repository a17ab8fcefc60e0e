//! The gamma function, by the Lanczos approximation that CPython uses, so that the last digits agree.

use std::f64::consts::PI;

/// The parameters for 13 terms, as published with Boost's `lanczos13m53`.
const G: f64 = 6.024_680_040_776_73;
const NUMERATOR: [f64; 13] = [
    23_531_376_880.410_76,
    42_919_803_642.649_1,
    35_711_959_237.355_67,
    17_921_034_426.037_21,
    6_039_542_586.352_028,
    1_439_720_407.311_721_6,
    248_874_557.862_054_17,
    31_426_415.585_400_194,
    2_876_370.628_935_372_5,
    186_056.265_395_223_48,
    8_071.672_002_365_816,
    210.824_277_751_579_36,
    2.506_628_274_631_000_2,
];
const DENOMINATOR: [f64; 13] = [
    0.0,
    39_916_800.0,
    120_543_840.0,
    150_917_976.0,
    105_258_076.0,
    45_995_730.0,
    13_339_535.0,
    2_637_558.0,
    357_423.0,
    32_670.0,
    1_925.0,
    66.0,
    1.0,
];

/// The Lanczos sum. For large `x`, both polynomials are taken in `1 / x`, so that they cannot overflow.
fn series(x: f64) -> f64 {
    let evaluate = |terms: [f64; 13]| {
        if x < 5.0 {
            terms.iter().rfold(0.0, |sum, term| sum * x + term)
        } else {
            terms.iter().fold(0.0, |sum, term| sum / x + term)
        }
    };
    evaluate(NUMERATOR) / evaluate(DENOMINATOR)
}

/// `sin(πx)` for positive `x`, reduced first so that it is accurate near its zeros.
fn sin_pi(x: f64) -> f64 {
    let y = x % 2.0;
    match (2.0 * y).round() as u8 {
        0 => (PI * y).sin(),
        1 => (PI * (y - 0.5)).cos(),
        2 => (PI * (1.0 - y)).sin(),
        3 => -(PI * (y - 1.5)).cos(),
        _ => (PI * (y - 2.0)).sin(),
    }
}

/// Below this size, `gamma(x)` is `1 / x` to the last bit.
const TINY: f64 = 1e-20;
/// Above this size, it surely overflows or underflows.
const HUGE: f64 = 200.0;
/// From this size on, the power in the formula could overflow though the result does not.
const LARGE: f64 = 140.0;
/// Up to this, the gamma of an integer is a product that a float holds exactly.
const LAST_EXACT: f64 = 23.0;

fn is_pole(x: f64) -> bool {
    x <= 0.0 && x.floor() == x
}

/// NaN at the poles.
pub fn gamma(x: f64) -> f64 {
    let size = x.abs();
    if x.is_nan() || is_pole(x) {
        return f64::NAN;
    }
    if x <= LAST_EXACT && x.fract() == 0.0 {
        return (1..x as u32).map(f64::from).product();
    }
    if size < TINY {
        return 1.0 / x;
    }
    if x > HUGE {
        return f64::INFINITY;
    }
    if x < -HUGE {
        return 0.0 / -sin_pi(size);
    }

    let shift = G - 0.5;
    let base = size + shift;
    let rounding_error = base - size.max(shift) - size.min(shift);
    let correction = rounding_error * G / base;
    let (power, other_power) = if size < LARGE {
        (base.powf(size - 0.5), 1.0)
    } else {
        let root = base.powf(size / 2.0 - 0.25);
        (root, root)
    };

    if x < 0.0 {
        let reflected = -PI / sin_pi(size) / size * base.exp() / series(size);
        (reflected - correction * reflected) / power / other_power
    } else {
        let scaled = series(size) / base.exp();
        (scaled + correction * scaled) * power * other_power
    }
}

/// NaN at the poles.
pub fn log_gamma(x: f64) -> f64 {
    let size = x.abs();
    if !x.is_finite() {
        return size;
    }
    if is_pole(x) {
        return f64::NAN;
    }
    if x == 1.0 || x == 2.0 {
        return 0.0;
    }
    if size < TINY {
        return -size.ln();
    }

    let log = series(size).ln() - G + (size - 0.5) * ((size + G - 0.5).ln() - 1.0);
    if x < 0.0 {
        return PI.ln() - sin_pi(size).abs().ln() - size.ln() - log;
    }
    log
}
