//! Writing to the streams in `sys`.

use super::{PyResult, Thread};
use crate::heap::Value;
use crate::seams::library::import;
use crate::seams::operations::{call_method, get_attr};
use crate::seams::representations::Name;
use crate::{intern, raise};

/// One of the attributes of `sys` that programs may replace.
pub fn current(thread: &mut Thread, name: Name) -> PyResult {
    let Some(value) = import::sys_attribute(thread, name) else {
        raise!(RuntimeError, "lost sys.{name}")
    };
    Ok(value)
}

pub fn write(thread: &mut Thread, file: &Value, text: &Value) -> PyResult<()> {
    call_method(thread, file, intern!("write"), std::slice::from_ref(text))?;
    Ok(())
}

/// Does nothing if the stream is missing or closed.
pub fn flush(thread: &mut Thread, name: Name) -> PyResult<()> {
    let file = Value::from(import::sys_attribute(thread, name));
    let closed = get_attr(thread, &file, intern!("closed"));
    if !file.is_none() && !closed.is_ok_and(|closed| closed.is(&Value::TRUE)) {
        call_method(thread, &file, intern!("flush"), &[])?;
    }
    Ok(())
}
