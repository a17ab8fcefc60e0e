//! Exception objects and tracebacks.

use std::cell::Cell;

use crate::NativeDef;
use crate::prelude::*;

pub struct Exception {
    args: Slot,
    pub traceback: Slot,
    pub context: Slot,
    pub cause: Slot,
    pub suppress_context: Cell<bool>,
}

/// A frame that the exception passed through, and then the one that it called.
pub struct Traceback {
    pub unit: Ref<Unit>,
    pub index: usize,
    pub next: Value,
}

class!(Exception, "BaseException", [args, traceback, context, cause], natives: &[Exception::NATIVES], subclassable: true, has_dict: true);
class!(Traceback, "traceback", [unit, next], natives: &[Traceback::NATIVES]);

impl Exception {
    pub fn new(args: Ref<Tuple>) -> Self {
        Self {
            args: Slot::new(args),
            traceback: Slot::new(()),
            context: Slot::new(()),
            cause: Slot::new(()),
            suppress_context: Cell::new(false),
        }
    }

    pub(crate) fn natives_of(class: Exc) -> &'static [&'static [NativeDef]] {
        match class {
            Exc::KeyError => &[KeyError::NATIVES],
            Exc::StopIteration | Exc::SystemExit => &[Carrier::NATIVES],
            _ => &[],
        }
    }

    /// The first argument, which is a generator's result or an exit status.
    pub fn carried(&self) -> Value {
        self.args().first().cloned().into()
    }
}

fn set_link(slot: &Slot, value: &Value, name: &str) -> PyResult<()> {
    if !value.is_none() && value.downcast::<Exception>().is_none() {
        raise!(TypeError, "exception {name} must be None or derive from BaseException");
    }
    slot.set(value.clone());
    Ok(())
}

#[natives]
impl Exception {
    #[leaf]
    fn __new__(class: Subclass<Self>, args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::new(Tuple::new(args.iter().cloned())))
    }
    fn __init__(&self, args: &[Value]) {
        self.args.set(Tuple::new(args.iter().cloned()).into())
    }

    fn __str__(&self, thread: &mut Thread) -> PyResult<Ref<Str>> {
        match self.args().items() {
            [] => Ok(Str::new("")),
            [only] => ops::str(thread, only),
            _ => ops::str(thread, &self.args.get()),
        }
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<String> {
        Ok(format!("{}({})", this.view().type_name(), ops::join_reprs(thread, &this.args())?))
    }

    fn with_traceback(this: &Obj<Self>, traceback: &Value) -> PyResult {
        this.set___traceback__(traceback).map(|()| this.into())
    }

    fn add_note(thread: &mut Thread, this: &Value, note: &Obj<Str>) -> PyResult<()> {
        let notes = ops::find_attr(thread, this, intern!("__notes__"))?.unwrap_or_else(|| Vec::<Value>::new().into());
        ops::call_method(thread, &notes, intern!("append"), &[note.into()])?;
        ops::set_attr(thread, this, intern!("__notes__"), Some(notes))
    }

    #[getter]
    pub fn args(&self) -> Ref<Tuple> {
        self.args.peek().to_ref().expect("only tuples are stored")
    }
    #[getter]
    fn __traceback__(&self) -> Value {
        self.traceback.get()
    }
    #[getter]
    fn __context__(&self) -> Value {
        self.context.get()
    }
    #[getter]
    fn __cause__(&self) -> Value {
        self.cause.get()
    }
    #[getter]
    fn __suppress_context__(&self) -> bool {
        self.suppress_context.get()
    }
    #[setter]
    fn set_args(&self, thread: &mut Thread, args: &Value) -> PyResult<()> {
        ops::collect(thread, args).map(|args| self.args.set(Tuple::new(args).into()))
    }
    #[setter]
    fn set___context__(&self, context: &Value) -> PyResult<()> {
        set_link(&self.context, context, "context")
    }
    #[setter]
    fn set___suppress_context__(&self, suppress: bool) {
        self.suppress_context.set(suppress)
    }

    #[setter]
    pub fn set___cause__(&self, cause: &Value) -> PyResult<()> {
        self.suppress_context.set(true);
        set_link(&self.cause, cause, "cause")
    }

    #[setter]
    fn set___traceback__(&self, traceback: &Value) -> PyResult<()> {
        if !traceback.is_none() && traceback.downcast::<Traceback>().is_none() {
            raise!(TypeError, "__traceback__ must be a traceback or None");
        }
        self.traceback.set(traceback.clone());
        Ok(())
    }
}

struct KeyError;

#[natives]
impl KeyError {
    fn __str__(thread: &mut Thread, this: &Exception) -> PyResult<Ref<Str>> {
        if let [key] = this.args().items() { ops::repr(thread, key) } else { this.__str__(thread) }
    }
}

struct Carrier;

#[natives]
impl Carrier {
    #[getter]
    fn value(this: &Exception) -> Value {
        this.carried()
    }
    #[getter]
    fn code(this: &Exception) -> Value {
        this.carried()
    }
}

#[natives]
impl Traceback {
    #[getter]
    fn tb_frame(&self) -> Ref<FrameObject> {
        FrameObject::finished(self.unit.clone(), self.index)
    }
    #[getter]
    fn tb_next(&self) -> Value {
        self.next.clone()
    }
    #[getter]
    pub fn tb_lineno(&self) -> i64 {
        self.unit.code.body().position(self.index).line.into()
    }
}
