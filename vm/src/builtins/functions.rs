//! The built-in functions.

use std::cell::Cell;

use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::UnsignedAbs;
use minipy_compiler::Mode;

use super::format::Spec;
use super::iterators::Calls;
use crate::ops::number;
use crate::prelude::*;
use crate::{import, stream};

pub(super) struct Functions;

fn extreme(
    thread: &mut Thread,
    name: &str,
    op: CompareOp,
    args: &[Value],
    key: Option<&Value>,
    default: Option<&Value>,
) -> PyResult {
    let mut best: Option<(Value, Value)> = None;
    let mut consider = |thread: &mut Thread, item: Value| {
        let rank = key.and_then(Value::given).map_or(Ok(item.clone()), |key| {
            thread.leave_leaf().and_then(|()| ops::call(thread, key, std::slice::from_ref(&item)))
        })?;
        if best.as_ref().map_or(Ok(true), |(leading, _)| ops::holds(thread, op, &rank, leading))? {
            best = Some((rank, item));
        }
        Ok(())
    };
    match args {
        [] => raise!(TypeError, "{name} expected at least 1 argument, got 0"),
        [items] => ops::for_each(thread, items, consider)?,
        _ => args.iter().try_for_each(|item| consider(thread, item.clone()))?,
    }
    best.map(|(_, item)| item)
        .or_else(|| default.cloned())
        .ok_or_else(|| Exc::ValueError.error(format!("{name}() iterable argument is empty")))
}

fn special(
    thread: &mut Thread,
    value: &Value,
    name: Name,
    args: &[Value],
    complaint: impl FnOnce(String) -> String,
) -> PyResult {
    ops::call_special(thread, value, name, args)?.ok_or_else(|| Exc::TypeError.error(complaint(value.type_name())))
}

fn in_base(int: &IBig, code: char) -> PyResult<String> {
    Spec { alternate: true, code: Some(code), ..Spec::default() }.digits(int)
}

