"""The build settings that `sysconfig` reports.

A source package asks for a compiler before it falls back on its pure Python. Our `Python.h` is what
then stops that compiler.
"""

import sys

from _embedded import LIBRARY_FOLDER

_PLATFORM = "x86_64-linux-gnu"
_ABI = f"{sys.implementation.name}-314-{_PLATFORM}"

build_time_vars = {
    "ABIFLAGS": "",
    "AR": "ar",
    "ARFLAGS": "rcs",
    "BINDIR": f"{sys.base_prefix}/bin",
    "CC": "cc",
    "CCSHARED": "-fPIC",
    "CFLAGS": "",
    "CONFINCLUDEPY": f"{LIBRARY_FOLDER}/include",
    "CXX": "c++",
    "EXE": "",
    "EXT_SUFFIX": f".{_ABI}.so",
    "HOST_GNU_TYPE": "x86_64-pc-linux-gnu",
    "INCLUDEPY": f"{LIBRARY_FOLDER}/include",
    "LDCXXSHARED": "c++ -shared",
    "LDFLAGS": "",
    "LDSHARED": "cc -shared",
    "LDVERSION": "3.14",
    "LIBDEST": LIBRARY_FOLDER,
    "LIBDIR": f"{sys.base_prefix}/lib",
    "MULTIARCH": _PLATFORM,
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "Py_GIL_DISABLED": 0,
    "SHLIB_SUFFIX": ".so",
    "SIZEOF_VOID_P": 8,
    "SOABI": _ABI,
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "VERSION": "3.14",
    "exec_prefix": sys.base_exec_prefix,
    "prefix": sys.base_prefix,
}
