from decimal import Decimal

import pytest
from shop.cart import Cart


@pytest.fixture
def cart():
    filled = Cart()
    filled.add("tea", 2)
    return filled


@pytest.mark.parametrize("voucher, total", [(None, "6.40"), (("percent", 50), "3.20")])
def test_total(cart, voucher, total):
    assert cart.total(voucher) == Decimal(total)


def test_unknown_goods(cart):
    with pytest.raises(LookupError, match="no coffee"):
        cart.add("coffee")


def test_removal(cart):
    cart.remove("cake")
    cart.remove("tea")
    assert cart.total() == 0


def test_that_fails(cart):
    assert len(cart.goods) == 2
