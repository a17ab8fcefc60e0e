//! Dictionaries: making them from samples, and the digested forms that contexts share.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use zstd_sys::*;

use super::{checked, error_class};

#[derive(Clone, Copy)]
pub enum Use {
    Digested,
    Undigested,
    Prefix,
}

impl FromArg<'_> for Use {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        let ways = [Self::Digested, Self::Undigested, Self::Prefix];
        let way = ways.get(protocol::index(thread, value)? as usize).copied();
        way.ok_or_else(|| Exc::ValueError.error("a dictionary has no such use"))
    }
}

pub struct Dictionary {
    content: Vec<u8>,
    /// By level.
    for_compression: RefCell<HashMap<i32, *mut ZSTD_CDict>>,
    for_decompression: Cell<*mut ZSTD_DDict>,
}

class!(Dictionary, "_zstandard.Dictionary", [], natives: &[Dictionary::NATIVES]);

impl Drop for Dictionary {
    fn drop(&mut self) {
        // SAFETY: each context that uses one holds the dictionary. Freeing null does nothing.
        unsafe {
            for &digested in self.for_compression.get_mut().values() {
                ZSTD_freeCDict(digested);
            }
            ZSTD_freeDDict(self.for_decompression.get());
        }
    }
}

fn digested<T>(pointer: *mut T, kind: &str) -> PyResult<*mut T> {
    if pointer.is_null() {
        let complaint =
            format!("Failed to create a {kind} instance from Zstandard dictionary content.");
        return Err(PyErr::of(error_class(), complaint));
    }
    Ok(pointer)
}

impl Dictionary {
    pub fn bytes(&self) -> (*const std::ffi::c_void, usize) {
        (self.content.as_ptr().cast(), self.content.len())
    }

    pub fn for_compression(&self, level: i32) -> PyResult<*mut ZSTD_CDict> {
        let (start, size) = self.bytes();
        let mut made = self.for_compression.borrow_mut();
        // SAFETY: it copies these bytes.
        let create = || unsafe { ZSTD_createCDict(start, size, level) };
        digested(*made.entry(level).or_insert_with(create), "ZSTD_CDict")
    }

    pub fn for_decompression(&self) -> PyResult<*mut ZSTD_DDict> {
        if self.for_decompression.get().is_null() {
            let (start, size) = self.bytes();
            // SAFETY: it copies these bytes.
            self.for_decompression
                .set(unsafe { ZSTD_createDDict(start, size) });
        }
        digested(self.for_decompression.get(), "ZSTD_DDict")
    }
}

#[natives]
impl Dictionary {
    /// Make one from its bytes.
    fn __new__(class: Subclass<Self>, content: Data) -> Ref<Self> {
        class.make(Self {
            content: content.into_owned(),
            for_compression: RefCell::default(),
            for_decompression: Cell::default(),
        })
    }

    /// Return its bytes.
    fn content(&self) -> Value {
        self.content[..].into()
    }

    /// Its id, or 0 if it is only raw content.
    #[getter]
    fn id(&self) -> u32 {
        let (start, size) = self.bytes();
        // SAFETY: it reads only these bytes.
        unsafe { ZSTD_getDictID_fromDict(start, size) }
    }
}

/// Checks that they add up to the length of the samples.
fn sample_sizes(thread: &mut Thread, samples: &Bytes, sizes: &Tuple) -> PyResult<Vec<usize>> {
    let mut checked = Vec::new();
    let mut left = Some(samples.0.len());
    for size in sizes.items() {
        let size =
            usize::try_from(protocol::number::saturated_index(thread, size)?).unwrap_or(usize::MAX);
        left = left.and_then(|left| left.checked_sub(size));
        checked.push(size);
    }
    if left != Some(0) || u32::try_from(checked.len()).is_err() {
        raise!(
            ValueError,
            "The samples size tuple doesn't match the concatenation's size."
        );
    }
    Ok(checked)
}

fn room_for_dictionary(size: i64) -> PyResult<Vec<u8>> {
    if size <= 0 {
        raise!(ValueError, "dict_size argument should be positive number.");
    }
    zeroed(size as usize)
}

pub struct Training;

#[natives]
impl Training {
    /// Return a dictionary of at most `size` bytes, for samples that are laid end to end.
    fn train_dict(
        thread: &mut Thread,
        samples: &Bytes,
        sizes: &Tuple,
        size: i64,
    ) -> PyResult<Vec<u8>> {
        let mut made = room_for_dictionary(size)?;
        let sizes = sample_sizes(thread, samples, sizes)?;
        let samples = &samples.0[..];
        // SAFETY: the sizes are those of the samples.
        let result = thread.blocking(|| unsafe {
            let target = made.as_mut_ptr().cast();
            ZDICT_trainFromBuffer(
                target,
                made.len(),
                samples.as_ptr().cast(),
                sizes.as_ptr(),
                sizes.len() as u32,
            )
        });
        made.truncate(checked(result, "train the Zstandard dictionary")?);
        Ok(made)
    }

    /// Return a dictionary that has this content, and statistics from the samples.
    fn finalize_dict(
        thread: &mut Thread,
        content: &Bytes,
        samples: &Bytes,
        sizes: &Tuple,
        size: i64,
        level: i32,
    ) -> PyResult<Vec<u8>> {
        let mut made = room_for_dictionary(size)?;
        let sizes = sample_sizes(thread, samples, sizes)?;
        // SAFETY: the sizes are those of the samples.
        let result = unsafe {
            ZDICT_finalizeDictionary(
                made.as_mut_ptr().cast(),
                made.len(),
                content.0.as_ptr().cast(),
                content.0.len(),
                samples.0.as_ptr().cast(),
                sizes.as_ptr(),
                sizes.len() as u32,
                ZDICT_params_t {
                    compressionLevel: level,
                    notificationLevel: 0,
                    dictID: 0,
                },
            )
        };
        made.truncate(checked(result, "finalize the Zstandard dictionary")?);
        Ok(made)
    }
}
