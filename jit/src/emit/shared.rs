//! The code that all traces use, to start a run and to end one.

use dynasmrt::{DynasmApi, DynasmLabelApi, dynasm};
use minipy_tier2::{Stop, helpers, layout};

use super::Assembler;
use crate::machine::{BIAS_OFFSET, FRAME_SIZE, XMM0, save_offset};
use crate::stubs;

#[derive(Clone, Copy)]
pub struct SharedCode {
    /// `extern "C" fn(thread, entry) -> Stop`.
    pub enter: usize,
    /// Takes the exit whose stub is in `rax`.
    pub(super) exit: usize,
    /// Ends the run with `rax`.
    pub(super) leave: usize,
    /// Is called for a step. If that stops the run, it does not return to the trace, which may be gone.
    pub(super) step: usize,
}

impl SharedCode {
    /// The code, and its addresses once it is put at `base`.
    pub fn assemble(base: usize) -> (Vec<u8>, Self) {
        let mut ops = Assembler::new(0);
        dynasm!(ops
            ; .arch x64
            ; push rbx
            ; push rbp
            ; push r12
            ; push r13
            ; push r14
            ; push r15
            ; sub rsp, FRAME_SIZE
            ; mov rbx, rdi
            ; mov rax, QWORD layout::DOUBLE_BIAS.cast_signed()
            ; mov [rsp + BIAS_OFFSET], rax
            ; jmp rsi
        );

        let exit = base + ops.offset().0;
        for number in 0..XMM0 {
            dynasm!(ops
                ; .arch x64
                ; mov [rsp + save_offset(number)], Rq(number)
                ; movsd QWORD [rsp + save_offset(XMM0 + number)], Rx(number)
            );
        }
        dynasm!(ops
            ; .arch x64
            ; mov rdi, rax
            ; mov rsi, rsp
            ; mov rax, QWORD stubs::gather as *const () as i64
            ; call rax
        );

        let leave = base + ops.offset().0;
        dynasm!(ops
            ; .arch x64
            ; ->leave:
            ; add rsp, FRAME_SIZE
            ; pop r15
            ; pop r14
            ; pop r13
            ; pop r12
            ; pop rbp
            ; pop rbx
            ; ret
        );

        let step = base + ops.offset().0;
        dynasm!(ops
            ; .arch x64
            // A second word keeps the stack aligned.
            ; push rax
            ; mov rdi, rbx
            ; mov rax, QWORD helpers::step as *const () as i64
            ; call rax
            ; pop rcx
            ; test rax, rax
            ; jz >stop
            ; ret
            ; stop:
            ; pop rcx
            ; mov eax, Stop::STEP.0 as i32
            ; jmp ->leave
        );

        let code = ops.finalize().expect("each label is defined");
        let shared = Self {
            enter: base,
            exit,
            leave,
            step,
        };
        (code, shared)
    }
}
