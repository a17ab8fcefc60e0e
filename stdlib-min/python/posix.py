"""The system calls of `os`. Those that map to one call of the C library are in `_posix`."""

import sys

import _posix
from _posix import *  # noqa: F403
from _posix import _create_environ, _exit, fspath  # noqa: F401
from _runtime import record, report_unraisable

from _minipy.aliases import GenericAlias
from _minipy.arguments import as_descriptor, index, path_bytes, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

environ = _create_environ()
error = OSError
(
    EX_OK,
    EX_USAGE,
    EX_DATAERR,
    EX_NOINPUT,
    EX_UNAVAILABLE,
    EX_SOFTWARE,
    EX_OSERR,
    EX_IOERR,
) = 0, 64, 65, 66, 69, 70, 71, 74
_have_functions = [
    f"HAVE_{name}"
    for name in "FCHDIR FCHMOD FDOPENDIR FSTATAT FTRUNCATE MKDIRAT OPENAT UNLINKAT UTIMENSAT".split()
]
terminal_size = record("os.terminal_size", 2, "columns lines")
times_result = record(
    "posix.times_result", 5, "user system children_user children_system elapsed"
)
uname_result = record(
    "posix.uname_result", 5, "sysname nodename release version machine"
)
remove, replace, fchdir, fdatasync = (
    _posix.unlink,
    _posix.rename,
    _posix.chdir,
    _posix.fsync,
)

_FILE_TYPE, _DIRECTORY, _REGULAR, _LINK = 0o170000, 0o040000, 0o100000, 0o120000
_CONTROLS = _posix._CONTROLS


def _as_path(path: Any) -> Any:
    return "." if path is None else path if isinstance(path, int) else fspath(path)


def listdir(path: Any = None) -> list[Any]:
    return [name for name, _ in _posix._entries(_as_path(path))]


class DirEntry:
    __slots__ = ("name", "path", "_type", "_folder", "_stats")
    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(self, folder: Any, name: Any, file_type: int | None) -> None:
        self.name, self._type, self._folder = (
            name,
            file_type,
            folder if isinstance(folder, int) else None,
        )
        slash = b"/" if isinstance(name, bytes) else "/"
        self.path = (
            name
            if isinstance(folder, int)
            else folder + name
            if folder.endswith(slash)
            else folder + slash + name
        )
        self._stats: dict[bool, Any] = {}

    def stat(self, *, follow_symlinks: bool = True) -> Any:
        follow = follow_symlinks and self.is_symlink()
        if follow not in self._stats:
            self._stats[follow] = _posix.stat(
                self.path, dir_fd=self._folder, follow_symlinks=follow
            )
        return self._stats[follow]

    def _is(self, file_type: int, follow: bool) -> bool:
        if self._type and not (follow and self._type == _LINK):
            return self._type == file_type
        try:
            return bool(
                self.stat(follow_symlinks=follow).st_mode & _FILE_TYPE == file_type
            )
        except FileNotFoundError:
            return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(_DIRECTORY, follow_symlinks)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(_REGULAR, follow_symlinks)

    def is_symlink(self) -> bool:
        return self._is(_LINK, False)

    def is_junction(self) -> bool:
        return False

    def inode(self) -> int:
        return int(self.stat(follow_symlinks=False).st_ino)

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"


class _ScandirIterator:
    def __init__(self, folder: Any) -> None:
        self._folder, self._entries = folder, iter(_posix._entries(folder))

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> DirEntry:
        return DirEntry(self._folder, *next(self._entries))

    def close(self, *exception: Any) -> None:
        self._entries = iter(())

    __enter__, __exit__ = __iter__, close


def scandir(path: Any = None) -> Any:
    return _ScandirIterator(_as_path(path))


