//! Going to a version, by a jump or by a call, and returning from one.
//!
//! A callee works in the same native frame as its caller. So the caller keeps its values in its record
//! on the [`pending`] stack, and the address to return to is moved there too. It is pushed again just
//! before the `ret`, which keeps the processor's prediction of returns right.

use dynasmrt::{DynasmApi, DynasmLabelApi};
use minipy_tier2::ir::{Ins, Val};
use minipy_tier2::pending;

use super::Emitter;
use super::links::JMP;
use super::moves::Move;
use crate::machine::{Location, RAX, Register, is_sse, spill_offset, sse};

const WORD: i32 = size_of::<u64>() as i32;

/// Where a version expects each of its inputs, by their numbers. It may have no use for some.
pub type Entrance = Box<[Option<Location>]>;

impl Emitter<'_> {
    pub(super) fn enter(&mut self, ins: &Ins) {
        let entry = self.pass_inputs(ins);
        self.jump_far(&JMP, entry);
    }

    /// Gives the address of the version. It leaves `rdx` alone.
    fn pass_inputs(&mut self, ins: &Ins) -> usize {
        let (entry, entrance) = match ins.imm as usize {
            0 => (self.base, &self.entrance),
            entry => (entry, &self.entrances[&entry]),
        };
        let mut moves = Vec::new();
        for (&arg, &to) in ins.args.iter().zip(entrance) {
            let from = self.allocator.locate(arg);
            moves.extend(to.map(|to| Move { to, from }));
        }
        self.shuffle(moves);
        entry
    }

    pub(super) fn call_version(&mut self, ins: &Ins) {
        let exit = ins.exit.expect("the trace is well formed") as usize;
        let survivors = self.allocator.survivors(self.current);
        let mut saved = self.trace.exits[exit].values.clone();
        for &survivor in &survivors {
            if !saved.contains(&survivor) {
                saved.push(survivor);
            }
        }
        // The header comes first, and the address to return to last.
        let words = saved.len() + 2;
        let size = WORD * words as i32;
        self.is_too_large |= words > pending::MAX_RECORD_WORDS;

        self.find_top_record(size);
        let header = pending::header(self.links[exit], words);
        asm!(self
            ; mov rax, QWORD header.cast_signed()
            ; mov [rdx], rax
        );
        for (offset, &val) in (WORD..).step_by(WORD as usize).zip(&saved) {
            let word = self.peek(val);
            asm!(self; mov [rdx + offset], Rq(word));
        }

        let entry = self.pass_inputs(ins);
        let start_callee = self.out_of_line(move |this| {
            asm!(this; pop QWORD [rdx + size - WORD]);
            this.jump_far(&JMP, entry);
        });
        asm!(self
            ; call =>start_callee
            ; mov rcx, QWORD pending::height_address() as i64
            ; sub QWORD [rcx], size
        );
        self.reload(&survivors, &saved, -size);
        let dst = self.define();
        self.copy_register(dst, RAX);
    }

    /// Leaves in `rdx` the address at which the records end, and then adds to their height.
    fn find_top_record(&mut self, growth: i32) {
        asm!(self
            ; mov rcx, QWORD pending::height_address() as i64
            ; mov rdx, QWORD pending::bottom_address() as i64
            ; add rdx, [rcx]
        );
        if growth != 0 {
            asm!(self; add QWORD [rcx], growth);
        }
    }

    /// The record starts at `rdx + start`. It leaves `rax` alone.
    fn reload(&mut self, survivors: &[Val], saved: &[Val], start: i32) {
        self.allocator.keep_only(survivors);
        for &val in survivors {
            let position = saved.iter().position(|&other| other == val);
            let offset = start + WORD * (1 + position.expect("it has been saved") as i32);
            match self.allocator.locate(val) {
                Location::Register(register) => self.load_from_record(register, offset),
                Location::Spilled(slot) => asm!(self
                    ; mov rcx, [rdx + offset]
                    ; mov [rsp + spill_offset(slot)], rcx
                ),
                Location::Constant(_) => {}
            }
        }
    }

    fn load_from_record(&mut self, register: Register, offset: i32) {
        if is_sse(register) {
            asm!(self; movsd Rx(sse(register)), QWORD [rdx + offset]);
        } else {
            asm!(self; mov Rq(register), [rdx + offset]);
        }
    }

    /// The caller finds the result in `rax`, and the end of its record in `rdx`.
    pub(super) fn return_to_caller(&mut self, ins: &Ins) {
        self.copy(RAX, self.allocator.locate(ins.args[0]));
        self.find_top_record(0);
        asm!(self
            ; push QWORD [rdx - WORD]
            ; ret
        );
    }
}
