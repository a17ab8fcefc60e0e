//! Interned strings.
//!
//! The table holds a count of each. When it is full, it lets go of those that nothing else holds.

#![expect(unsafe_code, reason = "it owns the representation of a name")]

use std::cell::{Cell, LazyCell, OnceCell};
use std::ops::Deref;
use std::ptr::NonNull;

use hashbrown::HashTable;

use crate::prelude::*;
use crate::runtime::forget_lookups;
use crate::seams::interpreter::forget_accesses;
use crate::{Global, Late};

/// A string that is equal to another of this type only if they are the same object.
#[repr(transparent)]
pub struct Interned(Obj<Str>);

pub type Name<'a> = &'a Interned;

#[derive(Clone)]
pub struct OwnedName(Ref<Str>);

traverse!(OwnedName, [0]);

impl Interned {
    fn of(text: &Obj<Str>) -> &Self {
        // SAFETY: the one is a transparent wrapper of the other.
        unsafe { &*std::ptr::from_ref(text).cast() }
    }

    /// A name that differs from every other, whatever its text.
    pub(crate) fn unique(text: &str) -> Name<'static> {
        Self::of(Str::new(text).leak())
    }

    /// # Safety
    /// The address is that of a name which lives for `'a`.
    #[inline(always)]
    pub unsafe fn at<'a>(address: u64) -> Name<'a> {
        // SAFETY: the caller's promise.
        unsafe { &*(address as *const Self) }
    }
}

impl ToOwned for Interned {
    type Owned = OwnedName;

    fn to_owned(&self) -> OwnedName {
        OwnedName(self.to_ref())
    }
}

impl std::borrow::Borrow<Interned> for OwnedName {
    fn borrow(&self) -> &Interned {
        self
    }
}

impl Deref for Interned {
    type Target = Obj<Str>;

    #[inline(always)]
    fn deref(&self) -> &Obj<Str> {
        &self.0
    }
}

impl Deref for OwnedName {
    type Target = Interned;

    #[inline(always)]
    fn deref(&self) -> &Interned {
        Interned::of(&self.0)
    }
}

impl From<Name<'_>> for Value {
    #[inline(always)]
    fn from(name: Name) -> Self {
        name.to_value()
    }
}

impl From<OwnedName> for Value {
    #[inline(always)]
    fn from(name: OwnedName) -> Self {
        name.0.into()
    }
}

/// The interned string for a literal.
#[macro_export]
macro_rules! intern {
    ($text:expr) => {{
        static NAME: $crate::Global<std::cell::OnceCell<$crate::types::Name<'static>>> =
            $crate::Global::new(std::cell::OnceCell::new());
        *NAME.get_or_init(|| $crate::types::Str::intern($text))
    }};
}

struct Entry {
    name: OwnedName,
    is_permanent: Cell<bool>,
}

static INTERNED: Late<HashTable<Entry>> = Late::new();

/// The names that were asked for lately, by their hashes. The table holds them.
static RECENT: Global<[Cell<Option<NonNull<Interned>>>; 1024]> =
    Global::new([const { Cell::new(None) }; _]);

/// A smaller table just grows.
const WORTH_SWEEPING: usize = 4096;

static ASCII: Global<LazyCell<[Name<'static>; 128]>> = Global::new(LazyCell::new(|| {
    std::array::from_fn(|code| Str::intern(&CodePoint::from(code as u8).spelled()))
}));

