//! `str`: UTF-8, with a table that keeps indexing O(1) when it is not ASCII.

use std::cell::{Cell, LazyCell, OnceCell};

use std::ops::Deref;

pub use compact_str::CompactString;
use hashbrown::HashMap;

use crate::prelude::*;
use crate::{Global, Late};

/// An interned string. Two are equal only if they are the same object.
pub type Name = &'static Obj<Str>;

/// The interned string for a literal.
#[macro_export]
macro_rules! intern {
    ($text:expr) => {{
        static NAME: $crate::Global<std::cell::OnceCell<$crate::types::Name>> =
            $crate::Global::new(std::cell::OnceCell::new());
        *NAME.get_or_init(|| $crate::types::Str::intern($text))
    }};
}

#[repr(C)]
pub struct Str {
    /// From the top: the length in characters, the last byte, the first, and whether it is ASCII.
    /// Most unequal strings differ in this one word.
    summary: usize,
    text: CompactString,
    /// Zero until computed.
    hash: Cell<u64>,
    /// The byte offset of every `STRIDE`th character.
    #[expect(clippy::box_collection, reason = "one word in every string, not three")]
    offsets: OnceCell<Box<Vec<usize>>>,
}

class!(Str = STR, "str", [], natives: &[Str::NATIVES, crate::builtins::Sequence::NATIVES, crate::builtins::Ordered::NATIVES], subclassable: true);

const STRIDE: usize = 16;
static INTERNED: Late<HashMap<&'static str, Name>> = Late::new();
static ASCII: Global<LazyCell<[Name; 128]>> = Global::new(LazyCell::new(|| {
    std::array::from_fn(|code| Str::intern(char::from(code as u8).encode_utf8(&mut [0])))
}));

/// Short strings are compared as two words that may overlap, which is quicker than a call.
#[inline]
fn same_bytes(a: &[u8], b: &[u8]) -> bool {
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
    length << Str::LENGTH_SHIFT | last << 16 | first << Str::FIRST_BYTE_SHIFT | usize::from(length == text.len())
}

impl Str {
    pub const LENGTH_SHIFT: u32 = 24;
    pub const FIRST_BYTE_SHIFT: u32 = 8;

    #[inline]
    pub fn payload(text: CompactString) -> Self {
        let length = if text.is_ascii() { text.len() } else { text.chars().count() };
        Self::counted(text, length)
    }

    #[inline(always)]
    fn counted(text: CompactString, length: usize) -> Self {
        Self { summary: summarize(&text, length), text, hash: Cell::new(0), offsets: OnceCell::new() }
    }

