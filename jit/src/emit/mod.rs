//! Turns a lowered trace into machine code. Slow paths and exits go after the main line.

macro_rules! asm {
    ($emitter:expr; $($code:tt)*) => { dynasmrt::dynasm!($emitter.ops; .arch x64; $($code)*) };
}

mod arithmetic;
mod links;
mod objects;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};
use links::condition::{EQUAL, NOT_EQUAL};
use minipy_tier2::helpers::{self, MAX_LEAF_ARGUMENTS};
use minipy_tier2::ir::{Ins, Op, Trace, Val};
use minipy_tier2::{ExitLink, Stop, layout};

use crate::exits::{self, Stub};
use crate::registers::{Location, RAX, RCX, RDI, RSI, Registers, SPILL_SLOTS, XMM0};

/// The native frame: a leaf's arguments, registers saved across a call, and spilled values.
pub(crate) const SAVED: i32 = 8 * MAX_LEAF_ARGUMENTS as i32;
pub(crate) const SPILLED: i32 = SAVED + 8 * 32;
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
    /// The address that the code will have.
    base: usize,
    shared: Shared,
    #[expect(clippy::vec_box, reason = "code holds their addresses")]
    stubs: Vec<Box<Stub>>,
    last_exit: Option<links::Exit>,
    starts: Vec<(usize, usize)>,
    /// The head of the loop, and where it expects values.
    head: Option<(DynamicLabel, Vec<(Val, Location)>)>,
}

/// The addresses of the code that all traces use.
#[derive(Clone, Copy)]
pub(crate) struct Shared {
    /// `extern "C" fn(thread, entry) -> Stop`.
    pub enter: usize,
    /// Takes the exit whose stub is in `rax`.
    exit: usize,
    /// Ends the run with `rax`.
    leave: usize,
    pub size: usize,
}

pub(crate) struct Compiled {
    pub code: Vec<u8>,
    #[expect(clippy::vec_box, reason = "code holds their addresses")]
    pub stubs: Vec<Box<Stub>>,
    /// The parent's jumps, each with the address in this code that it is to lead to.
    pub redirections: Vec<(usize, usize)>,
    /// As in [`minipy_tier2::MachineCode`].
    pub starts: Vec<(usize, usize)>,
}

pub(crate) fn shared(enter: usize) -> (Vec<u8>, Shared) {
    let mut ops = VecAssembler::<X64Relocation>::new(0);
    dynasmrt::dynasm!(ops; .arch x64; push rbx; push rbp; push r12; push r13; push r14; push r15; sub rsp, FRAME; mov rbx, rdi; jmp rsi);
    let exit = enter + ops.offset().0;
    for register in 0..XMM0 {
        let offset = SAVED + 8 * i32::from(register);
        dynasmrt::dynasm!(ops; .arch x64; mov [rsp + offset], Rq(register); movsd QWORD [rsp + offset + 8 * i32::from(XMM0)], Rx(register));
    }
    dynasmrt::dynasm!(ops; .arch x64; mov rdi, rax; mov rsi, rsp; mov rax, QWORD exits::gather as *const () as i64; call rax);
    let leave = enter + ops.offset().0;
    dynasmrt::dynasm!(ops; .arch x64; add rsp, FRAME; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx; ret);
    let shared = Shared {
        enter,
        exit,
        leave,
        size: ops.offset().0,
    };
    (ops.finalize().expect("there are no labels"), shared)
}

pub(crate) fn trace(
    trace: &Trace,
    links: &[*const ExitLink],
    ways_in: &[Box<Stub>],
    base: usize,
    shared: Shared,
) -> Option<Compiled> {
    let (ops, registers) = (VecAssembler::new(0), Registers::new(trace));
    let (index, deferred, stubs, last_exit, starts, head) = Default::default();
    let mut emitter = Emitter {
        ops,
        trace,
        links,
        registers,
        index,
        deferred,
        base,
        shared,
        stubs,
        last_exit,
        starts,
        head,
    };
    let redirections = emitter.inherit(ways_in);
    for (index, ins) in trace.code.iter().enumerate() {
        emitter.index = index;
        emitter.starts.push((emitter.address(), index));
        emitter.instruction(ins);
        emitter.registers.finish(index);
    }
    std::mem::take(&mut emitter.deferred)
        .into_iter()
        .for_each(|emit| emit(&mut emitter));
    let code = emitter
        .ops
        .finalize()
        .ok()
        .filter(|_| !emitter.registers.has_overflowed())?;
    Some(Compiled {
        code,
        stubs: emitter.stubs,
        redirections,
        starts: emitter.starts,
    })
}

