//! Turning values into text.

use crate::prelude::*;

/// Each level copies the text of those inside it, so the time grows with the square of this.
const MAX_REPR_DEPTH: usize = 20_000;

fn special_text(thread: &mut Thread, value: &Value, name: Name, args: &[Value]) -> PyResult<Ref<Str>> {
    thread.check_stack()?;
    let text = ops::call_special(thread, value, name, args)?.expect("`object` has these methods");
    text.to_ref().ok_or_else(|| Exc::TypeError.error(format!("{name} returned non-string (type {})", text.type_name())))
}

pub fn repr(thread: &mut Thread, value: &Value) -> PyResult<Ref<Str>> {
    match value.small_int() {
        Some(int) => Ok(Str::new(itoa::Buffer::new().format(int))),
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
    Ok(repr(thread, value)?.chars().map(|c| if c.is_ascii() { c.to_string() } else { escape(c) }).collect())
}

pub(crate) fn escape(character: char) -> String {
    match code_point(character) {
        point @ ..0x100 => format!("\\x{point:02x}"),
        point @ ..0x10000 => format!("\\u{point:04x}"),
        point => format!("\\U{point:08x}"),
    }
}

pub fn format(thread: &mut Thread, value: &Value, spec: &Obj<Str>) -> PyResult<Ref<Str>> {
    let is_plain = spec.is_empty() && value.class().is_built_in;
    if is_plain { str(thread, value) } else { special_text(thread, value, intern!("__format__"), &[spec.into()]) }
}

/// For messages about something that is nearly always a string.
pub fn plain_str(value: &Value) -> String {
    value.downcast::<Str>().map_or_else(|| "?".into(), ToString::to_string)
}

pub fn join_reprs(thread: &mut Thread, items: &[Value]) -> PyResult<String> {
    let mut text = String::new();
    for item in items {
        text.push_str(if text.is_empty() { "" } else { ", " });
        text.push_str(&repr(thread, item)?);
    }
    Ok(text)
}

/// A container's `repr`, which shows `...` where the container is inside itself.
pub fn container_repr(
    thread: &mut Thread,
    container: &Value,
    [open, close]: [&str; 2],
    contents: impl FnOnce(&mut Thread) -> PyResult<String>,
) -> PyResult<String> {
    if thread.in_repr.contains(&container.bits()) {
        return Ok(format!("{open}...{close}"));
    }
    if thread.in_repr.len() == MAX_REPR_DEPTH {
        raise!(RecursionError, "maximum recursion depth exceeded while getting the repr of an object");
    }
    thread.in_repr.push(container.bits());
    let contents = contents(thread);
    thread.in_repr.pop();
    Ok(format!("{open}{}{close}", contents?))
}

/// `os.fspath`.
pub fn fspath(thread: &mut Thread, path: &Value) -> PyResult {
    let is_name = |value: &Value| value.downcast::<Str>().is_some() || value.downcast::<Bytes>().is_some();
    match if is_name(path) { Some(path.clone()) } else { ops::call_special(thread, path, intern!("__fspath__"), &[])? }
    {
        Some(name) if is_name(&name) => Ok(name),
        Some(other) => raise!(
            TypeError,
            "expected {}.__fspath__() to return str or bytes, not {}",
            path.type_name(),
            other.type_name()
        ),
        None => raise!(TypeError, "expected str, bytes or os.PathLike object, not {}", path.type_name()),
    }
}

pub fn os_path(thread: &mut Thread, path: &Value) -> PyResult<std::ffi::OsString> {
    let name = fspath(thread, path)?;
    match name.downcast::<Str>() {
        Some(text) => crate::codec::to_os(text),
        None => Ok(std::os::unix::ffi::OsStringExt::from_vec(as_bytes(thread, &name)?.into())),
    }
}
