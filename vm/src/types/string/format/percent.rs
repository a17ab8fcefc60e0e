//! The `%` operator of `str`, `bytes` and `bytearray`.

use std::ops::Range;

use super::integer;
use super::spec::{Align, MAX_COUNT, Spec, take};
use super::template::convert;
use crate::heap::ensure_room;
use crate::prelude::*;

/// Room for the fields of a typical template, so that the output need not grow.
const USUAL_GROWTH: usize = 32;

/// A place in a template, and the operands that are still to be used.
struct Reader<'a> {
    size: usize,
    rest: &'a [u8],
    operands: &'a [Value],
    /// The operand, if it can be asked for keys.
    mapping: Option<&'a Value>,
    /// What the current field's key has led to.
    keyed: Option<Value>,
}

impl<'a> Reader<'a> {
    /// `is_text` tells whether the operand is of a kind that has items but is no mapping.
    #[inline(always)]
    fn new(thread: &Thread, template: &'a [u8], operand: &'a Value, is_text: bool) -> Self {
        let mut reader = Self {
            size: template.len(),
            rest: template,
            operands: std::slice::from_ref(operand),
            mapping: None,
            keyed: None,
        };
        if let Some(tuple) = operand.downcast::<Tuple>() {
            reader.operands = tuple.items();
        } else if !is_text && operand.header().is_some() {
            let get_item = operand.class().lookup(thread, intern!("__getitem__"));
            reader.mapping = get_item.and(Some(operand));
        }
        reader
    }

    #[inline(always)]
    fn offset(&self) -> usize {
        self.size - self.rest.len()
    }

    /// Takes the text up to the next field, or through the next `%%`. Tells whether a field follows.
    #[inline(always)]
    fn literal(&mut self) -> (Range<usize>, bool) {
        let start = self.offset();
        let Some(distance) = memchr::memchr(b'%', self.rest) else {
            self.rest = &[];
            return (start..self.size, false);
        };
        self.rest = &self.rest[distance + 1..];
        if take(&mut self.rest, b"%").is_some() {
            return (start..start + distance + 1, false);
        }
        (start..start + distance, true)
    }

    #[inline(always)]
    fn operand(&mut self) -> PyResult {
        if let Some(value) = self.keyed.take() {
            return Ok(value);
        }
        match self.operands.split_off_first() {
            Some(value) => Ok(value.clone()),
            None => raise!(TypeError, "not enough arguments for format string"),
        }
    }

    /// Takes all of a field but its code, which is sure to follow.
    #[inline(always)]
    fn field(
        &mut self,
        thread: &mut Thread,
        make_key: impl FnOnce(Range<usize>) -> Value,
    ) -> PyResult<Spec> {
        if take(&mut self.rest, b"(").is_some() {
            let Some(mapping) = self.mapping else {
                raise!(TypeError, "format requires a mapping");
            };
            let key = make_key(self.key()?);
            self.keyed = Some(protocol::get_item(thread, mapping, &key)?);
            self.operands = &[];
        }

        let mut spec = Spec::default();
        while let Some(flag) = take(&mut self.rest, b"-+ #0") {
            match flag {
                b'-' => spec.align = Some(Align::Left),
                b'#' => spec.alternate = true,
                b'0' => spec.zero = true,
                b'+' => spec.sign = Some(flag),
                _ => spec.sign = spec.sign.or(Some(flag)),
            }
        }

        let width = self.count("width", i64::MAX)?;
        spec.width = width.unsigned_abs() as usize;
        if width < 0 {
            spec.align = Some(Align::Left);
        }
        spec.zero &= spec.align.is_none();
        if take(&mut self.rest, b".").is_some() {
            let precision = self.count("precision", i32::MAX.into())?;
            spec.precision = Some(precision.max(0) as usize);
        }

        // C's modifiers of size mean nothing here.
        take(&mut self.rest, b"hlL");
        if self.rest.is_empty() {
            raise!(ValueError, "incomplete format");
        }
        Ok(spec)
    }

    /// Takes a key and the bracket that closes it.
    fn key(&mut self) -> PyResult<Range<usize>> {
        let start = self.offset();
        let Some(size) = closing_bracket(self.rest, b'(', b')') else {
            raise!(ValueError, "incomplete format key");
        };
        self.rest = &self.rest[size + 1..];
        Ok(start..start + size)
    }

    /// Takes a width or a precision: digits, or a `*` for an operand that is `widest` at most.
    #[inline(always)]
    fn count(&mut self, noun: &str, widest: i64) -> PyResult<i64> {
        let mut count = 0i64;
        if take(&mut self.rest, b"*").is_some() {
            count = starred_count(&self.operand()?, widest)?;
        } else {
            while let [digit @ b'0'..=b'9', after @ ..] = self.rest {
                let digit = i64::from(digit - b'0');
                count = count.saturating_mul(10).saturating_add(digit);
                self.rest = after;
            }
        }
        if count.unsigned_abs() > MAX_COUNT as u64 {
            raise!(ValueError, "{noun} too big");
        }
        Ok(count)
    }

