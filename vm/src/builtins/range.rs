//! The methods of `range` and `slice`.

use super::sequence::item_index;
use crate::prelude::*;

#[natives]
impl Range {
    #[leaf]
    fn __new__(_class: Subclass<Self>, first: i64, second: Option<i64>, step: Option<i64>) -> PyResult<Ref<Self>> {
        let (start, stop) = second.map_or((0, first), |stop| (first, stop));
        if step == Some(0) {
            raise!(ValueError, "range() arg 3 must not be zero");
        }
        Ok(Ref::new(Self { start, stop, step: step.unwrap_or(1) }))
    }

    #[leaf]
    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        if let Some(slice) = key.exact::<Slice>() {
            let part = slice.bounds(thread)?.within(self.length());
            return Ok(Ref::new(Self { start: self.at(part.start as usize), stop: self.at(part.stop as usize), step: self.step.saturating_mul(part.step) }).into());
        }
        let position = ops::position(item_index(thread, "range", key)?, self.length());
        position.map(|position| self.at(position).into()).ok_or_else(|| Exc::IndexError.error("range object index out of range"))
    }

    #[leaf]
    fn __contains__(thread: &mut Thread, this: &Obj<Self>, item: &Value) -> PyResult<bool> {
        let Some(int) = item.as_i64() else { return ops::find(thread, &this.view(), |thread, candidate| ops::equal(thread, &candidate, item)) };
        let (distance, step) = (i128::from(int) - i128::from(this.start), i128::from(this.step));
        Ok(distance % step == 0 && (0..this.length() as i128).contains(&(distance / step)))
    }

    fn __repr__(&self) -> String {
        format!("range({}, {}{})", self.start, self.stop, if self.step == 1 { String::new() } else { format!(", {}", self.step) })
    }

    #[leaf]
    fn __reversed__(&self) -> Ref<RangeIterator> {
        Ref::new(RangeIterator { next: self.at(self.length().wrapping_sub(1)).into(), remaining: self.length().into(), step: self.step.wrapping_neg() })
    }

    fn __eq__(&self, other: &Value) -> bool { other.exact::<Self>().is_some_and(|other| self.identity() == other.identity()) }
    fn __hash__(&self) -> i64 { self.identity().into_iter().fold(0, |hash: i64, part| hash.wrapping_mul(31).wrapping_add(part)) >> 2 }
    #[leaf] fn __len__(&self) -> usize { self.length() }
    #[leaf] fn __iter__(&self) -> Ref<RangeIterator> { RangeIterator::over(self) }
    #[getter] fn start(&self) -> i64 { self.start }
    #[getter] fn stop(&self) -> i64 { self.stop }
    #[getter] fn step(&self) -> i64 { self.step }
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

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> { Ok(format!("slice({})", ops::join_reprs(thread, &self.parts())?)) }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult<bool> {
        other.exact::<Self>().map_or(Ok(false), |other| ops::equal(thread, &self.parts().into(), &other.parts().into()))
    }

    #[getter] fn start(&self) -> Value { self.start.clone() }
    #[getter] fn stop(&self) -> Value { self.stop.clone() }
    #[getter] fn step(&self) -> Value { self.step.clone() }
}

impl Slice {
    fn parts(&self) -> Vec<Value> {
        vec![self.start.clone(), self.stop.clone(), self.step.clone()]
    }
}
