import array
import base64
import bz2
import csv
import hashlib
import io
import json
import pickle
import random
import re
import struct
import unicodedata
import zlib

print(re.findall(r"(?<=\$)\d+(?:\.\d\d)?", "$3.50, 7 and $12"), re.search(r"(?<!a{3})b", "aaab ab").span())
print(re.sub(r"(?P<word>\w+) (?P=word)", r"\g<word>", "the the naïve naïve end"), re.split(rb"(,)\s*", b"a, b,c"))
print(re.fullmatch(r"(?:(a)|b)*+c?", "abbc").groups(), re.match(r"(?i)straße|x", "STRAßE").group())

document = {"é": [1, 2.5, None, True, 10**30], "nested": {"text": 'a"\n\U0001f600'}}
print(json.dumps(document), json.loads(json.dumps(document, indent=2, ensure_ascii=False)) == document)
for damaged in ['{"a" 1}', "[1,]", '"\\x"', ""]:
    try:
        json.loads(damaged)
    except json.JSONDecodeError as error:
        print(error)

table = io.StringIO(newline="")
csv.writer(table).writerows([["a,b", 'say "hi"', None], [1, 2.0, "two\nlines"]])
print(repr(table.getvalue()), list(csv.reader(io.StringIO(table.getvalue(), newline=""))))

packed = struct.pack("<hxQe3s", -2, 2**63, 1.5, b"abcd")
print(packed, struct.unpack("<hxQe3s", packed), array.array("H", packed[:4]), base64.b85encode(packed))
print(zlib.decompress(zlib.compress(packed * 9)) == bz2.decompress(bz2.compress(packed * 9)), zlib.crc32(packed))
print([hashlib.new(name, packed).hexdigest()[:12] for name in ("md5", "sha1", "sha256", "sha3_256", "blake2b")])
print(pickle.loads(pickle.dumps(document)) == document, ascii(unicodedata.normalize("NFD", "Å")), unicodedata.name("ß"))

generator = random.Random("seed")
print(generator.random(), generator.getrandbits(100), generator.sample(range(50), 4), generator.gauss())
