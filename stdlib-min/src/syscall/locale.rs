//! The C library's locale.
//!
//! Each function takes the thread, so that no other changes the locale while a result is being copied.

use std::cmp::Ordering;
use std::ffi::{CStr, c_char, c_int};

use libc::wchar_t;
use minipy_vm::Thread;

use super::copy_string;

unsafe extern "C" {
    fn mbstowcs(wide: *mut wchar_t, text: *const c_char, room: usize) -> usize;
    fn wcscoll(left: *const wchar_t, right: *const wchar_t) -> c_int;
    fn wcsxfrm(key: *mut wchar_t, text: *const wchar_t, room: usize) -> usize;
    fn dcgettext(domain: *const c_char, message: *const c_char, category: c_int) -> *const c_char;
    fn textdomain(domain: *const c_char) -> *const c_char;
    fn bindtextdomain(domain: *const c_char, folder: *const c_char) -> *const c_char;
    fn bind_textdomain_codeset(domain: *const c_char, codeset: *const c_char) -> *const c_char;
}

fn or_null(text: Option<&CStr>) -> *const c_char {
    text.map_or(std::ptr::null(), CStr::as_ptr)
}

/// Sets the category's locale if a name is given, and gives its name. `None` is a refusal.
pub fn set(_thread: &Thread, category: i32, name: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: the name is null or a string, and so is the result.
    unsafe { copy_string(libc::setlocale(category, or_null(name))) }
}

/// CPython does this as it starts, and takes the C locale for a mistake (PEP 538).
pub fn adopt_users_encoding() {
    // SAFETY: the name is a string, and the result is null or one.
    let adopted = unsafe { copy_string(libc::setlocale(libc::LC_CTYPE, c"".as_ptr())) };
    let is_forced = std::env::var_os("LC_ALL").is_some_and(|name| !name.is_empty());
    if !is_forced && adopted.is_none_or(|name| name == b"C") {
        // SAFETY: the name is a string.
        unsafe { libc::setlocale(libc::LC_CTYPE, c"C.UTF-8".as_ptr()) };
    }
}

/// The item must be one that is a string.
pub fn information(_thread: &Thread, item: i32) -> Vec<u8> {
    // SAFETY: the result is a string, which is empty for an unknown item.
    unsafe { copy_string(libc::nl_langinfo(item)) }.unwrap_or_default()
}

/// One of the settings for numbers and money.
pub enum Convention {
    Text(Vec<u8>),
    /// The sizes of the groups of digits, from the right.
    Grouping(Vec<u8>),
    Number(c_char),
}

/// All of `localeconv`, by name.
pub fn conventions(_thread: &Thread) -> Vec<(&'static str, Convention)> {
    // SAFETY: the call gives a filled-in structure, which lasts until the locale changes.
    let all = unsafe { &*libc::localeconv() };
    // SAFETY: each pointer in it is a string.
    let copy = |field: *mut c_char| unsafe { copy_string(field) }.unwrap_or_default();

    macro_rules! fields {
        ($($kind:ident($convert:expr): $($name:ident)*;)*) => {
            vec![$($((stringify!($name), Convention::$kind($convert(all.$name))),)*)*]
        };
    }
    fields! {
        Text(copy): int_curr_symbol currency_symbol mon_decimal_point mon_thousands_sep;
        Grouping(copy): mon_grouping;
        Text(copy): positive_sign negative_sign;
        Number(c_char::from): int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes
            n_sep_by_space p_sign_posn n_sign_posn;
        Text(copy): decimal_point thousands_sep;
        Grouping(copy): grouping;
    }
}

/// The code points of text in the locale's encoding.
pub fn decode(_thread: &Thread, text: &CStr) -> Option<Vec<wchar_t>> {
    let mut wide = vec![0; text.count_bytes()];
    // SAFETY: the text is a string, and the buffer has this much room.
    let length = unsafe { mbstowcs(wide.as_mut_ptr(), text.as_ptr(), wide.len()) };
    wide.get(..length).map(Vec::from)
}

/// Code points, and then a zero.
pub struct WideString(Vec<wchar_t>);

impl WideString {
    /// `None` if one of them is zero.
    pub fn new(points: impl Iterator<Item = u32>) -> Option<Self> {
        let mut wide: Vec<_> = points.map(u32::cast_signed).collect();
        if wide.contains(&0) {
            return None;
        }
        wide.push(0);
        Some(Self(wide))
    }

    pub fn collate(&self, _thread: &Thread, other: &Self) -> Ordering {
        // SAFETY: both end with a zero.
        unsafe { wcscoll(self.0.as_ptr(), other.0.as_ptr()) }.cmp(&0)
    }

    /// Numbers that sort as the strings collate.
    pub fn sort_key(&self, _thread: &Thread) -> Vec<wchar_t> {
        // SAFETY: the string ends with a zero, and with no room the call only measures.
        let length = unsafe { wcsxfrm(std::ptr::null_mut(), self.0.as_ptr(), 0) };
        let mut key = vec![0; length + 1];
        // SAFETY: the buffer has this much room.
        unsafe { wcsxfrm(key.as_mut_ptr(), self.0.as_ptr(), key.len()) };
        key.truncate(length);
        key
    }
}

pub fn translate(
    _thread: &Thread,
    domain: Option<&CStr>,
    message: &CStr,
    category: i32,
) -> Vec<u8> {
    // SAFETY: the domain may be null, and the result is a string.
    unsafe { copy_string(dcgettext(or_null(domain), message.as_ptr(), category)) }
        .unwrap_or_default()
}

/// Sets the domain of messages if one is given, and gives it.
pub fn set_domain(_thread: &Thread, domain: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: the domain and the result are each null or a string.
    unsafe { copy_string(textdomain(or_null(domain))) }
}

/// Sets the folder of a domain's messages if one is given, and gives it.
pub fn set_folder(_thread: &Thread, domain: &CStr, folder: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: the folder and the result are each null or a string.
    unsafe { copy_string(bindtextdomain(domain.as_ptr(), or_null(folder))) }
}

/// Sets the encoding of a domain's messages if one is given, and gives it.
pub fn set_codeset(_thread: &Thread, domain: &CStr, codeset: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: the encoding and the result are each null or a string.
    unsafe { copy_string(bind_textdomain_codeset(domain.as_ptr(), or_null(codeset))) }
}
