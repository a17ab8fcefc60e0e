"""The cold half of the built-in types and modules.

`in_python!` in the Rust source names a class here, whose functions become methods of a native
class. Those classes only group functions: `self` is an instance of the native class. A module of
this package is loaded when one of its functions is first called, and its frames are left out of
tracebacks.
"""
