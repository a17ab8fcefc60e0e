import time

from pip._vendor import tomli

SETTINGS = "".join(f"[rates.r{i}]\nlimit = {i}\nname = 'rate {i}'\n" for i in range(20))


def limit_of(rate):
    settings = tomli.loads(SETTINGS)  # library: `tomli.loads(SETTINGS)` runs the code of pip
    return settings["rates"][rate]["limit"]


start = time.process_time()
while time.process_time() < start + 1:
    sum(limit_of(f"r{i % 20}") for i in range(100))
