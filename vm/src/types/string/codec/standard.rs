//! The encodings whose numbers are code points.

use bstr::ByteSlice;

use super::recovery::{Decoder, Encoder, Remedy, Replacement, escaped, unescaped};
use super::units;
use crate::heap::ensure_room;
use crate::prelude::*;

pub(super) const NO_SURROGATES: &str = "surrogates not allowed";
const BEYOND_ASCII: &str = "ordinal not in range(128)";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Ascii,
    Latin1,
    Utf16(ByteOrder),
    Utf32(ByteOrder),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

const COMMON_NAMES: [(&str, Encoding); 12] = [
    ("utf-8", Encoding::Utf8),
    ("utf8", Encoding::Utf8),
    ("ascii", Encoding::Ascii),
    ("latin-1", Encoding::Latin1),
    ("latin1", Encoding::Latin1),
    ("iso-8859-1", Encoding::Latin1),
    ("iso8859-1", Encoding::Latin1),
    ("us-ascii", Encoding::Ascii),
    ("utf-16-le", Encoding::Utf16(ByteOrder::Little)),
    ("utf-16-be", Encoding::Utf16(ByteOrder::Big)),
    ("utf-32-le", Encoding::Utf32(ByteOrder::Little)),
    ("utf-32-be", Encoding::Utf32(ByteOrder::Big)),
];

/// Case does not matter, and an underscore is as good as a hyphen.
pub(super) fn is_spelling_of(given: &str, name: &str) -> bool {
    let plain = |byte: u8| match byte {
        b'_' => b'-',
        _ => byte.to_ascii_lowercase(),
    };
    given.len() == name.len() && given.bytes().map(plain).eq(name.bytes())
}

/// Bytes at the start of the input that are not a character.
struct Fault {
    size: usize,
    reason: &'static str,
    /// More input could put it right.
    is_cut_short: bool,
}

impl Fault {
    fn invalid(size: usize, reason: &'static str) -> Self {
        Self {
            size,
            reason,
            is_cut_short: false,
        }
    }

    fn cut_short(size: usize, reason: &'static str) -> Self {
        Self {
            size,
            reason,
            is_cut_short: true,
        }
    }
}

impl Encoding {
    /// Knows only the usual spellings. The others are aliases in the `encodings` package.
    pub fn named(name: Option<&str>) -> Option<Self> {
        let Some(name) = name.filter(|&name| name != "utf-8") else {
            return Some(Self::Utf8);
        };
        let mut known = COMMON_NAMES.iter();
        let &(_, encoding) = known.find(|(known, _)| is_spelling_of(name, known))?;
        Some(encoding)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Ascii => "ascii",
            Self::Latin1 => "latin-1",
            Self::Utf16(ByteOrder::Little) => "utf-16-le",
            Self::Utf16(ByteOrder::Big) => "utf-16-be",
            Self::Utf32(ByteOrder::Little) => "utf-32-le",
            Self::Utf32(ByteOrder::Big) => "utf-32-be",
        }
    }

    /// Whether each ASCII character is its own byte, and no other's.
    pub fn extends_ascii(self) -> bool {
        self.unit_size() == 1
    }

    /// Every character takes a multiple of this many bytes.
    pub(super) fn unit_size(self) -> usize {
        match self {
            Self::Utf8 | Self::Ascii | Self::Latin1 => 1,
            Self::Utf16(_) => 2,
            Self::Utf32(_) => 4,
        }
    }

    /// The text's own bytes, if they are also its encoding.
    #[inline]
    pub fn verbatim(self, text: &Str) -> Option<&[u8]> {
        let is_same = match self {
            Self::Utf8 => text.to_str().is_some(),
            Self::Ascii | Self::Latin1 => text.is_narrow(),
            Self::Utf16(_) | Self::Utf32(_) => false,
        };
        is_same.then(|| text.as_bytes())
    }

    /// It is empty for an encoding of single bytes.
    pub(super) fn byte_order_mark(self) -> &'static [u8] {
        match self {
            Self::Utf8 | Self::Ascii | Self::Latin1 => b"",
            Self::Utf16(ByteOrder::Little) => b"\xFF\xFE",
            Self::Utf16(ByteOrder::Big) => b"\xFE\xFF",
            Self::Utf32(ByteOrder::Little) => b"\xFF\xFE\0\0",
            Self::Utf32(ByteOrder::Big) => b"\0\0\xFE\xFF",
        }
    }
}

