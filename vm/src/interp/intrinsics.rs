//! The operations behind the `Intrinsic` instruction.

use minipy_compiler::bytecode::Intrinsic;

use super::execute::{load_global, undefined};
use super::{Frame, exception_matches, patterns};
use crate::prelude::*;
use crate::runtime::stream;
use crate::seams::library::{Embedded, import};

fn known<T: Payload>(value: &Value) -> &Obj<T> {
    value.downcast().expect("the compiler put it there")
}

pub fn run(thread: &mut Thread, frame: Frame, op: Intrinsic, args: &[Value]) -> PyResult {
    use Intrinsic::*;
    Ok(match (op, args) {
        (ListExtend, [list, items]) => {
            if !protocol::is_iterable(thread, items) {
                raise!(
                    TypeError,
                    "Value after * must be an iterable, not {}",
                    items.type_name()
                );
            }
            List::extend(thread, known(list), items)?;
            list.clone()
        }
        (ListToTuple, [list]) => {
            Tuple::new(known::<List>(list).edit(thread, std::mem::take)).into()
        }
        (SetUpdate, [set, items]) => {
            known::<Set>(set).extend(thread, items)?;
            set.clone()
        }
        (DictUpdate, [dict, mapping]) => {
            let merged = known::<Dict>(dict).merge_mapping(thread, mapping, OnClash::Replace);
            if merged.catch(Exc::AttributeError)?.is_none() {
                raise!(
                    TypeError,
                    "'{}' object is not a mapping",
                    mapping.type_name()
                );
            }
            dict.clone()
        }
        (MergeKeywords, [dict, mapping, callee]) => {
            merge_keywords(thread, known(dict), mapping, callee)?;
            dict.clone()
        }

        (ImportName, [name, from, level]) => {
            import::import_statement(thread, frame, name, from, level)?
        }
        (ImportFrom, [module, name]) => {
            import::import_from(thread, module, &Str::intern_object(known::<Str>(name)))?
        }
        (ImportStar, [module]) => import::import_star(thread, module, &frame.names())?.into(),

        (BuildClass, []) => {
            let name = intern!("__build_class__");
            match protocol::find_item(thread, &frame.function.builtins, &name.view())? {
                Some(builder) => builder,
                None => raise!(NameError, "__build_class__ not found"),
            }
        }
        (Display, [_]) => {
            let hook = stream::current(thread, intern!("displayhook"))?;
            protocol::call(thread, &hook, args)?
        }
        (Namespace, []) => frame.locals(thread),
        (NamespaceOrCell, [mapping, name, cell]) => {
            match protocol::find_item(thread, mapping, name)? {
                Some(found) => found,
                None => known::<CellObject>(cell)
                    .0
                    .filled()
                    .ok_or_else(|| undefined(known(name)))?,
            }
        }
        (NamespaceOrGlobal, [mapping, name]) => match protocol::find_item(thread, mapping, name)? {
            Some(found) => found,
            None => load_global(
                thread,
                &frame.function,
                &Str::intern_object(known::<Str>(name)),
            )?,
        },
        (SetUpAnnotations, []) => set_up_annotations(thread, &frame.names())?.into(),

        (AssertionError, []) => Exc::AssertionError.class().into(),
        (NotImplementedError, []) => Exc::NotImplementedError.class().into(),
        (StopAsyncIteration, []) => Exc::StopAsyncIteration.class().into(),
        (TypeOf, [value]) => value.class().into(),
        (TracebackOf, [exception]) => known::<Exception>(exception).__traceback__(),
        (SplitGroup, [exception, classes]) => {
            exception_matches(exception, classes)?;
            Embedded::SplitCaught.call(thread, args)?
        }
        (MergeRaised, _) => Embedded::MergeRaised.call(thread, args)?,

        (AsyncIter, [iterable]) => async_iter(thread, iterable)?,
        (AsyncNext, [iterator]) => async_next(thread, iterator)?,

        (IsSequence, [subject]) => patterns::is_sequence(subject).into(),
        (SequenceLength, [subject]) if patterns::is_sequence(subject) => {
            protocol::length(thread, subject)?.into()
        }
        (SequenceLength, [_]) => (-1).into(),
        (MatchKeys, [subject, keys]) => patterns::match_keys(thread, subject, known(keys))?,
        (RemainingItems, [subject, keys]) => {
            patterns::remaining_items(thread, subject, known(keys))?
        }
        (MatchClass, [subject, class, count, names]) => {
            let count = count.small_int().expect("the compiler put it there");
            patterns::match_class(thread, subject, class, count as usize, known(names))?
        }

        (Interpolation, _) => Embedded::Interpolation.call(thread, args)?,
        (Template, _) => Embedded::Template.call(thread, args)?,
        (TypeVar, _) => Embedded::TypeVar.call(thread, args)?,
        (ParamSpec, _) => Embedded::ParamSpec.call(thread, args)?,
        (TypeVarTuple, _) => Embedded::TypeVarTuple.call(thread, args)?,
        (SetTypeParamDefault, _) => Embedded::SetTypeParamDefault.call(thread, args)?,
        (SetTypeParams, _) => Embedded::SetTypeParams.call(thread, args)?,
        (GenericBase, _) => Embedded::GenericBase.call(thread, args)?,
        (TypeAlias, _) => Embedded::TypeAlias.call(thread, args)?,
        _ => unreachable!("the compiler gives {op:?} other operands"),
    })
}

/// Adds the items of a call's `**mapping` to its keywords.
pub(super) fn merge_keywords(
    thread: &mut Thread,
    keywords: &Dict,
    mapping: &Value,
    callee: &Value,
) -> PyResult<()> {
    let merged = keywords.merge_mapping(thread, mapping, OnClash::Stop);
    let complaint = match merged.catch(Exc::AttributeError)? {
        Some(None) => return Ok(()),
        Some(Some(key)) => text!(
            "got multiple values for keyword argument '{}'",
            protocol::str(thread, &key)?
        ),
        None => text!(
            "argument after ** must be a mapping, not {}",
            mapping.type_name()
        ),
    };
    raise!(
        TypeError,
        "{} {complaint}",
        protocol::describe_callee(thread, callee)?
    )
}

fn set_up_annotations(thread: &mut Thread, namespace: &Value) -> PyResult<()> {
    let key = intern!("__annotations__").view();
    if protocol::find_item(thread, namespace, &key)?.is_none() {
        protocol::set_item(thread, namespace, &key, Some(Dict::new().into()))?;
    }
    Ok(())
}

fn async_iter(thread: &mut Thread, iterable: &Value) -> PyResult {
    let Some(iterator) = protocol::call_special(thread, iterable, intern!("__aiter__"), &[])?
    else {
        let class = iterable.type_name();
        raise!(
            TypeError,
            "'async for' requires an object with __aiter__ method, got {class}"
        );
    };
    if !iterator.class().defines(thread, intern!("__anext__")) {
        let class = iterator.type_name();
        raise!(
            TypeError,
            "'async for' received an object from __aiter__ that does not implement __anext__: {class}"
        );
    }
    Ok(iterator)
}
