//! `_locale`: the conventions of the user's language and country.

use std::ffi::CString;
use std::sync::Once;

use minipy_vm::format::{NUMERIC_LOCALE, NumericLocale};
use minipy_vm::prelude::*;

use crate::support::c_types::CText;
use crate::support::constants::constants;
use crate::support::path::{self, Encoded};
use crate::syscall::locale::{self, Convention, WideString};

derived_class!(error_class, "locale.Error", Exc::Exception.class());

pub fn module() -> Namespace {
    static STARTED: Once = Once::new();
    STARTED.call_once(locale::adopt_users_encoding);

    Namespace::new("_locale")
        .functions(Locale::NATIVES)
        .classes([error_class()])
        .values(
            constants! { LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME },
        )
        .values(items())
        .value("CHAR_MAX", i32::from(i8::MAX))
}

/// What `nl_langinfo` can be asked.
fn items() -> impl Iterator<Item = (&'static str, i64)> {
    constants! {
        ABDAY_1 ABDAY_2 ABDAY_3 ABDAY_4 ABDAY_5 ABDAY_6 ABDAY_7 DAY_1 DAY_2 DAY_3 DAY_4 DAY_5 DAY_6 DAY_7
        ABMON_1 ABMON_2 ABMON_3 ABMON_4 ABMON_5 ABMON_6 ABMON_7 ABMON_8 ABMON_9 ABMON_10 ABMON_11 ABMON_12
        MON_1 MON_2 MON_3 MON_4 MON_5 MON_6 MON_7 MON_8 MON_9 MON_10 MON_11 MON_12
        ALT_DIGITS AM_STR CODESET CRNCYSTR D_FMT D_T_FMT ERA ERA_D_FMT ERA_D_T_FMT ERA_T_FMT NOEXPR PM_STR
        RADIXCHAR THOUSEP T_FMT T_FMT_AMPM YESEXPR _DATE_FMT = 0x2006c
    }
}

fn from_wide(wide: Vec<i32>) -> PyResult<TextBuf> {
    let to_point = |number: i32| CodePoint::new(number.cast_unsigned());
    let text: Option<TextBuf> = wide.into_iter().map(to_point).collect();
    text.ok_or_else(|| Exc::ValueError.error("character is not in range [U+0000; U+10ffff]"))
}

fn to_wide(text: &Text) -> PyResult<WideString> {
    WideString::new(text.code_points().map(u32::from))
        .ok_or_else(|| Exc::ValueError.error("embedded null character"))
}

/// A category may have another encoding than `LC_CTYPE`, and is most likely to have UTF-8.
fn decode(thread: &Thread, bytes: &[u8]) -> Value {
    if str::from_utf8(bytes).is_err()
        && let Ok(string) = CString::new(bytes)
        && let Some(Ok(text)) = locale::decode(thread, &string).map(from_wide)
    {
        return text.into();
    }
    path::decode(bytes)
}

/// Has the format code `n` follow the locale.
fn publish_numeric_conventions(thread: &Thread) {
    let mut numeric = NumericLocale::default();
    for (name, convention) in locale::conventions(thread) {
        let text = |bytes: &[u8]| protocol::plain_str(&decode(thread, bytes));
        match (name, convention) {
            ("decimal_point", Convention::Text(bytes)) => numeric.point = text(&bytes),
            ("thousands_sep", Convention::Text(bytes)) => numeric.separator = text(&bytes),
            ("grouping", Convention::Grouping(sizes)) => numeric.group_sizes = sizes,
            _ => {}
        }
    }
    NUMERIC_LOCALE.replace(Some(numeric));
}

/// A list that ends with 0 repeats its last size, and one that ends with `CHAR_MAX` does not.
fn grouping_value(sizes: &[u8]) -> Value {
    let mut sizes: Vec<i32> = sizes.iter().map(|size| size.cast_signed().into()).collect();
    if sizes.last().is_some_and(|&last| last != i8::MAX.into()) {
        sizes.push(0);
    }
    Vec::from_iter(sizes.into_iter().map(Value::from)).into()
}

