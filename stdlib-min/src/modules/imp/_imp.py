"""What `importlib` needs of the runtime.

minipy has no extension modules, and none that CPython would call frozen.
"""

import sys
from _thread import RLock

from _embedded import load_embedded
from _importer import MAGIC

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

check_hash_based_pycs = "default"
pyc_magic_number_token = MAGIC
_lock: Any = RLock()


def acquire_lock() -> None:
    _lock.acquire()


def release_lock() -> None:
    if not _lock._is_owned():
        raise RuntimeError("not holding the import lock")
    _lock.release()


def lock_held() -> bool:
    return bool(_lock.locked())


def is_builtin(name: str, /) -> int:
    return int(name in sys.builtin_module_names)


def create_builtin(spec: Any, /) -> Any:
    return type(sys)(spec.name)


def exec_builtin(module: Any, /) -> int:
    if module.__name__ not in ("sys", "builtins"):
        load_embedded(module.__name__, vars(module))
    return 0


def is_frozen(name: str, /) -> bool:
    return False


def find_frozen(name: str, /, *, withdata: bool = False) -> None:
    return None


def _override_frozen_modules_for_tests(override: int, /) -> None:
    """Chooses between a module's frozen form and its file. No module here has both."""


def _fix_co_filename(code: Any, path: str, /) -> None:
    """Would rename the file of code from a cache. The importer's own caches name none."""


def extension_suffixes() -> list[str]:
    return []


def create_dynamic(spec: Any, file: Any = None, /) -> Any:
    raise ImportError(
        f"{spec.name} is a C extension, which minipy cannot load",
        name=spec.name,
        path=spec.origin,
    )


def source_hash(key: int, source: bytes) -> bytes:
    return bytes(
        __import__("_sha2").sha256(key.to_bytes(8, signed=True) + source).digest()[:8]
    )
