//! `itertools`. Each iterator is a closure over its state.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use minipy_vm::prelude::*;

type Next = PyResult<Option<Value>>;
type Step = RefCell<Box<dyn FnMut(&mut Thread) -> Next>>;

/// Defines a class whose `__new__` has these parameters, and whose body gives the closure. The closure
/// of a `leaf` can be tried again after it has failed, so compiled code may call it directly.
macro_rules! iterators {
    ($($class:ident $name:literal ($thread:ident $($parameters:tt)*) $($leaf:ident)? $body:block $(with { $extra:item })?;)*) => {
        $(struct $class(Step);
        iterator!($class, $name, [], natives: &[$class::NATIVES, Generic::NATIVES], subclassable: true);

        impl $class {
            fn step(&self, thread: &mut Thread) -> Next {
                if stringify!($($leaf)?).is_empty() {
                    thread.leave_leaf()?;
                }
                thread.check_stack()?;
                let mut step = self.0.try_borrow_mut().map_err(|_| Exc::ValueError.error("iterator already executing"))?;
                protocol::unless_stopped(step(thread))
            }
        }

        #[natives]
        impl $class {
            #[allow(unused_variables, unused_braces)]
            fn __new__($thread: &mut Thread, class: Subclass<Self> $($parameters)*) -> PyResult<Ref<Self>> {
                Ok(class.make(Self(boxed($body))))
            }
            $($extra)?
        })*

        pub fn module() -> Namespace {
    Namespace::new("itertools").functions(Functions::NATIVES).classes([Count::class(), Repeat::class(), $($class::class()),*])
}
    };
}

fn boxed(step: impl FnMut(&mut Thread) -> Next + 'static) -> Step {
    RefCell::new(Box::new(step))
}

fn passes(thread: &mut Thread, test: &Value, item: &Value) -> PyResult<bool> {
    let verdict = if test.is_none() {
        item.clone()
    } else {
        protocol::call(thread, test, std::slice::from_ref(item))?
    };
    protocol::truth(thread, &verdict)
}

/// The next item that `wanted` accepts.
fn seek(
    thread: &mut Thread,
    source: &Value,
    mut wanted: impl FnMut(&mut Thread, &Value) -> PyResult<bool>,
) -> Next {
    let mut last = None;
    let found = protocol::find(thread, source, |thread, item| {
        wanted(thread, last.insert(item))
    })?;
    Ok(last.filter(|_| found))
}

fn count(value: i64, name: &str) -> PyResult<usize> {
    let count = usize::try_from(value)
        .map_err(|_| Exc::ValueError.error(format!("{name} must be non-negative")))?;
    minipy_vm::heap::ensure_room(count.saturating_mul(size_of::<usize>())).map(|()| count)
}

fn flatten(outer: Value) -> impl FnMut(&mut Thread) -> Next {
    let mut inner: Option<Value> = None;
    move |thread| loop {
        if let Some(item) = inner
            .as_ref()
            .map(|inner| protocol::next(thread, inner))
            .transpose()?
            .flatten()
        {
            return Ok(Some(item));
        }
        thread.leave_leaf()?;
        let Some(iterable) = protocol::next(thread, &outer)? else {
            return Ok(None);
        };
        inner = Some(protocol::iter(thread, &iterable)?);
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
        let Some(current) = &mut indices else {
            return Ok(None);
        };
        let item = Tuple::new(
            current[..width]
                .iter()
                .enumerate()
                .map(|(position, &index)| pick(position, index)),
        );
        if advance(current).is_none() {
            indices = None;
        }
        Ok(Some(item.into()))
    }
}

