//! The methods of `range`. Those that are never hot are in Python.

#![forbid(unsafe_code)]

use super::long::LongRange;
use crate::prelude::*;
use crate::protocol::number::to_integer;
use crate::seams::library::Embedded;
use crate::types::sequence::item_index;

impl Range {
    /// Whether the result of subscripting surely fits machine words.
    fn is_simply_indexed_by(&self, key: &Value) -> bool {
        let is_modest = |int: i64| int.unsigned_abs() < 1 << 30;
        let Some(slice) = key.exact::<Slice>() else {
            return self.length() <= i64::MAX as usize && key.small_int().is_some();
        };
        [self.start, self.stop, self.step]
            .into_iter()
            .all(is_modest)
            && (slice.step.is_none() || slice.step.small_int().is_some_and(is_modest))
    }

    /// The length, and as much of the start and the step as matters to the items.
    fn identity(&self) -> (u64, Option<i64>, Option<i64>) {
        let length = self.length() as u64;
        let start = (length > 0).then_some(self.start);
        let step = (length > 1).then_some(self.step);
        (length, start, step)
    }
}

#[natives]
impl Range {
    /// The integers from a start up to a stop, a step apart.
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        _class: Subclass<Self>,
        first: &Value,
        second: Option<&Value>,
        step: Option<&Value>,
    ) -> PyResult {
        let zero = Value::from(0);
        let one = Value::from(1);
        let start = if second.is_some() { first } else { &zero };
        let stop = second.unwrap_or(first);
        let step = step.unwrap_or(&one);
        if let (Some(start), Some(stop), Some(step)) =
            (start.small_int(), stop.small_int(), step.small_int())
            && step != 0
        {
            return Ok(Ref::new(Self { start, stop, step }).into());
        }

        let range = LongRange {
            start: to_integer(thread, start)?,
            stop: to_integer(thread, stop)?,
            step: to_integer(thread, step)?,
        };
        if range.step.is_zero() {
            raise!(ValueError, "range() arg 3 must not be zero");
        }
        Ok(range.into_range())
    }

    #[leaf]
    fn __getitem__(thread: &mut Thread, this: &Obj<Self>, key: &Value) -> PyResult {
        if !this.is_simply_indexed_by(key) {
            return Embedded::LongRangeItem.call(thread, &[this.into(), key.clone()]);
        }
        if let Some(slice) = key.exact::<Slice>() {
            let positions = slice.bounds(thread)?.within(this.length());
            let part = Self {
                start: this.at(positions.start as usize),
                stop: this.at(positions.stop as usize),
                step: this.step * positions.step,
            };
            return Ok(Ref::new(part).into());
        }
        match protocol::position(item_index(thread, "range", key)?, this.length()) {
            Some(position) => Ok(this.at(position).into()),
            None => raise!(IndexError, "range object index out of range"),
        }
    }

    #[leaf]
    fn __contains__(thread: &mut Thread, this: &Obj<Self>, item: &Value) -> PyResult<bool> {
        if item.as_int().is_none() || !item.class().is_built_in {
            return protocol::find(thread, &this.view(), |thread, candidate| {
                protocol::equal(thread, &candidate, item)
            });
        }
        let Some(int) = item.as_i64() else {
            return Ok(false);
        };
        let is_between = if this.step > 0 {
            this.start <= int && int < this.stop
        } else {
            this.stop < int && int <= this.start
        };
        Ok(is_between
            && int
                .abs_diff(this.start)
                .is_multiple_of(this.step.unsigned_abs()))
    }

    /// Return how many items equal the value.
    fn count(thread: &mut Thread, this: &Value, value: &Value) -> PyResult {
        match this.exact::<Self>() {
            Some(range) if value.small_int().is_some() => {
                Ok(i64::from(Self::__contains__(thread, range, value)?).into())
            }
            _ => Embedded::RangeCount.call(thread, &[this.clone(), value.clone()]),
        }
    }

    /// Return the position of the item that equals the value, or raise ValueError.
    fn index(thread: &mut Thread, this: &Value, value: &Value) -> PyResult {
        if let (Some(range), Some(int)) = (this.exact::<Self>(), value.small_int())
            && Self::__contains__(thread, range, value)?
        {
            return Ok((int.abs_diff(range.start) / range.step.unsigned_abs()).into());
        }
        Embedded::RangeIndex.call(thread, &[this.clone(), value.clone()])
    }

    fn __repr__(&self) -> String {
        let Self { start, stop, step } = self;
        match step {
            1 => format!("range({start}, {stop})"),
            _ => format!("range({start}, {stop}, {step})"),
        }
    }

    fn __eq__(&self, other: &Value) -> Value {
        match other.exact::<Self>() {
            Some(other) => (self.identity() == other.identity()).into(),
            None => Value::NOT_IMPLEMENTED,
        }
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok(protocol::hash(thread, &self.identity().into())? as i64)
    }

    #[leaf]
    fn __bool__(&self) -> bool {
        self.length() > 0
    }

    #[leaf]
    fn __len__(&self) -> u64 {
        self.length() as u64
    }

    #[leaf]
    fn __iter__(&self) -> Ref<RangeIterator> {
        RangeIterator::over(self)
    }

    #[leaf]
    fn __reversed__(&self) -> Ref<RangeIterator> {
        RangeIterator::backward_over(self)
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
