# Every position that tell() gives is CPython's number, and seek() comes back to it.
import io
import random
import zlib

PIECES = ["a", "bc", "\n", "\r", "\r\n", "é", "€", "\U0001f40d"]
CODECS = [
    ("utf-8", "strict", b""),
    ("utf-8", "replace", b"\xff\xe2\x82"),
    ("utf-8", "surrogateescape", b"\xff"),
    ("ascii", "backslashreplace", b"\x80"),
    ("latin-1", "replace", b""),
    ("cp1252", "replace", b"\x81"),
    ("utf-8-sig", "strict", b""),
    ("utf-16", "strict", b""),
    ("utf-16-be", "strict", b""),
    ("utf-32", "strict", b""),
]
choices = random.Random(1)

for encoding, errors, damage in CODECS:
    results = []
    for newline in (None, "", "\r\n"):
        data = "".join(choices.choices(PIECES, k=14)).encode(encoding, "replace")
        data = data[:8] + damage + data[8:] + damage
        file = io.TextIOWrapper(io.BytesIO(data), encoding, errors, newline)
        file._CHUNK_SIZE = choices.randint(1, 16)
        marks = []
        while True:
            position = file.tell()
            part = file.readline() if choices.random() < 0.3 else file.read(choices.randint(1, 3))
            marks.append((position, part))
            if not part:
                break
        for index, (position, _) in enumerate(marks):
            file.seek(position)
            assert file.read() == "".join(part for _, part in marks[index:])
        results.append(marks)
    print(encoding, errors, zlib.crc32(ascii(results).encode()))

# Only the start of a file gets a byte order mark.
for encoding in ("utf-8-sig", "utf-16"):
    file = io.TextIOWrapper(io.BytesIO(), encoding)
    file.write("ab")
    middle = file.tell()
    file.write("c")
    file.seek(middle)
    file.write("d")
    file.seek(0)
    file.write("e")
    file.seek(0, 2)
    file.reconfigure(newline="\r\n")
    file.write("\n")
    file = io.TextIOWrapper(file.detach(), encoding)
    file.write("f")
    print(file.detach().getvalue())

file = io.TextIOWrapper(io.BytesIO(b"a\nb\n"), "ascii")
next(file)
for refused in (file.tell, lambda: file.reconfigure(encoding="utf-8"), lambda: file.seek(1, 1)):
    try:
        refused()
    except OSError as error:
        print(type(error).__name__, error)
