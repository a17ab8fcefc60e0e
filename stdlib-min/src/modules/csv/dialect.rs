//! The settings that reading and writing share, and their error.

use minipy_vm::prelude::*;

use super::registry::Registry;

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
    /// In the order of their numbers.
    pub const ALL: [(&str, Self); 6] = [
        ("QUOTE_MINIMAL", Self::Minimal),
        ("QUOTE_ALL", Self::All),
        ("QUOTE_NONNUMERIC", Self::NonNumeric),
        ("QUOTE_NONE", Self::Never),
        ("QUOTE_STRINGS", Self::Strings),
        ("QUOTE_NOTNULL", Self::NotNull),
    ];

    /// Whether an empty field without quotes stands for `None`.
    pub fn has_null(self) -> bool {
        matches!(self, Self::Strings | Self::NotNull)
    }
}

/// The settings of a format, which have been checked and cannot change.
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

class!(Dialect, "_csv.Dialect", [], natives: &[Dialect::NATIVES], subclassable: true);

/// The parameters of the constructor.
const OPTIONS: [&str; 9] = [
    "dialect",
    "delimiter",
    "doublequote",
    "escapechar",
    "lineterminator",
    "quotechar",
    "quoting",
    "skipinitialspace",
    "strict",
];

/// `or_none` is what the message adds if `None` would also have done.
fn character(name: &str, given: &Value, or_none: &str) -> PyResult<CodePoint> {
    let found = match given.downcast::<Str>() {
        Some(text) if let Some(only) = text.single() => return Ok(only),
        Some(text) => format!("a string of length {}", text.length()),
        None => given.type_name(),
    };
    raise!(
        TypeError,
        "\"{name}\" must be a unicode character{or_none}, not {found}"
    )
}

fn optional_character(name: &str, given: &Value) -> PyResult<Option<CodePoint>> {
    given
        .given()
        .map(|it| character(name, it, " or None"))
        .transpose()
}

fn quoting_of(thread: &mut Thread, given: &Value) -> PyResult<Quoting> {
    if !given.class().is(Int::class()) {
        raise!(TypeError, "\"quoting\" must be an integer");
    }
    match Quoting::ALL.get(protocol::index(thread, given)? as usize) {
        Some(&(_, quoting)) => Ok(quoting),
        None => raise!(TypeError, "bad \"quoting\" value"),
    }
}

impl Dialect {
    /// The dialect that a function's arguments ask for.
    pub fn chosen(
        thread: &mut Thread,
        base: Option<&Value>,
        options: Keywords,
    ) -> PyResult<Ref<Self>> {
        let base = base.map_or(&[][..], std::slice::from_ref);
        Args::rejoin(base, options, |args| {
            Self::of_arguments(thread, Self::class(), args)
        })
    }

    fn of_arguments(thread: &mut Thread, class: &Obj<Class>, args: Args) -> PyResult<Ref<Self>> {
        let [base, given @ ..] = args.optional("this function", OPTIONS)?;
        let base = match base {
            Some(name) if name.is_a::<Str>() => Some(Registry::get_dialect(thread, name)?),
            other => other.cloned(),
        };
        if given.iter().all(Option::is_none)
            && let Some(same) = base.as_ref().and_then(Value::to_ref)
        {
            return Ok(same);
        }

        let mut settings = given.map(Option::<&Value>::cloned);
        for (setting, name) in settings.iter_mut().zip(&OPTIONS[1..]) {
            if let (None, Some(base)) = (&setting, &base) {
                *setting = protocol::find_attr(thread, base, Str::intern(name))?;
            }
        }
        let dialect = Self::of_settings(thread, settings)?;
        dialect.check_clashes()?;
        Ok(Ref::of_class(class, dialect))
    }

    fn of_settings(thread: &mut Thread, settings: [Option<Value>; 8]) -> PyResult<Self> {
        let [
            delimiter,
            doubles,
            escape,
            terminator,
            quote,
            quoting,
            skips,
            strict,
        ] = settings;
        let mut truth = |given: Option<Value>, usual| {
            given.map_or(Ok(usual), |it| protocol::truth(thread, &it))
        };
        let mut dialect = Self {
            delimiter: delimiter.map_or(Ok(','.into()), |it| character("delimiter", &it, ""))?,
            doubles_quotes: truth(doubles, true)?,
            escape: optional_character("escapechar", &escape.unwrap_or_default())?,
            terminator: match terminator {
                None => "\r\n".into(),
                Some(ref given) if let Some(text) = given.downcast::<Str>() => text.into(),
                Some(other) => {
                    let found = other.type_name();
                    raise!(
                        TypeError,
                        "\"lineterminator\" must be a string, not {found}"
                    )
                }
            },
            quote: quote.map_or(Ok(Some('"'.into())), |it| {
                optional_character("quotechar", &it)
            })?,
            skips_space: truth(skips, false)?,
            is_strict: truth(strict, false)?,
            quoting: Quoting::Minimal,
        };
        dialect.quoting = match quoting {
            Some(given) => quoting_of(thread, &given)?,
            None if dialect.quote.is_none() => Quoting::Never,
            None => Quoting::Minimal,
        };
        if dialect.quote.is_none() && dialect.quoting != Quoting::Never {
            raise!(TypeError, "quotechar must be set if quoting enabled");
        }
        Ok(dialect)
    }

    /// No character may have two meanings.
    fn check_clashes(&self) -> PyResult<()> {
        let meanings = [
            ("delimiter", Some(self.delimiter)),
            ("escapechar", self.escape),
            ("quotechar", self.quote),
        ];
        for (index, &(name, meant)) in meanings.iter().enumerate() {
            let Some(character) = meant else {
                continue;
            };
            let is_skipped = character == ' ' && name != "delimiter" && self.skips_space;
            if is_line_break(character) || is_skipped {
                raise!(ValueError, "bad {name} value");
            }
            if self.terminator.contains(character) {
                raise!(ValueError, "bad {name} or lineterminator value");
            }
            if let Some((earlier, _)) = meanings[..index].iter().find(|(_, other)| *other == meant)
            {
                raise!(ValueError, "bad {earlier} or {name} value");
            }
        }
        Ok(())
    }
}

#[natives]
impl Dialect {
    /// Make a dialect from another, or from the name of one, with some settings changed.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        Args::rejoin(args, keywords, |args| {
            Self::of_arguments(thread, class.0, args)
        })
    }

    /// Refuse to be pickled.
    fn __reduce__(this: &Value, _args: &[Value]) -> PyResult<()> {
        raise!(
            TypeError,
            "cannot pickle '{}' instances",
            this.class().name()
        )
    }

    /// Refuse to be pickled.
    fn __reduce_ex__(this: &Value, args: &[Value]) -> PyResult<()> {
        Self::__reduce__(this, args)
    }

    #[getter]
    fn delimiter(&self) -> CodePoint {
        self.delimiter
    }

    #[getter]
    fn doublequote(&self) -> bool {
        self.doubles_quotes
    }

    #[getter]
    fn escapechar(&self) -> Option<CodePoint> {
        self.escape
    }

    #[getter]
    fn lineterminator(&self) -> &Text {
        &self.terminator
    }

    #[getter]
    fn quotechar(&self) -> Option<CodePoint> {
        self.quote
    }

    #[getter]
    fn quoting(&self) -> usize {
        self.quoting as usize
    }

    #[getter]
    fn skipinitialspace(&self) -> bool {
        self.skips_space
    }

    #[getter]
    fn strict(&self) -> bool {
        self.is_strict
    }
}

#[inline]
pub fn is_line_break(character: CodePoint) -> bool {
    character == '\n' || character == '\r'
}
