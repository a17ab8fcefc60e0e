//! The built-in functions.

use std::cmp::Ordering;

use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::UnsignedAbs;

use super::as_generator;
use super::iterators::Calls;
use crate::format::with_base_prefix;
use crate::interp::{Fold, FoldKind, callback_loop};
use crate::prelude::*;
use crate::protocol::number;

pub(super) struct Functions;

/// `None` if there are no items, or if comparing them takes more than [`protocol::plain_order`].
#[inline]
fn plain_extreme<'a>(
    op: CompareOp,
    mut items: impl Iterator<Item = &'a Value>,
) -> Option<&'a Value> {
    let (first, wanted) = (
        items.next()?,
        if op == CompareOp::Lt {
            Ordering::Less
        } else {
            Ordering::Greater
        },
    );
    items.try_fold(first, |best, item| {
        Some(if protocol::plain_order(item, best)? == wanted {
            item
        } else {
            best
        })
    })
}

fn extreme(
    thread: &mut Thread,
    name: &str,
    op: CompareOp,
    args: &[Value],
    key: Option<&Value>,
    default: Option<&Value>,
) -> PyResult {
    let plain = match args {
        _ if key.is_some() => None,
        [items] if let Some(set) = items.plain_set() => {
            plain_extreme(op, set.entries(thread).map(|entry| &entry.1))
        }
        [items] => {
            protocol::plain_items(thread, items).and_then(|items| plain_extreme(op, items.iter()))
        }
        _ => plain_extreme(op, args.iter()).filter(|_| default.is_none()),
    };
    if let Some(best) = plain {
        return Ok(best.clone());
    }
    let all = if let [items] = args {
        items.clone()
    } else {
        Tuple::new(args.iter().cloned()).into()
    };
    if args.is_empty() {
        raise!(TypeError, "{name} expected at least 1 argument, got 0");
    } else if args.len() > 1 && default.is_some() {
        raise!(
            TypeError,
            "Cannot specify a default for {name}() with multiple positional arguments"
        );
    }
    let fallback = || {
        default
            .cloned()
            .ok_or_else(|| Exc::ValueError.error(format!("{name}() iterable argument is empty")))
    };
    if let Some(key) = key.filter(|_| all.class().is_built_in)
        && let Some(scan) = callback_loop(
            thread,
            if op == CompareOp::Lt {
                intern!("least")
            } else {
                intern!("greatest")
            },
            key,
            &all,
        )?
    {
        let rest = protocol::iter(thread, &all)?;
        return protocol::next(thread, &rest)?.map_or_else(fallback, |first| {
            protocol::call(thread, &scan, &[key.clone(), rest, first])
        });
    }
    let mut best: Option<(Value, Value)> = None;
    let consider = |thread: &mut Thread, item: Value| {
        let rank = key.and_then(Value::given).map_or(Ok(item.clone()), |key| {
            thread
                .leave_leaf()
                .and_then(|()| protocol::call(thread, key, std::slice::from_ref(&item)))
        })?;
        if best.as_ref().map_or(Ok(true), |(leading, _)| {
            protocol::holds(thread, op, &rank, leading)
        })? {
            best = Some((rank, item));
        }
        Ok(())
    };
    as_generator(thread, &all).and_then(|all| protocol::for_each(thread, &all, consider))?;
    best.map_or_else(fallback, |(_, item)| Ok(item))
}

fn special(
    thread: &mut Thread,
    value: &Value,
    name: Name,
    args: &[Value],
    complaint: impl FnOnce(String) -> String,
) -> PyResult {
    protocol::call_special(thread, value, name, args)?
        .ok_or_else(|| Exc::TypeError.error(complaint(value.type_name())))
}

/// `a.forward(b, …)` or `b.reflected(a, …)`, for the operators that are functions.
fn either_way(
    thread: &mut Thread,
    [forward, reflected]: [Name; 2],
    a: &Value,
    b: &Value,
    rest: &[Value],
) -> PyResult<Option<Value>> {
    let mut attempts: smallvec::SmallVec<[_; 2]> = smallvec::smallvec![(a, forward, b)];
    if !a.class().is(b.class()) {
        attempts.insert(usize::from(!b.is_instance(a.class())), (b, reflected, a));
    }
    for (receiver, name, other) in attempts {
        let args = [std::slice::from_ref(other), rest].concat();
        if let result @ Some(_) = protocol::call_special(thread, receiver, name, &args)?
            .filter(|result| !result.is(&Value::NOT_IMPLEMENTED))
        {
            return Ok(result);
        }
    }
    Ok(None)
}

