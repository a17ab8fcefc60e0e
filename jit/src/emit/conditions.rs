//! Comparisons and guards.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use minipy_tier2::ir::{Cond, Ins, Op};
use minipy_tier2::layout::{self, SHAPE_OFFSET};

use super::Emitter;
use super::links::WayOut;
use crate::machine::{Condition, Location, RAX, RCX, Register, spill_offset, sse};

/// The bits of a value's low byte that are clear in a pointer.
pub(super) const POINTER_MASK: i8 = layout::POINTER_MASK as i8;

impl Emitter<'_> {
    pub(super) fn jump_if(&mut self, condition: Condition, label: DynamicLabel) {
        match condition {
            Condition::OVERFLOW => asm!(self; jo =>label),
            Condition::BELOW => asm!(self; jb =>label),
            Condition::NOT_BELOW => asm!(self; jae =>label),
            Condition::EQUAL => asm!(self; je =>label),
            Condition::NOT_EQUAL => asm!(self; jne =>label),
            Condition::NOT_ABOVE => asm!(self; jbe =>label),
            Condition::ABOVE => asm!(self; ja =>label),
            Condition::UNORDERED => asm!(self; jp =>label),
            Condition::ORDERED => asm!(self; jnp =>label),
            Condition::LESS => asm!(self; jl =>label),
            Condition::NOT_LESS => asm!(self; jge =>label),
            Condition::NOT_GREATER => asm!(self; jle =>label),
            Condition::GREATER => asm!(self; jg =>label),
            _ => unreachable!("no other condition is made"),
        }
    }

    pub(super) fn compare(&mut self, ins: &Ins) {
        let holds = self.set_flags(ins);
        let dst = self.define();
        self.ops.extend(holds.set_al());
        asm!(self; movzx Rd(dst), al);
    }

    pub(super) fn guard(&mut self, ins: &Ins) {
        let holds = self.set_flags(ins);
        let fails = match ins.op {
            Op::Guard => holds.negated(),
            _ => holds,
        };
        let way_out = self.way_out(ins);
        self.exit_if(fails, way_out);
    }

    /// Gives the condition under which the instruction's relation holds.
    fn set_flags(&mut self, ins: &Ins) -> Condition {
        if ins.cond().is_on_floats() {
            return self.compare_floats(ins);
        }
        let a = self.fetch(ins.args[0]);
        let b = ins.args[1];
        if self.immediate(b) == Some(0) {
            asm!(self; test Rq(a), Rq(a));
        } else if let Some(immediate) = self.immediate(b) {
            asm!(self; cmp Rq(a), immediate);
        } else if let Location::Spilled(slot) = self.allocator.locate(b) {
            asm!(self; cmp Rq(a), [rsp + spill_offset(slot)]);
        } else if self.trace.known(b).is_some() {
            // An address is seldom compared twice, and is not worth a register.
            self.copy(RCX, self.allocator.locate(b));
            asm!(self; cmp Rq(a), rcx);
        } else {
            let b = self.fetch(b);
            asm!(self; cmp Rq(a), Rq(b));
        }

        match ins.cond() {
            Cond::Lt => Condition::LESS,
            Cond::Le => Condition::NOT_GREATER,
            Cond::Below => Condition::BELOW,
            _ => Condition::EQUAL,
        }
    }

    fn compare_floats(&mut self, ins: &Ins) -> Condition {
        let a = self.fetch(ins.args[0]);
        let b = self.fetch(ins.args[1]);
        // With the operands swapped, a NaN fails "above" as it should.
        asm!(self; ucomisd Rx(sse(b)), Rx(sse(a)));
        match ins.cond() {
            Cond::FloatLt => Condition::ABOVE,
            Cond::FloatLe => Condition::NOT_BELOW,
            _ if a == b => Condition::ORDERED,
            // A NaN sets the flag for equality too.
            _ => {
                asm!(self
                    ; setnp al
                    ; sete cl
                    ; test al, cl
                );
                Condition::NOT_EQUAL
            }
        }
    }

    pub(super) fn guard_shape(&mut self, ins: &Ins) {
        let object = self.fetch(ins.args[0]);
        let way_out = self.way_out(ins);
        self.exit_unless_shape(object, ins.imm as u32, way_out);
    }

    pub(super) fn exit_unless_shape(&mut self, value: Register, shape: u32, way_out: WayOut) {
        asm!(self; test Rb(value), POINTER_MASK);
        self.exit_if(Condition::NOT_EQUAL, way_out);
        asm!(self; cmp DWORD [Rq(value) + SHAPE_OFFSET], shape.cast_signed());
        self.exit_if(Condition::NOT_EQUAL, way_out);
    }

    pub(super) fn countdown(&mut self, ins: &Ins) {
        let way_out = self.way_out(ins);
        let count = self.start_countdown(way_out, ins.imm);
        asm!(self
            ; mov rax, QWORD count as i64
            ; cmp QWORD [rax], 0
        );
        self.exit_if(Condition::EQUAL, way_out);
        asm!(self; dec QWORD [rax]);
    }

    pub(super) fn poll(&mut self, ins: &Ins) {
        let way_out = self.way_out(ins);
        self.load_address(RAX, layout::poll_word());
        asm!(self; cmp DWORD [rax], 0);
        self.exit_if(Condition::NOT_EQUAL, way_out);
    }
}
