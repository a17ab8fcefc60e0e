//! The bound on how deeply a pass may recurse.

use crate::error::{CompileError, ErrorKind, Result};

/// Enough for thousands of levels. More would let one hostile source fill memory with stack.
const MAX_USE: usize = 16 << 20;
/// More than any pass uses between two checks.
const RESERVE: usize = 128 << 10;

/// The native stack that one pass may use.
#[derive(Clone, Copy)]
pub(crate) struct StackBudget {
    floor: usize,
}

impl StackBudget {
    pub fn new() -> Self {
        let remaining = stacker::remaining_stack().unwrap_or(0);
        Self {
            floor: remaining.saturating_sub(MAX_USE).max(RESERVE),
        }
    }

    pub fn check(self) -> Result {
        match stacker::remaining_stack() {
            Some(remaining) if remaining < self.floor => Err(too_deep()),
            _ => Ok(()),
        }
    }
}

pub(crate) fn too_deep() -> Box<CompileError> {
    CompileError::unplaced(
        ErrorKind::Recursion,
        "maximum recursion depth exceeded during compilation",
    )
}
