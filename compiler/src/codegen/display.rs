//! Tuple, list, set and dict displays.

use ruff_python_ast::{DictItem, Expr};

use super::{Generator, Result};
use crate::bytecode::{Constant, Instr, Intrinsic, Reg, Src};

/// Items beyond this many are added one by one, so that a long display needs no large frame.
pub(super) const MAX_WINDOW: usize = 32;

/// How many leading items can go through a window.
fn plain_prefix(items: &[Expr]) -> usize {
    items
        .iter()
        .take(MAX_WINDOW)
        .take_while(|item| !item.is_starred_expr())
        .count()
}

impl<'a> Generator<'a> {
    pub(super) fn push_all(&mut self, items: impl IntoIterator<Item = &'a Expr>) -> Result<u16> {
        items
            .into_iter()
            .try_fold(0, |count, item| self.push(item).map(|_| count + 1))
    }

    pub(super) fn tuple(&mut self, items: &'a [Expr], local: Option<Reg>) -> Result<Reg> {
        let base = self.code.top;
        if plain_prefix(items) < items.len() {
            self.list(items, None)?;
            self.intrinsic(Intrinsic::ListToTuple, base);
            return Ok(self.deliver(base, local));
        }
        let count = self.push_all(items)?;
        Ok(self.produce(base, local, |dst| Instr::BuildTuple { dst, base, count }))
    }

    pub(super) fn list(&mut self, items: &'a [Expr], local: Option<Reg>) -> Result<Reg> {
        let base = self.code.top;
        if let Some(constants) = self.fold_all(items).filter(|constants| constants.len() > 8) {
            self.produce(base, None, |dst| Instr::BuildList {
                dst,
                base,
                count: 0,
            });
            self.code.push_constant(Constant::Tuple(constants));
            self.intrinsic(Intrinsic::ListExtend, base);
            return Ok(self.deliver(base, local));
        }
        let (first, rest) = items.split_at(plain_prefix(items));
        let count = self.push_all(first)?;
        let dst = self.produce(base, local.filter(|_| rest.is_empty()), |dst| {
            Instr::BuildList { dst, base, count }
        });
        self.extend_list(dst, rest)?;
        Ok(if rest.is_empty() {
            dst
        } else {
            self.deliver(dst, local)
        })
    }

    pub(super) fn extend_list(&mut self, list: Reg, items: &'a [Expr]) -> Result {
        self.extend(list, items, Intrinsic::ListExtend, |src| {
            Instr::ListAppend { list, src }
        })
    }

    pub(super) fn set(&mut self, items: &'a [Expr], local: Option<Reg>) -> Result<Reg> {
        let base = self.code.top;
        // CPython builds these from a frozenset, which can change the order of iteration.
        if let Some(constants) = self.fold_all(items).filter(|constants| constants.len() > 2) {
            self.produce(base, None, |dst| Instr::BuildSet {
                dst,
                base,
                count: 0,
            });
            self.code.push_constant(Constant::FrozenSet(constants));
            self.intrinsic(Intrinsic::SetUpdate, base);
        } else {
            let (first, rest) = items.split_at(plain_prefix(items));
            let count = self.push_all(first)?;
            let set = self.produce(base, None, |dst| Instr::BuildSet { dst, base, count });
            self.extend(set, rest, Intrinsic::SetUpdate, |src| Instr::SetAdd {
                set,
                src,
            })?;
        }
        Ok(self.deliver(base, local))
    }

    fn extend(
        &mut self,
        into: Reg,
        items: &'a [Expr],
        spread: Intrinsic,
        add: impl Fn(Src) -> Instr,
    ) -> Result {
        for item in items {
            if let Expr::Starred(starred) = item {
                self.push(&starred.value)?;
                self.intrinsic(spread, into);
            } else {
                let src = self.operand(item)?;
                self.emit(add(src));
                self.code.top = into + 1;
            }
        }
        Ok(())
    }

    pub(super) fn dict(&mut self, items: &'a [DictItem], local: Option<Reg>) -> Result<Reg> {
        let base = self.code.top;
        let count = items
            .iter()
            .take(MAX_WINDOW / 2)
            .take_while(|item| item.key.is_some())
            .count();
        self.push_all(
            items[..count]
                .iter()
                .flat_map(|item| item.key.iter().chain([&item.value])),
        )?;
        let dict = self.produce(base, None, |dst| Instr::BuildDict {
            dst,
            base,
            count: count as u16,
        });
        for item in &items[count..] {
            if let Some(key) = &item.key {
                let (key, src) = (self.operand(key)?, self.operand(&item.value)?);
                self.emit(Instr::DictInsert { dict, key, src });
                self.code.top = dict + 1;
            } else {
                self.push(&item.value)?;
                self.intrinsic(Intrinsic::DictUpdate, dict);
            }
        }
        Ok(self.deliver(dict, local))
    }

    /// Pushes a dict whose keys are strings.
    pub(super) fn string_dict<T>(
        &mut self,
        entries: impl IntoIterator<Item = (std::rc::Rc<str>, T)>,
        mut value: impl FnMut(&mut Self, T) -> Result<Src>,
    ) -> Result<Reg> {
        let base = self.code.top;
        let dict = self.produce(base, None, |dst| Instr::BuildDict {
            dst,
            base,
            count: 0,
        });
        for (key, entry) in entries {
            let (key, src) = (self.code.constant(Constant::Str(key)), value(self, entry)?);
            self.emit(Instr::DictInsert { dict, key, src });
            self.code.top = dict + 1;
        }
        Ok(dict)
    }

    /// Replaces the temporaries from `base` up by a tuple of them.
    pub(super) fn pack_tuple(&mut self, base: Reg) -> Reg {
        let count = self.code.top - base;
        self.produce(base, None, |dst| Instr::BuildTuple { dst, base, count })
    }
}
