//! The items of `bytes`, `bytearray` and `array`.

use minipy_vm::prelude::*;

use super::Recorder;
use super::numbers::Number;
use super::values::Traced;
use crate::ir::{Cond, Field, Op, Val, Width};

/// The codes of the formats that are read and written inline: the integers, and doubles.
const INLINE_FORMATS: &[u8] = b"bBhHiIlLqQd";

/// A buffer whose class and format are known.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    items: Val,
    pub length: Traced<usize>,
    format: Packed,
}

impl Buffer {
    fn width(self) -> Width {
        Width {
            bytes: self.format.size,
            is_signed: !self.format.is_float() && *self.format.integer_range().start() < 0,
        }
    }

    /// The largest unsigned words are no signed ones.
    fn items_fit_a_word(self) -> bool {
        self.format.is_float() || *self.format.integer_range().end() <= i64::MAX.into()
    }
}

impl Recorder<'_> {
    pub(super) fn buffer(&mut self, value: &Traced) -> Option<Buffer> {
        let layout = ItemsLayout::of(self.thread, &value.now)?;
        let format = layout.format;
        if !value.now.class().is_built_in || !INLINE_FORMATS.contains(&format.code) {
            return None;
        }
        self.guard_shape(value)?;
        if let Some(offset) = layout.code {
            let code = self.trace.load(Op::Load8, value.val, Field::buffer(offset));
            self.expect_int(code, format.code.into());
        }

        let mut items = self
            .trace
            .load(Op::LoadInt, value.val, Field::buffer(layout.pointer));
        let mut bytes = self
            .trace
            .load(Op::LoadInt, value.val, Field::buffer(layout.size));
        if let Some(offset) = layout.skipped {
            let skipped = self
                .trace
                .load(Op::LoadInt, value.val, Field::buffer(offset));
            items = self.trace.emit(Op::Add, &[items, skipped]);
            bytes = self.trace.emit(Op::Sub, &[bytes, skipped]);
        }
        let length = Traced {
            val: self
                .trace
                .emit_by(Op::ShiftRight, bytes, format.size.ilog2().into()),
            now: layout.length,
        };
        Some(Buffer {
            items,
            length,
            format,
        })
    }

    pub(super) fn load_packed(&mut self, object: &Traced, key: &Traced) -> Option<Val> {
        let buffer = self
            .buffer(object)
            .filter(|buffer| buffer.items_fit_a_word())?;
        let index = self.position_within(key, buffer.length)?;
        let load = if buffer.format.is_float() {
            Op::LoadDouble
        } else {
            Op::LoadPacked
        };
        let item = self
            .trace
            .emit_with(load, &[buffer.items, index, object.val], buffer.width());
        Some(self.box_number(item))
    }

    pub(super) fn store_packed(
        &mut self,
        object: &Traced,
        key: &Traced,
        value: &Traced,
    ) -> Option<()> {
        if object.now.exact::<Bytes>().is_some() {
            return None;
        }
        let buffer = self.buffer(object)?;
        let index = self.position_within(key, buffer.length)?;
        let item = match self.number(value)? {
            number if buffer.format.is_float() => self.convert_to_float(number).val,
            Number::Int(int) => self.guard_fits(int, buffer.format)?,
            Number::Float(_) => return None,
        };
        let args = [buffer.items, index, object.val, item];
        self.trace.emit_with(Op::StorePacked, &args, buffer.width());
        Some(())
    }

    fn guard_fits(&mut self, int: Traced<i64>, format: Packed) -> Option<Val> {
        let range = format.integer_range();
        if !range.contains(&int.now.into()) {
            return None;
        }
        let least = self.trace.int(*range.start() as i64);
        let most = self
            .trace
            .int(i64::try_from(*range.end()).unwrap_or(i64::MAX));
        self.guard(Cond::Le, least, int.val);
        self.guard(Cond::Le, int.val, most);
        Some(int.val)
    }
}
