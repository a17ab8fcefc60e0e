//! Line endings: the `newline` argument of text streams, and the endings that a stream has met.

use std::cell::Cell;

use minipy_vm::prelude::*;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Newline {
    /// `None`: any ending is read as `\n`.
    #[default]
    Translated,
    /// `""`: any ending ends a line, and is read as it is.
    Any,
    Lf,
    Cr,
    CrLf,
}

impl Newline {
    pub fn parse(argument: Option<&Text>) -> Option<Self> {
        match argument.map(Text::as_bytes) {
            None => Some(Self::Translated),
            Some(b"") => Some(Self::Any),
            Some(b"\n") => Some(Self::Lf),
            Some(b"\r") => Some(Self::Cr),
            Some(b"\r\n") => Some(Self::CrLf),
            Some(_) => None,
        }
    }

    pub fn argument(self) -> Option<&'static str> {
        match self {
            Self::Translated => None,
            Self::Any => Some(""),
            Self::Lf => Some("\n"),
            Self::Cr => Some("\r"),
            Self::CrLf => Some("\r\n"),
        }
    }

    pub fn is_universal(self) -> bool {
        matches!(self, Self::Translated | Self::Any)
    }

    /// The ending that `\n` is written as, if that is another.
    #[inline]
    pub fn replacement(self) -> Option<&'static str> {
        match self {
            Self::Cr | Self::CrLf => self.argument(),
            _ => None,
        }
    }

    /// How many bytes the first line has with its ending, in text that has been translated already.
    #[inline]
    pub fn line_size(self, text: &[u8]) -> Option<usize> {
        let last = match self {
            Self::Translated | Self::Lf => memchr::memchr(b'\n', text)?,
            Self::Cr => memchr::memchr(b'\r', text)?,
            Self::CrLf => {
                memchr::memchr_iter(b'\n', text).find(|&at| text[..at].ends_with(b"\r"))?
            }
            Self::Any => {
                let first = memchr::memchr2(b'\n', b'\r', text)?;
                first + usize::from(text[first..].starts_with(b"\r\n"))
            }
        };
        Some(last + 1)
    }
}

#[derive(Default)]
pub struct SeenEndings {
    cr: Cell<bool>,
    lf: Cell<bool>,
    crlf: Cell<bool>,
}

impl SeenEndings {
    /// Notes the endings in universal text, and gives its translation if that is other text.
    #[inline]
    pub fn admit(&self, text: &Text, newline: Newline) -> Option<TextBuf> {
        let bytes = text.as_bytes();
        if !newline.is_universal() {
            return None;
        }
        if memchr::memchr(b'\r', bytes).is_none() {
            self.lf
                .set(self.lf.get() || memchr::memchr(b'\n', bytes).is_some());
            return None;
        }

        for at in memchr::memchr2_iter(b'\r', b'\n', bytes) {
            match bytes[at..] {
                [b'\r', b'\n', ..] => self.crlf.set(true),
                [b'\r', ..] => self.cr.set(true),
                _ if bytes[..at].ends_with(b"\r") => {}
                _ => self.lf.set(true),
            }
        }
        (newline == Newline::Translated).then(|| translate(text))
    }

    pub fn clear(&self) {
        self.cr.set(false);
        self.lf.set(false);
        self.crlf.set(false);
    }

    /// As the `newlines` attribute gives them: `None`, one, or a tuple.
    pub fn to_value(&self) -> Value {
        let endings = [("\r", &self.cr), ("\n", &self.lf), ("\r\n", &self.crlf)];
        let seen = endings.into_iter().filter(|(_, is_seen)| is_seen.get());
        let mut seen: Vec<Value> = seen.map(|(ending, _)| ending.into()).collect();
        if seen.len() > 1 {
            return Tuple::new(seen).into();
        }
        seen.pop().into()
    }
}

fn translate(text: &Text) -> TextBuf {
    let mut translated = TextBuf::with_capacity(text.len());
    let mut start = 0;
    for at in memchr::memchr_iter(b'\r', text.as_bytes()) {
        translated.push_text(&text[start..at]);
        start = at + 1;
        if text.as_bytes().get(start) != Some(&b'\n') {
            translated.push('\n');
        }
    }
    translated.push_text(&text[start..]);
    translated
}
