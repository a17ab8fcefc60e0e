//! The cycle collector.
//!
//! Subtract from each count the references that other objects hold. What still has a count is
//! referred to from outside the heap, by a frame or by native code, so it is a root. Marking from
//! the roots adds the references back. No barrier is needed, and objects carry no links.

use std::cell::{Cell, OnceCell};
use std::ptr::NonNull;

use super::{cells, release};
use crate::Global;
use crate::heap::Header;
use crate::heap::stress::Stress;
use crate::prelude::*;
use crate::runtime::poll::{self, Request};

/// The top bit of a count, while collecting.
const MARKED: u32 = 1 << 31;
static ENABLED: Global<Cell<bool>> = Global::new(Cell::new(true));

pub fn is_collector_enabled() -> bool {
    ENABLED.get()
}

pub fn set_collector_enabled(enabled: bool) {
    ENABLED.set(enabled);
}

/// Asks for the collections of the stress modes, as an object joins this many others.
pub(super) fn hasten(objects: usize) {
    /// Each time that collections have walked this many objects, they wait for one more allocation.
    const WALKED_PER_ALLOCATION: usize = 100_000;
    static WALKED: Global<Cell<usize>> = Global::new(Cell::new(0));
    static WAIT: Global<Cell<usize>> = Global::new(Cell::new(0));
    if Stress::COLLECT.is_on() {
        poll::request(Request::COLLECT);
    } else if Stress::COLLECT_OFTEN.is_on() && WAIT.replace(WAIT.get().saturating_sub(1)) == 0 {
        WALKED.update(|walked| walked + objects);
        WAIT.set(WALKED.get() / WALKED_PER_ALLOCATION);
        poll::request(Request::COLLECT);
    }
}

/// `gc.callbacks`.
pub fn callbacks() -> &'static Obj<List> {
    static CALLBACKS: Global<OnceCell<&'static Obj<List>>> = Global::new(OnceCell::new());
    CALLBACKS.get_or_init(|| Ref::new(List::payload(Vec::new())).leak())
}

/// Tells the callbacks of a collection. One that they start themselves does nothing.
pub fn announcing(
    thread: &mut Thread,
    generation: i64,
    collect: impl FnOnce(&mut Thread) -> usize,
) -> usize {
    static IS_ANNOUNCING: Global<Cell<bool>> = Global::new(Cell::new(false));
    let announce = |thread: &mut Thread, phase: &str, collected: usize| {
        IS_ANNOUNCING.set(true);
        for callback in callbacks().items(thread).to_vec() {
            let facts = [
                ("generation", generation),
                ("collected", collected as i64),
                ("uncollectable", 0),
            ];
            let facts =
                Dict::of_constants(facts.map(|(name, number)| (name.into(), number.into())));
            if let Err(error) = protocol::call(thread, &callback, &[phase.into(), facts.into()]) {
                crate::runtime::report::unraisable(
                    thread,
                    "Exception ignored while calling GC callback",
                    callback,
                    error,
                );
            }
        }
        IS_ANNOUNCING.set(false);
    };
    if IS_ANNOUNCING.get() {
        return 0;
    }
    announce(thread, "start", 0);
    let collected = collect(thread);
    announce(thread, "stop", collected);
    collected
}

#[derive(Clone, Copy)]
struct Node(NonNull<Header>);

impl Node {
    fn header(&self) -> &Header {
        // SAFETY: nodes come from the slabs or from live values, and none is freed before the end.
        unsafe { self.0.as_ref() }
    }

    fn add(self, amount: u32) {
        self.header()
            .count
            .set(self.header().count.get().wrapping_add(amount));
    }

    fn is_marked(self) -> bool {
        self.header().count.get() & MARKED != 0
    }

    fn for_each_child(self, mut visit: impl FnMut(Node)) {
        if self.header().shape().is_container() {
            // SAFETY: the object is live, and the view takes no count.
            let object = unsafe { Value::view(self.0.as_ptr() as u64) };
            object.trace_contents(&mut |child| {
                child
                    .header()
                    .into_iter()
                    .for_each(|child| visit(Node(child.into())))
            });
        }
    }
}

/// The nodes that have lately been asked of memory. Most of a collection's time would otherwise
/// go to waiting for each in turn.
#[derive(Default)]
struct Pipeline {
    waiting: [Option<Node>; 16],
    next: usize,
}

impl Pipeline {
    /// Takes a node, and gives one that has had time to arrive.
    #[inline(always)]
    fn pass(&mut self, node: Node) -> Option<Node> {
        // SAFETY: the node is live, and the view takes no count.
        unsafe { Value::view(node.0.as_ptr() as u64) }.prefetch();
        self.next = (self.next + 1) % self.waiting.len();
        self.waiting[self.next].replace(node)
    }

    fn take(&mut self) -> Option<Node> {
        self.waiting.iter_mut().find_map(Option::take)
    }
}

