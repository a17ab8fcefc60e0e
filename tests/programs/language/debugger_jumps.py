# Setting f_lineno from a tracer. Lines are counted from each function's `def`.
import sys
import warnings


def jump(function, origin, target):
    log = []
    first = function.__code__.co_firstlineno
    pending = [True]

    def tracer(frame, event, argument):
        if event == "line" and frame.f_lineno == first + origin and pending:
            pending.clear()
            try:
                frame.f_lineno = first + target
            except ValueError as error:
                log.append(str(error).replace(str(first + target), "N"))
        return tracer

    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        sys.settrace(tracer)
        function(log)
        sys.settrace(None)
    print(function.__name__, origin, target, log, [str(it.message) for it in seen], sys.exception())


def straight(log):
    log.append(1)
    log.append(2)
    log.append(3)


def loop(log):
    log.append(1)
    for item in "ab":
        log.append(item)
        log.append(4)
    log.append(5)


def handler(log):
    try:
        raise KeyError
    except KeyError:
        log.append(4)
    log.append(sys.exception())


def unbound(log):
    value = 1
    log.append(value)


jump(straight, 1, 3)
jump(straight, 3, 1)
jump(straight, 2, 40)
jump(straight, 2, -1)
jump(loop, 4, 3)
jump(loop, 4, 5)
jump(loop, 1, 3)
jump(handler, 4, 5)
jump(handler, 5, 4)
jump(unbound, 1, 2)

try:
    sys._getframe().f_lineno = 1
except ValueError as error:
    print(error)
