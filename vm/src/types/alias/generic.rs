//! `types.GenericAlias`.

use super::Union;
use super::parameters::{Parameters, as_tuple};
use super::text::{push_argument, push_type};
use crate::prelude::*;

pub struct GenericAlias {
    origin: Value,
    arguments: Ref<Tuple>,
    parameters: Parameters,
    /// It has a star, as in `*tuple[int, ...]`.
    is_unpacked: bool,
}

class!(GenericAlias, "types.GenericAlias", [origin, arguments, parameters], natives: &[GenericAlias::NATIVES], subclassable: true);

/// An alias takes all its other attributes from its origin.
const OWN_ATTRIBUTES: [&str; 9] = [
    "__args__",
    "__class__",
    "__mro_entries__",
    "__origin__",
    "__parameters__",
    "__reduce__",
    "__reduce_ex__",
    "__typing_unpacked_tuple_args__",
    "__unpacked__",
];

/// With these, an alias would pass for a class, or be copied as its origin's instances are.
const WITHHELD_ATTRIBUTES: [&str; 3] = ["__bases__", "__copy__", "__deepcopy__"];

impl GenericAlias {
    fn new(origin: &Value, key: &Value, is_unpacked: bool) -> Self {
        Self {
            origin: origin.clone(),
            arguments: as_tuple(key),
            parameters: Parameters::default(),
            is_unpacked,
        }
    }

    /// `origin[key]`.
    pub fn of(origin: &Value, key: &Value) -> Value {
        Ref::new(Self::new(origin, key, false)).into()
    }

    fn with_star(&self, is_unpacked: bool) -> Value {
        Ref::new(Self::new(
            &self.origin,
            self.arguments.as_value(),
            is_unpacked,
        ))
        .into()
    }
}

#[natives]
impl GenericAlias {
    /// Make the alias origin[args].
    #[leaf]
    fn __new__(
        class: Subclass<Self>,
        origin: &Value,
        args: &Value,
        keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        if !keywords.is_empty() {
            raise!(TypeError, "GenericAlias() takes no keyword arguments");
        }
        Ok(class.make(Self::new(origin, args, false)))
    }

    /// The class that was subscripted.
    #[getter]
    fn __origin__(&self) -> Value {
        self.origin.clone()
    }

    /// What it was subscripted with, as a tuple.
    #[getter]
    fn __args__(&self) -> Ref<Tuple> {
        self.arguments.clone()
    }

    /// Whether it has a star.
    #[getter]
    fn __unpacked__(&self) -> bool {
        self.is_unpacked
    }

    /// The type variables among its arguments.
    #[getter]
    fn __parameters__(&self, thread: &mut Thread) -> PyResult<Ref<Tuple>> {
        self.parameters.among(thread, &self.arguments)
    }

    /// Its arguments if it is a tuple with a star, and otherwise None.
    #[getter]
    fn __typing_unpacked_tuple_args__(&self) -> Option<Ref<Tuple>> {
        let is_spread = self.is_unpacked && self.origin.is(&Tuple::class().view());
        is_spread.then(|| self.arguments.clone())
    }

    fn __getattribute__(thread: &mut Thread, this: &Obj<Self>, name: &Value) -> PyResult {
        let name = &*protocol::attribute_name(name)?;
        let mut kept = OWN_ATTRIBUTES.iter().chain(&WITHHELD_ATTRIBUTES);
        if kept.any(|own| name.as_text() == *own) {
            return protocol::default_get_attr(thread, &this.view(), name);
        }
        protocol::get_attr(thread, &this.origin, name)
    }

    /// Return its origin's names, and its own.
    fn __dir__(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        let dir = builtin(thread, "dir");
        let listed = protocol::call(thread, &dir, std::slice::from_ref(&self.origin))?;
        let mut names = protocol::collect(thread, &listed)?;
        for own in OWN_ATTRIBUTES.map(Value::from) {
            if !protocol::contains(thread, &listed, &own)? {
                names.push(own);
            }
        }
        Ok(names)
    }

