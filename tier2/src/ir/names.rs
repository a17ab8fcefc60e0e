//! Names for what an immediate gives only by number: helpers, attributes, and the shapes of classes.
//!
//! Only listings need them, so none is kept until something says that it will want one.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

pub(crate) use super::op::Meaning;

static NAMES: OnceLock<Mutex<BTreeMap<(Meaning, i64), String>>> = OnceLock::new();

pub(crate) fn keep_from_now_on() {
    NAMES.get_or_init(Mutex::default);
}

pub(crate) fn remember(meaning: Meaning, number: i64, name: impl FnOnce() -> String) {
    let Some(names) = NAMES.get() else {
        return;
    };
    let mut names = names.lock().unwrap_or_else(PoisonError::into_inner);
    names.entry((meaning, number)).or_insert_with(|| {
        // A listing must stay one word to an immediate, whatever a program calls its attributes.
        name().replace(|c: char| !c.is_alphanumeric() && c != ':', "_")
    });
}

pub(super) fn recall(meaning: Meaning, number: i64) -> Option<String> {
    let names = NAMES.get()?.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(&(meaning, number)).cloned()
}

/// A number for a name, which is the same in every run. This is FNV-1a.
pub(super) fn hash(name: &[u8]) -> u32 {
    const BASIS: u32 = 0x811C_9DC5;
    const PRIME: u32 = 0x0100_0193;

    name.iter().fold(BASIS, |hash, &byte| {
        (hash ^ u32::from(byte)).wrapping_mul(PRIME)
    })
}