fn run_text(thread: &mut Thread, text: &str, mode: Mode, globals: Option<&Value>, locals: Option<&Value>) -> PyResult {
    let (globals, caller) = (globals.and_then(Value::given), thread.frame().expect("Python code made this call"));
    let locals = locals.and_then(Value::given).cloned().or_else(|| globals.is_none().then(|| caller.locals(thread)));
    let Some(globals) = globals.map_or(Some(caller.unit().globals.clone()), Value::to_ref) else {
        raise!(TypeError, "globals must be a dict")
    };
    let code = import::compile(thread, text, "<string>", mode)?;
    import::run_code(thread, code, "<string>", globals.clone(), locals.filter(|locals| !locals.is(globals.as_value())))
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
    #[leaf]
    fn abs(thread: &mut Thread, x: &Value) -> PyResult {
        special(thread, x, intern!("__abs__"), &[], |class| format!("bad operand type for abs(): '{class}'"))
    }
    #[leaf]
    fn all(thread: &mut Thread, items: &Value) -> PyResult<bool> {
        Ok(!ops::find(thread, items, |thread, item| Ok(!ops::truth(thread, &item)?))?)
    }
    #[leaf]
    fn any(thread: &mut Thread, items: &Value) -> PyResult<bool> {
        ops::find(thread, items, |thread, item| ops::truth(thread, &item))
    }
    fn ascii(thread: &mut Thread, value: &Value) -> PyResult<String> {
        ops::ascii(thread, value)
    }
    #[leaf]
    fn bin(int: IBig) -> PyResult<String> {
        in_base(&int, 'b')
    }
    #[leaf]
    fn oct(int: IBig) -> PyResult<String> {
        in_base(&int, 'o')
    }
    #[leaf]
    fn hex(int: IBig) -> PyResult<String> {
        in_base(&int, 'x')
    }
    #[leaf]
    fn callable(thread: &Thread, value: &Value) -> bool {
        value.class().lookup(thread, intern!("__call__")).is_some()
    }
    #[leaf]
    fn format(thread: &mut Thread, value: &Value, spec: Option<&Obj<Str>>) -> PyResult<Ref<Str>> {
        ops::format(thread, value, spec.unwrap_or(intern!("")))
    }
    #[leaf]
    fn hash(thread: &mut Thread, value: &Value) -> PyResult<i64> {
        Ok(ops::hash(thread, value)? as i64)
    }
    #[leaf]
    fn id(value: &Value) -> IBig {
        value.bits().into()
    }
    #[leaf]
    fn len(thread: &mut Thread, value: &Value) -> PyResult<usize> {
        ops::length(thread, value)
    }
    #[leaf]
    fn repr(thread: &mut Thread, value: &Value) -> PyResult<Ref<Str>> {
        ops::repr(thread, value)
    }
    #[leaf]
    fn isinstance(thread: &mut Thread, object: &Value, classes: &Value) -> PyResult<bool> {
        ops::is_instance(thread, object, classes)
    }
    #[leaf]
    fn hasattr(thread: &mut Thread, object: &Value, name: &Value) -> PyResult<bool> {
        Ok(ops::find_attr(thread, object, ops::attribute_name(name)?)?.is_some())
    }
    fn setattr(thread: &mut Thread, object: &Value, name: &Value, value: &Value) -> PyResult<()> {
        ops::set_attr(thread, object, ops::attribute_name(name)?, Some(value.clone()))
    }
    fn delattr(thread: &mut Thread, object: &Value, name: &Value) -> PyResult<()> {
        ops::set_attr(thread, object, ops::attribute_name(name)?, None)
    }
    fn globals(thread: &mut Thread) -> Option<Ref<Dict>> {
        thread.frame().map(|frame| frame.unit().globals.clone())
    }
    fn locals(thread: &mut Thread) -> Option<Value> {
        thread.frame().map(|frame| frame.locals(thread))
    }
    fn exec(
        thread: &mut Thread,
        text: &str,
        #[named] globals: Option<&Value>,
        #[named] locals: Option<&Value>,
    ) -> PyResult {
        run_text(thread, text, Mode::Exec, globals, locals)
    }
    fn eval(
        thread: &mut Thread,
        text: &str,
        #[named] globals: Option<&Value>,
        #[named] locals: Option<&Value>,
    ) -> PyResult {
        run_text(thread, text.trim_start(), Mode::Eval, globals, locals)
    }
    #[leaf]
    fn min(
        thread: &mut Thread,
        args: &[Value],
        #[keyword] key: Option<&Value>,
        #[keyword] default: Option<&Value>,
    ) -> PyResult {
        extreme(thread, "min", CompareOp::Lt, args, key, default)
    }
    #[leaf]
    fn max(
        thread: &mut Thread,
        args: &[Value],
        #[keyword] key: Option<&Value>,
        #[keyword] default: Option<&Value>,
    ) -> PyResult {
        extreme(thread, "max", CompareOp::Gt, args, key, default)
    }
    fn exit(status: Option<&Value>) -> PyResult<()> {
        Err(Exc::SystemExit.with_args([status.cloned().into()]))
    }

    fn issubclass(thread: &mut Thread, subclass: &Value, classes: &Value) -> PyResult<bool> {
        ops::check_classes(
            thread,
            subclass,
            classes,
            intern!("__subclasscheck__"),
            "issubclass() arg 2 must be a class, a tuple of classes, or a union",
        )
    }

    #[leaf]
    fn getattr(thread: &mut Thread, object: &Value, name: &Value, default: Option<&Value>) -> PyResult {
        let name = ops::attribute_name(name)?;
        match default {
            Some(default) => Ok(ops::find_attr(thread, object, name)?.unwrap_or(default.clone())),
            None => ops::get_attr(thread, object, name),
        }
    }

    fn dir(thread: &mut Thread, object: Option<&Value>) -> PyResult<Vec<Value>> {
        let (names, own) = (Ref::new(Set::empty()), Self::vars(thread, object).unwrap_or_else(|_| Dict::new().into()));
        let classes = object
            .filter(|object| object.downcast::<Module>().is_none())
            .map(|object| object.downcast::<Class>().unwrap_or(object.class()).mro());
        classes
            .into_iter()
            .flatten()
            .map(|class| class.dict().into())
            .chain([own])
            .try_for_each(|namespace: Value| names.extend(thread, &namespace))?;
        Self::sorted(thread, names.as_value(), None, None)
    }

    fn __import__(thread: &mut Thread, name: &str) -> PyResult {
        import::import_statement(thread, &Dict::new(), name, &Value::NONE, 0)
    }
    fn aiter(thread: &mut Thread, iterable: &Value) -> PyResult {
        special(thread, iterable, intern!("__aiter__"), &[], |class| {
            format!("'{class}' object is not an async iterable")
        })
    }
    fn anext(thread: &mut Thread, iterator: &Value) -> PyResult {
        special(thread, iterator, intern!("__anext__"), &[], |class| {
            format!("'{class}' object is not an async iterator")
        })
    }

    fn vars(thread: &mut Thread, object: Option<&Value>) -> PyResult {
        let found = object
            .map(|object| ops::find_attr(thread, object, intern!("__dict__")))
            .transpose()?
            .unwrap_or_else(|| Self::locals(thread));
        found.ok_or_else(|| Exc::TypeError.error("vars() argument must have __dict__ attribute"))
    }

    #[leaf]
    fn chr(point: i64) -> PyResult {
        match u32::try_from(point).ok().and_then(char::from_u32) {
            Some(character) => Ok(Str::of_char(character)),
            None if (0..0x11_0000).contains(&point) => {
                raise!(NotImplementedError, "lone surrogates in strings are not supported yet")
            }
            None => raise!(ValueError, "chr() arg not in range(0x110000)"),
        }
    }

    #[leaf]
    fn ord(value: &Value) -> PyResult<i64> {
        match value.downcast::<Str>() {
            Some(text) if text.length() == 1 => Ok(u32::from(text.char_at(0)).into()),
            Some(text) => raise!(TypeError, "ord() expected a character, but string of length {} found", text.length()),
            None => raise!(TypeError, "ord() expected string of length 1, but {} found", value.type_name()),
        }
    }

    #[leaf]
    fn divmod(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
        if number::is_real(a) && number::is_real(b) {
            return Ok((number::binary(BinaryOp::FloorDiv, a, b)?, number::binary(BinaryOp::Mod, a, b)?).into());
        }
        if let Some(result) = ops::call_special(thread, b, intern!("__rdivmod__"), std::slice::from_ref(a))?
            .filter(|_| number::is_real(a))
        {
            return Ok(result);
        }
        special(thread, a, intern!("__divmod__"), std::slice::from_ref(b), |class| {
            format!("unsupported operand type(s) for divmod(): '{class}' and '{}'", b.type_name())
        })
    }

    #[leaf]
    fn pow(
        thread: &mut Thread,
        #[named] base: &Value,
        #[named] exp: &Value,
        #[named] r#mod: Option<&Value>,
    ) -> PyResult {
        let Some(modulus) = r#mod.and_then(Value::given) else {
            return ops::binary(thread, BinaryOp::Pow, false, base, exp);
        };
        let [Some(base), Some(exponent), Some(modulus)] =
            [base, exp, modulus].map(|value| value.as_int().map(|int| int.into_owned()))
        else {
            raise!(TypeError, "pow() 3rd argument not allowed unless all arguments are integers");
        };
        if modulus.is_zero() {
            raise!(ValueError, "pow() 3rd argument cannot be 0");
        }
        let ring = ConstDivisor::new((&modulus).unsigned_abs());
        let base = if exponent < IBig::ZERO { ring.reduce(base).inv() } else { Some(ring.reduce(base)) };
        let Some(base) = base else { raise!(ValueError, "base is not invertible for the given modulus") };
        Ok(number::int_divmod(&base.pow(&exponent.unsigned_abs()).residue().into(), &modulus).1.into())
    }

    #[leaf]
    fn round(thread: &mut Thread, #[named] number: &Value, #[named] ndigits: Option<&Value>) -> PyResult {
        let args = ndigits.and_then(Value::given).map_or(&[][..], std::slice::from_ref);
        special(thread, number, intern!("__round__"), args, |class| {
            format!("type {class} doesn't define __round__ method")
        })
    }

    #[leaf]
    fn iter(thread: &mut Thread, source: &Value, sentinel: Option<&Value>) -> PyResult {
        sentinel.map_or_else(
            || ops::iter(thread, source),
            |sentinel| Ok(Ref::new(Calls(Slot::new(source.clone()), sentinel.clone())).into()),
        )
    }

    #[leaf]
    fn next(thread: &mut Thread, iterator: &Value, default: Option<&Value>) -> PyResult {
        match default {
            Some(default) => Ok(ops::next(thread, iterator)?.unwrap_or(default.clone())),
            None if iterator.exact::<Generator>().is_some() => {
                ops::call_method(thread, iterator, intern!("send"), &[Value::NONE])
            }
            None => special(thread, iterator, intern!("__next__"), &[], |class| {
                format!("'{class}' object is not an iterator")
            }),
        }
    }

    #[leaf]
    fn reversed(thread: &mut Thread, sequence: &Value) -> PyResult {
        if let Some(iterator) = ops::call_special(thread, sequence, intern!("__reversed__"), &[])? {
            return Ok(iterator);
        } else if sequence.class().lookup(thread, intern!("__getitem__")).is_none() {
            raise!(TypeError, "'{}' object is not reversible", sequence.type_name());
        }
        Ok(Ref::new(ops::Indexer {
            sequence: sequence.clone(),
            index: Cell::new(ops::length(thread, sequence)? as i64 - 1),
            step: -1,
        })
        .into())
    }

    fn sorted(
        thread: &mut Thread,
        items: &Value,
        #[keyword] key: Option<&Value>,
        #[keyword] reverse: Option<bool>,
    ) -> PyResult<Vec<Value>> {
        let mut items = ops::collect(thread, items)?;
        super::list::sort(thread, &mut items, key, reverse).map(|()| items)
    }

    /// Floats are summed with Neumaier's compensation, as in CPython.
    #[leaf]
    fn sum(thread: &mut Thread, items: &Value, #[named] start: Option<&Value>) -> PyResult {
        let (mut total, mut lost) = (start.cloned().unwrap_or(0i64.into()), 0.0);
        if total.downcast::<Str>().is_some() {
            raise!(TypeError, "sum() can't sum strings [use ''.join(seq) instead]");
        }
        let settle = |total: &Value, lost: f64| {
            total
                .exact_float()
                .filter(|_| lost != 0.0 && lost.is_finite())
                .map_or(total.clone(), |sum| (sum + lost).into())
        };
        let is_number = number::is_real(&total);
        let add = |thread: &mut Thread, item: Value| {
            total = match total.exact_float().zip(item.exact_float().or(item.small_int().map(|int| int as f64))) {
                Some((sum, term)) => {
                    lost += if sum.abs() >= term.abs() { sum - (sum + term) + term } else { term - (sum + term) + sum };
                    (sum + term).into()
                }
                None => ops::inline_arithmetic(BinaryOp::Add, &total, &item).map_or_else(
                    || ops::binary(thread, BinaryOp::Add, false, &settle(&total, std::mem::take(&mut lost)), &item),
                    Ok,
                )?,
            };
            Ok(())
        };
        if is_number { ops::absorb(thread, items, add) } else { ops::for_each(thread, items, add) }?;
        Ok(settle(&total, lost))
    }

    fn print(
        thread: &mut Thread,
        values: &[Value],
        #[keyword] sep: Option<&Value>,
        #[keyword] end: Option<&Value>,
        #[keyword] file: Option<&Value>,
        #[keyword] flush: Option<bool>,
    ) -> PyResult<()> {
        let file =
            file.and_then(Value::given).cloned().map_or_else(|| stream::current(thread, intern!("stdout")), Ok)?;
        let [sep, end] = [(sep, intern!(" ")), (end, intern!("\n"))]
            .map(|(given, usual)| given.and_then(Value::given).map_or(usual.to_value(), Value::clone));
        for (index, value) in values.iter().enumerate() {
            (index > 0).then(|| stream::write(thread, &file, &sep)).transpose()?;
            let text = ops::str(thread, value)?;
            stream::write(thread, &file, text.as_value())?;
        }
        stream::write(thread, &file, &end)?;
        if flush == Some(true) { ops::call_method(thread, &file, intern!("flush"), &[]).map(drop) } else { Ok(()) }
    }

    fn input(thread: &mut Thread, prompt: Option<&Value>) -> PyResult {
        prompt
            .map(|prompt| Self::print(thread, std::slice::from_ref(prompt), None, Some(&"".into()), None, Some(true)))
            .transpose()?;
        let file = stream::current(thread, intern!("stdin"))?;
        match ops::plain_str(&ops::call_method(thread, &file, intern!("readline"), &[])?).as_str() {
            "" => raise!(EOFError, "EOF when reading a line"),
            line => Ok(line.strip_suffix('\n').unwrap_or(line).into()),
        }
    }
}
