//! The `str` object: its text, with a table that keeps indexing O(1) when that is not ASCII.

use std::cell::Cell;
use std::ops::{Deref, Range};

use super::TextBuf;
use super::landmarks::{Landmarks, step_forward};
use crate::NativeClass;
use crate::heap::cells::MAX_SLAB_CELL;
use crate::heap::ensure_room;
use crate::prelude::*;
use crate::runtime::{ShapeId, shapes};
use crate::types::sequence::SequenceMethods;

/// Short text follows this in the same cell. Otherwise a [`Spilled`] does.
#[repr(C)]
pub struct Str {
    /// From the top: the length in characters, the last byte, the first, and whether it is ASCII.
    /// Most unequal strings differ in this one word.
    summary: usize,
    start: *mut u8,
    /// The size in bytes, above a byte that says how many there is room for in the cell. That is zero
    /// if they are spilled.
    extent: usize,
    /// Zero until computed.
    pub(super) hash: Cell<u64>,
}

struct Spilled {
    text: TextBuf,
    landmarks: Landmarks,
}

traverse!(Str, []);

// SAFETY: the class and the shape are this type's alone, and a string's room never changes.
unsafe impl Payload for Str {
    const SHAPE: ShapeId = shapes::STR;
    const HAS_TRAILER: bool = true;

    #[inline(always)]
    fn native() -> &'static NativeClass {
        // SAFETY: it is used only as this function's result.
        static NATIVE: NativeClass = unsafe { NativeClass::new::<Str>("str", false) }
            .natives(&[Str::NATIVES, SequenceMethods::NATIVES, Comparisons::NATIVES])
            .subclassable(true);
        &NATIVE
    }

    #[inline(always)]
    fn trailing_bytes(&self) -> usize {
        if self.room() == 0 {
            size_of::<Spilled>()
        } else {
            self.room()
        }
    }
}

const HEADER_SIZE: usize = size_of::<Obj<Str>>() - size_of::<Str>();
const LAST_BYTE_SHIFT: u32 = 16;
const SIZE_SHIFT: u32 = 8;
const MAX_INLINE_NARROW: usize = MAX_SLAB_CELL - size_of::<Obj<Str>>();
/// Inline text has no table of offsets, so a character is found by counting.
const MAX_INLINE_WIDE: usize = 32;

#[inline(always)]
fn fits_inline(size: usize, length: usize) -> bool {
    if size == length {
        size <= MAX_INLINE_NARROW
    } else {
        size <= MAX_INLINE_WIDE
    }
}

#[inline]
fn summarize(text: &Text, length: usize) -> usize {
    let first = *text.as_bytes().first().unwrap_or(&0);
    let last = *text.as_bytes().last().unwrap_or(&0);
    length << Str::LENGTH_SHIFT
        | usize::from(last) << LAST_BYTE_SHIFT
        | usize::from(first) << Str::FIRST_BYTE_SHIFT
        | usize::from(length == text.len())
}

/// Writes `text` at `place`, and gives its end.
///
/// # Safety
/// There is room for it there, apart from `text` itself.
#[inline(always)]
unsafe fn put(place: *mut u8, text: &Text) -> *mut u8 {
    /// Copies `N` to `2 * N` bytes as two words that may overlap, which is quicker than a call.
    #[inline(always)]
    unsafe fn ends<const N: usize>(place: *mut u8, bytes: &[u8]) {
        let last = bytes.len() - N;
        // SAFETY: the caller's promise.
        unsafe {
            place.copy_from_nonoverlapping(bytes.as_ptr(), N);
            let place = place.add(last);
            place.copy_from_nonoverlapping(bytes.as_ptr().add(last), N);
        }
    }

    let bytes = text.as_bytes();
    // SAFETY: the caller's promise.
    unsafe {
        match bytes.len() {
            17.. => {
                let mut next = place;
                for piece in bytes.chunks(piece_size(place, bytes)) {
                    next.copy_from_nonoverlapping(piece.as_ptr(), piece.len());
                    next = next.add(piece.len());
                }
            }
            8.. => ends::<8>(place, bytes),
            4.. => ends::<4>(place, bytes),
            2.. => ends::<2>(place, bytes),
            1 => ends::<1>(place, bytes),
            0 => {}
        }
        place.add(bytes.len())
    }
}

