//! The methods by which a map is like a file.

use memchr::{memchr, memmem};
use minipy_vm::prelude::*;
use rustix::io::Errno;

use super::Map;

impl Map {
    /// The bytes after the position, which a resize may have left past the end.
    fn unread<'a>(&'a self, thread: &'a Thread) -> PyResult<&'a [u8]> {
        let bytes = self.bytes(thread)?;
        Ok(bytes.get(self.position.get()..).unwrap_or_default())
    }

    /// Copies bytes that start at the position, and moves past them.
    fn take(&self, bytes: &[u8]) -> PyResult<Vec<u8>> {
        minipy_vm::heap::ensure_room(bytes.len())?;
        self.position.update(|position| position + bytes.len());
        Ok(bytes.to_vec())
    }

    fn put(&self, thread: &mut Thread, data: &[u8], complaint: &str) -> PyResult<()> {
        self.change(thread, |bytes| {
            let start = self.position.get();
            let Some(place) = bytes.get_mut(start..start + data.len()) else {
                return Err(Exc::ValueError.error(complaint));
            };
            place.copy_from_slice(data);
            self.position.set(start + data.len());
            Ok(())
        })
    }

    fn search(
        &self,
        thread: &Thread,
        start: Option<i64>,
        end: Option<i64>,
        find: impl FnOnce(&[u8]) -> Option<usize>,
    ) -> PyResult<i64> {
        let bytes = self.bytes(thread)?;
        let bounds = Bounds {
            start: start.or(Some(self.position.get() as i64)),
            stop: end,
            step: 1,
        };
        let range = bounds.within(bytes.len());
        let searched = bytes.get(range.start as usize..range.stop as usize);
        let found = searched.and_then(find);
        Ok(found.map_or(-1, |index| range.start + index as i64))
    }
}

pub struct AsFile;

#[natives]
impl AsFile {
    /// Return the next `n` bytes, or as many as are left.
    fn read(thread: &Thread, this: &Map, n: Maybe<i64>) -> PyResult<Vec<u8>> {
        let unread = this.unread(thread)?;
        let wanted = n.and_then(|count| usize::try_from(count).ok());
        this.take(
            wanted
                .and_then(|count| unread.get(..count))
                .unwrap_or(unread),
        )
    }

    /// Return the next byte.
    fn read_byte(thread: &Thread, this: &Map) -> PyResult<i64> {
        let Some(&byte) = this.unread(thread)?.first() else {
            raise!(ValueError, "read byte out of range");
        };
        this.position.update(|position| position + 1);
        Ok(byte.into())
    }

    /// Return the bytes up to and including the next newline.
    fn readline(thread: &Thread, this: &Map) -> PyResult<Vec<u8>> {
        let unread = this.unread(thread)?;
        this.take(memchr(b'\n', unread).map_or(unread, |end| &unread[..=end]))
    }

    /// Write bytes at the position, and return how many.
    fn write(thread: &mut Thread, this: &Map, bytes: Data) -> PyResult<usize> {
        this.put(thread, &bytes, "data out of range")?;
        Ok(bytes.len())
    }

    /// Write one byte at the position.
    fn write_byte(thread: &mut Thread, this: &Map, byte: i64) -> PyResult<()> {
        match u8::try_from(byte) {
            Ok(byte) => this.put(thread, &[byte], "write byte out of range"),
            Err(_) if byte < 0 => {
                raise!(OverflowError, "unsigned byte integer is less than minimum")
            }
            Err(_) => raise!(
                OverflowError,
                "unsigned byte integer is greater than maximum"
            ),
        }
    }

    /// Return the first index of `sub`, from the position or in a range, or -1.
    fn find(
        thread: &Thread,
        this: &Map,
        sub: Data,
        start: Option<i64>,
        end: Option<i64>,
    ) -> PyResult<i64> {
        this.search(thread, start, end, |bytes| memmem::find(bytes, &sub))
    }

    /// Return the last index of `sub`, from the position or in a range, or -1.
    fn rfind(
        thread: &Thread,
        this: &Map,
        sub: Data,
        start: Option<i64>,
        end: Option<i64>,
    ) -> PyResult<i64> {
        this.search(thread, start, end, |bytes| memmem::rfind(bytes, &sub))
    }

    /// Copy `count` bytes from one offset to another.
    #[name = "move"]
    fn copy_within(
        thread: &mut Thread,
        this: &Map,
        dest: i64,
        src: i64,
        count: i64,
    ) -> PyResult<()> {
        this.change(thread, |bytes| {
            let length = bytes.len() as i64;
            if dest.min(src).min(count) < 0 || length - dest.max(src) < count {
                raise!(ValueError, "source, destination, or count out of range");
            }
            bytes.copy_within(src as usize..(src + count) as usize, dest as usize);
            Ok(())
        })
    }

    /// Set the position, and return it.
    #[defaults = "whence=0"]
    fn seek(thread: &Thread, this: &Map, pos: i64, whence: Option<i32>) -> PyResult<i64> {
        let length = this.open(thread)?.len() as i64;
        let origin = match whence.unwrap_or(libc::SEEK_SET) {
            libc::SEEK_SET => 0,
            libc::SEEK_CUR => this.position.get() as i64,
            libc::SEEK_END => length,
            _ => raise!(ValueError, "unknown seek type"),
        };
        let Some(target) = origin
            .checked_add(pos)
            .filter(|it| (0..=length).contains(it))
        else {
            raise!(ValueError, "seek out of range");
        };
        this.position.set(target as usize);
        Ok(target)
    }

    /// Return True.
    fn seekable(_this: &Map) -> bool {
        true
    }

    /// Return the position.
    fn tell(thread: &Thread, this: &Map) -> PyResult<usize> {
        this.open(thread)?;
        Ok(this.position.get())
    }

    /// Return the size of the file, which may be more than is mapped.
    fn size(thread: &Thread, this: &Map) -> PyResult<i64> {
        this.open(thread)?;
        let file = this.file.get(thread).as_ref().ok_or(Errno::BADF)?;
        Ok(rustix::fs::fstat(file)?.st_size)
    }
}
