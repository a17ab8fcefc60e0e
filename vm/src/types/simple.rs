//! Types with little or nothing inside.

use crate::prelude::*;

pub struct Object;
pub struct NoneType;
pub struct NotImplementedType;
pub struct EllipsisType;
pub struct CellObject(pub Slot);

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Range {
    pub start: i64,
    pub stop: i64,
    pub step: i64,
}

#[repr(C)]
pub struct Slice {
    pub start: Value,
    pub stop: Value,
    pub step: Value,
}

class!(Object, "object", [], subclassable: true, weakly_referable: false,
    natives: &[Object::NATIVES, in_python!("objects", "Object", Plain: __reduce__ __reduce_ex__ __getstate__)]);
class!(NoneType = NONE, "NoneType", [], natives: &[Singleton::NATIVES]);
class!(NotImplementedType = NOT_IMPLEMENTED, "NotImplementedType", [], natives: &[Singleton::NATIVES]);
class!(EllipsisType = ELLIPSIS, "ellipsis", [], natives: &[Singleton::NATIVES]);
class!(CellObject = CELL, "cell", [0], natives: &[CellObject::NATIVES]);

class!(Range = RANGE, "range", [], natives: &[Range::NATIVES, in_python!("ranges", "Range", Plain: count index __reduce__)]);
class!(Slice = SLICE, "slice", [start, stop, step], natives: &[Slice::NATIVES]);

struct Singleton;

#[natives]
impl Singleton {
    fn __new__(class: &Obj<Class>) -> Option<Value> {
        [Value::NOT_IMPLEMENTED, Value::ELLIPSIS]
            .into_iter()
            .find(|instance| instance.class().is(class))
    }

    #[leaf]
    fn __bool__(this: &Value) -> PyResult<bool> {
        if this.is(&Value::NOT_IMPLEMENTED) {
            raise!(
                TypeError,
                "NotImplemented should not be used in a boolean context"
            );
        }
        Ok(!this.is_none())
    }

    fn __reduce__(this: &Value) -> Value {
        if this.is_none() {
            (this.class(), Tuple::new([])).into()
        } else {
            Self::__repr__(this).into()
        }
    }
    fn __repr__(this: &Value) -> &'static str {
        if this.is_none() {
            "None"
        } else if this.is(&Value::ELLIPSIS) {
            "Ellipsis"
        } else {
            "NotImplemented"
        }
    }
}

#[natives]
impl CellObject {
    #[getter]
    fn cell_contents(&self) -> PyResult {
        self.0
            .get()
            .filled()
            .ok_or_else(|| Exc::ValueError.error("Cell is empty"))
    }
    #[setter]
    fn set_cell_contents(&self, contents: Option<&Value>) {
        self.0.set(contents.cloned().unwrap_or(Value::EMPTY));
    }

    fn __new__(class: Subclass<Self>, contents: Option<&Value>) -> Ref<Self> {
        class.make(Self(Slot::new(contents.cloned().unwrap_or(Value::EMPTY))))
    }

    fn __repr__(this: &Obj<Self>) -> String {
        let contents = this
            .0
            .get()
            .filled()
            .map(|value| format!("{} object at {:#x}", value.type_name(), value.bits()));
        format!(
            "<cell at {:#x}: {}>",
            this.address(),
            contents.as_deref().unwrap_or("empty")
        )
    }
}

impl Range {
    #[inline]
    pub fn length(&self) -> usize {
        match self.step {
            1 | -1 => {
                (if (self.start < self.stop) == (self.step == 1) {
                    self.stop.abs_diff(self.start)
                } else {
                    0
                }) as usize
            }
            2.. if self.start < self.stop => {
                ((self.stop.abs_diff(self.start) - 1) / self.step.unsigned_abs() + 1) as usize
            }
            ..=-2 if self.start > self.stop => {
                ((self.stop.abs_diff(self.start) - 1) / self.step.unsigned_abs() + 1) as usize
            }
            _ => 0,
        }
    }

    #[inline]
    pub fn at(&self, index: usize) -> i64 {
        self.start
            .wrapping_add(self.step.wrapping_mul(index as i64))
    }

    #[inline(always)]
    pub fn indices(self) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator {
        (0..self.length()).map(move |index| self.at(index) as usize)
    }
}

impl Slice {
    /// The start, stop and step, as far as they are given. That may run `__index__`, so it comes
    /// before the length is known.
    #[inline(always)]
    pub fn bounds(&self, thread: &mut Thread) -> PyResult<Bounds> {
        #[inline(always)]
        fn bound(thread: &mut Thread, part: &Value) -> PyResult<Option<i64>> {
            if part.is_none() || part.small_int().is_some() {
                Ok(part.small_int())
            } else {
                protocol::clamped_index(thread, part).map(Some)
            }
        }
        match bound(thread, &self.step)? {
            Some(0) => raise!(ValueError, "slice step cannot be zero"),
            step => Ok(Bounds(
                bound(thread, &self.start)?,
                bound(thread, &self.stop)?,
                step.unwrap_or(1),
            )),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Bounds(pub Option<i64>, pub Option<i64>, pub i64);

impl Bounds {
    #[inline(always)]
    pub fn within(self, length: usize) -> Range {
        let (Self(start, stop, step), length) = (self, length as i64);
        let (low, high) = if step < 0 {
            (-1, length - 1)
        } else {
            (0, length)
        };
        let clamp = |index: i64| {
            if index < 0 {
                (index + length).max(low)
            } else {
                index.min(high)
            }
        };
        let (first, last) = if step < 0 { (high, low) } else { (low, high) };
        Range {
            start: start.map_or(first, clamp),
            stop: stop.map_or(last, clamp),
            step,
        }
    }
}
