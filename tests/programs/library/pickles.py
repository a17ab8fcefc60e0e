"""`pickle` writes CPython's bytes, and its hooks, files and refusals behave as CPython's do."""

import copyreg
import io
import pickle
import zlib


def show(action):
    try:
        print(ascii(action()))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


class Plain:
    class Inner:
        pass


class Slotted:
    __slots__ = ("a", "b", "__dict__")


class Keyworded(int):
    def __new__(cls, *, size):
        return super().__new__(cls, size)

    def __getnewargs_ex__(self):
        return (), {"size": int(self)}


class Stack(list):
    pass


class Table(dict):
    pass


plain = Plain()
plain.itself = plain
slotted = Slotted()
slotted.a = slotted.other = 1
loop = ([],)
loop[0].append(loop)

print("-- bytes")
for value in (
    [2**power + change for power in (7, 8, 16, 31, 63, 2048) for change in (-1, 0)],
    list(range(2001)),
    dict.fromkeys(range(2000)),
    set(range(1000)),
    ["x" * 70_000, b"y" * 70_000, bytearray(300)],
    [str(number) * 9 for number in range(3000)],
    (plain, Plain.Inner, type(None), ..., loop),
    [len, max],
    (Stack([1, 2]), Table(a=1), Keyworded(size=3), ValueError("a", 1), list[int], int | None),
):
    digests = []
    for protocol in range(2, 6):
        data = pickle.dumps(value, protocol)
        assert type(pickle.loads(data)) is type(value)
        digests.append(f"{len(data)}:{zlib.crc32(data):08x}")
    print(*digests)

print("-- state")
show(lambda: (slotted.__getstate__(), plain.__getstate__() is vars(plain), object().__getstate__()))
show(lambda: pickle.loads(pickle.dumps(slotted)).__getstate__())
show(lambda: pickle.dumps(slotted, 1))

print("-- a file is left at the end of each pickle")
stream = io.BytesIO()
pickler = pickle.Pickler(stream)
for _ in range(2):
    pickler.dump(loop)
stream.write(b"rest")
for file in (io.BytesIO(stream.getvalue()), io.BufferedReader(io.BytesIO(stream.getvalue()))):
    unpickler = pickle.Unpickler(file)
    print(unpickler.load() is unpickler.load(), file.read())


class Hooked(pickle.Pickler):
    dispatch_table = {**copyreg.dispatch_table, Stack: lambda stack: (tuple, (list(stack),))}

    def persistent_id(self, value):
        return "the plain one" if value is plain else None

    def reducer_override(self, value):
        return (str, ("a table",)) if value is Table else NotImplemented


class Unhooked(pickle.Unpickler):
    def persistent_load(self, name):
        return name.upper()

    def find_class(self, module, name):
        print("finds", module, name)
        return super().find_class(module, name)


print("-- hooks")
stream = io.BytesIO()
Hooked(stream).dump([plain, Stack([1]), Table])
show(lambda: Unhooked(io.BytesIO(stream.getvalue())).load())
show(lambda: pickle.loads(stream.getvalue()))

print("-- buffers")
buffers = []
data = pickle.dumps([pickle.PickleBuffer(b"ab"), pickle.PickleBuffer(bytearray(b"c"))], 5, buffer_callback=buffers.append)
show(lambda: (data, [bytes(buffer) for buffer in pickle.loads(data, buffers=buffers)]))
show(lambda: pickle.loads(data))

print("-- refusals")
try:
    pickle.dumps({"key": [1, (item for item in ())]})
except TypeError as error:
    print(error, error.__notes__)
for data in (b"", b"\x80\x09", b"(.", b"h\x05.", b"\xff", b"\x8c\x05ab", b"cos\nnothing\n.", b"\x8e" + b"\xff" * 8):
    show(lambda: pickle.loads(data))
