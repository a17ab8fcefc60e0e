"""Issuing and filtering warnings. One that is ignored does not cost the import of `warnings`."""

import sys
from _thread import RLock

from _minipy.arguments import expect, index, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_MISSING: Any = object()

# `warnings` starts with these. Then its own attributes count, or the last ones that it had.
filters: list[Any] = [
    ("default", None, DeprecationWarning, "__main__", 0),
    ("ignore", None, DeprecationWarning, None, 0),
    ("ignore", None, PendingDeprecationWarning, None, 0),
    ("ignore", None, ImportWarning, None, 0),
    ("ignore", None, ResourceWarning, None, 0),
]
_defaultaction = "default"
_onceregistry: dict[Any, Any] = {}
_settings: dict[str, Any] = {
    "filters": filters,
    "defaultaction": _defaultaction,
    "onceregistry": _onceregistry,
}

# Counts the changes to the filters. A registry of what has been shown lasts until the next.
_version = 0
_lock = RLock()
_acquire_lock = _lock.acquire
_release_lock = _lock.release


def __getattr__(name: str) -> Any:
    if name != "_warnings_context":
        raise AttributeError(f"module '_warnings' has no attribute '{name}'")
    return globals().setdefault(name, __import__("_contextvars").ContextVar(name))


def _filters_mutated_lock_held() -> None:
    global _version
    _version += 1


def _setting(name: str, kind: type) -> Any:
    if sys.warnoptions and "warnings" not in sys.modules:
        __import__("warnings")
    value = getattr(sys.modules.get("warnings"), name, _settings[name])
    if not isinstance(value, kind):
        error = ValueError if kind is list else TypeError
        raise error(f"_warnings.{name} must be a {kind.__name__}")
    _settings[name] = value
    return value


def _current_filters() -> Any:
    variable = globals().get("_warnings_context")
    context = None if variable is None else variable.get(None)
    return _setting("filters", list) if context is None else context._filters


def _matches(pattern: Any, text: Any) -> bool:
    if pattern is None:
        return True
    return bool(pattern == text if type(pattern) is str else pattern.match(text))


def _find_action(category: type, text: Any, module: Any, line: int) -> tuple[str, Any]:
    """What to do with a warning, and the filter that says so."""
    for place, rule in enumerate(_current_filters()):
        if not isinstance(rule, tuple) or len(rule) != 5:
            raise ValueError(f"_warnings.filters item {place} isn't a 5-tuple")
        action, wanted_text, wanted_category, wanted_module, wanted_line = rule
        if not isinstance(action, str):
            raise TypeError(f"action must be a string, not '{type_name(action)}'")

        if (
            _matches(wanted_text, text)
            and _matches(wanted_module, module)
            and issubclass(category, wanted_category)
            and index(wanted_line) in (0, line)
        ):
            return action, rule
    return _setting("defaultaction", str), None


def _has_shown(registry: dict[Any, Any], key: Any) -> bool:
    if registry.get("version") != _version:
        registry.clear()
        registry["version"] = _version
    return bool(registry.get(key))


def _is_first(registry: dict[Any, Any], key: Any) -> bool:
    if _has_shown(registry, key):
        return False
    registry[key] = True
    return True


def _should_show(message: Any, key: Any, module: Any, registry: Any) -> bool:
    text, category, line = key
    if registry is not None and _has_shown(registry, key):
        return False

    action, rule = _find_action(category, text, module, line)
    if action == "error":
        raise message
    if action in ("ignore", "always", "all"):
        return action != "ignore"

    if registry is not None:
        registry[key] = True
    if action == "once":
        if registry is None:
            registry = _setting("onceregistry", dict)
        return _is_first(registry, (text, category))
    if action == "module":
        return registry is None or _is_first(registry, (text, category, 0))
    if action != "default":
        complaint = f"Unrecognized action ({action!r}) in warnings.filters"
        raise RuntimeError(f"{complaint}:\n {rule!r}")
    return True


