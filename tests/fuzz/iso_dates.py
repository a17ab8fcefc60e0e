"""Dates and times in ISO 8601, whole and damaged, and arithmetic on those that are accepted."""

from datetime import UTC, date, datetime, time, timedelta

from fuzzing import fuzz, mutate

DATES = [
    "2024-02-29",
    "00010101",
    "9999-12-31",
    "2020-W53-7",
    "2021W011",
    "1970-W01",
    "1900-02-28",
]
TIMES = [
    "07",
    "23:59",
    "235959",
    "24:00",
    "12:30:45.5",
    "00:00:00,1234567",
    "010203.456",
]
ZONES = ["", "", "Z", " +0100", "+01", "-0530", "+23:59:59.999999", "-00:00"]
PIECES = [*"0123456789-:W.,+TZ ", "é", "٣"]


def make(random):
    clock = random.choice(TIMES) + random.choice(ZONES)
    day = random.choice(DATES)
    kind, text = random.choice(
        [
            (date, day),
            (time, clock),
            *[(datetime, day + random.choice("T ") + clock)] * 3,
        ]
    )
    amounts = [
        random.choice(
            [0, 1, -0.5, random.uniform(-1e4, 1e4), random.randint(-(10**5), 10**5)]
        )
        for _ in range(4)
    ]
    return kind, mutate(random, text, PIECES), amounts


def attempt(kind, text, amounts):
    parsed = kind.fromisoformat(text)
    step = timedelta(*amounts[:3])
    results = [
        parsed,
        parsed.isoformat(),
        step,
        str(step),
        step * amounts[3],
        step.total_seconds(),
    ]
    if kind is not time:
        moved = parsed + step
        results += [
            moved,
            moved - parsed,
            moved < parsed,
            moved.isocalendar(),
            moved.timetuple(),
            moved.ctime(),
        ]
    if kind is datetime and parsed.tzinfo:
        results += [parsed.astimezone(UTC), parsed.timestamp(), hash(parsed)]
    return results


fuzz(make, attempt, (ValueError, OverflowError), 4000)
