//! `gc`. The collector has one generation and paces itself, so thresholds are only remembered.

use std::cell::Cell;

use minipy_vm::prelude::*;
use minipy_vm::runtime::{gc_callbacks, poll};
use minipy_vm::{Global, heap};

pub fn module() -> Namespace {
    Namespace::new("gc")
        .functions(Collector::NATIVES)
        .value("garbage", Vec::<Value>::new())
        .value("callbacks", gc_callbacks::list().to_value())
        .values([
            ("DEBUG_STATS", 1),
            ("DEBUG_COLLECTABLE", 2),
            ("DEBUG_UNCOLLECTABLE", 4),
            ("DEBUG_SAVEALL", 32),
            ("DEBUG_LEAK", 38),
        ])
}

/// How many CPython has.
const GENERATIONS: i64 = 3;

static THRESHOLDS: Global<Cell<(i32, i32, i32)>> = Global::new(Cell::new((2000, 10, 10)));

fn containers() -> Vec<Value> {
    heap::objects(|shape| shape.is_container())
}

struct Collector;

#[natives]
impl Collector {
    /// Free the objects that only cycles keep alive, and return how many there were.
    fn collect(thread: &mut Thread, #[named] generation: Option<i64>) -> PyResult<usize> {
        let generation = generation.unwrap_or(GENERATIONS - 1);
        if !(0..GENERATIONS).contains(&generation) {
            raise!(ValueError, "invalid generation");
        }

        Ok(gc_callbacks::announcing(thread, generation, |thread| {
            let mut unreachable = heap::collect(thread);
            // What a finalizer kept alive is garbage again once it has run.
            if poll::run_finalizers(thread) {
                unreachable += heap::collect(thread);
            }
            unreachable
        }))
    }

    /// Let the collector run when it sees fit.
    fn enable() {
        heap::set_collector_enabled(true);
    }

    /// Let the collector run only when it is told to.
    fn disable() {
        heap::set_collector_enabled(false);
    }

    /// Return whether the collector runs by itself.
    fn isenabled() -> bool {
        heap::is_collector_enabled()
    }

    /// Return the thresholds that were last set.
    fn get_threshold() -> (i32, i32, i32) {
        THRESHOLDS.get()
    }

    /// Remember these thresholds. They do not affect the collector.
    fn set_threshold(young: i32, middle: Option<i32>, old: Option<i32>) {
        let (_, last_middle, last_old) = THRESHOLDS.get();
        THRESHOLDS.set((
            young,
            middle.unwrap_or(last_middle),
            old.unwrap_or(last_old),
        ));
    }

    /// Return the debugging flags, of which there are none.
    fn get_debug() -> i32 {
        0
    }

    /// Refuse any debugging flags.
    fn set_debug(flags: i32) -> PyResult<()> {
        if flags != 0 {
            raise!(
                NotImplementedError,
                "minipy's collector has no debugging flags"
            );
        }
        Ok(())
    }

    /// Do nothing. In CPython, this spares later collections some work.
    fn freeze() {}

    /// Undo freeze().
    fn unfreeze() {}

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
            Some(GENERATIONS..) => raise!(
                ValueError,
                "generation parameter must be less than the number of available generations ({GENERATIONS})"
            ),
            Some(..-1) => raise!(ValueError, "generation parameter cannot be negative"),
            _ => Ok(containers()),
        }
    }

    /// Return the objects that these refer to.
    fn get_referents(thread: &mut Thread, objs: &[Value]) -> Vec<Value> {
        let mut referents = Vec::new();
        for object in objs {
            referents.extend(heap::referents(thread, object));
        }
        referents
    }

    /// Return the objects that refer to any of these.
    fn get_referrers(thread: &mut Thread, objs: &[Value]) -> Vec<Value> {
        let is_wanted = |referent: &Value| objs.iter().any(|object| object.is(referent));
        let mut referrers = containers();
        referrers.retain(|owner| heap::referents(thread, owner).iter().any(is_wanted));
        referrers
    }
}