/// Encoding.
impl Encoding {
    pub fn encode(
        self,
        thread: &mut Thread,
        text: &Obj<Str>,
        errors: Option<&str>,
    ) -> PyResult<Vec<u8>> {
        match self.verbatim(text) {
            Some(bytes) => copy_bytes(bytes),
            None => self.encode_as(thread, self.name(), &[], text, errors),
        }
    }

    /// Errors call the encoding by `name`. The bytes start with `mark`.
    pub(super) fn encode_as(
        self,
        thread: &mut Thread,
        name: &str,
        mark: &[u8],
        text: &Obj<Str>,
        errors: Option<&str>,
    ) -> PyResult<Vec<u8>> {
        let reason = match self {
            Self::Ascii => BEYOND_ASCII,
            Self::Latin1 => "ordinal not in range(256)",
            _ => NO_SURROGATES,
        };
        /// What converting a vector at a time may write beyond the end.
        const SPARE_ROOM: usize = 16;

        let remedy = Remedy::named(errors);
        let expected = match self {
            Self::Utf16(_) | Self::Utf32(_) => mark.len() + text.length() * self.unit_size(),
            _ => text.len() + SPARE_ROOM,
        };
        ensure_room(expected + text.len())?;

        let mut encoder = Encoder::new(name, text, errors, reason);
        encoder.output = Vec::with_capacity(expected);
        encoder.output.extend_from_slice(mark);
        loop {
            let rest = self.put_run(encoder.rest(), &mut encoder.output);
            let rest = self.put_mended(rest, remedy, &mut encoder.output);
            encoder.skip(encoder.rest().len() - rest.len());
            if rest.is_empty() {
                return Ok(encoder.output);
            }
            self.replace_culprits(thread, &mut encoder)?;
        }
    }

    /// Encodes up to the first character that it does not have, and gives the rest.
    fn put_run<'a>(self, text: &'a Text, output: &mut Vec<u8>) -> &'a Text {
        let size = match self {
            Self::Latin1 => return text.take_latin1(output),
            Self::Ascii => text.as_bytes().find_non_ascii_byte().unwrap_or(text.len()),
            _ => text.split_at_surrogate().0.len(),
        };
        let (run, rest) = text.split_at(size);
        match self {
            Self::Utf16(order) => units::put_utf16(run, order, output),
            Self::Utf32(order) => units::put_utf32(run, order, output),
            _ => output.extend_from_slice(run.as_bytes()),
        }
        rest
    }

    /// Encodes for as long as the remedy serves for the characters that it does not have, and gives the rest.
    fn put_mended<'a>(self, text: &'a Text, remedy: Remedy, output: &mut Vec<u8>) -> &'a Text {
        let is_bytewise = self.extends_ascii();
        let mut done = 0;
        while remedy != Remedy::Other
            && let Some((character, size)) = CodePoint::first_in(&text.as_bytes()[done..])
        {
            match remedy {
                _ if size == 1 && is_bytewise => output.push(text.as_bytes()[done]),
                _ if self.has(character) => self.put(character, output),
                Remedy::Ignore => {}
                Remedy::Replace => self.put('?'.into(), output),
                Remedy::BackslashReplace if is_bytewise => output.extend(character.escape()),
                Remedy::XmlReference if is_bytewise => {
                    output.extend(b"&#");
                    output.extend(itoa::Buffer::new().format(u32::from(character)).as_bytes());
                    output.push(b';');
                }
                Remedy::SurrogateEscape if is_bytewise && let Some(byte) = unescaped(character) => {
                    output.push(byte);
                }
                Remedy::SurrogatePass if !matches!(self, Self::Ascii | Self::Latin1) => {
                    self.put(character, output);
                }
                _ => break,
            }
            done += size;
        }
        &text[done..]
    }

    #[inline]
    fn has(self, character: CodePoint) -> bool {
        match self {
            Self::Ascii => character.is_ascii(),
            Self::Latin1 => u8::try_from(u32::from(character)).is_ok(),
            _ => !character.is_surrogate(),
        }
    }

    #[inline(always)]
    fn put(self, character: CodePoint, output: &mut Vec<u8>) {
        let number = u32::from(character);
        match self {
            Self::Utf8 => output.extend_from_slice(character.spelled().as_ref().as_bytes()),
            Self::Ascii | Self::Latin1 => output.push(number as u8),
            Self::Utf16(ByteOrder::Little) => {
                output.extend(character.utf16_units().flat_map(u16::to_le_bytes));
            }
            Self::Utf16(ByteOrder::Big) => {
                output.extend(character.utf16_units().flat_map(u16::to_be_bytes));
            }
            Self::Utf32(ByteOrder::Little) => output.extend(number.to_le_bytes()),
            Self::Utf32(ByteOrder::Big) => output.extend(number.to_be_bytes()),
        }
    }

    #[cold]
    fn replace_culprits(self, thread: &mut Thread, encoder: &mut Encoder) -> PyResult<()> {
        // UTF-16 and UTF-32 report one character at a time, and the others a whole run.
        let most = if self.extends_ascii() { usize::MAX } else { 1 };
        let rest = encoder.rest().code_points().take(most);
        let count = rest.take_while(|&it| !self.has(it)).count();

        let is_allowed = |it: CodePoint| it.is_ascii() || self == Self::Latin1 && self.has(it);
        match encoder.reject(thread, count)? {
            Replacement::Bytes(bytes) if bytes.len().is_multiple_of(self.unit_size()) => {
                encoder.output.extend(bytes);
            }
            Replacement::Text(text) if text.code_points().all(is_allowed) => {
                for character in text.code_points() {
                    self.put(character, &mut encoder.output);
                }
            }
            _ => return Err(encoder.error()),
        }
        Ok(())
    }
}

