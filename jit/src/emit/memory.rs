//! Loads, stores, counts and allocation.

use dynasmrt::{DynasmApi, DynasmLabelApi};
use minipy_tier2::helpers;
use minipy_tier2::ir::{Ins, MayBeTagged, Op};
use minipy_tier2::layout::{self, COUNT_OFFSET, NEXT_FREE_OFFSET};

use super::Emitter;
use super::calls::SlowCall;
use super::conditions::POINTER_MASK;
use crate::allocator::AfterCall;
use crate::machine::{Condition, Location, RAX, RBX, Register, is_sse, sse};

const ITEM_SIZE: i32 = size_of::<u64>() as i32;

/// Where an item of an array of values is: `base + 8 * index + offset`.
struct ItemAddress {
    base: Register,
    /// A constant index is part of the offset.
    index: Option<Register>,
    offset: i32,
}

/// Fields.
impl Emitter<'_> {
    pub(super) fn load(&mut self, ins: &Ins) {
        let base = self.fetch(ins.args[0]);
        let dst = self.define_over(ins.args[0]);
        let offset = ins.field().offset();
        match ins.op {
            Op::LoadFloat => asm!(self; movsd Rx(sse(dst)), QWORD [Rq(base) + offset]),
            Op::Load32 => asm!(self; mov Rd(dst), [Rq(base) + offset]),
            Op::Load8 => asm!(self; movzx Rd(dst), BYTE [Rq(base) + offset]),
            _ => asm!(self; mov Rq(dst), [Rq(base) + offset]),
        }
    }

    pub(super) fn store(&mut self, ins: &Ins) {
        let base = self.fetch(ins.args[0]);
        let offset = ins.field().offset();
        if let Some(value) = self.immediate(ins.args[1]) {
            match ins.op {
                Op::Store32 => asm!(self; mov DWORD [Rq(base) + offset], value),
                Op::Store8 => asm!(self; mov BYTE [Rq(base) + offset], value as i8),
                _ => asm!(self; mov QWORD [Rq(base) + offset], value),
            }
            return;
        }

        let value = self.peek(ins.args[1]);
        match ins.op {
            Op::Store32 => asm!(self; mov [Rq(base) + offset], Rd(value)),
            Op::Store8 => asm!(self; mov [Rq(base) + offset], Rb(value)),
            _ => asm!(self; mov [Rq(base) + offset], Rq(value)),
        }
    }

    /// Two words that are side by side take one store.
    pub(super) fn store_empty(&mut self, ins: &Ins) {
        let base = self.fetch(ins.args[0]);
        let first = self
            .immediate(ins.args[1])
            .expect("the offset is a constant");
        asm!(self
            ; mov eax, layout::EMPTY as i32
            ; movq xmm15, rax
            ; punpcklqdq xmm15, xmm15
        );
        let mut words = ins.imm.cast_unsigned();
        while words != 0 {
            let word = words.trailing_zeros();
            let offset = first + ITEM_SIZE * word as i32;
            if words >> word & 0b11 == 0b11 {
                asm!(self; movups [Rq(base) + offset], xmm15);
            } else {
                asm!(self; mov [Rq(base) + offset], rax);
            }
            words &= !(0b11 << word);
        }
    }
}

/// Arrays.
impl Emitter<'_> {
    fn item_address(&mut self, ins: &Ins) -> ItemAddress {
        let base = self.fetch(ins.args[0]);
        let first = ins.imm as i32;
        let constant = self.immediate(ins.args[1]);
        match constant.and_then(|index| index.checked_mul(ITEM_SIZE)?.checked_add(first)) {
            Some(offset) => ItemAddress {
                base,
                index: None,
                offset,
            },
            None => ItemAddress {
                base,
                index: Some(self.fetch(ins.args[1])),
                offset: first,
            },
        }
    }

    pub(super) fn load_item(&mut self, ins: &Ins) {
        let ItemAddress {
            base,
            index,
            offset,
        } = self.item_address(ins);
        let dst = self.define_over(ins.args[0]);
        match index {
            Some(index) => asm!(self; mov Rq(dst), [Rq(base) + Rq(index) * 8 + offset]),
            None => asm!(self; mov Rq(dst), [Rq(base) + offset]),
        }
    }

    pub(super) fn store_item(&mut self, ins: &Ins) {
        let ItemAddress {
            base,
            index,
            offset,
        } = self.item_address(ins);
        let value = self.peek(ins.last_arg());
        match index {
            Some(index) => asm!(self; mov [Rq(base) + Rq(index) * 8 + offset], Rq(value)),
            None => asm!(self; mov [Rq(base) + offset], Rq(value)),
        }
    }

    pub(super) fn load_packed(&mut self, ins: &Ins) {
        let base = self.fetch(ins.args[0]);
        let index = self.fetch(ins.args[1]);
        let dst = self.define();
        match (ins.width().bytes, ins.width().is_signed) {
            _ if is_sse(dst) => asm!(self; movsd Rx(sse(dst)), QWORD [Rq(base) + Rq(index) * 8]),
            (1, false) => asm!(self; movzx Rd(dst), BYTE [Rq(base) + Rq(index)]),
            (1, true) => asm!(self; movsx Rq(dst), BYTE [Rq(base) + Rq(index)]),
            (2, false) => asm!(self; movzx Rd(dst), WORD [Rq(base) + Rq(index) * 2]),
            (2, true) => asm!(self; movsx Rq(dst), WORD [Rq(base) + Rq(index) * 2]),
            (4, false) => asm!(self; mov Rd(dst), [Rq(base) + Rq(index) * 4]),
            (4, true) => asm!(self; movsxd Rq(dst), DWORD [Rq(base) + Rq(index) * 4]),
            _ => asm!(self; mov Rq(dst), [Rq(base) + Rq(index) * 8]),
        }
    }

    pub(super) fn store_packed(&mut self, ins: &Ins) {
        let base = self.fetch(ins.args[0]);
        let index = self.fetch(ins.args[1]);
        let value = self.fetch(ins.last_arg());
        match ins.width().bytes {
            _ if is_sse(value) => {
                asm!(self; movsd QWORD [Rq(base) + Rq(index) * 8], Rx(sse(value)))
            }
            1 => asm!(self; mov [Rq(base) + Rq(index)], Rb(value)),
            2 => asm!(self; mov [Rq(base) + Rq(index) * 2], Rw(value)),
            4 => asm!(self; mov [Rq(base) + Rq(index) * 4], Rd(value)),
            _ => asm!(self; mov [Rq(base) + Rq(index) * 8], Rq(value)),
        }
    }
}

