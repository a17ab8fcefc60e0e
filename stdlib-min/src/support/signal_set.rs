//! Arguments and results that are signals, or sets of them.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use minipy_vm::runtime::signals::LAST;

use crate::syscall::signal::SignalSet;

pub struct SignalNumber(pub i32);

impl FromArg<'_> for SignalNumber {
    fn from_arg(thread: &mut Thread, value: &Value, function: &str) -> PyResult<Self> {
        match i32::from_arg(thread, value, function)? {
            number @ 1..=LAST => Ok(Self(number)),
            _ => raise!(ValueError, "signal number out of range"),
        }
    }
}

/// From any iterable of signal numbers.
impl FromArg<'_> for SignalSet {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        let mut set = Self::empty();
        let items = protocol::iter(thread, value)?;
        while let Some(item) = protocol::next(thread, &items)? {
            let number = i64::try_from(protocol::number::to_integer(thread, &item)?).unwrap_or(-1);
            if !(1..=LAST.into()).contains(&number) {
                raise!(
                    ValueError,
                    "signal number {number} out of range [1; {LAST}]"
                );
            }
            set.insert(number as i32);
        }
        Ok(set)
    }
}

impl SignalSet {
    pub fn to_python(self, thread: &mut Thread) -> PyResult {
        let numbers: Vec<_> = self.members().map(Value::from).collect();
        Set::of_items(thread, &numbers)
    }
}
