//! Turning values into text.

use super::prelude::*;

/// Each level copies the text of those inside it, so the time grows with the square of this.
const MAX_TEXT_DEPTH: usize = 20_000;

/// Calls `__repr__`, `__str__` or `__format__`.
fn special_text(
    thread: &mut Thread,
    value: &Value,
    name: Name,
    args: &[Value],
) -> PyResult<Ref<Str>> {
    if thread.text_depth == MAX_TEXT_DEPTH {
        raise!(
            RecursionError,
            "maximum recursion depth exceeded while getting the repr of an object"
        );
    }
    thread.text_depth += 1;
    let text = protocol::call_special(thread, value, name, args);
    thread.text_depth -= 1;

    let text = text?.expect("`object` has these methods");
    match text.to_ref() {
        Some(text) => Ok(text),
        None if args.is_empty() => {
            let class = text.type_name();
            raise!(TypeError, "{name} returned non-string (type {class})")
        }
        None => raise!(
            TypeError,
            "{name} must return a str, not {}",
            text.type_name()
        ),
    }
}

pub fn repr(thread: &mut Thread, value: &Value) -> PyResult<Ref<Str>> {
    if let Some(int) = value.small_int() {
        return Ok(Str::new(itoa::Buffer::new().format(int)));
    }
    if let Some(float) = value.exact_float() {
        return Ok(format::with_float_repr(float, |text| Str::new(text)));
    }
    if let Some(text) = value.exact::<Str>() {
        return text.__repr__().map(Str::new);
    }
    if let Some(name) = singleton_name(value) {
        return Ok(name.to_ref());
    }
    special_text(thread, value, intern!("__repr__"), &[])
}

#[inline]
fn singleton_name(value: &Value) -> Option<Name<'static>> {
    match value.as_bool() {
        Some(true) => Some(intern!("True")),
        Some(false) => Some(intern!("False")),
        None => value.is_none().then(|| intern!("None")),
    }
}

pub fn str(thread: &mut Thread, value: &Value) -> PyResult<Ref<Str>> {
    match value.exact::<Str>() {
        Some(text) => Ok(text.to_ref()),
        None if shapes::is_scalar(value.shape_id()) => repr(thread, value),
        None => special_text(thread, value, intern!("__str__"), &[]),
    }
}

pub fn ascii(thread: &mut Thread, value: &Value) -> PyResult<Ref<Str>> {
    let shown = repr(thread, value)?;
    if shown.is_ascii() {
        return Ok(shown);
    }
    let mut text = TextBuf::with_capacity(2 * shown.len());
    for character in shown.code_points() {
        if character.is_ascii() {
            text.push(character);
        } else {
            text.push_ascii(character.escape());
        }
    }
    Ok(Str::new(text))
}

pub fn format(thread: &mut Thread, value: &Value, spec: &Obj<Str>) -> PyResult<Ref<Str>> {
    if spec.is_empty() && shapes::is_scalar(value.shape_id()) {
        return str(thread, value);
    }
    if value.small_int().is_some() || value.exact_float().is_some() || value.is_exactly::<Str>() {
        return format::apply_spec_plainly(value, spec);
    }
    special_text(thread, value, intern!("__format__"), &[spec.into()])
}

/// For messages about something that is nearly always a string.
pub fn plain_str(value: &Value) -> TextBuf {
    match value.downcast::<Str>() {
        Some(text) => text.into(),
        None => "?".into(),
    }
}

/// The name of a value's class, as [`Class::name_for_message`] gives it.
pub fn qualified_type_name(thread: &Thread, value: &Value) -> TextBuf {
    value.class().name_for_message(thread)
}

/// Appends the value's `repr`.
#[inline]
pub fn push_repr(thread: &mut Thread, text: &mut TextBuf, value: &Value) -> PyResult<()> {
    match value.small_int() {
        Some(int) => text.push_text(itoa::Buffer::new().format(int)),
        None if let Some(float) = value.exact_float() => format::push_float_repr(text, float),
        None if let Some(string) = value.exact::<Str>() => string.push_literal(text)?,
        None => {
            let shown = repr(thread, value)?;
            text.try_reserve(shown.len())?;
            text.push_text(shown);
        }
    }
    Ok(())
}

/// The items' `repr`s, with a comma between each two.
pub fn join_reprs(thread: &mut Thread, items: &[Value]) -> PyResult<TextBuf> {
    let mut text = TextBuf::with_capacity(64);
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            text.push_text(", ");
        }
        push_repr(thread, &mut text, item)?;
    }
    Ok(text)
}

/// Runs `describe`, unless it is already running for this container further up.
pub fn unless_inside_itself<R>(
    thread: &mut Thread,
    container: &Value,
    describe: impl FnOnce(&mut Thread) -> PyResult<R>,
) -> PyResult<Option<R>> {
    if thread.in_repr.contains(&container.bits()) {
        return Ok(None);
    }
    thread.in_repr.push(container.bits());
    let description = describe(thread);
    thread.in_repr.pop();
    description.map(Some)
}

/// A container's `repr`, which shows `...` where the container is inside itself.
pub fn container_repr(
    thread: &mut Thread,
    container: &Value,
    [open, close]: [&str; 2],
    contents: impl FnOnce(&mut Thread) -> PyResult<TextBuf>,
) -> PyResult<TextBuf> {
    let contents = unless_inside_itself(thread, container, contents)?;
    let contents = contents.unwrap_or_else(|| "...".into());
    let mut text = TextBuf::with_capacity(open.len() + contents.len() + close.len());
    text.push_text(open);
    text.push_text(contents);
    text.push_text(close);
    Ok(text)
}
