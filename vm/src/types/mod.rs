//! The built-in types' representations. Most of their methods are in [`crate::builtins`].

mod async_generator;
mod bytes;
mod complex;
mod descriptor;
mod dict;
mod exception;
mod frame;
mod function;
mod generator;
mod iterator;
mod list;
mod number;
mod set;
mod simple;
mod string;
mod tuple;

pub use bytes::*;
pub use complex::*;
pub use descriptor::*;
pub use dict::*;
pub use exception::*;
pub use frame::*;
pub use function::*;
pub use generator::*;
pub use iterator::*;
pub use list::*;
pub use number::*;
pub use set::*;
pub use simple::*;
pub use string::*;
pub use tuple::*;

pub use crate::eval::Unit;
use crate::object::shapes;
use crate::{Class, Payload};

/// Objects with a fixed shape are made without asking for their class, so it must exist first.
pub(crate) fn make_core_classes() {
    [
        Object::class,
        Class::class,
        Str::class,
        Int::class,
        Float::class,
        Bool::class,
        NoneType::class,
        NotImplementedType::class,
        EllipsisType::class,
        Tuple::class,
        List::class,
        Dict::class,
        Set::class,
        Range::class,
        Slice::class,
        CellObject::class,
        Unit::class,
        Method::class,
        Native::class,
        Function::class,
        ListIterator::class,
        TupleIterator::class,
        RangeIterator::class,
        Generator::class,
    ]
    .into_iter()
    .for_each(|make| _ = make());
    Class::sibling(
        "coroutine",
        Generator::native(),
        &[Generator::NATIVES, generator::Coroutine::NATIVES],
        shapes::COROUTINE,
    );
    Class::sibling(
        "async_generator",
        Generator::native(),
        &[async_generator::AsyncGenerator::NATIVES],
        shapes::ASYNC_GENERATOR,
    );
}
