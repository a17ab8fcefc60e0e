//! Assignment and deletion.

use ruff_python_ast::{self as ast, Expr};

use super::display::MAX_WINDOW;
use super::expression::binary_op;
use super::{Generator, Result};
use crate::bytecode::{Instr, Operand, Reg, Src};

/// The same value, left in place for a later instruction to consume.
fn kept(src: Src) -> Src {
    match src.operand() {
        Operand::Take(reg) => Src::read(reg),
        _ => src,
    }
}

fn elements(expr: &Expr) -> Option<&[Expr]> {
    match expr {
        Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
            Some(elts)
        }
        _ => None,
    }
}

impl<'a> Generator<'a> {
    pub(super) fn local_target(&self, target: &Expr) -> Option<Reg> {
        self.local(&target.as_name_expr()?.id)
    }

    pub(super) fn assignment(&mut self, targets: &'a [Expr], value: &'a Expr) -> Result {
        if let [target] = targets {
            return self.single_assignment(target, value);
        }
        let reg = self.push(value)?;
        for (index, target) in targets.iter().enumerate() {
            self.assign(
                target,
                if index + 1 == targets.len() {
                    Src::take(reg)
                } else {
                    Src::read(reg)
                },
            )?;
        }
        Ok(())
    }

    pub(super) fn single_assignment(&mut self, target: &'a Expr, value: &'a Expr) -> Result {
        let is_plain =
            |items: &[Expr]| items.len() <= MAX_WINDOW && !items.iter().any(Expr::is_starred_expr);
        match (elements(target), elements(value)) {
            // `a, b = b, a` needs no tuple.
            (Some(targets), Some(values))
                if targets.len() == values.len() && is_plain(targets) && is_plain(values) =>
            {
                let base = self.code.top;
                self.push_all(values)?;
                (base..)
                    .zip(targets)
                    .try_for_each(|(reg, target)| self.assign(target, Src::take(reg)))
            }
            _ => match self.local_target(target) {
                Some(local) => self.evaluate(value, Some(local)).map(drop),
                None => self.operand(value).and_then(|src| self.assign(target, src)),
            },
        }
    }

    pub(super) fn assign(&mut self, target: &'a Expr, src: Src) -> Result {
        let (mark, position) = (self.code.top, self.code.position);
        self.at(target);
        match target {
            Expr::Name(name) => self.store_name(&name.id, src),
            Expr::Attribute(attribute) if attribute.attr.as_str() == "__debug__" => {
                return self.fail(target, "cannot assign to __debug__");
            }
            Expr::Attribute(attribute) => {
                let (object, name) = (
                    self.operand(&attribute.value)?,
                    self.attribute_name(&attribute.attr),
                );
                self.emit(Instr::StoreAttr { object, name, src });
            }
            Expr::Subscript(subscript) => {
                let (object, key) = (
                    self.operand(&subscript.value)?,
                    self.operand(&subscript.slice)?,
                );
                self.emit(Instr::StoreItem { object, key, src });
            }
            _ => match elements(target) {
                Some(targets) => self.unpack(target, targets, src)?,
                None => {
                    return self.fail(
                        target,
                        "starred assignment target must be in a list or tuple",
                    );
                }
            },
        }
        (self.code.top, self.code.position) = (mark, position);
        Ok(())
    }

    fn unpack(&mut self, node: &Expr, targets: &'a [Expr], src: Src) -> Result {
        self.reserve(node, targets.len())?;
        let mut stars = (0..)
            .zip(targets)
            .filter(|(_, target)| target.is_starred_expr());
        let star = stars.next().map(|(position, _)| position);
        if stars.next().is_some() {
            return self.fail(node, "multiple starred expressions in assignment");
        }
        let targets = targets.iter().map(|target| {
            target
                .as_starred_expr()
                .map_or(target, |starred| &starred.value)
        });
        // Targets are assigned from left to right, so only a leading run of locals is written early.
        let mut regs: Vec<Reg> = targets
            .clone()
            .map_while(|target| self.local_target(target))
            .collect();
        let direct = regs.len();
        regs.resize_with(targets.len(), || self.code.temporary());
        let table = self.code.unpack_targets(&regs);
        self.emit(Instr::Unpack {
            src,
            targets: table,
            count: regs.len() as u16,
            star,
        });
        targets
            .zip(regs)
            .skip(direct)
            .try_for_each(|(target, reg)| self.assign(target, Src::take(reg)))
    }

    pub(super) fn augmented_assignment(&mut self, statement: &'a ast::StmtAugAssign) -> Result {
        let target = &*statement.target;
        self.at(target);
        let store = match target {
            Expr::Attribute(attribute) => {
                let (object, name) = (
                    self.operand(&attribute.value)?,
                    self.attribute_name(&attribute.attr),
                );
                let dst = self.code.temporary();
                self.emit(Instr::LoadAttr {
                    dst,
                    object: kept(object),
                    name,
                });
                Instr::StoreAttr {
                    object,
                    name,
                    src: Src::take(dst),
                }
            }
            Expr::Subscript(subscript) => {
                let (object, key) = (
                    self.operand(&subscript.value)?,
                    self.operand(&subscript.slice)?,
                );
                let dst = self.code.temporary();
                self.emit(Instr::LoadItem {
                    dst,
                    object: kept(object),
                    key: kept(key),
                });
                Instr::StoreItem {
                    object,
                    key,
                    src: Src::take(dst),
                }
            }
            _ => {
                let (mark, local) = (self.code.top, self.local_target(target));
                let lhs = self.operand(target)?;
                let dst = self.augment(statement, lhs, mark, local)?;
                return if local.is_some() {
                    Ok(())
                } else {
                    self.assign(target, Src::take(dst))
                };
            }
        };
        let current = self.code.top - 1;
        self.augment(statement, Src::take(current), current, None)?;
        self.at(target);
        self.emit(store);
        Ok(())
    }

    fn augment(
        &mut self,
        statement: &'a ast::StmtAugAssign,
        lhs: Src,
        mark: Reg,
        local: Option<Reg>,
    ) -> Result<Reg> {
        let (op, rhs) = (binary_op(statement.op), self.operand(&statement.value)?);
        self.at(statement);
        Ok(self.produce(mark, local, |dst| Instr::Binary {
            op,
            in_place: true,
            dst,
            lhs,
            rhs,
        }))
    }

    pub(super) fn delete(&mut self, target: &'a Expr) -> Result {
        let mark = self.code.top;
        self.at(target);
        match target {
            Expr::Name(name) => self.delete_name(&name.id),
            Expr::Attribute(attribute) => {
                let (object, name) = (
                    self.operand(&attribute.value)?,
                    self.attribute_name(&attribute.attr),
                );
                self.emit(Instr::DeleteAttr { object, name });
            }
            Expr::Subscript(subscript) => {
                let (object, key) = (
                    self.operand(&subscript.value)?,
                    self.operand(&subscript.slice)?,
                );
                self.emit(Instr::DeleteItem { object, key });
            }
            _ => match elements(target) {
                Some(targets) => targets.iter().try_for_each(|target| self.delete(target))?,
                None => {
                    return self.fail(
                        target,
                        format!("cannot delete {}", crate::parse::describe(target)),
                    );
                }
            },
        }
        self.code.top = mark;
        Ok(())
    }
}
