//! Calls on files and their descriptors.

use std::ffi::CStr;
use std::io::{IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::ops::RangeInclusive;
use std::os::fd::AsRawFd;
use std::time::Duration;

use memmap2::MmapMut;
use rustix::event::{FdSetElement, FdSetIter, fd_set_insert};
use rustix::fs::{AtFlags, Mode, OFlags, RawDir};
use rustix::io::{Errno, ReadWriteFlags, Result};
use rustix::process::{Resource, getrlimit};

use super::{Fd, Room, Span, checked, timespec};

pub fn truncate(name: &CStr, length: i64) -> Result<()> {
    // SAFETY: the name ends with a zero.
    checked(unsafe { libc::truncate(name.as_ptr(), length) }).map(drop)
}

/// Unlike the system call, the C library can refrain from following a link.
pub fn chmodat(folder: Fd, name: &CStr, mode: u32, flags: AtFlags) -> Result<()> {
    // SAFETY: the name ends with a zero.
    checked(unsafe { libc::fchmodat(folder.0, name.as_ptr(), mode, flags.bits() as i32) }).map(drop)
}

/// Where a transfer of several buffers starts.
#[derive(Clone, Copy)]
pub enum Position {
    Current,
    At { offset: i64, flags: ReadWriteFlags },
}

pub fn read_scattered(fd: Fd, rooms: &[Room], position: Position) -> Result<usize> {
    let mut slices: Vec<_> = rooms
        .iter()
        .map(|room| IoSliceMut::new(room.lend()))
        .collect();
    match position {
        Position::Current => rustix::io::readv(fd, &mut slices),
        Position::At { offset, flags } => {
            rustix::io::preadv2(fd, &mut slices, offset as u64, flags)
        }
    }
}

pub fn write_gathered(fd: Fd, spans: &[Span], position: Position) -> Result<usize> {
    let slices: Vec<_> = spans.iter().map(|span| IoSlice::new(span.lend())).collect();
    match position {
        Position::Current => rustix::io::writev(fd, &slices),
        Position::At { offset, flags } => rustix::io::pwritev2(fd, &slices, offset as u64, flags),
    }
}

pub fn write_at(fd: Fd, data: Span, offset: i64) -> Result<usize> {
    rustix::io::pwrite(fd, data.lend(), offset as u64)
}

/// Closes whichever of the descriptors are open. It allocates nothing, so a child may call it.
pub fn close_range(range: RangeInclusive<i32>) {
    let first = (*range.start()).max(0);
    let last = *range.end();
    if first > last {
        return;
    }
    // SAFETY: the call touches no memory.
    if unsafe { libc::syscall(libc::SYS_close_range, first, last, 0) } == 0 {
        return;
    }

    // That call came with Linux 5.9, and some sandboxes refuse it.
    if close_listed(first..=last).is_err() {
        let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        for fd in (first..=last).take_while(|&fd| (fd as u64) < limit) {
            close_quietly(fd);
        }
    }
}

fn close_listed(range: RangeInclusive<i32>) -> Result<()> {
    let listing = rustix::fs::open(c"/proc/self/fd", OFlags::CLOEXEC, Mode::empty())?;
    let mut buffer = [MaybeUninit::uninit(); 1024];
    let mut entries = RawDir::new(&listing, &mut buffer);
    while let Some(entry) = entries.next() {
        if let Ok(name) = entry?.file_name().to_str()
            && let Ok(fd) = name.parse()
            && range.contains(&fd)
            && fd != listing.as_raw_fd()
        {
            close_quietly(fd);
        }
    }
    Ok(())
}

/// Closes a descriptor where there is no one to tell of an error.
pub fn close_quietly(fd: i32) {
    // SAFETY: the call touches no memory.
    unsafe { libc::close(fd) };
}

/// A set of descriptors for [`select`].
#[derive(Clone, Copy, Default)]
pub struct FdSet([FdSetElement; FdSet::CAPACITY / (8 * size_of::<FdSetElement>())]);

impl FdSet {
    /// Every descriptor in a set is below this.
    pub const CAPACITY: usize = libc::FD_SETSIZE;

    pub fn insert(&mut self, fd: Fd) {
        fd_set_insert(&mut self.0, fd.0);
    }

    pub fn members(&self) -> impl Iterator<Item = Fd> {
        FdSetIter::new(&self.0).map(Fd)
    }
}

/// Of the descriptors to read, to write and to watch for trouble, gives those that are ready.
pub fn select(mut sets: [FdSet; 3], timeout: Option<Duration>) -> Result<[FdSet; 3]> {
    let highest = sets.iter().flat_map(FdSet::members).map(|fd| fd.0).max();
    let [readers, writers, troubled] = sets.each_mut().map(|set| Some(&mut set.0[..]));
    let timeout = timeout.map(timespec);
    // SAFETY: the sets have room for the highest descriptor. One that is not open gives `EBADF`.
    unsafe {
        let bound = highest.map_or(0, |highest| highest + 1);
        rustix::event::select(bound, readers, writers, troubled, timeout.as_ref())?;
    }
    Ok(sets)
}

/// One of the two calls that take a command, and an argument whose meaning depends on it.
#[derive(Clone, Copy)]
pub enum Control {
    Fcntl(i32),
    Ioctl(u64),
}

impl Control {
    pub fn with_number(self, fd: Fd, number: i32) -> Result<i32> {
        // SAFETY: we never give it an address. A program that makes one up goes behind the back of
        // the runtime, as it could by writing to `/proc/self/mem`.
        unsafe { self.issue(fd, number as u32 as usize) }
    }

    /// The kernel gets a copy at the end of a mapping, so a command that needs more room than the
    /// program gave it meets a page that it cannot touch, and fails with `EFAULT`.
    pub fn with_buffer(self, fd: Fd, buffer: Room) -> Result<i32> {
        /// Programs count on this much room, however short their buffer.
        const LEAST_ROOM: usize = 1024;

        let libc::iovec {
            iov_base,
            iov_len: length,
        } = buffer.iovec();
        let original = iov_base.cast::<u8>();
        let page = rustix::param::page_size();
        let room = length.max(LEAST_ROOM).next_multiple_of(size_of::<u128>());
        let usable = room.next_multiple_of(page);
        let mut mapping = MmapMut::map_anon(usable + page).map_err(|_| Errno::NOMEM)?;

        // SAFETY: the copy has `room` bytes of the mapping, and the last page follows them. The
        // original is pinned, and has `length` bytes.
        unsafe {
            let guard = mapping.as_mut_ptr().add(usable);
            let copy = guard.sub(room);
            checked(libc::mprotect(guard.cast(), page, libc::PROT_NONE))?;
            copy.copy_from(original, length);
            let result = self.issue(fd, copy.expose_provenance())?;
            copy.copy_to(original, length);
            Ok(result)
        }
    }

    /// # Safety
    /// If the command takes the argument for an address, the kernel may write there.
    unsafe fn issue(self, fd: Fd, argument: usize) -> Result<i32> {
        // SAFETY: the caller's promise.
        checked(unsafe {
            match self {
                Self::Fcntl(command) => libc::fcntl(fd.0, command, argument),
                Self::Ioctl(request) => libc::ioctl(fd.0, request, argument),
            }
        })
    }
}

/// Locks or unlocks a range of a file.
pub fn lock_range(fd: Fd, wait: Wait, range: &libc::flock) -> Result<()> {
    let command = match wait {
        Wait::Yes => libc::F_SETLKW,
        Wait::No => libc::F_SETLK,
    };
    // SAFETY: these commands only read the range.
    checked(unsafe { libc::fcntl(fd.0, command, std::ptr::from_ref(range)) }).map(drop)
}

#[derive(Clone, Copy)]
pub enum Wait {
    Yes,
    No,
}
