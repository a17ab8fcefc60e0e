//! Making, moving and removing the names of files, and the folder that they start from.

use std::ffi::CStr;

use minipy_vm::prelude::*;
use rustix::fs::{self, AtFlags, FileType, Mode};
use rustix::io::Result;
use rustix::process;

use super::status::Device;
use crate::support::c_types::FileLike;
use crate::support::path::{self, Folder, Path, Place, Target, audited};
use crate::syscall;

pub struct Names;

#[natives]
impl Names {
    /// Return the str or bytes that a path-like object stands for.
    #[named]
    fn fspath(thread: &mut Thread, path: &Value) -> PyResult {
        protocol::fspath(thread, path)
    }

    /// Return the current folder.
    fn getcwd(thread: &mut Thread) -> PyResult {
        Ok(path::decode(&Self::getcwdb(thread)?))
    }

    /// Return the current folder, as bytes.
    fn getcwdb(thread: &mut Thread) -> PyResult<Vec<u8>> {
        // Unlike the system call, the C library copes with a path of any length.
        let folder = thread.blocking(std::env::current_dir)?;
        Ok(folder.into_os_string().into_encoded_bytes())
    }

    /// Set the current folder.
    #[named]
    fn chdir(thread: &mut Thread, path: Target) -> PyResult<()> {
        audit!(thread, "os.chdir", &path);
        path.call(thread, |place| match place {
            Place::Named(name) => process::chdir(name),
            Place::Open(fd) => process::fchdir(fd),
        })
    }

    /// Set the current folder to one that is open.
    #[named]
    fn fchdir(thread: &mut Thread, fd: FileLike) -> PyResult<()> {
        audit!(thread, "os.chdir", fd.0);
        syscall::call(thread, || process::fchdir(fd.0))
    }

    /// Set the folder that absolute paths start from.
    #[named]
    fn chroot(thread: &mut Thread, path: Path) -> PyResult<()> {
        path.call(thread, |name| process::chroot(name))
    }

    /// Make a folder.
    #[named]
    #[defaults = "mode=511"]
    fn mkdir(
        thread: &mut Thread,
        path: Path,
        mode: Option<i32>,
        #[keyword] dir_fd: Maybe<Folder>,
    ) -> PyResult<()> {
        audit!(
            thread,
            "os.mkdir",
            &path,
            mode.unwrap_or(0o777),
            audited(dir_fd)
        );
        let mode = Mode::from_bits_retain(mode.unwrap_or(0o777) as u32);
        path.call(thread, |name| {
            fs::mkdirat(Folder::or_current(dir_fd), name, mode)
        })
    }

    /// Make a named pipe.
    #[named]
    #[defaults = "mode=438"]
    fn mkfifo(
        thread: &mut Thread,
        path: Path,
        mode: Option<i32>,
        #[keyword] dir_fd: Maybe<Folder>,
    ) -> PyResult<()> {
        let mode = mode.unwrap_or(0o666) | libc::S_IFIFO as i32;
        Self::mknod(thread, path, Some(mode), None, dir_fd)
    }

    /// Make a file, a device or a named pipe, as the mode says.
    #[named]
    #[defaults = "mode=384, device=0"]
    fn mknod(
        thread: &mut Thread,
        path: Path,
        mode: Option<i32>,
        device: Option<Device>,
        #[keyword] dir_fd: Maybe<Folder>,
    ) -> PyResult<()> {
        let mode = mode.unwrap_or(0o600) as u32;
        let kind = match mode & libc::S_IFMT {
            0 => FileType::RegularFile,
            _ => FileType::from_raw_mode(mode),
        };
        let permissions = Mode::from_raw_mode(mode);
        let device = device.map_or(0, |device| device.0);
        let folder = Folder::or_current(dir_fd);
        let name = path.name.as_c_str();
        syscall::call(thread, || {
            fs::mknodat(folder, name, kind, permissions, device)
        })
    }

    /// Remove a file.
    #[named]
    fn unlink(thread: &mut Thread, path: Path, #[keyword] dir_fd: Maybe<Folder>) -> PyResult<()> {
        audit!(thread, "os.remove", &path, audited(dir_fd));
        path.call(thread, |name| {
            fs::unlinkat(Folder::or_current(dir_fd), name, AtFlags::empty())
        })
    }

    /// Remove a file.
    #[named]
    fn remove(thread: &mut Thread, path: Path, #[keyword] dir_fd: Maybe<Folder>) -> PyResult<()> {
        Self::unlink(thread, path, dir_fd)
    }

