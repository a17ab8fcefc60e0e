//! The thresholds, limits and switches of tier 2.

bitflags::bitflags! {
    /// The forms of a trace that can be printed.
    #[derive(Clone, Copy, Default)]
    pub struct Stages: u8 {
        const RECORDED = 1;
        const OPTIMIZED = 2;
        const LOWERED = 4;
        const ASM = 8;
    }

    /// The optimizations that can be left out.
    #[derive(Clone, Copy, Default)]
    pub struct Passes: u8 {
        const SPECIALIZE = 1;
        /// Keeping boxes and objects virtual. The partial evaluator always runs, to lower frames.
        const VIRTUALIZE = 2;
        const PEEL = 4;
        /// Keeping what is virtual from one trace to the next. Only a version is peeled.
        const VERSIONS = 8;
    }
}

#[derive(Clone, Copy)]
pub struct Params {
    /// How often a loop or a function runs before it is traced.
    pub threshold: u16,
    /// What to print for each trace.
    pub dump: Stages,
    pub skip: Passes,
}

impl Default for Params {
    fn default() -> Self {
        // A prime, so that a loop's recorded iteration is unlikely to be its last.
        Self {
            threshold: 163,
            dump: Stages::empty(),
            skip: Passes::empty(),
        }
    }
}

impl Params {
    /// How often an exit is taken before it gets a side trace.
    pub(crate) fn exit_threshold(&self) -> u16 {
        self.threshold / 3
    }

    /// How many waiting calls may be written out at one place, before their function is no longer called.
    pub(crate) fn patience_with_calls(&self) -> u16 {
        self.threshold.saturating_mul(32)
    }

    /// How often a trace writes much out at its end before it asks for a version. With the usual
    /// threshold, that has by then cost about as much as compiling one. With a low one, as in
    /// tests, it is next to nothing.
    pub(crate) fn version_threshold(&self) -> usize {
        usize::from(self.threshold).pow(3) / 500
    }
}

/// How much is spent on a tree of traces.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    /// For a root. Most code is wide and flat, and would never repay more.
    Light,
    /// For a version, which only code that has stayed hot gets.
    Full,
}

impl Effort {
    /// A call that makes more virtual frames than this ends the trace.
    pub fn inlined_frames(self) -> usize {
        match self {
            Self::Light => 2,
            Self::Full => MAX_INLINED_FRAMES,
        }
    }

    /// Side traces in one tree. Past this they end at the next join, so that code grows linearly.
    pub fn side_traces(self) -> u32 {
        match self {
            Self::Light => 4,
            Self::Full => 48,
        }
    }
}

/// Bytecode instructions in one trace.
pub(crate) const MAX_TRACE_LENGTH: usize = 300;
/// A longer loop, or one that spends its time in the runtime, is not worth compiling twice.
pub(crate) const MAX_PEELED_LENGTH: usize = 200;
pub(crate) const MAX_PEELED_CALLS: usize = 3;
/// The contexts that one instruction has versions for: in all, and under the same inlined calls.
pub(crate) const MAX_CONTEXTS: usize = 24;
pub(crate) const MAX_CONTEXTS_PER_CALLER: usize = 8;
/// The objects that stay virtual in one context.
pub(crate) const MAX_CONTEXT_OBJECTS: usize = 12;
/// A loop over a new list or tuple that is no longer is unrolled.
pub(crate) const MAX_UNROLLED_ITEMS: i64 = 4;
pub(crate) const MAX_INLINED_FRAMES: usize = 8;
/// Registers in an inlined frame.
pub(crate) const MAX_INLINED_REGISTERS: u16 = 100;
/// A trace from a join is shared by all the paths through it. It ends at the first join past this length.
pub(crate) const MIN_SHARED_LENGTH: usize = 24;
/// Versions of one instruction, after which it is recorded in its general form.
pub(crate) const MAX_VERSIONS: u32 = 6;
/// Versions in the general form, after which the instruction is left to tier 1. A branch needs two.
pub(crate) const MAX_GENERAL_VERSIONS: u32 = 4;
/// Versions of one method load. Testing one more shape costs far less than the general form.
pub(crate) const MAX_RECEIVERS: u32 = 32;
/// An attribute load at which tier 1 has seen more shapes gets one version, and then its general form.
pub(crate) const MAX_FIELD_OWNERS: u32 = 4;
/// A trace that hands a value back to native code sooner than this costs more to enter than it saves.
pub(crate) const MIN_LENGTH_TO_NATIVE: usize = 3;

/// Reads names separated by commas.
pub fn parse_list<F: bitflags::Flags>(list: &str) -> Option<F> {
    let mut flags = F::empty();
    for name in list.split(',') {
        flags.insert(F::from_name(&name.to_uppercase())?);
    }
    Some(flags)
}
