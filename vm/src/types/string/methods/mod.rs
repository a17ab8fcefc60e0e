//! The methods of `str`. Those of any length are in the modules below this one.

#![forbid(unsafe_code)]

mod case;
mod find;
mod split;
mod translate;

use std::ops::Range;

use find::Within;

use super::format::{self, Arguments};
use super::search::{self, Ends, Placement, TabStops};
use super::unicode::{self, Case};
use crate::heap::pool;
use crate::prelude::*;
use crate::{FromArg, codec};

impl Str {
    /// As [`Self::part`], but the whole of an exact string is that same string.
    #[inline(always)]
    fn part_or_same(this: &Obj<Self>, offsets: Range<usize>) -> Value {
        if offsets.len() == this.len() {
            Self::__str__(this)
        } else {
            this.part(offsets)
        }
    }

    #[inline(always)]
    fn stripped(this: &Obj<Self>, characters: Maybe<&Value>, ends: Ends) -> PyResult {
        let characters = match characters.map(Value::downcast::<Self>) {
            None => None,
            Some(Some(characters)) => Some(characters.as_text()),
            Some(None) => {
                let method = match ends {
                    Ends::Left => "lstrip",
                    Ends::Right => "rstrip",
                    Ends::Both => "strip",
                };
                raise!(TypeError, "{method} arg must be None or str");
            }
        };
        Ok(Self::part_or_same(
            this,
            split::trim(this, characters, ends),
        ))
    }

    fn justified(this: &Obj<Self>, width: i64, fill: Option<&Value>, at: Placement) -> PyResult {
        let fill = fill.map(fill_character).transpose()?.unwrap_or(' '.into());
        let (before, after) = at.margins(this.length(), width)?;
        if before + after == 0 {
            return Ok(Self::__str__(this));
        }
        Ok(this.padded(fill, before, after)?.into())
    }

    /// The parts around a separator that was found at this offset.
    fn around(&self, at: usize, separator: &Obj<Self>) -> Ref<Tuple> {
        let after = self.part(at + separator.len()..self.len());
        Tuple::new([self.part(0..at), separator.into(), after])
    }

    #[inline(always)]
    fn is_all(&self, test: impl Fn(CodePoint) -> bool) -> bool {
        if self.is_narrow() {
            return !self.is_empty() && self.bytes().all(|byte| test((byte & 0x7F).into()));
        }
        self.code_points().all(test)
    }

    /// `str(object, encoding, errors)`.
    fn decoded(
        thread: &mut Thread,
        object: &Value,
        encoding: Option<&str>,
        errors: Option<&str>,
    ) -> PyResult<Ref<Self>> {
        if object.downcast::<Self>().is_some() {
            raise!(TypeError, "decoding str is not supported");
        }
        if !has_buffer(thread, object) {
            raise!(
                TypeError,
                "decoding to str: need a bytes-like object, {} found",
                object.type_name()
            );
        }
        let lender = buffer_of(thread, object)?;
        let bytes = Data::from_arg(thread, &lender, "str")?;
        let text = codec::decode(thread, &bytes, encoding, errors)?;
        Ok(text.to_ref().expect("`decode` gives a string"))
    }
}

#[cold]
fn not_all_strings(pieces: &[Value]) -> PyErr {
    let index = pieces.iter().take_while(|it| it.is_a::<Str>()).count();
    let found = pieces[index].type_name();
    Exc::TypeError.error(format!(
        "sequence item {index}: expected str instance, {found} found"
    ))
}

fn fill_character(given: &Value) -> PyResult<CodePoint> {
    let Some(text) = given.downcast::<Str>() else {
        raise!(
            TypeError,
            "The fill character must be a unicode character, not {}",
            given.type_name()
        );
    };
    text.single().ok_or_else(|| {
        Exc::TypeError.error("The fill character must be exactly one character long")
    })
}

#[inline]
fn separator<'a>(given: &'a Value, wanted: &str) -> PyResult<&'a Obj<Str>> {
    match given.downcast::<Str>() {
        Some(text) => Ok(text),
        None => raise!(TypeError, "must be {wanted}, not {}", given.type_name()),
    }
}

