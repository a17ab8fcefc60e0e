//! Telling the heap's ledger which lines its allocations come from.

use hashbrown::HashMap;

use super::hooks::refresh;
use crate::Late;
use crate::heap::ledger;
use crate::interp::Frame;
use crate::prelude::*;

/// The file and the line of each frame, from the innermost outward.
pub type Origin = Vec<(TextBuf, i64)>;

#[derive(Default)]
struct Origins {
    frame_limit: usize,
    /// How the ledger knows each.
    numbers: HashMap<Origin, u32>,
    /// The addresses of the frame and the code that were last noted, and the line.
    last: (usize, usize, i64),
}

static ORIGINS: Late<Origins> = Late::new();

pub fn start_tracing_allocations(thread: &mut Thread, frame_limit: usize) {
    ORIGINS.borrow_mut().frame_limit = frame_limit;
    ledger::set_origin(number_of(present_origin(thread, frame_limit)));
    ledger::open();
    refresh(thread);
}

pub fn stop_tracing_allocations(thread: &mut Thread) {
    ledger::close();
    ORIGINS.take();
    refresh(thread);
}

/// All so far, each with its number. Call it off the record.
pub fn origins() -> Vec<(u32, Origin)> {
    let origins = ORIGINS.borrow();
    let numbered = origins.numbers.iter();
    Vec::from_iter(numbered.map(|(origin, &number)| (number, origin.clone())))
}

fn present_origin(thread: &Thread, frame_limit: usize) -> Origin {
    let describe = |frame: Frame| {
        let unit = frame.unit();
        (unit.filename.as_text().to_owned(), unit.line(frame.index()))
    };
    let frames = thread.visible_frames().take(frame_limit);
    frames.map(describe).collect()
}

fn number_of(origin: Origin) -> u32 {
    let numbers = &mut ORIGINS.borrow_mut().numbers;
    let next = numbers.len() as u32;
    *numbers.entry(origin).or_insert(next)
}

/// Call before each instruction, while the ledger is open.
pub(super) fn note_position(thread: &Thread, frame: Frame) {
    ledger::off_the_record(|| {
        let unit = frame.unit();
        let position = (
            std::ptr::from_ref(&*frame).addr(),
            unit.address(),
            unit.line(frame.index()),
        );
        let last = std::mem::replace(&mut ORIGINS.borrow_mut().last, position);
        if position != last {
            let frame_limit = ORIGINS.borrow().frame_limit;
            ledger::set_origin(number_of(present_origin(thread, frame_limit)));
        }
    });
}
