//! What `str`, `tuple` and `list` have in common, and the comparisons that numbers share with them.

use std::cell::Cell;

use super::{iterators, or_decline};
use crate::heap::ensure_room;
use crate::prelude::*;
use crate::runtime::shapes;

pub(crate) struct Sequence;
pub(crate) struct Ordered;

/// A sequence of the same kind as `like`.
#[inline(always)]
fn rebuild(like: &Value, items: Vec<Value>) -> Value {
    if like.exact::<Tuple>().is_none() && like.downcast::<List>().is_some() {
        items.into()
    } else {
        Tuple::new(items).into()
    }
}

#[inline]
pub(crate) fn item_index(thread: &mut Thread, kind: &str, key: &Value) -> PyResult<i64> {
    if let Some(index) = key.small_int() {
        return Ok(index);
    } else if protocol::has_index(thread, key) {
        return protocol::index(thread, key).map_err(|error| {
            if error.is(Exc::OverflowError) {
                Exc::IndexError.error("cannot fit 'int' into an index-sized integer")
            } else {
                error
            }
        });
    } else if kind == "array" {
        raise!(TypeError, "array indices must be integers");
    } else if kind == "string" {
        raise!(
            TypeError,
            "string indices must be integers, not '{}'",
            key.type_name()
        );
    }
    raise!(
        TypeError,
        "{kind} indices must be integers or slices, not {}",
        key.type_name()
    )
}

