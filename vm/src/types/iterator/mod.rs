//! The built-in iterators that wrap other iterators or a function, and the methods that all have.

mod calls;
mod enumerate;
mod map;
mod zip;

pub(crate) use calls::Calls;
pub use enumerate::Enumerate;
pub(crate) use map::{Filter, Map};
pub use zip::Zip;

use crate::prelude::*;

pub(crate) struct IteratorMethods;

#[natives]
impl IteratorMethods {
    fn __iter__(this: &Value) -> Value {
        this.clone()
    }

    fn __next__(thread: &mut Thread, this: &Value) -> PyResult {
        let Some(step) = this.class().layout.next else {
            let class = this.type_name();
            raise!(TypeError, "'{class}' object is not a built-in iterator")
        };
        step(this, thread)?.ok_or_else(|| Exc::StopIteration.with_args([]))
    }
}
