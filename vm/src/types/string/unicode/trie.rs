//! A compact table with a number for every code point.

use crate::types::CodePoint;

const LEAF_SIZE: usize = 16;
const BRANCH_SIZE: usize = 32;

/// Three levels of arrays, in which equal blocks are stored once.
pub struct Trie {
    pub root: &'static [u8],
    pub branches: &'static [u16],
    pub leaves: &'static [u16],
}

impl Trie {
    #[inline(always)]
    pub fn get(&self, character: CodePoint) -> usize {
        let point = u32::from(character) as usize;
        let branch = usize::from(self.root[point / LEAF_SIZE / BRANCH_SIZE]);
        let leaf = self.branches[branch * BRANCH_SIZE + point / LEAF_SIZE % BRANCH_SIZE];
        self.leaves[usize::from(leaf) * LEAF_SIZE + point % LEAF_SIZE].into()
    }
}
