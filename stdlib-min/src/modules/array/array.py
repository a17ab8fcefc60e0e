"""Arrays of numbers."""

from _collections_abc import MutableSequence as _MutableSequence

from _array import ArrayType, _array_reconstructor, array, typecodes  # noqa: F401

_MutableSequence.register(array)
