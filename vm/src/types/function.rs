//! Functions written in Python.

use crate::prelude::*;

#[repr(C)]
pub struct Function {
    pub unit: Ref<Unit>,
    /// A tuple of cells, or `None`.
    pub closure: Value,
    pub defaults: Slot,
    pub keyword_defaults: Slot,
    pub annotate: Slot,
    /// These are empty until they are set or asked for.
    pub(super) name: Slot,
    pub(super) qualname: Slot,
    doc: Slot,
    module: Slot,
    annotations: Slot,
    type_params: Slot,
}

class!(Function = FUNCTION, "function",
    [unit, closure, defaults, keyword_defaults, annotate, name, qualname, doc, module, annotations, type_params],
    natives: &[Function::NATIVES], has_dict: true, weakly_referable: true);

impl Function {
    pub fn new(
        unit: Ref<Unit>,
        [defaults, keyword_defaults, annotate, closure]: [Value; 4],
    ) -> Ref<Self> {
        let [defaults, keyword_defaults, annotate] =
            [defaults, keyword_defaults, annotate].map(Slot::new);
        let (name, qualname, doc, module, annotations, type_params) = Default::default();
        let function = Self {
            unit,
            closure,
            defaults,
            keyword_defaults,
            annotate,
            name,
            qualname,
            doc,
            module,
            annotations,
            type_params,
        };
        Ref::allocate(Self::SHAPE, 1, function)
    }

    /// As much of a copy as a frame needs.
    pub(crate) fn duplicate(&self) -> Ref<Self> {
        let copy = Self::new(
            self.unit.clone(),
            [Value::NONE, Value::NONE, Value::NONE, self.closure.clone()],
        );
        copy.name.set(self.name.get());
        copy.qualname.set(self.qualname.get());
        copy
    }

    /// The bound variables of one of its frames, whose registers `read` gives.
    pub(crate) fn named_variables(
        &self,
        thread: &mut Thread,
        read: impl Fn(usize) -> Value,
    ) -> Ref<Dict> {
        let (body, dict) = (self.unit.code.body(), Dict::new());
        let contents = |cell: &Value| {
            cell.exact::<CellObject>()
                .map_or(cell.clone(), |cell| cell.0.get())
        };
        let own = (0..).zip(&body.locals).map(|(reg, local)| {
            (
                &local.name,
                if local.is_cell {
                    contents(&read(reg))
                } else {
                    read(reg)
                },
            )
        });
        let cells = self
            .closure
            .downcast::<Tuple>()
            .filter(|_| self.unit.is_function())
            .map_or(&[][..], |cells| cells.items());
        let all = own.chain(body.free_names.iter().zip(cells.iter().map(contents)));
        let is_shown = |name: &str, value: &Value| {
            !value.is_empty() && (self.unit.is_function() || !name.starts_with("__class"))
        };
        all.filter(|(name, value)| is_shown(name, value))
            .for_each(|(name, value)| dict.set_str(thread, Str::intern(name), value));
        dict
    }
}

fn set_checked<T: Payload>(
    slot: &Slot,
    value: Option<&Value>,
    name: &str,
    may_be_none: bool,
) -> PyResult<()> {
    let value = Value::from(value.cloned());
    if value.downcast::<T>().is_none() && !(may_be_none && value.is_none()) {
        raise!(
            TypeError,
            "{name} must be set to a {} object",
            T::native().name.replace("str", "string")
        );
    }
    slot.set(value);
    Ok(())
}

fn check_closure(unit: &Unit, closure: &Value) -> PyResult<()> {
    let (cells, wanted) = (
        closure
            .downcast::<Tuple>()
            .map_or(&[][..], |cells| cells.items()),
        unit.code.body().free_names.len(),
    );
    if cells.len() != wanted {
        raise!(
            ValueError,
            "{}() requires a code object with {} free vars, not {wanted}",
            unit.code.name,
            cells.len()
        );
    } else if let Some(other) = cells
        .iter()
        .find(|cell| cell.exact::<CellObject>().is_none())
    {
        raise!(
            TypeError,
            "arg 5 (closure) expected cell, found {}",
            other.type_name()
        );
    }
    Ok(())
}

#[natives]
impl Function {
    #[named]
    #[expect(clippy::too_many_arguments, reason = "this is Python's signature")]
    pub fn __new__(
        thread: &Thread,
        _class: &Value,
        code: &Unit,
        globals: &Obj<Dict>,
        name: Maybe<&Obj<Str>>,
        argdefs: Maybe<&Obj<Tuple>>,
        closure: Maybe<&Obj<Tuple>>,
        kwdefaults: Maybe<&Obj<Dict>>,
    ) -> PyResult<Ref<Self>> {
        check_closure(code, &closure.into())?;
        let unit = Unit::new(
            thread,
            code.code.clone(),
            code.filename.clone(),
            globals.to_ref(),
        );
        let function = Self::new(
            unit,
            [
                argdefs.into(),
                kwdefaults.into(),
                Value::NONE,
                closure.into(),
            ],
        );
        function.name.set(name.map_or(Value::EMPTY, Value::from));
        Ok(function)
    }

    #[leaf]
    fn __get__(this: &Value, receiver: &Value, _class: Option<&Value>) -> Value {
        if receiver.is_none() {
            this.clone()
        } else {
            Method::bind(this.clone(), receiver.clone())
        }
    }

