//! The `newline` argument of text streams.

use std::borrow::Cow;
use std::cell::Cell;

use minipy_vm::prelude::*;

const ENDINGS: [&str; 3] = ["\r", "\n", "\r\n"];

#[derive(Default)]
pub struct Newlines {
    /// `None` reads every ending as `\n`, and the empty string reads each as it is.
    pub setting: Cell<Option<&'static str>>,
    /// A bit for each of `ENDINGS`.
    seen: Cell<u8>,
}

impl Newlines {
    pub fn set(&self, newline: Option<&str>) -> PyResult<()> {
        let known = |given| {
            ENDINGS
                .into_iter()
                .chain([""])
                .find(|known| *known == given)
                .ok_or_else(|| Exc::ValueError.error(format!("illegal newline value: {given}")))
        };
        newline
            .map(known)
            .transpose()
            .map(|setting| self.setting.set(setting))
    }

    pub fn is_universal(&self) -> bool {
        self.setting.get().is_none_or(str::is_empty)
    }

    /// Where the first line ends. A `\r` that is last may be the start of a longer ending.
    pub fn line_end(&self, text: &str) -> Option<usize> {
        match self.setting.get() {
            Some(ending @ ("\n" | "\r" | "\r\n")) => {
                memchr::memmem::find(text.as_bytes(), ending.as_bytes()).map(|at| at + ending.len())
            }
            _ => match memchr::memchr2(b'\n', b'\r', text.as_bytes())
                .map(|at| (at, &text.as_bytes()[at..]))?
            {
                (_, b"\r") => None,
                (at, rest) => Some(at + 1 + usize::from(rest.starts_with(b"\r\n"))),
            },
        }
    }

    /// Where the first line's ending is, if that is a lone `\n`.
    #[inline]
    pub fn plain_ending(&self, text: &str) -> Option<usize> {
        let at = memchr::memchr2(b'\n', b'\r', text.as_bytes())?;
        (text.as_bytes()[at] == b'\n' && self.replacement().is_none()).then(|| {
            self.seen
                .update(|seen| seen | u8::from(self.is_universal()) << 1);
            at
        })
    }

    pub fn incoming<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.is_universal() {
            return text.into();
        }
        let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count();
        let returns = count(b'\r');
        let pairs = if returns > 0 {
            text.matches("\r\n").count()
        } else {
            0
        };
        self.seen.update(|seen| {
            seen | u8::from(returns > pairs)
                | u8::from(seen & 2 == 0 && count(b'\n') > pairs) << 1
                | u8::from(pairs > 0) << 2
        });
        if returns > 0 && self.setting.get().is_none() {
            text.replace("\r\n", "\n").replace('\r', "\n").into()
        } else {
            text.into()
        }
    }

    /// The ending that `\n` is written as, if that is another.
    pub fn replacement(&self) -> Option<&'static str> {
        self.setting.get().filter(|ending| ending.starts_with('\r'))
    }

    pub fn seen(&self) -> Value {
        let seen: Vec<_> = (0..)
            .zip(ENDINGS)
            .filter(|(bit, _)| self.seen.get() >> bit & 1 != 0)
            .map(|(_, ending)| Value::from(ending))
            .collect();
        if seen.len() > 1 {
            Tuple::new(seen).into()
        } else {
            seen.first().cloned().into()
        }
    }
}
