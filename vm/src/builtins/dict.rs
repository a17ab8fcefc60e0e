//! The methods of `dict`, and its views.

use std::cell::Cell;

use super::{AnySet, or_decline};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Keys,
    Values,
    Items,
}

impl Part {
    pub fn view_class(self) -> crate::runtime::ClassRef {
        match self {
            Self::Keys => Keys::class(),
            Self::Values => Values::class(),
            Self::Items => Items::class(),
        }
    }

    /// `class` derives from [`Self::view_class`].
    pub fn view(self, class: &Obj<Class>, dict: &Obj<Dict>) -> Value {
        match self {
            Self::Keys => Ref::of_class(class, Keys(dict.to_ref())).into(),
            Self::Values => Ref::of_class(class, Values(dict.to_ref())).into(),
            Self::Items => Ref::of_class(class, Items(dict.to_ref())).into(),
        }
    }

    /// The dict that a view is of, and which part it shows.
    pub fn of_view(view: &Value) -> Option<(&Obj<Dict>, Self)> {
        View::open(view).ok()
    }
}

struct Keys(Ref<Dict>);
struct Values(Ref<Dict>);
struct Items(Ref<Dict>);

#[derive(Clone)]
pub struct DictIterator {
    dict: Ref<Dict>,
    part: Part,
    position: Cell<usize>,
    length: usize,
    remaining: Cell<usize>,
    is_reversed: bool,
}

class!(Keys, "dict_keys", [0], natives: &[AnySet::NATIVES, View::NATIVES], hashable: false);
class!(Values, "dict_values", [0], natives: &[View::NATIVES]);
class!(Items, "dict_items", [0], natives: &[AnySet::NATIVES, View::NATIVES], hashable: false);
iterator!(DictIterator, "dict_keyiterator", [dict], natives: &[DictIterator::NATIVES], step_effects: Effects::ChangesReceiver);

#[natives]
impl DictIterator {
    pub fn __length_hint__(&self, thread: &Thread) -> usize {
        if self.dict.length(thread) == self.length {
            self.remaining.get()
        } else {
            0
        }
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

impl DictIterator {
    const EXHAUSTED: usize = usize::MAX;

    fn new(thread: &Thread, dict: &Obj<Dict>, part: Part, is_reversed: bool) -> Ref<Self> {
        let (position, length) = (
            Cell::new(if is_reversed { Self::EXHAUSTED - 1 } else { 0 }),
            dict.length(thread),
        );
        Ref::new(Self {
            dict: dict.to_ref(),
            part,
            position,
            length,
            remaining: length.into(),
            is_reversed,
        })
    }

    pub fn gives_items(&self) -> bool {
        matches!(self.part, Part::Items) && !self.is_reversed
    }

    /// Steps over an item, and gives only its key.
    #[inline]
    pub fn next_key(&self, thread: &Thread) -> PyResult<Option<Value>> {
        Ok(self.advance(thread)?.map(|(key, _)| key))
    }

    /// The value of the item that [`Self::next_key`] has just stepped over.
    #[inline]
    pub fn last_value(&self, thread: &Thread) -> Option<Value> {
        self.dict
            .next_item(thread, &mut self.position.get().checked_sub(1)?)
            .map(|(_, value)| value)
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self.advance(thread)?.map(|(key, value)| match self.part {
            Part::Keys => key,
            Part::Values => value,
            Part::Items => (key, value).into(),
        }))
    }

    #[inline(always)]
    fn advance(&self, thread: &Thread) -> PyResult<Option<(Value, Value)>> {
        let mut position = self.position.get();
        if position == Self::EXHAUSTED {
            return Ok(None);
        } else if self.dict.length(thread) != self.length {
            raise!(RuntimeError, "dictionary changed size during iteration");
        }
        let item = if self.is_reversed {
            self.dict.previous_item(thread, &mut position)
        } else {
            self.dict.next_item(thread, &mut position)
        };
        if item.is_some() && self.remaining.get() == 0 {
            raise!(RuntimeError, "dictionary keys changed during iteration");
        }
        self.remaining
            .update(|remaining| remaining.saturating_sub(1));
        self.position.set(if item.is_some() {
            position
        } else {
            Self::EXHAUSTED
        });
        Ok(item)
    }
}

pub(super) struct View;

impl View {
    fn open(view: &Value) -> PyResult<(&Obj<Dict>, Part)> {
        (view.downcast::<Keys>().map(|keys| (&*keys.0, Part::Keys)))
            .or_else(|| Some((&*view.downcast::<Values>()?.0, Part::Values)))
            .or_else(|| Some((&*view.downcast::<Items>()?.0, Part::Items)))
            .ok_or_else(|| Exc::TypeError.error("expected a dict view"))
    }

