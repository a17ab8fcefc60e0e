//! `map` and `filter`.

use std::slice::from_ref;

use super::zip::next_pair;
use crate::prelude::*;
use crate::seams::interpreter::callback_loop;
use crate::seams::library::Embedded;

pub(crate) struct Map {
    function: Value,
    arguments: Zip,
}

pub(crate) struct Filter {
    /// `None` stands for the items' own truth.
    predicate: Value,
    iterator: Value,
}

iterator!(Map, "map", [function, arguments], natives: &[Map::NATIVES], subclassable: true);
iterator!(Filter, "filter", [predicate, iterator], natives: &[Filter::NATIVES], subclassable: true);

#[natives]
impl Map {
    /// Iterate over a function's results for the items of the iterables.
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        function: &Value,
        iterables: &[Value],
        #[keyword] strict: Option<bool>,
    ) -> PyResult<Ref<Self>> {
        if iterables.is_empty() {
            raise!(TypeError, "map() must have at least two arguments.");
        }
        Ok(class.make(Self {
            function: function.clone(),
            arguments: Zip::over(thread, iterables, strict)?,
        }))
    }

    fn __reduce__(this: &Obj<Self>) -> Value {
        let args = [from_ref(&this.function), this.arguments.iterators.items()].concat();
        this.arguments.reduce(&this.view(), Tuple::new(args))
    }

    fn __setstate__(&self, strict: bool) {
        self.arguments.__setstate__(strict);
    }
}

impl Map {
    #[inline(always)]
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.leave_leaf()?;
        let result = match self.arguments.iterators.items() {
            [only] => {
                let Some(item) = protocol::next(thread, only)? else {
                    return Ok(None);
                };
                protocol::call(thread, &self.function, &[item])
            }
            [first, second] if !self.arguments.is_strict.get() => {
                let Some(pair) = next_pair(thread, first, second)? else {
                    return Ok(None);
                };
                protocol::call(thread, &self.function, &pair)
            }
            _ => {
                let Some(row) = self.arguments.next_row(thread, "map")? else {
                    return Ok(None);
                };
                protocol::call(thread, &self.function, &row)
            }
        };
        result.catch(Exc::StopIteration)
    }

    /// A generator that does the work of a `map` or a `filter` of a Python function, so that the
    /// function can be inlined. It keeps no state of its own. `None` for any other iterator.
    pub fn as_generator(thread: &mut Thread, iterator: &Value) -> PyResult<Option<Ref<Generator>>> {
        let (body, function, source) = if let Some(map) = iterator.downcast::<Self>()
            && let [source] = map.arguments.iterators.items()
        {
            (Embedded::MapLoop, &map.function, source)
        } else if let Some(filter) = iterator.downcast::<Filter>() {
            (Embedded::FilterLoop, &filter.predicate, &filter.iterator)
        } else {
            return Ok(None);
        };
        // A loop asks its source for `__iter__`, which `map` would not.
        if !iterator.class().is_built_in || source.class().next.is_none() {
            return Ok(None);
        }
        let Some(generate) = callback_loop(thread, body, function, source)? else {
            return Ok(None);
        };

        // Each level takes a frame, where `map` would take none, so only one more is converted.
        let mut source = source.clone();
        if let Some(inner) = source.downcast::<Filter>()
            && !inner.iterator.is_a::<Self>()
            && !inner.iterator.is_a::<Filter>()
            && let Some(generator) = Self::as_generator(thread, &source)?
        {
            source = generator.into();
        }
        let generator = protocol::call(thread, &generate, &[function.clone(), source])?;
        Ok(generator.to_ref())
    }
}

#[natives]
impl Filter {
    /// Iterate over the items that pass a test, or that are true if it is None.
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        function: &Value,
        iterable: &Value,
    ) -> PyResult<Ref<Self>> {
        Ok(class.make(Self {
            predicate: function.clone(),
            iterator: protocol::iter(thread, iterable)?,
        }))
    }

    fn __reduce__(this: &Obj<Self>) -> Value {
        let args = (this.predicate.clone(), this.iterator.clone());
        (this.own_class(), args).into()
    }
}

impl Filter {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.leave_leaf()?;
        let mut accepted = None;
        let search = protocol::find_in_rest(thread, &self.iterator, |thread, item| {
            let is_accepted = match self.predicate.given() {
                Some(predicate) => {
                    let verdict = protocol::call(thread, predicate, from_ref(&item))?;
                    protocol::truth(thread, &verdict)?
                }
                None => protocol::truth(thread, &item)?,
            };
            if is_accepted {
                accepted = Some(item);
            }
            Ok(accepted.is_some())
        });
        search.catch(Exc::StopIteration)?;
        Ok(accepted)
    }
}
