//! A few spare blocks of each small size, for the buffers of short-lived lists, sets and frames.
//!
//! They are the global allocator's, so a vector made here may grow or be dropped like any other.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::cell::Cell;
use std::collections::TryReserveError;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::Global;

const MAX_WORDS: usize = 64;
const MAX_SPARES: usize = 32;

/// A spare block holds the address of the next.
struct Spares {
    first: Cell<Option<NonNull<usize>>>,
    count: Cell<usize>,
}

static SPARES: Global<[Spares; MAX_WORDS + 1]> = Global::new(
    [const {
        Spares {
            first: Cell::new(None),
            count: Cell::new(0),
        }
    }; _],
);

/// Keeps no spares from here on, by saying that there are enough.
pub(crate) fn close() {
    for spares in SPARES.iter() {
        spares.count.set(MAX_SPARES);
    }
}

fn layout(words: usize) -> Layout {
    Layout::array::<usize>(words).expect("callers bound the size")
}

/// `words` is not zero.
#[inline(always)]
pub(crate) fn take(words: usize) -> NonNull<usize> {
    #[inline(never)]
    fn fresh(words: usize) -> NonNull<usize> {
        assert!(words > 0);
        // SAFETY: the size is not zero.
        NonNull::new(unsafe { alloc(layout(words)) }.cast())
            .unwrap_or_else(|| handle_alloc_error(layout(words)))
    }
    let Some(spares) = SPARES.get(words) else {
        return fresh(words);
    };
    let Some(block) = spares.first.get() else {
        return fresh(words);
    };
    // SAFETY: `give_back` wrote the link.
    spares.first.set(unsafe { block.cast().read() });
    spares.count.update(|count| count - 1);
    block
}

/// # Safety
/// The block is the global allocator's, has this many words, and is not used again.
#[inline(always)]
pub(crate) unsafe fn give_back(block: NonNull<usize>, words: usize) {
    match SPARES.get(words) {
        Some(spares) if spares.count.get() < MAX_SPARES => {
            let next = spares.first.replace(Some(block));
            // SAFETY: the block is ours now, and has at least one word.
            unsafe { block.cast().write(next) };
            spares.count.update(|count| count + 1);
        }
        // SAFETY: the caller's promise.
        _ => unsafe { dealloc(block.as_ptr().cast(), layout(words)) },
    }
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
            recycle(std::mem::replace(items, larger));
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
    recycle(std::mem::replace(items, larger));
    Ok(())
}

#[inline(always)]
pub fn recycle<T>(items: Vec<T>) {
    let mut items = ManuallyDrop::new(items);
    items.clear();
    if items.capacity() > 0
        && let Some(block) = NonNull::new(items.as_mut_ptr())
    {
        // SAFETY: the buffer is ours, and has the layout of that many words.
        unsafe { give_back(block.cast(), items.capacity() * const { words_of::<T>() }) };
    }
}
