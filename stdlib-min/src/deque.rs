//! `collections.deque`.

use std::cell::Cell;
use std::collections::VecDeque;

use minipy_vm::import;
use minipy_vm::prelude::*;

#[derive(Default)]
pub struct Deque {
    items: Guarded<VecDeque<Value>>,
    limit: Cell<Option<usize>>,
}

/// The deque, the next index, and the length that it must keep.
struct DequeIterator(Ref<Deque>, Cell<usize>, usize);

class!(Deque, "deque", [items], natives: &[Deque::NATIVES], subclassable: true, hashable: false);
iterator!(DequeIterator, "_deque_iterator", [0]);

impl DequeIterator {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if self.0.__len__(thread) != self.2 {
            raise!(RuntimeError, "deque mutated during iteration");
        }
        Ok(self.0.items.get(thread).get(self.1.replace(self.1.get() + 1)).cloned())
    }
}

impl Deque {
    fn position(&self, thread: &Thread, index: i64) -> PyResult<usize> {
        ops::position(index, self.__len__(thread)).ok_or_else(|| Exc::IndexError.error("deque index out of range"))
    }

    fn as_list(&self, thread: &Thread) -> Value {
        self.items.get(thread).iter().cloned().collect::<Vec<_>>().into()
    }

    fn is_overfull(&self, items: &VecDeque<Value>) -> bool {
        self.limit.get().is_some_and(|limit| items.len() > limit)
    }
}

#[natives]
impl Deque {
    #[leaf]
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        #[named] iterable: Option<&Value>,
        #[named] maxlen: Option<&Value>,
    ) -> PyResult<()> {
        let limit = maxlen.and_then(Value::given).map(|limit| {
            ops::index(thread, limit)?.try_into().map_err(|_| Exc::ValueError.error("maxlen must be non-negative"))
        });
        self.limit.set(limit.transpose()?);
        self.clear(thread);
        iterable.map_or(Ok(()), |items| {
            ops::for_each(thread, items, |thread, item| Ok(()).inspect(|()| self.append(thread, &item)))
        })
    }

    #[leaf]
    fn append(&self, thread: &mut Thread, item: &Value) {
        let items = self.items.get_mut(thread);
        items.push_back(item.clone());
        self.is_overfull(items).then(|| items.pop_front());
    }

    #[leaf]
    fn appendleft(&self, thread: &mut Thread, item: &Value) {
        let items = self.items.get_mut(thread);
        items.push_front(item.clone());
        self.is_overfull(items).then(|| items.pop_back());
    }

    #[leaf]
    fn pop(&self, thread: &mut Thread) -> PyResult {
        self.items.get_mut(thread).pop_back().ok_or_else(|| Exc::IndexError.error("pop from an empty deque"))
    }
    #[leaf]
    fn popleft(&self, thread: &mut Thread) -> PyResult {
        self.items.get_mut(thread).pop_front().ok_or_else(|| Exc::IndexError.error("pop from an empty deque"))
    }
    #[leaf]
    fn extend(&self, thread: &mut Thread, items: &Value) -> PyResult<()> {
        ops::collect(thread, items).map(|items| items.iter().for_each(|item| self.append(thread, item)))
    }
    #[leaf]
    fn extendleft(&self, thread: &mut Thread, items: &Value) -> PyResult<()> {
        ops::collect(thread, items).map(|items| items.iter().for_each(|item| self.appendleft(thread, item)))
    }
    #[leaf]
    fn clear(&self, thread: &mut Thread) {
        self.items.get_mut(thread).clear()
    }
    #[leaf]
    fn reverse(&self, thread: &mut Thread) {
        self.items.get_mut(thread).make_contiguous().reverse()
    }
    #[leaf]
    fn __len__(&self, thread: &Thread) -> usize {
        self.items.get(thread).len()
    }
    #[leaf]
    fn __getitem__(&self, thread: &Thread, index: i64) -> PyResult {
        Ok(self.items.get(thread)[self.position(thread, index)?].clone())
    }
    #[leaf]
    fn __setitem__(&self, thread: &mut Thread, index: i64, item: &Value) -> PyResult<()> {
        self.position(thread, index).map(|position| self.items.get_mut(thread)[position] = item.clone())
    }
    #[leaf]
    fn __delitem__(&self, thread: &mut Thread, index: i64) -> PyResult<()> {
        self.position(thread, index).map(|position| drop(self.items.get_mut(thread).remove(position)))
    }
    #[leaf]
    fn __iter__(thread: &Thread, this: &Obj<Self>) -> Value {
        Ref::new(DequeIterator(this.to_ref(), Cell::new(0), this.__len__(thread))).into()
    }
    #[getter]
    fn maxlen(&self) -> Option<usize> {
        self.limit.get()
    }
    fn copy(&self, thread: &Thread) -> Ref<Self> {
        Ref::new(Self { items: Guarded::new(self.items.get(thread).clone()), limit: self.limit.clone() })
    }
    fn count(&self, thread: &mut Thread, item: &Value) -> PyResult {
        ops::call_method(thread, &self.as_list(thread), intern!("count"), std::slice::from_ref(item))
    }
    fn index(&self, thread: &mut Thread, args: &[Value]) -> PyResult {
        ops::call_method(thread, &self.as_list(thread), intern!("index"), args)
    }
    fn remove(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        self.index(thread, std::slice::from_ref(item))
            .and_then(|index| self.__delitem__(thread, index.small_int().unwrap_or(0)))
    }
    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult<bool> {
        other
            .downcast::<Self>()
            .map_or(Ok(false), |other| ops::equal(thread, &self.as_list(thread), &other.as_list(thread)))
    }
    fn __reduce__(thread: &Thread, this: &Obj<Self>) -> (Value, (Value, Option<usize>)) {
        (this.to_value().class().into(), (this.as_list(thread), this.maxlen()))
    }
    #[classmethod]
    fn __class_getitem__(thread: &mut Thread, class: &Value, key: &Value) -> PyResult {
        import::call_in(thread, "_aliases", "GenericAlias", &[class.clone(), key.clone()])
    }

    #[leaf]
    fn rotate(&self, thread: &mut Thread, steps: Option<i64>) {
        let items = self.items.get_mut(thread);
        items.rotate_right(steps.unwrap_or(1).rem_euclid(items.len().max(1) as i64) as usize);
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<String> {
        let (limit, object) =
            (this.limit.get().map(|limit| format!(", maxlen={limit}")).unwrap_or_default(), this.to_value());
        let items = ops::collect(thread, &object)?;
        Ok(format!(
            "{}({}{limit})",
            object.type_name(),
            ops::container_repr(thread, &object, ["[", "]"], |thread| ops::join_reprs(thread, &items))?
        ))
    }
}
