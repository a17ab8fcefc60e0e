import collections
import functools


def aliases(first, second):
    total = 0
    for _ in range(300):
        total += first.x + len(first.items) + first.items[0]
        second.x += 1
        second.items[0] += 1
        second.items.append(second.items.pop())
    return total


class Box:
    def __init__(self):
        self.x, self.items = 0, [0]


box = Box()
print(aliases(Box(), Box()), aliases(box, box))


def replaced(rows):
    held, total = rows[0], 0
    for index in range(300):
        rows[0] = [index]
        total += held[0] + rows[0][0]
    return total, held


print(replaced([[7]]))

freed = []


class Tracked:
    def __del__(self):
        freed.append(1)


def releases():
    item, seen = Tracked(), []
    for index in range(300):
        item = index if index >= 200 else item
        seen.append(len(freed))
    return seen[199], seen[-1]


print(releases())


def shapes_of_loops():
    same = iter(range(400))
    yield sum(a * b for a, b in zip(same, same))
    longer = iter(list(range(400)))
    yield sum(i * a + ord(b) for i, (a, b) in enumerate(zip(longer, "xy" * 150), -5)), next(longer)
    for start, stop, step in [(a, b, c) for a in (-7, 0, 9) for b in (-8, 0, 9, 30) for c in (-4, -1, 1, 3)] * 5:
        yield [it for it in range(start, stop, step)], [it for it in reversed(range(start, stop, step))]


print(sum(len(repr(it)) * index for index, it in enumerate(shapes_of_loops())), next(shapes_of_loops()))


@functools.total_ordering
class Rank:
    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        return self.value == other.value if isinstance(other, Rank) else NotImplemented

    def __lt__(self, other):
        return [1] * (self.value < other.value) if self.value % 50 == 49 else self.value < other.value

    def __call__(self, first, /, *rest, scale=2, **named):
        return self.value + first + sum(rest) * scale + len(named)


Pair = collections.namedtuple("Pair", "left right", defaults=[5])


class Chosen:
    def __new__(cls, value):
        return super().__new__(Special if value % 90 == 0 else cls) if value % 70 else value


class Special(Chosen):
    def __init__(self, value):
        self.value = value


total, counts = 0, collections.Counter()
for index in range(400):
    rank = Rank(index)
    total += (1 if rank < Rank(200) else 2) + (rank == (index if index % 80 == 0 else rank)) + bool(rank >= Rank(99))
    total += rank(1) + rank(1, 2, 3, scale=index) + rank(*(1, 2), **{}) + rank(1, first=2)
    left, right = Pair(index) if index % 3 else Pair(right=index, left=1)
    total += left * right + getattr(Chosen(index), "value", 0)
    counts[index % 150] += 1
    if index == 300:
        Rank.__call__.__kwdefaults__["scale"] = 9
print(total, counts.most_common(2), counts[-1], -1 in counts)


def slices(items, text, bounds):
    for start, stop in bounds:
        copy = items[:]
        copy[start:stop] = items[stop:start:-1]
        copy[start:stop] = copy[start:stop][::-1]
        copy[:] = copy
        yield items[start:stop], items[start:stop:-1], items[start::-1], items[:stop], text[start:stop], copy


edges = [None, *range(-8, 9)]
for text in ("abcdef", "aé€def"):
    bounds = [(1, 4)] * 200 + [(4, 1)] * 200 + [(-4, -1)] * 200 + [(a, b) for a in edges for b in edges] * 3
    print(sum(index * sum(repr(it).encode()) for index, it in enumerate(slices([1, [2], "3", 4.0, 5, 6], text, bounds))))


def backward(items):
    seen = [item for item in reversed(items) if item % 50 or items.pop() + items.pop()]
    return len(seen), sum(seen), sum(a ^ b for a, b in zip(bytes(range(250)), bytearray(range(200, 0, -1))))


print(backward(list(range(1, 500))))
