"""`zoneinfo`, on files made here, so that the system's own play no part."""

import io
import os
import pickle
import struct
import tempfile
import zlib
import zoneinfo
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo


def show(action):
    try:
        print(ascii(action()))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def zone_file(rule, periods=(), transitions=()):
    def header(*counts):
        return b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, *counts)

    parts = [header(0, 0, 0), header(len(transitions), len(periods), 4 * len(periods))]
    parts += [struct.pack(">q", int(datetime(*day, tzinfo=UTC).timestamp())) for day, _ in transitions]
    parts += [bytes([period]) for _, period in transitions]
    parts += [struct.pack(">lbb", offset, is_summer, 4 * index) for index, (offset, is_summer, _) in enumerate(periods)]
    parts += [name + b"\0" for _, _, name in periods]
    return b"".join(parts) + b"\n" + rule.encode() + b"\n"


CITY = zone_file(
    "CET-1CEST,M3.5.0,M10.5.0/3",
    [(561, 0, b"LMT"), (3600, 0, b"CET"), (7200, 1, b"SUM"), (10800, 1, b"DBL")],
    [((2023, 1, 1), 1), ((2023, 3, 26, 1), 2), ((2023, 6, 1), 3), ((2023, 10, 29, 1), 1)],
)
RULES = ["AEST-10AEDT,M10.1.0,M4.1.0/3", "IST-1GMT0,M10.5.0,M3.5.0/1", "<-03>3<-02>,J60/-2,300/26:30", "<+0545>-5:45"]

for data in [CITY, *map(zone_file, RULES)]:
    zone = ZoneInfo.from_file(io.BytesIO(data), key="made")
    digest = 0
    day = datetime(2022, 12, 25, tzinfo=UTC)
    while day.year < 2025:
        week = timedelta(days=7)
        is_changing = day.astimezone(zone).utcoffset() != (day + week).astimezone(zone).utcoffset()
        for hours in range(0, 7 * 24 + 12 if is_changing else 1):
            moment = day + timedelta(hours=hours)
            local = moment.astimezone(zone)
            readings = [moment.replace(tzinfo=zone, fold=fold).tzname() for fold in (0, 1)]
            digest = zlib.crc32(f"{local} {local.fold} {local.dst()} {readings}".encode(), digest)
        day += week
    print(f"{digest:08x}", time(tzinfo=zone).utcoffset())

for rule in ("", "AAA", "AAA25", "AAA4BBB", "AAA4BBB,M13.1.1,0", "AAA4BBB,J0,1", "AAA4BBB,1,2,3", "<A4"):
    show(lambda: ZoneInfo.from_file(io.BytesIO(zone_file(rule))))

with tempfile.TemporaryDirectory() as folder:
    with open(os.path.join(folder, "City"), "wb") as file:
        file.write(CITY)
    print(len(zoneinfo.TZPATH) > 0)
    zoneinfo.reset_tzpath([folder])

    class Own(ZoneInfo):
        pass

    city = ZoneInfo("City")
    show(lambda: (city, str(city), city is ZoneInfo("City"), city is ZoneInfo.no_cache("City")))
    show(lambda: (Own("City"), Own("City") is city))
    show(lambda: (pickle.dumps(city), pickle.loads(pickle.dumps(city)) is city))
    show(lambda: pickle.dumps(zone))
    ZoneInfo.clear_cache(only_keys=["City"])
    show(lambda: city is ZoneInfo("City"))
    show(lambda: ZoneInfo("../City"))
