//! The methods of `array.array`. The type is in this crate because views must know its storage.

use super::or_decline;
use super::sequence::item_index;
use crate::prelude::*;

impl Array {
    fn with(&self, bytes: Vec<u8>) -> Ref<Self> {
        Ref::new(Self {
            format: self.format,
            storage: Storage::new(bytes),
        })
    }

    #[inline]
    fn place(
        &self,
        thread: &Thread,
        index: i64,
        complaint: &str,
    ) -> PyResult<std::ops::Range<usize>> {
        let position = protocol::position(index, self.__len__(thread))
            .ok_or_else(|| Exc::IndexError.error(complaint))?;
        Ok(position * self.format.size..(position + 1) * self.format.size)
    }

    /// An item that is a double or a signed word.
    #[inline(always)]
    fn word_at<'a>(&'a self, thread: &'a mut Thread, key: &Value) -> Option<&'a mut [u8; 8]> {
        let index = key
            .small_int()
            .filter(|_| matches!(self.format.code, b'd' | b'l' | b'q'))?;
        self.storage
            .get_mut(thread)
            .as_chunks_mut()
            .0
            .get_mut(index as usize)
    }

    fn bytes_of_like(&self, thread: &Thread, other: &Value, verb: &str) -> PyResult<Vec<u8>> {
        match other.downcast::<Self>() {
            Some(other) if other.format == self.format => Ok(other.tobytes(thread)),
            Some(_) => raise!(TypeError, "can only {verb} array of same kind"),
            None => raise!(
                TypeError,
                "can only {verb} array (not \"{}\") to array",
                other.type_name()
            ),
        }
    }

    fn compare(&self, thread: &mut Thread, op: CompareOp, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let (own, others) = (self.tolist(thread)?, other.tolist(thread)?);
        protocol::compare(thread, op, &own.into(), &others.into())
    }
}