pub(super) fn modular_power(base: IBig, exponent: IBig, modulus: &IBig) -> PyResult<IBig> {
    if modulus.is_zero() {
        raise!(ValueError, "pow() 3rd argument cannot be 0");
    } else if modulus.unsigned_abs().is_one() {
        return Ok(IBig::ZERO);
    }
    if let (Ok(base), Ok(exponent), Ok(modulus)) = (
        u64::try_from(&base),
        u64::try_from(&exponent),
        u32::try_from(modulus),
    ) {
        let (modulus, bits) = (u64::from(modulus), 0..u64::BITS - exponent.leading_zeros());
        let step = |(power, square), bit| {
            (
                if exponent >> bit & 1 != 0 {
                    power * square % modulus
                } else {
                    power
                },
                square * square % modulus,
            )
        };
        return Ok(bits.fold((1, base % modulus), step).0.into());
    }
    let ring = ConstDivisor::new(modulus.unsigned_abs());
    let base = if exponent < IBig::ZERO {
        ring.reduce(base).inv()
    } else {
        Some(ring.reduce(base))
    };
    let Some(base) = base else {
        raise!(ValueError, "base is not invertible for the given modulus")
    };
    Ok(number::int_divmod(
        &base.pow(&exponent.unsigned_abs()).residue().into(),
        modulus,
    )
    .1)
}

#[natives]
impl Functions {
    fn __build_class__(
        thread: &mut Thread,
        body: &Obj<Function>,
        name: &Value,
        bases: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        super::r#type::build_class(thread, body, name, bases, keywords)
    }
    #[leaf(pure)]
    #[id(Abs)]
    fn abs(thread: &mut Thread, x: &Value) -> PyResult {
        special(thread, x, intern!("__abs__"), &[], |class| {
            format!("bad operand type for abs(): '{class}'")
        })
    }
    #[leaf]
    #[id(All)]
    fn all(thread: &mut Thread, items: &Value) -> PyResult<bool> {
        Ok(Fold::new(FoldKind::All, true)
            .over(thread, items)?
            .is(&Value::TRUE))
    }
    #[leaf]
    #[id(Any)]
    fn any(thread: &mut Thread, items: &Value) -> PyResult<bool> {
        Ok(Fold::new(FoldKind::Any, false)
            .over(thread, items)?
            .is(&Value::TRUE))
    }
    fn ascii(thread: &mut Thread, value: &Value) -> PyResult<String> {
        protocol::ascii(thread, value)
    }
    #[leaf]
    fn bin(int: IBig) -> PyResult<TextBuf> {
        with_base_prefix(&int, 'b')
    }
    #[leaf]
    fn oct(int: IBig) -> PyResult<TextBuf> {
        with_base_prefix(&int, 'o')
    }
    #[leaf]
    fn hex(int: IBig) -> PyResult<TextBuf> {
        with_base_prefix(&int, 'x')
    }
    #[leaf]
    fn callable(thread: &Thread, value: &Value) -> bool {
        protocol::is_callable(thread, value)
    }
    #[leaf]
    fn format(thread: &mut Thread, value: &Value, spec: Option<&Obj<Str>>) -> PyResult<Ref<Str>> {
        protocol::format(thread, value, spec.unwrap_or(intern!("")))
    }
    #[leaf(reads)]
    fn hash(thread: &mut Thread, value: &Value) -> PyResult<i64> {
        Ok(protocol::hash(thread, value)? as i64)
    }
    #[leaf(pure)]
    fn id(value: &Value) -> u64 {
        value.bits()
    }
    /// Return the number of items in a container.
    #[leaf(pure)]
    #[id(Len)]
    fn len(thread: &mut Thread, value: &Value) -> PyResult<usize> {
        protocol::length(thread, value)
    }
    #[leaf(reads)]
    fn repr(thread: &mut Thread, value: &Value) -> PyResult<Ref<Str>> {
        protocol::repr(thread, value)
    }
    #[leaf(reads)]
    #[id(IsInstance)]
    fn isinstance(thread: &mut Thread, object: &Value, classes: &Value) -> PyResult<bool> {
        protocol::is_instance(thread, object, classes)
    }
    #[leaf(reads)]
    #[id(HasAttr)]
    fn hasattr(thread: &mut Thread, object: &Value, name: &Value) -> PyResult<bool> {
        Ok(protocol::find_attr(thread, object, protocol::attribute_name(name)?)?.is_some())
    }
    #[leaf]
    fn setattr(thread: &mut Thread, object: &Value, name: &Value, value: &Value) -> PyResult<()> {
        protocol::set_attr(
            thread,
            object,
            protocol::attribute_name(name)?,
            Some(value.clone()),
        )
    }
    fn delattr(thread: &mut Thread, object: &Value, name: &Value) -> PyResult<()> {
        protocol::set_attr(thread, object, protocol::attribute_name(name)?, None)
    }
    fn globals(thread: &mut Thread) -> Option<Ref<Dict>> {
        thread.frame().map(|frame| frame.unit().globals.clone())
    }
    fn locals(thread: &mut Thread) -> Option<Value> {
        thread.frame().map(|frame| frame.locals(thread))
    }
    #[leaf(reads)]
    #[id(Min)]
    fn min(
        thread: &mut Thread,
        args: &[Value],
        #[keyword] key: Option<&Value>,
        #[keyword] default: Option<&Value>,
    ) -> PyResult {
        extreme(thread, "min", CompareOp::Lt, args, key, default)
    }
    #[leaf(reads)]
    #[id(Max)]
    fn max(
        thread: &mut Thread,
        args: &[Value],
        #[keyword] key: Option<&Value>,
        #[keyword] default: Option<&Value>,
    ) -> PyResult {
        extreme(thread, "max", CompareOp::Gt, args, key, default)
    }
    fn exit(#[named] code: Option<&Value>) -> PyResult<()> {
        Err(Exc::SystemExit.with_args([code.cloned().into()]))
    }
    fn quit(#[named] code: Option<&Value>) -> PyResult<()> {
        Self::exit(code)
    }

