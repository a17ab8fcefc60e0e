//! What a native promises about its effects.

/// All but [`Anything`](Self::Anything) are *leaves*. A leaf fails before it has any effect, so machine
/// code can call it with no frames written out, and leave a failed call to the interpreter.
///
/// A promise covers only what the function does before it calls `Thread::leave_leaf`, which fails in
/// machine code. Running Python code, taking items from an iterator that was passed in, and changing
/// a namespace all come after that call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    /// Changes nothing, and its result depends on its arguments alone.
    Pure,
    /// Changes nothing.
    Reads,
    /// Changes nothing but the Rust payload of its first argument.
    ChangesReceiver,
    /// Changes nothing but files and their buffers.
    Io,
    /// May change any object.
    Leaf,
    /// May also run Python code, look at frames, or fail halfway.
    Anything,
}

impl Effects {
    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self != Self::Anything
    }
}
