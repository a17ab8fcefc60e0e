//! `_queue`: `SimpleQueue`, whose `put` never waits, so that a finalizer or a signal handler may call it.

use std::collections::VecDeque;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::support::mutex::Condition;
use crate::support::seconds::Seconds;
use crate::syscall::Deadline;

derived_class!(empty_error, "_queue.Empty", Exc::Exception.class());

pub fn module() -> Namespace {
    Namespace::new("_queue").classes([SimpleQueue::class(), empty_error()])
}

#[derive(Default)]
struct SimpleQueue {
    items: Guarded<VecDeque<Value>>,
    grew: Condition,
}

class!(SimpleQueue, "_queue.SimpleQueue", [items], natives: &[SimpleQueue::NATIVES, Subscriptable::NATIVES], subclassable: true);

#[natives]
impl SimpleQueue {
    /// Make an empty queue with no limit on its length.
    fn __new__(
        thread: &Thread,
        class: Subclass<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        if class.is_exact() && !args.is_empty() {
            raise!(TypeError, "SimpleQueue() takes no positional arguments");
        }
        keywords.refuse_unless_initialized(thread, class.0)?;
        Ok(class.make(Self::default()))
    }

    /// Add an item. It never waits, and takes block and timeout only because Queue.put does.
    #[leaf]
    #[named]
    #[defaults = "block=True"]
    fn put(
        &self,
        thread: &mut Thread,
        item: &Value,
        _block: Option<bool>,
        _timeout: Option<&Value>,
    ) -> PyResult<()> {
        self.put_nowait(thread, item)
    }

    /// Add an item.
    #[leaf]
    #[named]
    fn put_nowait(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        let items = self.items.get_mut(thread);
        items.try_reserve(1)?;
        items.push_back(item.clone());
        self.grew.notify_one();
        Ok(())
    }

    /// Remove and return the oldest item, waiting as long as the arguments allow, or raise Empty.
    #[leaf]
    #[named]
    #[defaults = "block=True"]
    fn get(&self, thread: &mut Thread, block: Option<bool>, timeout: Maybe<&Value>) -> PyResult {
        if block == Some(false) {
            return self.get_nowait(thread);
        }
        let timeout = match timeout {
            Some(timeout) => {
                let seconds = Seconds::from_arg(thread, timeout, "get")?;
                Some(seconds.non_negative("'timeout' must be a non-negative number")?)
            }
            None => None,
        };

        let deadline = Deadline::after(timeout);
        while self.empty(thread) {
            thread.leave_leaf()?;
            if !self.grew.wait(thread, deadline)? {
                break;
            }
        }
        self.get_nowait(thread)
    }

    /// Remove and return the oldest item, or raise Empty.
    #[leaf]
    fn get_nowait(&self, thread: &mut Thread) -> PyResult {
        match self.items.get_mut(thread).pop_front() {
            Some(item) => Ok(item),
            None => Err(PyErr(Ref::of_class(
                empty_error(),
                Exception::new(Tuple::empty()),
            ))),
        }
    }

    /// Return whether there are no items.
    #[leaf(reads)]
    fn empty(&self, thread: &Thread) -> bool {
        self.items.get(thread).is_empty()
    }

    /// Return the number of items.
    #[leaf(reads)]
    fn qsize(&self, thread: &Thread) -> usize {
        self.items.get(thread).len()
    }
}
