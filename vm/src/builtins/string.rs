//! The methods of `str`.

use icu_properties::CodePointSetData;
use icu_properties::props::{NumericType, XidContinue, XidStart};
use memchr::memmem;

use super::format::Spec;
use super::sequence::search_bounds;
use super::template::{Fields, percent};
use super::unicode::*;
use crate::codec;
use crate::heap::ensure_room;
use crate::heap::pool;
use crate::prelude::*;

/// Occurrences are counted only if the result could be much longer than the text.
#[inline]
pub(super) fn ensure_room_to_replace(
    text: &[u8],
    old: &[u8],
    new: &[u8],
    most: usize,
) -> PyResult<()> {
    match new.len().saturating_sub(old.len()) {
        growth if growth.saturating_mul(text.len()) < 1 << 26 => Ok(()),
        growth => {
            ensure_room(growth.saturating_mul(memmem::find_iter(text, old).take(most).count()))
        }
    }
}

/// How much filling goes before and after something of this length.
pub(super) fn margins(length: usize, width: i64, align: char) -> PyResult<(usize, usize)> {
    let (width, missing) = (
        width.max(0) as usize,
        (width.max(0) as usize).saturating_sub(length),
    );
    ensure_room(missing)?;
    let before = match align {
        '^' => missing / 2 + (missing & width & 1),
        '>' => missing,
        _ => 0,
    };
    Ok((before, missing - before))
}

fn optional_text(value: Option<&Value>) -> PyResult<Option<&str>> {
    let check = |value| {
        Value::downcast::<Str>(value)
            .map(|text| text.as_str())
            .ok_or_else(|| {
                Exc::TypeError.error(format!("must be str or None, not {}", value.type_name()))
            })
    };
    value.and_then(Value::given).map(check).transpose()
}

fn separator(text: &str) -> PyResult<&str> {
    if text.is_empty() {
        Err(Exc::ValueError.error("empty separator"))
    } else {
        Ok(text)
    }
}

/// A negative limit is none.
pub(super) fn limit(given: Option<i64>) -> usize {
    given
        .and_then(|limit| usize::try_from(limit).ok())
        .unwrap_or(usize::MAX - 1)
}

/// Calls `visit` with the offset of each occurrence, up to a limit. The needle is not empty.
#[inline(always)]
fn each_occurrence(text: &str, needle: &str, most: usize, visit: impl FnMut(usize)) {
    match *needle.as_bytes() {
        // Setting up a vector search costs more than looking through a few words.
        [byte] if text.len() <= 24 => (0..text.len())
            .filter(|&at| text.as_bytes()[at] == byte)
            .take(most)
            .for_each(visit),
        [byte] => memchr::memchr_iter(byte, text.as_bytes())
            .take(most)
            .for_each(visit),
        _ if text.len() <= 256 => {
            let mut from = 0;
            let next = || {
                let at = from + first_occurrence(&text[from..], needle)?;
                from = at + needle.len();
                Some(at)
            };
            std::iter::from_fn(next).take(most).for_each(visit);
        }
        _ => memmem::find_iter(text.as_bytes(), needle)
            .take(most)
            .for_each(visit),
    }
}

#[inline]
pub(super) fn first_occurrence(text: &str, needle: &str) -> Option<usize> {
    match *needle.as_bytes() {
        [byte] => memchr::memchr(byte, text.as_bytes()),
        [first, ..] if text.len() <= 256 => memchr::memchr_iter(first, text.as_bytes())
            .find(|&at| starts_with(&text.as_bytes()[at..], needle.as_bytes())),
        _ => memmem::find(text.as_bytes(), needle.as_bytes()),
    }
}

#[inline(always)]
fn starts_with(text: &[u8], prefix: &[u8]) -> bool {
    text.get(..prefix.len())
        .is_some_and(|start| same_bytes(start, prefix))
}

fn is_ascii_space(byte: &u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b'\x1c'..=b' ')
}

