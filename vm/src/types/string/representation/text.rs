//! [`Text`] and [`TextBuf`], with every operation that could make their bytes invalid.

use std::ops::{Bound, Deref, Index, RangeBounds};

use crate::runtime::PyResult;
use crate::types::string::search;
use crate::types::{CodePoint, Needle, push_bytes, repeated};

/// Generalized UTF-8.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Text([u8]);

/// Generalized UTF-8 that can grow.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TextBuf(pub(super) Vec<u8>);

const SURROGATE_LEAD: u8 = 0xED;
const SURROGATE_SIZE: usize = 3;

#[inline]
fn starts_with_surrogate(bytes: &[u8]) -> bool {
    matches!(bytes, [SURROGATE_LEAD, 0xA0..=0xBF, 0x80..=0xBF, ..])
}

impl Text {
    #[inline(always)]
    pub const fn new(text: &str) -> &Self {
        // SAFETY: UTF-8 is generalized UTF-8.
        unsafe { Self::from_bytes_unchecked(text.as_bytes()) }
    }

    /// `None` unless the bytes are generalized UTF-8.
    pub fn from_bytes(bytes: &[u8]) -> Option<&Self> {
        let mut rest = bytes;
        while let Err(error) = simdutf8::compat::from_utf8(rest) {
            let invalid = &rest[error.valid_up_to()..];
            if !starts_with_surrogate(invalid) {
                return None;
            }
            rest = &invalid[SURROGATE_SIZE..];
        }
        // SAFETY: the loop found only UTF-8 and surrogates.
        Some(unsafe { Self::from_bytes_unchecked(bytes) })
    }

    /// As many of the first bytes as are proper UTF-8.
    #[inline]
    pub fn valid_start(bytes: &[u8]) -> &Self {
        let size = match simdutf8::compat::from_utf8(bytes) {
            Ok(_) => bytes.len(),
            Err(error) => error.valid_up_to(),
        };
        // SAFETY: that many have just been checked.
        unsafe { Self::from_bytes_unchecked(&bytes[..size]) }
    }

    /// # Safety
    /// The bytes are generalized UTF-8.
    #[inline(always)]
    pub(super) const unsafe fn from_bytes_unchecked(bytes: &[u8]) -> &Self {
        // SAFETY: `Text` is a transparent wrapper of `[u8]`.
        unsafe { &*(std::ptr::from_ref(bytes) as *const Self) }
    }

    #[inline(always)]
    pub const fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// `None` if it has a surrogate.
    #[inline]
    pub fn to_str(&self) -> Option<&str> {
        let (valid, rest) = self.split_at_surrogate();
        rest.is_empty().then_some(valid)
    }

    /// What comes before the first surrogate, and the rest.
    #[inline]
    pub fn split_at_surrogate(&self) -> (&str, &Self) {
        let end = memchr::memchr_iter(SURROGATE_LEAD, &self.0)
            .find(|&at| starts_with_surrogate(&self.0[at..]))
            .unwrap_or(self.0.len());
        let (valid, rest) = self.0.split_at(end);
        // SAFETY: the cut is at the start of a character, and generalized UTF-8 without surrogates
        // is UTF-8.
        unsafe {
            (
                str::from_utf8_unchecked(valid),
                Self::from_bytes_unchecked(rest),
            )
        }
    }

    #[inline(always)]
    fn is_boundary(&self, offset: usize) -> bool {
        self.0.get(offset).copied().is_none_or(CodePoint::starts_at)
    }
}

/// By byte offsets. As with `str`, cutting a character in two is a bug, and panics.
impl<R: RangeBounds<usize>> Index<R> for Text {
    type Output = Self;

    #[inline(always)]
    fn index(&self, offsets: R) -> &Self {
        let start = match offsets.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before + 1,
            Bound::Unbounded => 0,
        };
        let end = match offsets.end_bound() {
            Bound::Included(&last) => last + 1,
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.0.len(),
        };
        assert!(self.is_boundary(start) && self.is_boundary(end));
        // SAFETY: these are whole characters.
        unsafe { Self::from_bytes_unchecked(&self.0[start..end]) }
    }
}

