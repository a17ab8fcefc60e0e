//! Tier 1.
//!
//! [`step`] is the full definition of every instruction. [`eval_frame`] runs the common cases of
//! the common ones itself, and falls back on `step`, as does tier 2.

mod bind;
mod callback_loop;
mod calls;
mod eval_frame;
mod execute;
mod fold;
mod frame;
pub mod intrinsics;
mod patterns;
pub mod plan;
mod quick;
pub mod tracing;
mod unit;
mod unwind;

pub(crate) use bind::{call_function, run_body};
pub use callback_loop::callback_loop;
pub use eval_frame::step_quickly;
pub(crate) use eval_frame::{eval_frame, run_frame};
pub use execute::{Flow, exception_matches, step};
pub use fold::{Fold, FoldKind};
pub(crate) use frame::replace_code;
pub use frame::{Frame, Return, State};
pub use quick::Quick;
pub(crate) use quick::reset_instructions;
pub use unit::Unit;
pub use unwind::{HANDLERS, handled_exception};
pub(crate) use unwind::{instantiate, unwind};

use crate::{PyResult, Thread};

/// All that tier 1 knows of tier 2.
pub trait Tier2 {
    /// How often a loop or a function runs before `enter` is first called for it.
    fn threshold(&self) -> u16;

    /// The thread's next instruction is hot or has an entry. Runs any number of instructions from
    /// there, with the outcome that the last [`step`] would have.
    fn enter(&self, thread: &mut Thread) -> PyResult<Flow>;

    /// How often compiled code has been entered.
    fn runs(&self) -> usize;

    /// Drops every trace, and the objects that traces keep.
    fn forget(&self);
}
