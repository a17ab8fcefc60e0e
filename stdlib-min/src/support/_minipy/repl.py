"""The interactive prompt.

On a terminal the line editor calls in here; elsewhere `converse` reads the lines.
"""

import ast
import codeop
import itertools
import linecache
import os
import sys

from _minipy import reports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAMESPACE = vars(sys.modules["__main__"])
_COMMANDS = ("exit", "quit", "help")
_FUTURE_ANNOTATIONS = 0x100_0000
_HISTORY_LENGTH = 1000

_numbers = itertools.count()
_flags = 0

vars(sys).setdefault("ps1", ">>> ")
vars(sys).setdefault("ps2", "... ")


def _variable(name: str) -> str:
    return "" if sys.flags.ignore_environment else os.environ.get(name, "")


def greet() -> None:
    """Starts a session that no program ran before."""
    if not sys.flags.quiet:
        print(f"Python {sys.version} on {sys.platform}", file=sys.stderr)
        print('Type "help" for more information.', file=sys.stderr)
    if path := _variable("PYTHONSTARTUP"):
        try:
            with open(path, "rb") as file:
                exec(compile(file.read(), path, "exec"), _NAMESPACE)
        except Exception as error:
            reports.uncaught(error)


def prompt() -> str:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (AttributeError, OSError, ValueError):
            pass
    return str(getattr(sys, "ps1", ""))


def _pieces(source: str, filename: str) -> list[tuple[str, str]]:
    """Each with its mode.

    Of several statements that were pasted together, only the last shows its value.
    """
    *others, last = ast.parse(source, filename).body or [ast.Pass()]
    if not others or source.count("\n") == 1:
        return [(source, "exec" if isinstance(last, ast.Pass) else "single")]
    if not isinstance(last, ast.Expr) or last.col_offset:
        return [(source, "exec")]

    lines = source.split("\n")
    cut = last.lineno - 1
    return [
        ("\n".join(lines[:cut]), "exec"),
        ("\n" * cut + "\n".join(lines[cut:]), "single"),
    ]


def _compile(source: str, name: str) -> list[Any]:
    global _flags
    filename = f"<{name}-{next(_numbers)}>"
    codes = []
    for text, mode in _pieces(source, filename):
        code = compile(text, filename, mode, _flags, dont_inherit=True)
        codes.append(code)
        _flags |= code.co_flags & _FUTURE_ANNOTATIONS
        vars(linecache)["_register_code"](code, source, f"<{name}>")
    return codes


def _run(source: str, name: str) -> None:
    codes = []
    try:
        codes = _compile(source + "\n", name)
        for code in codes:
            exec(code, _NAMESPACE)
    except SystemExit:
        raise
    except BaseException as error:
        reports.uncaught(error if codes else error.with_traceback(None))


def converse() -> None:
    lines: list[str] = []
    while True:
        try:
            shown = getattr(sys, "ps2", "") if lines else prompt()
            print(shown, end="", file=sys.stderr, flush=True)
            line = sys.stdin.readline()
        except KeyboardInterrupt:
            print("\nKeyboardInterrupt", file=sys.stderr)
            lines.clear()
            continue
        if not line:
            print(file=sys.stderr)
            if not lines:
                return
        lines.append(line.removesuffix("\n").removesuffix("\r"))
        if not line or not _is_unfinished("\n".join(lines)):
            _run("\n".join(lines), "stdin")
            lines.clear()


def _is_unfinished(source: str) -> bool:
    try:
        return codeop.compile_command(source) is None
    except (SyntaxError, ValueError, RecursionError):
        return False


def respond(source: str) -> None:
    """Runs what was typed in the line editor."""
    if source.strip():
        _remember(source.rstrip())
    is_command = source.strip() in _COMMANDS and source.strip() not in _NAMESPACE
    _run(f"{source.strip()}()" if is_command else source, "python-input")


def complete(word: str) -> list[str]:
    try:
        completer = __import__("rlcompleter").Completer(_NAMESPACE)
        matches: list[str] = []
        while match := completer.complete(word, len(matches)):
            matches.append(match)
        return sorted(set(matches))
    except Exception:
        return []  # An object's `__dir__` or `__getattr__` may raise anything.


def _history_file() -> str:
    return _variable("PYTHON_HISTORY") or os.path.expanduser("~/.minipy_history")


def history() -> list[str]:
    """The file has CPython's format: within an entry, a line ends with a carriage return too."""
    try:
        with open(_history_file(), errors="replace", newline="") as file:
            entries = file.read().replace("\r\n", "\r").split("\n")
    except OSError:
        return []
    return [entry.replace("\r", "\n") for entry in entries if entry][-_HISTORY_LENGTH:]


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _remember(entry: str) -> None:
    try:
        with open(_history_file(), "a", newline="", opener=_open_privately) as file:
            file.write(entry.replace("\n", "\r\n") + "\n")
    except OSError:
        pass  # A session is of use without a history.
