//! What `keys()`, `values()` and `items()` give. The first and the last act like sets.

use super::{DictIterator, MappingProxy};
use crate::FromArg;
use crate::prelude::*;
use crate::runtime::ClassRef;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Keys,
    Values,
    Items,
}

struct Keys(Ref<Dict>);
struct Values(Ref<Dict>);
struct Items(Ref<Dict>);

class!(Keys, "dict_keys", [0], natives: &[AnyView::NATIVES, SetLike::NATIVES], hashable: false);
class!(Values, "dict_values", [0], natives: &[AnyView::NATIVES]);
class!(Items, "dict_items", [0], natives: &[AnyView::NATIVES, SetLike::NATIVES], hashable: false);

impl Part {
    pub fn view_class(self) -> ClassRef {
        match self {
            Self::Keys => Keys::class(),
            Self::Values => Values::class(),
            Self::Items => Items::class(),
        }
    }

    /// A view of the dict. Its class is [`Self::view_class`], or derives from that.
    #[inline]
    pub fn view(self, class: ClassRef, dict: &Obj<Dict>) -> Value {
        let dict = dict.to_ref();
        match self {
            Self::Keys => Ref::of_class(class, Keys(dict)).into(),
            Self::Values => Ref::of_class(class, Values(dict)).into(),
            Self::Items => Ref::of_class(class, Items(dict)).into(),
        }
    }

    /// The dict behind a view, and which part of it that shows.
    pub fn of_view(view: &Value) -> Option<(&Obj<Dict>, Self)> {
        if let Some(items) = view.downcast::<Items>() {
            Some((&items.0, Self::Items))
        } else if let Some(values) = view.downcast::<Values>() {
            Some((&values.0, Self::Values))
        } else {
            Some((&view.downcast::<Keys>()?.0, Self::Keys))
        }
    }

    #[inline(always)]
    pub fn of_item(self, key: Value, value: Value) -> Value {
        match self {
            Self::Keys => key,
            Self::Values => value,
            Self::Items => (key, value).into(),
        }
    }
}

/// A view of any of the three kinds.
#[derive(Clone, Copy)]
struct Opened<'a> {
    view: &'a Value,
    dict: &'a Obj<Dict>,
    part: Part,
}

impl<'a> Opened<'a> {
    fn of(view: &'a Value) -> Option<Self> {
        let (dict, part) = Part::of_view(view)?;
        Some(Self { view, dict, part })
    }

    fn if_set_like(value: &'a Value) -> Option<Self> {
        Self::of(value).filter(|opened| opened.part != Part::Values)
    }

    fn contains(self, thread: &mut Thread, item: &Value) -> PyResult<bool> {
        if self.part == Part::Keys {
            return self.dict.contains(thread, item);
        }
        let Some([key, value]) = item.downcast::<Tuple>().map(|pair| pair.items()) else {
            return Ok(false);
        };
        match self.dict.get(thread, key)? {
            Some(found) => protocol::equal(thread, &found, value),
            None => Ok(false),
        }
    }
}

impl<'a> FromArg<'a> for Opened<'a> {
    fn from_arg(_thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        let Some(opened) = Self::of(value) else {
            raise!(TypeError, "descriptor '{function}' requires a dict view")
        };
        Ok(opened)
    }
}

struct AnyView;

#[natives]
impl AnyView {
    #[leaf]
    fn __len__(thread: &Thread, this: Opened) -> usize {
        this.dict.length(thread)
    }

    #[leaf]
    fn __iter__(thread: &Thread, this: Opened) -> Ref<DictIterator> {
        DictIterator::forward(thread, this.dict, this.part)
    }

    #[leaf]
    fn __reversed__(thread: &Thread, this: Opened) -> Ref<DictIterator> {
        DictIterator::backward(thread, this.dict, this.part)
    }

    fn __repr__(thread: &mut Thread, this: Opened) -> PyResult<TextBuf> {
        let described = protocol::unless_inside_itself(thread, this.view, |thread| {
            let items = protocol::collect(thread, this.view)?;
            let items = protocol::join_reprs(thread, &items)?;
            Ok(text!("{}([{items}])", this.view.type_name()))
        })?;
        Ok(described.unwrap_or_else(|| "...".into()))
    }

    /// A read-only proxy of the dict.
    #[getter]
    fn mapping(this: Opened) -> Ref<MappingProxy> {
        Ref::new(MappingProxy(this.dict.into()))
    }
}

/// A new set of the iterable's items. A dict's keys are not hashed again.
fn to_set(thread: &mut Thread, iterable: &Value) -> PyResult<Ref<Set>> {
    let set = Ref::new(Set::empty());
    match Part::of_view(iterable) {
        Some((dict, Part::Keys)) if dict.view().is_exactly::<Dict>() => {
            set.extend(thread, &dict.view())?
        }
        _ => set.extend(thread, iterable)?,
    }
    Ok(set)
}

fn union(thread: &mut Thread, left: &Value, right: &Value) -> PyResult<Ref<Set>> {
    let set = to_set(thread, left)?;
    set.extend(thread, right)?;
    Ok(set)
}

fn difference(thread: &mut Thread, left: &Value, right: &Value) -> PyResult<Ref<Set>> {
    let set = to_set(thread, left)?;
    set.subtract(thread, right)?;
    Ok(set)
}

