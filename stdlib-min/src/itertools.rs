//! `itertools`. Each iterator is a closure over its state.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use minipy_vm::prelude::*;

type Next = PyResult<Option<Value>>;
type Step = RefCell<Box<dyn FnMut(&mut Thread) -> Next>>;

/// Defines a class whose `__new__` has these parameters, and whose body gives the closure.
macro_rules! iterators {
    ($($class:ident $name:literal ($thread:ident $($parameters:tt)*) $body:block $(with { $extra:item })?;)*) => {
        $(struct $class(Step);
        iterator!($class, $name, [], natives: &[$class::NATIVES]);

        impl $class {
            fn step(&self, thread: &mut Thread) -> Next {
                thread.leave_leaf().and(thread.check_stack())?;
                self.0.try_borrow_mut().map_err(|_| Exc::ValueError.error("iterator already executing"))?(thread)
            }
        }

        #[natives]
        impl $class {
            #[allow(unused_variables)]
            fn __new__($thread: &mut Thread, class: Subclass<Self> $($parameters)*) -> PyResult<Ref<Self>> {
                Ok(class.make(Self(boxed($body))))
            }
            $($extra)?
        })*

        pub fn module() -> DictTable {
            crate::module_of("itertools", Functions::NATIVES, &[$($class::class()),*])
        }
    };
}

fn boxed(step: impl FnMut(&mut Thread) -> Next + 'static) -> Step {
    RefCell::new(Box::new(step))
}

fn passes(thread: &mut Thread, test: &Value, item: &Value) -> PyResult<bool> {
    let verdict = if test.is_none() { item.clone() } else { ops::call(thread, test, std::slice::from_ref(item))? };
    ops::truth(thread, &verdict)
}

/// The next item that `wanted` accepts.
fn seek(thread: &mut Thread, source: &Value, mut wanted: impl FnMut(&mut Thread, &Value) -> PyResult<bool>) -> Next {
    let mut last = None;
    let found = ops::find(thread, source, |thread, item| wanted(thread, last.insert(item)))?;
    Ok(last.filter(|_| found))
}

fn count(value: i64, name: &str) -> PyResult<usize> {
    let count = usize::try_from(value).map_err(|_| Exc::ValueError.error(format!("{name} must be non-negative")))?;
    Ok(Vec::<usize>::new().try_reserve(count).map(|()| count)?)
}

fn flatten(outer: Value) -> impl FnMut(&mut Thread) -> Next {
    let mut inner: Option<Value> = None;
    move |thread| loop {
        if let Some(item) = inner.as_ref().map(|inner| ops::next(thread, inner)).transpose()?.flatten() {
            return Ok(Some(item));
        }
        let Some(iterable) = ops::next(thread, &outer)? else { return Ok(None) };
        inner = Some(ops::iter(thread, &iterable)?);
    }
}

/// Tuples of `pick(position, index)`, for as long as `advance` finds other indices.
fn selections(
    mut indices: Option<Vec<usize>>,
    width: usize,
    pick: impl Fn(usize, usize) -> Value,
    advance: impl Fn(&mut [usize]) -> Option<()>,
) -> impl FnMut(&mut Thread) -> Next {
    move |_| {
        let item = indices
            .as_ref()
            .map(|indices| Tuple::new((0..width).map(|position| pick(position, indices[position]))).into());
        indices.take_if(|indices| advance(indices).is_none());
        Ok(item)
    }
}

/// Increasing indices, each at least `gap` above the one before.
fn combine(pool: Vec<Value>, width: usize, gap: usize) -> impl FnMut(&mut Thread) -> Next {
    let (size, first) = (pool.len(), (0..width).map(|position| position * gap).collect::<Vec<_>>());
    selections(
        Some(first).filter(|first| first.last().is_none_or(|&last| last < size)),
        width,
        move |_, index| pool[index].clone(),
        move |indices| {
            let position = (0..width).rfind(|&position| indices[position] + (width - 1 - position) * gap + 1 < size)?;
            let start = indices[position] + 1;
            indices[position..].iter_mut().enumerate().for_each(|(offset, index)| *index = start + offset * gap);
            Some(())
        },
    )
}

