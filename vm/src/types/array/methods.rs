//! The methods of `array.array`. The cold ones are in `_minipy.arrays`.

use crate::prelude::*;
use crate::types::sequence::{index_bounds, item_index};

/// How many bytes the two start with alike, give or take the last few.
fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    const BLOCK: usize = 64;
    let blocks = a.chunks(BLOCK).zip(b.chunks(BLOCK));
    blocks
        .take_while(|(a, b)| a == b)
        .map(|(a, _)| a.len())
        .sum()
}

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
            let bytes = copy_bytes(&as_bytes(thread, initial)?)?;
            self.check_whole(&bytes)?;
            *self.storage.resizable(thread)? = bytes;
            return Ok(());
        }
        self.append_each(thread, initial)
    }

    fn check_whole(&self, bytes: &[u8]) -> PyResult<()> {
        if bytes.len() & (self.format.size - 1) != 0 {
            raise!(ValueError, "bytes length not a multiple of item size");
        }
        Ok(())
    }

    fn append_each(&self, thread: &mut Thread, iterable: &Value) -> PyResult<()> {
        if let Some(items) = protocol::plain_items(thread, iterable)
            && let Some(bytes) = self.pack_all_plainly(items)?
        {
            return self.frombytes(thread, bytes.into());
        }
        protocol::for_each(thread, iterable, |thread, item| self.append(thread, &item))
    }

    /// `None` unless all the items are plain numbers that fit.
    fn pack_all_plainly(&self, items: &[Value]) -> PyResult<Option<Vec<u8>>> {
        let format = self.format;
        let mut bytes = zeroed(items.len() * format.size)?;
        for (place, item) in bytes.chunks_exact_mut(format.size).zip(items) {
            match format.pack_plainly(item) {
                Some(packed) => format.store(packed, place),
                None => return Ok(None),
            }
        }
        Ok(Some(bytes))
    }

    /// The bytes of another array of this type.
    fn bytes_of_like(&self, thread: &Thread, other: &Value, verb: &str) -> PyResult<Extent> {
        match other.downcast::<Self>() {
            Some(array) if array.format == self.format => Extent::of(thread, other),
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
        if protocol::is_equality(op) && self.length(thread) != other.length(thread) {
            return Ok((op == CompareOp::Ne).into());
        }
        let mut position = 0;
        if self.format == other.format && !self.format.is_float() {
            let same = common_prefix(self.storage.get(thread), other.storage.get(thread));
            position = same / self.format.size;
        }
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
    /// A sequence of numbers of one C type, which its typecode names.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        typecode: &str,
        initial: Option<&Value>,
        #[unlisted] keywords: Keywords,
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
            let bytes = select_items(self.storage.get(thread), bounds, self.format.size)?;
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
            return self.splice_from(thread, bounds, &new);
        }
        let index = item_index(thread, "array", key)?;
        let place = self.place(thread, index, OUT_OF_RANGE)?;
        let item = self.pack(thread, value)?;
        // Converting the value may have shortened the array.
        let Some(bytes) = self.storage.get_mut(thread).get_mut(place) else {
            return Err(Exc::IndexError.error(OUT_OF_RANGE));
        };
        self.format.store(item, bytes);
        Ok(())
    }

    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        if let Some(slice) = key.exact::<Slice>() {
            let bounds = slice.bounds(thread)?;
            return self.splice(thread, bounds, &[]);
        }
        let index = item_index(thread, "array", key)?;
        let place = self.place(thread, index, "array assignment index out of range")?;
        self.remove_bytes(thread, place)
    }

    #[leaf]
    fn __iter__(this: &Obj<Self>) -> Value {
        Indexer::over(this.into())
    }

    fn __contains__(&self, thread: &mut Thread, sought: &Value) -> PyResult<bool> {
        Ok(self.search(thread, sought, 0..usize::MAX)?.is_some())
    }

    /// Return how many items equal the value.
    fn count(&self, thread: &mut Thread, value: &Value) -> PyResult<usize> {
        let mut count = 0;
        let mut from = 0;
        while let Some(found) = self.search(thread, value, from..usize::MAX)? {
            count += 1;
            from = found + 1;
        }
        Ok(count)
    }

    /// Return the position of the first item that equals the value, or raise ValueError.
    #[defaults = "start=0, stop=9223372036854775807"]
    fn index(
        &self,
        thread: &mut Thread,
        value: &Value,
        start: Option<&Value>,
        stop: Option<&Value>,
    ) -> PyResult<usize> {
        let among = index_bounds(thread, start, stop)?(self.length(thread));
        let found = self.search(thread, value, among)?;
        found.ok_or_else(|| Exc::ValueError.error("array.index(x): x not in array"))
    }

    /// Remove the first item that equals the value, or raise ValueError.
    fn remove(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        let Some(position) = self.search(thread, value, 0..usize::MAX)? else {
            raise!(ValueError, "array.remove(x): x not in array")
        };
        // The comparison may have shortened the array.
        let bounds = Bounds {
            stop: Some(position as i64 + 1),
            ..Bounds::gap_at(position as i64)
        };
        self.splice(thread, bounds, &[])
    }

    fn __buffer__(thread: &mut Thread, this: &Obj<Self>, _flags: i64) -> PyResult<Ref<MemoryView>> {
        MemoryView::of(thread, &this.view())
    }

    fn __copy__(&self, thread: &Thread) -> PyResult<Ref<Self>> {
        Ok(self.with(self.tobytes(thread)?))
    }

    fn __add__(&self, thread: &Thread, other: &Value) -> PyResult<Ref<Self>> {
        let more = self.bytes_of_like(thread, other, "append")?;
        let parts = [self.storage.get(thread), more.bytes(thread)];
        crate::heap::ensure_room(parts[0].len() + parts[1].len())?;
        Ok(self.with(parts.concat()))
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
            return self.splice_from(thread, Bounds::gap_at(i64::MAX), &more);
        }
        self.append_each(thread, items)
    }

    /// Add an item before the index.
    fn insert(&self, thread: &mut Thread, index: i64, item: &Value) -> PyResult<()> {
        let item = self.pack(thread, item)?;
        self.splice(thread, Bounds::gap_at(index), &item[..self.format.size])
    }

    /// Remove and return the item at the index, which is the last by default.
    #[leaf]
    #[defaults = "index=-1"]
    fn pop(&self, thread: &mut Thread, index: Option<i64>) -> PyResult {
        if self.length(thread) == 0 {
            raise!(IndexError, "pop from empty array");
        }
        let place = self.place(thread, index.unwrap_or(-1), "pop index out of range")?;
        let item = self
            .format
            .unpack(&self.storage.get(thread)[place.clone()])?;
        self.remove_bytes(thread, place)?;
        Ok(item)
    }

    /// Remove every item.
    fn clear(&self, thread: &mut Thread) -> PyResult<()> {
        self.splice(thread, Bounds::ALL, &[])
    }

    /// Reverse the bytes of each item.
    fn byteswap(&self, thread: &mut Thread) {
        swap_bytes(self.storage.get_mut(thread), self.format.size);
    }

    /// Reverse the order of the items.
    fn reverse(&self, thread: &mut Thread) {
        reverse_items(self.storage.get_mut(thread), self.format.size);
    }

    /// Add the items that these bytes stand for.
    #[inline]
    fn frombytes(&self, thread: &mut Thread, more: Data) -> PyResult<()> {
        self.check_whole(&more)?;
        if !more.is_empty() {
            self.check_resizable()?;
            self.storage.append(thread, &more)?;
        }
        Ok(())
    }

    /// Add all the items of a list, or none if one is unfit.
    fn fromlist(&self, thread: &mut Thread, list: &Obj<List>) -> PyResult<()> {
        if let Some(bytes) = self.pack_all_plainly(list.items(thread))? {
            return self.frombytes(thread, bytes.into());
        }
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
    #[leaf]
    fn tobytes(&self, thread: &Thread) -> PyResult<Vec<u8>> {
        copy_bytes(self.storage.get(thread))
    }

    /// Return a list of the items.
    #[leaf]
    fn tolist(&self, thread: &Thread) -> PyResult<Vec<Value>> {
        self.format.unpack_all(self.storage.get(thread))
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