    /// The shared strings of one ASCII character.
    pub fn characters() -> &'static [Name; 128] {
        &ASCII
    }

    #[inline(always)]
    pub fn equals(&self, other: &Self) -> bool {
        self.summary == other.summary && (std::ptr::eq(self, other) || same_bytes(self.as_bytes(), other.as_bytes()))
    }

    #[inline(always)]
    pub fn is_narrow(&self) -> bool {
        self.summary & 1 != 0
    }

    pub fn new(text: impl Into<CompactString>) -> Ref<Self> {
        Ref::new(Self::payload(text.into()))
    }

    pub fn concatenate(pieces: &[Value]) -> Value {
        let pieces = || pieces.iter().filter_map(Value::downcast::<Self>);
        Self::joined(pieces().map(|piece| &**piece), "")
    }

    /// The pieces, with the separator between each two.
    #[inline]
    pub fn joined<'a>(pieces: impl Iterator<Item = &'a Self> + Clone, separator: &str) -> Value {
        let (count, size, length) = pieces
            .clone()
            .fold((0usize, 0, 0), |(count, size, length), it| (count + 1, size + it.len(), length + it.length()));
        let gaps = count.saturating_sub(1);
        let mut text = CompactString::with_capacity(size + gaps * separator.len());
        for (index, piece) in pieces.enumerate() {
            if index > 0 && !separator.is_empty() {
                text.push_str(separator);
            }
            text.push_str(piece);
        }
        Ref::new(Self::counted(text, length + gaps * separator.chars().count())).into()
    }

    /// The characters from `start` up to `end`.
    #[inline]
    pub fn part_between(&self, start: usize, end: usize) -> Value {
        match &self[self.offset(start)..self.offset(end)] {
            one if one.len() == 1 => one.into(),
            text => Self::copying(text, end - start),
        }
    }

    #[inline(always)]
    fn copying(text: &str, length: usize) -> Value {
        let summary = summarize(text, length);
        Ref::new(Self { summary, text: CompactString::new(text), hash: Cell::new(0), offsets: OnceCell::new() }).into()
    }

    pub fn intern(text: &str) -> Name {
        let known = INTERNED.borrow().get(text).copied();
        known.unwrap_or_else(|| {
            let name = Self::new(text).leak();
            INTERNED.borrow_mut().insert(name.as_str(), name);
            name
        })
    }

    /// As `intern`, but quick for a string that was asked about lately.
    #[inline]
    pub fn intern_object(text: &Self) -> Name {
        static RECENT: Global<[Cell<Option<Name>>; 256]> = Global::new([const { Cell::new(None) }; 256]);
        let recent = &RECENT[text.hash() as usize % RECENT.len()];
        recent.get().filter(|name| name.equals(text)).unwrap_or_else(|| {
            let name = Self::intern(text);
            recent.set(Some(name));
            name
        })
    }

    #[inline]
    pub fn of_char(character: char) -> Value {
        match ASCII.get(character as usize) {
            Some(shared) => shared.to_value(),
            None => Self::new(&*character.encode_utf8(&mut [0; 4])).into(),
        }
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// In characters.
    #[inline]
    pub fn length(&self) -> usize {
        self.summary >> Self::LENGTH_SHIFT
    }

    #[inline]
    pub fn hash(&self) -> u64 {
        if self.hash.get() == 0 {
            self.hash.set(ops::text_hash(self));
        }
        self.hash.get()
    }

    /// The byte offset of the character at `index`, which may be the length.
    #[inline]
    pub fn offset(&self, index: usize) -> usize {
        if self.is_narrow() || index == 0 {
            return index;
        } else if index == self.length() {
            return self.text.len();
        }
        let start = self.offsets()[index / STRIDE];
        let rest = &self.text.as_bytes()[start..];
        if rest.first_chunk::<STRIDE>().is_some_and(|chunk| chunk.is_ascii()) {
            return start + index % STRIDE;
        }
        start + self.text[start..].chars().take(index % STRIDE).map(char::len_utf8).sum::<usize>()
    }

    fn offsets(&self) -> &[usize] {
        self.offsets.get_or_init(|| Box::new(self.text.char_indices().step_by(STRIDE).map(|(at, _)| at).collect()))
    }

    /// The inverse of [`Self::offset`].
    pub fn index_at(&self, offset: usize) -> usize {
        if self.is_narrow() {
            return offset;
        }
        let stride = self.offsets().partition_point(|&start| start <= offset) - 1;
        stride * STRIDE + self.text[self.offsets()[stride]..offset].chars().count()
    }

    #[inline]
    pub fn char_at(&self, index: usize) -> char {
        self.text[self.offset(index)..].chars().next().expect("the index is in range")
    }

    /// `target += suffix`, in place, if nothing else can see the string.
    pub(crate) fn append_in_place(target: &mut Value, suffix: &Self) -> bool {
        let Some(string) = target.unique::<Self>() else { return false };
        string.text.push_str(suffix);
        string.summary = summarize(&string.text, string.length() + suffix.length());
        (string.hash, string.offsets) = Default::default();
        true
    }
}

impl Deref for Str {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.text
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
            _ => Str::copying(text, if text.is_ascii() { text.len() } else { text.chars().count() }),
        }
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Str::new(text).into()
    }
}

/// UTF-8 has no lone surrogates, so each is kept as the character this far above it, in a plane
/// that Unicode has not assigned.
const SURROGATE_SHIFT: u32 = 0xD_0000;

#[inline]
pub fn to_char(point: u32) -> Option<char> {
    char::from_u32(if (0xD800..0xE000).contains(&point) { point + SURROGATE_SHIFT } else { point })
}

#[inline]
pub fn is_surrogate(c: char) -> bool {
    (0xD800 + SURROGATE_SHIFT..0xE000 + SURROGATE_SHIFT).contains(&c.into())
}

#[inline]
pub fn code_point(c: char) -> u32 {
    u32::from(c) - if is_surrogate(c) { SURROGATE_SHIFT } else { 0 }
}

/// Looks for the byte that starts every stand-in.
#[inline]
pub fn may_have_surrogates(text: &str) -> bool {
    memchr::memchr(0xF3, text.as_bytes()).is_some()
}

impl From<char> for Value {
    fn from(c: char) -> Self {
        Str::of_char(c)
    }
}