    pub fn is_set_like(value: &Value) -> bool {
        value.downcast::<Keys>().is_some() || value.downcast::<Items>().is_some()
    }
}

#[natives]
impl View {
    #[leaf]
    fn __len__(thread: &Thread, this: &Value) -> PyResult<usize> {
        Ok(Self::open(this)?.0.length(thread))
    }
    #[leaf]
    fn __iter__(thread: &Thread, this: &Value) -> PyResult<Ref<DictIterator>> {
        Self::open(this).map(|(dict, part)| DictIterator::new(thread, dict, part, false))
    }

    #[leaf]
    fn __contains__(thread: &mut Thread, this: &Value, item: &Value) -> PyResult<bool> {
        match Self::open(this)? {
            (dict, Part::Keys) => dict.__contains__(thread, item),
            (dict, Part::Items) => match item.downcast::<Tuple>().map(|pair| pair.items()) {
                Some([key, value]) => dict
                    .get(thread, key)?
                    .map_or(Ok(false), |found| protocol::equal(thread, &found, value)),
                _ => Ok(false),
            },
            _ => protocol::find(thread, this, |thread, candidate| {
                protocol::equal(thread, &candidate, item)
            }),
        }
    }

    fn __reversed__(thread: &mut Thread, this: &Value) -> PyResult {
        Self::open(this).map(|(dict, part)| DictIterator::new(thread, dict, part, true).into())
    }

    #[getter]
    fn mapping(this: &Value) -> PyResult<Ref<MappingProxy>> {
        Ok(Ref::new(MappingProxy(Self::open(this)?.0.into())))
    }

