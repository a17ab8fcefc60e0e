//! Where compiled code finds the entries of a dict or a set.

#![expect(unsafe_code, reason = "it reads the fields of vectors")]

/// Offsets are from the start of the object, or of an entry.
#[derive(Clone, Copy)]
pub struct TableLayout {
    pub entries: ArrayFields,
    pub entry_size: usize,
    pub hash: usize,
    pub key: usize,
}

/// The offsets of the pointer and the length of a vector or a boxed slice.
#[derive(Clone, Copy)]
pub struct ArrayFields {
    pub pointer: usize,
    pub length: usize,
}

impl ArrayFields {
    /// The order of the fields is not specified, so it is read off a sample. That has one item and,
    /// if it is a vector, room for more. `start` is the offset of the whole.
    fn of_sample<T>(words: &[usize], items: &[T], start: usize) -> Self {
        let offset_of = |field: usize| {
            let index = words.iter().position(|&word| word == field);
            start + size_of::<usize>() * index.expect("it is one of the words")
        };
        Self {
            pointer: offset_of(items.as_ptr().addr()),
            length: offset_of(items.len()),
        }
    }

    pub(super) fn of_vector<T>(item: T, start: usize) -> Self {
        const { assert!(size_of::<Vec<T>>() == size_of::<[usize; 3]>()) };

        let mut sample = Vec::with_capacity(2);
        sample.push(item);
        // SAFETY: a vector is three initialized words.
        let words: [usize; 3] = unsafe { std::mem::transmute_copy(&sample) };
        Self::of_sample(&words, &sample, start)
    }

    pub(super) fn of_boxed_slice<T>(item: T, start: usize) -> Self {
        const { assert!(size_of::<Box<[T]>>() == size_of::<[usize; 2]>()) };

        let sample: Box<[T]> = Box::new([item]);
        // SAFETY: a boxed slice is two initialized words.
        let words: [usize; 2] = unsafe { std::mem::transmute_copy(&sample) };
        Self::of_sample(&words, &sample, start)
    }
}
