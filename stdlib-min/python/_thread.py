"""Identity and reentrant locks, for the one thread that there is."""


def get_ident() -> int:
    return int(__import__("_posix").getpid())


class RLock:
    _depth = 0

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        self._depth += 1
        return True

    def release(self) -> None:
        if not self._depth:
            raise RuntimeError("cannot release un-acquired lock")
        self._depth -= 1

    __enter__ = acquire

    def __exit__(self, *details: object) -> None:
        self.release()
