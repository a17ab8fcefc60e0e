//! Strings. A single ASCII character is worked on as its code.
//!
//! Most rules need only a string's *summary*: one word with its length, its first and last bytes,
//! and whether it is *narrow*, which is to say ASCII.

use minipy_compiler::bytecode::{Conversion, Reg, Src};
use minipy_vm::prelude::*;

use super::Recorder;
use super::helper::{exactly, helper};
use super::values::Traced;
use crate::ir::{Field, Op, Val, Width};

/// The bit of a summary that says that the string is narrow.
const NARROW: i64 = 1;
/// How many characters are narrow.
const ASCII: i64 = 128;
/// The summary of a narrow string of up to this many characters is all there is to it.
const MAX_SUMMARIZED: usize = 2;
/// Up to this length, `+=` copies a string for less than it costs to ask whether it is shared.
const MAX_COPIED: i64 = 256;
/// `in` compares a string with this many constants, one by one.
const MAX_OPTIONS: usize = 8;

fn is_character(value: &Value) -> bool {
    value.exact::<Str>().is_some_and(|text| text.len() == 1)
}

fn is_string(value: &Value) -> bool {
    value.exact::<Str>().is_some()
}

/// Lengths and characters.
impl Recorder<'_> {
    fn summary(&mut self, text: &Traced) -> Option<Val> {
        self.guard_exact::<Str>(text)?;
        Some(
            self.trace
                .load(Op::LoadFixedInt, text.val, Field::STR_SUMMARY),
        )
    }

    pub(super) fn string_length(&mut self, text: &Traced) -> Option<Val> {
        let summary = self.summary(text)?;
        Some(
            self.trace
                .emit_by(Op::ShiftRight, summary, Str::LENGTH_SHIFT.into()),
        )
    }

    /// The length of a string that is guarded to be narrow.
    pub(super) fn narrow_length(&mut self, text: &Traced) -> Option<Traced<usize>> {
        let now = text
            .now
            .exact::<Str>()
            .filter(|text| text.is_narrow())?
            .length();
        let summary = self.summary(text)?;
        let is_narrow = self.trace.emit_by(Op::And, summary, NARROW);
        self.expect_int(is_narrow, NARROW);
        let val = self.string_length(text)?;
        Some(Traced { val, now })
    }

    pub(super) fn load_character(&mut self, text: &Traced, key: &Traced) -> Option<Val> {
        let length = self.narrow_length(text)?;
        let index = self.position_within(key, length)?;
        Some(self.character_at(text.val, index))
    }

    /// The string is narrow, and the index is within it.
    pub(super) fn character_at(&mut self, text: Val, index: Val) -> Val {
        let bytes = self.trace.load(Op::LoadFixedInt, text, Field::STR_BYTES);
        let code = self
            .trace
            .emit_with(Op::LoadPacked, &[bytes, index, text], Width::BYTE);
        self.character(code)
    }

    /// The code is that of a narrow character.
    fn character(&mut self, code: Val) -> Val {
        let table = self.trace.address(Str::characters().as_ptr().addr());
        // The table lives for ever, and needs no owner.
        let owner = self.trace.constant(&Value::NONE);
        self.trace.emit(Op::LoadItem, &[table, code, owner])
    }

    pub(super) fn chr(&mut self, point: &Traced) -> Option<Val> {
        let code = self.integer(point)?;
        self.guard_below(code, ASCII)?;
        Some(self.character(code.val))
    }

    /// The code of a string that is guarded to be one narrow character.
    pub(super) fn code_of(&mut self, text: &Traced) -> Option<Val> {
        if !is_character(&text.now) {
            return None;
        }
        let summary = self.summary(text)?;
        let length_and_kind =
            self.trace
                .emit_by(Op::And, summary, -1 << Str::LENGTH_SHIFT | NARROW);
        self.expect_int(length_and_kind, 1 << Str::LENGTH_SHIFT | NARROW);
        let bytes = self
            .trace
            .emit_by(Op::ShiftRight, summary, Str::FIRST_BYTE_SHIFT.into());
        Some(self.trace.emit_by(Op::And, bytes, ASCII - 1))
    }

    /// A test of one character, looked up in a table of its outcomes. It must depend on nothing else.
    /// `None` unless it gives a bool for every narrow character.
    pub(super) fn tabulated(
        &mut self,
        text: &Traced,
        test: impl Fn(&mut Thread, Value) -> PyResult,
    ) -> Option<Val> {
        let code = self.code_of(text)?;
        let mut outcomes = Vec::new();
        for &character in Str::characters() {
            let outcome = test(self.thread, character.into()).ok()?;
            outcomes.push(u8::from(outcome.as_bool()?));
        }

        let table = Ref::new(Bytes::new(outcomes));
        let bytes = self.trace.address(table.0.as_ptr().addr());
        let owner = self.trace.constant(table.as_value());
        self.kept.push(table.into());
        Some(
            self.trace
                .emit_with(Op::LoadPacked, &[bytes, code, owner], Width::BYTE),
        )
    }
}

