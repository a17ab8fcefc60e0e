//! The codec of the single-byte encodings, which looks everything up in a table.

use minipy_vm::codec::{Decoder, Encoder, Replacement};
use minipy_vm::prelude::*;

const NAME: &str = "charmap";
const UNMAPPED: &str = "character maps to <undefined>";
/// What a decoding table has for a byte that means nothing.
const UNDEFINED: char = '\u{FFFE}';

/// `None` if the mapping has nothing for it, or has `None`.
fn look_up(thread: &mut Thread, mapping: &Value, number: u32) -> PyResult<Option<Value>> {
    match protocol::find_item(thread, mapping, &number.into()) {
        Err(error) if error.is(Exc::LookupError) => Ok(None),
        found => Ok(found?.filter(|found| !found.is_none())),
    }
}

/// The inverse of a decoding table.
pub fn build(table: &Text) -> Ref<Dict> {
    let entries = table.code_points().zip(0..=u32::from(u8::MAX));
    let defined = entries.filter(|&(character, _)| character != UNDEFINED);
    Dict::of_constants(defined.map(|(character, byte)| (u32::from(character).into(), byte.into())))
}

pub fn decode(
    thread: &mut Thread,
    bytes: &[u8],
    errors: Option<&str>,
    mapping: &Value,
) -> PyResult<TextBuf> {
    let table: Option<Vec<CodePoint>> = mapping
        .exact::<Str>()
        .map(|table| table.code_points().take(256).collect());

    let mut decoder = Decoder::new(NAME, bytes, errors);
    while let Some(&byte) = decoder.rest().first() {
        let output = &mut decoder.output;
        let is_defined = match &table {
            Some(table) => push_defined(output, table.get(usize::from(byte)).copied()),
            None => decode_byte(thread, mapping, byte, output)?,
        };
        if is_defined {
            decoder.at += 1;
        } else {
            decoder.reject(thread, 1, UNMAPPED)?;
        }
    }
    Ok(decoder.output)
}

/// Tells whether it is a character.
#[inline]
fn push_defined(output: &mut TextBuf, entry: Option<CodePoint>) -> bool {
    let Some(character) = entry.filter(|&entry| entry != UNDEFINED) else {
        return false;
    };
    output.push(character);
    true
}

/// Tells whether the mapping has the byte.
fn decode_byte(
    thread: &mut Thread,
    mapping: &Value,
    byte: u8,
    output: &mut TextBuf,
) -> PyResult<bool> {
    let Some(found) = look_up(thread, mapping, byte.into())? else {
        return Ok(false);
    };
    if let Some(text) = found.downcast::<Str>() {
        if text.length() == 1 {
            return Ok(push_defined(output, text.first()));
        }
        output.push_text(text);
        return Ok(true);
    }
    if found.as_int().is_none() {
        raise!(
            TypeError,
            "character mapping must return integer, None or str"
        );
    }
    let number = found.as_i64().and_then(|number| number.try_into().ok());
    match number.and_then(CodePoint::new) {
        None => raise!(TypeError, "character mapping must be in range(0x110000)"),
        character => Ok(push_defined(output, character)),
    }
}

pub fn encode(
    thread: &mut Thread,
    text: &Obj<Str>,
    errors: Option<&str>,
    mapping: &Value,
) -> PyResult<Vec<u8>> {
    let mut encoder = Encoder::new(NAME, text, errors, UNMAPPED);
    while let Some(character) = encoder.rest().first() {
        if encode_character(thread, mapping, character, &mut encoder.output)? {
            encoder.skip(character.size());
        } else {
            replace_culprits(thread, mapping, &mut encoder)?;
        }
    }
    Ok(encoder.output)
}

fn replace_culprits(thread: &mut Thread, mapping: &Value, encoder: &mut Encoder) -> PyResult<()> {
    let mut count = 1;
    for next in encoder.rest().code_points().skip(1) {
        if encode_character(thread, mapping, next, &mut Vec::new())? {
            break;
        }
        count += 1;
    }

    match encoder.reject(thread, count)? {
        Replacement::Bytes(bytes) => encoder.output.extend(bytes),
        Replacement::Text(text) => {
            for character in text.code_points() {
                if !encode_character(thread, mapping, character, &mut encoder.output)? {
                    return Err(encoder.error());
                }
            }
        }
    }
    Ok(())
}

/// Tells whether the mapping has the character.
fn encode_character(
    thread: &mut Thread,
    mapping: &Value,
    character: CodePoint,
    output: &mut Vec<u8>,
) -> PyResult<bool> {
    let Some(found) = look_up(thread, mapping, character.into())? else {
        return Ok(false);
    };
    if let Some(Ok(byte)) = found.as_i64().map(u8::try_from) {
        output.push(byte);
    } else if let Some(bytes) = found.downcast::<Bytes>() {
        output.extend_from_slice(&bytes.0);
    } else if found.as_int().is_some() {
        raise!(TypeError, "character mapping must be in range(256)");
    } else {
        raise!(
            TypeError,
            "character mapping must return integer, bytes or None, not {}",
            found.type_name()
        );
    }
    Ok(true)
}
