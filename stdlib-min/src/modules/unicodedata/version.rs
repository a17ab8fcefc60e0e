//! What one version of Unicode says about characters.

use minipy_compiler::character_named;
use minipy_vm::prelude::*;
use unicode_normalization::char::decompose_canonical;
use unicode_normalization::{self as normalization, IsNormalized, UnicodeNormalization};

use super::record::{Decomposition, Record};
use super::tables;

const UNASSIGNED: &str = "Cn";
const HANGUL_SYLLABLES: std::ops::RangeInclusive<char> = '\u{AC00}'..='\u{D7A3}';
const IDEOGRAPHS: std::ops::RangeInclusive<char> = '\u{4E00}'..='\u{9FFF}';
const FIRST_MARK: char = '\u{300}';

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    Current,
    /// Version 3.2, to which international domain names are tied.
    Old,
}

#[derive(Clone, Copy)]
pub enum Form {
    Composed,
    CompatibleComposed,
    Decomposed,
    CompatibleDecomposed,
}

impl Form {
    pub fn named(name: &Text) -> PyResult<Self> {
        match name.as_bytes() {
            b"NFC" => Ok(Self::Composed),
            b"NFKC" => Ok(Self::CompatibleComposed),
            b"NFD" => Ok(Self::Decomposed),
            b"NFKD" => Ok(Self::CompatibleDecomposed),
            _ => raise!(ValueError, "invalid normalization form"),
        }
    }

    /// Unicode's quick check, which is fastest for ASCII. So that stands in for what is as harmless.
    fn is_surely_met(self, text: &str) -> bool {
        let harmless_below = match self {
            Self::Composed => FIRST_MARK,
            _ => '\u{80}',
        };
        let characters = text.chars().map(|character| {
            let is_harmless = character < harmless_below || IDEOGRAPHS.contains(&character);
            if is_harmless { ' ' } else { character }
        });
        let answer = match self {
            Self::Composed => normalization::is_nfc_quick(characters),
            Self::CompatibleComposed => normalization::is_nfkc_quick(characters),
            Self::Decomposed => normalization::is_nfd_quick(characters),
            Self::CompatibleDecomposed => normalization::is_nfkd_quick(characters),
        };
        answer == IsNormalized::Yes
    }

    fn composes(self) -> bool {
        matches!(self, Self::Composed | Self::CompatibleComposed)
    }

    fn apply(self, characters: impl Iterator<Item = char>, output: &mut TextBuf) {
        match self {
            Self::Composed => output.extend(characters.nfc()),
            Self::CompatibleComposed => output.extend(characters.nfkc()),
            Self::Decomposed => output.extend(characters.nfd()),
            Self::CompatibleDecomposed => output.extend(characters.nfkd()),
        }
    }
}

fn label(index: u8) -> &'static str {
    tables::LABELS[usize::from(index)]
}

impl Version {
    pub fn record(self, character: CodePoint) -> &'static Record {
        let number = match self {
            Self::Current => tables::CURRENT.get(character),
            Self::Old => tables::VERSION_3_2.get(character),
        };
        &tables::RECORDS[number]
    }

    /// `None` for a surrogate, and for a character that this version does not have.
    fn assigned(self, character: CodePoint) -> Option<char> {
        let is_assigned = label(self.record(character).category) != UNASSIGNED;
        character.to_char().filter(|_| is_assigned)
    }

    pub fn name(self, character: CodePoint) -> Option<String> {
        Some(unicode_names2::name(self.assigned(character)?)?.to_string())
    }

    /// Only the current version has aliases, and names for sequences.
    pub fn look_up(self, name: &str) -> Option<TextBuf> {
        let Some(character) = character_named(name) else {
            return named_sequence(name).filter(|_| self == Self::Current);
        };
        let is_proper = || {
            let proper = Self::Current.name(character.into());
            proper.is_some_and(|proper| proper.eq_ignore_ascii_case(name))
        };
        (self == Self::Current || is_proper()).then(|| TextBuf::from_iter([character]))
    }

    /// As in `<compat> 0020 0308`.
    pub fn decomposition(self, character: CodePoint) -> String {
        let Some(character) = self.assigned(character) else {
            return String::new();
        };
        let spell = |part: u32| format!("{part:04X}");

        let mut words = Vec::new();
        if HANGUL_SYLLABLES.contains(&character) {
            decompose_canonical(character, |part| words.push(spell(part.into())));
        } else if let Some(entry) = decomposition_of(character) {
            let tag = tables::TAGS[usize::from(entry.tag)];
            if !tag.is_empty() {
                words.push(tag.into());
            }
            let parts = &tables::PARTS[entry.start.into()..][..entry.length.into()];
            words.extend(parts.iter().copied().map(spell));
        }
        words.join(" ")
    }

    /// Text for which this is false may be normalized all the same.
    pub fn is_surely_normalized(self, form: Form, text: &Str) -> bool {
        let is_met = |text| self == Self::Current && form.is_surely_met(text);
        text.is_narrow() || text.to_str().is_some_and(is_met)
    }

    /// No ASCII character changes, or combines with what is before it. So each run of others is
    /// normalized by itself, together with the one character that it may combine with.
    pub fn normalize(self, form: Form, text: &Text) -> TextBuf {
        let mut output = TextBuf::with_capacity(text.len());
        let mut rest = text;
        while let Some(first) = rest.bytes().position(|byte| !byte.is_ascii()) {
            let length = rest.bytes().skip(first).take_while(|byte| !byte.is_ascii());
            let (head, tail) = rest.split_at(first + length.count());
            let (plain, run) = head.split_at(first - usize::from(first > 0 && form.composes()));
            output.push_text(plain);
            self.normalize_run(form, run, &mut output);
            rest = tail;
        }
        output.push_text(rest);
        output
    }

    /// Unicode promises that text keeps its normal form in all later versions. So the crate may have
    /// any later one, as long as it is given no character that this version lacks.
    fn normalize_run(self, form: Form, text: &Text, output: &mut TextBuf) {
        let mut characters = text.code_points().peekable();
        while characters.peek().is_some() {
            let known = std::iter::from_fn(|| {
                let character = self.normalizable(*characters.peek()?)?;
                characters.next();
                Some(self.uncorrected(character))
            });
            form.apply(known, output);
            output.extend(characters.next());
        }
    }

    /// As in CPython, version 3.2 reorders and composes later characters, but does not decompose them.
    fn normalizable(self, character: CodePoint) -> Option<char> {
        self.assigned(character).or_else(|| {
            let later = Self::Current.assigned(character)?;
            decomposition_of(later).is_none().then_some(later)
        })
    }

    /// The few exceptions to that promise are corrections that came after version 3.2.
    fn uncorrected(self, character: char) -> char {
        let mistakes: &[_] = match self {
            Self::Current => &[],
            Self::Old => &tables::UNCORRECTED,
        };
        let mistake = mistakes.iter().find(|(original, _)| *original == character);
        mistake.map_or(character, |&(_, decomposed)| decomposed)
    }
}

fn decomposition_of(character: char) -> Option<&'static Decomposition> {
    let found = tables::DECOMPOSITIONS.binary_search_by_key(&character.into(), |it| it.character);
    Some(&tables::DECOMPOSITIONS[found.ok()?])
}

fn named_sequence(name: &str) -> Option<TextBuf> {
    let mut entries = tables::NAMED_SEQUENCES
        .lines()
        .filter_map(|line| line.split_once(';'));
    let (_, sequence) = entries.find(|(known, _)| known.eq_ignore_ascii_case(name))?;
    Some(sequence.into())
}
