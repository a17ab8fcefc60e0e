//! Vectors for short-lived lists, sets and frames. These go to the [`spares`] directly, where `Vec` would
//! take several calls to get there.

use std::alloc::{Layout, alloc, handle_alloc_error};
use std::collections::TryReserveError;
use std::ptr::NonNull;

use super::spares::{self, MAX_WORDS};

#[inline(always)]
pub(crate) fn layout(words: usize) -> Layout {
    Layout::array::<usize>(words).expect("callers bound the size")
}

/// `words` is not zero.
#[inline(always)]
pub(crate) fn take(words: usize) -> NonNull<usize> {
    #[inline(never)]
    fn fresh(words: usize) -> NonNull<u8> {
        assert!(words > 0);
        // SAFETY: the size is not zero.
        NonNull::new(unsafe { alloc(layout(words)) })
            .unwrap_or_else(|| handle_alloc_error(layout(words)))
    }
    let spare = (words <= MAX_WORDS).then(|| spares::take(layout(words)));
    spare.flatten().unwrap_or_else(|| fresh(words)).cast()
}

const fn words_of<T>() -> usize {
    assert!(align_of::<T>() == align_of::<usize>() && size_of::<T>() > 0);
    size_of::<T>() / size_of::<usize>()
}

#[inline(always)]
pub fn vector<T>(capacity: usize) -> Vec<T> {
    if capacity == 0 {
        return Vec::new();
    }
    let block = take(capacity.saturating_mul(const { words_of::<T>() }));
    // SAFETY: the block has the layout of that many items.
    unsafe { Vec::from_raw_parts(block.as_ptr().cast(), 0, capacity) }
}

#[inline(always)]
pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let mut made = vector(items.len());
    let mut written = 0;
    for (room, item) in made.spare_capacity_mut().iter_mut().zip(items) {
        room.write(item);
        written += 1;
    }
    // SAFETY: that many have just been written.
    unsafe { made.set_len(written) };
    made
}

/// As `Vec::push`, but a small vector grows by way of the spare blocks.
#[inline(always)]
pub fn push<T>(items: &mut Vec<T>, item: T) {
    #[inline(never)]
    fn grow<T>(items: &mut Vec<T>) {
        let capacity = (2 * items.len()).max(4);
        if capacity * const { words_of::<T>() } <= MAX_WORDS {
            let mut larger = vector(capacity);
            larger.append(items);
            *items = larger;
        }
    }
    if items.len() == items.capacity() {
        grow(items);
    }
    items.push(item);
}

/// As `Vec::try_reserve`, but a small vector grows by way of the spare blocks.
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), TryReserveError> {
    let needed = items.len().saturating_add(more);
    let capacity = needed.max(2 * items.len());
    if needed <= items.capacity() || capacity > MAX_WORDS / const { words_of::<T>() } {
        return items.try_reserve(more);
    }
    let mut larger = vector(capacity);
    larger.append(items);
    *items = larger;
    Ok(())
}
