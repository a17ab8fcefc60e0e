import array
import ctypes as c
import errno
import gc
import pickle

from support.outcomes import show

libc = c.CDLL("libc.so.6", use_errno=True)
libm = c.CDLL("libm.so.6")
print([c.sizeof(kind) for kind in (c.c_bool, c.c_short, c.c_long, c.c_longdouble, c.c_wchar, c.c_int * 3)])
print(c.c_ubyte(-1), c.c_int(2**31), c.c_float(0.1), c.c_char(65), c.c_char_p(b"text").value, c.py_object([1]))
show("not an integer", c.c_int, 1.5)

libm.pow.argtypes = c.c_double, c.c_double
libm.pow.restype = c.c_double
print(libm.pow(2, 0.5), libc.strlen(b"four"), libc.wcslen("fünf!"))
show("wrong argument", libm.pow, "2", 1)
show("too few", libm.pow, 2)
print(libc.chdir(b"/no/such/folder"), errno.errorcode[c.get_errno()], hasattr(libc, "no_such_function"))
text = c.create_string_buffer(32)
libc.snprintf(text, 32, b"%d %s %.2f", 7, b"seven", c.c_double(7))
print(text.value, c.string_at(text, 3))


class Quotient(c.Structure):
    _fields_ = [("quot", c.c_long), ("rem", c.c_long)]


libc.ldiv.restype = Quotient
result = pickle.loads(pickle.dumps(libc.ldiv(c.c_long(17), c.c_long(5))))
print(result.quot, result.rem)

numbers = (c.c_int * 5)(5, 1, 4, 2, 3)
Compare = c.CFUNCTYPE(c.c_int, c.POINTER(c.c_int), c.POINTER(c.c_int))
libc.qsort(numbers, len(numbers), c.sizeof(c.c_int), Compare(lambda a, b: a[0] - b[0]))
print(numbers[:], memoryview(numbers).nbytes, c.cast(numbers, c.POINTER(c.c_ubyte))[4])
show("past the end", numbers.__getitem__, 5)
show("null", c.POINTER(c.c_int)().__getitem__, 0)

# A thread that C starts can call back.
start = c.CFUNCTYPE(c.c_void_p, c.c_void_p)(lambda argument: argument + 1)
thread = c.c_ulong()
returned = c.c_void_p()
libc.pthread_create(c.byref(thread), None, start, c.c_void_p(41))
libc.pthread_join(thread, c.byref(returned))
print(returned.value)


class Header(c.BigEndianStructure):
    _fields_ = [("version", c.c_uint8, 4), ("flags", c.c_uint8, 4), ("length", c.c_uint16), ("tag", c.c_char * 4)]


class Either(c.Union):
    _fields_ = [("real", c.c_float), ("bits", c.c_uint32)]


print(bytes(Header(4, 5, 258, b"ab")), Header.length, hex(Either(1.0).bits))
show("too long", Header, tag=b"abcde")


class Node(c.Structure):
    pass


# What a structure points to lives as long as it does.
Node._fields_ = [("name", c.c_char_p), ("next", c.POINTER(Node))]
head = Node(b"first" * 2, c.pointer(Node(bytes(range(65, 70)))))
gc.collect()
print(head.name, head.next.contents.name, bool(head.next[0].next))

shared = array.array("h", [1, 2])
view = (c.c_short * 2).from_buffer(shared)
view[1] = -7
print(shared)
show("resize while shared", shared.append, 3)
show("too small", c.c_double.from_buffer, shared)
