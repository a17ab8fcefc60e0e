import time


def distinct(items):
    seen = []
    for item in items:
        if item not in seen:  # linear_search: `seen` is a list, which `in` searches item by item; a set would not
            seen.append(item)
    return seen


while time.process_time() < 0.5:
    distinct(range(3000))
