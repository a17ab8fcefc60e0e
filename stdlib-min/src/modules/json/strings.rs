//! JSON's strings, and their escapes.

use minipy_vm::prelude::*;

/// Which characters are written as escapes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escaping {
    Needed,
    AllButAscii,
}

/// Each letter that may follow a backslash, and what the two stand for.
const SHORT_ESCAPES: [(u8, u8); 8] = [
    (b'"', b'"'),
    (b'\\', b'\\'),
    (b'n', b'\n'),
    (b't', b'\t'),
    (b'r', b'\r'),
    (b'b', b'\x08'),
    (b'f', b'\x0c'),
    (b'/', b'/'),
];

/// The size of `\uXXXX`.
const UNIT_ESCAPE_SIZE: usize = 6;

/// How many of the first bytes stand for themselves in a string. Eight are tested at once.
#[inline(always)]
pub fn plain_size(bytes: &[u8], escaping: Escaping) -> usize {
    const ONES: u64 = u64::MAX / 0xFF;
    const TOP_BITS: u64 = ONES << 7;

    let (words, rest) = bytes.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        // These set the top bit of each byte that fits. A borrow or a carry can mark a byte wrongly
        // only after one that is rightly marked.
        let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let beyond_ascii = match escaping {
            Escaping::Needed => 0,
            Escaping::AllButAscii => word | word.wrapping_add(ONES),
        };
        let marks = (below(word, b' ') | equal(b'"') | equal(b'\\') | beyond_ascii) & TOP_BITS;
        if marks != 0 {
            return 8 * index + marks.trailing_zeros() as usize / 8;
        }
    }

    let is_plain = |&&byte: &&u8| match byte {
        ..b' ' | b'"' | b'\\' => false,
        b' '..=b'~' => true,
        _ => escaping == Escaping::Needed,
    };
    8 * words.len() + rest.iter().take_while(is_plain).count()
}

pub fn quoted(text: &Text, escaping: Escaping) -> TextBuf {
    let mut output = TextBuf::with_capacity(text.len() + 2);
    push_quoted(&mut output, text, escaping);
    output
}

#[inline]
pub fn push_quoted(output: &mut TextBuf, mut rest: &Text, escaping: Escaping) {
    output.push('"');
    while let size = plain_size(rest.as_bytes(), escaping)
        && let Some((special, special_size)) = CodePoint::first_in(&rest.as_bytes()[size..])
    {
        output.push_text(&rest[..size]);
        push_escape(output, special);
        rest = &rest[size + special_size..];
    }
    output.push_text(rest);
    output.push('"');
}

fn push_escape(output: &mut TextBuf, character: CodePoint) {
    let is_for_it = |&(_, meaning): &(u8, u8)| character == CodePoint::from(meaning);
    if let Some((letter, _)) = SHORT_ESCAPES.into_iter().find(is_for_it) {
        output.extend([b'\\', letter]);
        return;
    }
    for unit in character.utf16_units() {
        output.push_text("\\u");
        let digit = |shift: u16| b"0123456789abcdef"[usize::from(unit >> shift & 0xF)];
        output.extend([12, 8, 4, 0].map(digit));
    }
}

/// What a backslash and this letter stand for.
pub fn short_escape(letter: u8) -> Option<u8> {
    let (_, meaning) = SHORT_ESCAPES
        .into_iter()
        .find(|&(known, _)| known == letter)?;
    Some(meaning)
}

/// The character of a `\uXXXX` at the start of the bytes, or of two that are a pair, and their size.
pub fn unit_escape(bytes: &[u8]) -> Option<(CodePoint, usize)> {
    let first = escaped_unit(bytes)?;
    if first.is_high_surrogate()
        && let Some(second) = escaped_unit(&bytes[UNIT_ESCAPE_SIZE..])
        && let Some(character) = first.paired_with(second)
    {
        return Some((character, 2 * UNIT_ESCAPE_SIZE));
    }
    Some((first, UNIT_ESCAPE_SIZE))
}

fn escaped_unit(bytes: &[u8]) -> Option<CodePoint> {
    let mut unit = 0;
    for &digit in bytes.get(..UNIT_ESCAPE_SIZE)?.strip_prefix(b"\\u")? {
        unit = unit << 4 | char::from(digit).to_digit(16)?;
    }
    CodePoint::new(unit)
}
