//! The order in which finalizers run when many objects die at once, in a cycle or at the program's end.
//!
//! A stream is closed by its finalizer, and what is still held back above it is then lost. So when there
//! are open streams among the objects, each is finalized before all that it holds. Where that decides
//! nothing, as within a cycle, upper [`Layer`]s go first, and then the given order is kept.

use std::sync::OnceLock;

use hashbrown::{HashMap, HashSet};

use super::Value;
use super::release::FINALIZER_QUEUE;

/// Where in a stack of streams an object belongs, from the top down.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    /// It is no stream, or one whose closing cannot matter.
    Other,
    /// A stream that is written in Python, such as a compressed file.
    Custom,
    Text,
    Buffer,
    Raw,
}

static CLASSIFIER: OnceLock<fn(&Value) -> Layer> = OnceLock::new();

impl Layer {
    /// The library, which defines the streams, calls this as it starts.
    pub fn classify_by(classifier: fn(&Value) -> Self) {
        CLASSIFIER.get_or_init(|| classifier);
    }

    pub fn of(object: &Value) -> Self {
        CLASSIFIER
            .get()
            .map_or(Self::Other, |classify| classify(object))
    }
}

fn has_streams(objects: &[Value]) -> bool {
    objects
        .iter()
        .any(|object| Layer::of(object) != Layer::Other)
}

/// Sorts the finalizers that a collection has queued from `start` on, given the addresses of its garbage.
pub(super) fn order_queue(start: usize, garbage: impl Iterator<Item = u64>) {
    let mut queue = FINALIZER_QUEUE.borrow_mut();
    let queued = &mut queue.make_contiguous()[start..];
    if has_streams(queued) {
        let garbage: HashSet<u64> = garbage.collect();
        order_for_finalizing(queued, |object| garbage.contains(&object.bits()));
    }
}

/// Sorts objects for finalizing. What one holds is looked for only in objects that pass `may_enter`.
pub fn order_for_finalizing(objects: &mut [Value], may_enter: impl Fn(&Value) -> bool) {
    if !has_streams(objects) {
        return;
    }
    objects.sort_by_cached_key(Layer::of);

    // A component that is found later is finalized earlier, so the search starts from the back.
    let mut components = Components::default();
    for object in objects.iter().rev() {
        components.search_from(object, &may_enter);
    }
    objects.sort_by_cached_key(|object| std::cmp::Reverse(components.number_of(object)));
}

/// Numbers the strongly connected components, each after all that it reaches, by Gabow's path-based search.
#[derive(Default)]
struct Components {
    states: HashMap<u64, State>,
    /// The objects that have been entered and are in no component yet.
    unplaced: Vec<u64>,
    /// Where in `unplaced` each possible component starts.
    starts: Vec<usize>,
    count: usize,
}

#[derive(Clone, Copy)]
enum State {
    Unplaced { index: usize },
    Placed { component: usize },
}

enum Step {
    Enter(Value),
    Leave { index: usize },
}

impl Components {
    fn search_from(&mut self, root: &Value, may_enter: &impl Fn(&Value) -> bool) {
        let mut steps = vec![Step::Enter(root.clone())];
        while let Some(step) = steps.pop() {
            match step {
                Step::Enter(object) => self.enter(&object, may_enter, &mut steps),
                Step::Leave { index } => self.leave(index),
            }
        }
    }

    fn enter(
        &mut self,
        object: &Value,
        may_enter: &impl Fn(&Value) -> bool,
        steps: &mut Vec<Step>,
    ) {
        match self.states.get(&object.bits()) {
            Some(State::Placed { .. }) => {}
            // A cycle: all that was entered since that object belongs with it.
            Some(&State::Unplaced { index }) => {
                let kept = self.starts.partition_point(|&start| start <= index);
                self.starts.truncate(kept);
            }
            None => {
                let index = self.unplaced.len();
                self.states.insert(object.bits(), State::Unplaced { index });
                self.unplaced.push(object.bits());
                self.starts.push(index);

                steps.push(Step::Leave { index });
                object.traverse_contents(&mut |child| {
                    if child.header().is_some() && child.shape().is_container() && may_enter(child)
                    {
                        steps.push(Step::Enter(child.clone()));
                    }
                });
            }
        }
    }

    fn leave(&mut self, index: usize) {
        if self.starts.pop_if(|start| *start == index).is_none() {
            return;
        }
        let component = self.count;
        for object in self.unplaced.drain(index..) {
            self.states.insert(object, State::Placed { component });
        }
        self.count += 1;
    }

    fn number_of(&self, object: &Value) -> usize {
        match self.states[&object.bits()] {
            State::Placed { component } => component,
            State::Unplaced { .. } => unreachable!("a search places all that it enters"),
        }
    }
}
