"""The built-in classes that have no name in `builtins`."""

import sys

from _runtime import unnamed_classes

from _minipy.aliases import GenericAlias as GenericAlias
from _minipy.aliases import Union as UnionType  # noqa: F401
from _minipy.namespace import SimpleNamespace as SimpleNamespace

globals().update(unnamed_classes())
ModuleType, NoneType, EllipsisType, NotImplementedType = map(
    type, (sys, None, ..., NotImplemented)
)
# One class stands for all native functions, and another for those that are bound.
BuiltinFunctionType = BuiltinMethodType = WrapperDescriptorType = (
    MethodDescriptorType
) = type(len)
MethodWrapperType, ClassMethodDescriptorType = type(object().__str__), classmethod
del sys, unnamed_classes
