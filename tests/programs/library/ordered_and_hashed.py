import copy
import marshal
import pickle
import random
from collections import OrderedDict

random.seed(2)
ordered, model = OrderedDict(), []
for step in range(6000):
    key, action = random.randrange(5 + step // 40) * 1024, random.randrange(6)
    if action < 2:
        ordered[key] = step
        model += [key] * (key not in model)
    elif key in model and action < 5:
        ordered.move_to_end(key, last=action == 2) if action < 4 else ordered.pop(key)
        model.remove(key)
        model.insert(len(model) if action == 2 else 0, key) if action < 4 else None
    elif model and step % 3 == 0:
        assert ordered.popitem(last=step % 2)[0] == model.pop(-(step % 2))
    assert list(ordered) == model and (key in ordered) == (key in model)
print(len(model), sum(ordered.values()))

small = OrderedDict(b=1, a=2)
small.note = "kept"
print(small, small.keys(), small.items(), small == OrderedDict(a=2, b=1), small == {"a": 2, "b": 1}, small | {"c": 3})
print(pickle.loads(pickle.dumps(small)).note, copy.deepcopy(small), list(reversed(small.values())), OrderedDict.fromkeys("x"))

for size in (3, 20, 200):
    first, second = (set(random.sample(range(0, 900, 3), size)) for _ in range(2))
    few = set(list(first)[::5])
    first.discard(max(first))
    print([list(it)[:6] for it in (first - few, first & second, first | second, frozenset(first) ^ second)], few <= first | few)
    print(few < first, first - few <= first, first.isdisjoint(second), min(first), first == set(sorted(first)))

print(eval(marshal.loads(marshal.dumps(compile("[n * n for n in range(4)]", "<stored>", "eval")))))
print(sorted([0.0, -0.0, -1.5, 1e300, -1e-300, float("-inf")], reverse=True), sorted([2, 1, True, 1.0]))


class Record:
    pass


record = Record()
record.a, record.b, record.c = 1, 2, 3
del record.a
record.a = 4
print(record.b, record.c, vars(record))

for size in (2, 5, 20, 63):
    for spread in (2, 1000):
        compared = []

        class Key(int):
            def __lt__(self, other):
                compared.append((int(self), int(other)))
                return int(self) < int(other)

        pairs = [(Key(random.randrange(spread)), index) for index in range(size)]
        for arranged in (pairs, sorted(pairs, reverse=True)):
            print(hash(tuple(sorted(arranged, key=lambda pair: pair[0]))), end=" ")
        compared.clear()
        sorted(key for key, _ in pairs)
        print(hash(tuple(compared)))
