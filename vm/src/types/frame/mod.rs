//! Frame objects, which are made on demand, and the view of a frame's variables.

#![forbid(unsafe_code)]

mod locals;
mod variables;

use std::cell::{Cell, OnceCell};

use self::locals::FrameLocals;
pub(crate) use self::variables::Variables;
use crate::prelude::*;
use crate::seams::interpreter::{Frame, Progress, State, jump_to_line};

/// A frame owns its object. When the frame ends, the object takes over its variables.
pub struct FrameObject {
    pub function: Ref<Function>,
    /// The frame clears this before it goes.
    live: Cell<Option<Frame>>,
    /// While the frame runs, that of the instruction that last raised. Afterwards, that of its last.
    pub(crate) index: Cell<usize>,
    /// These three are for after the frame has ended.
    variables: OnceCell<Box<[Slot]>>,
    caller: Slot,
    is_cleared: Cell<bool>,
    /// A class body's namespace, or the names that a program has added to a function's variables.
    namespace: Slot,
    /// The `cr_origin` of a coroutine.
    pub(super) origin: Slot,
    pub(crate) tracer: Slot,
    progress: OnceCell<Box<Progress>>,
}

class!(FrameObject, "frame", [function, variables, caller, namespace, origin, tracer, progress], natives: &[FrameObject::NATIVES]);

impl FrameObject {
    /// Within the payload.
    pub const INDEX_OFFSET: usize = std::mem::offset_of!(Self, index);

    #[inline]
    pub fn of(frame: Frame) -> Ref<Self> {
        frame
            .object
            .to_ref()
            .unwrap_or_else(|| Self::make_for(frame))
    }

    fn make_for(frame: Frame) -> Ref<Self> {
        let has_namespace = !frame.unit().is_function();
        let object = Ref::new(Self {
            live: Cell::new(Some(frame)),
            namespace: Slot::holding(frame.namespace.filled().filter(|_| has_namespace)),
            ..Self::blank(frame.function.clone())
        });
        frame.object.set(object.to_value());
        object
    }

    /// For a call that ended at the instruction with this index, and never had a real frame.
    pub(crate) fn ended(
        function: Ref<Function>,
        index: usize,
        locals: impl Iterator<Item = Value>,
        caller: Ref<Self>,
    ) -> Ref<Self> {
        Ref::new(Self {
            index: Cell::new(index),
            variables: OnceCell::from(locals.map(Slot::new).collect::<Box<_>>()),
            caller: Slot::new(caller),
            ..Self::blank(function)
        })
    }

    fn blank(function: Ref<Function>) -> Self {
        Self {
            function,
            live: Cell::new(None),
            index: Cell::new(0),
            variables: OnceCell::new(),
            caller: Slot::new(()),
            is_cleared: Cell::new(false),
            namespace: Slot::default(),
            origin: Slot::default(),
            tracer: Slot::new(()),
            progress: OnceCell::new(),
        }
    }

    /// Its frame, unless that has ended.
    pub(crate) fn live_frame(&self) -> Option<Frame> {
        self.live.get()
    }

    pub(crate) fn progress(&self) -> &Progress {
        self.progress.get_or_init(Box::default)
    }

    /// Call as a frame ends. Its variables are kept if anything else refers to its object.
    #[inline]
    pub(crate) fn outlive(frame: Frame) {
        let object = frame.object.take();
        if object.reference_count() > Some(1)
            && let Some(object) = object.downcast::<Self>()
        {
            object.take_over(frame);
        }
    }

    fn take_over(&self, frame: Frame) {
        self.detach(frame);
        let locals = frame.locals_registers().iter();
        self.variables
            .get_or_init(|| locals.map(|local| Slot::new(local.take())).collect());
        // A generator has no caller of its own.
        if !frame.unit().suspends() {
            self.caller.set(Self::caller_of(frame).into());
        }
    }

    /// Touches no value, so the collector may call it on garbage.
    pub(crate) fn detach(&self, frame: Frame) {
        self.live.set(None);
        self.index.set(frame.index());
    }

    fn caller_of(frame: Frame) -> Option<Ref<Self>> {
        if frame.state.get() != State::Running {
            return None;
        }
        let mut callers = frame.and_callers().skip(1);
        callers.find(|frame| !frame.unit().is_hidden).map(Self::of)
    }

    /// `look` must not run Python code, which could end the frame.
    fn with_variables<R>(&self, look: impl FnOnce(Variables) -> R) -> R {
        let live = self.live.get();
        let registers = match &live {
            Some(frame) => frame.locals_registers(),
            None => self.variables.get().map_or(&[][..], |kept| kept),
        };
        let cells = if self.is_cleared.get() {
            &[]
        } else {
            self.function.cells()
        };
        look(Variables::new(&self.function.unit, registers, cells))
    }

