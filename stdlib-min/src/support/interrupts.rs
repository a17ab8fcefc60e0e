//! Keeping long native loops interruptible.

use minipy_vm::prelude::*;
use minipy_vm::runtime::poll;

/// Lets signal handlers, finalizers and other threads run, if any is waiting.
#[inline]
pub fn allow(thread: &mut Thread) -> PyResult<()> {
    if poll::is_pending() {
        poll::service(thread)?;
    }
    Ok(())
}