/// Where `item` first is, among the positions in `bounds`.
#[inline]
pub(crate) fn search(
    thread: &mut Thread,
    sequence: &Value,
    item: &Value,
    bounds: std::ops::Range<usize>,
) -> PyResult<Option<usize>> {
    // Between small integers, and between strings, no call is needed to tell them apart.
    let (items, text) = (
        protocol::items(thread, sequence).unwrap_or_default(),
        item.exact::<Str>(),
    );
    let rest = items
        .get(bounds.start..bounds.end.min(items.len()))
        .unwrap_or_default()
        .iter();
    let skipped = match text {
        Some(text) => rest
            .take_while(|other| {
                other
                    .exact::<Str>()
                    .is_some_and(|other| !other.equals(text))
            })
            .count(),
        None => rest
            .take_while(|other| other.bits() & item.bits() & 1 != 0 && !other.is(item))
            .count(),
    };
    for index in bounds.start + skipped..bounds.end {
        let Some(candidate) = protocol::items(thread, sequence).and_then(|items| items.get(index))
        else {
            break;
        };
        if protocol::plainly_equal(candidate, item)
            .ok_or_else(|| candidate.clone())
            .or_else(|candidate| protocol::equal(thread, &candidate, item))?
        {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// Gives, for a length, the part that `find` and its like search. `None` if it starts past its end.
#[inline]
pub(crate) fn search_bounds(
    thread: &mut Thread,
    start: Option<&Value>,
    stop: Option<&Value>,
) -> PyResult<impl Fn(usize) -> Option<std::ops::Range<usize>> + use<>> {
    let mut index = |bound: Option<&Value>| {
        let bound = bound.and_then(Value::given);
        bound
            .map(|bound| protocol::clamped_index(thread, bound))
            .transpose()
    };
    let bounds = Bounds(index(start)?, index(stop)?, 1);
    Ok(move |length: usize| {
        let range = bounds.within(length);
        (range.start.max(bounds.0.unwrap_or(0)) <= range.stop)
            .then_some(range.start as usize..range.stop as usize)
    })
}

pub(super) fn index(
    thread: &mut Thread,
    sequence: &Value,
    item: &Value,
    start: Option<&Value>,
    stop: Option<&Value>,
) -> PyResult<usize> {
    let (kind, length) = (
        Sequence::kind(sequence).unwrap_or_default(),
        Sequence::__len__(thread, sequence),
    );
    let bounds = search_bounds(thread, start, stop)?(length).unwrap_or_default();
    search(thread, sequence, item, bounds)?
        .ok_or_else(|| Exc::ValueError.error(format!("{kind}.index(x): x not in {kind}")))
}

pub(super) fn count(thread: &mut Thread, sequence: &Value, item: &Value) -> PyResult<usize> {
    let (mut count, mut from) = (0, 0);
    while let Some(found) = search(thread, sequence, item, from..usize::MAX)? {
        (count, from) = (count + 1, found + 1);
    }
    Ok(count)
}

impl Sequence {
    pub fn kind(value: &Value) -> Option<&'static str> {
        let layout = value.class().layout;
        (shapes::STR..=shapes::LIST)
            .contains(&layout.shape)
            .then_some(layout.name)
    }

    pub fn binary(
        thread: &mut Thread,
        op: BinaryOp,
        a: &Value,
        b: &Value,
    ) -> PyResult<Option<Value>> {
        if let (BinaryOp::Add, Some(first), Some(second)) =
            (op, a.exact::<List>(), b.exact::<List>())
        {
            let (first, second) = (first.items(thread), second.items(thread));
            ensure_room(size_of_val(first) + size_of_val(second))?;
            let item = |index: usize| {
                first
                    .get(index)
                    .unwrap_or_else(|| &second[index - first.len()])
            };
            return Ok(Some(List::cloning(
                (0..first.len() + second.len()).map(item),
            )));
        }
        match (op, a.downcast::<Str>(), b.downcast::<Str>()) {
            (BinaryOp::Add, Some(a), Some(b)) => Str::sum(a, b).map(Some),
            (BinaryOp::Add, ..) if std::ptr::eq(a.class().layout, b.class().layout) => {
                let Some((first, second)) =
                    protocol::items(thread, a).zip(protocol::items(thread, b))
                else {
                    return Ok(None);
                };
                // A tuple is then copied from the vector.
                ensure_room(2 * (size_of_val(first) + size_of_val(second)))?;
                Ok(Some(rebuild(a, [first, second].concat())))
            }
            (BinaryOp::Mul, ..) if Self::kind(a).is_some() => Self::repeat(thread, a, b),
            (BinaryOp::Mul, ..) if Self::kind(b).is_some() => Self::repeat(thread, b, a),
            (BinaryOp::Mod, Some(template), _) => {
                crate::format::percent(thread, template, b).map(|text| Some(text.into()))
            }
            _ => Ok(None),
        }
    }

    fn repeat(thread: &mut Thread, sequence: &Value, times: &Value) -> PyResult<Option<Value>> {
        if !protocol::has_index(thread, times) {
            return Ok(None);
        }
        let times = protocol::index(thread, times)?.max(0) as usize;
        if times == 1 && (sequence.exact::<Str>().is_some() || sequence.exact::<Tuple>().is_some())
        {
            return Ok(Some(sequence.clone()));
        }
        if let Some(text) = sequence.downcast::<Str>() {
            ensure_room(text.len().saturating_mul(times))?;
            return Ok(Some(text.repeat(times).into()));
        }
        let (items, mut repeated) = (
            protocol::items(thread, sequence).unwrap_or_default(),
            Vec::new(),
        );
        repeated.try_reserve_exact(items.len().saturating_mul(times))?;
        match items {
            [] => {}
            [only] => repeated.resize(times, only.clone()),
            _ => (0..times).for_each(|_| repeated.extend_from_slice(items)),
        }
        Ok(Some(rebuild(sequence, repeated)))
    }

    #[inline(always)]
    pub fn slice(thread: &mut Thread, this: &Value, slice: &Slice) -> PyResult {
        let range = slice.bounds(thread)?.within(Self::__len__(thread, this));
        if let Some(items) = protocol::plain_items(thread, this) {
            let (start, count) = (range.start as usize, range.length());
            let part = (0..count).map(|step| items[range.at(step) as usize].clone());
            return Ok(match range.step {
                _ if this.exact::<Tuple>().is_some() => Tuple::new(part).into(),
                1 => List::cloning(items[start..start + count].iter()),
                -1 if count > 0 => List::cloning(items[start + 1 - count..=start].iter().rev()),
                _ => part.collect::<Vec<_>>().into(),
            });
        }
        Ok(
            match (
                this.downcast::<Str>(),
                protocol::items(thread, this).unwrap_or_default(),
            ) {
                (Some(text), _) if range.step == 1 => {
                    text.part_between(range.start as usize, range.stop.max(range.start) as usize)
                }
                (Some(text), _) if text.is_narrow() => Str::of_ascii(
                    (0..range.length()).map(|step| text.as_bytes()[range.at(step) as usize]),
                ),
                (Some(text), _) if range.length() == text.length() && range.step == -1 => {
                    text.code_points().rev().collect::<TextBuf>().into()
                }
                (Some(text), _) => range
                    .indices()
                    .map(|index| text.char_at(index))
                    .collect::<TextBuf>()
                    .into(),
                (None, items) => rebuild(
                    this,
                    range.indices().map(|index| items[index].clone()).collect(),
                ),
            },
        )
    }
}

#[natives]
impl Sequence {
    #[leaf]
    #[inline(always)]
    pub fn __len__(thread: &Thread, this: &Value) -> usize {
        protocol::items(thread, this).map_or_else(
            || this.downcast::<Str>().map_or(0, |text| text.length()),
            <[Value]>::len,
        )
    }

    #[leaf]
    pub fn __getitem__(thread: &mut Thread, this: &Value, key: &Value) -> PyResult {
        if let Some(slice) = key.exact::<Slice>() {
            return Self::slice(thread, this, slice);
        }
        if let Some((text, index)) = this.exact::<Str>().zip(key.small_int())
            && let Some(position) = protocol::position(index, text.length())
        {
            return Ok(Str::of_char(text.char_at(position)));
        }
        let kind = if this.downcast::<Str>().is_some() {
            "string"
        } else {
            this.class().layout.name
        };
        let Some(position) =
            protocol::position(item_index(thread, kind, key)?, Self::__len__(thread, this))
        else {
            raise!(IndexError, "{kind} index out of range")
        };
        Ok(this.downcast::<Str>().map_or_else(
            || protocol::items(thread, this).unwrap_or_default()[position].clone(),
            |text| Str::of_char(text.char_at(position)),
        ))
    }

    #[leaf]
    pub fn __contains__(thread: &mut Thread, this: &Value, item: &Value) -> PyResult<bool> {
        match (this.downcast::<Str>(), item.downcast::<Str>()) {
            (Some(text), Some(part)) => Ok(text.contains(part)),
            (Some(_), None) => {
                raise!(
                    TypeError,
                    "'in <string>' requires string as left operand, not {}",
                    item.type_name()
                )
            }
            (None, _) => Ok(search(thread, this, item, 0..usize::MAX)?.is_some()),
        }
    }

    #[leaf]
    pub fn __iter__(this: &Value) -> Value {
        (this
            .to_ref()
            .map(|list| Ref::new(ListIterator(list, Cell::new(0))).into()))
        .or_else(|| {
            this.to_ref()
                .map(|tuple| Ref::new(TupleIterator(tuple, Cell::new(0))).into())
        })
        .unwrap_or_else(|| {
            this.to_ref()
                .map(|text| Ref::new(iterators::Characters(text, Cell::new(0))))
                .into()
        })
    }

    #[leaf]
    fn __add__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        or_decline(Self::binary(thread, BinaryOp::Add, this, other))
    }
    fn __mul__(thread: &mut Thread, this: &Value, times: &Value) -> PyResult {
        or_decline(Self::repeat(thread, this, times))
    }
    fn __rmul__(thread: &mut Thread, this: &Value, times: &Value) -> PyResult {
        Self::__mul__(thread, this, times)
    }
}

macro_rules! comparisons {
    ($($name:ident $op:ident)*) => {
        #[natives]
        impl Ordered {
            $(#[leaf] fn $name(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
                or_decline(protocol::compare_built_ins(thread, CompareOp::$op, this, other))
            })*

            #[leaf]
            fn __hash__(thread: &mut Thread, this: &Value) -> PyResult<i64> {
                let tuple = this.downcast::<Tuple>().map(|tuple| tuple.hash(thread)).transpose()?;
                Ok(tuple.or_else(|| protocol::scalar_hash(this)).unwrap_or_default() as i64)
            }
        }
    };
}

