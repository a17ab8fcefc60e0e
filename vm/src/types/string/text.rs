//! What makes [`Text`] as handy as `str`: searching, comparing, converting and formatting.

use std::borrow::{Borrow, Cow};
use std::fmt;

use super::{codec, search};
use crate::prelude::*;

/// As `format!`, but gives a [`TextBuf`], and so keeps the surrogates of what it is given.
#[macro_export]
macro_rules! text {
    ($($arguments:tt)*) => {
        $crate::types::TextBuf::formatted(format_args!($($arguments)*))
    };
}

/// Text, or one character, to look for.
pub trait Needle {
    type Spelled: AsRef<Text>;

    fn spelled(self) -> Self::Spelled;
}

impl<'a, T: AsRef<Text> + ?Sized> Needle for &'a T {
    type Spelled = &'a Text;

    #[inline(always)]
    fn spelled(self) -> &'a Text {
        self.as_ref()
    }
}

impl Needle for char {
    type Spelled = <CodePoint as Needle>::Spelled;

    #[inline(always)]
    fn spelled(self) -> Self::Spelled {
        CodePoint::from(self).spelled()
    }
}

impl Text {
    pub const EMPTY: &'static Self = Self::new("");

    /// In bytes.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.as_bytes().len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.as_bytes().is_empty()
    }

    #[inline]
    pub fn is_ascii(&self) -> bool {
        self.as_bytes().is_ascii()
    }

    #[inline]
    pub fn bytes(&self) -> std::iter::Copied<std::slice::Iter<'_, u8>> {
        self.as_bytes().iter().copied()
    }

    #[inline(always)]
    pub fn count_characters(&self) -> usize {
        /// Up to this size, a test for ASCII is quicker than a call.
        const SHORT: usize = 64;

        if self.len() <= SHORT && self.is_ascii() {
            self.len()
        } else {
            bytecount::num_chars(self.as_bytes())
        }
    }

    #[inline]
    pub fn first(&self) -> Option<CodePoint> {
        self.code_points().next()
    }

    /// Its character, if it has exactly one.
    #[inline]
    pub fn single(&self) -> Option<CodePoint> {
        self.first().filter(|first| first.size() == self.len())
    }

    /// No more than the first `count` characters.
    pub fn truncated(&self, count: usize) -> &Self {
        let size: usize = self.code_points().take(count).map(CodePoint::size).sum();
        &self[..size]
    }

    /// As [`Self::to_str`], but a surrogate is a `UnicodeEncodeError`.
    #[inline]
    pub fn utf8(&self) -> PyResult<&str> {
        let (valid, rest) = self.split_at_surrogate();
        if !rest.is_empty() {
            return Err(codec::surrogate_error(self, valid.len()));
        }
        Ok(valid)
    }

    /// As [`Self::to_str`], but a surrogate becomes its escape, such as `\udc80`.
    pub fn to_str_lossy(&self) -> Cow<'_, str> {
        match self.to_str() {
            Some(valid) => Cow::Borrowed(valid),
            None => Cow::Owned(self.to_string()),
        }
    }

    /// The stretches of proper Unicode, each with the surrogate that ends it, if one does.
    pub fn runs(&self) -> impl Iterator<Item = (&str, Option<CodePoint>)> {
        let mut rest = self;
        std::iter::from_fn(move || {
            if rest.is_empty() {
                return None;
            }
            let (valid, after) = rest.split_at_surrogate();
            let surrogate = after.first();
            rest = &after[surrogate.map_or(0, CodePoint::size)..];
            Some((valid, surrogate))
        })
    }

    #[inline]
    pub fn split_at(&self, offset: usize) -> (&Self, &Self) {
        (&self[..offset], &self[offset..])
    }

    #[inline]
    pub fn find(&self, needle: impl Needle) -> Option<usize> {
        search::find(self.as_bytes(), needle.spelled().as_ref().as_bytes())
    }

    #[inline]
    pub fn rfind(&self, needle: impl Needle) -> Option<usize> {
        search::rfind(self.as_bytes(), needle.spelled().as_ref().as_bytes())
    }

    #[inline]
    pub fn contains(&self, needle: impl Needle) -> bool {
        self.find(needle).is_some()
    }

    #[inline]
    pub fn starts_with(&self, prefix: impl Needle) -> bool {
        search::starts_with(self.as_bytes(), prefix.spelled().as_ref().as_bytes())
    }

    #[inline]
    pub fn ends_with(&self, suffix: impl Needle) -> bool {
        search::ends_with(self.as_bytes(), suffix.spelled().as_ref().as_bytes())
    }

    #[inline]
    pub fn strip_prefix(&self, prefix: impl Needle) -> Option<&Self> {
        let prefix = prefix.spelled();
        let size = prefix.as_ref().len();
        self.starts_with(&prefix).then(|| &self[size..])
    }

    #[inline]
    pub fn strip_suffix(&self, suffix: impl Needle) -> Option<&Self> {
        let suffix = suffix.spelled();
        let size = suffix.as_ref().len();
        self.ends_with(&suffix).then(|| &self[..self.len() - size])
    }

    #[inline]
    pub fn split_once(&self, separator: impl Needle) -> Option<(&Self, &Self)> {
        let separator = separator.spelled();
        let at = self.find(&separator)?;
        Some((&self[..at], &self[at + separator.as_ref().len()..]))
    }

    #[inline]
    pub fn rsplit_once(&self, separator: impl Needle) -> Option<(&Self, &Self)> {
        let separator = separator.spelled();
        let at = self.rfind(&separator)?;
        Some((&self[..at], &self[at + separator.as_ref().len()..]))
    }

    /// The separator is not empty.
    pub fn split<N: Needle>(&self, separator: N) -> impl Iterator<Item = &Self> + use<'_, N> {
        let separator = separator.spelled();
        let mut rest = Some(self);
        std::iter::from_fn(move || {
            let Some((piece, after)) = rest?.split_once(&separator) else {
                return rest.take();
            };
            rest = Some(after);
            Some(piece)
        })
    }

    /// `old` is not empty.
    pub fn replace(&self, old: impl Needle, new: impl Needle) -> TextBuf {
        TextBuf::joined(self.split(old), new)
    }

    #[inline]
    pub fn trim_start_matches(&self, mut test: impl FnMut(CodePoint) -> bool) -> &Self {
        let trimmed = self.code_points().take_while(|&point| test(point));
        &self[trimmed.map(CodePoint::size).sum::<usize>()..]
    }

    #[inline]
    pub fn trim_end_matches(&self, mut test: impl FnMut(CodePoint) -> bool) -> &Self {
        let trimmed = self.code_points().rev().take_while(|&point| test(point));
        &self[..self.len() - trimmed.map(CodePoint::size).sum::<usize>()]
    }

    #[inline]
    pub fn trim_matches(&self, test: impl Fn(CodePoint) -> bool) -> &Self {
        self.trim_start_matches(&test).trim_end_matches(&test)
    }
}

