//! The operations behind the `Intrinsic` instruction.

use minipy_compiler::bytecode::Intrinsic;

use super::Frame;
use super::execute::{load_global, undefined};
use crate::prelude::*;
use crate::{builtins, import};

fn known<T: Payload>(value: &Value) -> &Obj<T> {
    value.downcast().expect("the compiler put it there")
}

pub(super) fn run(thread: &mut Thread, frame: Frame, op: Intrinsic, args: &[Value]) -> PyResult {
    let first = args.first().cloned().into();
    match (op, args) {
        (Intrinsic::ListExtend, [list, items]) => {
            if !ops::is_iterable(thread, items) {
                raise!(TypeError, "Value after * must be an iterable, not {}", items.type_name());
            }
            known::<List>(list).extend(thread, items).map(|()| first)
        }
        (Intrinsic::ListToTuple, [list]) => Ok(Tuple::new(known::<List>(list).edit(thread, std::mem::take)).into()),
        (Intrinsic::SetUpdate, [set, items]) => known::<Set>(set).extend(thread, items).map(|()| first),
        (Intrinsic::DictUpdate | Intrinsic::MergeKeywords, [dict, mapping, callee @ ..]) => {
            let (dict, kind) = (known::<Dict>(dict), mapping.type_name());
            let items = match (builtins::mapping_items(thread, mapping)?, callee) {
                (Some(items), _) => items,
                (None, [callee]) => raise!(
                    TypeError,
                    "{} argument after ** must be a mapping, not {kind}",
                    ops::describe_callee(thread, callee)?
                ),
                (None, _) => raise!(TypeError, "'{kind}' object is not a mapping"),
            };
            for (key, value) in items {
                if let [callee] = callee
                    && dict.get(thread, &key)?.is_some()
                {
                    raise!(
                        TypeError,
                        "{} got multiple values for keyword argument '{}'",
                        ops::describe_callee(thread, callee)?,
                        ops::str(thread, &key)?
                    );
                }
                dict.set(thread, &key, value)?;
            }
            Ok(first)
        }

        (Intrinsic::ImportName, [name, from, level]) => import::import_statement(
            thread,
            &frame.unit().globals,
            known::<Str>(name),
            from,
            level.as_i64().unwrap_or(0) as usize,
        ),
        (Intrinsic::ImportFrom, [module, name]) => import::import_from(thread, module, Str::intern(known::<Str>(name))),
        (Intrinsic::ImportStar, [module]) => {
            let namespace = frame.locals(thread);
            import::import_star(thread, module, &namespace).map(Value::from)
        }

        (Intrinsic::BuildClass, []) => load_global(thread, frame.unit(), intern!("__build_class__")),
        (Intrinsic::Namespace, []) => Ok(frame.locals(thread)),
        (Intrinsic::NamespaceOrCell | Intrinsic::NamespaceOrGlobal, [mapping, name, cell @ ..]) => {
            match (ops::find_item(thread, mapping, name)?, cell) {
                (Some(found), _) => Ok(found),
                (None, [cell]) => known::<CellObject>(cell).0.get().filled().ok_or_else(|| undefined(known(name))),
                (None, _) => load_global(thread, frame.unit(), Str::intern(known::<Str>(name))),
            }
        }
        (Intrinsic::SetUpAnnotations, []) => {
            let (namespace, key) = (frame.locals(thread), intern!("__annotations__").to_value());
            let annotations = ops::find_item(thread, &namespace, &key)?.unwrap_or_else(|| Dict::new().into());
            ops::set_item(thread, &namespace, &key, Some(annotations)).map(Value::from)
        }

        (Intrinsic::AssertionError, []) => Ok(Exc::AssertionError.class().into()),
        (Intrinsic::NotImplementedError, []) => Ok(Exc::NotImplementedError.class().into()),
        (Intrinsic::StopAsyncIteration, []) => Ok(Exc::StopAsyncIteration.class().into()),
        (Intrinsic::TypeOf, [value]) => Ok(value.class().into()),
        (Intrinsic::TracebackOf, [exception]) => Ok(known::<Exception>(exception).traceback.get()),
        (Intrinsic::AsyncIter, [iterable]) => ops::call_special(thread, iterable, intern!("__aiter__"), &[])?
            .ok_or_else(|| {
                Exc::TypeError.error(format!(
                    "'async for' requires an object with __aiter__ method, got {}",
                    iterable.type_name()
                ))
            }),
        (Intrinsic::AsyncNext, [iterator]) => {
            ops::call_method(thread, iterator, intern!("__anext__"), &[]).and_then(|next| awaitable(thread, next))
        }

        (Intrinsic::SequenceLength, [subject]) => {
            let is_built_in =
                [List::class(), Tuple::class(), Range::class()].iter().any(|class| subject.is_instance(class));
            let is_text = subject.downcast::<Str>().is_some() || as_bytes(thread, subject).is_ok();
            let is_sequence =
                is_built_in || !is_text && import::is_registered_as(thread, subject, intern!("Sequence"))?;
            if is_sequence { ops::length(thread, subject).map(Value::from) } else { Ok((-1i64).into()) }
        }
        (Intrinsic::MatchKeys, [subject, keys]) => {
            let Some(dict) = subject.downcast::<Dict>() else { return Ok(Value::NONE) };
            let values: PyResult<Option<Vec<_>>> =
                known::<Tuple>(keys).iter().map(|key| dict.get(thread, key)).collect();
            Ok(values?.map(Tuple::new).into())
        }
        (Intrinsic::RemainingItems, [subject, keys]) => {
            let rest = known::<Dict>(subject).duplicate(thread);
            known::<Tuple>(keys).iter().try_for_each(|key| rest.remove(thread, key).map(drop)).map(|()| rest.into())
        }
        (Intrinsic::MatchClass, [subject, class, count, names]) => {
            match_class(thread, subject, class, count.as_i64().unwrap_or(0) as usize, known(names))
        }
        (Intrinsic::TypeVar | Intrinsic::ParamSpec | Intrinsic::TypeVarTuple | Intrinsic::SetTypeParamDefault, _)
        | (Intrinsic::SetTypeParams | Intrinsic::GenericBase | Intrinsic::TypeAlias, _) => {
            import::call_in(thread, "_typing", &format!("_make_{op:?}"), args)
        }
        _ => unreachable!("`Unit::find_unsupported` refuses code with {op:?}"),
    }
}

