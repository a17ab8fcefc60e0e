//! `gc`. The collector has two generations, so CPython's first two both stand for the young objects.

use std::cell::Cell;

use hashbrown::HashSet;
use minipy_vm::Global;
use minipy_vm::heap::{self, Generation, pacing};
use minipy_vm::prelude::*;
use minipy_vm::runtime::collections::{self, DEBUG, Debug, GENERATIONS, OLDEST, STATISTICS};

pub fn module() -> Namespace {
    let leak = Debug::COLLECTABLE | Debug::UNCOLLECTABLE | Debug::SAVEALL;
    Namespace::new("gc")
        .functions(Collector::NATIVES)
        .value("garbage", collections::garbage())
        .value("callbacks", collections::callbacks())
        .values([
            ("DEBUG_STATS", Debug::STATS.bits()),
            ("DEBUG_COLLECTABLE", Debug::COLLECTABLE.bits()),
            ("DEBUG_UNCOLLECTABLE", Debug::UNCOLLECTABLE.bits()),
            ("DEBUG_SAVEALL", Debug::SAVEALL.bits()),
            ("DEBUG_LEAK", leak.bits()),
        ])
}

/// Old objects are collected when the heap has grown by a factor, so these are only remembered.
static OLDER_THRESHOLDS: Global<Cell<(i32, i32)>> = Global::new(Cell::new((10, 10)));

static FROZEN: Global<Cell<usize>> = Global::new(Cell::new(0));

fn containers(generation: Generation) -> Vec<Value> {
    heap::objects_of(generation, |shape| {
        shape.is_container() && !shape.has_payload::<Overflow>()
    })
}

fn old_containers() -> Vec<Value> {
    let young: HashSet<_> = containers(Generation::Young)
        .iter()
        .map(Value::bits)
        .collect();
    let mut old = containers(Generation::All);
    old.retain(|object| !young.contains(&object.bits()));
    old
}

struct Collector;

#[natives]
impl Collector {
    /// Free the objects that only cycles keep alive, and return how many there were.
    #[defaults = "generation=2"]
    fn collect(thread: &mut Thread, #[named] generation: Option<i64>) -> PyResult<usize> {
        match generation.map_or(Ok(OLDEST), usize::try_from) {
            Ok(generation @ ..GENERATIONS) => Ok(collections::collect(thread, generation)),
            _ => raise!(ValueError, "invalid generation"),
        }
    }

    /// Let the collector run when it sees fit.
    fn enable() {
        pacing::set_enabled(true);
    }

    /// Let the collector run only when it is told to.
    fn disable() {
        pacing::set_enabled(false);
    }

    /// Return whether the collector runs by itself.
    fn isenabled() -> bool {
        pacing::is_enabled()
    }

    /// Return the threshold of each generation.
    fn get_threshold() -> (usize, i32, i32) {
        let (middle, old) = OLDER_THRESHOLDS.get();
        (pacing::threshold(), middle, old)
    }

    /// Collect after about this many new containers, or never if that is zero.
    fn set_threshold(young: i32, middle: Option<i32>, old: Option<i32>) {
        pacing::set_threshold(young.max(0) as usize);
        let (last_middle, last_old) = OLDER_THRESHOLDS.get();
        OLDER_THRESHOLDS.set((middle.unwrap_or(last_middle), old.unwrap_or(last_old)));
    }

    /// Return about how many containers are new, and how often each older generation was passed over.
    fn get_count() -> (usize, usize, usize) {
        let [_, middle, old] = STATISTICS.get();
        (
            pacing::progress(),
            middle.younger_collections,
            old.younger_collections,
        )
    }

    /// Return a dict for each generation, with how often it was collected and what that freed.
    fn get_stats() -> Vec<Value> {
        let mut dicts = Vec::new();
        for generation in STATISTICS.get() {
            let facts = Dict::of_constants([
                ("collections".into(), generation.collections.into()),
                ("collected".into(), generation.collected.into()),
                ("uncollectable".into(), 0.into()),
            ]);
            dicts.push(facts.into());
        }
        dicts
    }

    /// Return the debugging flags.
    fn get_debug() -> i32 {
        DEBUG.get().bits()
    }

    /// Choose what collections report on standard error, and whether they keep the garbage.
    fn set_debug(flags: i32) {
        DEBUG.set(Debug::from_bits_retain(flags));
    }

    /// Count the containers that exist as frozen.
    fn freeze() {
        FROZEN.set(containers(Generation::All).len());
    }

    /// Undo freeze().
    fn unfreeze() {
        FROZEN.set(0);
    }

    /// Return how many containers freeze() found.
    fn get_freeze_count() -> usize {
        FROZEN.get()
    }

    /// Return whether the collector looks inside the object.
    fn is_tracked(obj: &Value) -> bool {
        obj.shape().is_container()
    }

    /// Return whether the object's finalizer has run.
    fn is_finalized(obj: &Value) -> bool {
        heap::is_finalized(obj)
    }

    /// Return the objects that the collector looks inside.
    fn get_objects(#[named] generation: Maybe<i64>) -> PyResult<Vec<Value>> {
        match generation {
            Some(3..) => raise!(
                ValueError,
                "generation parameter must be less than the number of available generations ({GENERATIONS})"
            ),
            Some(..-1) => raise!(ValueError, "generation parameter cannot be negative"),
            Some(0) => Ok(containers(Generation::Young)),
            Some(1) => Ok(Vec::new()),
            Some(2) => Ok(old_containers()),
            Some(-1) | None => Ok(containers(Generation::All)),
        }
    }

    /// Return the objects that these refer to.
    fn get_referents(thread: &mut Thread, objs: &[Value]) -> Vec<Value> {
        let mut referents = Vec::new();
        for object in objs {
            if let Some(list) = object.downcast::<List>() {
                list.ensure_values();
            }
            referents.extend(heap::referents(thread, object));
        }
        referents
    }

    /// Return the objects that refer to any of these.
    fn get_referrers(thread: &mut Thread, objs: &[Value]) -> Vec<Value> {
        let is_wanted = |referent: &Value| objs.iter().any(|object| object.is(referent));
        let mut referrers = containers(Generation::All);
        referrers.retain(|owner| heap::referents(thread, owner).iter().any(is_wanted));
        referrers
    }
}
