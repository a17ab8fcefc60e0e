//! Turning values into text.

use crate::prelude::*;

/// Each level copies the text of those inside it, so the time grows with the square of this.
const MAX_REPR_DEPTH: usize = 20_000;

fn special_text(
    thread: &mut Thread,
    value: &Value,
    name: Name,
    args: &[Value],
) -> PyResult<Ref<Str>> {
    thread.check_stack()?;
    let text =
        protocol::call_special(thread, value, name, args)?.expect("`object` has these methods");
    text.to_ref().ok_or_else(|| {
        Exc::TypeError.error(format!(
            "{name} returned non-string (type {})",
            text.type_name()
        ))
    })
}

pub fn repr(thread: &mut Thread, value: &Value) -> PyResult<Ref<Str>> {
    match value.small_int() {
        Some(int) => Ok(Str::new(itoa::Buffer::new().format(int))),
        None if let Some(float) = value.exact_float() => {
            Ok(Str::new(crate::builtins::float_repr(float)))
        }
        None => special_text(thread, value, intern!("__repr__"), &[]),
    }
}

pub fn str(thread: &mut Thread, value: &Value) -> PyResult<Ref<Str>> {
    match value.exact::<Str>() {
        Some(text) => Ok(text.to_ref()),
        None if value.header().is_none() => repr(thread, value),
        None => special_text(thread, value, intern!("__str__"), &[]),
    }
}

pub fn ascii(thread: &mut Thread, value: &Value) -> PyResult<String> {
    let mut text = String::new();
    for character in repr(thread, value)?.code_points() {
        match character.to_ascii() {
            Some(byte) => text.push(byte.into()),
            None => text += &character.escaped().to_string(),
        }
    }
    Ok(text)
}

pub fn format(thread: &mut Thread, value: &Value, spec: &Obj<Str>) -> PyResult<Ref<Str>> {
    if spec.is_empty() && value.class().is_built_in {
        return str(thread, value);
    }
    let is_plain = value.small_int().is_some()
        || value.exact_float().is_some()
        || value.exact::<Str>().is_some();
    if is_plain {
        return crate::format::apply_spec(value, spec).map(Str::new);
    }
    special_text(thread, value, intern!("__format__"), &[spec.into()])
}

/// For messages about something that is nearly always a string.
pub fn plain_str(value: &Value) -> TextBuf {
    value
        .downcast::<Str>()
        .map_or_else(|| "?".into(), Into::into)
}

/// The name of a value's class, after that of its module unless that is `builtins` or `__main__`.
pub fn qualified_type_name(thread: &Thread, value: &Value) -> TextBuf {
    let name = value.class().full_name(thread);
    name.strip_prefix("__main__.").unwrap_or(&name).into()
}

pub fn join_reprs(thread: &mut Thread, items: &[Value]) -> PyResult<TextBuf> {
    let mut text = TextBuf::new();
    for item in items {
        text.push_text(if text.is_empty() { "" } else { ", " });
        match item.small_int() {
            Some(int) => text.push_text(itoa::Buffer::new().format(int)),
            None => text.push_text(&repr(thread, item)?),
        }
    }
    Ok(text)
}

/// A container's `repr`, which shows `...` where the container is inside itself.
pub fn container_repr(
    thread: &mut Thread,
    container: &Value,
    [open, close]: [&str; 2],
    contents: impl FnOnce(&mut Thread) -> PyResult<TextBuf>,
) -> PyResult<TextBuf> {
    if thread.in_repr.contains(&container.bits()) {
        return Ok(text!("{open}...{close}"));
    }
    if thread.in_repr.len() == MAX_REPR_DEPTH {
        raise!(
            RecursionError,
            "maximum recursion depth exceeded while getting the repr of an object"
        );
    }
    thread.in_repr.push(container.bits());
    let contents = contents(thread);
    thread.in_repr.pop();
    let contents = contents?;
    let mut text = TextBuf::with_capacity(open.len() + contents.len() + close.len());
    text.push_text(open);
    text.push_text(contents);
    text.push_text(close);
    Ok(text)
}

/// `os.fspath`.
pub fn fspath(thread: &mut Thread, path: &Value) -> PyResult {
    let is_name =
        |value: &Value| value.downcast::<Str>().is_some() || value.downcast::<Bytes>().is_some();
    match if is_name(path) {
        Some(path.clone())
    } else {
        protocol::call_special(thread, path, intern!("__fspath__"), &[])?
    } {
        Some(name) if is_name(&name) => Ok(name),
        Some(other) => raise!(
            TypeError,
            "expected {}.__fspath__() to return str or bytes, not {}",
            path.type_name(),
            other.type_name()
        ),
        None => raise!(
            TypeError,
            "expected str, bytes or os.PathLike object, not {}",
            path.type_name()
        ),
    }
}

pub fn os_path(thread: &mut Thread, path: &Value) -> PyResult<std::ffi::OsString> {
    let name = fspath(thread, path)?;
    match name.downcast::<Str>() {
        Some(text) => crate::codec::to_os(text),
        None => Ok(std::os::unix::ffi::OsStringExt::from_vec(
            as_bytes(thread, &name)?.into(),
        )),
    }
}
