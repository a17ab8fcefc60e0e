//! The methods of `set` and `frozenset`, and of the dict views that act like them.

use std::cell::Cell;

use super::dict::View;
use super::or_decline;
use crate::prelude::*;

pub(crate) struct AnySet;

#[derive(Clone)]
struct SetIterator {
    set: Value,
    position: Cell<usize>,
    length: usize,
}

iterator!(SetIterator, "set_iterator", [set], natives: &[SetIterator::NATIVES], step_effects: Effects::ChangesReceiver);

#[natives]
impl SetIterator {
    fn __length_hint__(&self, thread: &mut Thread) -> usize {
        self.__reduce__(thread).map_or(0, |(_, (rest,))| rest.len())
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult<(Value, (Vec<Value>,))> {
        Ok((
            super::builtin(thread, "iter"),
            (protocol::collect(
                thread,
                Ref::new(self.clone()).as_value(),
            )?,),
        ))
    }
}

impl SetIterator {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let (set, mut position) = (contents(&self.set)?, self.position.get());
        if position == usize::MAX {
            return Ok(None);
        } else if set.length(thread) != self.length {
            raise!(RuntimeError, "Set changed size during iteration");
        }
        let key = set.next_key(thread, &mut position);
        self.position
            .set(if key.is_some() { position } else { usize::MAX });
        Ok(key)
    }
}

fn contents(value: &Value) -> PyResult<&Set> {
    value
        .as_set()
        .ok_or_else(|| Exc::TypeError.error(format!("expected a set, not '{}'", value.type_name())))
}

/// A new set, frozen if `like` is, which `fill` may change.
fn build(
    thread: &mut Thread,
    like: &Value,
    fill: impl FnOnce(&mut Thread, &Set) -> PyResult<()>,
) -> PyResult {
    let made: Value = if like.downcast::<FrozenSet>().is_some() {
        Ref::new(FrozenSet(Set::empty())).into()
    } else {
        Ref::new(Set::empty()).into()
    };
    fill(thread, contents(&made)?).map(|()| made)
}

fn to_set(thread: &mut Thread, items: &Value) -> PyResult {
    if items.as_set().is_some() {
        Ok(items.clone())
    } else {
        AnySet::union(thread, items, &[])
    }
}

/// Those of `items` whose presence in `other` is `wanted`.
fn select(
    thread: &mut Thread,
    like: &Value,
    items: &Value,
    other: &Value,
    wanted: bool,
) -> PyResult {
    let other = to_set(thread, other)?;
    let other = contents(&other)?;
    build(thread, like, |thread, set| match items.as_set() {
        // As in CPython, whose order this decides, few keys are taken from a copy of many.
        Some(many) if !wanted && many.length(thread) / 4 > other.length(thread) => set
            .extend(thread, items)
            .and_then(|()| set.subtract(thread, other)),
        Some(source) => set.select(thread, source, other, wanted),
        None => protocol::for_each(thread, items, |thread, item| {
            if other.contains(thread, &item)? == wanted {
                set.insert(thread, &item)
            } else {
                Ok(())
            }
        }),
    })
}

/// Operators, unlike methods, take only sets, unless a dict view is involved.
fn operator<T: Into<Value>>(
    this: &Value,
    other: &Value,
    apply: impl FnOnce() -> PyResult<T>,
) -> PyResult {
    or_decline(
        (other.as_set().is_some() || View::is_set_like(this) || View::is_set_like(other))
            .then(apply)
            .transpose(),
    )
}

fn includes(
    thread: &mut Thread,
    whole: &Value,
    part: &Value,
    lengths: fn(&usize, &usize) -> bool,
) -> PyResult {
    let is_set = |value: &Value| value.as_set().is_some() || View::is_set_like(value);
    let test = || {
        Ok(lengths(
            &protocol::length(thread, whole)?,
            &protocol::length(thread, part)?,
        ) && !protocol::find(thread, part, |thread, item| {
            Ok(!protocol::contains(thread, whole, &item)?)
        })?)
    };
    or_decline((is_set(whole) && is_set(part)).then(test).transpose())
}

impl AnySet {
    /// The operators on two sets.
    pub fn binary(
        thread: &mut Thread,
        op: BinaryOp,
        a: &Value,
        b: &Value,
    ) -> PyResult<Option<Value>> {
        let apply = match op {
            BinaryOp::Or => Self::__or__,
            BinaryOp::And => Self::__and__,
            BinaryOp::Sub => Self::__sub__,
            _ => return Ok(None),
        };
        apply(thread, a, b).map(Some)
    }
}

