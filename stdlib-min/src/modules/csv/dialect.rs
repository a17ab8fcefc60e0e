//! The settings that reading and writing share, and their error.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

derived_class!(pub error_class, "_csv.Error", Exc::Exception.class());

pub fn fail<T>(message: impl Into<Value>) -> PyResult<T> {
    Err(PyErr::of(error_class(), message))
}

/// Which fields are put in quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Minimal,
    All,
    NonNumeric,
    Never,
    Strings,
    NotNull,
}

impl Quoting {
    /// In the order of `csv`'s constants.
    const ALL: [Self; 6] = [
        Self::Minimal,
        Self::All,
        Self::NonNumeric,
        Self::Never,
        Self::Strings,
        Self::NotNull,
    ];

    /// Whether an empty field without quotes stands for `None`.
    pub fn has_null(self) -> bool {
        matches!(self, Self::Strings | Self::NotNull)
    }
}

/// As an argument, it is a `_csv.Dialect`, which has checked its settings.
pub struct Dialect {
    pub delimiter: CodePoint,
    pub quote: Option<CodePoint>,
    pub escape: Option<CodePoint>,
    pub terminator: TextBuf,
    pub doubles_quotes: bool,
    pub skips_space: bool,
    pub is_strict: bool,
    pub quoting: Quoting,
}

impl FromArg<'_> for Dialect {
    fn from_arg(thread: &mut Thread, dialect: &Value, _function: &str) -> PyResult<Self> {
        let mut setting = |name| protocol::get_attr(thread, dialect, name);
        let character = |setting: Value| setting.downcast::<Str>()?.single();

        let number = setting(intern!("quoting"))?.as_i64();
        let Some(&quoting) = number.and_then(|number| Quoting::ALL.get(number as usize)) else {
            raise!(TypeError, "bad \"quoting\" value");
        };
        Ok(Self {
            delimiter: character(setting(intern!("delimiter"))?).unwrap_or(','.into()),
            quote: character(setting(intern!("quotechar"))?),
            escape: character(setting(intern!("escapechar"))?),
            terminator: protocol::plain_str(&setting(intern!("lineterminator"))?),
            doubles_quotes: setting(intern!("doublequote"))?.is(&Value::TRUE),
            skips_space: setting(intern!("skipinitialspace"))?.is(&Value::TRUE),
            is_strict: setting(intern!("strict"))?.is(&Value::TRUE),
            quoting,
        })
    }
}

#[inline]
pub fn is_line_break(character: CodePoint) -> bool {
    character == '\n' || character == '\r'
}
