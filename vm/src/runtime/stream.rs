//! Writing to the streams in `sys`.

use crate::import;
use crate::prelude::*;

/// One of the attributes of `sys` that programs may replace.
pub fn current(thread: &mut Thread, name: Name) -> PyResult {
    import::sys_attribute(thread, name)
        .ok_or_else(|| Exc::RuntimeError.error(format!("lost sys.{name}")))
}

pub fn write(thread: &mut Thread, file: &Value, text: &Value) -> PyResult<()> {
    protocol::call_method(thread, file, intern!("write"), std::slice::from_ref(text)).map(drop)
}

/// Does nothing if the stream is missing or closed.
pub fn flush(thread: &mut Thread, name: Name) -> PyResult<()> {
    let Some(file) = import::sys_attribute(thread, name).filter(|file| !file.is_none()) else {
        return Ok(());
    };
    let is_closed = protocol::find_attr(thread, &file, intern!("closed"))
        .ok()
        .flatten()
        .is_some_and(|closed| closed.is(&Value::TRUE));
    if is_closed {
        Ok(())
    } else {
        protocol::call_method(thread, &file, intern!("flush"), &[]).map(drop)
    }
}
