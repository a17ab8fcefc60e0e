"""Operations that have a path for bulk or for small operands, at the sizes where paths meet.

Each line is a checksum of many answers, and the expected ones are CPython's.
"""

import array
import base64
import binascii
import csv
import io
import math
import random
import struct
import zlib

rng = random.Random(17)
SIZES = [0, 1, 7, 8, 15, 16, 17, 31, 33, 63, 64, 65, 100, 127, 129, 200, 700]
ALPHABETS = ["ab \n", "aé\xff\x80", "abcdefghijklmnopqrstuvwxyzé", "aż語🐍", "ab\udc80é"]


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        return type(error).__name__, str(error)


def checksummed(answers):
    print(answers.__name__, zlib.crc32(ascii(list(answers())).encode()))


def texts():
    for alphabet in ALPHABETS:
        for size in SIZES:
            yield "".join(rng.choices(alphabet, k=size))


@checksummed
def codecs():
    for text in texts():
        for name in "latin-1", "cp1252", "utf-8", "utf-16", "utf-32-be", "ascii":
            errors = rng.choice(["strict", "ignore", "replace", "backslashreplace"])
            yield attempt(text.encode, name, errors)
            yield attempt(text.encode("utf-8", "surrogatepass").decode, name, errors)
            yield text.encode(name, "xmlcharrefreplace").decode(name)


@checksummed
def indexing_while_appending():
    for text in texts():
        for _ in range(12):
            text += rng.choice("aé語")
            at = rng.randrange(len(text))
            yield text[at], text[-1], text.find("é", at), text.rfind("aa", 0, at)
        yield text[::-1], text[::3], text[-2::-5], text[1::20], repr(text)


@checksummed
def replacing_and_translating():
    for text in texts():
        yield text.replace("a", "b"), text.replace("a", "<>", 3), text.replace("ab", "")
        yield text.translate({97: None, 98: "c"}), text.rsplit(), text.count("a")


@checksummed
def bytes_as_text():
    for size in SIZES:
        data = rng.randbytes(size)
        yield data.hex(), data.hex(":", 3), data.hex(" ", -4), data[::-1], data * 3
        for spelled in base64.b64encode(data), data.hex().upper().encode():
            for text in spelled, spelled[:-1], spelled + b"\n", spelled + b"=A":
                yield attempt(binascii.a2b_base64, text), attempt(bytes.fromhex, text)


@checksummed
def splicing_buffers():
    data = bytearray(rng.randbytes(300))
    for _ in range(400):
        start = rng.choice([0, 0, rng.randrange(300)])
        span = slice(start, start + rng.randrange(40), rng.choice([1, 1, 1, 3]))
        new = rng.choice([b"", b"", rng.randbytes(45), data[span][::-1]])
        yield attempt(data.__setitem__, span, new), zlib.crc32(data)
        with memoryview(data) as view:
            view[3:] = view[:-3]
        data += data[:2]


@checksummed
def packed_items():
    for code in "bBhHiIqQfd":
        numbers = [rng.randrange(128) for _ in range(70)]
        items = array.array(code, numbers)
        yield items[::-1], items[5::7], sum(items), items.count(numbers[3])
        yield memoryview(items)[::2].tolist(), items < items[:69] + items[:1]
        for edge in -129, -1, 255, 256, 1 << 31, 1 << 61:
            yield attempt(array.array, code, [1, edge])[0]
            yield attempt(struct.pack, f">2{code}", 1, edge)[0]


@checksummed
def integers():
    for bits in 1, 61, 63, 64, 65, 127, 128, 129, 640, 1023, 1025, 3000:
        for sign in 1, -1:
            number = sign * (rng.getrandbits(bits) | 1 << bits - 1)
            word = rng.getrandbits(rng.choice([20, 64])) | 2
            yield str(number), bin(number), f"{number:#X}", hash(number)
            yield int(str(number)), int(hex(number), 16), number % word, number & word
            yield attempt(pow, number, -3, word), pow(number, 65537, word)
            yield attempt(lambda: number.to_bytes(bits // 8 + 1, signed=True))
            yield math.lcm(number, word), math.isqrt(abs(number)), math.comb(bits, 9)


@checksummed
def floats():
    for _ in range(300):
        x = math.ldexp(rng.random() - 0.5, rng.choice([0, 9, 60, -30, 1000, -1060]))
        y = math.ldexp(rng.random() + 0.5, rng.choice([0, -9, 40, -1020]))
        yield x % y, math.fmod(x, y), f"{x:.3e} {x:g} {x:.12g}"
        digits = f"{rng.getrandbits(rng.choice([8, 54, 90])):x}"
        exponent = rng.choice([0, 1023, -1022, -1070, -1080])
        yield attempt(float.fromhex, f"{digits[0]}.{digits[1:]}p{exponent}")


@checksummed
def sorting_by_ranks():
    makers = [
        lambda: rng.choice([1, 1.0, True, -0.0, 0, 2**53 + 1, 2.0**53]),
        lambda: "prefix!" * rng.randrange(3) + "\0" * rng.randrange(3),
        lambda: (rng.randrange(2), rng.choice("ab") * 8, rng.random())[: rng.randrange(4)],
        lambda: [rng.randrange(2), rng.randbytes(1)],
    ]
    for make in makers:
        for size in 4, 5, 90:
            keys = [make() for _ in range(size)]
            yield sorted(keys), sorted(range(size), key=keys.__getitem__, reverse=True)


@checksummed
def csv_rows():
    for _ in range(300):
        text = "".join(rng.choices('ab,,"" \né', k=14))
        rows = csv.reader(io.StringIO(text), strict=rng.random() < 0.5)
        yield attempt(list, rows), rows.line_num
