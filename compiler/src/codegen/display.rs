//! Tuple, list, set and dict displays.

use super::Generator;
use crate::bytecode::{Constant, Instr, Intrinsic, Reg, Src};
use crate::error::Result;
use crate::tree::{Expr, Exprs};

/// Items beyond this many are added one by one, so that a long display needs no large frame.
pub(super) const MAX_WINDOW: usize = 32;
/// A longer list of constants is quicker to copy from a tuple.
const MAX_BUILT_LIST: usize = 8;
/// CPython copies a longer set of constants from a frozenset, which can change the order of iteration.
const MAX_BUILT_SET: usize = 2;

/// The leading items that can go through a window, and the rest.
fn split_plain<'a>(items: Exprs<'a>) -> (Exprs<'a>, Exprs<'a>) {
    items.split_at(
        items
            .iter()
            .take(MAX_WINDOW)
            .take_while(|item| !item.is_starred())
            .count(),
    )
}

impl<'a> Generator<'a, '_> {
    /// Returns how many there were.
    pub(super) fn push_all(&mut self, items: impl IntoIterator<Item = Expr<'a>>) -> Result<u16> {
        let base = self.code.top;
        for item in items {
            self.push(item)?;
        }
        Ok(self.code.top - base)
    }

    pub(super) fn tuple(&mut self, items: Exprs<'a>, local: Option<Reg>) -> Result<Reg> {
        let base = self.code.top;
        let (first, rest) = split_plain(items);
        if !rest.is_empty() {
            self.list(items, None)?;
            return Ok(self.intrinsic(Intrinsic::ListToTuple, base));
        }
        let count = self.push_all(first.iter().copied())?;
        Ok(self.produce(base, local, |dst| Instr::BuildTuple { dst, base, count }))
    }

    pub(super) fn list(&mut self, items: Exprs<'a>, local: Option<Reg>) -> Result<Reg> {
        let base = self.code.top;
        if items.len() > MAX_BUILT_LIST
            && let Some(constants) = self.fold_all(items)
        {
            self.pack_list(base);
            self.code.push_constant(Constant::Tuple(constants));
            return Ok(self.intrinsic(Intrinsic::ListExtend, base));
        }
        let (first, rest) = split_plain(items);
        let count = self.push_all(first.iter().copied())?;
        let local = if rest.is_empty() { local } else { None };
        let list = self.produce(base, local, |dst| Instr::BuildList { dst, base, count });
        self.extend_list(list, rest)?;
        Ok(list)
    }

    pub(super) fn extend_list(&mut self, list: Reg, items: Exprs<'a>) -> Result {
        self.extend(list, items, Intrinsic::ListExtend, |src| {
            Instr::ListAppend { list, src }
        })
    }

    pub(super) fn set(&mut self, items: Exprs<'a>) -> Result<Reg> {
        let set = self.code.top;
        if items.len() > MAX_BUILT_SET
            && let Some(constants) = self.fold_all(items)
        {
            self.pack_set(set);
            self.code.push_constant(Constant::FrozenSet(constants));
            return Ok(self.intrinsic(Intrinsic::SetUpdate, set));
        }
        let (first, rest) = split_plain(items);
        self.push_all(first.iter().copied())?;
        self.pack_set(set);
        self.extend(set, rest, Intrinsic::SetUpdate, |src| Instr::SetAdd {
            set,
            src,
        })?;
        Ok(set)
    }

    fn extend(
        &mut self,
        into: Reg,
        items: Exprs<'a>,
        spread: Intrinsic,
        add: impl Fn(Src) -> Instr,
    ) -> Result {
        for item in items {
            if let Some(iterable) = item.as_starred() {
                self.push(iterable)?;
                self.intrinsic(spread, into);
            } else {
                let src = self.operand(item)?;
                self.emit(add(src));
                self.code.top = into + 1;
            }
        }
        Ok(())
    }

    pub(super) fn dict(&mut self, keys: &[Option<Expr<'a>>], values: Exprs<'a>) -> Result<Reg> {
        let dict = self.code.top;
        let mut entries = keys.iter().copied().zip(values).peekable();
        while usize::from(self.code.top - dict) < MAX_WINDOW
            && let Some((Some(key), value)) = entries.next_if(|(key, _)| key.is_some())
        {
            self.push(key)?;
            self.push(value)?;
        }
        self.pack_dict(dict);
        for (key, value) in entries {
            if let Some(key) = key {
                let key = self.operand(key)?;
                let src = self.operand(value)?;
                self.insert(dict, key, src);
            } else {
                self.push(value)?;
                self.intrinsic(Intrinsic::DictUpdate, dict);
            }
        }
        Ok(dict)
    }

    /// Pushes a dict whose keys are strings.
    pub(super) fn string_dict(
        &mut self,
        entries: impl Iterator<Item = (&'a str, Expr<'a>)>,
        operand: fn(&mut Self, Expr<'a>) -> Result<Src>,
    ) -> Result<Reg> {
        let dict = self.pack_dict(self.code.top);
        for (key, value) in entries {
            let key = self.text(key);
            let src = operand(self, value)?;
            self.insert(dict, key, src);
        }
        Ok(dict)
    }

    /// Adds an entry, and frees the temporaries above the dict.
    pub(super) fn insert(&mut self, dict: Reg, key: Src, src: Src) {
        self.emit(Instr::DictInsert { dict, key, src });
        self.code.top = dict + 1;
    }

    /// Replaces the temporaries from `base` up by a tuple of them.
    pub(super) fn pack_tuple(&mut self, base: Reg) -> Reg {
        let count = self.code.top - base;
        self.produce(base, None, |dst| Instr::BuildTuple { dst, base, count })
    }

    pub(super) fn pack_list(&mut self, base: Reg) -> Reg {
        let count = self.code.top - base;
        self.produce(base, None, |dst| Instr::BuildList { dst, base, count })
    }

    pub(super) fn pack_set(&mut self, base: Reg) -> Reg {
        let count = self.code.top - base;
        self.produce(base, None, |dst| Instr::BuildSet { dst, base, count })
    }

    pub(super) fn pack_dict(&mut self, base: Reg) -> Reg {
        let count = (self.code.top - base) / 2;
        self.produce(base, None, |dst| Instr::BuildDict { dst, base, count })
    }
}
