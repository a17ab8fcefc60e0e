"""The functions of `sys` that are never hot."""

import sys

from _runtime import record

from _minipy.arguments import index, type_name
from _minipy.system import environment, helper

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MISSING: Any = object()
_AsyncGeneratorHooks = record("builtins.asyncgen_hooks", 2, "firstiter finalizer")


def _write_escaping(file: Any, text: str) -> None:
    try:
        file.write(text)
    except UnicodeEncodeError:
        escaped = text.encode(file.encoding, "backslashreplace")
        file.write(escaped.decode(file.encoding))


class Hooks:
    @staticmethod
    def excepthook(cls: Any, error: Any, traceback: Any, /) -> None:
        if not isinstance(error, BaseException):
            complaint = f"Exception expected for value, {type_name(error)} found"
            print(f"TypeError: print_exception(): {complaint}", file=sys.stderr)
            return
        if error.__traceback__ is None:
            error.with_traceback(traceback)
        helper("reports").display(error)

    @staticmethod
    def displayhook(value: Any, /) -> None:
        if value is None:
            return
        names = vars(sys.modules["builtins"])
        names["_"] = None
        output = getattr(sys, "stdout", None)
        if output is None:
            raise RuntimeError("lost sys.stdout")

        _write_escaping(output, repr(value))
        output.write("\n")
        names["_"] = value

    @staticmethod
    def unraisablehook(report: Any, /) -> None:
        reports = helper("reports")
        if type(report) is not reports.UnraisableHookArgs:
            raise TypeError(
                "sys.unraisablehook argument type must be UnraisableHookArgs"
            )
        reports.show_unraisable(report)

    @staticmethod
    def breakpointhook(*args: Any, **keywords: Any) -> Any:
        name = environment("PYTHONBREAKPOINT") or "pdb.set_trace"
        if name == "0":
            return None

        module, dot, function = name.rpartition(".")
        try:
            owner = __import__("importlib").import_module(module if dot else "builtins")
            hook = getattr(owner, function)
        except (ImportError, AttributeError, TypeError, ValueError):
            message = f'Ignoring unimportable $PYTHONBREAKPOINT: "{name}"'
            return __import__("warnings").warn(message, RuntimeWarning)
        return hook(*args, **keywords)

    @staticmethod
    def getsizeof(object: Any, default: Any = _MISSING) -> Any:
        cls: Any = type(object)
        try:
            size = cls.__sizeof__(object)
            if not isinstance(size, int):
                raise TypeError("an integer is required")
        except TypeError:
            if default is _MISSING:
                raise
            return default

        if size < 0:
            raise ValueError("__sizeof__() should return >= 0")
        return index(size)

    @staticmethod
    def get_asyncgen_hooks() -> Any:
        return _AsyncGeneratorHooks(vars(sys)["_async_hooks"]())
