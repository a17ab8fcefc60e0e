//! Random loops of IR, through each choice of passes and each back end, against a model.
//!
//! The model stands in for tier 1: it takes over at an exit, and hands back at the next turn. However
//! the work is shared, the registers must end the same, with the same counts and nothing leaked.

mod generate;
mod model;

use std::cell::Cell;

use generate::Program;
use minipy_jit::X86Backend;
use minipy_tier2::ir::{Exit, Ins, Op, Trace, Val};
use minipy_tier2::optimize::{insert_counts, optimize};
use minipy_tier2::{Backend, Entry, ExitLink, Interpreter, Passes, Stop};
use minipy_vm::interp::{Frame, Quick};
use minipy_vm::{Thread, heap};

/// A bytecode instruction without a trace. Jumping to it stops the run.
static NOWHERE: [usize; size_of::<Quick>() / 8] = [0; _];

struct Run<'a> {
    program: &'a Program,
    backend: &'a dyn Backend,
    skip: Passes,
    exits: Vec<(Box<ExitLink>, Exit)>,
    /// How many instructions were left to the model.
    interpreted: usize,
}

impl Run<'_> {
    /// Compiles `trace`, then the program's instructions from `first` on, then a jump to `next`.
    fn compile(
        &mut self,
        mut trace: Trace,
        first: usize,
        next: usize,
        parent: Option<&ExitLink>,
    ) -> Entry {
        for instruction in &self.program.instructions[first..] {
            let shift = trace.code.len() as u32;
            let moved = |ins: &Ins| ins.renaming(|arg| Val(arg.0 + shift));
            trace.code.extend(instruction.code.iter().map(moved));
        }
        let nowhere = trace.int(NOWHERE.as_ptr() as i64);
        trace.emit(Op::Sync, &[], next + 1);
        trace.emit(Op::Jump, &[nowhere], 0);
        let lowered = insert_counts(&optimize(
            &trace,
            if first > 0 {
                self.skip | Passes::PEEL
            } else {
                self.skip
            },
        ));
        let known = self.exits.len();
        self.exits.extend(
            lowered
                .exits
                .iter()
                .map(|exit| (Box::default(), exit.clone())),
        );
        let links: Vec<_> = self.exits[known..]
            .iter()
            .map(|(link, _)| &raw const **link)
            .collect();
        self.backend.compile(&lowered, &links, parent).unwrap()
    }

    /// Restores the frame after an exit, and gives the exit a side trace for the next time.
    fn take_exit(&mut self, link: usize, thread: usize) {
        let (link, exit) = self
            .exits
            .iter()
            .find(|(known, _)| known.as_ptr() as usize == link)
            .unwrap();
        let (link, prefix, index) = (&raw const **link, exit.continuation(), exit.position() - 1);
        let (end, interpreter) = (self.program.instructions.len(), Interpreter::default());
        let mut restoring = Run {
            backend: &interpreter,
            exits: Vec::new(),
            ..*self
        };
        // SAFETY: the exit has just left its values, and `exits` keeps the link.
        let link = unsafe {
            interpreter.run(restoring.compile(prefix.clone(), end, index, None), thread);
            &*link
        };
        // An instruction that only guards is a branch, which the side trace can go on from.
        let is_branch = self.program.instructions[index]
            .code
            .last()
            .unwrap()
            .op
            .may_exit();
        let (first, next) = if is_branch {
            (index + 1, 0)
        } else {
            (end, index)
        };
        link.set(self.compile(prefix, first, next, Some(link)).get());
    }

    /// Describes the registers at the end.
    fn finish(&mut self, thread: &mut Thread, is_compiled: bool) -> String {
        let (frame, instructions) = (self.program.first_frame(), &self.program.instructions);
        let mut stand_in = [0; size_of::<Thread>() / 8];
        stand_in[Thread::FRAME_OFFSET / 8] = &raw const frame as usize;
        let (stand_in, position): (_, &Cell<_>) = (
            stand_in.as_ptr() as usize,
            &frame.header[Frame::IP_OFFSET / 8],
        );
        let root = is_compiled.then(|| self.compile(Trace::default(), 0, 0, None));
        position.set(1);
        loop {
            // SAFETY: the traces touch no more of a thread than its frame.
            match root.map(|root| unsafe { self.backend.run(root, stand_in) }) {
                Some(Stop::NO_TRACE) if position.get() == 1 && !frame.has_ended() => continue,
                Some(Stop::NO_TRACE) | None => {}
                Some(Stop(link)) => self.take_exit(link, stand_in),
            }
            for (index, instruction) in instructions
                .iter()
                .enumerate()
                .skip(position.replace(1) - 1)
            {
                if frame.run(thread, instruction).is_none() && index == 0 {
                    return frame.describe(thread);
                }
                self.interpreted += 1;
            }
        }
    }
}

fn live_objects(thread: &mut Thread) -> usize {
    heap::collect(thread);
    heap::objects(|_| true).len()
}

/// Gives the share of the work that traces did.
fn check(thread: &mut Thread, seed: u64, machine: &X86Backend) -> f64 {
    let (program, interpreter) = (Program::new(thread, seed), Interpreter::default());
    let run = |backend, skip| Run {
        program: &program,
        backend,
        skip,
        exits: Vec::new(),
        interpreted: 0,
    };
    let mut model = run(&interpreter as &dyn Backend, Passes::all());
    let (expected, objects) = (model.finish(thread, false), live_objects(thread));
    let choices = [
        Passes::empty(),
        Passes::from_bits_truncate(seed as u8 % 7 + 1),
    ];
    let mut share = 0.0;
    for (name, backend) in [
        ("the IR interpreter", &interpreter as &dyn Backend),
        ("machine code", machine),
    ] {
        for skip in choices {
            let mut compiled = run(backend, skip);
            let described = compiled.finish(thread, true);
            let context = || {
                let listing: String = program.instructions.iter().map(Trace::to_string).collect();
                let skipped: Vec<_> = skip.iter_names().map(|(name, _)| name).collect();
                format!("seed {seed} on {name}, without {skipped:?}:\n{listing}")
            };
            assert_eq!(
                described
                    .lines()
                    .zip(expected.lines())
                    .find(|(a, b)| a != b),
                None,
                "{}",
                context()
            );
            assert_eq!(live_objects(thread), objects, "a leak with {}", context());
            share += (1.0 - compiled.interpreted as f64 / model.interpreted as f64) / 4.0;
            // SAFETY: the run is over.
            unsafe { backend.clear() };
        }
    }
    share
}

/// `RANDOM_IR_SEEDS` asks for a longer run.
#[test]
fn traces_agree_with_the_model() {
    let seeds = std::env::var("RANDOM_IR_SEEDS").map_or(1500, |count| count.parse().unwrap());
    let machine = X86Backend::new().unwrap();
    let share = minipy_vm::run(|thread| {
        (0..seeds)
            .map(|seed| check(thread, seed, &machine))
            .sum::<f64>()
    });
    let share = share.unwrap() / seeds as f64;
    assert!(share > 0.5, "traces did only {share} of the work");
}
