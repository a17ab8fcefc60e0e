//! Random loops of IR, through each choice of passes and each back end, against a model.
//!
//! The model stands in for tier 1: it takes over at an exit, and hands back at the next turn. However
//! the work is shared, the registers must end the same, with the same counts and nothing leaked.

mod generate;
mod model;

use std::ops::Range;
use std::rc::Rc;

use generate::{Program, index_at, position};
use minipy_jit::X86Backend;
use minipy_tier2::ir::{Exit, Op, Trace, Val};
use minipy_tier2::optimize::{insert_counts, optimize};
use minipy_tier2::{
    Backend, Continuation, Entry, ExitLink, Interpreter, NOWHERE, Passes, Stop, TRANSFER,
};
use minipy_vm::interp::Frame;
use minipy_vm::{Thread, heap};
use model::TestFrame;

const WORD: usize = size_of::<usize>();

/// One run of a program, from its first turn to its last.
struct Run<'a> {
    program: &'a Program,
    backend: &'a dyn Backend,
    skip: Passes,
    exits: Vec<(Rc<ExitLink>, Exit)>,
    /// Each with the links of its exits.
    traces: Vec<(Entry, Vec<*const ExitLink>)>,
    /// How many instructions were left to the model.
    interpreted: usize,
}

impl<'a> Run<'a> {
    fn new(program: &'a Program, backend: &'a dyn Backend, skip: Passes) -> Self {
        Self {
            program,
            backend,
            skip,
            exits: Vec::new(),
            traces: Vec::new(),
            interpreted: 0,
        }
    }

    /// Compiles `prefix`, then these instructions of the program, and then a stop at instruction `next`.
    fn compile(
        &mut self,
        prefix: Trace,
        instructions: Range<usize>,
        next: usize,
        parent: Option<&ExitLink>,
    ) -> Entry {
        let is_whole_turn = instructions == (0..self.program.instructions.len());
        let skip = if is_whole_turn {
            self.skip
        } else {
            self.skip | Passes::PEEL
        };

        let mut trace = prefix;
        for instruction in &self.program.instructions[instructions] {
            let shift = trace.code.len();
            for ins in &instruction.code {
                trace.push(ins.renaming(|arg| Val::at(arg.index() + shift)));
            }
        }
        trace.emit_with(Op::Sync, &[], position(next));
        let nowhere = trace.address(NOWHERE.as_ptr().addr());
        trace.emit(Op::Jump, &[nowhere]);

        let lowered = insert_counts(&optimize(&trace, skip, None));
        let mut links = Vec::new();
        for exit in &lowered.exits {
            let link = Rc::new(ExitLink::default());
            links.push(Rc::as_ptr(&link));
            self.exits.push((link, exit.clone()));
        }
        let entry = self.backend.compile(&lowered, &links, parent).unwrap();
        assert!(self.backend.publish());
        self.traces.push((entry, links));
        entry
    }

    /// Restores the frame after an exit, and gives the exit a side trace for the next time.
    fn take_exit(&mut self, link_address: usize, thread: usize) {
        let mut exits = self.exits.iter();
        let (link, exit) = exits
            .find(|(link, _)| link.as_ptr().addr() == link_address)
            .unwrap();
        let link = link.clone();
        let continuation = Continuation::of(exit);
        let prefix = continuation.prefix();
        let index = index_at(exit.position());

        // SAFETY: the exit has just left its values.
        unsafe { continuation.restore(thread, &*TRANSFER) };

        // An instruction that only guards is a branch, which the side trace can go on from.
        let instructions = &self.program.instructions;
        let is_branch = instructions[index].code.last().unwrap().op.may_exit();
        let side_trace = if is_branch {
            self.compile(prefix, index + 1..instructions.len(), 0, Some(&link))
        } else {
            self.compile(prefix, 0..0, index, Some(&link))
        };
        link.set(side_trace.get());
    }