/// Making strings.
impl Str {
    /// Long text that is already owned is not copied.
    #[inline]
    pub fn new(text: impl AsRef<Text> + Into<TextBuf>) -> Ref<Self> {
        let length = text.as_ref().count_characters();
        if text.as_ref().len() > MAX_INLINE_NARROW {
            Self::spilling(Self::SHAPE, 0, length, text.into())
        } else {
            Self::copying(text.as_ref(), length)
        }
    }

    /// The text of a subclass's instance is always spilled, so that its attributes have fixed places.
    pub fn of_class(class: &Class, text: &Self) -> Ref<Self> {
        assert!(std::ptr::eq(class.layout, Self::native()));
        let shape = class.instance_shape();
        Self::spilling(shape.id, shape.capacity, text.length(), text.into())
    }

    #[inline(never)]
    fn spilling(shape: ShapeId, attributes: usize, length: usize, mut text: TextBuf) -> Ref<Self> {
        let payload = Self {
            summary: summarize(&text, length),
            start: text.0.as_mut_ptr(),
            extent: text.len() << SIZE_SHIFT,
            hash: Cell::new(0),
        };
        let made = Ref::allocate(shape, attributes, payload);
        let spilled = Spilled {
            text,
            landmarks: Landmarks::default(),
        };
        // SAFETY: the cell has room for it, and nothing has read it yet.
        unsafe { made.trailer().cast::<Spilled>().write(spilled) };
        made
    }

    /// # Safety
    /// The size fits inline, and `fill` writes exactly that many bytes of generalized UTF-8 at the
    /// address that it is given. They are `length` characters.
    #[inline(always)]
    unsafe fn filled(size: usize, length: usize, fill: impl FnOnce(*mut u8)) -> Ref<Self> {
        let room = size.max(1).next_multiple_of(size_of::<usize>());
        let payload = Self {
            summary: 0,
            start: std::ptr::null_mut(),
            extent: size << SIZE_SHIFT | room,
            hash: Cell::new(0),
        };
        let made = Ref::allocate(Self::SHAPE, 0, payload);
        fill(made.trailer());

        // SAFETY: nothing else refers to the new object.
        let text = unsafe { &mut *((made.address() + HEADER_SIZE) as *mut Self) };
        text.start = text.trailer();
        text.summary = summarize(text, length);
        made
    }

    /// The text has `length` characters.
    #[inline]
    pub(super) fn copying(text: &Text, length: usize) -> Ref<Self> {
        if !fits_inline(text.len(), length) {
            return Self::spilling(Self::SHAPE, 0, length, text.into());
        }
        // SAFETY: it fits, and is all that is written.
        unsafe {
            Self::filled(text.len(), length, |place| {
                put(place, text);
            })
        }
    }

    /// ASCII text from the low seven bits of each byte.
    #[inline(always)]
    pub fn of_ascii(bytes: impl ExactSizeIterator<Item = u8>) -> Value {
        let size = bytes.len();
        let mut bytes = bytes.map(|byte| byte & 0x7F);
        if size == 1 {
            return Self::of_char(bytes.next().unwrap_or(0));
        }
        if !fits_inline(size, size) {
            let text = TextBuf(bytes.collect());
            return Self::spilling(Self::SHAPE, 0, text.len(), text).into();
        }

        // SAFETY: it fits, and each byte is written.
        let made = unsafe {
            Self::filled(size, size, |place| {
                for at in 0..size {
                    place.add(at).write(bytes.next().unwrap_or(0));
                }
            })
        };
        made.into()
    }

    /// `None` unless the bytes are ASCII.
    #[inline]
    pub fn from_ascii(bytes: Vec<u8>) -> Option<Ref<Self>> {
        let length = bytes.len();
        bytes
            .is_ascii()
            .then(|| Self::owning(TextBuf(bytes), length))
    }

    /// `None` unless the bytes are ASCII.
    #[inline]
    pub fn copy_ascii(bytes: &[u8]) -> Option<Value> {
        match *bytes {
            _ if !bytes.is_ascii() => None,
            [only] => Some(Self::of_char(only)),
            _ => {
                // SAFETY: ASCII is UTF-8.
                let text = unsafe { Text::from_bytes_unchecked(bytes) };
                Some(Self::copying(text, bytes.len()).into())
            }
        }
    }

