//! The conversions of a native's arguments that are themselves operations, and may run Python code.

use super::number::to_integer;
use super::prelude::*;
use crate::native::{FromArg, Keywords};

macro_rules! from_arg {
    ($($target:ty => $convert:expr;)*) => {$(
        impl<'a> FromArg<'a> for $target {
            #[inline(always)]
            fn from_arg(thread: &mut Thread, value: &'a Value, _function: &str) -> PyResult<Self> {
                $convert(thread, value)
            }
        }
    )*};
}

from_arg! {
    bool => protocol::truth;
    i64 => protocol::index;
    i32 => c_int;
    f64 => protocol::real;
    IBig => to_integer;
}

#[inline(always)]
fn c_int(thread: &mut Thread, value: &Value) -> PyResult<i32> {
    let Ok(int) = protocol::index(thread, value)?.try_into() else {
        raise!(OverflowError, "Python int too large to convert to C int")
    };
    Ok(int)
}

impl Keywords<'_> {
    /// Calls `callee` with these keywords after the positional arguments.
    pub fn call(self, thread: &mut Thread, callee: &Value, positional: &[Value]) -> PyResult {
        Args::rejoin(positional, self, |args| {
            protocol::call_with(thread, callee, args)
        })
    }
}
