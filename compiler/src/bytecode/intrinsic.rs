//! Operations that share the `Intrinsic` instruction.

/// Each variant's comment reads `(window) -> result`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// `(list, iterable) -> list`
    ListExtend,
    /// `(list) -> tuple`
    ListToTuple,
}
