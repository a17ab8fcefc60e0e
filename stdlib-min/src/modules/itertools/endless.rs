//! The iterators that need never end.

use std::cell::Cell;

use minipy_vm::prelude::*;

use super::Next;

pub struct Count {
    next: Slot,
    stride: Value,
}

iterator!(Count, "itertools.count", [next, stride], natives: &[Count::NATIVES], subclassable: true);

impl Count {
    fn step(&self, thread: &mut Thread) -> Next {
        let current = self.next.get();
        if let Some(after) = protocol::inline_arithmetic(BinaryOp::Add, &current, &self.stride) {
            self.next.set(after);
            return Ok(Some(current));
        }
        let after = protocol::binary(thread, BinaryOp::Add, false, &current, &self.stride);
        let Some(after) = protocol::unless_stopped(after.map(Some))? else {
            return Ok(None);
        };
        self.next.set(after);
        Ok(Some(current))
    }
}

fn is_number(thread: &Thread, value: &Value) -> bool {
    let has = |name| value.class().lookup(thread, name).is_some();
    has(intern!("__index__"))
        || has(intern!("__float__"))
        || has(intern!("__int__"))
        || value.downcast::<Complex>().is_some()
}

#[natives]
impl Count {
    /// Count from start, by step.
    #[named]
    #[defaults = "start=0, step=1"]
    fn __new__(
        thread: &Thread,
        class: Subclass<Self>,
        start: Option<&Value>,
        step: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let mut start = start.cloned().unwrap_or(0.into());
        let mut stride = step.cloned().unwrap_or(1.into());
        if !is_number(thread, &start) || !is_number(thread, &stride) {
            raise!(TypeError, "a number is required");
        }

        // Counting integers by one gives plain ones, even from `True`.
        if let (Some(first), Some(1)) = (start.as_i64(), stride.as_i64()) {
            start = first.into();
            stride = 1.into();
        }
        let next = Slot::new(start);
        Ok(class.make(Self { next, stride }))
    }

    /// Return the call that would count on from here.
    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let mut arguments = vec![this.next.get()];
        if this.stride.as_i64() != Some(1) {
            arguments.push(this.stride.clone());
        }
        call_repr(thread, &this.to_value(), &arguments)
    }
}

fn call_repr(thread: &mut Thread, this: &Value, arguments: &[Value]) -> PyResult<TextBuf> {
    let arguments = protocol::join_reprs(thread, arguments)?;
    Ok(text!("{}({arguments})", this.class().name()))
}

pub struct Repeat {
    item: Value,
    /// `None` is for ever.
    remaining: Cell<Option<usize>>,
}

iterator!(Repeat, "itertools.repeat", [item], natives: &[Repeat::NATIVES], subclassable: true);

impl Repeat {
    fn step(&self, _: &Thread) -> Next {
        match self.remaining.get() {
            Some(0) => return Ok(None),
            Some(count) => self.remaining.set(Some(count - 1)),
            None => {}
        }
        Ok(Some(self.item.clone()))
    }
}

#[natives]
impl Repeat {
    /// Give the object so many times, or for ever.
    #[leaf]
    #[named]
    fn __new__(class: Subclass<Self>, object: &Value, times: Option<i64>) -> Ref<Self> {
        class.make(Self {
            item: object.clone(),
            remaining: Cell::new(times.map(|times| times.max(0) as usize)),
        })
    }

    /// Return how many items are left.
    fn __length_hint__(&self) -> PyResult<usize> {
        let Some(remaining) = self.remaining.get() else {
            raise!(TypeError, "len() of unsized object")
        };
        Ok(remaining)
    }

    /// Return the call that would give the items that are left.
    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let mut arguments = vec![this.item.clone()];
        arguments.extend(this.remaining.get().map(Value::from));
        call_repr(thread, &this.to_value(), &arguments)
    }
}

pub struct Cycle {
    /// Empty after the first round.
    source: Slot,
    seen: Guarded<Vec<Value>>,
    position: Cell<usize>,
}

iterator!(Cycle, "itertools.cycle", [source, seen], natives: &[Cycle::NATIVES], subclassable: true);

impl Cycle {
    fn step(&self, thread: &mut Thread) -> Next {
        if let Some(source) = self.source.get().filled() {
            self.seen.get_mut(thread).try_reserve(1)?;
            if let Some(item) = protocol::next(thread, &source)? {
                self.seen.get_mut(thread).push(item.clone());
                return Ok(Some(item));
            }
            self.source.set(Value::EMPTY);
        }

        let seen = self.seen.get(thread);
        let position = self.position.get();
        let is_last = position + 1 >= seen.len();
        self.position.set(if is_last { 0 } else { position + 1 });
        Ok(seen.get(position).cloned())
    }
}

#[natives]
impl Cycle {
    /// Give the iterable's items, again and again.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterable: &Value,
        #[unlisted] keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        keywords.refuse_unless_initialized(thread, class.0)?;
        Ok(class.make(Self {
            source: Slot::new(protocol::iter(thread, iterable)?),
            seen: Guarded::default(),
            position: Cell::new(0),
        }))
    }
}
