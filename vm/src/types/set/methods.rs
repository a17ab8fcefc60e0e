//! The methods of `set` and `frozenset`.

#![forbid(unsafe_code)]

use crate::FromArg;
use crate::prelude::*;

/// A `set` or a `frozenset`, whatever its class.
#[derive(Clone, Copy)]
pub(super) struct AnySet<'a> {
    value: &'a Value,
    set: &'a Set,
}

impl<'a> FromArg<'a> for AnySet<'a> {
    #[inline(always)]
    fn from_arg(_thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        let Some(set) = value.as_set() else {
            let class = value.type_name();
            raise!(
                TypeError,
                "descriptor '{function}' for 'set' objects doesn't apply to a '{class}' object"
            )
        };
        Ok(Self { value, set })
    }
}

/// Unlike the methods, the operators take only sets.
fn operator(thread: &mut Thread, op: BinaryOp, left: &Value, right: &Value) -> PyResult {
    protocol::or_decline(Set::binary(thread, op, left, right))
}

fn comparison(thread: &mut Thread, op: CompareOp, this: AnySet, other: &Value) -> PyResult {
    match other.as_set() {
        Some(other) => Ok(this.set.compare(thread, op, other)?.into()),
        None => Ok(Value::NOT_IMPLEMENTED),
    }
}

fn intersect_all(thread: &mut Thread, set: &Set, others: &[Value]) -> PyResult<Set> {
    let Some((first, rest)) = others.split_first() else {
        return set.duplicate(thread);
    };
    let mut common = set.intersection(thread, first)?;
    for other in rest {
        common = common.intersection(thread, other)?;
    }
    Ok(common)
}

/// Those that both kinds have.
pub(super) struct SetMethods;

#[natives(leaf(reads))]
impl SetMethods {
    #[leaf]
    fn __len__(thread: &Thread, this: AnySet) -> usize {
        this.set.length(thread)
    }

    #[leaf]
    fn __contains__(thread: &mut Thread, this: AnySet, item: &Value) -> PyResult<bool> {
        this.set.contains(thread, item)
    }

    #[leaf]
    fn __iter__(thread: &Thread, this: AnySet) -> Value {
        SetIterator::over(this.value.clone(), this.set.length(thread)).into()
    }

    fn __reduce__(thread: &mut Thread, this: AnySet) -> PyResult {
        let keys = protocol::collect_list(thread, this.value)?;
        let state = protocol::call_method(thread, this.value, intern!("__getstate__"), &[])?;
        Ok((this.value.class(), (keys,), state).into())
    }

    fn __repr__(thread: &mut Thread, this: AnySet) -> PyResult<TextBuf> {
        let name = this.value.class().name();
        if this.set.length(thread) == 0 {
            return Ok(text!("{name}()"));
        }
        let listed = protocol::unless_inside_itself(thread, this.value, |thread| {
            let keys = Vec::from_iter(this.set.keys(thread).cloned());
            protocol::join_reprs(thread, &keys)
        })?;
        Ok(match listed {
            Some(listed) if this.value.is_exactly::<Set>() => text!("{{{listed}}}"),
            Some(listed) => text!("{name}({{{listed}}})"),
            None => text!("{name}(...)"),
        })
    }

    /// Return a set of the same items.
    #[leaf]
    fn copy(thread: &mut Thread, this: AnySet) -> PyResult {
        if this.value.is_exactly::<FrozenSet>() {
            return Ok(this.value.clone());
        }
        Ok(this.set.duplicate(thread)?.into_kind_of(this.value))
    }

    /// Return a set of the items that are here or in any of the iterables.
    #[leaf]
    fn union(thread: &mut Thread, this: AnySet, others: &[Value]) -> PyResult {
        let union = this.set.duplicate(thread)?;
        for other in others.iter().filter(|other| !other.is(this.value)) {
            union.extend(thread, other)?;
        }
        Ok(union.into_kind_of(this.value))
    }

    /// Return a set of the items that are here and in all of the iterables.
    #[leaf]
    fn intersection(thread: &mut Thread, this: AnySet, others: &[Value]) -> PyResult {
        Ok(intersect_all(thread, this.set, others)?.into_kind_of(this.value))
    }

    /// Return a set of the items that are here and in none of the iterables.
    #[leaf]
    fn difference(thread: &mut Thread, this: AnySet, others: &[Value]) -> PyResult {
        let rest = match others.first() {
            Some(first) => this.set.difference(thread, first)?,
            None => this.set.duplicate(thread)?,
        };
        for other in others.iter().skip(1) {
            rest.subtract(thread, other)?;
        }
        Ok(rest.into_kind_of(this.value))
    }

    /// Return a set of the items that are either here or in the iterable, but not in both.
    fn symmetric_difference(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        let unshared = this.set.symmetric_difference(thread, other)?;
        Ok(unshared.into_kind_of(this.value))
    }

    /// Return whether every item here is in the iterable.
    #[leaf]
    fn issubset(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult<bool> {
        if let Some(other) = other.as_set() {
            return this.set.is_within(thread, other);
        }
        let common = this.set.intersection(thread, other)?;
        Ok(common.length(thread) == this.set.length(thread))
    }

    /// Return whether every item of the iterable is here.
    #[leaf]
    fn issuperset(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult<bool> {
        match other.as_set() {
            Some(other) => other.is_within(thread, this.set),
            None => Ok(!this.set.finds_among(thread, other, false)?),
        }
    }

    /// Return whether no item of the iterable is here.
    #[leaf]
    fn isdisjoint(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult<bool> {
        Ok(!this.set.overlaps(thread, other)?)
    }

    #[leaf]
    fn __or__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        operator(thread, BinaryOp::Or, this.value, other)
    }

    #[leaf]
    fn __and__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        operator(thread, BinaryOp::And, this.value, other)
    }

    #[leaf]
    fn __sub__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        operator(thread, BinaryOp::Sub, this.value, other)
    }

