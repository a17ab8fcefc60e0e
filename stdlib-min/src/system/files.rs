//! The system calls on files and their descriptors.

use std::ffi::CStr;
use std::os::unix::fs::FileTypeExt;

use libc::{AT_FDCWD, AT_SYMLINK_NOFOLLOW};
use minipy_vm::prelude::*;
use minipy_vm::runtime::ClassRef;
use minipy_vm::{FromArg, Global};

use super::{Path, call};

pub fn stat_class() -> ClassRef {
    static MADE: Global<std::cell::OnceCell<ClassRef>> = Global::new(std::cell::OnceCell::new());
    // The items that are the times are whole seconds, and have no names.
    const NAMES: &[&str] = &[
        "st_mode",
        "st_ino",
        "st_dev",
        "st_nlink",
        "st_uid",
        "st_gid",
        "st_size",
        "",
        "",
        "",
        "st_atime",
        "st_mtime",
        "st_ctime",
        "st_atime_ns",
        "st_mtime_ns",
        "st_ctime_ns",
        "st_blksize",
        "st_blocks",
        "st_rdev",
    ];
    MADE.get_or_init(|| Class::record("os.stat_result", NAMES, 10))
}

fn stat_at(thread: &mut Thread, folder: i32, name: &CStr, flags: i32) -> PyResult<libc::stat> {
    // SAFETY: all zeros is a valid `stat`, the name ends with a zero, and the call only fills the structure in.
    unsafe {
        let mut status = std::mem::zeroed();
        call(thread, || {
            libc::fstatat(folder, name.as_ptr(), &mut status, flags)
        })
        .map(|_| status)
    }
}

pub fn status(thread: &mut Thread, fd: i32) -> PyResult<libc::stat> {
    stat_at(
        thread,
        if fd < 0 { -1 } else { fd },
        c"",
        libc::AT_EMPTY_PATH,
    )
}

fn stat_result(file: libc::stat) -> Value {
    let times = [
        (file.st_atime, file.st_atime_nsec),
        (file.st_mtime, file.st_mtime_nsec),
        (file.st_ctime, file.st_ctime_nsec),
    ];
    let numbers = [
        file.st_mode.into(),
        file.st_ino,
        file.st_dev,
        file.st_nlink,
        file.st_uid.into(),
        file.st_gid.into(),
        file.st_size as u64,
    ];
    let whole = numbers
        .map(Value::from)
        .into_iter()
        .chain(times.map(|(seconds, _)| seconds.into()));
    let precise = times.map(|(seconds, part)| (seconds as f64 + part as f64 * 1e-9).into());
    let exact = times.map(|(seconds, part)| (IBig::from(seconds) * 1_000_000_000i64 + part).into());
    Record::of(
        stat_class(),
        whole.chain(precise).chain(exact).chain([
            file.st_blksize.into(),
            file.st_blocks.into(),
            file.st_rdev.into(),
        ]),
    )
}

fn link_flag(follow_symlinks: Option<bool>) -> i32 {
    if follow_symlinks == Some(false) {
        AT_SYMLINK_NOFOLLOW
    } else {
        0
    }
}

/// A path, or a descriptor as a path to what it has open.
fn path_or_descriptor(thread: &mut Thread, path: &Value, function: &str) -> PyResult<Path> {
    match path.as_int() {
        Some(fd) => Path::from_arg(thread, &format!("/proc/self/fd/{fd}").into(), function),
        None => Path::from_arg(thread, path, function),
    }
}

fn between(
    thread: &mut Thread,
    from: &Path,
    to: &Path,
    mut make: impl FnMut(&CStr, &CStr) -> i32 + Send,
) -> PyResult<()> {
    let second = &*to.name;
    from.call(thread, |first| make(first, second))
        .map(drop)
        .map_err(|error| error.with("filename2", to.given.clone()))
}

pub struct Files;

#[natives]
impl Files {
    #[named]
    pub fn open(
        thread: &mut Thread,
        path: Path,
        flags: i32,
        mode: Option<i32>,
        #[keyword] dir_fd: Maybe<i32>,
    ) -> PyResult<i64> {
        // SAFETY: the name ends with a zero.
        path.call(thread, |name| unsafe {
            libc::openat(
                dir_fd.unwrap_or(AT_FDCWD),
                name.as_ptr(),
                flags | libc::O_CLOEXEC,
                mode.unwrap_or(0o777),
            )
        })
    }

