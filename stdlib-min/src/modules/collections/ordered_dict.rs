//! `collections.OrderedDict`. A dict is in order already, and can move a key to either end.
//!
//! Unlike a dict's, the methods that add several items go through those of a subclass.

use std::cell::OnceCell;
use std::ops::Deref;

use minipy_vm::prelude::*;
use minipy_vm::runtime::ClassRef;
use minipy_vm::{FromArg, Global};

use super::ordered_iteration::{Direction, MUTATED, OrderedIterator, stamp_slot, view};
use crate::support::interrupts;

pub fn class() -> ClassRef {
    const UNNAMED_WORD_FOR_STAMP: &[&str] = &[""];
    static MADE: Global<OnceCell<ClassRef>> = Global::new(OnceCell::new());
    MADE.get_or_init(|| {
        Class::extensible(
            "collections.OrderedDict",
            Dict::class(),
            &[OrderedDict::NATIVES],
            UNNAMED_WORD_FOR_STAMP,
        )
    })
}

/// A dict that is known to be an `OrderedDict`.
#[derive(Clone, Copy)]
struct Ordered<'a>(&'a Obj<Dict>);

impl<'a> Ordered<'a> {
    #[inline]
    fn of(value: &'a Value) -> Option<Self> {
        let dict = value.downcast::<Dict>()?;
        value.is_instance(class()).then_some(Self(dict))
    }

    fn iterator(self, thread: &Thread, part: Part, direction: Direction) -> OrderedIterator {
        OrderedIterator::new(thread, self.0, part, direction)
    }

    /// Makes the loops that are under way fail.
    fn disturb_loops(self) {
        stamp_slot(self.0).set(Value::EMPTY);
    }

    fn has_no_loops(self) -> bool {
        stamp_slot(self.0).get().is_empty()
    }

    /// The key that a loop in this direction would begin with.
    fn first_key(self, thread: &Thread, direction: Direction) -> Value {
        let item = direction.advance(thread, self.0, &mut direction.start());
        item.map(|(key, _)| key).into()
    }

    fn take(self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        let value = self.0.remove(thread, key)?;
        if value.is_some() {
            self.disturb_loops();
        }
        Ok(value)
    }

    fn has_keys_in_order_of(self, thread: &mut Thread, other: Ordered) -> PyResult<bool> {
        let ours = self.iterator(thread, Part::Keys, Direction::Forward);
        let theirs = other.iterator(thread, Part::Keys, Direction::Forward);
        loop {
            let (a, b) = match (ours.step(thread)?, theirs.step(thread)?) {
                (Some(a), Some(b)) => (a, b),
                (a, b) => return Ok(a.is_none() && b.is_none()),
            };
            let is_equal = protocol::equal(thread, &a, &b)?;
            if ours.is_disturbed(thread) || theirs.is_disturbed(thread) {
                raise!(RuntimeError, "{MUTATED}");
            }
            if !is_equal {
                return Ok(false);
            }
        }
    }
}

impl Deref for Ordered<'_> {
    type Target = Obj<Dict>;

    fn deref(&self) -> &Obj<Dict> {
        self.0
    }
}

impl<'a> FromArg<'a> for Ordered<'a> {
    #[inline]
    fn from_arg(_: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        let Some(ordered) = Self::of(value) else {
            let found = value.type_name();
            raise!(
                TypeError,
                "descriptor '{function}' for 'collections.OrderedDict' objects doesn't apply to a '{found}' object"
            )
        };
        Ok(ordered)
    }
}

fn key_error(key: &Value) -> PyErr {
    Exc::KeyError.with_args([key.clone()])
}

/// `target[key] = value`. A subclass may have its own way.
#[inline]
fn put(thread: &mut Thread, target: &Value, key: &Value, value: Value) -> PyResult<()> {
    match target.downcast::<Dict>() {
        Some(dict) if target.class().is_built_in => dict.set(thread, key, value),
        _ => protocol::set_item(thread, target, key, Some(value)),
    }
}

fn add_pair(thread: &mut Thread, target: &Value, pair: &Value) -> PyResult<()> {
    if let Some([key, value]) = pair.exact::<Tuple>().map(|pair| pair.items()) {
        return put(thread, target, key, value.clone());
    }

    let parts = protocol::iter(thread, pair)?;
    let Some(key) = protocol::next(thread, &parts)? else {
        raise!(ValueError, "need more than 0 values to unpack")
    };
    let Some(value) = protocol::next(thread, &parts)? else {
        raise!(ValueError, "need more than 1 value to unpack")
    };
    if protocol::next(thread, &parts)?.is_some() {
        raise!(ValueError, "too many values to unpack (expected 2)");
    }
    put(thread, target, &key, value)
}

