//! String literals, f-strings and t-strings.

use ruff_python_ast::{
    self as ast, ConversionFlag, FStringPart, InterpolatedStringElement as Element,
};
use ruff_text_size::Ranged;

use super::display::MAX_WINDOW;
use super::{Generator, Result};
use crate::bytecode::{Constant, Conversion, Instr, Intrinsic, Reg};

/// Code points, since a literal may hold lone surrogates.
#[derive(Default)]
struct Text(Vec<u32>);

impl Text {
    fn push(&mut self, text: &str) {
        self.0.extend(text.chars().map(u32::from));
    }

    /// The parser turns each surrogate escape into U+FFFD. `written` says which were which.
    fn push_literal(&mut self, parsed: &str, written: &str, raw: bool) {
        let mut originals = replaced_code_points(if raw { "" } else { written });
        let restore = |c: char| {
            if c == char::REPLACEMENT_CHARACTER {
                originals.next().unwrap_or(0xFFFD)
            } else {
                c.into()
            }
        };
        self.0.extend(parsed.chars().map(restore));
    }

    fn take(&mut self) -> Constant {
        let points = std::mem::take(&mut self.0);
        match points
            .iter()
            .map(|&point| char::from_u32(point))
            .collect::<Option<String>>()
        {
            Some(text) => Constant::Str(text.into()),
            None => Constant::CodePoints(points.into()),
        }
    }
}

/// The code points written in a literal that the parser reports as U+FFFD.
fn replaced_code_points(written: &str) -> impl Iterator<Item = u32> {
    let mut rest = written.chars();
    let points = std::iter::from_fn(move || {
        let first = rest.next()?;
        let digits = match (first == '\\').then(|| rest.next()).flatten() {
            Some('u') => 4,
            Some('U') => 8,
            Some('N') if rest.as_str().starts_with("{REPLACEMENT CHARACTER}") => {
                return Some(0xFFFD);
            }
            other => return Some(other.unwrap_or(first).into()),
        };
        u32::from_str_radix(rest.as_str().get(..digits)?, 16).ok()
    });
    points.filter(|point| matches!(point, 0xD800..=0xDFFF | 0xFFFD))
}

fn conversion(field: &ast::InterpolatedElement) -> Conversion {
    match field.conversion {
        ConversionFlag::None if field.debug_text.is_some() && field.format_spec.is_none() => {
            Conversion::Repr
        }
        ConversionFlag::None => Conversion::None,
        ConversionFlag::Str => Conversion::Str,
        ConversionFlag::Repr => Conversion::Repr,
        ConversionFlag::Ascii => Conversion::Ascii,
    }
}

impl<'a> Generator<'a> {
    pub(super) fn string(&self, literal: &ast::ExprStringLiteral) -> Constant {
        if !literal.value.to_str().contains(char::REPLACEMENT_CHARACTER) {
            return Constant::Str(literal.value.to_str().into());
        }
        let mut text = Text::default();
        literal
            .value
            .iter()
            .for_each(|part| self.add_literal(&mut text, part));
        text.take()
    }

    fn add_literal(&self, text: &mut Text, part: &ast::StringLiteral) {
        text.push_literal(
            &part.value,
            self.source.slice(part),
            part.flags.prefix().is_raw(),
        );
    }

    /// A docstring, without the indentation that its lines after the first have in common.
    pub(super) fn docstring(&self, body: &[ast::Stmt]) -> Option<Constant> {
        let literal = crate::parse::docstring(body).filter(|_| self.options.optimize < 2)?;
        let Constant::Str(text) = self.string(literal) else {
            return Some(self.string(literal));
        };
        let lines: Vec<String> = text.split('\n').map(expand_tabs).collect();
        let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
        let margin = lines[1..]
            .iter()
            .filter(|line| indent(line) < line.len())
            .map(|line| indent(line))
            .min();
        let trimmed = lines.iter().enumerate().map(|(index, line)| match index {
            0 => line.trim_start_matches(' '),
            _ => &line[indent(line).min(margin.unwrap_or(0))..],
        });
        Some(Constant::Str(trimmed.collect::<Vec<_>>().join("\n").into()))
    }

