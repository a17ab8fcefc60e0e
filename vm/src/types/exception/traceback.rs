//! The chain of frames that an exception has passed through.

use crate::prelude::*;

/// A frame that the exception passed through, and then the one that it called.
pub struct Traceback {
    pub frame: Ref<FrameObject>,
    index: usize,
    /// The offset and the line, if a program has chosen them.
    given: Option<(i32, i32)>,
    pub next: Slot,
}

class!(Traceback, "traceback", [frame, next], natives: &[Traceback::NATIVES]);

impl Traceback {
    /// Records that the exception has reached this instruction of the frame.
    pub(crate) fn add_to(exception: &Exception, frame: Ref<FrameObject>, index: usize) {
        let entry = Self {
            frame,
            index,
            given: None,
            next: Slot::new(exception.__traceback__()),
        };
        exception.traceback.set(Ref::new(entry).into());
    }

    /// That of the instruction.
    pub fn index(&self) -> usize {
        self.index
    }
}

#[natives]
impl Traceback {
    /// A frame that an exception has passed through, with a link to the next.
    #[named]
    fn __new__(
        class: Subclass<Self>,
        tb_next: &Value,
        tb_frame: &Obj<FrameObject>,
        tb_lasti: i32,
        tb_lineno: i32,
    ) -> PyResult<Ref<Self>> {
        let row = tb_frame.function.unit.outline().at_offset(tb_lasti.into());
        let traceback = class.make(Self {
            frame: tb_frame.to_ref(),
            index: row.map_or(0, |row| row.index),
            given: Some((tb_lasti, tb_lineno)),
            next: Slot::new(()),
        });
        Self::set_tb_next(&traceback, tb_next)?;
        Ok(traceback)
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
        if !next.is_none() && !next.is_a::<Self>() {
            raise!(
                TypeError,
                "expected traceback object or None, got '{}'",
                next.type_name()
            );
        }
        let mut entries = std::iter::successors(next.to_ref::<Self>(), |entry| entry.next.to_ref());
        if entries.any(|entry| entry.is(this)) {
            raise!(ValueError, "traceback loop detected");
        }
        this.next.set(next.clone());
        Ok(())
    }

    #[getter]
    fn tb_lasti(&self) -> i64 {
        match self.given {
            Some((offset, _)) => offset.into(),
            None => self.frame.function.unit.offset_of(self.index) as i64,
        }
    }

    #[getter]
    pub fn tb_lineno(&self) -> i64 {
        match self.given {
            Some((_, line)) => line.into(),
            None => self.frame.function.unit.line(self.index),
        }
    }

    fn __dir__(&self) -> Vec<Value> {
        let names = ["tb_frame", "tb_next", "tb_lasti", "tb_lineno"];
        names.map(Value::from).into()
    }
}
