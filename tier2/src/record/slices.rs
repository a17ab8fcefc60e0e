//! Slices of lists and strings. The trace works out the bounds, and the slice itself is never made.

use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;

use super::objects::{FIRST_FIELD, SECOND_FIELD, THIRD_FIELD};
use super::{Recorder, Traced};
use crate::helpers::leaf;
use crate::ir::{Cond, Op, Val};

/// A run of positions that is guarded to lie within its sequence.
struct Span {
    low: Val,
    high: Val,
    count_now: usize,
    is_reversed: bool,
}

#[inline(always)]
fn slice(parts: &[Value]) -> &Slice {
    // SAFETY: a slice is its three values, in this order.
    unsafe { &*parts[..3].as_ptr().cast() }
}

#[inline(always)]
fn position(boxed: &Value) -> usize {
    boxed.small_int().unwrap_or_default() as usize
}

#[inline(always)]
fn between<'a>(thread: &'a Thread, list: &'a Value, low: &Value, high: &Value) -> &'a [Value] {
    list.exact::<List>().map_or(&[], |list| {
        &list.items(thread)[position(low)..position(high)]
    })
}

impl Recorder<'_> {
    fn slice_parts(&mut self, key: &Traced) -> Option<[Traced; 3]> {
        let slice = self.guard_exact::<Slice>(key)?;
        let parts = [
            (FIRST_FIELD, &slice.start),
            (SECOND_FIELD, &slice.stop),
            (THIRD_FIELD, &slice.step),
        ];
        Some(parts.map(|(offset, now)| self.fixed_field(key, offset, now)))
    }

    /// `None` if the step is not 1 or -1, or if a bound needs clamping.
    fn span(&mut self, object: &Traced, [start, stop, step]: &[Traced; 3]) -> Option<Span> {
        let is_reversed = step.now.small_int() == Some(-1);
        match step.now.small_int() {
            Some(now @ (1 | -1)) => self
                .integer(step)
                .map(|(step, _)| self.expect_int(step, now))?,
            _ => step.now.is_none().then(|| self.guard_identity(step))?,
        }
        let (zero, length) = (
            (self.trace.int(0), 0),
            (
                self.length(object)?,
                protocol::plain_length(self.thread, &object.now)? as i64,
            ),
        );
        let mut edge = |part: &Traced, default| {
            if part.now.is_none() {
                self.guard_identity(part);
                return Some(default);
            }
            let (mut val, mut now) = self.integer(part)?;
            self.guard(Cond::Lt, val, zero.0, now < 0);
            if now < 0 {
                (val, now) = (
                    self.trace.emit(Op::Add, &[val, length.0], 0),
                    now + length.1,
                );
            }
            // Going backward, the start is the last position and the stop is just before the first.
            let shift = i64::from(is_reversed);
            Some((self.with_constant(Op::IntAdd, val, shift), now + shift))
        };
        let (low, high) = if is_reversed {
            (stop, start)
        } else {
            (start, stop)
        };
        let (low, high) = (edge(low, zero)?, edge(high, length)?);
        for (less, more) in [(zero, low), (low, high), (high, length)] {
            (less.1 <= more.1).then(|| self.guard(Cond::Le, less.0, more.0, true))?;
        }
        Some(Span {
            low: low.0,
            high: high.0,
            count_now: (high.1 - low.1) as usize,
            is_reversed,
        })
    }

    pub(super) fn load_slice(&mut self, object: &Traced, key: &Traced) -> Option<Val> {
        let (shape, parts) = (object.now.shape_id(), self.slice_parts(key)?);
        (shapes::STR..=shapes::LIST)
            .contains(&shape)
            .then(|| self.guard_shape(object))??;
        let direct = self.attempt(|this| {
            let span = this.span(object, &parts)?;
            let helper = match (shape, span.is_reversed) {
                (shapes::LIST, false) => {
                    leaf!(|thread, [list, low, high]| Ok(List::cloning(
                        between(thread, list, low, high).iter()
                    )))
                }
                (shapes::LIST, true) => {
                    leaf!(|thread, [list, low, high]| Ok(List::cloning(
                        between(thread, list, low, high).iter().rev()
                    )))
                }
                (shapes::STR, false) => {
                    leaf!(|_, [text, low, high]| Ok(text
                        .exact::<Str>()
                        .map(|it| it.part_between(position(low), position(high)))
                        .into()))
                }
                _ => return None,
            };
            let [low, high] =
                [span.low, span.high].map(|edge| this.trace.emit(Op::BoxInt, &[edge], 0));
            Some(
                this.trace
                    .emit(Op::CallQuery, &[object.val, low, high], helper),
            )
        });
        Some(direct.unwrap_or_else(|| {
            let helper = leaf!(|thread, [object, parts @ ..]| protocol::get_slice(
                thread,
                object,
                slice(parts)
            ));
            self.call_helper(
                Op::CallQuery,
                helper,
                &[object, &parts[0], &parts[1], &parts[2]],
            )
        }))
    }

    /// The object is known to be a list.
    pub(super) fn store_slice(
        &mut self,
        list: &Traced,
        key: &Traced,
        value: &Traced,
    ) -> Option<Val> {
        let parts = self.slice_parts(key)?;
        let in_place = self.attempt(|this| {
            let count_now = this
                .guard_exact::<List>(value)
                .filter(|_| !value.now.is(&list.now))?
                .items(this.thread)
                .len();
            let span = this
                .span(list, &parts)
                .filter(|span| !span.is_reversed && span.count_now == count_now)?;
            let (room, count) = (
                this.trace.emit(Op::Sub, &[span.high, span.low], 0),
                this.length(value)?,
            );
            this.guard(Cond::Eq, room, count, true);
            this.guard(Cond::Eq, list.val, value.val, false);
            let helper = leaf!(|thread, [list, low, source]| {
                Ok(list
                    .exact::<List>()
                    .zip(source.exact::<List>())
                    .map(|(list, source)| list.copy_from(thread, position(low), source))
                    .into())
            });
            let low = this.trace.emit(Op::BoxInt, &[span.low], 0);
            Some(
                this.trace
                    .emit(Op::CallLeaf, &[list.val, low, value.val], helper),
            )
        });
        Some(in_place.unwrap_or_else(|| {
            let helper = leaf!(|thread, [list, value, parts @ ..]| {
                list.exact::<List>()
                    .map(|list| list.set_slice(thread, slice(parts), value))
                    .transpose()
                    .map(Value::from)
            });
            self.call_helper(
                Op::CallLeaf,
                helper,
                &[list, value, &parts[0], &parts[1], &parts[2]],
            )
        }))
    }
}