/// Increasing indices, each at least `gap` above the one before.
fn combine(pool: Vec<Value>, width: usize, gap: usize) -> impl FnMut(&mut Thread) -> Next {
    let (size, first) = (
        pool.len(),
        (0..width)
            .map(|position| position * gap)
            .collect::<Vec<_>>(),
    );
    selections(
        Some(first).filter(|first| first.last().is_none_or(|&last| last < size)),
        width,
        move |_, index| pool[index].clone(),
        move |indices| {
            let position = (0..width)
                .rfind(|&position| indices[position] + (width - 1 - position) * gap + 1 < size)?;
            let start = indices[position] + 1;
            indices[position..]
                .iter_mut()
                .enumerate()
                .for_each(|(offset, index)| *index = start + offset * gap);
            Some(())
        },
    )
}

iterators! {
    Cycle "itertools.cycle"(thread, iterable: &Value) leaf {
        let (mut source, mut seen) = (Some(protocol::iter(thread, iterable)?), VecDeque::new());
        move |thread| {
            let fresh = source.as_ref().map(|source| protocol::next(thread, source)).transpose()?.flatten();
            source.take_if(|_| fresh.is_none());
            Ok(fresh.or_else(|| seen.pop_front()).inspect(|item| seen.push_back(item.clone())))
        }
    };
    Chain "itertools.chain"(thread, iterables: &[Value]) leaf { flatten(protocol::iter(thread, &iterables.to_vec().into())?) }
    with {
        #[classmethod]
        fn from_iterable(thread: &mut Thread, class: Subclass<Self>, iterables: &Value) -> PyResult<Ref<Self>> {
            Ok(class.make(Self(boxed(flatten(protocol::iter(thread, iterables)?)))))
        }
    };
    Accumulate "itertools.accumulate"(thread, #[named] iterable: &Value, #[named] func: Option<&Value>, #[keyword] initial: Option<&Value>) {
        let (source, combine, mut total) = (protocol::iter(thread, iterable)?, func.and_then(Value::given).cloned(), None::<Value>);
        let mut initial = initial.and_then(Value::given).cloned();
        move |thread| {
            let Some(item) = initial.take().map_or_else(|| protocol::next(thread, &source), |first| Ok(Some(first)))? else { return Ok(None) };
            total = Some(match (total.take(), &combine) {
                (None, _) => item,
                (Some(total), Some(combine)) => protocol::call(thread, combine, &[total, item])?,
                (Some(total), None) => protocol::binary(thread, BinaryOp::Add, false, &total, &item)?,
            });
            Ok(total.clone())
        }
    };
    Compress "itertools.compress"(thread, #[named] data: &Value, #[named] selectors: &Value) {
        let (source, selectors) = (protocol::iter(thread, data)?, protocol::iter(thread, selectors)?);
        move |thread| loop {
            let Some(item) = protocol::next(thread, &source)? else { return Ok(None) };
            let Some(selector) = protocol::next(thread, &selectors)? else { return Ok(None) };
            if protocol::truth(thread, &selector)? {
                return Ok(Some(item));
            }
        }
    };
    FilterFalse "itertools.filterfalse"(thread, test: &Value, iterable: &Value) {
        let (test, source) = (test.clone(), protocol::iter(thread, iterable)?);
        move |thread| seek(thread, &source, |thread, item| Ok(!passes(thread, &test, item)?))
    };
    DropWhile "itertools.dropwhile"(thread, test: &Value, iterable: &Value) {
        let (mut test, source) = (Some(test.clone()), protocol::iter(thread, iterable)?);
        move |thread| {
            let test = test.take();
            seek(thread, &source, |thread, item| test.as_ref().map_or(Ok(true), |test| Ok(!passes(thread, test, item)?)))
        }
    };
    TakeWhile "itertools.takewhile"(thread, test: &Value, iterable: &Value) {
        let (test, mut source) = (test.clone(), Some(protocol::iter(thread, iterable)?));
        move |thread| {
            let Some(item) = source.as_ref().map(|source| protocol::next(thread, source)).transpose()?.flatten() else { return Ok(None) };
            let is_taken = passes(thread, &test, &item)?;
            source.take_if(|_| !is_taken);
            Ok(is_taken.then_some(item))
        }
    };
    StarMap "itertools.starmap"(thread, function: &Value, iterable: &Value) {
        let (function, source) = (function.clone(), protocol::iter(thread, iterable)?);
        move |thread| protocol::next(thread, &source)?.map(|args| protocol::call_unpacking(thread, &function, &args, None)).transpose()
    };
    ISlice "itertools.islice"(thread, iterable: &Value, first: &Value, second: Option<&Value>, step: Option<&Value>) leaf {
        let [start, stop, step] = [second.and(Some(first)), second.or(Some(first)), step].map(|bound| bound.and_then(Value::given).map(|bound| protocol::index(thread, bound).unwrap_or(-1)));
        let (mut wanted, stop, step, mut position) = (start.unwrap_or(0), stop.unwrap_or(i64::MAX), step.unwrap_or(1), 0);
        if wanted < 0 || stop < 0 || step < 1 {
            raise!(ValueError, "Indices for islice() must be None or an integer: 0 <= x <= sys.maxsize.");
        }
        let source = protocol::iter(thread, iterable)?;
        move |thread| {
            while position < wanted && protocol::next(thread, &source)?.is_some() {
                position += 1;
            }
            if position != wanted || position >= stop {
                return Ok(None);
            }
            protocol::next(thread, &source).inspect(|_| (position, wanted) = (position + 1, wanted.saturating_add(step).min(stop)))
        }
    };
    Pairwise "itertools.pairwise"(thread, iterable: &Value) {
        let (source, mut previous) = (protocol::iter(thread, iterable)?, None);
        move |thread| {
            let Some(first) = previous.take().map_or_else(|| protocol::next(thread, &source), |item| Ok(Some(item)))? else { return Ok(None) };
            previous = protocol::next(thread, &source)?;
            Ok(previous.clone().map(|second| (first, second).into()))
        }
    };
    Batched "itertools.batched"(thread, #[named] iterable: &Value, #[named] n: i64, #[keyword] strict: Option<bool>) {
        let source = if n < 1 { raise!(ValueError, "n must be at least one") } else { protocol::iter(thread, iterable)? };
        move |thread| {
            let batch: Vec<_> = (0..n).map_while(|_| protocol::next(thread, &source).transpose()).collect::<PyResult<_>>()?;
            if strict == Some(true) && (1..n).contains(&(batch.len() as i64)) {
                raise!(ValueError, "batched(): incomplete batch");
            }
            Ok((!batch.is_empty()).then(|| Tuple::new(batch).into()))
        }
    };
    ZipLongest "itertools.zip_longest"(thread, iterables: &[Value], #[keyword] fillvalue: Option<&Value>) {
        let (sources, fill): (Vec<_>, Value) = (iterables.iter().map(|iterable| protocol::iter(thread, iterable)).collect::<PyResult<_>>()?, fillvalue.cloned().into());
        let mut sources: Vec<_> = sources.into_iter().map(Some).collect();
        move |thread| {
            let items: Vec<_> = sources.iter().map(|source| source.as_ref().map_or(Ok(None), |source| protocol::next(thread, source))).collect::<PyResult<_>>()?;
            sources.iter_mut().zip(&items).for_each(|(source, item)| drop(source.take_if(|_| item.is_none())));
            Ok(items.iter().any(Option::is_some).then(|| Tuple::new(items.into_iter().map(|item| item.unwrap_or(fill.clone()))).into()))
        }
    };
    GroupBy "itertools.groupby"(thread, #[named] iterable: &Value, #[named] key: Option<&Value>) {
        let groups = Rc::new(Groups { source: protocol::iter(thread, iterable)?, key: key.cloned().into(), ahead: RefCell::default(), number: 0.into() });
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
    Product "itertools.product"(thread, iterables: &[Value], #[keyword] repeat: Option<i64>) leaf {
        let pools: Vec<_> = iterables.iter().map(|iterable| protocol::collect(thread, iterable)).collect::<PyResult<_>>()?;
        let width = count(repeat.unwrap_or(1).saturating_mul(pools.len() as i64), "repeat")?;
        let pools: Vec<Rc<[Value]>> = pools.into_iter().map(Rc::from).collect();
        let pools: Vec<_> = pools.into_iter().cycle().take(width).collect();
        let sizes: Vec<_> = pools.iter().map(|pool| pool.len()).collect();
        selections((!sizes.contains(&0)).then(|| vec![0; width]), width, move |position, index| pools[position][index].clone(), move |indices| {
            let position = (0..width).rfind(|&position| indices[position] + 1 < sizes[position])?;
            indices[position] += 1;
            if position + 1 < width {
                indices[position + 1..].fill(0);
            }
            Some(())
        })
    };
    Permutations "itertools.permutations"(thread, #[named] iterable: &Value, #[named] r: Option<&Value>) leaf {
        let pool = protocol::collect(thread, iterable)?;
        let width = r.and_then(Value::given).map_or(Ok(pool.len()), |r| count(protocol::index(thread, r)?, "r"))?;
        selections((width <= pool.len()).then(|| (0..pool.len()).collect()), width, move |_, index| pool[index].clone(), move |indices| {
            // The next permutation in order, after skipping those that differ only in the unused tail.
            indices[width..].reverse();
            let pivot = indices.windows(2).rposition(|pair| pair[0] < pair[1])?;
            indices.swap(pivot, indices.iter().rposition(|&index| index > indices[pivot])?);
            indices[pivot + 1..].reverse();
            Some(())
        })
    };
    Combinations "itertools.combinations"(thread, #[named] iterable: &Value, #[named] r: i64) leaf { combine(protocol::collect(thread, iterable)?, count(r, "r")?, 1) };
    Multisets "itertools.combinations_with_replacement"(thread, #[named] iterable: &Value, #[named] r: i64) leaf { combine(protocol::collect(thread, iterable)?, count(r, "r")?, 0) };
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
    #[inline]
    fn read_ahead(&self, thread: &mut Thread) -> PyResult<()> {
        if self.ahead.borrow().is_none()
            && let Some(item) = protocol::next(thread, &self.source)?
        {
            let key = if self.key.is_none() {
                item.clone()
            } else {
                protocol::call(thread, &self.key, std::slice::from_ref(&item))?
            };
            self.ahead.replace(Some((key, item)));
        }
        Ok(())
    }

    fn peek(&self, thread: &mut Thread) -> Next {
        self.read_ahead(thread)
            .map(|()| self.ahead.borrow().as_ref().map(|(key, _)| key.clone()))
    }

    fn next_with(&self, thread: &mut Thread, wanted: &Value) -> Next {
        self.read_ahead(thread)?;
        let known = self
            .ahead
            .borrow()
            .as_ref()
            .map_or(Some(false), |(key, _)| protocol::plainly_equal(wanted, key));
        let ask = || {
            self.peek(thread)?
                .map_or(Ok(false), |key| protocol::equal(thread, wanted, &key))
        };
        let belongs = known.map_or_else(ask, Ok)?;
        Ok(self
            .ahead
            .borrow_mut()
            .take_if(|_| belongs)
            .map(|(_, item)| item))
    }
}

struct Count(Slot, Value);
/// The item, and how many more times it comes.
struct Repeat(Value, Cell<Option<usize>>);
/// The source, and the next link.
struct Tee(Value, Slot);
/// An item and the next link, which are empty until some copy has come this far.
#[derive(Default)]
struct Link(
    Slot,
    Slot,
    /** Whether the source is being asked for this item. */ Cell<bool>,
);

iterator!(Count, "itertools.count", [0, 1], natives: &[Count::NATIVES], subclassable: true);
iterator!(Repeat, "itertools.repeat", [0], natives: &[Repeat::NATIVES], subclassable: true);
iterator!(Tee, "itertools._tee", [0, 1], natives: &[Tee::NATIVES]);
class!(Link, "itertools._tee_dataobject", [0, 1]);

impl Count {
    fn step(&self, thread: &mut Thread) -> Next {
        protocol::binary(thread, BinaryOp::Add, false, &self.0.get(), &self.1)
            .map(|after| Some(self.0.replace(after)))
    }
}

#[natives]
impl Count {
    #[named]
    fn __new__(
        thread: &Thread,
        class: Subclass<Self>,
        start: Option<&Value>,
        step: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let is_number = |value: &Value| {
            protocol::has_index(thread, value)
                || value.downcast::<Complex>().is_some()
                || value.class().lookup(thread, intern!("__float__")).is_some()
        };
        if !start.into_iter().chain(step).all(is_number) {
            raise!(TypeError, "a number is required");
        }
        Ok(class.make(Self(
            Slot::new(start.cloned().unwrap_or(0.into())),
            step.cloned().unwrap_or(1.into()),
        )))
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<String> {
        let shown = &[this.0.get(), this.1.clone()][..1 + usize::from(this.1.as_i64() != Some(1))];
        Ok(format!(
            "{}({})",
            this.view().class().name(),
            protocol::join_reprs(thread, shown)?
        ))
    }
}

impl Repeat {
    fn step(&self, _: &Thread) -> Next {
        Ok((self
            .1
            .replace(self.1.get().map(|left| left.saturating_sub(1)))
            != Some(0))
        .then(|| self.0.clone()))
    }
}

#[natives]
impl Repeat {
    #[leaf]
    #[named]
    fn __new__(class: Subclass<Self>, object: &Value, times: Option<i64>) -> Ref<Self> {
        class.make(Self(
            object.clone(),
            times.map(|times| times.max(0) as usize).into(),
        ))
    }

    fn __length_hint__(&self) -> PyResult<usize> {
        self.1
            .get()
            .ok_or_else(|| Exc::TypeError.error("len() of unsized object"))
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<String> {
        let shown: Vec<_> = std::iter::once(this.0.clone())
            .chain(this.1.get().map(Value::from))
            .collect();
        Ok(format!(
            "{}({})",
            this.view().class().name(),
            protocol::join_reprs(thread, &shown)?
        ))
    }
}

impl Tee {
    fn step(&self, thread: &mut Thread) -> Next {
        thread.check_stack()?;
        let link = self
            .1
            .get()
            .to_ref::<Link>()
            .expect("only links are stored");
        if link.1.get().is_empty() {
            if link.2.replace(true) {
                raise!(RuntimeError, "cannot re-enter the tee iterator");
            }
            let item = protocol::next(thread, &self.0);
            link.2.set(false);
            let Some(item) = item? else { return Ok(None) };
            link.0.set(item);
            link.1.set(Ref::new(Link::default()).into());
        }
        Ok(link.0.get().filled().inspect(|_| self.1.set(link.1.get())))
    }
}

#[natives]
impl Tee {
    fn __new__(thread: &mut Thread, _class: &Value, iterable: &Value) -> PyResult<Ref<Self>> {
        let source = protocol::iter(thread, iterable)?;
        Ok(source
            .downcast::<Self>()
            .map(|other| other.__copy__())
            .unwrap_or_else(|| Ref::new(Self(source, Slot::new(Ref::new(Link::default()))))))
    }

    fn __copy__(&self) -> Ref<Self> {
        Ref::new(Self(self.0.clone(), Slot::new(self.1.get())))
    }
}

struct Functions;

#[natives]
impl Functions {
    fn tee(thread: &mut Thread, iterable: &Value, n: Option<i64>) -> PyResult<Ref<Tuple>> {
        let (copies, first) = (
            count(n.unwrap_or(2), "n")?,
            Tee::__new__(thread, &Value::NONE, iterable)?,
        );
        Ok(Tuple::new((0..copies).map(|_| first.__copy__().into())))
    }
}
