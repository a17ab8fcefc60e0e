"""The attributes of `sys` that are made when first used, and its hooks."""

import sys

import _posix
from _runtime import are_hashes_seeded, record

from _minipy.arguments import type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _record(name: str, hidden: dict[str, Any] = {}, /, **fields: Any) -> Any:
    return record(f"sys.{name}", len(fields), " ".join(fields | hidden))(
        (*fields.values(), *hidden.values())
    )


def _variable(name: str) -> str:
    return str(_posix._create_environ().get(name.encode(), b"").decode())


def _environment(name: str) -> str:
    return "" if sys.flags.ignore_environment else _variable(name)


def _flags() -> Any:
    count = vars(sys)["_letters"].count
    options, isolated = sys._xoptions, min(count("I"), 1)
    return _record(
        "flags",
        {"gil": None, "thread_inherit_context": 0, "context_aware_warnings": 0},
        debug=count("d"),
        inspect=count("i"),
        interactive=count("i"),
        optimize=count("O"),
        dont_write_bytecode=min(count("B"), 1),
        no_user_site=1,
        no_site=count("S"),
        ignore_environment=count("E") or isolated,
        verbose=count("v"),
        bytes_warning=0,
        quiet=count("q"),
        hash_randomization=int(
            isolated or count("E") or _variable("PYTHONHASHSEED") != "0"
        ),
        isolated=isolated,
        dev_mode="dev" in options,
        utf8_mode=1,
        warn_default_encoding=0,
        safe_path=bool(count("P") or isolated),
        int_max_str_digits=int(options.get("int_max_str_digits", 4300)),
    )


def _implementation() -> Any:
    return getattr(__import__("_minipy.namespace"), "namespace").SimpleNamespace(
        name="minipy",
        cache_tag="minipy-314",
        version=sys.version_info,
        hexversion=sys.hexversion,
        _multiarch="x86_64-linux-gnu",
        supports_isolated_interpreters=False,
    )


def _from_importlib(name: str) -> Any:
    __import__("_minipy.importing")
    return vars(sys)[name]


def _jit() -> Any:
    module = type(sys)(
        "sys._jit", "About CPython's experimental JIT, not minipy's own."
    )
    for name in ("is_available", "is_enabled", "is_active"):
        setattr(module, name, lambda: False)
    return module


def _prefix() -> str:
    return sys.executable.rsplit("/", 2)[0]


_MAKERS: dict[str, Any] = {
    "version_info": lambda: _record(
        "version_info", major=3, minor=14, micro=0, releaselevel="final", serial=0
    ),
    "flags": _flags,
    "_jit": _jit,
    "monitoring": lambda: getattr(
        __import__("_minipy.monitoring"), "monitoring"
    ).MODULE,
    "implementation": _implementation,
    "float_info": lambda: _record(
        "float_info",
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
    ),
    "int_info": lambda: _record(
        "int_info",
        bits_per_digit=64,
        sizeof_digit=8,
        default_max_str_digits=4300,
        str_digits_check_threshold=640,
    ),
    "hash_info": lambda: _record(
        "hash_info",
        width=64,
        modulus=2**61 - 1,
        inf=314159,
        nan=0,
        imag=1000003,
        algorithm="siphash13" if are_hashes_seeded() else "foldhash",
        hash_bits=64,
        seed_bits=64,
        cutoff=0,
    ),
    "thread_info": lambda: _record(
        "thread_info", name="pthread", lock="mutex+cond", version=None
    ),
    "_xoptions": lambda: {
        name: value if sign else True
        for name, sign, value in (
            option.partition("=") for option in vars(sys)["_extra_options"]
        )
    },
    "stdlib_module_names": lambda: getattr(
        __import__("_minipy.standard_names"), "standard_names"
    ).NAMES,
    "copyright": lambda: "minipy is under the MIT licence. Its library is copyright the Python Software Foundation.",
    **dict.fromkeys(
        ("prefix", "exec_prefix", "base_prefix", "base_exec_prefix"), _prefix
    ),
    **{
        name: lambda name=name: getattr(__import__("_tracing"), name)
        for name in ("call_tracing", "_settraceallthreads", "_setprofileallthreads")
    },
    **{
        name: lambda name=name: _from_importlib(name)
        for name in ("meta_path", "path_hooks", "path_importer_cache")
    },
}


def make(name: str) -> Any:
    if name not in _MAKERS:
        raise AttributeError(
            f"module 'sys' has no attribute '{name}'", name=name, obj=sys
        )
    return vars(sys).setdefault(name, _MAKERS[name]())


def _reports() -> Any:
    return getattr(__import__("_minipy.reports"), "reports")


class Hooks:
    @staticmethod
    def excepthook(cls: Any, error: Any, traceback: Any, /) -> None:
        if not isinstance(error, BaseException):
            print(
                f"TypeError: print_exception(): Exception expected for value, {type_name(error)} found",
                file=sys.stderr,
            )
        else:
            _reports().display(
                error if error.__traceback__ else error.with_traceback(traceback)
            )

    @staticmethod
    def displayhook(value: Any, /) -> None:
        if value is not None:
            if getattr(sys, "stdout", None) is None:
                raise RuntimeError("lost sys.stdout")
            names = vars(sys.modules["builtins"])
            names["_"] = None
            print(repr(value))
            names["_"] = value

    @staticmethod
    def unraisablehook(report: Any, /) -> None:
        if type(report) is not _reports().UnraisableHookArgs:
            raise TypeError(
                "sys.unraisablehook argument type must be UnraisableHookArgs"
            )
        _reports().show_unraisable(report)

    @staticmethod
    def breakpointhook(*args: Any, **keywords: Any) -> Any:
        if (name := _environment("PYTHONBREAKPOINT") or "pdb.set_trace") == "0":
            return None
        module, _, function = name.rpartition(".")
        try:
            hook = getattr(
                __import__("importlib").import_module(module or "builtins"), function
            )
        except (ImportError, AttributeError, TypeError):
            return __import__("warnings").warn(
                f'Ignoring unimportable $PYTHONBREAKPOINT: "{name}"', RuntimeWarning
            )
        return hook(*args, **keywords)

    @staticmethod
    def getsizeof(object: Any, *default: Any) -> Any:
        try:
            if not isinstance(size := getattr(type(object), "__sizeof__")(object), int):
                raise TypeError("an integer is required")
        except TypeError:
            if default:
                return default[0]
            raise
        if size < 0:
            raise ValueError("__sizeof__() should return >= 0")
        return size

    @staticmethod
    def get_asyncgen_hooks() -> Any:
        return _AsyncGeneratorHooks(getattr(sys, "_async_hooks")())


_AsyncGeneratorHooks = record("builtins.asyncgen_hooks", 2, "firstiter finalizer")
