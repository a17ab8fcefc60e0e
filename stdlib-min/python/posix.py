"""The part of the operating system that `os` can reach so far."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_posix = __import__("_posix")
__all__ = ["environ", "getcwd", "getpid", "listdir", "lstat", "stat", "urandom"]
environ, getcwd, getpid, urandom = dict(_posix.environment()), _posix.getcwd, _posix.getpid, _posix.urandom


class stat_result:
    def __init__(self, fields: tuple[int, ...]) -> None:
        self.st_mode, self.st_ino, self.st_dev, self.st_size = fields


def _text(path: Any) -> Any:
    return path if isinstance(path, str) else path.__fspath__()


def listdir(path: Any = ".") -> list[str]:
    return list(_posix.listdir(_text(path)))


def stat(path: Any, *, follow_symlinks: bool = True) -> stat_result:
    return stat_result(_posix.stat(_text(path), follow_symlinks))


def lstat(path: Any) -> stat_result:
    return stat(path, follow_symlinks=False)