iterators! {
    Count "count"(thread, #[named] start: Option<&Value>, #[named] step: Option<&Value>) {
        let (mut next, step) = (start.cloned().unwrap_or(0i64.into()), step.cloned().unwrap_or(1i64.into()));
        move |thread| ops::binary(thread, BinaryOp::Add, false, &next, &step).map(|after| Some(std::mem::replace(&mut next, after)))
    };
    Repeat "repeat"(thread, #[named] object: &Value, #[named] times: Option<i64>) {
        let mut items = std::iter::repeat_n(object.clone(), times.map_or(usize::MAX, |times| times.max(0) as usize));
        move |_| Ok(items.next())
    };
    Cycle "cycle"(thread, iterable: &Value) {
        let (mut source, mut seen) = (Some(ops::iter(thread, iterable)?), VecDeque::new());
        move |thread| {
            let fresh = source.as_ref().map(|source| ops::next(thread, source)).transpose()?.flatten();
            source.take_if(|_| fresh.is_none());
            Ok(fresh.or_else(|| seen.pop_front()).inspect(|item| seen.push_back(item.clone())))
        }
    };
    Chain "chain"(thread, iterables: &[Value]) { flatten(ops::iter(thread, &iterables.to_vec().into())?) }
    with {
        #[classmethod]
        fn from_iterable(thread: &mut Thread, class: Subclass<Self>, iterables: &Value) -> PyResult<Ref<Self>> {
            Ok(class.make(Self(boxed(flatten(ops::iter(thread, iterables)?)))))
        }
    };
    Accumulate "accumulate"(thread, #[named] iterable: &Value, #[named] func: Option<&Value>, #[keyword] initial: Option<&Value>) {
        let (source, combine, mut total) = (ops::iter(thread, iterable)?, func.and_then(Value::given).cloned(), None::<Value>);
        let mut initial = initial.and_then(Value::given).cloned();
        move |thread| {
            let Some(item) = initial.take().map_or_else(|| ops::next(thread, &source), |first| Ok(Some(first)))? else { return Ok(None) };
            total = Some(match (total.take(), &combine) {
                (None, _) => item,
                (Some(total), Some(combine)) => ops::call(thread, combine, &[total, item])?,
                (Some(total), None) => ops::binary(thread, BinaryOp::Add, false, &total, &item)?,
            });
            Ok(total.clone())
        }
    };
    Compress "compress"(thread, #[named] data: &Value, #[named] selectors: &Value) {
        let (source, selectors) = (ops::iter(thread, data)?, ops::iter(thread, selectors)?);
        move |thread| loop {
            let Some(item) = ops::next(thread, &source)? else { return Ok(None) };
            let Some(selector) = ops::next(thread, &selectors)? else { return Ok(None) };
            if ops::truth(thread, &selector)? {
                return Ok(Some(item));
            }
        }
    };
    FilterFalse "filterfalse"(thread, test: &Value, iterable: &Value) {
        let (test, source) = (test.clone(), ops::iter(thread, iterable)?);
        move |thread| seek(thread, &source, |thread, item| Ok(!passes(thread, &test, item)?))
    };
    DropWhile "dropwhile"(thread, test: &Value, iterable: &Value) {
        let (mut test, source) = (Some(test.clone()), ops::iter(thread, iterable)?);
        move |thread| {
            let test = test.take();
            seek(thread, &source, |thread, item| test.as_ref().map_or(Ok(true), |test| Ok(!passes(thread, test, item)?)))
        }
    };
    TakeWhile "takewhile"(thread, test: &Value, iterable: &Value) {
        let (test, mut source) = (test.clone(), Some(ops::iter(thread, iterable)?));
        move |thread| {
            let Some(item) = source.as_ref().map(|source| ops::next(thread, source)).transpose()?.flatten() else { return Ok(None) };
            let is_taken = passes(thread, &test, &item)?;
            source.take_if(|_| !is_taken);
            Ok(is_taken.then_some(item))
        }
    };
    StarMap "starmap"(thread, function: &Value, iterable: &Value) {
        let (function, source) = (function.clone(), ops::iter(thread, iterable)?);
        move |thread| ops::next(thread, &source)?.map(|args| ops::call_unpacking(thread, &function, &args, None)).transpose()
    };
    ISlice "islice"(thread, iterable: &Value, first: &Value, second: Option<&Value>, step: Option<&Value>) {
        let [start, stop, step] = [second.and(Some(first)), second.or(Some(first)), step].map(|bound| bound.and_then(Value::given).map(|bound| ops::index(thread, bound)).transpose());
        let (mut wanted, stop, step, mut position) = (start?.unwrap_or(0), stop?.unwrap_or(i64::MAX), step?.unwrap_or(1), 0);
        if wanted < 0 || stop < 0 || step < 1 {
            raise!(ValueError, "Indices for islice() must be None or an integer: 0 <= x <= sys.maxsize.");
        }
        let source = ops::iter(thread, iterable)?;
        move |thread| {
            while position < wanted && ops::next(thread, &source)?.is_some() {
                position += 1;
            }
            if position != wanted || position >= stop {
                return Ok(None);
            }
            (position, wanted) = (position + 1, wanted.saturating_add(step).min(stop));
            ops::next(thread, &source)
        }
    };
    Pairwise "pairwise"(thread, iterable: &Value) {
        let (source, mut previous) = (ops::iter(thread, iterable)?, None);
        move |thread| {
            let Some(first) = previous.take().map_or_else(|| ops::next(thread, &source), |item| Ok(Some(item)))? else { return Ok(None) };
            previous = ops::next(thread, &source)?;
            Ok(previous.clone().map(|second| (first, second).into()))
        }
    };
    Batched "batched"(thread, #[named] iterable: &Value, #[named] n: i64) {
        let source = if n < 1 { raise!(ValueError, "n must be at least one") } else { ops::iter(thread, iterable)? };
        move |thread| {
            let batch: Vec<_> = (0..n).map_while(|_| ops::next(thread, &source).transpose()).collect::<PyResult<_>>()?;
            Ok((!batch.is_empty()).then(|| Tuple::new(batch).into()))
        }
    };
    ZipLongest "zip_longest"(thread, iterables: &[Value], #[keyword] fillvalue: Option<&Value>) {
        let (sources, fill): (Vec<_>, Value) = (iterables.iter().map(|iterable| ops::iter(thread, iterable)).collect::<PyResult<_>>()?, fillvalue.cloned().into());
        move |thread| {
            let items: Vec<_> = sources.iter().map(|source| ops::next(thread, source)).collect::<PyResult<_>>()?;
            Ok(items.iter().any(Option::is_some).then(|| Tuple::new(items.into_iter().map(|item| item.unwrap_or(fill.clone()))).into()))
        }
    };
    GroupBy "groupby"(thread, #[named] iterable: &Value, #[named] key: Option<&Value>) {
        let groups = Rc::new(Groups { source: ops::iter(thread, iterable)?, key: key.cloned().into(), ahead: RefCell::default(), number: 0.into() });
        let mut current: Option<Value> = None;
        move |thread| {
            while current.as_ref().map(|key| groups.next_with(thread, key)).transpose()?.flatten().is_some() {}
            groups.number.set(groups.number.get() + 1);
            current = groups.peek(thread)?;
            let (groups, number) = (groups.clone(), groups.number.get());
            let items = |key: Value| boxed(move |thread| if groups.number.get() == number { groups.next_with(thread, &key) } else { Ok(None) });
            Ok(current.clone().map(|key| (key.clone(), Ref::new(Self(items(key)))).into()))
        }
    };
    Product "product"(thread, iterables: &[Value], #[keyword] repeat: Option<i64>) {
        let pools: Vec<_> = iterables.iter().map(|iterable| ops::collect(thread, iterable)).collect::<PyResult<_>>()?;
        let width = count(repeat.unwrap_or(1).saturating_mul(pools.len() as i64), "repeat")?;
        let sizes: Vec<_> = pools.iter().map(Vec::len).cycle().take(width).collect();
        selections((!sizes.contains(&0)).then(|| vec![0; width]), width, move |position, index| pools[position % pools.len()][index].clone(), move |indices| {
            let position = (0..width).rfind(|&position| indices[position] + 1 < sizes[position])?;
            indices[position] += 1;
            indices[position + 1..].fill(0);
            Some(())
        })
    };
    Permutations "permutations"(thread, #[named] iterable: &Value, #[named] r: Option<&Value>) {
        let pool = ops::collect(thread, iterable)?;
        let width = r.and_then(Value::given).map_or(Ok(pool.len()), |r| count(ops::index(thread, r)?, "r"))?;
        selections((width <= pool.len()).then(|| (0..pool.len()).collect()), width, move |_, index| pool[index].clone(), move |indices| {
            // The next permutation in order, after skipping those that differ only in the unused tail.
            indices[width..].reverse();
            let pivot = indices.windows(2).rposition(|pair| pair[0] < pair[1])?;
            indices.swap(pivot, indices.iter().rposition(|&index| index > indices[pivot])?);
            indices[pivot + 1..].reverse();
            Some(())
        })
    };
    Combinations "combinations"(thread, #[named] iterable: &Value, #[named] r: i64) { combine(ops::collect(thread, iterable)?, count(r, "r")?, 1) };
    Multisets "combinations_with_replacement"(thread, #[named] iterable: &Value, #[named] r: i64) { combine(ops::collect(thread, iterable)?, count(r, "r")?, 0) };
}

/// What a `groupby` shares with its groups.
struct Groups {
    source: Value,
    key: Value,
    /// An item that has been read and not given out, after its key.
    ahead: RefCell<Option<(Value, Value)>>,
    number: std::cell::Cell<u64>,
}

impl Groups {
    fn peek(&self, thread: &mut Thread) -> Next {
        if self.ahead.borrow().is_none()
            && let Some(item) = ops::next(thread, &self.source)?
        {
            let key = if self.key.is_none() {
                item.clone()
            } else {
                ops::call(thread, &self.key, std::slice::from_ref(&item))?
            };
            self.ahead.replace(Some((key, item)));
        }
        Ok(self.ahead.borrow().as_ref().map(|(key, _)| key.clone()))
    }

    fn next_with(&self, thread: &mut Thread, wanted: &Value) -> Next {
        let belongs = self.peek(thread)?.map_or(Ok(false), |key| ops::equal(thread, wanted, &key))?;
        Ok(self.ahead.borrow_mut().take_if(|_| belongs).map(|(_, item)| item))
    }
}

struct Functions;

#[natives]
impl Functions {
    fn tee(thread: &mut Thread, iterable: &Value, n: Option<i64>) -> PyResult<Ref<Tuple>> {
        let (source, copies) = (ops::iter(thread, iterable)?, count(n.unwrap_or(2), "n")?);
        let queues = Rc::new(RefCell::new(vec![VecDeque::new(); copies]));
        let copy = |index: usize| {
            let (source, queues) = (source.clone(), queues.clone());
            Ref::new(Chain(boxed(move |thread| {
                if queues.borrow()[index].is_empty()
                    && let Some(item) = ops::next(thread, &source)?
                {
                    queues.borrow_mut().iter_mut().for_each(|queue| queue.push_back(item.clone()));
                }
                Ok(queues.borrow_mut()[index].pop_front())
            })))
        };
        Ok(Tuple::new((0..copies).map(copy).map(Value::from)))
    }
}
