"""`idna` and `stringprep` follow Unicode 3.2."""

import stringprep
import zlib

for host in "example.org", "bücher.example", "ΣΊΣΥΦΟΣ.gr", "faß.de", "例え。テスト", "a..b", "x" * 64, "\u05d0a.org":
    try:
        encoded = host.encode("idna")
        print(encoded, ascii(encoded.decode("idna")))
    except UnicodeError as error:
        print(type(error).__name__, error.reason)

letters = [chr(code) for code in [*range(0x600), *range(0x10A0, 0x10D0), *range(0x13A0, 0x1400), *range(0x2100, 0x2190)]]
print(zlib.crc32("|".join(map(stringprep.map_table_b2, letters)).encode()))
for table in stringprep.in_table_a1, stringprep.in_table_c22, stringprep.in_table_d1, stringprep.in_table_d2:
    print(table.__name__, sum(map(table, letters)))
