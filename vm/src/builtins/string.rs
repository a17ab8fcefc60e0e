//! The methods of `str`.

use icu_properties::props::{GeneralCategory, GeneralCategoryGroup, NumericType, XidContinue, XidStart};
use icu_properties::{CodePointMapData, CodePointSetData};

use super::format::Spec;
use super::sequence::span;
use super::template::{Fields, percent};
use crate::prelude::*;

fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

fn is_in(group: GeneralCategoryGroup, c: char) -> bool {
    group.contains(CodePointMapData::<GeneralCategory>::new().get(c))
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic() || !c.is_ascii() && is_in(GeneralCategoryGroup::Letter, c)
}

fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~') || !is_in(GeneralCategoryGroup::Other.union(GeneralCategoryGroup::Separator), c)
}

fn numeric_type(c: char) -> NumericType {
    CodePointMapData::<NumericType>::new().get(c)
}

pub fn is_decimal(c: char) -> bool {
    c.is_ascii_digit() || !c.is_ascii() && numeric_type(c) == NumericType::Decimal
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
fn limit(given: Option<i64>) -> usize {
    given.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX - 1)
}

type Bound<'a> = Option<&'a Value>;

impl Str {
    /// The part between two optional indices, with its start. `None` if that is past the end.
    fn part(&self, thread: &mut Thread, start: Bound, end: Bound) -> PyResult<Option<(usize, &str)>> {
        let range = span(thread, self.length(), start, end)?;
        let is_inside =
            range.start <= range.end && start.and_then(Value::as_i64).is_none_or(|start| start <= self.length() as i64);
        Ok(is_inside.then(|| (range.start, &self[self.offset(range.start)..self.offset(range.end)])))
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
            .and_then(|(first, part)| search(part).map(|at| first + part[..at].chars().count()));
        Ok(found.map_or(-1, |index| index as i64))
    }

