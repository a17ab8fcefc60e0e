"""SQLite, with the DB-API's interface, for `sqlite3`."""

import _sql
from _runtime import seal

from _minipy import sql_errors
from _minipy.arguments import expect
from _minipy.sql_blob import Blob
from _minipy.sql_connection import (
    LEGACY_TRANSACTION_CONTROL as LEGACY_TRANSACTION_CONTROL,
)
from _minipy.sql_connection import Connection
from _minipy.sql_connection import warn_of_positions as _warn_of_positions
from _minipy.sql_cursor import Cursor
from _minipy.sql_types import PARSE_COLNAMES as PARSE_COLNAMES
from _minipy.sql_types import PARSE_DECLTYPES as PARSE_DECLTYPES
from _minipy.sql_types import PrepareProtocol, Row
from _minipy.sql_types import adapt as adapt
from _minipy.sql_types import adapters as adapters
from _minipy.sql_types import converters as converters
from _minipy.sql_types import register_adapter as register_adapter
from _minipy.sql_types import register_converter as register_converter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

sqlite_version = _sql.VERSION
# Threads may share connections and cursors.
threadsafety = 3

_FACTORY_POSITION = 5

globals().update(_sql.RESULTS | _sql.OPTIONS)
globals().update({error.__name__: error for error in sql_errors.ALL})
for _class in Blob, Connection, Cursor, PrepareProtocol, Row:
    seal(_class, _class is Blob)


def connect(*args: Any, **keywords: Any) -> Any:
    """Open a database, with the arguments of `Connection`. ":memory:" is one that has no file."""
    if len(args) > 1:
        _warn_of_positions("sqlite3.connect")
    if len(args) > _FACTORY_POSITION:
        return args[_FACTORY_POSITION](*args, **keywords)
    return keywords.get("factory", Connection)(*args, **keywords)


def complete_statement(statement: str) -> bool:
    """Return whether some text ends with a complete statement."""
    return bool(
        _sql.is_complete(
            expect(statement, str, "complete_statement() argument 'statement'")
        )
    )


def enable_callback_tracebacks(enable: bool, /) -> None:
    """Choose whether the exceptions of callbacks go to `sys.unraisablehook`."""
    _sql.report_callback_errors(enable)


# `sqlite3` takes every public name.
__all__ = [
    name
    for name in globals()
    if not name.startswith("_")
    and name not in ("seal", "sql_errors", "expect", "TYPE_CHECKING")
]
