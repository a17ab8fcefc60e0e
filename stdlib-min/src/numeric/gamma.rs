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

/// NaN at the poles.
pub fn gamma(x: f64) -> f64 {
    let size = x.abs();
    match x {
        _ if x.is_nan() || x <= 0.0 && x.floor() == x => return f64::NAN,
        1.0..=23.0 if x.fract() == 0.0 => return (1..x as u32).map(f64::from).product(),
        _ if size < 1e-20 => return 1.0 / x,
        _ if size > 200.0 => {
            return if x < 0.0 {
                0.0 / -sin_pi(size)
            } else {
                f64::INFINITY
            };
        }
        _ => {}
    }
    let y = size + (G - 0.5);
    let lost = if size > G - 0.5 {
        y - size - (G - 0.5)
    } else {
        y - (G - 0.5) - size
    } * G
        / y;
    let powers = if size < 140.0 {
        [y.powf(size - 0.5), 1.0]
    } else {
        [y.powf(size / 2.0 - 0.25); 2]
    };
    if x < 0.0 {
        let reflected = -PI / sin_pi(size) / size * y.exp() / series(size);
        (reflected - lost * reflected) / powers[0] / powers[1]
    } else {
        let scaled = series(size) / y.exp();
        (scaled + lost * scaled) * powers[0] * powers[1]
    }
}

pub fn log_gamma(x: f64) -> f64 {
    let size = x.abs();
    match x {
        _ if !x.is_finite() => size,
        ..=2.0 if x.fract() == 0.0 => {
            if x <= 0.0 {
                f64::NAN
            } else {
                0.0
            }
        }
        _ if size < 1e-20 => -size.ln(),
        _ => {
            let log = series(size).ln() - G + (size - 0.5) * ((size + G - 0.5).ln() - 1.0);
            if x < 0.0 {
                PI.ln() - sin_pi(size).abs().ln() - size.ln() - log
            } else {
                log
            }
        }
    }
}