    fn has_affix(
        &self,
        thread: &mut Thread,
        affixes: &Value,
        start: Bound,
        end: Bound,
        test: fn(&str, &str) -> bool,
    ) -> PyResult<bool> {
        let part = self.part(thread, start, end)?;
        affixes.downcast::<Tuple>().map_or(std::slice::from_ref(affixes), |tuple| tuple.items()).iter().try_fold(
            false,
            |found, affix| match affix.downcast::<Self>() {
                Some(affix) => Ok(found || part.is_some_and(|(_, part)| test(part, affix))),
                None => raise!(TypeError, "first arg must be str or a tuple of str, not {}", affix.type_name()),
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
        let (width, fill) = (width.max(0) as usize, fill.unwrap_or(" "));
        if fill.chars().count() != 1 {
            raise!(TypeError, "The fill character must be exactly one character long");
        }
        String::new().try_reserve(width.saturating_mul(fill.len()))?;
        let missing = width.saturating_sub(self.length());
        let before = if align == '^' {
            missing / 2 + (missing & width & 1)
        } else if align == '>' {
            missing
        } else {
            0
        };
        Ok([&fill.repeat(before), self.as_str(), &fill.repeat(missing - before)].concat())
    }

    fn is_all(&self, test: impl Fn(char) -> bool) -> bool {
        !self.is_empty() && self.chars().all(test)
    }

    /// `upper` is given each character and the one before it.
    fn recased(&self, upper: impl Fn(char, Option<char>) -> bool) -> String {
        let previous = std::iter::once(None).chain(self.chars().map(Some));
        self.chars()
            .zip(previous)
            .map(
                |(c, before)| {
                    if upper(c, before) { c.to_uppercase().to_string() } else { c.to_lowercase().to_string() }
                },
            )
            .collect()
    }
}

fn found(index: i64) -> PyResult<i64> {
    if index < 0 { Err(Exc::ValueError.error("substring not found")) } else { Ok(index) }
}

#[natives]
impl Str {
    #[leaf]
    fn __new__(thread: &mut Thread, class: Subclass<Self>, #[named] object: Option<&Value>) -> PyResult<Ref<Self>> {
        let text = object.map_or_else(|| Ok(Self::new("")), |object| ops::str(thread, object))?;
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
    fn __format__(&self, spec: &str) -> PyResult<String> {
        Spec::parse(spec, "str")?.text(self)
    }
    fn __mod__(&self, thread: &mut Thread, operand: &Value) -> PyResult<String> {
        percent(thread, self, operand)
    }

    #[leaf]
    fn format(&self, thread: &mut Thread, positional: &[Value], keywords: Keywords) -> PyResult<String> {
        let named = Dict::new();
        keywords.iter().for_each(|(name, value)| named.set_str(thread, name, value.clone()));
        Fields { positional, named: named.as_value(), automatic: Some(0) }.fill(thread, self)
    }

    fn format_map(&self, thread: &mut Thread, named: &Value) -> PyResult<String> {
        Fields { positional: &[], named, automatic: Some(0) }.fill(thread, self)
    }

    #[leaf]
    fn join(&self, thread: &mut Thread, items: &Value) -> PyResult<String> {
        let mut text = String::new();
        for (index, item) in ops::collect(thread, items)?.iter().enumerate() {
            let Some(item) = item.downcast::<Self>() else {
                raise!(TypeError, "sequence item {index}: expected str instance, {} found", item.type_name())
            };
            text.try_reserve(self.len() + item.len())?;
            text.extend([if index == 0 { "" } else { self }, item]);
        }
        Ok(text)
    }

    #[leaf]
    fn split(&self, #[named] sep: Option<&Value>, #[named] maxsplit: Option<i64>) -> PyResult<Vec<Value>> {
        if let Some(sep) = optional_text(sep)? {
            return Ok(strings(self.splitn(limit(maxsplit) + 1, separator(sep)?)));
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
        self.locate(thread, start, end, |text| text.find(part))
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
        self.has_affix(thread, prefix, start, end, |text, prefix| text.starts_with(prefix))
    }
    #[leaf]
    fn endswith(
        &self,
        thread: &mut Thread,
        suffix: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<bool> {
        self.has_affix(thread, suffix, start, end, |text, suffix| text.ends_with(suffix))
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
    fn zfill(&self, width: i64) -> PyResult<String> {
        let (sign, digits) = self.split_at(usize::from(self.starts_with(['+', '-'])));
        Ok(sign.to_owned()
            + &Self::payload(digits.into())
                .rjust(width.max(1) - sign.len() as i64 - i64::from(width < 1), Some("0"))?)
    }

    #[leaf]
    fn encode(&self, #[named] encoding: Option<&str>) -> PyResult<Vec<u8>> {
        encode(self, encoding)
    }
    #[leaf]
    fn isidentifier(&self) -> bool {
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

    fn expandtabs(&self, #[named] tabsize: Option<i64>) -> String {
        let (size, mut column) = (tabsize.unwrap_or(8).clamp(0, 1 << 16) as usize, 0);
        let widen = |c| {
            let count = if c == '\t' { size - column % size.max(1) } else { 1 };
            column = if matches!(c, '\n' | '\r') { 0 } else { column + count };
            std::iter::repeat_n(if c == '\t' { ' ' } else { c }, count)
        };
        self.chars().flat_map(widen).collect()
    }

    fn translate(&self, thread: &mut Thread, table: &Value) -> PyResult<String> {
        let replace = |c| match ops::get_item(thread, table, &(c as usize).into()) {
            Err(error) if error.is(Exc::LookupError) => Ok(String::from(c)),
            found => found.map(|found| {
                found
                    .small_int()
                    .and_then(|point| char::from_u32(point as u32))
                    .map_or_else(|| found.given().map(ops::plain_str).unwrap_or_default(), String::from)
            }),
        };
        self.chars().map(replace).collect()
    }

    #[staticmethod]
    fn maketrans(thread: &mut Thread, from: &Value, to: Option<&str>, dropped: Option<&str>) -> PyResult<Ref<Dict>> {
        let (table, point) = (Dict::new(), |c: char| Value::from(c as usize));
        let pairs = match (from.downcast::<Self>(), to) {
            (Some(from), Some(to)) if from.length() == to.chars().count() => {
                from.chars().map(point).zip(to.chars().map(point)).collect()
            }
            (Some(_), _) => raise!(ValueError, "the first two maketrans arguments must have equal length"),
            _ => super::mapping_items(thread, from)?.unwrap_or_default(),
        };
        for (key, value) in
            pairs.into_iter().chain(dropped.unwrap_or_default().chars().map(|c| (point(c), Value::NONE)))
        {
            table.set(
                thread,
                &key.downcast::<Self>().and_then(|text| text.chars().next()).map_or(key.clone(), point),
                value,
            )?;
        }
        Ok(table)
    }

    #[leaf]
    fn lower(&self) -> String {
        self.to_lowercase()
    }
    #[leaf]
    fn upper(&self) -> String {
        self.to_uppercase()
    }
    #[leaf]
    fn swapcase(&self) -> String {
        self.recased(|c, _| c.is_lowercase())
    }
    #[leaf]
    fn capitalize(&self) -> String {
        self.recased(|_, before| before.is_none())
    }
    #[leaf]
    fn title(&self) -> String {
        self.recased(|_, before| !before.is_some_and(|c| c.is_lowercase() || c.is_uppercase()))
    }
    #[leaf]
    fn isalpha(&self) -> bool {
        self.is_all(is_letter)
    }
    #[leaf]
    fn isalnum(&self) -> bool {
        self.is_all(|c| is_letter(c) || numeric_type(c) != NumericType::None)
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
        self.contains(char::is_lowercase) && !self.contains(char::is_uppercase)
    }
    #[leaf]
    fn isupper(&self) -> bool {
        self.contains(char::is_uppercase) && !self.contains(char::is_lowercase)
    }
}
