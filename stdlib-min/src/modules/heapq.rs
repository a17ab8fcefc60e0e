//! `_heapq`.
//!
//! Pushing and popping first try to find the item's place without running Python code. If they do, they
//! move it there at once, and so can be leaves. If not, they compare and swap in CPython's order.

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_heapq").functions(Heaps::NATIVES)
}

/// Which item a heap has first.
#[derive(Clone, Copy)]
enum Top {
    Least,
    Greatest,
}

#[derive(Clone, Copy)]
struct Heap<'a> {
    list: &'a List,
    top: Top,
}

fn parent(place: usize) -> usize {
    (place - 1) / 2
}

fn left_child(place: usize) -> usize {
    2 * place + 1
}

impl<'a> Heap<'a> {
    fn min(list: &'a List) -> Self {
        let top = Top::Least;
        Self { list, top }
    }

    fn max(list: &'a List) -> Self {
        let top = Top::Greatest;
        Self { list, top }
    }

    fn length(self, thread: &Thread) -> usize {
        self.list.items(thread).len()
    }

    #[inline]
    fn outranks(self, thread: &mut Thread, a: &Value, b: &Value) -> PyResult<bool> {
        match self.top {
            Top::Least => protocol::holds(thread, CompareOp::Lt, a, b),
            Top::Greatest => protocol::holds(thread, CompareOp::Lt, b, a),
        }
    }

    /// `None` if finding out might run Python code.
    #[inline(always)]
    fn plainly_outranks(self, thread: &Thread, a: &Value, b: &Value) -> Option<bool> {
        let order = protocol::unobserved_order(thread, a, b)?;
        Some(match self.top {
            Top::Least => order.is_lt(),
            Top::Greatest => order.is_gt(),
        })
    }

    /// Whether the item in place `a` outranks the one in place `b`.
    #[inline]
    fn precedes(self, thread: &mut Thread, a: usize, b: usize) -> PyResult<bool> {
        let items = self.list.items(thread);
        match self.plainly_outranks(thread, &items[a], &items[b]) {
            Some(answer) => Ok(answer),
            None => self.precedes_by_asking(thread, a, b),
        }
    }

    #[inline(never)]
    fn precedes_by_asking(self, thread: &mut Thread, a: usize, b: usize) -> PyResult<bool> {
        let items = self.list.items(thread);
        let length = items.len();
        let (a, b) = (items[a].clone(), items[b].clone());

        let answer = self.outranks(thread, &a, &b)?;
        if self.length(thread) != length {
            raise!(RuntimeError, "list changed size during iteration");
        }
        Ok(answer)
    }

    fn raise(self, thread: &mut Thread, root: usize, mut at: usize) -> PyResult<()> {
        while at > root && self.precedes(thread, at, parent(at))? {
            self.list.edit(thread, |items| items.swap(at, parent(at)));
            at = parent(at);
        }
        Ok(())
    }

    /// Sinks the item to a leaf and raises it again, which takes fewer comparisons than stopping early.
    fn settle(self, thread: &mut Thread, root: usize) -> PyResult<()> {
        let length = self.length(thread);
        let mut at = root;
        while at < length / 2 {
            let left = left_child(at);
            let goes_right = left + 1 < length && !self.precedes(thread, left, left + 1)?;
            let child = left + usize::from(goes_right);
            self.list.edit(thread, |items| items.swap(at, child));
            at = child;
        }
        self.raise(thread, root, at)
    }

    /// Where `raise` would leave an item that was added at the end, if finding out runs no Python code.
    fn plain_height(self, thread: &Thread, items: &[Value], item: &Value) -> Option<usize> {
        let mut at = items.len();
        while at > 0 && self.plainly_outranks(thread, item, &items[parent(at)])? {
            at = parent(at);
        }
        Some(at)
    }

    /// Where `settle` would leave an item that replaced the first, if finding out runs no Python code.
    fn plain_depth(self, thread: &Thread, items: &[Value], item: &Value) -> Option<usize> {
        let mut at = 0;
        while let Some(left) = items.get(left_child(at)) {
            let first_grandchild = left_child(left_child(at));
            if let Some(grandchildren) = items.get(first_grandchild..first_grandchild + 4) {
                for grandchild in grandchildren {
                    grandchild.prefetch();
                }
            }

            let goes_right = match items.get(left_child(at) + 1) {
                Some(right) => !self.plainly_outranks(thread, left, right)?,
                None => false,
            };
            at = left_child(at) + usize::from(goes_right);
        }

        while at > 0 && self.plainly_outranks(thread, item, &items[at])? {
            at = parent(at);
        }
        Some(at)
    }

    fn push(self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        let mut at = self.length(thread);
        let Some(height) = self.plain_height(thread, self.list.items(thread), item) else {
            thread.leave_leaf()?;
            self.list.push(thread, item.clone())?;
            return self.raise(thread, 0, at);
        };

        self.list.push(thread, item.clone())?;
        self.list.edit(thread, |items| {
            while at > height {
                items.swap(at, parent(at));
                at = parent(at);
            }
        });
        Ok(())
    }

