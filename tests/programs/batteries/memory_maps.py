"""A map is a file, a sequence and a buffer, and cannot be closed under a view."""

import io
import mmap
import os
import re
import struct
import tempfile


def attempt(action):
    try:
        print(action())
    except Exception as error:
        print(type(error).__name__, error)


with tempfile.TemporaryFile() as file:
    attempt(lambda: mmap.mmap(file.fileno(), 0))
    file.write(b"first line\nsecond line\n")
    file.flush()
    attempt(lambda: mmap.mmap(file.fileno(), 100))

    with mmap.mmap(file.fileno(), 0) as mapped:
        print(mapped.readline(), mapped.tell(), mapped.find(b"line"), mapped.rfind(b"i", 0))
        mapped[:5] = b"FIRST"
        mapped[-1] = ord("!")
        print(mapped[::-3], list(mapped)[:2], b"F" in mapped, re.findall(rb"\w+", mapped))
        mapped.resize(30)
        print(os.pread(file.fileno(), 100, 0), mapped.size())
        attempt(lambda: mapped.write(bytes(100)))
        with memoryview(mapped) as view:
            view[0] = ord("f")
            attempt(mapped.close)
            attempt(lambda: mapped.resize(10))
        print(mapped)
    attempt(lambda: mapped[0])

    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        attempt(lambda: mapped.write(b"x"))
        attempt(lambda: memoryview(mapped).readonly)
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as mapped:
        mapped.move(0, 6, 4)
        print(mapped[:10], os.pread(file.fileno(), 10, 0))

with mmap.mmap(-1, 8) as shared:
    if (child := os.fork()) == 0:
        struct.pack_into("<i", shared, 4, 1234)
        os._exit(0)
    os.waitpid(child, 0)
    print(io.BytesIO(b"ab").readinto(shared), struct.unpack("<ii", shared), bytes(shared))


class Closing:
    def __index__(self):
        doomed.close()
        return 0


doomed = mmap.mmap(-1, 8)
attempt(lambda: doomed[Closing()])