fn match_class(thread: &mut Thread, subject: &Value, pattern: &Value, count: usize, keywords: &Obj<Tuple>) -> PyResult {
    let Some(class) = pattern.downcast::<Class>() else { raise!(TypeError, "called match pattern must be a class") };
    if !ops::is_instance(thread, subject, pattern)? {
        return Ok(Value::NONE);
    }
    let declared = ops::find_attr(thread, pattern, intern!("__match_args__"))?;
    let self_matching = [
        Int::class(),
        Float::class(),
        Str::class(),
        List::class(),
        Tuple::class(),
        Dict::class(),
        Set::class(),
        FrozenSet::class(),
    ];
    let matches_itself = declared.is_none() && self_matching.iter().any(|base| class.is_subclass(base));
    let positional = declared.as_ref().and_then(Value::downcast::<Tuple>).map_or(&[][..], |names| names.items());
    let allowed = positional.len() + usize::from(matches_itself);
    if count > allowed {
        raise!(
            TypeError,
            "{}() accepts {allowed} positional sub-pattern{} ({count} given)",
            class.name(),
            if allowed == 1 { "" } else { "s" }
        );
    }
    let mut values = vec![subject.clone(); if matches_itself { count } else { 0 }];
    for name in positional.iter().take(count).chain(keywords.items()) {
        let Some(value) = ops::find_attr(thread, subject, ops::attribute_name(name)?)? else { return Ok(Value::NONE) };
        values.push(value);
    }
    Ok(Tuple::new(values).into())
}