    fn pop(self, thread: &mut Thread) -> PyResult {
        let Some((last, rest)) = self.list.items(thread).split_last() else {
            raise!(IndexError, "index out of range")
        };
        let is_only = rest.is_empty();
        let depth = self.plain_depth(thread, rest, last);
        if depth.is_none() {
            thread.leave_leaf()?;
        }

        let last = self.list.edit(thread, Vec::pop).unwrap_or_default();
        match depth {
            _ if is_only => Ok(last),
            Some(depth) => Ok(self.list.edit(thread, |items| shift_up(items, depth, last))),
            None => self.replace(thread, last),
        }
    }

    fn replace(self, thread: &mut Thread, item: Value) -> PyResult {
        if self.length(thread) == 0 {
            raise!(IndexError, "index out of range");
        }
        if let Some(depth) = self.plain_depth(thread, self.list.items(thread), &item) {
            return Ok(self.list.edit(thread, |items| shift_up(items, depth, item)));
        }
        thread.leave_leaf()?;
        let first = self.list.replace(thread, 0, item);
        self.settle(thread, 0)?;
        Ok(first)
    }

    fn push_pop(self, thread: &mut Thread, item: &Value) -> PyResult {
        if let Some(first) = self.list.items(thread).first().cloned()
            && self.outranks(thread, &first, item)?
        {
            return self.replace(thread, item.clone());
        }
        Ok(item.clone())
    }

    fn build(self, thread: &mut Thread) -> PyResult<()> {
        /// CPython changes its order past this length, and comparisons can show that.
        const FITS_IN_CACHE: usize = 2500;

        let length = self.length(thread);
        let parents = length / 2;
        if length <= FITS_IN_CACHE {
            for root in (0..parents).rev() {
                self.settle(thread, root)?;
            }
            return Ok(());
        }

        // Each parent is settled right after its left child, while both subtrees are in the cache.
        let last_row = (1 << (parents + 1).ilog2()) - 1;
        let upper = (parents / 2..last_row).rev();
        for mut root in upper.chain((last_row..parents).rev()) {
            self.settle(thread, root)?;
            while root % 2 == 1 {
                root = parent(root);
                self.settle(thread, root)?;
            }
        }
        Ok(())
    }
}

/// Puts the item in a place, moves each item from there to the root up a level, and gives the old root.
#[inline]
fn shift_up(items: &mut [Value], mut at: usize, mut item: Value) -> Value {
    loop {
        std::mem::swap(&mut items[at], &mut item);
        if at == 0 {
            return item;
        }
        at = parent(at);
    }
}

struct Heaps;

#[natives]
impl Heaps {
    /// Add the item to the heap.
    #[leaf]
    fn heappush(thread: &mut Thread, heap: &List, item: &Value) -> PyResult<()> {
        Heap::min(heap).push(thread, item)
    }

    /// Remove and return the heap's least item.
    #[leaf]
    fn heappop(thread: &mut Thread, heap: &List) -> PyResult {
        Heap::min(heap).pop(thread)
    }

    /// Remove and return the heap's least item, and then add this one.
    #[leaf]
    fn heapreplace(thread: &mut Thread, heap: &List, item: &Value) -> PyResult {
        Heap::min(heap).replace(thread, item.clone())
    }

    /// Add the item to the heap, and then remove and return the least.
    #[leaf]
    fn heappushpop(thread: &mut Thread, heap: &List, item: &Value) -> PyResult {
        Heap::min(heap).push_pop(thread, item)
    }

    /// Make the list a heap, in place and in linear time.
    fn heapify(thread: &mut Thread, heap: &List) -> PyResult<()> {
        Heap::min(heap).build(thread)
    }

    /// Add the item to the max-heap.
    fn heappush_max(thread: &mut Thread, heap: &List, item: &Value) -> PyResult<()> {
        Heap::max(heap).push(thread, item)
    }

    /// Remove and return the max-heap's greatest item.
    fn heappop_max(thread: &mut Thread, heap: &List) -> PyResult {
        Heap::max(heap).pop(thread)
    }

    /// Remove and return the max-heap's greatest item, and then add this one.
    fn heapreplace_max(thread: &mut Thread, heap: &List, item: &Value) -> PyResult {
        Heap::max(heap).replace(thread, item.clone())
    }

    /// Add the item to the max-heap, and then remove and return the greatest.
    fn heappushpop_max(thread: &mut Thread, heap: &List, item: &Value) -> PyResult {
        Heap::max(heap).push_pop(thread, item)
    }

    /// Make the list a max-heap, in place and in linear time.
    fn heapify_max(thread: &mut Thread, heap: &List) -> PyResult<()> {
        Heap::max(heap).build(thread)
    }
}
