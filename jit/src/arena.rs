//! Memory for code. A page is writable only while code is copied in, and never also executable.

use std::ffi::c_int;
use std::ops::Range;

use memmap2::{MmapOptions, MmapRaw};

const CAPACITY: usize = 64 << 20;
const PAGE: usize = 4096;
const ALIGNMENT: usize = 16;
/// The size of the distance that ends a jump instruction.
pub const DISTANCE_SIZE: usize = size_of::<i32>();

/// A jump that is to lead somewhere else.
pub struct Redirection {
    /// The address just past the jump.
    pub jump_end: usize,
    pub target: usize,
}

pub struct Arena {
    memory: MmapRaw,
    used: usize,
}

impl Arena {
    pub fn new() -> Option<Self> {
        let memory = MmapOptions::new()
            .len(CAPACITY)
            .no_reserve_swap()
            .map_anon();
        Some(Self {
            memory: memory.ok()?.into(),
            used: 0,
        })
    }

    fn start(&self) -> usize {
        self.memory.as_ptr() as usize
    }

    pub fn addresses(&self) -> Range<usize> {
        self.start()..self.start() + CAPACITY
    }

    pub fn is_half_full(&self) -> bool {
        self.used > CAPACITY / 2
    }

    /// Where the next code will be.
    pub fn next_address(&self) -> usize {
        self.start() + self.used.next_multiple_of(ALIGNMENT)
    }

    /// Gives the code's address, or `None` if there is no room.
    pub fn add(&mut self, code: &[u8]) -> Option<usize> {
        let address = self.next_address();
        let end = address + code.len();
        self.edit(address..end, |room| room.copy_from_slice(code))?;
        self.used = end - self.start();
        Some(address)
    }

    pub fn redirect(&mut self, redirections: &[Redirection]) -> Option<()> {
        let ends = || redirections.iter().map(|redirection| redirection.jump_end);
        let first = ends().min()? - DISTANCE_SIZE;
        let last = ends().max()?;
        self.edit(first..last, |code| {
            for &Redirection { jump_end, target } in redirections {
                let distance = target.wrapping_sub(jump_end) as i32;
                let end = jump_end - first;
                code[end - DISTANCE_SIZE..end].copy_from_slice(&distance.to_le_bytes());
            }
        })
    }

    /// Forgets all but the first `size` bytes.
    pub fn truncate(&mut self, size: usize) {
        self.used = size;
    }

    fn edit(&mut self, addresses: Range<usize>, change: impl FnOnce(&mut [u8])) -> Option<()> {
        let start = addresses.start.checked_sub(self.start())?;
        let end = start + addresses.len();
        if end > CAPACITY {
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
