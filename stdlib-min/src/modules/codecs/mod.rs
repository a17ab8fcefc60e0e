//! `_encodings`: the codecs of `_codecs`. Each gives its result, and how much of its input it used.

mod charmap;
mod escapes;
mod utf7;

use std::cmp::Ordering;

use escapes::Escapes;
use minipy_vm::FromArg;
use minipy_vm::codec::{ByteOrder, Encoding, Marked};
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_codecs").functions(Codecs::NATIVES)
}

type Encoded = PyResult<(Vec<u8>, usize)>;
type Decoded = PyResult<(TextBuf, usize)>;

/// Bytes, or a string as UTF-8.
struct DataOrText<'a>(Data<'a>);

impl<'a> FromArg<'a> for DataOrText<'a> {
    fn from_arg(thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        match value.downcast::<Str>() {
            Some(text) => Ok(Self(text.utf8()?.as_bytes().into())),
            None => Data::from_arg(thread, value, function).map(Self),
        }
    }
}

fn encode(
    thread: &mut Thread,
    encoding: Encoding,
    text: &Obj<Str>,
    errors: Option<&str>,
) -> Encoded {
    Ok((encoding.encode(thread, text, errors)?, text.length()))
}

/// Python gives a byte order as a sign. Zero leaves it to the mark.
fn order_of(sign: Option<i32>) -> Option<ByteOrder> {
    match sign?.cmp(&0) {
        Ordering::Less => Some(ByteOrder::Little),
        Ordering::Equal => None,
        Ordering::Greater => Some(ByteOrder::Big),
    }
}

fn sign_of(order: Option<ByteOrder>) -> i64 {
    match order {
        Some(ByteOrder::Little) => -1,
        None => 0,
        Some(ByteOrder::Big) => 1,
    }
}

fn encode_marked(
    thread: &mut Thread,
    marked: Marked,
    text: &Obj<Str>,
    errors: Option<&str>,
    sign: Option<i32>,
) -> Encoded {
    match order_of(sign) {
        Some(order) => encode(thread, marked.in_order(order), text, errors),
        None => Ok((marked.encode(thread, text, errors)?, text.length())),
    }
}

/// Also gives the sign of the order that was found.
fn decode_marked(
    thread: &mut Thread,
    marked: Marked,
    bytes: &[u8],
    errors: Option<&str>,
    sign: Option<i32>,
    is_final: bool,
) -> PyResult<(TextBuf, usize, i64)> {
    let given = order_of(sign);
    let (text, size) = match given {
        Some(order) => marked
            .in_order(order)
            .decode(thread, bytes, errors, is_final)?,
        None => marked.decode(thread, bytes, errors, is_final)?,
    };
    Ok((text, size, sign_of(given.or(marked.order_of(bytes)))))
}

struct Codecs;

#[natives]
impl Codecs {
    /// Encode a string as ASCII.
    fn ascii_encode(thread: &mut Thread, str: &Obj<Str>, errors: Maybe<&str>) -> Encoded {
        encode(thread, Encoding::Ascii, str, errors)
    }

    /// Decode ASCII.
    fn ascii_decode(thread: &mut Thread, data: Data, errors: Maybe<&str>) -> Decoded {
        Encoding::Ascii.decode(thread, &data, errors, true)
    }

    /// Encode a string as Latin-1.
    fn latin_1_encode(thread: &mut Thread, str: &Obj<Str>, errors: Maybe<&str>) -> Encoded {
        encode(thread, Encoding::Latin1, str, errors)
    }

    /// Decode Latin-1.
    fn latin_1_decode(thread: &mut Thread, data: Data, errors: Maybe<&str>) -> Decoded {
        Encoding::Latin1.decode(thread, &data, errors, true)
    }

    /// Encode a string as UTF-8.
    fn utf_8_encode(thread: &mut Thread, str: &Obj<Str>, errors: Maybe<&str>) -> Encoded {
        encode(thread, Encoding::Utf8, str, errors)
    }

