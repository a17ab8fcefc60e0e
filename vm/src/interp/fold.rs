//! `sum`, `any`, `list` and their like, applied to a generator.
//!
//! The generator's frame holds the [`Fold`], and each `yield` adds its item and goes on. So the
//! generator runs as a plain loop, in any tier, and is not suspended for each item.

use std::cell::Cell;

use minipy_compiler::bytecode::Reg;

use super::calls::end_call;
use super::{Flow, Frame, Return};
use crate::NativeId;
use crate::heap::pool;
use crate::prelude::*;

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

impl FoldKind {
    fn of_native(id: NativeId, args: Args) -> Option<Self> {
        Some(match (id, args.positional(), args.names) {
            (NativeId::StrJoin | NativeId::ListExtend, [_, _], None) => Self::Argument,
            (NativeId::Sorted, [_], _) => Self::Argument,
            (NativeId::Sum, [_], None) => Self::Sum,
            (NativeId::Any, [_], None) => Self::Any,
            (NativeId::All, [_], None) => Self::All,
            (NativeId::Min, [_], None) => Self::Min,
            (NativeId::Max, [_], None) => Self::Max,
            _ => return None,
        })
    }

    fn of_class(class: &Obj<Class>) -> Option<Self> {
        if class.is(List::class()) {
            Some(Self::List)
        } else if class.is(Tuple::class()) {
            Some(Self::Tuple)
        } else if class.is(Set::class()) {
            Some(Self::Set)
        } else if class.is(FrozenSet::class()) {
            Some(Self::FrozenSet)
        } else {
            None
        }
    }
}

#[repr(C)]
pub struct Fold {
    pub total: Slot,
    pub kind: FoldKind,
    /// The caller's temporary that holds the generator.
    source: Reg,
    /// What rounding has taken from a sum of floats: Neumaier's compensation, as in CPython.
    pub lost: Cell<f64>,
}

class!(Fold, "fold", [total]);

impl Fold {
    pub fn new(kind: FoldKind, total: impl Into<Value>) -> Self {
        Self {
            total: Slot::new(total),
            kind,
            source: 0,
            lost: Cell::new(0.0),
        }
    }

    /// One with nothing added yet, for the generator in the caller's temporary `source`.
    #[inline]
    pub fn starting(kind: FoldKind, source: Reg) -> Value {
        let total = match kind {
            FoldKind::List | FoldKind::Tuple | FoldKind::Argument => {
                pool::vector::<Value>(8).into()
            }
            FoldKind::Set => Ref::new(Set::empty()).into(),
            FoldKind::FrozenSet => Ref::new(FrozenSet(Set::empty())).into(),
            FoldKind::Sum => 0.into(),
            FoldKind::Any | FoldKind::All => (kind == FoldKind::All).into(),
            FoldKind::Min | FoldKind::Max => Value::EMPTY,
        };
        Ref::new(Self {
            source,
            ..Self::new(kind, total)
        })
        .into()
    }

    /// The kind that this call stands for, and which of its arguments is the generator.
    pub fn of_call(callee: &Value, args: Args) -> Option<(FoldKind, usize)> {
        let generator = args.positional().last()?.exact::<Generator>()?;
        if generator.is_finished() {
            return None;
        }
        let count = args.positional().len();
        let kind = match callee.exact::<Native>() {
            Some(native) => FoldKind::of_native(native.def.id?, args)?,
            None if count == 1 && args.names.is_none() => FoldKind::of_class(callee.exact()?)?,
            None => return None,
        };
        Some((kind, count - 1))
    }

    /// Tells whether more items are wanted. If it fails, it has changed nothing.
    #[inline(always)]
    pub fn add(&self, thread: &mut Thread, item: &Value) -> PyResult<bool> {
        if self.kind == FoldKind::Sum
            && self.total.bits() & item.bits() & crate::heap::word::INT_TAG != 0
            && let Some(sum) = Value::add_tagged(&self.total.peek(), item, false)
        {
            self.total.fill(sum);
            return Ok(true);
        }
        self.add_any(thread, item)
    }

    fn add_any(&self, thread: &mut Thread, item: &Value) -> PyResult<bool> {
        let total = self.total.get();
        match self.kind {
            FoldKind::List | FoldKind::Tuple | FoldKind::Argument => {
                let push = |items: &mut Vec<Value>| {
                    items.try_reserve(1).map(|()| items.push(item.clone()))
                };
                total
                    .exact::<List>()
                    .map_or(Ok(()), |list| list.edit(thread, push))?;
            }
            FoldKind::Set | FoldKind::FrozenSet => total
                .as_set()
                .map_or(Ok(()), |set| set.insert(thread, item))?,
            FoldKind::Sum => self.total.set(self.sum(thread, &total, item)?),
            FoldKind::Any | FoldKind::All => {
                let truth = Value::from(protocol::truth(thread, item)?);
                if truth.is(&(self.kind == FoldKind::Any).into()) {
                    self.total.set(truth);
                    return Ok(false);
                }
            }
            FoldKind::Min | FoldKind::Max => {
                let op = if self.kind == FoldKind::Min {
                    CompareOp::Lt
                } else {
                    CompareOp::Gt
                };
                if total.is_empty() || protocol::holds(thread, op, item, &total)? {
                    self.total.set(item.clone());
                }
            }
        }
        Ok(true)
    }

