"""Codecs, formats and parsers of text on generated input. Each line is a checksum of CPython's answers.

To see where two interpreters differ, give both a number of rounds: they then print every case.
"""

import binascii
import codecs
import csv
import json
import random
import sys
import unicodedata
import warnings

is_verbose = len(sys.argv) > 1
rounds = int(sys.argv[1]) if is_verbose else 150
rng = random.Random(16)
pick = rng.choice
warnings.simplefilter("ignore", DeprecationWarning)

HANDLERS = ["strict", "ignore", "replace", "backslashreplace", "surrogateescape", "surrogatepass"]
ENCODINGS = ["utf-8", "ascii", "latin-1", "utf-16", "utf-16-be", "utf-32", "utf-7", "cp1252", "unicode_escape", "raw_unicode_escape"]
CHARACTERS = [*"aB1 +-\\\n\t'\"~\x00\x7f\x85éßÿΣ€ǅİ\u0301\u0327\u1100\u1161\u2028ﬁ\ud800\udc80\udfff\U0001f40d\U000ddc80"]
BYTES = [bytes([byte]) for byte in b"\0\x01a+-/A2\\\\xuUN{}07\n\x80\x81\xa0\xc3\xd8\xdc\xed\xf0\xfe\xff"]
BYTES += [b"\xff\xfe", b"\0\0", b"+2D", b"3c", b"AAA", b"\\N{", b"SNAKE}", b"\\U0011", b"00e9"]
NUMBERS = [0, 7, -65, 1234567, 2**70, True, 0.0, -0.0, 0.5, -1e-5, 12345.678, 1e22, 1e308, float("inf"), float("nan"), 1 - 2j, 3e20j, "é€"]


def some(pieces, most=7):
    return pieces[0][:0].join(rng.choices(pieces, k=rng.randrange(most)))


def maybe(*options):
    return pick(options) if rng.random() < 0.4 else ""


def in_pieces(data, encoding, errors):
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    steps = [(decoder.decode(data[at : at + 2]), decoder.getstate()) for at in range(0, len(data), 2)]
    return steps, decoder.decode(b"", True)


def spec():
    start = maybe("<", "0>", "é^", "=", "0=") + maybe(*"+- ") + maybe("z", "", "") + maybe("#") + maybe("0")
    return start + maybe("1", "12") + maybe(",", "_", ",_") + maybe(".0", ".3", ".9_", ".,") + maybe(*"bcdeEfFgGnosxX%é", "", "dd")


def percent():
    return "%" + some("-+ #0", 3) + maybe("1", "12") + maybe(".", ".1", ".5") + pick("diouxXeEfFgGcsra%y")


def csv_options():
    return {"quoting": rng.randrange(6), "escapechar": pick([None, "\\"]), "doublequote": pick([0, 1]),
            "skipinitialspace": pick([0, 1]), "strict": pick([0, 1]), "delimiter": pick(", ")}


def write_csv(row, options):
    return csv.writer(type("Sink", (), {"write": str})(), **options).writerow(row)


def method(text, name, *args):
    return getattr(text, name)(*args)


def search_call(pieces):
    name, *args = pick([("split", None), ("rsplit", None), ("split", some(pieces, 3)), ("rsplit", some(pieces, 3)),
                        ("replace", some(pieces, 2), some(pieces, 3)), ("find", some(pieces, 2)), ("rfind", some(pieces, 2)),
                        ("count", some(pieces, 2)), ("endswith", some(pieces, 2)), ("center",), ("zfill",), ("expandtabs",), ("splitlines",)])
    return method, some(pieces, 10), name, *args, rng.randrange(-2, 9)


CASED = "lower upper title swapcase capitalize istitle islower isupper strip __repr__".split()
SECTIONS = {
    "encode": lambda: (str.encode, some(CHARACTERS), pick(ENCODINGS), pick([*HANDLERS, "xmlcharrefreplace", "namereplace"])),
    "decode": lambda: (bytes.decode, some(BYTES), pick(ENCODINGS), pick(HANDLERS)),
    "incremental": lambda: (in_pieces, some(BYTES), pick(ENCODINGS), pick(HANDLERS)),
    "escape_decode": lambda: (codecs.escape_decode, some(BYTES), pick(HANDLERS[:4])),
    "base64": lambda: (lambda text, strict: binascii.a2b_base64(text, strict_mode=strict), some("abQ/===\n", 12), pick([0, 1])),
    "quoted-printable": lambda: (binascii.b2a_qp, some([b"a" * 24, b" ", b".", b"_", b"\r", b"\n", b"\t", b"=", b"\xff"], 12), pick([0, 1]), pick([0, 1]), pick([0, 1])),
    "format": lambda: (format, pick(NUMBERS), spec()),
    "percent": lambda: (str.__mod__, percent(), pick(NUMBERS)),
    "percent of bytes": lambda: (bytes.__mod__, percent().encode(), pick([*NUMBERS, b"x", b"xyz"])),
    "templates": lambda: (lambda template: template.format("ab", 2, a=[5]), some([*"{{}}[].:!01ar", "{}", "{0", "real"], 9)),
    "case": lambda: (method, some(CHARACTERS), pick([*CASED, "casefold"])),
    "case of bytes": lambda: (method, some([b"a", b"B", b" ", b"'", b"\xe9"]), pick(CASED)),
    "search": lambda: search_call([*"a- \t\r\né\x85\udc80"]),
    "search of bytes": lambda: search_call([b"a", b"-", b" ", b"\t", b"\r", b"\n"]),
    "normalize": lambda: (pick([unicodedata, unicodedata.ucd_3_2_0]).normalize, pick(["NFC", "NFD", "NFKC", "NFKD"]), some(CHARACTERS)),
    "read csv": lambda: (lambda lines, options: list(csv.reader(lines, **options)), [some('a1,, ""\\\n\r') for _ in "12"], csv_options()),
    "write csv": lambda: (write_csv, [pick([None, 1.5, some('a, "\\\n', 3)]) for _ in range(rng.randrange(3))], csv_options()),
    "json": lambda: (json.loads, some([*'[]{}"",: -01.eé\\\n', '"a"', "\\u", "d83d", "\\udc0d", "null", "-Infinity"], 9)),
}

for name, make_case in SECTIONS.items():
    checksum = 0
    for _ in range(rounds):
        function, *args = make_case()
        try:
            outcome = ascii(function(*args))
        except (ValueError, TypeError, LookupError, OverflowError, AttributeError, csv.Error) as error:
            outcome = ascii(f"{type(error).__name__}: {error}")
        checksum = binascii.crc32(outcome.encode(), checksum)
        if is_verbose:
            print(name, ascii(args), outcome)
    print(name, checksum)
