# `sys._jit` describes CPython's experimental JIT, which is off or absent.
import sys

print(sys._jit.__name__, sys._jit.is_enabled(), sys._jit.is_active())
print(type(sys._jit.is_available()))
