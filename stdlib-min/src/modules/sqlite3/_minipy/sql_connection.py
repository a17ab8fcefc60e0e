"""`Connection`: a database, its transactions and its cache of statements."""

import sys
from _thread import get_ident
from _warnings import warn
from time import sleep as pause

import _sql

from _minipy import sql_errors
from _minipy.arguments import expect, index, type_name
from _minipy.sql_blob import Blob, wrap_blob
from _minipy.sql_cursor import Cursor
from _minipy.sql_errors import OperationalError, ProgrammingError
from _minipy.sql_types import refuse_pickling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Self

LEGACY_TRANSACTION_CONTROL = -1

_ISOLATION_LEVELS = ("", "DEFERRED", "IMMEDIATE", "EXCLUSIVE")
_WAITING = (_sql.RESULTS["SQLITE_BUSY"], _sql.RESULTS["SQLITE_LOCKED"])
_LARGEST_INT = 2**31 - 1


def _checked_isolation(level: Any) -> str | None:
    if level is None:
        return None
    if not isinstance(level, str):
        raise TypeError("isolation_level must be str or None")
    if "\0" in level:
        raise ValueError("embedded null character")
    if not level.isascii() or (known := str.upper(level)) not in _ISOLATION_LEVELS:
        raise ValueError(
            "isolation_level string must be '', 'DEFERRED', 'IMMEDIATE', or 'EXCLUSIVE'"
        )
    return known


def _checked_autocommit(mode: Any) -> int:
    if isinstance(mode, bool):
        return mode
    if not isinstance(mode, int) or mode != LEGACY_TRANSACTION_CONTROL:
        raise ValueError(
            "autocommit must be True, False, or sqlite3.LEGACY_TRANSACTION_CONTROL"
        )
    return LEGACY_TRANSACTION_CONTROL


def warn_of_positions(name: str) -> None:
    warn(
        f"Passing more than 1 positional argument to {name}() is deprecated. Parameters "
        "'timeout', 'detect_types', 'isolation_level', 'check_same_thread', 'factory', "
        "'cached_statements' and 'uri' will become keyword-only parameters in Python 3.15.",
        DeprecationWarning,
    )


def _soon_positional(*names: str) -> Callable[[Any], Any]:
    """Decorates a method that warns if one of these parameters is given by keyword."""

    def decorate(method: Any) -> Any:
        def checked(self: Any, /, *args: Any, **keywords: Any) -> Any:
            if len(args) < len(names) and keywords:
                warn(_keyword_warning(method.__name__, names), DeprecationWarning)
            return method(self, *args, **keywords)

        for detail in "__name__", "__qualname__", "__doc__":
            setattr(checked, detail, getattr(method, detail))
        checked.__wrapped__ = method  # type: ignore[attr-defined]
        return checked

    return decorate


def _keyword_warning(method: str, names: tuple[str, ...]) -> str:
    *others, last = map(repr, names)
    listed = f"s {', '.join(others)} and {last}" if others else f" {last}"
    return (
        f"Passing keyword argument{listed} to _sqlite3.Connection.{method}() is deprecated. "
        f"Parameter{listed} will become positional-only in Python 3.15."
    )


