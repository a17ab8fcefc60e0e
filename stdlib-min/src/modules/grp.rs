//! `grp`: the groups of users.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::support::c_types::{GroupId, id_value};
use crate::support::path::{self, Encoded};
use crate::support::record_class::record_class;
use crate::syscall::accounts::Group;

record_class! { fn struct_group = "grp.struct_group" [gr_name gr_passwd gr_gid gr_mem] }

pub fn module() -> Namespace {
    Namespace::new("grp")
        .functions(Groups::NATIVES)
        .classes([struct_group()])
}

fn group_value(group: Group) -> Value {
    let members: Vec<_> = group
        .members
        .iter()
        .map(|name| path::decode(name))
        .collect();
    let fields = [
        group.name.as_deref().map(path::decode).into(),
        group.password.as_deref().map(path::decode).into(),
        id_value(group.id),
        members.into(),
    ];
    Record::of(struct_group(), fields)
}

struct Groups;

#[natives]
impl Groups {
    /// Return the group that has this id, or raise KeyError.
    #[named]
    fn getgrgid(thread: &Thread, id: GroupId) -> PyResult {
        match Group::with_id(thread, id.0) {
            Some(group) => Ok(group_value(group)),
            None => raise!(
                KeyError,
                "getgrgid(): gid not found: {}",
                protocol::plain_str(&id_value(id.0))
            ),
        }
    }

    /// Return the group that has this name, or raise KeyError.
    #[named]
    fn getgrnam(thread: &mut Thread, name: &Obj<Str>) -> PyResult {
        let name = name.to_value();
        let encoded = Encoded::from_arg(thread, &name, "getgrnam")?;
        match Group::named(thread, &encoded.0) {
            Some(group) => Ok(group_value(group)),
            None => raise!(
                KeyError,
                "getgrnam(): name not found: {}",
                protocol::repr(thread, &name)?
            ),
        }
    }

    /// Return all the groups.
    fn getgrall(thread: &Thread) -> Vec<Value> {
        Group::all(thread).into_iter().map(group_value).collect()
    }
}
