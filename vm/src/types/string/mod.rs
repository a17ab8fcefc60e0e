//! `str`: UTF-8, with a table that keeps indexing O(1) when it is not ASCII.

mod names;
mod surrogates;

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::ops::{Deref, Range};

pub use names::Name;
pub use surrogates::*;

use crate::builtins::{Ordered, Sequence};
use crate::heap::NativeClass;
use crate::heap::cells::MAX_SLAB_CELL;
use crate::heap::ensure_room;
use crate::heap::{Trace, Visit};
use crate::prelude::*;
use crate::runtime::{ShapeId, shapes};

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
    hash: Cell<u64>,
}

struct Spilled {
    text: String,
    /// The byte offset of every `STRIDE`th character.
    offsets: OnceCell<Box<[usize]>>,
}

impl Payload for Str {
    const SHAPE: ShapeId = shapes::STR;

    #[inline(always)]
    fn native() -> &'static NativeClass {
        static NATIVE: NativeClass = NativeClass {
            natives: &[Str::NATIVES, Sequence::NATIVES, Ordered::NATIVES],
            subclassable: true,
            ..NativeClass::new::<Str>("str", false)
        };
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

const STRIDE: usize = 16;
const MAX_INLINE_NARROW: usize = MAX_SLAB_CELL - size_of::<Obj<Str>>();
/// Inline text has no table of offsets, so a character is found by counting.
const MAX_INLINE_WIDE: usize = 32;

#[inline(always)]
fn fits_inline(size: usize, length: usize) -> bool {
    size <= if size == length {
        MAX_INLINE_NARROW
    } else {
        MAX_INLINE_WIDE
    }
}

#[inline(always)]
fn count_characters(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.chars().count()
    }
}

/// Short strings are compared as two words that may overlap, which is quicker than a call.
#[inline]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            ..2 => ends::<1>(a, b),
            2..4 => ends::<2>(a, b),
            4..8 => ends::<4>(a, b),
            8..=16 => ends::<8>(a, b),
            _ => a == b,
        }
}

#[inline]
fn summarize(text: &str, length: usize) -> usize {
    let byte = |byte: Option<&u8>| usize::from(*byte.unwrap_or(&0));
    let (first, last) = (byte(text.as_bytes().first()), byte(text.as_bytes().last()));
    length << Str::LENGTH_SHIFT
        | last << 16
        | first << Str::FIRST_BYTE_SHIFT
        | usize::from(length == text.len())
}

