//! Memory for code. A page is writable only while code is copied in, and never also executable.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::ops::Range;

use memmap2::{MmapOptions, MmapRaw};

const MAX_CAPACITY: usize = 64 << 20;
const PAGE: usize = 4096;
const ALIGNMENT: usize = 16;
/// The size of the distance that ends a jump instruction.
pub const DISTANCE_SIZE: usize = size_of::<i32>();

/// Code goes on into one gap until that is full, so a gap is worth moving to if it has this much room.
const USEFUL_GAP: usize = 16 << 10;

/// A jump that is to lead somewhere else.
pub struct Redirection {
    /// The address just past the jump.
    pub jump_end: usize,
    pub target: usize,
}

pub struct Arena {
    memory: MmapRaw,
    /// The gap that is being filled.
    room: Range<usize>,
    /// The end of each other gap, by its start. No two touch.
    gaps: BTreeMap<usize, usize>,
}

impl Arena {
    pub fn new() -> Option<Self> {
        let capacity = minipy_tier2::layout::share_of_address_space(MAX_CAPACITY);
        let memory = MmapOptions::new()
            .len(capacity)
            .no_reserve_swap()
            .map_anon();
        let memory = MmapRaw::from(memory.ok()?);
        let start = memory.as_ptr().addr();
        Some(Self {
            memory,
            room: start..start + capacity,
            gaps: BTreeMap::new(),
        })
    }

    fn start(&self) -> usize {
        self.memory.as_ptr() as usize
    }

    pub fn addresses(&self) -> Range<usize> {
        self.start()..self.start() + self.memory.len()
    }

    /// Where the next code will be, if it fits there.
    pub fn next_address(&self) -> usize {
        self.room.start
    }

    pub fn fits(&self, size: usize) -> bool {
        size <= self.room.len()
    }

    /// Moves on to the first gap that has room for this much, and tells whether there is one.
    pub fn make_room(&mut self, size: usize) -> bool {
        let Some(gap) = self.first_gap(size.max(USEFUL_GAP)) else {
            return false;
        };
        self.gaps.remove(&gap.start);
        let left = std::mem::replace(&mut self.room, gap);
        self.add_gap(left);
        true
    }

    fn first_gap(&self, size: usize) -> Option<Range<usize>> {
        let mut gaps = self.gaps.iter().map(|(&start, &end)| start..end);
        gaps.find(|gap| gap.len() >= size)
    }

    /// Has new code fill the gaps that freed code has left, before it touches more pages.
    pub fn prefer_earlier_gap(&mut self) {
        if self.room.end == self.addresses().end {
            self.make_room(USEFUL_GAP);
        }
    }

    pub fn is_full(&self) -> bool {
        !self.fits(USEFUL_GAP) && self.first_gap(USEFUL_GAP).is_none()
    }

    /// Gives the addresses that the code takes, or `None` if it does not fit.
    pub fn add(&mut self, code: &[u8]) -> Option<Range<usize>> {
        if !self.fits(code.len()) {
            return None;
        }
        let address = self.room.start;
        self.edit(address..address + code.len(), |room| {
            room.copy_from_slice(code)
        })?;
        self.room.start += code.len().next_multiple_of(ALIGNMENT);
        Some(address..self.room.start)
    }

    /// Takes back addresses that [`Self::add`] has given.
    pub fn add_gap(&mut self, mut gap: Range<usize>) {
        if let Some(end) = self.gaps.remove(&gap.end) {
            gap.end = end;
        }
        if let Some((&start, &end)) = self.gaps.range(..gap.start).next_back()
            && end == gap.start
        {
            gap.start = start;
        }
        if !gap.is_empty() {
            self.gaps.insert(gap.start, gap.end);
        }
    }

    /// Leaves in each redirection the target that its jump had, so that doing this again undoes it.
    pub fn redirect(&mut self, redirections: &mut [Redirection]) -> Option<()> {
        let ends = || redirections.iter().map(|redirection| redirection.jump_end);
        let first = ends().min()? - DISTANCE_SIZE;
        let last = ends().max()?;
        self.edit(first..last, |code| {
            for Redirection { jump_end, target } in redirections {
                let bytes = code[..*jump_end - first]
                    .last_chunk_mut()
                    .expect("the jump is in the range");
                let distance = target.wrapping_sub(*jump_end) as i32;
                let old = std::mem::replace(bytes, distance.to_le_bytes());
                *target = jump_end.wrapping_add_signed(i32::from_le_bytes(old) as isize);
            }
        })
    }

    fn edit(&mut self, addresses: Range<usize>, change: impl FnOnce(&mut [u8])) -> Option<()> {
        let start = addresses.start.checked_sub(self.start())?;
        let end = start + addresses.len();
        if end > self.memory.len() {
            return None;
        }

        self.protect(start..end, libc::PROT_WRITE)?;
        // SAFETY: the bytes are within the mapping, and are writable now. No code runs from them
        // meanwhile, because one thread runs Python at a time, and this is it.
        change(unsafe {
            std::slice::from_raw_parts_mut(self.memory.as_mut_ptr().add(start), end - start)
        });
        self.protect(start..end, libc::PROT_EXEC)
    }

    /// Allows reading the pages of these offsets, and one other kind of access.
    fn protect(&mut self, offsets: Range<usize>, access: c_int) -> Option<()> {
        let first_page = offsets.start / PAGE * PAGE;
        let pages = self.memory.as_mut_ptr().wrapping_add(first_page);
        // SAFETY: `edit` has checked that the pages are within the mapping, which holds only code.
        let status = unsafe {
            libc::mprotect(
                pages.cast(),
                offsets.end - first_page,
                libc::PROT_READ | access,
            )
        };
        (status == 0).then_some(())
    }
}
