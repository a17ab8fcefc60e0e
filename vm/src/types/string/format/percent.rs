//! The `%` operator of `str`.

use super::integer;
use super::printf::{Reader, expected_size, is_numeric, number, unsupported};
use super::spec::{Align, Spec};
use super::template::convert;
use crate::prelude::*;

pub fn percent(thread: &mut Thread, template: &Text, operand: &Value) -> PyResult<TextBuf> {
    let is_text = operand.downcast::<Str>().is_some();
    let mut reader = Reader::new(thread, template.as_bytes(), operand, is_text);
    let mut output = TextBuf::with_capacity(expected_size(template, reader.operands));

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
    output.drop_excess();
    Ok(output)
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

/// The operand of `%c`.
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
