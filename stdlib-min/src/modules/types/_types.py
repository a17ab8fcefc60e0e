"""The built-in classes that have no name in `builtins`."""

import sys

import _unnamed_types as _native

AsyncGeneratorType = _native.AsyncGeneratorType
CellType = _native.CellType
CodeType = _native.CodeType
CoroutineType = _native.CoroutineType
FrameType = _native.FrameType
FunctionType = LambdaType = _native.FunctionType
GeneratorType = _native.GeneratorType
GetSetDescriptorType = _native.GetSetDescriptorType
MappingProxyType = _native.MappingProxyType
MemberDescriptorType = _native.MemberDescriptorType
MethodType = _native.MethodType
TracebackType = _native.TracebackType

GenericAlias = _native.GenericAlias
SimpleNamespace = _native.SimpleNamespace
UnionType = _native.UnionType

EllipsisType = type(...)
ModuleType = type(sys)
NoneType = type(None)
NotImplementedType = type(NotImplemented)

BuiltinFunctionType = BuiltinMethodType = type(len)
MethodDescriptorType = type(str.join)
WrapperDescriptorType = type(object.__init__)
MethodWrapperType = type(object().__str__)
ClassMethodDescriptorType = type(vars(dict)["fromkeys"])

del sys
