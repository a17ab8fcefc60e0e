"""Damaged JSON, and what is made of the documents that are still whole."""

import json

from fuzzing import fuzz, mutate

ATOMS = ["0", "-1", "12345678901234567890", "-0.0", "1.5e3", "1E-400", "true", "false", "null", "NaN", "-Infinity", '""', '"é😀"',
         r'"a\n\"\\\/"', r'"\u00e9\ud83d\ude00"', r'"\ud800"', r'"\udc00\ud800x"']  # fmt: skip
PIECES = [*'[]{}:,"\\ \n\t-+.eE0u\0é\ufeff', "\\u", "\\ud800", "tru", "Infinity"]


def document(random, depth):
    if depth == 0 or random.random() < 0.3:
        return random.choice(ATOMS)
    items = [document(random, depth - 1) for _ in range(random.randint(0, 3))]
    if random.random() < 0.5:
        return "[" + ", ".join(items) + "]"
    return "{" + ",".join(f'"{random.choice("abé")}" : {item}' for item in items) + "}"


def make(random):
    options = {
        "ensure_ascii": random.random() < 0.5,
        "indent": random.choice([None, 1]),
        "sort_keys": random.random() < 0.5,
    }
    return mutate(random, document(random, 3), PIECES), random.random() < 0.8, options


def attempt(text, strict, options):
    value = json.loads(text, strict=strict)
    return value, json.dumps(value, **options)


fuzz(make, attempt, (json.JSONDecodeError,), 4000)
