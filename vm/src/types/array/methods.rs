//! The methods of `array.array`. The cold ones are in `_minipy.views`.

use crate::prelude::*;
use crate::types::sequence::item_index;

fn format_of(thread: &mut Thread, typecode: &str) -> PyResult<Packed> {
    let Ok(code) = typecode.parse::<char>() else {
        raise!(
            TypeError,
            "array() argument 1 must be a unicode character, not str"
        )
    };
    if code == 'u' {
        let message = "The 'u' type code is deprecated and will be removed in Python 3.16";
        Exc::DeprecationWarning.warn(thread, message)?;
    }
    match Packed::native(code as u8) {
        Some(format) if "bBuwhHiIlLqQfd".contains(code) => Ok(format),
        _ => raise!(
            ValueError,
            "bad typecode (must be b, B, u, w, h, H, i, I, l, L, q, Q, f or d)"
        ),
    }
}

impl Array {
    fn initialize(&self, thread: &mut Thread, initial: &Value) -> PyResult<()> {
        let other = initial.downcast::<Self>();
        if !self.format.is_character() {
            let code = self.typecode();
            if initial.is_a::<Str>() {
                raise!(
                    TypeError,
                    "cannot use a str to initialize an array with typecode '{code}'"
                );
            }
            if other.is_some_and(|other| other.format.is_character()) {
                raise!(
                    TypeError,
                    "cannot use a unicode array to initialize an array with typecode '{code}'"
                );
            }
        }
        let has_same_format = other.is_some_and(|other| other.format == self.format);
        if has_same_format || initial.is_a::<Bytes>() || initial.is_a::<ByteArray>() {
            let bytes = as_bytes(thread, initial)?.into_owned();
            return self.frombytes(thread, bytes.into());
        }
        protocol::for_each(thread, initial, |thread, item| self.append(thread, &item))
    }

