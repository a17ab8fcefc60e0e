//! The methods and attributes of a function written in Python.

#![forbid(unsafe_code)]

use super::{check_annotate, evaluate_annotations};
use crate::prelude::*;
use crate::seams::interpreter::replace_code;

/// The value that an attribute is being set to, which must be a `T`.
fn assigned<'a, T: Payload>(name: &str, value: Option<&'a Value>) -> PyResult<&'a Obj<T>> {
    let Some(object) = value.and_then(Value::downcast) else {
        let kind = T::native().name.replace("str", "string");
        raise!(TypeError, "{name} must be set to a {kind} object")
    };
    Ok(object)
}

/// As [`assigned`], where `None` is allowed too, and is what deleting leaves.
fn assigned_or_none<T: Payload>(name: &str, value: Option<&Value>) -> PyResult {
    match value.and_then(Value::given) {
        Some(value) => Ok(assigned::<T>(name, Some(value))?.into()),
        None => Ok(Value::NONE),
    }
}

/// An optional argument of the constructor, which must be a `T`.
fn optional<T: Payload>(value: Option<&Value>, complaint: &str) -> PyResult {
    if value.is_some_and(|value| !value.is_a::<T>()) {
        return Err(Exc::TypeError.error(complaint));
    }
    Ok(value.cloned().into())
}

fn checked_closure(code: &Unit, closure: Option<&Value>) -> PyResult {
    let wanted = code.code.body().free_names.len();
    let cells = match closure.map(Value::downcast::<Tuple>) {
        Some(Some(cells)) => cells.items(),
        None if wanted == 0 => return Ok(Value::NONE),
        None => raise!(TypeError, "arg 5 (closure) must be tuple"),
        Some(None) => raise!(TypeError, "arg 5 (closure) must be None or tuple"),
    };
    if cells.len() != wanted {
        let name = &code.code.name;
        let given = cells.len();
        raise!(
            ValueError,
            "{name} requires closure of length {wanted}, not {given}"
        );
    }
    if let Some(other) = cells.iter().find(|cell| !cell.is_exactly::<CellObject>()) {
        let class = other.type_name();
        raise!(TypeError, "arg 5 (closure) expected cell, found {class}");
    }
    Ok(Tuple::new(cells.iter().cloned()).into())
}

#[natives]
impl Function {
    /// A function that runs this code with these globals.
    #[named]
    #[expect(clippy::too_many_arguments, reason = "this is Python's signature")]
    pub fn __new__(
        thread: &Thread,
        _class: &Value,
        code: &Obj<Unit>,
        globals: &Obj<Dict>,
        name: Maybe<&Value>,
        argdefs: Maybe<&Value>,
        closure: Maybe<&Value>,
        kwdefaults: Maybe<&Value>,
    ) -> PyResult<Ref<Self>> {
        let name = optional::<Str>(name, "arg 3 (name) must be None or string")?;
        let captures = Captures {
            defaults: optional::<Tuple>(argdefs, "arg 4 (defaults) must be None or tuple")?,
            closure: checked_closure(code, closure)?,
            keyword_defaults: optional::<Dict>(
                kwdefaults,
                "arg 6 (kwdefaults) must be None or dict",
            )?,
            annotate: Value::NONE,
        };
        let function = Self::new(thread, code.to_ref(), globals.to_ref(), captures);
        function.name.set_or_clear(name.given());
        Ok(function)
    }

