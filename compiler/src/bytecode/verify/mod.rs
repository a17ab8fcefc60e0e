//! Proves of any bytecode what the interpreter and the optimizer take on trust.
//!
//! The compiler's own output needs no check. Code that a program puts together, with `code(...)`,
//! `replace` or `marshal`, runs only once it has passed these three, each of which relies on the last:
//!
//! | Pass | What it proves |
//! |---|---|
//! | [`layout`] | Each index is in range, each register is of the right sort, and control stays in the code |
//! | [`flow`] | No register is read while empty, and each temporary is consumed exactly once |
//! | [`kinds`] | An operand that is used without a look at its type has that type |

mod flow;
pub(super) mod kinds;
mod layout;

use std::fmt;

use super::Code;

/// Why code is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The index of the instruction to blame, if one is.
    pub instruction: Option<usize>,
    pub problem: &'static str,
}

impl From<&'static str> for Fault {
    fn from(problem: &'static str) -> Self {
        Self {
            instruction: None,
            problem,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(index) = self.instruction {
            write!(out, "instruction {index} ")?;
        }
        out.write_str(self.problem)
    }
}

/// The outcome of one check. The error says what is wrong.
type Verdict = Result<(), &'static str>;

fn require(holds: bool, problem: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(problem) }
}

fn blame(index: usize) -> impl Fn(&'static str) -> Fault {
    move |problem| Fault {
        instruction: Some(index),
        problem,
    }
}

/// Checks this code, but not the code among its constants.
pub fn verify(code: &Code) -> Result<(), Fault> {
    layout::check(code)?;
    flow::check(code)?;
    kinds::follow(code.body(), |_, _| {})
}
