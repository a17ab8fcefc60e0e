//! Audit hooks (PEP 578). Until one is added, an event costs one test.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::call;
use crate::heap::{Late, Value, note_permanent};
use crate::runtime::{PyResult, Thread};
use crate::seams::representations::Tuple;

/// None is ever removed.
static HOOKS: Late<Vec<Value>> = Late::new();
static HAS_HOOKS: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn is_audited() -> bool {
    HAS_HOOKS.load(Relaxed)
}

pub fn add_audit_hook(hook: &Value) {
    note_permanent(hook);
    HOOKS.borrow_mut().push(hook.clone());
    HAS_HOOKS.store(true, Relaxed);
}

/// An exception from a hook stops the operation.
#[cold]
pub fn tell_audit_hooks(thread: &mut Thread, event: Value, args: &[Value]) -> PyResult<()> {
    thread.leave_leaf()?;
    let arguments = [event, Tuple::new(args.iter().cloned()).into()];
    let hooks = HOOKS.borrow().clone();
    for hook in hooks {
        call(thread, &hook, &arguments)?;
    }
    Ok(())
}

/// Raises an event, and returns any error. The arguments are evaluated only if there is a hook.
#[macro_export]
macro_rules! audit {
    ($thread:expr, $event:expr $(, $argument:expr)* $(,)?) => {
        if $crate::protocol::is_audited() {
            let args = [$($crate::Value::from($argument)),*];
            $crate::protocol::tell_audit_hooks($thread, $event.into(), &args)?;
        }
    };
}
