"""`Cursor`: runs statements, and hands out their rows."""

from _minipy import sql_types
from _minipy.arguments import expect, index
from _minipy.sql_errors import ProgrammingError
from _minipy.sql_types import MISSING, adapt_parameter, adapted_plain_types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self


def _checked_size(size: Any) -> int:
    count: int = index(size)
    if count < 0:
        raise ValueError("Cannot convert negative int")
    if count >= 2**32:
        raise OverflowError("Python int too large for C uint32_t")
    return count


class Cursor:
    """Runs statements on a connection, and is an iterator of their rows."""

    __module__ = "sqlite3"
    __slots__ = (
        "_connection",
        "_statement",
        "_converters",
        "_description",
        "_lastrowid",
        "_rowcount",
        "_arraysize",
        "_is_closed",
        "_is_locked",
        "row_factory",
        "__weakref__",
    )
    _connection: Any
    # The one that has rows left, if any.
    _statement: Any
    _converters: tuple[Any, ...]
    _description: Any
    _lastrowid: int | None
    _rowcount: int
    _arraysize: int
    _is_closed: bool
    _is_locked: bool
    row_factory: Any
    # `sql_connection` imports this module, and then says what its class is.
    _connection_type: Any

    def __new__(cls, /, *args: Any, **keywords: Any) -> Self:
        self = object.__new__(cls)
        self._connection = self._statement = self._description = self._lastrowid = None
        self._converters = ()
        self._rowcount = -1
        self._arraysize = 1
        self._is_closed = self._is_locked = False
        return self

    def __init__(self, connection: Any, /) -> None:
        if not isinstance(connection, self._connection_type):
            expect(
                connection,
                self._connection_type,
                "Cursor() argument 1",
                "sqlite3.Connection",
            )
        self._check_unlocked()
        connection._check_thread()
        self._connection = connection
        self.row_factory = None
        if self._statement is not None:
            self._abandon_rows()

    def __del__(self) -> None:
        if self._statement is not None:
            self._statement.reset()

    def _check_unlocked(self) -> None:
        if self._is_locked:
            raise ProgrammingError("Recursive use of cursors not allowed.")

    def _check(self) -> Any:
        """Returns the database."""
        if self._connection is None:
            raise ProgrammingError("Base Cursor.__init__ not called.")
        if self._is_closed:
            raise ProgrammingError("Cannot operate on a closed cursor.")
        database = self._connection._check()
        self._check_unlocked()
        return database

    def _abandon_rows(self) -> None:
        statement = self._statement
        self._statement = None
        statement.reset()

    def _prepare(self, sql: str, is_repeated: bool) -> Any:
        self._description = None
        self._rowcount = -1
        if self._statement is not None:
            self._abandon_rows()
        statement = self._connection._statement_for(sql)
        if is_repeated and statement.is_read_only:
            raise ProgrammingError("executemany() can only execute DML statements.")
        if statement.changes_rows:
            self._connection._begin_implicitly()
        return statement

    def _describe(self, statement: Any) -> None:
        self._converters = ()
        if description := statement.description():
            if detect_types := self._connection._detect_types:
                description, self._converters = sql_types.detect(
                    statement, description, detect_types
                )
            self._description = description

    def execute(self, sql: str, parameters: Any = (), /) -> Self:
        """Run one statement."""
        if type(sql) is not str:
            expect(sql, str, "execute() argument 1")
        database = self._check()
        self._is_locked = True
        try:
            statement = self._prepare(sql, False)
            if statement.start(parameters, adapt_parameter, adapted_plain_types):
                self._statement = statement
            if statement.changes_rows:
                self._rowcount = 0 if self._statement is not None else statement.changes
            self._describe(statement)
            self._lastrowid = database.last_row_id()
        finally:
            self._is_locked = False
        return self

    def executemany(self, sql: str, seq_of_parameters: Any, /) -> Self:
        """Run a statement that changes rows, once for each set of parameters."""
        expect(sql, str, "executemany() argument 1")
        self._check()
        self._is_locked = True
        try:
            all_parameters = iter(seq_of_parameters)
            statement = self._prepare(sql, True)
            changes = 0
            for parameters in all_parameters:
                if statement.start(parameters, adapt_parameter, adapted_plain_types):
                    statement.rows(bytes, ())
                changes += statement.changes
            if statement.changes_rows:
                self._rowcount = changes
            self._describe(statement)
        finally:
            self._is_locked = False
        return self

    def executescript(self, sql_script: str, /) -> Self:
        """Run any number of statements."""
        expect(sql_script, str, "executescript() argument")
        if b"\0" in sql_script.encode():
            raise ValueError("embedded null character")
        database = self._check()
        self._connection._commit_implicitly()
        database.run(sql_script)
        return self

    def _fetch(self, take: Any) -> Any:
        """Calls a method of the statement that gives rows."""
        statement = self._statement
        self._is_locked = True
        try:
            taken = take(self._connection.text_factory, self._converters)
        except BaseException:
            self._rowcount = -1
            raise
        finally:
            self._is_locked = False
            if not statement.is_busy:
                self._statement = None
        if self._statement is None and statement.changes_rows:
            self._rowcount += statement.changes
        return taken

    def _next_row(self, default: Any) -> Any:
        self._check()
        if self._statement is None:
            return default
        row = self._fetch(self._statement.row)
        return row if self.row_factory is None else self.row_factory(self, row)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if (row := self._next_row(MISSING)) is MISSING:
            raise StopIteration
        return row

    def fetchone(self) -> Any:
        """Return the next row, or None."""
        return self._next_row(None)

    def fetchmany(self, size: int = MISSING) -> list[Any]:
        """Return the next rows: `size` of them, or `arraysize`, or as many as are left."""
        count = self._arraysize if size is MISSING else _checked_size(size)
        self._check()
        rows: list[Any] = []
        while len(rows) < count and (row := self._next_row(MISSING)) is not MISSING:
            rows.append(row)
        return rows

    def fetchall(self) -> list[Any]:
        """Return all of the rows that are left."""
        self._check()
        if self._statement is None:
            return []
        rows: list[Any] = self._fetch(self._statement.rows)
        if (factory := self.row_factory) is not None:
            for position, row in enumerate(rows):
                rows[position] = factory(self, row)
        return rows

    def setinputsizes(self, sizes: Any, /) -> None:
        """Do nothing, as the DB-API allows."""

    def setoutputsize(self, size: Any, column: Any = None, /) -> None:
        """Do nothing, as the DB-API allows."""

    def close(self) -> None:
        """Abandon any rows, and refuse further use."""
        self._check_unlocked()
        if self._connection is None:
            raise ProgrammingError("Base Cursor.__init__ not called.")
        self._connection._check()
        if self._statement is not None:
            self._abandon_rows()
        self._is_closed = True

    @property
    def connection(self) -> Any:
        """The connection that it belongs to."""
        return self._connection

    @property
    def description(self) -> Any:
        """A tuple for each column of the last statement, which starts with its name."""
        return self._description

    @property
    def lastrowid(self) -> int | None:
        """The id of the row that was last inserted."""
        return self._lastrowid

    @property
    def rowcount(self) -> int:
        """How many rows the last statement changed, or -1."""
        return self._rowcount

    @property
    def arraysize(self) -> int:
        """How many rows `fetchmany` gives."""
        return self._arraysize

    @arraysize.setter
    def arraysize(self, size: int) -> None:
        self._arraysize = _checked_size(size)

    __reduce__ = sql_types.refuse_pickling


sql_types.Row._cursor_type = Cursor