impl TextBuf {
    pub fn joined(
        pieces: impl IntoIterator<Item = impl AsRef<Text>>,
        separator: impl Needle,
    ) -> Self {
        let separator = separator.spelled();
        let mut text = Self::new();
        for (index, piece) in pieces.into_iter().enumerate() {
            if index > 0 {
                text.push_text(&separator);
            }
            text.push_text(piece);
        }
        text
    }

    /// See [`text!`].
    pub fn formatted(arguments: fmt::Arguments) -> Self {
        let mut text = Self::new();
        text.push_formatted(arguments);
        text
    }

    pub fn push_formatted(&mut self, arguments: fmt::Arguments) {
        fmt::write(self, arguments).expect("only a writer can fail");
    }
}

/// The escapes `\ud800` to `\udfff`.
///
/// Rust's formatting can pass on nothing but `&str`, so a surrogate is displayed as its entry here.
/// Any other writer sees an escape. A [`TextBuf`] knows the entry by its address, which no other
/// text can have, and takes the surrogate itself.
static SURROGATE_ESCAPES: [[u8; 6]; 0x800] = {
    let mut escapes = [*b"\\ud000"; 0x800];
    let mut index = 0;
    while index < escapes.len() {
        let digits = b"0123456789abcdef";
        escapes[index][3] = digits[8 + (index >> 8)];
        escapes[index][4] = digits[index >> 4 & 0xF];
        escapes[index][5] = digits[index & 0xF];
        index += 1;
    }
    escapes
};

