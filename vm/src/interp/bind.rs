//! Matching a call's arguments to a Python function's parameters.

use minipy_compiler::bytecode::CodeFlags;

use super::{Frame, Return, eval_frame, run_frame};
use crate::prelude::*;

/// Starts a call. A generator function is done at once, and gives its generator; any other has
/// its frame made the running one.
#[inline(always)]
pub(super) fn start(
    thread: &mut Thread,
    function: &Obj<Function>,
    args: Args,
    returns: Return,
) -> PyResult<Option<Value>> {
    let count = args.values.len() as u16;
    if args.names.is_none()
        && usize::from(count) == args.values.len()
        && function.unit.plain_arity == Some(count)
    {
        let frame = Frame::on_stack(thread, function.to_ref(), args.values)?;
        let linked = frame.link(thread, returns);
        return linked
            .inspect_err(|_| frame.pop(thread, function.unit.register_count().into()))
            .map(|()| None);
    }
    start_binding(thread, function, args, returns)
}

fn start_binding(
    thread: &mut Thread,
    function: &Obj<Function>,
    args: Args,
    returns: Return,
) -> PyResult<Option<Value>> {
    if args.names.is_none()
        && function.unit.generator_arity.map(usize::from) == Some(args.values.len())
    {
        return Ok(Some(Generator::start(thread, function, args.values)));
    } else if function.unit.code.flags.intersects(Unit::SUSPENDS) {
        let frame = Frame::on_heap(thread, function.to_ref(), &[]);
        let generator = Generator::owning(frame);
        return bind(thread, frame, args)
            .inspect_err(|_| frame.abandon())
            .map(|()| Some(generator));
    }
    let frame = Frame::on_stack(thread, function.to_ref(), &[])?;
    let linked = bind(thread, frame, args).and_then(|()| frame.link(thread, returns));
    linked
        .inspect_err(|_| frame.pop(thread, function.unit.register_count().into()))
        .map(|()| None)
}

#[inline(never)]
pub(crate) fn call_function(thread: &mut Thread, function: &Obj<Function>, args: Args) -> PyResult {
    match thread.frame {
        Some(caller)
            if args.names.is_none()
                && !thread.in_leaf
                && has_room(thread, caller, function, args.values.len()) =>
        {
            thread.reentries += 1;
            // SAFETY: `has_room` has checked what this needs.
            unsafe {
                Frame::push(
                    thread,
                    caller,
                    function.to_ref(),
                    [],
                    args.values.iter().cloned(),
                    Return::Entry,
                )
            };
            run_frame(thread)
        }
        _ => call_binding(thread, function, args),
    }
}

/// Whether [`Frame::push`] can call the function with this many arguments.
#[inline(always)]
pub(super) fn has_room(thread: &Thread, caller: Frame, function: &Function, count: usize) -> bool {
    let entrance = function.unit.entrance.get();
    entrance.arity as usize == count
        && thread.top + entrance.frame_size as usize <= thread.limit
        && (caller.depth.get() as usize) < thread.recursion_limit
}

#[inline(never)]
fn call_binding(thread: &mut Thread, function: &Obj<Function>, args: Args) -> PyResult {
    if !function.unit.code.flags.intersects(Unit::SUSPENDS) {
        thread.leave_leaf()?;
    }
    start(thread, function, args, Return::Entry)?.map_or_else(|| run_frame(thread), Ok)
}

/// Runs the code of a module or a class, with its names in `namespace` if not in its globals.
pub(crate) fn run_body(
    thread: &mut Thread,
    function: &Obj<Function>,
    namespace: Option<Value>,
) -> PyResult {
    thread.leave_leaf()?;
    if let Some(generator) = start(thread, function, Args::new(&[]), Return::Entry)? {
        return Ok(generator);
    }
    thread
        .frame
        .zip(namespace)
        .into_iter()
        .for_each(|(frame, namespace)| frame.namespace.set(namespace));
    eval_frame(thread)
}

