//! `float`. Only those whose exponents do not fit the word, and instances of subclasses, are objects.

mod hex;
mod methods;

use super::int::{Arithmetic, without_underscores};
use crate::prelude::*;
use crate::types::string::unicode::plain_numeral;

pub struct Float(pub f64);

class!(Float = FLOAT, "float", [], subclassable: true,
    natives: &[Float::NATIVES, Arithmetic::NATIVES, Comparisons::NATIVES]);

impl Float {
    #[cold]
    pub(crate) fn boxed(float: f64) -> Value {
        Ref::new(Self(float)).into()
    }

    /// As `float(text)`.
    pub fn parse(text: &str) -> Option<f64> {
        if let Ok(float) = text.trim_ascii().parse() {
            return Some(float);
        }
        let plain = plain_numeral(text);
        without_underscores(&plain, u8::is_ascii_digit)?
            .parse()
            .ok()
    }
}

impl Value {
    /// The number in a `float`, whatever its class.
    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        self.exact_float()
            .or_else(|| Some(self.downcast::<Float>()?.0))
    }
}
