//! A collection as a program sees it through `gc`: its callbacks, statistics and debugging flags.

use std::cell::{Cell, OnceCell};
use std::time::Instant;

use super::{Thread, poll, report, stream};
use crate::heap::{self, Generation, Global, Harvest, Obj, Ref, Value, pacing};
use crate::intern;
use crate::seams::operations::{call, call_method};
use crate::seams::representations::{Dict, List};

/// How many CPython has. All but the last stand for the young objects.
pub const GENERATIONS: usize = 3;
pub const OLDEST: usize = GENERATIONS - 1;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Debug: i32 {
        const STATS = 1;
        const COLLECTABLE = 2;
        const UNCOLLECTABLE = 4;
        const SAVEALL = 32;
    }
}

#[derive(Clone, Copy)]
pub struct Statistics {
    pub collections: usize,
    pub collected: usize,
    /// Collections of the next younger generation since the last of this one.
    pub younger_collections: usize,
}

impl Statistics {
    const NONE: Self = Self {
        collections: 0,
        collected: 0,
        younger_collections: 0,
    };
}

pub static DEBUG: Global<Cell<Debug>> = Global::new(Cell::new(Debug::empty()));
pub static STATISTICS: Global<Cell<[Statistics; GENERATIONS]>> =
    Global::new(Cell::new([Statistics::NONE; _]));
static IS_COLLECTING: Global<Cell<bool>> = Global::new(Cell::new(false));

type SharedList = Global<OnceCell<&'static Obj<List>>>;

fn shared(list: &'static SharedList) -> &'static Obj<List> {
    list.get_or_init(|| Ref::new(List::payload(Vec::new())).leak())
}

/// `gc.callbacks`.
pub fn callbacks() -> &'static Obj<List> {
    static LIST: SharedList = Global::new(OnceCell::new());
    shared(&LIST)
}

/// `gc.garbage`.
pub fn garbage() -> &'static Obj<List> {
    static LIST: SharedList = Global::new(OnceCell::new());
    shared(&LIST)
}

/// Answers a request of the heap's.
pub(super) fn collect_if_due(thread: &mut Thread) {
    let is_watched = !DEBUG.get().is_empty() || !callbacks().items(thread).is_empty();
    let Some(part) = pacing::due_collection(is_watched) else {
        return;
    };
    let generation = match part {
        Generation::Young => 0,
        Generation::All => OLDEST,
    };
    announcing(thread, generation, |thread| harvest(thread, part).freed);
}

/// `gc.collect`. Gives how many objects were freed.
pub fn collect(thread: &mut Thread, generation: usize) -> usize {
    /// A new object may have taken a cell among old ones, so while it is cheap, all are looked at.
    const SMALL_HEAP: usize = 8 << 20;

    let part = if generation < OLDEST && heap::heap_size() > SMALL_HEAP {
        Generation::Young
    } else {
        Generation::All
    };
    announcing(thread, generation, |thread| {
        let first = harvest(thread, part);
        poll::run_finalizers(thread);
        let mut freed = first.freed;
        // What a finalizer kept alive is garbage again once it has run.
        if first.awaiting_finalizers > 0 {
            freed += harvest(thread, part).freed;
            poll::run_finalizers(thread);
        }
        pacing::tidy();
        freed
    })
}

fn harvest(thread: &mut Thread, part: Generation) -> Harvest {
    let debug = DEBUG.get();
    if !debug.intersects(Debug::SAVEALL | Debug::COLLECTABLE) {
        return heap::collect_generation(thread, part, None);
    }
    let mut saved = Vec::new();
    let found = heap::collect_generation(thread, part, Some(&mut saved));
    if debug.contains(Debug::COLLECTABLE) {
        for object in &saved {
            let line = format!(
                "gc: collectable <{} {:#x}>\n",
                object.type_name(),
                object.bits()
            );
            write_debug(thread, line);
        }
    }
    if debug.contains(Debug::SAVEALL) {
        garbage().edit(thread, |garbage| garbage.append(&mut saved));
    } else {
        drop(saved);
        heap::collect_generation(thread, Generation::All, None);
    }
    found
}

fn write_debug(thread: &mut Thread, line: String) {
    if let Ok(stderr) = stream::current(thread, intern!("stderr")) {
        call_method(thread, &stderr, intern!("write"), &[Value::from(line)]).ok();
    }
}

/// A collection that a callback or a finalizer starts during another does nothing.
fn announcing(
    thread: &mut Thread,
    generation: usize,
    collect: impl FnOnce(&mut Thread) -> usize,
) -> usize {
    if IS_COLLECTING.replace(true) {
        return 0;
    }
    announce(thread, "start", generation, 0);
    let start = DEBUG.get().contains(Debug::STATS).then(Instant::now);
    if start.is_some() {
        write_debug(
            thread,
            format!("gc: collecting generation {generation}...\n"),
        );
    }

    let collected = collect(thread);
    record(generation, collected);

    if let Some(start) = start {
        let seconds = start.elapsed().as_secs_f64();
        let line =
            format!("gc: done, {collected} unreachable, 0 uncollectable, {seconds:.4}s elapsed\n");
        write_debug(thread, line);
    }
    announce(thread, "stop", generation, collected);
    IS_COLLECTING.set(false);
    collected
}

fn record(generation: usize, collected: usize) {
    let mut statistics = STATISTICS.get();
    statistics[generation].collections += 1;
    statistics[generation].collected += collected;
    for collected in &mut statistics[..=generation] {
        collected.younger_collections = 0;
    }
    if let Some(older) = statistics.get_mut(generation + 1) {
        older.younger_collections += 1;
    }
    STATISTICS.set(statistics);
}

fn announce(thread: &mut Thread, phase: &str, generation: usize, collected: usize) {
    // A callback may add or remove others.
    let mut index = 0;
    while let Some(callback) = callbacks().items(thread).get(index).cloned() {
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
}

/// In the child of a `fork`, the thread that was collecting may be gone.
pub(super) fn forget_collection() {
    IS_COLLECTING.set(false);
}
