//! Listing folders: `listdir`, `scandir` and `DirEntry`.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, RawDir, SeekFrom};
use rustix::io::{Errno, Result};

use super::status::{link_flags, stat_value};
use crate::support::library_files;
use crate::support::path::{Path, Place, Target};
use crate::support::resource_warning::warn_unclosed;
use crate::syscall::Fd;

/// What a folder says of one of its files.
struct Listed {
    name: Vec<u8>,
    kind: FileType,
    inode: u64,
}

struct OpenFolder {
    fd: OwnedFd,
    /// It shares its position with a descriptor of the program's, which is left at the start.
    is_copy: bool,
}

impl OpenFolder {
    fn open(place: Place) -> Result<Self> {
        match place {
            Place::Named(name) => {
                let flags = OFlags::DIRECTORY | OFlags::NONBLOCK | OFlags::CLOEXEC;
                let fd = fs::open(name, flags, Mode::empty())?;
                Ok(Self { fd, is_copy: false })
            }
            Place::Open(fd) => {
                if !FileType::from_raw_mode(fs::fstat(fd)?.st_mode).is_dir() {
                    return Err(Errno::NOTDIR);
                }
                let fd = rustix::io::fcntl_dupfd_cloexec(fd, 0)?;
                Ok(Self { fd, is_copy: true })
            }
        }
    }

    /// As many files as one system call gives. There are none only at the end.
    fn read_some(&self) -> Result<Vec<Listed>> {
        let mut buffer = [MaybeUninit::uninit(); 32 << 10];
        let mut entries = RawDir::new(&self.fd, &mut buffer);
        let mut found = Vec::new();
        while found.is_empty() || !entries.is_buffer_empty() {
            let entry = match entries.next() {
                // A folder that has been removed has nothing more in it.
                None | Some(Err(Errno::NOENT)) => break,
                Some(entry) => entry?,
            };
            let name = entry.file_name().to_bytes();
            if name != b"." && name != b".." {
                found.push(Listed {
                    name: name.to_vec(),
                    kind: entry.file_type(),
                    inode: entry.ino(),
                });
            }
        }
        Ok(found)
    }
}

impl Drop for OpenFolder {
    fn drop(&mut self) {
        if self.is_copy {
            fs::seek(&self.fd, SeekFrom::Start(0)).ok();
        }
    }
}

pub struct Listing;

#[natives]
impl Listing {
    /// Return the names of the files in a folder, in no particular order.
    #[named]
    fn listdir(thread: &mut Thread, path: Maybe<&Value>) -> PyResult<Vec<Value>> {
        audit!(thread, "os.listdir", path.cloned());
        let target = Target::or_current_folder(thread, path, "listdir")?;
        if let Target::Path(path) = &target
            && let Some(names) = library_files::list(path)
        {
            return Ok(names
                .iter()
                .map(|name| path.name_like(name.as_bytes()))
                .collect());
        }
        let folder = target.call(thread, OpenFolder::open)?;
        let mut names = Vec::new();
        loop {
            let files = target.call(thread, |_| folder.read_some())?;
            if files.is_empty() {
                return Ok(names);
            }
            names.extend(files.iter().map(|file| target.name_like(&file.name)));
        }
    }

    /// Return an iterator of a DirEntry for each file in a folder.
    #[named]
    fn scandir(thread: &mut Thread, path: Maybe<&Value>) -> PyResult<Ref<ScandirIterator>> {
        audit!(thread, "os.scandir", path.cloned());
        let target = Target::or_current_folder(thread, path, "scandir")?;
        let folder = target.call(thread, OpenFolder::open)?;
        let (path, descriptor) = match target {
            Target::Path(path) => (Some(path), Fd::CURRENT_FOLDER),
            Target::Open(descriptor) => (None, descriptor),
        };
        Ok(Ref::new(ScandirIterator {
            path,
            descriptor,
            folder: RefCell::new(Some(Arc::new(folder))),
            unread: RefCell::default(),
        }))
    }
}

struct ScandirIterator {
    /// What is listed, or else `descriptor` is.
    path: Option<Path>,
    descriptor: Fd,
    /// A read keeps it open, even if another thread closes the iterator meanwhile.
    folder: RefCell<Option<Arc<OpenFolder>>>,
    unread: RefCell<VecDeque<Listed>>,
}

iterator!(ScandirIterator, "posix.ScandirIterator", [path], natives: &[ScandirIterator::NATIVES], weakly_referable: false);

impl ScandirIterator {
    fn target(&self) -> Target {
        let path = self.path.clone();
        path.map_or(Target::Open(self.descriptor), Target::Path)
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if self.unread.borrow().is_empty() {
            thread.leave_leaf()?;
            self.refill(thread)?;
        }
        let file = self.unread.borrow_mut().pop_front();
        Ok(file.map(|file| DirEntry::new(&self.target(), &file).into()))
    }

    fn refill(&self, thread: &mut Thread) -> PyResult<()> {
        let Some(folder) = self.folder.borrow().clone() else {
            return Ok(());
        };
        let files = self.target().call(thread, |_| folder.read_some());
        if !files.as_ref().is_ok_and(|files| !files.is_empty()) {
            self.folder.take();
        }
        self.unread.borrow_mut().extend(files?);
        Ok(())
    }
}

