import time


def drain(queue):
    total = 0
    while queue:
        total += queue.pop(0)  # copying: `queue.pop(0)` moves all the list's later items; a deque is quick at both ends
    return total


while time.process_time() < 0.5:
    drain(list(range(50_000)))
