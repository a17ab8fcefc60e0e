"""Integers and lists, in loops at module level."""

LIMIT = 2_000_000
smallest_factor = [0] * LIMIT
for number in range(2, LIMIT):
    if not smallest_factor[number]:
        for multiple in range(number, LIMIT, number):
            if not smallest_factor[multiple]:
                smallest_factor[multiple] = number
print(sum(smallest_factor))
