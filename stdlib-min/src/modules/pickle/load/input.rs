//! Where a pickle comes from.
//!
//! A file must be left just past the pickle's end, which is not known beforehand. So its bytes are
//! looked at with `peek` if it has that, and afterwards read only as far as they were used.

use minipy_vm::prelude::*;

use crate::modules::pickle::cannot_unpickle;
use crate::support::interrupts;

const PEEK_SIZE: usize = 128 * 1024;

/// A size in a pickle may be a lie. No read asks for more than this.
const READ_LIMIT: usize = 1 << 24;

struct File {
    read: Value,
    readline: Value,
    peek: Option<Value>,
}

traverse!(File, [read, readline, peek]);

pub struct Input {
    file: Option<File>,
    window: Ref<Bytes>,
    position: usize,
    /// Where the current frame ends, or the window if there is none.
    limit: usize,
    is_in_frame: bool,
    /// If the window came from `peek`, how much of it has been read from the file.
    taken: Option<usize>,
}

traverse!(Input, [file, window]);

fn truncated<T>() -> PyResult<T> {
    cannot_unpickle!("pickle data was truncated")
}

fn to_bytes(thread: &mut Thread, data: &Value) -> PyResult<Ref<Bytes>> {
    if let Some(bytes) = data.to_ref() {
        return Ok(bytes);
    }
    let lender = buffer_of(thread, data)?;
    Ok(Ref::new(Bytes::new(
        as_bytes(thread, &lender)?.into_owned(),
    )))
}

impl File {
    /// Gives fewer bytes only at the end of the file.
    fn read(&self, thread: &mut Thread, size: usize) -> PyResult<Ref<Bytes>> {
        let read = |thread: &mut Thread, size: usize| {
            let data = protocol::call(thread, &self.read, &[size.into()])?;
            to_bytes(thread, &data)
        };
        if size <= READ_LIMIT {
            return read(thread, size);
        }

        let mut bytes = Vec::new();
        while bytes.len() < size {
            let wanted = READ_LIMIT.min(size - bytes.len());
            let piece = read(thread, wanted)?;
            bytes.try_reserve(piece.0.len())?;
            bytes.extend_from_slice(&piece.0);
            if piece.0.len() < wanted {
                break;
            }
        }
        Ok(Ref::new(Bytes::new(bytes)))
    }

    fn peek(&mut self, thread: &mut Thread) -> PyResult<Option<Ref<Bytes>>> {
        let Some(peek) = &self.peek else {
            return Ok(None);
        };
        let data =
            protocol::call(thread, peek, &[PEEK_SIZE.into()]).catch(Exc::NotImplementedError)?;
        if data.is_none() {
            self.peek = None;
        }
        data.map(|data| to_bytes(thread, &data)).transpose()
    }
}

impl Input {
    pub fn of_bytes(thread: &mut Thread, data: &Value) -> PyResult<Self> {
        let window = to_bytes(thread, data)?;
        Ok(Self::new(None, window))
    }

    pub fn of_file(thread: &mut Thread, file: &Value) -> PyResult<Self> {
        let peek = protocol::find_attr(thread, file, intern!("peek"))?;
        let read = protocol::find_attr(thread, file, intern!("read"))?;
        let readline = protocol::find_attr(thread, file, intern!("readline"))?;
        let (Some(read), Some(readline)) = (read, readline) else {
            raise!(TypeError, "file must have 'read' and 'readline' attributes")
        };
        Ok(Self::new(
            Some(File {
                read,
                readline,
                peek,
            }),
            Ref::new(Bytes::new(Vec::new())),
        ))
    }

    fn new(file: Option<File>, window: Ref<Bytes>) -> Self {
        Self {
            file,
            position: 0,
            limit: window.0.len(),
            window,
            is_in_frame: false,
            taken: None,
        }
    }

    fn show(&mut self, window: Ref<Bytes>, taken: Option<usize>) {
        self.position = 0;
        self.limit = window.0.len();
        self.window = window;
        self.taken = taken;
    }