const FIRST_SURROGATE: u16 = 0xD800;

fn escape_of(surrogate: CodePoint) -> &'static str {
    let index = u32::from(surrogate) - u32::from(FIRST_SURROGATE);
    str::from_utf8(&SURROGATE_ESCAPES[index as usize]).expect("it is ASCII")
}

/// The inverse of [`escape_of`].
#[inline]
fn surrogate_behind(text: &str) -> Option<CodePoint> {
    let index = SURROGATE_ESCAPES.element_offset(text.as_bytes().as_array()?)?;
    Some((FIRST_SURROGATE + index as u16).into())
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(valid) = self.to_str() {
            return f.pad(valid);
        }
        let shown = self.truncated(f.precision().unwrap_or(usize::MAX));
        for (valid, surrogate) in shown.runs() {
            f.write_str(valid)?;
            if let Some(surrogate) = surrogate {
                f.write_str(escape_of(surrogate))?;
            }
        }
        Ok(())
    }
}

impl fmt::Write for TextBuf {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        match surrogate_behind(text) {
            Some(surrogate) => self.push(surrogate),
            None => self.push_text(text),
        }
        Ok(())
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_str_lossy().fmt(f)
    }
}

impl fmt::Debug for TextBuf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// Each of these derefs to [`Text`].
macro_rules! holds_text {
    ($($holder:ty),*) => {$(
        impl AsRef<Text> for $holder {
            #[inline(always)]
            fn as_ref(&self) -> &Text {
                self
            }
        }

        impl fmt::Display for $holder {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Text::fmt(self, f)
            }
        }
    )*};
}

holds_text!(TextBuf, Str, Obj<Str>, Ref<Str>, Interned, OwnedName);

/// Each of these derefs to `str`, or is it.
macro_rules! holds_str {
    ($($holder:ty),*) => {$(
        impl AsRef<Text> for $holder {
            #[inline(always)]
            fn as_ref(&self) -> &Text {
                Text::new(self)
            }
        }
    )*};
}

holds_str!(str, String, Cow<'_, str>, std::rc::Rc<str>, Box<str>);

impl AsRef<Self> for Text {
    #[inline(always)]
    fn as_ref(&self) -> &Self {
        self
    }
}

macro_rules! comparable {
    ($($left:ty, $right:ty;)*) => {$(
        impl PartialEq<$right> for $left {
            #[inline]
            fn eq(&self, other: &$right) -> bool {
                self.as_bytes() == other.as_bytes()
            }
        }
    )*};
}

comparable! {
    Text, str;
    Text, &str;
    TextBuf, str;
    TextBuf, &str;
    str, Text;
    str, TextBuf;
}

impl Borrow<Text> for TextBuf {
    fn borrow(&self) -> &Text {
        self
    }
}

impl ToOwned for Text {
    type Owned = TextBuf;

    fn to_owned(&self) -> TextBuf {
        self.into()
    }
}

impl Default for &Text {
    fn default() -> Self {
        Text::EMPTY
    }
}

impl<C: Into<CodePoint>> Extend<C> for TextBuf {
    #[inline]
    fn extend<I: IntoIterator<Item = C>>(&mut self, characters: I) {
        let characters = characters.into_iter();
        self.reserve(characters.size_hint().0);
        for character in characters {
            self.push(character);
        }
    }
}

impl<C: Into<CodePoint>> FromIterator<C> for TextBuf {
    fn from_iter<I: IntoIterator<Item = C>>(characters: I) -> Self {
        let mut text = Self::new();
        text.extend(characters);
        text
    }
}
