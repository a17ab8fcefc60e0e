//! What a pattern is matched against, and the results that are put together from parts of it.

use minipy_vm::prelude::*;

use super::input::Span;
use super::matcher::group_span;

/// A string or a bytes-like object. Bytes that can change are read anew each time.
#[derive(Clone)]
pub struct Subject {
    pub given: Value,
    /// The same object, unless that lends its bytes by a `__buffer__` method.
    holder: Value,
    /// The part that is searched, as byte offsets.
    pub start: usize,
    pub end: usize,
}

traverse!(Subject, [given, holder]);

impl Subject {
    /// The limits are indices, which may be out of range.
    #[inline(always)]
    pub fn new(thread: &mut Thread, given: &Value, start: i64, end: i64) -> PyResult<Self> {
        let limits = [start, end].map(|index| index.max(0) as usize);
        let (holder, [start, end]) = match given.downcast::<Str>() {
            Some(text) => {
                let offset = |index: usize| text.offset(index.min(text.length()));
                (given.clone(), limits.map(offset))
            }
            None => {
                let (holder, size) = lend(thread, given)?;
                (holder, limits.map(|index| index.min(size)))
            }
        };
        Ok(Self {
            given: given.clone(),
            holder,
            start,
            end,
        })
    }

    #[inline(always)]
    pub fn text(&self) -> Option<&Obj<Str>> {
        self.holder.downcast()
    }

    /// Its bytes, if they can never change.
    #[inline(always)]
    pub fn fixed_bytes(&self) -> Option<&[u8]> {
        match self.text() {
            Some(text) => Some(text.as_bytes()),
            None => Some(&self.holder.downcast::<Bytes>()?.0),
        }
    }

    #[inline(always)]
    pub fn bytes<'a>(&'a self, thread: &'a Thread) -> PyResult<Data<'a>> {
        match self.fixed_bytes() {
            Some(bytes) => Ok(bytes.into()),
            None => as_bytes(thread, &self.holder),
        }
    }

    /// Something that keeps its size from changing, if that could happen.
    #[inline(always)]
    pub fn lock(&self, thread: &mut Thread) -> PyResult<Option<Ref<MemoryView>>> {
        match self.fixed_bytes() {
            Some(_) => Ok(None),
            None => MemoryView::of(thread, &self.holder).map(Some),
        }
    }

    #[inline]
    pub fn index(&self, offset: usize) -> usize {
        self.text().map_or(offset, |text| text.index_at(offset))
    }

    #[inline]
    pub fn part(&self, thread: &Thread, (start, end): Span) -> PyResult {
        match self.text() {
            Some(text) => Ok(text.part(start..end)),
            None => Ok(clipped(&self.bytes(thread)?, (start, end)).into()),
        }
    }
}

/// The object that holds a buffer's bytes, and their number.
fn lend(thread: &mut Thread, given: &Value) -> PyResult<(Value, usize)> {
    if has_buffer(thread, given) {
        let holder = buffer_of(thread, given)?;
        // Bytes with gaps between them are gathered, and so owned.
        if let Ok(Data::Borrowed(bytes)) = as_bytes(thread, &holder) {
            return Ok((holder.clone(), bytes.len()));
        }
    }
    raise!(
        TypeError,
        "expected string or bytes-like object, got '{}'",
        given.type_name()
    )
}

/// A `bytearray` may have shrunk since the match.
#[inline]
fn clipped(bytes: &[u8], (start, end): Span) -> &[u8] {
    &bytes[start.min(bytes.len())..end.min(bytes.len())]
}

/// The parts of a match, which need not have been made an object.
#[derive(Clone, Copy)]
pub struct Groups<'a> {
    pub subject: &'a Subject,
    pub whole: Span,
    pub marks: &'a [Option<usize>],
}

impl Groups<'_> {
    /// Group 0 is the whole match.
    #[inline]
    pub fn span(&self, number: usize) -> Option<Span> {
        match number.checked_sub(1) {
            Some(index) => group_span(self.marks, index),
            None => Some(self.whole),
        }
    }

    /// `default` stands for a group that took no part in the match.
    #[inline]
    pub fn text(&self, thread: &Thread, number: usize, default: &Value) -> PyResult {
        match self.span(number) {
            Some(span) => self.subject.part(thread, span),
            None => Ok(default.clone()),
        }
    }

    /// Those of all groups but the whole.
    pub fn texts(&self, thread: &Thread, default: &Value) -> PyResult<Ref<Tuple>> {
        // If the bytes can be read at all, so can each part.
        self.subject.bytes(thread)?;
        let text = |index| self.text(thread, index + 1, default).unwrap_or(Value::NONE);
        Ok(Tuple::new((0..self.marks.len() / 2).map(text)))
    }
}

/// The pieces of the result of `sub` or `expand`. As with `join`, one of the wrong type is an error
/// only at the end.
pub struct Joiner<'a> {
    subject: &'a Subject,
    output: Vec<u8>,
    count: usize,
    error: Option<PyErr>,
}

impl<'a> Joiner<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        Self {
            subject,
            output: Vec::new(),
            count: 0,
            error: None,
        }
    }

    #[inline]
    pub fn push_span(&mut self, thread: &Thread, span: Span) -> PyResult<()> {
        let bytes = self.subject.bytes(thread)?;
        let part = clipped(&bytes, span);
        self.output.try_reserve(part.len())?;
        self.output.extend_from_slice(part);
        self.count += usize::from(!part.is_empty());
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, thread: &Thread, piece: &Value) -> PyResult<()> {
        let bytes = match (self.subject.text(), piece.downcast::<Str>()) {
            (Some(_), Some(text)) => text.as_bytes().into(),
            (None, None) if is_bytes_like(piece) => as_bytes(thread, piece)?,
            _ => {
                self.refuse(piece);
                return Ok(());
            }
        };
        self.output.try_reserve(bytes.len())?;
        self.output.extend_from_slice(&bytes);
        self.count += 1;
        Ok(())
    }

    #[cold]
    fn refuse(&mut self, piece: &Value) {
        let wanted = match self.subject.text() {
            Some(_) => "str instance",
            None => "a bytes-like object",
        };
        let index = self.count;
        let found = piece.type_name();
        let message = format!("sequence item {index}: expected {wanted}, {found} found");
        self.error.get_or_insert(Exc::TypeError.error(message));
    }

    pub fn finish(self) -> PyResult {
        if let Some(error) = self.error {
            return Err(error);
        }
        Ok(match self.subject.text() {
            Some(_) => TextBuf::from_bytes(self.output)
                .expect("it is whole characters")
                .into(),
            None => self.output.into(),
        })
    }
}
