//! The ways into and out of a trace, and around its loop.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use minipy_tier2::ir::{Ins, Val};

use super::{Emitter, SPILLED};
use crate::exits::Stub;
use crate::registers::{Location, RCX};

/// A stub that is being jumped to: its index, and its code.
#[derive(Clone, Copy)]
pub(super) struct Exit(usize, DynamicLabel);

/// x86 condition codes. Flipping the lowest bit negates one.
pub(super) mod condition {
    pub const OVERFLOW: u8 = 0x0;
    pub const BELOW: u8 = 0x2;
    pub const NOT_BELOW: u8 = 0x3;
    pub const EQUAL: u8 = 0x4;
    pub const NOT_EQUAL: u8 = 0x5;
    pub const ABOVE: u8 = 0x7;
    pub const LESS: u8 = 0xC;
    pub const NOT_GREATER: u8 = 0xE;
}

impl Emitter<'_> {
    pub(super) fn address(&self) -> usize {
        self.base + self.ops.offset().0
    }

    /// Jumps to code that is already in the arena.
    pub(super) fn jump_far(&mut self, opcode: &[u8], target: usize) {
        self.ops.extend(opcode);
        self.ops
            .push_i32(target.wrapping_sub(self.address() + 4) as i32);
    }

    /// The way out for this instruction. Ask after its registers have been assigned.
    pub(super) fn exit(&mut self, ins: &Ins) -> Exit {
        let exit = ins.exit.expect("the verifier checks that it has one") as usize;
        let locate = |&val| {
            self.trace
                .known(val)
                .map_or_else(|| self.registers.locate(val), Location::Constant)
        };
        let (link, locations) = (
            self.links[exit] as usize,
            self.trace.exits[exit].values.iter().map(locate).collect(),
        );
        let is_same = |last: &Exit| {
            (self.stubs[last.0].link, &self.stubs[last.0].locations) == (link, &locations)
        };
        if let Some(last) = self.last_exit.filter(is_same) {
            return last;
        }
        let stub = Box::new(Stub {
            link,
            locations,
            jumps: Default::default(),
        });
        let address = &raw const *stub as i64;
        self.stubs.push(stub);
        let label = self.out_of_line(move |this| {
            asm!(this; mov rax, QWORD address);
            this.jump_far(&[0xE9], this.shared.exit);
        });
        *self.last_exit.insert(Exit(self.stubs.len() - 1, label))
    }

    pub(super) fn exit_if(&mut self, condition: u8, Exit(stub, label): Exit) {
        macro_rules! jump {
            ($($code:literal $jump:ident)*) => {
                match condition { $($code => asm!(self; $jump =>label),)* _ => unreachable!("no other is used") }
            };
        }
        jump!(0x0 jo 0x2 jb 0x3 jae 0x4 je 0x5 jne 0x6 jbe 0x7 ja 0xC jl 0xD jge 0xE jle 0xF jg);
        let end = self.address();
        self.stubs[stub].jumps.push(end);
    }

    /// Starts a side trace with its inputs where the last of the exit's stubs has them. The others
    /// move them there first. Gives the new target of each jump to the exit.
    pub(super) fn inherit(&mut self, ways_in: &[Box<Stub>]) -> Vec<(usize, usize)> {
        let Some(main) = ways_in.last() else {
            return Vec::new();
        };
        let (start, mut redirections) = (self.ops.new_dynamic_label(), Vec::new());
        for (number, stub) in (1..).zip(ways_in) {
            redirections.extend(stub.jumps.iter().map(|&jump| (jump, self.address())));
            if number < ways_in.len() {
                self.shuffle(
                    main.locations
                        .iter()
                        .copied()
                        .zip(stub.locations.iter().copied())
                        .collect(),
                );
                asm!(self; jmp =>start);
            }
        }
        asm!(self; =>start);
        let inputs = (0..)
            .zip(&self.trace.code)
            .filter(|(_, ins)| ins.op.is_input());
        let (claimed, repeated): (Vec<_>, Vec<_>) = inputs
            .map(|(index, ins)| (Val(index), main.locations[ins.imm as usize]))
            .partition(|&(val, location)| self.registers.claim(val, location));
        for (val, location) in repeated {
            let dst = self.assign(val);
            let twin = claimed.iter().find(|(_, other)| *other == location);
            self.copy(
                dst,
                twin.map_or(location, |&(twin, _)| self.registers.locate(twin)),
            );
            self.registers.unpin_all();
        }
        redirections
    }

    pub(super) fn loop_head(&mut self) {
        for (register, slot) in self.registers.make_headroom() {
            self.store_stack(register, SPILLED + 8 * slot as i32);
        }
        let label = self.ops.new_dynamic_label();
        asm!(self; .align 16; =>label);
        self.head = Some((label, self.registers.snapshot()));
    }

    pub(super) fn repeat(&mut self, ins: &Ins) {
        let (label, expected) = self
            .head
            .take()
            .expect("the verifier checks that there is a loop");
        let next = |val| {
            self.trace
                .carries()
                .position(|carry| carry == val)
                .map_or(val, |index| ins.args[index])
        };
        self.shuffle(
            expected
                .into_iter()
                .map(|(val, place)| (place, self.registers.locate(next(val))))
                .collect(),
        );
        asm!(self; jmp =>label);
    }

    /// Makes these moves, each a destination and a source, as if all at once.
    fn shuffle(&mut self, mut moves: Vec<(Location, Location)>) {
        moves.retain(|(to, from)| to != from);
        while !moves.is_empty() {
            let Some(ready) = moves
                .iter()
                .position(|(to, _)| moves.iter().all(|(_, from)| from != to))
            else {
                // Only cycles are left.
                let freed = moves[0].0;
                self.copy(RCX, freed);
                moves
                    .iter_mut()
                    .filter(|(_, from)| *from == freed)
                    .for_each(|it| it.1 = Location::Register(RCX));
                continue;
            };
            match moves.swap_remove(ready) {
                (Location::Register(register), from) => self.copy(register, from),
                (Location::Spilled(slot), from) => {
                    let register = self.readable(from);
                    self.store_stack(register, SPILLED + 8 * slot as i32);
                }
                (Location::Constant(_), _) => {}
            }
        }
    }
}
