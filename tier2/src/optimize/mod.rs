//! The passes. Each reads one trace and writes another, and has a file of cases in `tests/passes`.

mod copier;
mod counts;
mod dead_code;
mod partial;
mod peel;
mod specialize;

pub use counts::insert_counts;
pub use dead_code::remove_dead_code;
pub use partial::{
    Context, Destination, Prospect, ResultRegister, Sightings, Version, partially_evaluate,
    wanted_version,
};
pub use peel::{is_worth_peeling, peel};
pub use specialize::specialize;

use crate::ir::{Form, Trace, verify};
use crate::params::Passes;

/// From a recording to the residual trace. If it has a destination, it ends by jumping there.
pub fn optimize(recorded: &Trace, skip: Passes, destination: Option<&Destination>) -> Trace {
    debug_assert_eq!(verify(recorded, Form::Recorded), Ok(()), "{recorded}");
    let trace = as_loop(recorded, skip)
        .or_else(|| partially_evaluate(recorded, skip, destination))
        .expect("only a loop can fail");
    let residual = remove_dead_code(&trace);
    debug_assert_eq!(verify(&residual, Form::Residual), Ok(()), "{residual}");
    residual
}

fn as_loop(recorded: &Trace, skip: Passes) -> Option<Trace> {
    if skip.contains(Passes::PEEL) {
        return None;
    }
    let peeled = partially_evaluate(&peel(recorded)?, skip, None)?;
    if skip.contains(Passes::SPECIALIZE) {
        return Some(peeled);
    }
    Some(specialize(&peeled))
}
