//! Exits: noting how to re-create what is virtual, should a guard fail.

use super::{Evaluator, Knowledge};
use crate::ir::{Exit, Op, Part, Snapshot, Val};

/// What each snapshot of a trace is put together in.
#[derive(Default)]
pub(super) struct Room {
    parts: Vec<Part>,
    bytes: Vec<u8>,
    /// The values of the recording that have been written, by their numbers in the snapshot.
    written: Vec<Val>,
}

impl Evaluator<'_> {
    /// The exit to the start of the current bytecode instruction.
    pub(super) fn exit(&mut self) -> u32 {
        if let Some(exit) = self.exit {
            return exit;
        }
        let exit = self.take_snapshot();
        let index = self.out.exits.len() as u32;
        self.out.exits.push(exit);
        self.exit = Some(index);
        index
    }

    pub(super) fn take_snapshot(&mut self) -> Exit {
        let mut room = std::mem::take(&mut self.snapshot_room);
        room.parts.clear();
        room.written.clear();
        let mut writer = Writer {
            evaluator: self,
            room: &mut room,
            passed: Vec::new(),
        };
        writer.real_frame();
        writer.virtual_frames();

        let exit = Exit {
            values: writer.passed,
            owned: Vec::new(),
            snapshot: Snapshot::new(self.position, &room.parts, &mut room.bytes),
        };
        self.snapshot_room = room;
        exit
    }
}

struct Writer<'a> {
    evaluator: &'a Evaluator<'a>,
    room: &'a mut Room,
    /// The residual values that the snapshot takes as inputs.
    passed: Vec<Val>,
}

impl Writer<'_> {
    fn push(&mut self, part: Part) {
        self.room.parts.push(part);
    }

    fn real_frame(&mut self) {
        for stale in self.evaluator.stale_registers() {
            let Some(value) = stale.value else {
                self.push(Part::Dead(stale.reg));
                continue;
            };
            self.push(if stale.needs_release {
                Part::Overwritten(stale.reg)
            } else {
                Part::Register(stale.reg)
            });
            self.value(value);
        }
    }

    fn virtual_frames(&mut self) {
        for frame in &self.evaluator.frames {
            self.push(Part::Frame(frame.call));
            self.value(frame.function.value);
            for (&reg, held) in &frame.registers {
                self.push(Part::Register(reg));
                self.value(held.value);
            }
        }
    }

    /// Each value is written once, so that what was one object still is.
    fn value(&mut self, val: Val) {
        let evaluator = self.evaluator;
        if let Some(bits) = evaluator.known(val) {
            return self.push(Part::Constant(evaluator.type_of(val), bits));
        }
        if let Some(number) = self.room.written.iter().position(|&other| other == val) {
            return self.push(Part::Again(number));
        }

        self.room.written.push(val);
        match &evaluator.knowledge[val.index()] {
            &Knowledge::Dynamic(residual) => {
                self.push(Part::Input(evaluator.out.type_of(residual)));
                self.passed.push(residual);
            }
            &Knowledge::Boxed(boxing, number) => {
                self.push(Part::Boxed(boxing));
                self.value(number);
            }
            &Knowledge::Wide { low, high } => {
                self.push(Part::Boxed(Op::BoxWide));
                self.value(low);
                self.value(high);
            }
            Knowledge::Object(object) => {
                self.push(Part::Object(object.allocation, object.fields.len()));
                for &(field, held) in object.fields.values() {
                    self.push(Part::Field(field));
                    self.value(held.value);
                }
            }
            Knowledge::Static | Knowledge::Alias(_) => unreachable!("no place holds an alias"),
        }
    }
}
