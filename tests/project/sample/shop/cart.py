"""What a customer has chosen, and what it costs."""

from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

PRICES = {"tea": Decimal("3.20"), "cake": Decimal("4.75")}


@dataclass
class Cart:
    """Goods, each with a quantity."""

    goods: dict[str, int] = field(default_factory=dict)

    def add(self, name, quantity=1):
        """Put something in."""
        if name not in PRICES:
            raise LookupError(f"no {name} here")
        self.goods[name] = self.goods.get(name, 0) + quantity

    def remove(self, name):
        """Take something out, if it is there."""
        with suppress(KeyError):
            del self.goods[name]

    def lines(self):
        """Yield each name with its cost."""
        for name, quantity in self.goods.items():
            if quantity == 0:
                continue
            yield name, PRICES[name] * quantity

    def total(self, voucher=None):
        """Return the sum to pay."""
        amount = sum(cost for _, cost in self.lines())
        match voucher:
            case ("percent", share):
                amount -= amount * share / 100
            case ("amount", reduction):
                amount -= reduction
        try:
            return amount.quantize(Decimal("0.01"))
        except AttributeError:
            return Decimal(0)
        finally:
            self.goods.clear()