#[natives]
impl ScandirIterator {
    /// Let go of the folder, and give no more entries.
    fn close(&self) {
        self.folder.take();
        self.unread.take();
    }

    /// Return the iterator itself.
    fn __enter__(this: &Obj<Self>) -> Value {
        this.to_value()
    }

    /// Close the iterator.
    fn __exit__(&self, _exception: &[Value]) {
        self.close();
    }

    /// Close the iterator, with a warning if the program has neither closed nor finished it.
    fn __del__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<()> {
        if this.folder.take().is_some() {
            warn_unclosed(thread, "unclosed scandir iterator", &this.to_value())?;
        }
        Ok(())
    }
}

pub struct DirEntry {
    name: Value,
    path: Value,
    /// What the path starts from.
    folder: Fd,
    /// Some file systems leave it unknown.
    kind: FileType,
    inode: u64,
    /// The file's own `stat_result`, and that of what it links to. Each is empty until asked for.
    own_status: Slot,
    followed_status: Slot,
}

class!(DirEntry, "posix.DirEntry", [name, path, own_status, followed_status],
    natives: &[DirEntry::NATIVES, Subscriptable::NATIVES], weakly_referable: false);

impl DirEntry {
    fn new(parent: &Target, file: &Listed) -> Ref<Self> {
        let name = parent.name_like(&file.name);
        let (folder, path) = match parent.place() {
            Place::Open(fd) => (fd, name.clone()),
            Place::Named(prefix) => {
                let mut path = prefix.to_bytes().to_vec();
                if !path.ends_with(b"/") {
                    path.push(b'/');
                }
                path.extend(&file.name);
                (Fd::CURRENT_FOLDER, parent.name_like(&path))
            }
        };
        Ref::new(Self {
            name,
            path,
            folder,
            kind: file.kind,
            inode: file.inode,
            own_status: Slot::default(),
            followed_status: Slot::default(),
        })
    }

    fn status(&self, thread: &mut Thread, flags: AtFlags) -> PyResult {
        let follows = flags.is_empty() && self.is_symlink(thread)?;
        let (kept, flags) = if follows {
            (&self.followed_status, flags)
        } else {
            (&self.own_status, AtFlags::SYMLINK_NOFOLLOW)
        };
        if let Some(status) = kept.get().filled() {
            return Ok(status);
        }

        let folder = self.folder;
        let path = Path::from_arg(thread, &self.path, "stat")?;
        let status = stat_value(&path.call(thread, |name| fs::statat(folder, name, flags))?);
        kept.set(status.clone());
        Ok(status)
    }

    fn has_kind(&self, thread: &mut Thread, wanted: FileType, flags: AtFlags) -> PyResult<bool> {
        let must_look =
            self.kind == FileType::Unknown || self.kind.is_symlink() && flags.is_empty();
        if !must_look {
            return Ok(self.kind == wanted);
        }

        let status = match self.status(thread, flags) {
            Err(error) if error.is(Exc::FileNotFoundError) => return Ok(false),
            status => status?,
        };
        let mode = protocol::get_attr(thread, &status, intern!("st_mode"))?;
        Ok(FileType::from_raw_mode(protocol::index(thread, &mode)? as u32) == wanted)
    }
}

#[natives]
impl DirEntry {
    /// The file's name within its folder.
    #[getter]
    fn name(&self) -> Value {
        self.name.clone()
    }

    /// The file's name, after the path that was given to scandir.
    #[getter]
    fn path(&self) -> Value {
        self.path.clone()
    }

    /// Return the file's inode number.
    #[leaf]
    fn inode(&self) -> u64 {
        self.inode
    }

    /// Return the file's stat_result, which is fetched only once.
    fn stat(&self, thread: &mut Thread, #[keyword] follow_symlinks: Option<bool>) -> PyResult {
        self.status(thread, link_flags(follow_symlinks))
    }

    /// Return whether it is a folder.
    fn is_dir(
        &self,
        thread: &mut Thread,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult<bool> {
        self.has_kind(thread, FileType::Directory, link_flags(follow_symlinks))
    }

    /// Return whether it is a regular file.
    fn is_file(
        &self,
        thread: &mut Thread,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult<bool> {
        self.has_kind(thread, FileType::RegularFile, link_flags(follow_symlinks))
    }

    /// Return whether it is a symbolic link.
    fn is_symlink(&self, thread: &mut Thread) -> PyResult<bool> {
        self.has_kind(thread, FileType::Symlink, AtFlags::SYMLINK_NOFOLLOW)
    }

    /// Return False, since only Windows has junctions.
    #[leaf]
    fn is_junction(&self) -> bool {
        false
    }

    /// Return the file's path.
    #[leaf]
    fn __fspath__(&self) -> Value {
        self.path.clone()
    }

    /// Return the class and the file's name.
    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        Ok(text!("<DirEntry {}>", protocol::repr(thread, &self.name)?))
    }
}
