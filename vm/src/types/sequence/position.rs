//! How far an iterator over a sequence has come, for `pickle`, `copy` and `operator.length_hint`.

use super::EXHAUSTED;
use crate::prelude::*;

pub(crate) struct Position {
    /// `None` once the iterator is exhausted.
    sequence: Option<Value>,
    /// That of the next item.
    index: i64,
    is_backward: bool,
}

impl Position {
    fn of(thread: &Thread, iterator: &Value) -> PyResult<Self> {
        let forward = |sequence: Value, index: i64| Self {
            sequence: (index != EXHAUSTED).then_some(sequence),
            index,
            is_backward: false,
        };
        if let Some(own) = iterator.downcast::<ListIterator>() {
            Ok(forward(own.list.get(thread).to_value(), own.index.get()))
        } else if let Some(own) = iterator.downcast::<TupleIterator>() {
            Ok(forward(own.tuple.get(thread).to_value(), own.index.get()))
        } else if let Some(own) = iterator.downcast::<Characters>() {
            let text = own.text.get(thread);
            let index = match own.offset.get() as i64 {
                EXHAUSTED => EXHAUSTED,
                offset => text.index_at(offset as usize) as i64,
            };
            Ok(forward(text.to_value(), index))
        } else if let Some(own) = Indexer::inside(iterator) {
            Ok(Self {
                sequence: own.sequence.filled(),
                index: own.index.get(),
                is_backward: own.step < 0,
            })
        } else {
            raise!(TypeError, "expected an iterator over a sequence")
        }
    }

    /// The sequence's length, as the iterator sees it. `None` if it has none.
    fn length(thread: &mut Thread, iterator: &Value, sequence: &Value) -> PyResult<Option<i64>> {
        if Indexer::of(iterator).is_none() {
            return Ok(Some(super::length(sequence) as i64));
        }
        if !sequence.class().defines(thread, intern!("__len__")) {
            return Ok(None);
        }
        Ok(Some(protocol::length(thread, sequence)? as i64))
    }
}

#[natives]
impl Position {
    fn __length_hint__(thread: &mut Thread, this: &Value) -> PyResult {
        let position = Self::of(thread, this)?;
        let Some(sequence) = &position.sequence else {
            return Ok(0.into());
        };
        let Some(length) = Self::length(thread, this, sequence)? else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let remaining = match position.index {
            index if index >= length => 0,
            index if position.is_backward => index + 1,
            index => length - index,
        };
        Ok(remaining.into())
    }

    fn __reduce__(thread: &mut Thread, this: &Value) -> PyResult {
        let maker = if this.is_a::<Reversed>() {
            this.class().into()
        } else if Self::of(thread, this)?.is_backward {
            builtin(thread, "reversed")
        } else {
            builtin(thread, "iter")
        };
        let position = Self::of(thread, this)?;
        Ok(match position.sequence {
            Some(sequence) => (maker, (sequence,), position.index).into(),
            None => (maker, (Tuple::empty(),)).into(),
        })
    }

    fn __setstate__(thread: &mut Thread, this: &Value, index: i64) -> PyResult<()> {
        let position = Self::of(thread, this)?;
        let Some(sequence) = &position.sequence else {
            return Ok(());
        };
        let length = Self::length(thread, this, sequence)?.unwrap_or(i64::MAX);
        let index = if position.is_backward {
            index.clamp(-1, length - 1)
        } else {
            index.clamp(0, length)
        };

        if let Some(own) = this.downcast::<ListIterator>() {
            own.index.set(index);
        } else if let Some(own) = this.downcast::<TupleIterator>() {
            own.index.set(index);
        } else if let Some(own) = this.downcast::<Characters>() {
            own.offset.set(own.text.get(thread).offset(index as usize));
        } else if let Some(own) = Indexer::inside(this) {
            own.index.set(index);
        }
        Ok(())
    }
}
