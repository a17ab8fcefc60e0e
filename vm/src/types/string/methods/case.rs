//! Changing and testing the case of a whole string.

use crate::prelude::*;
use crate::unicode::{self, Case};

/// `choose` is given each character and the one before it. `None` leaves it as it is.
#[inline(always)]
pub fn recase(
    text: &Str,
    choose: impl Fn(CodePoint, Option<CodePoint>) -> Option<Case>,
) -> PyResult {
    crate::heap::ensure_room(text.len())?;
    let mut previous = None;
    if text.is_narrow() {
        return Ok(Str::of_ascii(text.bytes().map(|byte| {
            let case = choose(byte.into(), previous);
            previous = Some(byte.into());
            case.map_or(byte, |case| case.of_ascii(byte))
        })));
    }

    let mut changed = TextBuf::with_capacity(text.len());
    let mut offset = 0;
    for character in text.code_points() {
        let end = offset + character.size();
        match choose(character, previous) {
            None => changed.push(character),
            Some(Case::Lower) if character == 'Σ' && ends_word(&text[..offset], &text[end..]) => {
                changed.push('ς');
            }
            Some(case) => case.push(&mut changed, character),
        }
        previous = Some(character);
        offset = end;
    }
    Ok(changed.into())
}

/// Unicode's condition `Final_Sigma`, for a letter between these two.
fn ends_word(before: &Text, after: &Text) -> bool {
    fn leads_to_cased(mut characters: impl Iterator<Item = CodePoint>) -> bool {
        let nearest = characters.find(|&character| !unicode::is_case_ignorable(character));
        nearest.is_some_and(unicode::is_cased)
    }

    leads_to_cased(before.code_points().rev()) && !leads_to_cased(after.code_points())
}

/// Whether there are cased characters, and all of them pass the test.
#[inline(always)]
pub fn all_cased_are(text: &Text, test: impl Fn(CodePoint) -> bool) -> bool {
    let mut cased = text.code_points().filter(|&it| unicode::is_cased(it));
    cased.next().is_some_and(&test) && cased.all(&test)
}

pub fn is_titled(text: &Text) -> bool {
    let mut has_cased = false;
    let mut follows_cased = false;
    for character in text.code_points() {
        let is_cased = unicode::is_cased(character);
        if is_cased && unicode::is_upper_or_title(character) == follows_cased {
            return false;
        }
        has_cased |= is_cased;
        follows_cased = is_cased;
    }
    has_cased
}
