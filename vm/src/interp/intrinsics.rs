//! The operations behind the `Intrinsic` instruction.

use minipy_compiler::bytecode::Intrinsic;

use super::Frame;
use super::execute::{load_global, undefined};
use super::patterns::{PatternKind, match_class, match_keys, pattern_kind};
use crate::prelude::*;
use crate::{builtins, import};

fn known<T: Payload>(value: &Value) -> &Obj<T> {
    value.downcast().expect("the compiler put it there")
}

pub fn run(thread: &mut Thread, frame: Frame, op: Intrinsic, args: &[Value]) -> PyResult {
    let first = args.first().cloned().into();
    match (op, args) {
        (Intrinsic::ListExtend, [list, items]) => {
            if protocol::plain_items(thread, items).is_none()
                && !protocol::is_iterable(thread, items)
            {
                raise!(
                    TypeError,
                    "Value after * must be an iterable, not {}",
                    items.type_name()
                );
            }
            known::<List>(list).extend(thread, items).map(|()| first)
        }
        (Intrinsic::ListToTuple, [list]) => {
            Ok(Tuple::new(known::<List>(list).edit(thread, std::mem::take)).into())
        }
        (Intrinsic::SetUpdate, [set, items]) => {
            known::<Set>(set).extend(thread, items).map(|()| first)
        }
        (Intrinsic::DictUpdate | Intrinsic::MergeKeywords, [dict, mapping, callee @ ..]) => {
            let (dict, kind) = (known::<Dict>(dict), || mapping.type_name());
            if let Some(source) = mapping.exact::<Dict>().filter(|_| dict.length(thread) == 0) {
                return Ok(source.duplicate(thread).into());
            } else if mapping
                .exact::<Dict>()
                .is_some_and(|source| source.length(thread) == 0)
            {
                return Ok(first);
            }
            let items = match (builtins::mapping_items(thread, mapping)?, callee) {
                (Some(items), _) => items,
                (None, [callee]) => raise!(
                    TypeError,
                    "{} argument after ** must be a mapping, not {}",
                    protocol::describe_callee(thread, callee)?,
                    kind()
                ),
                (None, _) => raise!(TypeError, "'{}' object is not a mapping", kind()),
            };
            for (key, value) in items {
                if let [callee] = callee
                    && dict.get(thread, &key)?.is_some()
                {
                    raise!(
                        TypeError,
                        "{} got multiple values for keyword argument '{}'",
                        protocol::describe_callee(thread, callee)?,
                        protocol::str(thread, &key)?
                    );
                }
                dict.set(thread, &key, value)?;
            }
            Ok(first)
        }

        (Intrinsic::ImportName, [name, from, level]) => {
            import::import_statement(thread, frame, name, from, level)
        }
        (Intrinsic::ImportFrom, [module, name]) => {
            import::import_from(thread, module, Str::intern(known::<Str>(name)))
        }
        (Intrinsic::ImportStar, [module]) => {
            let namespace = frame.locals(thread);
            import::import_star(thread, module, &namespace).map(Value::from)
        }

        (Intrinsic::BuildClass, []) => protocol::find_item(
            thread,
            frame.unit().builtins.as_value(),
            &intern!("__build_class__").view(),
        )?
        .ok_or_else(|| Exc::NameError.error("__build_class__ not found")),
        (Intrinsic::Display, [value]) => {
            let hook = crate::runtime::stream::current(thread, intern!("displayhook"))?;
            protocol::call(thread, &hook, std::slice::from_ref(value))
        }
        (Intrinsic::SplitGroup, [exception, classes]) => {
            super::execute::exception_matches(exception, classes)?;
            import::call_internal(thread, "exceptions", &["split_caught"], Args::new(args))
        }
        (Intrinsic::MergeRaised, _) => {
            import::call_internal(thread, "exceptions", &["merge_raised"], Args::new(args))
        }
        (Intrinsic::Interpolation, _) => {
            import::call_internal(thread, "templates", &["Interpolation"], Args::new(args))
        }
        (Intrinsic::Template, _) => {
            import::call_internal(thread, "templates", &["Template", "_of"], Args::new(args))
        }
        (Intrinsic::Namespace, []) => Ok(frame.locals(thread)),
        (Intrinsic::NamespaceOrCell | Intrinsic::NamespaceOrGlobal, [mapping, name, cell @ ..]) => {
            match (protocol::find_item(thread, mapping, name)?, cell) {
                (Some(found), _) => Ok(found),
                (None, [cell]) => known::<CellObject>(cell)
                    .0
                    .get()
                    .filled()
                    .ok_or_else(|| undefined(known(name))),
                (None, _) => load_global(thread, frame.unit(), Str::intern(known::<Str>(name))),
            }
        }
        (Intrinsic::SetUpAnnotations, []) => {
            let (namespace, key) = (frame.locals(thread), intern!("__annotations__").to_value());
            let annotations = protocol::find_item(thread, &namespace, &key)?
                .unwrap_or_else(|| Dict::new().into());
            protocol::set_item(thread, &namespace, &key, Some(annotations)).map(Value::from)
        }

        (Intrinsic::AssertionError, []) => Ok(Exc::AssertionError.class().into()),
        (Intrinsic::NotImplementedError, []) => Ok(Exc::NotImplementedError.class().into()),
        (Intrinsic::StopAsyncIteration, []) => Ok(Exc::StopAsyncIteration.class().into()),
        (Intrinsic::TypeOf, [value]) => Ok(value.class().into()),
        (Intrinsic::TracebackOf, [exception]) => Ok(known::<Exception>(exception).traceback.get()),
        (Intrinsic::AsyncIter, [iterable]) => {
            match protocol::call_special(thread, iterable, intern!("__aiter__"), &[])? {
                Some(iterator)
                    if iterator
                        .class()
                        .lookup(thread, intern!("__anext__"))
                        .is_some() =>
                {
                    Ok(iterator)
                }
                Some(other) => raise!(
                    TypeError,
                    "'async for' received an object from __aiter__ that does not implement __anext__: {}",
                    other.type_name()
                ),
                None => {
                    raise!(
                        TypeError,
                        "'async for' requires an object with __aiter__ method, got {}",
                        iterable.type_name()
                    )
                }
            }
        }
        (Intrinsic::AsyncNext, [iterator]) => async_next(thread, iterator),
        (Intrinsic::IsSequence, [subject]) => {
            Ok((pattern_kind(thread, subject)? == Some(PatternKind::Sequence)).into())
        }
        (Intrinsic::SequenceLength, [subject]) => match pattern_kind(thread, subject)? {
            Some(PatternKind::Sequence) => protocol::length(thread, subject).map(Value::from),
            _ => Ok((-1i64).into()),
        },
        (Intrinsic::MatchKeys, [subject, keys]) => match_keys(thread, subject, known(keys)),
        (Intrinsic::RemainingItems, [subject, keys]) => {
            let rest = Dict::new();
            rest.merge(thread, subject)?;
            known::<Tuple>(keys)
                .iter()
                .try_for_each(|key| rest.remove(thread, key).map(drop))
                .map(|()| rest.into())
        }
        (Intrinsic::MatchClass, [subject, class, count, names]) => match_class(
            thread,
            subject,
            class,
            count.as_i64().unwrap_or(0) as usize,
            known(names),
        ),
        (
            Intrinsic::TypeVar
            | Intrinsic::ParamSpec
            | Intrinsic::TypeVarTuple
            | Intrinsic::SetTypeParamDefault,
            _,
        )
        | (Intrinsic::SetTypeParams | Intrinsic::GenericBase | Intrinsic::TypeAlias, _) => {
            import::call_in(thread, "_typing", &format!("_make_{op:?}"), args)
        }
        _ => unreachable!("the compiler gives {op:?} other operands"),
    }
}
