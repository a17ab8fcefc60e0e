//! What tier 2 tells a profiler. A bytecode instruction is named by its address, as in an `At`.

use std::cell::OnceCell;

use minipy_vm::Global;
use minipy_vm::interp::Frame;
use minipy_vm::runtime::assumption::Change;

use crate::backend::{ExitLink, MachineCode};
use crate::ir::Trace;

pub trait Observer {
    /// The frame's next instruction is about to be recorded and run. If `is_general`, it has had too
    /// many versions, and this is the last time.
    fn recording(&self, frame: Frame, is_general: bool);

    /// An exception was raised while this instruction was recorded, and `running` is what runs now.
    fn raised(&self, instruction: usize, running: Frame);

    fn compiled(&self, compilation: Compilation);

    /// A compiled trace has been unlinked. This must drop no value.
    fn revoked(&self, _change: Change) {}
}

pub struct Compilation<'a> {
    pub recorded: Trace,
    pub residual: Trace,
    /// What the back end was given.
    pub lowered: &'a Trace,
    pub code: MachineCode,
    pub exits: &'a [*const ExitLink],
    /// The exit of an earlier trace that this one continues.
    pub parent: Option<*const ExitLink>,
}

pub static OBSERVER: Global<OnceCell<&'static dyn Observer>> = Global::new(OnceCell::new());
