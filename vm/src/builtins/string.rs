//! The methods of `str`.

use icu_properties::CodePointSetData;
use icu_properties::props::{NumericType, XidContinue, XidStart};
use memchr::memmem;

use super::format::Spec;
use super::sequence::search_bounds;
use super::template::{Fields, percent};
use super::unicode::*;
use crate::codec;
use crate::prelude::*;

/// How much filling goes before and after something of this length.
pub(super) fn margins(length: usize, width: i64, align: char) -> PyResult<(usize, usize)> {
    let (width, missing) = (width.max(0) as usize, (width.max(0) as usize).saturating_sub(length));
    String::new().try_reserve(missing)?;
    let before = match align {
        '^' => missing / 2 + (missing & width & 1),
        '>' => missing,
        _ => 0,
    };
    Ok((before, missing - before))
}

fn strings<'a>(parts: impl IntoIterator<Item = &'a str>) -> Vec<Value> {
    parts.into_iter().map(Value::from).collect()
}

fn optional_text(value: Option<&Value>) -> PyResult<Option<&str>> {
    let check = |value| {
        Value::downcast::<Str>(value)
            .map(|text| text.as_str())
            .ok_or_else(|| Exc::TypeError.error(format!("must be str or None, not {}", value.type_name())))
    };
    value.and_then(Value::given).map(check).transpose()
}

fn separator(text: &str) -> PyResult<&str> {
    if text.is_empty() { Err(Exc::ValueError.error("empty separator")) } else { Ok(text) }
}

/// A negative limit is none.
pub(super) fn limit(given: Option<i64>) -> usize {
    given.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX - 1)
}

type Bound<'a> = Option<&'a Value>;

impl Str {
    /// The part between two optional indices, with its start. `None` if that is past the end.
    fn part(&self, thread: &mut Thread, start: Bound, end: Bound) -> PyResult<Option<(usize, &str)>> {
        if start.or(end).is_none() {
            return Ok(Some((0, self)));
        }
        let range = search_bounds(thread, start, end)?(self.length());
        Ok(range.map(|range| (range.start, &self[self.offset(range.start)..self.offset(range.end)])))
    }

    fn locate(
        &self,
        thread: &mut Thread,
        start: Bound,
        end: Bound,
        search: impl FnOnce(&str) -> Option<usize>,
    ) -> PyResult<i64> {
        let found = self
            .part(thread, start, end)?
            .and_then(|(first, part)| search(part).map(|at| self.index_at(self.offset(first) + at)));
        Ok(found.map_or(-1, |index| index as i64))
    }

    fn has_affix(
        &self,
        thread: &mut Thread,
        affixes: &Value,
        start: Bound,
        end: Bound,
        name: &str,
        test: impl Fn(&str, &str) -> bool,
    ) -> PyResult<bool> {
        let part = self.part(thread, start, end)?;
        affixes.downcast::<Tuple>().map_or(std::slice::from_ref(affixes), |tuple| tuple.items()).iter().try_fold(
            false,
            |found, affix| match affix.downcast::<Self>() {
                Some(affix) => Ok(found || part.is_some_and(|(_, part)| test(part, affix))),
                None if found => Ok(true),
                None if affix.is(affixes) => {
                    raise!(TypeError, "{name} first arg must be str or a tuple of str, not {}", affix.type_name())
                }
                None => raise!(TypeError, "tuple for {name} must only contain str, not {}", affix.type_name()),
            },
        )
    }

    fn trimmed(&self, characters: Bound, left: bool, right: bool) -> PyResult {
        let characters = optional_text(characters)?;
        let is_stripped = |c| characters.map_or_else(|| is_space(c), |characters| characters.contains(c));
        let text = if left { self.trim_start_matches(is_stripped) } else { self };
        Ok(if right { text.trim_end_matches(is_stripped) } else { text }.into())
    }

    fn justified(&self, width: i64, fill: Option<&str>, align: char) -> PyResult<String> {
        let fill = fill.unwrap_or(" ");
        if fill.chars().count() != 1 {
            raise!(TypeError, "The fill character must be exactly one character long");
        }
        let (before, after) = margins(self.length(), width, align)?;
        Ok([&fill.repeat(before), self.as_str(), &fill.repeat(after)].concat())
    }

