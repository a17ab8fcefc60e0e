"""A lone surrogate is a character like any other, and no real character stands in for one."""

import collections
import csv
import io
import json
import marshal
import os
import pickle
import re
import string
import sys
import unicodedata

HIGH, LOW, REAL = "\ud83d", "\udc80", "\U000ddc80"
MIXED = f"a{LOW}é{HIGH}{LOW}{REAL}z"


def show(*values):
    print(*map(ascii, values))


def failure(action):
    try:
        action()
    except Exception as error:
        return type(error).__name__, str(error)


show([hex(ord(character)) for character in MIXED], len(HIGH + LOW), LOW == REAL, REAL.encode())
show(sorted(["\uffff", LOW, REAL, "\ud7ff", "\ue000", HIGH, "\U00010000"]))
show(MIXED[::-1], MIXED[1::2], (MIXED * 20)[100:104], MIXED.rfind(LOW), MIXED.count(LOW))
show(MIXED.upper(), MIXED.title(), MIXED.split(LOW), MIXED.rpartition(HIGH), MIXED.strip("az" + LOW))
show(MIXED.replace("", HIGH, 3), MIXED.center(10, LOW), MIXED.translate({0xDC80: 0xD800}), repr(MIXED))
show(f"{MIXED:{LOW}^10.3}", f"{7:{LOW}>3}", f"{1.5:{LOW}<5}", format(0xDC80, "c"), f"%c{LOW}%5s" % (0xD800, LOW))
show(f"{{{LOW}}}".format_map({LOW: HIGH}), list(string.Formatter().parse(f"{LOW}{{{HIGH}:{LOW}}}")))
show(sys.intern(MIXED), unicodedata.category(LOW), unicodedata.normalize("NFC", f"e\u0301{LOW}e\u0301"))

for encoding in ("utf-8", "utf-16", "utf-32-be"):
    passed = MIXED.encode(encoding, "surrogatepass")
    show(passed, passed.decode(encoding, "surrogatepass"), failure(lambda: MIXED.encode(encoding)))
show(os.fsencode(LOW + REAL), os.fsdecode(b"\x80\xf3\x9d\xb2\x80"), failure(lambda: "".encode(LOW)))
show(pickle.loads(pickle.dumps(MIXED)), marshal.loads(marshal.dumps(MIXED)), eval(ascii(MIXED)))
show(json.dumps(MIXED), json.dumps(MIXED, ensure_ascii=False), json.loads(f'["{MIXED}", "\\udc80\\ud83d"]'))
show(re.findall("[\ud800-\udfff]+", MIXED), re.sub(LOW, rf"\g<0>{HIGH}", MIXED), re.search(REAL, MIXED))

lines = []
csv.writer(type("Sink", (), {"write": lines.append})(), delimiter=HIGH).writerow([MIXED, LOW])
show(lines, list(csv.reader(lines, delimiter=HIGH)))
show(io.StringIO(MIXED).read(), io.TextIOWrapper(io.BytesIO(b"a\x80"), "utf-8", "surrogateescape").read())


class Odd:
    def __repr__(self):
        return LOW


def function():
    pass


odd = Odd()
function.__qualname__ = LOW
containers = [[odd], (odd,), {odd}, {odd: odd}, {1: odd}.values(), slice(odd), collections.deque([odd])]
show(*map(repr, containers), repr(ValueError(odd)), str(KeyError(odd)), str(OSError(2, LOW, odd)))
show(repr(function)[:12], compile("", LOW, "exec").co_filename)
show(failure(lambda: getattr(odd, LOW)), failure(lambda: function(**{LOW: 1})), failure(lambda: int(LOW)))
