//! `mmap`: a file, or anonymous memory, as an object that is both a file and a sequence of bytes.
//!
//! Converting an argument may close or resize the map, so each method converts them all first.

mod file;
mod mapping;
mod open;
mod sequence;

use std::cell::Cell;
use std::os::fd::OwnedFd;

use minipy_vm::prelude::*;

use crate::support::constants::constants;
use mapping::Mapping;

pub fn module() -> Namespace {
    let page_size = rustix::param::page_size();
    Namespace::new("mmap")
        .classes([Map::class()])
        .value("error", Exc::OSError.class())
        .value("PAGESIZE", page_size)
        .value("ALLOCATIONGRANULARITY", page_size)
        .values(Access::ALL.map(|access| (access.name(), access as i64)))
        .values(constants!(
            PROT_EXEC PROT_READ PROT_WRITE MAP_SHARED MAP_PRIVATE MAP_DENYWRITE MAP_EXECUTABLE
            MAP_ANON MAP_ANONYMOUS MAP_POPULATE MAP_STACK MAP_NORESERVE MAP_32BIT MADV_NORMAL
            MADV_RANDOM MADV_SEQUENTIAL MADV_WILLNEED MADV_DONTNEED MADV_FREE MADV_REMOVE
            MADV_DONTFORK MADV_DOFORK MADV_HWPOISON MADV_MERGEABLE MADV_UNMERGEABLE MADV_HUGEPAGE
            MADV_NOHUGEPAGE MADV_DONTDUMP MADV_DODUMP
        ))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Default,
    Read,
    Write,
    Copy,
}

impl Access {
    const ALL: [Self; 4] = [Self::Default, Self::Read, Self::Write, Self::Copy];

    fn name(self) -> &'static str {
        match self {
            Self::Default => "ACCESS_DEFAULT",
            Self::Read => "ACCESS_READ",
            Self::Write => "ACCESS_WRITE",
            Self::Copy => "ACCESS_COPY",
        }
    }
}

struct Map {
    /// `None` once it is closed.
    mapping: Guarded<Option<Ref<Mapping>>>,
    /// A copy of the descriptor, unless it is anonymous or was told to keep none.
    file: Guarded<Option<OwnedFd>>,
    position: Cell<usize>,
    offset: i64,
    access: Access,
    is_private: bool,
    tracks_file: bool,
}

class!(Map, "mmap.mmap", [mapping], subclassable: true,
    natives: &[Map::NATIVES, open::Open::NATIVES, file::AsFile::NATIVES, sequence::AsSequence::NATIVES]);

impl Map {
    fn open<'a>(&'a self, thread: &'a Thread) -> PyResult<&'a Ref<Mapping>> {
        match self.mapping.get(thread) {
            Some(mapping) => Ok(mapping),
            None => raise!(ValueError, "mmap closed or invalid"),
        }
    }

    fn bytes<'a>(&'a self, thread: &'a Thread) -> PyResult<&'a [u8]> {
        self.open(thread)?.get(thread)
    }

    fn change<R>(
        &self,
        thread: &mut Thread,
        change: impl FnOnce(&mut [u8]) -> PyResult<R>,
    ) -> PyResult<R> {
        let mapping = self.open(thread)?.clone();
        change(mapping.get_mut(thread)?)
    }

    fn check_resizable(&self, thread: &Thread) -> PyResult<()> {
        if Mapping::is_lent(self.open(thread)?) {
            raise!(
                BufferError,
                "mmap can't resize with extant buffers exported."
            );
        }
        if !self.tracks_file {
            raise!(ValueError, "mmap can't resize with trackfd=False.");
        }
        if matches!(self.access, Access::Read | Access::Copy) {
            raise!(
                TypeError,
                "mmap can't resize a readonly or copy-on-write memory map."
            );
        }
        Ok(())
    }
}