    /// The characters that have these bytes' numbers.
    pub fn from_latin1(bytes: &[u8]) -> Ref<Self> {
        let mut text = TextBuf::new();
        text.push_latin1(bytes);
        Self::owning(text, bytes.len())
    }

    /// The text has `length` characters.
    #[inline]
    fn owning(text: TextBuf, length: usize) -> Ref<Self> {
        if fits_inline(text.len(), length) {
            Self::copying(&text, length)
        } else {
            Self::spilling(Self::SHAPE, 0, length, text)
        }
    }

    /// `self * times`.
    pub fn repeated(&self, times: usize) -> PyResult<Ref<Self>> {
        let size = self.len().saturating_mul(times);
        if size == 0 {
            return Ok(Self::copying(Text::EMPTY, 0));
        }
        ensure_room(size)?;
        let length = self.length() * times;
        if !fits_inline(size, length) {
            return Ok(Self::spilling(Self::SHAPE, 0, length, self.repeat(times)));
        }
        // SAFETY: it fits, and the copies add up to it.
        Ok(unsafe {
            Self::filled(size, length, |mut place| match *self.as_bytes() {
                [only] => place.write_bytes(only, size),
                _ => (0..times).for_each(|_| place = put(place, self)),
            })
        })
    }

    /// With so many of a character before it and after it.
    pub fn padded(&self, fill: CodePoint, before: usize, after: usize) -> PyResult<Ref<Self>> {
        let size = (before + after)
            .saturating_mul(fill.size())
            .saturating_add(self.len());
        ensure_room(size)?;
        let mut text = TextBuf::with_capacity(size);
        text.push_repeated(fill, before);
        text.push_text(self);
        text.push_repeated(fill, after);
        Ok(Self::owning(text, before + self.length() + after))
    }

    /// `self[::-1]`.
    pub fn reversed(&self) -> Ref<Self> {
        let mut bytes = self.as_bytes().to_vec();
        reverse_items(&mut bytes, 1);
        // Each character of several bytes now ends with its first, and is turned around again.
        let mut at = if self.is_narrow() { bytes.len() } else { 0 };
        while let Some(distance) = bytes[at..].iter().position(|&byte| byte >= 0xC0) {
            at += distance;
            match bytes[at] {
                ..0xE0 => bytes.swap(at - 1, at),
                0xE0..0xF0 => bytes.swap(at - 2, at),
                _ => bytes[at - 3..=at].reverse(),
            }
            at += 1;
        }
        Self::owning(TextBuf(bytes), self.length())
    }

    /// `first + second`.
    #[inline]
    pub fn sum(first: &Obj<Self>, second: &Obj<Self>) -> PyResult {
        if second.is_empty() && first.view().is_exactly::<Self>() {
            return Ok(first.into());
        }
        if first.is_empty() && second.view().is_exactly::<Self>() {
            return Ok(second.into());
        }
        let size = first.len() + second.len();
        let length = first.length() + second.length();
        if !fits_inline(size, length) {
            ensure_room(size)?;
            let text = TextBuf(joined_bytes(first.as_bytes(), second.as_bytes()));
            return Ok(Self::spilling(Self::SHAPE, 0, length, text).into());
        }

        // SAFETY: they fit, and are all that is written.
        let made = unsafe {
            Self::filled(size, length, |place| {
                put(put(place, first), second);
            })
        };
        Ok(made.into())
    }

    /// The pieces are all strings.
    pub fn concatenate(pieces: &[Value]) -> PyResult {
        let joined = Self::joined(pieces, intern!(""))?;
        joined.ok_or_else(|| Exc::TypeError.error("can only concatenate str to str"))
    }

