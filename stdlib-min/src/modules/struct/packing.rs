//! Packing and unpacking whole structs.

use std::cell::Cell;
use std::rc::Rc;

use minipy_vm::heap::{ensure_room, pool};
use minipy_vm::prelude::*;

use super::error::error;
use super::item::Item;
use super::layout::Layout;

#[derive(Clone, Copy)]
enum Action {
    Pack,
    Unpack,
}

/// Where the struct begins in a buffer of this length, if it fits.
fn start_of(layout: &Layout, action: Action, length: usize, offset: i64) -> PyResult<usize> {
    let size = layout.size;
    let distance = offset.unsigned_abs() as usize;
    let (function, verb, lack) = match action {
        Action::Pack => ("pack_into", "pack", "no space"),
        Action::Unpack => ("unpack_from", "unpack", "not enough data"),
    };

    let complaint = match offset {
        0.. if distance + size <= length => return Ok(distance),
        0.. => format!(
            "{function} requires a buffer of at least {} bytes for {verb}ing {size} bytes \
             at offset {offset} (actual buffer size is {length})",
            distance + size
        ),
        _ if distance < size => format!("{lack} to {verb} {size} bytes at offset {offset}"),
        _ if distance > length => format!("offset {offset} out of range for {length}-byte buffer"),
        _ => return Ok(length - distance),
    };
    Err(error(complaint))
}

fn check_count(layout: &Layout, function: &str, values: &[Value]) -> PyResult<()> {
    let (wanted, given) = (layout.item_count, values.len());
    if wanted != given {
        let message = format!("{function} expected {wanted} items for packing (got {given})");
        return Err(error(message));
    }
    Ok(())
}

/// A `memoryview`, which keeps the buffer from being resized.
fn pinned(thread: &mut Thread, buffer: &Value) -> PyResult {
    MemoryView::of(thread, buffer).map(Value::from)
}

pub fn pack(thread: &mut Thread, layout: &Layout, values: &[Value]) -> PyResult<Vec<u8>> {
    check_count(layout, "pack", values)?;
    let mut packed = zeroed(layout.size)?;
    let mut values = values.iter();
    for run in &layout.runs {
        for (offset, value) in run.offsets().zip(&mut values) {
            if let Item::Scalar(format) = run.item
                && let Some(word) = format.pack_plainly(value)
            {
                format.store(word, &mut packed[offset..]);
                continue;
            }
            run.item.pack(thread, value, |_, bytes| {
                packed[offset..][..bytes.len()].copy_from_slice(bytes);
                Ok(())
            })?;
        }
    }
    Ok(packed)
}

/// `arguments` are the buffer, the offset and the values. What was written before a failure stays.
pub fn pack_into(thread: &mut Thread, layout: &Layout, arguments: &[Value]) -> PyResult<()> {
    let (buffer, offset, values) = match arguments {
        [] => return Err(error("pack_into expected buffer argument")),
        [_] => return Err(error("pack_into expected offset argument")),
        [buffer, offset, values @ ..] => (buffer, offset, values),
    };
    check_count(layout, "pack_into", values)?;

    let lent;
    let mut buffer = buffer;
    if !is_bytes_like(buffer) && has_buffer(thread, buffer) {
        lent = buffer_of(thread, buffer)?;
        buffer = &lent;
    }
    let length = with_writable(thread, buffer, |room| room.len())?;
    // Converting anything but a plain number may run Python code, which must not resize the buffer.
    let is_plain = |value: &Value| value.reference_count().is_none();
    let _pin = if is_plain(offset) && values.iter().all(is_plain) {
        None
    } else {
        Some(pinned(thread, buffer)?)
    };
    let Ok(offset) = i64::try_from(protocol::number::to_integer(thread, offset)?) else {
        raise!(IndexError, "cannot fit 'int' into an index-sized integer")
    };
    let start = start_of(layout, Action::Pack, length, offset)?;

    with_writable(thread, buffer, |room| room[start..][..layout.size].fill(0))?;
    for ((offset, item), value) in layout.items().zip(values) {
        item.pack(thread, value, |thread, bytes| {
            with_writable(thread, buffer, |room| {
                room[start + offset..][..bytes.len()].copy_from_slice(bytes);
            })
        })?;
    }
    Ok(())
}

pub fn unpack(layout: &Layout, bytes: &[u8]) -> PyResult {
    let size = layout.size;
    if bytes.len() != size {
        return Err(error(format!("unpack requires a buffer of {size} bytes")));
    }

    ensure_room(layout.item_count.saturating_mul(2 * size_of::<Value>()))?;
    let mut values = pool::vector(layout.item_count);
    for run in &layout.runs {
        for offset in run.offsets() {
            values.push(match run.item {
                Item::Scalar(format) => format.unpack(&bytes[offset..])?,
                item => item.unpack(&bytes[offset..][..item.size()])?,
            });
        }
    }
    Ok(Tuple::new(values).into())
}

pub fn unpack_from(thread: &Thread, layout: &Layout, buffer: &Value, offset: i64) -> PyResult {
    let bytes = as_bytes(thread, buffer)?;
    let start = start_of(layout, Action::Unpack, bytes.len(), offset)?;
    unpack(layout, &bytes[start..][..layout.size])
}

/// Reads each struct when it is asked for, and so sees changes to the buffer.
pub struct Unpacker {
    layout: Rc<Layout>,
    /// Empty after the end.
    view: Slot,
    offset: Cell<usize>,
    length: usize,
}

iterator!(Unpacker, "_struct.unpack_iterator", [view], natives: &[Unpacker::NATIVES]);

impl Unpacker {
    pub fn new(thread: &mut Thread, layout: Rc<Layout>, buffer: &Value) -> PyResult<Ref<Self>> {
        let size = layout.size;
        if size == 0 {
            return Err(error("cannot iteratively unpack with a struct of length 0"));
        }
        let length = as_bytes(thread, buffer)?.len();
        if !length.is_multiple_of(size) {
            return Err(error(format!(
                "iterative unpacking requires a buffer of a multiple of {size} bytes"
            )));
        }

        Ok(Ref::new(Self {
            layout,
            view: Slot::new(match buffer.exact::<Bytes>() {
                Some(fixed) => fixed.into(),
                None => pinned(thread, buffer)?,
            }),
            offset: Cell::new(0),
            length,
        }))
    }

    fn step(&self, thread: &Thread) -> PyResult<Option<Value>> {
        let offset = self.offset.get();
        if offset == self.length {
            self.view.set(Value::EMPTY);
            return Ok(None);
        }
        let values = unpack_from(thread, &self.layout, &self.view.get(), offset as i64)?;
        self.offset.set(offset + self.layout.size);
        Ok(Some(values))
    }
}

#[natives]
impl Unpacker {
    /// Return how many structs are left.
    fn __length_hint__(&self) -> usize {
        (self.length - self.offset.get()) / self.layout.size
    }
}
