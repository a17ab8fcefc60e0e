"""Asking for more memory than there is raises MemoryError, and the program can go on. The test sets the limit."""
# The sources below use these imports.
# ruff: noqa: F401

import array
import collections
import io
import itertools

HUGE = 10**12
million, text = [0] * 10**6, "x" * 10**6

AT_ONCE = """'a' * HUGE; b'a' * HUGE; [0] * HUGE; (0,) * HUGE; bytes(HUGE); bytearray(HUGE); list(range(HUGE)); 1 << HUGE;
    array.array('d', [0]) * HUGE; 'a'.center(HUGE); b'a'.zfill(HUGE);
    (1).to_bytes(HUGE); text.join([''] * 10**6); ''.join([text] * 10**6); b''.join([text.encode()] * 10**6);
    text.replace('x', text); text.encode().replace(b'x', text.encode());
    itertools.product('ab', repeat=HUGE); 1 << 2**33 - 1"""

# Each of these is run until it fails.
GROWING = [
    ("x = text", "x = x + x"),
    ("x = text", "x += text"),
    ("x = text", "x = f'{x}{x}'"),
    ("x = text.encode()", "x += x"),
    ("x = bytearray()", "x += text.encode()"),
    ("x = million", "x = x + x"),
    ("x = million", "x = [*x, *x]"),
    ("x = tuple(million)", "x += x"),
    ("x = []", "x.append(i)"),
    ("x = []", "x.append(million[:])"),
    ("x = []", "x.append(text[1:])"),
    ("x = []", "x[len(x):] = million"),
    ("x = [million * 5]", "x.append(x[0][1:])"),
    ("x = [million * 3]", "x.append(sorted(x[0]))"),
    ("x = [million * 5]", "x.append(tuple(x[0]))"),
    ("x = [text * 40]", "x.append(x[0][::-1])"),
    ("x = [text * 40]", "x.append(x[0].upper())"),
    ("x = [text * 20]", "x.append(x[0].encode('utf-16'))"),
    ("x = [bytes(40 << 20)]", "x.append(bytearray(x[0]))"),
    ("x = [bytes(20 << 20)]", "x.append(x[0].hex())"),
    ("x = [1 << (300 << 20)]", "x.append(x[0] + i)"),
    ("x = []", "x.append(f'{i:40000000}')"),
    ("x = []", "x = [n for n in range(HUGE)]"),
    ("x = {}", "x[i] = i"),
    ("x = set()", "x.add(i)"),
    ("x = collections.deque()", "x.append(i)"),
    ("x = array.array('d')", "x.append(i)"),
    ("x = io.StringIO()", "x.write(text)"),
    ("x = 1", "x <<= x.bit_length()"),
    # Last, because the memory of small objects is kept for others of their size.
    ("x = None", "x = x, i"),
]

for source in map(str.strip, AT_ONCE.split(";")):
    try:
        eval(source)
    except (MemoryError, OverflowError):
        print("refused:", source, flush=True)

for start, step in GROWING:
    exec(f"def grow():\n {start}\n for i in range(HUGE): {step}")
    try:
        globals()["grow"]()
    except MemoryError:
        pass
    print("recovered:", step, flush=True)