/// Decoding.
impl Encoding {
    /// Gives the text, and how many bytes it came from. Unless they are final, a character that is
    /// cut short at their end is left for later.
    pub fn decode(
        self,
        thread: &mut Thread,
        bytes: &[u8],
        errors: Option<&str>,
        is_final: bool,
    ) -> PyResult<(TextBuf, usize)> {
        self.decode_from(thread, bytes, 0, errors, is_final)
    }

    /// As [`Self::decode`], after skipping `start` bytes.
    pub(super) fn decode_from(
        self,
        thread: &mut Thread,
        bytes: &[u8],
        start: usize,
        errors: Option<&str>,
        is_final: bool,
    ) -> PyResult<(TextBuf, usize)> {
        ensure_room(2 * bytes.len())?;
        if self == Self::Ascii
            && let Some(text) = mended_ascii(&bytes[start..], Remedy::named(errors))
        {
            return Ok((text, bytes.len()));
        }
        let mut decoder = Decoder::new(self.name(), bytes, errors);
        decoder.at = start;
        if self != Self::Latin1 {
            decoder.output.reserve(bytes.len() / self.unit_size());
        }
        while !decoder.rest().is_empty() {
            let (rest, output) = decoder.parts();
            match self.take(rest, output) {
                Ok(size) => decoder.at += size,
                Err(fault) if fault.is_cut_short && !is_final => break,
                Err(fault) => decoder.reject(thread, fault.size, fault.reason)?,
            }
        }
        Ok(decoder.finish())
    }

    /// Decodes one or more characters, and tells how many bytes they were.
    #[inline]
    fn take(self, rest: &[u8], output: &mut TextBuf) -> Result<usize, Fault> {
        let (character, size) = match self {
            Self::Utf8 => return take_utf8(rest, output),
            Self::Ascii => return take_ascii(rest, output),
            Self::Latin1 => {
                output.push_latin1(rest);
                return Ok(rest.len());
            }
            Self::Utf16(order) if let size @ 1.. = units::take_utf16(rest, order, output) => {
                return Ok(size);
            }
            Self::Utf32(order) if let size @ 1.. = units::take_utf32(rest, order, output) => {
                return Ok(size);
            }
            Self::Utf16(order) => first_of_utf16(rest, order)?,
            Self::Utf32(order) => (first_of_utf32(rest, order)?, self.unit_size()),
        };
        output.push(character);
        Ok(size)
    }
}