impl Str {
    /// A name that is never freed. Use [`Self::interned`] for text that a program chooses.
    pub fn intern(text: &(impl AsRef<Text> + ?Sized)) -> Name<'static> {
        let text = text.as_ref();
        Self::with_entry(
            text,
            protocol::text_hash(text),
            || Self::new(text),
            |entry| {
                entry.is_permanent.set(true);
                // SAFETY: the table never lets go of a permanent name.
                unsafe { Interned::at(entry.name.address() as u64) }
            },
        )
    }

    pub fn interned(text: &(impl AsRef<Text> + ?Sized)) -> OwnedName {
        let text = text.as_ref();
        Self::with_entry(
            text,
            protocol::text_hash(text),
            || Self::new(text),
            |entry| entry.name.clone(),
        )
    }

    /// As `interned`, but an exact `str` that is the first of its kind becomes the interned one itself.
    pub fn intern_itself(text: &Obj<Self>) -> OwnedName {
        Self::with_entry(
            text,
            text.hash(),
            || text.to_ref(),
            |entry| entry.name.clone(),
        )
    }

    fn with_entry<R>(
        text: &Text,
        hash: u64,
        make: impl FnOnce() -> Ref<Self>,
        take: impl FnOnce(&Entry) -> R,
    ) -> R {
        let mut table = INTERNED.borrow_mut();
        let is_same = |entry: &Entry| same_bytes(entry.name.as_bytes(), text.as_bytes());
        if let Some(known) = table.find(spread(hash), is_same) {
            return take(known);
        }
        if table.len() == table.capacity() && table.len() >= WORTH_SWEEPING {
            sweep(&mut table);
        }
        let entry = Entry {
            name: OwnedName(make()),
            is_permanent: Cell::new(false),
        };
        entry.name.hash.set(hash);
        take(table.insert_unique(spread(hash), entry, rehash).get())
    }

    /// The name with this text, if [`Self::intern_object`] was asked for it lately.
    #[inline]
    pub(crate) fn recent_name(text: &Obj<Self>) -> Option<OwnedName> {
        let recent = RECENT[text.hash() as usize % RECENT.len()].get()?;
        // SAFETY: a sweep empties these, and nothing else frees a name.
        let name = unsafe { recent.as_ref() };
        (name.is(text) || name.equals(text)).then(|| name.to_owned())
    }

    /// As `interned`, but quick for a string that was asked about lately.
    #[inline]
    pub fn intern_object(text: &Obj<Self>) -> OwnedName {
        if let Some(name) = Self::recent_name(text) {
            return name;
        }
        let recent = &RECENT[text.hash() as usize % RECENT.len()];
        let name = if text.view().is_exactly::<Self>() {
            Self::intern_itself(text)
        } else {
            Self::interned(text.as_text())
        };
        recent.set(Some(NonNull::from(&*name)));
        name
    }

    /// Whether this very object is the interned one.
    pub fn is_interned(&self) -> bool {
        let is_same = |entry: &Entry| std::ptr::eq(&**entry.name.0, self);
        INTERNED
            .borrow()
            .find(spread(self.hash()), is_same)
            .is_some()
    }

    /// The table holds one count of each.
    pub(crate) fn addresses_in_table() -> Vec<u64> {
        let table = INTERNED.borrow();
        table
            .iter()
            .map(|entry| entry.name.address() as u64)
            .collect()
    }

    /// The shared strings of one ASCII character.
    pub fn characters() -> &'static [Name<'static>; 128] {
        &ASCII
    }

    #[inline]
    pub fn of_char(character: impl Into<CodePoint>) -> Value {
        let character = character.into();
        match ASCII.get(u32::from(character) as usize) {
            Some(shared) => shared.to_value(),
            None => Self::of_wide_char(character),
        }
    }

    /// The letters of the alphabets, which take two bytes, are shared from their first use on.
    fn of_wide_char(character: CodePoint) -> Value {
        static LETTERS: Global<[OnceCell<&Obj<Str>>; 0x800]> =
            Global::new([const { OnceCell::new() }; _]);

        let make = || Self::copying(character.spelled().as_ref(), 1);
        match LETTERS.get(u32::from(character) as usize) {
            Some(shared) => shared.get_or_init(|| make().leak()).to_value(),
            None => make().into(),
        }
    }
}

/// The table tells entries apart by a hash's top bits, of which ours may lack one.
fn spread(hash: u64) -> u64 {
    hash.rotate_left(8)
}

fn rehash(entry: &Entry) -> u64 {
    spread(entry.name.hash())
}

/// Leaves room for half as many names again, so that sweeping adds only a constant to each.
#[cold]
fn sweep(table: &mut HashTable<Entry>) {
    table
        .retain(|entry| entry.is_permanent.get() || entry.name.view().reference_count() != Some(1));
    table.reserve(table.len() / 2 + WORTH_SWEEPING / 2, rehash);
    // The caches know names by their addresses.
    for recent in RECENT.iter() {
        recent.set(None);
    }
    forget_lookups();
    forget_accesses();
}
