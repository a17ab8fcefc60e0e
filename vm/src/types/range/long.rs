//! Ranges with a start, a stop or a step beyond 64 bits. Their other methods are in Python.

use crate::prelude::*;
use crate::seams::library::embedded;

#[derive(Clone)]
pub(super) struct LongRange {
    pub start: IBig,
    pub stop: IBig,
    pub step: IBig,
}

/// What is left of its range.
struct LongRangeIterator(Guarded<LongRange>);

class!(LongRange, "range", [], base: Some(Range::class), natives: &[LongRange::NATIVES, embedded::LONG_RANGE],
    matches_as: MatchesAs::Sequence);
iterator!(LongRangeIterator, "longrange_iterator", [], natives: &[LongRangeIterator::NATIVES]);

impl LongRange {
    /// A plain range, if all three parts fit words.
    pub fn into_range(self) -> Value {
        match (
            i64::try_from(&self.start),
            i64::try_from(&self.stop),
            i64::try_from(&self.step),
        ) {
            (Ok(start), Ok(stop), Ok(step)) => Ref::new(Range { start, stop, step }).into(),
            _ => Ref::new(self).into(),
        }
    }

    /// What `__reduce__` gives for an iterator that has this left.
    pub fn into_reduction(self, thread: &Thread) -> Value {
        (builtin(thread, "iter"), (self.into_range(),), ()).into()
    }

    fn length(&self) -> IBig {
        let (negated, _) = protocol::number::int_divmod(&(&self.start - &self.stop), &self.step);
        (-negated).max(IBig::ZERO)
    }
}

#[natives]
impl LongRange {
    #[getter]
    fn start(&self) -> IBig {
        self.start.clone()
    }

    #[getter]
    fn stop(&self) -> IBig {
        self.stop.clone()
    }

    #[getter]
    fn step(&self) -> IBig {
        self.step.clone()
    }

    #[leaf]
    fn __iter__(&self) -> Value {
        Ref::new(LongRangeIterator(Guarded::new(self.clone()))).into()
    }
}

impl LongRangeIterator {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let rest = self.0.get_mut(thread);
        if (&rest.stop - &rest.start).signum() != rest.step.signum() {
            return Ok(None);
        }
        let item = rest.start.clone();
        rest.start += &rest.step;
        Ok(Some(item.into()))
    }
}

#[natives]
impl LongRangeIterator {
    fn __length_hint__(&self, thread: &Thread) -> IBig {
        self.0.get(thread).length()
    }

    fn __reduce__(&self, thread: &Thread) -> Value {
        self.0.get(thread).clone().into_reduction(thread)
    }

    fn __setstate__(&self, thread: &mut Thread, skipped: IBig) {
        let rest = self.0.get_mut(thread);
        rest.start += skipped.clamp(IBig::ZERO, rest.length()) * &rest.step;
    }
}
