"""Random edits to a dict and a set, against a list of pairs."""

from random import Random

random = Random(4)


class Clashing:
    def __init__(self, number):
        self.number = number

    def __hash__(self):
        return self.number % 3

    def __eq__(self, other):
        return isinstance(other, Clashing) and self.number == other.number


KEY_MAKERS = [int, float, str, Clashing, lambda n: n << 32, lambda n: n * (2**61 - 1), lambda n: -n, lambda n: (n, str(n))]


def run(makers, variety):
    table, members, keys, values = {}, set(), [], []
    for turn in range(200):
        key = random.choice(makers)(random.randrange(variety))
        at = keys.index(key) if key in keys else None
        assert (key in table, key in members) == (at is not None,) * 2 and table.get(key) == (None if at is None else values[at])
        # It grows and shrinks by turns, so that deleted entries pile up and are swept.
        action = random.choice(["set"] * (9 if turn % 100 < 60 else 1) + ["pop", "pop", "first", "last", "copy"])
        if action == "set":
            table[key] = turn
            members.add(key)
            if at is None:
                keys.append(key)
                values.append(turn)
            else:
                values[at] = turn
        elif action == "copy":
            table, members = random.choice([dict.copy, dict, lambda it: {**it}])(table), members | set()
        elif keys and (at := {"pop": at, "first": 0, "last": -1}[action]) is not None:
            key = next(iter(table)) if action == "first" else keys[at]
            assert (table.popitem() if action == "last" else (key, table.pop(key))) == (keys.pop(at), values.pop(at))
            members.remove(key)
        assert len(table) == len(members) == len(keys)
        if turn % 10 == 0:
            assert all(a is b for a, b in zip(table, keys, strict=True)) and [*reversed(table.values())] == values[::-1]
            assert members == table.keys() and sum(1 for _ in members) == len(keys)
    return sum(table.values())


print([run(random.sample(KEY_MAKERS, random.randint(1, 3)), random.choice([6, 12, 100])) for _ in range(25)])
