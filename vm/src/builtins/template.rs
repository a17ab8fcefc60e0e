//! `%` and `str.format`.

use super::format::{Spec, take, take_any, take_count};
use crate::prelude::*;

/// Splits at the bracket that closes one that is already open.
fn until_closing(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let mut depth = 1;
    text.split_once(|c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    })
}

/// The template of `bytes`, and its result, are Latin-1.
pub(super) fn percent(
    thread: &mut Thread,
    mut template: &str,
    operand: &Value,
    is_bytes: bool,
) -> PyResult<String> {
    let tuple = operand.downcast::<Tuple>();
    let is_text = operand.downcast::<Str>().is_some() || is_bytes && is_bytes_like(operand);
    let is_mapping = tuple.is_none()
        && !is_text
        && operand.header().is_some()
        && operand
            .class()
            .lookup(thread, intern!("__getitem__"))
            .is_some();
    let mut values = tuple
        .map_or(std::slice::from_ref(operand), |tuple| tuple.items())
        .iter();
    let mut next = || {
        values
            .next()
            .cloned()
            .ok_or_else(|| Exc::TypeError.error("not enough arguments for format string"))
    };
    let (mut output, whole) = (String::with_capacity(template.len() + 32), template);
    while let Some(at) = memchr::memchr(b'%', template.as_bytes()) {
        output.push_str(&template[..at]);
        let mut rest = &template[at + 1..];
        let (mut spec, mut keyed) = (Spec::default(), None);
        if let Some(after) = rest.strip_prefix('%') {
            output.push('%');
            template = after;
            continue;
        } else if let Some(inside) = rest.strip_prefix('(') {
            let Some((key, after)) = until_closing(inside, '(', ')') else {
                raise!(ValueError, "incomplete format key")
            };
            if !is_mapping {
                raise!(TypeError, "format requires a mapping");
            }
            let key = if is_bytes {
                key.chars().map(|c| c as u8).collect::<Vec<_>>().into()
            } else {
                key.into()
            };
            (keyed, rest) = (Some(protocol::get_item(thread, operand, &key)?), after);
            // The mapping is now no operand of a field without a key.
            _ = next();
        }
        while let Some(flag) = take(&mut rest, "-+ #0") {
            match flag {
                '-' => spec.align = Some('<'),
                '#' => spec.alternate = true,
                '0' => spec.zero = true,
                _ => spec.sign = spec.sign.max(Some(flag)),
            }
        }
        let mut count = |rest: &mut &str| match take(rest, "*") {
            Some(_) => next()?
                .as_i64()
                .filter(|count| count.abs() < 1 << 28)
                .ok_or_else(|| Exc::TypeError.error("* wants int")),
            None => take_count(rest).map(|count| count.unwrap_or(0) as i64),
        };
        let width = count(&mut rest)?;
        (spec.width, spec.align) = (
            width.unsigned_abs() as usize,
            spec.align.or((width < 0).then_some('<')),
        );
        spec.precision = take(&mut rest, ".")
            .map(|_| count(&mut rest))
            .transpose()?
            .map(|precision| precision.max(0) as usize);
        spec.zero &= spec.align.is_none();
        take(&mut rest, "hlL");
        let Some(code) = rest.chars().next() else {
            raise!(ValueError, "incomplete format")
        };
        template = &rest[code.len_utf8()..];
        match code {
            'b' | 's' | 'r' | 'c' if is_bytes => {
                spec.precision.take_if(|_| code == 'c');
                let text = bytes_as_text(thread, code, &keyed.map_or_else(&mut next, Ok)?)?;
                output += &convert(thread, spec, 's', &text.into())?;
            }
            's' | 'r' | 'a' | 'c' | 'd' | 'i' | 'u' | 'o' | 'x' | 'X' | 'e' | 'E' | 'f' | 'F'
            | 'g' | 'G' => {
                let value = keyed.map_or_else(&mut next, Ok)?;
                let is_bare = spec.width == 0 && spec.precision.is_none() && spec.sign.is_none();
                match (code, value.small_int()) {
                    ('s' | 'd', Some(int)) if is_bare => output += itoa::Buffer::new().format(int),
                    ('s' | 'r', _) if is_bare => output += &convert_text(thread, code, &value)?,
                    _ => output += &convert(thread, spec, code, &value)?,
                }
            }
            _ => raise!(
                ValueError,
                "unsupported format character '{code}' ({:#x}) at index {}",
                code_point(code),
                whole.chars().count() - rest.chars().count()
            ),
        }
    }
    if values.next().is_some() && !is_mapping {
        raise!(
            TypeError,
            "not all arguments converted during {} formatting",
            if is_bytes { "bytes" } else { "string" }
        );
    }
    Ok(output + template)
}

