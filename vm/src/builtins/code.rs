//! The attributes of code objects.

use std::rc::Rc;

use minipy_compiler::bytecode::{Code, Constant, Local};

use super::code_changes;
use crate::prelude::*;

fn names<'a>(names: impl Iterator<Item = &'a Rc<str>>) -> Ref<Tuple> {
    Tuple::new(
        names
            .map(|name| Str::interned(name).into())
            .collect::<Vec<_>>(),
    )
}

struct LineRun {
    start: usize,
    end: usize,
    line: u32,
}

/// A silent instruction has the line before it, and a line without instructions has an empty run.
fn line_runs(code: &Code) -> Vec<LineRun> {
    let lines = code.body().lines.get();
    let mut runs: Vec<LineRun> = Vec::new();
    for (index, position) in code.body().positions.get().iter().enumerate() {
        let start = index * Unit::INSTRUCTION_SIZE;
        let end = start + Unit::INSTRUCTION_SIZE;
        match runs.last_mut() {
            Some(last) if lines.is_silent(index) || last.line == position.line => last.end = end,
            _ => runs.push(LineRun {
                start,
                end,
                line: position.line,
            }),
        }
        for passed in lines.passed_after(index) {
            runs.push(LineRun {
                start: end,
                end,
                line: passed.line,
            });
        }
    }
    runs
}

fn are_equal(a: &Code, b: &Code) -> bool {
    let mut pending = vec![(a, b)];
    while let Some((a, b)) = pending.pop() {
        if std::ptr::eq(a, b) {
            continue;
        }
        if !are_alike(a, b) {
            return false;
        }
        for pair in a.body().constants.iter().zip(&b.body().constants) {
            match pair {
                (Constant::Code(a), Constant::Code(b)) => pending.push((a, b)),
                // Their text tells `0`, `0.0`, `-0.0` and `False` apart.
                (a, b) if a.to_string() == b.to_string() => {}
                _ => return false,
            }
        }
    }
    true
}

/// Whether they are equal in all but the values of their constants.
fn are_alike(a: &Code, b: &Code) -> bool {
    let x = a.body();
    let y = b.body();
    a.name == b.name
        && a.first_line == b.first_line
        && a.flags == b.flags
        && a.arg_count == b.arg_count
        && a.positional_only_count == b.positional_only_count
        && a.keyword_only_count == b.keyword_only_count
        && x.instrs == y.instrs
        && x.names == y.names
        && x.free_names == y.free_names
        && x.locals
            .iter()
            .map(|local| &local.name)
            .eq(y.locals.iter().map(|local| &local.name))
        && x.constants.len() == y.constants.len()
        && x.positions.get() == y.positions.get()
}

impl Unit {
    fn locals(&self) -> impl Iterator<Item = (usize, &Local)> {
        self.code.body().locals.iter().enumerate()
    }
}

#[natives]
impl Unit {
    /// Return the bytes that marshal stores for it.
    fn _stored(&self) -> Vec<u8> {
        crate::import::cache::seal(&self.code, self.filename.as_bytes())
    }

    /// Return the code that marshal stored as these bytes.
    #[staticmethod]
    fn _loaded(filename: &Obj<Str>, stored: Data) -> PyResult<Ref<Self>> {
        let Some(code) = crate::import::cache::unseal(stored.into_owned(), filename.as_bytes())
        else {
            raise!(
                ValueError,
                "bad marshal data (code is damaged, or is another version's)"
            )
        };
        Ok(Self::new(code, filename.to_ref()))
    }

    /// The name of the function, class or module.
    #[getter]
    fn co_name(&self) -> Value {
        (*self.code.name).into()
    }

    /// The name with the path of definitions that leads to it.
    #[getter]
    fn co_qualname(&self) -> Value {
        (*self.code.qualname).into()
    }

    /// The file that it was compiled from.
    #[getter]
    fn co_filename(&self) -> Ref<Str> {
        self.filename.clone()
    }

    /// The line where its definition starts.
    #[getter]
    fn co_firstlineno(&self) -> u32 {
        self.code.first_line
    }

