//! Asking about files and file systems.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use rustix::fs::{self, Access, AtFlags, Stat, StatVfs};

use crate::support::c_types::id_value;
use crate::support::path::{Folder, Path, Place, Target};
use crate::support::record_class::record_class;
use crate::support::seconds::{self, NANOSECONDS_PER_SECOND};
use crate::syscall::{self, Fd};

// The three items without names are the times in whole seconds.
record_class! {
    pub fn stat_result = "os.stat_result"
    [st_mode st_ino st_dev st_nlink st_uid st_gid st_size _ _ _]
    [st_atime st_mtime st_ctime st_atime_ns st_mtime_ns st_ctime_ns st_blksize st_blocks st_rdev]
}

record_class! {
    pub fn statvfs_result = "os.statvfs_result"
    [f_bsize f_frsize f_blocks f_bfree f_bavail f_files f_ffree f_favail f_flag f_namemax]
    [f_fsid]
}

/// The device number that is written -1.
const NO_DEVICE: u64 = u64::MAX;

pub fn link_flags(follow_symlinks: Option<bool>) -> AtFlags {
    match follow_symlinks {
        Some(false) => AtFlags::SYMLINK_NOFOLLOW,
        _ => AtFlags::empty(),
    }
}

fn in_nanoseconds(seconds: i64, part: i64) -> Value {
    let whole = seconds.checked_mul(NANOSECONDS_PER_SECOND);
    match whole.and_then(|whole| whole.checked_add(part)) {
        Some(count) => count.into(),
        None => (IBig::from(seconds) * NANOSECONDS_PER_SECOND + part).into(),
    }
}

pub fn stat_value(file: &Stat) -> Value {
    let times = [
        (file.st_atime, file.st_atime_nsec as i64),
        (file.st_mtime, file.st_mtime_nsec as i64),
        (file.st_ctime, file.st_ctime_nsec as i64),
    ];
    let identity = [
        file.st_mode.into(),
        file.st_ino.into(),
        device_value(file.st_dev),
        file.st_nlink.into(),
        id_value(file.st_uid),
        id_value(file.st_gid),
        file.st_size.into(),
    ];
    let storage = [
        file.st_blksize.into(),
        file.st_blocks.into(),
        device_value(file.st_rdev),
    ];

    let fields = identity
        .into_iter()
        .chain(times.map(|(whole, _)| whole.into()))
        .chain(times.map(|(whole, part)| seconds::of_timespec(whole, part).into()))
        .chain(times.map(|(whole, part)| in_nanoseconds(whole, part)))
        .chain(storage);
    Record::of(stat_result(), fields)
}

fn statvfs_value(system: &StatVfs) -> Value {
    /// The kernel's mark that it has filled in the flags, which the C library hides.
    const ST_VALID: u64 = 0x20;

    let fields = [
        system.f_bsize,
        system.f_frsize,
        system.f_blocks,
        system.f_bfree,
        system.f_bavail,
        system.f_files,
        system.f_ffree,
        system.f_favail,
        system.f_flag.bits() & !ST_VALID,
        system.f_namemax,
        system.f_fsid,
    ];
    Record::of(statvfs_result(), fields.map(Value::from))
}

fn device_value(device: u64) -> Value {
    match device {
        NO_DEVICE => (-1).into(),
        _ => device.into(),
    }
}

/// An argument that is a device number.
#[derive(Clone, Copy)]
pub struct Device(pub u64);

impl FromArg<'_> for Device {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        let number = protocol::number::to_integer(thread, value)?;
        if number == IBig::NEG_ONE {
            return Ok(Self(NO_DEVICE));
        }
        match number.try_into() {
            Ok(number) => Ok(Self(number)),
            Err(_) => raise!(OverflowError, "Python int too large to convert to C dev_t"),
        }
    }
}

impl Device {
    /// As the major or the minor part of another.
    fn as_part(self) -> PyResult<u32> {
        match self.0 {
            NO_DEVICE => Ok(u32::MAX),
            number => number.try_into().map_err(|_| {
                Exc::OverflowError.error("Python int too large to convert to C unsigned int")
            }),
        }
    }
}

pub struct Status;

#[natives]
impl Status {
    /// Return the stat_result of a file.
    #[named]
    #[defaults = "follow_symlinks=True"]
    fn stat(
        thread: &mut Thread,
        path: Target,
        #[keyword] dir_fd: Maybe<Folder>,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult {
        path.check_options("stat", dir_fd, follow_symlinks)?;
        let folder = Folder::or_current(dir_fd);
        let file = path.call(thread, |place| match place {
            Place::Named(name) => fs::statat(folder, name, link_flags(follow_symlinks)),
            Place::Open(fd) => fs::fstat(fd),
        })?;
        Ok(stat_value(&file))
    }

    /// Return the stat_result of a file, without following it if it is a symbolic link.
    #[named]
    fn lstat(thread: &mut Thread, path: Path, #[keyword] dir_fd: Maybe<Folder>) -> PyResult {
        Self::stat(thread, Target::Path(path), dir_fd, Some(false))
    }

    /// Return the stat_result of an open file.
    #[named]
    fn fstat(thread: &mut Thread, fd: Fd) -> PyResult {
        Ok(stat_value(&syscall::call(thread, || fs::fstat(fd))?))
    }

    /// Return the statvfs_result of the file system that has this file.
    #[named]
    fn statvfs(thread: &mut Thread, path: Target) -> PyResult {
        let system = path.call(thread, |place| match place {
            Place::Named(name) => fs::statvfs(name),
            Place::Open(fd) => fs::fstatvfs(fd),
        })?;
        Ok(statvfs_value(&system))
    }

    /// Return the statvfs_result of the file system that has this open file.
    fn fstatvfs(thread: &mut Thread, fd: Fd) -> PyResult {
        Ok(statvfs_value(&syscall::call(thread, || fs::fstatvfs(fd))?))
    }

    /// Return whether the user may use a file in these ways.
    #[named]
    #[defaults = "effective_ids=False, follow_symlinks=True"]
    fn access(
        thread: &mut Thread,
        path: Path,
        mode: i32,
        #[keyword] dir_fd: Maybe<Folder>,
        #[keyword] effective_ids: Option<bool>,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult<bool> {
        let folder = Folder::or_current(dir_fd);
        let ways = Access::from_bits_retain(mode as _);
        let mut flags = link_flags(follow_symlinks);
        flags.set(AtFlags::EACCESS, effective_ids == Some(true));

        let name = path.name.as_c_str();
        Ok(syscall::try_call(thread, || fs::accessat(folder, name, ways, flags))?.is_ok())
    }

    /// Return the major part of a device number.
    fn major(device: Device) -> Value {
        id_value(fs::major(device.0))
    }

    /// Return the minor part of a device number.
    fn minor(device: Device) -> Value {
        id_value(fs::minor(device.0))
    }

    /// Return the device number that has these parts.
    fn makedev(major: Device, minor: Device) -> PyResult {
        Ok(device_value(fs::makedev(
            major.as_part()?,
            minor.as_part()?,
        )))
    }
}
