//! `sum`, `any`, `list` and their like, applied to a generator.
//!
//! The generator's frame holds the [`Fold`], and each `yield` adds its item and goes on. So the
//! generator runs as a plain loop, in any tier, and is not suspended for each item.

use std::cell::Cell;

use minipy_compiler::bytecode::{Instr, Reg};

use super::calls::finish;
use super::{Flow, Frame, Return};
use crate::memory::pool;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum FoldKind {
    List,
    Tuple,
    /// A list, with which the call is then made after all.
    Argument,
    Set,
    Sum,
    Any,
    All,
    Min,
    Max,
    First,
}

#[repr(C)]
pub struct Fold {
    pub total: Slot,
    pub kind: FoldKind,
    /// The caller's temporary that holds the generator.
    source: Reg,
    /// What rounding has taken from a sum of floats: Neumaier's compensation, as in CPython.
    lost: Cell<f64>,
}

class!(Fold, "fold", [total]);

impl Fold {
    pub fn new(kind: FoldKind, total: impl Into<Value>) -> Self {
        Self { total: Slot::new(total), kind, source: 0, lost: Cell::new(0.0) }
    }

    /// The one that this call stands for, and which of its arguments is folded.
    fn of_call(callee: &Value, args: Args) -> Option<(Self, usize)> {
        let (owner, name) = match (callee.exact::<Native>(), callee.exact::<Class>()) {
            (Some(native), _) => (native.def.owner, native.def.name),
            (_, class) => ("class", class.filter(|class| class.is(class.layout.class()))?.layout.name),
        };
        let list = || Value::from(pool::vector::<Value>(8));
        let (kind, total) = match (owner, name, args.positional(), args.names) {
            ("Str", "join", [_, _], None) | ("List", "extend", [_, _], None) => {
                return Some((Self::new(FoldKind::Argument, list()), 1));
            }
            ("class", "tuple", [_], None) => (FoldKind::Tuple, list()),
            ("Functions", "sorted", [_], _) => (FoldKind::Argument, list()),
            ("class", "list", [_], None) => (FoldKind::List, list()),
            ("class", "set", [_], None) => (FoldKind::Set, Ref::new(Set::empty()).into()),
            ("class", "frozenset", [_], None) => (FoldKind::Set, Ref::new(FrozenSet(Set::empty())).into()),
            ("Functions", "sum", [_], None) => (FoldKind::Sum, 0.into()),
            ("Functions", "any", [_], None) => (FoldKind::Any, Value::FALSE),
            ("Functions", "all", [_], None) => (FoldKind::All, Value::TRUE),
            ("Functions", "min", [_], None) => (FoldKind::Min, Value::EMPTY),
            ("Functions", "max", [_], None) => (FoldKind::Max, Value::EMPTY),
            ("Functions", "next", [_] | [_, _], None) => (FoldKind::First, Value::EMPTY),
            _ => return None,
        };
        Some((Self::new(kind, total), 0))
    }