fn bytes_as_text(thread: &mut Thread, code: char, value: &Value) -> PyResult<String> {
    let converted = match code {
        'r' => return protocol::ascii(thread, value),
        'c' if protocol::has_index(thread, value) => {
            return u8::try_from(protocol::clamped_index(thread, value)?)
                .map(|byte| char::from(byte).into())
                .map_err(|_| Exc::OverflowError.error("%c arg not in range(256)"));
        }
        _ => protocol::call_special(thread, value, intern!("__bytes__"), &[])?,
    };
    match as_bytes(thread, converted.as_ref().unwrap_or(value)) {
        Ok(bytes) if code != 'c' || bytes.len() == 1 => Ok(crate::codec::from_latin1(&bytes)),
        _ if code == 'c' => {
            raise!(
                TypeError,
                "%c requires an integer in range(256) or a single byte, not {}",
                value.type_name()
            )
        }
        _ => raise!(
            TypeError,
            "%b requires a bytes-like object, or an object that implements __bytes__, not '{}'",
            value.type_name()
        ),
    }
}

fn convert_text(thread: &mut Thread, conversion: char, value: &Value) -> PyResult<Ref<Str>> {
    match conversion {
        's' => protocol::str(thread, value),
        'r' => protocol::repr(thread, value),
        'a' => protocol::ascii(thread, value).map(Str::new),
        _ => raise!(ValueError, "Unknown conversion specifier {conversion}"),
    }
}

fn convert(thread: &mut Thread, spec: Spec, code: char, value: &Value) -> PyResult<String> {
    let (is_decimal, is_index) = (
        matches!(code, 'd' | 'i' | 'u'),
        protocol::has_index(thread, value),
    );
    let numeric = Spec {
        code: Some(if is_decimal { 'd' } else { code }),
        ..spec
    };
    match code {
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' => numeric.float(protocol::real(thread, value)?),
        'c' if value
            .downcast::<Str>()
            .is_some_and(|text| text.length() == 1) =>
        {
            convert(thread, spec, 's', &protocol::plain_str(value).into())
        }
        'c' if !is_index => raise!(
            TypeError,
            "%c requires an int or a unicode character, not {}",
            value.type_name()
        ),
        's' | 'r' | 'a' => Spec {
            zero: false,
            sign: None,
            alternate: false,
            align: spec.align.or(Some('>')),
            ..spec
        }
        .text(&*convert_text(thread, code, value)?),
        _ if is_index => numeric.digits(&protocol::number::to_integer(thread, value)?),
        _ if is_decimal && value.class().lookup(thread, intern!("__int__")).is_some() => {
            protocol::call(thread, &Int::class().view(), std::slice::from_ref(value))
                .and_then(|int| convert(thread, spec, code, &int))
        }
        _ => raise!(
            TypeError,
            "%{code} format: {} is required, not {}",
            if is_decimal {
                "a real number"
            } else {
                "an integer"
            },
            value.type_name()
        ),
    }
}

pub(super) struct Fields<'a> {
    pub positional: &'a [Value],
    pub named: &'a Value,
    /// How many fields have been numbered automatically, or `None` once one was numbered by hand.
    pub automatic: Option<usize>,
}

/// A piece of a template: literal text, and then perhaps a field's name, spec and conversion.
pub type Piece<'a> = (&'a str, Option<(&'a str, &'a str, Option<char>)>);

