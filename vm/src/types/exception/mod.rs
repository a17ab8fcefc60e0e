//! Exception objects, and tracebacks.

#![forbid(unsafe_code)]

mod details;
mod group;
mod os_error;
mod sketch;
mod traceback;

use std::cell::Cell;

pub(crate) use details::exception_details;
pub use sketch::Sketch;
pub use traceback::Traceback;

use crate::prelude::*;

pub struct Exception {
    pub args: Slot,
    /// It may hold a [`Sketch`], so read it through `__traceback__`.
    pub traceback: Slot,
    pub context: Slot,
    pub cause: Slot,
    pub suppress_context: Cell<bool>,
}

class!(Exception, "BaseException", [args, traceback, context, cause], natives: &[Exception::NATIVES],
    subclassable: true, has_dict: true, weakly_referable: false);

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

    /// Whether the value is a class that can be raised.
    pub fn is_class(value: &Value) -> bool {
        let class = value.downcast::<Class>();
        class.is_some_and(|class| class.is_subclass(Self::class()))
    }

    /// The exception that `raise value` means. `role` is what an error calls such values.
    pub(crate) fn instantiate(
        thread: &mut Thread,
        value: &Value,
        role: &str,
    ) -> PyResult<Ref<Self>> {
        if let Some(instance) = value.to_ref() {
            return Ok(instance);
        }
        if !Self::is_class(value) {
            raise!(TypeError, "{role} must derive from BaseException");
        }
        let made = protocol::call(thread, value, &[])?;
        if let Some(instance) = made.to_ref() {
            return Ok(instance);
        }
        let other = protocol::repr(thread, &made.class().view())?;
        Err(Self::not_an_instance(thread, value, other.as_text()))
    }

    /// For an exception class that, when called, gave an instance of `other`.
    pub(crate) fn not_an_instance(thread: &mut Thread, class: &Value, other: &Text) -> PyErr {
        match protocol::repr(thread, class) {
            Ok(class) => Exc::TypeError.error(text!(
                "calling {class} should have returned an instance of BaseException, not {other}"
            )),
            Err(failure) => failure,
        }
    }
}

impl Obj<Exception> {
    /// The value of a `StopIteration`; of others, the first argument.
    pub fn carried(&self) -> Value {
        if self.view().is_instance(Exc::StopIteration.class())
            && let Some(assigned) = self.attribute_slots()[0].filled()
        {
            return assigned;
        }
        self.args().first().cloned().into()
    }

    /// One of the attributes that its built-in classes declare.
    pub(crate) fn member(&self, name: &str) -> Option<&Slot> {
        self.view().class().mro().iter().find_map(|class| {
            let position = class.members.iter().position(|member| *member == name)?;
            let first = class.slot_count - class.members.len();
            self.attribute_slots().get(first + position)
        })
    }

    /// What `__reduce__` gives for these arguments and attributes.
    fn reduction(&self, thread: &Thread, args: Ref<Tuple>, state: Ref<Dict>) -> Value {
        let class = self.own_class();
        if state.length(thread) == 0 {
            (class, args).into()
        } else {
            (class, args, state).into()
        }
    }
}

impl PyErr {
    /// Adds a line to show after the message. Gives the error of doing that, if there is one.
    pub fn with_note(self, thread: &mut Thread, note: TextBuf) -> Self {
        match Exception::add_note(thread, self.0.as_value(), &Str::new(note)) {
            Ok(()) => self,
            Err(error) => error.after::<()>(Err(self)),
        }
    }
}

fn check_link(value: &Value, name: &str) -> PyResult<()> {
    if !value.is_none() && !value.is_a::<Exception>() {
        raise!(
            TypeError,
            "exception {name} must be None or derive from BaseException"
        );
    }
    Ok(())
}

