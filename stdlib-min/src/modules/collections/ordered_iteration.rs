//! Loops over an `OrderedDict`, and its views.
//!
//! Unlike a dict, it refuses to go on with a loop after any change to its order. To notice one, a loop
//! leaves a *stamp* in the dict's one attribute word, and whatever removes or moves a key wipes that. A
//! key that is only added shows in the length.

use std::cell::{Cell, RefCell};

use minipy_vm::Global;
use minipy_vm::prelude::*;

pub const MUTATED: &str = "OrderedDict mutated during iteration";

/// The word for the stamp. `ordered` is an `OrderedDict`, or else it has no such word.
pub fn stamp_slot(ordered: &Obj<Dict>) -> &Slot {
    &ordered.attribute_slots()[0]
}

/// The dict's stamp, which it is given if it has none. No two are alike.
fn stamp(ordered: &Obj<Dict>) -> u64 {
    static ISSUED: Global<Cell<i64>> = Global::new(Cell::new(0));

    let slot = stamp_slot(ordered);
    if slot.get().is_empty() {
        ISSUED.update(|count| count + 1);
        slot.set(ISSUED.get().into());
    }
    slot.bits()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    /// The position from which the first item is found.
    pub fn start(self) -> usize {
        match self {
            Self::Forward => 0,
            Self::Backward => usize::MAX,
        }
    }

    /// The next key and value from this position, which moves past them.
    #[inline]
    pub fn advance(self, thread: &Thread, dict: &Dict, at: &mut usize) -> Option<(Value, Value)> {
        match self {
            Self::Forward => dict.next_item(thread, at),
            Self::Backward => dict.previous_item(thread, at),
        }
    }
}

#[derive(Clone)]
pub struct OrderedIterator {
    /// `None` after the end.
    ordered: RefCell<Option<Ref<Dict>>>,
    part: Part,
    direction: Direction,
    position: Cell<usize>,
    remaining: Cell<usize>,
    /// The dict's length and stamp when the loop began.
    length: usize,
    stamp: u64,
}

iterator!(OrderedIterator, "odict_iterator", [ordered], natives: &[OrderedIterator::NATIVES], step_effects: Effects::ChangesReceiver);

impl OrderedIterator {
    pub fn new(thread: &Thread, ordered: &Obj<Dict>, part: Part, direction: Direction) -> Self {
        let length = ordered.length(thread);
        Self {
            ordered: RefCell::new(Some(ordered.to_ref())),
            part,
            direction,
            position: Cell::new(direction.start()),
            remaining: Cell::new(length),
            length,
            stamp: stamp(ordered),
        }
    }

    #[inline]
    pub fn is_disturbed(&self, thread: &Thread) -> bool {
        self.ordered.borrow().as_ref().is_some_and(|ordered| {
            stamp_slot(ordered).bits() != self.stamp || ordered.length(thread) != self.length
        })
    }

    pub fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        // The last turn of a loop may change the dict.
        if self.remaining.get() == 0 {
            self.ordered.take();
        }
        if self.is_disturbed(thread) {
            thread.leave_leaf()?;
            self.ordered.take();
            raise!(RuntimeError, "{MUTATED}");
        }
        let Some(ordered) = &*self.ordered.borrow() else {
            return Ok(None);
        };

        let mut position = self.position.get();
        let item = self.direction.advance(thread, ordered, &mut position);
        self.position.set(position);
        self.remaining.update(|count| count - 1);
        Ok(item.map(|(key, value)| match self.part {
            Part::Keys => key,
            Part::Values => value,
            Part::Items => (key, value).into(),
        }))
    }
}

#[natives]
impl OrderedIterator {
    /// Return what pickle needs to rebuild it.
    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        let rest = protocol::collect(thread, Ref::new(self.clone()).as_value())?;
        let iter = minipy_vm::builtins::namespace().get_str(thread, intern!("iter"));
        Ok((iter, (rest,)).into())
    }
}

derived_class!(
    keys_class,
    "odict_keys",
    Part::Keys.view_class(),
    OrderedView::NATIVES
);
derived_class!(
    values_class,
    "odict_values",
    Part::Values.view_class(),
    OrderedView::NATIVES
);
derived_class!(
    items_class,
    "odict_items",
    Part::Items.view_class(),
    OrderedView::NATIVES
);

pub fn view(ordered: &Obj<Dict>, part: Part) -> Value {
    let class = match part {
        Part::Keys => keys_class(),
        Part::Values => values_class(),
        Part::Items => items_class(),
    };
    part.view(class, ordered)
}

fn iterate(thread: &Thread, view: &Value, direction: Direction) -> PyResult<Ref<OrderedIterator>> {
    let is_ordered = |class| view.class().is(class);
    match Part::of_view(view) {
        Some((ordered, part))
            if is_ordered(keys_class())
                || is_ordered(values_class())
                || is_ordered(items_class()) =>
        {
            Ok(Ref::new(OrderedIterator::new(
                thread, ordered, part, direction,
            )))
        }
        _ => raise!(TypeError, "expected a view of an OrderedDict"),
    }
}

struct OrderedView;

#[natives]
impl OrderedView {
    /// Return iter(self).
    #[leaf]
    fn __iter__(thread: &Thread, this: &Value) -> PyResult<Ref<OrderedIterator>> {
        iterate(thread, this, Direction::Forward)
    }

    /// Return reversed(self).
    fn __reversed__(thread: &Thread, this: &Value) -> PyResult<Ref<OrderedIterator>> {
        iterate(thread, this, Direction::Backward)
    }
}
