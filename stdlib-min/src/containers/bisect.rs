//! `_bisect`.

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_bisect").functions(Bisect::NATIVES)
}

fn rank(thread: &mut Thread, item: Value, key: Option<&Value>) -> PyResult {
    key.map_or(Ok(item.clone()), |key| protocol::call(thread, key, &[item]))
}

fn search(
    thread: &mut Thread,
    items: &Value,
    wanted: &Value,
    low: Option<i64>,
    high: Option<i64>,
    key: Option<&Value>,
    is_right: bool,
) -> PyResult<i64> {
    let mut low @ 0.. = low.unwrap_or(0) else {
        raise!(ValueError, "lo must be non-negative")
    };
    let mut high = high.filter(|&high| high != -1).map_or_else(
        || protocol::length(thread, items).map(|length| length as i64),
        Ok,
    )?;
    while low < high {
        let middle = low.midpoint(high);
        let item = protocol::get_item(thread, items, &middle.into())
            .and_then(|item| rank(thread, item, key))?;
        let is_after = if is_right {
            !protocol::holds(thread, CompareOp::Lt, wanted, &item)?
        } else {
            protocol::holds(thread, CompareOp::Lt, &item, wanted)?
        };
        (low, high) = if is_after {
            (middle + 1, high)
        } else {
            (low, middle)
        };
    }
    Ok(low)
}

struct Bisect;

macro_rules! sides {
    ($($find:ident $insert:ident $is_right:literal)*) => {
        #[natives]
        impl Bisect {$(
            #[leaf] #[named]
            fn $find(thread: &mut Thread, a: &Value, x: &Value, lo: Option<i64>, hi: Maybe<i64>, #[keyword] key: Maybe<&Value>) -> PyResult<i64> {
                search(thread, a, x, lo, hi, key, $is_right)
            }

            #[named]
            fn $insert(thread: &mut Thread, a: &Value, x: &Value, lo: Option<i64>, hi: Maybe<i64>, #[keyword] key: Maybe<&Value>) -> PyResult<()> {
                let place = rank(thread, x.clone(), key).and_then(|wanted| search(thread, a, &wanted, lo, hi, key, $is_right))?;
                protocol::call_method(thread, a, intern!("insert"), &[place.into(), x.clone()]).map(drop)
            }
        )*}
    };
}

sides!(bisect_left insort_left false bisect_right insort_right true);