fn bind(thread: &mut Thread, frame: Frame, args: Args) -> PyResult<()> {
    let (function, code, slots) = (&frame.function, &frame.unit().code, frame.registers());
    let (positional, named) = (
        usize::from(code.arg_count),
        usize::from(code.arg_count + code.keyword_only_count),
    );
    let (given, surplus) = args
        .positional()
        .split_at(args.positional().len().min(positional));
    given
        .iter()
        .zip(slots)
        .for_each(|(value, slot)| slot.set(value.clone()));
    let defaults = function.defaults.get();
    let defaults = defaults
        .downcast::<Tuple>()
        .map_or(&[][..], |defaults| defaults.items());
    let is_simple =
        args.names.is_none() && surplus.is_empty() && code.parameter_count() == code.arg_count;
    if let Some(unused) = (defaults.len() + given.len())
        .checked_sub(positional)
        .filter(|_| is_simple)
    {
        defaults[unused..]
            .iter()
            .zip(&slots[given.len()..])
            .for_each(|(value, slot)| slot.fill(value.clone()));
        return Ok(());
    }
    let name = || protocol::plain_str(&function.__qualname__());
    let parameter = |index: usize| &*code.body().locals[index].name;
    if code.flags.contains(CodeFlags::VAR_ARGS) {
        slots[named].set(Tuple::new(surplus.iter().cloned()).into());
    }
    let others = code.flags.contains(CodeFlags::VAR_KEYWORDS).then(Dict::new);
    for (keyword, value) in args.keywords().iter() {
        match (
            (code.positional_only_count.into()..named)
                .find(|&index| parameter(index) == keyword.as_text()),
            &others,
        ) {
            (Some(index), _) if slots[index].replace(value.clone()).is_empty() => {}
            (Some(_), _) => raise!(
                TypeError,
                "{}() got multiple values for argument '{keyword}'",
                name()
            ),
            (None, Some(others)) => others.set_str(thread, keyword, value.clone()),
            (None, None) if (0..named).any(|index| parameter(index) == keyword.as_text()) => {
                let is_given = |name: &&str| {
                    args.keywords()
                        .iter()
                        .any(|(keyword, _)| keyword.as_text() == *name)
                };
                let all = (0..code.positional_only_count.into())
                    .map(parameter)
                    .filter(is_given)
                    .collect::<Vec<_>>()
                    .join(", ");
                raise!(
                    TypeError,
                    "{}() got some positional-only arguments passed as keyword arguments: '{all}'",
                    name()
                )
            }
            (None, None) => {
                let hint = crate::runtime::suggestion::did_you_mean(
                    &keyword.to_str_lossy(),
                    (code.positional_only_count.into()..named).map(parameter),
                );
                raise!(
                    TypeError,
                    "{}() got an unexpected keyword argument '{keyword}'{hint}",
                    name()
                )
            }
        }
    }
    others
        .into_iter()
        .for_each(|others| slots[usize::from(code.parameter_count()) - 1].set(others.into()));

    if !surplus.is_empty() && !code.flags.contains(CodeFlags::VAR_ARGS) {
        let (least, count) = (
            positional.saturating_sub(defaults.len()),
            args.positional().len(),
        );
        let takes = if least == positional {
            counted(least, "positional argument")
        } else {
            format!("from {least} to {positional} positional arguments")
        };
        let given = match (positional..named)
            .filter(|&index| !slots[index].peek().is_empty())
            .count()
        {
            0 => format!("{count} {}", if count == 1 { "was" } else { "were" }),
            keywords => format!(
                "{} (and {}) were",
                counted(count, "positional argument"),
                counted(keywords, "keyword-only argument")
            ),
        };
        raise!(TypeError, "{}() takes {takes} but {given} given", name());
    }
    let unfilled = |index: &usize| slots[*index].peek().is_empty();
    (0..positional)
        .rev()
        .zip(defaults.iter().rev())
        .filter(|(index, _)| unfilled(index))
        .for_each(|(index, value)| slots[index].set(value.clone()));
    if let Some(defaults) = function.keyword_defaults.get().downcast::<Dict>() {
        for index in (positional..named).filter(unfilled) {
            slots[index].set(
                defaults
                    .get_str(thread, Str::intern(parameter(index)))
                    .unwrap_or(Value::EMPTY),
            );
        }
    }
    if !(0..named).any(|index| unfilled(&index)) {
        return Ok(());
    }
    for (range, kind) in [
        (0..positional, "required positional argument"),
        (positional..named, "required keyword-only argument"),
    ] {
        let missing: Vec<_> = range
            .filter(unfilled)
            .map(|index| format!("'{}'", parameter(index)))
            .collect();
        let listed = match &missing[..] {
            [] => continue,
            [only] => only.clone(),
            [first, second] => format!("{first} and {second}"),
            [most @ .., last] => format!("{}, and {last}", most.join(", ")),
        };
        raise!(
            TypeError,
            "{}() missing {}: {listed}",
            name(),
            counted(missing.len(), kind)
        );
    }
    Ok(())
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
