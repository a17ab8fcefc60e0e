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
mod generators;
pub mod intrinsics;
mod patterns;
pub mod plan;
mod quick;
mod returns;
pub mod tracing;
mod unit;
pub(crate) mod unwind;

pub use callback_loop::callback_loop;
pub(crate) use calls::{call_function, run_body};
pub(crate) use eval_frame::{eval_frame, run_frame, step_quickly};
pub use eval_frame::{find_attr_quickly, find_method_quickly, get_attr_quickly, set_attr_quickly};
pub(crate) use execute::step;
pub use execute::{Flow, exception_matches, load_global};
pub use fold::{Fold, FoldKind};
pub use frame::{ActiveFrame, Frame, Return, State};
pub(crate) use frame::{OwnedFrame, replace_code};
pub use quick::Quick;
pub(crate) use quick::forget_accesses;
pub use unit::Unit;
pub use unwind::{HANDLERS, handled_exception};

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

/// The addresses of the functions that decode instructions, by which a profiler tells their time.
pub fn decoder_addresses() -> [usize; 3] {
    let functions = [
        eval_frame as *const (),
        step as *const (),
        step_quickly as *const (),
    ];
    functions.map(<*const ()>::addr)
}
