//! The methods of `range` and `slice`.

use super::sequence::item_index;
use crate::prelude::*;

/// A range with a start, stop or step beyond 64 bits.
struct LongRange([IBig; 3]);
struct LongRangeIterator(Guarded<[IBig; 3]>);

class!(LongRange, "range", [], base: Some(Range::class), natives: &[LongRange::NATIVES, in_python!(
    "ranges", "Long", Plain: __len__ __bool__ __getitem__ __contains__ __reversed__ __eq__ __hash__ __repr__
)]);
iterator!(LongRangeIterator, "longrange_iterator", [], natives: &[LongRangeIterator::NATIVES]);

fn remainder(thread: &mut Thread, parts: [IBig; 3]) -> PyResult<(Value, (Value,))> {
    Ok((
        super::builtin(thread, "iter"),
        (protocol::call(
            thread,
            &Range::class().view(),
            &parts.map(Value::from),
        )?,),
    ))
}

#[natives]
impl LongRangeIterator {
    fn __reduce__(&self, thread: &mut Thread) -> PyResult<(Value, (Value,))> {
        remainder(thread, self.0.get(thread).clone())
    }
}

#[natives]
impl RangeIterator {
    fn __length_hint__(&self) -> u64 {
        self.remaining.get() as u64
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult<(Value, (Value,))> {
        let (start, step) = (IBig::from(self.next.get()), IBig::from(self.step));
        remainder(
            thread,
            [start.clone(), start + &step * self.remaining.get(), step],
        )
    }

    fn __setstate__(&self, skipped: i64) {
        let skipped = self.remaining.get().min(skipped.max(0) as usize);
        self.remaining.update(|remaining| remaining - skipped);
        self.next
            .update(|next| next.wrapping_add(self.step.wrapping_mul(skipped as i64)));
    }
}

#[natives]
impl LongRange {
    #[getter]
    fn start(&self) -> IBig {
        self.0[0].clone()
    }
    #[getter]
    fn stop(&self) -> IBig {
        self.0[1].clone()
    }
    #[getter]
    fn step(&self) -> IBig {
        self.0[2].clone()
    }
    #[leaf]
    fn __iter__(&self) -> Ref<LongRangeIterator> {
        Ref::new(LongRangeIterator(Guarded::new(self.0.clone())))
    }
}

impl LongRangeIterator {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let [next, stop, step] = self.0.get_mut(thread);
        Ok(((&*stop - &*next).signum() == step.signum())
            .then(|| std::mem::replace(next, &*next + &*step).into()))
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
        let parts = [
            second.map_or(&zero, |_| first),
            second.unwrap_or(first),
            step.unwrap_or(&one),
        ];
        match parts.map(Value::as_i64) {
            [.., Some(0)] => raise!(ValueError, "range() arg 3 must not be zero"),
            [Some(start), Some(stop), Some(step)] => {
                Ok(Ref::new(Self { start, stop, step }).into())
            }
            _ => {
                let [start, stop, step] =
                    parts.map(|part| protocol::number::to_integer(thread, part));
                let parts = [start?, stop?, step?];
                let [start, stop, step] = parts.clone().map(Value::from);
                let fits = [&start, &stop, &step]
                    .iter()
                    .all(|part| part.as_i64().is_some());
                if fits {
                    Self::__new__(thread, _class, &start, Some(&stop), Some(&step))
                } else {
                    Ok(Ref::new(LongRange(parts)).into())
                }
            }
        }
    }

    #[leaf]
    fn __getitem__(thread: &mut Thread, this: &Obj<Self>, key: &Value) -> PyResult {
        let is_modest = |value: &Value| {
            value.is_none()
                || value
                    .small_int()
                    .is_some_and(|int| int.unsigned_abs() < 1 << 30)
        };
        let parts = [this.start, this.stop, this.step].map(Value::from);
        let is_simple = key
            .exact::<Slice>()
            .map_or(this.length() <= i64::MAX as usize, |slice| {
                parts.iter().chain([&slice.step]).all(is_modest)
            });
        if is_simple {
            this.item(thread, key)
        } else {
            crate::import::call_internal(
                thread,
                "ranges",
                &["Long", "__getitem__"],
                Args::new(&[this.into(), key.clone()]),
            )
        }
    }

