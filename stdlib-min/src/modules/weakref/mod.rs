//! `_weak_references`: the native half of `_weakref`.

use minipy_vm::heap::WeakRef;
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_weak_references")
        .functions(WeakTables::NATIVES)
        .classes([WeakRef::class()])
}

struct WeakTables;

#[natives]
impl WeakTables {
    /// Delete the key if its value is a dead reference.
    // It is native so that no other thread can put a live one there between the test and the deletion.
    fn _remove_dead_weakref(thread: &mut Thread, table: &Dict, key: &Value) -> PyResult<()> {
        let Some(value) = table.get(thread, key)? else {
            return Ok(());
        };
        let Some(reference) = value.downcast::<WeakRef>() else {
            raise!(TypeError, "not a weakref")
        };
        if reference.target().is_none() {
            table.remove(thread, key)?;
        }
        Ok(())
    }
}
