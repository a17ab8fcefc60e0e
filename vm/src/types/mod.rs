//! The built-in types' representations. Most of their methods are in [`crate::builtins`].

mod async_generator;
mod buffer;
mod bytes;
mod complex;
mod coroutine;
mod descriptor;
mod dict;
mod exception;
mod field;
mod frame;
mod function;
mod generator;
mod iterator;
mod list;
mod mapping_proxy;
mod method;
mod module;
mod number;
mod packed;
mod record;
mod set;
mod simple;
pub(crate) mod string;
mod tuple;

pub(crate) use async_generator::async_next;
pub use buffer::*;
pub use bytes::*;
pub use complex::*;
pub(crate) use coroutine::awaitable;
pub use descriptor::*;
pub use dict::*;
pub use exception::*;
pub use field::*;
pub use frame::*;
pub use function::*;
pub use generator::*;
pub use iterator::*;
pub use list::*;
pub use mapping_proxy::*;
pub use method::*;
pub use module::*;
pub use number::*;
pub use packed::*;
pub use record::*;
pub use set::*;
pub use simple::*;
pub use string::{CodePoint, CodePoints, Name, Needle, Str, Text, TextBuf, same_bytes};
pub use tuple::*;

pub use crate::interp::Unit;
use crate::runtime::shapes;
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
        FrozenSet::class,
        Bytes::class,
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
    let coroutine = &[
        Generator::NATIVES,
        Named::NATIVES,
        CoroutineState::NATIVES,
        coroutine::Coroutine::NATIVES,
        Generic::NATIVES,
    ];
    Class::sibling(
        "coroutine",
        Object::class(),
        Generator::native(),
        coroutine,
        shapes::COROUTINE,
    );
    let asynchronous = &[
        async_generator::AsyncGenerator::NATIVES,
        Named::NATIVES,
        AsyncState::NATIVES,
        Generic::NATIVES,
    ];
    Class::sibling(
        "async_generator",
        Object::class(),
        Generator::native(),
        asynchronous,
        shapes::ASYNC_GENERATOR,
    );
    Class::sibling(
        "builtin_method",
        Native::class(),
        Method::native(),
        &[Method::NATIVES, BuiltinMethod::NATIVES],
        shapes::BUILTIN_METHOD,
    );
}
