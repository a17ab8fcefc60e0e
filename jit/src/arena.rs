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
        Some(Self {
            memory: MmapOptions::new()
                .len(CAPACITY)
                .no_reserve_swap()
                .map_anon()
                .ok()?
                .into(),
            used: 0,
        })
    }

    pub fn addresses(&self) -> std::ops::Range<usize> {
        self.memory.as_ptr() as usize..self.memory.as_ptr() as usize + CAPACITY
    }

    pub fn is_half_full(&self) -> bool {
        self.used > CAPACITY / 2
    }

    /// Where the next code will be.
    pub fn next_address(&self) -> usize {
        self.memory.as_ptr() as usize + self.used.next_multiple_of(ALIGNMENT)
    }

    /// Gives the code's address, or `None` if there is no room.
    pub fn add(&mut self, code: &[u8]) -> Option<usize> {
        let address = self.next_address();
        self.edit(address, code.len(), |room| room.copy_from_slice(code))?;
        self.used = address - self.memory.as_ptr() as usize + code.len();
        Some(address)
    }

    /// Redirects jumps. Each is the address just past its 32-bit distance, with its new target.
    pub fn redirect(&mut self, jumps: &[(usize, usize)]) -> Option<()> {
        let ends = || jumps.iter().map(|jump| jump.0);
        let (first, last) = (ends().min()? - 4, ends().max()?);
        self.edit(first, last - first, |code| {
            for &(end, target) in jumps {
                code[end - first - 4..][..4]
                    .copy_from_slice(&(target.wrapping_sub(end) as i32).to_le_bytes());
            }
        })
    }

    fn edit(&mut self, address: usize, size: usize, change: impl FnOnce(&mut [u8])) -> Option<()> {
        let base = self.memory.as_mut_ptr();
        let start = address
            .checked_sub(base as usize)
            .filter(|start| start + size <= CAPACITY)?;
        let first_page = start / PAGE * PAGE;
        // SAFETY: the range is within the mapping. No code runs from it meanwhile, because one
        // thread runs Python at a time, and this is it.
        unsafe {
            let protect = |access| {
                libc::mprotect(
                    base.add(first_page).cast(),
                    start + size - first_page,
                    libc::PROT_READ | access,
                ) == 0
            };
            protect(libc::PROT_WRITE)
                .then(|| change(std::slice::from_raw_parts_mut(base.add(start), size)))?;
            protect(libc::PROT_EXEC).then_some(())
        }
    }

    pub fn truncate(&mut self, size: usize) {
        self.used = size;
    }
}
