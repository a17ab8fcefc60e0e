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
        let skipped = protocol::plainly_equal_prefix(self, other);
        for (own, others) in self[skipped..].iter().zip(&other[skipped..]) {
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
    #[inline]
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
    /// See [`sequence::let_go`].
    pub tuple: Guarded<Ref<Tuple>>,
    pub index: Cell<i64>,
}

iterator!(TupleIterator = TUPLE_ITERATOR, "tuple_iterator", [tuple], natives: &[Position::NATIVES]);

impl TupleIterator {
    #[inline(always)]
    pub fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let items = self.tuple.get(thread).items();
        let item = sequence::step_through(|position| items.get(position).cloned(), &self.index);
        if item.is_none() {
            sequence::let_go(thread, &self.tuple, Tuple::empty);
        }
        Ok(item)
    }
}
