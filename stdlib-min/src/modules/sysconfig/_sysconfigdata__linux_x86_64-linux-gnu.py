"""The build settings that `sysconfig` reports."""

build_time_vars = {
    "ABIFLAGS": "",
    "EXE": "",
    "MULTIARCH": "x86_64-linux-gnu",
    "Py_DEBUG": 0,
    "Py_GIL_DISABLED": 0,
    "VERSION": "3.14",
}
