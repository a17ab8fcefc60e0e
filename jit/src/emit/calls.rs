//! Calls of Rust functions, by the System V ABI.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use minipy_tier2::helpers;
use minipy_tier2::ir::{Ins, Op};
use minipy_tier2::layout::PAYLOAD_OFFSET;

use super::Emitter;
use crate::allocator::AfterCall;
use crate::machine::{
    Condition, Location, RAX, RCX, RDI, Register, RegisterSet, XMM15, argument_offset, save_offset,
};

/// The opcode of a call by a 32-bit distance.
const CALL: [u8; 1] = [0xE8];

/// A call that is made only on a slow path, of a function of one or two words.
pub(super) struct SlowCall {
    pub function: *const (),
    pub first: Location,
    pub second: Option<Location>,
    /// The register that is to have its result.
    pub result: Option<Register>,
    /// Where to go on afterwards.
    pub done: DynamicLabel,
}

impl Emitter<'_> {
    pub(super) fn at_risk(&self, after: AfterCall) -> RegisterSet {
        self.allocator.at_risk(self.current, after)
    }

    /// Calls a function, saving `at_risk` around it. Its result is in `rax` and `rdx`, or in `xmm15`.
    pub(super) fn call(
        &mut self,
        function: usize,
        at_risk: RegisterSet,
        pass_arguments: impl FnOnce(&mut Self),
    ) {
        for register in at_risk.iter() {
            self.store_stack(register, save_offset(register));
        }
        pass_arguments(self);
        self.load_address(RAX, function);
        asm!(self
            ; call rax
            ; movaps xmm15, xmm0
        );
        for register in at_risk.iter() {
            self.load_stack(register, save_offset(register));
        }
    }

    /// Gives the label to jump to for the call.
    pub(super) fn slow_call(&mut self, call: SlowCall) -> DynamicLabel {
        let at_risk = self.at_risk(AfterCall::GoesOn);
        self.out_of_line(move |this| {
            this.call(call.function as usize, at_risk, |this| {
                this.pass_words(call.first, call.second);
            });
            if let Some(result) = call.result {
                this.copy_register(result, RAX);
            }
            asm!(this; jmp =>call.done);
        })
    }

    /// Calls a function of one or two words, which gives the current instruction's result.
    pub(super) fn call_for_word(
        &mut self,
        function: *const (),
        first: Location,
        second: Option<Location>,
    ) {
        self.vacate(AfterCall::GoesOn);
        self.call(function as usize, RegisterSet::default(), |this| {
            this.pass_words(first, second)
        });
        let dst = self.define();
        self.copy_register(dst, RAX);
    }

    /// Either word may be in the register that the other is passed in.
    fn pass_words(&mut self, first: Location, second: Option<Location>) {
        let Some(second) = second else {
            return self.copy(RDI, first);
        };
        self.copy(RAX, second);
        self.copy(RDI, first);
        asm!(self; mov rsi, rax);
    }

    /// Either double may be in the register that the other is passed in.
    pub(super) fn pass_doubles(&mut self, first: Location, second: Location) {
        self.copy(RAX, first);
        self.copy(RCX, second);
        asm!(self
            ; movq xmm0, rax
            ; movq xmm1, rcx
        );
    }

    /// Calls the [`helpers::ContainerHelper`] of an operation.
    pub(super) fn call_container_helper(
        &mut self,
        op: Op,
        container: Register,
        hash: Option<Register>,
        at_risk: RegisterSet,
    ) {
        self.call(helpers::of_container(op) as usize, at_risk, |this| {
            this.pass_words(Location::Register(container), hash.map(Location::Register));
            asm!(this; mov rdx, rbx);
        });
    }

    /// Before a call in the main line, puts what it would destroy on the stack. That stays there until
    /// it is needed, which is often not before the next call.
    fn vacate(&mut self, after: AfterCall) {
        for spill in self.allocator.vacate(self.current, after) {
            self.spill(spill);
        }
    }

    pub(super) fn call_leaf(&mut self, ins: &Ins) {
        for (index, &arg) in ins.args.iter().enumerate() {
            let arg = self.peek(arg);
            self.store_stack(arg, argument_offset(index));
        }
        self.vacate(AfterCall::MayExit);
        self.call(ins.imm as usize, RegisterSet::default(), |this| {
            asm!(this
                ; mov rdi, rbx
                ; mov rsi, rsp
                ; mov edx, ins.args.len() as i32
            );
        });

        let way_out = self.way_out(ins);
        asm!(self; test rax, rax);
        self.exit_if(Condition::EQUAL, way_out);
        let dst = self.define();
        self.copy_register(dst, RAX);
    }

    pub(super) fn call_float(&mut self, ins: &Ins) {
        let x = self.allocator.locate(ins.args[0]);
        let y = self.allocator.locate(ins.args[1]);
        self.vacate(AfterCall::GoesOn);
        self.call(ins.imm as usize, RegisterSet::default(), |this| {
            this.pass_doubles(x, y)
        });
        let dst = self.define();
        self.copy_register(dst, XMM15);
    }

    /// No value lives across a step, so nothing is saved.
    pub(super) fn step(&mut self) {
        let dst = self.define();
        self.jump_far(&CALL, self.shared.step);
        asm!(self; mov Rq(dst), rax);
    }

    /// Most unequal objects differ in their first fields, so only that test is in the main line.
    pub(super) fn equal(&mut self, ins: &Ins) {
        let a = self.fetch(ins.args[0]);
        let b = self.fetch(ins.args[1]);
        let dst = self.define();
        let done = self.new_label();

        let function = ins.imm as usize;
        let at_risk = self.at_risk(AfterCall::GoesOn);
        let alike = self.out_of_line(move |this| {
            asm!(this
                ; mov Rd(dst), 1
                ; cmp Rq(a), Rq(b)
                ; je =>done
            );
            this.call(function, at_risk, |this| {
                this.pass_words(Location::Register(a), Some(Location::Register(b)));
            });
            asm!(this
                ; mov Rq(dst), rax
                ; jmp =>done
            );
        });
        asm!(self
            ; xor Rd(dst), Rd(dst)
            ; mov rax, [Rq(a) + PAYLOAD_OFFSET]
            ; cmp rax, [Rq(b) + PAYLOAD_OFFSET]
            ; je =>alike
            ; =>done
        );
    }
}
