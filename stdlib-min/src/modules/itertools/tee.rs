//! `tee`. The copies share a linked list of blocks, and a block dies when the last copy has left it.

use std::cell::{Cell, OnceCell};

use minipy_vm::heap::ensure_room;
use minipy_vm::prelude::*;

use super::Next;

const BLOCK_LENGTH: usize = 57;

struct Block {
    source: Value,
    items: Guarded<Vec<Value>>,
    following: OnceCell<Ref<Block>>,
    /// The source is being asked for the next item.
    is_reading: Cell<bool>,
}

class!(
    Block,
    "itertools._tee_dataobject",
    [source, items, following]
);

impl Block {
    fn new(source: Value) -> Ref<Self> {
        Ref::new(Self {
            source,
            items: Guarded::default(),
            following: OnceCell::new(),
            is_reading: Cell::new(false),
        })
    }

    /// The item at this position, which is read from the source if no copy has come so far.
    fn item(&self, thread: &mut Thread, position: usize) -> Next {
        if let Some(item) = self.items.get(thread).get(position) {
            return Ok(Some(item.clone()));
        }

        if self.is_reading.replace(true) {
            raise!(RuntimeError, "cannot re-enter the tee iterator");
        }
        let item = protocol::next(thread, &self.source);
        self.is_reading.set(false);

        if let Ok(Some(item)) = &item {
            self.items.get_mut(thread).push(item.clone());
        }
        item
    }
}

pub struct Tee {
    block: Guarded<Ref<Block>>,
    position: Cell<usize>,
}

iterator!(Tee, "itertools._tee", [block], natives: &[Tee::NATIVES]);

impl Tee {
    fn over(thread: &mut Thread, iterable: &Value) -> PyResult<Ref<Self>> {
        let source = protocol::iter(thread, iterable)?;
        if let Some(other) = source.downcast::<Self>() {
            return Ok(other.__copy__(thread));
        }
        Ok(Ref::new(Self {
            block: Guarded::new(Block::new(source)),
            position: Cell::new(0),
        }))
    }

    fn step(&self, thread: &mut Thread) -> Next {
        let mut block = self.block.get(thread).clone();
        if self.position.get() == BLOCK_LENGTH {
            let make = || Block::new(block.source.clone());
            block = block.following.get_or_init(make).clone();
            *self.block.get_mut(thread) = block.clone();
            self.position.set(0);
        }

        let position = self.position.get();
        let item = block.item(thread, position)?;
        if item.is_some() {
            self.position.set(position + 1);
        }
        Ok(item)
    }
}

#[natives]
impl Tee {
    /// Make an iterator that can be copied.
    fn __new__(thread: &mut Thread, _class: &Value, iterable: &Value) -> PyResult<Ref<Self>> {
        Self::over(thread, iterable)
    }

    /// Return an independent iterator over the items that are left.
    fn __copy__(&self, thread: &Thread) -> Ref<Self> {
        Ref::new(Self {
            block: Guarded::new(self.block.get(thread).clone()),
            position: self.position.clone(),
        })
    }
}

pub struct Functions;

#[natives]
impl Functions {
    /// Return n independent iterators over one iterable.
    #[defaults = "n=2"]
    fn tee(thread: &mut Thread, iterable: &Value, n: Option<i64>) -> PyResult<Ref<Tuple>> {
        let Ok(count) = usize::try_from(n.unwrap_or(2)) else {
            raise!(ValueError, "n must be >= 0")
        };
        if count == 0 {
            return Ok(Tuple::new([]));
        }
        ensure_room(count.saturating_mul(size_of::<Value>() + size_of::<Obj<Tee>>()))?;

        let source = protocol::iter(thread, iterable)?;
        let first = Tee::over(thread, &source)?;
        let copies: Vec<Value> = (0..count).map(|_| first.__copy__(thread).into()).collect();
        Ok(Tuple::new(copies))
    }
}
