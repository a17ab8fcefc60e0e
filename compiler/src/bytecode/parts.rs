//! The language in which instructions are declared.
//!
//! ```text
//! LoadAttr { dst: Reg, object: Src, name: u32 } => [Value(object), Text("."), Name(name)] -> dst;
//! ```
//!
//! The [`Part`]s say, in order, what the instruction does to registers and how a listing shows it.
//! `->` names the field where its result goes, and `goto` the one with its jump target. Liveness,
//! the verifier and the disassembler know nothing else of an instruction.

use std::fmt::Debug;

use super::{CellRef, Operand, Reg, Src};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read(Reg),
    /// Reads a temporary, which is dead afterwards.
    Take(Reg),
    Write(Reg),
    /// Empties a register without reading it.
    Clear(Reg),
}

/// A way out of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Next,
    Jump,
}

#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    Value(Src),
    Optional(Option<Src>),
    Reads(Reg),
    Takes(Reg),
    TakesOnJump(Reg),
    /// Consumes this many temporaries, from this one up.
    Window(Reg, u16),
    Cell(CellRef),
    Empties(Reg),
    /// A second result.
    Writes(Option<Reg>),
    /// Writes this many registers, which start at this index of `Body::unpack_targets`.
    WritesListed(u32, u16),
    /// Control never reaches the next instruction. It comes last.
    Stops,
    /// An index into `Body::names`.
    Name(u32),
    Text(&'static str),
    /// Text that is shown if the flag is set.
    Flag(bool, &'static str),
    Detail(&'a dyn Debug),
}

impl Part<'_> {
    pub fn accesses(self, unpack_targets: &[Reg], edge: Edge, visit: &mut impl FnMut(Access)) {
        match self {
            Self::Value(src) | Self::Optional(Some(src)) => match src.operand() {
                Operand::Read(reg) => visit(Access::Read(reg)),
                Operand::Take(reg) => visit(Access::Take(reg)),
                Operand::Const(_) => {}
            },
            Self::Reads(reg) | Self::Cell(CellRef::Local(reg)) => visit(Access::Read(reg)),
            Self::Takes(reg) => visit(Access::Take(reg)),
            Self::TakesOnJump(reg) if edge == Edge::Jump => visit(Access::Take(reg)),
            Self::Window(base, count) => {
                for reg in base..base + count {
                    visit(Access::Take(reg));
                }
            }
            Self::Empties(reg) => visit(Access::Clear(reg)),
            Self::Writes(Some(reg)) => visit(Access::Write(reg)),
            Self::WritesListed(first, count) => {
                for &reg in &unpack_targets[first as usize..][..count.into()] {
                    visit(Access::Write(reg));
                }
            }
            _ => {}
        }
    }
}

macro_rules! instructions {
    ($(
        $(#[$doc:meta])*
        $Name:ident $({ $($field:ident: $Type:ty),* })? => $parts:tt $(-> $dst:ident)? $(goto $target:ident)?;
    )*) => {
        /// One instruction. `name` indexes `Body::names`, `target` indexes `Body::instrs`, and `base`
        /// starts a window of consecutive temporaries that the instruction consumes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Instr {
            $($(#[$doc])* $Name $({ $($field: $Type),* })?,)*
        }

        #[allow(unused_variables)]
        impl Instr {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$Name { .. } => stringify!($Name),)*
                }
            }

            /// Where the instruction's result goes, if it has one.
            pub fn dst(self) -> Option<Reg> {
                match self {
                    $(Self::$Name { $($dst,)? .. } => None $(.or($dst.into()))?,)*
                }
            }

            pub(crate) fn target_mut(&mut self) -> Option<&mut u32> {
                match self {
                    $(Self::$Name { $($target,)? .. } => None $(.or(Some($target)))?,)*
                }
            }

            pub(super) fn with_parts<R>(self, look: impl FnOnce(&[Part]) -> R) -> R {
                match self {
                    $(Self::$Name $({ $($field),* })? => look(&$parts),)*
                }
            }
        }
    };
}
pub(super) use instructions;
