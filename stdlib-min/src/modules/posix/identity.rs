//! The users and groups that the process acts as.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use rustix::process;

use crate::support::c_types::{GroupId, UserId, id_value};
use crate::support::path::{self, Encoded};
use crate::support::sequences::is_sequence;
use crate::syscall::{accounts, numeric};

pub struct Identity;

#[natives]
impl Identity {
    /// Return the real user id.
    fn getuid() -> Value {
        id_value(process::getuid().as_raw())
    }

    /// Return the effective user id.
    fn geteuid() -> Value {
        id_value(process::geteuid().as_raw())
    }

    /// Return the real group id.
    fn getgid() -> Value {
        id_value(process::getgid().as_raw())
    }

    /// Return the effective group id.
    fn getegid() -> Value {
        id_value(process::getegid().as_raw())
    }

    /// Set the user id.
    fn setuid(uid: UserId) -> PyResult<()> {
        numeric::setuid(uid.0)?;
        Ok(())
    }

    /// Set the effective user id.
    fn seteuid(euid: UserId) -> PyResult<()> {
        numeric::seteuid(euid.0)?;
        Ok(())
    }

    /// Set the real and effective user ids.
    fn setreuid(ruid: UserId, euid: UserId) -> PyResult<()> {
        numeric::setreuid(ruid.0, euid.0)?;
        Ok(())
    }

    /// Set the real, effective and saved user ids.
    fn setresuid(ruid: UserId, euid: UserId, suid: UserId) -> PyResult<()> {
        numeric::setresuid(ruid.0, euid.0, suid.0)?;
        Ok(())
    }

    /// Set the group id.
    fn setgid(gid: GroupId) -> PyResult<()> {
        numeric::setgid(gid.0)?;
        Ok(())
    }

    /// Set the effective group id.
    fn setegid(egid: GroupId) -> PyResult<()> {
        numeric::setegid(egid.0)?;
        Ok(())
    }

    /// Set the real and effective group ids.
    fn setregid(rgid: GroupId, egid: GroupId) -> PyResult<()> {
        numeric::setregid(rgid.0, egid.0)?;
        Ok(())
    }

    /// Set the real, effective and saved group ids.
    fn setresgid(rgid: GroupId, egid: GroupId, sgid: GroupId) -> PyResult<()> {
        numeric::setresgid(rgid.0, egid.0, sgid.0)?;
        Ok(())
    }

    /// Return the real, effective and saved user ids.
    fn getresuid() -> PyResult<(u32, u32, u32)> {
        Ok(accounts::user_ids()?)
    }

    /// Return the real, effective and saved group ids.
    fn getresgid() -> PyResult<(u32, u32, u32)> {
        Ok(accounts::group_ids()?)
    }

    /// Return the ids of the supplementary groups.
    fn getgroups() -> PyResult<Vec<Value>> {
        let groups = process::getgroups()?;
        Ok(groups
            .into_iter()
            .map(|group| id_value(group.as_raw()))
            .collect())
    }

    /// Set the ids of the supplementary groups.
    fn setgroups(thread: &mut Thread, groups: &Value) -> PyResult<()> {
        if !is_sequence(thread, groups) {
            raise!(TypeError, "setgroups argument must be a sequence");
        }
        let count = protocol::length(thread, groups)?;
        if count > accounts::MOST_GROUPS {
            raise!(ValueError, "too many groups");
        }

        let mut ids = Vec::new();
        for index in 0..count {
            let group = protocol::get_item(thread, groups, &index.into())?;
            if group.as_int().is_none() {
                raise!(TypeError, "groups must be integers");
            }
            ids.push(GroupId::from_arg(thread, &group, "setgroups")?.0);
        }
        Ok(accounts::set_groups(&ids)?)
    }

    /// Return the ids of the groups that a user is in, and of one more.
    fn getgrouplist(thread: &mut Thread, user: &Obj<Str>, group: GroupId) -> PyResult<Vec<Value>> {
        let user = Encoded::from_arg(thread, &user.to_value(), "getgrouplist")?.0;
        let groups = thread.blocking(|| accounts::groups_of(&user, group.0));
        Ok(groups.into_iter().map(id_value).collect())
    }

    /// Set the supplementary groups to those that a user is in, and one more.
    fn initgroups(username: Encoded, gid: GroupId) -> PyResult<()> {
        Ok(accounts::join_groups_of(&username.0, gid.0)?)
    }

    /// Return the name of the user who logged in to start this session.
    fn getlogin(thread: &Thread) -> PyResult {
        Ok(path::decode(&accounts::login_name(thread)?))
    }
}
