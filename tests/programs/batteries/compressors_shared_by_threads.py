"""Compressors work without the global lock, so threads that share one must take turns."""

import bz2
import lzma
import threading
import zlib
from compression import zstd

PIECE = b"".join(b"%d," % (n * n) for n in range(600))

for module, compressor in [
    (zlib, zlib.compressobj(1)),
    (bz2, bz2.BZ2Compressor(1)),
    (lzma, lzma.LZMACompressor(preset=0)),
    (zstd, zstd.ZstdCompressor(1)),
]:
    outputs = []

    def work():
        for _ in range(4):
            outputs.append(compressor.compress(PIECE))

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    # So little comes to no more than a header before the end, so the order is no matter.
    print(module.__name__, module.decompress(b"".join(outputs) + compressor.flush()) == PIECE * 12)
