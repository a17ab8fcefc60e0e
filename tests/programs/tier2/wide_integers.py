import operator
import random

random.seed(1)
EDGES = [0, 1, 2, 63, 64, 65, 127, -1, -(2**62), 2**128]
EDGES += [2**bits + step for bits in (31, 61, 62, 63, 64, 127) for step in (-1, 0, 1)]


def number():
    return random.choice(EDGES) if random.random() < 0.2 else random.getrandbits(random.choice([8, 60, 64, 64, 64, 100]))


FORMULAS = [
    "(a * b + c) % (2**61 - 1)",
    "(a * 6364136223846793005 + b) % 2**64",
    "((a << (b & 63)) | (a >> (64 - (b & 63)))) & M",
    "((a ^ (a >> 33)) * b & M) >> 60",
    "(a + b + c) - (a & b)",
    "(a * b) >> (c & 127)",
    "(a * b) % (c | 1) // 7",
    "((a & M) * (b & M) + (c & M) * (a & M)) ^ c",
    "table[(a * b & M) >> 61] + (a < b)",
    "(a & 0xFFFF) * (b % 1000) - c // 1000003 + -a % 97",
]
for formula in FORMULAS:
    space = {"M": 2**64 - 1, "table": list(range(8))}
    exec(f"def run(rows):\n return [{formula} for a, b, c in rows]", space)
    words = [[random.getrandbits(64) for _ in range(3)] for _ in range(300)]
    results = space["run"](words + [[number() for _ in range(3)] for _ in range(1500)])
    print(formula, hash(tuple(results)), sum(results))


def xorshift(state, count):
    for _ in range(count):
        state ^= state << 13 & 0xFFFFFFFFFFFFFFFF
        state ^= state >> 7
        state ^= state << 17 & 0xFFFFFFFFFFFFFFFF
    return state


print(xorshift(1, 5000), xorshift(2**64 - 1, 5000), xorshift(-5, 500))

dividends = [random.choice([1, -1]) * random.getrandbits(random.randrange(63)) for _ in range(400)] + [-(2**62), 2**62 - 1]
for divisor in [3, 7, 10, 641, 10**9 + 7, 2**32 + 1, 2**62 - 1]:
    run = eval(f"lambda items: [(item // {divisor}, item % {divisor}, (item + item) // {divisor}) for item in items]")
    print(run(dividends) == [(*divmod(item, divisor), operator.floordiv(2 * item, divisor)) for item in dividends])
