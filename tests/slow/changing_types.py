import time

PRICES = [i + 0.5 if i % 3 else i for i in range(100_000)]


def add_up(prices):
    total = 0.0
    for price in prices:
        doubled = price * 2  # changing_types: `price` changes between int and float
        total += float(doubled)
    return total


while time.process_time() < 0.5:
    add_up(PRICES)