    #[leaf]
    fn __xor__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        operator(thread, BinaryOp::Xor, this.value, other)
    }

    fn __ror__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        operator(thread, BinaryOp::Or, other, this.value)
    }

    fn __rand__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        operator(thread, BinaryOp::And, other, this.value)
    }

    fn __rsub__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        operator(thread, BinaryOp::Sub, other, this.value)
    }

    fn __rxor__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        operator(thread, BinaryOp::Xor, other, this.value)
    }

    #[leaf]
    fn __eq__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        comparison(thread, CompareOp::Eq, this, other)
    }

    #[leaf]
    fn __ne__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        comparison(thread, CompareOp::Ne, this, other)
    }

    #[leaf]
    fn __lt__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        comparison(thread, CompareOp::Lt, this, other)
    }

    #[leaf]
    fn __le__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        comparison(thread, CompareOp::Le, this, other)
    }

    #[leaf]
    fn __gt__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        comparison(thread, CompareOp::Gt, this, other)
    }

    #[leaf]
    fn __ge__(thread: &mut Thread, this: AnySet, other: &Value) -> PyResult {
        comparison(thread, CompareOp::Ge, this, other)
    }
}

/// An in-place operator, which takes only a set.
fn in_place(thread: &mut Thread, op: BinaryOp, this: &Obj<Set>, other: &Value) -> PyResult {
    if other.as_set().is_none() {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    this.update_by(thread, op, other)?;
    Ok(this.into())
}

impl Set {
    /// Applies an in-place operator, and tells whether it is one that sets have.
    pub(crate) fn update_by(
        &self,
        thread: &mut Thread,
        op: BinaryOp,
        other: &Value,
    ) -> PyResult<bool> {
        thread.leave_leaf()?;
        match op {
            BinaryOp::Or => self.extend(thread, other)?,
            BinaryOp::And => self.intersection_update(thread, std::slice::from_ref(other))?,
            BinaryOp::Sub => self.subtract(thread, other)?,
            BinaryOp::Xor => self.toggle(thread, other)?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

#[natives(leaf(changes_receiver))]
impl Set {
    /// A collection of distinct hashable items, in no order.
    #[leaf]
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::empty())
    }

    #[leaf]
    #[defaults = "iterable=()"]
    fn __init__(&self, thread: &mut Thread, iterable: Option<&Value>) -> PyResult<()> {
        self.remove_all(thread);
        match iterable {
            Some(items) => self.extend(thread, items),
            None => Ok(()),
        }
    }

    /// Put an item in the set, unless an equal one is there.
    #[leaf]
    #[id(SetAdd)]
    fn add(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        self.insert(thread, item)
    }

    /// Remove an item, if it is there.
    #[leaf]
    fn discard(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        self.delete(thread, item)?;
        Ok(())
    }

    /// Remove an item, or raise KeyError.
    #[leaf]
    fn remove(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        if !self.delete(thread, item)? {
            return Err(protocol::key_error(item));
        }
        Ok(())
    }

    /// Remove some item and return it, or raise KeyError.
    #[leaf]
    fn pop(&self, thread: &mut Thread) -> PyResult {
        match self.take_any(thread) {
            Some(item) => Ok(item),
            None => raise!(KeyError, "pop from an empty set"),
        }
    }

    /// Remove every item.
    #[leaf]
    fn clear(&self, thread: &mut Thread) {
        self.remove_all(thread);
    }

    /// Add the items of each iterable.
    fn update(&self, thread: &mut Thread, others: &[Value]) -> PyResult<()> {
        for other in others {
            self.extend(thread, other)?;
        }
        Ok(())
    }

    /// Remove the items of each iterable.
    fn difference_update(&self, thread: &mut Thread, others: &[Value]) -> PyResult<()> {
        for other in others {
            self.subtract(thread, other)?;
        }
        Ok(())
    }

    /// Keep only the items that are in all of the iterables.
    fn intersection_update(&self, thread: &mut Thread, others: &[Value]) -> PyResult<()> {
        let common = intersect_all(thread, self, others)?;
        *self.0.get_mut(thread) = std::mem::take(common.0.get_mut(thread));
        Ok(())
    }

    /// Remove the iterable's items that are here, and add its others.
    fn symmetric_difference_update(&self, thread: &mut Thread, other: &Value) -> PyResult<()> {
        self.toggle(thread, other)
    }

    fn __ior__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        in_place(thread, BinaryOp::Or, this, other)
    }

    fn __iand__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        in_place(thread, BinaryOp::And, this, other)
    }

    fn __isub__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        in_place(thread, BinaryOp::Sub, this, other)
    }

    fn __ixor__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        in_place(thread, BinaryOp::Xor, this, other)
    }
}

#[natives]
impl FrozenSet {
    /// A set that cannot change, and so can be hashed.
    #[leaf]
    #[defaults = "iterable=()"]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterable: Option<&Value>,
        #[unlisted] keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        keywords.refuse_unless_initialized(thread, class.0)?;
        if let Some(same) = iterable.and_then(Value::exact::<Self>)
            && class.is_exact()
        {
            return Ok(same.to_ref());
        }
        let set = Set::empty();
        set.__init__(thread, iterable)?;
        Ok(class.make(Self::new(set)))
    }

    #[leaf]
    fn __hash__(&self, thread: &Thread) -> i64 {
        self.hash(thread) as i64
    }
}
