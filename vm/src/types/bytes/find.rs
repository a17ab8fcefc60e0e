//! Searching a part of some bytes.

use super::convert::{buffer_of, has_buffer, to_byte};
use crate::prelude::*;
use crate::types::sequence::search_bounds;

/// The optional `start` and `end` of `find` and its like.
#[derive(Clone, Copy)]
pub struct Within<'a>(pub Option<&'a Value>, pub Option<&'a Value>);

impl Within<'_> {
    /// Applies `search` to the part between the indices, and to a byte or some bytes. Also gives
    /// where the part starts. `None` if that is past its end.
    #[inline(always)]
    pub fn search<R>(
        self,
        thread: &mut Thread,
        this: &Value,
        sought: &Value,
        search: impl FnOnce(&[u8], &[u8]) -> R,
    ) -> PyResult<Option<(usize, R)>> {
        let bounds = search_bounds(thread, self.0, self.1)?;
        let converted;
        let needle = if is_bytes_like(sought) {
            as_bytes(thread, sought)?
        } else if let Some(Ok(byte)) = sought.small_int().map(u8::try_from) {
            Data::Borrowed(one_byte(byte))
        } else {
            converted = convert_needle(thread, this, sought)?;
            as_bytes(thread, &converted)?
        };

        let bytes = as_bytes(thread, this)?;
        Ok(bounds(bytes.len()).map(|range| (range.start, search(&bytes[range], &needle))))
    }

    /// The index at which `find` finds what is sought.
    #[inline(always)]
    pub fn locate(
        self,
        thread: &mut Thread,
        this: &Value,
        sought: &Value,
        find: impl FnOnce(&[u8], &[u8]) -> Option<usize>,
    ) -> PyResult<Option<usize>> {
        let found = self.search(thread, this, sought, find)?;
        Ok(found.and_then(|(start, distance)| Some(start + distance?)))
    }

    /// Whether the test passes for some bytes, or for any in a tuple.
    #[inline(always)]
    pub fn has_affix(
        self,
        thread: &mut Thread,
        this: &Value,
        affixes: &Value,
        method: &str,
        test: impl Fn(&[u8], &[u8]) -> bool,
    ) -> PyResult<bool> {
        let bounds = search_bounds(thread, self.0, self.1)?;
        if let Some(affix) = affixes.exact::<Bytes>() {
            let bytes = as_bytes(thread, this)?;
            return Ok(bounds(bytes.len()).is_some_and(|range| test(&bytes[range], &affix.0)));
        }
        let affixes = match affixes.downcast::<Tuple>() {
            Some(tuple) => tuple.items(),
            None if has_buffer(thread, affixes) => std::slice::from_ref(affixes),
            None => raise!(
                TypeError,
                "{method} first arg must be bytes or a tuple of bytes, not {}",
                affixes.type_name()
            ),
        };

        let _lease = Lease::new(this);
        for affix in affixes {
            let lender = buffer_of(thread, affix)?;
            let affix = as_bytes(thread, &lender)?;
            let bytes = as_bytes(thread, this)?;
            if bounds(bytes.len()).is_some_and(|range| test(&bytes[range], &affix)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Each byte, in its own place.
pub static ALL_BYTES: [u8; 256] = {
    let mut all = [0; 256];
    let mut byte = 0;
    while byte < all.len() {
        all[byte] = byte as u8;
        byte += 1;
    }
    all
};

fn one_byte(byte: u8) -> &'static [u8] {
    std::slice::from_ref(&ALL_BYTES[usize::from(byte)])
}

/// Python code may run here, and may not resize what is being searched.
#[cold]
fn convert_needle(thread: &mut Thread, this: &Value, sought: &Value) -> PyResult {
    let _lease = Lease::new(this);
    if has_buffer(thread, sought) {
        return buffer_of(thread, sought);
    }
    if !protocol::has_index(thread, sought) {
        raise!(
            TypeError,
            "argument should be integer or bytes-like object, not '{}'",
            sought.type_name()
        );
    }
    Ok(vec![to_byte(thread, sought)?].into())
}

/// The result of `find`.
pub fn or_minus_one(index: Option<usize>) -> i64 {
    index.map_or(-1, |index| index as i64)
}

/// The result of `index`.
pub fn or_error(index: Option<usize>) -> PyResult<usize> {
    index.ok_or_else(|| Exc::ValueError.error("subsection not found"))
}