    /// Decode UTF-8. Unless final is true, leave a character that is cut short.
    #[defaults = "final=False"]
    fn utf_8_decode(
        thread: &mut Thread,
        data: Data,
        errors: Maybe<&str>,
        r#final: Option<bool>,
    ) -> Decoded {
        Encoding::Utf8.decode(thread, &data, errors, r#final == Some(true))
    }

    /// Encode a string as little-endian UTF-16.
    fn utf_16_le_encode(thread: &mut Thread, str: &Obj<Str>, errors: Maybe<&str>) -> Encoded {
        encode(thread, Encoding::Utf16(ByteOrder::Little), str, errors)
    }

    /// Decode little-endian UTF-16. Unless final is true, leave a character that is cut short.
    #[defaults = "final=False"]
    fn utf_16_le_decode(
        thread: &mut Thread,
        data: Data,
        errors: Maybe<&str>,
        r#final: Option<bool>,
    ) -> Decoded {
        Encoding::Utf16(ByteOrder::Little).decode(thread, &data, errors, r#final == Some(true))
    }

    /// Encode a string as big-endian UTF-16.
    fn utf_16_be_encode(thread: &mut Thread, str: &Obj<Str>, errors: Maybe<&str>) -> Encoded {
        encode(thread, Encoding::Utf16(ByteOrder::Big), str, errors)
    }

    /// Decode big-endian UTF-16. Unless final is true, leave a character that is cut short.
    #[defaults = "final=False"]
    fn utf_16_be_decode(
        thread: &mut Thread,
        data: Data,
        errors: Maybe<&str>,
        r#final: Option<bool>,
    ) -> Decoded {
        Encoding::Utf16(ByteOrder::Big).decode(thread, &data, errors, r#final == Some(true))
    }

    /// Encode a string as little-endian UTF-32.
    fn utf_32_le_encode(thread: &mut Thread, str: &Obj<Str>, errors: Maybe<&str>) -> Encoded {
        encode(thread, Encoding::Utf32(ByteOrder::Little), str, errors)
    }

    /// Decode little-endian UTF-32. Unless final is true, leave a character that is cut short.
    #[defaults = "final=False"]
    fn utf_32_le_decode(
        thread: &mut Thread,
        data: Data,
        errors: Maybe<&str>,
        r#final: Option<bool>,
    ) -> Decoded {
        Encoding::Utf32(ByteOrder::Little).decode(thread, &data, errors, r#final == Some(true))
    }

    /// Encode a string as big-endian UTF-32.
    fn utf_32_be_encode(thread: &mut Thread, str: &Obj<Str>, errors: Maybe<&str>) -> Encoded {
        encode(thread, Encoding::Utf32(ByteOrder::Big), str, errors)
    }

    /// Decode big-endian UTF-32. Unless final is true, leave a character that is cut short.
    #[defaults = "final=False"]
    fn utf_32_be_decode(
        thread: &mut Thread,
        data: Data,
        errors: Maybe<&str>,
        r#final: Option<bool>,
    ) -> Decoded {
        Encoding::Utf32(ByteOrder::Big).decode(thread, &data, errors, r#final == Some(true))
    }

    /// Encode a string as UTF-16, after a byte order mark unless an order is given.
    #[defaults = "byteorder=0"]
    fn utf_16_encode(
        thread: &mut Thread,
        str: &Obj<Str>,
        errors: Maybe<&str>,
        byteorder: Option<i32>,
    ) -> Encoded {
        encode_marked(thread, Marked::Utf16, str, errors, byteorder)
    }

    /// Decode UTF-16, in the order that its byte order mark tells.
    #[defaults = "final=False"]
    fn utf_16_decode(
        thread: &mut Thread,
        data: Data,
        errors: Maybe<&str>,
        r#final: Option<bool>,
    ) -> Decoded {
        Marked::Utf16.decode(thread, &data, errors, r#final == Some(true))
    }

    /// Decode UTF-16, and also return its byte order: -1 for little-endian, 1 for big, 0 if unknown.
    #[defaults = "byteorder=0, final=False"]
    fn utf_16_ex_decode(
        thread: &mut Thread,
        data: Data,
        errors: Maybe<&str>,
        byteorder: Option<i32>,
        r#final: Option<bool>,
    ) -> PyResult<(TextBuf, usize, i64)> {
        decode_marked(
            thread,
            Marked::Utf16,
            &data,
            errors,
            byteorder,
            r#final == Some(true),
        )
    }

    /// Encode a string as UTF-32, after a byte order mark unless an order is given.
    #[defaults = "byteorder=0"]
    fn utf_32_encode(
        thread: &mut Thread,
        str: &Obj<Str>,
        errors: Maybe<&str>,
        byteorder: Option<i32>,
    ) -> Encoded {
        encode_marked(thread, Marked::Utf32, str, errors, byteorder)
    }

    /// Decode UTF-32, in the order that its byte order mark tells.
    #[defaults = "final=False"]
    fn utf_32_decode(
        thread: &mut Thread,
        data: Data,
        errors: Maybe<&str>,
        r#final: Option<bool>,
    ) -> Decoded {
        Marked::Utf32.decode(thread, &data, errors, r#final == Some(true))
    }

    /// Decode UTF-32, and also return its byte order: -1 for little-endian, 1 for big, 0 if unknown.
    #[defaults = "byteorder=0, final=False"]
    fn utf_32_ex_decode(
        thread: &mut Thread,
        data: Data,
        errors: Maybe<&str>,
        byteorder: Option<i32>,
        r#final: Option<bool>,
    ) -> PyResult<(TextBuf, usize, i64)> {
        decode_marked(
            thread,
            Marked::Utf32,
            &data,
            errors,
            byteorder,
            r#final == Some(true),
        )
    }

    /// Encode a string as UTF-7.
    fn utf_7_encode(str: &Obj<Str>, _errors: Maybe<&str>) -> (Vec<u8>, usize) {
        (utf7::encode(str), str.length())
    }

    /// Decode UTF-7. Unless final is true, leave a shift sequence that has not ended.
    #[defaults = "final=False"]
    fn utf_7_decode(
        thread: &mut Thread,
        data: Data,
        errors: Maybe<&str>,
        r#final: Option<bool>,
    ) -> Decoded {
        utf7::decode(thread, &data, errors, r#final == Some(true))
    }

    /// Write bytes as the inside of a literal.
    fn escape_encode(data: &Bytes, _errors: Maybe<&str>) -> (Vec<u8>, usize) {
        (escapes::encode_bytes(&data.0), data.0.len())
    }

    /// Read the inside of a bytes literal.
    fn escape_decode(thread: &mut Thread, data: DataOrText, errors: Maybe<&str>) -> Encoded {
        Ok((
            escapes::decode_bytes(thread, &data.0, errors)?,
            data.0.len(),
        ))
    }

    /// Write a string as the inside of a literal, in ASCII.
    fn unicode_escape_encode(str: &Obj<Str>, _errors: Maybe<&str>) -> (Vec<u8>, usize) {
        (escapes::encode_text(str, Escapes::All), str.length())
    }

    /// Read the inside of a string literal, in Latin-1.
    #[defaults = "final=True"]
    fn unicode_escape_decode(
        thread: &mut Thread,
        data: DataOrText,
        errors: Maybe<&str>,
        r#final: Option<bool>,
    ) -> Decoded {
        escapes::decode_text(
            thread,
            &data.0,
            errors,
            Escapes::All,
            r#final != Some(false),
        )
    }

    /// Encode a string as Latin-1, with an escape for each character beyond that.
    fn raw_unicode_escape_encode(str: &Obj<Str>, _errors: Maybe<&str>) -> (Vec<u8>, usize) {
        (escapes::encode_text(str, Escapes::Raw), str.length())
    }

    /// Decode Latin-1 in which escapes stand for other characters.
    #[defaults = "final=True"]
    fn raw_unicode_escape_decode(
        thread: &mut Thread,
        data: DataOrText,
        errors: Maybe<&str>,
        r#final: Option<bool>,
    ) -> Decoded {
        escapes::decode_text(
            thread,
            &data.0,
            errors,
            Escapes::Raw,
            r#final != Some(false),
        )
    }

    /// Return the bytes of a buffer, or of a string as UTF-8.
    fn readbuffer_encode(data: DataOrText, _errors: Maybe<&str>) -> (Vec<u8>, usize) {
        let size = data.0.len();
        (data.0.into_owned(), size)
    }

    /// Make a table for charmap_encode() from a string that has the character of each byte.
    fn charmap_build(map: &Text) -> PyResult<Ref<charmap::EncodingMap>> {
        if map.is_empty() {
            raise!(TypeError, "bad argument type for built-in operation");
        }
        Ok(charmap::build(map))
    }

    /// Encode a string by a mapping from code points to bytes.
    fn charmap_encode(
        thread: &mut Thread,
        str: &Obj<Str>,
        errors: Maybe<&str>,
        mapping: Maybe<&Value>,
    ) -> Encoded {
        match mapping {
            Some(mapping) => Ok((charmap::encode(thread, str, errors, mapping)?, str.length())),
            None => Self::latin_1_encode(thread, str, errors),
        }
    }

    /// Decode bytes by a mapping from each to its text.
    fn charmap_decode(
        thread: &mut Thread,
        data: Data,
        errors: Maybe<&str>,
        mapping: Maybe<&Value>,
    ) -> Decoded {
        match mapping {
            Some(mapping) => Ok((charmap::decode(thread, &data, errors, mapping)?, data.len())),
            None => Self::latin_1_decode(thread, data, errors),
        }
    }
}