    #[leaf]
    #[id(IsSubclass)]
    fn issubclass(thread: &mut Thread, subclass: &Value, classes: &Value) -> PyResult<bool> {
        protocol::is_subclass(thread, subclass, classes)
    }

    #[leaf(reads)]
    #[id(GetAttr)]
    fn getattr(
        thread: &mut Thread,
        object: &Value,
        name: &Value,
        default: Option<&Value>,
    ) -> PyResult {
        let name = protocol::attribute_name(name)?;
        match default {
            Some(default) => {
                Ok(protocol::find_attr(thread, object, name)?.unwrap_or(default.clone()))
            }
            None => protocol::get_attr(thread, object, name),
        }
    }

    fn dir(thread: &mut Thread, object: Option<&Value>) -> PyResult<Vec<Value>> {
        let names = match object {
            Some(object) => special(thread, object, intern!("__dir__"), &[], |_| {
                "object does not provide __dir__".into()
            })?,
            None => Self::vars(thread, None)
                .and_then(|own| protocol::call_method(thread, &own, intern!("keys"), &[]))?,
        };
        Self::sorted(thread, &names, None, None)
    }

    fn aiter(thread: &mut Thread, iterable: &Value) -> PyResult {
        special(thread, iterable, intern!("__aiter__"), &[], |class| {
            format!("'{class}' object is not an async iterable")
        })
    }
    fn anext(thread: &mut Thread, iterator: &Value, default: Option<&Value>) -> PyResult {
        let step = special(thread, iterator, intern!("__anext__"), &[], |class| {
            format!("'{class}' object is not an async iterator")
        })?;
        let Some(default) = default else {
            return Ok(step);
        };
        crate::import::call_internal(
            thread,
            "objects",
            &["NextOrDefault"],
            Args::new(&[step, default.clone()]),
        )
    }

    fn vars(thread: &mut Thread, object: Option<&Value>) -> PyResult {
        let found = object
            .map(|object| protocol::find_attr(thread, object, intern!("__dict__")))
            .transpose()?
            .unwrap_or_else(|| Self::locals(thread));
        found.ok_or_else(|| Exc::TypeError.error("vars() argument must have __dict__ attribute"))
    }

    #[leaf(pure)]
    #[id(Chr)]
    fn chr(thread: &mut Thread, point: &Value) -> PyResult<CodePoint> {
        let point = point.small_int().map_or_else(
            || number::to_integer(thread, point).map(|int| int.try_into().unwrap_or(-1)),
            Ok,
        )?;
        u32::try_from(point)
            .ok()
            .and_then(CodePoint::new)
            .ok_or_else(|| Exc::ValueError.error("chr() arg not in range(0x110000)"))
    }

