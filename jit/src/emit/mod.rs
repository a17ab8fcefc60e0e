//! Turns a lowered trace into machine code. Slow paths and exits go after the main line.

macro_rules! asm {
    ($emitter:expr; $($code:tt)*) => { dynasmrt::dynasm!($emitter.ops; .arch x64; $($code)*) };
}

mod arithmetic;
mod objects;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};
use minipy_tier2::helpers::{self, MAX_LEAF_ARGUMENTS};
use minipy_tier2::ir::{Ins, Op, Trace, Val};
use minipy_tier2::{ExitLink, Stop, TRANSFER, layout};

use crate::registers::{Location, RAX, RCX, Registers, SPILL_SLOTS, XMM0};

/// The native frame: a leaf's arguments, registers saved across a call, and spilled values.
const SAVED: i32 = 8 * MAX_LEAF_ARGUMENTS as i32;
const SPILLED: i32 = SAVED + 8 * 32;
/// With the return address and six pushes, this keeps the stack aligned for calls.
const FRAME: i32 = ((SPILLED as usize + 8 * SPILL_SLOTS).next_multiple_of(16) + 8) as i32;

type Deferred<'a> = Box<dyn FnOnce(&mut Emitter<'a>) + 'a>;

struct Emitter<'a> {
    ops: VecAssembler<X64Relocation>,
    trace: &'a Trace,
    links: &'a [*const ExitLink],
    registers: Registers<'a>,
    /// The instruction being emitted.
    index: usize,
    deferred: Vec<Deferred<'a>>,
    /// The last exit that got a stub, with where its values were.
    last_exit: Option<(u32, Vec<Location>, DynamicLabel)>,
    /// Ends the run with `rax`.
    leave: DynamicLabel,
}

/// `extern "C" fn(thread, entry) -> Stop`.
pub(crate) fn prologue() -> Vec<u8> {
    let mut ops = VecAssembler::<X64Relocation>::new(0);
    dynasmrt::dynasm!(ops; .arch x64; push rbx; push rbp; push r12; push r13; push r14; push r15; sub rsp, FRAME; mov rbx, rdi; jmp rsi);
    ops.finalize().expect("there are no labels")
}

pub(crate) fn trace(trace: &Trace, links: &[*const ExitLink]) -> Option<Vec<u8>> {
    let mut ops = VecAssembler::new(0);
    let leave = ops.new_dynamic_label();
    let mut emitter = Emitter {
        ops,
        trace,
        links,
        registers: Registers::new(trace),
        index: 0,
        deferred: Vec::new(),
        last_exit: None,
        leave,
    };
    for (index, ins) in trace.code.iter().enumerate() {
        emitter.index = index;
        emitter.instruction(ins);
        emitter.registers.finish(index);
    }
    asm!(emitter; =>leave; add rsp, FRAME; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx; ret);
    std::mem::take(&mut emitter.deferred).into_iter().for_each(|emit| emit(&mut emitter));
    emitter.ops.finalize().ok().filter(|_| !emitter.registers.has_overflowed())
}

impl<'a> Emitter<'a> {
    fn instruction(&mut self, ins: &'a Ins) {
        match ins.op {
            Op::Const | Op::Int | Op::Float | Op::Thread => {}
            Op::Input | Op::InputOwned | Op::InputInt | Op::InputFloat => {
                let dst = self.define();
                asm!(self; mov rax, QWORD TRANSFER[ins.imm as usize].as_ptr() as i64; mov rax, [rax]);
                self.copy(dst, Location::Register(RAX));
            }
            Op::CallQuery | Op::CallLeaf => {
                let dst = self.define();
                let exit = self.exit(ins);
                for (offset, &arg) in (0..).step_by(8).zip(&ins.args) {
                    let arg = self.readable(self.registers.locate(arg));
                    asm!(self; mov [rsp + offset], Rq(arg));
                }
                self.call(
                    ins.imm as usize,
                    &self.registers.at_risk(self.index, true),
                    |this| asm!(this; mov rdi, rbx; mov rsi, rsp; mov edx, ins.args.len() as i32),
                );
                asm!(self; test rax, rax; jz =>exit; mov Rq(dst), rax);
            }
            Op::CallFloat => {
                let (dst, args) = (self.define(), [0, 1].map(|index| self.registers.locate(ins.args[index])));
                self.call(ins.imm as usize, &self.registers.at_risk(self.index, false), |this| {
                    [(RAX, args[0]), (RCX, args[1])].into_iter().for_each(|(scratch, arg)| this.copy(scratch, arg));
                    asm!(this; movq xmm0, rax; movq xmm1, rcx);
                });
                self.copy(dst, Location::Register(XMM0 + 15));
            }
            Op::Step => {
                let (dst, leave) = (self.define(), self.leave);
                self.call(helpers::step as *const () as usize, &[], |this| asm!(this; mov rdi, rbx));
                asm!(self; mov Rq(dst), rax; test rax, rax; mov eax, Stop::STEP.0 as i32; jz =>leave);
            }
            Op::Jump => {
                const { assert!(Stop::NO_TRACE.0 == 0) };
                let (instruction, leave) = (self.readable(self.registers.locate(ins.args[0])), self.leave);
                asm!(self; mov rax, [Rq(instruction) + layout::ENTRY_OFFSET]; test rax, rax; jz =>leave; jmp rax);
            }
            _ => self.arithmetic(ins).or_else(|| self.object_operation(ins)).expect("the trace is lowered"),
        }
    }

