//! `math`.

mod exact;
mod floats;
mod gamma;
mod integers;
mod real_functions;
mod sums;

use std::f64::consts;

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("math")
        .functions(floats::Floats::NATIVES)
        .functions(integers::Integers::NATIVES)
        .functions(real_functions::RealFunctions::NATIVES)
        .functions(sums::Sums::NATIVES)
        .values([
            ("pi", consts::PI),
            ("e", consts::E),
            ("tau", consts::TAU),
            ("inf", f64::INFINITY),
            ("nan", f64::NAN),
        ])
}
