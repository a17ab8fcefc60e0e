"""The exceptions of `sqlite3`, and which of them each of SQLite's results is."""

import _sql


class Warning(Exception):
    """Something is worth knowing, but has not failed."""

    __module__ = "sqlite3"


class Error(Exception):
    """The base of this module's errors."""

    __module__ = "sqlite3"
    sqlite_errorcode: int
    sqlite_errorname: str


class InterfaceError(Error):
    """SQLite has been misused."""

    __module__ = "sqlite3"


class DatabaseError(Error):
    """Something is wrong with the database, or with what was asked of it."""

    __module__ = "sqlite3"


class InternalError(DatabaseError):
    """Something is wrong with SQLite itself."""

    __module__ = "sqlite3"


class OperationalError(DatabaseError):
    """An operation could not be carried out."""

    __module__ = "sqlite3"


class ProgrammingError(DatabaseError):
    """This module has been misused."""

    __module__ = "sqlite3"


class IntegrityError(DatabaseError):
    """A constraint would have been broken."""

    __module__ = "sqlite3"


class DataError(DatabaseError):
    """A value is too large."""

    __module__ = "sqlite3"


class NotSupportedError(DatabaseError):
    """SQLite cannot do it."""

    __module__ = "sqlite3"


ALL = [Warning, Error, InterfaceError, DatabaseError, *DatabaseError.__subclasses__()]

_RESULTS_BY_CLASS = {
    InternalError: "INTERNAL NOTFOUND",
    OperationalError: "ERROR PERM ABORT BUSY LOCKED READONLY INTERRUPT IOERR FULL CANTOPEN "
    "PROTOCOL EMPTY SCHEMA",
    DataError: "TOOBIG",
    IntegrityError: "CONSTRAINT MISMATCH",
    InterfaceError: "MISUSE RANGE",
}
_CLASSES: dict[int, type[Error]] = {
    _sql.RESULTS[f"SQLITE_{name}"]: kind
    for kind, names in _RESULTS_BY_CLASS.items()
    for name in names.split()
}
_NAMES = {code: name for name, code in _sql.RESULTS.items()}
# The rest of a code's bits give the details.
_PRIMARY_MASK = 0xFF


def failure(code: int, message: str) -> Exception:
    if code & _PRIMARY_MASK == _sql.RESULTS["SQLITE_NOMEM"]:
        return MemoryError()
    error = _CLASSES.get(code & _PRIMARY_MASK, DatabaseError)(message)
    error.sqlite_errorcode = code
    error.sqlite_errorname = _NAMES.get(code, "unknown")
    return error


def undecodable(column: str, text: bytes) -> Exception:
    message = (
        f"Could not decode to UTF-8 column '{column}' with text '".encode()
        + text
        + b"'"
    )
    return OperationalError(message[:198].decode("ascii", "replace"))
