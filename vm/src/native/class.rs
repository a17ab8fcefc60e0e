//! Declaring a class whose instances have a Rust payload.

use std::cell::OnceCell;

use minipy_compiler::bytecode::{BinaryOp, CompareOp};

use super::{Effects, NativeDef};
use crate::heap::{Global, Kind, Payload, Value, ensure_room, pool};
use crate::runtime::{Class, ClassRef, PyResult, ShapeId, Thread, poll};

/// An iterator's step. `None` is the end.
pub type Next = fn(&Value, &mut Thread) -> PyResult<Option<Value>>;

/// Appends all that an iterator has left.
pub type Drain = fn(&Value, &mut Thread, &mut Vec<Value>) -> PyResult<()>;

/// The loop of a [`Drain`]. Each iterator gets a copy, with its own step inlined.
#[inline(always)]
pub fn drain(
    thread: &mut Thread,
    items: &mut Vec<Value>,
    step: impl Fn(&mut Thread) -> PyResult<Option<Value>>,
) -> PyResult<()> {
    thread.check_stack()?;
    while let Some(item) = step(thread)? {
        if items.len() == items.capacity() {
            ensure_room(2 * size_of_val(&items[..]))?;
        }
        pool::push(items, item);
        if poll::is_pending() {
            poll::service(thread)?;
        }
    }
    Ok(())
}

/// What a class's methods do for an operator, with an instance on the left. It may decline.
pub type Shortcut<Op> = fn(&mut Thread, Op, &Value, &Value) -> PyResult;

/// Which patterns of a `match` statement look inside a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MatchesAs {
    Nothing,
    Sequence,
    Mapping,
}

/// The definition of a class written in Rust. The class itself is made on first use.
pub struct NativeClass {
    /// It starts with the module's, unless that is `builtins`.
    pub name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) shape: ShapeId,
    made: Global<OnceCell<ClassRef>>,

    pub base: Option<fn() -> ClassRef>,
    pub natives: &'static [&'static [NativeDef]],
    pub next: Option<Next>,
    pub drain: Option<Drain>,
    /// What `next` may change.
    pub step_effects: Effects,
    pub subclassable: bool,
    /// Instances take arbitrary attributes.
    pub has_dict: bool,
    pub hashable: bool,
    pub weakly_referable: bool,
    pub matches_as: MatchesAs,
    /// They spare looking a method up, where both operands are of built-in classes. Each must be a leaf.
    pub arithmetic: Option<Shortcut<BinaryOp>>,
    pub comparison: Option<Shortcut<CompareOp>>,
}

macro_rules! options {
    ($($option:ident: $type:ty,)*) => {$(
        pub const fn $option(mut self, $option: $type) -> Self {
            self.$option = $option;
            self
        }
    )*};
}

impl NativeClass {
    /// # Safety
    /// The result is used only as `T::native()`. Two classes must not claim one fixed shape.
    #[expect(unsafe_code, reason = "`class!` keeps the promise")]
    pub const unsafe fn new<T: Payload>(name: &'static str, has_references: bool) -> Self {
        Self {
            name,
            kind: Kind::of::<T>(has_references),
            shape: T::SHAPE,
            made: Global::new(OnceCell::new()),
            base: None,
            natives: &[],
            next: None,
            drain: None,
            step_effects: Effects::Leaf,
            subclassable: false,
            has_dict: false,
            hashable: true,
            weakly_referable: T::SHAPE == ShapeId::MAX,
            matches_as: MatchesAs::Nothing,
            arithmetic: None,
            comparison: None,
        }
    }

    options! {
        base: Option<fn() -> ClassRef>,
        natives: &'static [&'static [NativeDef]],
        next: Option<Next>,
        drain: Option<Drain>,
        step_effects: Effects,
        subclassable: bool,
        has_dict: bool,
        hashable: bool,
        weakly_referable: bool,
        matches_as: MatchesAs,
        arithmetic: Option<Shortcut<BinaryOp>>,
        comparison: Option<Shortcut<CompareOp>>,
    }

    /// Has `__del__` run only for the instances that pass this test as they die.
    pub const fn needs_finalizer(mut self, test: fn(&Value) -> bool) -> Self {
        self.kind.needs_finalizer = Some(test);
        self
    }

    #[inline]
    pub fn class(&'static self) -> ClassRef {
        match self.made.get() {
            Some(class) => class,
            None => self.make_class(),
        }
    }

    #[cold]
    fn make_class(&'static self) -> ClassRef {
        // Making `str` and `type` asks for them again, which `get_or_init` would refuse.
        let class = Class::from_native(self);
        self.made.get_or_init(|| class)
    }
}

/// Makes a struct the payload of a class: its name, the fields that own values, and any options of
/// [`NativeClass`]. The core classes also name their fixed shape.
#[macro_export]
macro_rules! class {
    ($($declaration:tt)*) => {
        $crate::implement_payload!($($declaration)*);
    };
}

/// As [`class!`], for a struct with a method `step(&self, &mut Thread)`, which gives the next item.
#[macro_export]
macro_rules! iterator {
    ($payload:ty $(= $shape:ident)?, $name:literal, $fields:tt $($options:tt)*) => {
        $crate::class!($payload $(= $shape)?, $name, $fields, next: Some(|this, thread| {
            let iterator = this.downcast::<$payload>();
            iterator.expect("the class has this payload").step(thread)
        }), drain: Some(|this, thread, items| {
            let iterator = this.downcast::<$payload>().expect("the class has this payload");
            $crate::drain(thread, items, |thread| iterator.step(thread))
        }) $($options)*);
    };
}

/// Defines a function that gives a built-in class which keeps its base's payload.
#[macro_export]
macro_rules! derived_class {
    ($visibility:vis $function:ident, $name:literal, $base:expr $(, $natives:expr)*) => {
        $visibility fn $function() -> $crate::runtime::ClassRef {
            static MADE: $crate::Global<std::cell::OnceCell<$crate::runtime::ClassRef>> =
                $crate::Global::new(std::cell::OnceCell::new());
            MADE.get_or_init(|| $crate::Class::built_in($name, &[$base], const { &[$($natives),*] }, &[]))
        }
    };
}
