//! Frame objects, which are made on demand, and the view of a frame's variables.

use std::cell::{Cell, OnceCell, RefCell};

use minipy_compiler::bytecode::CodeFlags;

use crate::interp::tracing::Progress;
use crate::interp::{Frame, State};
use crate::prelude::*;

/// A frame owns its object. When the frame ends, the object takes over its variables.
pub struct FrameObject {
    pub function: Ref<Function>,
    live: Cell<Option<Frame>>,
    /// These three are for after the frame has ended.
    index: Cell<usize>,
    variables: RefCell<Vec<Value>>,
    caller: Slot,
    /// A class body's namespace, or the names that a program has added to a function's variables.
    namespace: Slot,
    pub(crate) tracer: Slot,
    progress: OnceCell<Box<Progress>>,
}

pub struct FrameLocals(Ref<FrameObject>);

class!(FrameObject, "frame", [function, variables, caller, namespace, tracer], natives: &[FrameObject::NATIVES]);
class!(FrameLocals, "FrameLocalsProxy", [0], hashable: false, natives: &[FrameLocals::NATIVES, in_python!(
    "objects", "Locals",
    Plain: __getitem__ __contains__ __iter__ __reversed__ __len__ __eq__ __or__ __ror__ __repr__ get keys values items update
        setdefault pop __delitem__
)]);

impl FrameObject {
    pub fn of(frame: Frame) -> Ref<Self> {
        frame.object.get().to_ref().unwrap_or_else(|| {
            let (index, variables, caller) = (Cell::new(0), RefCell::default(), Slot::new(()));
            let namespace = Slot::new(if frame.unit().is_function() {
                Value::EMPTY
            } else {
                frame.namespace.get()
            });
            let (function, live, tracer) = (
                frame.function.clone(),
                Cell::new(Some(frame)),
                Slot::new(()),
            );
            let progress = OnceCell::new();
            let object = Ref::new(Self {
                function,
                live,
                index,
                variables,
                caller,
                namespace,
                tracer,
                progress,
            });
            frame.object.set(object.to_value());
            object
        })
    }

    pub(crate) fn progress(&self) -> &Progress {
        self.progress.get_or_init(Box::default)
    }

    /// Call as a frame ends. Its variables are kept if anything else refers to its object.
    #[inline]
    pub(crate) fn outlive(frame: Frame) {
        let owned = frame.object.take();
        let is_shared = owned.header().is_some_and(|header| header.count.get() > 1);
        if let Some(object) = owned.downcast::<Self>().filter(|_| is_shared) {
            object.detach(frame);
            let count = frame.unit().code.body().locals.len();
            object
                .variables
                .replace(frame.registers()[..count].iter().map(Slot::take).collect());
            object.caller.set(Self::caller_of(frame).into());
        }
    }

    /// Touches no value, so the collector may call it on garbage.
    pub(crate) fn detach(&self, frame: Frame) {
        self.live.set(None);
        self.index.set(frame.index());
    }

    fn caller_of(frame: Frame) -> Option<Ref<Self>> {
        let first = frame
            .caller()
            .filter(|_| frame.state.get() == State::Running);
        std::iter::successors(first, |frame| frame.caller())
            .find(|frame| !frame.unit().is_hidden)
            .map(Self::of)
    }

    fn variable(&self, reg: usize) -> Value {
        match self.live.get() {
            Some(frame) => frame.registers()[reg].get(),
            None => self
                .variables
                .borrow()
                .get(reg)
                .cloned()
                .unwrap_or(Value::EMPTY),
        }
    }

    fn index(&self) -> usize {
        self.live.get().map_or(self.index.get(), Frame::index)
    }
}

fn switch(value: Option<&Value>) -> PyResult<bool> {
    value
        .and_then(Value::as_bool)
        .ok_or_else(|| Exc::TypeError.error("attribute value type must be bool"))
}

#[natives]
impl FrameObject {
    #[getter]
    fn f_code(&self) -> Ref<Unit> {
        self.function.unit.clone()
    }

    #[getter]
    fn f_globals(&self) -> Ref<Dict> {
        self.function.unit.globals.clone()
    }

    #[getter]
    fn f_builtins(&self) -> Ref<Dict> {
        self.function.unit.builtins.clone()
    }

    #[getter]
    #[frames]
    fn f_back(&self) -> Value {
        self.live
            .get()
            .map_or_else(|| self.caller.get(), |frame| Self::caller_of(frame).into())
    }