    fn __repr__(thread: &mut Thread, this: &Value) -> PyResult<TextBuf> {
        let items = protocol::collect(thread, this)?;
        protocol::container_repr(
            thread,
            this,
            [&format!("{}([", this.type_name()), "])"],
            |thread| protocol::join_reprs(thread, &items),
        )
    }
}

/// The items of anything with a `keys` method.
pub fn mapping_items(
    thread: &mut Thread,
    mapping: &Value,
) -> PyResult<Option<Vec<(Value, Value)>>> {
    let is_plain = |thread: &Thread| {
        mapping
            .class()
            .lookup(thread, intern!("__iter__"))
            .is_some_and(|method| protocol::is_native_of(&method, Dict::class()))
    };
    if let Some(dict) = mapping.downcast::<Dict>().filter(|_| is_plain(thread)) {
        return Ok(Some(dict.snapshot(thread)));
    }
    let Some(keys) = protocol::find_attr(thread, mapping, intern!("keys"))? else {
        return Ok(None);
    };
    let keys = protocol::call(thread, &keys, &[])?;
    protocol::collect(thread, &keys)?
        .into_iter()
        .map(|key| protocol::get_item(thread, mapping, &key).map(|value| Some((key, value))))
        .collect()
}

#[natives(leaf(changes_receiver))]
impl Dict {
    #[leaf]
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self(Guarded::default()))
    }
    #[leaf]
    fn __init__(
        &self,
        thread: &mut Thread,
        other: Option<&Value>,
        keywords: Keywords,
    ) -> PyResult<()> {
        self.update(thread, other, keywords)
    }
    #[leaf]
    fn __len__(&self, thread: &Thread) -> usize {
        self.length(thread)
    }
    #[leaf]
    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        Ok(self.get(thread, key)?.is_some())
    }
    #[leaf]
    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        self.set(thread, key, value.clone())
    }
    #[leaf]
    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        self.pop(thread, key, None).map(drop)
    }
    #[leaf]
    fn __iter__(thread: &Thread, this: &Obj<Self>) -> Value {
        DictIterator::new(thread, this, Part::Keys, false).into()
    }
    fn __reversed__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        View::__reversed__(thread, &Self::keys(this))
    }
    #[leaf]
    fn keys(this: &Obj<Self>) -> Value {
        Ref::new(Keys(this.to_ref())).into()
    }
    #[leaf]
    fn values(this: &Obj<Self>) -> Value {
        Ref::new(Values(this.to_ref())).into()
    }
    #[leaf]
    fn items(this: &Obj<Self>) -> Value {
        Ref::new(Items(this.to_ref())).into()
    }
    #[leaf]
    fn copy(&self, thread: &Thread) -> Ref<Self> {
        self.duplicate(thread)
    }
    pub fn clear(&self, thread: &mut Thread) {
        *self.0.get_mut(thread) = DictTable::default()
    }
    fn popitem(&self, thread: &mut Thread) -> PyResult<(Value, Value)> {
        self.remove_last(thread)
            .ok_or_else(|| Exc::KeyError.error("popitem(): dictionary is empty"))
    }

    #[leaf]
    fn __getitem__(thread: &mut Thread, this: &Obj<Self>, key: &Value) -> PyResult {
        let found = this.get(thread, key)?.map_or_else(
            || {
                protocol::call_special(
                    thread,
                    &this.view(),
                    intern!("__missing__"),
                    std::slice::from_ref(key),
                )
            },
            |value| Ok(Some(value)),
        )?;
        found.ok_or_else(|| Exc::KeyError.with_args([key.clone()]))
    }

    #[leaf]
    #[name = "get"]
    #[id(DictGet)]
    fn get_or(
        &self,
        thread: &mut Thread,
        key: &Value,
        default: Option<&Value>,
    ) -> PyResult<Option<Value>> {
        Ok(self.get(thread, key)?.or_else(|| default.cloned()))
    }

    #[leaf]
    fn pop(&self, thread: &mut Thread, key: &Value, default: Option<&Value>) -> PyResult {
        self.remove(thread, key)?
            .or_else(|| default.cloned())
            .ok_or_else(|| Exc::KeyError.with_args([key.clone()]))
    }

    #[leaf]
    fn setdefault(&self, thread: &mut Thread, key: &Value, default: Option<&Value>) -> PyResult {
        self.get_or_insert(thread, key, default.cloned().into())
    }

    /// If it fails halfway as a leaf, doing it all again comes to the same.
    #[leaf]
    fn update(
        &self,
        thread: &mut Thread,
        other: Option<&Value>,
        keywords: Keywords,
    ) -> PyResult<()> {
        other.map(|other| self.merge(thread, other)).transpose()?;
        keywords
            .iter()
            .try_for_each(|(name, value)| self.set(thread, &name.view(), value.clone()))
    }

    #[classmethod]
    pub fn fromkeys(
        thread: &mut Thread,
        class: &Value,
        keys: &Value,
        value: Option<&Value>,
    ) -> PyResult {
        let dict = protocol::call(thread, class, &[])?;
        protocol::for_each(thread, keys, |thread, key| {
            protocol::set_item(thread, &dict, &key, Some(value.cloned().into()))
        })
        .map(|()| dict)
    }

    fn __or__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let copy = self.duplicate(thread);
        or_decline(
            other
                .downcast::<Self>()
                .map(|_| Self::__ior__(thread, &copy, other))
                .transpose(),
        )
    }

    fn __ror__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let Some(copy) = other
            .downcast::<Self>()
            .map(|other| other.duplicate(thread))
        else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        Self::__ior__(thread, &copy, self.duplicate(thread).as_value())
    }

    fn __ior__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        this.merge(thread, other).map(|()| this.into())
    }

    #[leaf]
    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        thread.check_stack()?;
        let (same_length, items) = (
            self.length(thread) == other.length(thread),
            self.snapshot(thread),
        );
        let agrees = |same, (key, value)| {
            Ok(same
                && other
                    .get(thread, &key)?
                    .map_or(Ok(false), |found| protocol::equal(thread, &value, &found))?)
        };
        items
            .into_iter()
            .try_fold(same_length, agrees)
            .map(Value::from)
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        protocol::container_repr(thread, &this.view(), ["{", "}"], |thread| {
            let items = this.snapshot(thread).into_iter().map(|(key, value)| {
                Ok(text!(
                    "{}: {}",
                    protocol::repr(thread, &key)?,
                    protocol::repr(thread, &value)?
                ))
            });
            Ok(TextBuf::joined(items.collect::<PyResult<Vec<_>>>()?, ", "))
        })
    }
}

impl Dict {
    pub fn merge(&self, thread: &mut Thread, other: &Value) -> PyResult<()> {
        if let Some(source) = other.exact::<Self>().filter(|_| self.is_untouched(thread)) {
            *self.0.get_mut(thread) = source.0.get(thread).duplicate();
            return Ok(());
        } else if let Some(items) = mapping_items(thread, other)? {
            return items
                .into_iter()
                .try_for_each(|(key, value)| self.set(thread, &key, value));
        }
        let mut numbers = 0..;
        protocol::for_each(thread, other, |thread, pair| {
            if let Some([key, value]) = pair.exact::<Tuple>().map(|pair| pair.items()) {
                numbers.next();
                return self.set(thread, key, value.clone());
            }
            thread.leave_leaf()?;
            if !protocol::is_iterable(thread, &pair) {
                raise!(TypeError, "object is not iterable");
            }
            match (
                &protocol::collect(thread, &pair)?[..],
                numbers.next().unwrap_or(0),
            ) {
                ([key, value], _) => self.set(thread, key, value.clone()),
                (items, number) => raise!(
                    ValueError,
                    "dictionary update sequence element #{number} has length {}; 2 is required",
                    items.len()
                ),
            }
        })
    }
}
