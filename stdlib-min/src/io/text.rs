//! `TextIOWrapper`.

use std::cell::Cell;

use minipy_vm::codec::{self, Encoding};
use minipy_vm::import;
use minipy_vm::prelude::*;

use super::buffered::Buffered;
use super::newline::Newlines;
use super::{
    check_open, close_wrapper, invoke, is_able, is_closed, is_open_file, limit, text_base,
    unsupported,
};

const CHUNK: usize = 8192;

#[derive(Default)]
pub struct TextFile {
    /// Empty before `__init__` and after `detach`.
    buffer: Slot,
    encoding: Slot,
    errors: Slot,
    native: Cell<Option<Encoding>>,
    /// The incremental codecs of an encoding that is not native.
    encoder: Slot,
    decoder: Slot,
    newlines: Newlines,
    by_line: Cell<bool>,
    writes_through: Cell<bool>,
    can_read: Cell<bool>,
    can_write: Cell<bool>,
    state: Guarded<State>,
}

#[derive(Default)]
struct State {
    unwritten: Vec<u8>,
    /// Text with its own line endings, of which `taken` bytes have been given out.
    ahead: String,
    taken: usize,
    /// The start of a character.
    undecoded: Vec<u8>,
}

class!(TextFile, "_io.TextIOWrapper", [buffer, encoder, decoder], base: Some(text_base), natives: &[TextFile::NATIVES], subclassable: true, has_dict: true);

impl TextFile {
    fn open(&self, thread: &mut Thread, is_able: bool, complaint: &str) -> PyResult {
        let buffer = self.buffer()?;
        check_open(is_closed(thread, &buffer)?)?;
        if is_able {
            Ok(buffer)
        } else {
            Err(unsupported(complaint))
        }
    }

    fn set_codec(&self, thread: &mut Thread, encoding: &str, errors: &str) -> PyResult<()> {
        let encoding = if encoding == "locale" {
            "UTF-8"
        } else {
            encoding
        };
        self.native.set(Encoding::named(Some(encoding)));
        if self.native.get().is_none() {
            let pair = import::call_in(
                thread,
                "_codecs",
                "_incremental_pair",
                &[encoding.into(), errors.into()],
            )?;
            [&self.encoder, &self.decoder]
                .into_iter()
                .zip(protocol::collect(thread, &pair)?)
                .for_each(|(slot, codec)| slot.set(codec));
            if self.tell(thread).is_ok_and(|position| position != 0) {
                self.restart_encoder(thread, false)?;
            }
        }
        self.encoding.set(encoding.into());
        self.errors.set(errors.into());
        Ok(())
    }

    /// Only the start of a file gets a byte order mark.
    fn restart_encoder(&self, thread: &mut Thread, is_at_start: bool) -> PyResult {
        if is_at_start {
            invoke(thread, &self.encoder.get(), "reset")
        } else {
            protocol::call_method(
                thread,
                &self.encoder.get(),
                intern!("setstate"),
                &[0.into()],
            )
        }
    }

    fn unread<'a>(&'a self, thread: &'a Thread) -> &'a str {
        &self.state.get(thread).ahead[self.state.get(thread).taken..]
    }

    /// Adds what `write` does to the unwritten bytes, if that is all there is to do. They are
    /// already encoded, provided that the encoding extends ASCII.
    #[inline]
    pub(super) fn buffer_only(
        &self,
        thread: &mut Thread,
        write: impl FnOnce(&mut Vec<u8>) -> Option<()>,
    ) -> bool {
        let is_plain = self.can_write.get()
            && !(self.can_read.get() || self.by_line.get() || self.writes_through.get())
            && self.native.get().is_some_and(Encoding::extends_ascii)
            && self.newlines.replacement().is_none()
            && is_open_file(&self.buffer.get());
        let unwritten = &mut self.state.get_mut(thread).unwritten;
        let before = unwritten.len();
        let is_done = is_plain && write(unwritten).is_some() && unwritten.len() < CHUNK;
        if !is_done {
            unwritten.truncate(before);
        }
        is_done
    }

    /// The next line, if it has been read ahead and needs no translating.
    #[inline]
    pub(super) fn buffered_line(&self, thread: &mut Thread, keeps_ending: bool) -> Option<Value> {
        let text = (self.can_read.get() && is_open_file(&self.buffer.get()))
            .then(|| self.unread(thread))?;
        let ending = self.newlines.plain_ending(text)?;
        let line = text[..ending + usize::from(keeps_ending)].into();
        self.state.get_mut(thread).taken += ending + 1;
        Some(line)
    }