    #[getter]
    fn f_locals(this: &Obj<Self>) -> Value {
        match this.function.unit.code.flags.contains(CodeFlags::OPTIMIZED) {
            true => Ref::new(FrameLocals(this.to_ref())).into(),
            false => this
                .namespace
                .get()
                .filled()
                .unwrap_or_else(|| this.f_globals().into()),
        }
    }

    #[getter]
    #[frames]
    fn f_lasti(&self) -> usize {
        2 * self.index()
    }

    #[getter]
    #[frames]
    fn f_lineno(&self) -> i64 {
        let shown = self
            .progress
            .get()
            .and_then(|progress| progress.shown_line());
        shown.unwrap_or_else(|| self.function.unit.line(self.index()))
    }

    #[setter]
    fn set_f_lineno(&self, _line: Option<&Value>) -> PyResult<()> {
        raise!(ValueError, "minipy cannot jump to another line")
    }

    #[getter]
    fn f_trace_lines(&self) -> bool {
        !self.progress().hides_lines.get()
    }

    #[setter]
    fn set_f_trace_lines(&self, is_on: Option<&Value>) -> PyResult<()> {
        switch(is_on).map(|is_on| self.progress().hides_lines.set(!is_on))
    }

    #[getter]
    fn f_trace_opcodes(&self) -> bool {
        self.progress().shows_opcodes.get()
    }

    #[setter]
    fn set_f_trace_opcodes(&self, is_on: Option<&Value>) -> PyResult<()> {
        switch(is_on).map(|is_on| self.progress().shows_opcodes.set(is_on))
    }

    #[getter]
    fn f_trace(&self) -> Value {
        self.tracer.get()
    }

    #[setter]
    fn set_f_trace(&self, tracer: Option<&Value>) {
        self.tracer.set(tracer.cloned().into());
    }

    fn clear(&self) -> PyResult<()> {
        match self.live.get().map(|frame| frame.state.get()) {
            Some(State::Running) => raise!(RuntimeError, "cannot clear an executing frame"),
            Some(State::Suspended) => raise!(RuntimeError, "cannot clear a suspended frame"),
            _ => {
                self.variables.take();
                Ok(())
            }
        }
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let (unit, file) = (
            &this.function.unit,
            protocol::repr(thread, this.function.unit.filename.as_value())?,
        );
        Ok(text!(
            "<frame at {:#x}, file {file}, line {}, code {}>",
            this.address(),
            this.f_lineno(),
            unit.code.name
        ))
    }
}

#[natives]
impl FrameLocals {
    fn copy(&self, thread: &mut Thread) -> PyResult<Ref<Dict>> {
        let dict = self
            .0
            .function
            .named_variables(thread, |reg| self.0.variable(reg));
        self.0
            .namespace
            .get()
            .filled()
            .map(|added| dict.merge(thread, &added))
            .transpose()
            .map(|_| dict)
    }

    /// The names that are not variables of the function.
    fn _added(&self) -> Value {
        if self.0.namespace.peek().is_empty() {
            self.0.namespace.set(Dict::new().into());
        }
        self.0.namespace.get()
    }

    fn __setitem__(&self, thread: &mut Thread, name: &Value, value: &Value) -> PyResult<()> {
        let (function, text) = (&self.0.function, protocol::plain_str(name));
        let body = function.unit.code.body();
        let own = body
            .locals
            .iter()
            .position(|local| *local.name == text && !local.is_hidden);
        let free = || {
            function
                .closure
                .downcast::<Tuple>()?
                .get(body.free_names.iter().position(|name| **name == text)?)
                .cloned()
        };
        let cell = own.map_or_else(free, |reg| {
            body.locals[reg].is_cell.then(|| self.0.variable(reg))
        });
        match (
            cell.as_ref().and_then(Value::exact::<CellObject>),
            own,
            self.0.live.get(),
        ) {
            (Some(cell), ..) => cell.0.set(value.clone()),
            (_, Some(reg), Some(frame)) => frame.registers()[reg].set(value.clone()),
            (_, Some(reg), None) => self
                .0
                .variables
                .borrow_mut()
                .get_mut(reg)
                .into_iter()
                .for_each(|slot| *slot = value.clone()),
            (_, None, _) => protocol::set_item(thread, &self._added(), name, Some(value.clone()))?,
        }
        Ok(())
    }
}
