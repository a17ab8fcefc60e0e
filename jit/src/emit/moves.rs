//! Bringing values into registers, and moving them between registers and the stack.

use dynasmrt::DynasmApi;
use minipy_tier2::ir::{Ins, Type, Val};

use super::Emitter;
use crate::allocator::Spill;
use crate::machine::{Location, RAX, RCX, Register, is_sse, spill_offset, sse};

/// The second operand of an instruction.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    Immediate(i32),
    Register(Register),
}

#[derive(Clone, Copy)]
pub(super) struct Move {
    pub to: Location,
    pub from: Location,
}

impl Emitter<'_> {
    pub(super) fn assign(&mut self, val: Val) -> Register {
        let (register, spill) = self.allocator.assign(val);
        if let Some(spill) = spill {
            self.spill(spill);
        }
        register
    }

    pub(super) fn spill(&mut self, Spill { register, slot }: Spill) {
        self.store_stack(register, spill_offset(slot));
    }

    /// The register for the current instruction's result, distinct from those of its fetched arguments.
    pub(super) fn define(&mut self) -> Register {
        self.assign(self.current)
    }

    /// As [`Self::define`], but it is the register of this argument, if nothing needs that any more.
    pub(super) fn define_over(&mut self, arg: Val) -> Register {
        let is_float = |val| self.trace.type_of(val) == Type::Float;
        if is_float(arg) == is_float(self.current)
            && let Some(register) = self.allocator.take_over(self.current, arg)
        {
            return register;
        }
        self.define()
    }

    /// Brings a value into a register, and keeps it there for the current instruction.
    pub(super) fn fetch(&mut self, val: Val) -> Register {
        let location = self.allocator.locate(val);
        let register = match location {
            Location::Register(register) => register,
            _ => self.assign(val),
        };
        self.allocator.pin(register);
        self.copy(register, location);
        register
    }

    /// The result's register, holding the first argument.
    pub(super) fn copy_of_first(&mut self, ins: &Ins) -> Register {
        let first = self.fetch(ins.args[0]);
        // An exit may still need the original.
        if ins.exit.is_none()
            && let Some(register) = self.allocator.take_over(self.current, ins.args[0])
        {
            return register;
        }
        let dst = self.define();
        self.copy(dst, Location::Register(first));
        dst
    }

    /// A constant that fits in an instruction.
    pub(super) fn immediate(&self, val: Val) -> Option<i32> {
        self.trace.known(val)?.try_into().ok()
    }

    pub(super) fn operand(&mut self, val: Val) -> Operand {
        match self.immediate(val) {
            Some(immediate) => Operand::Immediate(immediate),
            None => Operand::Register(self.fetch(val)),
        }
    }

    /// A general register with the value's bits, for one use. It takes no register from the allocator.
    pub(super) fn peek(&mut self, val: Val) -> Register {
        self.readable(self.allocator.locate(val))
    }

    /// A general register with these bits: their own, or else `rax`.
    fn readable(&mut self, location: Location) -> Register {
        let register = match location {
            Location::Register(register) if !is_sse(register) => register,
            _ => RAX,
        };
        self.copy(register, location);
        register
    }

    /// Moves bits into a register of either class, leaving the flags alone. May use `rax`.
    pub(super) fn copy(&mut self, dst: Register, from: Location) {
        match from {
            Location::Register(src) => self.copy_register(dst, src),
            Location::Spilled(slot) => self.load_stack(dst, spill_offset(slot)),
            Location::Constant(bits) if is_sse(dst) => asm!(self
                ; mov rax, QWORD bits
                ; movq Rx(sse(dst)), rax
            ),
            // Writing the low half clears the high one, in fewer bytes.
            Location::Constant(bits) if u32::try_from(bits).is_ok() => {
                asm!(self; mov Rd(dst), bits as i32)
            }
            Location::Constant(bits) => asm!(self; mov Rq(dst), QWORD bits),
        }
    }

    /// One in the executable takes half as many bytes as any other.
    pub(super) fn load_address(&mut self, dst: Register, address: usize) {
        self.copy(dst, Location::Constant(address as i64));
    }

    pub(super) fn copy_register(&mut self, dst: Register, src: Register) {
        if dst == src {
            return;
        }
        match (is_sse(dst), is_sse(src)) {
            (false, false) => asm!(self; mov Rq(dst), Rq(src)),
            (false, true) => asm!(self; movq Rq(dst), Rx(sse(src))),
            (true, false) => asm!(self; movq Rx(sse(dst)), Rq(src)),
            (true, true) => asm!(self; movaps Rx(sse(dst)), Rx(sse(src))),
        }
    }

    pub(super) fn load_stack(&mut self, register: Register, offset: i32) {
        if is_sse(register) {
            asm!(self; movsd Rx(sse(register)), QWORD [rsp + offset]);
        } else {
            asm!(self; mov Rq(register), [rsp + offset]);
        }
    }

    pub(super) fn store_stack(&mut self, register: Register, offset: i32) {
        if is_sse(register) {
            asm!(self; movsd QWORD [rsp + offset], Rx(sse(register)));
        } else {
            asm!(self; mov [rsp + offset], Rq(register));
        }
    }

    /// Makes these moves as if all at once.
    pub(super) fn shuffle(&mut self, mut moves: Vec<Move>) {
        moves.retain(|pending| pending.to != pending.from);
        while !moves.is_empty() {
            let is_read = |location| moves.iter().any(|pending| pending.from == location);
            match moves.iter().position(|pending| !is_read(pending.to)) {
                Some(ready) => self.make_move(moves.swap_remove(ready)),
                None => self.break_cycle(&mut moves),
            }
        }
    }

    /// Every destination is still to be read, so one is set aside in `rcx`.
    fn break_cycle(&mut self, moves: &mut [Move]) {
        let freed = moves[0].to;
        self.copy(RCX, freed);
        for pending in moves {
            if pending.from == freed {
                pending.from = Location::Register(RCX);
            }
        }
    }

    fn make_move(&mut self, Move { to, from }: Move) {
        match to {
            Location::Register(register) => self.copy(register, from),
            Location::Spilled(slot) => {
                let register = self.readable(from);
                self.spill(Spill { register, slot });
            }
            Location::Constant(_) => {}
        }
    }
}
