//! UTF-7, of RFC 2152: ASCII, with other text *shifted* into Base64 of UTF-16 between `+` and `-`.

use minipy_vm::codec::Decoder;
use minipy_vm::prelude::*;

use crate::support::base64::{self, Bits, DIGIT_BITS};

const UNIT_BITS: u32 = u16::BITS;

/// Whether this is written as itself.
fn is_direct(byte: u8) -> bool {
    matches!(byte, b'\t' | b'\n' | b'\r' | b' '..=b'}') && !matches!(byte, b'+' | b'\\')
}

pub fn encode(text: &Text) -> Vec<u8> {
    let mut output = Vec::with_capacity(text.len());
    let mut shifted: Option<Bits> = None;
    for character in text.code_points() {
        match (character.to_ascii(), &mut shifted) {
            (Some(byte), _) if is_direct(byte) => {
                if let Some(bits) = shifted.take() {
                    output.extend(bits.last_digit());
                    // Any other character ends the shift by itself.
                    if byte == b'-' || base64::value_of(byte).is_some() {
                        output.push(b'-');
                    }
                }
                output.push(byte);
            }
            (Some(b'+'), None) => output.extend(b"+-"),
            (_, Some(bits)) => push_shifted(character, bits, &mut output),
            (_, None) => {
                output.push(b'+');
                push_shifted(character, shifted.insert(Bits::default()), &mut output);
            }
        }
    }
    if let Some(bits) = shifted {
        output.extend(bits.last_digit());
        output.push(b'-');
    }
    output
}

fn push_shifted(character: CodePoint, bits: &mut Bits, output: &mut Vec<u8>) {
    for unit in character.utf16_units() {
        bits.push(unit.into(), UNIT_BITS);
        while let Some(value) = bits.take(DIGIT_BITS) {
            output.push(base64::DIGITS[value as usize]);
        }
    }
}

/// Bytes that are not UTF-7: how many, and why.
type Fault = (usize, &'static str);

/// Unless the bytes are final, a shift that is still open at their end is left for later.
pub fn decode(
    thread: &mut Thread,
    bytes: &[u8],
    errors: Option<&str>,
    is_final: bool,
) -> PyResult<(TextBuf, usize)> {
    let mut decoder = Decoder::new("utf7", bytes, errors);
    loop {
        let (rest, output) = decoder.parts();
        let taken = match *rest {
            [] => break,
            [b'+', b'-', ..] => {
                output.push('+');
                Ok(2)
            }
            [b'+', next, ..] if base64::value_of(next).is_none() => Err((2, "ill-formed sequence")),
            [b'+', ref after @ ..] if !is_final && count_digits(after) == after.len() => break,
            [b'+', ref after @ ..] => take_shifted(after, output),
            [byte @ ..0x80, ..] => {
                output.push(byte);
                Ok(1)
            }
            _ => Err((1, "unexpected special character")),
        };
        match taken {
            Ok(size) => decoder.at += size,
            Err((size, reason)) => decoder.reject(thread, size, reason)?,
        }
    }
    Ok(decoder.finish())
}

fn count_digits(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .map_while(|&byte| base64::value_of(byte))
        .count()
}

/// Decodes what follows a `+`. Sizes include that.
fn take_shifted(bytes: &[u8], output: &mut TextBuf) -> Result<usize, Fault> {
    let mut bits = Bits::default();
    let mut high: Option<CodePoint> = None;
    for value in bytes.iter().map_while(|&byte| base64::value_of(byte)) {
        bits.push(value.into(), DIGIT_BITS);
        let Some(unit) = bits.take(UNIT_BITS) else {
            continue;
        };
        let unit = CodePoint::from(unit as u16);
        let earlier = high.take();
        if let Some(character) = earlier.and_then(|earlier| earlier.paired_with(unit)) {
            output.push(character);
            continue;
        }
        output.extend(earlier);
        if unit.is_high_surrogate() {
            high = Some(unit);
        } else {
            output.push(unit);
        }
    }

    let digits = count_digits(bytes);
    let size = 1 + digits;
    let is_partial = bits.count() >= DIGIT_BITS;
    match bytes.get(digits) {
        None if high.is_some() || is_partial || !bits.are_zero() => {
            Err((size, "unterminated shift sequence"))
        }
        None => Ok(size),
        Some(_) if is_partial => Err((size + 1, "partial character in shift sequence")),
        Some(_) if !bits.are_zero() => Err((size + 1, "non-zero padding bits in shift sequence")),
        Some(&next) => {
            if next.is_ascii() {
                output.extend(high);
            }
            Ok(size + usize::from(next == b'-'))
        }
    }
}