    pub(super) fn is_flushed(&self, thread: &Thread) -> bool {
        let buffer = self.buffer.get();
        self.state.get(thread).unwritten.is_empty()
            && buffer.class().is_built_in
            && buffer
                .downcast::<Buffered>()
                .is_some_and(|buffer| buffer.is_flushed(thread))
    }

    fn write_out(&self, thread: &mut Thread) -> PyResult<()> {
        match std::mem::take(&mut self.state.get_mut(thread).unwritten) {
            bytes if bytes.is_empty() => Ok(()),
            bytes => minipy_vm::runtime::stream::write(thread, &self.buffer()?, &bytes.into()),
        }
    }

    /// Decodes one more chunk, or else all the rest. Tells whether there may be more.
    fn refill(&self, thread: &mut Thread, to_end: bool) -> PyResult<bool> {
        self.write_out(thread)?;
        let buffer = self.buffer()?;
        let method = if !to_end && protocol::find_attr(thread, &buffer, intern!("read1"))?.is_some()
        {
            intern!("read1")
        } else {
            intern!("read")
        };
        let chunk = protocol::call_method(
            thread,
            &buffer,
            method,
            &[CHUNK.into()][..usize::from(!to_end)],
        )?;
        let mut bytes = std::mem::take(&mut self.state.get_mut(thread).undecoded);
        let is_final = as_bytes(thread, &chunk)
            .inspect(|chunk| bytes.extend_from_slice(chunk))?
            .is_empty()
            || to_end;
        let (text, used) = match self.native.get() {
            Some(encoding) => encoding.decode(
                thread,
                &bytes,
                Some(protocol::plain_str(&self.errors.get()).utf8()?),
                is_final,
            )?,
            None => (
                protocol::plain_str(&protocol::call_method(
                    thread,
                    &self.decoder.get(),
                    intern!("decode"),
                    &[chunk, is_final.into()],
                )?),
                bytes.len(),
            ),
        };
        let state = self.state.get_mut(thread);
        state.ahead.drain(..std::mem::take(&mut state.taken));
        state.ahead.try_reserve(text.len())?;
        state.ahead += text.utf8()?;
        state.undecoded = bytes.split_off(used);
        Ok(!is_final)
    }

    fn take(&self, thread: &mut Thread, length: usize) -> Value {
        let text = (*self.newlines.incoming(&self.unread(thread)[..length])).into();
        self.state.get_mut(thread).taken += length;
        text
    }

    /// How many bytes the first `count` characters to be given out have, once that is certain.
    fn measure(&self, text: &str, count: usize) -> Option<usize> {
        let is_merged = |at: usize| {
            self.newlines.setting.get().is_none()
                && text[at..].starts_with('\n')
                && text[..at].ends_with('\r')
        };
        let end = (count <= text.len()).then(|| {
            text.char_indices()
                .map(|(at, _)| at)
                .filter(|&at| !is_merged(at))
                .nth(count)
        })?;
        end.or_else(|| {
            (!text.ends_with('\r') && !text.contains("\r\n") && text.chars().count() == count)
                .then_some(text.len())
        })
    }

    fn forget_input(&self, thread: &mut Thread) {
        let state = self.state.get_mut(thread);
        state.taken = state.ahead.len();
        state.undecoded.clear();
    }

    fn ask(&self, thread: &mut Thread, method: &str) -> PyResult {
        invoke(thread, &self.buffer()?, method)
    }
}

#[natives(leaf(io))]
impl TextFile {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    #[named]
    #[expect(clippy::too_many_arguments, reason = "this is Python's signature")]
    fn __init__(
        thread: &mut Thread,
        this: &Self,
        buffer: &Value,
        encoding: Maybe<&str>,
        errors: Maybe<&str>,
        newline: Maybe<&str>,
        line_buffering: Option<bool>,
        write_through: Option<bool>,
    ) -> PyResult<()> {
        this.newlines.set(newline)?;
        this.can_read.set(is_able(thread, buffer, "readable")?);
        this.can_write.set(is_able(thread, buffer, "writable")?);
        this.by_line.set(line_buffering.unwrap_or(false));
        this.writes_through.set(write_through.unwrap_or(false));
        this.buffer.set(buffer.clone());
        this.set_codec(
            thread,
            encoding.unwrap_or("locale"),
            errors.unwrap_or("strict"),
        )
        .inspect_err(|_| this.buffer.set(Value::EMPTY))
    }

