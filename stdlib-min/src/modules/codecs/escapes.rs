//! The codecs of backslash escapes, as in Python's literals.

use minipy_vm::codec::Decoder;
use minipy_vm::prelude::*;

use minipy_compiler::character_named;

/// Which escapes there are in text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    All,
    /// Only `\uXXXX` and `\UXXXXXXXX`.
    Raw,
}

pub fn encode_bytes(bytes: &[u8]) -> Vec<u8> {
    let mut output = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        match byte {
            b'"' => output.push(byte),
            _ => output.extend(byte.escape_ascii()),
        }
    }
    output
}

pub fn encode_text(text: &Text, escapes: Escapes) -> Vec<u8> {
    let mut output = Vec::with_capacity(text.len());
    for character in text.code_points() {
        if let Some(byte @ (b' '..=b'[' | b']'..=b'~')) = character.to_ascii() {
            output.push(byte);
            continue;
        }
        match u8::try_from(u32::from(character)) {
            Ok(byte) if escapes == Escapes::Raw => output.push(byte),
            Ok(byte) => output.extend(byte.escape_ascii()),
            Err(_) => output.extend(character.escape()),
        }
    }
    output
}

/// What a backslash and this one letter stand for.
fn simple_escape(letter: u8) -> Option<u8> {
    match letter {
        b'\\' | b'\'' | b'"' => Some(letter),
        b'a' => Some(b'\x07'),
        b'b' => Some(b'\x08'),
        b'f' => Some(b'\x0c'),
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'v' => Some(b'\x0b'),
        _ => None,
    }
}

/// The number at the start of the bytes, and how many digits it has.
fn leading_number(bytes: &[u8], radix: u32, most_digits: usize) -> (u32, usize) {
    let mut number = 0;
    let mut count = 0;
    while count < most_digits
        && let Some(digit) = bytes
            .get(count)
            .and_then(|&byte| char::from(byte).to_digit(radix))
    {
        number = number * radix + digit;
        count += 1;
    }
    (number, count)
}

/// An escape that works only for the sake of old programs.
#[derive(Clone, Copy)]
enum Deprecated {
    Letter(u8),
    /// It is too large for a byte.
    Octal(u32),
}

impl Deprecated {
    /// `prefix` is that of the kind of literal.
    fn warn(self, thread: &mut Thread, prefix: &str) -> PyResult<()> {
        let (escape, kind) = match self {
            Self::Letter(letter) => (char::from(letter).to_string(), "escape"),
            Self::Octal(number) => (format!("{number:o}"), "octal escape"),
        };
        let message = format!(
            "{prefix}\"\\{escape}\" is an invalid {kind} sequence. \
             Such sequences will not work in the future. "
        );
        Exc::DeprecationWarning.warn(thread, message)
    }
}

pub fn decode_bytes(thread: &mut Thread, bytes: &[u8], errors: Option<&str>) -> PyResult<Vec<u8>> {
    let mut output = Vec::with_capacity(bytes.len());
    let mut deprecated = None;
    let mut rest = bytes;
    while let Some(at) = memchr::memchr(b'\\', rest) {
        output.extend_from_slice(&rest[..at]);
        let escape = &rest[at + 1..];
        let size = match *escape {
            [] => raise!(ValueError, "Trailing \\ in string"),
            [b'\n', ..] => 1,
            [b'0'..=b'7', ..] => {
                let (number, count) = leading_number(escape, 8, 3);
                if number > u8::MAX.into() {
                    deprecated.get_or_insert(Deprecated::Octal(number));
                }
                output.push(number as u8);
                count
            }
            [b'x', ref digits @ ..] => {
                let (number, count) = leading_number(digits, 16, 2);
                if count == 2 {
                    output.push(number as u8);
                } else {
                    let position = bytes.len() - rest.len() + at;
                    output.extend(replace_bad_hex(errors, position)?);
                }
                1 + count
            }
            [letter, ..] if let Some(byte) = simple_escape(letter) => {
                output.push(byte);
                1
            }
            [letter, ..] => {
                deprecated.get_or_insert(Deprecated::Letter(letter));
                output.push(b'\\');
                0
            }
        };
        rest = &escape[size..];
    }
    output.extend_from_slice(rest);

    if let Some(deprecated) = deprecated {
        deprecated.warn(thread, "b")?;
    }
    Ok(output)
}

fn replace_bad_hex(errors: Option<&str>, position: usize) -> PyResult<Option<u8>> {
    match errors.unwrap_or("strict") {
        "strict" => raise!(ValueError, "invalid \\x escape at position {position}"),
        "replace" => Ok(Some(b'?')),
        "ignore" => Ok(None),
        other => raise!(
            ValueError,
            "decoding error; unknown error handling code: {other}"
        ),
    }
}

/// An escape that stands for nothing.
struct Mistake {
    /// With its backslash.
    size: usize,
    reason: &'static str,
    /// More input could put it right.
    is_cut_short: bool,
}

