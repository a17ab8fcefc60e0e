//! The warning for something that a program left to its finalizer to close.

use minipy_vm::import;
use minipy_vm::prelude::*;

/// A `ResourceWarning` is ignored by default, so `warnings` is not worth loading for one.
fn may_be_shown(thread: &mut Thread) -> bool {
    let options = import::sys_attribute(thread, intern!("warnoptions"));
    import::loaded(thread, intern!("warnings")).is_some()
        || options.is_some_and(|options| protocol::plain_truth(thread, &options) == Some(true))
}

/// The message is `remark` followed by the object's `repr`.
pub fn warn_unclosed(thread: &mut Thread, remark: &str, object: &Value) -> PyResult<()> {
    if !may_be_shown(thread) {
        return Ok(());
    }
    let message = text!("{remark} {}", protocol::repr(thread, object)?);
    let category = Exc::ResourceWarning.class().to_value();
    let stack_level = Value::from(1);
    import::call_in(
        thread,
        "warnings",
        "warn",
        &[message.into(), category, stack_level, object.clone()],
    )?;
    Ok(())
}
