//! Memory, tags, counts and allocation.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use minipy_tier2::helpers;
use minipy_tier2::ir::{Ins, Op};
use minipy_tier2::layout::{
    self, COUNT_OFFSET, DOUBLE_BIAS, DOUBLE_ROTATION, NEXT_FREE_OFFSET, PAYLOAD_OFFSET,
    SHAPE_OFFSET,
};

use super::Emitter;
use super::links::condition::{ABOVE, EQUAL, NOT_BELOW, NOT_EQUAL};
use crate::registers::{Location, RAX, RDI, XMM0};

const POINTER_MASK: i8 = layout::POINTER_MASK as i8;

impl Emitter<'_> {
    pub(super) fn object_operation(&mut self, ins: &Ins) -> Option<()> {
        let offset = ins.offset();
        match ins.op {
            Op::LoadObj
            | Op::LoadInt
            | Op::LoadFrame
            | Op::LoadFixed
            | Op::LoadFixedInt
            | Op::LoadVolatile
            | Op::Load32
            | Op::Load8 => {
                let (base, dst) = (self.fetch(ins.args[0]), self.define());
                match ins.op {
                    Op::Load32 => asm!(self; mov Rd(dst), [Rq(base) + offset]),
                    Op::Load8 => asm!(self; movzx Rd(dst), BYTE [Rq(base) + offset]),
                    _ => asm!(self; mov Rq(dst), [Rq(base) + offset]),
                }
            }
            Op::LoadPacked | Op::LoadDouble | Op::StorePacked => self.packed(ins),
            Op::Store | Op::Store32 | Op::Store8
                if let Some(value) = self.immediate(ins.args[1]) =>
            {
                let base = self.fetch(ins.args[0]);
                match ins.op {
                    Op::Store32 => asm!(self; mov DWORD [Rq(base) + offset], value),
                    Op::Store8 => asm!(self; mov BYTE [Rq(base) + offset], value as i8),
                    _ => asm!(self; mov QWORD [Rq(base) + offset], value),
                }
            }
            Op::Store | Op::Store32 | Op::Store8 => {
                let base = self.fetch(ins.args[0]);
                let value = self.readable(self.registers.locate(ins.args[1]));
                match ins.op {
                    Op::Store32 => asm!(self; mov [Rq(base) + offset], Rd(value)),
                    Op::Store8 => asm!(self; mov [Rq(base) + offset], Rb(value)),
                    _ => asm!(self; mov [Rq(base) + offset], Rq(value)),
                }
            }
            Op::LoadItem | Op::InitItem => {
                let base = self.fetch(ins.args[0]);
                let index = self
                    .immediate(ins.args[1])
                    .and_then(|index| index.checked_mul(8)?.checked_add(offset))
                    .ok_or_else(|| self.fetch(ins.args[1]));
                let value = if ins.op == Op::LoadItem {
                    self.define()
                } else {
                    self.readable(self.registers.locate(ins.args[3]))
                };
                match (ins.op, index) {
                    (Op::LoadItem, Ok(offset)) => asm!(self; mov Rq(value), [Rq(base) + offset]),
                    (Op::LoadItem, Err(index)) => {
                        asm!(self; mov Rq(value), [Rq(base) + Rq(index) * 8 + offset])
                    }
                    (_, Ok(offset)) => asm!(self; mov [Rq(base) + offset], Rq(value)),
                    (_, Err(index)) => {
                        asm!(self; mov [Rq(base) + Rq(index) * 8 + offset], Rq(value))
                    }
                }
            }
            Op::GuardShape => {
                let (object, exit) = (self.fetch(ins.args[0]), self.exit(ins));
                self.guard_shape(object, offset, exit);
            }
            Op::Retain | Op::Release => self.count(ins),
            Op::New => {
                let (dst, size, done) = (
                    self.define(),
                    (ins.imm >> 32) as usize,
                    self.ops.new_dynamic_label(),
                );
                let refill = self.slow_call(
                    helpers::allocate as *const () as usize,
                    Location::Constant(size as i64),
                    Some(dst),
                    done,
                );
                asm!(self
                    ; mov rax, QWORD layout::free_list(size) as i64
                    ; mov Rq(dst), [rax]; test Rq(dst), Rq(dst); jz =>refill
                    ; mov rcx, [Rq(dst) + NEXT_FREE_OFFSET]; mov [rax], rcx
                    ; =>done; mov rax, QWORD ins.imm << 32 | 1; mov [Rq(dst)], rax);
            }
            Op::BoxUnsigned | Op::BoxWide => self.box_wide(ins),
            Op::UnboxUnsigned | Op::UnboxLow | Op::UnboxHigh => self.unbox_word(ins),
            Op::BoxInt | Op::BoxFloat | Op::BoxBool => self.tag(ins),
            Op::UnboxInt | Op::UnboxFloat | Op::UnboxBool => self.untag(ins),
            _ => return None,
        }
        Some(())
    }

    fn guard_shape(&mut self, object: u8, shape: i32, exit: super::links::Exit) {
        asm!(self; test Rb(object), POINTER_MASK);
        self.exit_if(NOT_EQUAL, exit);
        asm!(self; cmp DWORD [Rq(object) + SHAPE_OFFSET], shape);
        self.exit_if(NOT_EQUAL, exit);
    }

    fn packed(&mut self, ins: &Ins) {
        let (base, index) = (self.fetch(ins.args[0]), self.fetch(ins.args[1]));
        if ins.op == Op::StorePacked {
            let value = self.fetch(ins.args[3]);
            return match ins.imm.abs() {
                _ if value >= XMM0 => {
                    asm!(self; movsd QWORD [Rq(base) + Rq(index) * 8], Rx(value - XMM0))
                }
                1 => asm!(self; mov [Rq(base) + Rq(index)], Rb(value)),
                2 => asm!(self; mov [Rq(base) + Rq(index) * 2], Rw(value)),
                4 => asm!(self; mov [Rq(base) + Rq(index) * 4], Rd(value)),
                _ => asm!(self; mov [Rq(base) + Rq(index) * 8], Rq(value)),
            };
        }
        let dst = self.define();
        match ins.imm {
            _ if dst >= XMM0 => asm!(self; movsd Rx(dst - XMM0), QWORD [Rq(base) + Rq(index) * 8]),
            1 => asm!(self; movzx Rd(dst), BYTE [Rq(base) + Rq(index)]),
            -1 => asm!(self; movsx Rq(dst), BYTE [Rq(base) + Rq(index)]),
            2 => asm!(self; movzx Rd(dst), WORD [Rq(base) + Rq(index) * 2]),
            -2 => asm!(self; movsx Rq(dst), WORD [Rq(base) + Rq(index) * 2]),
            4 => asm!(self; mov Rd(dst), [Rq(base) + Rq(index) * 4]),
            -4 => asm!(self; movsxd Rq(dst), DWORD [Rq(base) + Rq(index) * 4]),
            _ => asm!(self; mov Rq(dst), [Rq(base) + Rq(index) * 8]),
        }
    }

    /// An out-of-line call of a function of one word, which comes back to `done`.
    fn slow_call(
        &mut self,
        function: usize,
        argument: Location,
        dst: Option<u8>,
        done: DynamicLabel,
    ) -> DynamicLabel {
        let at_risk = self.registers.at_risk(self.index, false);
        self.out_of_line(move |this| {
            this.call(function, &at_risk, |this| this.copy(RDI, argument));
            dst.into_iter()
                .for_each(|dst| this.copy(dst, Location::Register(RAX)));
            asm!(this; jmp =>done);
        })
    }

    fn count(&mut self, ins: &Ins) {
        let (object, done) = (
            self.readable(self.registers.locate(ins.args[0])),
            self.ops.new_dynamic_label(),
        );
        if ins.imm == 0 {
            asm!(self; test Rb(object), POINTER_MASK; jnz =>done);
        }
        if ins.op == Op::Retain {
            asm!(self; inc DWORD [Rq(object) + COUNT_OFFSET]; =>done);
        } else {
            let destroy = self.slow_call(
                helpers::DESTROY as usize,
                Location::Register(object),
                None,
                done,
            );
            asm!(self; dec DWORD [Rq(object) + COUNT_OFFSET]; jz =>destroy; =>done);
        }
    }

    fn box_wide(&mut self, ins: &Ins) {
        let (low, high) = (
            self.fetch(ins.args[0]),
            ins.args.get(1).map(|&high| self.fetch(high)),
        );
        let (dst, done) = (self.define(), self.ops.new_dynamic_label());
        let at_risk = self.registers.at_risk(self.index, false);
        let boxed = self.out_of_line(move |this| {
            this.call(helpers::box_wide as *const () as usize, &at_risk, |this| {
                this.copy(RAX, high.map_or(Location::Constant(0), Location::Register));
                asm!(this; mov rdi, Rq(low); mov rsi, rax);
            });
            asm!(this; mov Rq(dst), rax; jmp =>done);
        });
        asm!(self; mov rax, Rq(low); shr rax, 62);
        high.into_iter()
            .for_each(|high| asm!(self; or rax, Rq(high)));
        asm!(self; jnz =>boxed; lea Rq(dst), [Rq(low) + Rq(low) + 1]; =>done);
    }

    fn unbox_word(&mut self, ins: &Ins) {
        let (word, dst, exit) = (self.fetch(ins.args[0]), self.define(), self.exit(ins));
        let (at_risk, done) = (
            self.registers.at_risk(self.index, true),
            self.ops.new_dynamic_label(),
        );
        let function = match ins.op {
            Op::UnboxUnsigned => helpers::unbox_word::<0, 1>,
            Op::UnboxLow => helpers::unbox_word::<0, 2>,
            _ => helpers::unbox_word::<1, 2>,
        };
        let boxed = self.out_of_line(move |this| {
            this.call(function as *const () as usize, &at_risk, |this| {
                this.copy(RDI, Location::Register(word))
            });
            asm!(this; test rdx, rdx);
            this.exit_if(EQUAL, exit);
            asm!(this; mov Rq(dst), rax; jmp =>done);
        });
        asm!(self; mov Rq(dst), Rq(word); sar Rq(dst), 1; jnc =>boxed; js =>boxed);
        if ins.op == Op::UnboxHigh {
            asm!(self; xor Rd(dst), Rd(dst));
        }
        asm!(self; =>done);
    }

    fn tag(&mut self, ins: &Ins) {
        let (number, dst, done) = (
            self.fetch(ins.args[0]),
            self.define(),
            self.ops.new_dynamic_label(),
        );
        if ins.op == Op::BoxBool {
            return asm!(self; lea Rq(dst), [Rq(number) * 8 + layout::FALSE as i32]);
        }
        let function = if ins.op == Op::BoxInt {
            helpers::box_int as *const ()
        } else {
            helpers::box_float as *const ()
        };
        let boxed = self.slow_call(
            function as usize,
            Location::Register(number),
            Some(dst),
            done,
        );
        if ins.op == Op::BoxInt {
            asm!(self; mov Rq(dst), Rq(number); add Rq(dst), Rq(dst); jo =>boxed; inc Rq(dst); =>done);
        } else {
            asm!(self
                ; ucomisd Rx(number - XMM0), Rx(number - XMM0); jp =>boxed
                ; movq Rq(dst), Rx(number - XMM0); mov rax, QWORD DOUBLE_BIAS as i64; add Rq(dst), rax; rol Rq(dst), DOUBLE_ROTATION as i8
                ; lea eax, [Rq(dst) - layout::DOUBLE_TAG as i32]; test al, layout::DOUBLE_TAG_MASK as i8; jnz =>boxed; =>done);
        }
    }

    fn untag(&mut self, ins: &Ins) {
        let (word, dst, exit) = (self.fetch(ins.args[0]), self.define(), self.exit(ins));
        match ins.op {
            Op::UnboxInt => {
                asm!(self; mov Rq(dst), Rq(word); sar Rq(dst), 1);
                self.exit_if(NOT_BELOW, exit);
            }
            // Rotating puts anything but the bit that tells `True` from `False` above it.
            Op::UnboxBool => {
                asm!(self; lea Rq(dst), [Rq(word) - layout::FALSE as i32]; ror Rq(dst), layout::TRUTH_BIT as i8; cmp Rq(dst), 1);
                self.exit_if(ABOVE, exit);
            }
            _ => {
                let (dst, done) = (dst - XMM0, self.ops.new_dynamic_label());
                let boxed = self.out_of_line(move |this| {
                    this.guard_shape(word, layout::BOXED_FLOAT as i32, exit);
                    asm!(this; movsd Rx(dst), QWORD [Rq(word) + PAYLOAD_OFFSET]; jmp =>done);
                });
                asm!(self
                    ; lea eax, [Rq(word) - layout::DOUBLE_TAG as i32]; test al, layout::DOUBLE_TAG_MASK as i8; jnz =>boxed
                    ; mov rcx, Rq(word); ror rcx, DOUBLE_ROTATION as i8; mov rax, QWORD DOUBLE_BIAS as i64; sub rcx, rax; movq Rx(dst), rcx; =>done);
            }
        }
    }
}
