//! `bool`.

use crate::prelude::*;

pub struct Bool;

class!(Bool = BOOL, "bool", [], base: Some(Int::class), natives: &[Bool::NATIVES]);

#[natives]
impl Bool {
    /// True or False, as the argument counts in a condition.
    #[leaf]
    #[defaults = "value=False"]
    fn __new__(_class: Subclass<Self>, value: Option<bool>) -> bool {
        value.unwrap_or(false)
    }

    #[leaf]
    fn __repr__(this: bool) -> &'static str {
        if this { "True" } else { "False" }
    }

    fn __invert__(thread: &mut Thread, this: bool) -> PyResult<i64> {
        let message = "Bitwise inversion '~' on bool is deprecated and will be removed in Python 3.16. \
            This returns the bitwise inversion of the underlying int object and is usually not what you \
            expect from negating a bool. Use the 'not' operator for boolean negation or ~int(x) if you \
            really want the bitwise inversion of the underlying int.";
        Exc::DeprecationWarning.warn(thread, message)?;
        Ok(!i64::from(this))
    }
}