    #[leaf(pure)]
    #[id(Ord)]
    fn ord(thread: &Thread, value: &Value) -> PyResult<u32> {
        let (length, first) = match (value.downcast::<Str>(), || as_bytes(thread, value)) {
            (Some(text), _) => (text.length(), text.first().map(u32::from)),
            (_, bytes) if is_bytes_like(value) => {
                bytes().map(|bytes| (bytes.len(), bytes.first().map(|&byte| byte.into())))?
            }
            _ => raise!(
                TypeError,
                "ord() expected string of length 1, but {} found",
                value.type_name()
            ),
        };
        first.filter(|_| length == 1).ok_or_else(|| {
            Exc::TypeError.error(format!(
                "ord() expected a character, but string of length {length} found"
            ))
        })
    }

    #[leaf]
    #[id(DivMod)]
    fn divmod(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
        if a.header().is_none()
            && b.header().is_none()
            && let Some(pair) = number::divmod(a, b)?
        {
            return Ok(pair);
        }
        either_way(
            thread,
            [intern!("__divmod__"), intern!("__rdivmod__")],
            a,
            b,
            &[],
        )?
        .ok_or_else(|| {
            Exc::TypeError.error(format!(
                "unsupported operand type(s) for divmod(): '{}' and '{}'",
                a.type_name(),
                b.type_name()
            ))
        })
    }

    #[leaf(pure)]
    #[named]
    fn pow(thread: &mut Thread, base: &Value, exp: &Value, r#mod: Maybe<&Value>) -> PyResult {
        let Some(modulus) = r#mod else {
            return protocol::binary(thread, BinaryOp::Pow, false, base, exp);
        };
        either_way(
            thread,
            [intern!("__pow__"), intern!("__rpow__")],
            base,
            exp,
            std::slice::from_ref(modulus),
        )?
        .ok_or_else(|| {
            let [a, b, c] = [base, exp, modulus].map(Value::type_name);
            Exc::TypeError.error(format!(
                "unsupported operand type(s) for ** or pow(): '{a}', '{b}', '{c}'"
            ))
        })
    }

    #[leaf(pure)]
    fn round(
        thread: &mut Thread,
        #[named] number: &Value,
        #[named] ndigits: Option<&Value>,
    ) -> PyResult {
        let args = ndigits
            .and_then(Value::given)
            .map_or(&[][..], std::slice::from_ref);
        special(thread, number, intern!("__round__"), args, |class| {
            format!("type {class} doesn't define __round__ method")
        })
    }

    #[leaf]
    #[id(Iter)]
    fn iter(thread: &mut Thread, source: &Value, sentinel: Option<&Value>) -> PyResult {
        if sentinel.is_some() && !protocol::is_callable(thread, source) {
            raise!(TypeError, "iter(v, w): v must be callable");
        }
        sentinel.map_or_else(
            || protocol::iter(thread, source),
            |sentinel| Ok(Ref::new(Calls(Slot::new(source.clone()), sentinel.clone())).into()),
        )
    }

    #[leaf]
    #[id(Next)]
    fn next(thread: &mut Thread, iterator: &Value, default: Option<&Value>) -> PyResult {
        match default {
            Some(default) => Ok(protocol::next(thread, iterator)?.unwrap_or(default.clone())),
            None if iterator.exact::<Generator>().is_some() => {
                protocol::call_method(thread, iterator, intern!("send"), &[Value::NONE])
            }
            None if let Some(step) = iterator.class().next => {
                step(iterator, thread)?.ok_or_else(|| Exc::StopIteration.with_args([]))
            }
            None => special(thread, iterator, intern!("__next__"), &[], |class| {
                format!("'{class}' object is not an iterator")
            }),
        }
    }

    #[leaf]
    #[id(Sorted)]
    fn sorted(
        thread: &mut Thread,
        items: &Value,
        #[keyword] key: Option<&Value>,
        #[keyword] reverse: Option<bool>,
    ) -> PyResult<Vec<Value>> {
        key.map(|_| thread.leave_leaf()).transpose()?;
        let mut items = protocol::collect(thread, items)?;
        super::sort::sort(thread, &mut items, key, reverse).map(|()| items)
    }

    #[leaf(reads)]
    #[id(Sum)]
    fn sum(thread: &mut Thread, items: &Value, #[named] start: Option<&Value>) -> PyResult {
        let total = start.cloned().unwrap_or(0i64.into());
        if total.downcast::<Str>().is_some() {
            raise!(
                TypeError,
                "sum() can't sum strings [use ''.join(seq) instead]"
            );
        } else if is_bytes_like(&total) {
            raise!(
                TypeError,
                "sum() can't sum {} [use b''.join(seq) instead]",
                total.class().layout.name
            );
        }
        Fold::new(FoldKind::Sum, total).over(thread, items)
    }
}