/// Adds the items of a mapping, or the pairs of an iterable.
fn add_all(thread: &mut Thread, target: &Value, source: &Value) -> PyResult<()> {
    if let Some(dict) = source.exact::<Dict>() {
        for (key, value) in dict.snapshot(thread) {
            put(thread, target, &key, value)?;
            interrupts::allow(thread)?;
        }
        return Ok(());
    }

    if let Some(keys) = protocol::find_attr(thread, source, intern!("keys"))? {
        let keys = protocol::call(thread, &keys, &[])?;
        return protocol::for_each(thread, &keys, |thread, key| {
            let value = protocol::get_item(thread, source, &key)?;
            put(thread, target, &key, value)
        });
    }

    let pairs = match protocol::find_attr(thread, source, intern!("items"))? {
        Some(items) => protocol::call(thread, &items, &[])?,
        None => source.clone(),
    };
    protocol::for_each(thread, &pairs, |thread, pair| {
        add_pair(thread, target, &pair)
    })
}

fn update(thread: &mut Thread, this: Ordered, sources: &[Value], named: Keywords) -> PyResult<()> {
    for source in sources {
        add_all(thread, &this.view(), source)?;
    }
    for (name, value) in named.iter() {
        put(thread, &this.view(), &name.view(), value.clone())?;
    }
    Ok(())
}

