//! Running a generator in place of a call that would only fold it.

use minipy_compiler::bytecode::Reg;

use super::{Fold, FoldKind};
use crate::NativeId;
use crate::interp::calls::CallSite;
use crate::interp::{Flow, Frame, Return};
use crate::prelude::*;

impl FoldKind {
    fn of_native(id: NativeId, args: Args) -> Option<Self> {
        Some(match (id, args.positional(), args.names) {
            (NativeId::StrJoin, [separator, _], None) if separator.is_a::<Str>() => Self::Argument,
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

impl Fold {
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
}

/// Enters the generator in place of making the call, if the call would only fold it. The arguments
/// start at temporary `first`, and stay there meanwhile.
pub(in crate::interp) fn start(
    thread: &mut Thread,
    callee: &Value,
    args: Args,
    first: Reg,
) -> PyResult<bool> {
    let Some((kind, index)) = Fold::of_call(callee, args) else {
        return Ok(false);
    };
    let generator = args.values[index].exact::<Generator>();
    let fold = Fold::starting(kind, first + index as Reg);
    resume(thread, generator.expect("`of_call` has checked"), fold)?;
    Ok(true)
}

fn resume(thread: &mut Thread, generator: &Generator, fold: Value) -> PyResult<()> {
    generator.activate(thread, Value::NONE, Return::Fold)?;
    generator.frame().namespace.set(fold);
    Ok(())
}

/// The generator has had to suspend, because adding this item may fail, run Python code or be the end.
pub(in crate::interp) fn yielded(
    thread: &mut Thread,
    caller: Frame,
    suspended: Frame,
    item: &Value,
) -> PyResult<Flow> {
    let held = suspended.namespace.take();
    let fold = held.downcast::<Fold>().expect("the frame had one");
    let generator = caller.register(fold.source).to_ref::<Generator>();
    let wants_more = fold.add(thread, item)?;
    match generator {
        Some(generator) if wants_more && !generator.is_finished() => {
            resume(thread, &generator, held)?;
            Ok(Flow::Continue)
        }
        _ => ended(thread, caller, fold),
    }
}

/// Completes the call, or leaves it to be made again with a list or with the exhausted generator.
pub(in crate::interp) fn ended(thread: &mut Thread, caller: Frame, fold: &Fold) -> PyResult<Flow> {
    let mut result = fold.result();
    if result.is_empty() {
        return Ok(Flow::Continue);
    }
    if fold.kind == FoldKind::Argument {
        caller.register(fold.source).set(result);
        return Ok(Flow::Continue);
    }
    if fold.kind == FoldKind::Tuple
        && let Some(list) = result.exact::<List>()
    {
        result = list.to_tuple(thread).into();
    }
    CallSite::of(caller).finish(result)
}
