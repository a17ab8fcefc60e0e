//! How far the iterators over sequences have come, for `pickle` and `copy`; and `reversed`.

use std::cell::Cell;

use super::iterators::Characters;
use crate::prelude::*;

/// The built-in of this name, for a `__reduce__` to give.
pub fn builtin(thread: &Thread, name: &str) -> Value {
    super::namespace().get_str(thread, Str::intern(name)).into()
}

#[repr(transparent)]
pub struct Reversed(protocol::Indexer);

iterator!(Reversed, "reversed", [0], natives: &[Reversed::NATIVES, Indexed::NATIVES], subclassable: true);

pub(crate) struct Indexed;

/// The sequence unless it is exhausted, the next index, and the direction.
fn progress(this: &Value) -> PyResult<(Option<Value>, i64, i64)> {
    let of_indexer = |indexer: &protocol::Indexer| {
        (
            indexer.sequence.get().filled(),
            indexer.index.get(),
            indexer.step,
        )
    };
    let forward =
        |sequence: Value, index: i64| (Some(sequence).filter(|_| index != i64::MAX), index, 1);
    (this
        .downcast::<ListIterator>()
        .map(|own| forward(own.0.to_value(), own.1.get())))
    .or_else(|| {
        this.downcast::<TupleIterator>()
            .map(|own| forward(own.0.to_value(), own.1.get()))
    })
    .or_else(|| {
        this.downcast::<Characters>()
            .map(|own| forward(own.0.to_value(), own.0.index_at(own.1.get()) as i64))
    })
    .or_else(|| indexer(this).map(of_indexer))
    .ok_or_else(|| Exc::TypeError.error("expected an iterator over a sequence"))
}

pub fn indexer(this: &Value) -> Option<&protocol::Indexer> {
    this.downcast::<protocol::Indexer>()
        .map(|own| &**own)
        .or_else(|| Some(&this.downcast::<Reversed>()?.0))
}

#[natives]
impl Indexed {
    fn __length_hint__(thread: &mut Thread, this: &Value) -> PyResult {
        let (Some(sequence), index, step) = progress(this)? else {
            return Ok(0.into());
        };
        if sequence
            .class()
            .lookup(thread, intern!("__len__"))
            .is_none()
        {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        let length = protocol::length(thread, &sequence)? as i64;
        Ok(if step > 0 {
            (length - index).max(0)
        } else if index < length {
            index + 1
        } else {
            0
        }
        .into())
    }

    fn __reduce__(thread: &Thread, this: &Value) -> PyResult {
        let (sequence, index, step) = progress(this)?;
        let maker = if step > 0 {
            builtin(thread, "iter")
        } else {
            this.class().into()
        };
        Ok(sequence.map_or_else(
            || (maker.clone(), (Tuple::new([]),)).into(),
            |sequence| (maker.clone(), (sequence,), index).into(),
        ))
    }

    fn __setstate__(thread: &mut Thread, this: &Value, index: i64) -> PyResult<()> {
        let (Some(sequence), _, step) = progress(this)? else {
            return Ok(());
        };
        let length = protocol::length(thread, &sequence).map_or(i64::MAX, |length| length as i64);
        let index = if step > 0 {
            index.clamp(0, length)
        } else {
            index.clamp(-1, length - 1)
        };
        let cell = this
            .downcast::<ListIterator>()
            .map(|own| &own.1)
            .or_else(|| Some(&this.downcast::<TupleIterator>()?.1));
        cell.or_else(|| Some(&indexer(this)?.index))
            .into_iter()
            .for_each(|cell| cell.set(index));
        this.downcast::<Characters>()
            .into_iter()
            .for_each(|own| own.1.set(own.0.offset(index as usize)));
        Ok(())
    }
}

#[natives]
impl Reversed {
    #[leaf]
    fn __new__(thread: &mut Thread, class: Subclass<Self>, sequence: &Value) -> PyResult {
        let has = |thread: &Thread, name| sequence.class().lookup(thread, name);
        match has(thread, intern!("__reversed__")) {
            Some(method) if !method.is_none() => {
                protocol::call_found(thread, method, sequence, Args::new(&[]))
            }
            None if has(thread, intern!("__getitem__")).is_some() => Ok(class
                .make(Self::over(sequence, protocol::length(thread, sequence)?))
                .into()),
            _ => raise!(
                TypeError,
                "'{}' object is not reversible",
                sequence.type_name()
            ),
        }
    }
}

impl Reversed {
    pub fn over(sequence: &Value, length: usize) -> Self {
        Self(protocol::Indexer {
            sequence: Slot::new(sequence.clone()),
            index: Cell::new(length as i64 - 1),
            step: -1,
        })
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.0.step(thread)
    }
}
