//! The functions of `math` that take many numbers.

use minipy_vm::prelude::*;
use smallvec::SmallVec;

use super::exact::{self, DotProduct};
use crate::support::interrupts;

type Coordinates = SmallVec<[f64; 8]>;

/// An `int` that is not of a subclass, and fits a word.
fn plain_int(value: &Value) -> Option<i64> {
    value.as_i64().filter(|_| value.class().is(Int::class()))
}

/// The factors as floats, if one is a plain `float` and the other is too, or is an `int` or a `bool`.
fn float_factors(a: &Value, b: &Value) -> Option<(f64, f64)> {
    let converted = |value: &Value| {
        let int = value.as_int().filter(|_| value.class().is_built_in)?;
        protocol::number::int_to_float(&int).ok()
    };
    match (a.exact_float(), b.exact_float()) {
        (Some(a), Some(b)) => Some((a, b)),
        (Some(a), None) => Some((a, converted(b)?)),
        (None, Some(b)) => Some((converted(a)?, b)),
        (None, None) => None,
    }
}

/// `None` unless they are as many plain floats, there are some, and the sum is finite.
fn dot_product_of_floats(p: &[Value], q: &[Value]) -> Option<DotProduct> {
    if p.len() != q.len() || p.is_empty() {
        return None;
    }
    let add =
        |sum: DotProduct, (a, b): (&Value, &Value)| sum.plus(a.exact_float()?, b.exact_float()?);
    p.iter().zip(q).try_fold(DotProduct::default(), add)
}

/// What `sumprod` has added up so far. Its stages only follow one another in this order, as CPython's do.
enum Products {
    Ints(i64),
    /// The total of the stage before, and the products since, if there are any.
    Floats(Value, Option<DotProduct>),
    Objects(Value),
}

impl Products {
    fn plus(self, thread: &mut Thread, a: &Value, b: &Value) -> PyResult<Self> {
        match self {
            Self::Ints(sum) => {
                let add = || plain_int(a)?.checked_mul(plain_int(b)?)?.checked_add(sum);
                match add() {
                    Some(sum) => Ok(Self::Ints(sum)),
                    None => Self::Floats(sum.into(), None).plus(thread, a, b),
                }
            }
            Self::Floats(before, products) => {
                if let Some((a, b)) = float_factors(a, b)
                    && let Some(products) = products.unwrap_or_default().plus(a, b)
                {
                    return Ok(Self::Floats(before, Some(products)));
                }
                let total = Self::Floats(before, products).total(thread)?;
                Self::Objects(total).plus(thread, a, b)
            }
            Self::Objects(total) => {
                let product = protocol::binary(thread, BinaryOp::Mul, false, a, b)?;
                let total = protocol::binary(thread, BinaryOp::Add, false, &total, &product)?;
                Ok(Self::Objects(total))
            }
        }
    }

    fn total(self, thread: &mut Thread) -> PyResult {
        match self {
            Self::Ints(sum) => Ok(sum.into()),
            Self::Floats(before, Some(products)) => {
                let products = products.rounded().into();
                protocol::binary(thread, BinaryOp::Add, false, &before, &products)
            }
            Self::Floats(total, None) | Self::Objects(total) => Ok(total),
        }
    }
}

pub struct Sums;

#[natives]
impl Sums {
    /// Return the sum of the numbers, rounded only once.
    #[leaf(reads)]
    fn fsum(thread: &mut Thread, seq: &Value) -> PyResult<f64> {
        let mut sum = exact::Sum::default();
        protocol::for_each(thread, seq, |thread, term| {
            sum.add(protocol::real(thread, &term)?)
        })?;
        sum.rounded()
    }

    /// Return start times each of the items.
    #[leaf(reads)]
    #[defaults = "start=1"]
    fn prod(thread: &mut Thread, iterable: &Value, #[keyword] start: Option<&Value>) -> PyResult {
        let mut product = start.cloned().unwrap_or(1.into());
        protocol::for_each(thread, iterable, |thread, factor| {
            product = match protocol::inline_arithmetic(BinaryOp::Mul, &product, &factor) {
                Some(product) => product,
                None => protocol::binary(thread, BinaryOp::Mul, false, &product, &factor)?,
            };
            Ok(())
        })?;
        Ok(product)
    }

    /// Return the sum of the products of the items of p and q, taken in pairs.
    fn sumprod(thread: &mut Thread, p: &Value, q: &Value) -> PyResult {
        if let (Some(p), Some(q)) = (
            protocol::plain_items(thread, p),
            protocol::plain_items(thread, q),
        ) && let Some(sum) = dot_product_of_floats(p, q)
        {
            return Ok((0.0 + sum.rounded()).into());
        }
        let p = protocol::iter(thread, p)?;
        let q = protocol::iter(thread, q)?;
        let mut products = Products::Ints(0);
        loop {
            match (protocol::next(thread, &p)?, protocol::next(thread, &q)?) {
                (Some(a), Some(b)) => products = products.plus(thread, &a, &b)?,
                (None, None) => return products.total(thread),
                _ => raise!(ValueError, "Inputs are not the same length"),
            }
            interrupts::allow(thread)?;
        }
    }

    /// Return the distance from the origin of the point with these coordinates.
    #[leaf(pure)]
    fn hypot(thread: &mut Thread, coordinates: &[Value]) -> PyResult<f64> {
        let mut parts = Coordinates::new();
        for coordinate in coordinates {
            parts.push(protocol::real(thread, coordinate)?);
        }
        Ok(exact::norm(&parts))
    }

    /// Return the distance between two points.
    #[leaf(reads)]
    fn dist(thread: &mut Thread, p: &Value, q: &Value) -> PyResult<f64> {
        let mut coordinates = |point: &Value| match point.downcast::<Tuple>() {
            Some(tuple) => Ok(tuple.to_ref()),
            None => protocol::collect(thread, point).map(Tuple::new),
        };
        let p = coordinates(p)?;
        let q = coordinates(q)?;
        if p.len() != q.len() {
            raise!(
                ValueError,
                "both points must have the same number of dimensions"
            );
        }

        let mut differences = Coordinates::new();
        for (p, q) in p.iter().zip(q.iter()) {
            differences.push(protocol::real(thread, p)? - protocol::real(thread, q)?);
        }
        Ok(exact::norm(&differences))
    }
}
