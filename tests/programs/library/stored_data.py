"""The pickles and marshalled data that earlier versions wrote load as the values that they were.

`python_modules.*` are from when `pickle`, `marshal`, `datetime` and `decimal` were written in Python.
CPython cannot load those, so the expected output is what it prints for files of its own.
"""

import collections.abc
import marshal
import os
import pickle
import random
import sys

sys.path.insert(0, os.path.join(os.path.dirname(__file__), "stored"))

import values


def describe(value):
    if isinstance(value, random.Random):
        return value.random()
    return ascii(list(value) if isinstance(value, collections.abc.Iterator) else value)


def compare(loaded, expected):
    differences = [(found, wanted) for found, wanted in zip(map(describe, loaded), map(describe, expected), strict=True) if found != wanted]
    print(len(loaded), differences)


for path in sorted(values.FOLDER.glob("*.pickle")):
    with path.open("rb") as file:
        while file.peek(1):
            plain, objects = pickle.load(file)
            compare(plain, values.plain())
            compare(objects, values.objects())

for path in sorted(values.FOLDER.glob("*.marshal")):
    plain = marshal.loads(path.read_bytes())
    compare(plain, values.plain())
    print(plain[-2] is plain[-3])
