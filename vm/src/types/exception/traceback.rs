//! The chain of frames that an exception has passed through.

use crate::prelude::*;

/// A frame that the exception passed through, and then the one that it called.
pub struct Traceback {
    pub frame: Ref<FrameObject>,
    /// See [`Unit::INSTRUCTION_SIZE`].
    offset: i64,
    /// Unless a program has given one, the line is that of the instruction.
    line: Option<i64>,
    pub next: Slot,
}

class!(Traceback, "traceback", [frame, next], natives: &[Traceback::NATIVES]);

impl Traceback {
    /// Records that the exception has reached this instruction of the frame.
    pub(crate) fn add_to(exception: &Exception, frame: Ref<FrameObject>, index: usize) {
        let entry = Self {
            frame,
            offset: (index * Unit::INSTRUCTION_SIZE) as i64,
            line: None,
            next: Slot::new(exception.traceback.get()),
        };
        exception.traceback.set(Ref::new(entry).into());
    }

    /// That of the instruction.
    pub fn index(&self) -> usize {
        self.offset.max(0) as usize / Unit::INSTRUCTION_SIZE
    }
}

#[natives]
impl Traceback {
    #[named]
    fn __new__(
        class: Subclass<Self>,
        tb_next: &Value,
        tb_frame: &Obj<FrameObject>,
        tb_lasti: i32,
        tb_lineno: i32,
    ) -> PyResult<Ref<Self>> {
        let traceback = class.make(Self {
            frame: tb_frame.to_ref(),
            offset: tb_lasti.into(),
            line: Some(tb_lineno.into()),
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
        self.offset
    }

    #[getter]
    pub fn tb_lineno(&self) -> i64 {
        let unit = &self.frame.function.unit;
        self.line.unwrap_or_else(|| unit.line(self.index()))
    }

    fn __dir__(&self) -> Vec<Value> {
        let names = ["tb_frame", "tb_next", "tb_lasti", "tb_lineno"];
        names.map(Value::from).into()
    }
}
