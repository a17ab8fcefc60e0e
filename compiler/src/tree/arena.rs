//! Where a tree's nodes live.

use crate::bytecode::Constant;

#[derive(Default)]
pub struct Arena {
    nodes: bumpalo::Bump,
    /// Unlike nodes, these own memory, and so must be dropped.
    constants: typed_arena::Arena<Constant>,
}

impl Arena {
    pub(crate) fn node<T: Copy>(&self, node: T) -> &T {
        self.nodes.alloc(node)
    }

    pub(crate) fn list<T: Copy>(&self, items: &[T]) -> &[T] {
        self.nodes.alloc_slice_copy(items)
    }

    pub fn text(&self, text: &str) -> &str {
        self.nodes.alloc_str(text)
    }

    pub(crate) fn constant(&self, constant: Constant) -> &Constant {
        self.constants.alloc(constant)
    }
}