    fn is_all(&self, test: impl Fn(char) -> bool) -> bool {
        !self.is_empty() && self.chars().all(test)
    }

    /// `is_raised` is given each character and the one before it. The others become lower case.
    fn recased(&self, is_raised: impl Fn(char, Option<char>) -> bool, raise: fn(&mut String, char)) -> String {
        // A sigma's lower case depends on its neighbours, so it comes from the whole text's.
        let (mut text, mut before, lowered) = (String::with_capacity(self.len()), None, self.to_lowercase());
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
        text
    }
}

fn found(index: i64) -> PyResult<i64> {
    if index < 0 { Err(Exc::ValueError.error("substring not found")) } else { Ok(index) }
}

#[natives]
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
            Some(object) if encoding.or(errors).is_none() => ops::str(thread, object)?,
            Some(text) if text.downcast::<Self>().is_some() => raise!(TypeError, "decoding str is not supported"),
            Some(other) if !is_bytes_like(other) => {
                raise!(TypeError, "decoding to str: need a bytes-like object, {} found", other.type_name())
            }
            Some(bytes) => {
                let bytes = as_bytes(thread, bytes)?.into_owned();
                codec::decode(thread, &bytes, encoding, errors).and_then(|text| ops::str(thread, &text))?
            }
        };
        Ok(if class.is_exact() { text } else { class.make(Self::payload(text.as_str().into())) })
    }

    #[leaf]
    fn __repr__(&self) -> String {
        let quote = if self.contains('\'') && !self.contains('"') { '"' } else { '\'' };
        let mut text = String::from(quote);
        for c in self.chars() {
            match c {
                '\\' | '\n' | '\r' | '\t' => text.extend(c.escape_default()),
                _ if c == quote => text.extend(['\\', c]),
                _ if is_printable(c) => text.push(c),
                _ => text.push_str(&ops::escape(c)),
            }
        }
        text.push(quote);
        text
    }

    #[leaf]
    fn __str__(&self) -> Value {
        self.as_str().into()
    }
    #[leaf]
    fn __format__(thread: &mut Thread, this: &Obj<Self>, spec: &str) -> PyResult<Ref<Self>> {
        if spec.is_empty() {
            ops::str(thread, &this.view())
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
            template.downcast::<Self>().map(|template| template.__mod__(thread, &self.as_str().into())).transpose(),
        )
    }
    fn __getnewargs__(&self) -> (&str,) {
        (self.as_str(),)
    }

    #[leaf]
    fn format(&self, thread: &mut Thread, positional: &[Value], keywords: Keywords) -> PyResult<String> {
        let named = keywords.to_dict(thread);
        Fields { positional, named: named.as_value(), automatic: Some(0) }.fill(thread, self)
    }

    fn format_map(&self, thread: &mut Thread, named: &Value) -> PyResult<String> {
        Fields { positional: &[], named, automatic: Some(0) }.fill(thread, self)
    }

    #[leaf]
    fn join(&self, thread: &mut Thread, items: &Value) -> PyResult {
        let Some(pieces) = ops::plain_items(thread, items) else {
            if !ops::is_iterable(thread, items) {
                raise!(TypeError, "can only join an iterable");
            }
            return ops::collect(thread, items).and_then(|items| self.join(thread, &items.into()));
        };
        let mut size = 0usize;
        for (index, piece) in pieces.iter().enumerate() {
            let Some(text) = piece.downcast::<Self>() else {
                raise!(TypeError, "sequence item {index}: expected str instance, {} found", piece.type_name())
            };
            size = size.saturating_add(self.len() + text.len());
        }
        if size > 1 << 20 {
            String::new().try_reserve_exact(size)?;
        }
        Ok(Self::joined(pieces.iter().filter_map(Value::downcast::<Self>).map(|piece| &**piece), self))
    }

    #[leaf]
    fn split(&self, #[named] sep: Option<&Value>, #[named] maxsplit: Option<i64>) -> PyResult<Vec<Value>> {
        if let Some(sep) = optional_text(sep)? {
            return Ok(match *sep.as_bytes() {
                [byte] => strings(self.splitn(limit(maxsplit) + 1, char::from(byte))),
                _ => strings(self.splitn(limit(maxsplit) + 1, separator(sep)?)),
            });
        } else if self.is_narrow() && maxsplit.is_none() {
            return Ok(strings(
                self.as_str().split(|c| matches!(c, '\t'..='\r' | '\x1c'..=' ')).filter(|word| !word.is_empty()),
            ));
        }
        let (mut words, mut rest) = (Vec::new(), self.trim_start_matches(is_space));
        while !rest.is_empty() {
            let (word, after) =
                rest.split_once(is_space).filter(|_| words.len() < limit(maxsplit)).unwrap_or((rest, ""));
            words.push(word.into());
            rest = after.trim_start_matches(is_space);
        }
        Ok(words)
    }

    #[leaf]
    fn rsplit(&self, #[named] sep: Option<&Value>, #[named] maxsplit: Option<i64>) -> PyResult<Vec<Value>> {
        let mirror = |value: &Value| {
            value.downcast::<Self>().map_or(value.clone(), |text| text.chars().rev().collect::<String>().into())
        };
        let mirrored = Self::payload(self.chars().rev().collect()).split(sep.map(mirror).as_ref(), maxsplit)?;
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
                (at, at + ending.len() + usize::from(rest[at..].starts_with("\r\n")))
            });
            lines.push(rest[..if keepends == Some(true) { next } else { end }].into());
            rest = &rest[next..];
        }
        lines
    }

    #[leaf]
    fn partition(&self, sep: &str) -> PyResult<Ref<Tuple>> {
        Ok(Tuple::new(strings(self.split_once(separator(sep)?).map_or([self.as_str(), "", ""], |(a, b)| [a, sep, b]))))
    }
    #[leaf]
    fn rpartition(&self, sep: &str) -> PyResult<Ref<Tuple>> {
        Ok(Tuple::new(strings(self.rsplit_once(separator(sep)?).map_or(["", "", self.as_str()], |(a, b)| [a, sep, b]))))
    }
    #[leaf]
    fn replace(&self, old: &str, new: &str, #[named] count: Option<i64>) -> String {
        self.replacen(old, new, limit(count))
    }
    #[leaf]
    fn find(&self, thread: &mut Thread, part: &str, start: Option<&Value>, end: Option<&Value>) -> PyResult<i64> {
        self.locate(thread, start, end, |text| memmem::find(text.as_bytes(), part.as_bytes()))
    }
    #[leaf]
    fn rfind(&self, thread: &mut Thread, part: &str, start: Option<&Value>, end: Option<&Value>) -> PyResult<i64> {
        self.locate(thread, start, end, |text| text.rfind(part))
    }
    #[leaf]
    fn index(&self, thread: &mut Thread, part: &str, start: Option<&Value>, end: Option<&Value>) -> PyResult<i64> {
        found(self.find(thread, part, start, end)?)
    }
    #[leaf]
    fn rindex(&self, thread: &mut Thread, part: &str, start: Option<&Value>, end: Option<&Value>) -> PyResult<i64> {
        found(self.rfind(thread, part, start, end)?)
    }
    #[leaf]
    fn count(&self, thread: &mut Thread, part: &str, start: Option<&Value>, end: Option<&Value>) -> PyResult<usize> {
        Ok(self.part(thread, start, end)?.map_or(0, |(_, text)| text.matches(part).count()))
    }
    #[leaf]
    fn startswith(
        &self,
        thread: &mut Thread,
        prefix: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<bool> {
        self.has_affix(thread, prefix, start, end, "startswith", |text, prefix| text.starts_with(prefix))
    }
    #[leaf]
    fn endswith(
        &self,
        thread: &mut Thread,
        suffix: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<bool> {
        self.has_affix(thread, suffix, start, end, "endswith", |text, suffix| text.ends_with(suffix))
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
    fn strip(&self, characters: Option<&Value>) -> PyResult {
        self.trimmed(characters, true, true)
    }
    #[leaf]
    fn lstrip(&self, characters: Option<&Value>) -> PyResult {
        self.trimmed(characters, true, false)
    }
    #[leaf]
    fn rstrip(&self, characters: Option<&Value>) -> PyResult {
        self.trimmed(characters, false, true)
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
            + &Self::payload(digits.into())
                .rjust(width.max(1) - sign.len() as i64 - i64::from(width < 1), Some("0"))?)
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
        String::new().try_reserve(size.saturating_mul(self.matches('\t').count()))?;
        let widen = |c| {
            let count = if c == '\t' { size - column % size.max(1) } else { 1 };
            column = if matches!(c, '\n' | '\r') { 0 } else { column + count };
            std::iter::repeat_n(if c == '\t' { ' ' } else { c }, count)
        };
        Ok(self.chars().flat_map(widen).collect())
    }

    #[leaf]
    fn translate(&self, thread: &mut Thread, table: &Value) -> PyResult<String> {
        let mut text = String::with_capacity(self.len());
        for c in self.chars() {
            match ops::find_item(thread, table, &code_point(c).into())
                .or_else(|error| if error.is(Exc::LookupError) { Ok(None) } else { Err(error) })?
            {
                None => text.push(c),
                Some(dropped) if dropped.is_none() => {}
                Some(ref found) if let Some(replacement) = found.downcast::<Self>() => text.push_str(replacement),
                Some(found) if found.as_int().is_none() => {
                    raise!(TypeError, "character mapping must return integer, None or str")
                }
                Some(found) => match found.as_i64().and_then(|point| to_char(point.try_into().ok()?)) {
                    Some(replacement) => text.push(replacement),
                    None => raise!(ValueError, "character mapping must be in range(0x110000)"),
                },
            }
        }
        Ok(text)
    }

    #[staticmethod]
    fn maketrans(thread: &mut Thread, from: &Value, to: Option<&str>, dropped: Option<&str>) -> PyResult<Ref<Dict>> {
        let (table, point) = (Dict::new(), |c: char| Value::from(code_point(c)));
        let pairs = match (from.downcast::<Self>(), to) {
            (Some(from), Some(to)) if from.length() == to.chars().count() => {
                from.chars().map(point).zip(to.chars().map(point)).collect()
            }
            (Some(_), Some(_)) => raise!(ValueError, "the first two maketrans arguments must have equal length"),
            (_, None) if let Some(mapping) = from.downcast::<Dict>() => mapping.snapshot(thread),
            (_, None) => raise!(TypeError, "if you give only one argument to maketrans it must be a dict"),
            _ => raise!(TypeError, "first maketrans argument must be a string if there is a second argument"),
        };
        for (key, value) in
            pairs.into_iter().chain(dropped.unwrap_or_default().chars().map(|c| (point(c), Value::NONE)))
        {
            let key = match key.downcast::<Self>().map(|text| text.parse()) {
                Some(Ok(c)) => point(c),
                Some(Err(_)) => raise!(ValueError, "string keys in translate table must be of length 1"),
                None if key.as_int().is_some() => key,
                None => raise!(TypeError, "keys in translate table must be strings or integers"),
            };
            table.set(thread, &key, value)?;
        }
        Ok(table)
    }

    #[leaf]
    fn lower(&self) -> Ref<Self> {
        Self::new(if self.is_narrow() {
            CompactString::from_str_to_lowercase(self)
        } else {
            self.to_lowercase().into()
        })
    }
    #[leaf]
    fn upper(&self) -> Ref<Self> {
        Self::new(CompactString::from_str_to_uppercase(self))
    }
    #[leaf]
    fn swapcase(&self) -> String {
        self.recased(
            |c, _| !c.is_uppercase(),
            |text, c| if c.is_lowercase() { text.extend(c.to_uppercase()) } else { text.push(c) },
        )
    }
    #[leaf]
    fn capitalize(&self) -> String {
        self.recased(|_, before| before.is_none(), push_title)
    }
    #[leaf]
    fn title(&self) -> String {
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
            && self.chars().zip(previous).all(|(c, follows_cased)| !is_cased(c) || c.is_lowercase() == follows_cased)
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
        self.contains(char::is_lowercase) && !self.contains(|c: char| c.is_uppercase() || is_title(c))
    }
    #[leaf]
    fn isupper(&self) -> bool {
        self.contains(char::is_uppercase) && !self.contains(|c: char| c.is_lowercase() || is_title(c))
    }
}
