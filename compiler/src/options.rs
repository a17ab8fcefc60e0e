//! The arguments of Python's `compile`.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// A module.
    #[default]
    Exec,
    /// One expression, whose value the code returns.
    Eval,
    /// One interactive statement, which displays the values of expression statements.
    Single,
}

bitflags::bitflags! {
    /// The flags of `compile` that concern this crate, with CPython's values.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct CompileFlags: u32 {
        const DONT_IMPLY_DEDENT = 0x200;
        const ALLOW_TOP_LEVEL_AWAIT = 0x2000;
        const ALLOW_INCOMPLETE_INPUT = 0x4000;
        const FUTURE_ANNOTATIONS = 0x100_0000;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub mode: Mode,
    /// 1 drops assertions, and 2 drops docstrings too.
    pub optimize: u8,
    pub flags: CompileFlags,
}
