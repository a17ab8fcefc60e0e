//! How the collector finds the references that an object owns.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;

use super::{Payload, Ref, Slot, Value, word};

const BATCH: usize = 64;

/// Is shown each reference. Only the heap can make one, since it must change no object meanwhile.
///
/// It hands them on in batches. Gathering takes no branch, and the objects of a batch can then be
/// fetched from memory all at once.
pub struct Visitor<'a> {
    look: &'a mut dyn FnMut(&[Value]),
    /// A word that has any of these bits is passed over.
    unwanted: u64,
    gathered: usize,
    batch: [u64; BATCH],
}

impl<'a> Visitor<'a> {
    pub(super) fn of_values(look: &'a mut dyn FnMut(&[Value])) -> Self {
        Self {
            look,
            unwanted: 0,
            gathered: 0,
            batch: [0; _],
        }
    }

    /// One that does not see the values that are no objects.
    pub(super) fn of_objects(look: &'a mut dyn FnMut(&[Value])) -> Self {
        Self {
            unwanted: word::POINTER_MASK,
            ..Self::of_values(look)
        }
    }

    #[inline(always)]
    pub(super) fn show(&mut self, value: &Value) {
        self.batch[self.gathered % BATCH] = value.bits();
        self.gathered += usize::from(value.bits() & self.unwanted == 0);
        if self.gathered == BATCH {
            self.flush();
        }
    }

    /// For a list, which may be long and have only numbers.
    pub(crate) fn show_all(&mut self, values: &[Value]) {
        let (runs, rest) = values.as_chunks::<16>();
        for run in runs {
            let common_bits = run.iter().fold(u64::MAX, |bits, value| bits & value.bits());
            if common_bits & self.unwanted == 0 {
                for value in run {
                    self.show(value);
                }
            }
        }
        for value in rest {
            self.show(value);
        }
    }

    /// Hands on what it has gathered. Call it before any object changes.
    #[inline(never)]
    pub(super) fn flush(&mut self) {
        let words = &self.batch[..std::mem::take(&mut self.gathered)];
        // SAFETY: they are the words of values, which their owners still hold.
        (self.look)(unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len()) });
    }
}

pub type Visit<'a, 'b> = &'a mut Visitor<'b>;

/// Payloads get this from [`class!`](crate::class), and plain structs from
/// [`traverse!`](crate::traverse). Both only list fields.
///
/// # Safety
/// `traverse` visits only references that `self` owns, each at most once, and has no other effect.
/// Otherwise the collector would free a live object. Leaving one out only leaks cycles.
///
/// ```compile_fail,E0200
/// # use minipy_vm::heap::{Traverse, Visit};
/// struct Twice(minipy_vm::Value);
/// impl Traverse for Twice {
///     fn traverse(&self, visit: Visit) {
///         self.0.traverse(visit);
///         self.0.traverse(visit);
///     }
/// }
/// ```
pub unsafe trait Traverse {
    fn traverse(&self, visit: Visit);
}

/// Implements [`Traverse`] for a struct, given the fields that own values.
///
/// ```compile_fail,E0025
/// struct Twice(minipy_vm::Value);
/// minipy_vm::traverse!(Twice, [0, 0]);
/// ```
#[macro_export]
macro_rules! traverse {
    ($owner:ty, [$($field:tt),*]) => {
        $crate::implement_traverse!($owner, [$($field),*]);
    };
}

// SAFETY: a value owns its one reference.
unsafe impl Traverse for Value {
    #[inline(always)]
    fn traverse(&self, visit: Visit) {
        visit.show(self);
    }
}

// SAFETY: a slot owns its one reference.
unsafe impl Traverse for Slot {
    #[inline(always)]
    fn traverse(&self, visit: Visit) {
        // SAFETY: a visitor changes no object.
        unsafe { self.peek() }.traverse(visit);
    }
}

// SAFETY: a `Ref` owns its one reference.
unsafe impl<T: Payload> Traverse for Ref<T> {
    #[inline(always)]
    fn traverse(&self, visit: Visit) {
        self.as_value().traverse(visit);
    }
}

/// Implements [`Traverse`] for the containers whose `iter` gives each item that they own once.
macro_rules! traverse_items {
    ($($container:ty),*) => {$(
        // SAFETY: the container owns its items.
        unsafe impl<T: Traverse> Traverse for $container {
            fn traverse(&self, visit: Visit) {
                for item in self.iter() {
                    item.traverse(visit);
                }
            }
        }
    )*};
}

traverse_items!(Vec<T>, VecDeque<T>, Box<[T]>);

// SAFETY: a box owns its contents.
unsafe impl<T: Traverse> Traverse for Box<T> {
    fn traverse(&self, visit: Visit) {
        T::traverse(self, visit);
    }
}

// SAFETY: an option owns its contents.
unsafe impl<T: Traverse> Traverse for Option<T> {
    fn traverse(&self, visit: Visit) {
        if let Some(contents) = self {
            contents.traverse(visit);
        }
    }
}

// SAFETY: a cell owns its contents.
unsafe impl<T: Traverse> Traverse for OnceCell<T> {
    fn traverse(&self, visit: Visit) {
        if let Some(contents) = self.get() {
            contents.traverse(visit);
        }
    }
}

// SAFETY: a cell owns its contents. Those that are in use are left out, which makes them roots.
unsafe impl<T: Traverse> Traverse for RefCell<T> {
    fn traverse(&self, visit: Visit) {
        if let Ok(contents) = self.try_borrow() {
            contents.traverse(visit);
        }
    }
}

// SAFETY: a pair owns both of its halves.
unsafe impl<A: Traverse, B: Traverse> Traverse for (A, B) {
    fn traverse(&self, visit: Visit) {
        self.0.traverse(visit);
        self.1.traverse(visit);
    }
}
