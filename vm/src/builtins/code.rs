//! The attributes of code objects.

use std::rc::Rc;

use minipy_compiler::bytecode::{self, Code, Constant, Instr, Outline, Row, Subject};

use super::code_fields;
use crate::prelude::*;

fn names<'a>(names: impl Iterator<Item = &'a Rc<str>>) -> Ref<Tuple> {
    Tuple::new(
        names
            .map(|name| Str::interned(name).into())
            .collect::<Vec<_>>(),
    )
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
        && x.unpack_targets == y.unpack_targets
        && x.handlers == y.handlers
        && x.names == y.names
        && x.free_names == y.free_names
        && x.locals
            .iter()
            .map(|local| &local.name)
            .eq(y.locals.iter().map(|local| &local.name))
        && x.constants.len() == y.constants.len()
        && x.positions.get() == y.positions.get()
}

fn offset_of(row: usize) -> usize {
    row * Outline::ROW_SIZE
}

impl Unit {
    /// The `arg`, `argval` and `argrepr` of a `dis.Instruction`, and its line.
    fn describe(&self, row: &Row) -> Value {
        let body = self.code.body();
        let instr = row.is_instruction.then(|| body.instrs[row.index]);
        let argument = match row.target {
            Some(target) => Some((target as u32, offset_of(target).into())),
            None => instr.and_then(|instr| self.argument_of(instr)),
        };
        let (number, value) = argument.unzip();
        let text = instr.map(|instr| bytecode::show_operands(body, instr));
        let text = text.unwrap_or_default();
        Tuple::new([number.into(), value.into(), text.into(), row.line().into()]).into()
    }

    fn argument_of(&self, instr: Instr) -> Option<(u32, Value)> {
        let body = self.code.body();
        Some(match bytecode::subject(body, instr)? {
            Subject::Name(index) => (index, (*body.names[index as usize]).into()),
            Subject::Constant(index) => (index, self.constant(index).clone()),
            Subject::Local(reg) => (reg.into(), (*body.locals[usize::from(reg)].name).into()),
            Subject::Free(index) => (index.into(), (*body.free_names[usize::from(index)]).into()),
        })
    }
}

#[natives]
impl Unit {
    /// Compiled code. One can be made from the attributes of another, and is checked first.
    fn __new__(thread: &mut Thread, _class: &Value, fields: &[Value]) -> PyResult<Ref<Self>> {
        code_fields::put_together(thread, fields)
    }

    /// Return what marshal stores for it.
    fn _stored(this: &Obj<Self>, thread: &mut Thread) -> PyResult<Ref<Tuple>> {
        code_fields::take_apart(thread, this).map(Tuple::new)
    }

    /// Return the code that marshal stored.
    #[staticmethod]
    fn _loaded(thread: &mut Thread, _filename: &Value, stored: &Value) -> PyResult<Ref<Self>> {
        match stored.exact::<Tuple>() {
            Some(fields) => code_fields::put_together(thread, fields),
            None => raise!(
                ValueError,
                "bad marshal data (code is damaged, or is another version's)"
            ),
        }
    }

    /// Return the listing of its instructions, with a mark at this offset.
    fn _listing(&self, marked: i64) -> String {
        let row = self.outline().at_offset(marked);
        bytecode::list_code(&self.code, row.map(|row| row.index))
    }

    /// Return, for each instruction, its argument's number and value, its operands as text, and its line.
    fn _instructions(&self) -> Vec<Value> {
        let rows = self.outline().rows.iter();
        rows.map(|row| self.describe(row)).collect()
    }

    /// Its instructions, which are minipy's own.
    #[getter]
    fn co_code(&self) -> Vec<u8> {
        self.code.encoded_program()
    }

    /// Where each instruction is in the source, encoded.
    #[getter]
    fn co_linetable(&self) -> Vec<u8> {
        self.code.line_table()
    }

    /// Where exceptions go, encoded.
    #[getter]
    fn co_exceptiontable(&self) -> Vec<u8> {
        self.code.exception_table()
    }

    /// Iterate over the offset of each branch, and those of its two outcomes.
    fn co_branches(&self, thread: &mut Thread) -> PyResult {
        let mut branches: Vec<Value> = Vec::new();
        for (index, instr) in self.code.body().instrs.iter().enumerate() {
            if instr.target().is_some() && instr.falls_through() {
                let outcome = |is_jumping| self.outline().outcome(index, is_jumping);
                let offsets = [self.offset_of(index), outcome(false), outcome(true)];
                branches.push(Tuple::new(offsets.map(Value::from)).into());
            }
        }
        protocol::iter(thread, &branches.into())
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
    fn co_stacksize(&self) -> u16 {
        self.code.stack_size()
    }

    /// The names of its parameters and other local variables.
    #[getter]
    fn co_varnames(&self) -> Ref<Tuple> {
        names(self.code.variable_names())
    }

    /// The names of its variables that inner functions use.
    #[getter]
    fn co_cellvars(&self) -> Ref<Tuple> {
        names(self.code.cell_names())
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
        for Row { position: at, .. } in &self.outline().rows {
            let numbers = [at.line, at.end_line, at.column, at.end_column];
            tuples.push(Tuple::new(numbers.map(Value::from)).into());
        }
        protocol::iter(thread, &tuples.into())
    }

    /// Iterate over the start, end and line of each run of instructions.
    fn co_lines(&self, thread: &mut Thread) -> PyResult {
        let mut runs: Vec<Value> = Vec::new();
        let mut start = 0;
        for run in self.outline().rows.chunk_by(|a, b| a.line() == b.line()) {
            let end = start + offset_of(run.len());
            runs.push(Tuple::new([start.into(), end.into(), run[0].line().into()]).into());
            start = end;
        }
        protocol::iter(thread, &runs.into())
    }

    /// Return a copy with new values for the given attributes.
    fn replace(this: &Obj<Self>, thread: &mut Thread, changes: Keywords) -> PyResult<Ref<Self>> {
        code_fields::replace(thread, this, changes)
    }

    /// Return a copy with new values for the given attributes, for copy.replace.
    fn __replace__(
        this: &Obj<Self>,
        thread: &mut Thread,
        changes: Keywords,
    ) -> PyResult<Ref<Self>> {
        code_fields::replace(thread, this, changes)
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
