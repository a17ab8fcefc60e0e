//! Arithmetic on words and doubles.

use dynasmrt::{DynasmApi, DynasmLabelApi};
use minipy_tier2::ir::{Ins, Op};

use super::Emitter;
use super::moves::Operand;
use crate::machine::{Condition, sse};

/// Words.
impl Emitter<'_> {
    pub(super) fn word_operation(&mut self, ins: &Ins) {
        let operand = self.operand(ins.args[1]);
        let dst = self.copy_of_first(ins);
        macro_rules! apply {
            ($mnemonic:ident) => {
                match operand {
                    Operand::Immediate(immediate) => asm!(self; $mnemonic Rq(dst), immediate),
                    Operand::Register(register) => asm!(self; $mnemonic Rq(dst), Rq(register)),
                }
            };
        }
        match ins.op {
            Op::IntAdd | Op::Add | Op::Offset => apply!(add),
            Op::IntSub | Op::Sub => apply!(sub),
            Op::And => apply!(and),
            Op::Or => apply!(or),
            Op::Xor => apply!(xor),
            _ => match operand {
                Operand::Immediate(factor) => asm!(self; imul Rq(dst), Rq(dst), factor),
                Operand::Register(factor) => asm!(self; imul Rq(dst), Rq(factor)),
            },
        }

        if ins.exit.is_some() {
            let way_out = self.way_out(ins);
            self.exit_if(Condition::OVERFLOW, way_out);
        }
    }

    pub(super) fn shift(&mut self, ins: &Ins) {
        let count = self.operand(ins.args[1]);
        let dst = self.copy_of_first(ins);
        macro_rules! apply {
            ($mnemonic:ident) => {
                match count {
                    Operand::Immediate(count) => asm!(self; $mnemonic Rq(dst), count as i8),
                    Operand::Register(count) => asm!(self
                        ; mov rcx, Rq(count)
                        ; $mnemonic Rq(dst), cl
                    ),
                }
            };
        }
        match ins.op {
            Op::ShiftLeft => apply!(shl),
            Op::ShiftRight => apply!(sar),
            Op::RotateLeft => apply!(rol),
            _ => apply!(shr),
        }
    }

    /// `Min` or `Max`.
    pub(super) fn extreme(&mut self, ins: &Ins) {
        let other = self.fetch(ins.args[1]);
        let dst = self.copy_of_first(ins);
        asm!(self; cmp Rq(other), Rq(dst));
        match ins.op {
            Op::Min => asm!(self; cmovl Rq(dst), Rq(other)),
            _ => asm!(self; cmovg Rq(dst), Rq(other)),
        }
    }

    /// `bsr` gives the place of the highest bit, and for zero only a flag.
    pub(super) fn bit_length(&mut self, ins: &Ins) {
        let word = self.fetch(ins.args[0]);
        let dst = self.define();
        asm!(self
            ; mov ecx, -1
            ; bsr rax, Rq(word)
            ; cmovz eax, ecx
            ; lea Rd(dst), [rax + 1]
        );
    }

    pub(super) fn mul_high(&mut self, ins: &Ins) {
        let a = self.fetch(ins.args[0]);
        let b = self.fetch(ins.args[1]);
        let dst = self.define();
        asm!(self
            ; mov rax, Rq(a)
            ; mul Rq(b)
            ; mov Rq(dst), rdx
        );
    }

    /// `div` faults unless the high word is below the divisor, so that is reduced first.
    pub(super) fn wide_mod(&mut self, ins: &Ins) {
        let low = self.fetch(ins.args[0]);
        let high = self.fetch(ins.args[1]);
        let divisor = self.fetch(ins.args[2]);
        let dst = self.define();
        let reduced = self.new_label();
        asm!(self
            ; mov rdx, Rq(high)
            ; cmp rdx, Rq(divisor)
            ; jb =>reduced
            ; mov rax, rdx
            ; xor edx, edx
            ; div Rq(divisor)
            ; =>reduced
            ; mov rax, Rq(low)
            ; div Rq(divisor)
            ; mov Rq(dst), rdx
        );
    }

    /// `idiv` rounds toward zero, so a negative remainder calls for a correction.
    pub(super) fn division(&mut self, ins: &Ins) {
        if let Some(divisor) = self.trace.known(ins.args[1])
            && divisor > 0
            && divisor.count_ones() > 1
        {
            return self.division_by_constant(ins, divisor);
        }

        let dividend = self.fetch(ins.args[0]);
        let divisor = self.fetch(ins.args[1]);
        let dst = self.define();
        asm!(self
            ; mov rax, Rq(dividend)
            ; cqo
            ; idiv Rq(divisor)
            // -1 if the remainder is negative, and otherwise 0.
            ; mov rcx, rdx
            ; sar rcx, 63
        );
        if ins.op == Op::FloorDiv {
            asm!(self; lea Rq(dst), [rax + rcx]);
        } else {
            asm!(self
                ; and rcx, Rq(divisor)
                ; lea Rq(dst), [rdx + rcx]
            );
        }
    }

    /// Multiplies by a reciprocal that is exact for 63 bits (Granlund and Montgomery). Complementing a
    /// negative dividend, and then the quotient, rounds toward minus infinity.
    fn division_by_constant(&mut self, ins: &Ins, divisor: i64) {
        let shift = divisor.ilog2();
        let reciprocal = (1u128 << (u64::BITS + shift)) / divisor as u128 + 1;

        let dividend = self.fetch(ins.args[0]);
        let dst = self.define();
        asm!(self
            ; mov rax, Rq(dividend)
            ; mov rcx, rax
            ; sar rcx, 63
            ; xor rax, rcx
            ; mov rdx, QWORD reciprocal as i64
            ; mul rdx
            ; shr rdx, shift as i8
            ; xor rdx, rcx
        );
        if ins.op == Op::FloorDiv {
            asm!(self; mov Rq(dst), rdx);
        } else {
            asm!(self
                ; mov rax, QWORD divisor
                ; imul rdx, rax
                ; mov Rq(dst), Rq(dividend)
                ; sub Rq(dst), rdx
            );
        }
    }
}

