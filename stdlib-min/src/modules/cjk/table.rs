//! Converting as much as an encoding's table has codes for.

use std::cell::OnceCell;

use minipy_vm::prelude::*;

use super::sources::{LONG_OFFSET, LONG_PREFIX, Meaning, Section, meanings_of, pair, push_code};

/// No table has a character from here on, so a greater meaning is a pair.
const CHARACTER_COUNT: u32 = 0x30000;

/// The code of each meaning, or zero.
struct Codes {
    characters: Vec<u16>,
    /// There are a few dozen at most.
    pairs: Vec<(Meaning, u16)>,
}

impl Codes {
    fn set(&mut self, meaning: Meaning, code: u16) {
        match self.characters.get_mut(meaning as usize) {
            Some(place) => *place = code,
            None => self.pairs.push((meaning, code)),
        }
    }

    fn starts_pair(&self, character: u32) -> bool {
        self.pairs.iter().any(|&(both, _)| both >> 16 == character)
    }

    fn of_pair(&self, first: u32, second: u32) -> Option<u16> {
        let wanted = pair(first, u16::try_from(second).ok()?.into());
        let found = self.pairs.iter().rfind(|&&(both, _)| both == wanted);
        found.map(|&(_, code)| code)
    }
}

pub struct Table {
    section: Option<Section>,
    /// How many bytes a code has, by its first.
    lengths: Box<[u8; 256]>,
    meanings: Vec<Meaning>,
    codes: OnceCell<Codes>,
}

class!(Table, "_cjk.Table", [], natives: &[Table::NATIVES]);

/// What has been converted, the index of what has not, and whether that only lacks what follows.
type Progress<T> = (T, usize, bool);

impl Table {
    fn codes(&self) -> &Codes {
        self.codes.get_or_init(|| {
            let mut codes = Codes {
                characters: vec![0; CHARACTER_COUNT as usize],
                pairs: Vec::new(),
            };
            // The shortest code is preferred, and then the least.
            let in_order = (0..0x100)
                .chain(LONG_OFFSET..=u16::MAX)
                .chain(0x100..LONG_OFFSET);
            for code in in_order.rev() {
                match self.meanings[usize::from(code)] {
                    0 => {}
                    meaning => codes.set(meaning, code),
                }
            }
            for (meaning, code) in self.section.into_iter().flat_map(Section::spellings) {
                codes.set(meaning, code);
            }
            codes
        })
    }

    fn meaning_of(&self, bytes: &[u8]) -> Option<Meaning> {
        let code = match *bytes {
            [0] => return Some(0),
            [only] => only.into(),
            [first, second] => u16::from_be_bytes([first, second]),
            [LONG_PREFIX, first @ 0xA1..=0xFF, second] => {
                u16::from_be_bytes([first, second]) - LONG_OFFSET
            }
            _ => return None,
        };
        Some(self.meanings[usize::from(code)]).filter(|&meaning| meaning != 0)
    }
}

#[natives]
impl Table {
    /// Make the table of one of Python's codecs, or of one of the web's such as 'web:gbk'.
    fn __new__(class: Subclass<Self>, name: &str) -> PyResult<Ref<Self>> {
        let Some(meanings) = meanings_of(name) else {
            raise!(LookupError, "no such codec is supported.");
        };
        let section = Section::named(name);
        let mut lengths = Box::new([1; 256]);
        for length in [2, 3] {
            for lead in section.into_iter().flat_map(|it| it.leads(length)) {
                lengths[lead] = length;
            }
        }
        Ok(class.make(Self {
            section,
            lengths,
            meanings,
            codes: OnceCell::new(),
        }))
    }

    /// Return the meaning of each code, as a number.
    fn meanings(&self) -> Vec<Value> {
        self.meanings
            .iter()
            .map(|&meaning| meaning.into())
            .collect()
    }

    /// Decode from an index. Return the text, where that stopped, and whether a code was cut short.
    fn decode(&self, data: &Bytes, start: i64) -> PyResult<Progress<TextBuf>> {
        let data = &data.0[..];
        let mut output = TextBuf::default();
        let mut at = (start as usize).min(data.len());
        while let Some(&lead) = data.get(at) {
            let Some(bytes) = data[at..].get(..self.lengths[usize::from(lead)].into()) else {
                return Ok((output, at, true));
            };
            let Some(mut meaning) = self.meaning_of(bytes) else {
                break;
            };
            output.try_reserve(8)?;
            if meaning >= CHARACTER_COUNT {
                output.extend(char::from_u32(meaning >> 16));
                meaning &= 0xFFFF;
            }
            output.push(char::from_u32(meaning).expect("the tables have only characters"));
            at += bytes.len();
        }
        Ok((output, at, false))
    }

    /// Encode from an index. Return the bytes, where that stopped, and whether a pair may have been cut short.
    fn encode(&self, text: &Obj<Str>, start: i64, is_final: bool) -> PyResult<Progress<Vec<u8>>> {
        let codes = self.codes();
        let mut output = Vec::new();
        let mut at = (start as usize).min(text.length());
        let (_, rest) = text.as_text().split_at(text.offset(at));
        let mut characters = rest.code_points().map(u32::from).peekable();
        while let Some(character) = characters.next() {
            output.try_reserve(3)?;
            if codes.starts_pair(character) {
                let next = characters.peek();
                if next.is_none() && !is_final {
                    return Ok((output, at, true));
                }
                if let Some(code) = next.and_then(|&next| codes.of_pair(character, next)) {
                    push_code(&mut output, code);
                    characters.next();
                    at += 2;
                    continue;
                }
            }
            match codes.characters.get(character as usize) {
                Some(&code) if code != 0 || character == 0 => push_code(&mut output, code),
                _ => break,
            }
            at += 1;
        }
        Ok((output, at, false))
    }
}
