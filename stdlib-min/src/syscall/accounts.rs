//! Users and groups.
//!
//! The C library answers a look-up in storage that the next one reuses. Each function that makes one
//! borrows the thread, as proof of the global lock, and copies the answer at once.

use std::ffi::CStr;

use minipy_vm::prelude::*;
use rustix::io::Result;

use super::{checked, copy_string, last_error, until_null};

/// The kernel's `NGROUPS_MAX`.
pub const MOST_GROUPS: usize = 65536;

pub struct User {
    pub name: Option<Vec<u8>>,
    pub password: Option<Vec<u8>>,
    pub id: u32,
    pub group: u32,
    pub full_name: Option<Vec<u8>>,
    pub home: Option<Vec<u8>>,
    pub shell: Option<Vec<u8>>,
}

impl User {
    /// # Safety
    /// The pointer is what a look-up has just given.
    unsafe fn copy(entry: *const libc::passwd) -> Option<Self> {
        // SAFETY: the caller's promise. Each pointer in an entry is a string or null.
        unsafe {
            let entry = entry.as_ref()?;
            Some(Self {
                name: copy_string(entry.pw_name),
                password: copy_string(entry.pw_passwd),
                id: entry.pw_uid,
                group: entry.pw_gid,
                full_name: copy_string(entry.pw_gecos),
                home: copy_string(entry.pw_dir),
                shell: copy_string(entry.pw_shell),
            })
        }
    }

    pub fn with_id(_thread: &Thread, id: u32) -> Option<Self> {
        // SAFETY: we hold the global lock.
        unsafe { Self::copy(libc::getpwuid(id)) }
    }

    pub fn named(_thread: &Thread, name: &CStr) -> Option<Self> {
        // SAFETY: we hold the global lock, and the name ends with a zero.
        unsafe { Self::copy(libc::getpwnam(name.as_ptr())) }
    }

    pub fn all(_thread: &Thread) -> Vec<Self> {
        // SAFETY: we hold the global lock.
        unsafe {
            libc::setpwent();
            let users = std::iter::from_fn(|| Self::copy(libc::getpwent())).collect();
            libc::endpwent();
            users
        }
    }
}

pub struct Group {
    pub name: Option<Vec<u8>>,
    pub password: Option<Vec<u8>>,
    pub id: u32,
    pub members: Vec<Vec<u8>>,
}

impl Group {
    /// # Safety
    /// The pointer is what a look-up has just given.
    unsafe fn copy(entry: *const libc::group) -> Option<Self> {
        // SAFETY: the caller's promise. An entry has strings, and an array of them that ends with null.
        unsafe {
            let entry = entry.as_ref()?;
            Some(Self {
                name: copy_string(entry.gr_name),
                password: copy_string(entry.gr_passwd),
                id: entry.gr_gid,
                members: until_null(entry.gr_mem)
                    .filter_map(|name| copy_string(name))
                    .collect(),
            })
        }
    }

    pub fn with_id(_thread: &Thread, id: u32) -> Option<Self> {
        // SAFETY: we hold the global lock.
        unsafe { Self::copy(libc::getgrgid(id)) }
    }

    pub fn named(_thread: &Thread, name: &CStr) -> Option<Self> {
        // SAFETY: we hold the global lock, and the name ends with a zero.
        unsafe { Self::copy(libc::getgrnam(name.as_ptr())) }
    }

    pub fn all(_thread: &Thread) -> Vec<Self> {
        // SAFETY: we hold the global lock.
        unsafe {
            libc::setgrent();
            let groups = std::iter::from_fn(|| Self::copy(libc::getgrent())).collect();
            libc::endgrent();
            groups
        }
    }
}

pub fn login_name(_thread: &Thread) -> Result<Vec<u8>> {
    // SAFETY: we hold the global lock, and the call gives a string or null.
    unsafe { copy_string(libc::getlogin()) }.ok_or_else(last_error)
}

/// The groups that list this user, and `also`.
pub fn groups_of(user: &CStr, also: u32) -> Vec<u32> {
    let mut groups = vec![0; 64];
    loop {
        let mut count = groups.len() as i32;
        // SAFETY: the name ends with a zero, and there is room for `count` groups.
        let found =
            unsafe { libc::getgrouplist(user.as_ptr(), also, groups.as_mut_ptr(), &mut count) };
        if found >= 0 {
            groups.truncate(count as usize);
            return groups;
        }
        groups.resize(2 * groups.len(), 0);
    }
}

/// Gives every thread the groups that list this user, and `also`.
pub fn join_groups_of(user: &CStr, also: u32) -> Result<()> {
    // SAFETY: the name ends with a zero.
    checked(unsafe { libc::initgroups(user.as_ptr(), also) }).map(drop)
}

/// Sets the supplementary groups of every thread.
pub fn set_groups(groups: &[u32]) -> Result<()> {
    // SAFETY: there are this many groups.
    checked(unsafe { libc::setgroups(groups.len(), groups.as_ptr()) }).map(drop)
}

/// The real, effective and saved user ids.
pub fn user_ids() -> Result<(u32, u32, u32)> {
    let mut ids = (0, 0, 0);
    // SAFETY: the call only fills in the ids.
    checked(unsafe { libc::getresuid(&mut ids.0, &mut ids.1, &mut ids.2) })?;
    Ok(ids)
}

/// The real, effective and saved group ids.
pub fn group_ids() -> Result<(u32, u32, u32)> {
    let mut ids = (0, 0, 0);
    // SAFETY: the call only fills in the ids.
    checked(unsafe { libc::getresgid(&mut ids.0, &mut ids.1, &mut ids.2) })?;
    Ok(ids)
}
