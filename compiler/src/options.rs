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
    /// The signature in a type comment, which can only be parsed.
    FunctionType,
}

bitflags::bitflags! {
    /// The flags of `compile` that concern this crate, with CPython's values.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct CompileFlags: u32 {
        const DONT_IMPLY_DEDENT = 0x200;
        const TYPE_COMMENTS = 0x1000;
        const ALLOW_TOP_LEVEL_AWAIT = 0x2000;
        const ALLOW_INCOMPLETE_INPUT = 0x4000;
        const FUTURE_BARRY_AS_BDFL = 0x40_0000;
        const FUTURE_ANNOTATIONS = 0x100_0000;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub mode: Mode,
    /// 1 drops assertions, and 2 drops docstrings too.
    pub optimize: u8,
    /// Functions get no annotations, as natives have none.
    pub drops_annotations: bool,
    pub flags: CompileFlags,
    /// The minor version of Python 3 whose grammar to parse, if it is an older one.
    pub feature_version: Option<i32>,
    /// The most digits in a decimal literal, or 0 for no limit.
    pub max_int_digits: usize,
}