#[natives(leaf(reads))]
impl AnySet {
    #[leaf]
    fn __len__(thread: &Thread, this: &Value) -> PyResult<usize> {
        Ok(contents(this)?.length(thread))
    }
    #[leaf]
    fn __contains__(thread: &mut Thread, this: &Value, item: &Value) -> PyResult<bool> {
        contents(this)?.contains(thread, item)
    }
    #[leaf]
    fn __iter__(thread: &Thread, this: &Value) -> PyResult {
        Ok(Ref::new(SetIterator {
            set: this.clone(),
            position: Cell::new(0),
            length: Self::__len__(thread, this)?,
        })
        .into())
    }
    #[leaf]
    fn copy(thread: &mut Thread, this: &Value) -> PyResult {
        if this.class().is(FrozenSet::class()) {
            Ok(this.clone())
        } else {
            Self::union(thread, this, &[])
        }
    }

    fn __reduce__(thread: &mut Thread, this: &Value) -> PyResult {
        contents(this)?;
        Ok((
            this.class(),
            (protocol::collect(thread, this)?,),
            protocol::call_method(thread, this, intern!("__getstate__"), &[])?,
        )
            .into())
    }

    fn __ror__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        operator(this, other, || {
            Self::union(thread, other, std::slice::from_ref(this))
        })
    }
    fn __rand__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        operator(this, other, || {
            Self::intersection(thread, other, std::slice::from_ref(this))
        })
    }
    fn __rsub__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        operator(this, other, || select(thread, other, other, this, false))
    }
    fn __rxor__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        operator(this, other, || {
            Self::symmetric_difference(thread, other, this)
        })
    }

    fn __repr__(thread: &mut Thread, this: &Value) -> PyResult<TextBuf> {
        let (name, items) = (this.class().name(), protocol::collect(thread, this)?);
        if thread.in_repr.contains(&this.bits()) {
            return Ok(text!("{name}(...)"));
        }
        let listed = protocol::container_repr(thread, this, ["{", "}"], |thread| {
            protocol::join_reprs(thread, &items)
        })?;
        Ok(if items.is_empty() {
            text!("{name}()")
        } else if this.exact::<Set>().is_some() {
            listed
        } else {
            text!("{name}({listed})")
        })
    }

    #[leaf]
    fn union(thread: &mut Thread, this: &Value, others: &[Value]) -> PyResult {
        build(thread, this, |thread, set| {
            set.extend(thread, this)
                .and_then(|()| set.update(thread, others))
        })
    }

    #[leaf]
    fn intersection(thread: &mut Thread, this: &Value, others: &[Value]) -> PyResult {
        let start = if others.is_empty() {
            Self::union(thread, this, &[])?
        } else {
            to_set(thread, this)?
        };
        others.iter().try_fold(start, |so_far, other| {
            let is_larger = other.as_set().is_some_and(|other| {
                other.length(thread) > so_far.as_set().map_or(0, |set| set.length(thread))
            });
            if is_larger {
                select(thread, this, &so_far, other, true)
            } else {
                select(thread, this, other, &so_far, true)
            }
        })
    }

    #[leaf]
    fn difference(thread: &mut Thread, this: &Value, others: &[Value]) -> PyResult {
        let start = if others.is_empty() {
            Self::union(thread, this, &[])?
        } else {
            this.clone()
        };
        others.iter().try_fold(start, |so_far, other| {
            select(thread, this, &so_far, other, false)
        })
    }

    fn symmetric_difference(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        build(thread, this, |thread, set| {
            set.extend(thread, other)
                .and_then(|()| set.symmetric_difference_update(thread, this))
        })
    }

    #[leaf]
    fn issubset(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        to_set(thread, other).and_then(|other| Self::__le__(thread, this, &other))
    }
    fn issuperset(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        to_set(thread, other).and_then(|other| Self::__ge__(thread, this, &other))
    }
    #[leaf]
    fn isdisjoint(thread: &mut Thread, this: &Value, other: &Value) -> PyResult<bool> {
        Ok(!protocol::find(thread, other, |thread, item| {
            protocol::contains(thread, this, &item)
        })?)
    }
    #[leaf]
    fn __or__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        operator(this, other, || {
            Self::union(thread, this, std::slice::from_ref(other))
        })
    }
    #[leaf]
    fn __and__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        operator(this, other, || {
            Self::intersection(thread, this, std::slice::from_ref(other))
        })
    }
    #[leaf]
    fn __sub__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        operator(this, other, || select(thread, this, this, other, false))
    }
    #[leaf]
    fn __xor__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        operator(this, other, || {
            Self::symmetric_difference(thread, this, other)
        })
    }
    #[leaf]
    fn __eq__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        includes(thread, other, this, usize::eq)
    }
    #[leaf]
    fn __le__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        includes(thread, other, this, usize::ge)
    }
    #[leaf]
    fn __lt__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        includes(thread, other, this, usize::gt)
    }
    #[leaf]
    fn __ge__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        includes(thread, this, other, usize::ge)
    }
    #[leaf]
    fn __gt__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        includes(thread, this, other, usize::gt)
    }
}

