//! `Decimal.__format__`.

use std::borrow::Cow;

use minipy_vm::import;
use minipy_vm::prelude::*;
use smallvec::SmallVec;

use super::arithmetic::{MAX_PRECISION, Rounding};
use super::context::Context;
use super::digits;
use super::number::Number;
use super::text::{self, LEAST_PLAIN_EXPONENT, Notation};

/// In a locale's sizes of groups, this says that there are no more.
const NO_MORE_GROUPS: u8 = 127;

/// `[[fill]align][sign][z][#][0][width][,][.[precision][,]][type]`.
struct Spec {
    fill: CodePoint,
    align: u8,
    sign: Option<u8>,
    drops_zero_sign: bool,
    keeps_point: bool,
    pads_with_zeros: bool,
    width: usize,
    separator: Option<u8>,
    precision: Option<i64>,
    fraction_separator: Option<u8>,
    kind: Option<u8>,
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn take(&mut self, wanted: &[u8]) -> Option<u8> {
        let first = *self.0.first().filter(|first| wanted.contains(first))?;
        self.0 = &self.0[1..];
        Some(first)
    }

    fn number(&mut self) -> Option<i64> {
        let digits =
            std::iter::from_fn(|| self.take(b"0123456789")).map(|digit| i64::from(digit - b'0'));
        digits.reduce(|number, digit| number.saturating_mul(10).saturating_add(digit))
    }
}

impl Spec {
    fn parse(text: &Text) -> Option<Self> {
        const ALIGNMENTS: &[u8] = b"<>=^";
        let has_alignment_after = |fill: &CodePoint| {
            text.as_bytes()
                .get(fill.size())
                .is_some_and(|next| ALIGNMENTS.contains(next))
        };
        let fill = text.first().filter(has_alignment_after);
        let mut cursor = Cursor(&text.as_bytes()[fill.map_or(0, CodePoint::size)..]);
        let align = cursor.take(ALIGNMENTS);

        let mut spec = Self {
            fill: fill.unwrap_or(' '.into()),
            align: align.unwrap_or(b'>'),
            sign: cursor.take(b"+- "),
            drops_zero_sign: cursor.take(b"z").is_some(),
            keeps_point: cursor.take(b"#").is_some(),
            pads_with_zeros: cursor.take(b"0").is_some(),
            width: cursor.number().unwrap_or(0) as usize,
            separator: cursor.take(b",_"),
            precision: None,
            fraction_separator: None,
            kind: None,
        };
        let has_point = cursor.take(b".").is_some();
        if has_point {
            spec.precision = cursor.number();
            spec.fraction_separator = cursor.take(b",_");
        }
        spec.kind = cursor.take(b"eEfFgGnN%");

        let is_wrong = !cursor.0.is_empty()
            || (has_point && spec.precision.is_none() && spec.fraction_separator.is_none())
            || (spec.pads_with_zeros && align.is_some())
            || (spec.is_local() && spec.separator.is_some())
            || spec.precision.max(Some(spec.width as i64)) > Some(MAX_PRECISION);
        (!is_wrong).then_some(spec)
    }

    fn is_local(&self) -> bool {
        matches!(self.kind, Some(b'n' | b'N'))
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match self.sign {
            _ if is_negative => "-",
            Some(b'+') => "+",
            Some(b' ') => " ",
            _ => "",
        }
    }

    fn aligned(&self, sign: &str, body: &str) -> TextBuf {
        let padding = self.width.saturating_sub(sign.len() + body.chars().count());
        let (before, between) = match self.align {
            b'<' => (0, 0),
            b'^' => (padding / 2, 0),
            b'=' => (0, padding),
            _ => (padding, 0),
        };
        let mut text = TextBuf::with_capacity(sign.len() + body.len() + padding);
        text.push_repeated(self.fill, before);
        text.push_text(sign);
        text.push_repeated(self.fill, between);
        text.push_text(body);
        text.push_repeated(self.fill, padding - before - between);
        text
    }
}

struct Punctuation {
    point: Cow<'static, str>,
    separator: Cow<'static, str>,
    /// The sizes of the groups from the point leftward. The last one repeats.
    groups: SmallVec<[u8; 8]>,
}

impl Punctuation {
    fn plain(separator: Option<u8>) -> Self {
        Self {
            point: ".".into(),
            separator: if separator == Some(b'_') { "_" } else { "," }.into(),
            groups: SmallVec::from_iter(separator.map(|_| 3)),
        }
    }

    /// Takes what a dict like that of `locale.localeconv` has. Its groups may be a string of their sizes.
    fn amend(&mut self, thread: &mut Thread, conventions: &Value) -> PyResult<()> {
        let Some(conventions) = conventions.downcast::<Dict>() else {
            raise!(TypeError, "optional argument must be a dict")
        };
        for (key, field) in [
            ("decimal_point", &mut self.point),
            ("thousands_sep", &mut self.separator),
        ] {
            if let Some(text) = conventions.get(thread, &key.into())? {
                *field = <&str as minipy_vm::FromArg>::from_arg(thread, &text, "__format__")?
                    .to_owned()
                    .into();
            }
        }
        if let Some(groups) = conventions.get(thread, &"grouping".into())? {
            self.groups = match groups.downcast::<Str>() {
                Some(sizes) => SmallVec::from_slice(sizes.as_bytes()),
                None => protocol::collect(thread, &groups)?
                    .iter()
                    .map(|size| size.small_int().unwrap_or(0) as u8)
                    .collect(),
            };
            self.groups
                .truncate(self.groups.iter().take_while(|&&size| size != 0).count());
        }

        let has_bad_group = self.groups.iter().any(|&size| size > NO_MORE_GROUPS);
        if self.point.is_empty()
            || self.point.len().max(self.separator.len()) > char::MAX.len_utf8()
            || has_bad_group
        {
            raise!(ValueError, "invalid override dict");
        }
        Ok(())
    }