    pub(super) fn f_string(&mut self, string: &'a ast::ExprFString) -> Result<Reg> {
        let (base, mut text) = (self.code.top, Text::default());
        for part in &string.value {
            match part {
                FStringPart::Literal(literal) => self.add_literal(&mut text, literal),
                FStringPart::FString(part) => self.pieces(
                    base,
                    &mut text,
                    &part.elements,
                    part.flags.prefix().is_raw(),
                )?,
            }
        }
        Ok(self.join(base, &mut text))
    }

    /// Pushes the pieces of a string above `base`, leaving trailing literal text in `text`.
    fn pieces(&mut self, base: Reg, text: &mut Text, elements: &'a [Element], raw: bool) -> Result {
        for element in elements {
            let Some(field) = self.text_before_field(text, element, raw) else {
                continue;
            };
            if usize::from(self.code.top - base) >= MAX_WINDOW {
                self.join(base, text);
            } else if !text.0.is_empty() {
                self.code.push_constant(text.take());
            }
            let mark = self.code.top;
            let src = self.operand(&field.expression)?;
            let spec = match &field.format_spec {
                Some(spec) => Some(crate::bytecode::Src::take(
                    self.format_spec(&spec.elements, raw)?,
                )),
                None => None,
            };
            self.at(field);
            self.produce(mark, None, |dst| Instr::Format {
                dst,
                src,
                conversion: conversion(field),
                spec,
            });
        }
        Ok(())
    }

    fn text_before_field(
        &self,
        text: &mut Text,
        element: &'a Element,
        raw: bool,
    ) -> Option<&'a ast::InterpolatedElement> {
        match element {
            Element::Literal(literal) => {
                text.push_literal(&literal.value, self.source.slice(literal), raw)
            }
            Element::Interpolation(field) => field
                .debug_text
                .iter()
                .for_each(|debug| text.push(debug.as_str())),
        }
        element.as_interpolation()
    }

    fn format_spec(&mut self, elements: &'a [Element], raw: bool) -> Result<Reg> {
        let (base, mut text) = (self.code.top, Text::default());
        self.pieces(base, &mut text, elements, raw)?;
        Ok(self.join(base, &mut text))
    }

    fn join(&mut self, base: Reg, text: &mut Text) -> Reg {
        if !text.0.is_empty() || self.code.top == base {
            self.code.push_constant(text.take());
        }
        match self.code.top - base {
            1 => base,
            count => self.produce(base, None, |dst| Instr::BuildString { dst, base, count }),
        }
    }

    pub(super) fn t_string(&mut self, string: &'a ast::ExprTString) -> Result<Reg> {
        let (mut text, mut strings) = (Text::default(), Vec::new());
        let base = self.code.temporary();
        for part in &string.value {
            let raw = part.flags.prefix().is_raw();
            for element in &part.elements {
                let Some(field) = self.text_before_field(&mut text, element, raw) else {
                    continue;
                };
                strings.push(text.take());
                let value = self.push(&field.expression)?;
                let written = &self.source.text
                    [field.start().to_usize() + 1..field.expression.end().to_usize()];
                let closers = written
                    .matches('(')
                    .count()
                    .saturating_sub(written.matches(')').count());
                self.code.push_constant(Constant::Str(
                    format!("{written}{}", ")".repeat(closers)).into(),
                ));
                self.code.push_constant(match conversion(field) {
                    Conversion::None => Constant::None,
                    Conversion::Str => Constant::Str("s".into()),
                    Conversion::Repr => Constant::Str("r".into()),
                    Conversion::Ascii => Constant::Str("a".into()),
                });
                self.format_spec(
                    field
                        .format_spec
                        .as_ref()
                        .map_or(&[], |spec| &spec.elements),
                    raw,
                )?;
                self.intrinsic(Intrinsic::Interpolation, value);
            }
        }
        strings.push(text.take());
        self.pack_tuple(base + 1);
        let src = self.code.constant(Constant::Tuple(strings.into()));
        self.emit(Instr::Move { dst: base, src });
        Ok(self.intrinsic(Intrinsic::Template, base))
    }
}

fn expand_tabs(line: &str) -> String {
    let mut pieces = line.split('\t');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |line, piece| {
        format!("{line}{}{piece}", " ".repeat(8 - line.chars().count() % 8))
    })
}
