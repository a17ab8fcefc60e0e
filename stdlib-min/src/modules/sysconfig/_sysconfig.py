"""What `sysconfig` asks of the runtime."""


def config_vars() -> dict[str, int]:
    return {"Py_GIL_DISABLED": 0, "Py_DEBUG": 0}
