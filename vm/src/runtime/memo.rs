//! A table of answers, in which each key has one place. A newcomer takes it, and moves what was there next door.
//!
//! It starts small, so that a short program touches few pages, and grows while it keeps missing.

use std::cell::Cell;

const FIRST_SIZE: usize = 512;

/// `N` is the most entries that it will use. Both sizes are powers of two.
#[repr(C)]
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
    fn place(&self, key: u64) -> usize {
        const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;
        let hash = (key.wrapping_mul(MIXER) >> 40) as usize;
        hash & (self.size() - 1) & (N - 1)
    }

    /// What is in this key's place, which may be another's answer.
    #[inline(always)]
    pub fn get(&self, key: u64) -> T {
        self.entries[self.place(key)].get()
    }

    /// Call when [`Self::get`] has given another's answer. Brings the key's own back, if it was only moved.
    pub fn recall(&self, key: u64, is_sought: impl FnOnce(&T) -> bool) -> Option<T> {
        let place = self.place(key);
        let moved = Some(self.entries[place ^ 1].get()).filter(is_sought)?;
        self.entries[place].swap(&self.entries[place ^ 1]);
        Some(moved)
    }

    pub fn set(&self, key: u64, answer: T, is_used: impl FnOnce(&T) -> bool) {
        self.misses.update(|misses| misses + 1);
        if self.misses.get() > self.size() && self.size() < N {
            self.misses.set(0);
            self.growth.set(2 * self.size() - FIRST_SIZE);
        }
        let place = self.place(key);
        let displaced = self.entries[place].replace(answer);
        if is_used(&displaced) {
            self.entries[place ^ 1].set(displaced);
        }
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
