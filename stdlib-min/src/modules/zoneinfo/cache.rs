//! One object for each name. A weak dictionary finds those that are alive, and the latest few are kept so.

use minipy_vm::import;
use minipy_vm::prelude::*;

use super::{Source, ZoneInfo};
use crate::support::library::Kept;

const KEPT_ALIVE: usize = 8;

fn new_weak_cache(thread: &mut Thread) -> PyResult {
    import::call_in(thread, "weakref", "WeakValueDictionary", &[])
}

pub fn add_to_subclass(thread: &mut Thread, class: &Value) -> PyResult<()> {
    let cache = new_weak_cache(thread)?;
    protocol::set_attr(thread, class, intern!("_weak_cache"), Some(cache))
}

fn weak_cache(thread: &mut Thread, class: &Subclass<ZoneInfo>) -> PyResult {
    static OWN: Kept = Kept::new();
    match class.is_exact() {
        true => OWN.get_or_make(thread, new_weak_cache),
        false => protocol::get_attr(thread, &class.0.view(), intern!("_weak_cache")),
    }
}

/// In order of last use. A subclass has none.
fn latest(class: &Subclass<ZoneInfo>) -> Option<&'static Obj<Dict>> {
    static LATEST: Kept = Kept::new();
    let latest = LATEST.get_or_init(|| Dict::new().into());
    latest.downcast().filter(|_| class.is_exact())
}

pub fn get_or_load(thread: &mut Thread, class: &Subclass<ZoneInfo>, key: &Value) -> PyResult {
    if let Some(latest) = latest(class)
        && let Some(zone) = latest.move_to_end(thread, key, true)?
    {
        return Ok(zone);
    }

    thread.leave_leaf()?;
    let cache = weak_cache(thread, class)?;
    let mut zone =
        protocol::call_method(thread, &cache, intern!("get"), &[key.clone(), Value::NONE])?;
    if zone.is_none() {
        let loaded = ZoneInfo::find(thread, class, key, Source::Cache)?.into();
        // Another thread may have been quicker.
        zone = protocol::call_method(
            thread,
            &cache,
            intern!("setdefault"),
            &[key.clone(), loaded],
        )?;
    }
    if !zone.is_instance(class.0) {
        let (found, owner) = (zone.type_name(), class.0.name());
        let key = protocol::repr(thread, key)?;
        raise!(
            RuntimeError,
            "Unexpected instance of {found} in {owner} weak cache for key {key}"
        );
    }

    if let Some(latest) = latest(class) {
        latest.set(thread, key, zone.clone())?;
        if latest.length(thread) > KEPT_ALIVE {
            latest.remove_first(thread);
        }
    }
    Ok(zone)
}

pub fn forget(
    thread: &mut Thread,
    class: &Subclass<ZoneInfo>,
    keys: Option<&Value>,
) -> PyResult<()> {
    let cache = weak_cache(thread, class)?;
    let Some(keys) = keys else {
        protocol::call_method(thread, &cache, intern!("clear"), &[])?;
        if let Some(latest) = latest(class) {
            latest.clear(thread);
        }
        return Ok(());
    };

    let keys = protocol::iter(thread, keys)?;
    while let Some(key) = protocol::next(thread, &keys)? {
        if let Some(latest) = latest(class) {
            latest.remove(thread, &key)?;
        }
        protocol::call_method(thread, &cache, intern!("pop"), &[key, Value::NONE])?;
    }
    Ok(())
}
