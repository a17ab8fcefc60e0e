//! The built-in types. Each has its representation and its methods in one file or folder.

mod alias;
mod array;
mod buffer;
mod bytes;
mod class;
mod complex;
mod descriptor;
mod dict;
mod exception;
mod float;
mod frame;
mod function;
mod generator;
mod int;
mod iterator;
mod list;
mod memory_view;
mod module;
mod object;
mod range;
mod reduction;
pub(crate) mod sequence;
mod set;
mod shared;
mod singletons;
mod slice;
pub(crate) mod string;
mod table_layout;
mod tuple;
mod weak_reference;

pub use alias::*;
pub use array::*;
pub use buffer::*;
pub use bytes::*;
pub(crate) use class::*;
pub use complex::*;
pub use descriptor::*;
pub use dict::*;
pub use exception::*;
pub use float::*;
pub use frame::*;
pub use function::*;
pub use generator::*;
pub use int::*;
pub use iterator::*;
pub use list::*;
pub use memory_view::*;
pub use module::*;
pub use object::*;
pub use range::*;
pub use sequence::{Characters, Indexer, Reversed};
pub use set::*;
pub use shared::*;
pub use singletons::*;
pub use slice::*;
pub use string::{
    CodePoint, CodePoints, Interned, Name, Needle, OwnedName, Str, Text, TextBuf, same_bytes,
};
pub use table_layout::{ArrayFields, TableLayout};
pub use tuple::*;

pub use crate::seams::interpreter::Unit;
use crate::{Class, Payload};

/// Objects with a fixed shape are made without asking for their class, so it must exist first.
pub(crate) fn make_core_classes() {
    let core = [
        Object::native(),
        Class::native(),
        Str::native(),
        Int::native(),
        Float::native(),
        Bool::native(),
        NoneType::native(),
        NotImplementedType::native(),
        EllipsisType::native(),
        Tuple::native(),
        List::native(),
        Dict::native(),
        Set::native(),
        FrozenSet::native(),
        Bytes::native(),
        Range::native(),
        Slice::native(),
        CellObject::native(),
        Unit::native(),
        Method::native(),
        Native::native(),
        Function::native(),
        ListIterator::native(),
        TupleIterator::native(),
        RangeIterator::native(),
        Generator::native(),
    ];
    for native in core {
        native.class();
    }
    generator::make_sibling_classes();
    function::make_method_descriptor_classes();
    function::make_bound_native_classes();
}
