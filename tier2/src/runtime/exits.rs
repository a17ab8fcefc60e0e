//! What is kept for each exit of a compiled trace.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use minipy_vm::Thread;

use crate::ir::{Exit, Ins, Op, Trace};
use crate::{ExitLink, Passes, interpreter, optimize};

#[repr(C)]
pub(super) struct ExitState {
    pub link: ExitLink,
    pub heat: Cell<u16>,
    /// How many earlier versions of this bytecode instruction have been tried on the way here.
    pub version: u32,
    /// Shared by all the exits under one root trace.
    pub side_traces: Rc<Cell<u32>>,
    resume: Rc<Trace>,
    owned: Vec<bool>,
    restorer: OnceCell<Trace>,
}

impl ExitState {
    pub fn new(exit: &Exit, heat: u16, side_traces: &Rc<Cell<u32>>, parent: Option<&Self>) -> Self {
        let (link, restorer) = Default::default();
        let state = Self {
            link,
            heat: Cell::new(heat),
            version: 0,
            side_traces: side_traces.clone(),
            resume: exit.resume.clone(),
            owned: exit.owned.clone(),
            restorer,
        };
        let retried = parent.filter(|parent| parent.position() == state.position());
        Self { version: retried.map_or(1, |parent| parent.version + 1), ..state }
    }

    /// The address of the bytecode instruction to go on at, or zero if the frame already says.
    pub fn position(&self) -> usize {
        self.resume.code.last().map_or(0, |at| at.imm as usize)
    }

    /// The start of a trace from here, and how many frames are inlined at its end.
    pub fn side_trace_prefix(&self) -> (Trace, usize) {
        let mut prefix = Trace::clone(&self.resume);
        let mut unclaimed = self.owned.clone();
        for input in prefix.code.iter_mut().filter(|ins| ins.op == Op::Input) {
            if std::mem::take(&mut unclaimed[input.imm as usize]) {
                input.op = Op::InputOwned;
            }
        }
        // The rest are passed only to be released.
        prefix.code.extend(
            (0..)
                .zip(unclaimed)
                .filter(|(_, is_owned)| *is_owned)
                .map(|(index, _)| Ins::new(Op::InputOwned, &[], index)),
        );
        let inlined = prefix.code.iter().filter(|ins| ins.op == Op::PushFrame).count();
        (prefix, inlined)
    }

    /// Brings the frames up to date, directly after the exit was taken.
    pub fn restore(&self, thread: &mut Thread) {
        let restorer = self.restorer.get_or_init(|| {
            let (mut trace, _) = self.side_trace_prefix();
            trace.emit(Op::Sync, &[], self.position());
            let nowhere = trace.int(0);
            trace.emit(Op::Jump, &[nowhere], 0);
            optimize::insert_counts(&optimize::optimize(&trace, Passes::SPECIALIZE | Passes::PEEL))
        });
        // SAFETY: the exit has just written its values, and the restorer has no guards.
        unsafe { interpreter::execute(restorer, std::ptr::from_mut(thread) as usize) };
    }
}
