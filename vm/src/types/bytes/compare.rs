//! Comparing bytes, and the warnings of `-b` about mixing them with text.

use std::sync::atomic::{AtomicBool, Ordering};

use super::convert::{buffer_of, has_buffer};
use crate::prelude::*;

/// Whether `-b` was given.
pub static BYTES_WARNING: AtomicBool = AtomicBool::new(false);

pub(super) fn warn_of_mixing(thread: &mut Thread, message: &str) -> PyResult<()> {
    if BYTES_WARNING.load(Ordering::Relaxed) {
        Exc::BytesWarning.warn(thread, message)?;
    }
    Ok(())
}

#[inline]
fn compare(thread: &mut Thread, op: CompareOp, this: &Value, other: &Value) -> PyResult {
    if let Some((this, other)) = this.downcast::<Bytes>().zip(other.downcast::<Bytes>()) {
        return Ok(protocol::satisfies(op, this.0.partial_cmp(&other.0)).into());
    }

    let is_mutable = this.downcast::<ByteArray>().is_some();
    if is_mutable && has_buffer(thread, other) {
        let lender = buffer_of(thread, other)?;
        // A view that has been released compares as any stranger does.
        if let Ok(other) = as_bytes(thread, &lender) {
            let order = as_bytes(thread, this)?.partial_cmp(&other);
            return Ok(protocol::satisfies(op, order).into());
        }
    }

    if matches!(op, CompareOp::Eq | CompareOp::Ne) {
        match (is_mutable, other.downcast::<Str>()) {
            (true, Some(_)) => warn_of_mixing(thread, "Comparison between bytearray and string")?,
            (false, Some(_)) => warn_of_mixing(thread, "Comparison between bytes and string")?,
            (false, None) if other.as_int().is_some() => {
                warn_of_mixing(thread, "Comparison between bytes and int")?;
            }
            _ => {}
        }
    }
    Ok(Value::NOT_IMPLEMENTED)
}

pub struct BytesOrder;

#[natives]
impl BytesOrder {
    /// Return self < other.
    #[leaf]
    fn __lt__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        compare(thread, CompareOp::Lt, this, other)
    }

    /// Return self <= other.
    #[leaf]
    fn __le__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        compare(thread, CompareOp::Le, this, other)
    }

    /// Return self == other.
    #[leaf]
    fn __eq__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        compare(thread, CompareOp::Eq, this, other)
    }

    /// Return self != other.
    #[leaf]
    fn __ne__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        compare(thread, CompareOp::Ne, this, other)
    }

    /// Return self > other.
    #[leaf]
    fn __gt__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        compare(thread, CompareOp::Gt, this, other)
    }

    /// Return self >= other.
    #[leaf]
    fn __ge__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        compare(thread, CompareOp::Ge, this, other)
    }
}
