//! What kind of character something is, and its case.

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup, NumericType};

#[inline]
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

fn is_in(group: GeneralCategoryGroup, c: char) -> bool {
    group.contains(CodePointMapData::<GeneralCategory>::new().get(c))
}

#[inline]
pub fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic() || !c.is_ascii() && is_in(GeneralCategoryGroup::Letter, c)
}

#[inline]
pub fn is_alphanumeric(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || !c.is_ascii() && (is_letter(c) || numeric_type(c) != NumericType::None)
}

#[inline]
pub fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~')
        || !is_in(
            GeneralCategoryGroup::Other.union(GeneralCategoryGroup::Separator),
            c,
        )
}

pub fn is_title(c: char) -> bool {
    !c.is_ascii() && is_in(GeneralCategoryGroup::TitlecaseLetter, c)
}

pub fn is_cased(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase() || is_title(c)
}

pub fn numeric_type(c: char) -> NumericType {
    CodePointMapData::<NumericType>::new().get(c)
}

#[inline]
pub fn is_decimal(c: char) -> bool {
    c.is_ascii_digit() || !c.is_ascii() && numeric_type(c) == NumericType::Decimal
}

/// Unicode keeps each script's digits together, from zero to nine.
pub fn decimal_value(c: char) -> Option<u32> {
    let run = (0..=u32::from(c))
        .rev()
        .take_while(|&point| char::from_u32(point).is_some_and(is_decimal))
        .count() as u32;
    Some(run.checked_sub(1)? % 10)
}

/// A number's text without the space around it, and with ASCII digits.
pub(crate) fn plain_numeral(text: &str) -> std::borrow::Cow<'_, str> {
    let text = text.trim_matches(is_space);
    if text.is_ascii() {
        text.into()
    } else {
        text.chars()
            .map(|c| {
                decimal_value(c)
                    .and_then(|digit| char::from_digit(digit, 10))
                    .unwrap_or(c)
            })
            .collect()
    }
}

pub(super) fn push_title(text: &mut String, c: char) {
    let mut upper = c.to_uppercase();
    match icu_casemap::CaseMapper::new().simple_titlecase(c) {
        title if title != c || upper.len() == 1 || is_title(c) => text.push(title),
        _ => text.extend(
            upper
                .next()
                .into_iter()
                .chain(upper.flat_map(char::to_lowercase)),
        ),
    }
}
