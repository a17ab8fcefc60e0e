"""Another thread frees what a hot loop is using, and breaks what it was compiled to assume."""

import threading
import time


class Point:
    def __init__(self, x):
        self.x = x

    def get(self):
        return self.x


items, table, point, step, is_done = [Point(1)], {0: Point(1)}, Point(1), 1, False
wrong = []


def read():
    while not is_done:
        held = point
        for item in items:
            if (seen := item.get() + held.x + table.get(0, held).x + step) != 4:
                wrong.append(seen)


def disturb(turn):
    global point, step
    items[:] = [Point(1) for _ in range(turn * 7 % 50)]
    table.clear()
    table.update({key: Point(1) for key in range(turn % 20)})
    point, step = Point(1.0 if turn % 3 else 1), (1, True, 1.0)[turn % 3]
    Point.get = eval("lambda self: self.x")


readers = [threading.Thread(target=read) for _ in range(2)]
for reader in readers:
    reader.start()
for turn in range(12):
    time.sleep(0.001)
    disturb(turn)
# A loop that had hoisted its test of this would never end.
is_done = True
for reader in readers:
    reader.join()
print(wrong)


def add_up(number):
    total = 0.0
    for i in range(20_000):
        total += Point(i * number).get() % 7 / 2
        shared.append(number)
    totals[number] = total


shared, totals = [], {}
workers = [threading.Thread(target=add_up, args=(number,)) for number in (1, 2, 7)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
print(sorted(totals.items()), len(shared), sum(shared))
