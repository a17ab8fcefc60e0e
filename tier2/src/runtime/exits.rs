//! What is kept for each exit of a compiled trace.

use std::cell::Cell;
use std::rc::Rc;

use minipy_vm::Thread;

use crate::ir::{Exit, Op, PackedTrace, Trace};
use crate::{ExitLink, Passes, interpreter, optimize};

#[repr(C)]
pub(super) struct ExitState {
    pub link: ExitLink,
    pub heat: Cell<u16>,
    /// How many earlier versions of this bytecode instruction have been tried on the way here.
    pub version: u32,
    /// Shared by all the exits under one root trace.
    pub side_traces: Rc<Cell<u32>>,
    /// The address of the bytecode instruction to go on at, or zero if the frame already says.
    pub position: usize,
    /// To its next needless failure, in that stress mode.
    pub countdown: Cell<i64>,
    prefix: PackedTrace,
    restorer: Cell<Option<PackedTrace>>,
}

impl ExitState {
    pub fn new(exit: &Exit, heat: u16, side_traces: &Rc<Cell<u32>>, parent: Option<&Self>) -> Self {
        let position = exit.position();
        Self {
            link: ExitLink::default(),
            heat: Cell::new(heat),
            version: parent
                .filter(|parent| parent.position == position)
                .map_or(1, |parent| parent.version + 1),
            side_traces: side_traces.clone(),
            position,
            countdown: Cell::new(0),
            prefix: PackedTrace::new(&exit.continuation()),
            restorer: Cell::new(None),
        }
    }

    /// The start of a trace from here, and how many frames are inlined at its end.
    pub fn side_trace_prefix(&self) -> (Trace, usize) {
        let prefix = self.prefix.unpack();
        let inlined = prefix
            .code
            .iter()
            .filter(|ins| ins.op == Op::PushFrame)
            .count();
        (prefix, inlined)
    }

    /// Brings the frames up to date, directly after the exit was taken.
    pub fn restore(&self, thread: &mut Thread) {
        let packed = self.restorer.take().unwrap_or_else(|| {
            let (mut trace, _) = self.side_trace_prefix();
            trace.emit(Op::Sync, &[], self.position);
            let nowhere = trace.int(0);
            trace.emit(Op::Jump, &[nowhere], 0);
            PackedTrace::new(&optimize::insert_counts(&optimize::optimize(
                &trace,
                Passes::SPECIALIZE | Passes::PEEL,
            )))
        });
        let restorer = packed.unpack();
        // An exit that has become hot is about to get a side trace.
        self.restorer
            .set(Some(packed).filter(|_| self.heat.get() > 0));
        // SAFETY: the exit has just written its values, and the restorer has no guards.
        unsafe { interpreter::execute(&restorer, std::ptr::from_mut(thread) as usize) };
    }
}