struct Locale;

#[natives]
impl Locale {
    /// Set the locale of a category if one is given, and return its name.
    fn setlocale(thread: &Thread, category: i32, locale: Maybe<CText>) -> PyResult {
        let Some(name) = locale::set(thread, category, locale.as_deref()) else {
            let message = match locale {
                Some(_) => "unsupported locale setting",
                None => "locale query failed",
            };
            return Err(PyErr::of(error_class(), message));
        };
        if locale.is_some() {
            publish_numeric_conventions(thread);
        }
        Ok(path::decode(&name))
    }

    /// Return how the locale writes numbers and money.
    fn localeconv(thread: &Thread) -> Ref<Dict> {
        let describe = |(name, convention): (&str, Convention)| {
            let value = match convention {
                Convention::Text(bytes) => decode(thread, &bytes),
                Convention::Grouping(sizes) => grouping_value(&sizes),
                Convention::Number(number) => i32::from(number).into(),
            };
            (name.into(), value)
        };
        Dict::of_constants(Vec::from_iter(
            locale::conventions(thread).into_iter().map(describe),
        ))
    }

    /// Return one of the locale's names or formats.
    fn nl_langinfo(thread: &Thread, key: i32) -> PyResult {
        if !items().any(|(_, known)| known == key.into()) {
            raise!(ValueError, "unsupported langinfo constant");
        }
        Ok(decode(thread, &locale::information(thread, key)))
    }

    /// Return the name of the locale's encoding.
    fn getencoding(thread: &Thread) -> Value {
        path::decode(&locale::information(thread, libc::CODESET))
    }

    /// Return a negative number, zero or a positive one, as the locale orders the two strings.
    fn strcoll(thread: &Thread, os1: &Text, os2: &Text) -> PyResult<i32> {
        Ok(to_wide(os1)?.collate(thread, &to_wide(os2)?) as i32)
    }

    /// Return a key that sorts the string as the locale does.
    fn strxfrm(thread: &Thread, string: &Text) -> PyResult<TextBuf> {
        from_wide(to_wide(string)?.sort_key(thread))
    }

    /// Return the C library's translation of a message.
    fn gettext(thread: &mut Thread, msg: CText) -> PyResult {
        Self::dgettext(thread, &Value::NONE, msg)
    }

    /// Return the C library's translation of a message in a domain.
    fn dgettext(thread: &mut Thread, domain: &Value, msg: CText) -> PyResult {
        Self::dcgettext(thread, domain, msg, libc::LC_MESSAGES)
    }

    /// Return the C library's translation of a message in a domain and a category.
    fn dcgettext(thread: &mut Thread, domain: &Value, msg: CText, category: i32) -> PyResult {
        let domain = CText::unless_none(thread, domain, "dcgettext")?;
        let translation = locale::translate(thread, domain.as_deref(), &msg, category);
        Ok(decode(thread, &translation))
    }

    /// Set the C library's domain of messages unless it is None, and return it.
    fn textdomain(thread: &Thread, domain: Maybe<CText>) -> Option<Value> {
        Some(decode(
            thread,
            &locale::set_domain(thread, domain.as_deref())?,
        ))
    }

    /// Set the folder of a domain's messages unless it is None, and return it.
    fn bindtextdomain(thread: &Thread, domain: CText, dir: Maybe<Encoded>) -> PyResult {
        match locale::set_folder(thread, &domain, dir.as_ref().map(|dir| &*dir.0)) {
            Some(folder) => Ok(path::decode(&folder)),
            None => raise!(ValueError, "domain must be a non-empty string"),
        }
    }

    /// Set the encoding of a domain's messages unless it is None, and return it.
    #[named]
    fn bind_textdomain_codeset(
        thread: &Thread,
        domain: CText,
        codeset: Maybe<CText>,
    ) -> Option<Value> {
        Some(path::decode(&locale::set_codeset(
            thread,
            &domain,
            codeset.as_deref(),
        )?))
    }
}
