//! A compiled statement: giving it parameters, running it, and taking its rows.

use std::cell::Cell;
use std::ffi::c_char;
use std::ptr::{null, null_mut};
use std::rc::Rc;

use libsqlite3_sys as ffi;
use minipy_vm::prelude::*;

use super::database::Database;
use super::handle::{Child, Handle, Session};
use super::values::{Sql, bytes_at};
use super::{made_by, optional_text, programming_error};
use crate::support::foreign_calls::call_out;
use crate::support::interrupts;

pub struct Statement {
    database: Ref<Database>,
    handle: Rc<Handle>,
    /// Null if the text has only spaces and comments. SQLite's queries of a statement allow that.
    raw: *mut ffi::sqlite3_stmt,
    /// The name of each parameter, or `None`.
    names: Vec<Value>,
    changes_rows: bool,
    is_read_only: bool,
    is_running: Cell<bool>,
    has_row: Cell<bool>,
    changes: Cell<i64>,
}

class!(Statement, "sqlite3.Statement", [database, names], natives: &[Statement::NATIVES]);

impl Drop for Statement {
    fn drop(&mut self) {
        self.handle.disown(Child::Statement(self.raw));
    }
}

/// What follows any spaces and comments.
fn skip_blanks(mut sql: &str) -> &str {
    loop {
        sql = sql.trim_ascii_start();
        let end = match sql.get(..2) {
            Some("--") => "\n",
            Some("/*") => "*/",
            _ => return sql,
        };
        sql = sql[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
}

fn changes_rows(sql: &str) -> bool {
    let sql = skip_blanks(sql);
    let starts_with = |verb: &&str| {
        sql.get(..verb.len())
            .is_some_and(|it| it.eq_ignore_ascii_case(verb))
    };
    ["insert", "update", "delete", "replace"]
        .iter()
        .any(starts_with)
}

/// Compiles the first statement of some text, and gives the rest. The caller must free it.
pub fn compile<'a>(
    thread: &mut Thread,
    session: Session,
    sql: &'a [u8],
) -> PyResult<(*mut ffi::sqlite3_stmt, &'a [u8])> {
    assert_eq!(sql.last(), Some(&0));
    let mut raw = null_mut();
    let mut tail: *const c_char = null();
    // SAFETY: the text is terminated, and SQLite points `tail` into it.
    unsafe {
        let start = sql.as_ptr().cast();
        session.run(thread, || {
            ffi::sqlite3_prepare_v2(session.raw, start, -1, &mut raw, &mut tail)
        })?;
        Ok((raw, &sql[tail.offset_from_unsigned(start)..]))
    }
}

pub fn check_length(thread: &mut Thread, session: Session, sql: &str) -> PyResult<()> {
    // SAFETY: the connection is open.
    let longest = unsafe { ffi::sqlite3_limit(session.raw, ffi::SQLITE_LIMIT_SQL_LENGTH, -1) };
    if sql.len() > longest as usize {
        return Err(made_by(
            thread,
            "DataError",
            &["query string is too large".into()],
        ));
    }
    Ok(())
}

fn needs_no_adapter(value: &Value) -> bool {
    value.is_none()
        || value.small_int().is_some()
        || value.exact_float().is_some()
        || value.is_exactly::<Str>()
        || value.is_exactly::<Bytes>()
}

impl Statement {
    pub fn prepare(
        thread: &mut Thread,
        database: &Obj<Database>,
        sql: &str,
    ) -> PyResult<Ref<Self>> {
        database.handle.enter(thread, |thread, session| {
            check_length(thread, session, sql)?;
            if sql.contains('\0') {
                return Err(programming_error(
                    thread,
                    "the query contains a null character",
                ));
            }
            let terminated = [sql.as_bytes(), b"\0"].concat();
            let (raw, rest) = compile(thread, session, &terminated)?;
            if !raw.is_null() {
                session.adopt(Child::Statement(raw));
            }

            // SAFETY: the statement is live or null.
            let statement = unsafe {
                let numbers = 1..=ffi::sqlite3_bind_parameter_count(raw);
                let name = |number| optional_text(ffi::sqlite3_bind_parameter_name(raw, number));
                Ref::new(Self {
                    database: database.to_ref(),
                    handle: database.handle.clone(),
                    raw,
                    names: numbers.map(name).collect(),
                    changes_rows: changes_rows(sql),
                    is_read_only: ffi::sqlite3_stmt_readonly(raw) != 0,
                    is_running: Cell::new(false),
                    has_row: Cell::new(false),
                    changes: Cell::new(0),
                })
            };
            if !skip_blanks(&sql[terminated.len() - rest.len()..]).is_empty() {
                let complaint = "You can only execute one statement at a time.";
                return Err(programming_error(thread, complaint));
            }
            Ok(statement)
        })
    }

    /// Inside `body` the statement is live, and no callback can disturb it. A failure resets it.
    fn enter<R>(
        &self,
        thread: &mut Thread,
        body: impl FnOnce(&mut Thread, Session) -> PyResult<R>,
    ) -> PyResult<R> {
        self.database.handle.enter(thread, |thread, session| {
            if self.is_running.replace(true) {
                return Err(programming_error(
                    thread,
                    "Recursive use of cursors not allowed.",
                ));
            }
            let outcome = body(thread, session);
            if outcome.is_err() {
                self.rewind(thread, session);
            }
            self.is_running.set(false);
            outcome
        })
    }

    fn rewind(&self, thread: &mut Thread, _session: Session) {
        self.has_row.set(false);
        let raw = self.raw;
        // SAFETY: the statement is live or null. An unfinished aggregate calls back.
        unsafe { call_out(thread, || ffi::sqlite3_reset(raw)) };
    }

    fn step(&self, thread: &mut Thread, session: Session) -> PyResult<()> {
        let raw = self.raw;
        if raw.is_null() {
            return Ok(());
        }
        // SAFETY: the statement is live.
        match unsafe { call_out(thread, || ffi::sqlite3_step(raw)) } {
            ffi::SQLITE_ROW => self.has_row.set(true),
            ffi::SQLITE_DONE => {
                self.has_row.set(false);
                // SAFETY: the statement is live, and has nothing left that could call back.
                unsafe {
                    self.changes.set(ffi::sqlite3_changes64(session.raw));
                    ffi::sqlite3_reset(raw);
                }
            }
            code => return Err(session.failure(thread, code)),
        }
        Ok(())
    }

    /// The object for the parameter at `position`, by name or by place.
    fn parameter(&self, thread: &mut Thread, parameters: &Value, position: usize) -> PyResult {
        let name = self.names[position].downcast::<Str>();
        let name = name.and_then(|name| name.to_str());
        let number = position + 1;
        let complaint = match (parameters.is_a::<Dict>(), name) {
            (true, Some(name)) => {
                let found = protocol::get_item(thread, parameters, &name[1..].into());
                match found.catch(Exc::KeyError)? {
                    Some(value) => return Ok(value),
                    None => format!(
                        "You did not supply a value for binding parameter :{}.",
                        &name[1..]
                    ),
                }
            }
            (true, None) => format!(
                "Binding {number} has no name, but you supplied a dictionary (which has only names)."
            ),
            (false, Some(name)) if !name.starts_with('?') => format!(
                "Binding {number} ('{name}') is a named parameter, but you supplied a sequence \
                 which requires nameless (qmark) placeholders."
            ),
            (false, _) => return protocol::get_item(thread, parameters, &position.into()),
        };
        Err(programming_error(thread, complaint))
    }

    fn check_count(&self, thread: &mut Thread, parameters: &Value) -> PyResult<()> {
        if parameters.is_a::<Dict>() {
            return Ok(());
        }
        let is_sequence = parameters.is_a::<Tuple>()
            || parameters.is_a::<List>()
            || protocol::find_attr(thread, parameters, intern!("__getitem__"))?.is_some();
        if !is_sequence {
            return Err(programming_error(
                thread,
                "parameters are of unsupported type",
            ));
        }
        let wanted = self.names.len();
        let given = protocol::length(thread, parameters)?;
        if given != wanted {
            let complaint = format!(
                "Incorrect number of bindings supplied. \
                 The current statement uses {wanted}, and there are {given} supplied."
            );
            return Err(programming_error(thread, complaint));
        }
        Ok(())
    }

    fn bind(
        &self,
        thread: &mut Thread,
        session: Session,
        number: i32,
        value: &Value,
    ) -> PyResult<()> {
        let Some(sql) = Sql::of(thread, value)? else {
            let kind = value.type_name();
            let complaint =
                format!("Error binding parameter {number}: type '{kind}' is not supported");
            return Err(programming_error(thread, complaint));
        };
        // SAFETY: a statement with parameters is live.
        session.check(thread, unsafe { sql.bind(self.raw, number) })
    }

    /// One column of the present row.
    fn cell(
        &self,
        thread: &mut Thread,
        column: i32,
        text_factory: &Value,
        converter: Option<&Value>,
    ) -> PyResult {
        // SAFETY: the statement has a row, which stays until the next step.
        let sql = unsafe { Sql::read(ffi::sqlite3_column_value(self.raw, column)) };
        match (&sql, converter) {
            (Sql::Null, _) => Ok(Value::NONE),
            (_, Some(converter)) => {
                // SAFETY: as above, and `sql` is not used after SQLite has converted the value.
                let bytes = unsafe {
                    let start = ffi::sqlite3_column_blob(self.raw, column).cast();
                    bytes_at(start, ffi::sqlite3_column_bytes(self.raw, column))
                };
                if bytes.is_empty() {
                    return Ok(Value::NONE);
                }
                protocol::call(thread, converter, &[bytes.into()])
            }
            (Sql::Text(text), None) if !text_factory.is(&Str::class().view()) => {
                protocol::call(thread, text_factory, &[(*text).into()])
            }
            (Sql::Text(text), None) => match std::str::from_utf8(text) {
                Ok(text) => Ok(text.into()),
                Err(_) => {
                    // SAFETY: the statement is live.
                    let name = unsafe { optional_text(ffi::sqlite3_column_name(self.raw, column)) };
                    Err(made_by(thread, "undecodable", &[name, (*text).into()]))
                }
            },
            _ => sql.to_value(thread),
        }
    }

    fn take_row(
        &self,
        thread: &mut Thread,
        session: Session,
        text_factory: &Value,
        converters: &[Value],
    ) -> PyResult {
        // SAFETY: the statement is live.
        let count = unsafe { ffi::sqlite3_data_count(self.raw) };
        let mut cells = smallvec::SmallVec::<[Value; 16]>::new();
        for column in 0..count {
            let converter = converters.get(column as usize).and_then(Value::given);
            cells.push(self.cell(thread, column, text_factory, converter)?);
        }
        self.step(thread, session)?;
        Ok(Tuple::new(cells).into())
    }

    fn columns(
        &self,
        thread: &mut Thread,
        describe: impl Fn(i32) -> Value,
    ) -> PyResult<Ref<Tuple>> {
        self.handle.enter(thread, |_, _| {
            // SAFETY: the statement is live or null.
            let count = unsafe { ffi::sqlite3_column_count(self.raw) };
            Ok(Tuple::new((0..count).map(describe)))
        })
    }
}

#[natives]
impl Statement {
    /// Run it as far as its first row, and return whether there is one.
    ///
    /// `adapt` is called for each parameter if `adapts_all`, and otherwise for those of unusual types.
    fn start(
        &self,
        thread: &mut Thread,
        parameters: &Value,
        adapt: &Value,
        adapts_all: bool,
    ) -> PyResult<bool> {
        self.enter(thread, |thread, session| {
            if self.has_row.get() {
                self.rewind(thread, session);
            }
            self.check_count(thread, parameters)?;
            for position in 0..self.names.len() {
                let mut value = self.parameter(thread, parameters, position)?;
                if adapts_all || !needs_no_adapter(&value) {
                    value = protocol::call(thread, adapt, &[value])?;
                }
                self.bind(thread, session, position as i32 + 1, &value)?;
            }
            self.step(thread, session)?;
            Ok(self.has_row.get())
        })
    }

    /// Return the present row, or None, and go on to the next. A converter may be None.
    fn row(&self, thread: &mut Thread, text_factory: &Value, converters: &Tuple) -> PyResult {
        self.enter(thread, |thread, session| match self.has_row.get() {
            true => self.take_row(thread, session, text_factory, converters.items()),
            false => Ok(Value::NONE),
        })
    }

    /// Return all of the rows that are left.
    fn rows(
        &self,
        thread: &mut Thread,
        text_factory: &Value,
        converters: &Tuple,
    ) -> PyResult<Vec<Value>> {
        self.enter(thread, |thread, session| {
            let mut rows = Vec::new();
            while self.has_row.get() {
                rows.try_reserve(1)?;
                rows.push(self.take_row(thread, session, text_factory, converters.items())?);
                interrupts::allow(thread)?;
            }
            Ok(rows)
        })
    }

    /// Abandon the rows that are left, and the locks that they need.
    fn reset(&self, thread: &mut Thread) -> PyResult<()> {
        if !self.has_row.get() || self.handle.is_closed() {
            return Ok(());
        }
        self.enter(thread, |thread, session| {
            self.rewind(thread, session);
            Ok(())
        })
    }

    /// Return a cursor's `description`, which is empty if the statement has no columns.
    fn description(&self, thread: &mut Thread) -> PyResult<Ref<Tuple>> {
        self.columns(thread, |column| {
            let mut fields = [Value::NONE; 7];
            // SAFETY: the statement is live, since it has a column.
            fields[0] = unsafe { optional_text(ffi::sqlite3_column_name(self.raw, column)) };
            Tuple::new(fields).into()
        })
    }

    /// Return the declared type of each column, or None for one that is an expression.
    fn declared_types(&self, thread: &mut Thread) -> PyResult<Ref<Tuple>> {
        // SAFETY: the statement is live, since it has a column.
        self.columns(thread, |column| unsafe {
            optional_text(ffi::sqlite3_column_decltype(self.raw, column))
        })
    }

    /// Whether it has been started, and has not ended.
    #[getter]
    fn is_busy(&self) -> bool {
        self.has_row.get() || self.is_running.get()
    }

    /// Whether it is an INSERT, UPDATE, DELETE or REPLACE.
    #[getter]
    fn changes_rows(&self) -> bool {
        self.changes_rows
    }

    /// Whether it leaves the database as it was.
    #[getter]
    fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    /// How many rows it changed, when it last ran to its end.
    #[getter]
    fn changes(&self) -> i64 {
        self.changes.get()
    }
}
