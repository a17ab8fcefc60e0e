//! Where compiled code finds the items of a `bytes`, a `bytearray` or an `array`.

#![expect(unsafe_code, reason = "it reads the fields of a vector")]

use crate::prelude::*;

/// Offsets in the object.
pub struct ItemsLayout {
    pub pointer: usize,
    /// Of the length in bytes.
    pub size: usize,
    /// Of the number of bytes at the start that are no items, if there can be any.
    pub skipped: Option<usize>,
    /// Of the format's code, if objects of the class differ in it.
    pub code: Option<usize>,
    pub format: Packed,
    pub length: usize,
}

/// The offsets of a vector's pointer and length. They are not specified, so they are read off a sample.
fn vector_fields() -> Option<[usize; 2]> {
    let mut sample = Vec::<u8>::with_capacity(2);
    sample.push(0);
    // SAFETY: a vector is three initialized words, as the sizes that `transmute` checks confirm.
    let words = unsafe { std::mem::transmute::<Vec<u8>, [usize; 3]>(std::ptr::read(&sample)) };
    let offset_of =
        |field| Some(size_of::<usize>() * words.iter().position(|&word| word == field)?);
    Some([offset_of(sample.as_ptr().addr())?, offset_of(sample.len())?])
}

impl ItemsLayout {
    pub fn of(thread: &Thread, value: &Value) -> Option<Self> {
        let object = value.bits() as usize;
        let (bytes, skipped) = match value.downcast::<Bytes>() {
            Some(bytes) => (&bytes.0, None),
            None => {
                let contents = Storage::of(value)?.contents.get(thread);
                (&contents.vector, Some(&contents.skipped))
            }
        };
        let vector = std::ptr::from_ref(bytes).addr() - object;
        let [pointer, size] = vector_fields()?.map(|field| vector + field);

        let array = value.downcast::<Array>();
        let format = array.map_or(Packed::BYTE, |array| array.format);
        Some(Self {
            pointer,
            size,
            skipped: skipped.map(|skipped| std::ptr::from_ref(skipped).addr() - object),
            code: array.map(|array| (&raw const array.format.code).addr() - object),
            format,
            length: (bytes.len() - skipped.unwrap_or(&0)) / format.size,
        })
    }
}