def _show_plainly(text: Any, category: type, file: str, line: int) -> None:
    """For when `warnings` cannot be had, as late in the program's end."""
    if (errors := getattr(sys, "stderr", None)) is None:
        return
    errors.write(f"{file}:{line}: {category.__name__}: {text}\n")
    cache = sys.modules.get("linecache")
    if cache is not None and (source := cache.getline(file, line).strip()):
        errors.write(f"  {source}\n")


def _issue(
    message: Any,
    category: Any,
    file: str,
    line: int,
    module: Any,
    registry: Any,
    source: Any,
) -> None:
    if module is None:
        return
    if registry is not None and not isinstance(registry, dict):
        raise TypeError("'registry' must be a dict or None")
    if isinstance(message, Warning):
        text = str(message)
        category = type(message)
    else:
        text = message
        message = category(message)

    with _lock:
        if not _should_show(message, (text, category, line), module, registry):
            return

    try:
        library = __import__("warnings")
        show = library._showwarnmsg
    except (ImportError, AttributeError):
        return _show_plainly(text, category, file, line)
    if not callable(show):
        raise TypeError("warnings._showwarnmsg() must be set to a callable")
    show(library.WarningMessage(message, category, file, line, None, None, source))


def _is_importing(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    return "importlib" in file and "_bootstrap" in file


def _frame_to_blame(level: int, skipped: tuple[str, ...]) -> FrameType | None:
    frame: FrameType | None
    try:
        frame = sys._getframe()
    except ValueError:
        return None

    counts_all = _is_importing(frame)
    while frame is not None and level > 1:
        frame = frame.f_back
        if frame is None or counts_all:
            level -= 1
        elif not (_is_importing(frame) or frame.f_code.co_filename.startswith(skipped)):
            level -= 1
    return frame


def warn(
    message: Any,
    category: Any = None,
    stacklevel: int = 1,
    source: Any = None,
    *,
    skip_file_prefixes: tuple[str, ...] = (),
) -> None:
    """Issue a warning, which may be ignored, shown, or raised as an exception."""
    level = index(stacklevel)
    expect(skip_file_prefixes, tuple, "warn() argument 'skip_file_prefixes'")
    if isinstance(message, Warning):
        category = type(message)
    elif category is None:
        category = UserWarning
    if not (isinstance(category, type) and issubclass(category, Warning)):
        found = type_name(category)
        raise TypeError(f"category must be a Warning subclass, not '{found}'")

    for prefix in skip_file_prefixes:
        if not isinstance(prefix, str):
            found = type_name(prefix)
            raise TypeError(f"Found non-str '{found}' in skip_file_prefixes.")
        level = max(level, 2)

    frame = _frame_to_blame(level, skip_file_prefixes)
    if frame is None:
        names, file, line = vars(sys), "<sys>", 0
    else:
        names, file, line = frame.f_globals, frame.f_code.co_filename, frame.f_lineno

    module = names.get("__name__", "<string>")
    if module is not None and not isinstance(module, str):
        module = "<string>"
    registry = names.setdefault("__warningregistry__", {})
    _issue(message, category, file, line, module, registry, source)


def warn_explicit(
    message: Any,
    category: Any,
    filename: str,
    lineno: int,
    module: Any = _MISSING,
    registry: Any = None,
    module_globals: Any = None,
    source: Any = None,
) -> None:
    """Issue a warning about a given line of a given file."""
    expect(filename, str, "warn_explicit() argument 'filename'")
    if module is _MISSING:
        module = filename.removesuffix(".py") if filename else "<unknown>"
    if module_globals is not None:
        if not isinstance(module_globals, dict):
            found = type_name(module_globals)
            raise TypeError(f"module_globals must be a dict, not '{found}'")
        # This complains of a module whose loader and spec disagree.
        __import__("_frozen_importlib_external")._bless_my_loader(module_globals)
    _issue(message, category, filename, index(lineno), module, registry, source)
