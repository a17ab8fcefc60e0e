//! The arguments of one call.

use smallvec::SmallVec;

use crate::heap::{Obj, Ref, Value};
use crate::runtime::{Class, PyResult, Thread};
use crate::seams::representations::{Dict, Name, Native, Str, Tuple};
use crate::{intern, raise};

/// Borrowed arguments. The last of `values` are the keyword arguments that `names` names.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub values: &'a [Value],
    pub names: Option<&'a Obj<Tuple>>,
}

impl<'a> Args<'a> {
    #[inline(always)]
    pub fn new(values: &'a [Value]) -> Self {
        Self {
            values,
            names: None,
        }
    }

    #[inline(always)]
    pub fn positional(self) -> &'a [Value] {
        &self.values[..self.values.len() - self.names.map_or(0, |names| names.len())]
    }

    #[inline(always)]
    pub fn keywords(self) -> Keywords<'a> {
        Keywords(Self {
            values: &self.values[self.positional().len()..],
            ..self
        })
    }

    /// The same arguments after one more.
    #[inline(always)]
    pub fn with_first<R>(self, first: &Value, call: impl FnOnce(Args) -> R) -> R {
        first.followed_by(self.values, |values| call(Args { values, ..self }))
    }

    /// Joins what a signature has taken apart.
    pub fn rejoin<R>(
        positional: &[Value],
        keywords: Keywords<'a>,
        with: impl FnOnce(Args) -> R,
    ) -> R {
        if keywords.is_empty() {
            with(Args::new(positional))
        } else {
            keywords.after(positional, with)
        }
    }
}

#[derive(Clone, Copy)]
pub struct Keywords<'a>(Args<'a>);

impl<'a> Keywords<'a> {
    pub fn iter(self) -> impl Iterator<Item = (&'a Obj<Str>, &'a Value)> {
        let names = self.0.names.map_or(&[][..], |names| names.items());
        names.iter().filter_map(Value::downcast).zip(self.0.values)
    }

    pub fn is_empty(self) -> bool {
        self.0.values.is_empty()
    }

    pub fn after<R>(self, positional: &[Value], with: impl FnOnce(Args) -> R) -> R {
        let values: SmallVec<[Value; 8]> =
            positional.iter().chain(self.0.values).cloned().collect();
        with(Args {
            values: &values,
            ..self.0
        })
    }

    pub fn to_dict(self, thread: &mut Thread) -> Ref<Dict> {
        let dict = Dict::new();
        for (name, value) in self.iter() {
            dict.set_str(thread, name, value.clone());
        }
        dict
    }

    /// For a `__new__` that takes no keywords itself, but whose subclasses' `__init__` may.
    pub fn refuse_unless_initialized(self, thread: &Thread, class: &Class) -> PyResult<()> {
        self.refuse_unless_overridden(thread, class, intern!("__init__"))
    }

    pub fn refuse_unless_overridden(
        self,
        thread: &Thread,
        class: &Class,
        method: Name,
    ) -> PyResult<()> {
        if !self.is_empty()
            && let Some(method) = class.lookup(thread, method)
            && method.is_exactly::<Native>()
        {
            raise!(TypeError, "{}() takes no keyword arguments", class.name());
        }
        Ok(())
    }
}
