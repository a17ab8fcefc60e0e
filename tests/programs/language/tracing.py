"""What tracers, profilers and `sys.monitoring` tools are told."""

import asyncio
import contextlib
import sys
import threading


def traced(function):
    """Prints the events of a call, with lines counted from the function's `def`."""
    seen = []

    def tracer(frame, event, arg):
        if frame.f_code.co_filename != __file__:
            return None
        line = frame.f_lineno - function.__code__.co_firstlineno - 1
        detail = {"call": frame.f_code.co_name, "return": arg, "exception": event == "exception" and arg[0].__name__}
        seen.append(str(line) if event == "line" else f"{event}({detail[event]})@{line}")
        return tracer

    sys.settrace(tracer)
    try:
        function()
    except ValueError:
        pass
    sys.settrace(None)
    print(function.__name__, *seen)


@traced
def lines_without_instructions():
    """Not a line."""
    pass
    for n in range(3):
        if n == 0:
            continue
        if n == 1:
            pass
        if n == 2:
            break
    while True:
        n -= 1
        if not n:
            break
    ...


@traced
def branches_not_taken():
    n = 0
    if n:
        n = 1
    elif n is None:
        n = 2
    else:
        if n:
            n = 3
    for n in ():
        n = 4
    else:
        n = 5
    if n < 0:
        n = 6


@traced
def loops_on_one_line():
    squares = [n * n for n in range(2)]
    while squares: squares.pop()  # fmt: skip
    return max(
        1,
        2,
    )


@traced
def handlers():
    try:
        try:
            int("x")
        except KeyError:
            return 1
        finally:
            n = 2
    except ValueError as error:
        n = error
    try:
        raise KeyError(n)
    except:
        pass
    try:
        return 3
    finally:
        n = 4


@traced
def unwinding():
    def fail():
        try:
            raise ValueError
        except ValueError:
            raise

    fail()


@traced
def context_managers():
    with contextlib.suppress(KeyError):
        {}[0]
    with contextlib.nullcontext():
        return 1


@traced
def generators():
    def inner():
        yield 1
        return 2

    def outer():
        yield from inner()
        yield from [3]

    total = sum(outer())
    return total + sum(n for n in (1, 2))


@traced
def throwing():
    def waiter():
        try:
            yield 1
        except KeyError:
            yield 2

    generator = waiter()
    next(generator)
    generator.throw(KeyError)
    return next(generator, None)


@traced
def special_methods():
    class Number:
        "A docstring."

        def __init__(self):
            self.n = 1

        def __add__(self, other):
            return self.size

        @property
        def size(self):
            return self.n

    return sorted([Number() + 1], key=lambda n: -n)


@traced
def matching():
    match [1, 2]:
        case [1]:
            return 1
        case [n, 2] if n > 1:
            return 2
        case _:
            pass


@traced
def coroutines():
    async def inner():
        await asyncio.sleep(0)
        return 1

    async def outer():
        return await inner()

    coroutine = outer()
    with contextlib.suppress(StopIteration):
        coroutine.send(None)
        coroutine.send(None)


def add(a, b):
    return a + b


def hot(turns, switch_on):
    total = 0
    for turn in range(turns):
        if turn == turns - 3:
            switch_on()
        total = add(total, turn)
    return total


def tracing_begins_in_a_compiled_loop():
    seen = []

    def tracer(frame, event, arg):
        seen.append((event, frame.f_code.co_name, frame.f_locals.get("turn")))
        return tracer

    def switch_on():
        sys._getframe(1).f_trace = tracer
        sys.settrace(tracer)

    total = hot(5000, switch_on)
    sys.settrace(None)
    print(total, seen)


def compiled_code_is_traced_in_full():
    counts = {}

    def tracer(frame, event, arg):
        counts[event] = counts.get(event, 0) + 1
        return tracer

    hot(5000, int)
    sys.settrace(tracer)
    hot(5000, int)
    sys.settrace(None)
    print(counts, hot(5000, int))


def a_tracer_changes_and_stops_the_program():
    def tracer(frame, event, arg):
        if frame.f_code.co_name == "add" and event == "line":
            frame.f_locals["b"] = 100
        return tracer

    def failing(frame, event, arg):
        raise KeyError(event)

    sys.settrace(tracer)
    print(add(1, 2), sys.gettrace() is tracer)
    sys.settrace(failing)
    try:
        add(1, 2)
    except KeyError as error:
        print(repr(error), sys.gettrace())


def profiling():
    seen = []

    def work():
        items = [len("ab")]
        items.append(add(1, 2))
        with contextlib.suppress(TypeError):
            abs("a")
        return sorted(n for n in items)

    def profiler(frame, event, arg):
        if frame.f_code.co_filename == __file__:
            seen.append(f"{event}:{arg.__name__ if event.startswith('c_') else frame.f_code.co_name}")

    sys.setprofile(profiler)
    work()
    sys.setprofile(None)
    print(*seen)


def threads_have_their_own():
    seen = []
    threading.settrace(lambda frame, event, arg: seen.append(frame.f_code.co_name))
    thread = threading.Thread(target=add, args=(1, 2))
    thread.start()
    hot(5, int)
    thread.join()
    threading.settrace(None)
    print(seen.count("add"), "hot" in seen)


def monitoring():
    tool, events, seen = sys.monitoring.COVERAGE_ID, sys.monitoring.events, []

    def line(code, number):
        seen.append(number - code.co_firstlineno)
        return sys.monitoring.DISABLE

    sys.monitoring.use_tool_id(tool, "lines")
    sys.monitoring.register_callback(tool, events.LINE, line)
    sys.monitoring.register_callback(tool, events.PY_RETURN, lambda code, offset, value: seen.append((code.co_name, value)))
    sys.monitoring.set_local_events(tool, hot.__code__, events.LINE)
    sys.monitoring.set_events(tool, events.PY_RETURN)
    hot(3, int)
    sys.monitoring.restart_events()
    hot(0, int)
    sys.monitoring.set_events(tool, 0)
    sys.monitoring.set_local_events(tool, hot.__code__, 0)
    sys.monitoring.free_tool_id(tool)
    hot(3, int)
    print(seen, sys.monitoring.get_tool(tool))


tracing_begins_in_a_compiled_loop()
compiled_code_is_traced_in_full()
a_tracer_changes_and_stops_the_program()
profiling()
threads_have_their_own()
monitoring()