comparisons!(__lt__ Lt __le__ Le __eq__ Eq __ne__ Ne __gt__ Gt __ge__ Ge);

#[natives]
impl Tuple {
    #[leaf]
    #[id(TupleNew)]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        items: Option<&Value>,
        keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        keywords.refuse_unless_initialized(thread, class.0)?;
        if let Some(same) = items
            .and_then(Value::exact::<Self>)
            .filter(|_| class.is_exact())
        {
            return Ok(same.to_ref());
        }
        Ok(Self::of_class(
            class.0,
            items
                .map(|items| protocol::collect(thread, items))
                .transpose()?
                .unwrap_or_default(),
        ))
    }

    fn __getnewargs__(&self) -> (Ref<Self>,) {
        (Self::new(self.iter().cloned()),)
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        protocol::container_repr(thread, &this.view(), ["(", ")"], |thread| {
            let mut items = protocol::join_reprs(thread, this)?;
            if this.len() == 1 {
                items.push(',');
            }
            Ok(items)
        })
    }

    #[leaf]
    fn index(
        thread: &mut Thread,
        this: &Value,
        item: &Value,
        start: Option<&Value>,
        stop: Option<&Value>,
    ) -> PyResult<usize> {
        index(thread, this, item, start, stop)
    }
    #[leaf]
    fn count(thread: &mut Thread, this: &Value, item: &Value) -> PyResult<usize> {
        count(thread, this, item)
    }
}
