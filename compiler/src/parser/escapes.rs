//! The values of string and bytes literals that have backslashes in them.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alphabet {
    Text,
    Bytes,
}

#[derive(Default)]
pub(super) struct Unescaped {
    /// Code points, which may be lone surrogates, or else bytes.
    pub points: Vec<u32>,
    /// The offset and the text, without its backslash, of the first escape that deserves a warning.
    pub first_invalid: Option<(usize, String)>,
}

/// The error is a message for a `SyntaxError`.
pub(super) fn unescape(written: &str, alphabet: Alphabet) -> Result<Unescaped, String> {
    let mut result = Unescaped::default();
    let mut rest = written;
    while let Some((plain, escape)) = rest.split_once('\\') {
        result.points.extend(plain.chars().map(u32::from));
        let offset = written.len() - escape.len() - 1;
        let length = match result.add_escape(escape, offset, alphabet) {
            Ok(length) => length,
            Err(_) if alphabet == Alphabet::Bytes => {
                return Err(format!(
                    "(value error) invalid \\x escape at position {offset}"
                ));
            }
            Err((length, problem)) => {
                let first = position(&written[..offset]);
                let last = first + position(&escape[..length]);
                return Err(format!(
                    "(unicode error) 'unicodeescape' codec can't decode bytes in position {first}-{last}: {problem}"
                ));
            }
        };
        rest = &escape[length..];
    }
    result.points.extend(rest.chars().map(u32::from));
    Ok(result)
}

/// CPython counts positions in text where all but ASCII is spelled `\UXXXXXXXX`.
fn position(before: &str) -> usize {
    before
        .chars()
        .map(|c| if c.is_ascii() { 1 } else { "\\UXXXXXXXX".len() })
        .sum()
}

/// How much of the text after the backslash is at fault, and why.
type Problem = (usize, &'static str);

impl Unescaped {
    /// Adds the escape whose backslash was before `text`. Returns how much of `text` it took.
    fn add_escape(
        &mut self,
        text: &str,
        offset: usize,
        alphabet: Alphabet,
    ) -> Result<usize, Problem> {
        let (point, length) = match text.chars().next() {
            Some('\n') => return Ok(1),
            Some(same @ ('\\' | '\'' | '"')) => (same.into(), 1),
            Some('a') => (0x07, 1),
            Some('b') => (0x08, 1),
            Some('t') => (0x09, 1),
            Some('n') => (0x0A, 1),
            Some('v') => (0x0B, 1),
            Some('f') => (0x0C, 1),
            Some('r') => (0x0D, 1),
            Some('0'..='7') => {
                let digits = leading_digits(text, 8, 3);
                let point = u32::from_str_radix(digits, 8).expect("they are octal digits");
                if point > 0xFF {
                    self.first_invalid.get_or_insert((offset, digits.into()));
                }
                (point, digits.len())
            }
            Some('x') => hexadecimal(text, 2, "truncated \\xXX escape")?,
            Some('u') if alphabet == Alphabet::Text => {
                hexadecimal(text, 4, "truncated \\uXXXX escape")?
            }
            Some('U') if alphabet == Alphabet::Text => {
                hexadecimal(text, 8, "truncated \\UXXXXXXXX escape")?
            }
            Some('N') if alphabet == Alphabet::Text => named(text)?,
            other => {
                if let Some(letter) = other.filter(char::is_ascii) {
                    self.first_invalid.get_or_insert((offset, letter.into()));
                }
                ('\\'.into(), 0)
            }
        };
        self.points.push(point);
        Ok(length)
    }
}

fn leading_digits(text: &str, radix: u32, most: usize) -> &str {
    &text[..text
        .chars()
        .take(most)
        .take_while(|c| c.is_digit(radix))
        .count()]
}

fn hexadecimal(text: &str, count: usize, truncated: &'static str) -> Result<(u32, usize), Problem> {
    let digits = leading_digits(&text[1..], 16, count);
    let length = 1 + digits.len();
    match u32::from_str_radix(digits, 16) {
        Ok(point) if point > char::MAX.into() => Err((length, "illegal Unicode character")),
        Ok(point) if digits.len() == count => Ok((point, length)),
        _ => Err((length, truncated)),
    }
}

fn named(text: &str) -> Result<(u32, usize), Problem> {
    const MALFORMED: &str = "malformed \\N character escape";
    let inside = text.strip_prefix("N{").ok_or((1, MALFORMED))?;
    let (name, _) = inside.split_once('}').ok_or((text.len(), MALFORMED))?;
    if name.is_empty() {
        return Err(("N{".len(), MALFORMED));
    }
    let length = name.len() + "N{}".len();
    match character_named(name) {
        Some(character) => Ok((character.into(), length)),
        None => Err((length, "unknown Unicode character name")),
    }
}

/// The character that has this name or alias, in any case.
pub fn character_named(name: &str) -> Option<char> {
    // The crate takes an ideograph's number with leading zeros too.
    const PADDED: &str = "CJK UNIFIED IDEOGRAPH-0";
    let is_padded = name
        .get(..PADDED.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(PADDED));
    unicode_names2::character(name).filter(|_| !is_padded)
}
