//! The ways into and out of a trace, and around its loop.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use minipy_tier2::ir::{Ins, Val};
use minipy_tier2::{Stop, layout};

use super::Emitter;
use super::moves::Move;
use crate::arena::{DISTANCE_SIZE, Redirection};
use crate::machine::{Condition, Location};
use crate::stubs::Stub;

/// The opcode of a jump by a 32-bit distance.
pub(super) const JMP: [u8; 1] = [0xE9];

/// A stub that guards can jump to.
#[derive(Clone, Copy)]
pub(super) struct WayOut {
    /// Among the emitter's stubs.
    index: usize,
    label: DynamicLabel,
}

pub(super) struct LoopHead {
    label: DynamicLabel,
    /// Where each turn starts with its values.
    expected: Vec<(Val, Location)>,
}

/// Leaving.
impl Emitter<'_> {
    /// The way out for this instruction. Ask after its registers have been assigned.
    pub(super) fn way_out(&mut self, ins: &Ins) -> WayOut {
        let exit = ins.exit.expect("the trace is well formed") as usize;
        let link = self.links[exit].addr();
        let locate = |&val: &Val| match self.trace.known(val) {
            Some(bits) => Location::Constant(bits),
            None => self.allocator.locate(val),
        };
        let locations = self.trace.exits[exit].values.iter().map(locate).collect();
        if let Some(last) = self.last_way_out
            && self.stubs[last.index].link == link
            && self.stubs[last.index].locations == locations
        {
            return last;
        }

        let stub = Box::new(Stub {
            link,
            locations,
            jump_ends: Default::default(),
            countdown: Default::default(),
        });
        let address = &raw const *stub as i64;
        let way_out = WayOut {
            index: self.stubs.len(),
            label: self.out_of_line(move |this| {
                asm!(this; mov rax, QWORD address);
                this.jump_far(&JMP, this.shared.exit);
            }),
        };
        self.stubs.push(stub);
        self.last_way_out = Some(way_out);
        way_out
    }

    /// Gives the address of the count.
    pub(super) fn start_countdown(&mut self, way_out: WayOut, count: i64) -> usize {
        let countdown = &self.stubs[way_out.index].countdown;
        countdown.set(count);
        countdown.as_ptr().addr()
    }

    pub(super) fn exit_if(&mut self, condition: Condition, way_out: WayOut) {
        self.jump_if(condition, way_out.label);
        self.note_jump(way_out);
    }

    pub(super) fn leave(&mut self, ins: &Ins) {
        let way_out = self.way_out(ins);
        asm!(self; jmp =>way_out.label);
        self.note_jump(way_out);
    }

    /// The jump that has just been emitted is to be redirected when the exit gets a side trace.
    fn note_jump(&mut self, way_out: WayOut) {
        let jump_end = self.address();
        self.stubs[way_out.index].jump_ends.push(jump_end);
    }

    /// Ends the run with `rax`, under a condition.
    pub(super) fn stop_if(&mut self, condition: Condition) {
        self.jump_far(&condition.jump_opcode(), self.shared.leave);
    }

    /// Jumps to code that is already in the arena.
    pub(super) fn jump_far(&mut self, opcode: &[u8], target: usize) {
        self.ops.extend(opcode);
        let jump_end = self.address() + DISTANCE_SIZE;
        self.ops.push_i32(target.wrapping_sub(jump_end) as i32);
    }

    pub(super) fn jump(&mut self, ins: &Ins) {
        // A missing entry is then the very thing to stop with.
        const { assert!(Stop::NO_TRACE.0 == 0) };

        let instruction = self.peek(ins.args[0]);
        asm!(self
            ; mov rax, [Rq(instruction) + layout::ENTRY_OFFSET]
            ; test rax, rax
        );
        self.stop_if(Condition::EQUAL);
        asm!(self; jmp rax);
    }
}

/// Entering a side trace.
impl Emitter<'_> {
    /// Starts with the inputs where the last of the exit's stubs has them. The others move them there
    /// first. Gives the new target of each jump to the exit.
    pub(super) fn enter_from(&mut self, ways_in: &[Box<Stub>]) -> Vec<Redirection> {
        let mut redirections = Vec::new();
        let Some((main, others)) = ways_in.split_last() else {
            self.entrance = self.allocator.place_inputs();
            return redirections;
        };

        let start = self.new_label();
        for stub in others {
            redirections.extend(self.redirect_here(stub));
            let pairs = main.locations.iter().zip(&stub.locations);
            self.shuffle(pairs.map(|(&to, &from)| Move { to, from }).collect());
            asm!(self; jmp =>start);
        }
        redirections.extend(self.redirect_here(main));
        asm!(self; =>start);
        self.receive_inputs(&main.locations);
        redirections
    }

    fn redirect_here<'s>(&self, stub: &'s Stub) -> impl Iterator<Item = Redirection> + use<'s> {
        let target = self.address();
        stub.jump_ends
            .iter()
            .map(move |&jump_end| Redirection { jump_end, target })
    }

    /// An input stays where it is, unless it is a constant or another input is there already.
    fn receive_inputs(&mut self, locations: &[Location]) {
        let mut settled = Vec::new();
        let mut homeless = Vec::new();
        for (input, ins) in self.trace.instructions() {
            if !ins.op.is_input() {
                continue;
            }
            let location = locations[ins.imm as usize];
            if self.allocator.claim(input, location) {
                settled.push((input, location));
            } else {
                homeless.push((input, location));
            }
        }

        for (input, location) in homeless {
            let dst = self.assign(input);
            // Finding it a register may have moved its twin.
            let from = match settled.iter().find(|(_, other)| *other == location) {
                Some(&(twin, _)) => self.allocator.locate(twin),
                None => location,
            };
            self.copy(dst, from);
            self.allocator.unpin_all();
        }
    }
}

/// The loop.
impl Emitter<'_> {
    pub(super) fn start_loop(&mut self) {
        for spill in self.allocator.make_headroom() {
            self.spill(spill);
        }
        let label = self.new_label();
        asm!(self
            ; .align 16
            ; =>label
        );
        self.loop_head = Some(LoopHead {
            label,
            expected: self.allocator.snapshot(),
        });
    }

    pub(super) fn repeat(&mut self, ins: &Ins) {
        let head = self.loop_head.take().expect("the trace is well formed");
        let mut moves = Vec::new();
        for (val, to) in head.expected {
            let next = match self.trace.carries().position(|carry| carry == val) {
                Some(variable) => ins.args[variable],
                None => val,
            };
            let from = self.allocator.locate(next);
            moves.push(Move { to, from });
        }
        self.shuffle(moves);
        asm!(self; jmp =>head.label);
    }
}
