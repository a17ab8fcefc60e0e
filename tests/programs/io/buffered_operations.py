# Random operations on buffered streams, over raw streams that do only part of what they are asked.
import io
import random
import zlib


class Grudging(io.RawIOBase):
    """Moves a few bytes at a time, and now and then would block."""

    def __init__(self, seed, blocks):
        self.file = io.BytesIO(bytes(range(10, 60)) * 2)
        self.random = random.Random(seed)
        self.blocks = blocks
        self.calls = []

    def allowance(self, call, size):
        self.calls.append((call, size, self.file.tell()))
        if self.blocks and self.random.random() < 0.3:
            return None
        return min(size, self.random.randint(1, 12))

    def readinto(self, room):
        count = self.allowance("read", len(room))
        return count and self.file.readinto(room[:count])

    def write(self, data):
        count = self.allowance("write", len(data))
        return count and self.file.write(data[:count])

    def readall(self):
        return self.file.read()

    def seek(self, offset, whence=0):
        return self.file.seek(offset, whence)

    def truncate(self, size=None):
        return self.file.truncate(size)

    def readable(self):
        return True

    writable = seekable = readable


def fill(method, size):
    room = bytearray(size)
    return method(room), room


READS = [
    lambda stream, n: stream.read(n),
    lambda stream, n: stream.read1(n),
    lambda stream, n: stream.readline(),
    lambda stream, n: stream.readline(n),
    lambda stream, n: fill(stream.readinto, n),
    lambda stream, n: fill(stream.readinto1, n),
    lambda stream, n: stream.peek(),
]
WRITES = [
    lambda stream, n: stream.write(bytes([65 + n]) * n),
    lambda stream, n: stream.write(bytearray(b"ab\n")),
    lambda stream, n: stream.flush(),
]
MOVES = [
    lambda stream, n: stream.seek(n * 3),
    lambda stream, n: stream.seek(n % 5, 1),
    lambda stream, n: stream.seek(-n, 2),
    lambda stream, n: stream.tell(),
]


def exercise(kind, operations, blocks, shows_calls):
    results = []
    for seed in range(12):
        choices = random.Random(seed)
        raw = Grudging(seed, blocks)
        stream = kind(raw, choices.randint(1, 16))
        for _ in range(30):
            try:
                results.append(choices.choice(operations)(stream, choices.randint(0, 24)))
            except BlockingIOError as error:
                results.append(("blocked", error.characters_written))
        raw.blocks = False
        stream.close()
        results.append((raw.file.getvalue(), shows_calls and raw.calls))
    print(kind.__name__, blocks, zlib.crc32(repr(results).encode()))


for blocks in (False, True):
    exercise(io.BufferedReader, READS + MOVES, blocks, True)
    exercise(io.BufferedWriter, WRITES, blocks, True)
exercise(io.BufferedWriter, WRITES + MOVES, False, True)
exercise(io.BufferedRandom, READS[:1] + READS[2:5] + WRITES + MOVES, False, False)


class Reentrant(io.RawIOBase):
    def writable(self):
        return True

    def write(self, data):
        try:
            writer.write(b"again")
        except RuntimeError as error:
            print(error)
        return len(data)


writer = io.BufferedWriter(Reentrant())
writer.write(b"once")
writer.close()
