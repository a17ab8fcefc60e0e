//! Strings. A single ASCII character is worked on as its code.

use minipy_vm::prelude::*;

use super::objects::FIRST_FIELD;
use super::{Recorder, Traced};
use crate::helpers::leaf;
use crate::ir::{Cond, Op, Val};

extern "C" fn are_equal(a: &Obj<Str>, b: &Obj<Str>) -> u64 {
    a.equals(b).into()
}

fn is_character(value: &Value) -> bool {
    value.exact::<Str>().is_some_and(|text| text.len() == 1)
}

impl Recorder<'_> {
    fn summary(&mut self, text: &Traced) -> Option<Val> {
        self.guard_exact::<Str>(text)
            .map(|_| self.trace.emit(Op::LoadFixedInt, &[text.val], FIRST_FIELD))
    }

    pub(super) fn string_length(&mut self, text: &Traced) -> Option<Val> {
        self.summary(text)
            .map(|summary| self.with_constant(Op::ShiftRight, summary, Str::LENGTH_SHIFT.into()))
    }

    /// The length of a string that is guarded to be ASCII.
    pub(super) fn narrow_length(&mut self, text: &Traced) -> Option<Val> {
        let summary = text
            .now
            .exact::<Str>()?
            .is_narrow()
            .then(|| self.summary(text))??;
        let is_narrow = self.with_constant(Op::And, summary, 1);
        self.expect_int(is_narrow, 1);
        self.string_length(text)
    }

    /// `a + b`. For `+=`, only tier 1 knows whether a string is shared and can grow in place, so this
    /// is for strings short enough that copying them costs less than asking it.
    pub(super) fn concatenation(&mut self, a: &Traced, b: &Traced, in_place: bool) -> Option<Val> {
        const MAX_COPIED: usize = 256;
        let (first, _) = self.guard_exact::<Str>(a).zip(self.guard_exact::<Str>(b))?;
        if in_place {
            let length = self.string_length(a)?;
            self.guard_below(length, first.length() as i64, MAX_COPIED as i64)?;
        }
        let helper = leaf!(|_, [a, b]| Ok(a
            .exact::<Str>()
            .zip(b.exact::<Str>())
            .map(|(a, b)| Str::sum(a, b))
            .transpose()?
            .into()));
        Some(self.call_helper(Op::CallQuery, helper, &[a, b]))
    }

    /// Whether a string is among a few constant ones.
    pub(super) fn string_in(&mut self, item: &Traced, container: &Traced) -> Option<Val> {
        let options = container
            .now
            .exact::<Tuple>()
            .filter(|options| options.len() <= 8 && self.is_constant(container))?;
        options
            .iter()
            .all(|option| option.exact::<Str>().is_some())
            .then(|| self.guard_exact::<Str>(item))??;
        self.guard_identity(container);
        let none = self.trace.int(0);
        Some(options.iter().fold(none, |found, option| {
            let option = self.trace.constant(option);
            let is_equal = self.trace.emit(
                Op::Equal,
                &[item.val, option],
                are_equal as *const () as usize,
            );
            self.trace.emit(Op::Or, &[found, is_equal], 0)
        }))
    }

    pub(super) fn character_at(&mut self, text: Val, index: Val) -> Val {
        let bytes = self
            .trace
            .emit(Op::LoadFixedInt, &[text], Str::START_OFFSET);
        let code = self.trace.emit(Op::LoadPacked, &[bytes, index, text], 1);
        self.character(code)
    }

    /// The code is below 128.
    pub(super) fn character(&mut self, code: Val) -> Val {
        let (table, owner) = (
            self.trace.int(Str::characters().as_ptr() as i64),
            self.trace.constant(&Value::NONE),
        );
        self.trace.emit(Op::LoadItem, &[table, code, owner], 0)
    }

    pub(super) fn code(&mut self, text: &Traced) -> Option<Val> {
        let summary = is_character(&text.now).then(|| self.summary(text))??;
        let kind = self.with_constant(Op::And, summary, -1 << Str::LENGTH_SHIFT | 1);
        self.expect_int(kind, 1 << Str::LENGTH_SHIFT | 1);
        let bytes = self.with_constant(Op::ShiftRight, summary, Str::FIRST_BYTE_SHIFT.into());
        Some(self.with_constant(Op::And, bytes, 0x7F))
    }

    /// A test of one character, looked up in a table of its outcomes. It must depend on nothing else.
    pub(super) fn tabulated(
        &mut self,
        text: &Traced,
        test: impl Fn(&mut Thread, Value) -> PyResult,
    ) -> Option<Val> {
        let code = self.code(text)?;
        let outcomes = Str::characters()
            .iter()
            .map(|&it| Some(u8::from(test(self.thread, it.into()).ok()?.as_bool()?)));
        let table = Ref::new(Bytes(outcomes.collect::<Option<_>>()?));
        let (bytes, owner) = (
            self.trace.int(table.0.as_ptr() as i64),
            self.trace.constant(table.as_value()),
        );
        self.kept.push(table.into());
        Some(self.trace.emit(Op::LoadPacked, &[bytes, code, owner], 1))
    }

    /// Two words that compare as these strings do under `op`.
    pub(super) fn comparable_strings(
        &mut self,
        op: CompareOp,
        a: &Traced,
        b: &Traced,
    ) -> Option<(Val, Val)> {
        let (a_text, b_text) = a.now.exact::<Str>().zip(b.now.exact::<Str>())?;
        match op {
            // The summary of a string of two bytes or fewer is all there is to it.
            CompareOp::Eq | CompareOp::Ne
                if let Some(short) =
                    [(a, a_text), (b, b_text)].into_iter().find(|(it, text)| {
                        text.len() <= 2 && text.is_narrow() && self.is_constant(it)
                    }) =>
            {
                self.guard_identity(short.0);
                self.summary(a).zip(self.summary(b))
            }
            CompareOp::Eq | CompareOp::Ne => {
                self.guard_shape(a).and(self.guard_shape(b))?;
                Some((
                    self.trace
                        .emit(Op::Equal, &[a.val, b.val], are_equal as *const () as usize),
                    self.trace.int(1),
                ))
            }
            _ => (is_character(&a.now) && is_character(&b.now))
                .then(|| self.code(a).zip(self.code(b)))?,
        }
    }

    /// Whether a character is in a constant string, or a constant tuple or set of strings.
    pub(super) fn character_in(&mut self, item: &Traced, container: &Traced) -> Option<Val> {
        let is_immutable = container.now.exact::<Tuple>().is_some()
            || container.now.exact::<FrozenSet>().is_some();
        let is_of_strings = |thread: &mut Thread| {
            protocol::length(thread, &container.now).is_ok_and(|length| length <= 128)
                && matches!(
                    protocol::find(thread, &container.now, |_, it| Ok(it
                        .exact::<Str>()
                        .is_none())),
                    Ok(false)
                )
        };
        let is_fit = is_character(&item.now)
            && self.is_constant(container)
            && (container.now.exact::<Str>().is_some()
                || is_immutable && is_of_strings(self.thread));
        is_fit.then(|| self.guard_identity(container))?;
        self.tabulated(item, |thread, character| {
            protocol::contains(thread, &container.now, &character).map(Value::from)
        })
    }

    pub(super) fn chr(&mut self, point: &Traced) -> Option<Val> {
        let (code, _) = self
            .integer(point)
            .filter(|(_, now)| (0..128).contains(now))?;
        let limit = self.trace.int(128);
        self.guard(Cond::Below, code, limit, true);
        Some(self.character(code))
    }
}
