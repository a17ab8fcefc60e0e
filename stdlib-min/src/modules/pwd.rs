//! `pwd`: the user accounts.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::support::c_types::{UserId, id_value};
use crate::support::path::{self, Encoded};
use crate::support::record_class::record_class;
use crate::syscall::accounts::User;

record_class! { fn struct_passwd = "pwd.struct_passwd" [pw_name pw_passwd pw_uid pw_gid pw_gecos pw_dir pw_shell] }

pub fn module() -> Namespace {
    Namespace::new("pwd")
        .functions(Users::NATIVES)
        .classes([struct_passwd()])
}

fn user_value(user: User) -> Value {
    let text = |field: Option<Vec<u8>>| Value::from(field.as_deref().map(path::decode));
    let fields = [
        text(user.name),
        text(user.password),
        id_value(user.id),
        id_value(user.group),
        text(user.full_name),
        text(user.home),
        text(user.shell),
    ];
    Record::of(struct_passwd(), fields)
}

struct Users;

#[natives]
impl Users {
    /// Return the account that has this id, or raise KeyError.
    fn getpwuid(thread: &mut Thread, uid: &Value) -> PyResult {
        let id = match UserId::from_arg(thread, uid, "getpwuid") {
            Err(error) if error.is(Exc::OverflowError) => {
                raise!(KeyError, "getpwuid(): uid not found")
            }
            id => id?.0,
        };
        match User::with_id(thread, id) {
            Some(user) => Ok(user_value(user)),
            None => raise!(
                KeyError,
                "getpwuid(): uid not found: {}",
                protocol::plain_str(&id_value(id))
            ),
        }
    }

    /// Return the account that has this name, or raise KeyError.
    fn getpwnam(thread: &mut Thread, name: &Obj<Str>) -> PyResult {
        let name = name.to_value();
        let encoded = Encoded::from_arg(thread, &name, "getpwnam")?;
        match User::named(thread, &encoded.0) {
            Some(user) => Ok(user_value(user)),
            None => raise!(
                KeyError,
                "getpwnam(): name not found: {}",
                protocol::repr(thread, &name)?
            ),
        }
    }

    /// Return all the accounts.
    fn getpwall(thread: &Thread) -> Vec<Value> {
        User::all(thread).into_iter().map(user_value).collect()
    }
}