    /// Moves bits into a register of either class, leaving the flags alone. May use `rax`.
    fn copy(&mut self, dst: u8, from: Location) {
        match (dst.checked_sub(XMM0), from) {
            (_, Location::Register(src)) if src == dst => {}
            (None, Location::Register(src)) if src < XMM0 => asm!(self; mov Rq(dst), Rq(src)),
            (None, Location::Register(src)) => asm!(self; movq Rq(dst), Rx(src - XMM0)),
            (Some(dst), Location::Register(src)) if src < XMM0 => asm!(self; movq Rx(dst), Rq(src)),
            (Some(dst), Location::Register(src)) => asm!(self; movaps Rx(dst), Rx(src - XMM0)),
            (_, Location::Spilled(slot)) => self.load_stack(dst, SPILLED + 8 * slot as i32),
            (None, Location::Constant(bits)) if u32::try_from(bits).is_ok() => asm!(self; mov Rd(dst), bits as i32),
            (None, Location::Constant(bits)) => asm!(self; mov Rq(dst), QWORD bits),
            (Some(dst), Location::Constant(bits)) => asm!(self; mov rax, QWORD bits; movq Rx(dst), rax),
        }
    }

    fn load_stack(&mut self, register: u8, offset: i32) {
        if register < XMM0 {
            asm!(self; mov Rq(register), [rsp + offset])
        } else {
            asm!(self; movsd Rx(register - XMM0), QWORD [rsp + offset])
        }
    }

    fn store_stack(&mut self, register: u8, offset: i32) {
        if register < XMM0 {
            asm!(self; mov [rsp + offset], Rq(register))
        } else {
            asm!(self; movsd QWORD [rsp + offset], Rx(register - XMM0))
        }
    }

    /// A general register with these bits: their own, or else `rax`.
    fn readable(&mut self, location: Location) -> u8 {
        let register = match location {
            Location::Register(register) if register < XMM0 => register,
            _ => RAX,
        };
        self.copy(register, location);
        register
    }

    fn assign(&mut self, val: Val) -> u8 {
        let (register, spill) = self.registers.assign(val);
        spill.into_iter().for_each(|slot| self.store_stack(register, SPILLED + 8 * slot as i32));
        register
    }

    /// The register for the current instruction's result, distinct from those of its arguments.
    fn define(&mut self) -> u8 {
        self.assign(Val(self.index as u32))
    }

    /// Brings a value into a register, and keeps it there for the current instruction.
    fn fetch(&mut self, val: Val) -> u8 {
        let location = self.registers.locate(val);
        let register = if let Location::Register(register) = location { register } else { self.assign(val) };
        self.registers.pin(register);
        self.copy(register, location);
        register
    }

    fn immediate(&self, val: Val) -> Option<i32> {
        self.trace.known(val)?.try_into().ok()
    }

    /// Calls a function, saving `at_risk` around it. Its result is in `rax` or `xmm15`.
    fn call(&mut self, function: usize, at_risk: &[u8], pass_arguments: impl FnOnce(&mut Self)) {
        at_risk.iter().for_each(|&register| self.store_stack(register, SAVED + 8 * i32::from(register)));
        pass_arguments(self);
        asm!(self; mov rax, QWORD function as i64; call rax; movaps xmm15, xmm0);
        at_risk.iter().for_each(|&register| self.load_stack(register, SAVED + 8 * i32::from(register)));
    }

    /// A label for code that is emitted after the main line.
    fn out_of_line(&mut self, emit: impl FnOnce(&mut Self) + 'a) -> DynamicLabel {
        let label = self.ops.new_dynamic_label();
        self.deferred.push(Box::new(move |this| {
            asm!(this; =>label);
            emit(this);
        }));
        label
    }

    /// Where to jump for this instruction's exit. Ask after its registers have been assigned.
    fn exit(&mut self, ins: &Ins) -> DynamicLabel {
        let exit = ins.exit.expect("the verifier checks that it has one");
        let locations: Vec<_> =
            self.trace.exits[exit as usize].values.iter().map(|&val| self.registers.locate(val)).collect();
        if let Some((.., label)) =
            self.last_exit.as_ref().filter(|(last, places, _)| *last == exit && *places == locations)
        {
            return *label;
        }
        let (values, link, leave) = (locations.clone(), self.links[exit as usize], self.leave);
        let label = self.out_of_line(move |this| {
            asm!(this; mov rcx, QWORD TRANSFER.as_ptr() as i64);
            for (offset, location) in (0..).step_by(8).zip(values) {
                let value = this.readable(location);
                asm!(this; mov [rcx + offset], Rq(value));
            }
            asm!(this; mov rax, QWORD link as i64; mov rcx, [rax]; test rcx, rcx; jz =>leave; jmp rcx);
        });
        self.last_exit = Some((exit, locations, label));
        label
    }
}
