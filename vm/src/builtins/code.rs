//! The attributes of code objects.

use std::rc::Rc;

use minipy_compiler::bytecode::{Code, CodeFlags, Constant, Local};

use crate::prelude::*;

fn names<'a>(names: impl Iterator<Item = &'a Rc<str>>) -> Ref<Tuple> {
    Tuple::new(
        names
            .map(|name| Str::intern(name).into())
            .collect::<Vec<_>>(),
    )
}

impl Unit {
    fn locals(&self) -> impl Iterator<Item = (usize, &Local)> {
        self.code.body().locals.iter().enumerate()
    }
}

#[natives]
impl Unit {
    /// For `marshal`.
    fn _stored(&self) -> Vec<u8> {
        crate::import::cache::seal(&self.code, self.filename.as_bytes())
    }

    #[staticmethod]
    fn _loaded(thread: &Thread, filename: &Obj<Str>, stored: Data) -> PyResult<Ref<Self>> {
        let Some(code) = crate::import::cache::unseal(stored.into_owned(), filename.as_bytes())
        else {
            raise!(
                ValueError,
                "bad marshal data (code is damaged, or is another version's)"
            )
        };
        Ok(Self::new(thread, code, filename.to_ref(), Dict::new()))
    }

    #[getter]
    fn co_name(&self) -> Value {
        (*self.code.name).into()
    }

    #[getter]
    fn co_qualname(&self) -> Value {
        (*self.code.qualname).into()
    }

    #[getter]
    fn co_filename(&self) -> Ref<Str> {
        self.filename.clone()
    }

    #[getter]
    fn co_firstlineno(&self) -> u32 {
        self.code.first_line
    }

    #[getter]
    fn co_flags(&self) -> u32 {
        self.code.flags.bits()
    }

    #[getter]
    fn co_argcount(&self) -> u16 {
        self.code.arg_count
    }

    #[getter]
    fn co_posonlyargcount(&self) -> u16 {
        self.code.positional_only_count
    }

    #[getter]
    fn co_kwonlyargcount(&self) -> u16 {
        self.code.keyword_only_count
    }

    #[getter]
    fn co_nlocals(&self) -> usize {
        self.co_varnames().len()
    }

    #[getter]
    fn co_stacksize(&self) -> usize {
        usize::from(self.register_count()) - self.code.body().locals.len()
    }

    #[getter]
    fn co_varnames(&self) -> Ref<Tuple> {
        let parameters = usize::from(self.code.parameter_count());
        names(
            self.locals()
                .filter(|(index, local)| *index < parameters || !local.is_cell)
                .map(|(_, local)| &local.name),
        )
    }

    #[getter]
    fn co_cellvars(&self) -> Ref<Tuple> {
        names(
            self.locals()
                .filter(|(_, local)| local.is_cell)
                .map(|(_, local)| &local.name),
        )
    }

    #[getter]
    fn co_freevars(&self) -> Ref<Tuple> {
        names(self.code.body().free_names.iter())
    }

    #[getter]
    fn co_names(&self) -> Ref<Tuple> {
        names(self.code.body().names.iter())
    }

    #[getter]
    fn co_consts(&self) -> Ref<Tuple> {
        let constants =
            (0..self.code.body().constants.len() as u32).map(|index| self.constant(index).clone());
        Tuple::new(
            self.code
                .doc
                .iter()
                .map(|doc| self.realize(doc))
                .chain(constants)
                .collect::<Vec<_>>(),
        )
    }

    fn co_positions(&self, thread: &mut Thread) -> PyResult {
        let positions = self.code.body().positions.get().iter();
        let tuples = positions.map(|at| {
            Tuple::new([at.line, at.end_line, at.column, at.end_column].map(Value::from)).into()
        });
        protocol::iter(thread, &tuples.collect::<Vec<Value>>().into())
    }

    /// A silent instruction has the line before it, and a line without instructions has an empty range.
    fn co_lines(&self, thread: &mut Thread) -> PyResult {
        let (body, mut ranges) = (self.code.body(), Vec::<(usize, usize, u32)>::new());
        for (index, position) in body.positions.get().iter().enumerate() {
            let (lines, end) = (body.lines.get(), 2 * index + 2);
            match ranges.last_mut() {
                Some(last) if lines.is_silent(index) || last.2 == position.line => last.1 = end,
                _ => ranges.push((end - 2, end, position.line)),
            }
            ranges.extend(
                lines
                    .passed_after(index)
                    .map(|passed| (end, end, passed.line)),
            );
        }
        let runs = ranges
            .into_iter()
            .map(|(start, end, line)| Tuple::new([start.into(), end.into(), line.into()]).into());
        protocol::iter(thread, &runs.collect::<Vec<Value>>().into())
    }

    /// The bytecode is not CPython's, so only what describes it can be replaced.
    fn replace(
        &self,
        thread: &Thread,
        #[keyword] co_name: Option<&str>,
        #[keyword] co_qualname: Option<&str>,
        #[keyword] co_filename: Option<&Obj<Str>>,
        #[keyword] co_firstlineno: Option<i32>,
        #[keyword] co_flags: Option<i32>,
    ) -> PyResult<Ref<Self>> {
        let mut code = Code::clone(&self.code);
        code.name = co_name.map_or(code.name, Rc::from);
        code.qualname = co_qualname.map_or(code.qualname, Rc::from);
        code.first_line = co_firstlineno.map_or(code.first_line, |line| line as u32);
        code.flags = co_flags.map_or(code.flags, |flags| {
            CodeFlags::from_bits_retain(flags as u32)
        });
        let structural =
            CodeFlags::OPTIMIZED | CodeFlags::VAR_ARGS | CodeFlags::VAR_KEYWORDS | Self::SUSPENDS;
        if (code.flags ^ self.code.flags).intersects(structural) {
            raise!(
                NotImplementedError,
                "minipy cannot change the flags that the bytecode depends on"
            );
        }
        Ok(Self::new(
            thread,
            code.into(),
            co_filename.map_or(self.filename.clone(), Obj::to_ref),
            self.globals.clone(),
        ))
    }

    fn __eq__(&self, other: &Value) -> Value {
        fn same(a: &Code, b: &Code) -> bool {
            let same_constant = |pair: (&Constant, &Constant)| match pair {
                (Constant::Code(a), Constant::Code(b)) => same(a, b),
                (a, b) => format!("{a:?}") == format!("{b:?}"),
            };
            let (x, y) = (a.body(), b.body());
            (&a.name, a.first_line, a.flags, a.arg_count)
                == (&b.name, b.first_line, b.flags, b.arg_count)
                && (&x.instrs, &x.names, x.constants.len())
                    == (&y.instrs, &y.names, y.constants.len())
                && x.constants.iter().zip(&y.constants).all(same_constant)
        }
        other
            .exact::<Self>()
            .map_or(Value::NOT_IMPLEMENTED, |other| {
                (Rc::ptr_eq(&self.code, &other.code) || same(&self.code, &other.code)).into()
            })
    }

    fn __hash__(&self) -> i64 {
        (Str::intern(&self.code.name).hash() ^ u64::from(self.code.first_line)) as i64
    }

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
