//! Expressions.

use super::{Generator, fail};
use crate::bytecode::{Instr, Reg, Special, Src};
use crate::error::Result;
use crate::span::Span;
use crate::tree::{Expr, ExprKind};

impl<'a> Generator<'a, '_> {
    /// Takes one temporary at most.
    pub(super) fn operand(&mut self, expr: Expr<'a>) -> Result<Src> {
        if let Some(constant) = self.fold(expr) {
            return Ok(self.code.constant(constant));
        }
        let Some(reg) = expr.as_name().and_then(|name| self.stable_local(name)) else {
            return Ok(Src::take(self.push(expr)?));
        };
        let outer = self.code.span;
        self.at(expr.span);
        let src = self.code.read_local(reg);
        self.code.span = outer;
        Ok(src)
    }

    pub(super) fn operand_or_none(&mut self, expr: Option<Expr<'a>>) -> Result<Src> {
        match expr {
            Some(expr) => self.operand(expr),
            None => Ok(self.none()),
        }
    }

    pub(super) fn push(&mut self, expr: Expr<'a>) -> Result<Reg> {
        self.evaluate(expr, None)
    }

    /// Evaluates it only for its effects.
    pub(super) fn discard(&mut self, expr: Expr<'a>) -> Result {
        let reg = self.push(expr)?;
        self.clear(reg);
        self.code.top = reg;
        Ok(())
    }

    /// Puts the value in `local`, as the very last step, or else in the next temporary.
    pub(super) fn evaluate(&mut self, expr: Expr<'a>, local: Option<Reg>) -> Result<Reg> {
        self.reserve(expr.span, 1)?;
        self.inside(expr.span, |this| this.dispatch(expr, local))
    }

    fn dispatch(&mut self, expr: Expr<'a>, local: Option<Reg>) -> Result<Reg> {
        let mark = self.code.top;
        if let Some(constant) = self.fold(expr) {
            let src = self.code.constant(constant);
            return Ok(self.produce(mark, local, |dst| Instr::Move { dst, src }));
        }
        let reg = match expr.kind {
            ExprKind::Constant { .. } => unreachable!("a constant folds"),
            ExprKind::Starred { .. } => {
                return fail(expr.span, "can't use starred expression here");
            }
            ExprKind::Name { id, .. } => self.load_name(id, local),
            ExprKind::BinOp { left, op, right } => {
                let lhs = self.operand(left)?;
                let rhs = self.operand(right)?;
                self.produce(mark, local, |dst| Instr::Binary {
                    op,
                    in_place: false,
                    dst,
                    lhs,
                    rhs,
                })
            }
            ExprKind::UnaryOp { op, operand } => {
                let src = self.operand(operand)?;
                self.produce(mark, local, |dst| Instr::Unary { op, dst, src })
            }
            ExprKind::Attribute { value, attr, .. } => {
                self.attribute(expr.span, value, attr, local)?
            }
            ExprKind::Subscript { value, slice, .. } => {
                let object = self.operand(value)?;
                let key = self.operand(slice)?;
                self.produce(mark, local, |dst| Instr::LoadItem { dst, object, key })
            }
            ExprKind::Slice { lower, upper, step } => {
                let start = self.operand_or_none(lower)?;
                let stop = self.operand_or_none(upper)?;
                let step = self.operand_or_none(step)?;
                self.produce(mark, local, |dst| Instr::BuildSlice {
                    dst,
                    start,
                    stop,
                    step,
                })
            }
            ExprKind::NamedExpr { target, value } => {
                self.push(value)?;
                self.assign(target, Src::read(mark))?;
                mark
            }
            ExprKind::Yield { value } => {
                let src = self.yielded(expr.span, value)?;
                let dst = self.code.result(mark, local);
                self.suspend(src, Some(dst));
                dst
            }
            ExprKind::YieldFrom { value } => self.yield_from(expr.span, value, local)?,
            ExprKind::Await { value } => {
                let src = self.operand(value)?;
                self.await_value(mark, src, None, local)
            }
            ExprKind::BoolOp { op, values } => self.boolean_chain(op, values)?,
            ExprKind::Compare(comparison) => self.comparison(comparison, local)?,
            ExprKind::IfExp { test, body, orelse } => {
                self.conditional(test, body, orelse, local)?
            }
            ExprKind::Call(call) => self.call(call, local)?,
            ExprKind::Lambda { args, body } => self.lambda(expr, args, body)?,
            ExprKind::Tuple { elts, .. } => self.tuple(elts, local)?,
            ExprKind::List { elts, .. } => self.list(elts, local)?,
            ExprKind::Set { elts } => self.set(elts)?,
            ExprKind::Dict { keys, values } => self.dict(keys, values)?,
            ExprKind::ListComp { generators, .. }
            | ExprKind::SetComp { generators, .. }
            | ExprKind::DictComp { generators, .. } => self.comprehension(expr, generators)?,
            ExprKind::GeneratorExp { elt, generators } => {
                self.generator_expression(expr, elt, generators, local)?
            }
            ExprKind::JoinedStr { values } => self.joined_string(values)?,
            ExprKind::TemplateStr { values } => self.template(values)?,
            ExprKind::FormattedValue {
                value,
                conversion,
                format_spec,
            } => self.formatted_value(value, conversion, format_spec)?,
            ExprKind::Interpolation {
                value,
                str,
                conversion,
                format_spec,
            } => self.interpolation(value, str, conversion, format_spec)?,
        };
        // Only a last instruction that runs just once can write straight to the local.
        Ok(if reg == mark {
            self.deliver(mark, local)
        } else {
            reg
        })
    }

    fn attribute(
        &mut self,
        span: Span,
        value: Expr<'a>,
        attr: &'a str,
        local: Option<Reg>,
    ) -> Result<Reg> {
        let mark = self.code.top;
        if let Some(call) = self.as_super_call(value, attr) {
            let (name, explicit) = self.push_super(call, attr)?;
            return Ok(self.produce(mark, None, |dst| Instr::LoadSuper {
                dst,
                base: mark,
                name,
                method: false,
                explicit,
            }));
        }
        let object = self.operand(value)?;
        let name = self.attribute_name(attr);
        self.at_attribute(span, attr, span);
        Ok(self.produce(mark, local, |dst| Instr::LoadAttr { dst, object, name }))
    }

    /// In a chain that spans lines, an error in `whole` belongs to the line of the attribute's name.
    pub(super) fn at_attribute(&mut self, attribute: Span, name: &str, whole: Span) {
        if whole.line == attribute.end_line {
            return self.at(whole);
        }
        let column = attribute
            .end_column
            .saturating_sub(name.chars().count() as i32);
        self.at(Span::point(attribute.end_line, column).to(whole));
    }

    pub(super) fn yielded(&mut self, span: Span, value: Option<Expr<'a>>) -> Result<Src> {
        if !self.scope().kind.is_function() {
            return fail(span, "'yield' outside function");
        }
        self.operand_or_none(value)
    }

    fn yield_from(&mut self, span: Span, value: Expr<'a>, local: Option<Reg>) -> Result<Reg> {
        if !self.scope().kind.is_function() {
            return fail(span, "'yield from' outside function");
        }
        if self.scope().is_async {
            return fail(span, "'yield from' inside async function");
        }
        let mark = self.code.top;
        let src = self.operand(value)?;
        let iter = self.produce(mark, None, |dst| Instr::GetYieldFromIter { dst, src });
        Ok(self.produce(mark, local, |dst| Instr::YieldFrom { dst, iter }))
    }

    pub(super) fn await_value(
        &mut self,
        mark: Reg,
        src: Src,
        origin: Option<Special>,
        local: Option<Reg>,
    ) -> Reg {
        let iter = self.produce(mark, None, |dst| Instr::GetAwaitable { dst, src, origin });
        self.produce(mark, local, |dst| Instr::YieldFrom { dst, iter })
    }
}