    fn reconfigure(
        &self,
        thread: &mut Thread,
        #[keyword] encoding: Maybe<&str>,
        #[keyword] errors: Maybe<&str>,
        #[keyword] newline: Option<&Value>,
        #[keyword] line_buffering: Maybe<bool>,
        #[keyword] write_through: Maybe<bool>,
    ) -> PyResult<()> {
        self.flush(thread)?;
        newline
            .map(|newline| {
                self.newlines.set(
                    newline
                        .given()
                        .map(|it| protocol::plain_str(it).to_string())
                        .as_deref(),
                )
            })
            .transpose()?;
        self.by_line
            .update(|before| line_buffering.unwrap_or(before));
        self.writes_through
            .update(|before| write_through.unwrap_or(before));
        let [known, handler] =
            [&self.encoding, &self.errors].map(|slot| protocol::plain_str(&slot.get()).to_string());
        encoding.or(errors).map_or(Ok(()), |_| {
            self.set_codec(
                thread,
                encoding.unwrap_or(&known),
                errors.unwrap_or(encoding.map_or(&handler, |_| "strict")),
            )
        })
    }

    #[leaf]
    fn write(&self, thread: &mut Thread, text: &Obj<Str>) -> PyResult<usize> {
        let verbatim = self
            .native
            .get()
            .filter(|_| text.len() < CHUNK)
            .and_then(|encoding| encoding.verbatim(text));
        if self.buffer_only(thread, |bytes| {
            verbatim.map(|text| bytes.extend_from_slice(text))
        }) {
            return Ok(text.length());
        }
        thread.leave_leaf()?;
        self.open(thread, self.can_write.get(), "not writable")?;
        let written = self
            .newlines
            .replacement()
            .map_or(text.to_ref(), |ending| Str::new(text.replace('\n', ending)));
        let bytes = match self.native.get() {
            Some(encoding) if let Some(bytes) = encoding.verbatim(&written) => Data::from(bytes),
            Some(encoding) => encoding
                .encode(
                    thread,
                    &written,
                    Some(protocol::plain_str(&self.errors.get()).utf8()?),
                )?
                .into(),
            None => protocol::call_method(
                thread,
                &self.encoder.get(),
                intern!("encode"),
                &[written.to_value()],
            )
            .and_then(|bytes| Ok(as_bytes(thread, &bytes)?.to_vec()))?
            .into(),
        };
        self.forget_input(thread);
        let unwritten = &mut self.state.get_mut(thread).unwritten;
        unwritten.try_reserve(bytes.len())?;
        unwritten.extend_from_slice(&bytes);
        if self.by_line.get() && (text.contains('\n') || text.contains('\r')) {
            self.flush(thread)?;
        } else if unwritten.len() >= CHUNK || self.writes_through.get() {
            self.write_out(thread)?;
        }
        Ok(text.length())
    }

    fn read(&self, thread: &mut Thread, size: Maybe<i64>) -> PyResult {
        self.open(thread, self.can_read.get(), "not readable")?;
        while self.measure(self.unread(thread), limit(size)).is_none()
            && self.refill(thread, limit(size) == usize::MAX)?
        {}
        Ok(self.take(
            thread,
            self.measure(self.unread(thread), limit(size))
                .unwrap_or(self.unread(thread).len()),
        ))
    }

