//! The encodings whose numbers are code points.

use super::{Fault, Job};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Ascii,
    Latin1,
    Utf16Le,
    Utf16Be,
    Utf32Le,
    Utf32Be,
}

use Encoding::*;

fn fault<T>(length: usize, reason: &'static str, is_cut_short: bool) -> Result<T, Fault> {
    Err(Fault {
        length,
        reason,
        is_cut_short,
    })
}

impl Encoding {
    pub fn named(name: Option<&str>) -> Option<Self> {
        let Some(name) = name.filter(|name| *name != "utf-8") else {
            return Some(Utf8);
        };
        Some(match &*name.to_ascii_lowercase().replace('_', "-") {
            "utf8" | "utf-8" => Utf8,
            "ascii" | "us-ascii" => Ascii,
            "latin1" | "latin-1" | "iso-8859-1" | "iso8859-1" => Latin1,
            other => {
                return [Utf16Le, Utf16Be, Utf32Le, Utf32Be]
                    .into_iter()
                    .find(|wide| wide.name() == other);
            }
        })
    }

    fn name(self) -> &'static str {
        [
            "utf-8",
            "ascii",
            "latin-1",
            "utf-16-le",
            "utf-16-be",
            "utf-32-le",
            "utf-32-be",
        ][self as usize]
    }

    /// Whether each ASCII character is its own byte, and no other's.
    pub fn extends_ascii(self) -> bool {
        matches!(self, Utf8 | Ascii | Latin1)
    }

    /// The text's own bytes, if they are also its encoding.
    #[inline]
    pub fn verbatim(self, text: &Str) -> Option<&[u8]> {
        let is_same = text.length() == text.len() || self == Utf8 && !may_have_surrogates(text);
        (is_same && self.extends_ascii()).then(|| text.as_bytes())
    }

    pub fn encode(
        self,
        thread: &mut Thread,
        text: &Obj<Str>,
        errors: Option<&str>,
    ) -> PyResult<Vec<u8>> {
        if let Some(bytes) = self.verbatim(text) {
            return Ok(bytes.into());
        }
        let reason = match self {
            Ascii => "ordinal not in range(128)",
            Latin1 => "ordinal not in range(256)",
            _ => "surrogates not allowed",
        };
        Job {
            encoding: self.name(),
            errors,
        }
        .encode(thread, text, reason, self.extends_ascii(), |_, c, bytes| {
            match self {
                _ if is_surrogate(c) => return Ok(false),
                Utf8 => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                Ascii | Latin1 if c <= if self == Ascii { '\x7f' } else { 'ÿ' } => {
                    bytes.push(c as u8)
                }
                Ascii | Latin1 => return Ok(false),
                Utf16Le => bytes.extend(
                    c.encode_utf16(&mut [0; 2])
                        .iter()
                        .flat_map(|unit| unit.to_le_bytes()),
                ),
                Utf16Be => bytes.extend(
                    c.encode_utf16(&mut [0; 2])
                        .iter()
                        .flat_map(|unit| unit.to_be_bytes()),
                ),
                Utf32Le => bytes.extend(u32::from(c).to_le_bytes()),
                Utf32Be => bytes.extend(u32::from(c).to_be_bytes()),
            }
            Ok(true)
        })
    }

    pub fn decode(
        self,
        thread: &mut Thread,
        bytes: &[u8],
        errors: Option<&str>,
        is_final: bool,
    ) -> PyResult<(String, usize)> {
        Job {
            encoding: self.name(),
            errors,
        }
        .decode(thread, bytes, is_final, |_, rest, text| {
            Ok(self.step(rest, text))
        })
    }

    fn step(self, rest: &[u8], text: &mut String) -> Result<usize, Fault> {
        let run = match self {
            Latin1 => {
                return Ok(rest.len())
                    .inspect(|_| text.extend(rest.iter().copied().map(char::from)));
            }
            Ascii => &rest[..bstr::ByteSlice::find_non_ascii_byte(rest).unwrap_or(rest.len())],
            Utf8 => rest,
            _ => {
                return self.wide_character(rest).map(|(c, length)| {
                    text.push(c);
                    length
                });
            }
        };
        let (valid, problem) = match str::from_utf8(run) {
            Ok(valid) => (valid, None),
            Err(error) => (
                str::from_utf8(&run[..error.valid_up_to()]).unwrap_or_default(),
                error.error_len(),
            ),
        };
        text.push_str(valid);
        match (self, problem) {
            _ if !valid.is_empty() => Ok(valid.len()),
            (Ascii, _) => fault(1, "ordinal not in range(128)", false),
            (_, None) => fault(rest.len(), "unexpected end of data", true),
            (_, Some(1)) if !(0xC2..=0xF4).contains(&rest[0]) => {
                fault(1, "invalid start byte", false)
            }
            // The start of a surrogate, which `surrogatepass` may yet want whole.
            (_, Some(length)) => fault(
                length,
                "invalid continuation byte",
                matches!(rest, [0xED, 0xA0..=0xBF]),
            ),
        }
    }

    fn wide_character(self, rest: &[u8]) -> Result<(char, usize), Fault> {
        let width = if matches!(self, Utf16Le | Utf16Be) {
            2
        } else {
            4
        };
        let unit = |index: usize| {
            let (bytes, shift_in) = (
                rest.get(index * width..(index + 1) * width)?.iter(),
                |unit: u32, &byte: &u8| unit << 8 | u32::from(byte),
            );
            Some(if matches!(self, Utf16Be | Utf32Be) {
                bytes.fold(0, shift_in)
            } else {
                bytes.rfold(0, shift_in)
            })
        };
        let (point, length) = match (width, unit(0), unit(1)) {
            (_, None, _) => return fault(rest.len(), "truncated data", true),
            (2, Some(0xD800..0xDC00), None) => {
                return fault(rest.len(), "unexpected end of data", true);
            }
            (2, Some(high @ 0xD800..0xDC00), Some(low @ 0xDC00..0xE000)) => {
                (0x1_0000 + ((high & 0x3FF) << 10 | low & 0x3FF), 4)
            }
            (2, Some(0xD800..0xDC00), _) => return fault(2, "illegal UTF-16 surrogate", false),
            (2, Some(0xDC00..0xE000), _) => return fault(2, "illegal encoding", false),
            (_, Some(0xD800..0xE000), _) => {
                return fault(
                    4,
                    "code point in surrogate code point range(0xd800, 0xe000)",
                    false,
                );
            }
            (_, Some(point), _) => (point, width),
        };
        char::from_u32(point).map_or(fault(4, "code point not in range(0x110000)", false), |c| {
            Ok((c, length))
        })
    }
}