    /// The pieces, with the separator between each two. `None` unless they are all strings.
    #[inline]
    pub fn joined(pieces: &[Value], separator: &Self) -> PyResult<Option<Value>> {
        let mut size = 0;
        let mut length = 0;
        for piece in pieces {
            let Some(piece) = piece.downcast::<Self>() else {
                return Ok(None);
            };
            size += piece.len();
            length += piece.length();
        }
        let count = pieces.len();
        let pieces = pieces.iter().filter_map(Value::downcast::<Self>);
        let gaps = count.saturating_sub(1);
        size += gaps * separator.len();
        length += gaps * separator.length();

        // SAFETY: the place has room for `size` bytes, which is what these add up to.
        let fill = |mut place: *mut u8| unsafe {
            for (index, piece) in pieces.enumerate() {
                if index > 0 && !separator.is_empty() {
                    place = put(place, separator);
                }
                place = put(place, piece);
            }
        };
        if fits_inline(size, length) {
            // SAFETY: it fits, and `fill` writes whole strings that add up to it.
            return Ok(Some(unsafe { Self::filled(size, length, fill) }.into()));
        }

        ensure_room(size)?;
        let mut text = TextBuf::with_capacity(size);
        fill(text.0.as_mut_ptr());
        // SAFETY: that much text has just been written.
        unsafe { text.0.set_len(size) };
        Ok(Some(Self::spilling(Self::SHAPE, 0, length, text).into()))
    }

    /// The text between two byte offsets.
    #[inline]
    pub fn part(&self, offsets: Range<usize>) -> Value {
        let text = &self[offsets];
        if self.is_narrow() && text.len() != 1 {
            Self::copying(text, text.len()).into()
        } else {
            text.into()
        }
    }

    /// The characters from `start` up to `end`.
    #[inline]
    pub fn part_between(&self, start: usize, end: usize) -> Value {
        let text = &self[self.offset(start)..self.offset(end)];
        if text.len() == 1 {
            text.into()
        } else {
            Self::copying(text, end - start).into()
        }
    }

    /// `target += suffix`, in place, if nothing else can see the string and it can grow.
    pub(crate) fn append_in_place(target: &mut Value, suffix: &Self) -> bool {
        let Some(string) = target.unique::<Self>() else {
            return false;
        };
        let size = string.len() + suffix.len();
        let length = string.length() + suffix.length();

        if let Some(spilled) = string.spilled() {
            // SAFETY: it is part of the object, which is ours alone.
            let text = unsafe { &mut (*spilled).text };
            // Short of room to double, it still grows by enough to keep appending linear.
            let modest = suffix.len().max(text.len() / 8);
            if text.try_reserve(suffix.len()).is_err() && text.0.try_reserve_exact(modest).is_err()
            {
                return false;
            }
            text.push_text(suffix);
            string.start = text.0.as_mut_ptr();
        } else if size <= string.room() && fits_inline(size, length) {
            // SAFETY: there is room after the text, and the suffix is another object's.
            unsafe { put(string.start.add(string.len()), suffix) };
        } else {
            return false;
        }

        string.extent = size << SIZE_SHIFT | string.room();
        string.summary = summarize(string, length);
        string.hash.set(0);
        true
    }
}

/// Reading strings.
impl Str {
    pub const LENGTH_SHIFT: u32 = 24;
    pub const HASH_OFFSET: usize = HEADER_SIZE + std::mem::offset_of!(Self, hash);
    pub const FIRST_BYTE_SHIFT: u32 = 8;
    /// Where in the object the address of the text is.
    pub const START_OFFSET: usize = HEADER_SIZE + std::mem::offset_of!(Self, start);

    #[inline(always)]
    fn room(&self) -> usize {
        self.extent & ((1 << SIZE_SHIFT) - 1)
    }

    #[inline(always)]
    fn trailer(&self) -> *mut u8 {
        (std::ptr::from_ref(self) as usize + size_of::<Self>()) as *mut u8
    }

    #[inline(always)]
    fn spilled(&self) -> Option<*mut Spilled> {
        (self.room() == 0).then(|| self.trailer().cast())
    }

    #[inline(always)]
    pub fn equals(&self, other: &Self) -> bool {
        self.summary == other.summary
            && (std::ptr::eq(self, other) || same_bytes(self.as_bytes(), other.as_bytes()))
    }

    /// Whether it is ASCII, so that each byte is a character.
    #[inline(always)]
    pub fn is_narrow(&self) -> bool {
        self.summary & 1 != 0
    }

