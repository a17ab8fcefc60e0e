//! Turning text into bytes and back. The common encodings are here, and the rest in `encodings`.

#![forbid(unsafe_code)]

mod recovery;
mod unicode;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

pub use recovery::{Fault, Job};
pub use unicode::Encoding;

use crate::import;
use crate::prelude::*;

/// Gives a `str`, which may be of a subclass.
pub fn decode(
    thread: &mut Thread,
    bytes: &[u8],
    encoding: Option<&str>,
    errors: Option<&str>,
) -> PyResult {
    match Encoding::named(encoding) {
        Some(known) => Ok(known.decode(thread, bytes, errors, true)?.0.into()),
        None => import::call_in(
            thread,
            "_codecs",
            "_decode_text",
            &[bytes.into(), encoding.into(), errors.into()],
        ),
    }
}

pub fn encode(
    thread: &mut Thread,
    text: &Obj<Str>,
    encoding: Option<&str>,
    errors: Option<&str>,
) -> PyResult<Vec<u8>> {
    if let Some(known) = Encoding::named(encoding) {
        return known.encode(thread, text, errors);
    }
    let encoded = import::call_in(
        thread,
        "_codecs",
        "_encode_text",
        &[text.into(), encoding.into(), errors.into()],
    )?;
    Ok(as_bytes(thread, &encoded)?.into())
}

/// Bytes that are not UTF-8 become lone surrogates, which [`to_os`] turns back.
pub fn from_os(name: &OsStr) -> String {
    let mut text = String::new();
    for chunk in name.as_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(
            chunk
                .invalid()
                .iter()
                .filter_map(|&byte| recovery::escaped(byte)),
        );
    }
    text
}

pub fn to_os(text: &str) -> PyResult<OsString> {
    let mut bytes = Vec::new();
    for (index, c) in text.chars().enumerate() {
        match recovery::unescaped(c) {
            Some(byte) => bytes.push(byte),
            None if is_surrogate(c) => {
                let job = Job {
                    encoding: "utf-8",
                    errors: None,
                };
                return Err(job.error(
                    Exc::UnicodeEncodeError,
                    text.into(),
                    index..index + 1,
                    "surrogates not allowed",
                ));
            }
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    Ok(OsString::from_vec(bytes))
}

pub fn from_latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}
