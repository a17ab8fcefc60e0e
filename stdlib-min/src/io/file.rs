//! `FileIO`: a file descriptor.

use std::cell::Cell;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::{BUFFER_SIZE, Base, check_open, raw_base, unsupported};
use crate::system::Path;
use crate::system::files::{self, Files};
use crate::system::posix::{Plain, Process};

pub struct FileIo {
    /// Negative once it is closed.
    fd: Cell<i32>,
    flags: Cell<i32>,
    owns_fd: Cell<bool>,
}

class!(FileIo, "_io.FileIO", [], base: Some(raw_base), natives: &[FileIo::NATIVES], subclassable: true, has_dict: true);

/// `None` where a descriptor that does not block is not ready.
fn unless_blocked<T>(outcome: PyResult<T>) -> PyResult<Option<T>> {
    outcome.map(Some).or_else(|error| {
        if error.is(Exc::BlockingIOError) {
            Ok(None)
        } else {
            Err(error)
        }
    })
}

fn open_flags(mode: &str) -> PyResult<i32> {
    if mode.contains(|c| !"rwxa+b".contains(c)) {
        raise!(ValueError, "invalid mode: {mode}");
    }
    let (access, flags) = match &*mode.replace('b', "").replacen('+', "", 1) {
        "r" => (libc::O_RDONLY, 0),
        "w" => (libc::O_WRONLY, libc::O_CREAT | libc::O_TRUNC),
        "x" => (libc::O_WRONLY, libc::O_CREAT | libc::O_EXCL),
        "a" => (libc::O_WRONLY, libc::O_CREAT | libc::O_APPEND),
        _ => raise!(
            ValueError,
            "Must have exactly one of create/read/write/append mode and at most one plus"
        ),
    };
    Ok(flags
        | libc::O_CLOEXEC
        | if mode.contains('+') {
            libc::O_RDWR
        } else {
            access
        })
}

impl FileIo {
    fn fd_for(&self, is_able: PyResult<bool>, action: &str) -> PyResult<i32> {
        if is_able? {
            self.fileno()
        } else {
            Err(unsupported(&format!("File not open for {action}")))
        }
    }
}

