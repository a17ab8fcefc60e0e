//! Which source lines a tracer is told of.
//!
//! Positions alone would mislead it twice over: `pass`, `try` and `break` leave no instruction, and
//! clean-up code has the position of a statement that may not have run. Saying so in a table, and
//! not in the instructions, costs untraced code nothing.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lines {
    /// The instructions that stand for nothing in the source, in order.
    pub silent: Vec<u32>,
    /// In order of their edges, and then as they are passed.
    pub passed: Vec<Passed>,
}

/// A line without instructions, which control passes on leaving an instruction.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Passed {
    pub after: u32,
    /// It is on the way to that instruction's target, and not to its successor.
    pub is_jumping: bool,
    pub line: u32,
}

impl Lines {
    pub fn is_silent(&self, index: usize) -> bool {
        self.silent.binary_search(&(index as u32)).is_ok()
    }

    /// The lines on both of an instruction's edges, each after its index in `passed`.
    pub fn passed_after(&self, index: usize) -> impl Iterator<Item = (usize, &Passed)> {
        let first = self
            .passed
            .partition_point(|passed| (passed.after as usize) < index);
        (first..)
            .zip(&self.passed[first..])
            .take_while(move |(_, passed)| passed.after as usize == index)
    }
}