    pub fn read(thread: &mut Thread, fd: i32, length: i64) -> PyResult<Vec<u8>> {
        let mut bytes = zeroed(
            length
                .try_into()
                .map_err(|_| std::io::Error::from_raw_os_error(libc::EINVAL))?,
        )?;
        // SAFETY: the buffer has this length.
        let count = call(thread, || unsafe {
            libc::read(fd, bytes.as_mut_ptr().cast(), bytes.len()) as i64
        })?;
        bytes.truncate(count as usize);
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    pub fn write(thread: &mut Thread, fd: i32, data: Data) -> PyResult<i64> {
        // SAFETY: the buffer has this length.
        call(thread, || unsafe {
            libc::write(fd, data.as_ptr().cast(), data.len()) as i64
        })
    }

    #[named]
    fn stat(
        thread: &mut Thread,
        path: &Value,
        #[keyword] dir_fd: Maybe<i32>,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult {
        if path.as_int().is_some() {
            return i32::from_arg(thread, path, "stat").and_then(|fd| Self::fstat(thread, fd));
        }
        let path = Path::from_arg(thread, path, "stat")?;
        stat_at(
            thread,
            dir_fd.unwrap_or(AT_FDCWD),
            &path.name,
            link_flag(follow_symlinks),
        )
        .map(stat_result)
        .map_err(|error| path.blame(error))
    }

    #[named]
    fn lstat(thread: &mut Thread, path: &Value, #[keyword] dir_fd: Maybe<i32>) -> PyResult {
        Self::stat(thread, path, dir_fd, Some(false))
    }
    #[named]
    fn fstat(thread: &mut Thread, fd: i32) -> PyResult {
        status(thread, fd).map(stat_result)
    }

    #[named]
    fn access(
        thread: &mut Thread,
        path: Path,
        mode: i32,
        #[keyword] dir_fd: Maybe<i32>,
        #[keyword] effective_ids: Option<bool>,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> bool {
        let flags = link_flag(follow_symlinks)
            | if effective_ids == Some(true) {
                libc::AT_EACCESS
            } else {
                0
            };
        // SAFETY: the name ends with a zero.
        path.call(thread, |name| unsafe {
            libc::faccessat(dir_fd.unwrap_or(AT_FDCWD), name.as_ptr(), mode, flags)
        })
        .is_ok()
    }

    #[named]
    fn mkdir(
        thread: &mut Thread,
        path: Path,
        mode: Option<i32>,
        #[keyword] dir_fd: Maybe<i32>,
    ) -> PyResult<()> {
        // SAFETY: the name ends with a zero.
        path.call(thread, |name| unsafe {
            libc::mkdirat(
                dir_fd.unwrap_or(AT_FDCWD),
                name.as_ptr(),
                mode.unwrap_or(0o777) as u32,
            )
        })
        .map(drop)
    }

    #[named]
    fn mkfifo(thread: &mut Thread, path: Path, mode: Option<i32>) -> PyResult<()> {
        // SAFETY: the name ends with a zero.
        path.call(thread, |name| unsafe {
            libc::mkfifo(name.as_ptr(), mode.unwrap_or(0o666) as u32)
        })
        .map(drop)
    }

    #[named]
    fn unlink(thread: &mut Thread, path: Path, #[keyword] dir_fd: Maybe<i32>) -> PyResult<()> {
        // SAFETY: the name ends with a zero.
        path.call(thread, |name| unsafe {
            libc::unlinkat(dir_fd.unwrap_or(AT_FDCWD), name.as_ptr(), 0)
        })
        .map(drop)
    }

    #[named]
    fn rmdir(thread: &mut Thread, path: Path, #[keyword] dir_fd: Maybe<i32>) -> PyResult<()> {
        // SAFETY: the name ends with a zero.
        path.call(thread, |name| unsafe {
            libc::unlinkat(
                dir_fd.unwrap_or(AT_FDCWD),
                name.as_ptr(),
                libc::AT_REMOVEDIR,
            )
        })
        .map(drop)
    }

    #[named]
    fn chmod(
        thread: &mut Thread,
        path: &Value,
        mode: i32,
        #[keyword] dir_fd: Maybe<i32>,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult<()> {
        let (path, flags) = (
            path_or_descriptor(thread, path, "chmod")?,
            link_flag(follow_symlinks),
        );
        // SAFETY: the name ends with a zero.
        path.call(thread, |name| unsafe {
            libc::fchmodat(
                dir_fd.unwrap_or(AT_FDCWD),
                name.as_ptr(),
                mode as u32,
                flags,
            )
        })
        .map(drop)
    }

    #[named]
    fn chown(
        thread: &mut Thread,
        path: &Value,
        uid: i64,
        gid: i64,
        #[keyword] dir_fd: Maybe<i32>,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult<()> {
        let (path, flags) = (
            path_or_descriptor(thread, path, "chown")?,
            link_flag(follow_symlinks),
        );
        // SAFETY: the name ends with a zero.
        path.call(thread, |name| unsafe {
            libc::fchownat(
                dir_fd.unwrap_or(AT_FDCWD),
                name.as_ptr(),
                uid as u32,
                gid as u32,
                flags,
            )
        })
        .map(drop)
    }

    /// The times are in nanoseconds. Without them, both are now.
    fn _set_times(
        thread: &mut Thread,
        path: &Value,
        follow_symlinks: bool,
        dir_fd: Maybe<i32>,
        accessed: Option<i64>,
        modified: Option<i64>,
    ) -> PyResult<()> {
        let split = |time: Option<i64>| {
            time.map_or((0, libc::UTIME_NOW), |time| {
                (
                    time.div_euclid(1_000_000_000),
                    time.rem_euclid(1_000_000_000),
                )
            })
        };
        let times = [accessed, modified]
            .map(split)
            .map(|(tv_sec, tv_nsec)| libc::timespec { tv_sec, tv_nsec });
        let (path, flags) = (
            path_or_descriptor(thread, path, "utime")?,
            link_flag(Some(follow_symlinks)),
        );
        // SAFETY: the name ends with a zero, and there are two times.
        path.call(thread, |name| unsafe {
            libc::utimensat(
                dir_fd.unwrap_or(AT_FDCWD),
                name.as_ptr(),
                times.as_ptr(),
                flags,
            )
        })
        .map(drop)
    }

    #[named]
    fn truncate(thread: &mut Thread, path: &Value, length: i64) -> PyResult<()> {
        // SAFETY: the name ends with a zero.
        path_or_descriptor(thread, path, "truncate")?
            .call(thread, |name| unsafe {
                libc::truncate(name.as_ptr(), length)
            })
            .map(drop)
    }

    #[named]
    fn rename(
        thread: &mut Thread,
        src: Path,
        dst: Path,
        #[keyword] src_dir_fd: Maybe<i32>,
        #[keyword] dst_dir_fd: Maybe<i32>,
    ) -> PyResult<()> {
        let [source, target] = [src_dir_fd, dst_dir_fd].map(|folder| folder.unwrap_or(AT_FDCWD));
        // SAFETY: the names end with zeros.
        between(thread, &src, &dst, |from, to| unsafe {
            libc::renameat(source, from.as_ptr(), target, to.as_ptr())
        })
    }

    #[named]
    fn link(thread: &mut Thread, src: Path, dst: Path) -> PyResult<()> {
        // SAFETY: the names end with zeros.
        between(thread, &src, &dst, |from, to| unsafe {
            libc::link(from.as_ptr(), to.as_ptr())
        })
    }

    #[named]
    fn symlink(
        thread: &mut Thread,
        src: Path,
        dst: Path,
        _target_is_directory: Option<bool>,
        #[keyword] dir_fd: Maybe<i32>,
    ) -> PyResult<()> {
        // SAFETY: the names end with zeros.
        between(thread, &src, &dst, |from, to| unsafe {
            libc::symlinkat(from.as_ptr(), dir_fd.unwrap_or(AT_FDCWD), to.as_ptr())
        })
    }

    #[named]
    fn readlink(path: Path) -> PyResult {
        std::fs::read_link(path.as_os())
            .map(|target| path.like(target.as_os_str()))
            .map_err(|error| path.blame(error))
    }

    #[named]
    fn chdir(thread: &mut Thread, path: &Value) -> PyResult<()> {
        let path = path_or_descriptor(thread, path, "chdir")?;
        std::env::set_current_dir(path.as_os()).map_err(|error| path.blame(error))
    }

    /// Each entry's name, and whether it is a link, a folder or a plain file.
    fn _entries(thread: &mut Thread, path: &Value) -> PyResult<Vec<Value>> {
        let path = path_or_descriptor(thread, path, "listdir")?;
        let describe = |entry: std::io::Result<std::fs::DirEntry>| {
            let (kind, name) =
                entry.and_then(|entry| Ok((entry.file_type()?, entry.file_name())))?;
            let kinds = [
                (kind.is_symlink(), libc::S_IFLNK),
                (kind.is_dir(), libc::S_IFDIR),
                (kind.is_file(), libc::S_IFREG),
                (kind.is_fifo(), libc::S_IFIFO),
            ];
            Ok((
                path.like(&name),
                kinds
                    .into_iter()
                    .find_map(|(applies, bits)| applies.then_some(bits)),
            )
                .into())
        };
        std::fs::read_dir(path.as_os())
            .and_then(|entries| entries.map(describe).collect())
            .map_err(|error| path.blame(error))
    }
}
