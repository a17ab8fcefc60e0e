//! `sum`, `any`, `list` and their like, applied to a generator.
//!
//! The generator's frame holds the [`Fold`], and each `yield` adds its item and goes on. So the
//! generator runs as a plain loop, in any tier, and is not suspended for each item.

mod call;
mod sum;

use std::cell::Cell;

pub(super) use call::{ended, start, yielded};
use minipy_compiler::bytecode::Reg;

use super::{Frame, Return, eval_frame};
use crate::heap::pool;
use crate::prelude::*;
use crate::types::Map;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum FoldKind {
    List,
    Tuple,
    /// A list, with which the call is then made after all.
    Argument,
    Set,
    FrozenSet,
    Sum,
    Any,
    All,
    Min,
    Max,
}

#[repr(C)]
pub struct Fold {
    pub total: Slot,
    pub kind: FoldKind,
    /// The caller's temporary that holds the generator.
    pub source: Reg,
    /// What rounding has taken from a sum. See [`sum`].
    pub lost: Cell<f64>,
    pub lost_imaginary: Cell<f64>,
}

class!(Fold, "fold", [total]);

impl Fold {
    pub fn new(kind: FoldKind, total: impl Into<Value>) -> Self {
        Self {
            total: Slot::new(total),
            kind,
            source: 0,
            lost: Cell::new(0.0),
            lost_imaginary: Cell::new(0.0),
        }
    }

    /// One with nothing added yet, for the generator in the caller's temporary `source`.
    #[inline]
    pub fn starting(kind: FoldKind, source: Reg) -> Value {
        let total: Value = match kind {
            FoldKind::List | FoldKind::Tuple | FoldKind::Argument => {
                pool::vector::<Value>(8).into()
            }
            FoldKind::Set => Ref::new(Set::empty()).into(),
            FoldKind::FrozenSet => Ref::new(FrozenSet::new(Set::empty())).into(),
            FoldKind::Sum => 0.into(),
            FoldKind::Any => Value::FALSE,
            FoldKind::All => Value::TRUE,
            FoldKind::Min | FoldKind::Max => Value::EMPTY,
        };
        let fold = Self {
            source,
            ..Self::new(kind, total)
        };
        Ref::new(fold).into()
    }

    /// Tells whether more items are wanted. If it fails, it has changed nothing.
    #[inline(always)]
    pub fn add(&self, thread: &mut Thread, item: &Value) -> PyResult<bool> {
        if self.kind == FoldKind::Sum && self.add_small_int(item) {
            return Ok(true);
        }
        let changes_nothing = match self.kind {
            FoldKind::Any => item.is(&Value::FALSE),
            FoldKind::All => item.is(&Value::TRUE),
            _ => false,
        };
        if changes_nothing {
            return Ok(true);
        }
        self.add_any(thread, item)
    }

    fn add_any(&self, thread: &mut Thread, item: &Value) -> PyResult<bool> {
        let total = self.total.get();
        match self.kind {
            FoldKind::List | FoldKind::Tuple | FoldKind::Argument => {
                let list = total.downcast::<List>().expect("it starts as one");
                list.push(thread, item.clone())?;
            }
            FoldKind::Set | FoldKind::FrozenSet => {
                let set = total.as_set().expect("it starts as one");
                set.insert(thread, item)?;
            }
            FoldKind::Sum => self.add_term(thread, &total, item)?,
            FoldKind::Any | FoldKind::All => {
                let truth = protocol::truth(thread, item)?;
                if truth == (self.kind == FoldKind::Any) {
                    self.total.set(truth.into());
                    return Ok(false);
                }
            }
            FoldKind::Min | FoldKind::Max => {
                let beats = if self.kind == FoldKind::Min {
                    CompareOp::Lt
                } else {
                    CompareOp::Gt
                };
                if total.is_empty() || protocol::holds(thread, beats, item, &total)? {
                    self.total.set(item.clone());
                }
            }
        }
        Ok(true)
    }

