# The calls of `os` on paths, descriptors and folders, and what they say of bad arguments.
import fcntl
import os
import pathlib
import pickle
import stat
import struct
import tempfile
import termios
import warnings


def show(label, call, *args, **keywords):
    try:
        print(label, "->", repr(call(*args, **keywords)))
    except Exception as error:
        print(label, "raises", type(error).__name__, error)

folder = tempfile.TemporaryDirectory()
os.chdir(folder.name)
fd = os.open("file", os.O_RDWR | os.O_CREAT, 0o600)
show("writev", os.writev, fd, [b"ab", bytearray(b"cd"), memoryview(b"xefx")[1:3]])
show("pread", os.pread, fd, 3, 1)
show("pwrite", os.pwrite, fd, b"Z", 5)
buffers = [bytearray(2), bytearray(10)]
show("preadv", os.preadv, fd, buffers, 0)
print(buffers)
show("write text", os.write, fd, "text")
show("write with gaps", os.write, fd, memoryview(b"abcd")[::2])
show("read less than nothing", os.read, fd, -1)
show("seek from nowhere", os.lseek, fd, 0, 99)
show("negative length", os.ftruncate, fd, -1)

for bad in (1.5, None, bytearray(b"file"), "a\0b", 2**40):
    show(f"stat({bad!r})", os.stat, bad)
show("lstat of a descriptor", os.lstat, fd)
show("descriptor and follow_symlinks", os.stat, fd, follow_symlinks=False)
show("dir_fd as text", os.stat, "file", dir_fd="x")
show("missing", os.stat, pathlib.Path("missing"))
show("closed", os.stat, 999)
show("rename", os.rename, "missing", b"other")
show("rename to a number", os.rename, "file", 3)
show("listdir of a file", os.listdir, "file")
show("listdir of a float", os.listdir, 1.5)
show("owner too large", os.chown, "file", 2**32, -1)
show("owner as a float", os.chown, "file", 0.5, -1)

os.utime(fd, (-1.5, 2.000000001))
print(os.stat("file").st_atime_ns, os.stat("file").st_mtime_ns)
show("both kinds of time", os.utime, "file", (1, 2), ns=(1, 2))
show("times in a list", os.utime, "file", [1, 2])

os.mkdir("sub")
os.symlink("sub", "link")
os.symlink("missing", "broken")
os.mkfifo("pipe")
here = os.open(".", os.O_RDONLY)
print(stat.S_ISFIFO(os.stat("pipe", dir_fd=here).st_mode), os.readlink(b"link", dir_fd=here))
print(sorted(os.listdir(here)) == sorted(os.listdir(here)) == sorted(os.listdir()))
for start in (".", b"./", here):
    with os.scandir(start) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            print(entry, entry.path, entry.is_dir(), entry.is_dir(follow_symlinks=False), entry.is_file(), entry.is_symlink())
show("pickle an entry", pickle.dumps, entry)
show("make an entry", os.DirEntry)
with warnings.catch_warnings(record=True) as log:
    warnings.simplefilter("always")
    next(os.scandir())
print([warning.category.__name__ for warning in log])
print(sorted(function.__name__ for function in os.supports_dir_fd))
print(sorted(function.__name__ for function in os.supports_fd))

reader, writer = os.pipe()
os.write(writer, b"four")
print(struct.unpack("i", fcntl.ioctl(reader, termios.FIONREAD, bytes(4))))
count = bytearray(4)
print(fcntl.ioctl(reader, termios.FIONREAD, count), count)
show("fcntl with a list", fcntl.fcntl, reader, fcntl.F_GETFL, [])
show("lock", fcntl.lockf, fd, fcntl.LOCK_EX | fcntl.LOCK_NB, 2, 1)
print(os.dup2(reader, 77, inheritable=False), os.get_inheritable(77))
os.closerange(77, 78)
show("after closerange", os.fstat, 77)

master, slave = os.openpty()
termios.tcsetwinsize(slave, (24, 100))
settings = termios.tcgetattr(slave)
settings[3] &= ~termios.ICANON
termios.tcsetattr(slave, termios.TCSANOW, settings)
print(os.get_terminal_size(master), termios.tcgetattr(slave)[6][termios.VMIN])
show("settings of a pipe", termios.tcgetattr, reader)

show("putenv with =", os.putenv, "a=b", "c")
show("putenv of nothing", os.putenv, "", "c")
show("unknown name", os.sysconf, "SC_NOTHING")
print(os.sched_param(5), os.makedev(os.major(0x1234), os.minor(0x1234)))
os.chdir(os.pardir)
folder.cleanup()