    #[inline(always)]
    fn finish(self, kind: &str) -> PyResult<()> {
        if !self.operands.is_empty() && self.mapping.is_none() {
            raise!(
                TypeError,
                "not all arguments converted during {kind} formatting"
            );
        }
        Ok(())
    }
}

/// Where the bracket is that closes one that is already open.
pub(super) fn closing_bracket(text: &[u8], open: u8, close: u8) -> Option<usize> {
    let mut depth = 1;
    for (at, &byte) in text.iter().enumerate() {
        depth += isize::from(byte == open) - isize::from(byte == close);
        if depth == 0 {
            return Some(at);
        }
    }
    None
}

fn starred_count(operand: &Value, widest: i64) -> PyResult<i64> {
    if operand.as_int().is_none() {
        raise!(TypeError, "* wants int");
    }
    match operand.as_i64() {
        Some(count) if (!widest..=widest).contains(&count) => Ok(count),
        _ => {
            let kind = if widest == i64::MAX { "ssize_t" } else { "int" };
            raise!(OverflowError, "Python int too large to convert to C {kind}");
        }
    }
}

pub fn percent(thread: &mut Thread, template: &Text, operand: &Value) -> PyResult<TextBuf> {
    let is_text = operand.downcast::<Str>().is_some();
    let mut reader = Reader::new(thread, template.as_bytes(), operand, is_text);
    let mut output = TextBuf::with_capacity(template.len() + USUAL_GROWTH);

    while !reader.rest.is_empty() {
        let (literal, has_field) = reader.literal();
        output.push_text(&template[literal]);
        if !has_field {
            continue;
        }

        let spec = reader.field(thread, |key| template[key].into())?;
        let value = reader.operand()?;
        let is_bare = spec.width == 0 && spec.precision.is_none() && spec.sign.is_none();
        match (reader.rest[0], value.small_int()) {
            (b's' | b'd', Some(int)) if is_bare => {
                output.push_text(itoa::Buffer::new().format(int));
            }
            (code @ (b's' | b'r' | b'a'), _) => {
                let text = convert(thread, code.into(), &value)?;
                if is_bare {
                    output.push_text(text);
                } else {
                    output.push_text(padding_only(spec).text(&text)?);
                }
            }
            (b'c', _) => {
                let character = character(thread, &value)?.spelled();
                output.push_text(padding_only(spec).pad_whole(character.as_ref(), Align::Right));
            }
            (code, _) if is_numeric(code) => output.push_text(number(thread, spec, code, &value)?),
            _ => {
                let (before, rest) = template.split_at(reader.offset());
                let code = rest.first().unwrap_or_default();
                let is_shown = matches!(code.to_ascii(), Some(0x1F..=b'~'));
                let shown = if is_shown { code } else { '?'.into() };
                return Err(unsupported(shown, code, before.count_characters()));
            }
        }
        reader.rest = &reader.rest[1..];
    }

    reader.finish("string")?;
    Ok(output)
}

pub fn percent_bytes(thread: &mut Thread, template: &[u8], operand: &Value) -> PyResult<Vec<u8>> {
    let is_text = operand.downcast::<Str>().is_some()
        || operand.downcast::<Bytes>().is_some()
        || operand.downcast::<ByteArray>().is_some();
    let mut reader = Reader::new(thread, template, operand, is_text);
    let mut output = Vec::with_capacity(template.len() + USUAL_GROWTH);

    while !reader.rest.is_empty() {
        let (literal, has_field) = reader.literal();
        output.extend_from_slice(&template[literal]);
        if !has_field {
            continue;
        }

        let mut spec = reader.field(thread, |key| template[key].into())?;
        let value = reader.operand()?;
        match reader.rest[0] {
            b's' | b'b' => {
                let lender = bytes_operand(thread, &value)?;
                push_padded(&mut output, spec, &as_bytes(thread, &lender)?)?;
            }
            b'r' | b'a' => {
                let text = protocol::ascii(thread, &value)?;
                push_padded(&mut output, spec, text.as_bytes())?;
            }
            b'c' => {
                spec.precision = None;
                push_padded(&mut output, spec, &[byte(thread, &value)?])?;
            }
            code if is_numeric(code) => {
                let text = number_for_bytes(thread, spec, code, &value)?;
                output.extend_from_slice(text.as_bytes());
            }
            code => return Err(unsupported(code.into(), code.into(), reader.offset())),
        }
        reader.rest = &reader.rest[1..];
    }

    reader.finish("bytes")?;
    Ok(output)
}

#[cold]
fn unsupported(shown: CodePoint, code: CodePoint, index: usize) -> PyErr {
    let code = u32::from(code);
    Exc::ValueError.error(text!(
        "unsupported format character '{shown}' ({code:#x}) at index {index}"
    ))
}

