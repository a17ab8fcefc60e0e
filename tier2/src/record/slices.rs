//! Slices of lists, tuples and strings. The trace works out the bounds, and the slice itself is never made.

use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;

use super::Recorder;
use super::helper::{exactly, helper, unbox_usize};
use super::values::Traced;
use crate::ir::{Cond, Field, Op, Val};

struct Parts {
    start: Traced,
    stop: Traced,
    step: Traced,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

/// A run of positions that is guarded to lie within its sequence.
struct Span {
    low: Traced<i64>,
    high: Traced<i64>,
    direction: Direction,
}

impl Recorder<'_> {
    pub(super) fn load_slice(&mut self, object: &Traced, key: &Traced) -> Option<Val> {
        let parts = self.slice_parts(key)?;
        if !matches!(
            object.now.shape_id(),
            shapes::STR | shapes::TUPLE | shapes::LIST
        ) {
            return None;
        }
        self.guard_shape(object)?;
        if let Some(part) = self.attempt(|this| this.load_span(object, &parts)) {
            return Some(part);
        }
        let operands = [object.val, parts.start.val, parts.stop.val, parts.step.val];
        Some(self.query(helper!(get_slice), &operands))
    }

    fn load_span(&mut self, object: &Traced, parts: &Parts) -> Option<Val> {
        let span = self.span(object, parts)?;
        let helper = match (object.now.shape_id(), span.direction) {
            _ if object.now.exact::<List>().is_some_and(|list| list.is_raw()) => return None,
            (shapes::LIST, Direction::Forward) => helper!(sublist),
            (shapes::LIST, Direction::Backward) => helper!(reversed_sublist),
            (shapes::STR, Direction::Forward) => helper!(substring),
            _ => return None,
        };
        let low = self.box_number(span.low.val);
        let high = self.box_number(span.high.val);
        Some(self.query(helper, &[object.val, low, high]))
    }

    /// The object is known to be a list.
    pub(super) fn store_slice(
        &mut self,
        list: &Traced,
        key: &Traced,
        value: &Traced,
    ) -> Option<()> {
        let parts = self.slice_parts(key)?;
        if self
            .attempt(|this| this.overwrite_span(list, &parts, value))
            .is_none()
        {
            let operands = [
                list.val,
                value.val,
                parts.start.val,
                parts.stop.val,
                parts.step.val,
            ];
            self.mutate(helper!(set_slice), &operands);
        }
        Some(())
    }

    /// Puts another list in place of as many items.
    fn overwrite_span(&mut self, list: &Traced, parts: &Parts, source: &Traced) -> Option<()> {
        let count_now = self.guard_exact::<List>(source)?.items(self.thread).len();
        let span = self.span(list, parts)?;
        let fits = span.high.now - span.low.now == count_now as i64;
        if !fits || span.direction == Direction::Backward || source.now.is(&list.now) {
            return None;
        }

        let room = self.trace.emit(Op::Sub, &[span.high.val, span.low.val]);
        let count = self.length(source)?;
        self.guard(Cond::Eq, room, count);
        self.guard_not(Cond::Eq, list.val, source.val);
        let low = self.box_number(span.low.val);
        self.mutate(helper!(copy_into_list), &[list.val, low, source.val]);
        Some(())
    }

    fn slice_parts(&mut self, key: &Traced) -> Option<Parts> {
        let slice = self.guard_exact::<Slice>(key)?;
        Some(Parts {
            start: self.fixed_field(key, Field::SLICE_START, &slice.start),
            stop: self.fixed_field(key, Field::SLICE_STOP, &slice.stop),
            step: self.fixed_field(key, Field::SLICE_STEP, &slice.step),
        })
    }

    /// `None` if the step is not 1 or -1, or if a bound needs clamping.
    fn span(&mut self, object: &Traced, parts: &Parts) -> Option<Span> {
        let direction = self.guard_direction(&parts.step)?;
        let zero = Traced {
            val: self.trace.int(0),
            now: 0,
        };
        let length = Traced {
            val: self.length(object)?,
            now: protocol::plain_length(self.thread, &object.now)? as i64,
        };

        let (low, high) = match direction {
            Direction::Forward => (&parts.start, &parts.stop),
            Direction::Backward => (&parts.stop, &parts.start),
        };
        let low = self.edge(low, zero, length, direction)?;
        let high = self.edge(high, length, length, direction)?;
        for (less, more) in [(zero, low), (low, high), (high, length)] {
            if less.now > more.now {
                return None;
            }
            self.guard(Cond::Le, less.val, more.val);
        }
        Some(Span {
            low,
            high,
            direction,
        })
    }

    fn guard_direction(&mut self, step: &Traced) -> Option<Direction> {
        if step.now.is_none() {
            self.expect(step.val, &Value::NONE);
            return Some(Direction::Forward);
        }
        let step = self.integer(step)?;
        self.expect_int(step.val, step.now);
        match step.now {
            1 => Some(Direction::Forward),
            -1 => Some(Direction::Backward),
            _ => None,
        }
    }

    /// One end of a span, counted from the start.
    fn edge(
        &mut self,
        bound: &Traced,
        default: Traced<i64>,
        length: Traced<i64>,
        direction: Direction,
    ) -> Option<Traced<i64>> {
        if bound.now.is_none() {
            self.expect(bound.val, &Value::NONE);
            return Some(default);
        }
        let mut edge = self.integer(bound)?;
        let zero = self.trace.int(0);
        self.guard_outcome(Cond::Lt, edge.val, zero, edge.now < 0);
        if edge.now < 0 {
            edge.val = self.trace.emit(Op::Add, &[edge.val, length.val]);
            edge.now += length.now;
        }
        // Going backward, the start is the last position and the stop is just before the first.
        if direction == Direction::Backward {
            edge.val = self.trace.emit_by(Op::IntAdd, edge.val, 1);
            edge.now += 1;
        }
        Some(edge)
    }
}

#[inline(always)]
fn as_slice(parts: &[Value; 3]) -> &Slice {
    // SAFETY: a slice is its three values, in this order.
    unsafe { &*parts.as_ptr().cast() }
}

fn get_slice(thread: &mut Thread, [object, parts @ ..]: &[Value; 4]) -> PyResult {
    protocol::get_slice(thread, object, as_slice(parts))
}

fn set_slice(thread: &mut Thread, [list, value, parts @ ..]: &[Value; 5]) -> PyResult<()> {
    exactly::<List>(list).set_slice(thread, as_slice(parts), value)
}

#[inline(always)]
fn items_between<'a>(thread: &'a Thread, [list, low, high]: &'a [Value; 3]) -> &'a [Value] {
    &exactly::<List>(list).items(thread)[unbox_usize(low)..unbox_usize(high)]
}

fn sublist(thread: &mut Thread, args: &[Value; 3]) -> Value {
    List::copying(items_between(thread, args))
}

fn reversed_sublist(thread: &mut Thread, args: &[Value; 3]) -> Value {
    List::cloning(items_between(thread, args).iter().rev())
}

fn substring(_: &mut Thread, [text, low, high]: &[Value; 3]) -> Value {
    let string = exactly::<Str>(text);
    let start = unbox_usize(low);
    let end = unbox_usize(high);
    if start == 0 && end == string.length() {
        return text.clone();
    }
    string.part_between(start, end)
}

fn copy_into_list(thread: &mut Thread, [list, low, source]: &[Value; 3]) {
    exactly::<List>(list).copy_from(thread, unbox_usize(low), exactly::<List>(source));
}
