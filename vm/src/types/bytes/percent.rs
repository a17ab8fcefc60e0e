//! The `%` operator of `bytes` and `bytearray`.

use super::convert::{buffer_of, has_buffer, own_conversion_to_bytes};
use crate::format::printf::{Reader, USUAL_GROWTH, is_for_floats, is_numeric, number, unsupported};
use crate::format::spec::{Align, Spec};
use crate::heap::ensure_room;
use crate::prelude::*;

pub fn percent(thread: &mut Thread, template: &[u8], operand: &Value) -> PyResult<Vec<u8>> {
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

fn push_padded(output: &mut Vec<u8>, spec: Spec, bytes: &[u8]) -> PyResult<()> {
    let kept = &bytes[..spec.precision.unwrap_or(usize::MAX).min(bytes.len())];
    let size = spec.width.max(kept.len());
    ensure_room(size)?;

    let end = output.len() + size;
    if spec.align != Some(Align::Left) {
        output.resize(end - kept.len(), b' ');
    }
    push_bytes(output, kept);
    output.resize(end, b' ');
    Ok(())
}

/// The operand of `%c`.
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