    /// Runs the program with traces, and describes the registers at the end.
    fn finish_compiled(&mut self, thread: &mut Thread) -> String {
        let frame = self.program.first_frame();
        let position_in_frame = &frame.header[Frame::IP_OFFSET / WORD];
        let mut stand_in = [0; size_of::<Thread>() / WORD];
        stand_in[Thread::FRAME_OFFSET / WORD] = &raw const frame as usize;
        let stand_in = stand_in.as_ptr() as usize;

        let root = self.compile(
            Trace::default(),
            0..self.program.instructions.len(),
            0,
            None,
        );
        loop {
            position_in_frame.set(position(0));
            // SAFETY: the traces touch no more of a thread than its frame.
            match unsafe { self.backend.run(root, stand_in) } {
                Stop::NO_TRACE if position_in_frame.get() == position(0) && !frame.has_ended() => {
                    continue;
                }
                Stop::NO_TRACE => {}
                Stop(link) => self.take_exit(link, stand_in),
            }
            if !self.interpret_turn(thread, &frame, index_at(position_in_frame.get())) {
                return frame.describe(thread);
            }
        }
    }

    /// Runs the program in the model alone, and describes the registers at the end.
    fn finish_interpreted(&mut self, thread: &mut Thread) -> String {
        let frame = self.program.first_frame();
        while self.interpret_turn(thread, &frame, 0) {}
        frame.describe(thread)
    }

    /// Runs the rest of a turn in the model. Tells whether the loop goes on.
    fn interpret_turn(&mut self, thread: &mut Thread, frame: &TestFrame, first: usize) -> bool {
        for (index, instruction) in self.program.instructions.iter().enumerate().skip(first) {
            let has_passed = frame.run(thread, instruction).is_some();
            if index == 0 && !has_passed {
                return false;
            }
            self.interpreted += 1;
        }
        true
    }
}

fn live_objects(thread: &mut Thread) -> usize {
    heap::collect(thread);
    heap::objects(|_| true).len()
}

fn describe_case(program: &Program, seed: u64, backend: &str, skip: Passes) -> String {
    let listing: String = program.instructions.iter().map(Trace::to_string).collect();
    let skipped: Vec<_> = skip.iter_names().map(|(name, _)| name).collect();
    format!("seed {seed} on {backend}, without {skipped:?}:\n{listing}")
}

/// Gives the share of the work that traces did, in each of the runs.
fn check(thread: &mut Thread, seed: u64, machine: &X86Backend) -> Vec<f64> {
    let program = Program::new(thread, seed);
    let interpreter = Interpreter::default();
    let mut model = Run::new(&program, &interpreter, Passes::all());
    let expected = model.finish_interpreted(thread);
    let objects = live_objects(thread);

    // Every pass, and then each of the other choices in turn.
    let some_passes = Passes::from_bits_truncate(seed as u8 % Passes::all().bits() + 1);
    let backends: [(&str, &dyn Backend); 2] = [
        ("the IR interpreter", &interpreter),
        ("machine code", machine),
    ];
    let mut shares = Vec::new();
    for (name, backend) in backends {
        for skip in [Passes::empty(), some_passes] {
            let case = || describe_case(&program, seed, name, skip);
            let mut run = Run::new(&program, backend, skip);
            let described = run.finish_compiled(thread);
            for (register, wanted) in described.lines().zip(expected.lines()) {
                assert_eq!(register, wanted, "{}", case());
            }
            assert_eq!(live_objects(thread), objects, "a leak with {}", case());

            shares.push(1.0 - run.interpreted as f64 / model.interpreted as f64);
            for (entry, links) in &run.traces {
                // SAFETY: the run is over.
                unsafe { backend.free(*entry, links) };
            }
        }
    }
    shares
}

/// `RANDOM_IR_SEEDS` asks for a longer run.
#[test]
fn traces_agree_with_the_model() {
    let seeds = std::env::var("RANDOM_IR_SEEDS").map_or(1500, |count| count.parse().unwrap());
    let machine = X86Backend::new().unwrap();
    let shares = minipy_vm::run(|thread| {
        let checks = (0..seeds).flat_map(|seed| check(thread, seed, &machine));
        checks.collect::<Vec<_>>()
    });

    let shares = shares.unwrap();
    let share = shares.iter().sum::<f64>() / shares.len() as f64;
    assert!(share > 0.5, "traces did only {share} of the work");
}
