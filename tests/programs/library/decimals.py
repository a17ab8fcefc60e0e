"""`decimal`: contexts, signals, other numbers, and sizes past the limit on `int` as text."""

import asyncio
import copy
import decimal
import math
import numbers
import pickle
import threading
from decimal import Context, Decimal, getcontext, localcontext
from fractions import Fraction


def show(action):
    try:
        print(ascii(action()))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


print("-- a hot loop sees the context change, and sets its flags")
total = Decimal(0)
with localcontext(prec=9) as context:
    for turn in range(1, 400):
        if turn == 300:
            context.prec = 4
            context.clear_flags()
        total += (Decimal(turn) / 7).quantize(Decimal("0.01"), decimal.ROUND_HALF_UP)
    print(total, context)

print("-- traps")
for action in (
    lambda: Decimal(1) / 0,
    lambda: Decimal(0) / 0,
    lambda: Decimal("1e999999") * 10,
    lambda: Decimal("one"),
    lambda: Decimal("NaN") < 1,
    lambda: Decimal("1e30") % 7,
    lambda: Context(traps=[decimal.FloatOperation]).create_decimal(0.5),
    lambda: Context(prec=0),
    lambda: Context(rounding="up"),
    lambda: getcontext().traps[int],
    lambda: hash(Decimal("sNaN")),
    lambda: int(Decimal("Inf")),
    lambda: Decimal(1) + 1.0,
    lambda: Decimal((0, (10,), 0)),
    lambda: format(Decimal(1), "d"),
):
    show(action)

print("-- other numbers")
half = Decimal("0.50")
show(lambda: (half == 0.5, half == Fraction(1, 2), half < Fraction(2, 3), half == 0.5 + 0j, half != "0.50"))
show(lambda: len({half, 0.5, Fraction(1, 2)}))
show(lambda: (Decimal(0.1), Decimal.from_number(7), Fraction(half), complex(half), half.as_tuple()))
show(lambda: (round(half), round(half, 1), math.ceil(half), math.floor(-half), 2**half, divmod(7, half)))
show(lambda: (isinstance(half, numbers.Number), isinstance(half, numbers.Real), copy.deepcopy(half) is half))

print("-- many digits")
with localcontext(prec=5000):
    print(str(Decimal(1) / 7)[-10:], str(Decimal(2).sqrt())[-10:], len(str(Decimal(10**5000))))
with localcontext(prec=decimal.MAX_PREC):
    print(Decimal(1) / 8, Decimal(144).sqrt(), Decimal(3) ** 100)
with localcontext(prec=120):
    print(Decimal(1).exp(), Decimal(2).ln())

print("-- each thread and task has its own context")
getcontext().prec = 5
thread = threading.Thread(target=lambda: print(getcontext().prec))
thread.start()
thread.join()


async def third(precision):
    with localcontext(prec=precision):
        await asyncio.sleep(0)
        return Decimal(1) / 3


async def thirds():
    return await asyncio.gather(third(2), third(7))


print(asyncio.run(thirds()), getcontext().prec)

for value in (half, Context(prec=3, traps=[]), half.as_tuple()):
    data = pickle.dumps(value)
    print(data.hex(), repr(pickle.loads(data)))
