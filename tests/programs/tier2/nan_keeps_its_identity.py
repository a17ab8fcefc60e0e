"""Containers tell NaNs apart by identity, so compiled code must neither merge nor copy them."""

import math

TURNS = 600


def each_result_is_new(x):
    results = set()
    for _ in range(TURNS):
        results.add(x - x)
    return len(results)


def twins_differ(x):
    equal = 0
    for _ in range(TURNS):
        first = x - x
        second = x - x
        equal += (first,) == (second,)
    return equal


def float_gives_its_argument(x):
    found = 0
    for _ in range(TURNS):
        found += float(x) in [x]
    return found


def loop_variable_is_the_item(values):
    total = 0.0
    for value in values:
        total += value
    return values.index(value)


def previous_item_is_remembered(values):
    previous = 0.0
    runs = 0
    total = 0.0
    for value in values:
        total += value
        runs += previous is not value
        previous = value
    return runs


def stored_result_is_the_variable(x):
    results = [None] * TURNS
    for i in range(TURNS):
        result = x * i
        results[i] = result
    return results.index(result)


def two_names_share_a_result(x):
    for i in range(TURNS):
        first = second = x * i
    return [first] == [second]


print(each_result_is_new(math.inf))
print(twins_differ(math.inf))
print(float_gives_its_argument(math.nan))
print(loop_variable_is_the_item([1.5] * TURNS + [math.nan]))
print(previous_item_is_remembered([math.nan] * TURNS))
print(stored_result_is_the_variable(math.nan))
print(two_names_share_a_result(math.nan))
