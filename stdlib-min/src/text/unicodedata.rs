//! `unicodedata`.

use icu_normalizer::properties::{CanonicalCombiningClassMap, CanonicalDecomposition, Decomposed};
use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use icu_properties::props::{
    BidiClass, BidiMirrored, EastAsianWidth, GeneralCategory, NumericType,
};
use icu_properties::{CodePointMapData, CodePointSetData, PropertyNamesShort};
use minipy_vm::builtins::unicode;
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    let (major, minor, patch) = char::UNICODE_VERSION;
    Namespace::new("unicodedata")
        .functions(Characters::NATIVES)
        .value("unidata_version", format!("{major}.{minor}.{patch}"))
}

fn single(text: &str) -> PyResult<char> {
    text.parse().map_err(|_| {
        Exc::TypeError.error(format!(
            "argument must be a unicode character, not a string of length {}",
            text.chars().count()
        ))
    })
}

fn or_default(
    found: Option<impl Into<Value>>,
    default: Option<&Value>,
    complaint: &str,
) -> PyResult {
    found
        .map(Into::into)
        .or_else(|| default.cloned())
        .ok_or_else(|| Exc::ValueError.error(complaint))
}

macro_rules! short_name {
    ($property:ty, $text:expr) => {
        Ok(PropertyNamesShort::<$property>::new()
            .get(CodePointMapData::<$property>::new().get32(code_point(single($text)?))))
    };
}

struct Characters;

#[natives]
impl Characters {
    #[leaf]
    fn category(c: &str) -> PyResult<Option<&'static str>> {
        short_name!(GeneralCategory, c)
    }
    #[leaf]
    fn east_asian_width(c: &str) -> PyResult<Option<&'static str>> {
        short_name!(EastAsianWidth, c)
    }
    fn bidirectional(c: &str) -> PyResult<Option<&'static str>> {
        if Self::category(c)? == Some("Cn") {
            Ok(Some(""))
        } else {
            short_name!(BidiClass, c)
        }
    }
    #[leaf]
    fn combining(c: &str) -> PyResult<u32> {
        Ok(CanonicalCombiningClassMap::new().get_u8(single(c)?).into())
    }
    fn mirrored(c: &str) -> PyResult<u32> {
        Ok(CodePointSetData::new::<BidiMirrored>()
            .contains(single(c)?)
            .into())
    }
    fn name(c: &str, default: Option<&Value>) -> PyResult {
        or_default(
            unicode_names2::name(single(c)?).map(|name| name.to_string()),
            default,
            "no such name",
        )
    }
    fn lookup(name: &str) -> PyResult<char> {
        unicode_names2::character(name)
            .ok_or_else(|| Exc::KeyError.error(format!("undefined character name '{name}'")))
    }
    fn decimal(c: &str, default: Option<&Value>) -> PyResult {
        or_default(unicode::decimal_value(single(c)?), default, "not a decimal")
    }
    fn is_normalized(form: &str, text: &str) -> PyResult<bool> {
        Ok(Self::normalize(form, text)? == text)
    }

    fn digit(c: &str, default: Option<&Value>) -> PyResult {
        let is_digit = matches!(
            unicode::numeric_type(single(c)?),
            NumericType::Digit | NumericType::Decimal
        );
        or_default(
            Self::normalize("NFKC", c)?
                .chars()
                .find_map(unicode::decimal_value)
                .filter(|_| is_digit),
            default,
            "not a digit",
        )
    }

    /// ICU does not keep the tags of the other decompositions.
    fn decomposition(c: &str) -> PyResult<String> {
        match CanonicalDecomposition::new().decompose(single(c)?) {
            Decomposed::Singleton(only) => Ok(format!("{:04X}", u32::from(only))),
            Decomposed::Expansion(first, second) => Ok(format!(
                "{:04X} {:04X}",
                u32::from(first),
                u32::from(second)
            )),
            Decomposed::Default if Self::is_normalized("NFKD", c)? => Ok(String::new()),
            Decomposed::Default => {
                raise!(
                    NotImplementedError,
                    "minipy has only canonical decompositions; use normalize()"
                )
            }
        }
    }

    fn normalize(form: &str, text: &str) -> PyResult<String> {
        Ok(match form {
            "NFC" => ComposingNormalizer::new_nfc().normalize(text),
            "NFKC" => ComposingNormalizer::new_nfkc().normalize(text),
            "NFD" => DecomposingNormalizer::new_nfd().normalize(text),
            "NFKD" => DecomposingNormalizer::new_nfkd().normalize(text),
            _ => raise!(ValueError, "invalid normalization form"),
        }
        .into())
    }
}
