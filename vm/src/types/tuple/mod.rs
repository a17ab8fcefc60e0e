//! `tuple`.

mod methods;
mod record;
mod storage;

use std::cell::Cell;

pub use record::Record;
pub use storage::Tuple;

use super::sequence::{self, Position};
use crate::prelude::*;

impl Tuple {
    #[inline]
    pub fn hash(&self, thread: &mut Thread) -> PyResult<u64> {
        if self.cached_hash.get() == 0 {
            thread.check_stack()?;
            let hash = protocol::tuple_hash(self, |item| protocol::hash(thread, item))?;
            self.cached_hash.set(hash);
        }
        Ok(self.cached_hash.get())
    }

    pub(crate) fn compare(&self, thread: &mut Thread, op: CompareOp, other: &Self) -> PyResult {
        for (own, others) in self.iter().zip(other.iter()) {
            if !protocol::equal(thread, own, others)? {
                return protocol::first_difference(thread, op, own, others);
            }
        }
        Ok(protocol::satisfies(op, Some(self.len().cmp(&other.len()))).into())
    }
}

impl<A: Into<Value>> From<(A,)> for Value {
    fn from((only,): (A,)) -> Self {
        Tuple::new([only.into()]).into()
    }
}

impl<A: Into<Value>, B: Into<Value>> From<(A, B)> for Value {
    fn from((a, b): (A, B)) -> Self {
        Tuple::new([a.into(), b.into()]).into()
    }
}

impl<A: Into<Value>, B: Into<Value>, C: Into<Value>> From<(A, B, C)> for Value {
    fn from((a, b, c): (A, B, C)) -> Self {
        Tuple::new([a.into(), b.into(), c.into()]).into()
    }
}

#[repr(C)]
pub struct TupleIterator {
    pub tuple: Ref<Tuple>,
    pub index: Cell<i64>,
}

iterator!(TupleIterator = TUPLE_ITERATOR, "tuple_iterator", [tuple], natives: &[Position::NATIVES]);

impl TupleIterator {
    #[inline(always)]
    pub fn step(&self, _thread: &Thread) -> PyResult<Option<Value>> {
        Ok(sequence::step_through(&self.tuple, &self.index))
    }
}
