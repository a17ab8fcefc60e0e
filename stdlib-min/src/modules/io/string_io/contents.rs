//! The text of a `StringIO`.
//!
//! Nearly every one is written or read from start to end, which packed text does in bulk. Only when a
//! program jumps about in text that is not ASCII, or overwrites, are the characters spread out.

use minipy_vm::heap::ensure_room;
use minipy_vm::prelude::*;

use crate::modules::io::newline::Newline;

pub enum Contents {
    Packed(PackedText),
    Spread(Vec<CodePoint>),
}

#[derive(Default)]
pub struct PackedText {
    text: TextBuf,
    /// In characters.
    length: usize,
    /// Where the last read ended.
    bookmark: Bookmark,
}

#[derive(Clone, Copy, Default)]
struct Bookmark {
    index: usize,
    offset: usize,
}

impl Default for Contents {
    fn default() -> Self {
        Self::Packed(PackedText::default())
    }
}

impl PackedText {
    #[inline]
    fn is_ascii(&self) -> bool {
        self.text.len() == self.length
    }

    /// The byte offset of a character, if that is known without counting.
    #[inline]
    fn offset(&self, index: usize) -> Option<usize> {
        match index {
            _ if index >= self.length => Some(self.text.len()),
            _ if index == 0 || self.is_ascii() => Some(index),
            _ if index == self.bookmark.index => Some(self.bookmark.offset),
            _ => None,
        }
    }

    #[inline]
    fn append(&mut self, text: &Text, length: usize) -> PyResult<()> {
        self.text.try_reserve(text.len())?;
        self.text.push_text(text);
        self.length += length;
        Ok(())
    }

    #[inline]
    fn read(&mut self, start: Bookmark, most: usize, newline: Option<Newline>) -> (Value, usize) {
        let mut part = &self.text[start.offset..];
        if most < part.len() {
            part = if self.is_ascii() {
                &part[..most]
            } else {
                part.truncated(most)
            };
        }
        if let Some(size) = newline.and_then(|newline| newline.line_size(part.as_bytes())) {
            part = &part[..size];
        }

        let length = if self.is_ascii() {
            part.len()
        } else {
            part.count_characters()
        };
        self.bookmark = Bookmark {
            index: start.index + length,
            offset: start.offset + part.len(),
        };
        (part.into(), length)
    }
}

/// How many characters the first line has with its ending.
fn line_length(characters: &[CodePoint], newline: Newline) -> Option<usize> {
    let is_at = |index: usize, wanted: char| characters.get(index).is_some_and(|&it| it == wanted);
    let ends_line = |&index: &usize| match newline {
        Newline::Translated | Newline::Lf => is_at(index, '\n'),
        Newline::Cr => is_at(index, '\r'),
        Newline::CrLf => is_at(index, '\n') && index > 0 && is_at(index - 1, '\r'),
        Newline::Any => is_at(index, '\n') || is_at(index, '\r') && !is_at(index + 1, '\n'),
    };
    (0..characters.len()).find(ends_line).map(|last| last + 1)
}

impl Contents {
    /// In characters.
    #[inline]
    pub fn length(&self) -> usize {
        match self {
            Self::Packed(packed) => packed.length,
            Self::Spread(characters) => characters.len(),
        }
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::Packed(packed) => Value::from(&*packed.text),
            Self::Spread(characters) => TextBuf::from_iter(characters.iter().copied()).into(),
        }
    }

    fn spread(&mut self) -> PyResult<&mut Vec<CodePoint>> {
        if let Self::Packed(packed) = self {
            ensure_room(packed.length * size_of::<CodePoint>())?;
            *self = Self::Spread(packed.text.code_points().collect());
        }
        match self {
            Self::Spread(characters) => Ok(characters),
            Self::Packed(_) => unreachable!("it has just been spread"),
        }
    }

    /// At most `most` characters from `index`, and only one line if `newline` is given. Also their count.
    #[inline]
    pub fn read(
        &mut self,
        index: usize,
        most: usize,
        newline: Option<Newline>,
    ) -> PyResult<(Value, usize)> {
        if index >= self.length() {
            return Ok(("".into(), 0));
        }
        if let Self::Packed(packed) = self
            && let Some(offset) = packed.offset(index)
        {
            return Ok(packed.read(Bookmark { index, offset }, most, newline));
        }

        let mut part = &self.spread()?[index..];
        part = &part[..part.len().min(most)];
        if let Some(length) = newline.and_then(|newline| line_length(part, newline)) {
            part = &part[..length];
        }
        Ok((TextBuf::from_iter(part.iter().copied()).into(), part.len()))
    }

    /// Writes text of this many characters. A gap before it is filled with zeros.
    #[inline]
    pub fn write(&mut self, index: usize, text: &Text, length: usize) -> PyResult<()> {
        if let Self::Packed(packed) = self
            && index == packed.length
        {
            return packed.append(text, length);
        }

        let Some(end) = index
            .checked_add(length)
            .filter(|&end| end <= isize::MAX as usize)
        else {
            raise!(OverflowError, "new buffer size too large")
        };
        let characters = self.spread()?;
        if end > characters.len() {
            characters.try_reserve(end - characters.len())?;
            characters.resize(end, '\0'.into());
        }
        for (place, character) in characters[index..].iter_mut().zip(text.code_points()) {
            *place = character;
        }
        Ok(())
    }

    pub fn truncate(&mut self, length: usize) -> PyResult<()> {
        if length == 0 {
            *self = Self::default();
        } else if let Self::Packed(packed) = self
            && let Some(offset) = packed.offset(length)
        {
            packed.text.truncate(offset);
            packed.length = packed.length.min(length);
            packed.bookmark = Bookmark::default();
        } else {
            self.spread()?.truncate(length);
        }
        Ok(())
    }
}
