import random
import time

SCORES = random.Random(1).sample(range(100_000), 5000)


def best(scores):
    return sorted(scores)[-1]  # native: the time goes to `sorted` on list, in `sorted(scores)`


while time.process_time() < 0.5:
    for _ in range(300):
        best(SCORES[:1000])
