//! Base64. Text that is not canonical needs a decoder that forgives what no crate's does.

use base64_simd::STANDARD;

use crate::support::base64::{Bits, DIGIT_BITS, value_of};

const PAD: u8 = b'=';
/// A group of four digits stands for three bytes.
const GROUP_DIGITS: usize = 4;
const GROUP_BYTES: usize = 3;

pub fn encode(bytes: &[u8]) -> Vec<u8> {
    // There is room for a line break too.
    let mut text = Vec::with_capacity(STANDARD.encoded_length(bytes.len()) + 1);
    STANDARD.encode_append(bytes, &mut text);
    text
}

/// Unless it is strict, it skips all but digits, and minds only the padding after the last of those.
pub fn decode(text: &[u8], is_strict: bool) -> Result<Vec<u8>, String> {
    let line = if is_strict {
        text
    } else {
        text.trim_ascii_end()
    };
    if let Ok(bytes) = STANDARD.decode_to_vec(line) {
        return Ok(bytes);
    }

    let mut bytes = Vec::with_capacity(text.len() / GROUP_DIGITS * GROUP_BYTES + GROUP_BYTES);
    let mut bits = Bits::default();
    let mut digits = 0;
    // Since the last digit.
    let mut pads = 0;

    for (at, &character) in text.iter().enumerate() {
        let in_group = digits % GROUP_DIGITS;
        match value_of(character) {
            Some(_) if is_strict && pads > 0 && in_group + pads == GROUP_DIGITS => {
                return Err("Excess data after padding".into());
            }
            Some(_) if is_strict && pads > 0 => {
                return Err("Discontinuous padding not allowed".into());
            }
            Some(value) => {
                bits.push(value.into(), DIGIT_BITS);
                if let Some(byte) = bits.take(u8::BITS) {
                    bytes.push(byte as u8);
                }
                digits += 1;
                pads = 0;
            }
            None if character == PAD => {
                pads += 1;
                match in_group {
                    _ if !is_strict => {}
                    0 if at == 0 => return Err("Leading padding not allowed".into()),
                    1 => break,
                    2.. if in_group + pads <= GROUP_DIGITS => {}
                    _ => return Err("Excess padding not allowed".into()),
                }
            }
            None if is_strict => return Err("Only base64 data is allowed".into()),
            None => {}
        }
    }

    match digits % GROUP_DIGITS {
        1 => Err(format!(
            "Invalid base64-encoded string: number of data characters ({digits}) \
             cannot be 1 more than a multiple of 4"
        )),
        in_group @ 2.. if in_group + pads < GROUP_DIGITS => Err("Incorrect padding".into()),
        _ => Ok(bytes),
    }
}
