//! `_unnamed_types`: the native classes that have no name in `builtins`, for `_types`.

use minipy_vm::prelude::*;
use minipy_vm::runtime::{Shape, shapes};

pub fn module() -> Namespace {
    let by_shape = |shape| {
        Shape::find_by_id(shape)
            .expect("it is a core shape")
            .class()
    };
    Namespace::new("_unnamed_types").values([
        ("AsyncGeneratorType", by_shape(shapes::ASYNC_GENERATOR)),
        ("CellType", CellObject::class()),
        ("CodeType", Unit::class()),
        ("CoroutineType", by_shape(shapes::COROUTINE)),
        ("FrameType", FrameObject::class()),
        ("FunctionType", Function::class()),
        ("GeneratorType", Generator::class()),
        ("GetSetDescriptorType", GetSet::class()),
        ("MappingProxyType", MappingProxy::class()),
        ("MemberDescriptorType", Member::class()),
        ("MethodType", Method::class()),
        ("TracebackType", Traceback::class()),
    ])
}
