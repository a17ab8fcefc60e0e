//! The items of `bytes`, `bytearray` and `array`.

use minipy_vm::prelude::*;

use super::{Recorder, Traced};
use crate::ir::{Cond, Op, Region, Val};

/// A buffer whose class and format are known.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    items: Val,
    pub length: Val,
    format: Packed,
    length_now: usize,
}

impl Buffer {
    /// The immediate of a load or a store.
    fn width(self) -> usize {
        if b"bhilq".contains(&self.format.code) {
            self.format.size.wrapping_neg()
        } else {
            self.format.size
        }
    }
}

impl Recorder<'_> {
    pub(super) fn buffer(&mut self, value: &Traced) -> Option<Buffer> {
        let layout =
            ItemsLayout::of(self.thread, &value.now).filter(|_| value.now.class().is_built_in)?;
        b"bBhHiIlLqQd"
            .contains(&layout.format.code)
            .then(|| self.guard_shape(value))??;
        if let Some(offset) = layout.code {
            let code = self
                .trace
                .emit(Op::Load8, &[value.val], Region::Buffer.at(offset));
            self.expect_int(code, layout.format.code.into());
        }
        let [items, size] = [layout.pointer, layout.size].map(|offset| {
            self.trace
                .emit(Op::LoadInt, &[value.val], Region::Buffer.at(offset))
        });
        let length = self.with_constant(Op::ShiftRight, size, layout.format.size.ilog2().into());
        Some(Buffer {
            items,
            length,
            format: layout.format,
            length_now: layout.length,
        })
    }

    pub(super) fn load_packed(&mut self, object: &Traced, key: &Traced) -> Option<Val> {
        // The largest of these are no signed words.
        let buffer = self
            .buffer(object)
            .filter(|buffer| !b"LQ".contains(&buffer.format.code))?;
        let index = self.index(key, buffer.length, buffer.length_now)?;
        let (load, boxing) = if buffer.format.is_float() {
            (Op::LoadDouble, Op::BoxFloat)
        } else {
            (Op::LoadPacked, Op::BoxInt)
        };
        let item = self
            .trace
            .emit(load, &[buffer.items, index, object.val], buffer.width());
        Some(self.trace.emit(boxing, &[item], 0))
    }

    pub(super) fn store_packed(
        &mut self,
        object: &Traced,
        key: &Traced,
        value: &Traced,
    ) -> Option<Val> {
        let buffer = self
            .buffer(object)
            .filter(|_| object.now.exact::<Bytes>().is_none())?;
        let (index, number) = (
            self.index(key, buffer.length, buffer.length_now)?,
            self.number(value)?,
        );
        let item = match number {
            _ if buffer.format.is_float() => self.as_float(number).0,
            super::numbers::Number::Int(int, now) => {
                let range = Some(buffer.format.integer_range())
                    .filter(|range| range.contains(&now.into()))?;
                let [least, most] = [*range.start(), *range.end()]
                    .map(|it| self.trace.int(it.try_into().unwrap_or(i64::MAX)));
                self.guard(Cond::Le, least, int, true);
                self.guard(Cond::Le, int, most, true);
                int
            }
            _ => return None,
        };
        Some(self.trace.emit(
            Op::StorePacked,
            &[buffer.items, index, object.val, item],
            buffer.width(),
        ))
    }
}
