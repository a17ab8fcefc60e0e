//! Expressions.

use ruff_python_ast::{self as ast, Expr, Operator};
use ruff_text_size::{Ranged, TextRange};

use super::{Generator, Result};
use crate::bytecode::{BinaryOp, Constant, Instr, Reg, Special, Src, UnaryOp};

impl<'a> Generator<'a> {
    /// Takes one temporary at most.
    pub(super) fn operand(&mut self, expr: &'a Expr) -> Result<Src> {
        if let Some(constant) = self.fold(expr) {
            return Ok(self.code.constant(constant));
        }
        let Some(reg) = expr
            .as_name_expr()
            .and_then(|name| self.stable_local(&name.id))
        else {
            return self.push(expr).map(Src::take);
        };
        let position = self.code.position;
        self.at(expr);
        self.emit(Instr::CheckBound { reg });
        self.code.position = position;
        Ok(Src::read(reg))
    }

    pub(super) fn optional_operand(&mut self, expr: Option<&'a Expr>) -> Result<Src> {
        match expr {
            Some(expr) => self.operand(expr),
            None => Ok(self.code.constant(Constant::None)),
        }
    }

    pub(super) fn push(&mut self, expr: &'a Expr) -> Result<Reg> {
        self.evaluate(expr, None)
    }

    /// Puts the value in `local`, as the very last step, or else in the next temporary.
    pub(super) fn evaluate(&mut self, expr: &'a Expr, local: Option<Reg>) -> Result<Reg> {
        self.reserve(expr, 1)?;
        let position = self.code.position;
        self.at(expr);
        let reg = self.dispatch(expr, local)?;
        self.code.position = position;
        Ok(reg)
    }

    /// Moves a value that was built in temporary `reg` to where it is wanted.
    pub(super) fn deliver(&mut self, reg: Reg, local: Option<Reg>) -> Reg {
        let dst = self.code.result(reg, local);
        if dst != reg {
            self.emit(Instr::Move {
                dst,
                src: Src::take(reg),
            });
        }
        dst
    }

    /// Emits the instruction that consumes the temporaries from `mark` up.
    pub(super) fn produce(
        &mut self,
        mark: Reg,
        local: Option<Reg>,
        instr: impl FnOnce(Reg) -> Instr,
    ) -> Reg {
        let dst = self.code.result(mark, local);
        self.emit(instr(dst));
        dst
    }

