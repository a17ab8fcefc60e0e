"""Reports of exceptions that no handler takes."""

import sys

from _runtime import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

UnraisableHookArgs = record(
    "builtins.UnraisableHookArgs", 5, "exc_type exc_value exc_traceback err_msg object"
)


def display(error: Any, file: Any = None) -> None:
    file = file or getattr(sys, "stderr", None)
    if file is None:
        return
    traceback = __import__("traceback")
    traceback.print_exception(
        error,
        limit=traceback.BUILTIN_EXCEPTION_LIMIT,
        file=file,
        colorize=_wants_colour(file),
    )
    file.flush()


def _wants_colour(file: Any) -> bool:
    if not hasattr(file, "isatty") or not file.isatty():
        return False
    return bool(__import__("_colorize").can_colorize(file=file))


def uncaught(error: BaseException) -> None:
    vars(sys).update(
        last_exc=error,
        last_type=type(error),
        last_value=error,
        last_traceback=error.__traceback__,
    )
    if "excepthook" not in vars(sys):
        print("sys.excepthook is missing", file=sys.stderr)
        display(error)
        return

    try:
        sys.excepthook(type(error), error, error.__traceback__)
    except SystemExit:
        raise
    except BaseException as failure:
        print("Error in sys.excepthook:", file=sys.stderr)
        display(failure)
        print("\nOriginal exception was:", file=sys.stderr)
        display(error)


def show_unraisable(report: Any) -> None:
    if (file := getattr(sys, "stderr", None)) is None:
        return
    if report.object is not None:
        try:
            shown = repr(report.object)
        except Exception:
            shown = "<object repr() failed>"
        print(f"{report.err_msg or 'Exception ignored in'}: {shown}", file=file)
    elif report.err_msg is not None:
        print(f"{report.err_msg}:", file=file)
    __import__("traceback").print_exception(
        report.exc_type, report.exc_value, report.exc_traceback, file=file, chain=False
    )
    file.flush()


def _describe(error: BaseException, message: str | None, culprit: Any) -> Any:
    fields = (type(error), error, error.__traceback__, message, culprit)
    return UnraisableHookArgs(fields)


def unraisable(error: BaseException, message: str | None, culprit: Any) -> None:
    hook = getattr(sys, "unraisablehook", None) or show_unraisable
    try:
        hook(_describe(error, message, culprit))
    except BaseException as failure:
        message = "Exception ignored in sys.unraisablehook"
        show_unraisable(_describe(failure, message, hook))