/// Text takes no notice of the flags that are for numbers.
fn padding_only(spec: Spec) -> Spec {
    Spec {
        align: spec.align.or(Some(Align::Right)),
        width: spec.width,
        precision: spec.precision,
        ..Spec::default()
    }
}

fn push_padded(output: &mut Vec<u8>, spec: Spec, bytes: &[u8]) -> PyResult<()> {
    let kept = &bytes[..spec.precision.unwrap_or(usize::MAX).min(bytes.len())];
    let size = spec.width.max(kept.len());
    ensure_room(size)?;

    let end = output.len() + size;
    if spec.align != Some(Align::Left) {
        output.resize(end - kept.len(), b' ');
    }
    output.extend_from_slice(kept);
    output.resize(end, b' ');
    Ok(())
}

/// The operand of `%c` in a string.
fn character(thread: &mut Thread, value: &Value) -> PyResult<CodePoint> {
    const WANTED: &str = "%c requires an int or a unicode character";

    if let Some(text) = value.downcast::<Str>() {
        let Some(character) = text.single() else {
            let length = text.length();
            raise!(TypeError, "{WANTED}, not a string of length {length}");
        };
        return Ok(character);
    }
    match protocol::number::to_integer(thread, value) {
        Err(error) if error.is(Exc::TypeError) => {
            raise!(
                TypeError,
                "{WANTED}, not {}",
                protocol::qualified_type_name(thread, value)
            )
        }
        int => integer::character(&int?),
    }
}

/// The operand of `%c` in bytes.
fn byte(thread: &mut Thread, value: &Value) -> PyResult<u8> {
    const WANTED: &str = "%c requires an integer in range(256) or a single byte";

    if protocol::has_index(thread, value) {
        let byte = u8::try_from(protocol::clamped_index(thread, value)?);
        return byte.map_err(|_| Exc::OverflowError.error("%c arg not in range(256)"));
    }
    if value.downcast::<Bytes>().is_none() && value.downcast::<ByteArray>().is_none() {
        raise!(
            TypeError,
            "{WANTED}, not {}",
            protocol::qualified_type_name(thread, value)
        );
    }
    match *as_bytes(thread, value)? {
        [byte] => Ok(byte),
        ref bytes => raise!(
            TypeError,
            "{WANTED}, not a {} object of length {}",
            value.class().layout.name,
            bytes.len()
        ),
    }
}

/// The object that holds the bytes for `%b`.
fn bytes_operand(thread: &mut Thread, value: &Value) -> PyResult {
    if value.downcast::<Bytes>().is_some() || value.downcast::<ByteArray>().is_some() {
        return Ok(value.clone());
    }
    if let Some(bytes) = own_conversion_to_bytes(thread, value)? {
        return Ok(bytes);
    }
    if !has_buffer(thread, value) {
        raise!(
            TypeError,
            "%b requires a bytes-like object, or an object that implements __bytes__, not '{}'",
            value.type_name()
        );
    }
    buffer_of(thread, value)
}

fn is_for_floats(code: u8) -> bool {
    matches!(code, b'e' | b'E' | b'f' | b'F' | b'g' | b'G')
}

fn is_numeric(code: u8) -> bool {
    matches!(code, b'd' | b'i' | b'u' | b'o' | b'x' | b'X') || is_for_floats(code)
}

fn number(thread: &mut Thread, mut spec: Spec, code: u8, value: &Value) -> PyResult<TextBuf> {
    spec.code = Some(code.into());
    if is_for_floats(code) {
        return Ok(spec.float(protocol::real(thread, value)?));
    }

    let is_decimal = matches!(code, b'd' | b'i' | b'u');
    let int = if is_decimal {
        truncated(thread, value)
    } else {
        protocol::number::to_integer(thread, value)
    };
    match int {
        Err(error) if error.is(Exc::TypeError) => {
            let wanted = if is_decimal {
                "a real number"
            } else {
                "an integer"
            };
            raise!(
                TypeError,
                "%{} format: {wanted} is required, not {}",
                char::from(code),
                value.type_name()
            );
        }
        int => spec.digits(&int?),
    }
}

/// As [`number`], with the messages of `bytes`.
fn number_for_bytes(thread: &mut Thread, spec: Spec, code: u8, value: &Value) -> PyResult<TextBuf> {
    match number(thread, spec, code, value) {
        Err(error) if is_for_floats(code) && error.is(Exc::TypeError) => {
            let found = value.type_name();
            raise!(TypeError, "float argument required, not {found}");
        }
        result => result,
    }
}

/// `int(value)`, for a number and not for text.
fn truncated(thread: &mut Thread, value: &Value) -> PyResult<IBig> {
    if value.as_int().is_some() || value.class().lookup(thread, intern!("__int__")).is_none() {
        return protocol::number::to_integer(thread, value);
    }
    let int = protocol::call(thread, &Int::class().view(), std::slice::from_ref(value))?;
    protocol::number::to_integer(thread, &int)
}
