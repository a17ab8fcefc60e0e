//! Waiting for a future: the iterator behind `await`, and the record of who waits.

use minipy_vm::prelude::*;

use super::future::Future;

/// Yields its future to the running task, and then ends with the future's result.
pub struct Wait {
    /// Empty once it has been closed.
    future: Slot,
}

class!(Wait, "_asyncio.FutureIter", [future], natives: &[Wait::NATIVES]);

impl Wait {
    #[inline]
    pub fn on(future: &Obj<Future>) -> Ref<Self> {
        Ref::new(Self {
            future: Slot::new(future),
        })
    }
}

#[natives]
impl Wait {
    #[leaf]
    fn __iter__(this: &Value) -> Value {
        this.clone()
    }

    fn __next__(&self, thread: &mut Thread) -> PyResult {
        let Some(future) = self.future.to_ref::<Future>() else {
            return Err(Exc::StopIteration.with_args([]));
        };
        if !future.is_pending() {
            return Err(PyErr::end_of_generator(future.result(thread)?));
        }
        if future.is_blocking.replace(true) {
            raise!(RuntimeError, "await wasn't used with future");
        }
        Ok(future.into())
    }

    /// Do as next(), whatever is sent.
    fn send(&self, thread: &mut Thread, _value: &Value) -> PyResult {
        self.__next__(thread)
    }

    /// Stop waiting, and raise the exception.
    fn throw(
        &self,
        thread: &mut Thread,
        exception: &Value,
        value: Option<&Value>,
        traceback: Maybe<&Value>,
    ) -> PyResult {
        let error = Generator::thrown(thread, exception, value, traceback)?;
        self.close();
        Err(error)
    }

    /// Stop waiting.
    fn close(&self) {
        self.future.clear();
    }
}

/// The futures that wait for one, for `asyncio.capture_call_graph`. It is empty, one future, or a set of them.
#[derive(Default)]
pub struct Awaiters(Slot);

traverse!(Awaiters, [0]);

impl Awaiters {
    pub fn clear(&self) {
        self.0.clear();
    }

    pub fn to_frozen_set(&self, thread: &mut Thread) -> PyResult {
        let members = match self.0.filled() {
            None => return Ok(Value::NONE),
            Some(several) if several.is_a::<Set>() => several,
            Some(only) => (only,).into(),
        };
        protocol::call(thread, &FrozenSet::class().view(), &[members])
    }

    /// Nothing is recorded of, or about, another kind of future.
    #[inline]
    fn of<'a>(future: &'a Value, waiter: &Value) -> Option<&'a Slot> {
        let future = future.downcast::<Future>()?;
        waiter.is_a::<Future>().then_some(&future.awaiters.0)
    }
}

#[natives]
impl Awaiters {
    /// Record that a future is awaited by another.
    pub fn future_add_to_awaited_by(
        thread: &mut Thread,
        fut: &Value,
        waiter: &Value,
    ) -> PyResult<()> {
        let Some(awaiters) = Self::of(fut, waiter) else {
            return Ok(());
        };
        match awaiters.filled() {
            None => awaiters.set(waiter.clone()),
            Some(known) => match known.downcast::<Set>() {
                Some(several) => several.insert(thread, waiter)?,
                None => awaiters.set(Set::of_items(thread, &[known.clone(), waiter.clone()])?),
            },
        }
        Ok(())
    }

    /// Record that a future is no longer awaited by another.
    pub fn future_discard_from_awaited_by(
        thread: &mut Thread,
        fut: &Value,
        waiter: &Value,
    ) -> PyResult<()> {
        let Some(awaiters) = Self::of(fut, waiter) else {
            return Ok(());
        };
        if awaiters.holds(waiter) {
            awaiters.clear();
        } else if let Some(several) = awaiters.to_ref::<Set>() {
            several.delete(thread, waiter)?;
        }
        Ok(())
    }
}
