//! Arithmetic on words and doubles, comparisons and guards.

use dynasmrt::{DynasmApi, DynasmLabelApi};
use minipy_tier2::ir::{Cond, Ins, Op, Val};

use super::Emitter;
use super::links::condition::*;
use crate::registers::{Location, RCX, XMM0};

impl Emitter<'_> {
    pub(super) fn arithmetic(&mut self, ins: &Ins) -> Option<()> {
        match ins.op {
            Op::IntAdd
            | Op::IntSub
            | Op::IntMul
            | Op::Add
            | Op::Sub
            | Op::Mul
            | Op::Offset
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::ShiftLeft
            | Op::ShiftRightUnsigned
            | Op::ShiftRight => self.word_operation(ins),
            Op::MulHigh => {
                let (a, b, dst) = (
                    self.fetch(ins.args[0]),
                    self.fetch(ins.args[1]),
                    self.define(),
                );
                asm!(self; mov rax, Rq(a); mul Rq(b); mov Rq(dst), rdx);
            }
            // `div` faults unless the high word is below the divisor, so that is reduced first.
            Op::WideMod => {
                let [low, high, divisor] = [0, 1, 2].map(|index| self.fetch(ins.args[index]));
                let (dst, reduced) = (self.define(), self.ops.new_dynamic_label());
                asm!(self
                    ; mov rdx, Rq(high); cmp rdx, Rq(divisor); jb =>reduced; mov rax, rdx; xor edx, edx; div Rq(divisor)
                    ; =>reduced; mov rax, Rq(low); div Rq(divisor); mov Rq(dst), rdx);
            }
            Op::FloorDiv | Op::FloorMod => self.division(ins),
            Op::FloatAdd | Op::FloatSub | Op::FloatMul | Op::FloatDiv => {
                let b = self.fetch(ins.args[1]) - XMM0;
                let dst = self.copy_of_first(ins) - XMM0;
                match ins.op {
                    Op::FloatAdd => asm!(self; addsd Rx(dst), Rx(b)),
                    Op::FloatSub => asm!(self; subsd Rx(dst), Rx(b)),
                    Op::FloatMul => asm!(self; mulsd Rx(dst), Rx(b)),
                    _ => asm!(self; divsd Rx(dst), Rx(b)),
                }
            }
            Op::Bits | Op::CarryObj | Op::CarryInt | Op::CarryFloat => _ = self.copy_of_first(ins),
            Op::Sqrt => {
                let dst = self.copy_of_first(ins) - XMM0;
                asm!(self; sqrtsd Rx(dst), Rx(dst));
            }
            Op::ToFloat => {
                let (int, dst) = (self.fetch(ins.args[0]), self.define() - XMM0);
                asm!(self; xorps Rx(dst), Rx(dst); cvtsi2sd Rx(dst), Rq(int));
            }
            Op::Truncate => {
                let (float, dst) = (self.fetch(ins.args[0]) - XMM0, self.define());
                asm!(self; cvttsd2si Rq(dst), Rx(float));
            }
            Op::Compare => {
                let (condition, dst) = (self.compare(ins), self.define());
                self.ops.extend([0x0F, 0x90 | condition, 0xC0]); // setcc al
                asm!(self; movzx Rd(dst), al);
            }
            Op::Guard | Op::GuardNot => {
                let (failure, exit) = (
                    self.compare(ins) ^ u8::from(ins.op == Op::Guard),
                    self.exit(ins),
                );
                self.exit_if(failure, exit);
            }
            _ => return None,
        }
        Some(())
    }

    /// The result's register, holding the first argument. An exit may still need the original.
    fn copy_of_first(&mut self, ins: &Ins) -> u8 {
        let first = self.fetch(ins.args[0]);
        let inherited = ins
            .exit
            .is_none()
            .then(|| {
                self.registers
                    .inherit(Val(self.index as u32), ins.args[0], self.index)
            })
            .flatten();
        let dst = inherited.unwrap_or_else(|| self.define());
        self.copy(dst, Location::Register(first));
        dst
    }

    fn word_operation(&mut self, ins: &Ins) {
        let operand = self
            .immediate(ins.args[1])
            .ok_or_else(|| self.fetch(ins.args[1]));
        let dst = self.copy_of_first(ins);
        macro_rules! apply {
            ($mnemonic:ident) => {
                match operand {
                    Ok(immediate) => asm!(self; $mnemonic Rq(dst), immediate),
                    Err(register) => asm!(self; $mnemonic Rq(dst), Rq(register)),
                }
            };
        }
        match (ins.op, operand) {
            (Op::IntSub | Op::Sub, _) => apply!(sub),
            (Op::And, _) => apply!(and),
            (Op::Or, _) => apply!(or),
            (Op::Xor, _) => apply!(xor),
            (Op::IntMul | Op::Mul, Ok(factor)) => asm!(self; imul Rq(dst), Rq(dst), factor),
            (Op::IntMul | Op::Mul, Err(factor)) => asm!(self; imul Rq(dst), Rq(factor)),
            (Op::ShiftLeft, Ok(count)) => asm!(self; shl Rq(dst), count as i8),
            (Op::ShiftRight, Ok(count)) => asm!(self; sar Rq(dst), count as i8),
            (Op::ShiftLeft, Err(count)) => asm!(self; mov rcx, Rq(count); shl Rq(dst), cl),
            (Op::ShiftRight, Err(count)) => asm!(self; mov rcx, Rq(count); sar Rq(dst), cl),
            (Op::ShiftRightUnsigned, Ok(count)) => asm!(self; shr Rq(dst), count as i8),
            (Op::ShiftRightUnsigned, Err(count)) => asm!(self; mov rcx, Rq(count); shr Rq(dst), cl),
            _ => apply!(add),
        }
        if ins.exit.is_some() {
            let exit = self.exit(ins);
            self.exit_if(OVERFLOW, exit);
        }
    }

    /// Multiplies by a reciprocal that is exact for 63 bits (Granlund and Montgomery). Complementing a
    /// negative dividend, and then the quotient, rounds toward minus infinity.
    fn division_by_constant(&mut self, ins: &Ins, divisor: i64) {
        let (dividend, dst, shift) = (self.fetch(ins.args[0]), self.define(), divisor.ilog2());
        let reciprocal = (1u128 << (64 + shift)) / divisor as u128 + 1;
        asm!(self
            ; mov rax, Rq(dividend); mov rcx, rax; sar rcx, 63; xor rax, rcx
            ; mov rdx, QWORD reciprocal as i64; mul rdx; shr rdx, shift as i8; xor rdx, rcx);
        match ins.op {
            Op::FloorDiv => asm!(self; mov Rq(dst), rdx),
            _ => {
                asm!(self; mov rax, QWORD divisor; imul rdx, rax; mov Rq(dst), Rq(dividend); sub Rq(dst), rdx)
            }
        }
    }

    /// `idiv` rounds toward zero, so a negative remainder calls for a correction.
    fn division(&mut self, ins: &Ins) {
        if let Some(divisor) = self
            .trace
            .known(ins.args[1])
            .filter(|&divisor| divisor > 0 && divisor.count_ones() > 1)
        {
            return self.division_by_constant(ins, divisor);
        }
        let (dividend, divisor, dst) = (
            self.fetch(ins.args[0]),
            self.fetch(ins.args[1]),
            self.define(),
        );
        asm!(self; mov rax, Rq(dividend); cqo; idiv Rq(divisor); mov rcx, rdx; sar rcx, 63);
        match ins.op {
            Op::FloorDiv => asm!(self; lea Rq(dst), [rax + rcx]),
            _ => asm!(self; and rcx, Rq(divisor); lea Rq(dst), [rdx + rcx]),
        }
    }

    /// Sets the flags, and gives the condition code under which the relation holds.
    fn compare(&mut self, ins: &Ins) -> u8 {
        let (cond, a) = (Cond::of(ins.imm), self.fetch(ins.args[0]));
        if a >= XMM0 {
            let (a, b) = (a - XMM0, self.fetch(ins.args[1]) - XMM0);
            // With the operands swapped, a NaN fails "above" as it should.
            asm!(self; ucomisd Rx(b), Rx(a));
            if cond == Cond::FloatEq {
                asm!(self; setnp al; sete cl; test al, cl);
            }
        } else if let Some(immediate) = self.immediate(ins.args[1]) {
            asm!(self; cmp Rq(a), immediate);
        } else {
            let b = if self.trace.known(ins.args[1]).is_some() {
                RCX
            } else {
                self.fetch(ins.args[1])
            };
            self.copy(b, self.registers.locate(ins.args[1]));
            asm!(self; cmp Rq(a), Rq(b));
        }
        match cond {
            Cond::Eq => EQUAL,
            Cond::Lt => LESS,
            Cond::Le => NOT_GREATER,
            Cond::Below => BELOW,
            Cond::FloatEq => EQUAL ^ 1,
            Cond::FloatLt => ABOVE,
            Cond::FloatLe => NOT_BELOW,
        }
    }
}
