//! Interned strings.

use std::cell::{Cell, LazyCell};

use hashbrown::HashTable;

use crate::prelude::*;
use crate::{Global, Late};

/// An interned string. Two are equal only if they are the same object.
pub type Name = &'static Obj<Str>;

/// The interned string for a literal.
#[macro_export]
macro_rules! intern {
    ($text:expr) => {{
        static NAME: $crate::Global<std::cell::OnceCell<$crate::types::Name>> =
            $crate::Global::new(std::cell::OnceCell::new());
        *NAME.get_or_init(|| $crate::types::Str::intern($text))
    }};
}

static INTERNED: Late<HashTable<Name>> = Late::new();
static ASCII: Global<LazyCell<[Name; 128]>> = Global::new(LazyCell::new(|| {
    std::array::from_fn(|code| Str::intern(&CodePoint::from(code as u8).spelled()))
}));

impl Str {
    pub fn intern(text: &(impl AsRef<Text> + ?Sized)) -> Name {
        let text = text.as_ref();
        Self::intern_hashed(text, protocol::text_hash(text), || Self::new(text))
    }

    /// As `intern`, but an exact `str` that is the first of its kind becomes the interned one itself.
    pub fn intern_itself(text: &Obj<Self>) -> Name {
        Self::intern_hashed(text, text.hash(), || text.to_ref())
    }

    fn intern_hashed(text: &Text, hash: u64, make: impl FnOnce() -> Ref<Self>) -> Name {
        let is_same = |name: &Name| same_bytes(name.as_bytes(), text.as_bytes());
        if let Some(&known) = INTERNED.borrow().find(spread(hash), is_same) {
            return known;
        }

        let name = make().leak();
        name.hash.set(hash);
        INTERNED
            .borrow_mut()
            .insert_unique(spread(hash), name, |name| spread(name.hash()));
        name
    }

    /// As `intern`, but quick for a string that was asked about lately.
    #[inline]
    pub fn intern_object(text: &Self) -> Name {
        static RECENT: Global<[Cell<Option<Name>>; 256]> =
            Global::new([const { Cell::new(None) }; 256]);

        let recent = &RECENT[text.hash() as usize % RECENT.len()];
        if let Some(name) = recent.get()
            && name.equals(text)
        {
            return name;
        }

        let name = Self::intern_hashed(text, text.hash(), || Self::new(&**text));
        recent.set(Some(name));
        name
    }

    /// Whether this very object is the interned one.
    pub fn is_interned(&self) -> bool {
        let is_same = |name: &Name| std::ptr::eq(&***name, self);
        INTERNED
            .borrow()
            .find(spread(self.hash()), is_same)
            .is_some()
    }

    /// The shared strings of one ASCII character.
    pub fn characters() -> &'static [Name; 128] {
        &ASCII
    }

    #[inline]
    pub fn of_char(character: impl Into<CodePoint>) -> Value {
        let character = character.into();
        match ASCII.get(u32::from(character) as usize) {
            Some(shared) => shared.to_value(),
            None => Self::copying(character.spelled().as_ref(), 1).into(),
        }
    }
}

/// The table tells entries apart by a hash's top bits, of which ours may lack one.
fn spread(hash: u64) -> u64 {
    hash.rotate_left(8)
}
