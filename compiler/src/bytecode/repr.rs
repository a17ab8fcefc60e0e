//! Constants as Python's `repr` shows them, for listings, messages and annotations that are kept as text.

use std::fmt::{self, Formatter, Write};

use super::Constant;

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let joined = |items: &[Self], separator| {
            items
                .iter()
                .map(Self::to_string)
                .collect::<Vec<_>>()
                .join(separator)
        };
        match self {
            Self::None => f.write_str("None"),
            Self::Ellipsis => f.write_str("..."),
            Self::Bool(true) => f.write_str("True"),
            Self::Bool(false) => f.write_str("False"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => f.write_str(&show_float(*value)),
            Self::Complex(real, imaginary) => write_complex(f, *real, *imaginary),
            Self::Str(_) | Self::CodePoints(_) => {
                write_quoted(f, &self.code_points().unwrap_or_default(), is_printable)
            }
            Self::Bytes(bytes) => {
                let points: Vec<u32> = bytes.iter().map(|&byte| byte.into()).collect();
                f.write_char('b')?;
                write_quoted(f, &points, |c| c == ' ' || c.is_ascii_graphic())
            }
            Self::Tuple(items) if items.len() == 1 => write!(f, "({},)", items[0]),
            Self::Tuple(items) => write!(f, "({})", joined(items, ", ")),
            Self::FrozenSet(items) => write!(f, "frozenset({{{}}})", joined(items, ", ")),
            Self::Slice(parts) => f.write_str(&joined(&parts[..], ":")),
            Self::Code(code) => write!(f, "<code {}>", code.qualname),
        }
    }
}

pub(crate) fn is_printable(c: char) -> bool {
    if c.is_ascii() {
        return !c.is_ascii_control();
    }
    // Rust escapes the same classes of characters, and also an accent that comes first.
    format!("a{c}").escape_debug().count() == 2
}

fn show_float(value: f64) -> String {
    // Rust too gives the shortest digits, and changes to an exponent at the same sizes.
    let shown = format!("{value:?}").to_lowercase();
    let Some((digits, exponent)) = shown.split_once('e') else {
        return shown;
    };
    let exponent: i32 = exponent.parse().expect("Rust wrote a number");
    format!("{digits}e{exponent:+03}")
}

fn write_complex(f: &mut Formatter, real: f64, imaginary: f64) -> fmt::Result {
    let show = |part| show_float(part).trim_end_matches(".0").to_owned();
    if real == 0.0 && real.is_sign_positive() {
        return write!(f, "{}j", show(imaginary));
    }
    let sign = if imaginary.is_sign_negative() {
        '-'
    } else {
        '+'
    };
    write!(f, "({}{sign}{}j)", show(real), show(imaginary.abs()))
}

fn write_quoted(f: &mut Formatter, points: &[u32], is_plain: fn(char) -> bool) -> fmt::Result {
    let has = |c: char| points.contains(&c.into());
    let quote = if has('\'') && !has('"') { '"' } else { '\'' };
    f.write_char(quote)?;
    for &point in points {
        match char::from_u32(point) {
            Some(c) if c == quote || c == '\\' => write!(f, "\\{c}")?,
            Some(c @ ('\n' | '\r' | '\t')) => write!(f, "{}", c.escape_default())?,
            Some(c) if is_plain(c) => f.write_char(c)?,
            _ if point <= 0xFF => write!(f, "\\x{point:02x}")?,
            _ if point <= 0xFFFF => write!(f, "\\u{point:04x}")?,
            _ => write!(f, "\\U{point:08x}")?,
        }
    }
    f.write_char(quote)
}
