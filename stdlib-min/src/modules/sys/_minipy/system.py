"""The attributes of `sys` that are made when first used."""

import sys

from _runtime import are_hashes_seeded, record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def helper(name: str) -> Any:
    """Another module of this package. Importing it late spares the scripts that never need it."""
    return getattr(__import__(f"_minipy.{name}"), name)


def environment(name: str) -> str:
    """The variable's value, unless `-E` or `-I` says to ignore it."""
    if {"E", "I"}.intersection(vars(sys)["_letters"]):
        return ""
    return str(__import__("posix")._create_environ().get(name.encode(), b"").decode())


def _record(name: str, items: dict[str, Any], /, **attributes: Any) -> Any:
    fields = items | attributes
    cls = record(f"sys.{name}", len(items), " ".join(fields))
    return cls(fields.values())


def _switch(option: str, variable: str) -> int:
    return int(sys._xoptions.get(option, environment(variable)) in ("1", True))


def _flags() -> Any:
    count = vars(sys)["_letters"].count
    options = sys._xoptions
    is_isolated = count("I") > 0
    items = dict(
        debug=count("d"),
        inspect=count("i"),
        interactive=count("i"),
        optimize=count("O"),
        dont_write_bytecode=min(count("B"), 1),
        no_user_site=1,
        no_site=min(count("S"), 1),
        ignore_environment=int(count("E") > 0 or is_isolated),
        verbose=count("v"),
        bytes_warning=count("b"),
        quiet=count("q"),
        hash_randomization=int(environment("PYTHONHASHSEED") != "0"),
        isolated=int(is_isolated),
        dev_mode="dev" in options,
        utf8_mode=1,
        warn_default_encoding=int(
            "warn_default_encoding" in options
            or environment("PYTHONWARNDEFAULTENCODING") != ""
        ),
        safe_path=count("P") > 0 or is_isolated,
        int_max_str_digits=sys.get_int_max_str_digits(),
    )
    return _record(
        "flags",
        items,
        gil=1,
        thread_inherit_context=_switch(
            "thread_inherit_context", "PYTHON_THREAD_INHERIT_CONTEXT"
        ),
        context_aware_warnings=_switch(
            "context_aware_warnings", "PYTHON_CONTEXT_AWARE_WARNINGS"
        ),
    )


def _extra_options() -> dict[str, str | bool]:
    options: dict[str, str | bool] = {}
    for option in vars(sys)["_extra_options"]:
        name, sign, value = option.partition("=")
        options[name] = value if sign else True
    return options


def _version_info() -> Any:
    items = dict(major=3, minor=14, micro=0, releaselevel="final", serial=0)
    return _record("version_info", items)


def _float_info() -> Any:
    items = dict(
        max=1.7976931348623157e308,
        max_exp=1024,
        max_10_exp=308,
        min=2.0**-1022,
        min_exp=-1021,
        min_10_exp=-307,
        dig=15,
        mant_dig=53,
        epsilon=2.0**-52,
        radix=2,
        rounds=1,
    )
    return _record("float_info", items)


def _int_info() -> Any:
    items = dict(
        bits_per_digit=64,
        sizeof_digit=8,
        default_max_str_digits=4300,
        str_digits_check_threshold=640,
    )
    return _record("int_info", items)


def _hash_info() -> Any:
    items = dict(
        width=64,
        modulus=2**61 - 1,
        inf=314159,
        nan=0,
        imag=1000003,
        algorithm="siphash13" if are_hashes_seeded() else "foldhash",
        hash_bits=64,
        seed_bits=64,
        cutoff=0,
    )
    return _record("hash_info", items)


def _thread_info() -> Any:
    return _record("thread_info", dict(name="pthread", lock="mutex+cond", version=None))


def _implementation() -> Any:
    # uv installs nothing for an implementation that it does not know.
    # It sets this variable in what it starts.
    is_under_uv = b"UV" in __import__("posix").environ
    return __import__("_unnamed_types").SimpleNamespace(
        name="cpython" if is_under_uv else "minipy",
        cache_tag="minipy-314",
        version=sys.version_info,
        hexversion=sys.hexversion,
        _multiarch="x86_64-linux-gnu",
        supports_isolated_interpreters=False,
    )


def _jit() -> Any:
    """It is about CPython's experimental JIT, not minipy's own."""
    module = type(sys)("sys._jit")
    for name in ("is_available", "is_enabled", "is_active"):
        setattr(module, name, lambda: False)
    return module


def _prefix() -> str:
    executable: str = vars(sys)["__getattr__"]("_base_executable")
    return executable.rsplit("/", 2)[0]


def _from_tracing(name: str) -> Any:
    return lambda: getattr(__import__("_tracing"), name)


def _from_importing(name: str) -> Any:
    def load() -> Any:
        helper("importing")
        return vars(sys)[name]

    return load


_COPYRIGHT = (
    "minipy is under the MIT licence. "
    "Its library is copyright the Python Software Foundation."
)

_MAKERS: dict[str, Any] = {
    "_jit": _jit,
    "_setprofileallthreads": _from_tracing("_setprofileallthreads"),
    "_settraceallthreads": _from_tracing("_settraceallthreads"),
    "_xoptions": _extra_options,
    "base_exec_prefix": _prefix,
    "base_prefix": _prefix,
    "call_tracing": _from_tracing("call_tracing"),
    "copyright": lambda: _COPYRIGHT,
    "exec_prefix": _prefix,
    "flags": _flags,
    "float_info": _float_info,
    "hash_info": _hash_info,
    "implementation": _implementation,
    "int_info": _int_info,
    "is_remote_debug_enabled": lambda: lambda: False,
    "meta_path": _from_importing("meta_path"),
    "monitoring": lambda: helper("monitoring").MODULE,
    "path_hooks": _from_importing("path_hooks"),
    "path_importer_cache": _from_importing("path_importer_cache"),
    "prefix": _prefix,
    "stdlib_module_names": lambda: helper("standard_names").NAMES,
    "thread_info": _thread_info,
    "version_info": _version_info,
}

# The native `__getattr__` makes these itself.
_MADE_NATIVELY = ("_base_executable", "builtin_module_names", "executable", "orig_argv")


def names() -> list[str]:
    return list({*vars(sys), *_MAKERS, *_MADE_NATIVELY})


def make(name: str) -> Any:
    if name == "__all__":
        # `from sys import *` asks for this, and then takes whatever the namespace has.
        for lazy in names():
            setattr(sys, lazy, getattr(sys, lazy))

    if name not in _MAKERS:
        message = f"module 'sys' has no attribute '{name}'"
        raise AttributeError(message, name=name, obj=sys)
    return vars(sys).setdefault(name, _MAKERS[name]())
