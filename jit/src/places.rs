//! Which value is in which of some numbered places, looked up either way.

use minipy_tier2::ir::Val;

pub struct Places {
    holders: Vec<Option<Val>>,
    /// By value. None is in two places.
    homes: Vec<Option<u16>>,
}

impl Places {
    pub fn new(places: usize, values: usize) -> Self {
        Self {
            holders: vec![None; places],
            homes: vec![None; values],
        }
    }

    /// How many have ever been needed.
    pub fn count(&self) -> usize {
        self.holders.len()
    }

    pub fn holder(&self, place: usize) -> Option<Val> {
        *self.holders.get(place)?
    }

    pub fn home(&self, val: Val) -> Option<usize> {
        self.homes[val.index()].map(usize::from)
    }

    pub fn values(&self) -> impl Iterator<Item = Val> {
        self.holders.iter().flatten().copied()
    }

    pub fn first_free(&self) -> usize {
        let free = self.holders.iter().position(Option::is_none);
        free.unwrap_or(self.count())
    }

    /// The place is free.
    pub fn put(&mut self, val: Val, place: usize) {
        if place >= self.count() {
            self.holders.resize(place + 1, None);
        }
        self.holders[place] = Some(val);
        self.homes[val.index()] = Some(place as u16);
    }

    pub fn remove(&mut self, val: Val) {
        if let Some(place) = self.homes[val.index()].take() {
            self.holders[usize::from(place)] = None;
        }
    }
}