#[natives]
impl Map {
    /// Unmap the memory. It does not close the file that it was made from.
    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        if self
            .open(thread)
            .is_ok_and(|mapping| Mapping::is_lent(mapping))
        {
            raise!(BufferError, "cannot close exported pointers exist");
        }
        *self.mapping.get_mut(thread) = None;
        *self.file.get_mut(thread) = None;
        Ok(())
    }

    /// Whether it has been closed.
    #[getter]
    fn closed(&self, thread: &Thread) -> bool {
        self.mapping.get(thread).is_none()
    }

    /// Return the map itself.
    fn __enter__(thread: &Thread, this: &Obj<Self>) -> PyResult {
        this.open(thread)?;
        Ok(this.into())
    }

    /// Close the map.
    fn __exit__(&self, thread: &mut Thread, _exception: &[Value]) -> PyResult<()> {
        self.close(thread)
    }

    /// Return a view of the memory, which keeps the map from being closed or resized.
    fn __buffer__(&self, thread: &mut Thread, _flags: i64) -> PyResult<Ref<MemoryView>> {
        let mapping = self.open(thread)?.clone();
        Mapping::lend(&mapping, thread)
    }

    /// Change the length of the map, and of its file.
    fn resize(&self, thread: &mut Thread, newsize: i64) -> PyResult<()> {
        self.check_resizable(thread)?;
        let Some(file_size) = self.offset.checked_add(newsize).filter(|_| newsize >= 0) else {
            raise!(ValueError, "new size out of range");
        };
        let length = newsize as usize;

        match self.file.get(thread) {
            Some(file) => rustix::fs::ftruncate(file, file_size as u64)?,
            // Linux allows it, and then kills the process that touches the new pages.
            None if !self.is_private && length > self.open(thread)?.len() => {
                raise!(
                    ValueError,
                    "mmap: can't expand a shared anonymous mapping on Linux"
                )
            }
            None => {}
        }

        let mapping = self.mapping.get_mut(thread).take().expect("it is open");
        let outcome = Mapping::resize(&mapping, thread, length);
        *self.mapping.get_mut(thread) = Some(mapping);
        Ok(outcome?)
    }

    /// Write changes back to the file. The offset must be a multiple of the page size.
    #[defaults = "offset=0"]
    fn flush(&self, thread: &Thread, offset: Option<i64>, size: Option<i64>) -> PyResult<()> {
        let mapping = self.open(thread)?;
        let length = mapping.len() as i64;
        let offset = offset.unwrap_or(0);
        let size = size.unwrap_or(length);
        if offset < 0 || size < 0 || length - offset < size {
            raise!(ValueError, "flush values out of range");
        }
        if matches!(self.access, Access::Read | Access::Copy) {
            return Ok(());
        }
        Ok(mapping.flush(offset as usize..(offset + size) as usize)?)
    }

    /// Tell the system how some of the memory will be used.
    #[defaults = "start=0"]
    fn madvise(
        &self,
        thread: &mut Thread,
        option: i32,
        start: Option<i64>,
        length: Option<i64>,
    ) -> PyResult<()> {
        let mapping = self.open(thread)?.clone();
        let size = mapping.len() as i64;
        let start = start.unwrap_or(0);
        let length = length.unwrap_or(size);
        if !(0..size).contains(&start) {
            raise!(ValueError, "madvise start out of bounds");
        }
        if length < 0 {
            raise!(ValueError, "madvise length invalid");
        }
        let Some(end) = start.checked_add(length) else {
            raise!(OverflowError, "madvise length too large");
        };
        Ok(mapping.advise(thread, start as usize..end.min(size) as usize, option)?)
    }

    /// Return the state of the map, in words.
    fn __repr__(thread: &Thread, this: &Obj<Self>) -> String {
        let name = if this.view().is_exactly::<Self>() {
            "mmap.mmap".into()
        } else {
            this.view().type_name()
        };
        let Ok(mapping) = this.open(thread) else {
            return format!("<{name} closed=True>");
        };
        format!(
            "<{name} closed=False, access={}, length={}, pos={}, offset={}>",
            this.access.name(),
            mapping.len(),
            this.position.get(),
            this.offset
        )
    }
}
