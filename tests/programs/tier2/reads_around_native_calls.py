"""What a turn reads after a native call has changed a container is stale by the end of the next turn."""

from collections import deque


def grow_list(items):
    seen = 0
    for _ in range(3000):
        before = len(items)
        items.insert(before, before)
        seen += before * len(items)
    return seen


def shrink_dict(table):
    seen = 0
    for key in range(3000):
        before = len(table)
        table.pop(key)
        seen += before * len(table)
    return seen


def reverse_list(items):
    seen = 0
    for turn in range(3000):
        before = items[0]
        items.reverse()
        seen += turn * (before - items[0])
    return seen


def grow_set(members):
    seen = 0
    for member in range(3000):
        before = len(members)
        members.add(member)
        seen += before * len(members)
    return seen


def drain_deque(queue):
    seen = 0
    for _ in range(3000):
        before = len(queue)
        queue.popleft()
        seen += before * len(queue)
    return seen


print(grow_list([]), shrink_dict(dict.fromkeys(range(3000))), reverse_list([1, 2, 7]))
print(grow_set(set()), drain_deque(deque(range(3000))))