    /// A copy of the bytes of another array of this type.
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
        let mut position = 0;
        while let (Some(a), Some(b)) = (self.item(thread, position)?, other.item(thread, position)?)
        {
            if !protocol::holds(thread, CompareOp::Eq, &a, &b)? {
                return protocol::compare(thread, op, &a, &b);
            }
            position += 1;
        }
        Ok(protocol::relates(op, self.length(thread), other.length(thread)).into())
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
        let array = class.make(Self {
            format: format_of(thread, typecode)?,
            storage: Storage::default(),
        });
        if let Some(initial) = initial {
            array.initialize(thread, initial)?;
        }
        Ok(array)
    }

    #[leaf]
    fn __len__(&self, thread: &Thread) -> usize {
        self.length(thread)
    }

    #[leaf]
    #[inline]
    pub(crate) fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        if let Some(&mut word) = self.word_at(thread, key) {
            return Ok(match self.format.code {
                b'd' => f64::from_ne_bytes(word).into(),
                _ => i64::from_ne_bytes(word).into(),
            });
        }
        if let Some(slice) = key.exact::<Slice>() {
            let bounds = slice.bounds(thread)?;
            let bytes = select_items(self.storage.get(thread), bounds, self.format.size);
            return Ok(self.with(bytes).into());
        }
        let index = item_index(thread, "array", key)?;
        let place = self.place(thread, index, "array index out of range")?;
        self.format.unpack(&self.storage.get(thread)[place])
    }

    #[leaf]
    pub(crate) fn __setitem__(
        &self,
        thread: &mut Thread,
        key: &Value,
        value: &Value,
    ) -> PyResult<()> {
        const OUT_OF_RANGE: &str = "array assignment index out of range";
        if self.format.code == b'd'
            && let Some(float) = value.exact_float()
            && let Some(word) = self.word_at(thread, key)
        {
            *word = float.to_ne_bytes();
            return Ok(());
        }
        if let Some(slice) = key.exact::<Slice>() {
            let bounds = slice.bounds(thread)?;
            let new = self.bytes_of_like(thread, value, "assign")?;
            return self.splice(thread, bounds, &new);
        }
        let index = item_index(thread, "array", key)?;
        let place = self.place(thread, index, OUT_OF_RANGE)?;
        let item = self.pack(thread, value)?;
        // Converting the value may have shortened the array.
        let Some(bytes) = self.storage.get_mut(thread).get_mut(place) else {
            return Err(Exc::IndexError.error(OUT_OF_RANGE));
        };
        bytes.copy_from_slice(&item[..self.format.size]);
        Ok(())
    }

    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        if let Some(slice) = key.exact::<Slice>() {
            let bounds = slice.bounds(thread)?;
            return self.splice(thread, bounds, &[]);
        }
        let index = item_index(thread, "array", key)?;
        let place = self.place(thread, index, "array assignment index out of range")?;
        self.resizable(thread)?.drain(place);
        Ok(())
    }

    #[leaf]
    fn __iter__(this: &Obj<Self>) -> Value {
        Indexer::over(this.into())
    }

    fn __contains__(&self, thread: &mut Thread, sought: &Value) -> PyResult<bool> {
        let mut position = 0;
        while let Some(item) = self.item(thread, position)? {
            if protocol::holds(thread, CompareOp::Eq, &item, sought)? {
                return Ok(true);
            }
            position += 1;
        }
        Ok(false)
    }

    fn __buffer__(thread: &mut Thread, this: &Obj<Self>, _flags: i64) -> PyResult<Ref<MemoryView>> {
        MemoryView::of(thread, &this.view())
    }

    fn __copy__(&self, thread: &Thread) -> Ref<Self> {
        self.with(self.tobytes(thread))
    }

    fn __add__(&self, thread: &Thread, other: &Value) -> PyResult<Ref<Self>> {
        let more = self.bytes_of_like(thread, other, "append")?;
        Ok(self.with([self.storage.get(thread), &more].concat()))
    }

    fn __iadd__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        if !other.is_a::<Self>() {
            raise!(
                TypeError,
                "can only extend array with array (not \"{}\")",
                other.type_name()
            );
        }
        this.extend(thread, other)?;
        Ok(this.into())
    }

    fn __mul__(&self, thread: &mut Thread, times: &Value) -> PyResult {
        if !protocol::has_index(thread, times) {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        let times = protocol::index(thread, times)?;
        Ok(self
            .with(repeat_bytes(self.storage.get(thread), times)?)
            .into())
    }

    fn __rmul__(&self, thread: &mut Thread, times: &Value) -> PyResult {
        self.__mul__(thread, times)
    }

    fn __imul__(thread: &mut Thread, this: &Obj<Self>, times: i64) -> PyResult {
        let repeated = repeat_bytes(this.storage.get(thread), times)?;
        this.splice(thread, Bounds::ALL, &repeated)?;
        Ok(this.into())
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Eq, other)
    }

    fn __ne__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Ne, other)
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

    /// Add an item at the end.
    #[leaf]
    fn append(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        let item = self.pack(thread, item)?;
        self.frombytes(thread, item[..self.format.size].into())
    }

    /// Add the items of an iterable at the end.
    fn extend(&self, thread: &mut Thread, items: &Value) -> PyResult<()> {
        if items.is_a::<Self>() {
            let more = self.bytes_of_like(thread, items, "extend with")?;
            return self.frombytes(thread, more.into());
        }
        protocol::for_each(thread, items, |thread, item| self.append(thread, &item))
    }

    /// Add an item before the index.
    fn insert(&self, thread: &mut Thread, index: i64, item: &Value) -> PyResult<()> {
        let item = self.pack(thread, item)?;
        self.splice(thread, Bounds::gap_at(index), &item[..self.format.size])
    }

    /// Remove and return the item at the index, which is the last by default.
    #[leaf]
    fn pop(&self, thread: &mut Thread, index: Option<i64>) -> PyResult {
        if self.length(thread) == 0 {
            raise!(IndexError, "pop from empty array");
        }
        let place = self.place(thread, index.unwrap_or(-1), "pop index out of range")?;
        let item = self
            .format
            .unpack(&self.storage.get(thread)[place.clone()])?;
        self.resizable(thread)?.drain(place);
        Ok(item)
    }

    /// Remove every item.
    fn clear(&self, thread: &mut Thread) -> PyResult<()> {
        self.splice(thread, Bounds::ALL, &[])
    }

    /// Reverse the bytes of each item.
    fn byteswap(&self, thread: &mut Thread) {
        for item in self.storage.get_mut(thread).chunks_mut(self.format.size) {
            item.reverse();
        }
    }

    /// Reverse the order of the items.
    fn reverse(&self, thread: &mut Thread) {
        self.storage.get_mut(thread).reverse();
        self.byteswap(thread);
    }

    /// Add the items that these bytes stand for.
    #[inline]
    fn frombytes(&self, thread: &mut Thread, more: Data) -> PyResult<()> {
        if more.len() & (self.format.size - 1) != 0 {
            raise!(ValueError, "bytes length not a multiple of item size");
        }
        if !more.is_empty() {
            self.resizable(thread)?;
            self.storage.append(thread, &more)?;
        }
        Ok(())
    }

    /// Add all the items of a list, or none if one is unfit.
    fn fromlist(&self, thread: &mut Thread, list: &Obj<List>) -> PyResult<()> {
        let more = self.with(Vec::new());
        let count = list.items(thread).len();
        for item in list.items(thread).to_vec() {
            more.append(thread, &item)?;
            if list.items(thread).len() != count {
                raise!(RuntimeError, "list changed size during iteration");
            }
        }
        self.extend(thread, more.as_value())
    }

    /// Return the bytes of the items.
    fn tobytes(&self, thread: &Thread) -> Vec<u8> {
        self.storage.get(thread).into()
    }

    /// Return a list of the items.
    fn tolist(&self, thread: &Thread) -> PyResult<Vec<Value>> {
        let items = self.storage.get(thread).chunks(self.format.size);
        items.map(|item| self.format.unpack(item)).collect()
    }

    /// Return the address of the items, and their number.
    fn buffer_info(&self, thread: &Thread) -> (usize, usize) {
        (
            self.storage.get(thread).as_ptr().addr(),
            self.length(thread),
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
