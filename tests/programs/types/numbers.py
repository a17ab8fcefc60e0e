import math

edges = [0, 1, -1, 7, -7, 2**31, 2**53 + 1, 2**62 - 1, 2**62, -(2**62), 2**63, -(2**63), 2**64 + 3, -(10**30)]
floats = [0.5, -2.5, 1e300, 1e-300, -0.0, math.inf]
digest = []
for a in edges + floats:
    for b in edges + floats:
        digest.append((a + b, a - b, a * b, a < b, a == b, hash(a)))
        if b:
            digest.append((a / b, a // b, a % b))
for a in edges:
    digest.extend((a & b, a | b, a ^ b) for b in edges)
    digest.append((a << 65, a >> 3, a >> 200, ~a, -a, abs(a), a**3, float(a), round(a, -1), a.bit_length()))
check = 0
for character in repr(digest):
    check = (check * 31 + ord(character)) % (2**61 - 1)
print(len(digest), check)

print(0.1 + 0.2, 1e16, 1e15, 1e-5, 0.0001, 2**-1, 10**400 / 10**399, 1 / 10**320, round(2.675, 2), round(2.5), round(250.1, -2))
print(int("-1_000"), int("0xff", 0), int(" 12 ", 8), int(-3.9), float("1_0.5e1"), divmod(-7, 2), pow(3, -1, 7), True + True)
print(f"{1234567:,} {255:#06x} {-5:+08.2f} {0.5:.1%} {1e-7:g} {123456789.0:.3} {42:^7} {1234:08,} {1.0:#.0e} {True:>5}")
print("%5d|%-5s|%05.1f|%x|%r|%c|%%|%.3d" % (3, "ab", 2.25, 255, "q", 65, 7), "%(a)s" % {"a": (1,)}, hex(-255), bin(5))
print(sum([0.1] * 10), math.fsum([1e100, 1.0, -1e100]), math.hypot(3, 4), math.floor(-0.5), math.comb(50, 20), math.log(10**400))
print(math.gcd(12, 18), math.isqrt(10**20), math.factorial(25), (0.75).as_integer_ratio(), max(1, 2.0), min([], default=3))
for attempt in ["1 // 0", "1.0 % 0", "int('x')", "math.sqrt(-1)", "float(10**400)", "1 << -1", "'a' < 1", "1 + 'a'", "-'a'"]:
    try:
        eval(attempt)
    except Exception as error:
        print(type(error).__name__, error)

for scale in range(-9, 25):
    print(10.0**scale, -1.25 * 10.0**scale, 2.0**scale / 3, 10.00001 * 10.0**scale)
print([2.0**49 + quarter / 4 for quarter in range(8)], (2**53 + 1) / 7, 5e-324, 1.7976931348623157e308, float("-inf"))
