//! `gc.callbacks`, which are told before and after each collection.

use std::cell::{Cell, OnceCell};

use super::{Thread, report};
use crate::heap::{Global, Obj, Ref};
use crate::seams::operations::call;
use crate::seams::representations::{Dict, List};

pub fn list() -> &'static Obj<List> {
    static CALLBACKS: Global<OnceCell<&'static Obj<List>>> = Global::new(OnceCell::new());
    CALLBACKS.get_or_init(|| Ref::new(List::payload(Vec::new())).leak())
}

static IS_ANNOUNCING: Global<Cell<bool>> = Global::new(Cell::new(false));

/// Tells the callbacks of a collection. One that they start themselves does nothing.
pub fn announcing(
    thread: &mut Thread,
    generation: i64,
    collect: impl FnOnce(&mut Thread) -> usize,
) -> usize {
    if IS_ANNOUNCING.get() {
        return 0;
    }
    announce(thread, "start", generation, 0);
    let collected = collect(thread);
    announce(thread, "stop", generation, collected);
    collected
}

fn announce(thread: &mut Thread, phase: &str, generation: i64, collected: usize) {
    IS_ANNOUNCING.set(true);
    // A callback may add or remove others.
    let mut index = 0;
    while let Some(callback) = list().items(thread).get(index).cloned() {
        let facts = Dict::of_constants([
            ("generation".into(), generation.into()),
            ("collected".into(), collected.into()),
            ("uncollectable".into(), 0.into()),
        ]);
        if let Err(error) = call(thread, &callback, &[phase.into(), facts.into()]) {
            let complaint = "Exception ignored while calling GC callback";
            report::unraisable(thread, complaint, callback, error);
        }
        index += 1;
    }
    IS_ANNOUNCING.set(false);
}