#[natives]
impl Array {
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        typecode: &str,
        initial: Option<&Value>,
        keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        keywords.refuse_unless_initialized(thread, class.0)?;
        let Ok(code) = typecode.parse::<char>() else {
            raise!(
                TypeError,
                "array() argument 1 must be a unicode character, not str"
            )
        };
        let Some(format) = Packed::native(code as u8).filter(|_| "bBuwhHiIlLqQfd".contains(code))
        else {
            raise!(
                ValueError,
                "bad typecode (must be b, B, u, w, h, H, i, I, l, L, q, Q, f or d)"
            )
        };
        if code == 'u' {
            Exc::DeprecationWarning.warn(
                thread,
                "The 'u' type code is deprecated and will be removed in Python 3.16",
            )?;
        }
        let array = class.make(Self {
            format,
            storage: Storage::default(),
        });
        match initial {
            Some(text)
                if !format.is_character()
                    && (text.downcast::<Str>().is_some()
                        || text
                            .downcast::<Self>()
                            .is_some_and(|other| other.format.is_character())) =>
            {
                raise!(
                    TypeError,
                    "cannot use a str to initialize an array with typecode '{code}'"
                )
            }
            Some(bytes)
                if bytes.downcast::<Bytes>().is_some()
                    || bytes.downcast::<ByteArray>().is_some() =>
            {
                let bytes = as_bytes(thread, bytes)?.into_owned();
                array.frombytes(thread, bytes.into())?;
            }
            Some(items) => {
                protocol::for_each(thread, items, |thread, item| array.append(thread, &item))?
            }
            None => {}
        }
        Ok(array)
    }

    #[leaf]
    #[inline]
    fn __len__(&self, thread: &Thread) -> usize {
        self.storage.get(thread).len() >> self.format.size.trailing_zeros()
    }

    #[leaf]
    #[inline]
    pub(crate) fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        if let Some(word) = self.word_at(thread, key) {
            return Ok(if self.format.code == b'd' {
                f64::from_ne_bytes(*word).into()
            } else {
                i64::from_ne_bytes(*word).into()
            });
        }
        if let Some(slice) = key.exact::<Slice>() {
            return slice.bounds(thread).map(|bounds| {
                self.with(select_items(
                    self.storage.get(thread),
                    bounds,
                    self.format.size,
                ))
                .into()
            });
        }
        let index = item_index(thread, "array", key)?;
        self.format.unpack(
            &self.storage.get(thread)[self.place(thread, index, "array index out of range")?],
        )
    }

    #[leaf]
    pub(crate) fn __setitem__(
        &self,
        thread: &mut Thread,
        key: &Value,
        value: &Value,
    ) -> PyResult<()> {
        if let Some((float, word)) = value
            .exact_float()
            .filter(|_| self.format.code == b'd')
            .zip(self.word_at(thread, key))
        {
            *word = float.to_ne_bytes();
            return Ok(());
        }
        if let Some(slice) = key.exact::<Slice>() {
            let (bounds, new) = (
                slice.bounds(thread)?,
                self.bytes_of_like(thread, value, "assign")?,
            );
            return self
                .storage
                .splice(thread, bounds, self.format.size, &new, "array");
        }
        let (index, item) = (
            item_index(thread, "array", key)?,
            self.format.pack(thread, value)?,
        );
        let place = self.place(thread, index, "array assignment index out of range")?;
        self.storage.get_mut(thread)[place].copy_from_slice(&item[..self.format.size]);
        Ok(())
    }

    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        match key.exact::<Slice>() {
            Some(slice) => slice.bounds(thread).and_then(|bounds| {
                self.storage
                    .splice(thread, bounds, self.format.size, &[], "array")
            }),
            None => item_index(thread, "array", key)
                .and_then(|index| self.pop(thread, Some(index)))
                .map(drop),
        }
    }

    #[leaf]
    fn __iter__(this: &Value) -> Ref<protocol::Indexer> {
        Ref::new(protocol::Indexer::forward(this.clone()))
    }
    fn __contains__(thread: &mut Thread, this: &Value, item: &Value) -> PyResult<bool> {
        protocol::find(thread, this, |thread, own| {
            protocol::equal(thread, &own, item)
        })
    }
    fn __buffer__(thread: &mut Thread, this: &Obj<Self>, _flags: i64) -> PyResult<Ref<MemoryView>> {
        MemoryView::of(thread, &this.view())
    }
    fn __copy__(&self, thread: &Thread) -> Ref<Self> {
        self.with(self.tobytes(thread))
    }

    fn __add__(&self, thread: &Thread, other: &Value) -> PyResult<Ref<Self>> {
        Ok(self.with(
            [
                self.storage.get(thread),
                &self.bytes_of_like(thread, other, "append")?,
            ]
            .concat(),
        ))
    }

    fn __iadd__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        this.bytes_of_like(thread, other, "extend")
            .and_then(|more| this.frombytes(thread, more.into()))
            .map(|()| this.into())
    }

    fn __mul__(&self, thread: &mut Thread, times: &Value) -> PyResult {
        let times = protocol::has_index(thread, times)
            .then(|| protocol::index(thread, times))
            .transpose()?;
        or_decline(
            times
                .map(|times| Ok(self.with(repeat_bytes(self.storage.get(thread), times)?)))
                .transpose(),
        )
    }

    fn __rmul__(&self, thread: &mut Thread, times: &Value) -> PyResult {
        self.__mul__(thread, times)
    }

    fn __imul__(thread: &mut Thread, this: &Obj<Self>, times: i64) -> PyResult {
        let repeated = repeat_bytes(this.storage.get(thread), times)?;
        this.storage
            .splice(thread, Bounds(None, None, 1), 1, &repeated, "array")
            .map(|()| this.into())
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Eq, other)
    }
    fn __lt__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Lt, other)
    }
    fn __le__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Le, other)
    }
    fn __gt__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Gt, other)
    }
    fn __ge__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Ge, other)
    }

    #[leaf]
    fn append(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        let item = self.format.pack(thread, item)?;
        self.storage.append(thread, &item[..self.format.size])
    }

    fn extend(&self, thread: &mut Thread, items: &Value) -> PyResult<()> {
        match items.downcast::<Self>() {
            Some(_) => self
                .bytes_of_like(thread, items, "extend with")
                .and_then(|more| self.frombytes(thread, more.into())),
            None => protocol::for_each(thread, items, |thread, item| self.append(thread, &item)),
        }
    }

    fn insert(&self, thread: &mut Thread, index: i64, item: &Value) -> PyResult<()> {
        let item = self.format.pack(thread, item)?;
        self.storage.splice(
            thread,
            Bounds(Some(index), Some(index), 1),
            self.format.size,
            &item[..self.format.size],
            "array",
        )
    }

    #[leaf]
    fn pop(&self, thread: &mut Thread, index: Option<i64>) -> PyResult {
        let complaint = if self.__len__(thread) == 0 {
            "pop from empty array"
        } else {
            "pop index out of range"
        };
        let place = self.place(thread, index.unwrap_or(-1), complaint)?;
        self.format
            .unpack(self.storage.resizable(thread)?.drain(place).as_slice())
    }

    fn clear(&self, thread: &mut Thread) -> PyResult<()> {
        self.storage
            .splice(thread, Bounds(None, None, 1), 1, &[], "array")
    }
    fn byteswap(&self, thread: &mut Thread) {
        self.storage
            .get_mut(thread)
            .chunks_mut(self.format.size)
            .for_each(<[u8]>::reverse);
    }

    fn reverse(&self, thread: &mut Thread) {
        self.storage.get_mut(thread).reverse();
        self.byteswap(thread);
    }

    fn frombytes(&self, thread: &mut Thread, more: Data) -> PyResult<()> {
        if !more.len().is_multiple_of(self.format.size) {
            raise!(ValueError, "bytes length not a multiple of item size");
        }
        self.storage
            .splice(thread, Bounds(Some(i64::MAX), None, 1), 1, &more, "array")
    }

    fn fromlist(&self, thread: &mut Thread, list: &Obj<List>) -> PyResult<()> {
        let more = self.with(Vec::new());
        more.extend(thread, &list.view())
            .and_then(|()| self.extend(thread, more.as_value()))
    }

    fn tobytes(&self, thread: &Thread) -> Vec<u8> {
        self.storage.get(thread).into()
    }
    fn tolist(&self, thread: &Thread) -> PyResult<Vec<Value>> {
        self.storage
            .get(thread)
            .chunks(self.format.size)
            .map(|item| self.format.unpack(item))
            .collect()
    }
    fn buffer_info(&self, thread: &Thread) -> (usize, usize) {
        (
            self.storage.get(thread).as_ptr().addr(),
            self.__len__(thread),
        )
    }
    #[getter]
    fn typecode(&self) -> char {
        self.format.code.into()
    }
    #[getter]
    fn itemsize(&self) -> usize {
        self.format.size
    }
}
