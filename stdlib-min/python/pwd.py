"""The local user accounts."""

from _runtime import record

from _minipy.arguments import expect, index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

struct_passwd = record(
    "pwd.struct_passwd", 7, "pw_name pw_passwd pw_uid pw_gid pw_gecos pw_dir pw_shell"
)


def getpwall() -> list[Any]:
    with open("/etc/passwd", errors="surrogateescape") as file:
        rows = [line.rstrip("\n").split(":") for line in file]
    return [
        struct_passwd((*row[:2], int(row[2]), int(row[3]), *row[4:]))
        for row in rows
        if len(row) == 7
    ]


def _find(field: int, value: Any, complaint: str) -> Any:
    for account in getpwall():
        if account[field] == value:
            return account
    raise KeyError(f"{complaint} not found: {value!r}")


def getpwuid(uid: int, /) -> Any:
    return _find(2, index(uid), "getpwuid(): uid")


def getpwnam(name: str, /) -> Any:
    return _find(0, expect(name, str, "getpwnam() argument"), "getpwnam(): name")
