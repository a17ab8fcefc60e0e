//! `int` and `bool`. Only the integers that do not fit a word, and instances of subclasses, are objects.

mod arithmetic;
mod boolean;
mod methods;
mod numeral;

use std::borrow::Cow;

pub(crate) use arithmetic::Arithmetic;
pub use boolean::Bool;
pub use dashu_int::IBig;
pub(super) use methods::round_to_places;
pub use numeral::MAX_DIGITS;
pub(crate) use numeral::{decimal, numeral, without_underscores};

use self::arithmetic::Bitwise;
use crate::prelude::*;

pub struct Int(pub IBig);

class!(Int = INT, "int", [], subclassable: true,
    natives: &[Int::NATIVES, Arithmetic::NATIVES, Bitwise::NATIVES, Comparisons::NATIVES]);

impl Int {
    #[cold]
    pub(crate) fn boxed(int: IBig) -> Value {
        Ref::new(Self(int)).into()
    }
}

impl From<IBig> for Value {
    #[inline]
    fn from(int: IBig) -> Self {
        match i64::try_from(&int) {
            Ok(word) => word.into(),
            Err(_) => Ref::new(Int(int)).into(),
        }
    }
}

impl From<u128> for Value {
    #[inline]
    fn from(int: u128) -> Self {
        const FIRST_BOXED: u128 = 1 << 62;
        if int < FIRST_BOXED {
            (int as i64).into()
        } else {
            Ref::new(Int(int.into())).into()
        }
    }
}

impl Value {
    /// The number in an `int`, a `bool` or an instance of a subclass.
    #[inline]
    pub fn as_int(&self) -> Option<Cow<'_, IBig>> {
        match self.small_int().or(self.as_bool().map(i64::from)) {
            Some(small) => Some(Cow::Owned(small.into())),
            None => Some(Cow::Borrowed(&self.downcast::<Int>()?.0)),
        }
    }

    /// As [`Self::as_int`], if the number fits a word.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        match self.small_int().or(self.as_bool().map(i64::from)) {
            Some(small) => Some(small),
            None => i64::try_from(&self.downcast::<Int>()?.0).ok(),
        }
    }
}
