//! The loops that every codec runs, and what they do about bad input.

use std::ops::Range;

use crate::import;
use crate::prelude::*;

/// Bytes that a decoder cannot take.
pub struct Fault {
    pub length: usize,
    pub reason: &'static str,
    /// More input could put it right.
    pub is_cut_short: bool,
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub encoding: &'a str,
    /// The name of the error handler.
    pub errors: Option<&'a str>,
}

pub(super) fn escaped(byte: u8) -> Option<char> {
    to_char(0xDC00 + u32::from(byte)).filter(|_| !byte.is_ascii())
}

pub(super) fn unescaped(c: char) -> Option<u8> {
    (0xDC80..=0xDCFF)
        .contains(&code_point(c))
        .then(|| code_point(c) as u8)
}

impl Job<'_> {
    pub(super) fn error(
        self,
        class: Exc,
        object: Value,
        span: Range<usize>,
        reason: &str,
    ) -> PyErr {
        let details = [
            self.encoding.into(),
            object,
            span.start.into(),
            span.end.into(),
            reason.into(),
        ];
        let names = ["encoding", "object", "start", "end", "reason"].into_iter();
        names
            .zip(details.clone())
            .fold(class.with_args(details), |error, (name, value)| {
                error.with(name, value)
            })
    }

    /// The handler's replacement, and where to go on.
    fn recover(self, thread: &mut Thread, error: PyErr) -> PyResult<(Value, usize)> {
        let Some(handler) = self.errors.filter(|name| *name != "strict") else {
            return Err(error);
        };
        let answer = import::call_in(
            thread,
            "_codecs",
            "_recover",
            &[handler.into(), error.0.into()],
        )?;
        let parts = protocol::unpack(thread, &answer, 2, None)?;
        Ok((
            parts[0].clone(),
            protocol::index(thread, &parts[1])? as usize,
        ))
    }

    /// `step` decodes some of the bytes and tells how many. Gives the text, and how much input it took.
    pub fn decode(
        self,
        thread: &mut Thread,
        input: &[u8],
        is_final: bool,
        mut step: impl FnMut(&mut Thread, &[u8], &mut String) -> PyResult<Result<usize, Fault>>,
    ) -> PyResult<(String, usize)> {
        let (mut text, mut at, mut object) = (String::new(), 0, None);
        while at < input.len() {
            let fault = match step(thread, &input[at..], &mut text)? {
                Ok(taken) => {
                    at += taken;
                    continue;
                }
                Err(fault) if fault.is_cut_short && !is_final => break,
                Err(fault) => fault,
            };
            let span = at..at + fault.length;
            at = span.end;
            match self.errors {
                Some("ignore") => {}
                Some("replace") => text.push(char::REPLACEMENT_CHARACTER),
                Some("surrogateescape") if !input[span.clone()].iter().any(u8::is_ascii) => {
                    text.extend(input[span].iter().filter_map(|&byte| escaped(byte)))
                }
                _ => {
                    let object = object.get_or_insert_with(|| Value::from(input)).clone();
                    let (replacement, next) = self.recover(
                        thread,
                        self.error(Exc::UnicodeDecodeError, object, span, fault.reason),
                    )?;
                    text += &protocol::plain_str(&replacement);
                    at = next;
                }
            }
        }
        Ok((text, at))
    }

    /// `put` adds a character's bytes, or tells that it has none. One error covers a run if `in_runs`.
    pub fn encode(
        self,
        thread: &mut Thread,
        text: &Obj<Str>,
        reason: &str,
        in_runs: bool,
        mut put: impl FnMut(&mut Thread, char, &mut Vec<u8>) -> PyResult<bool>,
    ) -> PyResult<Vec<u8>> {
        let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.chars());
        while let Some(c) = rest.next() {
            if put(thread, c, &mut bytes)? {
                continue;
            } else if let Some(byte) =
                unescaped(c).filter(|_| in_runs && self.errors == Some("surrogateescape"))
            {
                bytes.push(byte);
                continue;
            }
            let start = text.index_at(text.len() - rest.as_str().len() - c.len_utf8());
            let mut end = start + 1;
            while in_runs
                && let Some(c) = rest.next()
                && !put(thread, c, &mut Vec::new())?
            {
                end += 1;
            }
            let error = || self.error(Exc::UnicodeEncodeError, text.into(), start..end, reason);
            let (replacement, next) = self.recover(thread, error())?;
            match replacement.downcast::<Str>() {
                Some(replacement) => replacement.chars().try_for_each(|c| {
                    if put(thread, c, &mut bytes)? {
                        Ok(())
                    } else {
                        Err(error())
                    }
                })?,
                None => bytes.extend_from_slice(&as_bytes(thread, &replacement)?),
            }
            rest = text[text.offset(next.min(text.length()))..].chars();
        }
        Ok(bytes)
    }
}