    #[inline(always)]
    pub fn as_text(&self) -> &Text {
        // SAFETY: these describe generalized UTF-8 that this object owns.
        unsafe {
            let bytes = std::slice::from_raw_parts(self.start, self.extent >> SIZE_SHIFT);
            Text::from_bytes_unchecked(bytes)
        }
    }

    /// As [`Text::is_ascii`], with nothing to check.
    #[inline(always)]
    pub fn is_ascii(&self) -> bool {
        self.is_narrow()
    }

    /// As [`Text::to_str`], with nothing to check for ASCII.
    #[inline(always)]
    pub fn to_str(&self) -> Option<&str> {
        if !self.is_narrow() {
            return self.as_text().to_str();
        }
        // SAFETY: ASCII is UTF-8.
        Some(unsafe { str::from_utf8_unchecked(self.as_bytes()) })
    }

    /// The text between two byte offsets, unless that has a surrogate.
    #[inline(always)]
    pub fn str_part(&self, offsets: Range<usize>) -> Option<&str> {
        if self.is_narrow() {
            Some(&self.to_str()?[offsets])
        } else {
            self[offsets].to_str()
        }
    }

    /// As [`Text::utf8`], with nothing to check for ASCII.
    #[inline(always)]
    pub fn utf8(&self) -> PyResult<&str> {
        match self.to_str() {
            Some(valid) => Ok(valid),
            None => self.as_text().utf8(),
        }
    }

    /// In characters.
    #[inline]
    pub fn length(&self) -> usize {
        self.summary >> Self::LENGTH_SHIFT
    }

    #[inline]
    pub fn hash(&self) -> u64 {
        if self.hash.get() == 0 {
            self.hash.set(protocol::text_hash(self));
        }
        self.hash.get()
    }

    /// The byte offset of the character at `index`, which may be the length.
    #[inline]
    pub fn offset(&self, index: usize) -> usize {
        if self.is_narrow() || index == 0 {
            index
        } else {
            self.wide_offset(index)
        }
    }

    fn wide_offset(&self, index: usize) -> usize {
        match self.landmarks() {
            _ if index == self.length() => self.len(),
            Some(landmarks) => landmarks.offset(self, self.length(), index),
            None => step_forward(self.as_bytes(), 0, index),
        }
    }

    #[inline(always)]
    fn landmarks(&self) -> Option<&Landmarks> {
        // SAFETY: it is part of this object.
        Some(unsafe { &(*self.spilled()?).landmarks })
    }

    /// The inverse of [`Self::offset`].
    #[inline]
    pub fn index_at(&self, offset: usize) -> usize {
        if self.is_narrow() {
            return offset;
        }
        match self.landmarks() {
            Some(landmarks) => landmarks.index(self, self.length(), offset),
            None => self[..offset].count_characters(),
        }
    }

    #[inline]
    pub fn char_at(&self, index: usize) -> CodePoint {
        let rest = &self.as_bytes()[self.offset(index)..];
        CodePoint::first_in(rest).expect("the index is in range").0
    }
}

impl Drop for Str {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(spilled) = self.spilled() {
            // SAFETY: a `Str` is only ever dropped in its cell, where this follows it.
            unsafe { spilled.drop_in_place() };
        }
    }
}

impl Deref for Str {
    type Target = Text;

    #[inline(always)]
    fn deref(&self) -> &Text {
        self.as_text()
    }
}

impl From<&Text> for Value {
    fn from(text: &Text) -> Self {
        match *text.as_bytes() {
            [byte] => Str::of_char(byte),
            _ => Str::copying(text, text.count_characters()).into(),
        }
    }
}

impl From<&str> for Value {
    #[inline]
    fn from(text: &str) -> Self {
        Text::new(text).into()
    }
}

impl From<TextBuf> for Value {
    fn from(text: TextBuf) -> Self {
        Str::new(text).into()
    }
}

impl From<String> for Value {
    #[inline]
    fn from(text: String) -> Self {
        TextBuf::from(text).into()
    }
}

impl From<CodePoint> for Value {
    fn from(character: CodePoint) -> Self {
        Str::of_char(character)
    }
}

impl From<char> for Value {
    fn from(character: char) -> Self {
        Str::of_char(character)
    }
}
