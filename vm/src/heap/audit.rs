//! Checking that counts balance.
//!
//! A count should be the references from other objects, plus those that the runtime keeps for good.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::stress::Stress;
use super::{Generation, Late, Value, cells, word};
use crate::seams::layout::Thread;
use crate::seams::representations::Str;

/// The address of an object, once for each count of it that is never given back.
static PERMANENT: Late<Vec<u64>> = Late::new();

/// Says that a static holds a count of this value until the process ends.
pub fn note_permanent(value: &Value) {
    if Stress::COUNTS.is_on() {
        PERMANENT.borrow_mut().push(value.bits());
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Miscount {
    TooLow,
    /// A reference from outside the heap looks like this too.
    TooHigh,
}

/// How many objects of each class have such a count. The thread proves that nothing is borrowed.
pub(crate) fn find_miscounts(_thread: &mut Thread, sought: Miscount) -> BTreeMap<String, usize> {
    let mut objects = Vec::new();
    cells::for_each_object(Generation::All, |object| {
        // SAFETY: the objects are live, and nothing is released before the views go.
        objects.push(unsafe { Value::view(object.as_ptr() as u64) })
    });

    let mut references = HashMap::<u64, u32>::new();
    for &bits in PERMANENT.borrow().iter() {
        *references.entry(bits).or_default() += 1;
    }
    for bits in Str::addresses_in_table() {
        *references.entry(bits).or_default() += 1;
    }
    for object in &objects {
        object.traverse_contents(&mut |child| *references.entry(child.bits()).or_default() += 1);
    }

    let mut faults = BTreeMap::new();
    for object in objects {
        let count = object.reference_count().unwrap_or(0);
        let found = references.remove(&object.bits()).unwrap_or(0);
        let is_wrong = match sought {
            Miscount::TooLow => count < found,
            Miscount::TooHigh => count > found,
        };
        if is_wrong {
            *faults.entry(object.type_name()).or_default() += 1;
        }
    }
    let dangling = references.keys();
    let dangling = dangling
        .filter(|&bits| bits & word::POINTER_MASK == 0)
        .count();
    if dangling > 0 {
        faults.insert("already freed".into(), dangling);
    }
    faults
}
