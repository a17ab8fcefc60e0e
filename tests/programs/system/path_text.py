import itertools
import os.path
import pathlib
import zlib

paths = ["".join(parts) for size in range(6) for parts in itertools.product(["/", ".", "..", "é"], repeat=size)]
for convert in (str, os.fsencode):
    results = [(os.path.normpath(convert(path)), os.path.splitroot(convert(path))) for path in paths]
    print(zlib.crc32(ascii(results).encode()))

for path in ("", "//a/../..", "///a//b/", "../a/../../b", "a\0/./\udc80", pathlib.PurePath("a/../b"), b"/a/.."):
    print(ascii((os.path.normpath(path), os.path.splitroot(path))))
