//! `binascii`.

mod base64;
mod quoted_printable;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::modules::zlib::{Checksum, Zlib};

pub fn module() -> Namespace {
    Namespace::new("binascii")
        .functions(Conversions::NATIVES)
        .functions(in_python!("mail", "Conversions", Plain: a2b_uu b2a_uu))
        .classes([error_class(), incomplete_class()])
}

derived_class!(error_class, "binascii.Error", Exc::ValueError.class());
derived_class!(
    incomplete_class,
    "binascii.Incomplete",
    Exc::Exception.class()
);

fn error(message: impl Into<Value>) -> PyErr {
    PyErr::of(error_class(), message)
}

/// Bytes, or a string of ASCII.
struct Ascii<'a>(Data<'a>);

impl<'a> FromArg<'a> for Ascii<'a> {
    fn from_arg(thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        match value.downcast::<Str>() {
            Some(text) if text.is_narrow() => Ok(Self(text.as_bytes().into())),
            Some(_) => raise!(
                ValueError,
                "string argument should contain only ASCII characters"
            ),
            None if has_buffer(thread, value) => Data::from_arg(thread, value, function).map(Self),
            None => raise!(
                TypeError,
                "argument should be bytes, buffer or ASCII string, not '{}'",
                value.type_name()
            ),
        }
    }
}

struct Conversions;

#[natives]
impl Conversions {
    /// Return bytes as a line of Base64.
    #[leaf]
    #[defaults = "newline=True"]
    fn b2a_base64(data: Data, #[keyword] newline: Option<bool>) -> PyResult<Vec<u8>> {
        minipy_vm::heap::ensure_room(data.len() / 2 * 3)?;
        let mut line = base64::encode(&data);
        if newline.unwrap_or(true) {
            line.push(b'\n');
        }
        Ok(line)
    }

    /// Return the bytes that Base64 stands for. In strict mode, nothing else may be mixed in.
    #[defaults = "strict_mode=False"]
    fn a2b_base64(data: Ascii, #[keyword] strict_mode: Option<bool>) -> PyResult<Vec<u8>> {
        base64::decode(&data.0, strict_mode.unwrap_or(false)).map_err(error)
    }

    /// Return two hexadecimal digits for each byte, with sep between groups of bytes_per_sep.
    #[named]
    fn hexlify(
        thread: &mut Thread,
        data: Data,
        sep: Option<&Value>,
        bytes_per_sep: Option<i32>,
    ) -> PyResult<Vec<u8>> {
        let separator = sep.map(|sep| hex_separator(thread, sep)).transpose()?;
        spell_hex(&data, separator, bytes_per_sep)
    }

    /// Return two hexadecimal digits for each byte, as hexlify() does.
    #[named]
    fn b2a_hex(
        thread: &mut Thread,
        data: Data,
        sep: Option<&Value>,
        bytes_per_sep: Option<i32>,
    ) -> PyResult<Vec<u8>> {
        Self::hexlify(thread, data, sep, bytes_per_sep)
    }

    /// Return the bytes that pairs of hexadecimal digits stand for.
    fn unhexlify(hexstr: Ascii) -> PyResult<Vec<u8>> {
        if !hexstr.0.len().is_multiple_of(2) {
            return Err(error("Odd-length string"));
        }
        read_hex(&hexstr.0).ok_or_else(|| error("Non-hexadecimal digit found"))
    }

    /// Return the bytes that pairs of hexadecimal digits stand for, as unhexlify() does.
    fn a2b_hex(hexstr: Ascii) -> PyResult<Vec<u8>> {
        Self::unhexlify(hexstr)
    }

    /// Return the CRC-32 of some bytes, going on from that of those before them.
    #[leaf]
    #[defaults = "crc=0"]
    fn crc32(data: Data, crc: Option<Checksum>) -> u32 {
        Zlib::crc32(data, crc)
    }

    /// Return the bytes that quoted-printable text stands for.
    #[named]
    #[defaults = "header=False"]
    fn a2b_qp(data: Ascii, header: Option<bool>) -> Vec<u8> {
        quoted_printable::decode(&data.0, header.unwrap_or(false))
    }

    /// Return bytes as quoted-printable text.
    #[named]
    #[defaults = "quotetabs=False, istext=True, header=False"]
    fn b2a_qp(
        data: Data,
        quotetabs: Option<bool>,
        istext: Option<bool>,
        header: Option<bool>,
    ) -> PyResult<Vec<u8>> {
        minipy_vm::heap::ensure_room(4 * data.len())?;
        let style = quoted_printable::Style {
            quotes_blanks: quotetabs.unwrap_or(false),
            is_text: istext.unwrap_or(true),
            is_header: header.unwrap_or(false),
        };
        Ok(style.encode(&data))
    }

    /// Return the 16-bit CRC-CCITT of some bytes, going on from that of those before them.
    fn crc_hqx(data: Data, crc: IBig) -> u16 {
        let mut crc = low_bits(crc) as u16;
        for &byte in data.iter() {
            // The polynomial is x**16 + x**12 + x**5 + 1, so a byte's eight steps come to a few shifts.
            let top = crc >> u8::BITS ^ u16::from(byte);
            let quotient = top ^ top >> 4;
            crc = crc << u8::BITS ^ quotient << 12 ^ quotient << 5 ^ quotient;
        }
        crc
    }
}

fn low_bits(int: IBig) -> u32 {
    (int & IBig::from(u32::MAX)).try_into().unwrap_or(0)
}