impl TextBuf {
    #[inline]
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    #[inline]
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    /// `None` unless the bytes are generalized UTF-8.
    pub fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        Text::from_bytes(&bytes)?;
        Some(Self(bytes))
    }

    #[inline]
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    #[inline]
    pub fn reserve(&mut self, bytes: usize) {
        self.0.reserve(bytes);
    }

    #[inline]
    pub fn try_reserve(&mut self, bytes: usize) -> Result<(), std::collections::TryReserveError> {
        self.0.try_reserve(bytes)
    }

    #[inline(always)]
    pub fn push(&mut self, character: impl Into<CodePoint>) {
        let character = character.into();
        match character.to_ascii() {
            Some(byte) => self.0.push(byte),
            None => {
                // Copying a fixed size needs no call.
                let end = self.0.len() + character.size();
                self.0.extend_from_slice(&character.padded_bytes());
                self.0.truncate(end);
            }
        }
    }

    /// Appends the low seven bits of each byte.
    #[inline]
    pub fn push_ascii(&mut self, bytes: impl IntoIterator<Item = u8>) {
        self.0.extend(bytes.into_iter().map(|byte| byte & 0x7F));
    }

    #[inline]
    pub fn push_text(&mut self, text: impl AsRef<Text>) {
        match *text.as_ref().as_bytes() {
            [] => {}
            [only] => self.0.push(only),
            ref bytes => push_bytes(&mut self.0, bytes),
        }
    }

    #[inline]
    pub fn push_repeated(&mut self, character: impl Into<CodePoint>, count: usize) {
        let character = character.into();
        match character.to_ascii() {
            _ if count == 0 => {}
            Some(byte) => self.0.resize(self.0.len() + count, byte),
            None => self.push_text(character.spelled().as_ref().repeat(count)),
        }
    }

    /// Gives back the spare room, if that is far more than the text takes.
    #[inline]
    pub fn drop_excess(&mut self) {
        if self.0.capacity() > 4 * self.0.len().max(256) {
            self.0.shrink_to_fit();
        }
    }

    /// Keeps this many bytes, which must be whole characters.
    #[inline]
    pub fn truncate(&mut self, size: usize) {
        assert!(self.is_boundary(size));
        self.0.truncate(size);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl Text {
    pub fn repeat(&self, times: usize) -> TextBuf {
        TextBuf(repeated(&self.0, times))
    }

    /// With `new` in place of the first `most` occurrences of `old`, which is not empty. `None` if
    /// there are none.
    #[inline]
    pub fn replaced(&self, old: &Self, new: &Self, most: usize) -> PyResult<Option<TextBuf>> {
        assert!(!old.is_empty());
        // Text that is found starts and ends between characters.
        Ok(search::replace(&self.0, &old.0, &new.0, most)?.map(TextBuf))
    }
}

impl Deref for TextBuf {
    type Target = Text;

    #[inline(always)]
    fn deref(&self) -> &Text {
        // SAFETY: a buffer only ever gains or loses whole characters.
        unsafe { Text::from_bytes_unchecked(&self.0) }
    }
}

impl From<String> for TextBuf {
    #[inline]
    fn from(text: String) -> Self {
        Self(text.into_bytes())
    }
}

impl<T: AsRef<Text> + ?Sized> From<&T> for TextBuf {
    #[inline]
    fn from(text: &T) -> Self {
        Self(text.as_ref().0.to_vec())
    }
}

/// The text of one character.
#[derive(Clone, Copy)]
pub struct Spelling {
    bytes: [u8; 4],
    size: usize,
}

impl Needle for CodePoint {
    type Spelled = Spelling;

    #[inline]
    fn spelled(self) -> Spelling {
        Spelling {
            bytes: self.padded_bytes(),
            size: self.size(),
        }
    }
}

impl AsRef<Text> for Spelling {
    #[inline]
    fn as_ref(&self) -> &Text {
        // SAFETY: they are the bytes of one code point.
        unsafe { Text::from_bytes_unchecked(&self.bytes[..self.size]) }
    }
}