    /// The flags that the inspect module names.
    #[getter]
    fn co_flags(&self) -> u32 {
        self.code.flags.bits()
    }

    /// How many positional parameters it has.
    #[getter]
    fn co_argcount(&self) -> u16 {
        self.code.arg_count
    }

    /// How many of its parameters are positional only.
    #[getter]
    fn co_posonlyargcount(&self) -> u16 {
        self.code.positional_only_count
    }

    /// How many of its parameters are keyword only.
    #[getter]
    fn co_kwonlyargcount(&self) -> u16 {
        self.code.keyword_only_count
    }

    /// How many local variables it has.
    #[getter]
    fn co_nlocals(&self) -> usize {
        self.co_varnames().len()
    }

    /// How many temporaries it needs.
    #[getter]
    fn co_stacksize(&self) -> usize {
        usize::from(self.register_count()) - self.code.body().locals.len()
    }

    /// The names of its parameters and other local variables.
    #[getter]
    fn co_varnames(&self) -> Ref<Tuple> {
        let parameters = usize::from(self.code.parameter_count());
        names(
            self.locals()
                .filter(|(index, local)| *index < parameters || !local.is_cell)
                .map(|(_, local)| &local.name),
        )
    }

    /// The names of its variables that inner functions use.
    #[getter]
    fn co_cellvars(&self) -> Ref<Tuple> {
        names(
            self.locals()
                .filter(|(_, local)| local.is_cell)
                .map(|(_, local)| &local.name),
        )
    }

    /// The names of the outer variables that it uses.
    #[getter]
    fn co_freevars(&self) -> Ref<Tuple> {
        names(self.code.body().free_names.iter())
    }

    /// The names of the globals and attributes that it uses.
    #[getter]
    fn co_names(&self) -> Ref<Tuple> {
        names(self.code.body().names.iter())
    }

    /// The constants that it uses.
    #[getter]
    fn co_consts(&self) -> Ref<Tuple> {
        let indices = 0..self.code.body().constants.len() as u32;
        Tuple::new(indices.map(|index| self.constant(index).clone()))
    }

    /// Iterate over the line, end line, column and end column of each instruction.
    fn co_positions(&self, thread: &mut Thread) -> PyResult {
        let mut tuples: Vec<Value> = Vec::new();
        for at in self.code.body().positions.get() {
            let numbers = [at.line, at.end_line, at.column, at.end_column];
            tuples.push(Tuple::new(numbers.map(Value::from)).into());
        }
        protocol::iter(thread, &tuples.into())
    }

    /// Iterate over the start, end and line of each run of instructions.
    fn co_lines(&self, thread: &mut Thread) -> PyResult {
        let describe =
            |run: LineRun| Tuple::new([run.start.into(), run.end.into(), run.line.into()]).into();
        let runs: Vec<Value> = line_runs(&self.code).into_iter().map(describe).collect();
        protocol::iter(thread, &runs.into())
    }

    /// Return a copy with new values for the given attributes.
    fn replace(this: &Obj<Self>, thread: &mut Thread, changes: Keywords) -> PyResult<Ref<Self>> {
        code_changes::replace(thread, this, changes)
    }

    /// Return a copy with new values for the given attributes, for copy.replace.
    fn __replace__(
        this: &Obj<Self>,
        thread: &mut Thread,
        changes: Keywords,
    ) -> PyResult<Ref<Self>> {
        code_changes::replace(thread, this, changes)
    }

    /// Return self == other.
    fn __eq__(&self, other: &Value) -> Value {
        match other.exact::<Self>() {
            Some(other) => are_equal(&self.code, &other.code).into(),
            None => Value::NOT_IMPLEMENTED,
        }
    }

    /// Return hash(self).
    fn __hash__(&self) -> i64 {
        (Str::interned(&self.code.name).hash() ^ u64::from(self.code.first_line)) as i64
    }

    /// Return repr(self).
    fn __repr__(this: &Obj<Self>) -> TextBuf {
        text!(
            "<code object {} at {:#x}, file \"{}\", line {}>",
            this.code.name,
            this.address(),
            this.filename,
            this.code.first_line
        )
    }
}
