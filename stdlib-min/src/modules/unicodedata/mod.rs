//! `unicodedata`.

mod record;
#[rustfmt::skip]
mod tables;
mod version;

use minipy_vm::prelude::*;
use minipy_vm::{FromArg, unicode};
use version::{Form, Version};

/// No name is longer.
const MAX_NAME_SIZE: usize = 256;

pub fn module() -> Namespace {
    // The module's functions are the methods of the current database, as in `random`.
    let current = Value::from(Database::new(Version::Current));
    let mut namespace = Namespace::new("unicodedata");
    for def in Database::NATIVES {
        if def.role == minipy_vm::Role::Plain {
            let function = Native::function(def, "unicodedata");
            namespace = namespace.value(def.name, Method::bind(function.into(), current.clone()));
        }
    }
    namespace
        .value("unidata_version", unicode::VERSION)
        .value("ucd_3_2_0", Database::new(Version::Old))
        .classes([Database::class()])
}

/// An argument that is a string of one character.
struct Character(CodePoint);

impl FromArg<'_> for Character {
    #[inline]
    fn from_arg(_: &mut Thread, value: &Value, function: &str) -> PyResult<Self> {
        const COMPLAINT: &str = "must be a unicode character";

        let takes_default = matches!(function, "name" | "decimal" | "digit" | "numeric");
        let argument = if takes_default {
            "argument 1"
        } else {
            "argument"
        };
        let Some(text) = value.downcast::<Str>() else {
            let found = value.type_name();
            raise!(
                TypeError,
                "{function}() {argument} {COMPLAINT}, not {found}"
            );
        };
        match text.single() {
            Some(character) => Ok(Self(character)),
            None => raise!(
                TypeError,
                "{function}(): {argument} {COMPLAINT}, not a string of length {}",
                text.length()
            ),
        }
    }
}

fn or_default(
    found: Option<impl Into<Value>>,
    default: Option<&Value>,
    complaint: &str,
) -> PyResult {
    match (found, default) {
        (Some(found), _) => Ok(found.into()),
        (None, Some(default)) => Ok(default.clone()),
        (None, None) => Err(Exc::ValueError.error(complaint)),
    }
}

struct Database {
    version: Version,
    /// The strings of `tables::LABELS`.
    labels: Ref<Tuple>,
}

class!(Database, "unicodedata.UCD", [labels], natives: &[Database::NATIVES]);

impl Database {
    fn new(version: Version) -> Ref<Self> {
        let labels = Tuple::new(tables::LABELS.map(Value::from));
        Ref::new(Self { version, labels })
    }

    fn label(&self, index: u8) -> Value {
        self.labels.items()[usize::from(index)].clone()
    }
}

#[natives]
impl Database {
    /// The version of Unicode that this describes.
    #[getter]
    fn unidata_version(&self) -> &'static str {
        match self.version {
            Version::Current => unicode::VERSION,
            Version::Old => "3.2.0",
        }
    }

    /// Return the general category of a character, such as 'Lu'.
    #[leaf]
    fn category(&self, chr: Character) -> Value {
        self.label(self.version.record(chr.0).category)
    }

    /// Return the class of a character in bidirectional text, or '' if it has none.
    #[leaf]
    fn bidirectional(&self, chr: Character) -> Value {
        self.label(self.version.record(chr.0).bidirectional)
    }

    /// Return how wide a character is in East Asian text, such as 'W'.
    #[leaf]
    fn east_asian_width(&self, chr: Character) -> Value {
        self.label(self.version.record(chr.0).east_asian_width)
    }

    /// Return the canonical combining class of a character, which is 0 for most.
    #[leaf]
    fn combining(&self, chr: Character) -> u32 {
        self.version.record(chr.0).combining.into()
    }

    /// Return 1 if a character is mirrored in text that runs from right to left, and otherwise 0.
    #[leaf]
    fn mirrored(&self, chr: Character) -> u32 {
        self.version.record(chr.0).is_mirrored.into()
    }

    /// Return the value of a decimal digit. For another character, return default or raise ValueError.
    fn decimal(&self, chr: Character, default: Option<&Value>) -> PyResult {
        let value = self.version.record(chr.0).decimal;
        or_default(value.map(u32::from), default, "not a decimal")
    }

    /// Return the value of any digit. For another character, return default or raise ValueError.
    fn digit(&self, chr: Character, default: Option<&Value>) -> PyResult {
        let value = unicode::digit_value(chr.0);
        or_default(value.map(u32::from), default, "not a digit")
    }

    /// Return a character's value as a float. If it has none, return default or raise ValueError.
    fn numeric(&self, chr: Character, default: Option<&Value>) -> PyResult {
        let value = self.version.record(chr.0).numeric;
        or_default(value, default, "not a numeric character")
    }

    /// Return a character's name. If it has none, return default or raise ValueError.
    fn name(&self, chr: Character, default: Option<&Value>) -> PyResult {
        or_default(self.version.name(chr.0), default, "no such name")
    }

    /// Return the character or the sequence that has this name, or raise KeyError.
    fn lookup(&self, name: &str) -> PyResult<TextBuf> {
        if name.len() > MAX_NAME_SIZE {
            raise!(KeyError, "name too long");
        }
        match self.version.look_up(name) {
            Some(found) => Ok(found),
            None => raise!(KeyError, "undefined character name '{name}'"),
        }
    }

    /// Return the code points that a character decomposes into, or '' if it does not.
    fn decomposition(&self, chr: Character) -> String {
        self.version.decomposition(chr.0)
    }

    /// Return a string in the normal form 'NFC', 'NFKC', 'NFD' or 'NFKD'.
    fn normalize(&self, form: &Text, unistr: &Obj<Str>) -> PyResult<Ref<Str>> {
        if unistr.is_empty() {
            return Ok(Str::new(""));
        }
        let form = Form::named(form)?;
        if !self.version.is_surely_normalized(form, unistr) {
            return Ok(Str::new(self.version.normalize(form, unistr)));
        }
        Ok(match unistr.view().exact::<Str>() {
            Some(exact) => exact.to_ref(),
            None => Str::new(unistr),
        })
    }

    /// Return whether a string is in the normal form 'NFC', 'NFKC', 'NFD' or 'NFKD'.
    fn is_normalized(&self, form: &Text, unistr: &Obj<Str>) -> PyResult<bool> {
        Ok(self.normalize(form, unistr)?.equals(unistr))
    }
}
