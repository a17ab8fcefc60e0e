//! The IR: a flat array of SSA instructions, each of which is named by its index.
//!
//! A trace passes through three [`Form`]s. As *recorded*, it speaks of the interpreter's registers
//! and frames. The *residual* trace has plain loads and stores in their place, and an [`Exit`] for
//! each guard. The *lowered* trace counts references too, and is what a back end is given.

mod evaluate;
mod field;
mod immediate;
pub(crate) mod names;
mod op;
mod part;
mod snapshot;
mod text;
mod trace;
mod verify;

pub(crate) use evaluate::{Outcome, compute, inspect};
pub use field::{ALLOWANCE_REGISTER, FOLD_REGISTER, Field, HANDLED_REGISTER};
pub use immediate::{Allocation, Cond, Immediate, MayBeNan, MayBeTagged, Width};
pub use op::{Effect, Op, Type};
pub(crate) use part::Part;
pub use snapshot::Snapshot;
pub(crate) use snapshot::{Call, Callee, Rebuilder};
pub use trace::{AliasClass, Exit, Ins, Origin, Trace, Val};
pub use verify::{Form, verify};
