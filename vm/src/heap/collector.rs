//! The cycle collector.
//!
//! Suspect some containers, and subtract from each count the references that those hold. What still
//! has a count is referred to from elsewhere: by a frame, by native code, or by an object that is not
//! suspected. So it is a root, and following references from the roots clears all that is alive and
//! adds them back. This works on any part of the heap. No barrier is needed, and objects carry no links.
//!
//! An instance holds no count of its class. So a class is suspected only when everything is, and
//! is then cleared by each instance that is alive.

use std::cell::RefCell;
use std::ptr::NonNull;

use super::traverse::Visitor;
use super::{Header, MAX_REFERENCES, Value, View, WeakRef, cells, pacing, release, weak};
use crate::seams::layout::{Chore, Class, Shape, Thread};
use crate::seams::representations::Overflow;

/// The top bit of a count, while collecting.
const SUSPECT: u32 = MAX_REFERENCES + 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generation {
    /// The objects in the slabs that were handed out since the last collection.
    Young,
    All,
}

/// How many unreachable containers a collection has found.
#[derive(Clone, Copy, Default)]
pub struct Harvest {
    pub freed: usize,
    /// These live on until their finalizers have run, and the next collection looks at them again.
    pub awaiting_finalizers: usize,
}

impl Harvest {
    pub fn unreachable(self) -> usize {
        self.freed + self.awaiting_finalizers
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

    fn shape(&self) -> &Shape {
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

    fn is_suspect(self) -> bool {
        self.count() & SUSPECT != 0
    }

    fn suspect(self) {
        self.header().count.set(self.count() | SUSPECT);
    }

    fn clear(self) {
        self.header().count.set(self.count() & !SUSPECT);
    }

    /// Its class, if that can die.
    fn mortal_class(self) -> Option<Self> {
        let shape = self.shape();
        shape
            .is_mortal
            .then(|| Self(NonNull::from(shape.class()).cast()))
    }

    /// The objects of a batch that a [`Visitor::of_objects`] has gathered.
    fn all_of(batch: &[Value]) -> impl Iterator<Item = Self> {
        batch
            .iter()
            .filter_map(|value| Some(Self(value.header()?.into())))
    }
}

fn for_each_node(generation: Generation, mut visit: impl FnMut(Node)) {
    cells::for_each_object(generation, |object| visit(Node(object)));
}

/// Clears the suspects that some roots reach.
#[derive(Default)]
struct Acquitter {
    /// What is added to the count of each reference followed.
    restored: u32,
    /// Those that are cleared, and whose references are yet to be followed.
    stack: RefCell<Vec<Node>>,
}

impl Acquitter {
    /// One for counts that lack the references from suspects.
    fn restoring_counts() -> Self {
        Self {
            restored: 1,
            ..Self::default()
        }
    }

    #[inline(always)]
    fn reach(&self, node: Node) {
        if node.is_suspect() {
            node.clear();
            self.stack.borrow_mut().push(node);
        }
    }

    /// No branch in the first loop waits for an object, so they all arrive together.
    fn follow(&self, references: &[Value]) {
        for node in Node::all_of(references) {
            node.add(self.restored);
        }
        for node in Node::all_of(references) {
            self.reach(node);
        }
    }

    /// Empties the stack, but may leave some references with the visitor. Gives how many it has taken.
    #[inline(always)]
    fn drain(&self, visitor: &mut Visitor) -> usize {
        let mut taken = 0;
        while let Some(node) = { self.stack.borrow_mut().pop() } {
            taken += 1;
            if let Some(class) = node.mortal_class() {
                self.reach(class);
            }
            node.view().show_contents(visitor);
        }
        taken
    }

    /// `for_each_root` is to show it each one. Gives how many suspects it has cleared.
    #[inline(always)]
    fn clear_from(self, for_each_root: impl FnOnce(&mut dyn FnMut(Node))) -> usize {
        let mut follow = |references: &[Value]| self.follow(references);
        let mut visitor = Visitor::of_objects(&mut follow);
        let mut cleared = 0;
        for_each_root(&mut |root| {
            self.reach(root);
            cleared += self.drain(&mut visitor);
        });
        loop {
            visitor.flush();
            match self.drain(&mut visitor) {
                0 => return cleared,
                more => cleared += more,
            }
        }
    }
}

/// Every object whose shape passes the test.
pub fn objects(is_wanted: impl Fn(&Shape) -> bool) -> Vec<Value> {
    objects_of(Generation::All, is_wanted)
}

pub fn objects_of(generation: Generation, is_wanted: impl Fn(&Shape) -> bool) -> Vec<Value> {
    // The test is asked beforehand, so that it cannot allocate or free while the slabs are walked.
    let wanted = Shape::survey(is_wanted);
    let mut found = Vec::new();
    for_each_node(generation, |node| {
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
    object.traverse_contents(&mut |child| {
        if child.is_a::<Overflow>() {
            child.traverse_contents(&mut |attribute| found.extend(attribute.clone().filled()));
        } else {
            found.extend(child.clone().filled());
        }
    });
    if object.shape().is_mortal {
        found.push(object.class().into());
    }
    found
}

/// Collects everything, and returns how many objects were unreachable.
pub fn collect(thread: &mut Thread) -> usize {
    collect_generation(thread, Generation::All, None).unreachable()
}

/// What would be freed goes to `saved`, if that is given. The thread proves that no contents are borrowed.
pub fn collect_generation(
    _thread: &mut Thread,
    generation: Generation,
    saved: Option<&mut Vec<Value>>,
) -> Harvest {
    let collect = || {
        let mut garbage = find_unreachable(generation);
        cells::age();
        clear_weak_references(&garbage);
        let awaiting_finalizers = spare_for_finalizers(&mut garbage);
        match saved {
            Some(saved) => saved.extend(garbage.iter().map(|node| Value::clone(&node.view()))),
            None => free(&garbage),
        }
        Harvest {
            freed: garbage.len(),
            awaiting_finalizers,
        }
    };
    pacing::collecting(generation, || Chore::Collecting.doing(collect))
}

/// Leaves every count whole, and no suspect.
fn find_unreachable(generation: Generation) -> Vec<Node> {
    let suspects = suspect_containers(generation);
    let cleared = Acquitter::restoring_counts().clear_from(|show| {
        for_each_node(generation, |node| {
            if node.count() > SUSPECT {
                show(node);
            }
        });
    });

    let mut garbage = Vec::new();
    if cleared == suspects {
        return garbage;
    }
    for_each_node(generation, |node| {
        if node.is_suspect() {
            node.clear();
            garbage.push(node);
        }
    });
    let mut restore = |batch: &[Value]| Node::all_of(batch).for_each(|child| child.add(1));
    let mut visitor = Visitor::of_objects(&mut restore);
    for node in &garbage {
        node.view().show_contents(&mut visitor);
    }
    visitor.flush();
    garbage
}

/// Also subtracts the references that they hold. Gives their number.
fn suspect_containers(generation: Generation) -> usize {
    let mut suspects = 0;
    let mut subtract = |batch: &[Value]| Node::all_of(batch).for_each(Node::subtract_one);
    let mut visitor = Visitor::of_objects(&mut subtract);
    for_each_node(generation, |node| {
        let shape = node.shape();
        if !shape.is_container() || generation == Generation::Young && shape.has_payload::<Class>()
        {
            return;
        }
        suspects += 1;
        node.suspect();
        node.view().show_contents(&mut visitor);
    });
    visitor.flush();
    suspects
}

/// No finalizer may reach garbage by a weak reference. One that is garbage itself calls no callback.
fn clear_weak_references(garbage: &[Node]) {
    for node in garbage {
        if let Some(reference) = node.view().downcast::<WeakRef>()
            && !reference.callback.is_none()
        {
            reference.unregister();
        }
    }
    for node in garbage {
        if node.shape().is_weakly_held.get() {
            weak::clear(node.view().bits());
        }
    }
}

/// Queues the garbage's finalizers, and takes out all that they can reach. Gives how much that is.
fn spare_for_finalizers(garbage: &mut Vec<Node>) -> usize {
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
        return 0;
    }

    for node in garbage.iter() {
        node.suspect();
    }
    Acquitter::default().clear_from(|show| revived.into_iter().for_each(show));
    let kept: Vec<_> = garbage.extract_if(.., |node| !node.is_suspect()).collect();
    for node in garbage.iter() {
        node.clear();
    }
    for node in &kept {
        cells::keep_young(node.header());
    }
    // This takes references, which a count with the suspect's bit could not bear.
    super::order::order_queue(already_queued, kept.iter().map(|node| node.view().bits()));
    kept.len()
}

fn free(garbage: &[Node]) {
    for node in garbage {
        // The extra count stops the members of a cycle from destroying one another.
        node.add(1);
    }
    let mut sizes = Vec::with_capacity(garbage.len());
    for node in garbage {
        // SAFETY: only garbage refers to garbage, and the shapes of a dead class are still there.
        sizes.push(unsafe { release::drop_contents(node.0, node.shape()) });
    }
    for (node, size) in garbage.iter().zip(sizes) {
        // SAFETY: all contents have been dropped, so nothing looks at the cell again.
        unsafe { cells::free(node.0, size) };
    }
    // SAFETY: the instances of the classes that died were garbage too.
    unsafe { Shape::free_orphans() };
}