    /// Moves the file past the bytes that were only peeked at, and have been used.
    fn catch_up(&mut self, thread: &mut Thread) -> PyResult<()> {
        let used = if self.is_in_frame {
            self.limit
        } else {
            self.position
        };
        if let (Some(file), Some(taken)) = (&self.file, self.taken)
            && taken < used
        {
            file.read(thread, used - taken)?;
            self.taken = Some(used);
        }
        Ok(())
    }

    /// Drops what was peeked at and not used, since the program may read or move the file between pickles.
    pub fn finish(&mut self, thread: &mut Thread) -> PyResult<()> {
        self.catch_up(thread)?;
        if self.file.is_some() && (!self.is_in_frame || self.position == self.limit) {
            self.is_in_frame = false;
            self.show(Ref::new(Bytes::new(Vec::new())), None);
        }
        Ok(())
    }

    fn leave_frame(&mut self) -> PyResult<()> {
        if self.is_in_frame && self.position < self.limit {
            cannot_unpickle!("pickle exhausted before end of frame");
        }
        self.is_in_frame = false;
        self.limit = self.window.0.len();
        Ok(())
    }

    /// Tries to have this many bytes at hand, and tells whether there are.
    #[cold]
    fn fetch(&mut self, thread: &mut Thread, size: usize) -> PyResult<bool> {
        self.leave_frame()?;
        interrupts::allow(thread)?;
        if size <= self.limit - self.position {
            return Ok(true);
        }
        self.catch_up(thread)?;
        let Some(file) = &mut self.file else {
            return Ok(false);
        };

        if size < PEEK_SIZE
            && let Some(window) = file.peek(thread)?
            && window.0.len() >= size
        {
            self.show(window, Some(0));
        } else {
            let window = file.read(thread, size)?;
            self.show(window, None);
        }
        Ok(size <= self.limit)
    }

    #[inline(always)]
    fn advance(&mut self, size: usize) -> &[u8] {
        let start = self.position;
        self.position += size;
        &self.window.0[start..self.position]
    }

    #[inline(always)]
    pub fn opcode(&mut self, thread: &mut Thread) -> PyResult<u8> {
        if self.position == self.limit && !self.fetch(thread, 1)? {
            raise!(EOFError, "Ran out of input");
        }
        Ok(self.advance(1)[0])
    }

    #[inline(always)]
    pub fn bytes(&mut self, thread: &mut Thread, size: usize) -> PyResult<&[u8]> {
        if size > self.limit - self.position && !self.fetch(thread, size)? {
            return truncated();
        }
        Ok(self.advance(size))
    }

    /// As `bytes`, but large data from a file is not copied again.
    pub fn bytes_object(&mut self, thread: &mut Thread, size: usize) -> PyResult {
        self.bytes(thread, size)?;
        match self.window.as_value().exact::<Bytes>() {
            Some(whole) if whole.0.len() == size => Ok(whole.into()),
            _ => Ok(self.window.0[self.position - size..self.position].into()),
        }
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self, thread: &mut Thread) -> PyResult<[u8; N]> {
        let bytes = self.bytes(thread, N)?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    /// The next line, without its end.
    pub fn line(&mut self, thread: &mut Thread) -> PyResult<&[u8]> {
        let line_length =
            |input: &Self| memchr::memchr(b'\n', &input.window.0[input.position..input.limit]);
        let mut length = line_length(self);
        if length.is_none() && self.is_in_frame {
            self.leave_frame()?;
            length = line_length(self);
        }
        if length.is_none() {
            self.catch_up(thread)?;
            if let Some(file) = &self.file {
                let line = protocol::call(thread, &file.readline, &[])?;
                self.show(to_bytes(thread, &line)?, None);
                length = line_length(self);
            }
        }

        match length {
            Some(length) => Ok(&self.advance(length + 1)[..length]),
            None => truncated(),
        }
    }

    pub fn enter_frame(&mut self, thread: &mut Thread, size: usize) -> PyResult<()> {
        if self.is_in_frame && self.position < self.limit {
            cannot_unpickle!("beginning of a new frame before end of current frame");
        }
        if !self.fetch(thread, size)? {
            return truncated();
        }
        self.is_in_frame = true;
        self.limit = self.position + size;
        Ok(())
    }
}
