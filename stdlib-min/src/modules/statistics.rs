//! `_statistics`: the quantiles of the normal distribution, by Wichura's algorithm AS 241.

#![expect(
    clippy::excessive_precision,
    reason = "the coefficients are as published"
)]

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_statistics").functions(Statistics::NATIVES)
}

/// The coefficients of two polynomials, from the highest power.
struct Ratio {
    numerator: [f64; 8],
    denominator: [f64; 8],
}

const CENTRE: Ratio = Ratio {
    numerator: [
        2.5090809287301226727e3,
        3.3430575583588128105e4,
        6.7265770927008700853e4,
        4.5921953931549871457e4,
        1.3731693765509461125e4,
        1.9715909503065514427e3,
        1.3314166789178437745e2,
        3.3871328727963666080e0,
    ],
    denominator: [
        5.2264952788528545610e3,
        2.8729085735721942674e4,
        3.9307895800092710610e4,
        2.1213794301586595867e4,
        5.3941960214247511077e3,
        6.8718700749205790830e2,
        4.2313330701600911252e1,
        1.0,
    ],
};

const NEAR_TAIL: Ratio = Ratio {
    numerator: [
        7.74545014278341407640e-4,
        2.27238449892691845833e-2,
        2.41780725177450611770e-1,
        1.27045825245236838258e0,
        3.64784832476320460504e0,
        5.76949722146069140550e0,
        4.63033784615654529590e0,
        1.42343711074968357734e0,
    ],
    denominator: [
        1.05075007164441684324e-9,
        5.47593808499534494600e-4,
        1.51986665636164571966e-2,
        1.48103976427480074590e-1,
        6.89767334985100004550e-1,
        1.67638483018380384940e0,
        2.05319162663775882187e0,
        1.0,
    ],
};

const FAR_TAIL: Ratio = Ratio {
    numerator: [
        2.01033439929228813265e-7,
        2.71155556874348757815e-5,
        1.24266094738807843860e-3,
        2.65321895265761230930e-2,
        2.96560571828504891230e-1,
        1.78482653991729133580e0,
        5.46378491116411436990e0,
        6.65790464350110377720e0,
    ],
    denominator: [
        2.04426310338993978564e-15,
        1.42151175831644588870e-7,
        1.84631831751005468180e-5,
        7.86869131145613259100e-4,
        1.48753612908506148525e-2,
        1.36929880922735805310e-1,
        5.99832206555887937690e-1,
        1.0,
    ],
};

impl Ratio {
    fn scaled_at(&self, x: f64, scale: f64) -> f64 {
        let value_of = |terms: &[f64; 8]| terms.iter().fold(0.0, |sum, term| sum * x + term);
        value_of(&self.numerator) * scale / value_of(&self.denominator)
    }
}

fn standard_quantile(p: f64) -> f64 {
    let from_middle = p - 0.5;
    if from_middle.abs() <= 0.425 {
        return CENTRE.scaled_at(0.180625 - from_middle * from_middle, from_middle);
    }
    let depth = (-p.min(1.0 - p).ln()).sqrt();
    let distance = if depth <= 5.0 {
        NEAR_TAIL.scaled_at(depth - 1.6, 1.0)
    } else {
        FAR_TAIL.scaled_at(depth - 5.0, 1.0)
    };
    distance.copysign(from_middle)
}

struct Statistics;

#[natives]
impl Statistics {
    /// Return the value below which a normal distribution has the probability p.
    #[name = "_normal_dist_inv_cdf"]
    #[leaf(pure)]
    fn normal_quantile(p: f64, mu: f64, sigma: f64) -> PyResult<f64> {
        if p <= 0.0 || p >= 1.0 {
            raise!(ValueError, "inv_cdf undefined for these parameters");
        }
        Ok(mu + standard_quantile(p) * sigma)
    }
}