    #[inline]
    fn sum(&self, thread: &mut Thread, total: &Value, item: &Value) -> PyResult {
        let terms = total.exact_float().zip(
            item.exact_float()
                .or(item.small_int().map(|int| int as f64)),
        );
        if let Some((sum, term)) = terms {
            let error = if sum.abs() >= term.abs() {
                sum - (sum + term) + term
            } else {
                term - (sum + term) + sum
            };
            self.lost.update(|lost| lost + error);
            return Ok((sum + term).into());
        }
        protocol::inline_arithmetic(BinaryOp::Add, total, item).map_or_else(
            || {
                protocol::binary(thread, BinaryOp::Add, false, &self.result(), item)
                    .inspect(|_| self.lost.set(0.0))
            },
            Ok,
        )
    }

    pub fn result(&self) -> Value {
        let (total, lost) = (self.total.get(), self.lost.get());
        total
            .exact_float()
            .filter(|_| lost != 0.0 && lost.is_finite())
            .map_or(total, |sum| (sum + lost).into())
    }

    /// Adds all the items of an iterable, or as many as are wanted.
    pub fn over(self, thread: &mut Thread, iterable: &Value) -> PyResult {
        let iterable = &crate::builtins::as_generator(thread, iterable)?;
        let Some(generator) = iterable.exact::<Generator>() else {
            return protocol::find(thread, iterable, |thread, item| {
                Ok(!self.add(thread, &item)?)
            })
            .map(|_| self.result());
        };
        thread.leave_leaf()?;
        let fold = Ref::new(self);
        while !generator.is_finished() {
            generator.activate(thread, Value::NONE, Return::Drain)?;
            generator.0.namespace.set(fold.to_value());
            let outcome = super::eval_frame(thread);
            generator.0.namespace.set(Value::EMPTY);
            if !outcome.and_then(|item| Ok(!generator.is_finished() && fold.add(thread, &item)?))? {
                break;
            }
        }
        Ok(fold.result())
    }
}

/// Enters the generator in place of making the call, if the call would only fold it. The arguments
/// start at temporary `first`, and stay there meanwhile.
pub(super) fn start(thread: &mut Thread, callee: &Value, args: Args, first: Reg) -> PyResult<bool> {
    let Some((kind, index)) = Fold::of_call(callee, args) else {
        return Ok(false);
    };
    let generator = args.values[index]
        .exact::<Generator>()
        .expect("`of_call` has checked");
    generator.activate(thread, Value::NONE, Return::Fold)?;
    generator
        .0
        .namespace
        .set(Fold::starting(kind, first + index as Reg));
    Ok(true)
}

/// The generator has had to suspend, because adding this item may fail, run Python code or be the end.
pub(super) fn yielded(
    thread: &mut Thread,
    caller: Frame,
    held: Value,
    item: &Value,
) -> PyResult<Flow> {
    let fold = held.downcast::<Fold>().expect("the frame had one");
    thread.leave_leaf()?;
    let source = caller.register(fold.source).get();
    let wants_more = fold.add(thread, item)?;
    match source
        .exact::<Generator>()
        .filter(|generator| wants_more && !generator.is_finished())
    {
        Some(generator) => {
            generator.activate(thread, Value::NONE, Return::Fold)?;
            generator.0.namespace.set(held);
            Ok(Flow::Continue)
        }
        None => ended(thread, caller, &held),
    }
}

/// Completes the call, or leaves it to be made again with a list or with the exhausted generator.
pub(super) fn ended(thread: &Thread, caller: Frame, held: &Value) -> PyResult<Flow> {
    let fold = held.downcast::<Fold>().expect("the frame had one");
    match (fold.kind, fold.result().filled()) {
        (FoldKind::Argument, Some(items)) => caller.register(fold.source).set(items),
        (kind, Some(mut result)) => {
            if let Some(list) = result.exact::<List>().filter(|_| kind == FoldKind::Tuple) {
                result = Tuple::new(list.items(thread).iter().cloned()).into();
            }
            return end_call(caller, result);
        }
        (_, None) => {}
    }
    Ok(Flow::Continue)
}

impl Frame {
    /// The fold that this generator's items go to.
    #[inline(always)]
    pub fn fold(self) -> Option<Ref<Fold>> {
        matches!(self.returns.get(), Return::Fold | Return::Drain)
            .then(|| self.namespace.peek().to_ref())?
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
