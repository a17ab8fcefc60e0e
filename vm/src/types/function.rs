//! Functions written in Python, in Rust, and bound to a receiver.

use crate::object::ClassRef;
use crate::prelude::*;
use crate::{NativeDef, Role};

#[repr(C)]
pub struct Function {
    pub unit: Ref<Unit>,
    /// A tuple of cells, or `None`.
    pub closure: Value,
    pub defaults: Slot,
    pub keyword_defaults: Slot,
    pub annotate: Slot,
    /// These are empty until they are set or asked for.
    name: Slot,
    qualname: Slot,
    doc: Slot,
    module: Slot,
    annotations: Slot,
}

#[repr(C)]
pub struct Method {
    pub function: Value,
    pub receiver: Value,
}

pub struct Native {
    pub def: &'static NativeDef,
    pub owner: Option<ClassRef>,
}

class!(Function = FUNCTION, "function", [unit, closure, defaults, keyword_defaults, annotate, name, qualname, doc, module, annotations], natives: &[Function::NATIVES], has_dict: true);
class!(Method = METHOD, "method", [function, receiver], natives: &[Method::NATIVES]);
class!(Native = NATIVE, "builtin_function_or_method", [], natives: &[Native::NATIVES]);

impl Function {
    pub fn new(unit: Ref<Unit>, [defaults, keyword_defaults, annotate, closure]: [Value; 4]) -> Ref<Self> {
        let [defaults, keyword_defaults, annotate] = [defaults, keyword_defaults, annotate].map(Slot::new);
        let (name, qualname, doc, module, annotations) = Default::default();
        Ref::allocate(
            Self::SHAPE,
            1,
            Self { unit, closure, defaults, keyword_defaults, annotate, name, qualname, doc, module, annotations },
        )
    }
}

fn set_checked<T: Payload>(slot: &Slot, value: &Value, name: &str, may_be_none: bool) -> PyResult<()> {
    if value.downcast::<T>().is_none() && !(may_be_none && value.is_none()) {
        raise!(TypeError, "{name} must be set to a {} object", T::native().name.replace("str", "string"));
    }
    slot.set(value.clone());
    Ok(())
}

#[natives]
impl Function {
    fn __get__(this: &Value, receiver: &Value, _class: Option<&Value>) -> Value {
        if receiver.is_none() { this.clone() } else { Method::bind(this.clone(), receiver.clone()) }
    }