class Connection:
    """A connection to an SQLite database."""

    __module__ = "sqlite3"
    __slots__ = (
        "_database",
        "_is_initialized",
        "_thread",
        "_statements",
        "_cache_size",
        "_detect_types",
        "_isolation_level",
        "_autocommit",
        "row_factory",
        "text_factory",
    )
    # None unless it is open.
    _database: Any
    _is_initialized: bool
    # The only one that may use it, or None.
    _thread: int | None
    # By their text, with the most recently used last.
    _statements: dict[str, Any]
    _autocommit: int

    def __new__(cls, /, *args: Any, **keywords: Any) -> Self:
        self = object.__new__(cls)
        self._database = self._thread = None
        self._is_initialized = False
        return self

    def __init__(self, /, *args: Any, **keywords: Any) -> None:
        if len(args) > 1:
            warn_of_positions("_sqlite3.Connection")
        self._open(*args, **keywords)

    def _open(
        self,
        database: Any,
        timeout: float = 5.0,
        detect_types: int = 0,
        isolation_level: str | None = "",
        check_same_thread: bool = True,
        factory: Any = None,
        cached_statements: int = 128,
        uri: bool = False,
        *,
        autocommit: int = LEGACY_TRANSACTION_CONTROL,
    ) -> None:
        self._isolation_level = _checked_isolation(isolation_level)
        mode = _checked_autocommit(autocommit)
        patience = int(max(0, min(timeout * 1000.0, _LARGEST_INT)))
        sys.audit("sqlite3.connect", database)

        # Any earlier database is closed once no cursor is reading it.
        self._database = None
        self._is_initialized = False
        self._detect_types = index(detect_types)
        self._cache_size = index(cached_statements)
        self._statements = {}
        self._thread = get_ident() if check_same_thread else None
        self._autocommit = mode
        self.row_factory: Any = None
        self.text_factory: Any = str
        self._database = _sql.Database(database, uri, patience)
        self._is_initialized = True
        sys.audit("sqlite3.connect/handle", self)
        if mode is False:
            self._database.run("BEGIN")

    def __delattr__(self, name: str) -> None:
        if name in ("row_factory", "text_factory"):
            raise AttributeError(f"cannot delete {name} attribute")
        super().__delattr__(name)

    def __del__(self) -> None:
        if self._database is not None:
            try:
                warn(f"unclosed database in {self!r}", ResourceWarning, source=self)
            finally:
                self._shut()

    def _shut(self) -> None:
        database = self._database
        self._database = None
        try:
            if self._autocommit is False and database.in_transaction():
                database.run("ROLLBACK")
        finally:
            self._statements.clear()
            database.close()

    def _check_thread(self) -> None:
        if self._thread is not None and self._thread != get_ident():
            raise ProgrammingError(
                "SQLite objects created in a thread can only be used in that same thread. "
                f"The object was created in thread id {self._thread} "
                f"and this is thread id {get_ident()}."
            )

    def _check_open(self) -> Any:
        if self._database is None:
            if self._is_initialized:
                raise ProgrammingError("Cannot operate on a closed database.")
            raise ProgrammingError("Base Connection.__init__ not called.")
        return self._database

    def _check(self) -> Any:
        """Returns the database."""
        self._check_thread()
        return self._check_open()

    def _statement_for(self, sql: str) -> Any:
        statements = self._statements
        statement = statements.pop(sql, None)
        if statement is None or statement.is_busy:
            statement = self._database.prepare(sql)
        statements[sql] = statement
        if len(statements) > self._cache_size:
            statements.pop(next(iter(statements)), None)
        return statement

    def _begin_implicitly(self) -> None:
        is_legacy = self._autocommit == LEGACY_TRANSACTION_CONTROL
        if (
            is_legacy
            and self._isolation_level is not None
            and not self._database.in_transaction()
        ):
            self._database.run(f"BEGIN {self._isolation_level}")

    def _commit_implicitly(self) -> None:
        if self._autocommit == LEGACY_TRANSACTION_CONTROL:
            self._end("COMMIT")

    def _end(self, verb: str) -> None:
        database = self._check()
        if self._autocommit is False:
            database.run(verb)
            database.run("BEGIN")
        elif (
            self._autocommit == LEGACY_TRANSACTION_CONTROL and database.in_transaction()
        ):
            database.run(verb)

    def commit(self) -> None:
        """Commit the open transaction, if any."""
        self._end("COMMIT")

    def rollback(self) -> None:
        """Undo the open transaction, if any."""
        self._end("ROLLBACK")

    def close(self) -> None:
        """Close the connection. An open transaction is undone."""
        self._check_thread()
        if not self._is_initialized:
            raise ProgrammingError("Base Connection.__init__ not called.")
        if self._database is not None:
            self._shut()

    def __enter__(self) -> Self:
        self._check_open()
        return self

    def __exit__(self, type: Any, value: Any, traceback: Any, /) -> Any:
        if type is not None or value is not None or traceback is not None:
            self._end("ROLLBACK")
            return False
        try:
            self._end("COMMIT")
        except BaseException:
            # Otherwise the database would stay locked.
            self._end("ROLLBACK")
            raise
        return False

    def __call__(self, sql: Any, /) -> Any:
        """Compile a statement."""
        return self._check().prepare(expect(sql, str, "Connection() argument 1"))

    def cursor(self, factory: Any = Cursor) -> Cursor:
        """Return a new cursor."""
        self._check()
        cursor: Cursor = factory(self)
        if not issubclass(type(cursor), Cursor):
            raise TypeError(f"factory must return a cursor, not {type_name(cursor)}")
        if self.row_factory is not None:
            cursor.row_factory = self.row_factory
        return cursor

    def execute(self, sql: str, parameters: Any = (), /) -> Cursor:
        """Run one statement on a new cursor, and return that."""
        return Connection.cursor(self).execute(sql, parameters)

    def executemany(self, sql: str, parameters: Any, /) -> Cursor:
        """Run a statement for each set of parameters on a new cursor, and return that."""
        return Connection.cursor(self).executemany(sql, parameters)

    def executescript(self, sql_script: str, /) -> Cursor:
        """Run any number of statements on a new cursor, and return that."""
        return Connection.cursor(self).executescript(sql_script)

    def blobopen(
        self,
        table: str,
        column: str,
        rowid: int,
        /,
        *,
        readonly: bool = False,
        name: str = "main",
    ) -> Blob:
        """Open the value in one column of one row."""
        return wrap_blob(
            self, self._check().open_blob(name, table, column, rowid, not readonly)
        )

    def _check_arity(self, arity: int, parameter: str) -> Any:
        database = self._check()
        most = database.limit(_sql.OPTIONS["SQLITE_LIMIT_FUNCTION_ARG"], -1)
        if not -1 <= index(arity) <= most:
            raise ProgrammingError(
                f"'{parameter}' must be between -1 and {most}, not {arity}"
            )
        return database

    @_soon_positional("name", "narg", "func")
    def create_function(
        self, name: str, narg: int, func: Any, *, deterministic: bool = False
    ) -> None:
        """Define a function of SQL."""
        self._check_arity(narg, "narg").define_function(name, narg, func, deterministic)

    @_soon_positional("name", "n_arg", "aggregate_class")
    def create_aggregate(self, name: str, n_arg: int, aggregate_class: Any) -> None:
        """Define an aggregate function, by a class that has `step` and `finalize`."""
        self._check_arity(n_arg, "n_arg").define_aggregate(
            name, n_arg, aggregate_class, False
        )

    def create_window_function(
        self, name: str, num_params: int, aggregate_class: Any, /
    ) -> None:
        """Define a window function, by an aggregate's class that also has `value` and `inverse`."""
        database = self._check_arity(num_params, "num_params")
        database.define_aggregate(name, num_params, aggregate_class, True)

    def create_collation(self, name: str, callback: Any, /) -> None:
        """Define an order of text, by a function that compares two strings."""
        expect(name, str, "create_collation() argument 1")
        database = self._check()
        if callback is not None and not callable(callback):
            raise TypeError("parameter must be callable")
        database.define_collation(name, callback)

    @_soon_positional("authorizer_callback")
    def set_authorizer(self, authorizer_callback: Any) -> None:
        """Have a function allow or deny each access that a statement would make."""
        self._check().set_authorizer(authorizer_callback)

    @_soon_positional("progress_handler")
    def set_progress_handler(self, progress_handler: Any, n: int) -> None:
        """Have a function called after each `n` instructions. A true result stops the statement."""
        self._check().set_progress(progress_handler, n)

    @_soon_positional("trace_callback")
    def set_trace_callback(self, trace_callback: Any) -> None:
        """Have a function shown each statement as it starts."""
        self._check().set_trace(trace_callback)

    def interrupt(self) -> None:
        """Stop what the connection is running. Any thread may call it."""
        self._check_open().interrupt()

    def enable_load_extension(self, enable: bool, /) -> None:
        """Allow or forbid the loading of extensions."""
        sys.audit("sqlite3.enable_load_extension", self, bool(enable))
        self._check().allow_extensions(enable)

    def load_extension(self, name: str, /, *, entrypoint: str | None = None) -> None:
        """Load an extension from a shared library."""
        sys.audit("sqlite3.load_extension", self, name)
        self._check().load_extension(name, entrypoint)

    def iterdump(self, *, filter: str | None = None) -> Any:
        """Return an iterator of the statements that would make the database again."""
        from sqlite3.dump import _iterdump  # type: ignore[attr-defined]

        self._check_open()
        return _iterdump(self, filter=filter)

    def backup(
        self,
        target: Connection,
        *,
        pages: int = -1,
        progress: Any = None,
        name: str = "main",
        sleep: float = 0.25,
    ) -> None:
        """Copy the database to another."""
        expect(target, Connection, "backup() argument 'target'", "sqlite3.Connection")
        source = self._check()
        destination = target._check_open()
        if target is self:
            raise ValueError("target cannot be the same connection instance")
        if progress is not None and not callable(progress):
            raise TypeError("progress argument must be a callable")

        def after_step(status: int, remaining: int, total: int) -> None:
            if progress is not None:
                progress(status, remaining, total)
            if status in _WAITING:
                pause(sleep)

        source.backup(destination, name, index(pages) or -1, after_step)

    def serialize(self, *, name: str = "main") -> bytes:
        """Return the bytes that the database's file would have."""
        image: bytes | None = self._check().serialize(name)
        if image is None:
            raise OperationalError(f"unable to serialize '{name}'")
        return image

    def deserialize(self, data: Any, /, *, name: str = "main") -> None:
        """Replace the database by one in memory, which starts as these bytes."""
        self._check().deserialize(
            name, data.encode() if isinstance(data, str) else data
        )

    def setlimit(self, category: int, limit: int, /) -> int:
        """Set one of SQLite's limits, and return what it was."""
        before: int = self._check().limit(category, limit)
        if before < 0:
            raise ProgrammingError("'category' is out of bounds")
        return before

    def getlimit(self, category: int, /) -> int:
        """Return one of SQLite's limits."""
        return Connection.setlimit(self, category, -1)

    def setconfig(self, op: int, enable: bool = True, /) -> None:
        """Set one of SQLite's switches."""
        if self._check().configure(op, bool(enable)) != bool(enable):
            raise OperationalError("Unable to set config")

    def getconfig(self, op: int, /) -> bool:
        """Return one of SQLite's switches."""
        return bool(self._check().configure(op, -1))

    @property
    def isolation_level(self) -> str | None:
        """What follows BEGIN when a transaction is opened implicitly, or None for never."""
        self._check_open()
        return self._isolation_level

    @isolation_level.setter
    def isolation_level(self, level: str | None) -> None:
        self._isolation_level = _checked_isolation(level)
        if level is None:
            self._end("COMMIT")

    @isolation_level.deleter
    def isolation_level(self) -> None:
        raise AttributeError("cannot delete attribute")

    @property
    def autocommit(self) -> int:
        """True, False for a transaction that is always open, or LEGACY_TRANSACTION_CONTROL."""
        self._check()
        return self._autocommit

    @autocommit.setter
    def autocommit(self, mode: int) -> None:
        self._autocommit = _checked_autocommit(mode)
        database = self._check()
        if mode is True and database.in_transaction():
            database.run("COMMIT")
        elif mode is False and not database.in_transaction():
            database.run("BEGIN")

    @property
    def in_transaction(self) -> bool:
        """Whether a transaction is open."""
        return bool(self._check_open().in_transaction())

    @property
    def total_changes(self) -> int:
        """How many rows have been changed since it was opened."""
        return int(self._check_open().total_changes())

    __reduce__ = refuse_pickling


for _error in sql_errors.ALL:
    setattr(Connection, _error.__name__, _error)
Cursor._connection_type = Connection
