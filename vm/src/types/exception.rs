//! Exception objects and tracebacks.

use std::cell::Cell;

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
    pub frame: Ref<FrameObject>,
    pub index: usize,
    /// Unless a program has given one, the line is that of the instruction.
    pub line: Option<i64>,
    pub next: Slot,
}

class!(Exception, "BaseException", [args, traceback, context, cause], natives: &[Exception::NATIVES], subclassable: true, has_dict: true, weakly_referable: false);
class!(Traceback, "traceback", [frame, next], natives: &[Traceback::NATIVES]);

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
}

impl Obj<Exception> {
    /// The value of a `StopIteration`; of others, the first argument.
    pub fn carried(&self) -> Value {
        let assigned = self
            .view()
            .is_instance(Exc::StopIteration.class())
            .then(|| self.attribute_slots()[0].get().filled());
        assigned
            .flatten()
            .or_else(|| self.args().first().cloned())
            .into()
    }
}

fn set_link(slot: &Slot, value: &Value, name: &str) -> PyResult<()> {
    if !value.is_none() && value.downcast::<Exception>().is_none() {
        raise!(
            TypeError,
            "exception {name} must be None or derive from BaseException"
        );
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
    fn __reduce__(thread: &mut Thread, this: &Obj<Self>) -> Ref<Tuple> {
        let state = this.view().attribute_dict(thread);
        let count = 2 + usize::from(state.length(thread) > 0);
        Tuple::new(
            [this.view().class().into(), this.args().into(), state.into()]
                .into_iter()
                .take(count),
        )
    }

    fn __setstate__(thread: &mut Thread, this: &Value, state: Maybe<&Dict>) -> PyResult<()> {
        let items = state
            .map(|state| state.snapshot(thread))
            .unwrap_or_default();
        items.into_iter().try_for_each(|(name, value)| {
            protocol::set_attr(thread, this, protocol::attribute_name(&name)?, Some(value))
        })
    }

    #[leaf]
    pub fn __init__(&self, args: &[Value]) {
        self.args.set(Tuple::new(args.iter().cloned()).into())
    }

    pub fn __str__(&self, thread: &mut Thread) -> PyResult<Ref<Str>> {
        match self.args().items() {
            [] => Ok(Str::new("")),
            [only] => protocol::str(thread, only),
            _ => protocol::str(thread, &self.args.get()),
        }
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        Ok(text!(
            "{}({})",
            this.view().class().name(),
            protocol::join_reprs(thread, &this.args())?
        ))
    }

    fn with_traceback(this: &Obj<Self>, traceback: &Value) -> PyResult {
        this.set___traceback__(traceback).map(|()| this.into())
    }

    fn add_note(thread: &mut Thread, this: &Value, note: &Obj<Str>) -> PyResult<()> {
        let notes = protocol::find_attr(thread, this, intern!("__notes__"))?
            .unwrap_or_else(|| Vec::<Value>::new().into());
        if notes.downcast::<List>().is_none() {
            raise!(TypeError, "Cannot add note: __notes__ is not a list");
        }
        protocol::call_method(thread, &notes, intern!("append"), &[note.into()])?;
        protocol::set_attr(thread, this, intern!("__notes__"), Some(notes))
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
        protocol::collect(thread, args).map(|args| self.args.set(Tuple::new(args).into()))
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

#[natives]
impl Traceback {
    #[named]
    fn __new__(
        class: Subclass<Self>,
        tb_next: &Value,
        tb_frame: &Obj<FrameObject>,
        tb_lasti: i64,
        tb_lineno: i64,
    ) -> PyResult<Ref<Self>> {
        let (frame, index) = (tb_frame.to_ref(), tb_lasti.max(0) as usize / 2);
        let traceback = class.make(Self {
            frame,
            index,
            line: Some(tb_lineno),
            next: Slot::new(()),
        });
        Self::set_tb_next(&traceback, tb_next).map(|()| traceback)
    }

    #[getter]
    fn tb_frame(&self) -> Ref<FrameObject> {
        self.frame.clone()
    }

    #[getter]
    fn tb_next(&self) -> Value {
        self.next.get()
    }

    #[setter]
    fn set_tb_next(this: &Obj<Self>, next: &Value) -> PyResult<()> {
        if !next.is_none() && next.downcast::<Self>().is_none() {
            raise!(
                TypeError,
                "expected traceback object or None, got '{}'",
                next.type_name()
            );
        } else if std::iter::successors(next.to_ref::<Self>(), |entry| entry.next.get().to_ref())
            .any(|entry| entry.is(this))
        {
            raise!(ValueError, "traceback loop detected");
        }
        this.next.set(next.clone());
        Ok(())
    }

    /// The library takes an instruction to be two bytes.
    #[getter]
    fn tb_lasti(&self) -> usize {
        2 * self.index
    }

    #[getter]
    pub fn tb_lineno(&self) -> i64 {
        self.line
            .unwrap_or_else(|| self.frame.function.unit.line(self.index))
    }
}
