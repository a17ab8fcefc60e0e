from array import array


def fill(items, values):
    for index, value in enumerate(values):
        try:
            items[index % len(items) - 3] = value
        except (OverflowError, ValueError, TypeError) as error:
            yield index, type(error).__name__
    yield [items[index] for index in range(-len(items), len(items))]


for code in "bBhHiIlLqQfd":
    edges = [sign * 2**bits + step for bits in (7, 8, 15, 16, 31, 32, 63) for sign in (1, -1) for step in (-1, 0)]
    print(code, hash(str(list(fill(array(code, [0] * 40), [*range(100), *edges, True, 1.5]))).count(",")), end=" ")
    print(list(fill(array(code, [0] * 9), [*range(100), *edges[:9]]))[-1])
print(list(fill(bytearray(5), [*range(250, 100, -1), 256, -1, 7])))


def grow(items):
    total = 0
    for index in range(500):
        total += items[index] + items[-1]
        items.append(index % 100)
        if index % 97 == 0:
            items[:2] = items[:1] * 2
    return total, len(items)


print(grow(bytearray(b"ab")), grow(array("d", [1, 2])), grow(array("h", [-1, 2])), grow([1, 2]))


def overlap(first, second):
    for index in range(1, 300):
        first[0] = index
        second[0] += first[0]
        first[1] += first[0]
    return first[1]


shared = array("q", [0, 0])
print(overlap(array("q", [0, 0]), array("q", [0])), overlap(shared, shared))
data = bytes(range(256))
print(sum(data[index] * index for index in range(256)), [len(data[:index]) for index in range(300)][-50:][::7])
