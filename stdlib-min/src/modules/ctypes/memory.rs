//! Owning memory, and reading and writing any.

use std::alloc::{self, Layout};
use std::ffi::CString;
use std::ptr::NonNull;
use std::slice;

use minipy_vm::heap::ensure_room;
use minipy_vm::prelude::*;

use super::Address;

/// Enough for any scalar.
const LEAST_ALIGNMENT: usize = 16;

pub struct Block {
    start: NonNull<u8>,
    layout: Layout,
    _replaced: Value,
}

class!(Block, "_ffi.Block", [_replaced], natives: &[Block::NATIVES]);

impl Block {
    pub fn zeroed(size: usize, alignment: usize, replaced: Value) -> PyResult<Self> {
        let alignment = alignment.max(LEAST_ALIGNMENT).next_power_of_two();
        let Ok(layout) = Layout::from_size_align(size.max(1), alignment) else {
            return Err(Exc::MemoryError.with_args([]));
        };
        let layout = layout.pad_to_align();
        ensure_room(layout.size())?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) });
        let start = start.ok_or_else(|| Exc::MemoryError.with_args([]))?;
        Ok(Self {
            start,
            layout,
            _replaced: replaced,
        })
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.start(), self.layout) };
    }
}

#[natives]
impl Block {
    /// Allocate zeros. A block that this one replaces lives as long as it does.
    fn __new__(
        class: Subclass<Self>,
        size: i64,
        alignment: Option<i32>,
        replaced: Option<&Obj<Self>>,
    ) -> PyResult<Ref<Self>> {
        let alignment = alignment.unwrap_or(0).max(0) as usize;
        Ok(class.make(Self::zeroed(size as usize, alignment, replaced.into())?))
    }

    /// Where it starts.
    #[getter]
    fn address(&self) -> usize {
        self.start() as usize
    }
}

pub struct TerminatedCopy {
    original: Value,
    copy: CString,
}

class!(TerminatedCopy, "_ffi.TerminatedCopy", [original], natives: &[TerminatedCopy::NATIVES]);

#[natives]
impl TerminatedCopy {
    /// Copy bytes that have no zero, and add one.
    fn __new__(thread: &Thread, class: Subclass<Self>, original: &Value) -> PyResult<Ref<Self>> {
        let bytes = as_bytes(thread, original)?;
        ensure_room(bytes.len())?;
        let copy =
            CString::new(&bytes[..]).map_err(|_| Exc::ValueError.error("embedded null byte"))?;
        Ok(class.make(Self {
            original: original.clone(),
            copy,
        }))
    }

    /// Where it starts.
    #[getter]
    fn address(&self) -> usize {
        self.copy.as_ptr() as usize
    }

    /// How many bytes were copied.
    #[getter]
    fn size(&self) -> usize {
        self.copy.count_bytes()
    }

    /// Return whether nothing else has the original.
    fn is_abandoned(&self) -> bool {
        self.original.reference_count() == Some(1)
    }
}

/// # Safety
/// The bytes can be read.
unsafe fn copy_of(start: Address, size: usize) -> PyResult<Vec<u8>> {
    ensure_room(size)?;
    Ok(match size {
        0 => Vec::new(),
        // SAFETY: the caller's promise.
        _ => unsafe { slice::from_raw_parts(start.0, size) }.to_vec(),
    })
}

pub struct Memory;

#[natives]
impl Memory {
    /// Return the bytes at an address.
    fn read(start: Address, size: i64) -> PyResult<Vec<u8>> {
        // SAFETY: the program vouches for the address.
        unsafe { copy_of(start, size as usize) }
    }

    /// Return the bytes before the first unit that is zero, or those of `most` units.
    fn read_terminated(start: Address, unit: i64, most: Option<i64>) -> PyResult<Vec<u8>> {
        let unit = unit as usize;
        let most = most.map_or(usize::MAX, |most| most as usize);
        // SAFETY: the program vouches for the address.
        unsafe {
            let is_text = |&index: &usize| {
                slice::from_raw_parts(start.0.add(index * unit), unit)
                    .iter()
                    .any(|&byte| byte != 0)
            };
            let count = match unit {
                1 if most == usize::MAX => libc::strlen(start.0.cast()),
                1 => libc::strnlen(start.0.cast(), most),
                _ => (0..most).take_while(is_text).count(),
            };
            copy_of(start, count * unit)
        }
    }

    /// Put bytes at an address.
    fn write(start: Address, data: Data) {
        // SAFETY: the program vouches for the address.
        unsafe { start.0.copy_from(data.as_ptr(), data.len()) };
    }

    /// Copy bytes from one address to another.
    fn copy(target: Address, source: Address, size: i64) {
        // SAFETY: the program vouches for the addresses.
        unsafe { target.0.copy_from(source.0, size as usize) };
    }

    /// Return a view of the bytes at an address, which keeps `keeper` alive.
    fn view(
        thread: &mut Thread,
        start: Address,
        size: i64,
        keeper: &Value,
        is_writable: bool,
    ) -> PyResult<Ref<MemoryView>> {
        let start = match NonNull::new(start.0) {
            Some(start) => start,
            None if size == 0 => NonNull::dangling(),
            None => raise!(ValueError, "NULL pointer access"),
        };
        let bytes = NonNull::slice_from_raw_parts(start, size as usize);
        // SAFETY: the program vouches for the address.
        unsafe { Foreign::view(thread, bytes, is_writable, keeper.clone()) }
    }

    /// Return where the contents of some bytes, or of a view that has no gaps, are.
    fn address_of(thread: &Thread, object: &Value) -> PyResult<usize> {
        match as_bytes(thread, object)? {
            Data::Borrowed(bytes) => Ok(bytes.as_ptr() as usize),
            Data::Owned(_) => raise!(
                BufferError,
                "memoryview: underlying buffer is not C-contiguous"
            ),
        }
    }

    /// Return the object that has this `id`.
    fn object_of(id: Address) -> Value {
        // SAFETY: the program vouches for it.
        Value::clone(&*unsafe { Value::view(id.0 as u64) })
    }
}
