//! `BufferedReader`, `BufferedWriter` and `BufferedRandom`, which differ only in what they allow.

use std::cell::Cell;

use minipy_vm::prelude::*;

use super::file::FileIo;
use super::{
    BUFFER_SIZE, buffered_base, check_open, close_wrapper, invoke, is_able, is_closed, limit,
    unsupported,
};

#[derive(Default)]
pub struct Buffered {
    /// Empty before `__init__` and after `detach`.
    pub raw: Slot,
    size: Cell<usize>,
    /// What has been read from `raw`, of which `taken` bytes have been given out.
    ahead: Guarded<Vec<u8>>,
    taken: Cell<usize>,
    unwritten: Guarded<Vec<u8>>,
    can_read: Cell<bool>,
    can_write: Cell<bool>,
}

class!(Buffered, "_io._Buffered", [raw], base: Some(buffered_base), natives: &[Buffered::NATIVES], subclassable: true, has_dict: true);
derived_class!(pub reader, "_io.BufferedReader", Buffered::class());
derived_class!(pub writer, "_io.BufferedWriter", Buffered::class());
derived_class!(pub random, "_io.BufferedRandom", Buffered::class());

/// Copies as much of `data` as fits.
pub fn fill(thread: &mut Thread, buffer: &Value, data: &[u8]) -> PyResult<usize> {
    with_writable(thread, buffer, |room| {
        room.iter_mut()
            .zip(data)
            .map(|(place, &byte)| *place = byte)
            .count()
    })
}

impl Buffered {
    fn open(&self, thread: &mut Thread, is_able: bool, action: &str) -> PyResult {
        check_open(self.closed(thread)?)?;
        if is_able {
            self.raw()
        } else {
            Err(unsupported(action))
        }
    }

    pub fn is_flushed(&self, thread: &Thread) -> bool {
        self.unwritten.get(thread).is_empty() && self.unread(thread).is_empty()
    }

    fn unread<'a>(&'a self, thread: &'a Thread) -> &'a [u8] {
        self.ahead
            .get(thread)
            .get(self.taken.get()..)
            .unwrap_or_default()
    }

    fn take(&self, thread: &Thread, most: usize) -> Vec<u8> {
        let part = self.unread(thread)[..most.min(self.unread(thread).len())].to_vec();
        self.taken.update(|taken| taken + part.len());
        part
    }

    /// Makes sure that there is something unread, and tells whether there is. `None` if that would block.
    fn refill(&self, thread: &mut Thread) -> PyResult<Option<bool>> {
        let raw = self.open(thread, self.can_read.get(), "read")?;
        if self.unread(thread).is_empty() {
            self.write_out(thread)?;
            let more =
                protocol::call_method(thread, &raw, intern!("read"), &[self.size.get().into()])?;
            let Some(more) = more.given() else {
                return Ok(None);
            };
            *self.ahead.get_mut(thread) = as_bytes(thread, more)?.into();
            self.taken.set(0);
        }
        Ok(Some(!self.unread(thread).is_empty()))
    }

    /// Moves `raw` back to where the program believes that it is.
    fn rewind(&self, thread: &mut Thread) -> PyResult<()> {
        match self.take(thread, usize::MAX).len() as i64 {
            0 => Ok(()),
            surplus => protocol::call_method(
                thread,
                &self.raw()?,
                intern!("seek"),
                &[(-surplus).into(), 1.into()],
            )
            .map(drop),
        }
    }

    fn write_out(&self, thread: &mut Thread) -> PyResult<()> {
        let (raw, mut bytes) = (self.raw()?, std::mem::take(self.unwritten.get_mut(thread)));
        let mut write = |thread: &mut Thread| {
            while !bytes.is_empty() {
                let count = match raw.downcast::<FileIo>().filter(|_| raw.class().is_built_in) {
                    Some(file) => file.write(thread, (&bytes).into())?,
                    None => protocol::call_method(
                        thread,
                        &raw,
                        intern!("write"),
                        &[bytes.clone().into()],
                    )?
                    .as_i64(),
                };
                match count {
                    Some(count) if count as usize <= bytes.len() => {
                        drop(bytes.drain(..count as usize))
                    }
                    Some(count) => raise!(OSError, "raw write() returned invalid length {count}"),
                    None => return Err(std::io::Error::from_raw_os_error(libc::EAGAIN).into()),
                }
            }
            Ok(())
        };
        let outcome = write(thread);
        // Other threads may have written meanwhile.
        bytes.append(self.unwritten.get_mut(thread));
        *self.unwritten.get_mut(thread) = bytes;
        outcome
    }

    fn ask(&self, thread: &mut Thread, method: &str) -> PyResult {
        invoke(thread, &self.raw()?, method)
    }
}

#[natives]
impl Buffered {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    #[named]
    fn __init__(
        thread: &mut Thread,
        this: &Obj<Self>,
        raw: &Value,
        buffer_size: Option<i64>,
    ) -> PyResult<()> {
        let (can_read, can_write) = (
            !this.view().is_instance(writer()),
            !this.view().is_instance(reader()),
        );
        for (is_needed, ability) in [
            (can_read && can_write, "seekable"),
            (can_read, "readable"),
            (can_write, "writable"),
        ] {
            if is_needed && !is_able(thread, raw, ability)? {
                return Err(unsupported(&format!("File or stream is not {ability}.")));
            }
        }
        let size @ 1.. = buffer_size.unwrap_or(BUFFER_SIZE) else {
            raise!(ValueError, "buffer size must be strictly positive")
        };
        this.raw.set(raw.clone());
        this.size.set(size as usize);
        this.can_read.set(can_read);
        this.can_write.set(can_write);
        Ok(())
    }

