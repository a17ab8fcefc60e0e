//! The check, at exit, that every count balanced.
//!
//! A count should be the references from other objects, plus those that the runtime keeps for good.
//! One that is too low shows at once. To see one that is too high, everything that can hide a
//! reference from the collector must go first, so the audit takes the heap apart.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::release::FINALIZER_QUEUE;
use super::{cells, collect, objects};
use crate::heap::stress::Stress;
use crate::prelude::*;
use crate::{Late, runtime::lock, runtime::signals, runtime::watch};

/// The address of an object, once for each count of it that is never given back.
static PERMANENT: Late<Vec<u64>> = Late::new();

/// Says that a static holds a count of this value until the process ends.
pub fn note_permanent(value: &Value) {
    if Stress::COUNTS.is_on() {
        PERMANENT.borrow_mut().push(value.bits());
    }
}

/// The error lists the faults by class. No Python code can run after this.
pub fn audit(thread: &mut Thread) -> Result<(), String> {
    report("too low", |count, references| count < references)?;
    // A daemon thread's frames still hold their values.
    if lock::innermost_frames(thread).len() > 1 {
        return Ok(());
    }
    dismantle(thread);
    report("too low", |count, references| count < references)?;
    report("too high", |count, references| count > references)
}

fn dismantle(thread: &mut Thread) {
    watch::invalidate();
    thread.tier2.into_iter().for_each(|tier2| tier2.forget());
    signals::forget_handlers();
    thread.locals.clear();
    (thread.async_hooks, thread.context) = Default::default();
    for object in objects(|shape| shape.is_container()) {
        object
            .attribute_slots()
            .iter()
            .for_each(|slot| slot.set(Value::EMPTY));
        if let Some(dict) = object.downcast::<Dict>() {
            *dict.0.get_mut(thread) = DictTable::default();
        } else if let Some(list) = object.downcast::<List>() {
            list.edit(thread, Vec::clear);
        } else if let Some(cell) = object.downcast::<CellObject>() {
            cell.0.take();
        }
    }
    while collect(thread) > 0 || !FINALIZER_QUEUE.borrow().is_empty() {
        drop(FINALIZER_QUEUE.take());
    }
}

fn report(problem: &str, is_wrong: fn(u32, u32) -> bool) -> Result<(), String> {
    let (mut references, mut all) = (HashMap::<u64, u32>::new(), Vec::new());
    // SAFETY: the object is live, nothing is released before the views go, and they take no count.
    cells::for_each_object(|object| all.push(unsafe { Value::view(object.as_ptr() as u64) }));
    let mut note = |bits: u64| *references.entry(bits).or_default() += 1;
    PERMANENT.borrow().iter().copied().for_each(&mut note);
    all.iter()
        .for_each(|object| object.trace_contents(&mut |child| note(child.bits())));

    let mut faults = BTreeMap::<String, usize>::new();
    for object in all {
        if is_wrong(
            object.reference_count().unwrap_or(0),
            references.remove(&object.bits()).unwrap_or(0),
        ) {
            *faults.entry(object.type_name()).or_default() += 1;
        }
    }
    let freed = references
        .keys()
        .filter(|&bits| bits & crate::heap::word::POINTER_MASK == 0)
        .count();
    faults.extend((freed > 0).then(|| ("already freed".into(), freed)));
    let listed: Vec<_> = faults
        .iter()
        .map(|(class, number)| format!("{number} {class}"))
        .collect();
    if listed.is_empty() {
        Ok(())
    } else {
        Err(format!("counts are {problem}: {}", listed.join(", ")))
    }
}
