import time

FORMULA = " + ".join(f"x * {i}" for i in range(30))


def tabulate(count):
    total = 0
    for x in range(count):
        total += eval(FORMULA, {"x": x})  # parsing: `eval(FORMULA, {"x": x})` compiles its source
    return total


while time.process_time() < 0.5:
    tabulate(500)
