"""Every operation of `decimal`, on edge values in small contexts: its result, and the flags that it sets."""

import decimal
from decimal import Decimal

from fuzzing import fuzz, mutate

UNARY = """abs exp ln log10 logb logical_invert minus next_minus next_plus normalize number_class plus sqrt
    to_eng_string to_integral_exact to_integral_value create_decimal""".split()
BINARY = """add subtract multiply divide divide_int divmod remainder remainder_near power quantize compare
    compare_signal compare_total compare_total_mag max max_mag min min_mag next_toward logical_and logical_xor
    rotate shift scaleb""".split()
OPERATIONS = (
    [(name, 1) for name in UNARY]
    + [(name, 2) for name in BINARY * 2]
    + [("fma", 3), ("power", 3)] * 2
)
ROUNDINGS = sorted(name for name in dir(decimal) if name.startswith("ROUND_"))
SPECIAL = [
    "0",
    "-0",
    "0e5",
    "0e-7",
    "1",
    "-1",
    "1.00",
    "2",
    "10",
    "0.5",
    "Inf",
    "-Inf",
    "NaN",
    "-NaN123",
    "sNaN7",
]
SPECS = [
    "f",
    ".2f",
    "12,.3f",
    "+e",
    ".0E",
    "g",
    ".3G",
    "010.1%",
    "*^14",
    "z.1f",
    "_.6_f",
    "=+9",
    "015,",
]


def operand(random):
    if random.random() < 0.2:
        return random.choice(SPECIAL)
    alphabet = random.choice(["0123456789", "0123456789", "09", "05", "01", "9"])
    digits = "".join(
        random.choices(alphabet, k=random.choice([1, 1, 2, 3, 9, 19, 20, 39, 45]))
    )
    exponent = random.choice(
        [0, 0, -len(digits), random.randint(-4, 4), random.randint(-60, 60)]
    )
    return f"{random.choice(['', '', '-'])}{digits}e{exponent}"


def make(random):
    limit = random.choice([9, 99, 999999])
    settings = dict(
        prec=random.choice([1, 2, 3, 9, 19, 28, 38, 60]),
        rounding=random.choice(ROUNDINGS),
        Emin=-limit,
        Emax=limit,
    )
    settings["clamp"] = int(settings["prec"] <= limit and random.random() < 0.2)
    name, count = random.choice(OPERATIONS)
    operands = [operand(random) for _ in range(count)]
    text = mutate(random, operands[0], list("_ .e-+n1٣"))
    return settings, name, operands, text, random.choice(SPECS)


def attempt(settings, name, operands, text, spec):
    context = decimal.Context(**settings, traps=[])
    numbers = [Decimal(operand) for operand in operands]
    result = getattr(context, name)(*numbers)
    flags = sorted(flag.__name__ for flag, is_set in context.flags.items() if is_set)
    with decimal.localcontext(context):
        first = numbers[0]
        plain = (
            (hash(first), float(first), round(first), first.as_integer_ratio())
            if first.is_finite()
            else None
        )
        return result, flags, plain, format(first, spec), Decimal(text)


fuzz(make, attempt, (), 3000)