fn union(thread: &mut Thread, this: Ordered, left: &Value, right: &Value) -> PyResult {
    if left.downcast::<Dict>().is_none() || right.downcast::<Dict>().is_none() {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    let class = this.own_class().to_value();
    let union = protocol::call(thread, &class, std::slice::from_ref(left))?;
    add_all(thread, &union, right)?;
    Ok(union)
}

struct OrderedDict;

#[natives]
impl OrderedDict {
    /// Add the items of a mapping or of an iterable of pairs, and then the keywords.
    fn __init__(
        thread: &mut Thread,
        this: Ordered,
        sources: &[Value],
        keywords: Keywords,
    ) -> PyResult<()> {
        if let count @ 2.. = sources.len() {
            raise!(TypeError, "expected at most 1 argument, got {count}");
        }
        update(thread, this, sources, keywords)
    }

    /// Add the items of a mapping or of an iterable of pairs, and then the keywords.
    fn update(
        thread: &mut Thread,
        this: Ordered,
        sources: &[Value],
        keywords: Keywords,
    ) -> PyResult<()> {
        if let count @ 2.. = sources.len() {
            raise!(
                TypeError,
                "update() takes at most 1 positional argument ({count} given)"
            );
        }
        update(thread, this, sources, keywords)
    }

    /// Make an ordered dict that has these keys, all with one value.
    #[classmethod]
    #[named]
    fn fromkeys(
        thread: &mut Thread,
        class: &Value,
        iterable: &Value,
        value: Option<&Value>,
    ) -> PyResult {
        let made = protocol::call(thread, class, &[])?;
        let value = Value::from(value.cloned());
        protocol::for_each(thread, iterable, |thread, key| {
            put(thread, &made, &key, value.clone())
        })?;
        Ok(made)
    }

    /// Return the key's value, after giving it the default if it has none.
    #[named]
    fn setdefault(
        thread: &mut Thread,
        this: Ordered,
        key: &Value,
        default: Option<&Value>,
    ) -> PyResult {
        let default = Value::from(default.cloned());
        if protocol::contains(thread, &this.view(), key)? {
            return protocol::get_item(thread, &this.view(), key);
        }
        put(thread, &this.view(), key, default.clone())?;
        Ok(default)
    }

    /// Make the key the last, or the first if last is false.
    #[leaf]
    #[named]
    #[defaults = "last=True"]
    fn move_to_end(
        thread: &mut Thread,
        this: Ordered,
        key: &Value,
        last: Option<bool>,
    ) -> PyResult<()> {
        let last = last.unwrap_or(true);
        if this.has_no_loops() {
            let value = this.move_to_end(thread, key, last)?;
            return value.map(drop).ok_or_else(|| key_error(key));
        }

        let from_that_end = if last {
            Direction::Backward
        } else {
            Direction::Forward
        };
        let before = this.first_key(thread, from_that_end);
        if this.move_to_end(thread, key, last)?.is_none() {
            return Err(key_error(key));
        }
        if !this.first_key(thread, from_that_end).is(&before) {
            this.disturb_loops();
        }
        Ok(())
    }

    /// Remove the key and return its value, or return the default if it has none.
    #[leaf]
    #[named]
    fn pop(thread: &mut Thread, this: Ordered, key: &Value, default: Option<&Value>) -> PyResult {
        match (this.take(thread, key)?, default) {
            (Some(value), _) => Ok(value),
            (None, Some(default)) => Ok(default.clone()),
            (None, None) => Err(key_error(key)),
        }
    }

    /// Remove and return the last key and value, or the first if last is false.
    #[named]
    #[defaults = "last=True"]
    fn popitem(thread: &mut Thread, this: Ordered, last: Option<bool>) -> PyResult<(Value, Value)> {
        let item = if last.unwrap_or(true) {
            this.remove_last(thread)
        } else {
            this.remove_first(thread)
        };
        let Some(item) = item else {
            raise!(KeyError, "dictionary is empty")
        };
        this.disturb_loops();
        Ok(item)
    }

    /// Remove all items.
    fn clear(thread: &mut Thread, this: Ordered) {
        this.disturb_loops();
        this.clear(thread);
    }

    /// Return a shallow copy.
    fn copy(thread: &mut Thread, this: Ordered) -> PyResult {
        let copy = protocol::call(thread, &this.own_class().view(), &[])?;
        let keys = this.iterator(thread, Part::Keys, Direction::Forward);
        while let Some(key) = keys.step(thread)? {
            let value = protocol::get_item(thread, &this.view(), &key)?;
            put(thread, &copy, &key, value)?;
            if keys.is_disturbed(thread) {
                raise!(RuntimeError, "{MUTATED}");
            }
        }
        Ok(copy)
    }

    /// Return a view of the keys.
    #[leaf]
    fn keys(this: Ordered) -> Value {
        view(&this, Part::Keys)
    }

    /// Return a view of the values.
    #[leaf]
    fn values(this: Ordered) -> Value {
        view(&this, Part::Values)
    }

    /// Return a view of the pairs of key and value.
    #[leaf]
    fn items(this: Ordered) -> Value {
        view(&this, Part::Items)
    }

    /// Delete self[key].
    #[leaf]
    fn __delitem__(thread: &mut Thread, this: Ordered, key: &Value) -> PyResult<()> {
        Self::pop(thread, this, key, None).map(drop)
    }

    /// Return iter(self).
    #[leaf]
    fn __iter__(thread: &Thread, this: Ordered) -> Ref<OrderedIterator> {
        Ref::new(this.iterator(thread, Part::Keys, Direction::Forward))
    }

    /// Return reversed(self).
    fn __reversed__(thread: &Thread, this: Ordered) -> Ref<OrderedIterator> {
        Ref::new(this.iterator(thread, Part::Keys, Direction::Backward))
    }

    /// Return self == other. The order matters if both are ordered.
    fn __eq__(thread: &mut Thread, this: Ordered, other: &Value) -> PyResult {
        let Some(dict) = other.downcast::<Dict>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let own = this.to_value();
        let own = own.downcast::<Dict>().expect("it derives from dict");
        let is_equal = own.equals(thread, dict)?;
        match Ordered::of(other) {
            Some(other) if is_equal => Ok(this.has_keys_in_order_of(thread, other)?.into()),
            _ => Ok(is_equal.into()),
        }
    }

    /// Return self != other.
    fn __ne__(thread: &mut Thread, this: Ordered, other: &Value) -> PyResult {
        let outcome = Self::__eq__(thread, this, other)?;
        Ok(outcome.as_bool().map_or(outcome, |equal| (!equal).into()))
    }

    /// Return self | other.
    fn __or__(thread: &mut Thread, this: Ordered, other: &Value) -> PyResult {
        union(thread, this, &this.view(), other)
    }

    /// Return other | self.
    fn __ror__(thread: &mut Thread, this: Ordered, other: &Value) -> PyResult {
        union(thread, this, other, &this.view())
    }

    /// Do self |= other.
    fn __ior__(thread: &mut Thread, this: Ordered, other: &Value) -> PyResult {
        add_all(thread, &this.view(), other)?;
        Ok(this.to_value())
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(thread: &mut Thread, this: Ordered) -> PyResult<Ref<Tuple>> {
        let state = protocol::call_method(thread, &this.view(), intern!("__getstate__"), &[])?;
        let items = protocol::call_method(thread, &this.view(), intern!("items"), &[])?;
        Ok(Tuple::new([
            this.own_class().into(),
            Tuple::new([]).into(),
            state,
            Value::NONE,
            protocol::iter(thread, &items)?,
        ]))
    }

    /// Return repr(self).
    fn __repr__(thread: &mut Thread, this: Ordered) -> PyResult<TextBuf> {
        let name = this.own_class().name();
        if protocol::length(thread, &this.view())? == 0 {
            return Ok(text!("{name}()"));
        }
        protocol::container_repr(thread, &this.view(), ["", ""], |thread| {
            let plain = Dict::new();
            plain.merge(thread, &this.view())?;
            let items = protocol::repr(thread, plain.as_value())?;
            Ok(text!("{name}({})", items.as_text()))
        })
    }
}