def utime(
    path: Any,
    times: Any = None,
    *,
    ns: Any = None,
    dir_fd: int | None = None,
    follow_symlinks: bool = True,
) -> None:
    if times is not None and ns is not None:
        raise ValueError("utime: you may specify either 'times' or 'ns' but not both")
    if times is not None:
        if not isinstance(times, tuple) or len(times) != 2:
            raise TypeError("utime: 'times' must be either a tuple of two ints or None")
        ns = tuple(int(time // 1) * 10**9 + int(time % 1 * 1e9) for time in times)
    elif ns is not None and (not isinstance(ns, tuple) or len(ns) != 2):
        raise TypeError("utime: 'ns' must be a tuple of two ints")
    _posix._set_times(
        f"/proc/self/fd/{path}" if isinstance(path, int) else path,
        follow_symlinks,
        dir_fd,
        *(ns or ()),
    )


def unsetenv(name: Any, /) -> None:
    _posix.putenv(name)


def _set_flag(fd: int, kind: str, flag: int, is_on: bool) -> None:
    flags = _posix._fcntl(fd, _CONTROLS[f"F_GET{kind}"])
    _posix._fcntl(
        fd, _CONTROLS[f"F_SET{kind}"], flags | flag if is_on else flags & ~flag
    )


def get_inheritable(fd: int, /) -> bool:
    return not _posix._fcntl(fd, _CONTROLS["F_GETFD"]) & _CONTROLS["FD_CLOEXEC"]


def set_inheritable(fd: int, inheritable: bool, /) -> None:
    _set_flag(fd, "FD", _CONTROLS["FD_CLOEXEC"], not inheritable)


def get_blocking(fd: int, /) -> bool:
    return not _posix._fcntl(fd, _CONTROLS["F_GETFL"]) & _posix.O_NONBLOCK


def set_blocking(fd: int, blocking: bool, /) -> None:
    _set_flag(fd, "FL", _posix.O_NONBLOCK, not blocking)


def dup(fd: int, /) -> int:
    return int(_posix._fcntl(fd, _CONTROLS["F_DUPFD_CLOEXEC"], 0))


def dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    _posix._dup2(fd, fd2)
    set_inheritable(fd2, inheritable)
    return fd2


def closerange(fd_low: int, fd_high: int, /) -> None:
    for fd in map(int, listdir("/proc/self/fd")):
        if fd_low <= fd < fd_high:
            try:
                _posix.close(fd)
            except OSError:
                pass


def readinto(fd: int, buffer: Any, /) -> int:
    with memoryview(buffer) as view, view.cast("B") as space:
        data = _posix.read(fd, len(space))
        space[: len(data)] = data
    return len(data)


def device_encoding(fd: int) -> str | None:
    return "utf-8" if _posix.isatty(fd) else None


def get_terminal_size(fd: int = 1, /) -> Any:
    return terminal_size(_posix._terminal_size(as_descriptor(fd)))


def uname() -> Any:
    return uname_result(_posix._uname())


def times() -> Any:
    own, children = (
        _posix._getrusage(_posix._LIMITS[f"RUSAGE_{who}"])[:2]
        for who in ("SELF", "CHILDREN")
    )
    return times_result((*own, *children, __import__("time").monotonic()))


_before_fork: list[Any] = []
_after_fork: dict[bool, list[Any]] = {True: [], False: []}


def register_at_fork(
    *, before: Any = None, after_in_child: Any = None, after_in_parent: Any = None
) -> None:
    if before is after_in_child is after_in_parent is None:
        raise TypeError("At least one argument is required.")
    for hook, hooks in (
        (before, _before_fork),
        (after_in_child, _after_fork[True]),
        (after_in_parent, _after_fork[False]),
    ):
        if hook is not None and not callable(hook):
            raise TypeError(f"a fork hook must be callable, not {type_name(hook)}")
        hooks += [] if hook is None else [hook]


def _run_fork_hooks(hooks: list[Any]) -> None:
    for hook in hooks:
        try:
            hook()
        except BaseException as failure:
            report_unraisable(failure, "Exception ignored in atfork callback", hook)


def fork() -> int:
    _run_fork_hooks(_before_fork[::-1])
    pid: int = _posix._fork()
    if pid == 0 and "_thread" in sys.modules:
        sys.modules["_thread"]._forget_other_threads()
    _run_fork_hooks(_after_fork[pid == 0])
    return pid


def execve(path: Any, argv: Any, env: Any) -> None:
    if not isinstance(argv, (tuple, list)):
        raise TypeError("execve: argv must be a tuple or list")
    if not argv or not argv[0]:
        raise ValueError("execve: argv must not be empty, nor its first element")
    _posix._execve(
        path,
        list(argv),
        [path_bytes(name) + b"=" + path_bytes(value) for name, value in env.items()],
    )


def execv(path: Any, argv: Any, /) -> None:
    execve(path, argv, _create_environ())


def system(command: Any) -> int:
    if (pid := _posix._fork()) == 0:
        try:
            execv("/bin/sh", ["sh", "-c", command])
        finally:
            _exit(127)
    return int(_posix.waitpid(pid, 0)[1])


def wait() -> Any:
    return _posix.waitpid(-1, 0)


def abort() -> None:
    _posix._signal(_posix._SIGNALS["SIGABRT"], 0)
    _posix._raise_signal(_posix._SIGNALS["SIGABRT"])


def WTERMSIG(status: int) -> int:
    return index(status) & 0x7F


def WEXITSTATUS(status: int) -> int:
    return index(status) >> 8 & 0xFF


WSTOPSIG = WEXITSTATUS


def WIFEXITED(status: int) -> bool:
    return WTERMSIG(status) == 0


def WIFSIGNALED(status: int) -> bool:
    return 0 < WTERMSIG(status) < 0x7F


def WIFSTOPPED(status: int) -> bool:
    return index(status) & 0xFF == 0x7F


def WCOREDUMP(status: int, /) -> bool:
    return bool(index(status) & 0x80)


def waitstatus_to_exitcode(status: int) -> int:
    if not (WIFEXITED(status) or WIFSIGNALED(status)):
        raise ValueError(f"process stopped by delivery of signal {WSTOPSIG(status)}")
    return -WTERMSIG(status) or WEXITSTATUS(status)


__all__ = [
    name
    for name in globals()
    if name[0] != "_"
    and name
    not in "sys record report_unraisable GenericAlias as_descriptor index path_bytes type_name TYPE_CHECKING".split()
]
