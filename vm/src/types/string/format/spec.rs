//! The format specification mini-language: reading a spec, and padding by it.

use crate::prelude::*;
use crate::unicode;

/// The largest width or precision.
pub(super) const MAX_COUNT: usize = 1 << 28;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Center,
    Right,
    /// The padding goes between the sign and the digits.
    AfterSign,
}

impl Align {
    fn of(symbol: u8) -> Option<Self> {
        match symbol {
            b'<' => Some(Self::Left),
            b'^' => Some(Self::Center),
            b'>' => Some(Self::Right),
            b'=' => Some(Self::AfterSign),
            _ => None,
        }
    }
}

/// What is being formatted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Integer,
    Float,
    Complex,
}

impl Kind {
    #[inline]
    fn knows(self, code: CodePoint) -> bool {
        match code.to_ascii() {
            Some(b's') => self == Self::Text,
            Some(b'b' | b'c' | b'd' | b'o' | b'x' | b'X') => self == Self::Integer,
            Some(b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'n') => self != Self::Text,
            Some(b'%') => matches!(self, Self::Integer | Self::Float),
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Spec {
    pub fill: Option<CodePoint>,
    pub align: Option<Align>,
    /// `+`, `-` or a space.
    pub sign: Option<u8>,
    pub no_negative_zero: bool,
    pub alternate: bool,
    pub zero: bool,
    pub width: usize,
    /// The separator among the digits before the point.
    pub grouping: Option<u8>,
    pub precision: Option<usize>,
    /// The separator among the digits after the point.
    pub fraction_grouping: Option<u8>,
    pub code: Option<CodePoint>,
}

/// Takes the first character, if it is among these ASCII ones.
#[inline(always)]
pub(super) fn take<const N: usize>(rest: &mut &[u8], options: &[u8; N]) -> Option<u8> {
    let (&first, after) = rest.split_first()?;
    if options.iter().all(|&option| option != first) {
        return None;
    }
    *rest = after;
    Some(first)
}

#[inline]
fn take_any(rest: &mut &[u8]) -> Option<CodePoint> {
    let (character, size) = CodePoint::first_in(rest)?;
    *rest = &rest[size..];
    Some(character)
}

/// Takes a number no larger than `most`, in the digits of any script.
#[inline]
pub(super) fn take_number(rest: &mut &[u8], most: usize) -> PyResult<Option<usize>> {
    let mut number = None;
    while let Some((character, size)) = CodePoint::first_in(rest)
        && let Some(digit) = unicode::decimal_value(character)
    {
        let tens = usize::saturating_mul(number.unwrap_or(0), 10);
        let longer = tens.saturating_add(digit.into());
        if longer > most {
            raise!(ValueError, "Too many decimal digits in format string");
        }
        number = Some(longer);
        *rest = &rest[size..];
    }
    Ok(number)
}

#[inline]
fn take_separator(rest: &mut &[u8]) -> PyResult<Option<u8>> {
    let separator = take(rest, b",_");
    if let (Some(b','), [b'_', ..]) | (Some(b'_'), [b',', ..]) = (separator, *rest) {
        raise!(ValueError, "Cannot specify both ',' and '_'.");
    }
    Ok(separator)
}

/// A code as messages show it.
pub(super) fn shown(code: CodePoint) -> String {
    match code.to_ascii() {
        Some(byte) if byte > b' ' => char::from(byte).into(),
        _ => format!("\\x{:x}", u32::from(code)),
    }
}

impl Spec {
    /// The value is only for messages.
    pub fn parse(whole: &Text, kind: Kind, value: &Value) -> PyResult<Self> {
        let mut spec = Self::default();
        let rest = &mut whole.as_bytes();

        if let Some((_, size)) = CodePoint::first_in(rest)
            && rest.get(size).copied().and_then(Align::of).is_some()
        {
            spec.fill = take_any(rest);
        }
        spec.align = take(rest, b"<>=^").and_then(Align::of);
        spec.sign = take(rest, b"+- ");
        spec.no_negative_zero = take(rest, b"z").is_some();
        spec.alternate = take(rest, b"#").is_some();
        spec.zero = spec.fill.is_none() && take(rest, b"0").is_some();
        spec.width = take_number(rest, MAX_COUNT)?.unwrap_or(0);
        spec.grouping = take_separator(rest)?;
        if take(rest, b".").is_some() {
            spec.precision = take_number(rest, MAX_COUNT)?;
            spec.fraction_grouping = take_separator(rest)?;
            if spec.precision.is_none() && spec.fraction_grouping.is_none() {
                raise!(ValueError, "Format specifier missing precision");
            }
        }
        spec.code = take_any(rest);

        if !rest.is_empty() {
            raise!(
                ValueError,
                "Invalid format specifier '{whole}' for object of type '{}'",
                value.type_name()
            );
        }
        if spec.grouping.is_some() || spec.fraction_grouping.is_some() {
            spec.check_grouping(kind)?;
        }
        if let Some(code) = spec.code.filter(|&code| !kind.knows(code)) {
            raise!(
                ValueError,
                "Unknown format code '{}' for object of type '{}'",
                shown(code),
                value.type_name()
            );
        }
        spec.ensure_room(spec.letter())?;
        Ok(spec)
    }

    /// A width or a precision can ask for any amount of text.
    #[inline]
    pub(super) fn ensure_room(self, code: Option<u8>) -> PyResult<()> {
        let only_cuts = matches!(code, None | Some(b's' | b'r' | b'a' | b'g' | b'G'));
        let digits = self.precision.filter(|_| self.alternate || !only_cuts);
        let length = self.width.saturating_add(digits.unwrap_or(0));
        crate::heap::ensure_room(length.saturating_mul(char::MAX_LEN_UTF8))
    }

    fn check_grouping(self, kind: Kind) -> PyResult<()> {
        let Some(code) = self.code.or((kind == Kind::Text).then_some('s'.into())) else {
            return Ok(());
        };
        let refused = match code.to_ascii() {
            Some(b'd' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'%') => None,
            Some(b'b' | b'o' | b'x' | b'X') if self.grouping == Some(b'_') => None,
            Some(b'n') => self.grouping.or(self.fraction_grouping),
            _ => self.grouping,
        };
        if let Some(separator) = refused.map(char::from) {
            let code = shown(code);
            raise!(ValueError, "Cannot specify '{separator}' with '{code}'.");
        }
        Ok(())
    }

    /// The code, if there is one. All that are known are ASCII.
    #[inline]
    pub(super) fn letter(self) -> Option<u8> {
        self.code?.to_ascii()
    }

    #[inline]
    pub(super) fn filler(self) -> CodePoint {
        let usual = if self.zero { '0' } else { ' ' };
        self.fill.unwrap_or(usual.into())
    }

    /// Pads a sign and a prefix, which are ASCII, and a body of `length` characters in two parts.
    #[inline]
    fn pad(self, head: [&str; 2], body: [&Text; 2], length: usize, usual: Align) -> TextBuf {
        let [sign, prefix] = head;
        let head_size = sign.len() + prefix.len();
        let missing = self.width.saturating_sub(head_size + length);
        let (before, between) = match self.align.unwrap_or(usual) {
            Align::Left => (0, 0),
            Align::Center => (missing / 2, 0),
            Align::Right => (missing, 0),
            Align::AfterSign => (0, missing),
        };

        let [start, end] = body;
        let filler = self.filler();
        let mut text = TextBuf::with_capacity(head_size + start.len() + end.len() + missing);
        text.push_repeated(filler, before);
        if head_size > 0 {
            text.push_text(sign);
            text.push_text(prefix);
        }
        text.push_repeated(filler, between);
        text.push_text(start);
        if !end.is_empty() {
            text.push_text(end);
        }
        text.push_repeated(filler, missing - before - between);
        text
    }

    /// Pads text that has no sign.
    pub(super) fn pad_whole(self, text: &Text, usual: Align) -> TextBuf {
        self.pad([""; 2], [text, Text::EMPTY], text.count_characters(), usual)
    }

    #[inline]
    pub(super) fn check_for_text(self) -> PyResult<()> {
        let options = [
            (self.sign == Some(b' '), "Space"),
            (self.sign.is_some(), "Sign"),
            (self.no_negative_zero, "Negative zero coercion (z)"),
            (self.alternate, "Alternate form (#)"),
            (self.align == Some(Align::AfterSign), "'=' alignment"),
        ];
        if let Some((_, option)) = options.into_iter().find(|(is_given, _)| *is_given) {
            raise!(
                ValueError,
                "{option} not allowed in string format specifier"
            );
        }
        Ok(())
    }

    pub fn text(self, text: &Str) -> PyResult<TextBuf> {
        self.check_for_text()?;
        let length = self.precision.unwrap_or(usize::MAX).min(text.length());
        let kept = &text[..text.offset(length)];
        Ok(self.pad([""; 2], [kept, Text::EMPTY], length, Align::Left))
    }

    /// Signs, groups and pads a number. Its `digits` are those before the point, and all is ASCII.
    pub(super) fn number(
        self,
        is_negative: bool,
        prefix: &str,
        digits: &str,
        rest: &str,
    ) -> TextBuf {
        let sign = match self.sign {
            _ if is_negative => "-",
            Some(b'+') => "+",
            Some(b' ') => " ",
            _ => "",
        };
        let usual = self.number_alignment();

        if self.letter() == Some(b'n')
            && !digits.is_empty()
            && let Some(locale) = &*super::NUMERIC_LOCALE.borrow()
        {
            let rest = locale.fraction(rest);
            let digits = locale.grouped(
                digits,
                self.zeros_width(sign.len() + rest.count_characters()),
            );
            let length = digits.count_characters() + rest.count_characters();
            return self.pad([sign, prefix], [&digits, &rest], length, usual);
        }

        let grouped;
        let mut digits = digits;
        if let Some(separator) = self.grouping
            && !digits.is_empty()
        {
            let width = self.zeros_width(sign.len() + prefix.len() + rest.len());
            grouped = self.grouped(digits, separator, width);
            digits = &grouped;
        }

        let body = [Text::new(digits), Text::new(rest)];
        self.pad([sign, prefix], body, digits.len() + rest.len(), usual)
    }

    #[inline]
    pub(super) fn number_alignment(self) -> Align {
        if self.zero {
            Align::AfterSign
        } else {
            Align::Right
        }
    }

    /// Padding zeros are grouped too. This is the width that they fill with the digits, beside the other characters.
    fn zeros_width(self, others: usize) -> usize {
        let align = self.align.unwrap_or(self.number_alignment());
        if self.filler() == '0' && align == Align::AfterSign {
            self.width.saturating_sub(others)
        } else {
            0
        }
    }

    /// The digits with separators, after as many zeros as it takes to reach the width.
    fn grouped(self, digits: &str, separator: u8, width: usize) -> String {
        let group = match self.letter() {
            Some(b'b' | b'o' | b'x' | b'X') => 4,
            _ => 3,
        };
        let mut backward = Vec::with_capacity(width.max(2 * digits.len()) + 1);
        for (index, digit) in digits
            .bytes()
            .rev()
            .chain(std::iter::repeat(b'0'))
            .enumerate()
        {
            if index >= digits.len() && backward.len() >= width {
                break;
            }
            if index > 0 && index % group == 0 {
                backward.push(separator);
            }
            backward.push(digit);
        }
        backward.reverse();
        String::from_utf8(backward).expect("it is ASCII")
    }
}
