//! The items and slices of a `memoryview`.

#![forbid(unsafe_code)]

use super::Window;
use crate::prelude::*;

pub(super) struct Indexing;

impl MemoryView {
    fn sliced(&self, thread: &mut Thread, slice: &Slice) -> PyResult<Window> {
        if self.window.shape.is_empty() {
            raise!(TypeError, "invalid indexing of 0-dim memory");
        }
        Ok(self.window.sliced(slice.bounds(thread)?))
    }

    /// Where the item is in the source's bytes.
    fn offset(&self, thread: &mut Thread, key: &Value) -> PyResult<usize> {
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
            bytes[offset..][..format.size].copy_from_slice(&item[..format.size]);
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
        let new = source.contents(thread)?.into_owned();
        with_writable(thread, &self.open()?, |bytes| {
            if let Some(span) = target.span() {
                return bytes[span].copy_from_slice(&new);
            }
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
        this.open()?;
        if let Some(slice) = key.exact::<Slice>() {
            // An index's `__index__` may release this view, but not this copy of it.
            let copy = this.through(this.window.clone())?;
            return Ok(copy.through(copy.sliced(thread, slice)?)?.into());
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

    fn __iter__(this: &Obj<MemoryView>) -> PyResult {
        Self::__len__(this)?;
        Ok(Indexer::over(this.into()))
    }
}
