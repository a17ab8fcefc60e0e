import time


def count_missing(table, count):
    missing = 0
    for key in range(count):
        try:
            table[key]  # exceptions: `table[key]` keeps raising KeyError, which is then caught
        except KeyError:
            missing += 1
    return missing


while time.process_time() < 0.5:
    count_missing({}, 50_000)
