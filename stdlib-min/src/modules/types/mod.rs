//! `_unnamed_types`: the native classes that have no name in `builtins`, for `_types`.

mod namespace;

use minipy_vm::prelude::*;
use minipy_vm::runtime::{Shape, shapes};

pub fn module() -> Namespace {
    let by_shape = |shape| Shape::class_by_id(shape).expect("it is a core shape");
    Namespace::new("_unnamed_types").values([
        ("AsyncGeneratorType", by_shape(shapes::ASYNC_GENERATOR)),
        ("CellType", CellObject::class().to_ref()),
        ("CodeType", Unit::class().to_ref()),
        ("CoroutineType", by_shape(shapes::COROUTINE)),
        ("FrameType", FrameObject::class().to_ref()),
        ("FunctionType", Function::class().to_ref()),
        ("GeneratorType", Generator::class().to_ref()),
        ("GenericAlias", GenericAlias::class().to_ref()),
        ("GetSetDescriptorType", GetSet::class().to_ref()),
        ("MappingProxyType", MappingProxy::class().to_ref()),
        ("MemberDescriptorType", Member::class().to_ref()),
        ("MethodType", Method::class().to_ref()),
        ("SimpleNamespace", namespace::class().to_ref()),
        ("TracebackType", Traceback::class().to_ref()),
        ("UnionType", Union::class().to_ref()),
    ])
}
