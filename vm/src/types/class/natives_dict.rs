//! The dict of a built-in class, which is made from its natives when it is first needed.

#![forbid(unsafe_code)]

use crate::prelude::*;
use crate::runtime::ClassRef;
use crate::types::iterator::IteratorMethods;
use crate::{NativeDef, Role};

pub(crate) fn built_in_dict(class: ClassRef) -> Ref<Dict> {
    let mut table = DictTable::default();
    table.set_str(intern!("__doc__"), docstring_of(class).into());
    if class.has_dict && !class.bases()[0].has_dict {
        table.set_str(intern!("__dict__"), GetSet::instance_dict(class));
    }
    add_natives(&mut table, class);
    add_members(&mut table, class);
    if !class.fields.is_empty() {
        Record::describe(class, &mut table);
    }
    if !class.layout.hashable || compares_without_hashing(class) {
        table.set_str(intern!("__hash__"), Value::NONE);
    }
    Dict::from_table(table)
}

/// A built-in class's own `__init__` and `__new__`, which speak for it.
fn constructors(class: &Class) -> impl Iterator<Item = &'static NativeDef> {
    let own = |name| {
        class
            .natives
            .iter()
            .copied()
            .flatten()
            .find(|def| def.name == name)
    };
    [own("__init__"), own("__new__")].into_iter().flatten()
}

pub(super) fn docstring_of(class: &Class) -> Option<&'static str> {
    constructors(class)
        .map(|def| def.doc)
        .find(|doc| !doc.is_empty())
}

pub(super) fn signature_of(class: &Class) -> Option<String> {
    // `object` accepts arguments only on behalf of its subclasses.
    if class.bases().is_empty() {
        return Some("()".into());
    }
    let constructor = constructors(class).find(|def| !def.takes_anything())?;
    Some(format!("({})", constructor.later_parameters()))
}

/// Whether it adds `__eq__` alone to `object`, which makes it unhashable as it would a script's class.
fn compares_without_hashing(class: ClassRef) -> bool {
    let natives = || class.natives.iter().copied().flatten();
    let defines = |name| natives().any(|def| def.name == name);
    std::ptr::eq(class.layout, Object::native()) && defines("__eq__") && !defines("__hash__")
}

fn add_natives(table: &mut DictTable, class: ClassRef) {
    let stepping = class.next.map_or(&[][..], |_| IteratorMethods::NATIVES);
    let natives = stepping
        .iter()
        .chain(class.natives.iter().copied().flatten());
    for def in natives.clone() {
        let is_its_setter =
            |other: &&NativeDef| other.role == Role::Setter && other.name == def.name;
        let attribute = match def.role {
            Role::Setter => continue,
            Role::Getter => GetSet::new(class, def, natives.clone().find(is_its_setter)),
            Role::ClassMethod => ClassMethod::of_native(Native::method(def, class)).into(),
            Role::Plain | Role::Static => Native::method(def, class).into(),
        };
        table.set_str(Str::intern(def.name), attribute);
    }
}

/// A word without a name is behind a getter.
fn add_members(table: &mut DictTable, owner: ClassRef) {
    let first = owner.slot_count - owner.members.len();
    for (index, name) in (first..).zip(owner.members) {
        if !name.is_empty() {
            let name = Str::intern(*name);
            let member = Member {
                owner: owner.to_ref(),
                name: name.to_owned(),
                index,
            };
            table.set_str(name, Ref::new(member).into());
        }
    }
}