    pub fn write(&self, thread: &mut Thread, data: Data) -> PyResult<usize> {
        self.open(thread, self.can_write.get(), "write")?;
        self.rewind(thread)?;
        let unwritten = self.unwritten.get_mut(thread);
        unwritten.try_reserve(data.len())?;
        unwritten.extend_from_slice(&data);
        (unwritten.len() > self.size.get())
            .then(|| self.write_out(thread))
            .transpose()
            .map(|_| data.len())
    }

    fn read(&self, thread: &mut Thread, size: Maybe<i64>) -> PyResult<Option<Vec<u8>>> {
        if size.is_some_and(|size| size < -1) {
            raise!(ValueError, "read length must be non-negative or -1");
        }
        let mut all = Vec::new();
        while all.len() < limit(size) {
            match self.refill(thread)? {
                Some(true) => all
                    .try_reserve(self.unread(thread).len().min(limit(size)))
                    .map(|()| all.extend(self.take(thread, limit(size) - all.len())))?,
                None if all.is_empty() => return Ok(None),
                _ => break,
            }
        }
        Ok(Some(all))
    }

    fn read1(&self, thread: &mut Thread, size: Option<i64>) -> PyResult<Vec<u8>> {
        (size != Some(0))
            .then(|| self.refill(thread))
            .transpose()
            .map(|_| self.take(thread, limit(size)))
    }

    fn peek(&self, thread: &mut Thread, _size: Option<i64>) -> PyResult<Vec<u8>> {
        self.refill(thread).map(|_| self.unread(thread).into())
    }

    fn readline(&self, thread: &mut Thread, size: Maybe<i64>) -> PyResult<Vec<u8>> {
        let mut line = Vec::new();
        while !line.ends_with(b"\n")
            && line.len() < limit(size)
            && self.refill(thread)? == Some(true)
        {
            let length = memchr::memchr(b'\n', self.unread(thread)).map_or(usize::MAX, |at| at + 1);
            line.extend(self.take(thread, length.min(limit(size) - line.len())));
        }
        Ok(line)
    }

    fn flush(&self, thread: &mut Thread) -> PyResult<()> {
        self.open(thread, true, "")?;
        if self.can_write.get() {
            self.write_out(thread).and_then(|()| self.rewind(thread))
        } else {
            Ok(())
        }
    }

    fn tell(&self, thread: &mut Thread) -> PyResult<i64> {
        let position = self
            .ask(thread, "tell")
            .and_then(|position| protocol::index(thread, &position))?;
        Ok(position + self.unwritten.get(thread).len() as i64 - self.unread(thread).len() as i64)
    }

    fn seek(&self, thread: &mut Thread, offset: i64, whence: Option<i32>) -> PyResult {
        let (can_seek, whence) = (
            is_able(thread, &self.raw()?, "seekable")?,
            whence.unwrap_or(0),
        );
        let raw = self.open(thread, can_seek, "File or stream is not seekable.")?;
        if !(0..=4).contains(&whence) {
            raise!(ValueError, "whence value {whence} unsupported");
        }
        self.write_out(thread)?;
        let offset = offset.saturating_sub(if whence == 1 {
            self.unread(thread).len() as i64
        } else {
            0
        });
        protocol::call_method(
            thread,
            &raw,
            intern!("seek"),
            &[offset.into(), whence.into()],
        )
        .inspect(|_| self.ahead.get_mut(thread).clear())
    }

    fn truncate(&self, thread: &mut Thread, size: Option<&Value>) -> PyResult {
        let raw = self.open(thread, self.can_write.get(), "truncate")?;
        self.flush(thread).and_then(|()| {
            protocol::call_method(thread, &raw, intern!("truncate"), &[size.cloned().into()])
        })
    }

    fn close(thread: &mut Thread, this: &Obj<Self>) -> PyResult<()> {
        close_wrapper(thread, &this.view(), &this.raw()?)
    }
    fn detach(&self, thread: &mut Thread) -> PyResult {
        self.flush(thread).map(|()| self.raw.take())
    }
    fn readable(&self, thread: &mut Thread) -> PyResult<bool> {
        self.open(thread, true, "").map(|_| self.can_read.get())
    }
    fn writable(&self, thread: &mut Thread) -> PyResult<bool> {
        self.open(thread, true, "").map(|_| self.can_write.get())
    }
    fn seekable(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, "seekable")
    }
    fn fileno(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, "fileno")
    }
    fn isatty(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, "isatty")
    }
    #[getter]
    fn raw(&self) -> PyResult {
        self.raw
            .get()
            .filled()
            .ok_or_else(|| Exc::ValueError.error("raw stream has been detached"))
    }
    #[getter]
    pub fn closed(&self, thread: &mut Thread) -> PyResult<bool> {
        is_closed(thread, &self.raw()?)
    }
    #[getter]
    fn name(&self, thread: &mut Thread) -> PyResult {
        protocol::get_attr(thread, &self.raw()?, intern!("name"))
    }
    #[getter]
    fn mode(&self, thread: &mut Thread) -> PyResult {
        protocol::get_attr(thread, &self.raw()?, intern!("mode"))
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<String> {
        let name = this
            .name(thread)
            .ok()
            .map(|name| protocol::repr(thread, &name))
            .transpose()?;
        Ok(format!(
            "<{}{}>",
            this.view().type_name(),
            name.map(|name| format!(" name={name}")).unwrap_or_default()
        ))
    }
}