    /// Remove an empty folder.
    #[named]
    fn rmdir(thread: &mut Thread, path: Path, #[keyword] dir_fd: Maybe<Folder>) -> PyResult<()> {
        audit!(thread, "os.rmdir", &path, audited(dir_fd));
        path.call(thread, |name| {
            fs::unlinkat(Folder::or_current(dir_fd), name, AtFlags::REMOVEDIR)
        })
    }

    /// Give a file or a folder another name.
    #[named]
    fn rename(
        thread: &mut Thread,
        src: &Value,
        dst: &Value,
        #[keyword] src_dir_fd: Maybe<Folder>,
        #[keyword] dst_dir_fd: Maybe<Folder>,
    ) -> PyResult<()> {
        audit!(
            thread,
            "os.rename",
            src.clone(),
            dst.clone(),
            audited(src_dir_fd),
            audited(dst_dir_fd)
        );
        let from = Folder::or_current(src_dir_fd);
        let to = Folder::or_current(dst_dir_fd);
        call_with_both(thread, "rename", src, dst, |old, new| {
            fs::renameat(from, old, to, new)
        })
    }

    /// Give a file or a folder another name, replacing any file that has it.
    #[named]
    fn replace(
        thread: &mut Thread,
        src: &Value,
        dst: &Value,
        #[keyword] src_dir_fd: Maybe<Folder>,
        #[keyword] dst_dir_fd: Maybe<Folder>,
    ) -> PyResult<()> {
        audit!(
            thread,
            "os.rename",
            src.clone(),
            dst.clone(),
            audited(src_dir_fd),
            audited(dst_dir_fd)
        );
        let from = Folder::or_current(src_dir_fd);
        let to = Folder::or_current(dst_dir_fd);
        call_with_both(thread, "replace", src, dst, |old, new| {
            fs::renameat(from, old, to, new)
        })
    }

    /// Make dst a hard link to src.
    #[named]
    fn link(
        thread: &mut Thread,
        src: &Value,
        dst: &Value,
        #[keyword] src_dir_fd: Maybe<Folder>,
        #[keyword] dst_dir_fd: Maybe<Folder>,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult<()> {
        audit!(
            thread,
            "os.link",
            src.clone(),
            dst.clone(),
            audited(src_dir_fd),
            audited(dst_dir_fd)
        );
        let from = Folder::or_current(src_dir_fd);
        let to = Folder::or_current(dst_dir_fd);
        let mut flags = AtFlags::empty();
        flags.set(AtFlags::SYMLINK_FOLLOW, follow_symlinks.unwrap_or(true));
        call_with_both(thread, "link", src, dst, |old, new| {
            fs::linkat(from, old, to, new, flags)
        })
    }

    /// Make dst a symbolic link to src. Only Windows needs target_is_directory.
    #[named]
    #[defaults = "target_is_directory=False"]
    fn symlink(
        thread: &mut Thread,
        src: &Value,
        dst: &Value,
        _target_is_directory: Option<bool>,
        #[keyword] dir_fd: Maybe<Folder>,
    ) -> PyResult<()> {
        audit!(
            thread,
            "os.symlink",
            src.clone(),
            dst.clone(),
            audited(dir_fd)
        );
        let folder = Folder::or_current(dir_fd);
        call_with_both(thread, "symlink", src, dst, |target, name| {
            fs::symlinkat(target, folder, name)
        })
    }

    /// Return the path that a symbolic link holds.
    #[named]
    fn readlink(thread: &mut Thread, path: Path, #[keyword] dir_fd: Maybe<Folder>) -> PyResult {
        let folder = Folder::or_current(dir_fd);
        let target = path.call(thread, |name| fs::readlinkat(folder, name, Vec::new()))?;
        Ok(path.name_like(target.as_bytes()))
    }
}

/// Makes a system call whose error names both paths.
fn call_with_both(
    thread: &mut Thread,
    function: &str,
    source: &Value,
    destination: &Value,
    mut attempt: impl FnMut(&CStr, &CStr) -> Result<()> + Send,
) -> PyResult<()> {
    let source = Path::from_parameter(thread, source, function, "src")?;
    let destination = Path::from_parameter(thread, destination, function, "dst")?;
    let outcome = syscall::try_call(thread, || attempt(&source.name, &destination.name))?;
    outcome.map_err(|error| source.blame(error).with("filename2", destination.given))
}
