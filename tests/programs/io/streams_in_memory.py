# Random operations on StringIO and BytesIO.
import io
import pickle
import random
import zlib

choices = random.Random(2)


def exercise(stream, pieces):
    operations = [
        lambda n: stream.write(choices.choice(pieces) + choices.choice(pieces)),
        lambda n: stream.read(n),
        lambda n: stream.readline(),
        lambda n: stream.readline(n),
        lambda n: stream.readlines(n),
        lambda n: next(stream, None),
        lambda n: stream.seek(n * 2),
        lambda n: stream.seek(0),
        lambda n: stream.seek(0, 2),
        lambda n: stream.truncate(n * 4),
    ]
    results = [(choices.choice(operations)(choices.randint(0, 8)), stream.tell()) for _ in range(60)]
    copy = pickle.loads(pickle.dumps(stream))
    print(zlib.crc32(ascii(results).encode()), ascii(copy.getvalue()), copy.tell())


for newline in (None, "", "\n", "\r", "\r\n"):
    for extra in ([], ["é", "\udc80", "\U0001f40d"]):
        stream = io.StringIO("one\r\ntwo\n" + "".join(extra), newline)
        exercise(stream, ["a", "\r", "\n", "\r\n", *extra])
        print(repr(stream.newlines))
exercise(io.BytesIO(b"one\ntwo\n"), [b"a", b"\n", b"bcd"])
