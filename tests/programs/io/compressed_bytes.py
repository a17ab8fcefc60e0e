# Compressed bytes are CPython's, at every level and with every strategy.
import bz2
import copy
import random
import zlib

choices = random.Random(3)
words = [choices.randbytes(choices.randint(1, 9)) for _ in range(60)]
data = b"".join(choices.choices(words, k=2500))

print([zlib.crc32(zlib.compress(data, level)) for level in range(-1, 10)])
print(zlib.adler32(zlib.compress(data * 20, 0)), zlib.crc32(bz2.compress(data, 1)))

for strategy in (zlib.Z_DEFAULT_STRATEGY, zlib.Z_FILTERED, zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE, zlib.Z_FIXED):
    for wbits, memory in ((15, 8), (-9, 1), (28, 9)):
        first = zlib.compressobj(wbits=wbits, memLevel=memory, strategy=strategy)
        start = first.compress(data[:5000]) + first.flush(zlib.Z_BLOCK)
        second = first.copy()
        whole = start + first.compress(data[5000:]) + first.flush()
        other = start + second.compress(b"other") + second.flush()
        assert zlib.decompress(whole, wbits) == data
        assert zlib.decompress(other, wbits) == data[:5000] + b"other"
        print(zlib.crc32(whole), end=" ")
    print()

compressor = zlib.compressobj(zdict=data[:300])
packed = compressor.compress(data) + compressor.flush()
reader = zlib.decompressobj(zdict=data[:300])
start = reader.decompress(packed + b"after", 100)
for each in (copy.copy(reader), reader):
    print(start + each.decompress(each.unconsumed_tail) == data, each.eof, each.unused_data)

reader = bz2.BZ2Decompressor()
parts = [reader.decompress(bz2.compress(data, 1) + b"after", 0)]
while not reader.eof:
    parts.append(reader.decompress(b"", 5000))
print(b"".join(parts) == data, len(parts), reader.needs_input, reader.unused_data)

for mistake in (
    lambda: zlib.decompress(packed),
    lambda: zlib.decompress(zlib.compress(data)[:-1]),
    lambda: zlib.decompress(b"not compressed"),
    lambda: zlib.compress(data, 10),
    lambda: zlib.compressobj(strategy=9),
    compressor.flush,
    compressor.copy,
):
    try:
        mistake()
    except (zlib.error, ValueError) as error:
        print(type(error).__name__, error)