    fn dispatch(&mut self, expr: &'a Expr, local: Option<Reg>) -> Result<Reg> {
        let mark = self.code.top;
        if let Some(constant) = self.fold(expr) {
            let src = self.code.constant(constant);
            return Ok(self.produce(mark, local, |dst| Instr::Move { dst, src }));
        }
        Ok(match expr {
            Expr::Name(name) => self.load_name(&name.id, local),
            Expr::BinOp(binary) => {
                let (op, lhs, rhs) = (
                    binary_op(binary.op),
                    self.operand(&binary.left)?,
                    self.operand(&binary.right)?,
                );
                self.produce(mark, local, |dst| Instr::Binary {
                    op,
                    in_place: false,
                    dst,
                    lhs,
                    rhs,
                })
            }
            Expr::UnaryOp(unary) => {
                let (op, src) = (unary_op(unary.op), self.operand(&unary.operand)?);
                self.produce(mark, local, |dst| Instr::Unary { op, dst, src })
            }
            Expr::Attribute(attribute) if self.load_super(attribute, false)? => {
                self.deliver(mark, local)
            }
            Expr::Attribute(attribute) => {
                let (object, name) = (
                    self.operand(&attribute.value)?,
                    self.attribute_name(&attribute.attr),
                );
                self.at_attribute(attribute, expr);
                self.produce(mark, local, |dst| Instr::LoadAttr { dst, object, name })
            }
            Expr::Subscript(subscript) => {
                let (object, key) = (
                    self.operand(&subscript.value)?,
                    self.operand(&subscript.slice)?,
                );
                self.produce(mark, local, |dst| Instr::LoadItem { dst, object, key })
            }
            Expr::Slice(slice) => {
                let start = self.optional_operand(slice.lower.as_deref())?;
                let stop = self.optional_operand(slice.upper.as_deref())?;
                let step = self.optional_operand(slice.step.as_deref())?;
                self.produce(mark, local, |dst| Instr::BuildSlice {
                    dst,
                    start,
                    stop,
                    step,
                })
            }
            Expr::Named(named) => {
                self.push(&named.value)?;
                self.assign(&named.target, Src::read(mark))?;
                self.deliver(mark, local)
            }
            Expr::Yield(yielded) => {
                let src = self.optional_operand(yielded.value.as_deref())?;
                let dst = self.produce(mark, local, |dst| Instr::Yield {
                    dst: Some(dst),
                    src,
                });
                self.emit(Instr::Resume);
                dst
            }
            Expr::YieldFrom(delegation) => {
                let src = self.operand(&delegation.value)?;
                let iter = self.produce(mark, None, |dst| Instr::GetYieldFromIter { dst, src });
                self.produce(mark, local, |dst| Instr::YieldFrom { dst, iter })
            }
            Expr::Await(awaited) => {
                let src = self.operand(&awaited.value)?;
                self.await_value(mark, src, None, local)
            }
            Expr::BoolOp(chain) => self.boolean_chain(chain, local)?,
            Expr::Compare(comparison) => self.comparison(comparison, local)?,
            Expr::If(conditional) => self.conditional(conditional, local)?,
            Expr::Call(call) => self.call(call, local)?,
            Expr::Lambda(lambda) => self.lambda(lambda).map(|reg| self.deliver(reg, local))?,
            Expr::Tuple(tuple) => self.tuple(&tuple.elts, local)?,
            Expr::List(list) => self.list(&list.elts, local)?,
            Expr::Set(set) => self.set(&set.elts, local)?,
            Expr::Dict(dict) => self.dict(&dict.items, local)?,
            Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) => {
                self.comprehension(expr, local)?
            }
            Expr::Generator(generator) => self.generator_expression(generator, local)?,
            Expr::FString(string) => self.f_string(string).map(|reg| self.deliver(reg, local))?,
            Expr::TString(string) => self.t_string(string).map(|reg| self.deliver(reg, local))?,
            Expr::Starred(_) => return self.fail(expr, "can't use starred expression here"),
            _ => return self.fail(expr, "invalid syntax"),
        })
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

    /// In a chain that spans lines, an error belongs to the line of the attribute's name.
    pub(super) fn at_attribute(&mut self, attribute: &ast::ExprAttribute, whole: impl Ranged) {
        let spans_lines = self.source.line(attribute.start()) != self.source.line(attribute.end());
        self.at(TextRange::new(
            if spans_lines {
                attribute.attr.start()
            } else {
                whole.start()
            },
            whole.end(),
        ));
    }
}

pub(super) fn binary_op(op: Operator) -> BinaryOp {
    match op {
        Operator::Add => BinaryOp::Add,
        Operator::Sub => BinaryOp::Sub,
        Operator::Mult => BinaryOp::Mul,
        Operator::MatMult => BinaryOp::MatMul,
        Operator::Div => BinaryOp::TrueDiv,
        Operator::FloorDiv => BinaryOp::FloorDiv,
        Operator::Mod => BinaryOp::Mod,
        Operator::Pow => BinaryOp::Pow,
        Operator::LShift => BinaryOp::LShift,
        Operator::RShift => BinaryOp::RShift,
        Operator::BitAnd => BinaryOp::And,
        Operator::BitOr => BinaryOp::Or,
        Operator::BitXor => BinaryOp::Xor,
    }
}

fn unary_op(op: ast::UnaryOp) -> UnaryOp {
    match op {
        ast::UnaryOp::USub => UnaryOp::Neg,
        ast::UnaryOp::UAdd => UnaryOp::Pos,
        ast::UnaryOp::Invert => UnaryOp::Invert,
        ast::UnaryOp::Not => UnaryOp::Not,
    }
}
