//! `binascii`. Its Base64 forgives what no crate's does, and must go on doing so.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::modules::zlib::{Checksum, Zlib};

pub fn module() -> Namespace {
    Namespace::new("binascii")
        .functions(Conversions::NATIVES)
        .classes([error_class(), incomplete_class()])
        .functions(in_python!("mail", "Conversions", Plain: a2b_uu b2a_uu a2b_qp b2a_qp))
}

derived_class!(error_class, "binascii.Error", Exc::ValueError.class());
derived_class!(
    incomplete_class,
    "binascii.Incomplete",
    Exc::Exception.class()
);

const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

fn fail<T>(message: &str) -> PyResult<T> {
    Err(PyErr::of(error_class(), message))
}

/// Bytes, or a string of ASCII.
struct Ascii<'a>(Data<'a>);

impl<'a> FromArg<'a> for Ascii<'a> {
    fn from_arg(thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        match value.downcast::<Str>() {
            Some(text) if text.is_ascii() => Ok(Self(text.as_text().as_bytes().into())),
            Some(_) => raise!(
                ValueError,
                "string argument should contain only ASCII characters"
            ),
            None => Data::from_arg(thread, value, function).map(Self),
        }
    }
}

struct Conversions;

#[natives]
impl Conversions {
    fn b2a_base64(data: Data, #[keyword] newline: Option<bool>) -> Vec<u8> {
        let group = |chunk: &[u8]| {
            let bits = (0..3).fold(0, |bits, index| {
                bits << 8 | chunk.get(index).map_or(0, |&byte| usize::from(byte))
            });
            [0, 1, 2, 3].map(|index| {
                if index > chunk.len() {
                    b'='
                } else {
                    DIGITS[bits >> (18 - 6 * index) & 63]
                }
            })
        };
        data.chunks(3)
            .flat_map(group)
            .chain(newline.unwrap_or(true).then_some(b'\n'))
            .collect()
    }

    fn a2b_base64(text: Ascii, #[keyword] strict_mode: Option<bool>) -> PyResult<Vec<u8>> {
        let (mut bytes, mut bits, mut count, mut pads, is_strict) =
            (Vec::new(), 0usize, 0usize, 0, strict_mode == Some(true));
        for (at, &byte) in text.0.iter().enumerate() {
            match memchr::memchr(byte, DIGITS) {
                Some(_) if is_strict && pads > 0 => {
                    return fail("Discontinuous padding not allowed");
                }
                Some(digit) => {
                    (bits, count, pads) = (bits << 6 | digit, count + 1, 0);
                    bytes.extend(
                        (count % 4 != 1)
                            .then_some((bits >> (2 * (count.wrapping_neg() % 4))) as u8),
                    );
                }
                None if byte != b'=' && is_strict => return fail("Only base64 data is allowed"),
                None if byte != b'=' => {}
                None if is_strict && count % 4 == 0 => {
                    return fail(if at == 0 {
                        "Leading padding not allowed"
                    } else {
                        "Excess padding not allowed"
                    });
                }
                None if count % 4 >= 2 && count % 4 + pads >= 3 => {
                    return if is_strict && at + 1 < text.0.len() {
                        fail("Excess data after padding")
                    } else {
                        Ok(bytes)
                    };
                }
                None => pads += 1,
            }
        }
        match count % 4 {
            0 => Ok(bytes),
            1 => fail(&format!(
                "Invalid base64-encoded string: number of data characters ({count}) cannot be 1 more than a multiple of 4"
            )),
            _ => fail("Incorrect padding"),
        }
    }

    fn hexlify(
        thread: &mut Thread,
        data: Data,
        options: &[Value],
        keywords: Keywords,
    ) -> PyResult<Vec<u8>> {
        let hex = protocol::get_attr(thread, &data.into_owned().into(), intern!("hex"))?;
        Ok(protocol::plain_str(&keywords.call(thread, &hex, options)?).into_bytes())
    }

    fn unhexlify(text: Ascii) -> PyResult<Vec<u8>> {
        let digit = |byte: u8| {
            char::from(byte).to_digit(16).map_or_else(
                || fail("Non-hexadecimal digit found"),
                |digit| Ok(digit as u8),
            )
        };
        let (pairs, []) = text.0.as_chunks() else {
            return fail("Odd-length string");
        };
        pairs
            .iter()
            .map(|&[high, low]| Ok(digit(high)? << 4 | digit(low)?))
            .collect()
    }

    fn b2a_hex(
        thread: &mut Thread,
        data: Data,
        options: &[Value],
        keywords: Keywords,
    ) -> PyResult<Vec<u8>> {
        Self::hexlify(thread, data, options, keywords)
    }
    fn a2b_hex(text: Ascii) -> PyResult<Vec<u8>> {
        Self::unhexlify(text)
    }

    #[leaf]
    fn crc32(data: Data, crc: Option<Checksum>) -> u32 {
        Zlib::crc32(data, crc)
    }

    fn crc_hqx(data: Data, crc: IBig) -> u16 {
        data.iter().fold(low_bits(crc) as u16, |crc, &byte| {
            (0..8).fold(crc ^ u16::from(byte) << 8, |crc, _| {
                crc << 1 ^ ((crc >> 15) * 0x1021)
            })
        })
    }
}

fn low_bits(int: IBig) -> u32 {
    (int & IBig::from(u32::MAX)).try_into().unwrap_or(0)
}
