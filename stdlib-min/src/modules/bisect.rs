//! `_bisect`.

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_bisect").functions(Bisect::NATIVES)
}

/// Where an item goes among those that are equal to it.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

/// The sorted part of a sequence that is searched.
struct Sorted<'a> {
    items: &'a Value,
    low: Option<i64>,
    high: Option<i64>,
    key: Option<&'a Value>,
}

impl<'a> Sorted<'a> {
    fn new(items: &'a Value, low: Option<i64>, high: Option<i64>, key: Option<&'a Value>) -> Self {
        Self {
            items,
            low,
            high,
            key,
        }
    }

    fn rank(&self, thread: &mut Thread, item: Value) -> PyResult {
        let Some(key) = self.key else {
            return Ok(item);
        };
        thread.leave_leaf()?;
        protocol::call(thread, key, &[item])
    }

    #[inline]
    fn find(&self, thread: &mut Thread, wanted: &Value, side: Side) -> PyResult<i64> {
        let mut low = self.low.unwrap_or(0);
        if low < 0 {
            raise!(ValueError, "lo must be non-negative");
        }
        let mut high = match self.high {
            None | Some(-1) => protocol::length(thread, self.items)? as i64,
            Some(high) => high,
        };

        if let Some(place) = self.find_plainly(thread, wanted, side, low..high) {
            return Ok(place);
        }
        while low < high {
            let middle = low.midpoint(high);
            let plain = protocol::plain_items(thread, self.items);
            let item = match plain.and_then(|items| items.get(middle as usize)) {
                Some(item) => item.clone(),
                None => protocol::get_item(thread, self.items, &middle.into())?,
            };
            let rank = self.rank(thread, item)?;
            let goes_after = match side {
                Side::Left => protocol::holds(thread, CompareOp::Lt, &rank, wanted)?,
                Side::Right => !protocol::holds(thread, CompareOp::Lt, wanted, &rank)?,
            };
            if goes_after {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Ok(low)
    }

    /// As `find`, if no comparison on the way runs any code.
    fn find_plainly(
        &self,
        thread: &Thread,
        wanted: &Value,
        side: Side,
        within: std::ops::Range<i64>,
    ) -> Option<i64> {
        let items = protocol::plain_items(thread, self.items).filter(|_| self.key.is_none())?;
        let mut low = within.start as usize;
        let mut high = usize::try_from(within.end).ok()?;
        while low < high {
            let middle = low.midpoint(high);
            let order = protocol::plain_order(items.get(middle)?, wanted)?;
            let goes_after = match side {
                Side::Left => order.is_lt(),
                Side::Right => order.is_le(),
            };
            (low, high) =
                std::hint::select_unpredictable(goes_after, (middle + 1, high), (low, middle));
        }
        Some(low as i64)
    }

    fn insert(&self, thread: &mut Thread, item: &Value, side: Side) -> PyResult<()> {
        let rank = self.rank(thread, item.clone())?;
        let place = self.find(thread, &rank, side)?;
        let arguments = [place.into(), item.clone()];
        protocol::call_method(thread, self.items, intern!("insert"), &arguments)?;
        Ok(())
    }
}

struct Bisect;

#[natives]
impl Bisect {
    /// Return where x goes in the sorted sequence a, before any items that are equal to it.
    #[leaf]
    #[named]
    #[defaults = "lo=0"]
    fn bisect_left(
        thread: &mut Thread,
        a: &Value,
        x: &Value,
        lo: Option<i64>,
        hi: Maybe<i64>,
        #[keyword] key: Maybe<&Value>,
    ) -> PyResult<i64> {
        Sorted::new(a, lo, hi, key).find(thread, x, Side::Left)
    }

    /// Return where x goes in the sorted sequence a, after any items that are equal to it.
    #[leaf]
    #[named]
    #[defaults = "lo=0"]
    fn bisect_right(
        thread: &mut Thread,
        a: &Value,
        x: &Value,
        lo: Option<i64>,
        hi: Maybe<i64>,
        #[keyword] key: Maybe<&Value>,
    ) -> PyResult<i64> {
        Sorted::new(a, lo, hi, key).find(thread, x, Side::Right)
    }

    /// Insert x in the sorted sequence a, before any items that are equal to it.
    #[named]
    #[defaults = "lo=0"]
    fn insort_left(
        thread: &mut Thread,
        a: &Value,
        x: &Value,
        lo: Option<i64>,
        hi: Maybe<i64>,
        #[keyword] key: Maybe<&Value>,
    ) -> PyResult<()> {
        Sorted::new(a, lo, hi, key).insert(thread, x, Side::Left)
    }

    /// Insert x in the sorted sequence a, after any items that are equal to it.
    #[named]
    #[defaults = "lo=0"]
    fn insort_right(
        thread: &mut Thread,
        a: &Value,
        x: &Value,
        lo: Option<i64>,
        hi: Maybe<i64>,
        #[keyword] key: Maybe<&Value>,
    ) -> PyResult<()> {
        Sorted::new(a, lo, hi, key).insert(thread, x, Side::Right)
    }
}
