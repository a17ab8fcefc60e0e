//! What `iter(function, sentinel)` gives.

use crate::prelude::*;

/// Calls a function until it gives the sentinel.
pub(crate) struct Calls {
    /// Empty once it is exhausted.
    pub function: Slot,
    pub sentinel: Value,
}

iterator!(Calls, "callable_iterator", [function, sentinel], natives: &[Calls::NATIVES]);

#[natives]
impl Calls {
    fn __reduce__(&self, thread: &Thread) -> (Value, Value) {
        let args = match self.function.filled() {
            Some(function) => (function, self.sentinel.clone()).into(),
            None => (Tuple::empty(),).into(),
        };
        (builtin(thread, "iter"), args)
    }
}

impl Calls {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.leave_leaf()?;
        let Some(function) = self.function.filled() else {
            return Ok(None);
        };
        let item = protocol::call(thread, &function, &[]).catch(Exc::StopIteration)?;
        // The call may have exhausted this iterator from inside.
        if let Some(item) = item
            && !self.function.is_empty()
            && !protocol::equal(thread, &self.sentinel, &item)?
        {
            return Ok(Some(item));
        }
        self.function.clear();
        Ok(None)
    }
}
