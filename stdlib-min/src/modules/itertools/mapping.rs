//! The iterators that give a function's results.

use minipy_vm::prelude::*;

use super::{Next, calling_back};

pub struct Accumulate {
    source: Value,
    /// `None` adds.
    combine: Value,
    /// Empty once it has been given, or if there is none.
    initial: Slot,
    total: Slot,
}

iterator!(Accumulate, "itertools.accumulate", [source, combine, initial, total], natives: &[Accumulate::NATIVES], subclassable: true);

impl Accumulate {
    fn step(&self, thread: &mut Thread) -> Next {
        calling_back(thread, |thread| {
            let total = match self.initial.take().filled() {
                Some(initial) => initial,
                None => match protocol::next(thread, &self.source)? {
                    Some(item) => self.total_with(thread, item)?,
                    None => return Ok(None),
                },
            };
            self.total.set(total.clone());
            Ok(Some(total))
        })
    }

    fn total_with(&self, thread: &mut Thread, item: Value) -> PyResult {
        let Some(total) = self.total.get().filled() else {
            return Ok(item);
        };
        match self.combine.given() {
            Some(combine) => protocol::call(thread, combine, &[total, item]),
            None if let Some(sum) = protocol::inline_arithmetic(BinaryOp::Add, &total, &item) => {
                Ok(sum)
            }
            None => protocol::binary(thread, BinaryOp::Add, false, &total, &item),
        }
    }
}

#[natives]
impl Accumulate {
    /// Give the running sums, or the running results of another function of two arguments.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        #[named] iterable: &Value,
        #[named] func: Maybe<&Value>,
        #[keyword] initial: Maybe<&Value>,
    ) -> PyResult<Ref<Self>> {
        Ok(class.make(Self {
            source: protocol::iter(thread, iterable)?,
            combine: func.cloned().into(),
            initial: Slot::new(initial.cloned().unwrap_or(Value::EMPTY)),
            total: Slot::default(),
        }))
    }
}

pub struct StarMap {
    function: Value,
    source: Value,
}

iterator!(StarMap, "itertools.starmap", [function, source], natives: &[StarMap::NATIVES], subclassable: true);

impl StarMap {
    fn step(&self, thread: &mut Thread) -> Next {
        calling_back(thread, |thread| {
            let Some(item) = protocol::next(thread, &self.source)? else {
                return Ok(None);
            };
            let result = if let Some(arguments) = item.exact::<Tuple>() {
                protocol::call(thread, &self.function, arguments)?
            } else {
                let arguments = protocol::collect(thread, &item)?;
                protocol::call(thread, &self.function, &arguments)?
            };
            Ok(Some(result))
        })
    }
}

#[natives]
impl StarMap {
    /// Give function(*item) for each item.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        function: &Value,
        iterable: &Value,
        #[unlisted] keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        keywords.refuse_unless_initialized(thread, class.0)?;
        Ok(class.make(Self {
            function: function.clone(),
            source: protocol::iter(thread, iterable)?,
        }))
    }
}
