//! The items and slices of a `memoryview`.

#![forbid(unsafe_code)]

use super::Window;
use crate::prelude::*;
use crate::types::sequence;

pub(super) struct Indexing;

impl MemoryView {
    fn sliced(&self, thread: &mut Thread, slice: &Slice) -> PyResult<Window> {
        if self.window.shape.is_empty() {
            raise!(TypeError, "invalid indexing of 0-dim memory");
        }
        Ok(self.window.sliced(slice.bounds(thread)?))
    }

    /// Where the item is in the source's bytes.
    #[inline(always)]
    fn offset(&self, thread: &mut Thread, key: &Value) -> PyResult<usize> {
        if let Some(index) = key.small_int()
            && let Some(offset) = self.window.flat_offset(index)
        {
            return Ok(offset);
        }
        self.general_offset(thread, key)
    }

    fn general_offset(&self, thread: &mut Thread, key: &Value) -> PyResult<usize> {
        let indices = match key.downcast::<Tuple>() {
            Some(indices) => indices.items(),
            None => std::slice::from_ref(key),
        };
        let shape = &self.window.shape;
        if !indices.is_empty() && indices.iter().all(Value::is_exactly::<Slice>) {
            raise!(
                NotImplementedError,
                "multi-dimensional slicing is not implemented"
            );
        }
        if !indices
            .iter()
            .all(|index| protocol::has_index(thread, index))
        {
            raise!(TypeError, "memoryview: invalid slice key");
        }
        if indices.len() < shape.len() {
            raise!(
                NotImplementedError,
                "multi-dimensional sub-views are not implemented"
            );
        }
        if indices.len() > shape.len() {
            let dimensions = shape.len();
            let count = indices.len();
            raise!(
                TypeError,
                "cannot index {dimensions}-dimension view with {count}-element tuple"
            );
        }

        let mut offset = self.window.start;
        for (axis, index) in indices.iter().enumerate() {
            let index = protocol::clamped_index(thread, index)?;
            let Some(position) = protocol::position(index, shape[axis]) else {
                raise!(IndexError, "index out of bounds on dimension {}", axis + 1);
            };
            offset = offset.wrapping_add_signed(self.window.stride_of(axis) * position as isize);
        }
        Ok(offset)
    }

    fn check_writable(&self) -> PyResult<()> {
        if self.open_window()?.is_read_only {
            raise!(TypeError, "cannot modify read-only memory");
        }
        Ok(())
    }

    fn set_item(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        let format = self.window.format;
        let offset = self.offset(thread, key)?;
        let invalid = |class: Exc, what: &str| {
            let code = char::from(format.code);
            class.error(format!("memoryview: invalid {what} for format '{code}'"))
        };
        let item = format.pack(thread, value).map_err(|error| {
            let error = error.replacing(Exc::TypeError, || invalid(Exc::TypeError, "type"));
            error.replacing(Exc::OverflowError, || invalid(Exc::ValueError, "value"))
        })?;
        with_writable(thread, &self.open()?, |bytes| {
            format.store(item, &mut bytes[offset..]);
        })
    }

    fn set_slice(&self, thread: &mut Thread, slice: &Slice, value: &Value) -> PyResult<()> {
        let source = Self::of(thread, value)?;
        let target = self.sliced(thread, slice)?;
        if target.shape != source.window.shape || target.format != source.window.format {
            raise!(
                ValueError,
                "memoryview assignment: lvalue and rvalue have different structures"
            );
        }
        let owner = self.open()?;
        if let Some(span) = target.span()
            && let Some(storage) = Storage::of(&owner)
        {
            let new = Extent::of(thread, source.as_value())?;
            storage.overwrite(thread, span.start, &new);
            return Ok(());
        }
        let new = source.contents(thread)?.into_owned();
        with_writable(thread, &owner, |bytes| {
            for (row, new) in target.rows().zip(new.chunks(target.row_size().max(1))) {
                bytes[row].copy_from_slice(new);
            }
        })
    }
}

#[natives]
impl Indexing {
    #[leaf]
    fn __len__(this: &MemoryView) -> PyResult<usize> {
        match this.open_window()?.shape.first() {
            Some(&length) => Ok(length),
            None => raise!(TypeError, "0-dim memory has no length"),
        }
    }

    #[leaf]
    fn __getitem__(thread: &mut Thread, this: &MemoryView, key: &Value) -> PyResult {
        let source = this.open()?;
        if let Some(slice) = key.exact::<Slice>() {
            // An index's `__index__` may release this view, and must not then resize its source.
            let _lease = Lease::new(&source);
            return Ok(MemoryView::over(source, this.sliced(thread, slice)?).into());
        }
        let offset = this.offset(thread, key)?;
        this.window.format.unpack(&this.backing(thread)?[offset..])
    }

    #[leaf]
    fn __setitem__(
        thread: &mut Thread,
        this: &MemoryView,
        key: &Value,
        value: &Value,
    ) -> PyResult<()> {
        this.check_writable()?;
        match key.exact::<Slice>() {
            Some(slice) => this.set_slice(thread, slice, value),
            None => this.set_item(thread, key, value),
        }
    }

    fn __delitem__(this: &MemoryView, _key: &Value) -> PyResult<()> {
        this.check_writable()?;
        raise!(TypeError, "cannot delete memory")
    }

    /// Return how many items equal the value.
    fn count(thread: &mut Thread, this: &Obj<MemoryView>, value: &Value) -> PyResult<usize> {
        let mut count = 0;
        protocol::for_each(thread, &this.view(), |thread, item| {
            count += usize::from(protocol::equal(thread, &item, value)?);
            Ok(())
        })?;
        Ok(count)
    }

    /// Return the position of the first item that equals the value, or raise ValueError.
    #[defaults = "start=0, stop=9223372036854775807"]
    fn index(
        thread: &mut Thread,
        this: &MemoryView,
        value: &Value,
        start: Option<&Value>,
        stop: Option<&Value>,
    ) -> PyResult<usize> {
        for position in sequence::index_bounds(thread, start, stop)?(Self::__len__(this)?) {
            if position >= Self::__len__(this)? {
                break;
            }
            let item = Self::__getitem__(thread, this, &position.into())?;
            if protocol::equal(thread, &item, value)? {
                return Ok(position);
            }
        }
        raise!(ValueError, "memoryview.index(x): x not found")
    }

    fn __iter__(this: &Obj<MemoryView>) -> PyResult {
        Self::__len__(this)?;
        Ok(Indexer::over(this.into()))
    }
}
