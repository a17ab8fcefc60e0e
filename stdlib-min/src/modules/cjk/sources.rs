//! What each code of an encoding means.
//!
//! The web's encodings are in `encoding_rs`. CPython's follow older or stricter standards, so
//! `differences.txt` amends them. `tools/cjk_differences.py` writes that file, and describes it.

use encoding_rs::{DecoderResult, Encoding};

const DIFFERENCES: &str = include_str!("differences.txt");

/// A code of one byte or two is their number. One of three is that of its last two, less this.
pub const LONG_OFFSET: u16 = 0x8000;
/// The first byte of each code that has three.
pub const LONG_PREFIX: u8 = 0x8F;
const CODE_COUNT: usize = 1 << 16;

/// Nothing is zero, a character is its number, and a pair has a half each.
pub type Meaning = u32;

pub fn pair(first: u32, second: u32) -> Meaning {
    first << 16 | second
}

pub fn push_code(output: &mut Vec<u8>, code: u16) {
    match code {
        ..0x100 => output.push(code as u8),
        LONG_OFFSET.. => output.extend(code.to_be_bytes()),
        _ => {
            output.push(LONG_PREFIX);
            output.extend((code + LONG_OFFSET).to_be_bytes());
        }
    }
}

fn number(hexadecimal: &str) -> u32 {
    u32::from_str_radix(hexadecimal, 16).expect("the file is generated")
}

fn meaning(word: &str) -> Meaning {
    match word.split_once('+') {
        Some((first, second)) => pair(number(first), number(second)),
        None => number(word),
    }
}

/// The meanings that a word lists.
fn run(word: &str) -> impl Iterator<Item = Meaning> {
    let (first, step, count) = match (word.split_once('-'), word.strip_prefix('_')) {
        (Some((first, last)), _) => (number(first), 1, number(last) - number(first) + 1),
        (_, Some(count)) => (0, 0, number(count)),
        _ => (meaning(word), 0, 1),
    };
    (0..count).map(move |place| first + place * step)
}

/// The part of the file that is about one encoding.
#[derive(Clone, Copy)]
pub struct Section(&'static str);

impl Section {
    pub fn named(name: &str) -> Option<Self> {
        let heading = format!("codec {name}\n");
        DIFFERENCES
            .split("\n\n")
            .find_map(|it| it.strip_prefix(&heading))
            .map(Self)
    }

    /// The words that follow a keyword, for each line that has it.
    fn lines(self, keyword: &str) -> impl Iterator<Item = std::str::Split<'static, char>> {
        let lines = self.0.lines().map(|line| line.split(' '));
        lines.filter_map(move |mut words| (words.next() == Some(keyword)).then_some(words))
    }

    /// The bytes that start a code of so many bytes.
    pub fn leads(self, length: u8) -> impl Iterator<Item = usize> {
        let keyword = if length == 2 { "doubles" } else { "triples" };
        self.lines(keyword)
            .flatten()
            .flat_map(run)
            .map(|byte| byte as usize)
    }

    /// Meanings that are not written as the first and shortest code that has them, each with its code or with zero.
    pub fn spellings(self) -> impl Iterator<Item = (Meaning, u16)> {
        let words = self
            .lines("write")
            .flatten()
            .filter_map(|word| word.split_once('='));
        words.map(|(text, code)| (meaning(text), number(code) as u16))
    }

    fn meanings(self) -> Vec<Meaning> {
        let base = self.lines("from").flatten().next();
        let mut meanings = base.and_then(meanings_of).expect("the file is generated");
        for mut words in self.lines("read") {
            let first = words.next().map_or(0, number) as usize;
            for (code, meaning) in (first..).zip(words.flat_map(run)) {
                meanings[code] = meaning;
            }
        }
        meanings
    }
}

fn web_meaning(encoding: &'static Encoding, bytes: &[u8]) -> Meaning {
    let mut units = [0; 8];
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let (result, _, count) = decoder.decode_to_utf16_without_replacement(bytes, &mut units, true);
    let mut characters = char::decode_utf16(units[..count].iter().copied()).flatten();
    match (result, characters.next(), characters.next()) {
        (DecoderResult::InputEmpty, Some(only), None) => only.into(),
        _ => 0,
    }
}

/// By code. The web's encodings are named as in `web:gbk`.
pub fn meanings_of(name: &str) -> Option<Vec<Meaning>> {
    let Some(label) = name.strip_prefix("web:") else {
        return Some(Section::named(name)?.meanings());
    };
    let encoding = Encoding::for_label(label.as_bytes())?;
    let first_multibyte = if encoding == encoding_rs::EUC_JP {
        0x2100
    } else {
        LONG_OFFSET
    };

    let mut meanings = vec![0; CODE_COUNT];
    let mut bytes = Vec::new();
    for code in (0..0x100).chain(first_multibyte..=u16::MAX) {
        bytes.clear();
        push_code(&mut bytes, code);
        meanings[usize::from(code)] = web_meaning(encoding, &bytes);
    }
    Some(meanings)
}
