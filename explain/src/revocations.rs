//! The changes that have made compiled code invalid.

use std::collections::BTreeMap;

use minipy_vm::prelude::*;
use minipy_vm::runtime::assumption::Change;

use crate::places::Place;

/// How many traces each change has cost, by its description and its instruction.
pub type Revocations = BTreeMap<(String, Option<Place>), u32>;

pub fn describe(change: Change) -> String {
    let text = |name: &Value| {
        name.downcast::<Str>()
            .map_or("?".into(), |name| name.to_string())
    };
    match change {
        Change::Reassigned(name) => format!("`{}` is given another value", text(name)),
        Change::AddedOrRemoved(name) => format!("`{}` is added or removed", text(name)),
        Change::Growth => "a module or a class gains names".into(),
        Change::Class => "a class or the layout of its instances changes".into(),
        Change::ClassAssigned => "`__class__` is assigned".into(),
        Change::Code => "`__code__` is assigned".into(),
        Change::Namespace => "code is run with other globals".into(),
        Change::Descriptor => "a property or a method wrapper is initialized again".into(),
        Change::Death => "a class, a function or a namespace is freed".into(),
        Change::FirstFinalizer => "the program gets its first finalizer".into(),
        Change::ListStorage => "lists of floats change their storage".into(),
    }
}