    fn __call__(thread: &mut Thread, this: &Obj<Self>, args: &[Value], keywords: Keywords) -> PyResult {
        keywords.call(thread, &this.view(), args)
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<String> {
        Ok(format!("<function {} at {:#x}>", ops::str(thread, &this.__qualname__())?, this.address()))
    }

    #[getter]
    pub fn __name__(&self) -> Value {
        self.name.get().filled().unwrap_or_else(|| (*self.unit.code.name).into())
    }
    #[getter]
    pub fn __qualname__(&self) -> Value {
        self.qualname.get().filled().unwrap_or_else(|| (*self.unit.code.qualname).into())
    }
    #[getter]
    fn __code__(&self) -> Ref<Unit> {
        self.unit.clone()
    }
    #[getter]
    fn __globals__(&self) -> Ref<Dict> {
        self.unit.globals.clone()
    }
    #[getter]
    fn __closure__(&self) -> Value {
        self.closure.clone()
    }
    #[getter]
    fn __defaults__(&self) -> Value {
        self.defaults.get()
    }
    #[getter]
    fn __kwdefaults__(&self) -> Value {
        self.keyword_defaults.get()
    }
    #[setter]
    fn set___name__(&self, name: &Value) -> PyResult<()> {
        set_checked::<Str>(&self.name, name, "__name__", false)
    }
    #[setter]
    fn set___qualname__(&self, name: &Value) -> PyResult<()> {
        set_checked::<Str>(&self.qualname, name, "__qualname__", false)
    }
    #[setter]
    fn set___defaults__(&self, defaults: &Value) -> PyResult<()> {
        set_checked::<Tuple>(&self.defaults, defaults, "__defaults__", true)
    }
    #[getter]
    fn __annotate__(&self) -> Value {
        self.annotate.get()
    }
    #[setter]
    fn set___annotate__(&self, annotate: &Value) {
        self.annotate.set(annotate.clone())
    }
    #[setter]
    fn set___annotations__(&self, annotations: &Value) {
        self.annotations.set(annotations.clone())
    }
    #[setter]
    fn set___kwdefaults__(&self, defaults: &Value) -> PyResult<()> {
        set_checked::<Dict>(&self.keyword_defaults, defaults, "__kwdefaults__", true)
    }
    #[setter]
    fn set___doc__(&self, doc: &Value) {
        self.doc.set(doc.clone())
    }
    #[setter]
    fn set___module__(&self, module: &Value) {
        self.module.set(module.clone())
    }

    #[getter]
    fn __doc__(&self) -> Value {
        let written = || {
            if let Some(minipy_compiler::bytecode::Constant::Str(doc)) = &self.unit.code.doc {
                Some(&**doc)
            } else {
                None
            }
        };
        self.doc.get().filled().unwrap_or_else(|| written().into())
    }

    #[getter]
    fn __module__(&self, thread: &mut Thread) -> Value {
        self.module.get().filled().or_else(|| self.unit.globals.get_str(thread, intern!("__name__"))).into()
    }

    #[getter]
    fn __annotations__(&self, thread: &mut Thread) -> PyResult {
        if self.annotations.peek().is_empty() {
            self.annotations.set(evaluate_annotations(thread, self.annotate.get().given())?);
        }
        Ok(self.annotations.get())
    }
}

pub(crate) fn evaluate_annotations(thread: &mut Thread, annotate: Option<&Value>) -> PyResult {
    annotate.map_or_else(|| Ok(Dict::new().into()), |annotate| ops::call(thread, annotate, &[1i64.into()]))
}

impl Method {
    pub fn bind(function: Value, receiver: Value) -> Value {
        Ref::new(Self { function, receiver }).into()
    }
}

#[natives]
impl Method {
    fn __new__(_class: Subclass<Self>, function: &Value, receiver: &Value) -> Value {
        Self::bind(function.clone(), receiver.clone())
    }
    #[getter]
    fn __func__(&self) -> Value {
        self.function.clone()
    }
    #[getter]
    fn __self__(&self) -> Value {
        self.receiver.clone()
    }
    #[getter]
    fn __doc__(&self, thread: &mut Thread) -> PyResult {
        ops::get_attr(thread, &self.function, intern!("__doc__"))
    }

    fn __getattr__(&self, thread: &mut Thread, name: &str) -> PyResult {
        ops::get_attr(thread, &self.function, Str::intern(name))
    }

    fn __call__(thread: &mut Thread, this: &Obj<Self>, args: &[Value], keywords: Keywords) -> PyResult {
        keywords.call(thread, &this.view(), args)
    }

    fn __eq__(&self, other: &Value) -> bool {
        other
            .exact::<Self>()
            .is_some_and(|other| other.function.is(&self.function) && other.receiver.is(&self.receiver))
    }

    fn __hash__(&self) -> i64 {
        ((self.function.bits() ^ self.receiver.bits()) >> 4) as i64
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        if let Some(native) = self.function.exact::<Native>() {
            return Ok(format!(
                "<built-in method {} of {} object at {:#x}>",
                native.def.name,
                self.receiver.type_name(),
                self.receiver.bits()
            ));
        }
        let name = ops::get_attr(thread, &self.function, intern!("__qualname__"))?;
        Ok(format!("<bound method {} of {}>", ops::str(thread, &name)?, ops::repr(thread, &self.receiver)?))
    }
}

impl Native {
    pub fn new(def: &'static NativeDef, owner: Option<ClassRef>) -> Ref<Self> {
        Ref::new(Self { def, owner })
    }

    /// Whether it binds to an instance, as a function does.
    pub fn is_method(&self) -> bool {
        self.owner.is_some() && self.def.role == Role::Plain
    }
}

#[natives]
impl Native {
    #[getter]
    fn __name__(&self) -> &'static str {
        self.def.name
    }

    #[getter]
    fn __qualname__(&self) -> String {
        self.owner.map_or(self.def.name.into(), |owner| format!("{}.{}", owner.name(), self.def.name))
    }

    fn __call__(&self, thread: &mut Thread, args: &[Value], keywords: Keywords) -> PyResult {
        keywords.call(thread, &Self::new(self.def, self.owner).into(), args)
    }

    fn __repr__(&self) -> String {
        match self.owner {
            Some(owner) => format!("<method '{}' of '{}' objects>", self.def.name, owner.name()),
            None => format!("<built-in function {}>", self.def.name),
        }
    }
}
