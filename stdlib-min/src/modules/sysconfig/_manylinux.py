"""Tells installers whether wheels for `manylinux` will do (PEP 600)."""

import sys


def manylinux_compatible(major: int, minor: int, arch: str) -> bool | None:
    """Where minipy goes by CPython's name, only this keeps CPython's extensions out."""
    return False if sys.implementation.name == "cpython" else None
