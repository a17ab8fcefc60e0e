//! Comparing, adding and multiplying deques.

use minipy_vm::prelude::*;

use super::deque::Deque;

/// The result of the right operand's method, which as for any sequence is asked before the deque's own.
fn reflected(
    thread: &mut Thread,
    method: Name,
    this: &Obj<Deque>,
    other: &Value,
) -> PyResult<Option<Value>> {
    if other.class().is_built_in {
        return Ok(None);
    }
    let result = protocol::call_special(thread, other, method, &[this.into()])?;
    Ok(result.filter(|result| !result.is(&Value::NOT_IMPLEMENTED)))
}

fn compare(thread: &mut Thread, op: CompareOp, this: &Obj<Deque>, other: &Value) -> PyResult {
    let Some(other) = other.downcast::<Deque>() else {
        return Ok(Value::NOT_IMPLEMENTED);
    };
    let lengths_differ = this.items(thread).len() != other.items(thread).len();
    if matches!(op, CompareOp::Eq | CompareOp::Ne) && (this.is(other) || lengths_differ) {
        return Ok((lengths_differ == (op == CompareOp::Ne)).into());
    }

    let is_equal = |(a, b)| protocol::plainly_equal(a, b) == Some(true);
    if std::iter::zip(this.items(thread), other.items(thread)).all(is_equal) {
        let by_length = this.items(thread).len().cmp(&other.items(thread).len());
        return Ok(protocol::satisfies(op, Some(by_length)).into());
    }

    let left = protocol::iter(thread, &this.view())?;
    let right = protocol::iter(thread, &other.view())?;
    loop {
        let a = protocol::next(thread, &left)?;
        let b = protocol::next(thread, &right)?;
        let (Some(a), Some(b)) = (&a, &b) else {
            let by_length = a.is_some().cmp(&b.is_some());
            return Ok(protocol::satisfies(op, Some(by_length)).into());
        };
        if !protocol::equal(thread, a, b)? {
            return Ok(protocol::holds(thread, op, a, b)?.into());
        }
    }
}

fn repeated(thread: &mut Thread, this: &Obj<Deque>, times: &Value) -> PyResult {
    if !protocol::has_index(thread, times) {
        let found = times.type_name();
        raise!(
            TypeError,
            "can't multiply sequence by non-int of type '{found}'"
        );
    }
    let times = protocol::index(thread, times)?;
    let product = Deque::copy(thread, this)?;
    product.repeat(thread, times)?;
    Ok(product.into())
}

pub struct Operators;

#[natives]
impl Operators {
    /// Return self == other.
    fn __eq__(thread: &mut Thread, this: &Obj<Deque>, other: &Value) -> PyResult {
        compare(thread, CompareOp::Eq, this, other)
    }

    /// Return self != other.
    fn __ne__(thread: &mut Thread, this: &Obj<Deque>, other: &Value) -> PyResult {
        compare(thread, CompareOp::Ne, this, other)
    }

    /// Return self < other.
    fn __lt__(thread: &mut Thread, this: &Obj<Deque>, other: &Value) -> PyResult {
        compare(thread, CompareOp::Lt, this, other)
    }

    /// Return self <= other.
    fn __le__(thread: &mut Thread, this: &Obj<Deque>, other: &Value) -> PyResult {
        compare(thread, CompareOp::Le, this, other)
    }

    /// Return self > other.
    fn __gt__(thread: &mut Thread, this: &Obj<Deque>, other: &Value) -> PyResult {
        compare(thread, CompareOp::Gt, this, other)
    }

    /// Return self >= other.
    fn __ge__(thread: &mut Thread, this: &Obj<Deque>, other: &Value) -> PyResult {
        compare(thread, CompareOp::Ge, this, other)
    }

    /// Return self + other.
    fn __add__(thread: &mut Thread, this: &Obj<Deque>, other: &Value) -> PyResult {
        if other.downcast::<Deque>().is_none() {
            if let Some(sum) = reflected(thread, intern!("__radd__"), this, other)? {
                return Ok(sum);
            }
            let found = other.type_name();
            raise!(
                TypeError,
                "can only concatenate deque (not \"{found}\") to deque"
            );
        }
        let sum = Deque::copy(thread, this)?;
        Self::__iadd__(thread, &sum, other)
    }

    /// Do self += iterable.
    fn __iadd__(thread: &mut Thread, this: &Obj<Deque>, iterable: &Value) -> PyResult {
        Deque::extend(thread, this, iterable)?;
        Ok(this.into())
    }

    /// Return self * times.
    fn __mul__(thread: &mut Thread, this: &Obj<Deque>, times: &Value) -> PyResult {
        match reflected(thread, intern!("__rmul__"), this, times)? {
            Some(product) => Ok(product),
            None => repeated(thread, this, times),
        }
    }

    /// Return times * self.
    fn __rmul__(thread: &mut Thread, this: &Obj<Deque>, times: &Value) -> PyResult {
        repeated(thread, this, times)
    }

    /// Do self *= times.
    fn __imul__(thread: &mut Thread, this: &Obj<Deque>, times: &Value) -> PyResult {
        if !protocol::has_index(thread, times) {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        let times = protocol::index(thread, times)?;
        this.repeat(thread, times)?;
        Ok(this.into())
    }
}
