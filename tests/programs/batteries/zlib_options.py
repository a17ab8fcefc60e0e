import gzip
import zlib


def show(name, call):
    try:
        print(name, call())
    except Exception as error:
        print(name, type(error).__name__)
show("wbits 32+15, gzip:", lambda: zlib.decompress(gzip.compress(b"hi"), zlib.MAX_WBITS | 32))
show("wbits 32+15, zlib:", lambda: zlib.decompressobj(47).decompress(zlib.compress(b"hi")))
show("level 42:", lambda: bool(zlib.compressobj(42)))
def after_finish():
    stream = zlib.compressobj()
    stream.flush()
    return stream.compress(b"more data"), stream.flush()
show("compress after the end:", after_finish)
def sizes():
    data, found = b"".join(b"%d," % (n * n) for n in range(3000)), set()
    for level in (1, 9):
        stream = zlib.compressobj(memLevel=level)
        found.add(stream.compress(data) + stream.flush())
    return len(found) == 2
show("memLevel has an effect:", sizes)
show("no dictionary:", lambda: zlib.decompress((s := zlib.compressobj(zdict=b"hello")).compress(b"hello") + s.flush()))
