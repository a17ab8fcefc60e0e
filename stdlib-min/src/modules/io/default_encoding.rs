//! The `EncodingWarning` that `-X warn_default_encoding` asks for.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use minipy_vm::import;
use minipy_vm::prelude::*;

static IS_WANTED: AtomicBool = AtomicBool::new(false);

pub fn set_warning(is_wanted: bool) {
    IS_WANTED.store(is_wanted, Relaxed);
}

/// Warns that the caller `stack_level` frames up has named no encoding.
pub fn warn(thread: &mut Thread, stack_level: i32) -> PyResult<()> {
    if IS_WANTED.load(Relaxed) {
        let message = "'encoding' argument not specified";
        let args = [
            message.into(),
            Exc::EncodingWarning.class().into(),
            stack_level.into(),
        ];
        import::call_in(thread, "_warnings", "warn", &args)?;
    }
    Ok(())
}