    fn __call__(
        thread: &mut Thread,
        this: &Obj<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        keywords.call(thread, &this.view(), args)
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        Ok(text!(
            "<function {} at {:#x}>",
            protocol::str(thread, &this.__qualname__())?,
            this.address()
        ))
    }

    #[getter]
    pub fn __name__(&self) -> Value {
        self.name
            .get()
            .filled()
            .unwrap_or_else(|| Str::intern(&self.unit.code.name).into())
    }

    #[setter]
    pub(super) fn set___name__(&self, name: Option<&Value>) -> PyResult<()> {
        set_checked::<Str>(&self.name, name, "__name__", false)
    }

    #[getter]
    pub fn __qualname__(&self) -> Value {
        self.qualname
            .get()
            .filled()
            .unwrap_or_else(|| Str::intern(&self.unit.code.qualname).into())
    }

    #[setter]
    pub(super) fn set___qualname__(&self, name: Option<&Value>) -> PyResult<()> {
        set_checked::<Str>(&self.qualname, name, "__qualname__", false)
    }

    #[getter]
    fn __code__(&self) -> Ref<Unit> {
        self.unit.clone()
    }

    #[setter]
    fn set___code__(thread: &mut Thread, this: &Obj<Self>, code: &Obj<Unit>) -> PyResult<()> {
        check_closure(code, &this.closure)?;
        this.name.set(this.__name__());
        this.qualname.set(this.__qualname__());
        this.doc.set(this.__doc__());
        let unit = match code.globals.is(&this.unit.globals) {
            true => code.to_ref(),
            false => Unit::new(
                thread,
                code.code.clone(),
                code.filename.clone(),
                this.unit.globals.clone(),
            ),
        };
        crate::interp::replace_code(thread, this, unit);
        Ok(())
    }

    #[getter]
    fn __globals__(&self) -> Ref<Dict> {
        self.unit.globals.clone()
    }

    #[getter]
    fn __builtins__(&self) -> Ref<Dict> {
        self.unit.builtins.clone()
    }

    #[getter]
    fn __closure__(&self) -> Value {
        self.closure.clone()
    }

    #[getter]
    fn __defaults__(&self) -> Value {
        self.defaults.get()
    }

    #[setter]
    fn set___defaults__(&self, defaults: Option<&Value>) -> PyResult<()> {
        set_checked::<Tuple>(&self.defaults, defaults, "__defaults__", true)
    }

    #[getter]
    fn __kwdefaults__(&self) -> Value {
        self.keyword_defaults.get()
    }

    #[setter]
    fn set___kwdefaults__(&self, defaults: Option<&Value>) -> PyResult<()> {
        set_checked::<Dict>(&self.keyword_defaults, defaults, "__kwdefaults__", true)
    }

    #[getter]
    fn __annotate__(&self) -> Value {
        self.annotate.get()
    }

    #[setter]
    fn set___annotate__(&self, annotate: &Value) {
        self.annotate.set(annotate.clone());
        annotate
            .given()
            .into_iter()
            .for_each(|_| self.annotations.set(Value::EMPTY));
    }

    #[getter]
    fn __annotations__(&self, thread: &mut Thread) -> PyResult {
        if self
            .annotations
            .get()
            .filled()
            .is_none_or(|known| known.is_none())
        {
            self.annotations
                .set(evaluate_annotations(thread, self.annotate.get().given())?);
        }
        Ok(self.annotations.get())
    }

    #[setter]
    fn set___annotations__(&self, annotations: Option<&Value>) -> PyResult<()> {
        set_checked::<Dict>(&self.annotations, annotations, "__annotations__", true)
            .map(|()| self.annotate.set(Value::NONE))
    }

    #[getter]
    fn __type_params__(&self) -> Value {
        self.type_params
            .get()
            .filled()
            .unwrap_or_else(|| Tuple::new([]).into())
    }

    #[setter]
    fn set___type_params__(&self, parameters: Option<&Value>) -> PyResult<()> {
        set_checked::<Tuple>(&self.type_params, parameters, "__type_params__", false)
    }

    #[getter]
    fn __doc__(&self) -> Value {
        self.doc
            .get()
            .filled()
            .or_else(|| {
                self.unit
                    .code
                    .doc
                    .as_ref()
                    .map(|doc| self.unit.realize(doc))
            })
            .into()
    }

    #[setter]
    fn set___doc__(&self, doc: Option<&Value>) {
        self.doc.set(doc.cloned().into());
    }

    #[getter]
    fn __module__(&self, thread: &mut Thread) -> Value {
        self.module
            .get()
            .filled()
            .or_else(|| self.unit.globals.get_str(thread, intern!("__name__")))
            .into()
    }

    #[setter]
    fn set___module__(&self, module: Option<&Value>) {
        self.module.set(module.cloned().into());
    }
}

pub(crate) fn evaluate_annotations(thread: &mut Thread, annotate: Option<&Value>) -> PyResult {
    let annotations = annotate.map_or_else(
        || Ok(Dict::new().into()),
        |annotate| protocol::call(thread, annotate, &[1i64.into()]),
    )?;
    if annotations.downcast::<Dict>().is_none() {
        raise!(
            TypeError,
            "__annotate__ returned non-dict of type '{}'",
            annotations.type_name()
        );
    }
    Ok(annotations)
}