    #[leaf]
    fn __contains__(thread: &mut Thread, this: &Obj<Self>, item: &Value) -> PyResult<bool> {
        let Some(int) = item.as_i64().filter(|_| item.class().is_built_in) else {
            return protocol::find(thread, &this.view(), |thread, candidate| {
                protocol::equal(thread, &candidate, item)
            });
        };
        let (distance, step) = (
            i128::from(int) - i128::from(this.start),
            i128::from(this.step),
        );
        Ok(distance % step == 0 && (0..this.length() as i128).contains(&(distance / step)))
    }

    fn __repr__(&self) -> String {
        format!(
            "range({}, {}{})",
            self.start,
            self.stop,
            if self.step == 1 {
                String::new()
            } else {
                format!(", {}", self.step)
            }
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

    fn __eq__(&self, other: &Value) -> Value {
        other
            .exact::<Self>()
            .map_or(Value::NOT_IMPLEMENTED, |other| {
                (self.identity() == other.identity()).into()
            })
    }
    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        let parts = [
            (self.length() as u64).into(),
            (self.length() > 0).then_some(self.start).into(),
            (self.length() > 1).then_some(self.step).into(),
        ];
        Ok(protocol::hash(thread, Tuple::new(parts).as_value())? as i64)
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
    fn item(&self, thread: &mut Thread, key: &Value) -> PyResult {
        if let Some(slice) = key.exact::<Slice>() {
            let part = slice.bounds(thread)?.within(self.length());
            return Ok(Ref::new(Self {
                start: self.at(part.start as usize),
                stop: self.at(part.stop as usize),
                step: self.step.saturating_mul(part.step),
            })
            .into());
        }
        let position = protocol::position(item_index(thread, "range", key)?, self.length());
        position
            .map(|position| self.at(position).into())
            .ok_or_else(|| Exc::IndexError.error("range object index out of range"))
    }

    /// The same for all ranges with the same items.
    fn identity(&self) -> [i64; 3] {
        let length = self.length() as i64;
        [
            length,
            self.start * length.min(1),
            if length > 1 { self.step } else { 0 },
        ]
    }
}

#[natives]
impl Slice {
    #[leaf]
    fn __new__(
        _class: Subclass<Self>,
        first: &Value,
        second: Option<&Value>,
        step: Option<&Value>,
    ) -> Ref<Self> {
        let (start, stop) = second.map_or((Value::NONE, first.clone()), |stop| {
            (first.clone(), stop.clone())
        });
        Ref::new(Self {
            start,
            stop,
            step: step.cloned().into(),
        })
    }

    fn indices(thread: &mut Thread, this: &Obj<Self>, length: &Value) -> PyResult {
        let is_small = this
            .parts()
            .iter()
            .all(|part| part.is_none() || part.small_int().is_some());
        let Some(length @ 0..) = length.small_int().filter(|_| is_small) else {
            return crate::import::call_internal(
                thread,
                "ranges",
                &["indices"],
                Args::new(&[this.into(), length.clone()]),
            );
        };
        let range = this.bounds(thread)?.within(length as usize);
        Ok((range.start, range.stop, range.step).into())
    }

    fn __reduce__(&self) -> Value {
        (Self::class(), Tuple::new(self.parts())).into()
    }
    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok(protocol::hash(thread, Tuple::new(self.parts()).as_value())? as i64)
    }
    fn __lt__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Lt, other)
    }
    fn __le__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Le, other)
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        Ok(text!(
            "slice({})",
            protocol::join_reprs(thread, &self.parts())?
        ))
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Eq, other)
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
    fn compare(&self, thread: &mut Thread, op: CompareOp, other: &Value) -> PyResult {
        other
            .exact::<Self>()
            .map_or(Ok(Value::NOT_IMPLEMENTED), |other| {
                protocol::compare(thread, op, &self.parts().into(), &other.parts().into())
            })
    }

    fn parts(&self) -> Vec<Value> {
        vec![self.start.clone(), self.stop.clone(), self.step.clone()]
    }
}