impl Text {
    /// Appends a literal that would make it.
    pub(crate) fn push_literal(&self, output: &mut TextBuf) -> PyResult<()> {
        let has_only_single_quotes = self.contains('\'') && !self.contains('"');
        let quote = if has_only_single_quotes { b'"' } else { b'\'' };
        let is_special =
            |&byte: &u8| !matches!(byte, b' '..=b'~') || byte == b'\\' || byte == quote;

        output.try_reserve(self.len() + 2)?;
        output.push(quote);
        let mut done = 0;
        let mut at = 0;
        while let Some(distance) = self.as_bytes()[at..].iter().position(is_special)
            && let Some((character, size)) = CodePoint::first_in(&self.as_bytes()[at + distance..])
        {
            let start = at + distance;
            at = start + size;
            if size > 1 && unicode::is_printable(character) {
                continue;
            }
            output.push_text(&self[done..start]);
            match character.to_ascii() {
                Some(byte) => output.push_ascii(byte.escape_ascii()),
                None => output.push_ascii(character.escape()),
            }
            done = at;
        }
        output.push_text(&self[done..]);
        output.push(quote);
        Ok(())
    }
}

#[natives(leaf(pure))]
impl Str {
    /// Make a string of an object, or by decoding bytes.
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
            Some(object) => Self::decoded(thread, object, encoding, errors)?,
        };
        if class.is_exact() {
            return Ok(text);
        }
        Ok(Self::of_class(class.0, &text))
    }

    /// Return a literal that would make this string.
    #[leaf]
    pub(crate) fn __repr__(&self) -> PyResult<TextBuf> {
        let mut literal = TextBuf::with_capacity(self.len().min(1 << 16) + 8);
        self.push_literal(&mut literal)?;
        Ok(literal)
    }

    /// Return the same text, as an exact str.
    #[leaf]
    fn __str__(this: &Obj<Self>) -> Value {
        if this.view().exact::<Self>().is_some() {
            this.into()
        } else {
            this.as_text().into()
        }
    }

    /// Return the string, padded and cut as the format spec says.
    #[leaf]
    fn __format__(thread: &mut Thread, this: &Obj<Self>, spec: &Text) -> PyResult<Ref<Self>> {
        if spec.is_empty() {
            return protocol::str(thread, &this.view());
        }
        format::apply_spec(&this.view(), spec).map(Self::new)
    }

    /// Return self % operand, filling in printf-style fields.
    #[leaf]
    fn __mod__(&self, thread: &mut Thread, operand: &Value) -> PyResult<TextBuf> {
        format::percent(thread, self, operand)
    }

    /// Return template % self.
    fn __rmod__(thread: &mut Thread, this: &Obj<Self>, template: &Value) -> PyResult {
        match template.downcast::<Self>() {
            Some(template) => Ok(template.__mod__(thread, &this.view())?.into()),
            None => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    /// Return the arguments with which pickle makes the string again.
    fn __getnewargs__(&self) -> (&Text,) {
        (self.as_text(),)
    }

    /// Return the string with each field in braces filled in from the arguments.
    #[leaf]
    fn format(
        &self,
        thread: &mut Thread,
        positional: &[Value],
        keywords: Keywords,
    ) -> PyResult<TextBuf> {
        format::fill(thread, self, Arguments::Call(positional, keywords))
    }

    /// Return the string with each field in braces filled in from a mapping.
    fn format_map(&self, thread: &mut Thread, mapping: &Value) -> PyResult<TextBuf> {
        format::fill(thread, self, Arguments::Mapping(mapping))
    }

    /// Return the strings of an iterable, with this one between each two.
    #[leaf]
    #[id(StrJoin)]
    fn join(&self, thread: &mut Thread, iterable: &Value) -> PyResult {
        let Some(pieces) = protocol::plain_items(thread, iterable) else {
            let pieces = search::pieces_to_join(thread, iterable)?;
            return self.join(thread, &pieces.into());
        };
        if let [only] = pieces
            && only.is_exactly::<Self>()
        {
            return Ok(only.clone());
        }
        Self::joined(pieces, self)?.ok_or_else(|| not_all_strings(pieces))
    }

    /// Return the parts between separators, or the words if no separator is given.
    #[leaf]
    #[defaults = "maxsplit=-1"]
    fn split(
        &self,
        #[named] sep: Maybe<&Value>,
        #[named] maxsplit: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let most = search::limit(maxsplit);
        let Some(sep) = sep else {
            return Ok(split::words(self, most));
        };
        let sep = separator(sep, "str or None")?;
        let mut parts = pool::vector(4);
        search::split(self.as_bytes(), sep.as_bytes(), most, |offsets| {
            pool::push(&mut parts, self.part(offsets));
        })?;
        Ok(parts)
    }

    /// Return the parts as split() does, but count maxsplit from the end.
    #[leaf]
    #[defaults = "maxsplit=-1"]
    fn rsplit(
        &self,
        #[named] sep: Maybe<&Value>,
        #[named] maxsplit: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let most = search::limit(maxsplit);
        let mut parts = pool::vector(4);
        if let Some(sep) = sep {
            let sep = separator(sep, "str or None")?;
            search::rsplit(self.as_bytes(), sep.as_bytes(), most, |offsets| {
                parts.push(self.part(offsets));
            })?;
        } else {
            parts = split::words_backward(self, most);
        }
        parts.reverse();
        Ok(parts)
    }

    /// Return the lines, without their line breaks unless keepends is true.
    #[leaf]
    #[defaults = "keepends=False"]
    fn splitlines(&self, #[named] keepends: Option<bool>) -> Vec<Value> {
        split::lines(self, keepends.unwrap_or(false))
    }

    /// Return what is before the first separator, the separator, and what is after it.
    #[leaf]
    fn partition(this: &Obj<Self>, sep: &Value) -> PyResult<Ref<Tuple>> {
        let sep = separator(sep, "str")?;
        search::check_separator(sep.as_bytes())?;
        Ok(match Text::find(this, sep) {
            Some(at) => this.around(at, sep),
            None => Tuple::new([this, intern!(""), intern!("")].map(Value::from)),
        })
    }

    /// Return what is before the last separator, the separator, and what is after it.
    #[leaf]
    fn rpartition(this: &Obj<Self>, sep: &Value) -> PyResult<Ref<Tuple>> {
        let sep = separator(sep, "str")?;
        search::check_separator(sep.as_bytes())?;
        Ok(match Text::rfind(this, sep) {
            Some(at) => this.around(at, sep),
            None => Tuple::new([intern!(""), intern!(""), this].map(Value::from)),
        })
    }

    /// Return the string with old replaced by new, everywhere or the first count times.
    #[leaf]
    #[name = "replace"]
    #[defaults = "count=-1"]
    fn substitute(
        this: &Obj<Self>,
        old: &Text,
        new: &Text,
        #[named] count: Option<i64>,
    ) -> PyResult {
        Ok(match find::replace(this, old, new, search::limit(count))? {
            Some(replaced) => replaced.into(),
            None => Self::__str__(this),
        })
    }

    /// Return the index at which sub first occurs in self[start:end], or -1.
    #[leaf]
    #[name = "find"]
    fn find_first(
        &self,
        thread: &mut Thread,
        sub: &Text,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<i64> {
        let found = Within(start, end).locate(thread, self, sub, search::find)?;
        Ok(find::or_minus_one(found))
    }

    /// Return the index at which sub last occurs in self[start:end], or -1.
    #[leaf]
    #[name = "rfind"]
    fn find_last(
        &self,
        thread: &mut Thread,
        sub: &Text,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<i64> {
        let found = Within(start, end).locate(thread, self, sub, search::rfind)?;
        Ok(find::or_minus_one(found))
    }

    /// Return the index at which sub first occurs in self[start:end], or raise ValueError.
    #[leaf]
    fn index(
        &self,
        thread: &mut Thread,
        sub: &Text,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<usize> {
        find::or_error(Within(start, end).locate(thread, self, sub, search::find)?)
    }

    /// Return the index at which sub last occurs in self[start:end], or raise ValueError.
    #[leaf]
    fn rindex(
        &self,
        thread: &mut Thread,
        sub: &Text,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<usize> {
        find::or_error(Within(start, end).locate(thread, self, sub, search::rfind)?)
    }

    /// Return how often sub occurs in self[start:end], without overlapping.
    #[leaf]
    fn count(
        &self,
        thread: &mut Thread,
        sub: &Text,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<usize> {
        Ok(match Within(start, end).offsets(thread, self)? {
            None => 0,
            Some(offsets) if sub.is_empty() => {
                self.index_at(offsets.end) - self.index_at(offsets.start) + 1
            }
            Some(offsets) => search::count(&self.as_bytes()[offsets], sub.as_bytes()),
        })
    }

    /// Return whether self[start:end] starts with the prefix, or with any in a tuple.
    #[leaf]
    fn startswith(
        &self,
        thread: &mut Thread,
        prefix: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<bool> {
        Within(start, end).has_affix(thread, self, prefix, "startswith", search::starts_with)
    }

    /// Return whether self[start:end] ends with the suffix, or with any in a tuple.
    #[leaf]
    fn endswith(
        &self,
        thread: &mut Thread,
        suffix: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<bool> {
        Within(start, end).has_affix(thread, self, suffix, "endswith", search::ends_with)
    }

    /// Return the string without the prefix, if it has it.
    #[leaf]
    fn removeprefix(this: &Obj<Self>, prefix: &Text) -> Value {
        let rest = this.strip_prefix(prefix).unwrap_or(this);
        Self::part_or_same(this, this.len() - rest.len()..this.len())
    }

    /// Return the string without the suffix, if it has it.
    #[leaf]
    fn removesuffix(this: &Obj<Self>, suffix: &Text) -> Value {
        let rest = this.strip_suffix(suffix).unwrap_or(this);
        Self::part_or_same(this, 0..rest.len())
    }

    /// Return the string without white space, or the given characters, at either end.
    #[leaf]
    fn strip(this: &Obj<Self>, chars: Maybe<&Value>) -> PyResult {
        Self::stripped(this, chars, Ends::Both)
    }

    /// Return the string without white space, or the given characters, at its start.
    #[leaf]
    fn lstrip(this: &Obj<Self>, chars: Maybe<&Value>) -> PyResult {
        Self::stripped(this, chars, Ends::Left)
    }

    /// Return the string without white space, or the given characters, at its end.
    #[leaf]
    fn rstrip(this: &Obj<Self>, chars: Maybe<&Value>) -> PyResult {
        Self::stripped(this, chars, Ends::Right)
    }

    /// Return the string, padded on the right to the width.
    #[leaf]
    #[defaults = "fillchar=' '"]
    fn ljust(this: &Obj<Self>, width: i64, fillchar: Option<&Value>) -> PyResult {
        Self::justified(this, width, fillchar, Placement::Left)
    }

    /// Return the string, padded on the left to the width.
    #[leaf]
    #[defaults = "fillchar=' '"]
    fn rjust(this: &Obj<Self>, width: i64, fillchar: Option<&Value>) -> PyResult {
        Self::justified(this, width, fillchar, Placement::Right)
    }

    /// Return the string, padded on both sides to the width.
    #[leaf]
    #[defaults = "fillchar=' '"]
    fn center(this: &Obj<Self>, width: i64, fillchar: Option<&Value>) -> PyResult {
        Self::justified(this, width, fillchar, Placement::Center)
    }

    /// Return the string, padded to the width with zeros after any sign.
    #[leaf]
    fn zfill(this: &Obj<Self>, width: i64) -> PyResult {
        let (zeros, _) = Placement::Right.margins(this.length(), width)?;
        if zeros == 0 {
            return Ok(Self::__str__(this));
        }
        let has_sign = matches!(this.as_bytes(), [b'+' | b'-', ..]);
        if !has_sign {
            return Ok(this.padded('0'.into(), zeros, 0)?.into());
        }
        let (sign, digits) = this.split_at(1);

        let mut text = TextBuf::with_capacity(this.len() + zeros);
        text.push_text(sign);
        text.push_repeated('0', zeros);
        text.push_text(digits);
        Ok(text.into())
    }

    /// Return the string with each tab replaced by spaces, up to the next tab stop.
    #[leaf]
    #[defaults = "tabsize=8"]
    fn expandtabs(this: &Obj<Self>, #[named] tabsize: Option<i32>) -> PyResult {
        if !this.contains('\t') {
            return Ok(Self::__str__(this));
        }
        let mut stops = TabStops::new(this.as_bytes(), tabsize)?;
        let mut text = TextBuf::with_capacity(this.len());
        let mut done = 0;
        for (at, byte) in this.bytes().enumerate() {
            if CodePoint::starts_at(byte)
                && let Some(spaces) = stops.advance(byte.into())
            {
                text.push_text(&this[done..at]);
                text.push_repeated(' ', spaces);
                done = at + 1;
            }
        }
        text.push_text(&this[done..]);
        Ok(text.into())
    }

    /// Return the string as bytes in an encoding, which is UTF-8 unless another is named.
    #[leaf]
    #[named]
    #[defaults = "encoding='utf-8', errors='strict'"]
    fn encode(
        thread: &mut Thread,
        this: &Obj<Self>,
        encoding: Option<&str>,
        errors: Option<&str>,
    ) -> PyResult<Vec<u8>> {
        codec::encode(thread, this, encoding, errors)
    }

    /// Return the string with each character replaced by what the table has for its code point.
    #[leaf]
    fn translate(&self, thread: &mut Thread, table: &Value) -> PyResult<TextBuf> {
        translate::translate(thread, self, table)
    }

    /// Return a table for translate(), from a dict, or from strings of old, new and unwanted characters.
    #[staticmethod]
    fn maketrans(
        thread: &mut Thread,
        x: &Value,
        y: Option<&Obj<Self>>,
        z: Option<&Text>,
    ) -> PyResult<Ref<Dict>> {
        match y {
            Some(y) => translate::table_of_strings(thread, x, y, z.unwrap_or_default()),
            None => translate::table_of_dict(thread, x),
        }
    }

    /// Return the string in lower case.
    #[leaf]
    fn lower(&self) -> PyResult {
        case::recase(self, |_, _| Some(Case::Lower))
    }

    /// Return the string in upper case.
    #[leaf]
    fn upper(&self) -> PyResult {
        case::recase(self, |_, _| Some(Case::Upper))
    }

    /// Return the form in which strings are compared regardless of case.
    #[leaf]
    fn casefold(&self) -> PyResult {
        case::recase(self, |_, _| Some(Case::Folded))
    }

    /// Return the string with upper and lower case exchanged.
    #[leaf]
    fn swapcase(&self) -> PyResult {
        case::recase(self, |character, _| {
            if unicode::is_upper(character) {
                Some(Case::Lower)
            } else {
                unicode::is_lower(character).then_some(Case::Upper)
            }
        })
    }

    /// Return the string with a capital first, and the rest in lower case.
    #[leaf]
    fn capitalize(&self) -> PyResult {
        case::recase(self, |_, previous| match previous {
            None => Some(Case::Title),
            Some(_) => Some(Case::Lower),
        })
    }

    /// Return the string with a capital first in each word, and the rest in lower case.
    #[leaf]
    fn title(&self) -> PyResult {
        case::recase(self, |_, previous| match previous {
            Some(previous) if unicode::is_cased(previous) => Some(Case::Lower),
            _ => Some(Case::Title),
        })
    }

    /// Return whether there are letters with case, and all are in lower case.
    #[leaf]
    fn islower(&self) -> bool {
        case::all_cased_are(self, unicode::is_lower)
    }

    /// Return whether there are letters with case, and all are in upper case.
    #[leaf]
    fn isupper(&self) -> bool {
        case::all_cased_are(self, unicode::is_upper)
    }

    /// Return whether there are words, and the capitals are just their first letters.
    #[leaf]
    fn istitle(&self) -> bool {
        case::is_titled(self)
    }

    /// Return whether the string is one or more letters.
    #[leaf]
    fn isalpha(&self) -> bool {
        self.is_all(unicode::is_letter)
    }

    /// Return whether the string is one or more letters or numeric characters.
    #[leaf]
    fn isalnum(&self) -> bool {
        self.is_all(unicode::is_alphanumeric)
    }

    /// Return whether the string is one or more decimal digits, of any script.
    #[leaf]
    fn isdecimal(&self) -> bool {
        self.is_all(unicode::is_decimal)
    }

    /// Return whether the string is one or more digits, counting such as superscripts.
    #[leaf]
    fn isdigit(&self) -> bool {
        self.is_all(unicode::is_digit)
    }

    /// Return whether the string is one or more characters that have a numeric value.
    #[leaf]
    fn isnumeric(&self) -> bool {
        self.is_all(unicode::is_numeric)
    }

    /// Return whether the string is one or more characters of white space.
    #[leaf]
    fn isspace(&self) -> bool {
        self.is_all(unicode::is_space)
    }

    /// Return whether no character is beyond ASCII.
    #[leaf]
    fn isascii(&self) -> bool {
        self.is_narrow()
    }

    /// Return whether no character is a control or otherwise invisible, apart from the space.
    #[leaf]
    fn isprintable(&self) -> bool {
        self.is_empty() || self.is_all(unicode::is_printable)
    }

    /// Return whether the string is spelled like a Python name.
    #[leaf]
    pub fn isidentifier(&self) -> bool {
        let mut characters = self.code_points();
        characters.next().is_some_and(unicode::starts_identifier)
            && characters.all(unicode::continues_identifier)
    }
}