/// Comparing.
impl Recorder<'_> {
    /// Two words that compare as these strings do under `op`.
    pub(super) fn comparable_strings(
        &mut self,
        op: CompareOp,
        a: &Traced,
        b: &Traced,
    ) -> Option<[Val; 2]> {
        if !is_string(&a.now) || !is_string(&b.now) {
            return None;
        }
        if !matches!(op, CompareOp::Eq | CompareOp::Ne) {
            if !is_character(&a.now) || !is_character(&b.now) {
                return None;
            }
            return Some([self.code_of(a)?, self.code_of(b)?]);
        }

        self.guard_shape(a)?;
        self.guard_shape(b)?;
        if let Some(short) = [a, b].into_iter().find(|text| self.is_short_constant(text)) {
            self.guard_identity(short);
            return Some([self.summary(a)?, self.summary(b)?]);
        }
        Some([self.are_equal(a.val, b.val), self.trace.int(1)])
    }

    fn is_short_constant(&self, text: &Traced) -> bool {
        let now = text.now.exact::<Str>();
        now.is_some_and(|now| now.len() <= MAX_SUMMARIZED && now.is_narrow())
            && self.is_constant(text)
    }

    /// 1 or 0. Both are known to be strings.
    pub(super) fn are_equal(&mut self, a: Val, b: Val) -> Val {
        extern "C" fn strings_equal(a: &Obj<Str>, b: &Obj<Str>) -> u64 {
            a.equals(b).into()
        }
        self.call_function(
            Op::Equal,
            "strings_equal",
            strings_equal as *const () as usize,
            &[a, b],
        )
    }

    /// Whether a string is among a few constant ones.
    pub(super) fn string_in(&mut self, item: &Traced, container: &Traced) -> Option<Val> {
        let options = container.now.exact::<Tuple>()?;
        if options.len() > MAX_OPTIONS
            || !options.iter().all(is_string)
            || !self.is_constant(container)
        {
            return None;
        }
        self.guard_exact::<Str>(item)?;
        self.guard_identity(container);

        let mut is_found = self.trace.int(0);
        for option in options.iter() {
            let option = self.trace.constant(option);
            let is_equal = self.are_equal(item.val, option);
            is_found = self.trace.emit(Op::Or, &[is_found, is_equal]);
        }
        Some(is_found)
    }

    /// Whether a character is in a constant string, or a constant tuple or frozen set of strings.
    pub(super) fn character_in(&mut self, item: &Traced, container: &Traced) -> Option<Val> {
        if !is_character(&item.now) || !self.is_constant(container) {
            return None;
        }
        if !is_string(&container.now) && !is_fixed_group_of_strings(self.thread, &container.now) {
            return None;
        }
        self.guard_identity(container);
        self.tabulated(item, |thread, character| {
            Ok(protocol::contains(thread, &container.now, &character)?.into())
        })
    }
}

fn is_fixed_group_of_strings(thread: &mut Thread, container: &Value) -> bool {
    let is_immutable =
        container.exact::<Tuple>().is_some() || container.exact::<FrozenSet>().is_some();
    let is_small =
        protocol::plain_length(thread, container).is_some_and(|length| length as i64 <= ASCII);
    if !is_immutable || !is_small {
        return false;
    }
    let has_other = protocol::find(thread, container, |_, item| Ok(!is_string(&item)));
    matches!(has_other, Ok(false))
}

/// Making new strings.
impl Recorder<'_> {
    pub(super) fn concatenation(&mut self, a: &Traced, b: &Traced) -> Option<Val> {
        self.guard_exact::<Str>(a)?;
        self.guard_exact::<Str>(b)?;
        Some(self.query(helper!(concatenate), &[a.val, b.val]))
    }

    /// `a += b`, if `a` is short. Only tier 1 knows whether a string is shared, or can grow in place.
    pub(super) fn append_to_string(&mut self, a: &Traced, b: &Traced) -> Option<Val> {
        let length = Traced {
            now: a.now.exact::<Str>()?.length() as i64,
            val: self.string_length(a)?,
        };
        self.guard_below(length, MAX_COPIED)?;
        self.concatenation(a, b)
    }

    pub(super) fn build_string(&mut self, base: Reg, count: u16) -> Option<Val> {
        self.build_with(helper!(build_string), base, count)
    }

    pub(super) fn str_of(&mut self, value: Val) -> Val {
        self.query(helper!(str_of), &[value])
    }

    /// One field of an f-string.
    pub(super) fn format(
        &mut self,
        src: Src,
        conversion: Conversion,
        spec: Option<Src>,
    ) -> Option<Val> {
        let value = self.read(src);
        let leaves_strings_alone =
            spec.is_none() && matches!(conversion, Conversion::None | Conversion::Str);
        if leaves_strings_alone && self.guard_exact::<Str>(&value).is_some() {
            return Some(value.val);
        }

        let spec = match spec {
            Some(spec) => self.read(spec).val,
            None => self.trace.constant(&intern!("").view()),
        };
        let converted = match conversion {
            Conversion::None => value.val,
            Conversion::Str => self.str_of(value.val),
            Conversion::Repr => self.query(helper!(repr_of), &[value.val]),
            Conversion::Ascii => return None,
        };
        Some(self.query(helper!(format), &[converted, spec]))
    }
}

fn concatenate(_: &mut Thread, [a, b]: &[Value; 2]) -> PyResult {
    Str::sum(exactly::<Str>(a), exactly::<Str>(b))
}

fn build_string(_: &mut Thread, pieces: &[Value]) -> PyResult {
    Str::concatenate(pieces)
}

fn str_of(thread: &mut Thread, [value]: &[Value; 1]) -> PyResult {
    Ok(protocol::str(thread, value)?.into())
}

fn repr_of(thread: &mut Thread, [value]: &[Value; 1]) -> PyResult {
    Ok(protocol::repr(thread, value)?.into())
}

fn format(thread: &mut Thread, [value, spec]: &[Value; 2]) -> PyResult {
    let spec = spec.downcast().unwrap_or(intern!(""));
    Ok(protocol::format(thread, value, spec)?.into())
}
