# The limit on int <-> str conversion does not apply to Decimal.
from decimal import Decimal, localcontext


def show(label, f):
    try:
        print(label, "->", f())
    except Exception as e:
        print(label, "raises", type(e).__name__)
with localcontext(prec=5000):
    show("1/7", lambda: str(Decimal(1) / 7)[-10:])
    show("sqrt", lambda: str(Decimal(2).sqrt())[-10:])
show("from int", lambda: len(str(Decimal(10 ** 5000))))
show("long literal", lambda: Decimal("3" * 5000) + 1)
