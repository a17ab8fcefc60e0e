# The offsets that tracers and monitoring tools are given lead to the right lines, by `co_lines` and by `co_code`.
import dis
import sys

monitoring = sys.monitoring
BRANCHES = monitoring.events.BRANCH_LEFT | monitoring.events.BRANCH_RIGHT


def sample(items):
    for item in items:
        if item == 0:
            continue
        elif item == 1:
            pass
        else:
            break
    try:
        pass
    finally:
        pass


code = sample.__code__
lines = {offset: line for start, end, line in code.co_lines() for offset in range(start, end, 2)}


def tracer(frame, event, argument):
    if lines[frame.f_lasti] != frame.f_lineno:
        print("misplaced", event, frame.f_lineno)
    return tracer


sys.settrace(tracer)
sample([0, 1, 2])
sample([])
sys.settrace(None)

instructions = {it.offset: it for it in dis.get_instructions(code)}
arcs = set()
starts = []


def on_branch(code, source, offset):
    while lines[offset] in (None, lines[source]):
        is_jump = offset in instructions and instructions[offset].opname.startswith("JUMP")
        offset = instructions[offset].jump_target if is_jump else offset + 2
    arcs.add((lines[source] - code.co_firstlineno, lines[offset] - code.co_firstlineno))
    return monitoring.DISABLE


def on_start(started, offset):
    if started is code:
        starts.append(started.co_name)
        monitoring.set_local_events(1, code, BRANCHES)
    return monitoring.DISABLE


monitoring.use_tool_id(1, "test")
monitoring.register_callback(1, monitoring.events.PY_START, on_start)
monitoring.register_callback(1, monitoring.events.BRANCH_LEFT, on_branch)
monitoring.register_callback(1, monitoring.events.BRANCH_RIGHT, on_branch)
monitoring.set_events(1, monitoring.events.PY_START)
sample([0, 1, 2])
sample([])
print(starts, sorted(arcs))
monitoring.restart_events()
sample([])
print(starts)
monitoring.set_events(1, 0)
monitoring.free_tool_id(1)
