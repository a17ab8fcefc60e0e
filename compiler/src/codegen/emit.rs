//! The short sequences of instructions that the code for all kinds of node is made of.

use super::builder::{Label, MAX_REGISTERS};
use super::{Generator, fail};
use crate::bytecode::{CompareOp, Constant, Instr, Intrinsic, Reg, Src};
use crate::error::Result;
use crate::span::Span;
use crate::tree::Expr;

impl<'a> Generator<'a, '_> {
    /// Attributes the next instructions to this part of the source.
    pub(super) fn at(&mut self, span: Span) {
        self.code.span = span;
        self.code.is_silent = false;
    }

    /// Generates the code of one node within another.
    pub(super) fn inside<T>(
        &mut self,
        span: Span,
        generate: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.settings.stack.check()?;
        let outer = self.code.span;
        let open_reads = self.code.open_reads.len();
        self.at(span);
        let result = generate(self)?;
        self.code.span = outer;
        self.code.open_reads.truncate(open_reads);
        Ok(result)
    }

    pub(super) fn emit(&mut self, instr: Instr) {
        self.code.emit(instr);
    }

    /// Makes sure that `count` more temporaries fit.
    pub(super) fn reserve(&self, span: Span, count: usize) -> Result {
        if usize::from(self.code.top) + count > MAX_REGISTERS {
            return fail(span, "expression is too complex to compile");
        }
        Ok(())
    }

    /// Emits the instruction that consumes the temporaries from `mark` up. Its result goes to `local`, or else to `mark`.
    pub(super) fn produce(
        &mut self,
        mark: Reg,
        local: Option<Reg>,
        instr: impl FnOnce(Reg) -> Instr,
    ) -> Reg {
        let dst = self.code.result(mark, local);
        self.emit(instr(dst));
        dst
    }

    /// Moves a value that was built in temporary `reg` to where it is wanted.
    pub(super) fn deliver(&mut self, reg: Reg, local: Option<Reg>) -> Reg {
        let dst = self.code.result(reg, local);
        if dst != reg {
            self.emit(Instr::Move {
                dst,
                src: Src::take(reg),
            });
        }
        dst
    }

    /// Frees the top temporary, for the next instruction to consume.
    pub(super) fn pop(&mut self) -> Src {
        self.code.top -= 1;
        Src::take(self.code.top)
    }

    pub(super) fn clear(&mut self, reg: Reg) {
        self.emit(Instr::Clear { reg });
    }

    pub(super) fn none(&mut self) -> Src {
        self.code.constant(Constant::None)
    }

    pub(super) fn integer(&mut self, value: usize) -> Src {
        self.code.constant(Constant::Int(value.into()))
    }

    pub(super) fn text(&mut self, text: &str) -> Src {
        self.code.constant(Constant::Str(text.into()))
    }

    pub(super) fn push_text(&mut self, text: &str) -> Reg {
        self.code.push_constant(Constant::Str(text.into()))
    }

    /// Applies `op` to the temporaries from `base` up, which its result replaces.
    pub(super) fn intrinsic(&mut self, op: Intrinsic, base: Reg) -> Reg {
        let count = self.code.top - base;
        self.produce(base, None, |dst| Instr::Intrinsic {
            op,
            dst: Some(dst),
            base,
            count,
        })
    }

    pub(super) fn intrinsic_effect(&mut self, op: Intrinsic, base: Reg) {
        let count = self.code.top - base;
        self.emit(Instr::Intrinsic {
            op,
            dst: None,
            base,
            count,
        });
        self.code.top = base;
    }

    pub(super) fn jump_if(&mut self, lhs: Src, op: CompareOp, rhs: Src, target: Label) {
        self.emit(Instr::JumpIfCompare {
            op,
            when: true,
            lhs,
            rhs,
            target,
        });
    }

    pub(super) fn jump_unless(&mut self, lhs: Src, op: CompareOp, rhs: Src, target: Label) {
        self.emit(Instr::JumpIfCompare {
            op,
            when: false,
            lhs,
            rhs,
            target,
        });
    }

    pub(super) fn jump_if_none(&mut self, reg: Reg, target: Label) {
        let none = self.none();
        self.jump_if(Src::read(reg), CompareOp::Is, none, target);
    }

    /// `star` is the position of the register that gets the surplus.
    pub(super) fn unpack_into(&mut self, src: Src, regs: &[Reg], star: Option<usize>) {
        let targets = self.code.unpack_targets(regs);
        self.emit(Instr::Unpack {
            src,
            targets,
            count: regs.len() as u16,
            star: star.map(|position| position as u16),
        });
    }

    /// Suspends the frame. What is sent back goes to `dst`, if there is one.
    pub(super) fn suspend(&mut self, src: Src, dst: Option<Reg>) {
        self.emit(Instr::Yield { dst, src });
        self.emit(Instr::Resume);
    }

    pub(super) fn return_none(&mut self) {
        let src = self.none();
        self.emit(Instr::Return { src });
    }

    pub(super) fn return_top(&mut self) {
        let src = self.pop();
        self.emit(Instr::Return { src });
    }

    pub(super) fn return_value(&mut self, value: Expr<'a>) -> Result {
        let src = self.operand(value)?;
        self.emit(Instr::Return { src });
        Ok(())
    }
}

/// A constant tuple of strings.
pub(super) fn text_tuple<'t>(texts: impl IntoIterator<Item = &'t str>) -> Constant {
    Constant::Tuple(
        texts
            .into_iter()
            .map(|text| Constant::Str(text.into()))
            .collect(),
    )
}
