//! Memory for code. A page is writable only while code is copied in, and never also executable.

use memmap2::{MmapOptions, MmapRaw};

const CAPACITY: usize = 64 << 20;
const PAGE: usize = 4096;
const ALIGNMENT: usize = 16;

pub(crate) struct Arena {
    memory: MmapRaw,
    used: usize,
}

impl Arena {
    pub fn new() -> Option<Self> {
        Some(Self { memory: MmapOptions::new().len(CAPACITY).no_reserve_swap().map_anon().ok()?.into(), used: 0 })
    }

    /// Gives the code's address, or `None` if there is no room.
    pub fn add(&mut self, code: &[u8]) -> Option<usize> {
        let start = self.used.next_multiple_of(ALIGNMENT);
        let end = Some(start + code.len()).filter(|&end| end <= CAPACITY)?;
        let (base, first_page) = (self.memory.as_mut_ptr(), start / PAGE * PAGE);
        // SAFETY: the range is within the mapping. No code runs from it meanwhile, because one
        // thread runs Python at a time, and this is it.
        let is_ready = unsafe {
            let protect =
                |access| libc::mprotect(base.add(first_page).cast(), end - first_page, libc::PROT_READ | access) == 0;
            protect(libc::PROT_WRITE).then(|| base.add(start).copy_from_nonoverlapping(code.as_ptr(), code.len()))?;
            protect(libc::PROT_EXEC)
        };
        self.used = end;
        is_ready.then_some(base as usize + start)
    }

    pub fn truncate(&mut self, size: usize) {
        self.used = size;
    }

    pub fn read(&self, address: usize, size: usize) -> &[u8] {
        // SAFETY: the whole mapping is always readable, and writing to it needs `&mut self`.
        let all = unsafe { std::slice::from_raw_parts(self.memory.as_ptr(), CAPACITY) };
        &all[address - all.as_ptr() as usize..][..size]
    }
}