/// A character, and the size of its escape.
type Escaped = Result<(CodePoint, usize), Mistake>;

/// The backslash and the letter after it.
const INTRODUCTION: usize = 2;

pub fn decode_text(
    thread: &mut Thread,
    bytes: &[u8],
    errors: Option<&str>,
    escapes: Escapes,
    is_final: bool,
) -> PyResult<(TextBuf, usize)> {
    let name = match escapes {
        Escapes::All => "unicodeescape",
        Escapes::Raw => "rawunicodeescape",
    };
    let mut decoder = Decoder::new(name, bytes, errors);
    let mut deprecated = None;
    while !decoder.rest().is_empty() {
        let (rest, output) = decoder.parts();
        let escaped = match (rest, escapes) {
            ([b'\\', b'\n', ..], Escapes::All) => {
                decoder.at += INTRODUCTION;
                continue;
            }
            ([b'\\'], _) if escapes == Escapes::All || !is_final => Err(Mistake {
                size: 1,
                reason: "\\ at end of string",
                is_cut_short: true,
            }),
            ([b'\\', letter, after @ ..], _) => {
                let known = match escapes {
                    Escapes::All => any_escape(&rest[1..], &mut deprecated),
                    Escapes::Raw => long_escape(*letter, after, "\\Uxxxxxxxx out of range"),
                };
                // An unknown escape stands for itself.
                if known.is_none() {
                    output.push('\\');
                }
                known.unwrap_or(Ok(((*letter).into(), INTRODUCTION)))
            }
            _ => Ok((rest[0].into(), 1)),
        };

        match escaped {
            Ok((character, size)) => {
                decoder.output.push(character);
                decoder.at += size;
            }
            Err(mistake) if mistake.is_cut_short && !is_final => break,
            Err(mistake) => decoder.reject(thread, mistake.size, mistake.reason)?,
        }
    }

    if let Some(deprecated) = deprecated {
        deprecated.warn(thread, "")?;
    }
    Ok(decoder.finish())
}

/// Reads what follows a backslash. `None` if that is no escape.
fn any_escape(escape: &[u8], deprecated: &mut Option<Deprecated>) -> Option<Escaped> {
    const TOO_LARGE: &str = "illegal Unicode character";

    let (&letter, after) = escape.split_first()?;
    match letter {
        b'0'..=b'7' => {
            let (number, count) = leading_number(escape, 8, 3);
            if number > u8::MAX.into() {
                deprecated.get_or_insert(Deprecated::Octal(number));
            }
            Some(Ok(((number as u16).into(), 1 + count)))
        }
        b'x' => Some(hex_escape(after, 2, "truncated \\xXX escape", TOO_LARGE)),
        b'u' | b'U' => long_escape(letter, after, TOO_LARGE),
        b'N' => Some(named_escape(after)),
        _ if let Some(byte) = simple_escape(letter) => Some(Ok((byte.into(), INTRODUCTION))),
        _ => {
            deprecated.get_or_insert(Deprecated::Letter(letter));
            None
        }
    }
}

/// `None` unless the letter is `u` or `U`.
fn long_escape(letter: u8, digits: &[u8], too_large: &'static str) -> Option<Escaped> {
    let (wanted, truncated) = match letter {
        b'u' => (4, "truncated \\uXXXX escape"),
        b'U' => (8, "truncated \\UXXXXXXXX escape"),
        _ => return None,
    };
    Some(hex_escape(digits, wanted, truncated, too_large))
}

fn hex_escape(
    digits: &[u8],
    wanted: usize,
    truncated: &'static str,
    too_large: &'static str,
) -> Escaped {
    let (number, count) = leading_number(digits, 16, wanted);
    let size = INTRODUCTION + count;
    let is_whole = count == wanted;
    match CodePoint::new(number) {
        Some(character) if is_whole => Ok((character, size)),
        _ => Err(Mistake {
            size,
            reason: if is_whole { too_large } else { truncated },
            is_cut_short: !is_whole && count == digits.len(),
        }),
    }
}

/// Reads what follows `\N`.
fn named_escape(rest: &[u8]) -> Escaped {
    let malformed = |taken: usize| Mistake {
        size: INTRODUCTION + taken,
        reason: "malformed \\N character escape",
        is_cut_short: taken == rest.len(),
    };
    let [b'{', inside @ ..] = rest else {
        return Err(malformed(0));
    };
    let name = match memchr::memchr(b'}', inside) {
        None => return Err(malformed(rest.len())),
        Some(0) => return Err(malformed(1)),
        Some(size) => &inside[..size],
    };

    let size = INTRODUCTION + name.len() + "{}".len();
    match str::from_utf8(name).ok().and_then(character_named) {
        Some(character) => Ok((character.into(), size)),
        None => Err(Mistake {
            size,
            reason: "unknown Unicode character name",
            is_cut_short: false,
        }),
    }
}
