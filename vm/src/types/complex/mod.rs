//! `complex`.

mod arithmetic;
mod convert;
mod methods;

use crate::prelude::*;

/// The real part, and the imaginary one.
#[derive(Clone, Copy, PartialEq)]
pub struct Complex(pub f64, pub f64);

class!(Complex, "complex", [], natives: &[Complex::NATIVES], subclassable: true, weakly_referable: false);

impl From<Complex> for Value {
    #[inline]
    fn from(complex: Complex) -> Self {
        Ref::new(complex).into()
    }
}
