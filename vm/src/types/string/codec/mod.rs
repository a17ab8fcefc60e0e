//! Turning text into bytes and back. The common encodings are here, and the rest in `_codecs`.

#![forbid(unsafe_code)]

mod marked;
mod recovery;
mod registered;
mod standard;
mod units;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::sync::atomic::{AtomicBool, Ordering};

pub use marked::Marked;
pub use recovery::{Decoder, Encoder, Replacement};
pub use standard::{ByteOrder, Encoding};

use crate::prelude::*;
use crate::seams::library::Embedded;

/// Whether the names of encodings and error handlers are looked up even when they are not needed,
/// as they are under `-X dev`.
pub static CHECKS_NAMES: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn check_names(
    thread: &mut Thread,
    encoding: Option<&str>,
    errors: Option<&str>,
) -> PyResult<()> {
    let mut names = encoding.into_iter().chain(errors);
    if names.any(|name| name.as_bytes().contains(&0)) {
        raise!(ValueError, "embedded null character");
    }
    if CHECKS_NAMES.load(Ordering::Relaxed) {
        for (name, lookup) in [
            (encoding, Embedded::LookUpCodec),
            (errors, Embedded::LookUpErrorHandler),
        ] {
            if let Some(name) = name {
                lookup.call(thread, &[name.into()])?;
            }
        }
    }
    Ok(())
}

/// Gives a `str`, which may be of a subclass.
pub fn decode(
    thread: &mut Thread,
    bytes: &[u8],
    encoding: Option<&str>,
    errors: Option<&str>,
) -> PyResult {
    check_names(thread, encoding, errors)?;
    crate::heap::ensure_room(bytes.len())?;
    match Encoding::named(encoding) {
        Some(known)
            if known.extends_ascii()
                && let Some(text) = Str::copy_ascii(bytes) =>
        {
            Ok(text)
        }
        Some(Encoding::Utf8) if let Ok(valid) = simdutf8::basic::from_utf8(bytes) => {
            Ok(valid.into())
        }
        Some(Encoding::Latin1) => {
            crate::heap::ensure_room(2 * bytes.len())?;
            Ok(Str::from_latin1(bytes).into())
        }
        Some(known) => match known.decode(thread, bytes, errors, true) {
            Ok((text, _)) => Ok(text.into()),
            Err(error) => Err(noted(thread, error, known, "decoding", encoding)),
        },
        None if let Some(marked) = encoding.and_then(Marked::named) => {
            let (text, _) = marked.decode(thread, bytes, errors, true)?;
            Ok(text.into())
        }
        None if bytes.is_empty() => Ok("".into()),
        None => registered::decode(thread, bytes, encoding.unwrap_or_default(), errors),
    }
}

pub fn encode(
    thread: &mut Thread,
    text: &Obj<Str>,
    encoding: Option<&str>,
    errors: Option<&str>,
) -> PyResult<Vec<u8>> {
    check_names(thread, encoding, errors)?;
    if let Some(known) = Encoding::named(encoding) {
        let encoded = known.encode(thread, text, errors);
        return encoded.map_err(|error| noted(thread, error, known, "encoding", encoding));
    }
    if let Some(marked) = encoding.and_then(Marked::named) {
        return marked.encode(thread, text, errors);
    }
    registered::encode(thread, text, encoding.unwrap_or_default(), errors)
}

/// CPython reaches the encodings of one byte order through its registry, which notes any failure.
#[cold]
fn noted(
    thread: &mut Thread,
    error: PyErr,
    known: Encoding,
    action: &str,
    name: Option<&str>,
) -> PyErr {
    let Some(name) = name.filter(|_| !known.extends_ascii()) else {
        return error;
    };
    error.with_note(thread, text!("{action} with '{name}' codec failed"))
}

/// Bytes that are not UTF-8 become lone surrogates, which [`to_os`] turns back.
pub fn from_os(name: &OsStr) -> TextBuf {
    let mut text = TextBuf::with_capacity(name.len());
    for chunk in name.as_bytes().utf8_chunks() {
        text.push_text(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(recovery::escaped));
    }
    text
}

pub fn to_os(text: &Text) -> PyResult<OsString> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut offset = 0;
    for (valid, surrogate) in text.runs() {
        bytes.extend_from_slice(valid.as_bytes());
        offset += valid.len();
        if let Some(surrogate) = surrogate {
            let byte = recovery::unescaped(surrogate);
            bytes.push(byte.ok_or_else(|| surrogate_error(text, offset))?);
            offset += surrogate.size();
        }
    }
    Ok(OsString::from_vec(bytes))
}

/// The error of encoding as UTF-8 the surrogates that start at this byte offset.
#[cold]
pub(super) fn surrogate_error(text: &Text, offset: usize) -> PyErr {
    let (before, rest) = text.split_at(offset);
    let start = before.count_characters();
    let count = rest
        .code_points()
        .take_while(|it| it.is_surrogate())
        .count();
    let failure = recovery::Failure {
        span: start..start + count,
        reason: standard::NO_SURROGATES,
    };
    failure.error(Exc::UnicodeEncodeError, "utf-8", text.into())
}

pub fn from_latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}
