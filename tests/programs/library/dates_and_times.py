"""`datetime`: zones and folds, subclasses, text, pickles and refusals."""

import copy
import os
import pickle
import time as clock
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo


def show(action):
    try:
        print(ascii(action()))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


print("-- the calendar")
day = date.min
total = 0
while day.year < 9990:
    assert date.fromordinal(day.toordinal()) == day == date.fromisocalendar(*day.isocalendar())
    total += day.weekday() * day.month + day.day
    day += timedelta(days=1999)
print(day, total)

print("-- durations")
step = timedelta(days=1.5, hours=-1, microseconds=2.5)
for other in (3, -0.3, timedelta(minutes=7), 0, "a"):
    show(lambda: step / other)
    show(lambda: step // other)
    show(lambda: step * other)
    show(lambda: divmod(step, other))
show(lambda: (-step, abs(-step), str(-step), timedelta.max.total_seconds()))
show(lambda: timedelta.max + timedelta.resolution)
show(lambda: timedelta(float("nan")))

print("-- the local zone")
os.environ["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
clock.tzset()
for stamp in (1730611800, 1730615400, 1710054000, -1.0000005):
    local = datetime.fromtimestamp(stamp)
    print(repr(local), local.timestamp(), local.astimezone().isoformat(), local.astimezone().tzname())
for fold in (0, 1):
    missing = datetime(2024, 3, 10, 2, 30, fold=fold)
    print(missing.timestamp(), missing.astimezone(UTC))


class Seasonal(tzinfo):
    def utcoffset(self, moment):
        return timedelta(hours=1) + self.dst(moment)

    def dst(self, moment):
        return timedelta(hours=moment is not None and 4 <= moment.month <= 9)

    def tzname(self, moment):
        return "100%"

    def __repr__(self):
        return "Seasonal()"


print("-- zones")
summer = datetime(2024, 7, 1, 12, tzinfo=UTC).astimezone(Seasonal())
show(lambda: (summer, summer.timetuple(), summer.utctimetuple(), summer.timetz().utcoffset()))
show(lambda: summer.strftime("%Y %z %:z %Z %f %%f"))
show(lambda: (summer == summer.astimezone(UTC), hash(summer) == hash(summer.astimezone(UTC))))
show(lambda: summer < datetime(2024, 1, 1))
show(lambda: summer - datetime(2024, 1, 1))
show(lambda: date(2024, 1, 1) == datetime(2024, 1, 1))
show(lambda: timezone(timedelta(days=1)))
show(lambda: str(timezone(-timedelta(hours=3, seconds=1))))
show(lambda: datetime(2024, 1, 1, tzinfo=tzinfo()).utcoffset())


class Fiscal(datetime):
    def __init__(self, *args, **keywords):
        self._year = "its own"


print("-- subclasses")
fiscal = Fiscal(2020, 1, 2, fold=1)
show(lambda: (fiscal.year, fiscal + step, fiscal.replace(day=3), copy.replace(fiscal, hour=4), fiscal.date()))
show(lambda: Fiscal.combine(date(5, 6, 7), time(8, tzinfo=UTC)))
show(lambda: setattr(datetime, "now", None))

print("-- text")
show(lambda: f"{date(5, 6, 7):%Y %F %C %G}|{time(1, 2)}|{summer:%H}")
show(lambda: [summer.isoformat("é", spec) for spec in ("hours", "milliseconds")])
show(lambda: datetime.strptime("2024-05-06 +0130", "%Y-%m-%d %z"))
for fields in [(2023, 2, 29), (0, 1, 1), (1, 13, 1), (1, 1, 1, 24), (1.0, 1, 1), (1, 1)]:
    show(lambda: datetime(*fields))

print("-- pickles")
for value in (fiscal, summer.astimezone(timezone(step / 2, "x")), time(1, fold=1, tzinfo=UTC), day, step):
    for protocol in (2, 5):
        data = pickle.dumps(value, protocol)
        print(data.hex(), repr(pickle.loads(data)))
