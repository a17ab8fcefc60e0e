"""A constant power in compiled code has the bits of the C library's `pow`, also next to a tie."""

import operator
import random

EXPONENTS = [2, 3, 4, 0.5, 1.5, 2.5, 3.5, -0.5, -1, -1.5, -2, -3, -4]
ODD_BASES = [0.0, -0.0, 1.0, -1.0, 2.0, 5e-324, 1e-160, 1e-40, 1e40, 1e160, 1.7e308]
ODD_BASES += [float("inf"), float("-inf"), float("nan")]

random.seed(1)
bases = [random.uniform(-2, 9) * 2.0 ** random.randrange(-40, 40) for _ in range(3000)]
# The squares of these are ties, or one bit away from one.
bases += [float(2**26 + 2**25 + 2 * n + 1) + n % 3 * 2.0**-26 for n in range(600)]


def outcome(function, *args):
    try:
        return repr(function(*args))
    except ArithmeticError as error:
        return type(error).__name__


for exponent in EXPONENTS:
    power = eval(f"lambda x: x ** {exponent}")
    chosen = [abs(x) for x in bases] if exponent % 1 else bases
    differences = 0
    for x in chosen:
        differences += power(x) != operator.pow(x, exponent)
    print(exponent, differences, [outcome(power, x) for x in ODD_BASES if x >= 0 or exponent % 1 == 0])