    /// Puts separators between the digits, and zeros before them until there are `width` characters.
    fn push_grouped(&self, body: &mut String, digits: &str, width: usize) {
        let repeated = self.groups.last().into_iter().cycle();
        let mut sizes = self
            .groups
            .iter()
            .chain(repeated)
            .take_while(|&&size| size != NO_MORE_GROUPS);
        let mut room = sizes.next().copied();

        let mut digits = digits.chars().rev().peekable();
        let mut backward = SmallVec::<[char; 32]>::new();
        while digits.peek().is_some() || backward.len() < width {
            if room == Some(0) {
                backward.extend(self.separator.chars().rev());
                room = sizes.next().copied();
            }
            backward.push(digits.next().unwrap_or('0'));
            room = room.map(|room| room - 1);
        }
        body.extend(backward.into_iter().rev());
    }
}

/// Rounds the number for a kind of format, and gives the exponent to show.
fn prepared(
    mut number: Number,
    kind: u8,
    precision: Option<i64>,
    rounding: Rounding,
) -> PyResult<(Number, Option<i64>)> {
    if kind == b'%' {
        number.exponent += 2;
    }
    match (kind, precision) {
        (b'e', Some(places)) if number.is_zero() => {
            let exponent = number.exponent + places;
            Ok((number, Some(exponent)))
        }
        (b'e', _) => {
            let rounded = number.with_digits(
                precision.map_or(number.digit_count(), |places| places + 1),
                rounding,
            )?;
            let exponent = rounded.adjusted();
            Ok((rounded, Some(exponent)))
        }
        (b'f' | b'%', _) => {
            let exponent = precision.map_or(number.exponent.min(0), |places| -places);
            Ok((number.rescaled(exponent, rounding)?.0, None))
        }
        _ => {
            let count = precision.unwrap_or(i64::MAX).clamp(1, number.digit_count());
            let rounded = number.with_digits(count, rounding)?;
            let is_plain = rounded.exponent <= 0 && rounded.adjusted() >= LEAST_PLAIN_EXPONENT;
            let exponent = (!is_plain).then(|| rounded.adjusted());
            Ok((rounded, exponent))
        }
    }
}

fn finite(
    number: &Number,
    spec: &Spec,
    punctuation: &Punctuation,
    context: &Context,
) -> PyResult<TextBuf> {
    let kind = spec.kind.unwrap_or(if context.uses_capitals.get() {
        b'G'
    } else {
        b'g'
    });
    let rounding = context.settings.get().rounding;
    let (number, exponent) = prepared(
        number.clone(),
        kind.to_ascii_lowercase(),
        spec.precision,
        rounding,
    )?;
    let places = exponent.unwrap_or(0) - number.exponent;
    digits::ensure_room(places)?;

    let mut digits = digits::with_text(&number.coefficient, str::to_owned);
    digits.insert_str(
        0,
        &"0".repeat((places as usize + 1).saturating_sub(digits.len())),
    );
    let (whole, fraction) = digits.split_at(digits.len() - places as usize);

    let mut tail = String::new();
    if !fraction.is_empty() || spec.keeps_point {
        tail.push_str(&punctuation.point);
    }
    for (index, digit) in fraction.chars().enumerate() {
        if index > 0 && index % 3 == 0 {
            tail.extend(spec.fraction_separator.map(char::from));
        }
        tail.push(digit);
    }
    match exponent {
        Some(exponent) if kind.is_ascii_uppercase() => tail += &format!("E{exponent:+}"),
        Some(exponent) => tail += &format!("e{exponent:+}"),
        None if kind == b'%' => tail.push('%'),
        None => {}
    }

    let sign = spec.sign(number.is_negative && !(spec.drops_zero_sign && number.is_zero()));
    let width = match spec.pads_with_zeros {
        true => spec.width.saturating_sub(sign.len() + tail.chars().count()),
        false => 0,
    };
    let mut body = String::with_capacity(2 * whole.len().max(width) + tail.len());
    punctuation.push_grouped(&mut body, whole, width);
    body.push_str(&tail);
    Ok(spec.aligned(sign, &body))
}

/// `conventions` stand in for the locale's.
pub fn format(
    thread: &mut Thread,
    number: &Number,
    spec: &Text,
    conventions: Option<&Value>,
    context: &Context,
) -> PyResult<TextBuf> {
    let Some(spec) = Spec::parse(spec) else {
        raise!(ValueError, "invalid format string")
    };
    if spec.kind == Some(b'N') {
        Exc::DeprecationWarning.warn(
            thread,
            "Format specifier 'N' is deprecated and slated for removal in Python 3.18",
        )?;
    }
    // Each character of padding may take several bytes.
    digits::ensure_room(4 * spec.width as i64)?;

    let mut punctuation = Punctuation::plain(spec.separator);
    if spec.is_local() {
        let local = import::call_in(thread, "locale", "localeconv", &[])?;
        punctuation.amend(thread, &local)?;
    }
    if let Some(conventions) = conventions {
        punctuation.amend(thread, conventions)?;
    }

    if number.is_finite() {
        return finite(number, &spec, &punctuation, context);
    }
    let name = text::spell(&number.with_sign(false), Notation::Scientific, true);
    let suffix = if spec.kind == Some(b'%') { "%" } else { "" };
    Ok(spec.aligned(
        spec.sign(number.is_negative),
        &[name.as_str(), suffix].concat(),
    ))
}