/// Doubles.
impl Emitter<'_> {
    pub(super) fn float_operation(&mut self, ins: &Ins) {
        let b = sse(self.fetch(ins.args[1]));
        let dst = sse(self.copy_of_first(ins));
        match ins.op {
            Op::FloatAdd => asm!(self; addsd Rx(dst), Rx(b)),
            Op::FloatSub => asm!(self; subsd Rx(dst), Rx(b)),
            Op::FloatMul => asm!(self; mulsd Rx(dst), Rx(b)),
            Op::FloatMin => asm!(self; minsd Rx(dst), Rx(b)),
            Op::FloatMax => asm!(self; maxsd Rx(dst), Rx(b)),
            _ => asm!(self; divsd Rx(dst), Rx(b)),
        }
    }

    /// `MulAdd` or `MulSub`. The recorder has seen that the processor has them.
    pub(super) fn fused(&mut self, ins: &Ins) {
        let b = sse(self.fetch(ins.args[1]));
        let c = sse(self.fetch(ins.args[2]));
        let dst = sse(self.copy_of_first(ins));
        match ins.op {
            Op::MulAdd => asm!(self; vfmadd213sd Rx(dst), Rx(b), Rx(c)),
            _ => asm!(self; vfmsub213sd Rx(dst), Rx(b), Rx(c)),
        }
    }

    /// `FloatNeg` or `FloatAbs`. The mask starts as all ones.
    pub(super) fn change_sign(&mut self, ins: &Ins) {
        let dst = sse(self.copy_of_first(ins));
        asm!(self; pcmpeqd xmm15, xmm15);
        match ins.op {
            Op::FloatNeg => asm!(self
                ; psllq xmm15, 63
                ; xorps Rx(dst), xmm15
            ),
            _ => asm!(self
                ; psrlq xmm15, 1
                ; andps Rx(dst), xmm15
            ),
        }
    }

    pub(super) fn sqrt(&mut self, ins: &Ins) {
        let dst = sse(self.copy_of_first(ins));
        asm!(self; sqrtsd Rx(dst), Rx(dst));
    }

    pub(super) fn convert_to_float(&mut self, ins: &Ins) {
        let int = self.fetch(ins.args[0]);
        let dst = sse(self.define());
        asm!(self
            // The conversion would otherwise wait for whatever last wrote the register.
            ; xorps Rx(dst), Rx(dst)
            ; cvtsi2sd Rx(dst), Rq(int)
        );
    }

    pub(super) fn truncate(&mut self, ins: &Ins) {
        let float = sse(self.fetch(ins.args[0]));
        let dst = self.define();
        asm!(self; cvttsd2si Rq(dst), Rx(float));
    }
}
