# writelines writes each line before it asks for the next, and keeps what it wrote when that fails.
import io


def lines(size, line):
    for _ in range(2):
        print("asked at", size())
        yield line
    raise KeyError("no more")


def text_file():
    return io.TextIOWrapper(io.BytesIO(), "ascii")


for stream, line in [
    (io.BytesIO(), b"ab"),
    (io.StringIO(), "ab"),
    (io.BufferedWriter(io.BytesIO()), b"ab"),
    (text_file(), "ab"),
]:
    try:
        stream.writelines(lines(stream.tell, line))
    except KeyError:
        print(type(stream).__name__, "kept", stream.tell())

    rest = iter([line, 1, line])
    try:
        stream.writelines(rest)
    except TypeError:
        print(stream.tell(), list(rest))


class Counted(io.IOBase):
    def readline(self):
        print("readline")
        return b"ab\n"


print(Counted().readlines(3))


class Shown:
    def __str__(self):
        print("str at", target.tell())
        return "x"


target = text_file()
print(1, Shown(), 2.5, Shown(), file=target)
print(target.detach().getvalue())
