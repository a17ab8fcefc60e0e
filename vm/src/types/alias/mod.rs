//! `list[int]` and `int | str`. Showing them, and filling in their parameters, is left to Python.

#![forbid(unsafe_code)]

mod generic;
mod union;

pub use generic::GenericAlias;
pub use union::Union;

use crate::prelude::*;
use crate::seams::library::Embedded;

/// The type variables among some arguments, which are found when they are first asked for.
#[derive(Default)]
struct Parameters(Slot);

crate::traverse!(Parameters, [0]);

impl Parameters {
    fn among(&self, thread: &mut Thread, arguments: &Obj<Tuple>) -> PyResult {
        if arguments.iter().all(Value::is_a::<Class>) {
            return Ok(Tuple::empty().into());
        }
        if self.0.is_empty() {
            self.0
                .set(Embedded::TypeParameters.call(thread, &[arguments.into()])?);
        }
        Ok(self.0.get())
    }
}

/// The arguments of `alias[given]`.
fn substituted(thread: &mut Thread, alias: &Value, given: &Value) -> PyResult {
    Embedded::SubstituteTypes.call(thread, &[alias.clone(), given.clone()])
}
