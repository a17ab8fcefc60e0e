"""Integer operations near the edges of every representation, against schoolbook arithmetic on bits and digits."""

from random import Random

random = Random(1)
WIDTH = 300


def some_int():
    if random.random() < 0.3:
        return random.getrandbits(random.randint(1, 140)) * random.choice([1, -1])
    return (2 ** random.choice([0, 3, 31, 32, 53, 62, 63, 64, 127, 128]) + random.randint(-2, 2)) * random.choice([1, -1])


# The model of an integer is its two's complement in small limbs, lowest first.
LIMB, LIMBS = 1 << 20, WIDTH // 20


def carried(columns):
    limbs, carry = [], 0
    for column in columns:
        carry, limb = divmod(column + carry, LIMB)
        limbs.append(limb)
    return limbs


def model(number):
    digits, sign = hex(number).lstrip("-")[2:].zfill(WIDTH // 4), -1 if hex(number)[0] == "-" else 1
    return carried(sign * int(digits[at - 5 : at], 16) for at in range(len(digits), 0, -5))


def add(a, b, sign=1):
    return carried(x + sign * y for x, y in zip(a, b))


def multiply(a, b):
    return carried(sum(a[low] * b[place - low] for low in range(place + 1)) for place in range(LIMBS))


def is_negative(a):
    return a[-1] >= LIMB // 2


def from_decimal(text):
    total, sign = [0] * LIMBS, -1 if text[0] == "-" else 1
    for digit in text.lstrip("-"):
        total = carried([total[0] * 10 + sign * int(digit), *(limb * 10 for limb in total[1:])])
    return total


def check(a, b, count):
    x, y = model(a), model(b)
    assert model(a + b) == add(x, y) and model(a - b) == add(x, y, -1) and model(a * b) == multiply(x, y)
    assert model(a & b) == [*map(int.__and__, x, y)] and model(a | b) == [*map(int.__or__, x, y)]
    assert model(a ^ b) == [*map(int.__xor__, x, y)] and model(~a) == [LIMB - 1 - limb for limb in x]
    assert (a < b) == is_negative(add(x, y, -1)) and (a == b) == (x == y)
    assert from_decimal(str(a)) == x and int(str(a)) == a == int.from_bytes(a.to_bytes(20, signed=True), signed=True)
    assert model(a << count) == multiply(x, model(2**count)) and a >> count == a // 2**count
    if b:
        quotient, remainder = divmod(a, b)
        assert (quotient, remainder) == (a // b, a % b) and add(multiply(model(quotient), y), model(remainder)) == x
        assert 0 <= remainder < b or b < remainder <= 0
    # Equal integers are interchangeable, however they were made.
    assert hash(a + b - b) == hash(a) and {a: 1}.get(a * 3 // 3)
    return hash((a * b, a / b if b else 0.0, float(a), a.bit_length()))


digest = 0
for _ in range(400):
    case = some_int(), some_int(), random.choice([0, 1, 31, 61, 62, 63, 64, 65, 128])
    try:
        digest ^= check(*case)
    except AssertionError:
        print("wrong for", case)
print(digest)
