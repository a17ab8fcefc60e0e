//! The methods by which a map is like a `bytearray` of fixed length.

use std::cell::Cell;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::Map;

fn position(index: i64, bytes: &[u8]) -> PyResult<usize> {
    let position = protocol::position(index, bytes.len());
    position.ok_or_else(|| Exc::IndexError.error("mmap index out of range"))
}

impl Map {
    fn slice(&self, thread: &Thread, bounds: Bounds) -> PyResult<Vec<u8>> {
        let bytes = self.bytes(thread)?;
        let range = bounds.within(bytes.len());
        minipy_vm::heap::ensure_room(range.length())?;
        Ok(match range.span() {
            Some(span) => bytes[span].to_vec(),
            None => range.indices().map(|index| bytes[index]).collect(),
        })
    }

    fn set_slice(&self, thread: &mut Thread, bounds: Bounds, new: &[u8]) -> PyResult<()> {
        self.change(thread, |bytes| {
            let range = bounds.within(bytes.len());
            if range.length() != new.len() {
                raise!(IndexError, "mmap slice assignment is wrong size");
            }
            match range.span() {
                Some(span) => bytes[span].copy_from_slice(new),
                None => {
                    for (index, &byte) in range.indices().zip(new) {
                        bytes[index] = byte;
                    }
                }
            }
            Ok(())
        })
    }
}

pub struct AsSequence;

#[natives]
impl AsSequence {
    /// Return how many bytes are mapped.
    #[leaf(reads)]
    fn __len__(thread: &Thread, this: &Map) -> PyResult<usize> {
        Ok(this.open(thread)?.len())
    }

    /// Return one byte as an integer, or a slice as bytes.
    fn __getitem__(thread: &mut Thread, this: &Map, key: &Value) -> PyResult {
        if let Some(slice) = key.exact::<Slice>() {
            let bounds = slice.bounds(thread)?;
            return Ok(this.slice(thread, bounds)?.into());
        }
        if !protocol::has_index(thread, key) {
            raise!(TypeError, "mmap indices must be integers");
        }
        let index = protocol::number::saturated_index(thread, key)?;
        let bytes = this.bytes(thread)?;
        Ok(i64::from(bytes[position(index, bytes)?]).into())
    }

    /// Set one byte to an integer, or a slice to as many bytes.
    fn __setitem__(thread: &mut Thread, this: &Map, key: &Value, value: &Value) -> PyResult<()> {
        this.open(thread)?.check_writable()?;
        if let Some(slice) = key.exact::<Slice>() {
            let bounds = slice.bounds(thread)?;
            let new = Data::from_arg(thread, value, "__setitem__")?;
            return this.set_slice(thread, bounds, &new);
        }
        if !protocol::has_index(thread, key) {
            raise!(TypeError, "mmap indices must be integer");
        }
        let index = protocol::number::saturated_index(thread, key)?;
        position(index, this.bytes(thread)?)?;

        if !protocol::has_index(thread, value) {
            raise!(TypeError, "mmap item value must be an int");
        }
        let Ok(byte) = u8::try_from(protocol::number::saturated_index(thread, value)?) else {
            raise!(ValueError, "mmap item value must be in range(0, 256)");
        };
        this.change(thread, |bytes| {
            bytes[position(index, bytes)?] = byte;
            Ok(())
        })
    }

    /// Raise TypeError, since the length is fixed.
    fn __delitem__(_this: &Map, key: &Value) -> PyResult<()> {
        if key.is_a::<Slice>() {
            raise!(TypeError, "mmap object doesn't support slice deletion");
        }
        raise!(TypeError, "mmap doesn't support item deletion")
    }

    /// Return an iterator that gives each byte as a `bytes` of its own.
    fn __iter__(this: &Obj<Map>) -> Ref<MapIterator> {
        Ref::new(MapIterator {
            map: this.to_ref(),
            index: Cell::new(0),
        })
    }
}

struct MapIterator {
    map: Ref<Map>,
    index: Cell<usize>,
}

iterator!(MapIterator, "iterator", [map]);

impl MapIterator {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let index = self.index.get();
        let byte = self.map.bytes(thread)?.get(index..=index);
        self.index.set(index + 1);
        Ok(byte.map(Value::from))
    }
}
