//! What tier 2 asks of whatever runs its traces.

use std::cell::Cell;
use std::num::NonZeroUsize;

use minipy_vm::Global;
use minipy_vm::interp::Quick;

use crate::ir::Trace;

/// Where a trace starts. Only the back end that made it knows its meaning.
pub type Entry = NonZeroUsize;

/// The most values that an exit can pass on.
pub(crate) const MAX_EXIT_VALUES: usize = 256;

/// An exit that stops a run leaves its values here, in order.
pub static TRANSFER: Global<[Cell<u64>; MAX_EXIT_VALUES]> =
    Global::new([const { Cell::new(0) }; MAX_EXIT_VALUES]);

/// Stands for a bytecode instruction that never has a trace, so that a jump to it stops the run.
pub static NOWHERE: [usize; size_of::<Quick>() / size_of::<usize>()] = [0; _];

/// Where an exit leads: an [`Entry`], or zero to stop. Its address names the exit.
pub type ExitLink = Cell<usize>;

/// Why a run stopped: the address of an empty link, or one of the constants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stop(pub usize);

impl Stop {
    /// A `Jump` found no trace.
    pub const NO_TRACE: Self = Self(0);
    /// A `Step` came to something that only tier 1 can go on from.
    pub const STEP: Self = Self(1);
}

#[derive(Clone, Default)]
pub struct MachineCode {
    pub address: usize,
    pub bytes: Vec<u8>,
    /// The rising addresses where code for an instruction starts, each with that one's index in the trace.
    pub starts: Vec<(usize, usize)>,
}

pub trait Backend {
    /// `links` has an address for each exit, and `parent` is the exit that a side trace continues.
    /// A trace that has inputs and no parent is a version, which only `Enter` leads to.
    /// `None` means that it is too large, or that there is no room. It can run once it is published.
    fn compile(
        &self,
        trace: &Trace,
        links: &[*const ExitLink],
        parent: Option<&ExitLink>,
    ) -> Option<Entry>;

    /// Makes all that has been compiled ready to run, and tells whether it could.
    fn publish(&self) -> bool;

    /// # Safety
    /// `entry` is from this back end, is published, and is for this thread's next instruction.
    unsafe fn run(&self, entry: Entry, thread: usize) -> Stop;

    /// Whether it could take more traces only after freeing some.
    fn is_full(&self) -> bool;

    /// Has an exit stop the run again, as it did before it had a side trace.
    fn unlink(&self, exit: &ExitLink);

    /// Forgets a trace that has these exits.
    ///
    /// # Safety
    /// Nothing that still runs leads to it. A run that is in one of its steps is going to stop.
    unsafe fn free(&self, entry: Entry, links: &[*const ExitLink]);

    /// The machine code of the trace that was compiled last.
    fn last_code(&self) -> MachineCode;

    /// The assembly text of the trace that was compiled last.
    fn disassemble_last(&self) -> String;
}