/// Walks the smaller side, where both have a size.
fn intersection(thread: &mut Thread, view: Opened, other: &Value) -> PyResult {
    let length = view.dict.length(thread);
    if let Some(set) = other.exact::<Set>()
        && length <= set.length(thread)
    {
        return Ok(Ref::new(set.intersection(thread, view.view)?).into());
    }
    let (searched, walked) = match Opened::if_set_like(other) {
        Some(larger) if larger.dict.length(thread) > length => (larger, view.view),
        _ => (view, other),
    };
    let common = Ref::new(Set::empty());
    protocol::for_each(thread, walked, |thread, item| {
        if searched.contains(thread, &item)? {
            common.insert(thread, &item)?;
        }
        Ok(())
    })?;
    Ok(common.into())
}

fn symmetric_difference(thread: &mut Thread, left: &Value, right: &Value) -> PyResult<Ref<Set>> {
    if let (Some((left, Part::Items)), Some((right, Part::Items))) =
        (Part::of_view(left), Part::of_view(right))
    {
        return unshared_items(thread, left, right);
    }
    let set = to_set(thread, left)?;
    set.toggle(thread, right)?;
    Ok(set)
}

/// The items that both dicts have need not be hashable, since they never reach the set.
fn unshared_items(thread: &mut Thread, left: &Dict, right: &Dict) -> PyResult<Ref<Set>> {
    let only_left = left.duplicate(thread);
    let unshared = Ref::new(Set::empty());
    let mut position = 0;
    while let Some(item) = right.next_hashed(thread, &mut position) {
        if let Some(value) = only_left.get_hashed(thread, item.hash, &item.key)?
            && protocol::equal(thread, &value, &item.value)?
        {
            only_left.remove_hashed(thread, item.hash, &item.key)?;
        } else {
            unshared.insert(thread, &(item.key, item.value).into())?;
        }
    }
    unshared.extend(thread, &Part::Items.view(Items::class(), &only_left))?;
    Ok(unshared)
}

/// As `item in container`, without looking a method up for a view.
#[inline]
fn has(thread: &mut Thread, container: &Value, item: &Value) -> PyResult<bool> {
    match container.downcast::<Keys>() {
        Some(keys) => keys.0.contains(thread, item),
        None => protocol::contains(thread, container, item),
    }
}

fn is_within(thread: &mut Thread, part: &Value, whole: &Value) -> PyResult<bool> {
    if let (Some(part), Some(whole)) = (Opened::of(part), Opened::of(whole))
        && part.part == whole.part
        && let Some(answer) = part.dict.is_plainly_within(thread, whole.dict, part.part)
    {
        return Ok(answer);
    }
    let is_missing = |thread: &mut Thread, item| Ok(!has(thread, whole, &item)?);
    Ok(!protocol::find(thread, part, is_missing)?)
}

fn compare(thread: &mut Thread, op: CompareOp, view: Opened, other: &Value) -> PyResult {
    if other.as_set().is_none() && Opened::if_set_like(other).is_none() {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    let other_length = match Opened::of(other) {
        Some(other) => other.dict.length(thread),
        None => protocol::length(thread, other)?,
    };
    let by_length = view.dict.length(thread).cmp(&other_length);
    let (part, whole) = match op {
        CompareOp::Gt | CompareOp::Ge => (other, view.view),
        _ => (view.view, other),
    };
    let positive = if op == CompareOp::Ne {
        CompareOp::Eq
    } else {
        op
    };
    let holds = protocol::satisfies(positive, Some(by_length)) && is_within(thread, part, whole)?;
    Ok((holds == (op == positive)).into())
}

struct SetLike;

#[natives(leaf(reads))]
impl SetLike {
    #[leaf]
    fn __contains__(thread: &mut Thread, this: Opened, item: &Value) -> PyResult<bool> {
        this.contains(thread, item)
    }

    #[leaf]
    fn __or__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult<Ref<Set>> {
        union(thread, this.view, other)
    }

    fn __ror__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult<Ref<Set>> {
        union(thread, other, this.view)
    }

    #[leaf]
    fn __and__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult {
        intersection(thread, this, other)
    }

    fn __rand__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult {
        intersection(thread, this, other)
    }

    #[leaf]
    fn __sub__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult<Ref<Set>> {
        difference(thread, this.view, other)
    }

    fn __rsub__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult<Ref<Set>> {
        difference(thread, other, this.view)
    }

    #[leaf]
    fn __xor__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult<Ref<Set>> {
        symmetric_difference(thread, this.view, other)
    }

    fn __rxor__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult<Ref<Set>> {
        symmetric_difference(thread, other, this.view)
    }

    #[leaf]
    fn __eq__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult {
        compare(thread, CompareOp::Eq, this, other)
    }

    #[leaf]
    fn __ne__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult {
        compare(thread, CompareOp::Ne, this, other)
    }

    #[leaf]
    fn __lt__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult {
        compare(thread, CompareOp::Lt, this, other)
    }

    #[leaf]
    fn __le__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult {
        compare(thread, CompareOp::Le, this, other)
    }

    #[leaf]
    fn __gt__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult {
        compare(thread, CompareOp::Gt, this, other)
    }

    #[leaf]
    fn __ge__(thread: &mut Thread, this: Opened, other: &Value) -> PyResult {
        compare(thread, CompareOp::Ge, this, other)
    }

    /// Return whether the view and the iterable have no item in common.
    #[leaf]
    fn isdisjoint(thread: &mut Thread, this: Opened, other: &Value) -> PyResult<bool> {
        let length = this.dict.length(thread);
        if other.is(this.view) {
            return Ok(length == 0);
        }
        let is_set = other.plain_set().is_some() || Opened::if_set_like(other).is_some();
        let (searched, walked) = if is_set && protocol::length(thread, other)? > length {
            (other, this.view)
        } else {
            (this.view, other)
        };
        let is_shared = |thread: &mut Thread, item| has(thread, searched, &item);
        Ok(!protocol::find(thread, walked, is_shared)?)
    }
}
