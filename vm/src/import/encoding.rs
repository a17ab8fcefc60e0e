//! From the bytes of a source file to its text.

use super::diagnostics::{as_file, placed_error};
use crate::codec;
use crate::prelude::*;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const UTF_8: &str = "utf-8";

/// Source is UTF-8, unless a coding line says otherwise.
pub fn decode_source(thread: &mut Thread, whole: &[u8], filename: &Text) -> PyResult<String> {
    let bytes = whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(whole);
    let has_mark = bytes.len() < whole.len();
    let refusal = |message: &str, line: usize, offset: i64| {
        let text = bytes.split(|&byte| byte == b'\n').nth(line.wrapping_sub(1));
        let text = text.map(|text| String::from_utf8_lossy(text).into_owned());
        placed_error(
            Exc::SyntaxError,
            message,
            [
                filename.into(),
                line.into(),
                offset.into(),
                text.into(),
                Value::NONE,
                Value::NONE,
            ],
        )
    };
    match declared_encoding(bytes) {
        Some((encoding, line)) if encoding != UTF_8 && has_mark => Err(refusal(
            &format!("encoding problem: {encoding} with BOM"),
            line,
            0,
        )),
        Some((encoding, _)) => match codec::decode(thread, bytes, Some(&encoding), None) {
            Ok(text) => Ok(with_plain_newlines(protocol::plain_str(&text).utf8()?)),
            Err(error) => Err(refusal(
                &protocol::str(thread, error.0.as_value())?.to_string(),
                0,
                -1,
            )),
        },
        None => match str::from_utf8(bytes) {
            Ok(text) => Ok(with_plain_newlines(text)),
            Err(error) => {
                let (valid, rest) = bytes.split_at(error.valid_up_to());
                let line = valid.split(|&byte| byte == b'\n').count();
                let last_line = valid
                    .rsplit(|&byte| byte == b'\n')
                    .next()
                    .unwrap_or_default();
                let column = String::from_utf8_lossy(last_line).chars().count();
                let file = match as_file(filename) {
                    Some(_) => format!(" in file {filename}"),
                    None => String::new(),
                };
                let message = format!(
                    "Non-UTF-8 code starting with '\\x{:02x}'{file} on line {line}, but no encoding declared; \
                     see https://peps.python.org/pep-0263/ for details",
                    rest[0]
                );
                Err(refusal(&message, line, column as i64 + 1))
            }
        },
    }
}

fn with_plain_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The name in a comment such as `# coding: latin-1`, which must come before any code and the third
/// line, and the number of its line.
fn declared_encoding(bytes: &[u8]) -> Option<(String, usize)> {
    let end = memchr::memchr_iter(b'\n', bytes)
        .nth(1)
        .unwrap_or(bytes.len());
    let head = with_plain_newlines(&String::from_utf8_lossy(&bytes[..end]));
    for (line, number) in head.lines().zip(1..=2) {
        let line = line.trim_start_matches([' ', '\t', '\x0C']);
        if !line.is_empty() && !line.starts_with('#') {
            break;
        }
        if let Some(name) = line.split("coding").skip(1).find_map(name_after_coding) {
            return Some((usual_name(name).into(), number));
        }
    }
    None
}

fn name_after_coding(rest: &str) -> Option<&str> {
    let rest = rest
        .strip_prefix([':', '='])?
        .trim_start_matches([' ', '\t']);
    let name = rest
        .split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c))
        .next()?;
    (!name.is_empty()).then_some(name)
}

/// Editors add to the commonest names, as in `utf-8-unix`.
fn usual_name(name: &str) -> &str {
    let normal = name.to_ascii_lowercase().replace('_', "-") + "-";
    if normal.starts_with("utf-8-") {
        UTF_8
    } else if ["latin-1-", "iso-8859-1-", "iso-latin-1-"]
        .iter()
        .any(|start| normal.starts_with(start))
    {
        "iso-8859-1"
    } else {
        name
    }
}