    #[leaf]
    fn __next__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        match this
            .view()
            .class()
            .is_built_in
            .then(|| this.buffered_line(thread, true))
            .flatten()
        {
            Some(line) => Ok(line),
            None => thread
                .leave_leaf()
                .and_then(|()| super::Base::__next__(thread, &this.view())),
        }
    }

    #[leaf]
    fn readline(&self, thread: &mut Thread, size: Option<i64>) -> PyResult {
        if let Some(line) = size
            .is_none()
            .then(|| self.buffered_line(thread, true))
            .flatten()
        {
            return Ok(line);
        }
        thread.leave_leaf()?;
        self.open(thread, self.can_read.get(), "not readable")?;
        let (mut searched, mut has_more) = (0, true);
        loop {
            let text = self.unread(thread);
            let line_end = self
                .newlines
                .line_end(&text[searched..])
                .map(|end| searched + end);
            if let Some(end) = self
                .measure(&text[..line_end.unwrap_or(text.len())], limit(size))
                .or(line_end)
                .or((!has_more).then_some(text.len()))
            {
                return Ok(self.take(thread, end));
            }
            searched = text.floor_char_boundary(text.len().saturating_sub(1));
            has_more = self.refill(thread, false)?;
        }
    }

    /// What has been read ahead is encoded again to learn its size.
    fn tell(&self, thread: &mut Thread) -> PyResult<i64> {
        self.flush(thread)?;
        let (position, encoding) = (
            self.ask(thread, "tell")?,
            protocol::plain_str(&self.encoding.get()).to_string(),
        );
        let [ahead, mark] = [Str::new(self.unread(thread)), Str::new("")]
            .map(|text| codec::encode(thread, &text, Some(&encoding), Some("surrogateescape")));
        Ok(protocol::index(thread, &position)?
            - (ahead?.len() - mark?.len() + self.state.get(thread).undecoded.len()) as i64)
    }

    fn seek(&self, thread: &mut Thread, cookie: i64, whence: Option<i32>) -> PyResult {
        match whence.unwrap_or(0) {
            0 if cookie < 0 => raise!(ValueError, "negative seek position {cookie}"),
            1 if cookie == 0 => {
                return self
                    .tell(thread)
                    .and_then(|here| self.seek(thread, here, None));
            }
            whence @ (1 | 2) if cookie != 0 => {
                return Err(unsupported(&format!(
                    "can't do nonzero {}-relative seeks",
                    if whence == 1 { "cur" } else { "end" }
                )));
            }
            0 | 2 => self.flush(thread)?,
            whence => raise!(ValueError, "invalid whence ({whence}, should be 0, 1 or 2)"),
        };
        let position = protocol::call_method(
            thread,
            &self.buffer()?,
            intern!("seek"),
            &[cookie.into(), whence.unwrap_or(0).into()],
        )?;
        self.forget_input(thread);
        if self.native.get().is_none() {
            let is_at_start = position.as_i64() == Some(0);
            is_at_start
                .then(|| invoke(thread, &self.decoder.get(), "reset"))
                .transpose()?;
            self.restart_encoder(thread, is_at_start)?;
        }
        Ok(position)
    }

    fn truncate(&self, thread: &mut Thread, size: Option<&Value>) -> PyResult {
        self.flush(thread).and_then(|_| {
            protocol::call_method(
                thread,
                &self.buffer()?,
                intern!("truncate"),
                &[size.cloned().into()],
            )
        })
    }

    fn flush(&self, thread: &mut Thread) -> PyResult {
        self.open(thread, true, "")
            .and_then(|_| self.write_out(thread))
            .and_then(|()| self.ask(thread, "flush"))
    }
    fn close(thread: &mut Thread, this: &Obj<Self>) -> PyResult<()> {
        close_wrapper(thread, &this.view(), &this.buffer()?)
    }
    fn detach(&self, thread: &mut Thread) -> PyResult {
        self.flush(thread).map(|_| self.buffer.take())
    }
    fn readable(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, "readable")
    }
    fn writable(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, "writable")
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
    fn buffer(&self) -> PyResult {
        self.buffer
            .get()
            .filled()
            .ok_or_else(|| Exc::ValueError.error("underlying buffer has been detached"))
    }
    #[getter]
    fn closed(&self, thread: &mut Thread) -> PyResult<bool> {
        is_closed(thread, &self.buffer()?)
    }
    #[getter]
    fn name(&self, thread: &mut Thread) -> PyResult {
        protocol::get_attr(thread, &self.buffer()?, intern!("name"))
    }
    #[getter]
    fn encoding(&self) -> Option<Value> {
        self.encoding.get().filled()
    }
    #[getter]
    fn errors(&self) -> Option<Value> {
        self.errors.get().filled()
    }
    #[getter]
    fn newlines(&self) -> Value {
        self.newlines.seen()
    }
    #[getter]
    fn line_buffering(&self) -> bool {
        self.by_line.get()
    }
    #[getter]
    fn write_through(&self) -> bool {
        self.writes_through.get()
    }

    fn __repr__(thread: &mut Thread, this: &Value) -> PyResult<String> {
        let mut text = format!("<{}", this.type_name());
        for name in [intern!("name"), intern!("mode"), intern!("encoding")] {
            if let Ok(value) = protocol::get_attr(thread, this, name) {
                text += &format!(" {name}={}", protocol::repr(thread, &value)?);
            }
        }
        Ok(text + ">")
    }
}