    pub fn result(&self) -> Value {
        match self.kind {
            FoldKind::Sum => self.sum(),
            _ => self.total.get(),
        }
    }

    /// The generator that gives this iterator's items, if it is one or can be turned into one.
    pub fn source(thread: &mut Thread, iterator: &Value) -> PyResult<Option<Ref<Generator>>> {
        match iterator.exact::<Generator>() {
            Some(generator) => Ok(Some(generator.to_ref())),
            None => Map::as_generator(thread, iterator),
        }
    }

    /// Adds all the items of an iterable, or as many as are wanted, and gives the result.
    pub fn over(self, thread: &mut Thread, iterable: &Value) -> PyResult {
        if self.kind == FoldKind::Sum && self.add_raw_doubles(thread, iterable) {
            return Ok(self.result());
        }
        if protocol::plain_item_count(iterable).is_some() {
            return self.over_items(thread, iterable);
        }
        if let Some(generator) = Self::source(thread, iterable)? {
            return self.drain(thread, &generator);
        }
        if self.kind == FoldKind::Sum && self.add_packed(thread, iterable) {
            return Ok(self.result());
        }
        protocol::find(thread, iterable, |thread, item| {
            Ok(!self.add(thread, &item)?)
        })?;
        Ok(self.result())
    }

    /// As [`Self::over`], for a list or a tuple. Adding an item may change a list.
    fn over_items(&self, thread: &mut Thread, sequence: &Value) -> PyResult {
        let mut index = 0;
        while let Some(rest) =
            protocol::plain_items(thread, sequence).and_then(|it| it.get(index..))
        {
            let taken = self.add_plain_run(thread, rest);
            let Some(item) = rest.get(taken).cloned() else {
                break;
            };
            if !self.add(thread, &item)? {
                break;
            }
            index += taken + 1;
        }
        Ok(self.result())
    }

    /// Adds as many of the first items as a tight loop can, and tells how many.
    #[inline]
    fn add_plain_run(&self, thread: &Thread, items: &[Value]) -> usize {
        let run_of = |truth: bool| {
            let has_truth = |item: &&Value| protocol::plain_truth(thread, item) == Some(truth);
            items.iter().take_while(has_truth).count()
        };
        match self.kind {
            FoldKind::Sum => self.add_plain_terms(items),
            FoldKind::Any => run_of(false),
            FoldKind::All => run_of(true),
            _ => 0,
        }
    }

    /// As [`Self::over`], for a generator.
    pub fn drain(self, thread: &mut Thread, generator: &Generator) -> PyResult {
        thread.leave_leaf()?;
        let fold = Ref::new(self);
        let frame = generator.frame();
        while !generator.is_finished() {
            generator.activate(thread, Value::NONE, Return::Drain)?;
            frame.namespace.set(fold.to_value());
            let outcome = eval_frame(thread);
            frame.namespace.clear();
            let item = outcome?;
            if generator.is_finished() || !fold.add(thread, &item)? {
                break;
            }
        }
        Ok(fold.result())
    }
}

impl Frame {
    /// The fold that this generator's items go to.
    #[inline(always)]
    pub fn fold(self) -> Option<Ref<Fold>> {
        match self.returns.get() {
            Return::Fold | Return::Drain => self.namespace.to_ref(),
            _ => None,
        }
    }

    /// Does all of a `yield`, if the item can be added without leaving the frame.
    #[inline(always)]
    pub(super) fn absorb(self, thread: &mut Thread, item: &Value) -> bool {
        self.fold().is_some_and(|fold| absorb(thread, &fold, item))
    }
}

#[inline(never)]
fn absorb(thread: &mut Thread, fold: &Fold, item: &Value) -> bool {
    matches!(thread.as_leaf(|thread| fold.add(thread, item)), Ok(true))
}