pub fn split_template<'a>(template: &mut &'a str) -> PyResult<Piece<'a>> {
    let Some(start) = template
        .bytes()
        .position(|byte| matches!(byte, b'{' | b'}'))
    else {
        return Ok((std::mem::take(template), None));
    };
    let (through, rest) = template.split_at(start + 1);
    let (literal, brace) = through.split_at(start);
    if let Some(after) = rest.strip_prefix(brace) {
        *template = after;
        return Ok((through, None));
    } else if brace == "}" || rest.is_empty() {
        raise!(ValueError, "Single '{brace}' encountered in format string");
    }
    let mut in_key = false;
    let end = rest.find(|c| {
        in_key = c == '[' || in_key && c != ']';
        !in_key && matches!(c, '{' | '}' | ':' | '!')
    });
    let (name, mut rest) = rest.split_at(end.unwrap_or(rest.len()));
    let conversion = take(&mut rest, "!").and_then(|_| take_any(&mut rest));
    let (spec, after) = match take(&mut rest, "{}:") {
        Some('}') => ("", rest),
        Some(':') => until_closing(rest, '{', '}')
            .ok_or_else(|| Exc::ValueError.error("unmatched '{' in format spec"))?,
        _ if rest.is_empty() => raise!(ValueError, "expected '}}' before end of string"),
        _ if conversion.is_some() => raise!(ValueError, "expected ':' after conversion specifier"),
        _ => raise!(ValueError, "unexpected '{{' in field name"),
    };
    *template = after;
    Ok((literal, Some((name, spec, conversion))))
}

/// A field's first name, and its steps: whether each is an attribute, and its name or key.
pub fn split_field_name(name: &str) -> PyResult<(&str, Vec<(bool, Value)>)> {
    let name_end = |text: &str| text.find(['.', '[']).unwrap_or(text.len());
    let ((first, mut rest), mut steps) = (name.split_at(name_end(name)), Vec::new());
    while !rest.is_empty() {
        let (is_attribute, (key, after)) = match take(&mut rest, ".[") {
            Some('.') => (true, rest.split_at(name_end(rest))),
            Some(_) => (
                false,
                rest.split_once(']')
                    .ok_or_else(|| Exc::ValueError.error("Missing ']' in format string"))?,
            ),
            None => raise!(
                ValueError,
                "Only '.' or '[' may follow ']' in format field specifier"
            ),
        };
        if key.is_empty() {
            raise!(ValueError, "Empty attribute in format string");
        }
        let is_index = !is_attribute && key.bytes().all(|byte| byte.is_ascii_digit());
        steps.push((
            is_attribute,
            if is_index {
                take_count(&mut { key })?.into()
            } else {
                key.into()
            },
        ));
        rest = after;
    }
    Ok((first, steps))
}

impl Fields<'_> {
    pub fn fill(&mut self, thread: &mut Thread, template: &str) -> PyResult<String> {
        self.fill_nested(thread, template, 0)
    }

    fn fill_nested(
        &mut self,
        thread: &mut Thread,
        mut template: &str,
        depth: usize,
    ) -> PyResult<String> {
        let mut output = String::with_capacity(template.len() + 32);
        while !template.is_empty() {
            let (literal, field) = split_template(&mut template)?;
            output.push_str(literal);
            let Some((name, spec, conversion)) = field else {
                continue;
            };
            if depth == 2 {
                raise!(ValueError, "Max string recursion exceeded");
            }
            let mut value = self.look_up(thread, name)?;
            if let Some(conversion) = conversion {
                value = convert_text(thread, conversion, &value)?.into();
            }
            let spec = match spec {
                "" => intern!("").to_ref(),
                nested if nested.contains(['{', '}']) => {
                    Str::new(self.fill_nested(thread, nested, depth + 1)?)
                }
                plain => Str::new(plain),
            };
            output.push_str(&protocol::format(thread, &value, &spec)?);
        }
        Ok(output)
    }

    fn look_up(&mut self, thread: &mut Thread, path: &str) -> PyResult {
        let (first, steps) = split_field_name(path)?;
        let index = match (first.parse::<usize>(), self.automatic) {
            (Ok(_), Some(1..)) => {
                raise!(
                    ValueError,
                    "cannot switch from automatic field numbering to manual field specification"
                )
            }
            (Ok(index), _) => Some(index).inspect(|_| self.automatic = None),
            (Err(_), _) if !first.is_empty() => None,
            (Err(_), Some(next)) => self.automatic.replace(next + 1),
            (Err(_), None) => {
                raise!(
                    ValueError,
                    "cannot switch from manual field specification to automatic field numbering"
                )
            }
        };
        let root = match index {
            Some(index) => self.positional.get(index).cloned().ok_or_else(|| {
                Exc::IndexError.error(format!(
                    "Replacement index {index} out of range for positional args tuple"
                ))
            })?,
            None => protocol::get_item(thread, self.named, &first.into())?,
        };
        steps
            .into_iter()
            .try_fold(root, |value, (is_attribute, key)| {
                if is_attribute {
                    protocol::get_attr(thread, &value, protocol::attribute_name(&key)?)
                } else {
                    protocol::get_item(thread, &value, &key)
                }
            })
    }
}