#[natives]
impl Exception {
    /// What all exceptions derive from.
    #[leaf]
    fn __new__(class: Subclass<Self>, args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::new(Tuple::new(args.iter().cloned())))
    }

    #[leaf]
    #[id(ExceptionInit)]
    fn __init__(this: &Obj<Self>, args: &[Value], keywords: Keywords) -> PyResult<()> {
        if !keywords.is_empty() {
            raise!(
                TypeError,
                "{}() takes no keyword arguments",
                this.view().type_name()
            );
        }
        this.store_args(args);
        Ok(())
    }

    fn __reduce__(thread: &mut Thread, this: &Obj<Self>) -> Value {
        let state = this.view().attribute_dict(thread);
        this.reduction(thread, this.args(), state)
    }

    fn __setstate__(thread: &mut Thread, this: &Obj<Self>, state: Maybe<&Value>) -> PyResult<()> {
        let Some(state) = state else {
            return Ok(());
        };
        let Some(state) = state.downcast::<Dict>() else {
            raise!(TypeError, "state is not a dictionary");
        };
        for (name, value) in state.snapshot(thread) {
            let name = &*protocol::attribute_name(&name)?;
            protocol::set_attr(thread, &this.view(), name, Some(value))?;
        }
        Ok(())
    }

    pub fn __str__(&self, thread: &mut Thread) -> PyResult<Ref<Str>> {
        let args = self.args();
        match args.items() {
            [] => Ok(Str::new("")),
            [only] => protocol::str(thread, only),
            _ => protocol::str(thread, args.as_value()),
        }
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let name = this.own_class().name();
        let args = this.args();
        Ok(match args.items() {
            [only] => text!("{name}({})", protocol::repr(thread, only)?),
            _ => text!("{name}{}", protocol::repr(thread, args.as_value())?),
        })
    }

    /// Set the traceback, and return the exception.
    fn with_traceback(this: &Obj<Self>, traceback: &Value) -> PyResult {
        this.set___traceback__(traceback)?;
        Ok(this.into())
    }

    /// Add a line to show after the exception's message.
    fn add_note(thread: &mut Thread, this: &Value, note: &Obj<Str>) -> PyResult<()> {
        let Some(notes) = protocol::find_attr(thread, this, intern!("__notes__"))? else {
            let notes = Value::from(vec![note.to_value()]);
            return protocol::set_attr(thread, this, intern!("__notes__"), Some(notes));
        };
        let Some(notes) = notes.downcast::<List>() else {
            raise!(TypeError, "Cannot add note: __notes__ is not a list");
        };
        notes.push(thread, note.into())
    }

    #[getter]
    #[id(ExceptionArgs)]
    pub fn args(&self) -> Ref<Tuple> {
        self.args.to_ref().expect("only tuples are stored")
    }

    #[setter]
    fn set_args(&self, thread: &mut Thread, args: &Value) -> PyResult<()> {
        self.store_args(&protocol::collect(thread, args)?);
        Ok(())
    }

    #[getter]
    pub fn __traceback__(&self) -> Value {
        self.complete_traceback(None);
        self.traceback.get()
    }

    #[setter]
    fn set___traceback__(&self, traceback: &Value) -> PyResult<()> {
        if !traceback.is_none() && !traceback.is_a::<Traceback>() {
            raise!(TypeError, "__traceback__ must be a traceback or None");
        }
        self.traceback.set(traceback.clone());
        Ok(())
    }

    #[getter]
    fn __context__(&self) -> Value {
        self.context.get()
    }

    #[setter]
    fn set___context__(&self, context: &Value) -> PyResult<()> {
        check_link(context, "context")?;
        self.context.set(context.clone());
        Ok(())
    }

    #[getter]
    fn __cause__(&self) -> Value {
        self.cause.get()
    }

    #[setter]
    pub fn set___cause__(&self, cause: &Value) -> PyResult<()> {
        check_link(cause, "cause")?;
        self.suppress_context.set(true);
        self.cause.set(cause.clone());
        Ok(())
    }

    #[getter]
    fn __suppress_context__(&self) -> bool {
        self.suppress_context.get()
    }

    #[setter]
    fn set___suppress_context__(&self, suppress: &Value) -> PyResult<()> {
        let Some(suppress) = suppress.as_bool() else {
            raise!(TypeError, "attribute value type must be bool");
        };
        self.suppress_context.set(suppress);
        Ok(())
    }
}

impl Exception {
    pub fn store_args(&self, args: &[Value]) {
        self.args.set(Tuple::new(args.iter().cloned()).into());
    }
}
