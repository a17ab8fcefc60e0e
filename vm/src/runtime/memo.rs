//! A table of answers, in which each key has one place and a newcomer takes it.
//!
//! It starts small, so that a short program touches few pages, and grows while it keeps missing.

use std::cell::Cell;

const FIRST_SIZE: usize = 512;

/// `N` is the most entries that it will use. Both sizes are powers of two.
pub(crate) struct Memo<T, const N: usize> {
    /// How many entries are in use past [`FIRST_SIZE`]. Being all zeros, a new table takes no room in the executable.
    growth: Cell<usize>,
    misses: Cell<usize>,
    entries: [Cell<T>; N],
}

impl<T: Copy, const N: usize> Memo<T, N> {
    pub const fn new(entries: [Cell<T>; N]) -> Self {
        Self {
            growth: Cell::new(0),
            misses: Cell::new(0),
            entries,
        }
    }

    #[inline(always)]
    fn size(&self) -> usize {
        FIRST_SIZE + self.growth.get()
    }

    #[inline(always)]
    fn entry(&self, key: u64) -> &Cell<T> {
        const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;
        let hash = (key.wrapping_mul(MIXER) >> 40) as usize;
        &self.entries[hash & (self.size() - 1) & (N - 1)]
    }

    /// What is in this key's place, which may be another's answer.
    #[inline(always)]
    pub fn get(&self, key: u64) -> T {
        self.entry(key).get()
    }

    pub fn set(&self, key: u64, answer: T) {
        self.misses.update(|misses| misses + 1);
        if self.misses.get() > self.size() && self.size() < N {
            self.misses.set(0);
            self.growth.set(2 * self.size() - FIRST_SIZE);
        }
        self.entry(key).set(answer);
    }

    /// Goes back to its first size, so that forgetting costs no more than filling did.
    pub fn reset(&self, blank: T) {
        for entry in &self.entries[..self.size()] {
            entry.set(blank);
        }
        self.growth.set(0);
        self.misses.set(0);
    }
}
