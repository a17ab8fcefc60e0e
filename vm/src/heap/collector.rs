//! The cycle collector.
//!
//! Subtract from each count the references that other objects hold. What still has a count is
//! referred to from outside the heap, by a frame or by native code, so it is a root. Marking from
//! the roots adds the references back. No barrier is needed, and objects carry no links.

use std::cell::Cell;
use std::ptr::NonNull;

use super::stress::Stress;
use super::{Global, Header, MAX_REFERENCES, Value, View, WeakRef, allocator, cells, release};
use crate::seams::layout::{Chore, Request, Shape, Thread, request};

/// The top bit of a count, while collecting.
const MARKED: u32 = MAX_REFERENCES + 1;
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
        request(Request::COLLECT);
    } else if Stress::COLLECT_OFTEN.is_on() && WAIT.get() > 0 {
        WAIT.update(|allocations| allocations - 1);
    } else if Stress::COLLECT_OFTEN.is_on() {
        WALKED.update(|walked| walked + objects);
        WAIT.set(WALKED.get() / WALKED_PER_ALLOCATION);
        request(Request::COLLECT);
    }
}

/// An object that a collection has found. None is freed before that ends.
#[derive(Clone, Copy)]
pub(super) struct Node(NonNull<Header>);

impl Node {
    fn header(&self) -> &Header {
        // SAFETY: nodes come from the slabs or from live values.
        unsafe { self.0.as_ref() }
    }

    fn view(&self) -> View<'_> {
        // SAFETY: nodes come from the slabs or from live values.
        unsafe { Value::view(self.0.as_ptr() as u64) }
    }

    fn shape(self) -> &'static Shape {
        self.header().shape()
    }

    fn count(self) -> u32 {
        self.header().count.get()
    }

    fn add(self, amount: u32) {
        self.header().count.set(self.count().wrapping_add(amount));
    }

    fn subtract_one(self) {
        self.header().count.set(self.count().wrapping_sub(1));
    }

    fn is_marked(self) -> bool {
        self.count() & MARKED != 0
    }

    fn mark(self) {
        self.header().count.set(self.count() | MARKED);
    }

    fn unmark(self) {
        self.header().count.set(self.count() & !MARKED);
    }

    fn for_each_child(self, mut visit: impl FnMut(Node)) {
        if !self.shape().is_container() {
            return;
        }
        self.view().traverse_contents(&mut |child| {
            if let Some(child) = child.header() {
                visit(Node(child.into()));
            }
        });
    }
}

fn for_each_node(mut visit: impl FnMut(Node)) {
    cells::for_each_object(|object| visit(Node(object)));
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
        node.view().prefetch();
        self.next = (self.next + 1) % self.waiting.len();
        self.waiting[self.next].replace(node)
    }

    fn take(&mut self) -> Option<Node> {
        self.waiting.iter_mut().find_map(Option::take)
    }
}

#[derive(Default)]
struct Marker {
    /// What is added to the count of each reference followed.
    restored: u32,
    pipeline: Pipeline,
    stack: Vec<Node>,
}

impl Marker {
    /// A marker for counts that lack the references from other objects.
    fn restoring_counts() -> Self {
        Self {
            restored: 1,
            ..Self::default()
        }
    }

    #[inline(always)]
    fn reach(&mut self, node: Node) {
        if node.is_marked() {
            return;
        }
        node.mark();
        if node.shape().is_container() {
            self.stack.push(node);
        }
    }

    /// Marks the root, and what it reaches but for the last few references.
    #[inline]
    fn start(&mut self, root: Node) {
        self.reach(root);
        while let Some(node) = self.stack.pop() {
            node.for_each_child(|child| {
                if let Some(arrived) = self.pipeline.pass(child) {
                    arrived.add(self.restored);
                    self.reach(arrived);
                }
            });
        }
    }

