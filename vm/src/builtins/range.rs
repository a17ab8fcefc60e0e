//! The methods of `range` and `slice`.

use super::sequence::item_index;
use crate::prelude::*;

/// A range with a start, stop or step beyond 64 bits. It can only be iterated.
struct LongRange([IBig; 3]);
struct LongRangeIterator(Guarded<[IBig; 3]>);

class!(LongRange, "range", [], natives: &[LongRange::NATIVES]);
iterator!(LongRangeIterator, "longrange_iterator", []);

#[natives]
impl LongRange {
    #[leaf]
    fn __iter__(&self) -> Ref<LongRangeIterator> {
        Ref::new(LongRangeIterator(Guarded::new(self.0.clone())))
    }
}

impl LongRangeIterator {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let [next, stop, step] = self.0.get_mut(thread);
        Ok(((&*stop - &*next).signum() == step.signum()).then(|| std::mem::replace(next, &*next + &*step).into()))
    }
}

#[natives]
impl Range {
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        _class: Subclass<Self>,
        first: &Value,
        second: Option<&Value>,
        step: Option<&Value>,
    ) -> PyResult {
        let (zero, one) = (Value::from(0i64), Value::from(1i64));
        let parts = [second.map_or(&zero, |_| first), second.unwrap_or(first), step.unwrap_or(&one)];
        match parts.map(Value::as_i64) {
            [.., Some(0)] => raise!(ValueError, "range() arg 3 must not be zero"),
            [Some(start), Some(stop), Some(step)] => Ok(Ref::new(Self { start, stop, step }).into()),
            _ => {
                let [start, stop, step] = parts.map(|part| ops::number::to_integer(thread, part));
                let parts = [start?, stop?, step?];
                let [start, stop, step] = parts.clone().map(Value::from);
                let fits = [&start, &stop, &step].iter().all(|part| part.as_i64().is_some());
                if fits {
                    Self::__new__(thread, _class, &start, Some(&stop), Some(&step))
                } else {
                    Ok(Ref::new(LongRange(parts)).into())
                }
            }
        }
    }

    #[leaf]
    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        if let Some(slice) = key.exact::<Slice>() {
            let part = slice.bounds(thread)?.within(self.length());
            return Ok(Ref::new(Self {
                start: self.at(part.start as usize),
                stop: self.at(part.stop as usize),
                step: self.step.saturating_mul(part.step),
            })
            .into());
        }
        let position = ops::position(item_index(thread, "range", key)?, self.length());
        position
            .map(|position| self.at(position).into())
            .ok_or_else(|| Exc::IndexError.error("range object index out of range"))
    }

    #[leaf]
    fn __contains__(thread: &mut Thread, this: &Obj<Self>, item: &Value) -> PyResult<bool> {
        let Some(int) = item.as_i64() else {
            return ops::find(thread, &this.view(), |thread, candidate| ops::equal(thread, &candidate, item));
        };
        let (distance, step) = (i128::from(int) - i128::from(this.start), i128::from(this.step));
        Ok(distance % step == 0 && (0..this.length() as i128).contains(&(distance / step)))
    }

    fn __repr__(&self) -> String {
        format!(
            "range({}, {}{})",
            self.start,
            self.stop,
            if self.step == 1 { String::new() } else { format!(", {}", self.step) }
        )
    }

    #[leaf]
    fn __reversed__(&self) -> Ref<RangeIterator> {
        Ref::new(RangeIterator {
            next: self.at(self.length().wrapping_sub(1)).into(),
            remaining: self.length().into(),
            step: self.step.wrapping_neg(),
        })
    }

    fn __eq__(&self, other: &Value) -> bool {
        other.exact::<Self>().is_some_and(|other| self.identity() == other.identity())
    }
    fn __hash__(&self) -> i64 {
        self.identity().into_iter().fold(0, |hash: i64, part| hash.wrapping_mul(31).wrapping_add(part)) >> 2
    }
    #[leaf]
    fn __len__(&self) -> usize {
        self.length()
    }
    #[leaf]
    fn __iter__(&self) -> Ref<RangeIterator> {
        RangeIterator::over(self)
    }
    #[getter]
    fn start(&self) -> i64 {
        self.start
    }
    #[getter]
    fn stop(&self) -> i64 {
        self.stop
    }
    #[getter]
    fn step(&self) -> i64 {
        self.step
    }
}

impl Range {
    /// The same for all ranges with the same items.
    fn identity(&self) -> [i64; 3] {
        let length = self.length() as i64;
        [length, self.start * length.min(1), if length > 1 { self.step } else { 0 }]
    }
}

#[natives]
impl Slice {
    #[leaf]
    fn __new__(_class: Subclass<Self>, first: &Value, second: Option<&Value>, step: Option<&Value>) -> Ref<Self> {
        let (start, stop) = second.map_or((Value::NONE, first.clone()), |stop| (first.clone(), stop.clone()));
        Ref::new(Self { start, stop, step: step.cloned().into() })
    }

    fn indices(&self, thread: &mut Thread, length: i64) -> PyResult<Ref<Tuple>> {
        let range = self.bounds(thread)?.within(length.max(0) as usize);
        Ok(Tuple::new([range.start, range.stop, range.step].map(Value::from)))
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        Ok(format!("slice({})", ops::join_reprs(thread, &self.parts())?))
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult<bool> {
        other.exact::<Self>().map_or(Ok(false), |other| ops::equal(thread, &self.parts().into(), &other.parts().into()))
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

impl Slice {
    fn parts(&self) -> Vec<Value> {
        vec![self.start.clone(), self.stop.clone(), self.step.clone()]
    }
}
