//! Changing a file's mode, owner, times and length.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use rustix::fs::{self, Gid, Mode, Timespec, Timestamps, UTIME_NOW, Uid};
use rustix::io::Errno;

use super::status::link_flags;
use crate::support::c_types::{GroupId, NO_ID, UserId};
use crate::support::path::{Folder, Path, Place, Target, audited};
use crate::support::seconds::{Timestamp, out_of_range};
use crate::syscall::{self, Fd, files};

pub struct Metadata;

#[natives]
impl Metadata {
    /// Set the permissions of a file.
    #[named]
    fn chmod(
        thread: &mut Thread,
        path: Target,
        mode: i32,
        #[keyword] dir_fd: Maybe<Folder>,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult<()> {
        audit!(thread, "os.chmod", &path, mode, audited(dir_fd));
        let folder = Folder::or_current(dir_fd);
        let mode = mode as u32;
        let flags = link_flags(follow_symlinks);
        let place = path.place();
        let outcome = syscall::try_call(thread, || match place {
            Place::Named(name) => files::chmodat(folder, name, mode, flags),
            Place::Open(fd) => fs::fchmod(fd, Mode::from_bits_retain(mode)),
        })?;

        // Linux has no permissions for symbolic links.
        if outcome == Err(Errno::OPNOTSUPP) && !flags.is_empty() {
            if dir_fd.is_some() {
                raise!(
                    ValueError,
                    "chmod: cannot use dir_fd and follow_symlinks together"
                );
            }
            raise!(
                NotImplementedError,
                "chmod: follow_symlinks unavailable on this platform"
            );
        }
        outcome.map_err(|error| path.blame(error))
    }

    /// Set the permissions of an open file.
    #[named]
    fn fchmod(thread: &mut Thread, fd: Fd, mode: i32) -> PyResult<()> {
        audit!(thread, "os.chmod", fd, mode, audited(None));
        syscall::call(thread, || {
            fs::fchmod(fd, Mode::from_bits_retain(mode as u32))
        })
    }

    /// Set the owner and the group of a file. An id of -1 leaves that one alone.
    #[named]
    #[defaults = "follow_symlinks=True"]
    fn chown(
        thread: &mut Thread,
        path: Target,
        uid: UserId,
        gid: GroupId,
        #[keyword] dir_fd: Maybe<Folder>,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult<()> {
        audit!(
            thread,
            "os.chown",
            &path,
            uid.0.cast_signed(),
            gid.0.cast_signed(),
            audited(dir_fd)
        );
        path.check_options("chown", dir_fd, follow_symlinks)?;
        let folder = Folder::or_current(dir_fd);
        let (owner, group) = new_owners(uid, gid);
        path.call(thread, |place| match place {
            Place::Named(name) => {
                fs::chownat(folder, name, owner, group, link_flags(follow_symlinks))
            }
            Place::Open(fd) => fs::fchown(fd, owner, group),
        })
    }

    /// Set the owner and the group of a file, without following it if it is a symbolic link.
    #[named]
    fn lchown(thread: &mut Thread, path: Path, uid: UserId, gid: GroupId) -> PyResult<()> {
        Self::chown(thread, Target::Path(path), uid, gid, None, Some(false))
    }

    /// Set the owner and the group of an open file.
    #[named]
    fn fchown(thread: &mut Thread, fd: Fd, uid: UserId, gid: GroupId) -> PyResult<()> {
        audit!(
            thread,
            "os.chown",
            fd,
            uid.0.cast_signed(),
            gid.0.cast_signed(),
            audited(None)
        );
        let (owner, group) = new_owners(uid, gid);
        syscall::call(thread, || fs::fchown(fd, owner, group))
    }

    /// Set when a file was last read and changed: in seconds, in nanoseconds, or to now.
    #[named]
    fn utime(
        thread: &mut Thread,
        path: Target,
        times: Maybe<&Value>,
        #[keyword] ns: Option<&Value>,
        #[keyword] dir_fd: Maybe<Folder>,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult<()> {
        audit!(
            thread,
            "os.utime",
            &path,
            times.cloned(),
            ns.cloned(),
            audited(dir_fd)
        );
        let times = new_times(thread, times, ns)?;
        path.check_options("utime", dir_fd, follow_symlinks)?;
        let folder = Folder::or_current(dir_fd);
        path.call(thread, |place| match place {
            Place::Named(name) => fs::utimensat(folder, name, &times, link_flags(follow_symlinks)),
            Place::Open(fd) => fs::futimens(fd, &times),
        })
    }

    /// Cut or extend a file to this length.
    #[named]
    fn truncate(thread: &mut Thread, path: Target, length: i64) -> PyResult<()> {
        match path {
            Target::Path(path) => {
                audit!(thread, "os.truncate", &path, length);
                path.call(thread, |name| files::truncate(name, length))
            }
            Target::Open(fd) => Self::ftruncate(thread, fd, length),
        }
    }

    /// Cut or extend an open file to this length.
    fn ftruncate(thread: &mut Thread, fd: Fd, length: i64) -> PyResult<()> {
        audit!(thread, "os.truncate", fd, length);
        syscall::call(thread, || fs::ftruncate(fd, length.cast_unsigned()))
    }

    /// Set the permissions that new files do not get, and return the mask as it was.
    fn umask(mask: i32) -> u32 {
        rustix::process::umask(Mode::from_bits_retain(mask as u32)).bits()
    }
}

fn new_owners(user: UserId, group: GroupId) -> (Option<Uid>, Option<Gid>) {
    let user = (user.0 != NO_ID).then(|| Uid::from_raw(user.0));
    let group = (group.0 != NO_ID).then(|| Gid::from_raw(group.0));
    (user, group)
}

fn pair(value: &Value) -> Option<&[Value; 2]> {
    value.exact::<Tuple>()?.items().try_into().ok()
}

fn new_times(
    thread: &mut Thread,
    seconds: Option<&Value>,
    nanoseconds: Option<&Value>,
) -> PyResult<Timestamps> {
    const NOW: Timespec = Timespec {
        tv_sec: 0,
        tv_nsec: UTIME_NOW,
    };

    match (seconds, nanoseconds) {
        (None, None) => Ok(Timestamps {
            last_access: NOW,
            last_modification: NOW,
        }),
        (Some(_), Some(_)) => {
            raise!(
                ValueError,
                "utime: you may specify either 'times' or 'ns' but not both"
            )
        }
        (Some(seconds), None) => {
            let Some([accessed, modified]) = pair(seconds) else {
                raise!(
                    TypeError,
                    "utime: 'times' must be either a tuple of two ints or None"
                );
            };
            Ok(Timestamps {
                last_access: Timestamp::from_arg(thread, accessed, "utime")?.0,
                last_modification: Timestamp::from_arg(thread, modified, "utime")?.0,
            })
        }
        (None, Some(nanoseconds)) => {
            let Some([accessed, modified]) = pair(nanoseconds) else {
                raise!(TypeError, "utime: 'ns' must be a tuple of two ints");
            };
            Ok(Timestamps {
                last_access: from_nanoseconds(thread, accessed)?,
                last_modification: from_nanoseconds(thread, modified)?,
            })
        }
    }
}

fn from_nanoseconds(thread: &mut Thread, count: &Value) -> PyResult<Timespec> {
    let count = protocol::number::to_integer(thread, count)?;
    let count = count.try_into().map_err(|_| out_of_range())?;
    Ok(Timestamp::from_nanoseconds(count)?.0)
}