impl<'a> Emitter<'a> {
    fn instruction(&mut self, ins: &'a Ins) {
        match ins.op {
            Op::Const | Op::Int | Op::Float | Op::Thread => {}
            Op::Input | Op::InputOwned | Op::InputInt | Op::InputFloat => {}
            Op::Loop => self.loop_head(),
            Op::Repeat => self.repeat(ins),
            Op::Poll => {
                let exit = self.exit(ins);
                asm!(self; mov rax, QWORD layout::poll_word() as i64; cmp DWORD [rax], 0);
                self.exit_if(NOT_EQUAL, exit);
            }
            Op::Equal => self.equal(ins),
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
                asm!(self; test rax, rax);
                self.exit_if(EQUAL, exit);
                asm!(self; mov Rq(dst), rax);
            }
            Op::CallFloat => {
                let (dst, args) = (
                    self.define(),
                    [0, 1].map(|index| self.registers.locate(ins.args[index])),
                );
                self.call(
                    ins.imm as usize,
                    &self.registers.at_risk(self.index, false),
                    |this| {
                        [(RAX, args[0]), (RCX, args[1])]
                            .into_iter()
                            .for_each(|(scratch, arg)| this.copy(scratch, arg));
                        asm!(this; movq xmm0, rax; movq xmm1, rcx);
                    },
                );
                self.copy(dst, Location::Register(XMM0 + 15));
            }
            Op::Step => {
                let dst = self.define();
                self.call(
                    helpers::step as *const () as usize,
                    &[],
                    |this| asm!(this; mov rdi, rbx),
                );
                asm!(self; mov Rq(dst), rax; test rax, rax; mov eax, Stop::STEP.0 as i32);
                self.jump_far(&[0x0F, 0x80 | EQUAL], self.shared.leave);
            }
            Op::Jump => {
                const { assert!(Stop::NO_TRACE.0 == 0) };
                let instruction = self.readable(self.registers.locate(ins.args[0]));
                asm!(self; mov rax, [Rq(instruction) + layout::ENTRY_OFFSET]; test rax, rax);
                self.jump_far(&[0x0F, 0x80 | EQUAL], self.shared.leave);
                asm!(self; jmp rax);
            }
            _ => self
                .arithmetic(ins)
                .or_else(|| self.object_operation(ins))
                .expect("the trace is lowered"),
        }
    }

    fn equal(&mut self, ins: &Ins) {
        let (a, b, dst) = (
            self.fetch(ins.args[0]),
            self.fetch(ins.args[1]),
            self.define(),
        );
        let (function, at_risk) = (ins.imm as usize, self.registers.at_risk(self.index, false));
        let done = self.ops.new_dynamic_label();
        let alike = self.out_of_line(move |this| {
            asm!(this; mov Rd(dst), 1; cmp Rq(a), Rq(b); je =>done);
            this.call(
                function,
                &at_risk,
                |this| asm!(this; mov rax, Rq(b); mov Rq(RDI), Rq(a); mov Rq(RSI), rax),
            );
            asm!(this; mov Rq(dst), rax; jmp =>done);
        });
        asm!(self
            ; xor Rd(dst), Rd(dst); mov rax, [Rq(a) + layout::PAYLOAD_OFFSET]
            ; cmp rax, [Rq(b) + layout::PAYLOAD_OFFSET]; je =>alike; =>done);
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
            (None, Location::Constant(bits)) if u32::try_from(bits).is_ok() => {
                asm!(self; mov Rd(dst), bits as i32)
            }
            (None, Location::Constant(bits)) => asm!(self; mov Rq(dst), QWORD bits),
            (Some(dst), Location::Constant(bits)) => {
                asm!(self; mov rax, QWORD bits; movq Rx(dst), rax)
            }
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
        spill
            .into_iter()
            .for_each(|slot| self.store_stack(register, SPILLED + 8 * slot as i32));
        register
    }

    /// The register for the current instruction's result, distinct from those of its arguments.
    fn define(&mut self) -> u8 {
        self.assign(Val(self.index as u32))
    }

    /// Brings a value into a register, and keeps it there for the current instruction.
    fn fetch(&mut self, val: Val) -> u8 {
        let location = self.registers.locate(val);
        let register = if let Location::Register(register) = location {
            register
        } else {
            self.assign(val)
        };
        self.registers.pin(register);
        self.copy(register, location);
        register
    }

    fn immediate(&self, val: Val) -> Option<i32> {
        self.trace.known(val)?.try_into().ok()
    }

    /// Calls a function, saving `at_risk` around it. Its result is in `rax` or `xmm15`.
    fn call(&mut self, function: usize, at_risk: &[u8], pass_arguments: impl FnOnce(&mut Self)) {
        at_risk
            .iter()
            .for_each(|&register| self.store_stack(register, SAVED + 8 * i32::from(register)));
        pass_arguments(self);
        asm!(self; mov rax, QWORD function as i64; call rax; movaps xmm15, xmm0);
        at_risk
            .iter()
            .for_each(|&register| self.load_stack(register, SAVED + 8 * i32::from(register)));
    }

    /// A label for code that is emitted after the main line.
    fn out_of_line(&mut self, emit: impl FnOnce(&mut Self) + 'a) -> DynamicLabel {
        let (label, index) = (self.ops.new_dynamic_label(), self.index);
        self.deferred.push(Box::new(move |this| {
            this.starts.push((this.address(), index));
            asm!(this; =>label);
            emit(this);
        }));
        label
    }
}