#[natives]
impl FileIo {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self {
            fd: Cell::new(-1),
            flags: Cell::new(0),
            owns_fd: Cell::new(true),
        })
    }

    #[named]
    fn __init__(
        thread: &mut Thread,
        this: &Obj<Self>,
        file: &Value,
        mode: Option<&str>,
        closefd: Option<bool>,
        opener: Maybe<&Value>,
    ) -> PyResult<()> {
        let (flags, is_descriptor) = (
            open_flags(mode.unwrap_or("r"))?,
            protocol::has_index(thread, file),
        );
        let fd = match opener {
            _ if is_descriptor => i32::from_arg(thread, file, "FileIO")?,
            _ if closefd == Some(false) => {
                raise!(ValueError, "Cannot use closefd=False with file name")
            }
            Some(opener) => protocol::call(thread, opener, &[file.clone(), flags.into()])
                .and_then(|fd| i32::from_arg(thread, &fd, "opener"))?,
            None => Path::from_arg(thread, file, "open")
                .and_then(|path| Files::open(thread, path, flags, Some(0o666), None))?
                as i32,
        };
        if fd < 0 {
            raise!(
                ValueError,
                "{}",
                if is_descriptor {
                    "negative file descriptor".into()
                } else {
                    format!("opener returned {fd}")
                }
            );
        } else if files::status(thread, fd)?.st_mode & libc::S_IFMT == libc::S_IFDIR {
            (!is_descriptor).then(|| Plain::close(thread, fd));
            return Err(PyErr::from(std::io::Error::from_raw_os_error(libc::EISDIR))
                .with("filename", file.clone()));
        }
        protocol::set_attr(thread, &this.view(), intern!("name"), Some(file.clone()))?;
        this.fd.set(fd);
        this.flags.set(flags);
        this.owns_fd.set(closefd.unwrap_or(true));
        // A pipe cannot seek, and is at its end anyway.
        (flags & libc::O_APPEND != 0).then(|| this.seek(thread, 0, Some(libc::SEEK_END)));
        Ok(())
    }

    fn close(thread: &mut Thread, this: &Obj<Self>) -> PyResult<()> {
        let (flushed, fd) = (
            if this.view().class().is_built_in {
                Ok(())
            } else {
                Base::close(thread, &this.view())
            },
            this.fd.replace(-1),
        );
        if fd >= 0 && this.owns_fd.get() {
            Plain::close(thread, fd).and(flushed)
        } else {
            flushed
        }
    }

    fn read(&self, thread: &mut Thread, size: Maybe<i64>) -> PyResult<Option<Vec<u8>>> {
        let Some(size @ 0..) = size else {
            return self.readall(thread);
        };
        unless_blocked(Files::read(
            thread,
            self.fd_for(self.readable(), "reading")?,
            size,
        ))
    }

    fn readall(&self, thread: &mut Thread) -> PyResult<Option<Vec<u8>>> {
        let fd = self.fd_for(self.readable(), "reading")?;
        let expected = files::status(thread, fd)?.st_size.max(BUFFER_SIZE);
        let Some(mut all) = self.read(thread, Some(expected))? else {
            return Ok(None);
        };
        while !all.is_empty()
            && let Some(more) = self
                .read(thread, Some(BUFFER_SIZE))?
                .filter(|more| !more.is_empty())
        {
            all.try_reserve(more.len())?;
            all.extend(more);
        }
        Ok(Some(all))
    }

    fn readinto(&self, thread: &mut Thread, buffer: &Value) -> PyResult<Option<usize>> {
        let size = with_writable(thread, buffer, |room| room.len())?;
        self.read(thread, Some(size as i64))?
            .map(|data| super::buffered::fill(thread, buffer, &data))
            .transpose()
    }

    pub fn write(&self, thread: &mut Thread, data: Data) -> PyResult<Option<i64>> {
        unless_blocked(Files::write(
            thread,
            self.fd_for(self.writable(), "writing")?,
            data,
        ))
    }
    fn seek(&self, thread: &mut Thread, position: i64, whence: Option<i32>) -> PyResult<i64> {
        Plain::lseek(thread, self.fileno()?, position, whence.unwrap_or(0))
    }
    fn tell(&self, thread: &mut Thread) -> PyResult<i64> {
        self.seek(thread, 0, Some(libc::SEEK_CUR))
    }

    fn truncate(&self, thread: &mut Thread, size: Maybe<i64>) -> PyResult<i64> {
        let (fd, size) = (
            self.fd_for(self.writable(), "writing")?,
            size.map_or_else(|| self.tell(thread), Ok)?,
        );
        Plain::ftruncate(thread, fd, size).map(|()| size)
    }

    fn fileno(&self) -> PyResult<i32> {
        check_open(self.closed()).map(|()| self.fd.get())
    }
    fn flush(&self) -> PyResult<()> {
        self.fileno().map(drop)
    }
    fn isatty(&self) -> PyResult<bool> {
        self.fileno().map(Process::isatty)
    }
    fn readable(&self) -> PyResult<bool> {
        self.fileno()
            .map(|_| self.flags.get() & libc::O_ACCMODE != libc::O_WRONLY)
    }
    fn writable(&self) -> PyResult<bool> {
        self.fileno()
            .map(|_| self.flags.get() & libc::O_ACCMODE != libc::O_RDONLY)
    }
    fn seekable(&self, thread: &mut Thread) -> PyResult<bool> {
        self.fileno().map(|_| self.tell(thread).is_ok())
    }
    #[getter]
    pub fn closed(&self) -> bool {
        self.fd.get() < 0
    }
    #[getter]
    fn closefd(&self) -> bool {
        self.owns_fd.get()
    }
    #[getter]
    fn _blksize(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok(files::status(thread, self.fileno()?)?.st_blksize)
    }

    #[getter]
    fn mode(&self) -> String {
        let has = |flag| self.flags.get() & flag != 0;
        let kind = if has(libc::O_EXCL) {
            'x'
        } else if has(libc::O_APPEND) {
            'a'
        } else if has(libc::O_WRONLY) {
            'w'
        } else {
            'r'
        };
        format!("{kind}b{}", if has(libc::O_RDWR) { "+" } else { "" })
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<String> {
        let identity = match protocol::find_attr(thread, &this.view(), intern!("name"))? {
            _ if this.closed() => return Ok(format!("<{} [closed]>", this.view().type_name())),
            Some(name) => format!("name={}", protocol::repr(thread, &name)?),
            None => format!("fd={}", this.fd.get()),
        };
        Ok(format!(
            "<{} {identity} mode='{}' closefd={}>",
            this.view().type_name(),
            this.mode(),
            protocol::repr(thread, &this.closefd().into())?
        ))
    }
}
