"""Float arithmetic and a small function in a tight loop."""


def escape_time(real: float, imaginary: float, limit: int) -> int:
    x = y = 0.0
    for step in range(limit):
        x, y = x * x - y * y + real, 2 * x * y + imaginary
        if x * x + y * y > 4.0:
            return step
    return limit


def main() -> None:
    for row in range(21):
        times = [escape_time(column / 24 - 2.1, row / 9 - 1.11, 9000) for column in range(66)]
        print("".join(" .:-=+*#"[min(time, 21) // 3] for time in times).rstrip())


main()
