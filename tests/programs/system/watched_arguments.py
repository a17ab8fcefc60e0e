# The system's natives take their iterables and mappings in CPython's order, and stop where it does.
import _posixsubprocess
import os
import resource
import select
import signal
import socket

log = []

def show(label, call, *args, **keywords):
    try:
        call(*args, **keywords)
        print(label, "returns", log)
    except Exception as error:
        print(label, "raises", type(error).__name__, log)
    log.clear()

def logged(*items):
    for position, item in enumerate(items):
        log.append(f"item {position}")
        if item is KeyError:
            raise KeyError
        yield item

class Number:
    def __init__(self, value, action=None):
        self.value, self.action = value, action

    def __index__(self):
        log.append(f"convert {self.value}")
        if self.action:
            self.action()
        return self.value

    fileno = __index__

class Sequence:
    def __init__(self, *items):
        self.items = items

    def __len__(self):
        log.append("length")
        return len(self.items)

    def __getitem__(self, index):
        log.append(f"get {index}")
        return self.items[index]

class Mapping(Sequence):
    def keys(self):
        log.append("keys")
        return self.items

    def values(self):
        log.append("values")
        return self.items

class Name:
    def __init__(self, action):
        self.action = action

    def __fspath__(self):
        log.append("path")
        self.action()
        return "name"

for items in ([Number(10), Number(12)], [Number(10), Number(99), Number(12)], [Number(10), KeyError], [Number(10), "x", 1]):
    show("sigtimedwait", signal.sigtimedwait, logged(*items), 0)
show("sched_setaffinity", os.sched_setaffinity, 0, logged(0, -1, 1))
show("setrlimit", resource.setrlimit, resource.RLIMIT_CORE, logged(Number(0), Number(0), Number(0)))

show("select", select.select, logged(Number(1), Number(2)), logged(Number(1)), [], Number(0))
show("select", select.select, logged(Number(1), KeyError), logged(Number(1)), [], 0)
show("select", select.select, logged(Number(-1), Number(1)), [], [], 0)
files = []
files += [Number(1, files.pop), Number(2), Number(0)]
show("select of a shrinking list", select.select, [], files, [], 0)
files = [Number(1, lambda: files.append(Number(2)))]
show("select of a growing list", select.select, [], files, [], 0)

a, b = socket.socketpair()
with a, b:
    show("sendmsg", a.sendmsg, logged(b"a", b"b"), logged())
    show("sendmsg", a.sendmsg, logged(b"a", 1, b"b"), logged(KeyError))
    show("recvmsg_into", b.recvmsg_into, logged(bytearray(1), b"x", bytearray(1)))
    show("writev", os.writev, a.fileno(), Sequence(b"a", 1, b"b"))
    buffer = bytearray(1)
    show("resize while lent", b.recv_into, buffer, Number(1, buffer.clear))
    show("readv", os.readv, b.fileno(), Sequence(bytearray(1), bytearray(1)))

show("setgroups", os.setgroups, Sequence(1, "x", 2))
show("execve", os.execve, "/missing/program", ["name"], Mapping("a", "b"))
show("execve", os.execve, "/missing/program", ["name"], Mapping("a=", "b"))
arguments = []
arguments += [Name(arguments.clear), "more"]
show("execv of a shrinking list", os.execv, "/missing/program", arguments)
arguments += [Name(arguments.clear), "more"]
rest = [True, (), None, None, -1, -1, -1, -1, -1, -1, -1, 99, True, False, -1, None, None, None, -1, None]
show("fork_exec of a shrinking list", _posixsubprocess.fork_exec, arguments, [b"/missing/program"], *rest)
show("posix_spawn", os.posix_spawn, "/missing/program", ["name"], {}, file_actions=logged((1, Number(9)), (), (1, 9)))
