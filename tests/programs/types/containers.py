items = list(range(10))
items[2:5] = "ab"
del items[::3]
items.insert(-1, None)
print(items, items[::-2], items.pop(0), items.index(None), items * 2 == items + items, [1, 2] < [1, 3], (1,) * 3)
items.append(items)
print(items, sorted(["bb", "a", "cc"], key=len, reverse=True), sorted([(2, 1.5), (1, 9), (2, -1)]), list(reversed(range(3))))

table = {n: str(n) for n in range(20)}
for n in range(0, 20, 2):
    del table[n]
table.update({1.0: "float"}, x=1)
print(table, table.popitem(), table.setdefault((1, 2), []), list(table.items())[-1], table.keys() & {1, 2, 3}, dict(zip("ab", "cd")))

print({100, 3, 17, 64, -5}, set(range(0, 200, 17)), {(1, 2), (3, 4), (0, 0)}, {1.5, 2, 10**20}, frozenset([1]) | {2}, set())
print({1, 2, 3} - {2}, {1, 2} ^ {2, 3}, {1} <= {1, 2}, hash((1, 2.5, None)), hash(frozenset([1, 2])), range(1, 20, 3)[2:], 7 in range(1, 9, 3))

text = "  Zoë's café, naïve—résumé ☃ and a long enough tail  "
print(len(text), text[20], text[4:30:5], text.strip().split(), text.find("☃"), text.upper(), text.title(), repr("a\n\x00'\u200b"))
print("a,b,,c".split(","), "a b c".rsplit(None, 1), "x\r\ny\n".splitlines(), "k=v".partition("="), "-7".zfill(5), "ab".center(5, "*"))
print("{0}{1!r:>5}{name[0]}{{}}".format(1, "b", name="xy"), f"{text[2:5]=} {3.14159:{8}.{3}}", "abc".startswith(("x", "ab")), ascii("é"))
built = alias = "x"
for n in range(3):
    built += str(n)
print(built, alias)
for attempt in ["items[99]", "items['a']", "table[[]]", "table['no']", "'a'[1]", "(1,)[0] = 2", "[].pop()", "len(1)", "'a' + 1"]:
    try:
        exec(attempt)
    except Exception as error:
        print(type(error).__name__, error)