/// `None` unless the remedy serves for every byte beyond ASCII.
fn mended_ascii(bytes: &[u8], remedy: Remedy) -> Option<TextBuf> {
    use Remedy::{Ignore, Replace, SurrogateEscape};
    if !matches!(remedy, Ignore | Replace | SurrogateEscape) || bytes.is_ascii() {
        return None;
    }
    let faults = bytes.iter().filter(|byte| !byte.is_ascii()).count();
    let mut text = TextBuf::with_capacity(bytes.len() + 2 * faults + 1);
    for &byte in bytes {
        match remedy {
            _ if byte.is_ascii() => text.push(byte),
            Replace => text.push(char::REPLACEMENT_CHARACTER),
            SurrogateEscape => text.push(escaped(byte)),
            _ => {}
        }
    }
    Some(text)
}

fn take_ascii(rest: &[u8], output: &mut TextBuf) -> Result<usize, Fault> {
    let size = rest.find_non_ascii_byte().unwrap_or(rest.len());
    if size == 0 {
        return Err(Fault::invalid(1, BEYOND_ASCII));
    }
    take_utf8(&rest[..size], output)
}

fn take_utf8(rest: &[u8], output: &mut TextBuf) -> Result<usize, Fault> {
    const BAD_CONTINUATION: &str = "invalid continuation byte";

    /// After one fault, the next is often near. A vector of bytes is checked only if it is not.
    const NEAR: usize = 32;

    let plain = rest.iter().take(NEAR).take_while(|byte| byte.is_ascii());
    let plain = plain.count();
    if (1..NEAR.min(rest.len())).contains(&plain) {
        output.push_ascii(rest[..plain].iter().copied());
        return Ok(plain);
    }
    let error = match str::from_utf8(&rest[..rest.len().min(char::MAX_LEN_UTF8)]) {
        Err(error) if error.valid_up_to() == 0 => error,
        _ => {
            let valid = Text::valid_start(rest);
            output.push_text(valid);
            return Ok(valid.len());
        }
    };
    Err(match (error.error_len(), rest) {
        (None, _) => Fault::cut_short(rest.len(), "unexpected end of data"),
        (_, [..0xC2 | 0xF5.., ..]) => Fault::invalid(1, "invalid start byte"),
        // The start of a surrogate, which `surrogatepass` may yet want whole.
        (Some(size), [0xED, 0xA0..=0xBF]) => Fault::cut_short(size, BAD_CONTINUATION),
        (Some(size), _) => Fault::invalid(size, BAD_CONTINUATION),
    })
}

fn first_of_utf16(rest: &[u8], order: ByteOrder) -> Result<(CodePoint, usize), Fault> {
    let mut units = rest.as_chunks().0.iter().map(|&unit| match order {
        ByteOrder::Little => CodePoint::from(u16::from_le_bytes(unit)),
        ByteOrder::Big => CodePoint::from(u16::from_be_bytes(unit)),
    });

    let Some(first) = units.next() else {
        return Err(Fault::cut_short(rest.len(), "truncated data"));
    };
    if !first.is_surrogate() {
        return Ok((first, 2));
    }
    if !first.is_high_surrogate() {
        return Err(Fault::invalid(2, "illegal encoding"));
    }
    let Some(second) = units.next() else {
        return Err(Fault::cut_short(rest.len(), "unexpected end of data"));
    };
    match first.paired_with(second) {
        Some(character) => Ok((character, 4)),
        None => Err(Fault::invalid(2, "illegal UTF-16 surrogate")),
    }
}

fn first_of_utf32(rest: &[u8], order: ByteOrder) -> Result<CodePoint, Fault> {
    let Some(&unit) = rest.first_chunk() else {
        return Err(Fault::cut_short(rest.len(), "truncated data"));
    };
    let number = match order {
        ByteOrder::Little => u32::from_le_bytes(unit),
        ByteOrder::Big => u32::from_be_bytes(unit),
    };
    let reason = match CodePoint::new(number) {
        Some(character) if !character.is_surrogate() => return Ok(character),
        Some(_) => "code point in surrogate code point range(0xd800, 0xe000)",
        None => "code point not in range(0x110000)",
    };
    Err(Fault::invalid(unit.len(), reason))
}