/// The lives of objects.
impl Emitter<'_> {
    /// Pops a cell from its size's free list.
    pub(super) fn allocate(&mut self, ins: &Ins) {
        let allocation = ins.allocation();
        let dst = self.define();
        let has_cell = self.new_label();
        let refill = self.slow_call(SlowCall {
            function: helpers::allocate as *const (),
            first: Location::Constant(allocation.size.into()),
            second: None,
            result: Some(dst),
            done: has_cell,
        });
        self.load_address(RAX, layout::free_list(allocation.size as usize));
        asm!(self
            ; mov Rq(dst), [rax]
            ; test Rq(dst), Rq(dst)
            ; jz =>refill
            ; mov rcx, [Rq(dst) + NEXT_FREE_OFFSET]
            ; mov [rax], rcx
            ; =>has_cell
            ; mov rax, QWORD allocation.header()
            ; mov [Rq(dst)], rax
        );
    }

    pub(super) fn allocate_items(&mut self, ins: &Ins) {
        let size = Location::Constant(ins.allocation().size.into());
        self.call_for_word(helpers::allocate_items as *const (), size, None);
    }

    pub(super) fn new_generator(&mut self, ins: &Ins) {
        let function = Location::Register(self.fetch(ins.args[0]));
        let thread = Location::Register(RBX);
        self.call_for_word(helpers::new_generator as *const (), function, Some(thread));
    }

    pub(super) fn make_room(&mut self, ins: &Ins) {
        let list = self.fetch(ins.args[0]);
        let way_out = self.way_out(ins);
        let done = self.new_label();
        let at_risk = self.at_risk(AfterCall::MayExit);
        let grow = self.out_of_line(move |this| {
            this.call_container_helper(Op::MakeRoom, list, None, at_risk);
            asm!(this; test rax, rax);
            this.exit_if(Condition::EQUAL, way_out);
            asm!(this; jmp =>done);
        });
        // A list of raw doubles has a negative capacity.
        asm!(self
            ; mov rax, [Rq(list) + layout::LIST_LENGTH_OFFSET]
            ; cmp rax, [Rq(list) + layout::LIST_CAPACITY_OFFSET]
            ; jge =>grow
            ; =>done
        );
    }

    /// `Retain` or `Release`.
    pub(super) fn count(&mut self, ins: &Ins) {
        let object = self.peek(ins.args[0]);
        let done = self.new_label();
        let destroy = (ins.op == Op::Release).then(|| {
            self.slow_call(SlowCall {
                function: helpers::DESTROY as *const (),
                first: Location::Register(object),
                second: None,
                result: None,
                done,
            })
        });
        let change_count = move |this: &mut Self| match destroy {
            Some(destroy) => asm!(this
                ; dec DWORD [Rq(object) + COUNT_OFFSET]
                ; jz =>destroy
            ),
            None => asm!(this; inc DWORD [Rq(object) + COUNT_OFFSET]),
        };

        if ins.has_immediate(MayBeTagged::Mostly) {
            let is_object = self.out_of_line(move |this| {
                change_count(this);
                asm!(this; jmp =>done);
            });
            asm!(self
                ; test Rb(object), POINTER_MASK
                ; jz =>is_object
            );
        } else {
            if ins.has_immediate(MayBeTagged::Yes) {
                asm!(self
                    ; test Rb(object), POINTER_MASK
                    ; jnz =>done
                );
            }
            change_count(self);
        }
        asm!(self; =>done);
    }
}
