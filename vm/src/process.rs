//! Starting the runtime, and checking its counts when the program has ended.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::heap::release::FINALIZER_QUEUE;
use crate::heap::{self, Miscount};
use crate::prelude::*;
use crate::runtime::{crash, lock, signals};

/// The main thread has this much native stack, and as much again for frames.
const MAIN_STACK: usize = 256 << 20;
const ROOM_TO_START: usize = 8 << 20;

/// Starts the runtime and runs `main` in it. A process can do this once.
pub fn run<R>(main: impl FnOnce(&mut Thread) -> R) -> std::io::Result<R> {
    static STARTED: AtomicBool = AtomicBool::new(false);
    assert!(!STARTED.swap(true, Relaxed), "a process has one runtime");
    crash::install_handlers();
    let stack = heap::share_of_address_space(MAIN_STACK);
    let frames = Thread::reserve_frames(stack)?;
    // Failing to get the native stack, or the first objects, would be a crash, and not an error.
    drop(Thread::reserve_frames(stack + ROOM_TO_START)?);
    Ok(Thread::enter(frames, |thread| {
        thread.is_main = true;
        make_core_classes();
        main(thread)
    }))
}

/// Checks that every count balances. The error lists the faults by class. No Python code can run after this.
///
/// A count that is too low shows at once. To see one that is too high, everything that can hide a
/// reference from the collector must go first, so this takes the heap apart.
pub fn audit(thread: &mut Thread) -> Result<(), String> {
    check_counts(thread, Miscount::TooLow)?;
    // A daemon thread's frames still hold their values.
    if lock::innermost_frames(thread).len() > 1 {
        return Ok(());
    }
    dismantle(thread);
    check_counts(thread, Miscount::TooLow)?;
    check_counts(thread, Miscount::TooHigh)
}

fn check_counts(thread: &mut Thread, sought: Miscount) -> Result<(), String> {
    let faults = heap::find_miscounts(thread, sought);
    if faults.is_empty() {
        return Ok(());
    }
    let problem = match sought {
        Miscount::TooLow => "too low",
        Miscount::TooHigh => "too high",
    };
    let listed: Vec<_> = faults
        .iter()
        .map(|(class, count)| format!("{count} {class}"))
        .collect();
    Err(format!("counts are {problem}: {}", listed.join(", ")))
}

fn dismantle(thread: &mut Thread) {
    if let Some(tier2) = thread.tier2 {
        tier2.forget();
    }
    signals::forget_handlers();
    thread.locals.clear();
    thread.async_hooks = Default::default();
    thread.context = Value::NONE;
    thread.event_loop = Value::NONE;

    for object in heap::objects(|shape| shape.is_container()) {
        for slot in object.attribute_slots() {
            slot.clear();
        }
        if let Some(dict) = object.downcast::<Dict>() {
            dict.revoke_assumptions(thread);
            dict.clear(thread);
        } else if let Some(list) = object.downcast::<List>() {
            list.edit(thread, Vec::clear);
        } else if let Some(cell) = object.downcast::<CellObject>() {
            cell.0.clear();
        }
    }
    while heap::collect(thread) > 0 || !FINALIZER_QUEUE.borrow().is_empty() {
        FINALIZER_QUEUE.take();
    }
}
