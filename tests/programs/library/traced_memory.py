import tracemalloc

MEGABYTE = 1_000_000


class Point:
    def __init__(self, x):
        self.x = x


def make_points(count):
    return [Point(x) for x in range(count)]


def megabytes():
    return [round(size / MEGABYTE) for size in tracemalloc.get_traced_memory()]


earlier = make_points(1000)
print(tracemalloc.is_tracing(), tracemalloc.get_traced_memory())
tracemalloc.start(2)
block = bytes(3 * MEGABYTE)
print(megabytes())
del block
print(megabytes())
tracemalloc.reset_peak()
print(megabytes())

before = tracemalloc.take_snapshot()
points = make_points(500)
after = tracemalloc.take_snapshot()
print([frame.lineno for frame in tracemalloc.get_object_traceback(points[-1])])
print(tracemalloc.get_object_traceback(earlier[0]), tracemalloc.get_traceback_limit())

held = tracemalloc.get_traced_memory()[0]
del points, earlier
print(held - tracemalloc.get_traced_memory()[0] > 500 * 16)
kept = make_points(100)
tracemalloc.stop()

own = [tracemalloc.Filter(True, __file__)]
top = after.filter_traces(own).compare_to(before.filter_traces(own), "lineno")[0]
print(top.traceback[0].lineno, top.count_diff >= 500, top.size_diff > 500 * 16)
print(tracemalloc.is_tracing(), tracemalloc.get_traced_memory(), sum(point.x for point in kept + make_points(5000)))

try:
    tracemalloc.start(0)
except ValueError as error:
    print(error)
