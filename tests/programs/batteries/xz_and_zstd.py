import io
import lzma
import tarfile
import zipfile
import zlib
from compression import zstd

from support.outcomes import show

DATA = b"".join(b"%d," % (n * n) for n in range(1500))
CHAIN = [{"id": lzma.FILTER_DELTA, "dist": 2}, {"id": lzma.FILTER_LZMA2, "preset": 0, "lc": 1}]

for options in {"preset": 0}, {"preset": 0, "format": lzma.FORMAT_ALONE}, {"filters": CHAIN, "check": lzma.CHECK_SHA256}:
    packed = lzma.compress(DATA, **options)
    print(len(packed), zlib.crc32(packed), lzma.decompress(packed + packed) == DATA * 2)
raw = lzma.compress(DATA, lzma.FORMAT_RAW, filters=CHAIN)
print(lzma.decompress(raw, lzma.FORMAT_RAW, filters=CHAIN) == DATA)
show("memory", lzma.decompress, lzma.compress(b"", preset=0), memlimit=1024)
show("filter", lzma.compress, b"", filters=[{"id": 99}])

for level in -5, 1, 5:
    packed = zstd.compress(DATA, level)
    print(len(packed), zlib.crc32(packed), zstd.get_frame_info(packed), zstd.decompress(packed) == DATA)
prefix = zstd.ZstdDict(DATA, is_raw=True).as_prefix
packed = zstd.compress(DATA, zstd_dict=prefix)
print(len(packed) < 40, zstd.decompress(packed, prefix) == DATA)
show("level", zstd.compress, b"", 99)
show("option", zstd.compress, b"", options={zstd.CompressionParameter.window_log: 1})

# A decompressor gives no more than it is asked for, and keeps what follows its stream.
for module, packed, kind in (lzma, lzma.compress(DATA, preset=0), lzma.LZMADecompressor), (zstd, zstd.compress(DATA), zstd.ZstdDecompressor):
    decompressor = kind()
    pieces = [decompressor.decompress(packed + b"tail", 4000)]
    while not decompressor.eof:
        assert not decompressor.needs_input
        pieces.append(decompressor.decompress(b"", 4000))
    print(list(map(len, pieces)), b"".join(pieces) == DATA, decompressor.unused_data)
    show("after the end", decompressor.decompress, b"")
    show("cut short", module.decompress, packed[:-3])
    show("not compressed", module.decompress, b"plain text, and plenty of it")

for method in zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD:
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("squares", DATA[:200])
    print(zipfile.ZipFile(file).read("squares") == DATA[:200])
with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:xz", preset=0) as archive:
    archive.addfile(tarfile.TarInfo("empty"))
print(tarfile.open(fileobj=io.BytesIO(file.getvalue())).getnames())

# One call leaves nothing behind for the next.
for level, wbits, data in (6, 15, DATA), (6, 15, b"short"), (6, 15, DATA), (0, 15, DATA), (6, 31, b"short"), (6, 31, b""):
    print(zlib.crc32(zlib.compress(data, level, wbits)))