struct Marker {
    /// What is added to the count of each reference followed.
    restored: u32,
    pipeline: Pipeline,
    stack: Vec<Node>,
}

impl Marker {
    fn new(restored: u32) -> Self {
        Self {
            restored,
            pipeline: Pipeline::default(),
            stack: Vec::new(),
        }
    }

    #[inline(always)]
    fn reach(&mut self, node: Node, added: u32) {
        node.add(added);
        if !node.is_marked() {
            node.add(MARKED);
            self.stack
                .extend(node.header().shape().is_container().then_some(node));
        }
    }

    /// Marks the root, and what it reaches but for the last few references.
    #[inline]
    fn start(&mut self, root: Node, added: u32) {
        self.reach(root, added);
        while let Some(node) = self.stack.pop() {
            node.for_each_child(|child| {
                self.pipeline
                    .pass(child)
                    .into_iter()
                    .for_each(|child| self.reach(child, self.restored))
            });
        }
    }

    fn finish(&mut self) {
        while let Some(node) = self.pipeline.take() {
            self.start(node, self.restored);
        }
    }
}

/// Every object whose shape passes the test.
pub fn objects(is_wanted: impl Fn(&crate::runtime::Shape) -> bool) -> Vec<Value> {
    let mut found = Vec::new();
    cells::for_each_object(|object| {
        if is_wanted(Node(object).header().shape()) {
            // SAFETY: the object is live, since no release is in progress.
            found.push(Value::clone(&*unsafe {
                Value::view(object.as_ptr() as u64)
            }));
        }
    });
    found
}

/// Every object that has a finalizer which has not been queued yet.
pub fn finalizable_objects() -> Vec<Value> {
    let mut found =
        objects(|shape| shape.class().has_finalizer.get() || shape.kind.needs_finalizer.is_some());
    found.retain(release::awaits_finalizer);
    found
}

/// What the object refers to directly.
pub fn referents(_thread: &mut Thread, object: &Value) -> Vec<Value> {
    let mut found = Vec::new();
    object.trace_contents(&mut |child| found.extend(child.clone().filled()));
    found
}

/// Returns how many objects were unreachable. The thread proves that no contents are borrowed.
pub fn collect(_thread: &mut Thread) -> usize {
    super::allocator::pacing(|| {
        crate::runtime::profiling::Chore::Collecting.doing(free_unreachable)
    })
}

fn free_unreachable() -> usize {
    let for_each_node =
        |visit: &mut dyn FnMut(Node)| cells::for_each_object(|object| visit(Node(object)));
    let (mut pipeline, mut marker, mut garbage) = (Pipeline::default(), Marker::new(1), Vec::new());
    for_each_node(&mut |node| {
        node.for_each_child(|child| {
            pipeline
                .pass(child)
                .into_iter()
                .for_each(|child| child.add(u32::MAX))
        })
    });
    std::iter::from_fn(|| pipeline.take()).for_each(|child| child.add(u32::MAX));
    for_each_node(&mut |node| {
        if !node.is_marked() && node.header().count.get() > 0 {
            marker.start(node, 0);
        }
    });
    marker.finish();
    for_each_node(&mut |node| {
        if node.is_marked() {
            node.add(MARKED);
        } else {
            garbage.push(node);
        }
    });
    garbage
        .iter()
        .for_each(|node| node.for_each_child(|child| child.add(1)));

    // What a finalizer can reach lives on until the next collection.
    let mut marker = Marker::new(0);
    let mut any_kept = false;
    let already_queued = release::FINALIZER_QUEUE.borrow().len();
    for node in &garbage {
        let shape = node.header().shape();
        // SAFETY: the node is live.
        if shape.may_finalize.get() && unsafe { release::queue_finalizer(node.0) } {
            marker.start(*node, 0);
            any_kept = true;
        }
    }
    if any_kept {
        marker.finish();
        let kept = garbage.iter().filter(|node| node.is_marked());
        super::order::order_queue(already_queued, kept.map(|node| node.0.as_ptr() as u64));
        garbage.retain(|node| !node.is_marked());
        for_each_node(&mut |node| node.header().count.update(|count| count & !MARKED));
    }

    for node in &garbage {
        // SAFETY: the node is live, and the view takes no count.
        unsafe { Value::view(node.0.as_ptr() as u64) }
            .downcast::<super::WeakRef>()
            .into_iter()
            .for_each(|reference| reference.unregister());
    }
    // The extra count stops the members of a cycle from destroying one another.
    garbage.iter().for_each(|node| node.add(1));
    // SAFETY: only garbage refers to garbage, and all contents are dropped before any cell is freed.
    unsafe {
        let sizes: Vec<_> = garbage
            .iter()
            .map(|node| release::drop_contents(node.0, node.header().shape()))
            .collect();
        garbage
            .iter()
            .zip(sizes)
            .for_each(|(node, size)| cells::free(node.0, size));
    }
    garbage.len()
}
