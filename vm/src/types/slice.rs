//! `slice`.

use crate::prelude::*;
use crate::seams::library::Embedded;

#[repr(C)]
pub struct Slice {
    pub start: Value,
    pub stop: Value,
    pub step: Value,
}

class!(Slice = SLICE, "slice", [start, stop, step], natives: &[Slice::NATIVES]);

/// A slice's parts as machine integers, as far as they are given.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub start: Option<i64>,
    pub stop: Option<i64>,
    pub step: i64,
}

impl Bounds {
    /// `[:]`.
    pub const ALL: Self = Self {
        start: None,
        stop: None,
        step: 1,
    };

    /// `[index:index]`, which is where an insertion goes.
    pub const fn gap_at(index: i64) -> Self {
        Self {
            start: Some(index),
            stop: Some(index),
            step: 1,
        }
    }

    /// The positions that they select in a sequence of this length.
    #[inline(always)]
    pub fn within(self, length: usize) -> Range {
        let length = length as i64;
        let is_backward = self.step < 0;
        let (low, high) = if is_backward {
            (-1, length - 1)
        } else {
            (0, length)
        };
        let (first, last) = if is_backward {
            (high, low)
        } else {
            (low, high)
        };
        let clamp = |index: i64| match index {
            ..0 => (index + length).max(low),
            0.. => index.min(high),
        };
        Range {
            start: self.start.map_or(first, clamp),
            stop: self.stop.map_or(last, clamp),
            step: self.step,
        }
    }
}

impl Slice {
    /// This may run `__index__`, so it comes before the sequence's length is read.
    #[inline(always)]
    pub fn bounds(&self, thread: &mut Thread) -> PyResult<Bounds> {
        #[inline(always)]
        fn bound(thread: &mut Thread, part: &Value) -> PyResult<Option<i64>> {
            if part.is_none() || part.small_int().is_some() {
                return Ok(part.small_int());
            }
            protocol::clamped_index(thread, part).map(Some)
        }
        let step = bound(thread, &self.step)?.unwrap_or(1);
        if step == 0 {
            raise!(ValueError, "slice step cannot be zero");
        }
        let start = bound(thread, &self.start)?;
        let stop = bound(thread, &self.stop)?;
        Ok(Bounds { start, stop, step })
    }

    fn parts(&self) -> Ref<Tuple> {
        Tuple::new([self.start.clone(), self.stop.clone(), self.step.clone()])
    }

    fn compare(&self, thread: &mut Thread, op: CompareOp, other: &Value) -> PyResult {
        match other.exact::<Self>() {
            Some(other) => self.parts().compare(thread, op, &other.parts()),
            None => Ok(Value::NOT_IMPLEMENTED),
        }
    }
}

#[natives]
impl Slice {
    /// The start, stop and step of a subscript such as [1:9:2].
    #[leaf]
    fn __new__(
        _class: Subclass<Self>,
        first: &Value,
        second: Option<&Value>,
        step: Option<&Value>,
    ) -> Ref<Self> {
        let (start, stop) = match second {
            Some(stop) => (first.clone(), stop.clone()),
            None => (Value::NONE, first.clone()),
        };
        let step = step.cloned().into();
        Ref::new(Self { start, stop, step })
    }

    /// Return the start, stop and step of the range of positions that it selects from this many.
    fn indices(thread: &mut Thread, this: &Obj<Self>, length: &Value) -> PyResult {
        let is_small = |part: &Value| part.is_none() || part.small_int().is_some();
        if let Some(length @ 0..) = length.small_int()
            && this.parts().iter().all(is_small)
        {
            let range = this.bounds(thread)?.within(length as usize);
            return Ok((range.start, range.stop, range.step).into());
        }
        Embedded::SliceIndices.call(thread, &[this.into(), length.clone()])
    }

    fn __reduce__(&self) -> Value {
        (Self::class(), self.parts()).into()
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        Ok(text!(
            "slice({})",
            protocol::join_reprs(thread, &self.parts())?
        ))
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        let state = protocol::mix_hashes(&self.parts(), |part| protocol::hash(thread, part))?;
        Ok(protocol::finish_mixing(state) as i64)
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Eq, other)
    }

    fn __lt__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Lt, other)
    }

    fn __le__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Le, other)
    }

    fn __gt__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Gt, other)
    }

    fn __ge__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Ge, other)
    }

    #[getter]
    fn start(&self) -> Value {
        self.start.clone()
    }

    #[getter]
    fn stop(&self) -> Value {
        self.stop.clone()
    }

    #[getter]
    fn step(&self) -> Value {
        self.step.clone()
    }
}