    fn finish(mut self) {
        while let Some(node) = self.pipeline.take() {
            node.add(self.restored);
            self.start(node);
        }
    }
}

/// Every object whose shape passes the test.
pub fn objects(is_wanted: impl Fn(&Shape) -> bool) -> Vec<Value> {
    // The test is asked beforehand, so that it cannot allocate or free while the slabs are walked.
    let wanted: Vec<bool> = Shape::all()
        .into_iter()
        .map(|shape| shape.is_some_and(&is_wanted))
        .collect();
    let mut found = Vec::new();
    for_each_node(|node| {
        if wanted.get(node.shape().id as usize) == Some(&true) {
            found.push(Value::clone(&node.view()));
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

/// What the object refers to directly. The thread proves that no contents are borrowed.
pub fn referents(_thread: &mut Thread, object: &Value) -> Vec<Value> {
    let mut found = Vec::new();
    object.traverse_contents(&mut |child| found.extend(child.clone().filled()));
    found
}

/// Returns how many objects were unreachable. The thread proves that no contents are borrowed.
pub fn collect(_thread: &mut Thread) -> usize {
    allocator::pacing(|| Chore::Collecting.doing(free_unreachable))
}

fn free_unreachable() -> usize {
    subtract_internal_references();
    let mut garbage = find_unreachable();
    spare_for_finalizers(&mut garbage);
    free(&garbage);
    garbage.len()
}

fn subtract_internal_references() {
    let mut pipeline = Pipeline::default();
    for_each_node(|node| {
        node.for_each_child(|child| {
            if let Some(arrived) = pipeline.pass(child) {
                arrived.subtract_one();
            }
        });
    });
    while let Some(node) = pipeline.take() {
        node.subtract_one();
    }
}

/// Also makes every count whole again.
fn find_unreachable() -> Vec<Node> {
    let mut marker = Marker::restoring_counts();
    for_each_node(|node| {
        if !node.is_marked() && node.count() > 0 {
            marker.start(node);
        }
    });
    marker.finish();

    let mut garbage = Vec::new();
    for_each_node(|node| {
        if node.is_marked() {
            node.unmark();
        } else {
            garbage.push(node);
        }
    });
    for node in &garbage {
        node.for_each_child(|child| child.add(1));
    }
    garbage
}

/// Queues the garbage's finalizers. What they can reach lives on until the next collection.
fn spare_for_finalizers(garbage: &mut Vec<Node>) {
    let already_queued = release::FINALIZER_QUEUE.borrow().len();
    let mut revived = Vec::new();
    for &node in garbage.iter() {
        let shape = node.shape();
        // SAFETY: nothing has been freed yet.
        if shape.may_finalize.get() && unsafe { release::queue_finalizer(node.0, shape) } {
            revived.push(node);
        }
    }
    if revived.is_empty() {
        return;
    }

    let mut marker = Marker::default();
    for node in revived {
        marker.start(node);
    }
    marker.finish();
    let kept: Vec<_> = garbage.extract_if(.., |node| node.is_marked()).collect();
    for_each_node(Node::unmark);

    // This takes references, which a count with the mark in it could not bear.
    super::order::order_queue(
        already_queued,
        kept.iter().map(|node| node.0.as_ptr() as u64),
    );
}

fn free(garbage: &[Node]) {
    for node in garbage {
        if let Some(reference) = node.view().downcast::<WeakRef>() {
            reference.unregister();
        }
        // The extra count stops the members of a cycle from destroying one another.
        node.add(1);
    }
    let mut sizes = Vec::with_capacity(garbage.len());
    for node in garbage {
        // SAFETY: only garbage refers to garbage.
        sizes.push(unsafe { release::drop_contents(node.0, node.shape()) });
    }
    for (node, size) in garbage.iter().zip(sizes) {
        // SAFETY: all contents have been dropped, so nothing looks at the cell again.
        unsafe { cells::free(node.0, size) };
    }
}
