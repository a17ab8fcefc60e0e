"""A signal handler runs between any two turns of a hot loop. It sees the loop's true state, and may change or end it."""

import signal


class Stop(Exception):
    pass


class Pair:
    def __init__(self, count, half):
        self.count, self.half = count, half


def spin():
    count, pair = 0, Pair(0, 0.0)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        while True:
            pair = Pair(count + 1, pair.half + 0.5)
            count = pair.count
    except Stop:
        return pair.half * 2 == pair.count and pair.count - count in (0, 1)


def stop(number, frame):
    raise Stop


signal.signal(signal.SIGALRM, stop)
print([spin() for _ in range(5)])


def weight():
    return 1


def wait_for_change(cells):
    signal.setitimer(signal.ITIMER_REAL, 0.002)
    while weight() == 1 or cells[0] == 1:
        pass
    return weight(), cells


def change(number, frame):
    global weight
    weight = lambda: 2
    cells[:] = [3] * 4


cells = [1]
signal.signal(signal.SIGALRM, change)
print(wait_for_change(cells))
