//! The numbers that do not fit in a word, and the instances of subclasses of `int` and `float`.

use std::borrow::Cow;

pub use dashu_int::IBig;

use crate::builtins::{Arithmetic, Bitwise, Ordered};
use crate::prelude::*;

pub struct Int(pub IBig);
pub struct Float(pub f64);
pub struct Bool;

class!(Int = INT, "int", [], natives: &[Int::NATIVES, Arithmetic::NATIVES, Bitwise::NATIVES, Ordered::NATIVES], subclassable: true);
class!(Float = FLOAT, "float", [], natives: &[Float::NATIVES, Arithmetic::NATIVES, Ordered::NATIVES], subclassable: true);
class!(Bool = BOOL, "bool", [], base: Some(Int::class), natives: &[Bool::NATIVES]);

impl Int {
    #[cold]
    pub(crate) fn boxed(int: IBig) -> Value {
        Ref::new(Self(int)).into()
    }
}

impl Float {
    #[cold]
    pub(crate) fn boxed(float: f64) -> Value {
        Ref::new(Self(float)).into()
    }
}

impl From<IBig> for Value {
    fn from(int: IBig) -> Self {
        i64::try_from(&int).map_or_else(|_| Int::boxed(int), Self::from)
    }
}

impl From<u128> for Value {
    #[inline]
    fn from(int: u128) -> Self {
        if int < 1 << 62 {
            (int as i64).into()
        } else {
            Ref::new(Int(int.into())).into()
        }
    }
}

impl Value {
    /// The number in an `int`, `bool` or subclass.
    pub fn as_int(&self) -> Option<Cow<'_, IBig>> {
        match self.small_int().or(self.as_bool().map(i64::from)) {
            Some(small) => Some(Cow::Owned(small.into())),
            None => self.downcast::<Int>().map(|int| Cow::Borrowed(&int.0)),
        }
    }

    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        self.small_int()
            .or_else(|| self.as_bool().map(i64::from))
            .or_else(|| i64::try_from(&self.downcast::<Int>()?.0).ok())
    }

    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        self.exact_float()
            .or_else(|| Some(self.downcast::<Float>()?.0))
    }
}
