//! The iterators that choose from pools of items.
//!
//! Each keeps the indices of its next tuple, and lets go of its pools when there is none. No step runs
//! Python code, so the indices can be borrowed throughout.

use std::cell::RefCell;

use minipy_vm::heap::ensure_room;
use minipy_vm::prelude::*;

use super::Next;

type Pool = Ref<Tuple>;

/// `None` once all has been given.
type Remaining<T> = RefCell<Option<T>>;

fn pool_of(thread: &mut Thread, iterable: &Value) -> PyResult<Pool> {
    match iterable.exact::<Tuple>() {
        Some(tuple) => Ok(tuple.to_ref()),
        None => Ok(Tuple::new(protocol::collect(thread, iterable)?)),
    }
}

fn tuple_length(r: i64) -> PyResult<usize> {
    let Ok(length) = usize::try_from(r) else {
        raise!(ValueError, "r must be non-negative")
    };
    ensure_room(length.saturating_mul(size_of::<usize>()))?;
    Ok(length)
}

/// The pool's items at the first `length` indices. `advance` then changes those, or says that it cannot.
#[inline]
fn choose(
    remaining: &Remaining<Pool>,
    indices: &mut [usize],
    length: usize,
    advance: impl FnOnce(&mut [usize], usize) -> bool,
) -> Option<Value> {
    let mut remaining = remaining.borrow_mut();
    let pool = remaining.as_ref()?;
    let chosen = Tuple::new(indices[..length].iter().map(|&index| pool[index].clone()));
    if !advance(indices, pool.len()) {
        *remaining = None;
    }
    Some(chosen.into())
}

/// Moves to the next indices below `size` that rise by at least `gap` each.
#[inline]
fn advance_rising(indices: &mut [usize], size: usize, gap: usize) -> bool {
    let length = indices.len();
    let can_rise = |&place: &usize| indices[place] + (length - 1 - place) * gap + 1 < size;
    let Some(place) = (0..length).rfind(can_rise) else {
        return false;
    };

    let mut next = indices[place] + 1;
    for index in &mut indices[place..] {
        *index = next;
        next += gap;
    }
    true
}

pub struct Combinations {
    pool: Remaining<Pool>,
    indices: RefCell<Vec<usize>>,
}

iterator!(Combinations, "itertools.combinations", [pool], natives: &[Combinations::NATIVES], subclassable: true);

impl Combinations {
    fn step(&self, _: &Thread) -> Next {
        let indices = &mut self.indices.borrow_mut()[..];
        let advance = |indices: &mut [usize], size| advance_rising(indices, size, 1);
        Ok(choose(&self.pool, indices, indices.len(), advance))
    }
}

#[natives]
impl Combinations {
    /// Give each choice of r items, in their original order.
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterable: &Value,
        r: i64,
    ) -> PyResult<Ref<Self>> {
        let pool = pool_of(thread, iterable)?;
        let length = tuple_length(r)?;
        let is_possible = length <= pool.len();
        Ok(class.make(Self {
            indices: RefCell::new((0..length.min(pool.len())).collect()),
            pool: RefCell::new(is_possible.then_some(pool)),
        }))
    }
}

pub struct Multisets {
    pool: Remaining<Pool>,
    indices: RefCell<Vec<usize>>,
}

iterator!(Multisets, "itertools.combinations_with_replacement", [pool], natives: &[Multisets::NATIVES], subclassable: true);

impl Multisets {
    fn step(&self, _: &Thread) -> Next {
        let indices = &mut self.indices.borrow_mut()[..];
        let advance = |indices: &mut [usize], size| advance_rising(indices, size, 0);
        Ok(choose(&self.pool, indices, indices.len(), advance))
    }
}

#[natives]
impl Multisets {
    /// Give each choice of r items, where an item may be chosen more than once.
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterable: &Value,
        r: i64,
    ) -> PyResult<Ref<Self>> {
        let pool = pool_of(thread, iterable)?;
        let length = tuple_length(r)?;
        let is_possible = length == 0 || !pool.is_empty();
        Ok(class.make(Self {
            pool: RefCell::new(is_possible.then_some(pool)),
            indices: RefCell::new(vec![0; length]),
        }))
    }
}