    fn index(&self) -> usize {
        self.live.get().map_or(self.index.get(), Frame::index)
    }

    fn owner(&self) -> Option<Value> {
        self.live.get()?.owner()
    }

    /// The entries of a function's `f_locals` that are not its variables.
    pub(crate) fn added_names(&self) -> Option<Ref<Dict>> {
        let is_function = self.function.unit.is_function();
        self.namespace.to_ref().filter(|_| is_function)
    }
}

fn switch(value: Option<&Value>) -> PyResult<bool> {
    let truth = value.and_then(Value::as_bool);
    truth.ok_or_else(|| Exc::TypeError.error("attribute value type must be bool"))
}

#[natives]
impl FrameObject {
    #[getter]
    fn f_code(&self) -> Ref<Unit> {
        self.function.unit.clone()
    }

    #[getter]
    fn f_globals(&self) -> Ref<Dict> {
        self.function.globals.clone()
    }

    #[getter]
    fn f_builtins(&self) -> Value {
        self.function.builtins.clone()
    }

    #[getter]
    #[frames]
    fn f_back(&self) -> Value {
        match self.live.get() {
            Some(frame) => Self::caller_of(frame).into(),
            None => self.caller.get(),
        }
    }

    #[getter]
    #[frames]
    fn f_generator(&self) -> Option<Value> {
        self.owner()
    }

    #[getter]
    #[frames]
    fn f_locals(this: &Obj<Self>) -> Value {
        if this.function.unit.is_function()
            || this.with_variables(|variables| variables.is_in_comprehension())
        {
            return Ref::new(FrameLocals(this.to_ref())).into();
        }
        this.namespace
            .filled()
            .unwrap_or_else(|| this.f_globals().into())
    }

    #[getter]
    #[frames]
    pub(crate) fn f_lasti(&self) -> usize {
        let unit = &self.function.unit;
        match self.progress.get() {
            Some(progress) => progress.offset(unit, self.index()),
            None => unit.offset_of(self.index()),
        }
    }

    #[getter]
    #[frames]
    pub fn f_lineno(&self) -> i64 {
        let shown = self
            .progress
            .get()
            .and_then(|progress| progress.shown_line());
        shown.unwrap_or_else(|| self.function.unit.line(self.index()))
    }

    #[setter]
    fn set_f_lineno(&self, thread: &mut Thread, line: Option<&Value>) -> PyResult<()> {
        let Some(line) = line else {
            raise!(AttributeError, "cannot delete attribute")
        };
        if !line.class().is(Int::class()) {
            raise!(ValueError, "lineno must be an integer");
        }
        match line.as_i64().filter(|&line| i32::try_from(line).is_ok()) {
            Some(line) => jump_to_line(thread, self, line),
            None => raise!(ValueError, "lineno out of range"),
        }
    }

    #[getter]
    fn f_trace_lines(&self) -> bool {
        !self.progress().hides_lines.get()
    }

    #[setter]
    fn set_f_trace_lines(&self, is_on: Option<&Value>) -> PyResult<()> {
        self.progress().hides_lines.set(!switch(is_on)?);
        Ok(())
    }

    #[getter]
    fn f_trace_opcodes(&self) -> bool {
        self.progress().shows_opcodes.get()
    }

    #[setter]
    fn set_f_trace_opcodes(&self, is_on: Option<&Value>) -> PyResult<()> {
        self.progress().shows_opcodes.set(switch(is_on)?);
        Ok(())
    }

    #[getter]
    fn f_trace(&self) -> Value {
        self.tracer.get()
    }

    #[setter]
    fn set_f_trace(&self, tracer: Option<&Value>) {
        self.tracer.set(tracer.cloned().into());
    }

    /// Drop the references to the variables of a frame that is not in use.
    fn clear(&self, thread: &mut Thread) -> PyResult<()> {
        match self.live.get().map(|frame| frame.state.get()) {
            Some(State::Running) => raise!(RuntimeError, "cannot clear an executing frame"),
            Some(State::Suspended) => raise!(RuntimeError, "cannot clear a suspended frame"),
            _ => {}
        }
        if let Some(generator) = self.owner().as_ref().and_then(Value::downcast) {
            Generator::finalize(thread, generator);
        }
        for variable in self.variables.get().into_iter().flatten() {
            variable.clear();
        }
        if self.function.unit.is_function() {
            self.namespace.clear();
        }
        self.is_cleared.set(true);
        self.tracer.set(Value::NONE);
        Ok(())
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let unit = this.f_code();
        let file = protocol::repr(thread, unit.filename.as_value())?;
        Ok(text!(
            "<frame at {:#x}, file {file}, line {}, code {}>",
            this.address(),
            this.f_lineno(),
            unit.code.name
        ))
    }
}
