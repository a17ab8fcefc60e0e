//! What tier 2 asks of whatever runs its programs.

use std::num::NonZeroUsize;

use super::{ExitId, Program};

/// Where an activation can start. Only the back end that made it knows its meaning.
pub type Entry = NonZeroUsize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodeId(pub u32);

/// Called with the activation's thread and frame, an exit's token, and its values' bits in order.
/// It may compile, attach, free other programs and start further activations.
pub type LeaveFn = unsafe extern "C" fn(thread: usize, frame: usize, token: usize, values: *const u64) -> u64;

/// There is no room for more code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeFull;

/// Every method may be called while activations are suspended in calls, on any thread that holds
/// the interpreter lock.
pub trait Backend {
    /// Compiles a program that has no inputs.
    fn compile(&self, program: &Program) -> Result<(CodeId, Entry), CodeFull>;

    /// Compiles a program whose inputs are the values of `parent`'s `exit`, and sends that exit to it.
    fn attach(&self, program: &Program, parent: CodeId, exit: ExitId) -> Result<CodeId, CodeFull>;

    /// Reclaims a program that no activation is in and that nothing can reach any more.
    fn free(&self, code: CodeId);

    /// Runs one activation.
    ///
    /// # Safety
    /// `entry` is from this back end and not freed, and the programs it reaches are sound for this
    /// thread and frame.
    unsafe fn run(&self, entry: Entry, thread: usize, frame: usize) -> u64;

    /// The address and length of a program's machine code, if it has any.
    fn machine_code(&self, code: CodeId) -> Option<(usize, usize)>;

    /// A listing of what runs for a program.
    fn disassemble(&self, code: CodeId) -> String;
}
