//! `str.format`: templates with fields in braces.

use super::printf::{closing_bracket, expected_size};
use super::spec::{shown, take_number};
use crate::prelude::*;

/// A spec may have fields, but theirs may not.
const MAX_NESTING: usize = 1;

/// `{name!conversion:spec}`.
pub struct Field<'a> {
    pub name: &'a Text,
    pub conversion: Option<CodePoint>,
    pub spec: &'a Text,
}

/// Takes some literal text, and the field after it if there is one.
pub fn split_template<'a>(template: &mut &'a Text) -> PyResult<(&'a Text, Option<Field<'a>>)> {
    let whole = *template;
    let Some(at) = whole.bytes().position(|byte| matches!(byte, b'{' | b'}')) else {
        return Ok((std::mem::take(template), None));
    };
    match whole.as_bytes()[at..] {
        [brace, again, ..] if brace == again => {
            *template = &whole[at + 2..];
            Ok((&whole[..=at], None))
        }
        [b'{', _, ..] => {
            *template = &whole[at + 1..];
            Ok((&whole[..at], Some(take_field(template)?)))
        }
        _ => {
            let brace = &whole[at..=at];
            raise!(ValueError, "Single '{brace}' encountered in format string");
        }
    }
}

/// Starts after the opening brace.
fn take_field<'a>(template: &mut &'a Text) -> PyResult<Field<'a>> {
    let (name, mut rest) = template.split_at(name_size(template.as_bytes())?);

    let mut conversion = None;
    if let [b'!', ..] = rest.as_bytes() {
        let Some(character) = rest[1..].first() else {
            raise!(
                ValueError,
                "end of string while looking for conversion specifier"
            );
        };
        conversion = Some(character);
        rest = &rest[1 + character.size()..];
    }

    let (spec, size) = match rest.as_bytes() {
        [b'}', ..] => (Text::EMPTY, 1),
        [b':', after @ ..] if let Some(size) = closing_bracket(after, b'{', b'}') => {
            (&rest[1..=size], size + 2)
        }
        [b':', ..] | [] => raise!(ValueError, "unmatched '{{' in format spec"),
        _ => raise!(ValueError, "expected ':' after conversion specifier"),
    };
    *template = &rest[size..];
    Ok(Field {
        name,
        conversion,
        spec,
    })
}

fn name_size(field: &[u8]) -> PyResult<usize> {
    let mut is_in_key = false;
    for (at, &byte) in field.iter().enumerate() {
        match byte {
            b'[' => is_in_key = true,
            b']' => is_in_key = false,
            _ if is_in_key => {}
            b'{' => raise!(ValueError, "unexpected '{{' in field name"),
            b'}' | b':' | b'!' => return Ok(at),
            _ => {}
        }
    }
    raise!(ValueError, "expected '}}' before end of string")
}

/// A part of a field's name, which is an index if it is all digits.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    Index(usize),
    Text(&'a Text),
}

impl<'a> Key<'a> {
    fn of(text: &'a Text) -> PyResult<Self> {
        let mut rest = text.as_bytes();
        Ok(match take_number(&mut rest, isize::MAX as usize)? {
            Some(index) if rest.is_empty() => Self::Index(index),
            _ => Self::Text(text),
        })
    }
}

impl From<Key<'_>> for Value {
    fn from(key: Key) -> Self {
        match key {
            Key::Index(index) => index.into(),
            Key::Text(text) => text.into(),
        }
    }
}

pub enum Step<'a> {
    Attribute(&'a Text),
    Item(Key<'a>),
}

/// What is left of a field's name: attributes and items, which are read as they are needed.
pub struct Steps<'a>(pub &'a Text);

/// Splits before the first attribute or item.
fn split_before_step(name: &Text) -> (&Text, &Text) {
    let end = name.bytes().position(|byte| matches!(byte, b'.' | b'['));
    name.split_at(end.unwrap_or(name.len()))
}

/// The argument that a field names, and the steps from it.
pub fn split_field_name(name: &Text) -> PyResult<(Key<'_>, Steps<'_>)> {
    let (first, rest) = split_before_step(name);
    Ok((Key::of(first)?, Steps(rest)))
}

impl<'a> Steps<'a> {
    pub fn take(&mut self) -> PyResult<Option<Step<'a>>> {
        let (step, name, rest) = match self.0.as_bytes() {
            [] => return Ok(None),
            [b'.', ..] => {
                let (name, rest) = split_before_step(&self.0[1..]);
                (Step::Attribute(name), name, rest)
            }
            [b'[', ..] => {
                let Some((name, rest)) = self.0[1..].split_once(']') else {
                    raise!(ValueError, "Missing ']' in format string");
                };
                (Step::Item(Key::of(name)?), name, rest)
            }
            _ => raise!(
                ValueError,
                "Only '.' or '[' may follow ']' in format field specifier"
            ),
        };
        if name.is_empty() {
            raise!(ValueError, "Empty attribute in format string");
        }
        self.0 = rest;
        Ok(Some(step))
    }
}

