"""`sys.monitoring`.

The runtime reports every event that any tool wants, and this hands it to those that do.
"""

import sys

from _tracing import set_code_events, set_monitor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAMES = """
    PY_START PY_RESUME PY_RETURN PY_YIELD CALL LINE INSTRUCTION JUMP BRANCH_LEFT BRANCH_RIGHT
    STOP_ITERATION RAISE EXCEPTION_HANDLED PY_UNWIND PY_THROW RERAISE C_RETURN C_RAISE BRANCH
""".split()
_namespace: Any = type(sys.implementation)
events = _namespace({name: 1 << bit for bit, name in enumerate(_NAMES)}, NO_EVENTS=0)
DISABLE = object()
MISSING = object()

# The events before RAISE can be switched for one code object, and those before C_RETURN for all.
_LOCAL = events.RAISE - 1
_GLOBAL = events.C_RETURN - 1
_AFTER_CALL = events.C_RETURN | events.C_RAISE
_BRANCHES = events.BRANCH_LEFT | events.BRANCH_RIGHT


class _Tool:
    def __init__(self) -> None:
        self.name: str | None = None
        self.clear()

    def clear(self) -> None:
        self.events = 0
        self.callbacks: dict[int, Any] = {}
        # Equal code objects are told apart, so each is kept under its `id`.
        self.local_events: dict[int, tuple[Any, int]] = {}
        self.disabled: dict[tuple[int, int, int, int], Any] = {}

    def events_in(self, code: Any) -> int:
        _, local_events = self.local_events.get(id(code), (code, 0))
        return local_events


_TOOLS = [_Tool() for _ in range(6)]


def _dispatch(event: int, code: Any, offset: int, *args: Any) -> bool:
    """Returns whether all the tools that want this event here have disabled it."""
    is_over = True
    # A line that is reached at two instructions, as a loop's head is, is disabled at each.
    instruction = offset if event == events.LINE else 0
    if event & (events.LINE | events.JUMP | _BRANCHES):
        offset, args = args[0], args[1:]
    elif event & (events.CALL | _AFTER_CALL) and len(args) == 1:
        args += (MISSING,)
    switch = events.CALL if event & _AFTER_CALL else event
    place = (id(code), switch, offset, instruction)
    for tool in reversed(_TOOLS):
        callback = tool.callbacks.get(event)
        is_on = switch & (tool.events | tool.events_in(code))
        if not is_on or place in tool.disabled:
            continue
        if callback is None or callback(code, offset, *args) is not DISABLE:
            is_over = False
            continue

        if not event & _LOCAL:
            del tool.callbacks[event]
            name = _NAMES[event.bit_length() - 1]
            raise ValueError(f"Cannot disable {name} events. Callback removed.")
        tool.disabled[place] = code
    return is_over


def _union(event_sets: list[int]) -> int:
    wanted = 0
    for event_set in event_sets:
        wanted |= event_set
    return wanted | _AFTER_CALL if wanted & events.CALL else wanted


def _publish() -> None:
    is_on = any(tool.events or tool.local_events for tool in _TOOLS)
    set_monitor(_dispatch if is_on else None, _union([tool.events for tool in _TOOLS]))


def _publish_local(code: Any) -> None:
    set_code_events(code, _union([tool.events_in(code) for tool in _TOOLS]))


def _tool(tool_id: int) -> _Tool:
    if not 0 <= tool_id < len(_TOOLS):
        raise ValueError(f"invalid tool {tool_id} (must be between 0 and 5)")
    return _TOOLS[tool_id]


def _tool_in_use(tool_id: int) -> _Tool:
    if (tool := _tool(tool_id)).name is None:
        raise ValueError(f"tool {tool_id} is not in use")
    return tool


def _checked(event_set: int, allowed: int, kind: str) -> int:
    calls = events.CALL | _AFTER_CALL
    if event_set & _AFTER_CALL and event_set & calls != calls:
        raise ValueError("cannot set C_RETURN or C_RAISE events independently")
    if event_set & events.BRANCH:
        event_set |= _BRANCHES
    event_set &= ~(_AFTER_CALL | events.BRANCH)
    if event_set & ~allowed:
        raise ValueError(f"invalid {kind} set {event_set:#x}")
    return event_set


def _check_code(code: Any) -> None:
    if not isinstance(code, type(_check_code.__code__)):
        raise TypeError("code must be a code object")


def use_tool_id(tool_id: int, name: str, /) -> None:
    if not isinstance(name, str):
        raise ValueError("tool name must be a str")
    if _tool(tool_id).name is not None:
        raise ValueError(f"tool {tool_id} is already in use")
    _tool(tool_id).name = name


def clear_tool_id(tool_id: int, /) -> None:
    watched = _tool(tool_id).local_events
    _tool(tool_id).clear()
    for code, _ in watched.values():
        _publish_local(code)
    _publish()


def free_tool_id(tool_id: int, /) -> None:
    clear_tool_id(tool_id)
    _tool(tool_id).name = None


def get_tool(tool_id: int, /) -> str | None:
    return _tool(tool_id).name


def register_callback(tool_id: int, event: int, func: Any, /) -> Any:
    if event.bit_count() != 1:
        raise ValueError("The callback can only be set for one event at a time")
    if not 0 < event <= events.BRANCH:
        raise ValueError(f"invalid event {event}")
    callbacks = _tool(tool_id).callbacks
    covered = [event]
    if event == events.BRANCH:
        covered = [events.BRANCH_LEFT, events.BRANCH_RIGHT]
    previous = callbacks.get(covered[0])
    callbacks.update(dict.fromkeys(covered, func))
    return previous


def get_events(tool_id: int, /) -> int:
    return _tool(tool_id).events


def set_events(tool_id: int, event_set: int, /) -> None:
    tool = _tool_in_use(tool_id)
    tool.events = _checked(event_set, _GLOBAL, "event")
    _publish()


def get_local_events(tool_id: int, code: Any, /) -> int:
    _check_code(code)
    return _tool(tool_id).events_in(code)


def set_local_events(tool_id: int, code: Any, event_set: int, /) -> None:
    _check_code(code)
    local_events = _tool_in_use(tool_id).local_events
    was_on = any(tool.events or tool.local_events for tool in _TOOLS)
    event_set = _checked(event_set, _LOCAL, "local event")
    if event_set:
        local_events[id(code)] = (code, event_set)
    else:
        local_events.pop(id(code), None)
    _publish_local(code)
    if not was_on or not event_set:
        _publish()


def restart_events() -> None:
    for tool in _TOOLS:
        tool.disabled.clear()
    _publish()


MODULE = type(sys)("sys.monitoring")
vars(MODULE).update(
    DEBUGGER_ID=0,
    COVERAGE_ID=1,
    PROFILER_ID=2,
    OPTIMIZER_ID=5,
    DISABLE=DISABLE,
    MISSING=MISSING,
    events=events,
    clear_tool_id=clear_tool_id,
    free_tool_id=free_tool_id,
    get_events=get_events,
    get_local_events=get_local_events,
    get_tool=get_tool,
    register_callback=register_callback,
    restart_events=restart_events,
    set_events=set_events,
    set_local_events=set_local_events,
    use_tool_id=use_tool_id,
)
