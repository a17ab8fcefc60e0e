//! The small blocks that a thread has freed last, which it gets back first.
//!
//! mimalloc uses up a whole page before it hands a freed block out again. So a short-lived buffer would
//! be in another cache line each time, and a few sizes of them would sweep the processor's cache.

use std::alloc::{Layout, dealloc};
use std::cell::Cell;
use std::ptr::NonNull;

use super::stress::Stress;

pub(super) const MAX_WORDS: usize = 64;
const MAX_SPARES: usize = 64;
const WORD: usize = size_of::<usize>();

/// Those of one size. Each holds the address of the next.
struct Spares {
    first: Cell<Option<NonNull<u8>>>,
    room: Cell<usize>,
}

thread_local! {
    /// There is no room outside [`keeping`], since nothing would free them when the thread ends.
    static SPARES: [Spares; MAX_WORDS + 1] = const {
        [const {
            Spares {
                first: Cell::new(None),
                room: Cell::new(0),
            }
        }; _]
    };
    static IS_KEEPING: Cell<bool> = const { Cell::new(false) };
}

/// Whether such a block can be a spare.
#[inline(always)]
pub(super) fn admit(layout: Layout) -> bool {
    layout.size() <= MAX_WORDS * WORD && layout.align() <= WORD
}

/// What to ask of the allocator underneath, so that the block can later serve any of as many words.
#[inline(always)]
pub(super) fn rounded(layout: Layout) -> Layout {
    if admit(layout) {
        layout_of(layout.size().div_ceil(WORD))
    } else {
        layout
    }
}

#[inline(always)]
fn layout_of(words: usize) -> Layout {
    Layout::array::<usize>(words).expect("it is small")
}

/// `None` for a layout that has no spares, and while the ledger must see every block.
#[inline(always)]
fn with_spares<R>(layout: Layout, work: impl FnOnce(&Spares) -> Option<R>) -> Option<R> {
    if !admit(layout) || Stress::LEDGER.is_on() {
        return None;
    }
    let all = SPARES.with(std::ptr::from_ref);
    // SAFETY: it has no destructor, so it lasts as long as the thread. Unlike `with`, this is always inlined.
    work(unsafe { &(*all)[layout.size().div_ceil(WORD)] })
}

impl Spares {
    #[inline(always)]
    fn pop(&self) -> Option<NonNull<u8>> {
        let block = self.first.get()?;
        // SAFETY: `keep` wrote the link.
        self.first.set(unsafe { block.cast().read() });
        self.room.update(|room| room + 1);
        Some(block)
    }
}

#[inline(always)]
pub(super) fn take(layout: Layout) -> Option<NonNull<u8>> {
    with_spares(layout, Spares::pop)
}

/// `None` if there is no room for the block, which is then still the caller's.
///
/// # Safety
/// The block is the global allocator's, has this layout, and is not used again if it is kept.
#[inline(always)]
pub(super) unsafe fn keep(block: *mut u8, layout: Layout) -> Option<()> {
    with_spares(layout, |spares| {
        spares.room.set(spares.room.get().checked_sub(1)?);
        let next = spares.first.replace(NonNull::new(block));
        // SAFETY: the block is ours now, and was [`rounded`] up to at least one word.
        unsafe { block.cast::<Option<NonNull<u8>>>().write(next) };
        Some(())
    })
}

/// Has this thread keep spares while it works. A memory checker must see each block die.
pub(crate) fn keeping<R>(work: impl FnOnce() -> R) -> R {
    if Stress::MALLOC.is_on() || IS_KEEPING.replace(true) {
        return work();
    }
    SPARES.with(|all| {
        for spares in all {
            spares.room.set(MAX_SPARES);
        }
    });
    let result = work();
    SPARES.with(free_all);
    IS_KEEPING.set(false);
    result
}

fn free_all(all: &[Spares; MAX_WORDS + 1]) {
    for (words, spares) in all.iter().enumerate() {
        while let Some(block) = spares.pop() {
            spares.room.set(0);
            // SAFETY: it was the global allocator's, with this many words. With no room, it is not kept again.
            unsafe { dealloc(block.as_ptr(), layout_of(words)) };
        }
        spares.room.set(0);
    }
}
