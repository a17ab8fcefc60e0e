//! The passes. Each reads one trace and writes another, and has a file of cases in `tests/passes`.

mod copier;
mod counts;
mod dead_code;
mod partial;
mod peel;
mod specialize;

pub use counts::insert_counts;
pub use dead_code::remove_dead_code;
pub use partial::{Virtualize, partially_evaluate};
pub use peel::peel;
pub use specialize::specialize;

use crate::ir::{Form, Trace, verify};
use crate::params::Passes;

/// From a recording to the residual trace.
pub fn optimize(recorded: &Trace, skip: Passes) -> Trace {
    debug_assert_eq!(verify(recorded, Form::Recorded), Ok(()), "{recorded}");
    let peeled = if skip.contains(Passes::PEEL) {
        None
    } else {
        peel(recorded)
    };
    let virtualize = if skip.contains(Passes::VIRTUALIZE) {
        Virtualize::FramesOnly
    } else {
        Virtualize::Everything
    };

    let mut trace = partially_evaluate(peeled.as_ref().unwrap_or(recorded), virtualize);
    if !skip.contains(Passes::SPECIALIZE) {
        trace = specialize(&trace);
    }
    let residual = remove_dead_code(&trace);
    debug_assert_eq!(verify(&residual, Form::Residual), Ok(()), "{residual}");
    residual
}