type Bound<'a> = Option<&'a Value>;

impl Str {
    /// The part between two optional indices, with its start. `None` if that is past the end.
    #[inline(always)]
    fn between(
        &self,
        thread: &mut Thread,
        start: Bound,
        end: Bound,
    ) -> PyResult<Option<(usize, &str)>> {
        if start.or(end).is_none() {
            return Ok(Some((0, self)));
        }
        let range = search_bounds(thread, start, end)?(self.length());
        Ok(range.map(|range| {
            (
                range.start,
                &self[self.offset(range.start)..self.offset(range.end)],
            )
        }))
    }

    fn locate(
        &self,
        thread: &mut Thread,
        start: Bound,
        end: Bound,
        search: impl FnOnce(&str) -> Option<usize>,
    ) -> PyResult<i64> {
        let found = self.between(thread, start, end)?.and_then(|(first, part)| {
            search(part).map(|at| self.index_at(self.offset(first) + at))
        });
        Ok(found.map_or(-1, |index| index as i64))
    }

    #[inline(always)]
    fn has_affix(
        &self,
        thread: &mut Thread,
        affixes: &Value,
        start: Bound,
        end: Bound,
        name: &str,
        test: impl Fn(&str, &str) -> bool,
    ) -> PyResult<bool> {
        let part = self.between(thread, start, end)?;
        affixes
            .downcast::<Tuple>()
            .map_or(std::slice::from_ref(affixes), |tuple| tuple.items())
            .iter()
            .try_fold(false, |found, affix| match affix.downcast::<Self>() {
                Some(affix) => Ok(found || part.is_some_and(|(_, part)| test(part, affix))),
                None if found => Ok(true),
                None if affix.is(affixes) => {
                    raise!(
                        TypeError,
                        "{name} first arg must be str or a tuple of str, not {}",
                        affix.type_name()
                    )
                }
                None => raise!(
                    TypeError,
                    "tuple for {name} must only contain str, not {}",
                    affix.type_name()
                ),
            })
    }

    #[inline(always)]
    fn trimmed(this: &Obj<Self>, characters: Bound, left: bool, right: bool) -> PyResult {
        let characters = optional_text(characters)?;
        let is_stripped = |c| {
            characters.map_or_else(
                || is_space(c),
                |characters| characters.chars().any(|it| it == c),
            )
        };
        let rest = if left {
            this.trim_start_matches(is_stripped)
        } else {
            this
        };
        let (start, size) = (
            this.len() - rest.len(),
            if right {
                rest.trim_end_matches(is_stripped)
            } else {
                rest
            }
            .len(),
        );
        Ok(if size == this.len() {
            Self::__str__(this)
        } else {
            this.part(start..start + size)
        })
    }

    fn justified(&self, width: i64, fill: Option<&str>, align: char) -> PyResult<String> {
        let fill = fill.unwrap_or(" ");
        if fill.chars().count() != 1 {
            raise!(
                TypeError,
                "The fill character must be exactly one character long"
            );
        }
        let (before, after) = margins(self.length(), width, align)?;
        Ok([&fill.repeat(before), self.as_str(), &fill.repeat(after)].concat())
    }

    fn is_all(&self, test: impl Fn(char) -> bool) -> bool {
        !self.is_empty() && self.chars().all(test)
    }

    /// `is_raised` is given each character and the one before it. The others become lower case.
    fn recased(
        &self,
        is_raised: impl Fn(char, Option<char>) -> bool,
        raise: fn(&mut String, char),
    ) -> Value {
        if self.is_narrow() {
            let mut before = None;
            return Self::of_ascii(self.bytes().map(|byte| {
                match is_raised(byte.into(), before.replace(byte.into())) {
                    true => byte.to_ascii_uppercase(),
                    false => byte.to_ascii_lowercase(),
                }
            }));
        }
        // A sigma's lower case depends on its neighbours, so it comes from the whole text's.
        let (mut text, mut before, lowered) =
            (String::with_capacity(self.len()), None, self.to_lowercase());
        let mut lowered = lowered.chars();
        for c in self.chars() {
            let lower = lowered.by_ref().take(c.to_lowercase().len());
            if is_raised(c, before.replace(c)) {
                lower.for_each(drop);
                raise(&mut text, c);
            } else {
                text.extend(lower);
            }
        }
        text.into()
    }
}

