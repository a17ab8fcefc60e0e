//! Docstrings, f-strings and t-strings.

use super::Generator;
use super::call::Callee;
use super::display::MAX_WINDOW;
use crate::bytecode::{Constant, Conversion, Instr, Intrinsic, Reg, Src};
use crate::error::{CompileError, ErrorKind, Result};
use crate::tree::{self, Block, Expr, ExprKind, Exprs};

const SPACE: u32 = ' ' as u32;
const TAB_SIZE: usize = 8;

fn conversion_of(code: i32) -> Conversion {
    Conversion::from_code(code).expect("the parser or the validator checked it")
}

/// Only a tree that a program made has other parts in an f-string.
fn is_surely_string(part: Expr) -> bool {
    match part.kind {
        ExprKind::Constant { value, .. } => value.is_string(),
        ExprKind::FormattedValue { .. } => true,
        _ => false,
    }
}

fn expand_tabs(line: &[u32]) -> Vec<u32> {
    let mut expanded = Vec::with_capacity(line.len());
    for &point in line {
        if point == '\t'.into() {
            expanded.resize((expanded.len() + 1).next_multiple_of(TAB_SIZE), SPACE);
        } else {
            expanded.push(point);
        }
    }
    expanded
}

/// Removes the first line's indentation, and that which the other lines have in common.
fn dedent(text: &[u32]) -> Vec<u32> {
    let newline = u32::from('\n');
    let lines: Vec<_> = text
        .split(|&point| point == newline)
        .map(expand_tabs)
        .collect();
    let indent = |line: &[u32]| line.iter().take_while(|&&point| point == SPACE).count();
    let later_indents = lines[1..]
        .iter()
        .filter(|line| indent(line) < line.len())
        .map(|line| indent(line));
    let margin = later_indents.min().unwrap_or(0);

    let mut dedented = lines[0][indent(&lines[0])..].to_vec();
    for line in &lines[1..] {
        dedented.push(newline);
        dedented.extend(&line[indent(line).min(margin)..]);
    }
    dedented
}

impl<'a> Generator<'a, '_> {
    /// The docstring to keep, and the statements after it.
    pub(super) fn split_docstring(&self, body: Block<'a>) -> (Option<Constant>, Block<'a>) {
        match tree::docstring(body).and_then(Constant::code_points) {
            Some(text) if self.settings.optimize < 2 => {
                (Some(Constant::from_code_points(&dedent(&text))), &body[1..])
            }
            Some(_) => (None, &body[1..]),
            None => (None, body),
        }
    }

    pub(super) fn joined_string(&mut self, parts: Exprs<'a>) -> Result<Reg> {
        let base = self.code.top;
        match parts {
            [] => return Ok(self.push_text("")),
            [only] => return self.push(only),
            _ if !parts.iter().copied().all(is_surely_string) => return self.checked_join(parts),
            _ => {}
        }
        let whole = self.code.span;
        let join = |this: &mut Self| {
            let count = this.code.top - base;
            this.at(whole);
            this.produce(base, None, |dst| Instr::BuildString { dst, base, count })
        };
        for part in parts {
            if usize::from(self.code.top - base) >= MAX_WINDOW {
                join(self);
            }
            self.push_part(part)?;
        }
        Ok(join(self))
    }

    /// Text has no place of its own, so that a tracer hears only of the lines that have fields.
    fn push_part(&mut self, part: Expr<'a>) -> Result<Reg> {
        match part.as_constant() {
            Some(text) => Ok(self.code.push_constant(text.clone())),
            None => self.push(part),
        }
    }

    /// `"".join(parts)`, which raises if one is not a string.
    fn checked_join(&mut self, parts: &[Expr<'a>]) -> Result<Reg> {
        let object = self.text("");
        let name = self.code.name("join");
        let base = self.produce(self.code.top, None, |dst| Instr::LoadMethod {
            dst,
            object,
            name,
        });
        self.code.temporary();
        let first = self.code.top;
        self.push_all(parts.iter().copied())?;
        self.pack_list(first);
        Ok(self.finish_call(Callee::Method(base), None, None))
    }

    fn format_spec(&mut self, spec: Expr<'a>) -> Result<Reg> {
        if let ExprKind::JoinedStr { values } = spec.kind
            && values.iter().copied().all(is_surely_string)
        {
            self.settings.stack.check()?;
            return self.joined_string(values);
        }
        self.checked_join(&[spec])
    }

    pub(super) fn formatted_value(
        &mut self,
        value: Expr<'a>,
        conversion: i32,
        spec: Option<Expr<'a>>,
    ) -> Result<Reg> {
        let mark = self.code.top;
        let mut conversion = conversion_of(conversion);
        let mut src = self.operand(value)?;
        let has_fields = |spec: Expr| !matches!(spec.kind, ExprKind::JoinedStr { values } if values.iter().all(|part| part.as_constant().is_some()));
        if conversion != Conversion::None && spec.is_some_and(has_fields) {
            // The conversion comes before the code in the spec.
            src = Src::take(self.produce(mark, None, |dst| Instr::Format {
                dst,
                src,
                conversion,
                spec: None,
            }));
            conversion = Conversion::None;
        }
        let spec = match spec {
            Some(spec) => Some(Src::take(self.format_spec(spec)?)),
            None => None,
        };
        Ok(self.produce(mark, None, |dst| Instr::Format {
            dst,
            src,
            conversion,
            spec,
        }))
    }

    pub(super) fn interpolation(
        &mut self,
        value: Expr<'a>,
        code: &Constant,
        conversion: i32,
        spec: Option<Expr<'a>>,
    ) -> Result<Reg> {
        let base = self.push(value)?;
        self.code.push_constant(code.clone());
        match conversion_of(conversion).symbol().strip_prefix('!') {
            Some(letter) => self.push_text(letter),
            None => self.code.push_constant(Constant::None),
        };
        match spec {
            Some(spec) => self.format_spec(spec)?,
            None => self.push_text(""),
        };
        Ok(self.intrinsic(Intrinsic::Interpolation, base))
    }

    pub(super) fn template(&mut self, parts: Exprs<'a>) -> Result<Reg> {
        let is_field = |part: &&Expr| matches!(part.kind, ExprKind::Interpolation { .. });
        let mut strings = Vec::new();
        for run in parts.split(|part| is_field(&part)) {
            let texts: Option<Vec<_>> = run
                .iter()
                .map(|part| part.as_constant()?.code_points())
                .collect();
            let Some(texts) = texts else {
                return Err(CompileError::unplaced(
                    ErrorKind::Value,
                    "TemplateStr can only contain strings and Interpolation nodes",
                ));
            };
            strings.push(Constant::from_code_points(&texts.concat()));
        }
        let base = self.code.push_constant(Constant::Tuple(strings.into()));
        self.push_all(parts.iter().filter(is_field).copied())?;
        self.pack_tuple(base + 1);
        Ok(self.intrinsic(Intrinsic::Template, base))
    }
}
