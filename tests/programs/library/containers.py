import bisect
import copy
import heapq
import itertools as it
import operator
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Iterable, Mapping, Sequence

Point = namedtuple("Point", "x y")
groups, queue, ordered = defaultdict(list), deque("abc", maxlen=4), OrderedDict(a=1, b=2)
groups["k"].append(Point(1, y=2))
queue.extend("de")
queue.rotate(1)
ordered.move_to_end("a")
print(groups, queue, queue.popleft(), ordered, Counter("mississippi").most_common(2), ChainMap({1: 2}, {3: 4})[3])
print(isinstance([], Sequence), isinstance(groups, Mapping), isinstance(1, Iterable), Point(1, 2)._replace(x=5)._asdict())
print(heapq.nsmallest(2, [5, 1, 3]), bisect.bisect([1, 2, 4], 3), sorted([(1, "b"), (2, "a")], key=operator.itemgetter(1)))


class Node:
    def __init__(self):
        self.parts = [{1}, groups, queue, self]


clone = copy.deepcopy(Node())
print(clone.parts[:3], clone.parts[3] is clone, clone.parts[1] is groups)
for iterator in [
    it.islice(it.count(5, 2), 1, 8, 3),
    it.chain.from_iterable(["ab", "", "c"]),
    it.accumulate([1, 2, 3], operator.mul, initial=2),
    it.product("ab", [1, 2]),
    it.permutations(range(4), 2),
    it.combinations("abcd", 3),
    it.combinations_with_replacement("ab", 2),
    ((key, list(group)) for key, group in it.groupby("aabccc")),
    it.zip_longest("ab", "c", fillvalue=0),
    it.pairwise(it.takewhile(lambda n: n < 3, it.cycle(range(5)))),
    it.batched(it.dropwhile(bool, [1, 0, 2, 3]), 2),
    zip(*it.tee(it.compress("abc", [1, 0, 1]))),
    it.starmap(pow, it.repeat((2, 3), 2)),
]:
    print(list(iterator))
