//! `array.array`. The type is in this crate because views and compiled code must know its storage.

#![forbid(unsafe_code)]

mod methods;

use crate::prelude::*;
use crate::seams::library::embedded;

pub struct Array {
    pub format: Packed,
    pub storage: Storage,
}

class!(Array, "array.array", [], natives: &[Array::NATIVES, Subscriptable::NATIVES, embedded::ARRAY],
    subclassable: true, hashable: false, matches_as: MatchesAs::Sequence);

impl Array {
    /// Another of the same type.
    fn with(&self, bytes: Vec<u8>) -> Ref<Self> {
        Ref::new(Self {
            format: self.format,
            storage: Storage::new(bytes),
        })
    }

    #[inline]
    fn length(&self, thread: &Thread) -> usize {
        self.storage.get(thread).len() >> self.format.size.trailing_zeros()
    }

    /// Where an item's bytes are.
    #[inline]
    fn place(
        &self,
        thread: &Thread,
        index: i64,
        complaint: &str,
    ) -> PyResult<std::ops::Range<usize>> {
        let Some(position) = protocol::position(index, self.length(thread)) else {
            return Err(Exc::IndexError.error(complaint));
        };
        let start = position * self.format.size;
        Ok(start..start + self.format.size)
    }

    #[inline]
    fn item(&self, thread: &Thread, position: usize) -> PyResult<Option<Value>> {
        self.format.item(self.storage.get(thread), position)
    }

    /// Where an item that equals `sought` first is, among these positions. A comparison may change the array.
    fn search(
        &self,
        thread: &mut Thread,
        sought: &Value,
        among: std::ops::Range<usize>,
    ) -> PyResult<Option<usize>> {
        for position in among {
            let Some(item) = self.item(thread, position)? else {
                break;
            };
            if protocol::equal(thread, &item, sought)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// An item that is a double or a signed word.
    #[inline(always)]
    fn word_at<'a>(&'a self, thread: &'a mut Thread, key: &Value) -> Option<&'a mut [u8; 8]> {
        if !matches!(self.format.code, b'd' | b'l' | b'q') {
            return None;
        }
        let (words, _) = self.storage.get_mut(thread).as_chunks_mut();
        words.get_mut(key.small_int()? as usize)
    }

    /// As [`Packed::pack`], in the words that CPython's `array` has for an integer out of range.
    #[inline]
    fn pack(&self, thread: &mut Thread, item: &Value) -> PyResult<[u8; 8]> {
        let packed = self.format.pack(thread, item);
        packed.map_err(|error| match item.as_int() {
            Some(int) if !self.format.is_float() => {
                error.replacing(Exc::OverflowError, || out_of_range(self.format.code, &int))
            }
            _ => error,
        })
    }

    fn splice(&self, thread: &mut Thread, bounds: Bounds, new: &[u8]) -> PyResult<()> {
        let spliced = self
            .storage
            .splice(thread, bounds, self.format.size, new, "array");
        spliced.map_err(|error| error.replacing(Exc::BufferError, exporting))
    }

    fn splice_from(&self, thread: &mut Thread, bounds: Bounds, new: &Extent) -> PyResult<()> {
        let spliced = self
            .storage
            .splice_from(thread, bounds, self.format.size, new, "array");
        spliced.map_err(|error| error.replacing(Exc::BufferError, exporting))
    }

    fn remove_bytes(&self, thread: &mut Thread, place: std::ops::Range<usize>) -> PyResult<()> {
        self.storage.remove(thread, place).map_err(|_| exporting())
    }

    #[inline]
    fn check_resizable(&self) -> PyResult<()> {
        self.storage.check_resizable().map_err(|_| exporting())
    }
}

fn exporting() -> PyErr {
    Exc::BufferError.error("cannot resize an array that is exporting buffers")
}

/// CPython converts an item through a C `long`, and a `b` or an `H` through a wider type first.
#[cold]
fn out_of_range(code: u8, int: &IBig) -> PyErr {
    let is_negative = *int < IBig::ZERO;
    let message = match code {
        b'I' | b'L' if is_negative => "can't convert negative value to unsigned int".into(),
        b'Q' if is_negative => "can't convert negative int to unsigned".into(),
        b'q' | b'Q' => "int too big to convert".into(),
        b'I' if u64::try_from(int).is_ok() => "unsigned int is greater than maximum".into(),
        b'I' | b'L' => "Python int too large to convert to C unsigned long".into(),
        _ if i64::try_from(int).is_err() => "Python int too large to convert to C long".into(),
        _ => {
            let c_type = match code {
                b'b' if i16::try_from(int).is_ok() => "signed char",
                b'B' => "unsigned byte integer",
                b'b' | b'h' => "signed short integer",
                b'H' if i32::try_from(int).is_ok() => "unsigned short",
                _ => "signed integer",
            };
            let problem = if is_negative {
                "less than minimum"
            } else {
                "greater than maximum"
            };
            format!("{c_type} is {problem}")
        }
    };
    Exc::OverflowError.error(message)
}