/// `!s`, `!r` or `!a`.
#[inline]
pub(super) fn convert(
    thread: &mut Thread,
    conversion: CodePoint,
    value: &Value,
) -> PyResult<Ref<Str>> {
    match conversion.to_ascii() {
        Some(b's') => protocol::str(thread, value),
        Some(b'r') => protocol::repr(thread, value),
        Some(b'a') => protocol::ascii(thread, value),
        _ => {
            let conversion = shown(conversion);
            raise!(ValueError, "Unknown conversion specifier {conversion}");
        }
    }
}

/// Where the fields' values come from.
#[derive(Clone, Copy)]
pub enum Arguments<'a> {
    Call(&'a [Value], Keywords<'a>),
    Mapping(&'a Value),
}

impl Arguments<'_> {
    fn at(self, index: usize) -> PyResult {
        let Self::Call(positional, _) = self else {
            raise!(ValueError, "Format string contains positional fields");
        };
        match positional.get(index) {
            Some(value) => Ok(value.clone()),
            None => raise!(
                IndexError,
                "Replacement index {index} out of range for positional args tuple"
            ),
        }
    }

    fn named(self, thread: &mut Thread, name: &Text) -> PyResult {
        match self {
            Self::Mapping(mapping) => protocol::get_item(thread, mapping, &name.into()),
            Self::Call(_, keywords) => {
                let is_wanted = |given: &Str| same_bytes(given.as_bytes(), name.as_bytes());
                match keywords.iter().find(|(given, _)| is_wanted(given)) {
                    Some((_, value)) => Ok(value.clone()),
                    None => Err(Exc::KeyError.error(name)),
                }
            }
        }
    }
}

/// How a template's positional fields get their indices. It must keep to one way.
#[derive(Clone, Copy)]
enum Numbering {
    Undecided,
    Manual,
    Automatic { next: usize },
}

impl Numbering {
    fn index(&mut self, written: Option<usize>) -> PyResult<usize> {
        let index = match (*self, written) {
            (Self::Undecided | Self::Manual, Some(index)) => {
                *self = Self::Manual;
                return Ok(index);
            }
            (Self::Undecided, None) => 0,
            (Self::Automatic { next }, None) => next,
            (Self::Automatic { .. }, Some(_)) => raise!(
                ValueError,
                "cannot switch from automatic field numbering to manual field specification"
            ),
            (Self::Manual, None) => raise!(
                ValueError,
                "cannot switch from manual field specification to automatic field numbering"
            ),
        };
        *self = Self::Automatic { next: index + 1 };
        Ok(index)
    }
}

pub fn fill(thread: &mut Thread, template: &Text, arguments: Arguments) -> PyResult<TextBuf> {
    let mut filler = Filler {
        arguments,
        numbering: Numbering::Undecided,
    };
    filler.fill(thread, template, 0)
}

struct Filler<'a> {
    arguments: Arguments<'a>,
    numbering: Numbering,
}

impl Filler<'_> {
    fn fill(&mut self, thread: &mut Thread, mut rest: &Text, nesting: usize) -> PyResult<TextBuf> {
        if nesting > MAX_NESTING {
            raise!(ValueError, "Max string recursion exceeded");
        }

        let operands = match self.arguments {
            Arguments::Call(positional, _) if nesting == 0 => positional,
            _ => &[],
        };
        let mut output = TextBuf::with_capacity(expected_size(rest, operands));
        while !rest.is_empty() {
            let (literal, field) = split_template(&mut rest)?;
            output.push_text(literal);
            let Some(field) = field else {
                continue;
            };

            let mut value = self.look_up(thread, field.name)?;
            if let Some(conversion) = field.conversion {
                value = convert(thread, conversion, &value)?.into();
            }
            if let Some(int) = value.small_int().filter(|_| field.spec.is_empty()) {
                output.push_text(itoa::Buffer::new().format(int));
                continue;
            }
            let spec = if field.spec.is_empty() {
                intern!("").to_ref()
            } else if field.spec.as_bytes().contains(&b'{') {
                Str::new(self.fill(thread, field.spec, nesting + 1)?)
            } else {
                Str::new(field.spec)
            };
            output.push_text(protocol::format(thread, &value, &spec)?);
        }
        output.drop_excess();
        Ok(output)
    }

    fn look_up(&mut self, thread: &mut Thread, name: &Text) -> PyResult {
        let (first, mut steps) = split_field_name(name)?;
        let mut value = match first {
            Key::Index(index) => self.arguments.at(self.numbering.index(Some(index))?)?,
            Key::Text(name) if name.is_empty() => {
                self.arguments.at(self.numbering.index(None)?)?
            }
            Key::Text(name) => self.arguments.named(thread, name)?,
        };
        while let Some(step) = steps.take()? {
            value = match step {
                Step::Attribute(name) => protocol::get_attr(thread, &value, &Str::interned(name))?,
                Step::Item(key) => protocol::get_item(thread, &value, &key.into())?,
            };
        }
        Ok(value)
    }
}