    #[leaf]
    fn __get__(this: &Value, receiver: &Value, _class: Option<&Value>) -> Value {
        match receiver.given() {
            Some(receiver) => Method::bind(this.clone(), receiver.clone()),
            None => this.clone(),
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

    fn __repr__(this: &Obj<Self>) -> TextBuf {
        let name = protocol::plain_str(&this.__qualname__());
        text!("<function {name} at {:#x}>", this.address())
    }

    #[getter]
    pub fn __name__(&self) -> Value {
        let from_code = || Str::interned(&*self.unit.code.name).into();
        self.name.filled().unwrap_or_else(from_code)
    }

    #[setter]
    pub(crate) fn set___name__(&self, name: Option<&Value>) -> PyResult<()> {
        self.name.set(assigned::<Str>("__name__", name)?.into());
        Ok(())
    }

    #[getter]
    pub fn __qualname__(&self) -> Value {
        let from_code = || Str::interned(&*self.unit.code.qualname).into();
        self.qualname.filled().unwrap_or_else(from_code)
    }

    #[setter]
    pub(crate) fn set___qualname__(&self, name: Option<&Value>) -> PyResult<()> {
        self.qualname
            .set(assigned::<Str>("__qualname__", name)?.into());
        Ok(())
    }

    #[getter]
    fn __doc__(&self) -> Value {
        let from_code = || {
            self.unit
                .code
                .doc
                .as_ref()
                .map(|doc| self.unit.realize(doc.get()))
        };
        self.doc.filled().or_else(from_code).into()
    }

    #[setter]
    fn set___doc__(&self, doc: Option<&Value>) {
        self.doc.set(doc.cloned().into());
    }

    #[getter]
    fn __module__(&self, thread: &Thread) -> Value {
        let from_globals = || self.globals.get_str(thread, intern!("__name__"));
        self.module.filled().or_else(from_globals).into()
    }

    #[setter]
    fn set___module__(&self, module: Option<&Value>) {
        self.module.set(module.cloned().into());
    }

    #[getter]
    fn __code__(&self) -> Ref<Unit> {
        self.unit.clone()
    }

    #[setter]
    fn set___code__(thread: &mut Thread, this: &Obj<Self>, code: Option<&Value>) -> PyResult<()> {
        let code = assigned::<Unit>("__code__", code)?;
        let has = this.cells().len();
        let needs = code.code.body().free_names.len();
        if has != needs {
            let name = protocol::plain_str(&this.__name__());
            raise!(
                ValueError,
                "{name}() requires a code object with {has} free vars, not {needs}"
            );
        }
        if code.code.flags & Unit::SUSPENDS != this.unit.code.flags & Unit::SUSPENDS {
            let message = "Assigning a code object of non-matching type is deprecated \
                (e.g., from a generator to a plain function)";
            Exc::DeprecationWarning.warn(thread, message)?;
        }

        // These were the old code's, and stay.
        this.name.set(this.__name__());
        this.qualname.set(this.__qualname__());
        this.doc.set(this.__doc__());
        code.settle(&this.globals, &this.builtins);
        replace_code(thread, this, code.to_ref());
        Ok(())
    }

    #[getter]
    fn __globals__(&self) -> Ref<Dict> {
        self.globals.clone()
    }

    #[getter]
    fn __builtins__(&self) -> Value {
        self.builtins.clone()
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
        self.defaults
            .set(assigned_or_none::<Tuple>("__defaults__", defaults)?);
        Ok(())
    }

    #[getter]
    fn __kwdefaults__(&self) -> Value {
        self.keyword_defaults.get()
    }

    #[setter]
    fn set___kwdefaults__(&self, defaults: Option<&Value>) -> PyResult<()> {
        self.keyword_defaults
            .set(assigned_or_none::<Dict>("__kwdefaults__", defaults)?);
        Ok(())
    }

    #[getter]
    fn __annotate__(&self) -> Value {
        self.annotate.get()
    }

    #[setter]
    fn set___annotate__(&self, thread: &Thread, annotate: Option<&Value>) -> PyResult<()> {
        let Some(annotate) = annotate else {
            raise!(TypeError, "__annotate__ cannot be deleted")
        };
        if !annotate.is_none() {
            check_annotate(thread, annotate)?;
            self.annotations.clear();
        }
        self.annotate.set(annotate.clone());
        Ok(())
    }

    #[getter]
    fn __annotations__(&self, thread: &mut Thread) -> PyResult {
        if self.annotations.is_empty() {
            let annotations = evaluate_annotations(thread, &self.annotate.get())?;
            self.annotations.set(annotations);
        }
        Ok(self.annotations.get())
    }

    #[setter]
    fn set___annotations__(&self, annotations: Option<&Value>) -> PyResult<()> {
        let annotations = assigned_or_none::<Dict>("__annotations__", annotations)?;
        self.annotations.set_or_clear(annotations.given());
        self.annotate.set(Value::NONE);
        Ok(())
    }

    #[getter]
    fn __type_params__(&self) -> Value {
        self.type_params
            .filled()
            .unwrap_or_else(|| Tuple::empty().into())
    }

    #[setter]
    fn set___type_params__(&self, parameters: Option<&Value>) -> PyResult<()> {
        self.type_params
            .set(assigned::<Tuple>("__type_params__", parameters)?.into());
        Ok(())
    }
}