    /// Tells whether more items are wanted. If it fails, it has changed nothing.
    #[inline]
    pub fn add(&self, thread: &mut Thread, item: &Value) -> PyResult<bool> {
        let total = self.total.get();
        match self.kind {
            FoldKind::List | FoldKind::Tuple | FoldKind::Argument => {
                let push = |items: &mut Vec<Value>| items.try_reserve(1).map(|()| items.push(item.clone()));
                total.exact::<List>().map_or(Ok(()), |list| list.edit(thread, push))?;
            }
            FoldKind::Set => total.as_set().map_or(Ok(()), |set| set.insert(thread, item))?,
            FoldKind::Sum => self.total.set(self.sum(thread, &total, item)?),
            FoldKind::Any | FoldKind::All => {
                let truth = Value::from(ops::truth(thread, item)?);
                if truth.is(&(self.kind == FoldKind::Any).into()) {
                    self.total.set(truth);
                    return Ok(false);
                }
            }
            FoldKind::Min | FoldKind::Max => {
                let op = if self.kind == FoldKind::Min { CompareOp::Lt } else { CompareOp::Gt };
                if total.is_empty() || ops::holds(thread, op, item, &total)? {
                    self.total.set(item.clone());
                }
            }
            FoldKind::First => {
                self.total.set(item.clone());
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline]
    fn sum(&self, thread: &mut Thread, total: &Value, item: &Value) -> PyResult {
        let terms = total.exact_float().zip(item.exact_float().or(item.small_int().map(|int| int as f64)));
        if let Some((sum, term)) = terms {
            let error = if sum.abs() >= term.abs() { sum - (sum + term) + term } else { term - (sum + term) + sum };
            self.lost.update(|lost| lost + error);
            return Ok((sum + term).into());
        }
        ops::inline_arithmetic(BinaryOp::Add, total, item).map_or_else(
            || ops::binary(thread, BinaryOp::Add, false, &self.result(), item).inspect(|_| self.lost.set(0.0)),
            Ok,
        )
    }

    pub fn result(&self) -> Value {
        let (total, lost) = (self.total.get(), self.lost.get());
        total.exact_float().filter(|_| lost != 0.0 && lost.is_finite()).map_or(total, |sum| (sum + lost).into())
    }

    /// Adds all the items of an iterable, or as many as are wanted.
    pub fn over(self, thread: &mut Thread, iterable: &Value) -> PyResult {
        let Some(generator) = iterable.exact::<Generator>() else {
            return ops::find(thread, iterable, |thread, item| Ok(!self.add(thread, &item)?)).map(|_| self.result());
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
    let Some((fold, index)) = Fold::of_call(callee, args) else { return Ok(false) };
    let Some(generator) = args.values[index].exact::<Generator>().filter(|generator| !generator.is_finished()) else {
        return Ok(false);
    };
    generator.activate(thread, Value::NONE, Return::Fold)?;
    generator.0.namespace.set(Ref::new(Fold { source: first + index as Reg, ..fold }).into());
    Ok(true)
}

/// The generator has had to suspend, because adding this item may fail, run Python code or be the end.
pub(super) fn yielded(thread: &mut Thread, caller: Frame, held: Value, item: &Value) -> PyResult<Flow> {
    let fold = held.downcast::<Fold>().expect("the frame had one");
    thread.leave_leaf()?;
    let source = caller.register(fold.source).get();
    let wants_more = fold.add(thread, item)?;
    match source.exact::<Generator>().filter(|generator| wants_more && !generator.is_finished()) {
        Some(generator) => {
            generator.activate(thread, Value::NONE, Return::Fold)?;
            generator.0.namespace.set(held);
            Ok(Flow::Continue)
        }
        None => ended(thread, caller, &held, Value::NONE),
    }
}

/// Completes the call, or leaves it to be made again with a list or with the exhausted generator.
pub(super) fn ended(thread: &Thread, caller: Frame, held: &Value, returned: Value) -> PyResult<Flow> {
    let (Some(fold), &Instr::Call { dst, base, argc, method, .. }) = (held.downcast::<Fold>(), caller.instr_in_place())
    else {
        unreachable!("only calls fold")
    };
    match (fold.kind, fold.result().filled()) {
        (FoldKind::Argument, Some(items)) => caller.register(fold.source).set(items),
        (kind, Some(mut result)) => {
            if let Some(list) = result.exact::<List>().filter(|_| kind == FoldKind::Tuple) {
                result = Tuple::new(list.items(thread).iter().cloned()).into();
            }
            caller.take_window(base, 1 + u16::from(method) + argc).for_each(drop);
            return finish(caller, dst, result);
        }
        (FoldKind::First, None) if argc == 1 && !returned.is_none() => {
            return Err(Exc::StopIteration.with_args([returned]));
        }
        (_, None) => {}
    }
    Ok(Flow::Continue)
}

impl Frame {
    /// The fold that this generator's items go to.
    #[inline(always)]
    pub fn fold(self) -> Option<Ref<Fold>> {
        matches!(self.returns.get(), Return::Fold | Return::Drain).then(|| self.namespace.peek().to_ref())?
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
