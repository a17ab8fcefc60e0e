//! Assignment and deletion.

use super::display::MAX_WINDOW;
use super::{Generator, fail};
use crate::bytecode::{BinaryOp, Instr, Operand, Reg, Src};
use crate::error::Result;
use crate::span::Span;
use crate::tree::{Expr, ExprKind, Exprs};

/// Reads the operand, but leaves it in place for a later instruction to consume.
fn kept(src: Src) -> Src {
    match src.operand() {
        Operand::Take(reg) => Src::read(reg),
        _ => src,
    }
}

impl<'a> Generator<'a, '_> {
    pub(super) fn local_target(&self, target: Expr<'a>) -> Option<Reg> {
        self.local(target.as_name()?)
    }

    pub(super) fn assignment(&mut self, targets: Exprs<'a>, value: Expr<'a>) -> Result {
        let (last, others) = targets.split_last().expect("an assignment has a target");
        if others.is_empty() {
            return self.single_assignment(last, value);
        }
        let reg = self.push(value)?;
        for target in others {
            self.assign(target, Src::read(reg))?;
        }
        self.assign(last, Src::take(reg))
    }

    pub(super) fn single_assignment(&mut self, target: Expr<'a>, value: Expr<'a>) -> Result {
        let is_plain =
            |items: Exprs| items.len() <= MAX_WINDOW && !items.iter().any(|item| item.is_starred());
        if let Some(targets) = target.elements()
            && let Some(values) = value.elements()
            && targets.len() == values.len()
            && is_plain(targets)
            && is_plain(values)
        {
            // `a, b = b, a` needs no tuple.
            let base = self.code.top;
            self.push_all(values.iter().copied())?;
            for (reg, target) in (base..).zip(targets) {
                self.assign(target, Src::take(reg))?;
            }
        } else if let Some(local) = self.local_target(target) {
            self.evaluate(value, Some(local))?;
        } else {
            let src = self.operand(value)?;
            self.assign(target, src)?;
        }
        Ok(())
    }

    pub(super) fn assign(&mut self, target: Expr<'a>, src: Src) -> Result {
        let mark = self.code.top;
        self.inside(target.span, |this| {
            match target.kind {
                ExprKind::Name { id, .. } => this.store_name(id, src),
                ExprKind::Attribute { value, attr, .. } => {
                    let object = this.operand(value)?;
                    let name = this.attribute_name(attr);
                    this.at_attribute(target.span, attr, target.span);
                    this.emit(Instr::StoreAttr { object, name, src });
                }
                ExprKind::Subscript { value, slice, .. } => {
                    let object = this.operand(value)?;
                    let key = this.operand(slice)?;
                    this.emit(Instr::StoreItem { object, key, src });
                }
                ExprKind::Tuple { elts, .. } | ExprKind::List { elts, .. } => {
                    this.unpack(target.span, elts, src)?
                }
                _ => {
                    return fail(
                        target.span,
                        "starred assignment target must be in a list or tuple",
                    );
                }
            }
            Ok(())
        })?;
        self.code.top = mark;
        Ok(())
    }

    fn unpack(&mut self, span: Span, targets: Exprs<'a>, src: Src) -> Result {
        self.reserve(span, targets.len())?;
        let star = targets.iter().position(|target| target.is_starred());
        if star != targets.iter().rposition(|target| target.is_starred()) {
            return fail(span, "multiple starred expressions in assignment");
        }
        let targets = targets
            .iter()
            .map(|&target| target.as_starred().unwrap_or(target));
        // Targets are assigned from left to right, so only a leading run of locals is written early.
        let mut regs: Vec<Reg> = targets
            .clone()
            .map_while(|target| self.local_target(target))
            .collect();
        let direct = regs.len();
        regs.resize_with(targets.len(), || self.code.temporary());
        self.unpack_into(src, &regs, star);
        for (target, reg) in targets.zip(regs).skip(direct) {
            self.assign(target, Src::take(reg))?;
        }
        Ok(())
    }

    pub(super) fn augmented_assignment(
        &mut self,
        span: Span,
        target: Expr<'a>,
        op: BinaryOp,
        value: Expr<'a>,
    ) -> Result {
        let augment = |this: &mut Self, lhs, mark, local| -> Result<Reg> {
            let rhs = this.operand(value)?;
            this.at(span);
            Ok(this.produce(mark, local, |dst| Instr::Binary {
                op,
                in_place: true,
                dst,
                lhs,
                rhs,
            }))
        };
        self.at(target.span);
        match target.kind {
            ExprKind::Attribute {
                value: owner, attr, ..
            } => {
                let object = self.operand(owner)?;
                let name = self.attribute_name(attr);
                let dst = self.code.temporary();
                self.at_attribute(target.span, attr, target.span);
                self.emit(Instr::LoadAttr {
                    dst,
                    object: kept(object),
                    name,
                });
                augment(self, Src::take(dst), dst, None)?;
                self.at_attribute(target.span, attr, target.span);
                self.emit(Instr::StoreAttr {
                    object,
                    name,
                    src: Src::take(dst),
                });
            }
            ExprKind::Subscript {
                value: owner,
                slice,
                ..
            } => {
                let object = self.operand(owner)?;
                let key = self.operand(slice)?;
                let dst = self.code.temporary();
                self.emit(Instr::LoadItem {
                    dst,
                    object: kept(object),
                    key: kept(key),
                });
                augment(self, Src::take(dst), dst, None)?;
                self.at(target.span);
                self.emit(Instr::StoreItem {
                    object,
                    key,
                    src: Src::take(dst),
                });
            }
            _ => {
                let mark = self.code.top;
                let local = self.local_target(target);
                let lhs = self.operand(target)?;
                let dst = augment(self, lhs, mark, local)?;
                if local.is_none() {
                    self.assign(target, Src::take(dst))?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn delete_all(&mut self, targets: Exprs<'a>) -> Result {
        self.settings.stack.check()?;
        let mark = self.code.top;
        for target in targets {
            self.at(target.span);
            match target.kind {
                ExprKind::Name { id, .. } => self.delete_name(id),
                ExprKind::Attribute { value, attr, .. } => {
                    let object = self.operand(value)?;
                    let name = self.attribute_name(attr);
                    self.at_attribute(target.span, attr, target.span);
                    self.emit(Instr::DeleteAttr { object, name });
                }
                ExprKind::Subscript { value, slice, .. } => {
                    let object = self.operand(value)?;
                    let key = self.operand(slice)?;
                    self.emit(Instr::DeleteItem { object, key });
                }
                ExprKind::Tuple { elts, .. } | ExprKind::List { elts, .. } => {
                    self.delete_all(elts)?
                }
                _ => return fail(target.span, "can't use starred expression here"),
            }
            self.code.top = mark;
        }
        Ok(())
    }
}
