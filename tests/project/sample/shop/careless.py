"""Mistakes that a linter can find only if it knows the library."""

import collections
import json
import math
import os
import re
import time

import requests


def Describe(path, seen=[]):
    text = open(os.path.join(path, "data.json")).read()
    counts = collections.Counter(json.loads(text))
    seen.append(counts.most_comon(1))
    time.sleep(math.sqrt(2))
    requests.get(os.path.jion(path, "x"))
    return json.dumps(counts, 1, 2), math.cube(2)