#[natives(leaf(changes_receiver))]
impl Set {
    #[leaf]
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::empty())
    }

    #[leaf]
    fn __init__(&self, thread: &mut Thread, items: Option<&Value>) -> PyResult<()> {
        self.clear(thread);
        match items {
            Some(items) => self.extend(thread, items),
            None => Ok(()),
        }
    }

    #[leaf]
    #[id(SetAdd)]
    fn add(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        self.insert(thread, item)
    }
    #[leaf]
    fn discard(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        self.delete(thread, item).map(drop)
    }
    #[leaf]
    fn remove(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        if self.delete(thread, item)? {
            Ok(())
        } else {
            Err(Exc::KeyError.with_args([item.clone()]))
        }
    }
    #[leaf]
    fn pop(&self, thread: &mut Thread) -> PyResult {
        self.take_any(thread)
            .ok_or_else(|| Exc::KeyError.error("pop from an empty set"))
    }
    #[leaf]
    fn clear(&self, thread: &mut Thread) {
        *self.0.get_mut(thread) = SetTable::default()
    }
    fn update(&self, thread: &mut Thread, others: &[Value]) -> PyResult<()> {
        others
            .iter()
            .try_for_each(|other| self.extend(thread, other))
    }

    fn difference_update(&self, thread: &mut Thread, others: &[Value]) -> PyResult<()> {
        others.iter().try_for_each(|other| match other.as_set() {
            Some(other) => self.subtract(thread, other),
            None => protocol::collect(thread, other)?
                .iter()
                .try_for_each(|item| self.discard(thread, item)),
        })
    }

    fn intersection_update(
        thread: &mut Thread,
        this: &Obj<Self>,
        others: &[Value],
    ) -> PyResult<()> {
        let common = AnySet::intersection(thread, &this.view(), others)?;
        *this.0.get_mut(thread) = std::mem::take(contents(&common)?.0.get_mut(thread));
        Ok(())
    }

    fn symmetric_difference_update(&self, thread: &mut Thread, other: &Value) -> PyResult<()> {
        let other = to_set(thread, other)?;
        protocol::collect(thread, &other)?
            .iter()
            .try_for_each(|item| {
                if self.delete(thread, item)? {
                    Ok(())
                } else {
                    self.insert(thread, item)
                }
            })
    }

    fn __ior__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        operator(&this.view(), other, || {
            this.extend(thread, other).map(|()| this)
        })
    }
    fn __iand__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        operator(&this.view(), other, || {
            Self::intersection_update(thread, this, std::slice::from_ref(other)).map(|()| this)
        })
    }
    fn __isub__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        operator(&this.view(), other, || {
            this.difference_update(thread, std::slice::from_ref(other))
                .map(|()| this)
        })
    }
    fn __ixor__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        operator(&this.view(), other, || {
            this.symmetric_difference_update(thread, other)
                .map(|()| this)
        })
    }
}

#[natives]
impl FrozenSet {
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        items: Option<&Value>,
        keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        keywords.refuse_unless_initialized(thread, class.0)?;
        if let Some(same) = items
            .filter(|items| items.class().is(Self::class()) && class.is_exact())
            .and_then(Value::to_ref)
        {
            return Ok(same);
        }
        let set = class.make(Self(Set::empty()));
        set.0.__init__(thread, items).map(|()| set)
    }

    /// CPython's: each item's hash is scrambled, so that their XOR is well spread.
    #[leaf]
    fn __hash__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<i64> {
        let mut hash = (this.0.length(thread) as u64 + 1).wrapping_mul(1_927_868_237);
        this.0.entries(thread).for_each(|(item, _)| {
            hash ^= (item ^ 89_869_747 ^ item << 16).wrapping_mul(3_644_798_167)
        });
        Ok((hash ^ hash >> 11 ^ hash >> 25)
            .wrapping_mul(69_069)
            .wrapping_add(907_133_923) as i64)
    }
}
