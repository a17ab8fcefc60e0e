//! `min` and `max`.

use std::cmp::Ordering;

use crate::import::embedded::Embedded;
use crate::interp::{Fold, FoldKind, callback_loop};
use crate::prelude::*;

pub(super) struct Extremes;

#[natives]
impl Extremes {
    /// Return the least of the arguments, or of the items of the only one.
    #[leaf(reads)]
    #[id(Min)]
    fn min(
        thread: &mut Thread,
        args: &[Value],
        #[keyword] key: Option<&Value>,
        #[keyword] default: Option<&Value>,
    ) -> PyResult {
        LEAST.find(thread, args, key.and_then(Value::given), default)
    }

    /// Return the greatest of the arguments, or of the items of the only one.
    #[leaf(reads)]
    #[id(Max)]
    fn max(
        thread: &mut Thread,
        args: &[Value],
        #[keyword] key: Option<&Value>,
        #[keyword] default: Option<&Value>,
    ) -> PyResult {
        GREATEST.find(thread, args, key.and_then(Value::given), default)
    }
}

/// One of the two, and how an item that beats the best so far stands to it.
struct Extreme {
    name: &'static str,
    order: Ordering,
    beats: CompareOp,
    fold: FoldKind,
    keyed_loop: Embedded,
}

const LEAST: Extreme = Extreme {
    name: "min",
    order: Ordering::Less,
    beats: CompareOp::Lt,
    fold: FoldKind::Min,
    keyed_loop: Embedded::LeastLoop,
};

const GREATEST: Extreme = Extreme {
    name: "max",
    order: Ordering::Greater,
    beats: CompareOp::Gt,
    fold: FoldKind::Max,
    keyed_loop: Embedded::GreatestLoop,
};

impl Extreme {
    #[inline]
    fn find(
        &self,
        thread: &mut Thread,
        args: &[Value],
        key: Option<&Value>,
        default: Option<&Value>,
    ) -> PyResult {
        let name = self.name;
        if args.is_empty() {
            raise!(TypeError, "{name} expected at least 1 argument, got 0");
        }
        if args.len() > 1 && default.is_some() {
            raise!(
                TypeError,
                "Cannot specify a default for {name}() with multiple positional arguments"
            );
        }
        if key.is_none()
            && let Some(best) = self.find_plainly(thread, args)
        {
            return Ok(best.clone());
        }

        let items = match args {
            [items] => items.clone(),
            _ => Tuple::new(args.iter().cloned()).into(),
        };
        let best = match key {
            Some(key) => self.find_by_key(thread, &items, key)?,
            None => self.find_by_comparing(thread, &items)?,
        };
        match best.or(default.cloned()) {
            Some(best) => Ok(best),
            None => raise!(ValueError, "{name}() iterable argument is empty"),
        }
    }

    /// `None` if there are no items, or if reading or comparing them could run Python code.
    #[inline]
    fn find_plainly<'a>(&self, thread: &'a Thread, args: &'a [Value]) -> Option<&'a Value> {
        match args {
            [items] if let Some(set) = items.plain_set() => self.best_of(thread, set.keys(thread)),
            [items] => self.best_of(thread, protocol::plain_items(thread, items)?.iter()),
            _ => self.best_of(thread, args.iter()),
        }
    }

    #[inline]
    fn best_of<'a>(
        &self,
        thread: &Thread,
        mut items: impl Iterator<Item = &'a Value>,
    ) -> Option<&'a Value> {
        let mut best = items.next()?;
        for item in items {
            if protocol::unobserved_order(thread, item, best)? == self.order {
                best = item;
            }
        }
        Some(best)
    }

    fn find_by_comparing(&self, thread: &mut Thread, items: &Value) -> PyResult<Option<Value>> {
        if let Some(generator) = Fold::source(thread, items)? {
            let fold = Fold::new(self.fold, Value::EMPTY);
            return Ok(fold.drain(thread, &generator)?.filled());
        }
        if let Some(text) = items.exact::<Str>() {
            let best = self.pick(text.code_points().map(u32::from));
            return Ok(best.and_then(CodePoint::new).map(Value::from));
        }
        if let Some((bytes, Packed::BYTE)) = packed_items(thread, items) {
            let best = self.pick(bytes.iter().copied());
            return Ok(best.map(|byte| u32::from(byte).into()));
        }
        let mut best = Value::EMPTY;
        protocol::for_each(thread, items, |thread, item| {
            if best.is_empty() || protocol::holds(thread, self.beats, &item, &best)? {
                best = item;
            }
            Ok(())
        })?;
        Ok(best.filled())
    }

    #[inline(always)]
    fn pick<T: Ord>(&self, items: impl Iterator<Item = T>) -> Option<T> {
        match self.order {
            Ordering::Less => items.reduce(T::min),
            _ => items.reduce(T::max),
        }
    }

    fn find_by_key(
        &self,
        thread: &mut Thread,
        items: &Value,
        key: &Value,
    ) -> PyResult<Option<Value>> {
        thread.leave_leaf()?;
        let mut rest = protocol::iter(thread, items)?;
        let Some(mut best) = protocol::next(thread, &rest)? else {
            return Ok(None);
        };
        if let Some(generator) = Fold::source(thread, &rest)? {
            rest = generator.into();
        }
        // The loop asks for `__iter__` again, which only a program's own iterator would notice.
        if rest.class().is_built_in
            && let Some(scan) = callback_loop(thread, self.keyed_loop, key, &rest)?
        {
            return protocol::call(thread, &scan, &[key.clone(), rest, best]).map(Some);
        }

        let mut leading = protocol::call(thread, key, std::slice::from_ref(&best))?;
        protocol::find_in_rest(thread, &rest, |thread, item| {
            let rank = protocol::call(thread, key, std::slice::from_ref(&item))?;
            if protocol::holds(thread, self.beats, &rank, &leading)? {
                best = item;
                leading = rank;
            }
            Ok(false)
        })?;
        Ok(Some(best))
    }
}
