//! Making the iterators whose insides are known, so that they can stay virtual.

use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;

use super::Recorder;
use super::helper::helper;
use super::sequences::SequenceKind;
use super::values::Traced;
use crate::ir::{Cond, Field, Op, Val};

/// The most iterators that a `zip` is followed into.
pub(super) const MAX_ZIPPED: usize = 4;
/// A range with a larger bound or step might fail the guards against overflow every time.
const MAX_RANGE_BOUND: u64 = 1 << 61;

/// An arithmetic progression.
#[derive(Clone, Copy)]
struct Progression {
    first: Val,
    length: Val,
    step: Val,
}

impl Recorder<'_> {
    pub(super) fn get_iter(&mut self, iterable: &Traced) -> Val {
        match self.known_iterator(iterable) {
            Some(iterator) => iterator,
            None => self.query(helper!(get_iter), &[iterable.val]),
        }
    }

    pub(super) fn known_iterator(&mut self, iterable: &Traced) -> Option<Val> {
        let (shape, source, position) = if let Some(sequence) = self.sequence(iterable) {
            match sequence.kind {
                SequenceKind::List | SequenceKind::Doubles => (
                    shapes::LIST_ITERATOR,
                    Field::LIST_ITERATOR_LIST,
                    Field::LIST_ITERATOR_INDEX,
                ),
                SequenceKind::Tuple => (
                    shapes::TUPLE_ITERATOR,
                    Field::TUPLE_ITERATOR_TUPLE,
                    Field::TUPLE_ITERATOR_INDEX,
                ),
            }
        } else if self.guard_exact::<Str>(iterable).is_some() {
            let shape = Characters::class().instance_shape().id;
            (shape, Field::STR_ITERATOR_TEXT, Field::STR_ITERATOR_OFFSET)
        } else if iterable.now.class().next.is_some() {
            // A built-in iterator is its own.
            self.guard_shape(iterable)?;
            return Some(iterable.val);
        } else {
            let progression = self.progression_of(iterable)?;
            return Some(self.range_iterator(progression));
        };
        let start = self.trace.int(0);
        Some(self.allocate(shape, &[(source, iterable.val), (position, start)]))
    }

    fn range_iterator(&mut self, progression: Progression) -> Val {
        let fields = [
            (Field::RANGE_ITERATOR_NEXT, progression.first),
            (Field::RANGE_ITERATOR_REMAINING, progression.length),
            (Field::RANGE_ITERATOR_STEP, progression.step),
        ];
        self.allocate(shapes::RANGE_ITERATOR, &fields)
    }

    /// The numbers of a range, for the direction that it has now.
    fn progression_of(&mut self, value: &Traced) -> Option<Progression> {
        let range = self.guard_exact::<Range>(value)?;
        let bounds = [range.start, range.stop, range.step];
        if bounds
            .iter()
            .any(|bound| bound.unsigned_abs() >= MAX_RANGE_BOUND)
        {
            return None;
        }
        let start = self
            .trace
            .load(Op::LoadFixedInt, value.val, Field::RANGE_START);
        let stop = self
            .trace
            .load(Op::LoadFixedInt, value.val, Field::RANGE_STOP);
        let step = self
            .trace
            .load(Op::LoadFixedInt, value.val, Field::RANGE_STEP);

        let zero = self.trace.int(0);
        self.guard_outcome(Cond::Lt, zero, step, range.step > 0);
        let (distance, stride) = if range.step > 0 {
            (self.distance(start, stop), step)
        } else {
            let stride = self.trace.emit(Op::IntSub, &[zero, step]);
            (self.distance(stop, start), stride)
        };

        let length = if range.step.abs() == 1 {
            self.expect_int(stride, 1);
            distance
        } else {
            // The quotient, rounded up.
            let last = self.trace.emit_by(Op::Sub, distance, 1);
            let strides = self.trace.emit(Op::FloorDiv, &[last, stride]);
            self.trace.emit_by(Op::Add, strides, 1)
        };
        Some(Progression {
            first: start,
            length,
            step,
        })
    }

    /// `high - low`, or zero if that would be negative.
    pub(super) fn distance(&mut self, low: Val, high: Val) -> Val {
        let difference = self.trace.emit(Op::IntSub, &[high, low]);
        self.trace.emit_by(Op::Max, difference, 0)
    }

    pub(super) fn reversed_range(&mut self, range: &Traced) -> Option<Val> {
        let Progression {
            first,
            length,
            step,
        } = self.progression_of(range)?;
        let steps = self.trace.emit_by(Op::Sub, length, 1);
        let distance = self.trace.emit(Op::Mul, &[steps, step]);
        let last = self.trace.emit(Op::Add, &[first, distance]);
        let zero = self.trace.int(0);
        let back = self.trace.emit(Op::IntSub, &[zero, step]);
        Some(self.range_iterator(Progression {
            first: last,
            length,
            step: back,
        }))
    }

    pub(super) fn enumerate(&mut self, args: &[Traced]) -> Option<Val> {
        let (iterable, start) = match args {
            [iterable] => (iterable, self.trace.int(0)),
            [iterable, start] => (iterable, self.integer(start)?.val),
            _ => return None,
        };
        let fields = [
            (Field::ENUMERATE_SOURCE, self.get_iter(iterable)),
            (Field::ENUMERATE_COUNT, start),
            (Field::ENUMERATE_LONG_COUNT, self.empty()),
        ];
        Some(self.allocate(Enumerate::class().instance_shape().id, &fields))
    }

    pub(super) fn zip(&mut self, iterables: &[Traced]) -> Option<Val> {
        if !(1..=MAX_ZIPPED).contains(&iterables.len()) {
            return None;
        }
        let mut iterators = Vec::new();
        for iterable in iterables {
            iterators.push(self.get_iter(iterable));
        }
        let fields = [
            (Field::ZIP_SOURCES, self.tuple(&iterators)),
            (Field::ZIP_IS_STRICT, self.trace.int(0)),
        ];
        Some(self.allocate(Zip::class().instance_shape().id, &fields))
    }
}

fn get_iter(thread: &mut Thread, [iterable]: &[Value; 1]) -> PyResult {
    protocol::iter(thread, iterable)
}