/// Writes `text` at `place`, and gives its end.
///
/// # Safety
/// There is room for it there, apart from `text` itself.
#[inline(always)]
unsafe fn put(place: *mut u8, text: &str) -> *mut u8 {
    /// As `same_bytes` does, for `N` to `2 * N` bytes.
    #[inline(always)]
    unsafe fn ends<const N: usize>(place: *mut u8, text: &str) {
        // SAFETY: the caller's promise.
        unsafe {
            place.copy_from_nonoverlapping(text.as_ptr(), N);
            place
                .add(text.len() - N)
                .copy_from_nonoverlapping(text.as_ptr().add(text.len() - N), N);
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        match text.len() {
            17.. => place.copy_from_nonoverlapping(text.as_ptr(), text.len()),
            8.. => ends::<8>(place, text),
            4.. => ends::<4>(place, text),
            2.. => ends::<2>(place, text),
            1 => ends::<1>(place, text),
            0 => {}
        }
        place.add(text.len())
    }
}

impl Str {
    pub const LENGTH_SHIFT: u32 = 24;
    pub const FIRST_BYTE_SHIFT: u32 = 8;
    /// Where in the object the address of the text is.
    pub const START_OFFSET: usize = 8 + std::mem::offset_of!(Self, start);

    #[inline]
    pub fn new<'a>(text: impl Into<Cow<'a, str>>) -> Ref<Self> {
        match text.into() {
            Cow::Owned(text) if text.len() > MAX_INLINE_NARROW => {
                Self::spilling(Self::SHAPE, 0, count_characters(&text), text)
            }
            text => Self::copying(&text, count_characters(&text)),
        }
    }

    /// The text of a subclass's instance is always spilled, so that its attributes have fixed places.
    pub fn of_class(class: &Class, text: &Self) -> Ref<Self> {
        assert!(std::ptr::eq(class.layout, Self::native()));
        Self::spilling(
            class.instance_shape().id,
            class.instance_shape().capacity,
            text.length(),
            text.to_string(),
        )
    }

    #[inline(never)]
    fn spilling(shape: ShapeId, attributes: usize, length: usize, mut text: String) -> Ref<Self> {
        let (summary, extent) = (summarize(&text, length), text.len() << 8);
        let made = Ref::allocate(
            shape,
            attributes,
            Self {
                summary,
                start: text.as_mut_ptr(),
                extent,
                hash: Cell::new(0),
            },
        );
        // SAFETY: the cell has room for it, and nothing has read it yet.
        unsafe {
            made.trailer().cast::<Spilled>().write(Spilled {
                text,
                offsets: OnceCell::new(),
            })
        };
        made
    }

    /// # Safety
    /// The size fits inline, and `fill` writes exactly that many bytes of UTF-8 at the address it is given.
    #[inline(always)]
    unsafe fn filled(size: usize, length: usize, fill: impl FnOnce(*mut u8)) -> Ref<Self> {
        let extent = size << 8 | size.max(1).next_multiple_of(8);
        let made = Ref::allocate(
            Self::SHAPE,
            0,
            Self {
                summary: 0,
                start: std::ptr::null_mut(),
                extent,
                hash: Cell::new(0),
            },
        );
        fill(made.trailer());
        // SAFETY: nothing else refers to the new object.
        let text = unsafe { &mut *((made.address() + 8) as *mut Self) };
        text.start = text.trailer();
        text.summary = summarize(text, length);
        made
    }

    #[inline]
    fn copying(text: &str, length: usize) -> Ref<Self> {
        if !fits_inline(text.len(), length) {
            return Self::spilling(Self::SHAPE, 0, length, text.into());
        }
        // SAFETY: it fits, and is all that is written.
        unsafe { Self::filled(text.len(), length, |place| _ = put(place, text)) }
    }

    /// ASCII text from the low seven bits of each byte.
    #[inline(always)]
    pub fn of_ascii(bytes: impl ExactSizeIterator<Item = u8>) -> Value {
        let (size, mut bytes) = (bytes.len(), bytes.map(|byte| byte & 0x7F));
        if size == 1 {
            return Self::of_char(bytes.next().unwrap_or(0).into());
        } else if !fits_inline(size, size) {
            return Self::spilling(
                Self::SHAPE,
                0,
                size,
                String::from_utf8(bytes.collect()).expect("it is ASCII"),
            )
            .into();
        }
        // SAFETY: it fits, and each byte is written.
        unsafe {
            Self::filled(size, size, |place| {
                (0..size).for_each(|at| place.add(at).write(bytes.next().unwrap_or(0)))
            })
        }
        .into()
    }

    /// `first + second`.
    #[inline]
    pub fn sum(first: &Self, second: &Self) -> PyResult {
        let (size, length) = (first.len() + second.len(), first.length() + second.length());
        if !fits_inline(size, length) {
            ensure_room(size)?;
            return Ok(
                Self::spilling(Self::SHAPE, 0, length, [first.as_str(), second].concat()).into(),
            );
        }
        // SAFETY: they fit, and are all that is written.
        Ok(
            unsafe { Self::filled(size, length, |place| _ = put(put(place, first), second)) }
                .into(),
        )
    }

    pub fn concatenate(pieces: &[Value]) -> PyResult {
        Self::joined(pieces, "")
    }

    /// Those of the pieces that are strings, with the separator between each two.
    #[inline]
    pub fn joined(pieces: &[Value], separator: &str) -> PyResult {
        let pieces = pieces.iter().filter_map(Value::downcast::<Self>);
        let (count, size, length) = pieces
            .clone()
            .fold((0usize, 0, 0), |(count, size, length), it| {
                (count + 1, size + it.len(), length + it.length())
            });
        let gaps = count.saturating_sub(1);
        let (size, length) = (
            size + gaps * separator.len(),
            length + gaps * count_characters(separator),
        );
        // SAFETY: the place has room for `size` bytes, which is what these add up to.
        let fill = |mut place: *mut u8| unsafe {
            for (index, piece) in pieces.enumerate() {
                place = put(
                    if index > 0 {
                        put(place, separator)
                    } else {
                        place
                    },
                    piece,
                );
            }
        };
        if fits_inline(size, length) {
            // SAFETY: as above.
            return Ok(unsafe { Self::filled(size, length, fill) }.into());
        }
        ensure_room(size)?;
        let mut text = String::with_capacity(size);
        fill(text.as_mut_ptr());
        // SAFETY: that much UTF-8 has just been written.
        unsafe { text.as_mut_vec().set_len(size) };
        Ok(Self::spilling(Self::SHAPE, 0, length, text).into())
    }

    /// The text between two byte offsets.
    #[inline]
    pub fn part(&self, offsets: Range<usize>) -> Value {
        match &self[offsets] {
            text if self.is_narrow() && text.len() != 1 => Self::copying(text, text.len()).into(),
            text => text.into(),
        }
    }

    /// The characters from `start` up to `end`.
    #[inline]
    pub fn part_between(&self, start: usize, end: usize) -> Value {
        match &self[self.offset(start)..self.offset(end)] {
            one if one.len() == 1 => one.into(),
            text => Self::copying(text, end - start).into(),
        }
    }

    #[inline(always)]
    fn room(&self) -> usize {
        self.extent & 0xFF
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

    #[inline(always)]
    pub fn is_narrow(&self) -> bool {
        self.summary & 1 != 0
    }

    #[inline(always)]
    pub fn as_str(&self) -> &str {
        // SAFETY: these describe UTF-8 that this object owns.
        unsafe {
            str::from_utf8_unchecked(std::slice::from_raw_parts(self.start, self.extent >> 8))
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
        if index == self.length() {
            return self.len();
        }
        let (start, steps) = self.offsets().map_or((0, index), |offsets| {
            (offsets[index / STRIDE], index % STRIDE)
        });
        if self.as_bytes()[start..]
            .first_chunk::<STRIDE>()
            .is_some_and(|chunk| chunk.is_ascii())
            && steps <= STRIDE
        {
            return start + steps;
        }
        start
            + self[start..]
                .chars()
                .take(steps)
                .map(char::len_utf8)
                .sum::<usize>()
    }

    fn offsets(&self) -> Option<&[usize]> {
        // SAFETY: it is part of this object.
        let offsets = unsafe { &(*self.spilled()?).offsets };
        Some(offsets.get_or_init(|| {
            self.char_indices()
                .step_by(STRIDE)
                .map(|(at, _)| at)
                .collect()
        }))
    }

    /// The inverse of [`Self::offset`].
    #[inline]
    pub fn index_at(&self, offset: usize) -> usize {
        if self.is_narrow() {
            return offset;
        }
        let offsets = self.offsets().unwrap_or(&[0]);
        let stride = offsets.partition_point(|&start| start <= offset) - 1;
        stride * STRIDE + self[offsets[stride]..offset].chars().count()
    }

    #[inline]
    pub fn char_at(&self, index: usize) -> char {
        self[self.offset(index)..]
            .chars()
            .next()
            .expect("the index is in range")
    }

    /// `target += suffix`, in place, if nothing else can see the string and it can grow.
    pub(crate) fn append_in_place(target: &mut Value, suffix: &Self) -> bool {
        let Some(string) = target.unique::<Self>() else {
            return false;
        };
        let (size, length) = (
            string.len() + suffix.len(),
            string.length() + suffix.length(),
        );
        match string.spilled() {
            Some(spilled) => {
                // SAFETY: it is part of the object, which is ours alone.
                let Spilled { text, offsets } = unsafe { &mut *spilled };
                if text.try_reserve(suffix.len()).is_err() {
                    return false;
                }
                text.push_str(suffix);
                (string.start, *offsets) = (text.as_mut_ptr(), OnceCell::new());
            }
            None if size <= string.room() && fits_inline(size, length) => {
                // SAFETY: there is room after the text, and the suffix is another object's.
                _ = unsafe { put(string.start.add(string.len()), suffix) }
            }
            None => return false,
        }
        string.extent = size << 8 | string.room();
        (string.summary, string.hash) = (summarize(string, length), Cell::new(0));
        true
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

impl Trace for Str {
    fn trace(&self, _: Visit) {}
}

impl Deref for Str {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl std::fmt::Display for Obj<Str> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self)
    }
}

impl std::fmt::Display for Ref<Str> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        match text.as_bytes() {
            [byte] => Str::of_char(char::from(*byte)),
            _ => Str::copying(text, count_characters(text)).into(),
        }
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Str::new(text).into()
    }
}

impl From<char> for Value {
    fn from(c: char) -> Self {
        Str::of_char(c)
    }
}
