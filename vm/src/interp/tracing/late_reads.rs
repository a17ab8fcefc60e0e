//! Keeps the value of an operand when `f_locals` changes the variable that it came from.
//!
//! In `t + f()`, the addition reads `t` from its register only after the call. If `f` writes to `t`
//! through `f_locals`, the old value is kept here, and threads run in the tracing loop until the
//! addition has had it. So no fast path and no trace pays for this.

use minipy_compiler::bytecode::{LateRead, Reg};

use super::hooks::refresh;
use crate::Late;
use crate::interp::{Flow, Frame, step};
use crate::prelude::*;

struct Kept {
    frame: Ref<FrameObject>,
    read: LateRead,
    value: Value,
}

static KEPT: Late<Vec<Kept>> = Late::new();

pub(super) fn are_pending() -> bool {
    !KEPT.borrow().is_empty()
}

/// Call before a variable is written from outside its frame.
pub(crate) fn keep_operands(thread: &mut Thread, object: &Obj<FrameObject>, name: &Text) {
    let Some(frame) = object.live_frame() else {
        return;
    };
    let body = frame.unit().code.body();
    let index = frame.index() as u32;
    // A hook hears of an instruction before it runs. Any other code runs from within one.
    let is_before = object.progress().shown_line().is_some();
    let begun = index + u32::from(!is_before);
    for &read in body.late_reads.get() {
        let is_held = read.since < begun && begun <= read.used_by;
        let is_kept = KEPT
            .borrow()
            .iter()
            .any(|kept| kept.frame.is(object) && kept.read == read);
        if is_held
            && !is_kept
            && name == &*body.locals[usize::from(read.local)].name
            && let Some(value) = frame.register(read.local).filled()
        {
            KEPT.borrow_mut().push(Kept {
                frame: object.to_ref(),
                read,
                value,
            });
        }
    }
    if are_pending() {
        refresh(thread);
    }
}

/// Runs the frame's next instruction, with the old values of any of its operands in their registers.
pub(super) fn step_with_kept(thread: &mut Thread, frame: Frame) -> PyResult<Flow> {
    let object = FrameObject::of(frame);
    let dst = frame.instr().dst();
    let mut newer: Vec<(Reg, Value)> = Vec::new();
    for kept in take_due(&object, frame.index() as u32) {
        let register = frame.register(kept.read.local);
        newer.push((kept.read.local, register.get()));
        register.set(kept.value);
    }
    refresh(thread);

    let flow = step(thread);
    if let Some(frame) = object.live_frame() {
        for (reg, value) in newer.into_iter().rev() {
            if dst != Some(reg) {
                frame.register(reg).set(value);
            }
        }
    }
    flow
}

/// Takes the values for this instruction, and drops those that no instruction will now read.
fn take_due(object: &Obj<FrameObject>, index: u32) -> Vec<Kept> {
    let is_over = |kept: &mut Kept| {
        let is_waiting = (kept.read.since..kept.read.used_by).contains(&index);
        kept.frame.live_frame().is_none() || kept.frame.is(object) && !is_waiting
    };
    let mut over: Vec<_> = KEPT.borrow_mut().extract_if(.., is_over).collect();
    over.retain(|kept| kept.frame.is(object) && kept.read.used_by == index);
    over
}