    fn __getitem__(thread: &mut Thread, this: &Obj<Self>, given: &Value) -> PyResult<Ref<Self>> {
        let arguments =
            this.parameters
                .substituted(thread, &this.view(), &this.arguments, given)?;
        let arguments = Tuple::new(arguments).into();
        Ok(Ref::new(Self::new(
            &this.origin,
            &arguments,
            this.is_unpacked,
        )))
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        let mut text = TextBuf::from(if self.is_unpacked { "*" } else { "" });
        push_type(thread, &mut text, &self.origin)?;
        text.push_text(if self.arguments.is_empty() {
            "[()"
        } else {
            "["
        });
        for (index, argument) in self.arguments.iter().enumerate() {
            text.push_text(if index > 0 { ", " } else { "" });
            push_argument(thread, &mut text, argument)?;
        }
        text.push_text("]");
        Ok(text)
    }

    #[leaf]
    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok((protocol::hash(thread, &self.origin)? ^ self.arguments.hash(thread)?) as i64)
    }

    #[leaf]
    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let is_equal = self.is_unpacked == other.is_unpacked
            && protocol::equal(thread, &self.origin, &other.origin)?
            && protocol::equal(
                thread,
                self.arguments.as_value(),
                other.arguments.as_value(),
            )?;
        Ok(is_equal.into())
    }

    /// Call its origin, and note the alias as the result's __orig_class__ if that can be done.
    fn __call__(
        thread: &mut Thread,
        this: &Obj<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        let instance = keywords.call(thread, &this.origin, args)?;
        match protocol::set_attr(
            thread,
            &instance,
            intern!("__orig_class__"),
            Some(this.into()),
        ) {
            Err(error) if !error.is(Exc::AttributeError) && !error.is(Exc::TypeError) => Err(error),
            _ => Ok(instance),
        }
    }

    /// Return its origin, which takes its place among a class's bases.
    fn __mro_entries__(&self, _bases: &Value) -> (Value,) {
        (self.origin.clone(),)
    }

    /// Raise TypeError, since its arguments cannot be checked.
    fn __instancecheck__(&self, _instance: &Value) -> PyResult {
        raise!(
            TypeError,
            "isinstance() argument 2 cannot be a parameterized generic"
        )
    }

    /// Raise TypeError, since its arguments cannot be checked.
    fn __subclasscheck__(&self, _subclass: &Value) -> PyResult {
        raise!(
            TypeError,
            "issubclass() argument 2 cannot be a parameterized generic"
        )
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        if this.is_unpacked {
            let unpacking = protocol::iter(thread, &this.with_star(false))?;
            return Ok((builtin(thread, "next"), (unpacking,)).into());
        }
        Ok((
            this.own_class(),
            (this.origin.clone(), this.arguments.clone()),
        )
            .into())
    }

    fn __iter__(this: &Obj<Self>) -> Ref<Unpacking> {
        Ref::new(Unpacking(Slot::new(this)))
    }

    #[leaf]
    fn __or__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Union::either(thread, this, other)
    }

    #[leaf]
    fn __ror__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Union::either(thread, other, this)
    }
}

/// Gives one item: the alias with a star.
struct Unpacking(Slot);

iterator!(Unpacking, "generic_alias_iterator", [0], natives: &[Unpacking::NATIVES]);

impl Unpacking {
    fn step(&self, _thread: &mut Thread) -> PyResult<Option<Value>> {
        let alias = self.0.take().to_ref::<GenericAlias>();
        Ok(alias.map(|alias| alias.with_star(true)))
    }
}

#[natives]
impl Unpacking {
    /// Return what pickle needs to rebuild it.
    fn __reduce__(&self, thread: &Thread) -> Value {
        let rest = self.0.filled().unwrap_or_else(|| Tuple::empty().into());
        (builtin(thread, "iter"), (rest,)).into()
    }
}
