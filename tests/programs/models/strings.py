"""Strings with characters of every width, against lists of code points."""

from random import Random

random = Random(3)
ALPHABETS = [[97, 98], [97, 98, 32, 0], [97, 0xE9], [97, 98, 0xE9, 0x20AC, 0x1F600]]


def some_points(lengths):
    return random.choices(random.choice(ALPHABETS), k=random.choice(lengths))


def text(points):
    return "".join(map(chr, points))


def places(points, part, start=None, stop=None):
    window = range(len(points))[start:stop]
    return [at for at in window if at + len(part) <= window.stop and points[at : at + len(part)] == part]


def split(points, part):
    found = places(points, part)
    return [points[: found[0]], *split(points[found[0] + len(part) :], part)] if found else [points]


hits = 0
for _ in range(500):
    # The lengths straddle those at which a string leaves its object, and gains an entry in its index.
    points, other, part = some_points([0, 1, 7, 15, 16, 17, 24, 25, 50]), some_points([0, 1, 16, 24]), some_points([1, 1, 2, 3])
    s, t, needle = text(points), text(other), text(part)
    start, stop = random.choices([None, *range(-20, 55, 3)], k=2)
    step, found, pieces = random.choice([1, 1, -1, 2, -3]), places(points, part, start, stop), split(points, part)
    case = s, t, needle, start, stop, step
    assert [ord(s[at]) for at in range(-len(s), len(s))] == points * 2 and [*map(ord, reversed(s))] == points[::-1], case
    assert s[start:stop:step] == text(points[start:stop:step]) and len(s[start:stop]) == len(points[start:stop]), case
    assert (s.find(needle, start, stop), s.rfind(needle, start, stop)) == ((found[0], found[-1]) if found else (-1, -1)), case
    assert s.split(needle) == [*map(text, pieces)] and s.count(needle) == len(pieces) - 1, case
    assert s.replace(needle, t) == t.join(map(text, pieces)) and (needle in s) == (len(pieces) > 1), case
    assert (s.startswith(needle), s.endswith(needle)) == (points[: len(part)] == part, points[-len(part) :] == part), case
    kept = [at for at, point in enumerate(points) if point not in part]
    assert s.strip(needle) == text(points[kept[0] : kept[-1] + 1] if kept else []), case
    assert (s < t, s == t) == (points < other, points == other), case
    assert s.encode("utf-32-le") == b"".join(point.to_bytes(4, "little") for point in points) and s.encode().decode() == s, case
    # Appending in place must drop the hash and the index that the string has by now.
    hash(s)
    case = None
    s += t
    assert [ord(s[at]) for at in range(len(s))] == points + other and hash(s) == hash(text(points + other)), (s, t)
    hits += len(found)
print(hits)
