//! `_heapq`.

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_heapq").functions(Heaps::NATIVES)
}

/// A heap with its least item first, or its greatest.
#[derive(Clone, Copy)]
struct Heap<'a>(&'a List, bool);

impl Heap<'_> {
    fn length(self, thread: &Thread) -> usize {
        self.0.items(thread).len()
    }

    #[inline]
    fn outranks(self, thread: &mut Thread, a: &Value, b: &Value) -> PyResult<bool> {
        let (a, b) = if self.1 { (b, a) } else { (a, b) };
        protocol::holds(thread, CompareOp::Lt, a, b)
    }

    #[inline]
    fn precedes(self, thread: &mut Thread, a: usize, b: usize) -> PyResult<bool> {
        let items = self.0.items(thread);
        self.plainly_outranks(&items[a], &items[b])
            .map_or_else(|| self.ask(thread, a, b), Ok)
    }

    #[inline(never)]
    fn ask(self, thread: &mut Thread, a: usize, b: usize) -> PyResult<bool> {
        let (length, [a, b]) = (
            self.length(thread),
            [a, b].map(|at| self.0.items(thread)[at].clone()),
        );
        let answer = self.outranks(thread, &a, &b)?;
        if self.length(thread) == length {
            Ok(answer)
        } else {
            Err(Exc::RuntimeError.error("list changed size during iteration"))
        }
    }

    fn raise(self, thread: &mut Thread, top: usize, mut at: usize) -> PyResult<()> {
        while at > top && self.precedes(thread, at, (at - 1) / 2)? {
            self.0.edit(thread, |items| items.swap(at, (at - 1) / 2));
            at = (at - 1) / 2;
        }
        Ok(())
    }

    /// Sinks the item to a leaf and raises it again, which takes fewer comparisons than stopping early.
    fn settle(self, thread: &mut Thread, top: usize) -> PyResult<()> {
        let (mut at, length) = (top, self.length(thread));
        while at < length / 2 {
            let left = 2 * at + 1;
            let child =
                left + usize::from(left + 1 < length && !self.precedes(thread, left, left + 1)?);
            self.0.edit(thread, |items| items.swap(at, child));
            at = child;
        }
        self.raise(thread, top, at)
    }

    #[inline(always)]
    fn plainly_outranks(self, a: &Value, b: &Value) -> Option<bool> {
        protocol::plain_order(a, b).map(|order| if self.1 { order.is_gt() } else { order.is_lt() })
    }

    /// Where `raise` would leave an item that was added at the end, if finding out runs no Python code.
    fn plain_height(self, items: &[Value], item: &Value) -> Option<usize> {
        let mut at = items.len();
        while at > 0 && self.plainly_outranks(item, &items[(at - 1) / 2])? {
            at = (at - 1) / 2;
        }
        Some(at)
    }

    /// The same for `settle`, and an item in place of the first.
    fn plain_depth(self, items: &[Value], item: &Value) -> Option<usize> {
        let mut at = 0;
        while let Some(left) = items.get(2 * at + 1) {
            items
                .get(4 * at + 3..4 * at + 7)
                .into_iter()
                .flatten()
                .for_each(Value::prefetch);
            let goes_right = items.get(2 * at + 2).map_or(Some(false), |right| {
                Some(!self.plainly_outranks(left, right)?)
            })?;
            at = 2 * at + 1 + usize::from(goes_right);
        }
        while at > 0 && self.plainly_outranks(item, &items[at])? {
            at = (at - 1) / 2;
        }
        Some(at)
    }

    fn push(self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        let (mut at, height) = (
            self.length(thread),
            self.plain_height(self.0.items(thread), item),
        );
        height.is_none().then(|| thread.leave_leaf()).transpose()?;
        self.0.push(thread, item.clone())?;
        let Some(height) = height else {
            return self.raise(thread, 0, at);
        };
        self.0.edit(thread, |items| {
            while at > height {
                items.swap(at, (at - 1) / 2);
                at = (at - 1) / 2;
            }
        });
        Ok(())
    }

    fn pop(self, thread: &mut Thread) -> PyResult {
        let depth = self
            .0
            .items(thread)
            .split_last()
            .and_then(|(last, rest)| self.plain_depth(rest, last));
        depth.is_none().then(|| thread.leave_leaf()).transpose()?;
        match (self.0.edit(thread, Vec::pop), depth) {
            (Some(last), _) if self.length(thread) == 0 => Ok(last),
            (Some(last), Some(depth)) => Ok(self.0.edit(thread, |items| {
                let path = std::iter::successors(Some(depth), |&at| Some(at.checked_sub(1)? / 2));
                path.fold(last, |lower, at| std::mem::replace(&mut items[at], lower))
            })),
            (last, _) => self.replace(thread, last.unwrap_or_default()),
        }
    }

    fn replace(self, thread: &mut Thread, item: Value) -> PyResult {
        let Some(first) = self.0.edit(thread, |items| {
            Some(std::mem::replace(items.first_mut()?, item))
        }) else {
            raise!(IndexError, "index out of range")
        };
        self.settle(thread, 0).map(|()| first)
    }

    fn push_pop(self, thread: &mut Thread, item: &Value) -> PyResult {
        match self.0.items(thread).first().cloned() {
            Some(first) if self.outranks(thread, &first, item)? => {
                self.replace(thread, item.clone())
            }
            _ => Ok(item.clone()),
        }
    }

    fn build(self, thread: &mut Thread) -> PyResult<()> {
        (0..self.length(thread) / 2)
            .rev()
            .try_for_each(|top| self.settle(thread, top))
    }
}

struct Heaps;

#[natives]
impl Heaps {
    #[leaf]
    fn heappush(thread: &mut Thread, heap: &List, item: &Value) -> PyResult<()> {
        Heap(heap, false).push(thread, item)
    }
    #[leaf]
    fn heappop(thread: &mut Thread, heap: &List) -> PyResult {
        Heap(heap, false).pop(thread)
    }
    fn heapreplace(thread: &mut Thread, heap: &List, item: &Value) -> PyResult {
        Heap(heap, false).replace(thread, item.clone())
    }
    fn heappushpop(thread: &mut Thread, heap: &List, item: &Value) -> PyResult {
        Heap(heap, false).push_pop(thread, item)
    }
    fn heapify(thread: &mut Thread, heap: &List) -> PyResult<()> {
        Heap(heap, false).build(thread)
    }
    fn heappush_max(thread: &mut Thread, heap: &List, item: &Value) -> PyResult<()> {
        Heap(heap, true).push(thread, item)
    }
    fn heappop_max(thread: &mut Thread, heap: &List) -> PyResult {
        Heap(heap, true).pop(thread)
    }
    fn heapreplace_max(thread: &mut Thread, heap: &List, item: &Value) -> PyResult {
        Heap(heap, true).replace(thread, item.clone())
    }
    fn heappushpop_max(thread: &mut Thread, heap: &List, item: &Value) -> PyResult {
        Heap(heap, true).push_pop(thread, item)
    }
    fn heapify_max(thread: &mut Thread, heap: &List) -> PyResult<()> {
        Heap(heap, true).build(thread)
    }
}
