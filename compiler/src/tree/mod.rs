//! The syntax tree. It has the shape of Python's `ast`, so the two convert field by field.
//!
//! Nodes live in an [`Arena`] and are plain data. So the parser can try a rule and forget the result,
//! and dropping a deep tree does not recurse.

mod arena;
mod convert;
mod declare;
mod nodes;
mod queries;
mod unparse;
mod validate;

pub use arena::Arena;
pub use convert::{Builder, Field, Node, NodeClass, Quantity, Reader, Remark};
use convert::{Export, Family, Import};
pub use nodes::*;
pub(crate) use queries::docstring;
pub(crate) use unparse::unparse;

/// Makes the program's own objects for a tree.
pub fn export<B: Builder>(root: &Root, builder: &mut B) -> Result<B::Object, B::Error> {
    root.export_at(&mut Export::new(builder), None)
}

/// Reads a tree from a program's objects, and checks that the later passes can rely on it.
pub fn import<'a, R: Reader>(
    arena: &'a Arena,
    reader: &mut R,
    object: &R::Object,
) -> Result<Root<'a>, R::Error> {
    let root = Root::import_variant(&mut Import::new(arena, reader), object)?;
    validate::validate(&root).map_err(R::error)?;
    Ok(root)
}
