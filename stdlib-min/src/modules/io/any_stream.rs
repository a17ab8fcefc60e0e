//! What can be asked of any stream, whether it is native or written in Python.

use minipy_vm::prelude::*;

use super::errors::{call_uninterrupted, closed_file, unsupported};

/// Calls a method that takes no arguments.
pub fn invoke(thread: &mut Thread, stream: &Value, method: Name) -> PyResult {
    protocol::call_method(thread, stream, method, &[])
}

/// Calls a method that answers yes or no.
pub fn ask(thread: &mut Thread, stream: &Value, question: Name) -> PyResult<bool> {
    let answer = invoke(thread, stream, question)?;
    protocol::truth(thread, &answer)
}

/// Refuses a stream that is not `readable`, `writable` or `seekable`.
pub fn require(thread: &mut Thread, stream: &Value, ability: Name) -> PyResult<()> {
    if !invoke(thread, stream, ability)?.is(&Value::TRUE) {
        return Err(unsupported(&format!("File or stream is not {ability}.")));
    }
    Ok(())
}

pub fn is_closed(thread: &mut Thread, stream: &Value) -> PyResult<bool> {
    let closed = protocol::get_attr(thread, stream, intern!("closed"))?;
    protocol::truth(thread, &closed)
}

/// A stream with no `closed` attribute counts as open.
pub fn check_open(thread: &mut Thread, stream: &Value) -> PyResult<()> {
    if let Some(closed) = protocol::find_attr(thread, stream, intern!("closed"))?
        && protocol::truth(thread, &closed)?
    {
        return Err(closed_file());
    }
    Ok(())
}

/// The stream's payload, if calling that directly is the same as calling this method by name.
#[inline]
pub fn unless_overridden<'a, T: Payload>(
    thread: &Thread,
    stream: &'a Value,
    method: Name,
) -> Option<&'a Obj<T>> {
    let native = stream.downcast()?;
    let is_own = stream.class().is_built_in && stream.own_attribute(thread, method).is_none();
    is_own.then_some(native)
}

/// Whether the stream is being closed by its finalizer, and not by the program.
pub fn is_abandoned(thread: &Thread, stream: &Value) -> bool {
    let mark = stream.own_attribute(thread, intern!("_finalizing"));
    mark.is_some_and(|mark| mark.is(&Value::TRUE))
}

/// Has the file under `inner` warn that the program never closed `outermost`.
pub fn warn_unclosed(thread: &mut Thread, inner: &Value, outermost: &Value) {
    // A stream that has no file under it lacks the method.
    let args = std::slice::from_ref(outermost);
    protocol::call_method(thread, inner, intern!("_dealloc_warn"), args).ok();
}

/// The outcome of two steps that were both taken. If both failed, the second error is raised.
pub fn both<T>(first: PyResult<T>, second: PyResult) -> PyResult {
    match second {
        Ok(value) => first.map(|_| value),
        Err(error) => Err(error.after(first)),
    }
}

/// ` name=…` for a `repr`, or nothing if the stream has no such attribute or has been detached.
pub fn labelled(thread: &mut Thread, stream: &Value, attribute: Name) -> PyResult<TextBuf> {
    let value = match protocol::find_attr(thread, stream, attribute) {
        Ok(Some(value)) => value,
        Err(error) if !error.is(Exc::ValueError) => return Err(error),
        _ => return Ok(TextBuf::new()),
    };

    let mut is_outermost = false;
    let shown = protocol::container_repr(thread, stream, ["", ""], |thread| {
        is_outermost = true;
        Ok(text!("{}", protocol::repr(thread, &value)?))
    })?;
    if !is_outermost {
        let kind = stream.type_name();
        raise!(RuntimeError, "reentrant call inside {kind}.__repr__");
    }
    Ok(text!(" {attribute}={shown}"))
}

/// The size of the argument of `readinto`.
pub fn room_in(thread: &mut Thread, target: &Value) -> PyResult<usize> {
    with_writable(thread, target, |room| room.len()).map_err(|error| {
        if !error.is(Exc::TypeError) {
            return error;
        }
        let kind = target.type_name();
        Exc::TypeError.error(text!(
            "readinto() argument must be read-write bytes-like object, not {kind}"
        ))
    })
}

/// Copies as much of `data` as fits to the start of `target`, and tells how much that is.
pub fn copy_into(thread: &mut Thread, target: &Value, data: &[u8]) -> PyResult<usize> {
    with_writable(thread, target, |room| {
        let count = room.len().min(data.len());
        room[..count].copy_from_slice(&data[..count]);
        count
    })
}

/// Appends to `bytes`, or raises `MemoryError`.
#[inline]
pub fn append(bytes: &mut Vec<u8>, more: &[u8]) -> PyResult<()> {
    bytes.try_reserve(more.len())?;
    bytes.extend_from_slice(more);
    Ok(())
}

/// Calls `read` until the stream has no more. Gives `None` if the first call would block.
pub fn read_until_end(
    thread: &mut Thread,
    stream: &Value,
    args: &[Value],
) -> PyResult<Option<Vec<u8>>> {
    let mut all = Vec::new();
    loop {
        let part = call_uninterrupted(thread, stream, intern!("read"), args)?;
        if part.is_none() {
            return Ok(Some(all).filter(|all| !all.is_empty()));
        }
        let Some(part) = part.downcast::<Bytes>() else {
            raise!(TypeError, "read() should return bytes")
        };
        if part.0.is_empty() {
            return Ok(Some(all));
        }
        append(&mut all, &part.0)?;
    }
}
