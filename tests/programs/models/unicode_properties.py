"""Everything that is known of a sample of characters. Each line is a checksum of CPython's answers.

With a step of 1 as its argument, it goes through every code point.
"""

import binascii
import re
import sys
import unicodedata

step = int(sys.argv[1]) if len(sys.argv) > 1 else 1999
points = sorted({*range(0, sys.maxunicode + 1, step), *range(0, 0x3000, 1 + step // 100)})
characters = [chr(point) for point in points]


def check(name, function):
    print(name, binascii.crc32(ascii([function(character) for character in characters]).encode()))


def number(convert, text):
    try:
        return convert(text)
    except ValueError:
        return None


def finds_itself(character):
    name = unicodedata.name(character, None)
    return name and unicodedata.lookup(name.lower()) == character


for name in dir(str):
    if name.startswith("is") or name in ("lower", "upper", "title", "casefold", "swapcase", "__repr__"):
        check(name, getattr(str, name))
check("rest of a name", lambda character: f"a{character}".isidentifier())
check("final sigma", lambda character: f"A{character}Σ 1{character}Σ AΣ{character}".lower())
check("words and lines", lambda character: (len(f"a{character}b".split()), len(f"a{character}b".splitlines())))
check("int", lambda character: number(int, f"1{character}"))
check("float", lambda character: number(float, f"{character}.5"))
check("lookup", finds_itself)

classes = re.compile(r"(\d)|(\w)|(\s)|(?i:([\u0100-\u2c00]))|(.)")
check("re", lambda character: classes.match(character).lastindex)

for database in (unicodedata, unicodedata.ucd_3_2_0):
    print(database.unidata_version)
    for name in ("category", "bidirectional", "combining", "east_asian_width", "mirrored", "decomposition"):
        check(name, getattr(database, name))
    for name in ("name", "decimal", "digit", "numeric"):
        function = getattr(database, name)
        check(name, lambda character: function(character, None))
    for form in ("NFC", "NFKD"):
        check(form, lambda character: database.normalize(form, f"a{character}\u0323"))

print(ascii([unicodedata.lookup(name) for name in ("LATIN CAPITAL LETTER GHA", "KEYCAP DIGIT ONE")]))