pub struct Permutations {
    pool: Remaining<Pool>,
    /// Those that are in use, and then the others in rising order.
    indices: RefCell<Vec<usize>>,
    length: usize,
}

iterator!(Permutations, "itertools.permutations", [pool], natives: &[Permutations::NATIVES], subclassable: true);

impl Permutations {
    fn step(&self, _: &Thread) -> Next {
        let indices = &mut self.indices.borrow_mut()[..];
        let advance = |indices: &mut [usize], _| self.advance(indices);
        Ok(choose(&self.pool, indices, self.length, advance))
    }

    fn advance(&self, indices: &mut [usize]) -> bool {
        // This skips the orders that differ only in the unused indices.
        indices[self.length..].reverse();

        let Some(pivot) = indices.windows(2).rposition(|pair| pair[0] < pair[1]) else {
            return false;
        };
        let mut successor = indices.len() - 1;
        while indices[successor] < indices[pivot] {
            successor -= 1;
        }
        indices.swap(pivot, successor);
        indices[pivot + 1..].reverse();
        true
    }
}

#[natives]
impl Permutations {
    /// Give each ordering of r of the items, or of all of them.
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterable: &Value,
        r: Maybe<&Value>,
    ) -> PyResult<Ref<Self>> {
        let pool = pool_of(thread, iterable)?;
        let length = match r {
            Some(r) if r.as_int().is_none() => raise!(TypeError, "Expected int as r"),
            Some(r) => tuple_length(protocol::index(thread, r)?)?,
            None => pool.len(),
        };
        let is_possible = length <= pool.len();
        Ok(class.make(Self {
            indices: RefCell::new((0..pool.len()).collect()),
            pool: RefCell::new(is_possible.then_some(pool)),
            length,
        }))
    }
}

pub struct Product {
    pools: Remaining<Vec<Pool>>,
    indices: RefCell<Vec<usize>>,
}

iterator!(Product, "itertools.product", [pools], natives: &[Product::NATIVES], subclassable: true);

impl Product {
    fn step(&self, _: &Thread) -> Next {
        let mut remaining = self.pools.borrow_mut();
        let Some(pools) = &*remaining else {
            return Ok(None);
        };
        let mut indices = self.indices.borrow_mut();
        let places = pools.iter().zip(indices.iter());
        let chosen = Tuple::new(places.map(|(pool, &index)| pool[index].clone())).into();

        // The indices turn as an odometer's digits do.
        for (pool, index) in pools.iter().zip(indices.iter_mut()).rev() {
            *index += 1;
            if *index < pool.len() {
                return Ok(Some(chosen));
            }
            *index = 0;
        }
        *remaining = None;
        Ok(Some(chosen))
    }
}

#[natives]
impl Product {
    /// Give each tuple of one item from each iterable, as nested loops would.
    #[defaults = "repeat=1"]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterables: &[Value],
        #[keyword] repeat: Option<i64>,
    ) -> PyResult<Ref<Self>> {
        let Ok(repeat) = usize::try_from(repeat.unwrap_or(1)) else {
            raise!(ValueError, "repeat argument cannot be negative")
        };
        let length = iterables.len().saturating_mul(repeat);
        if length > isize::MAX as usize / size_of::<usize>() {
            raise!(OverflowError, "repeat argument too large");
        }
        ensure_room(length * (size_of::<Pool>() + size_of::<usize>()))?;

        let mut pools: Vec<Pool> = Vec::with_capacity(length);
        for place in 0..length {
            let pool = match iterables.get(place) {
                Some(iterable) => pool_of(thread, iterable)?,
                None => pools[place - iterables.len()].clone(),
            };
            pools.push(pool);
        }

        let is_possible = pools.iter().all(|pool| !pool.is_empty());
        Ok(class.make(Self {
            pools: RefCell::new(is_possible.then_some(pools)),
            indices: RefCell::new(vec![0; length]),
        }))
    }
}
