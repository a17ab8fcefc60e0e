//! Memory for code. A page is writable only while code is copied in, and never also executable.
//!
//! Changing that takes two system calls. So code and changes to it wait, and are published together.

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
    /// The addresses that are to be written, in order, and the bytes for all of them.
    edits: Vec<Range<usize>>,
    new_bytes: Vec<u8>,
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
            edits: Vec::new(),
            new_bytes: Vec::new(),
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
        self.edit(address, code);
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

    /// Leaves in each redirection the target that its jump has as published, so that doing this again
    /// undoes it.
    pub fn redirect(&mut self, redirections: &mut [Redirection]) {
        for Redirection { jump_end, target } in redirections {
            let address = *jump_end - DISTANCE_SIZE;
            let distance = target.wrapping_sub(*jump_end) as i32;
            self.edit(address, &distance.to_le_bytes());
            // SAFETY: `edit` has checked that this is within the mapping, which can always be read.
            let old = unsafe { self.pointer_to(address).cast::<i32>().read_unaligned() };
            *target = jump_end.wrapping_add_signed(old as isize);
        }
    }

    fn pointer_to(&self, address: usize) -> *mut u8 {
        self.memory.as_mut_ptr().with_addr(address)
    }

    fn edit(&mut self, address: usize, bytes: &[u8]) {
        let end = address + bytes.len();
        assert!(self.start() <= address && end <= self.addresses().end);
        self.edits.push(address..end);
        self.new_bytes.extend_from_slice(bytes);
    }

    /// Carries out all the edits so far. `None` if the system refuses.
    pub fn publish(&mut self) -> Option<()> {
        let hull = |a: Range<usize>, b: Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        let Some(touched) = self.edits.iter().cloned().reduce(hull) else {
            return Some(());
        };

        self.protect(touched.clone(), libc::PROT_WRITE)?;
        let mut new_bytes = self.new_bytes.as_slice();
        for edit in &self.edits {
            let (bytes, rest) = new_bytes.split_at(edit.len());
            // SAFETY: the addresses are within the mapping, and are writable now. No code runs from
            // them meanwhile, because one thread runs Python at a time, and this is it.
            unsafe {
                self.pointer_to(edit.start)
                    .copy_from(bytes.as_ptr(), bytes.len())
            };
            new_bytes = rest;
        }
        self.edits.clear();
        self.new_bytes.clear();
        self.protect(touched, libc::PROT_EXEC)
    }

    /// Allows reading the pages of these addresses, and one other kind of access.
    fn protect(&self, addresses: Range<usize>, access: c_int) -> Option<()> {
        let first_page = addresses.start / PAGE * PAGE;
        // SAFETY: `edit` has checked that the pages are within the mapping, which holds only code.
        let status = unsafe {
            libc::mprotect(
                self.pointer_to(first_page).cast(),
                addresses.end - first_page,
                libc::PROT_READ | access,
            )
        };
        (status == 0).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes_at(arena: &Arena, address: usize) -> [u8; 5] {
        // SAFETY: the test passes addresses that `add` has given, and those can be read.
        unsafe { arena.pointer_to(address).cast::<[u8; 5]>().read() }
    }

    #[test]
    fn edits_wait_until_they_are_published_and_then_take_effect_in_order() {
        let mut arena = Arena::new().unwrap();
        let jump = arena.add(&[0xE9, 0, 0, 0, 0]).unwrap().start;
        let target = arena.add(&[0xC3; 5]).unwrap().start;
        let jump_end = jump + 5;
        arena.redirect(&mut [Redirection { jump_end, target }]);
        assert_eq!(bytes_at(&arena, jump), [0; 5]);

        arena.publish().unwrap();
        assert_eq!(bytes_at(&arena, jump), [0xE9, 11, 0, 0, 0]);
        assert_eq!(bytes_at(&arena, target), [0xC3; 5]);
    }
}
