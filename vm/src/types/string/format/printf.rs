//! What `%` does alike for `str` and for bytes: reading the fields, and formatting numbers.

use std::ops::Range;

use super::spec::{Align, MAX_COUNT, Spec, take};
use crate::prelude::*;

/// Room for the fields of a typical template, so that the output need not grow.
pub const USUAL_GROWTH: usize = 32;

/// Room for the output of a template that uses each of these operands once.
#[inline]
pub fn expected_size(template: &Text, operands: &[Value]) -> usize {
    /// A template may use only a little of a long string.
    const MOST: usize = 1 << 20;

    let strings = operands.iter().filter_map(Value::exact::<Str>);
    let size: usize = strings.map(|text| text.len()).sum();
    template.len() + USUAL_GROWTH + size.min(MOST)
}

/// A place in a template, and the operands that are still to be used.
pub struct Reader<'a> {
    size: usize,
    pub rest: &'a [u8],
    pub operands: &'a [Value],
    /// The operand, if it can be asked for keys.
    mapping: Option<&'a Value>,
    /// What the current field's key has led to.
    keyed: Option<Value>,
}

impl<'a> Reader<'a> {
    /// `is_text` tells whether the operand is of a kind that has items but is no mapping.
    #[inline(always)]
    pub fn new(thread: &Thread, template: &'a [u8], operand: &'a Value, is_text: bool) -> Self {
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
    pub fn offset(&self) -> usize {
        self.size - self.rest.len()
    }

    /// Takes the text up to the next field, or through the next `%%`. Tells whether a field follows.
    #[inline(always)]
    pub fn literal(&mut self) -> (Range<usize>, bool) {
        let start = self.offset();
        let Some(distance) = crate::types::string::search::find(self.rest, b"%") else {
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
    pub fn operand(&mut self) -> PyResult {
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
    pub fn field(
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
        spec.ensure_room(self.rest.first().copied())?;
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
    pub fn finish(self, kind: &str) -> PyResult<()> {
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

#[cold]
pub fn unsupported(shown: CodePoint, code: CodePoint, index: usize) -> PyErr {
    let code = u32::from(code);
    Exc::ValueError.error(text!(
        "unsupported format character '{shown}' ({code:#x}) at index {index}"
    ))
}

pub fn is_for_floats(code: u8) -> bool {
    matches!(code, b'e' | b'E' | b'f' | b'F' | b'g' | b'G')
}

pub fn is_numeric(code: u8) -> bool {
    matches!(code, b'd' | b'i' | b'u' | b'o' | b'x' | b'X') || is_for_floats(code)
}

pub fn number(thread: &mut Thread, mut spec: Spec, code: u8, value: &Value) -> PyResult<TextBuf> {
    spec.code = Some(code.into());
    if is_for_floats(code) {
        return Ok(spec.float(protocol::real(thread, value)?));
    }

    if let Some(int) = value.small_int() {
        return spec.digits(&int.into());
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

/// `int(value)`, for a number and not for text.
fn truncated(thread: &mut Thread, value: &Value) -> PyResult<IBig> {
    if value.as_int().is_some() || value.class().lookup(thread, intern!("__int__")).is_none() {
        return protocol::number::to_integer(thread, value);
    }
    let int = protocol::call(thread, &Int::class().view(), std::slice::from_ref(value))?;
    protocol::number::to_integer(thread, &int)
}
