"""Programs and data that are merely large work. Most of these would not end if their cost were quadratic."""


def run(source):
    exec(source, names := {})
    return names["result"]


print(run("x = 1999\n" + "el".join(f"if x == {n}:\n    result = {n}\n" for n in range(2000))))
print(run(f"result = sum({list(range(100_000))})"))
print(run("result = 0\n" + "".join(f"result += {n}\n" for n in range(70_000))))

steps = "".join(f"    v{n + 1} = v{n} + 1\n" for n in range(5000))
print(run(f"def f(v0):\n{steps}    return v5000 + v256\nresult = sum(map(f, range(400)))"))
parameters = ", ".join(f"p{n}" for n in range(1000))
print(run(f"def f({parameters}): return p999 - p255\nresult = sum(f{tuple(range(1000))} for _ in range(400))"))
print(sum(run(f"def f():\n t = 0\n for i in range(400): t += {n}\n return t\nresult = f()") for n in range(1000)))

clashing = {n << 32: n for n in range(200_000)}
print(sum(clashing[key] for key in set(clashing)))
wide = "aé€😀" * 100_000
print(sum(wide[n * 7919 % len(wide)] == "€" for n in range(len(wide))))


def append_digits():
    text = ""
    for n in range(1_000_000):
        text += str(n % 10) + "abcd"
    return text


print(append_digits().count("7abcd"))

# Together, these cycles are several times the memory that the test allows.
for _ in range(20_000):
    cycle = [bytearray(100_000)]
    cycle.append(cycle)
print(len(cycle))


class Node:
    __slots__ = "other", "payload"


recent = [None] * 100
for n in range(6_000_000):
    a, b = Node(), Node()
    a.other, b.other, recent[n % 100] = b, a, a
print(a.other.other is a)