fn push_translation(
    thread: &mut Thread,
    text: &mut String,
    table: &Value,
    c: char,
) -> PyResult<()> {
    match protocol::find_item(thread, table, &code_point(c).into()).or_else(|error| {
        if error.is(Exc::LookupError) {
            Ok(None)
        } else {
            Err(error)
        }
    })? {
        None => text.push(c),
        Some(dropped) if dropped.is_none() => {}
        Some(ref found) if let Some(replacement) = found.downcast::<Str>() => {
            text.push_str(replacement)
        }
        Some(found) if found.as_int().is_none() => {
            raise!(
                TypeError,
                "character mapping must return integer, None or str"
            )
        }
        Some(found) => match found
            .as_i64()
            .and_then(|point| to_char(point.try_into().ok()?))
        {
            Some(replacement) => text.push(replacement),
            None => raise!(ValueError, "character mapping must be in range(0x110000)"),
        },
    }
    Ok(())
}

fn found(index: i64) -> PyResult<i64> {
    if index < 0 {
        Err(Exc::ValueError.error("substring not found"))
    } else {
        Ok(index)
    }
}

#[natives(leaf(pure))]
impl Str {
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        #[named] object: Option<&Value>,
        #[named] encoding: Option<&str>,
        #[named] errors: Option<&str>,
    ) -> PyResult<Ref<Self>> {
        let text = match object {
            None => Self::new(""),
            Some(object) if encoding.or(errors).is_none() => protocol::str(thread, object)?,
            Some(text) if text.downcast::<Self>().is_some() => {
                raise!(TypeError, "decoding str is not supported")
            }
            Some(other) if !is_bytes_like(other) => {
                raise!(
                    TypeError,
                    "decoding to str: need a bytes-like object, {} found",
                    other.type_name()
                )
            }
            Some(bytes) => {
                let bytes = as_bytes(thread, bytes)?.into_owned();
                codec::decode(thread, &bytes, encoding, errors)
                    .and_then(|text| protocol::str(thread, &text))?
            }
        };
        Ok(if class.is_exact() {
            text
        } else {
            Self::of_class(class.0, &text)
        })
    }

    #[leaf]
    fn __repr__(&self) -> String {
        let quote = if self.contains('\'') && !self.contains('"') {
            '"'
        } else {
            '\''
        };
        let mut text = String::with_capacity(self.len() + 2);
        let plain = self
            .bytes()
            .take_while(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'\\' | b'\''))
            .count();
        text.push(quote);
        text.push_str(&self[..plain]);
        for c in self[plain..].chars() {
            match c {
                '\\' | '\n' | '\r' | '\t' => text.extend(c.escape_default()),
                _ if c == quote => text.extend(['\\', c]),
                _ if is_printable(c) => text.push(c),
                _ => text.push_str(&protocol::escape(c)),
            }
        }
        text.push(quote);
        text
    }

    #[leaf]
    fn __str__(this: &Obj<Self>) -> Value {
        if this.view().exact::<Self>().is_some() {
            this.into()
        } else {
            this.as_str().into()
        }
    }
    #[leaf]
    fn __format__(thread: &mut Thread, this: &Obj<Self>, spec: &str) -> PyResult<Ref<Self>> {
        if spec.is_empty() {
            protocol::str(thread, &this.view())
        } else {
            Spec::parse(spec, "str")?.text(this).map(Self::new)
        }
    }
    #[leaf]
    fn __mod__(&self, thread: &mut Thread, operand: &Value) -> PyResult<String> {
        percent(thread, self, operand, false)
    }
    fn __rmod__(&self, thread: &mut Thread, template: &Value) -> PyResult {
        super::or_decline(
            template
                .downcast::<Self>()
                .map(|template| template.__mod__(thread, &self.as_str().into()))
                .transpose(),
        )
    }
    fn __getnewargs__(&self) -> (&str,) {
        (self.as_str(),)
    }

    #[leaf]
    fn format(
        &self,
        thread: &mut Thread,
        positional: &[Value],
        keywords: Keywords,
    ) -> PyResult<String> {
        let named = keywords.to_dict(thread);
        Fields {
            positional,
            named: named.as_value(),
            automatic: Some(0),
        }
        .fill(thread, self)
    }

    fn format_map(&self, thread: &mut Thread, named: &Value) -> PyResult<String> {
        Fields {
            positional: &[],
            named,
            automatic: Some(0),
        }
        .fill(thread, self)
    }

    #[leaf]
    #[id(StrJoin)]
    fn join(&self, thread: &mut Thread, items: &Value) -> PyResult {
        let Some(pieces) = protocol::plain_items(thread, items) else {
            if !protocol::is_iterable(thread, items) {
                raise!(TypeError, "can only join an iterable");
            }
            return protocol::collect(thread, items)
                .and_then(|items| self.join(thread, &items.into()));
        };
        if let Some(index) = pieces
            .iter()
            .position(|piece| piece.downcast::<Self>().is_none())
        {
            raise!(
                TypeError,
                "sequence item {index}: expected str instance, {} found",
                pieces[index].type_name()
            );
        }
        Self::joined(pieces, self)
    }

    #[leaf]
    fn split(
        &self,
        #[named] sep: Option<&Value>,
        #[named] maxsplit: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let (mut words, mut start) = (pool::vector(4), 0);
        if let Some(sep) = optional_text(sep)? {
            each_occurrence(self, separator(sep)?, limit(maxsplit), |at| {
                pool::push(
                    &mut words,
                    self.part(std::mem::replace(&mut start, at + sep.len())..at),
                );
            });
            pool::push(&mut words, self.part(start..self.len()));
            return Ok(words);
        } else if self.is_narrow() && maxsplit.is_none() {
            for word in self.as_bytes().split(is_ascii_space) {
                if !word.is_empty() {
                    pool::push(&mut words, self.part(start..start + word.len()));
                }
                start += word.len() + 1;
            }
            return Ok(words);
        }
        let mut rest = self.trim_start_matches(is_space);
        while !rest.is_empty() {
            let (word, after) = rest
                .split_once(is_space)
                .filter(|_| words.len() < limit(maxsplit))
                .unwrap_or((rest, ""));
            words.push(word.into());
            rest = after.trim_start_matches(is_space);
        }
        Ok(words)
    }

    #[leaf]
    fn rsplit(
        &self,
        #[named] sep: Option<&Value>,
        #[named] maxsplit: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let mirror = |value: &Value| {
            value.downcast::<Self>().map_or(value.clone(), |text| {
                text.chars().rev().collect::<String>().into()
            })
        };
        let mirrored = Self::new(self.chars().rev().collect::<String>())
            .split(sep.map(mirror).as_ref(), maxsplit)?;
        Ok(mirrored.iter().rev().map(mirror).collect())
    }

    #[leaf]
    fn splitlines(&self, #[named] keepends: Option<bool>) -> Vec<Value> {
        let (mut lines, mut rest) = (Vec::new(), self.as_str());
        while !rest.is_empty() {
            let ending = rest
                .match_indices(|c| matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}'))
                .next();
            let (end, next) = ending.map_or((rest.len(), rest.len()), |(at, ending)| {
                (
                    at,
                    at + ending.len() + usize::from(rest[at..].starts_with("\r\n")),
                )
            });
            lines.push(rest[..if keepends == Some(true) { next } else { end }].into());
            rest = &rest[next..];
        }
        lines
    }

    #[leaf]
    fn partition(&self, sep: &str) -> PyResult<Ref<Tuple>> {
        let around = |at| [&self[..at], sep, &self[at + sep.len()..]];
        Ok(Tuple::new(
            first_occurrence(self, separator(sep)?)
                .map_or([self.as_str(), "", ""], around)
                .map(Value::from),
        ))
    }
    #[leaf]
    fn rpartition(&self, sep: &str) -> PyResult<Ref<Tuple>> {
        let parts = self
            .rsplit_once(separator(sep)?)
            .map_or(["", "", self.as_str()], |(a, b)| [a, sep, b]);
        Ok(Tuple::new(parts.map(Value::from)))
    }
    #[leaf]
    fn replace(this: &Obj<Self>, old: &str, new: &str, #[named] count: Option<i64>) -> PyResult {
        ensure_room_to_replace(
            this.as_bytes(),
            old.as_bytes(),
            new.as_bytes(),
            limit(count),
        )?;
        if old.is_empty() {
            return Ok(this.replacen(old, new, limit(count)).into());
        }
        let (mut text, mut done) = (String::new(), 0);
        each_occurrence(this, old, limit(count), |at| {
            text.reserve(if done == 0 { this.len() + new.len() } else { 0 });
            text.extend([&this[std::mem::replace(&mut done, at + old.len())..at], new]);
        });
        Ok(if done == 0 {
            Self::__str__(this)
        } else {
            (text + &this[done..]).into()
        })
    }
    #[leaf]
    fn find(
        &self,
        thread: &mut Thread,
        part: &str,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<i64> {
        self.locate(thread, start, end, |text| first_occurrence(text, part))
    }
    #[leaf]
    fn rfind(
        &self,
        thread: &mut Thread,
        part: &str,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<i64> {
        self.locate(thread, start, end, |text| text.rfind(part))
    }
    #[leaf]
    fn index(
        &self,
        thread: &mut Thread,
        part: &str,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<i64> {
        found(self.find(thread, part, start, end)?)
    }
    #[leaf]
    fn rindex(
        &self,
        thread: &mut Thread,
        part: &str,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<i64> {
        found(self.rfind(thread, part, start, end)?)
    }
    #[leaf]
    fn count(
        &self,
        thread: &mut Thread,
        part: &str,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<usize> {
        let Some((_, text)) = self.between(thread, start, end)? else {
            return Ok(0);
        };
        Ok(match *part.as_bytes() {
            [] => text.chars().count() + 1,
            [byte] => memchr::memchr_iter(byte, text.as_bytes()).count(),
            _ => {
                let mut count = 0;
                each_occurrence(text, part, usize::MAX, |_| count += 1);
                count
            }
        })
    }
    #[leaf]
    fn startswith(
        &self,
        thread: &mut Thread,
        prefix: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<bool> {
        self.has_affix(thread, prefix, start, end, "startswith", |text, prefix| {
            starts_with(text.as_bytes(), prefix.as_bytes())
        })
    }
    #[leaf]
    fn endswith(
        &self,
        thread: &mut Thread,
        suffix: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<bool> {
        self.has_affix(thread, suffix, start, end, "endswith", |text, suffix| {
            text.ends_with(suffix)
        })
    }
    #[leaf]
    fn removeprefix(&self, prefix: &str) -> Value {
        self.strip_prefix(prefix).unwrap_or(self).into()
    }
    #[leaf]
    fn removesuffix(&self, suffix: &str) -> Value {
        self.strip_suffix(suffix).unwrap_or(self).into()
    }
    #[leaf]
    fn strip(this: &Obj<Self>, characters: Option<&Value>) -> PyResult {
        Self::trimmed(this, characters, true, true)
    }
    #[leaf]
    fn lstrip(this: &Obj<Self>, characters: Option<&Value>) -> PyResult {
        Self::trimmed(this, characters, true, false)
    }
    #[leaf]
    fn rstrip(this: &Obj<Self>, characters: Option<&Value>) -> PyResult {
        Self::trimmed(this, characters, false, true)
    }
    #[leaf]
    fn ljust(&self, width: i64, fill: Option<&str>) -> PyResult<String> {
        self.justified(width, fill, '<')
    }
    #[leaf]
    fn rjust(&self, width: i64, fill: Option<&str>) -> PyResult<String> {
        self.justified(width, fill, '>')
    }
    #[leaf]
    fn center(&self, width: i64, fill: Option<&str>) -> PyResult<String> {
        self.justified(width, fill, '^')
    }

    #[leaf]
    pub(super) fn zfill(&self, width: i64) -> PyResult<String> {
        let (sign, digits) = self.split_at(usize::from(self.starts_with(['+', '-'])));
        Ok(sign.to_owned()
            + &Self::new(digits).rjust(
                width.max(1) - sign.len() as i64 - i64::from(width < 1),
                Some("0"),
            )?)
    }

    #[leaf]
    #[named]
    fn encode(
        thread: &mut Thread,
        this: &Obj<Self>,
        encoding: Option<&str>,
        errors: Option<&str>,
    ) -> PyResult<Vec<u8>> {
        codec::encode(thread, this, encoding, errors)
    }
    #[leaf]
    pub fn isidentifier(&self) -> bool {
        !self.is_empty()
            && self.chars().enumerate().all(|(index, c)| {
                c == '_'
                    || if index == 0 {
                        CodePointSetData::new::<XidStart>().contains(c)
                    } else {
                        CodePointSetData::new::<XidContinue>().contains(c)
                    }
            })
    }

    pub(super) fn expandtabs(&self, #[named] tabsize: Option<i32>) -> PyResult<String> {
        let (size, mut column) = (tabsize.unwrap_or(8).max(0) as usize, 0);
        ensure_room(size.saturating_mul(self.matches('\t').count()))?;
        let widen = |c| {
            let count = if c == '\t' {
                size - column % size.max(1)
            } else {
                1
            };
            column = if matches!(c, '\n' | '\r') {
                0
            } else {
                column + count
            };
            std::iter::repeat_n(if c == '\t' { ' ' } else { c }, count)
        };
        Ok(self.chars().flat_map(widen).collect())
    }

    #[leaf]
    fn translate(&self, thread: &mut Thread, table: &Value) -> PyResult<String> {
        let (mut text, is_plain) = (
            String::with_capacity(self.len()),
            table.exact::<Dict>().is_some(),
        );
        // Where in the result an ASCII character was first translated.
        let mut known = [None::<(usize, usize)>; 128];
        for c in self.chars() {
            let (start, earlier) = (text.len(), known.get_mut(c as usize).filter(|_| is_plain));
            match earlier {
                Some(Some((_, 0))) => {}
                Some(&mut Some((from, 1))) => text.push(text.as_bytes()[from].into()),
                Some(&mut Some((from, size))) => text.extend_from_within(from..from + size),
                _ => {
                    push_translation(thread, &mut text, table, c)?;
                    earlier
                        .into_iter()
                        .for_each(|earlier| *earlier = Some((start, text.len() - start)));
                }
            }
        }
        Ok(text)
    }

    #[staticmethod]
    fn maketrans(
        thread: &mut Thread,
        from: &Value,
        to: Option<&str>,
        dropped: Option<&str>,
    ) -> PyResult<Ref<Dict>> {
        let (table, point) = (Dict::new(), |c: char| Value::from(code_point(c)));
        let pairs = match (from.downcast::<Self>(), to) {
            (Some(from), Some(to)) if from.length() == to.chars().count() => {
                from.chars().map(point).zip(to.chars().map(point)).collect()
            }
            (Some(_), Some(_)) => raise!(
                ValueError,
                "the first two maketrans arguments must have equal length"
            ),
            (_, None) if let Some(mapping) = from.downcast::<Dict>() => mapping.snapshot(thread),
            (_, None) => raise!(
                TypeError,
                "if you give only one argument to maketrans it must be a dict"
            ),
            _ => raise!(
                TypeError,
                "first maketrans argument must be a string if there is a second argument"
            ),
        };
        for (key, value) in pairs.into_iter().chain(
            dropped
                .unwrap_or_default()
                .chars()
                .map(|c| (point(c), Value::NONE)),
        ) {
            let key = match key.downcast::<Self>().map(|text| text.parse()) {
                Some(Ok(c)) => point(c),
                Some(Err(_)) => raise!(
                    ValueError,
                    "string keys in translate table must be of length 1"
                ),
                None if key.as_int().is_some() => key,
                None => raise!(
                    TypeError,
                    "keys in translate table must be strings or integers"
                ),
            };
            table.set(thread, &key, value)?;
        }
        Ok(table)
    }

    #[leaf]
    fn lower(&self) -> Value {
        if self.is_narrow() {
            Self::of_ascii(self.bytes().map(|byte| byte.to_ascii_lowercase()))
        } else {
            self.to_lowercase().into()
        }
    }
    #[leaf]
    fn upper(&self) -> Value {
        if self.is_narrow() {
            Self::of_ascii(self.bytes().map(|byte| byte.to_ascii_uppercase()))
        } else {
            self.to_uppercase().into()
        }
    }
    #[leaf]
    fn swapcase(&self) -> Value {
        self.recased(
            |c, _| !c.is_uppercase(),
            |text, c| {
                if c.is_lowercase() {
                    text.extend(c.to_uppercase())
                } else {
                    text.push(c)
                }
            },
        )
    }
    #[leaf]
    fn capitalize(&self) -> Value {
        self.recased(|_, before| before.is_none(), push_title)
    }
    #[leaf]
    fn title(&self) -> Value {
        self.recased(|_, before| !before.is_some_and(is_cased), push_title)
    }
    #[leaf]
    fn casefold(&self) -> String {
        icu_casemap::CaseMapper::new().fold_string(self).into()
    }
    #[leaf]
    fn istitle(&self) -> bool {
        let previous = std::iter::once(false).chain(self.chars().map(is_cased));
        self.contains(is_cased)
            && self
                .chars()
                .zip(previous)
                .all(|(c, follows_cased)| !is_cased(c) || c.is_lowercase() == follows_cased)
    }
    #[leaf]
    fn isalpha(&self) -> bool {
        self.is_all(is_letter)
    }
    #[leaf]
    fn isalnum(&self) -> bool {
        self.is_all(is_alphanumeric)
    }
    #[leaf]
    fn isdecimal(&self) -> bool {
        self.is_all(is_decimal)
    }
    #[leaf]
    fn isdigit(&self) -> bool {
        self.is_all(|c| matches!(numeric_type(c), NumericType::Decimal | NumericType::Digit))
    }
    #[leaf]
    fn isnumeric(&self) -> bool {
        self.is_all(|c| numeric_type(c) != NumericType::None)
    }
    #[leaf]
    fn isspace(&self) -> bool {
        self.is_all(is_space)
    }
    #[leaf]
    fn isascii(&self) -> bool {
        self.length() == self.len()
    }
    #[leaf]
    fn isprintable(&self) -> bool {
        self.chars().all(is_printable)
    }
    #[leaf]
    fn islower(&self) -> bool {
        self.contains(char::is_lowercase)
            && !self.contains(|c: char| c.is_uppercase() || is_title(c))
    }
    #[leaf]
    fn isupper(&self) -> bool {
        self.contains(char::is_uppercase)
            && !self.contains(|c: char| c.is_lowercase() || is_title(c))
    }
}
